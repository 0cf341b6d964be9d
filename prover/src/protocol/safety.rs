//! Shows that no run meets an error, and that the channels have slots enough. Until then a claim has no verdict, since
//! a move that would err or overflow is left out.

use std::sync::{Arc, Mutex, PoisonError};

use anml_elaborate::hazard::{Hazard, safety};
use anml_elaborate::network::shown_in_part;
use anml_elaborate::systems::Scenario;
use anml_elaborate::{Claim, Theory};
use anml_kernel::{Formula, Terms};
use rustc_hash::FxHashMap;

use super::engine::Engine;
use super::failure::Trace;
use super::growth::growth;
use super::telling::run_error;
use crate::budget::{Budget, Limits, SearchResult, Work};
use crate::search::Triggers;
use crate::verdict::derivation::Derivation;
use crate::verdict::{NamedCrowd, Unknown};

/// Where channels grow for ever, a failure is looked for with up to so many slots, and so much work at first and for
/// each widening. No more time would prove the claim, so the user is not kept waiting for the limit.
const MAX_SLOTS_OF_PART: usize = 256;
const WORK_OF_FIRST_PART: Work = 3 * WORK_OF_PART;
const WORK_OF_PART: Work = 2_000_000;

/// The last outcome of a search.
type Attempt = Mutex<Option<Result<Fit, Setback>>>;

/// Why a search failed, and the limits that it ran under.
#[derive(Debug)]
struct Setback {
    reason: Unknown,
    limits: Limits,
}

/// The variant of the laws, and the position of a system unless it is the protocol alone.
type SystemKey = (usize, Option<usize>);

/// How many slots the channels of a system need.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Fit {
    slots: usize,
    /// If those are too few, this is the reason why no more would do.
    shortfall: Option<Unknown>,
}

/// A system in which no run errs.
#[derive(Clone, Copy)]
pub(crate) struct Extent<'t> {
    pub(crate) theory: &'t Theory,
    /// Otherwise some runs are missing, so only a failure counts.
    pub(crate) is_whole: bool,
}

impl Extent<'_> {
    /// Returns what the kernel is to judge here for a verdict on `goal`.
    pub(crate) fn goal(self, terms: &mut Terms, goal: Formula) -> Formula {
        match self.theory.kernel.system().zip(self.theory.wiring.as_ref()) {
            Some((system, wiring)) if !self.is_whole => shown_in_part(terms, system, wiring, goal),
            _ => goal,
        }
    }

    /// Tells whether a proof here proves `claim`, whose properties make it `settled`. In a part, they must do so alone.
    pub(crate) fn proves(self, claim: &Claim, settled: Formula) -> bool {
        self.is_whole || settled == Formula::TRUE && settled != claim.goal.formula() && !claim.has_script()
    }
}

impl Fit {
    /// Returns the system of `theory` with these slots, or with at least so many as are `wanted`.
    pub(crate) fn extent<'t>(
        &self,
        theory: &'t Theory,
        wanted: usize,
        budget: &Budget,
    ) -> SearchResult<Extent<'t>> {
        let extent =
            Extent { theory: theory.with_slots(self.slots.max(wanted)), is_whole: self.shortfall.is_none() };
        if !extent.is_whole {
            avoid(extent.theory, &extent.theory.hazards, budget)?;
        }
        Ok(extent)
    }

    /// Returns what `decide` finds in the whole system. If there is none, it gets ever larger parts, where it must
    /// return nothing but a failure.
    pub(crate) fn decide<'t, T>(
        &self,
        theory: &'t Theory,
        budget: &Budget,
        mut decide: impl FnMut(Extent<'t>) -> SearchResult<Option<T>>,
    ) -> SearchResult<T> {
        let mut attempt = |slots: usize| self.extent(theory, slots, budget).and_then(&mut decide);
        if self.shortfall.is_none() {
            return attempt(self.slots)?.ok_or_else(|| self.reason());
        }
        let mut turn = |slots: usize, work: Work| match budget.turn(work, || attempt(slots)) {
            Err(Unknown::Time(_)) if is_cut_short(budget) => budget.check().map(|()| None),
            Err(Unknown::Time(_) | Unknown::Memory(_)) => Ok(None),
            outcome => outcome,
        };
        let mut slots: usize = 2 * self.slots;
        let mut found: Option<Option<T>> = turn(slots, WORK_OF_FIRST_PART)?;
        while matches!(found, Some(None))
            && slots < MAX_SLOTS_OF_PART
            && theory.with_slots(slots).slots() == slots
        {
            slots = MAX_SLOTS_OF_PART.min(4 * slots);
            found = turn(slots, WORK_OF_PART)?;
        }
        found.flatten().ok_or_else(|| self.reason())
    }

    /// Says why a part settles nothing.
    pub(crate) fn reason(&self) -> Unknown {
        self.shortfall.clone().unwrap_or(Unknown::Incomplete("the search has nothing left to try"))
    }
}

/// What the search for one claim of a theory can spare the search for the next.
#[derive(Debug, Default)]
pub struct SearchCache {
    safety: Mutex<FxHashMap<SystemKey, Arc<Attempt>>>,
    crowds: Mutex<FxHashMap<String, Vec<NamedCrowd>>>,
    /// By the variant of the laws.
    triggers: Mutex<FxHashMap<usize, Arc<Triggers>>>,
}

impl SearchCache {
    /// Returns the triggers of the axioms that `claim` sees, which are those of `theory`.
    pub(crate) fn triggers(&self, theory: &Theory, claim: &Claim) -> Arc<Triggers> {
        let mut known = self.triggers.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(known.entry(claim.variant).or_insert_with(|| Triggers::of(&theory.kernel).into()))
    }

    /// Returns the crowds that show `coherent` for the group of a parameter. They are checked anew for each claim.
    pub(crate) fn crowds(
        &self,
        parameter: &str,
        find: impl FnOnce() -> SearchResult<Vec<NamedCrowd>>,
    ) -> SearchResult<Vec<NamedCrowd>> {
        let mut known = self.crowds.lock().unwrap_or_else(PoisonError::into_inner);
        if !known.contains_key(parameter) {
            known.insert(parameter.to_owned(), find()?);
        }
        Ok(known[parameter].clone())
    }

    /// Searches the system of a `trial` that `claim` sees, or else the whole system.
    pub(crate) fn require_safe(
        &self,
        theory: &Theory,
        claim: &Claim,
        trial: Option<usize>,
        budget: &Budget,
    ) -> SearchResult<Fit> {
        let laws: &Theory = theory.laws_of(claim);
        let staging = trial.and_then(|position| laws.system(position).staging.as_ref());
        // Roles are made from the protocol alone.
        if staging.is_some_and(|staging| matches!(staging.scenario, Scenario::Delay(_))) {
            self.search(laws, (claim.variant, None), budget)?;
        }
        self.search(laws, (claim.variant, trial.or(laws.is_staged().then_some(0))), budget)
    }

    /// It does not search again after a success, or after a failure under the same limits. The end of a turn is no
    /// such failure.
    fn search(&self, laws: &Theory, key: SystemKey, budget: &Budget) -> SearchResult<Fit> {
        let attempt: Arc<Attempt> =
            Arc::clone(self.safety.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default());
        let mut last = attempt.lock().unwrap_or_else(PoisonError::into_inner);
        let limits: Limits = budget.limits();
        match &*last {
            Some(Ok(fit)) => return Ok(fit.clone()),
            Some(Err(Setback { reason, limits: tried }))
                if (tried.time, tried.memory_mb) == (limits.time, limits.memory_mb) =>
            {
                return Err(reason.clone());
            }
            _ => {}
        }
        let outcome: SearchResult<Fit> = fit(key.1.map_or(laws, |position| laws.system(position)), budget);
        match &outcome {
            Err(Unknown::Stopped) => {}
            Err(Unknown::Time(_)) if is_cut_short(budget) => {}
            _ => *last = Some(outcome.clone().map_err(|reason| Setback { reason, limits })),
        }
        outcome
    }
}

/// Tells whether the caller's turn has ended, though the claim has time left.
pub(crate) fn is_cut_short(budget: &Budget) -> bool {
    matches!(budget.check(), Err(Unknown::Time(_))) && budget.elapsed() < budget.limits().time
}

/// Requires that `claim` has a value wherever it is read in the system of `theory`.
pub(crate) fn require_values(theory: &Theory, claim: &Claim, budget: &Budget) -> SearchResult<()> {
    // A hazard that looks ahead is met in no one state, so it is taken by itself.
    let is_modal = |hazard: &Hazard| theory.kernel.terms().is_modal(hazard.condition);
    let (modal, plain): (Vec<Hazard>, Vec<Hazard>) = claim.hazards.iter().cloned().partition(is_modal);
    [&plain[..]].into_iter().chain(modal.chunks(1)).try_for_each(|hazards| avoid(theory, hazards, budget))
}

/// Requires that no run of the theory's own system errs, and returns the theory with slots enough for every run.
pub fn with_safe_runs<'t>(theory: &'t Theory, budget: &Budget) -> SearchResult<&'t Theory> {
    let Fit { slots, shortfall } = fit(theory, budget)?;
    shortfall.map_or(Ok(theory.with_slots(slots)), Err)
}

fn fit(mut theory: &Theory, budget: &Budget) -> SearchResult<Fit> {
    if let Some(refusal) = theory.staging.as_ref().and_then(|staging| staging.refusal) {
        return Err(Unknown::TooLarge(refusal.to_string()));
    }
    let mut shortfall: Option<Unknown> = None;
    while let Some(wiring) =
        theory.wiring.as_ref().filter(|it| shortfall.is_none() && !it.overflows.is_empty())
    {
        let Some((run, _)) = run_against(theory, budget, |terms| wiring.fits(terms))? else { break };
        shortfall = growth(theory, &run, budget)?;
        if shortfall.is_none() {
            theory = theory.with_slots(2 * wiring.slots);
        }
    }
    avoid(theory, &theory.hazards, budget).map(|()| Fit { slots: theory.slots(), shortfall })
}

fn avoid(theory: &Theory, hazards: &[Hazard], budget: &Budget) -> SearchResult<()> {
    if hazards.is_empty() {
        return Ok(());
    }
    match run_against(theory, budget, |terms| safety(terms, hazards))? {
        Some((run, terms)) => Err(Unknown::RunError(Box::new(run_error(theory, &terms, hazards, &run)))),
        None => Ok(()),
    }
}

/// Returns a run to a state where the `goal` fails, with the terms of the search, unless the kernel proves it.
fn run_against(
    theory: &Theory,
    budget: &Budget,
    goal: impl FnOnce(&mut Terms) -> Formula,
) -> SearchResult<Option<(Trace, Terms)>> {
    let Some(mut engine) = Engine::new(theory, budget) else { return Ok(None) };
    let mut derivation = Derivation::new(theory.kernel.terms().clone());
    let goal: Formula = goal(&mut derivation.terms);
    let judged = engine.settle(&mut derivation, goal)?;
    Ok(judged.verdict.err().map(|_| (judged.failure.map(|it| it.run).unwrap_or_default(), derivation.terms)))
}
