//! Refutes a claim about large groups by a run that refutes it for small ones.
//!
//! The theory is read again at a small size, and the claim is decided there. If it fails, the run is stretched: each
//! further member stays idle, or copies the moves of a member of the small group.

mod copying;
mod models;
mod shapes;
mod small;

use anml_elaborate::Claim;
use anml_kernel::{Formula, Lemma};

use super::engine::{Engine, Fault};
use super::safety::Extent;
use super::suspects::{Suspect, Suspects};
use crate::budget::{Budget, SearchResult};
use crate::verdict::derivation::Derivation;
use copying::Copier;
use models::Models;
use small::{SmallRun, SmallSizes};

impl Engine<'_> {
    /// Does what `decide` does for the `goal` of a claim in the `extent`, and tries smaller groups too.
    pub(crate) fn decide_claim(
        &mut self,
        derivation: &mut Derivation,
        goal: Formula,
        claim: &Claim,
        extent: Extent<'_>,
    ) -> SearchResult<Result<Lemma, Fault>> {
        let mut stretcher = Stretcher {
            extent,
            budget: self.budget,
            sizes: SmallSizes::new(extent, claim, self.budget),
            copier: None,
            runs: Vec::new(),
            started: 0,
            untried: Vec::new(),
        };
        self.decide_with(derivation, goal, Some(&mut stretcher))
    }
}

/// Stretches each small run in several ways. It does no work until it is asked for one.
struct Stretcher<'a> {
    extent: Extent<'a>,
    budget: &'a Budget,
    sizes: SmallSizes<'a>,
    copier: Option<Copier<'a>>,
    /// The small runs that have been found so far.
    runs: Vec<SmallRun>,
    /// So many of them have been taken up.
    started: usize,
    /// The ways that are left for the last of those, with the next at the end.
    untried: Vec<Models>,
}

impl Suspects for Stretcher<'_> {
    fn rewind(&mut self) {
        self.started = 0;
        self.untried.clear();
    }

    fn next(&mut self) -> SearchResult<Option<Suspect>> {
        loop {
            while let Some(models) = self.untried.pop() {
                let copier: &mut Copier<'_> =
                    self.copier.get_or_insert_with(|| Copier::new(self.extent.theory, self.budget));
                if let Some(suspect) = copier.stretch(&self.runs[self.started - 1], &models)? {
                    return Ok(Some(suspect));
                }
            }
            if self.started == self.runs.len() {
                let Some(run) = self.sizes.next_run()? else { return Ok(None) };
                self.runs.push(run);
            }
            self.untried = models::to_try(&self.extent.theory.agents, &self.runs[self.started].agents);
            self.untried.reverse();
            self.started += 1;
        }
    }
}
