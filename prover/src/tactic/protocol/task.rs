//! A goal that advice is wanted for, and the test of that advice.

use anml_elaborate::fairness::FairLine;
use anml_kernel::Formula;
use indexmap::IndexSet;

use super::aim::{Aim, Demands};
use super::spelling::ranking_text;
use super::way::Way;
use crate::budget::SearchResult;
use crate::protocol::Given;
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
    /// The lines of fairness that the ranking counts on, by their positions.
    pub(super) helpful: Vec<usize>,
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

    fn fair_lines(&self) -> &[FairLine] {
        self.theory.cast.fairness.as_ref().map_or(&[], |fairness| &fairness.lines)
    }

    /// Returns advice that counts on all the fairness that bears on the task.
    pub(super) fn advice_of(&self, task: &Task, invariants: Vec<Formula>, blocks: Vec<Block>) -> Advice {
        let is_fair: bool = task.aims.iter().any(|(_, aim)| aim.liveness == Liveness::Fairly);
        Advice { invariants, blocks, helpful: (0..self.fair_lines().len()).filter(|_| is_fair).collect() }
    }

    pub(super) fn constraints_of(&self, lines: &[usize]) -> Vec<Formula> {
        lines.iter().flat_map(|&at| &self.fair_lines()[at].constraints).map(|it| it.formula).collect()
    }

    /// Writes the tactic `rank` of some advice.
    pub(super) fn rank_text(&mut self, Advice { blocks, helpful, .. }: &Advice) -> String {
        let rank: String = ranking_text(self.theory, self.search.terms(), &blocks.concat());
        let named: IndexSet<&str> = helpful.iter().map(|&at| &*self.fair_lines()[at].named).collect();
        match Vec::from_iter(named)[..] {
            [] => rank,
            [only] if !only.starts_with('(') => format!("{rank} helpful {only}"),
            ref all => format!("{rank} helpful({})", all.join(", ")),
        }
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
            let given = Given { conditions: &bits, pairs: &self.constraints_of(&advice.helpful) };
            if let Some(unrolled) = &aim.unrolled
                && self.cuts_by_rank(aim, unrolled, &way, &facts, given)?.is_err()
            {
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
