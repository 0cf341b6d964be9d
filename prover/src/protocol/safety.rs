//! Shows that no run meets an error. Until then a claim has no verdict, since a move that would err is left out.

use std::sync::{Arc, Mutex, PoisonError};

use anml_elaborate::hazard::{Hazard, safety};
use anml_elaborate::{Claim, Theory};
use anml_kernel::Formula;
use rustc_hash::FxHashMap;

use super::engine::Engine;
use super::telling::run_error;
use crate::budget::{Budget, Limits, SearchResult};
use crate::verdict::Unknown;
use crate::verdict::derivation::Derivation;

/// The last outcome of a search, and the limits that it ran under.
type Attempt = Mutex<Option<(Limits, SearchResult<()>)>>;

/// The variant of the laws, and the position of a system unless it is the protocol alone.
type SystemKey = (usize, Option<usize>);

/// What the search for one claim of a theory can spare the search for the next.
#[derive(Debug, Default)]
pub struct SearchCache {
    safety: Mutex<FxHashMap<SystemKey, Arc<Attempt>>>,
}

impl SearchCache {
    /// Searches one of the systems that `claim` sees, unless that has succeeded, or failed under the same limits.
    pub(crate) fn require_safe(
        &self,
        laws: &Theory,
        claim: &Claim,
        system: Option<usize>,
        budget: &Budget,
    ) -> SearchResult<()> {
        let key: SystemKey = (claim.variant, system);
        let attempt =
            Arc::clone(self.safety.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default());
        let mut last = attempt.lock().unwrap_or_else(PoisonError::into_inner);
        let limits: Limits = budget.limits();
        if let Some((tried, outcome)) = &*last
            && (outcome.is_ok() || (tried.time, tried.memory_mb) == (limits.time, limits.memory_mb))
        {
            return outcome.clone();
        }
        let outcome: SearchResult<()> =
            require_safe_runs(system.map_or(laws, |position| laws.system(position)), budget);
        if outcome != Err(Unknown::Stopped) {
            *last = Some((limits, outcome.clone()));
        }
        outcome
    }
}

/// Requires that no run of the whole system errs, and that `claim` has a value wherever it is read.
pub(crate) fn require_safety(
    theory: &Theory,
    claim: &Claim,
    budget: &Budget,
    cache: &SearchCache,
) -> SearchResult<()> {
    let laws: &Theory = theory.laws_of(claim);
    cache.require_safe(laws, claim, laws.has_agent_blocks().then_some(0), budget)?;
    // A hazard that looks ahead is met in no one state, so it is taken by itself.
    let is_modal = |hazard: &Hazard| theory.kernel.terms().is_modal(hazard.condition);
    let (modal, plain): (Vec<Hazard>, Vec<Hazard>) = claim.hazards.iter().cloned().partition(is_modal);
    [&plain[..]]
        .into_iter()
        .chain(modal.chunks(1))
        .try_for_each(|hazards| avoid(theory.of(claim), hazards, budget))
}

/// Requires that no run of the theory's own system errs.
pub fn require_safe_runs(theory: &Theory, budget: &Budget) -> SearchResult<()> {
    avoid(theory, &theory.hazards, budget)
}

fn avoid(theory: &Theory, hazards: &[Hazard], budget: &Budget) -> SearchResult<()> {
    let Some(mut engine) =
        Some(theory).filter(|_| !hazards.is_empty()).and_then(|theory| Engine::new(theory, budget))
    else {
        return Ok(());
    };
    let mut derivation = Derivation::new(theory.kernel.terms().clone());
    let goal: Formula = safety(&mut derivation.terms, hazards);
    match engine.settle(&mut derivation, goal)?.failure {
        Some(failure) => {
            Err(Unknown::RunError(Box::new(run_error(theory, &derivation.terms, hazards, &failure.run))))
        }
        None => Ok(()),
    }
}
