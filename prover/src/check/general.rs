//! The search for one proof of a claim at all sizes from some size on. It takes turns with the search at single sizes.

use std::sync::Arc;

use anml_elaborate::parametric::{Lifted, Obstacle};
use anml_elaborate::{Claim, Theory, Warning, read_for_every_size};
use anml_kernel::Proved;
use anml_kernel::parametric::{Predicates, Problem};

use crate::budget::{Budget, SearchResult, Work};
use crate::parametric::{Attempt, prove};
use crate::verdict::{Induced, Unknown};

/// No channel of a template gets more slots than this.
pub(crate) const MAX_SLOTS: usize = 8;
/// A claim about one large group may fail in small ones. It is tried from ever larger sizes, up to this.
const MAX_LEAST: u32 = 6;
const WORK_OF_WARNING: Work = 1_000_000;

pub(super) struct General<'a> {
    theory: &'a Theory,
    claim: &'a Claim,
    lifted: Lifted,
    /// The proof is to be for the groups of at least this size.
    least: u32,
    /// It may start as late as this.
    latest: u32,
    /// Why the search has ended without a proof, once it has.
    pub(super) setback: Option<&'static str>,
}

pub(super) struct Proof {
    pub(super) proved: Proved,
    pub(super) induced: Arc<Induced>,
}

impl<'a> General<'a> {
    /// The proof must cover the `latest` value of the parameter, and starts at the `first` if it can.
    pub(super) fn new(
        theory: &'a Theory,
        claim: &'a Claim,
        parameter: &str,
        [first, latest]: [i64; 2],
    ) -> Result<Self, Obstacle> {
        // The template is made from the text of a claim.
        if !theory.states(claim) {
            return Err(Obstacle("it is no claim of the theory".to_owned()));
        }
        let lifted: Lifted = read_for_every_size(theory, claim, parameter, 1)?;
        let [least, latest]: [u32; 2] =
            [first, latest].map(|size| size.saturating_add(lifted.surplus).clamp(1, u32::MAX.into()) as u32);
        Ok(Self { theory, claim, lifted, least, latest, setback: None })
    }

    pub(super) fn slots(&self) -> usize {
        self.lifted.slots
    }

    /// Returns nothing once it has a setback.
    pub(super) fn prove(&mut self, budget: &Budget) -> SearchResult<Option<Proof>> {
        while self.setback.is_none() {
            match prove(&self.lifted, self.least, false, budget)? {
                Attempt::Proved(proved, induced) => {
                    return Ok(Some(Proof { proved, induced: induced.into() }));
                }
                Attempt::Overflows => self.widen(),
                Attempt::Fails(size) if size < self.latest.min(MAX_LEAST) => self.least = size + 1,
                Attempt::Fails(_) => self.setback = Some("no argument for every size was found"),
                Attempt::Exhausted(_) if self.least < self.latest.min(2) => self.least = self.latest.min(3),
                Attempt::Exhausted(reason) => self.setback = Some(reason),
            }
        }
        Ok(None)
    }

    fn widen(&mut self) {
        let Lifted { parameter, slots, .. } = &self.lifted;
        match (*slots < MAX_SLOTS).then(|| read_for_every_size(self.theory, self.claim, parameter, 2 * slots))
        {
            Some(Ok(wider)) => self.lifted = wider,
            _ => self.setback = Some("no bound on its channels was found for every size"),
        }
    }

    /// Has the kernel list the states at one value of the parameter. Returns nothing if that does not prove the claim.
    pub(super) fn prove_at(&self, size: i64, budget: &Budget) -> SearchResult<Option<Proved>> {
        prove_by_orbits(&self.lifted, size, budget)
    }

    /// Keeps those of the warnings about a small group that are right for all.
    pub(super) fn warnings(&self, of_small_group: Vec<Warning>, budget: &Budget) -> Vec<Warning> {
        let Some(goal) = self.lifted.vacuity.clone().filter(|_| !of_small_group.is_empty()) else {
            return Vec::new();
        };
        let lifted =
            Lifted { problem: Problem { goal, ..self.lifted.problem.clone() }, ..self.lifted.clone() };
        match budget.turn(WORK_OF_WARNING, || prove(&lifted, self.least, false, budget)) {
            Ok(Some(Attempt::Proved(..))) => of_small_group,
            _ => Vec::new(),
        }
    }
}

pub(crate) fn prove_by_orbits(lifted: &Lifted, size: i64, budget: &Budget) -> SearchResult<Option<Proved>> {
    let Some(members) = lifted.group_size(size) else { return Ok(None) };
    let mut predicates: Predicates = lifted.predicates.clone();
    let values: Work = predicates
        .arities()
        .iter()
        .map(|&arity| Work::from(members).saturating_pow(arity).min(1 << 32))
        .sum();
    let is_due = || budget.spend(values / 64).is_err() || budget.is_half_full();
    match budget.explained(lifted.problem.prove_at(&mut predicates, members, &is_due)) {
        Err(Unknown::Rejected(_)) => Ok(None),
        other => other,
    }
}
