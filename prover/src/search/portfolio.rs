//! Differently tuned searches for one answer, each on a core of its own.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, ScopedJoinHandle};
use std::time::Duration;

use crate::budget::{Budget, SearchResult, Tuning};

/// An easy question is answered by then, and so gets the same evidence on any number of cores.
const HEAD_START: Duration = Duration::from_millis(20);

/// Returns the first answer that any search gets, or else why the default one has none.
pub(crate) fn first_answer<T: Send>(
    budget: &Budget,
    search: impl Fn(&Budget) -> SearchResult<T> + Sync,
) -> SearchResult<T> {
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
    let own: SearchResult<()> = thread::scope(|scope| {
        let budgets = Tuning::ALL
            .into_iter()
            .take(budget.limits().threads)
            .skip(1)
            .map(|tuning| budget.racing(tuning, &is_answered));
        let rivals: Vec<ScopedJoinHandle<'_, SearchResult<()>>> =
            budgets.map(|budget| scope.spawn(|| rival(budget))).collect();
        let own: SearchResult<()> = attempt(budget.racing(Tuning::ALL[0], &is_answered));
        rivals.iter().for_each(|rival| rival.thread().unpark());
        own
    });
    answer
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner)
        .ok_or_else(|| own.expect_err("an answer is kept"))
}
