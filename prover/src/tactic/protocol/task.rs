//! A goal that advice is wanted for, and the test of that advice.

use anml_kernel::Formula;

use super::aim::{Aim, Demands};
use super::way::Way;
use crate::budget::SearchResult;
use crate::tactic::goal::Goal;
use crate::tactic::remark::Liveness;
use crate::tactic::runner::TacticRunner;
use crate::verdict::derivation::Fact;

/// A goal taken apart, with what is known already.
pub(super) struct Task {
    pub(super) aims: Vec<(Goal, Aim)>,
    /// The parts with no star, each as one formula.
    pub(super) claims: Vec<Formula>,
    /// The other parts, which no advice is about.
    pub(super) left: Vec<Goal>,
    pub(super) facts: Vec<Fact>,
}

impl Task {
    /// Tells whether every aim is met if some move lowers the rank.
    pub(super) fn needs_only_some_move(&self) -> bool {
        self.aims.iter().all(|(_, aim)| aim.liveness == Liveness::Reaches)
    }
}

/// Ranks that are alike: one for each member of a group, or just one. Each is a list of levels.
pub(super) type Block = Vec<Vec<Formula>>;

#[derive(Clone)]
pub(super) struct Advice {
    pub(super) invariants: Vec<Formula>,
    /// The ranking, if the task has aims.
    pub(super) blocks: Vec<Block>,
}

impl TacticRunner<'_, '_> {
    pub(super) fn task(&mut self, goal: &Goal) -> SearchResult<Task> {
        let facts: Vec<Fact> = self.invariants_of(goal)?;
        let mut task = Task { aims: Vec::new(), claims: Vec::new(), left: Vec::new(), facts };
        for part in self.bare_the_aims(goal)? {
            let denial = self.terms().all(part.denial());
            match self.aim_of(&part) {
                Some(aim) => task.aims.push((part, aim)),
                None if self.flattening(denial).is_some() => task.claims.push(!denial),
                None => task.left.push(part),
            }
        }
        Ok(task)
    }

    /// Returns all that a ranking must do on the way to an aim, as a claim about every state.
    pub(super) fn duty(&mut self, aim: &Aim, way: &Way, bits: &[Formula]) -> SearchResult<Formula> {
        let Demands { falls, goes_on } = self.demands(aim, bits)?;
        let demand = self.terms().all([falls, goes_on]);
        Ok(self.terms().any([!way.within, demand]))
    }

    pub(super) fn works(&mut self, task: &Task, advice: &Advice) -> SearchResult<bool> {
        let invariants = self.terms().all(advice.invariants.iter().copied());
        Ok(self.suffices(task, advice)? && self.is_inductive(&task.facts, &[], invariants)?)
    }

    /// Tells whether the advice proves the aims and the claims, given its invariants.
    pub(super) fn suffices(&mut self, task: &Task, advice: &Advice) -> SearchResult<bool> {
        let facts: Vec<Fact> = self.assuming(&task.facts, &advice.invariants);
        for (goal, aim) in &task.aims {
            let bits: Vec<Formula> = self.bits(aim, &advice.blocks.concat())?;
            let way: Way = self.way_to(goal, aim, &facts, Some(&bits))?;
            let duty: Formula = self.duty(aim, &way, &bits)?;
            if self.refute(&facts, &[!duty])?.is_err() {
                return Ok(false);
            }
        }
        for &claim in &task.claims {
            let claim: Formula = self.regressed(|regression, terms| regression.flatten(terms, claim))?;
            if self.establish(&facts, claim)?.is_err() {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
