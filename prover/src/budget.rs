//! The time and memory that a claim may use, and the reasons for giving no verdict.

use std::cell::Cell;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anml_kernel::{Interrupt, Rejection};
use anml_syntax::Span;

use crate::agent::RangeError;
use crate::portfolio::Tuning;

/// Asking the system for the memory in use costs a few microseconds.
const MEMORY_POLL: Duration = Duration::from_millis(10);

/// The caller's ways to measure time and memory, which differ from one platform to another.
#[derive(Clone, Copy, Debug)]
pub struct Gauges {
    /// Returns the time since some fixed moment. It never goes back.
    pub now: fn() -> Duration,
    /// Returns the bytes of memory that the whole process uses.
    pub memory_used: fn() -> usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub gauges: Gauges,
    /// For each claim.
    pub time: Duration,
    /// For the whole process.
    pub memory_mb: usize,
    /// Ends the work while it is set.
    pub stop: Option<&'static AtomicBool>,
    /// How many searches may race for the answer to one formula.
    pub threads: usize,
}

impl Limits {
    pub const DEFAULT_MEMORY_MB: usize = 4096;

    /// Returns the default limits, measured by `gauges`.
    pub fn new(gauges: Gauges) -> Self {
        Self {
            gauges,
            time: Duration::from_secs(60),
            memory_mb: Self::DEFAULT_MEMORY_MB,
            stop: None,
            threads: 1,
        }
    }
}

/// The tests of this crate get a real clock, and no limit on memory.
#[cfg(test)]
impl Default for Limits {
    fn default() -> Self {
        static START: std::sync::LazyLock<std::time::Instant> =
            std::sync::LazyLock::new(std::time::Instant::now);
        Self::new(Gauges { now: || START.elapsed(), memory_used: || 0 })
    }
}

/// Why there is no verdict.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unknown {
    Time(Duration),
    Memory(usize),
    /// A system has at least so many states, at which this limit was met.
    TooManyStates(usize, Box<Unknown>),
    OutOfRange(Box<RangeError>),
    /// Someone asked for the work to end.
    Stopped,
    /// The claim has a script, which does not prove it.
    Script(Box<ScriptFailure>),
    /// Its certificate is missing, damaged or no longer fits.
    Certificate(String),
    /// The search has nothing left to try.
    Incomplete(&'static str),
    /// The search was wrong, and the kernel saw it.
    Rejected(Rejection),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScriptFailure {
    /// The tactic that fails, or the end of a script that leaves a goal.
    pub span: Span,
    /// One line, with the place.
    pub message: String,
    /// The goal there, and what to try.
    pub details: Vec<String>,
}

impl fmt::Display for Unknown {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Time(limit) => {
                write!(out, "the time limit of {} s ran out; raise it with --timeout", limit.as_secs_f64())
            }
            Self::Memory(limit) => {
                write!(out, "the memory limit of {limit} MB was met; raise it with --memory")
            }
            Self::TooManyStates(count, limit) => write!(out, "with {count} states reached, {limit}"),
            Self::OutOfRange(error) => out.write_str(&error.message),
            Self::Stopped => out.write_str("the search was stopped"),
            Self::Script(failure) => out.write_str(&failure.message),
            Self::Certificate(reason) => out.write_str(reason),
            Self::Incomplete(reason) => out.write_str(reason),
            Self::Rejected(rejection) => {
                write!(out, "the kernel rejected the evidence ({rejection}); this is a bug in anml")
            }
        }
    }
}

pub type Searched<T> = Result<T, Unknown>;

#[derive(Clone)]
pub struct Budget {
    pub(crate) tuning: Tuning,
    /// Set when another search has the answer.
    is_answered: Option<Arc<AtomicBool>>,
    limits: Limits,
    started: Duration,
    /// When the present piece of work must end; at the latest, the limit.
    deadline: Cell<Duration>,
    next_poll: Cell<Duration>,
    out_of_memory: Cell<bool>,
}

impl Budget {
    pub fn start(limits: Limits) -> Self {
        Self {
            tuning: Tuning::ALL[0],
            is_answered: None,
            limits,
            started: (limits.gauges.now)(),
            deadline: Cell::new(limits.time),
            next_poll: Cell::new(MEMORY_POLL),
            out_of_memory: Cell::new(false),
        }
    }

    /// For one of several searches.
    pub(crate) fn racing(&self, tuning: Tuning, is_answered: &Arc<AtomicBool>) -> Self {
        Self { tuning, is_answered: Some(Arc::clone(is_answered)), ..self.clone() }
    }

    /// For work that a verdict needs, after extra work may have met a limit: at least `time` is left.
    pub(crate) fn with_at_least(&self, time: Duration) -> Self {
        Self {
            deadline: Cell::new(self.deadline.get().max(self.elapsed() + time)),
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

    /// Gives `work` at most `time`. `None` if that ran out, though there is more.
    pub(crate) fn within<T>(
        &self,
        time: Duration,
        work: impl FnOnce() -> Searched<T>,
    ) -> Searched<Option<T>> {
        let outer: Duration = self.deadline.get();
        self.deadline.set(outer.min(self.elapsed().saturating_add(time)));
        let result: Searched<T> = work();
        self.deadline.set(outer);
        match result {
            Err(Unknown::Time(_)) => self.check().map(|()| None),
            other => other.map(Some),
        }
    }

    /// For work that a verdict can do without: it gets as long as all so far, or `least` if that is
    /// longer, and its failure does not matter.
    pub(crate) fn extra<T>(&self, least: Duration, work: impl FnOnce() -> Searched<T>) -> Option<T> {
        self.within(self.elapsed().max(least), work).ok().flatten()
    }

    pub(crate) fn check(&self) -> Searched<()> {
        let elapsed = self.elapsed();
        if elapsed >= self.next_poll.get() && !self.out_of_memory.get() {
            self.next_poll.set(elapsed + MEMORY_POLL);
            self.out_of_memory.set((self.limits.gauges.memory_used)() >> 20 >= self.limits.memory_mb);
        }
        if [self.limits.stop, self.is_answered.as_deref()]
            .into_iter()
            .flatten()
            .any(|flag| flag.load(Ordering::Relaxed))
        {
            Err(Unknown::Stopped)
        } else if self.out_of_memory.get() {
            Err(Unknown::Memory(self.limits.memory_mb))
        } else if elapsed >= self.deadline.get() {
            Err(Unknown::Time(self.limits.time))
        } else {
            Ok(())
        }
    }

    /// Whether work that is only one of several tries should give its memory back.
    pub(crate) fn is_half_full(&self) -> bool {
        (2 * (self.limits.gauges.memory_used)() as u64) >> 20 >= self.limits.memory_mb as u64
    }

    /// The kernel's answer, with an interruption put down to the limit that caused it.
    pub fn explained<T>(&self, answer: Result<T, Rejection>) -> Searched<T> {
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
