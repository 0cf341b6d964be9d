//! A proof about a protocol for people to read.
//!
//! The quickest proof of a small protocol lists its states, which explains nothing. So this proves
//! the claim again, as a person would.

use std::time::Duration;

use anml_elaborate::notation::Notation;
use anml_elaborate::{Claim, Goal as Claimed, Theory};
use anml_kernel::{Formula, Lemma};

use super::spelling::notation;
use super::task::{Advice, Task};
use crate::budget::{Budget, Limits, SearchResult};
use crate::protocol::Engine;
use crate::search::Search;
use crate::tactic::goal::{Goal, Scope};
use crate::tactic::remark::Remarks;
use crate::tactic::runner::{Stop, TacticResult, TacticRunner};
use crate::verdict::Evidence;
use crate::verdict::derivation::Fact;

/// The time for a proof by the symbolic methods, where invariants and a ranking are not enough.
const SYMBOLIC_TIME: Duration = Duration::from_secs(10);

/// A proof that the kernel has accepted, with what a reader needs to know of it.
pub struct Argument {
    pub evidence: Evidence,
    pub remarks: Remarks,
    pub notation: Notation,
}

/// Proves a claim about the protocol by its script, or else without listing the states. Returns `None`
/// if that fails.
pub fn argue(theory: &Theory, claim: &Claim, limits: Limits) -> SearchResult<Option<Argument>> {
    let budget = Budget::start(limits);
    let (&Claimed::Reachable(formula), Some(mut engine)) = (&claim.goal, Engine::new(theory, &budget)) else {
        return Ok(None);
    };
    let mut search = Search::new(&theory.kernel, &budget);
    let mut runner = TacticRunner::new(theory, &budget, &mut search, Some(&mut engine));
    runner.is_for_reader = true;
    let lemma: Option<Lemma> = match &claim.script {
        Some(script) => Some(runner.replay_claim(claim, script)?),
        None => runner.prove_readably(&Goal::new(Scope::Protocol, formula))?,
    };
    let remarks: Remarks = runner.remarks;
    let Some(lemma) = lemma else { return Ok(None) };
    if engine.judge(&mut search.derivation, formula, lemma)?.is_err() {
        return Ok(None);
    }
    let notation: Notation = notation(theory, search.terms());
    Ok(Some(Argument { evidence: engine.into_evidence(search.derivation.terms), remarks, notation }))
}

impl TacticRunner<'_, '_> {
    /// Proves a goal about the protocol without listing the states, if it can.
    pub(in crate::tactic) fn prove_readably(&mut self, goal: &Goal) -> SearchResult<Option<Lemma>> {
        let goal: Goal = self.open(goal.clone());
        let left: Vec<Goal> = match self.follow_advice(&goal) {
            Ok(left) => left,
            Err(Stop::Unknown(limit)) => return Err(limit),
            Err(_) => return Ok(None),
        };
        let denials: Vec<Formula> = left.iter().map(|part| self.terms().all(part.denial())).collect();
        let rest = self.terms().all(denials.iter().map(|&denial| !denial));
        let Some(Some(lemma)) = self.budget.within(SYMBOLIC_TIME, || self.adviser()?.prove(rest))? else {
            return Ok(None);
        };
        for (part, denial) in left.iter().zip(denials) {
            let lemmas: Vec<Lemma> = [vec![lemma], self.definition(rest), self.definition(denial)].concat();
            self.close(part, lemmas);
        }
        Ok(Some(goal.promise))
    }

    /// Returns the parts of a goal that no advice is found for.
    fn follow_advice(&mut self, goal: &Goal) -> TacticResult<Vec<Goal>> {
        // The search remarks on all that it tries.
        let remarks: Remarks = std::mem::take(&mut self.remarks);
        let found = self.task(goal).and_then(|task| Ok((self.advice(&task)?, task)));
        self.remarks = remarks;
        let (advice, task): (Option<Advice>, Task) = found?;
        let mut goal: Goal = goal.clone();
        let Some(advice) = advice else { return Ok(vec![goal]) };
        for &invariant in &advice.invariants {
            goal = self.add_invariant(&goal, Some(invariant), None)?;
        }
        if task.aims.is_empty() {
            let facts: Vec<Fact> = self.invariants_of(&goal)?;
            return Ok(if self.close_if_invariant(&goal, &facts)? { Vec::new() } else { vec![goal] });
        }
        let (written, helpful) = (self.rank_text(&advice), self.constraints_of(&advice.helpful));
        self.close_by_ranks(&goal, &advice.blocks.concat(), &helpful, &written)
    }
}
