//! What the search for one claim of a theory can spare the search for the next.

use std::sync::{Arc, Mutex, PoisonError};

use anml_elaborate::Claim;
use rustc_hash::FxHashMap;

use crate::budget::{Limits, SearchResult};
use crate::verdict::{Unknown, Valuations};

/// Each cache serves the claims of one theory. No verdict is taken from it.
#[derive(Debug, Default)]
pub struct SearchCache {
    valuations: Attempt<Arc<Valuations>>,
    /// The kernel keeps the states themselves.
    system: Attempt<()>,
    /// The caches of the theory's variants, whose schemas may allow other valuations.
    variants: Mutex<FxHashMap<usize, Arc<SearchCache>>>,
}

impl SearchCache {
    /// Returns the cache for the theory as `claim` sees it.
    pub(crate) fn of(&self, claim: &Claim) -> Arc<Self> {
        let mut variants = self.variants.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(variants.entry(claim.variant).or_default())
    }

    /// Runs `search`, unless it has succeeded, or has failed under the same limits.
    pub(crate) fn valuations(
        &self,
        limits: Limits,
        search: impl FnOnce() -> SearchResult<Arc<Valuations>>,
    ) -> SearchResult<Arc<Valuations>> {
        self.valuations.run(limits, search)
    }

    /// Runs `build`, unless it has succeeded, or has failed under the same limits.
    pub(crate) fn build_system(
        &self,
        limits: Limits,
        build: impl FnOnce() -> SearchResult<()>,
    ) -> SearchResult<()> {
        self.system.run(limits, build)
    }
}

/// An attempt keeps the last outcome of some work, and the limits that it ran under.
#[derive(Debug)]
struct Attempt<T>(Mutex<Option<(Limits, SearchResult<T>)>>);

impl<T> Default for Attempt<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T: Clone> Attempt<T> {
    fn run(&self, limits: Limits, work: impl FnOnce() -> SearchResult<T>) -> SearchResult<T> {
        let mut last = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((tried, outcome)) = &*last
            && (outcome.is_ok() || (tried.time, tried.memory_mb) == (limits.time, limits.memory_mb))
        {
            return outcome.clone();
        }
        let outcome = work();
        if !matches!(outcome, Err(Unknown::Stopped)) {
            *last = Some((limits, outcome.clone()));
        }
        outcome
    }
}
