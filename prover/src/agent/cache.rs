//! What the search for one claim of a theory can spare the search for the next.

use std::sync::{Mutex, PoisonError};

use crate::budget::{Limits, Searched};
use crate::verdict::Unknown;

/// Each cache serves the claims of one theory. No verdict is taken from it.
#[derive(Debug, Default)]
pub struct SearchCache {
    /// The limits under which the theory's system of agents could not be built, and the reason.
    too_large: Mutex<Option<(Limits, Unknown)>>,
}

impl SearchCache {
    /// Runs `build`, unless it has already failed under the same limits.
    pub(crate) fn build_system(&self, limits: Limits, build: impl FnOnce() -> Searched<()>) -> Searched<()> {
        let mut too_large = self.too_large.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((tried, reason)) = &*too_large
            && (tried.time, tried.memory_mb) == (limits.time, limits.memory_mb)
        {
            return Err(reason.clone());
        }
        build().inspect_err(|reason| {
            if *reason != Unknown::Stopped {
                *too_large = Some((limits, reason.clone()));
            }
        })
    }
}
