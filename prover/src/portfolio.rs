//! Differently tuned searches for one answer, each on a core of its own.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, ScopedJoinHandle};
use std::time::Duration;

use crate::budget::{Budget, Searched};

/// An easy question is answered by then, and so gets the same evidence on any number of cores.
const HEAD_START: Duration = Duration::from_millis(20);

/// The choices of a search that no one setting gets right for every formula.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tuning {
    /// A solver follows its guide for this many conflicts under one set of assumptions. After that
    /// its guide and its activities take turns, each twice as long as the last.
    pub(crate) first_turn: u64,
    /// The activities' turn is this many times as long as the guide's.
    pub(crate) activity_share: u64,
    /// A world's diamonds are at first tried from the last to the first.
    pub(crate) is_reversed: bool,
}

impl Tuning {
    pub(crate) const ALL: [Self; 4] = [
        Self { first_turn: 10_000, activity_share: 1, is_reversed: false },
        Self { first_turn: 30, activity_share: 1000, is_reversed: true },
        Self { first_turn: 1 << 40, activity_share: 0, is_reversed: true },
        Self { first_turn: 300, activity_share: 4, is_reversed: false },
    ];

    pub(crate) fn follows_guide(&self, conflicts: u64) -> bool {
        let mut turn: u64 = self.first_turn;
        let mut rest: u64 = conflicts;
        while let Some(later) = rest.checked_sub(turn * (1 + self.activity_share)) {
            turn = 2 * turn;
            rest = later;
        }
        rest < turn
    }
}

/// The first answer that any search gets, or else why the default one has none.
pub(crate) fn first_answer<T: Send>(
    budget: &Budget,
    search: impl Fn(&Budget) -> Searched<T> + Sync,
) -> Searched<T> {
    if budget.limits().threads <= 1 {
        return search(budget);
    }
    let is_answered: Arc<AtomicBool> = Arc::default();
    let answer: Mutex<Option<T>> = Mutex::new(None);
    let attempt = |budget: Budget| {
        let found: T = search(&budget)?;
        answer.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(found);
        is_answered.store(true, Ordering::Relaxed);
        Ok(())
    };
    let rivals_start: Duration = budget.elapsed() + HEAD_START;
    let rival = |budget: Budget| {
        while budget.elapsed() < rivals_start && budget.check().is_ok() {
            thread::park_timeout(HEAD_START);
        }
        budget.check().and_then(|()| attempt(budget))
    };
    let own: Searched<()> = thread::scope(|scope| {
        let budgets = Tuning::ALL
            .into_iter()
            .take(budget.limits().threads)
            .skip(1)
            .map(|tuning| budget.racing(tuning, &is_answered));
        let rivals: Vec<ScopedJoinHandle<'_, Searched<()>>> =
            budgets.map(|budget| scope.spawn(|| rival(budget))).collect();
        let own: Searched<()> = attempt(budget.racing(Tuning::ALL[0], &is_answered));
        rivals.iter().for_each(|rival| rival.thread().unpark());
        own
    });
    answer
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner)
        .ok_or_else(|| own.expect_err("an answer is kept"))
}
