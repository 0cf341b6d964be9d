//! The time and memory that a claim may use, and the work that each of its searches may do in one turn.

mod limits;
mod tuning;

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anml_kernel::{Interrupt, Rejection};

use crate::verdict::Unknown;

pub use anml_elaborate::Gauges;
pub use limits::Limits;
pub(crate) use tuning::Tuning;

/// Asking the system for the memory in use costs a few microseconds.
const MEMORY_POLL: Duration = Duration::from_millis(10);

/// What searches count as they go. A unit takes about a microsecond, but the count is the same on every machine.
pub(crate) type Work = u64;

pub type SearchResult<T> = Result<T, Unknown>;

#[derive(Clone)]
pub struct Budget {
    pub(crate) tuning: Tuning,
    /// Set when another search has the answer.
    is_answered: Option<Arc<AtomicBool>>,
    limits: Limits,
    started: Duration,
    /// When the present piece of work must end; at the latest, the limit.
    deadline: Cell<Duration>,
    work: Cell<Work>,
    /// The work at which the present turn ends.
    end_of_turn: Cell<Work>,
    next_poll: Cell<Duration>,
    out_of_memory: Cell<bool>,
    is_half_full: Cell<bool>,
}

impl Budget {
    pub fn start(limits: Limits) -> Self {
        Self {
            tuning: Tuning::ALL[0],
            is_answered: None,
            limits,
            started: (limits.gauges.now)(),
            deadline: Cell::new(limits.time),
            work: Cell::new(0),
            end_of_turn: Cell::new(Work::MAX),
            next_poll: Cell::new(MEMORY_POLL),
            out_of_memory: Cell::new(false),
            is_half_full: Cell::new(false),
        }
    }

    /// Returns the budget of one of several searches.
    pub(crate) fn racing(&self, tuning: Tuning, is_answered: &Arc<AtomicBool>) -> Self {
        Self { tuning, is_answered: Some(Arc::clone(is_answered)), ..self.clone() }
    }

    /// Returns a budget with at least `time` left. It serves work that a verdict needs, after extra work
    /// may have met a limit.
    pub(crate) fn with_at_least(&self, time: Duration) -> Self {
        Self {
            deadline: Cell::new(self.deadline.get().max(self.elapsed() + time)),
            end_of_turn: Cell::new(Work::MAX),
            out_of_memory: Cell::new(false),
            ..self.clone()
        }
    }

    pub(crate) fn limits(&self) -> Limits {
        self.limits
    }

    pub(crate) fn elapsed(&self) -> Duration {
        (self.limits.gauges.now)().saturating_sub(self.started)
    }

    /// The work that has been done so far.
    pub(crate) fn work(&self) -> Work {
        self.work.get()
    }

    pub(crate) fn charge(&self, work: Work) {
        self.work.set(self.work.get() + work);
    }

    pub(crate) fn spend(&self, work: Work) -> SearchResult<()> {
        self.charge(work);
        self.check()
    }

    /// Gives one of several searches its turn. Returns `None` if that ended, though the budget has not.
    pub(crate) fn turn<T>(
        &self,
        work: Work,
        search: impl FnOnce() -> SearchResult<T>,
    ) -> SearchResult<Option<T>> {
        let outer: Work =
            self.end_of_turn.replace(self.end_of_turn.get().min(self.work().saturating_add(work)));

        let result: SearchResult<T> = search();
        self.end_of_turn.set(outer);
        self.unless_cut_short(result)
    }

    fn unless_cut_short<T>(&self, result: SearchResult<T>) -> SearchResult<Option<T>> {
        match result {
            Err(Unknown::Time(_)) => self.check().map(|()| None),
            other => other.map(Some),
        }
    }

    /// Gives `work` at most `time`, so that a user is not kept waiting. Returns `None` if that ran out, though
    /// there is more.
    pub(crate) fn within<T>(
        &self,
        time: Duration,
        work: impl FnOnce() -> SearchResult<T>,
    ) -> SearchResult<Option<T>> {
        let outer: Duration = self.deadline.get();
        self.deadline.set(outer.min(self.elapsed().saturating_add(time)));
        let result: SearchResult<T> = work();
        self.deadline.set(outer);
        self.unless_cut_short(result)
    }

    /// Runs work that a verdict can do without. It gets as long as all so far, or `least` if that is
    /// longer, and its failure does not matter.
    pub(crate) fn extra<T>(&self, least: Duration, work: impl FnOnce() -> SearchResult<T>) -> Option<T> {
        self.within(self.elapsed().max(least), work).ok().flatten()
    }

    pub(crate) fn check(&self) -> SearchResult<()> {
        self.charge(1);
        let elapsed = self.elapsed();
        if elapsed >= self.next_poll.get() && !self.out_of_memory.get() {
            self.next_poll.set(elapsed + MEMORY_POLL);
            let used_mb: usize = (self.limits.gauges.memory_used)() >> 20;
            self.out_of_memory.set(used_mb >= self.limits.memory_mb);
            self.is_half_full.set(2 * used_mb >= self.limits.memory_mb);
        }
        if [self.limits.stop, self.is_answered.as_deref()]
            .into_iter()
            .flatten()
            .any(|flag| flag.load(Ordering::Relaxed))
        {
            Err(Unknown::Stopped)
        } else if self.out_of_memory.get() {
            Err(Unknown::Memory(self.limits.memory_mb))
        } else if elapsed >= self.deadline.get() || self.work() > self.end_of_turn.get() {
            Err(Unknown::Time(self.limits.time))
        } else {
            Ok(())
        }
    }

    /// Tells whether work that is only one of several tries should give its memory back.
    pub(crate) fn is_half_full(&self) -> bool {
        self.is_half_full.get()
    }

    /// Returns the kernel's answer, with an interruption put down to the limit that caused it.
    pub fn explained<T>(&self, answer: Result<T, Rejection>) -> SearchResult<T> {
        answer.map_err(|rejection| match (&rejection, self.check()) {
            (Rejection::Interrupted, Err(limit)) => limit,
            _ => Unknown::Rejected(rejection),
        })
    }
}

impl Interrupt for Budget {
    fn is_due(&self) -> bool {
        self.check().is_err()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicU64;

    use super::*;

    #[test]
    fn the_callers_gauges_decide_when_a_limit_is_met() {
        static SECONDS: AtomicU64 = AtomicU64::new(1000);
        let now = || Duration::from_secs(SECONDS.load(Ordering::Relaxed));
        let limits = Limits::new(Gauges { now, memory_used: || 100 << 20 });
        let roomy = Budget::start(limits);
        let cramped = Budget::start(Limits { memory_mb: 100, ..limits });
        SECONDS.store(1059, Ordering::Relaxed);
        assert_eq!(roomy.check(), Ok(()));
        assert_eq!(cramped.check(), Err(Unknown::Memory(100)));
        SECONDS.store(1060, Ordering::Relaxed);
        assert_eq!(roomy.check(), Err(Unknown::Time(limits.time)));
    }

    #[test]
    fn limits_that_were_met_can_be_renewed_but_a_stop_cannot() {
        static STOP: AtomicBool = AtomicBool::new(false);
        let limits =
            Limits { time: Duration::ZERO, memory_mb: usize::MAX, stop: Some(&STOP), ..Limits::default() };
        let spent = Budget::start(limits);
        assert_eq!(spent.check(), Err(Unknown::Time(Duration::ZERO)));
        spent.out_of_memory.set(true);
        let renewed = spent.with_at_least(Duration::from_secs(86_400));
        assert_eq!(renewed.check(), Ok(()));
        STOP.store(true, Ordering::Relaxed);
        assert_eq!(renewed.check(), Err(Unknown::Stopped));
    }
}
