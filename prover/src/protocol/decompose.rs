//! Takes a claim apart for the symbolic methods, and confirms the faults that they suspect.

use std::borrow::Cow;
use std::collections::VecDeque;

use anml_elaborate::Theory;
use anml_kernel::{
    Answers, Formula, Lemma, Node, Program, ProgramNode, Rejection, StateSpace, System, Terms, deep,
};
use fastrand::Rng;
use rustc_hash::FxHashMap;

use super::explicit::WORK_PER_POLL;
use super::failure::{Failure, Trace};
use super::symbolic::{CandidateTrace, NoProof, SymbolicProver};
use super::trace;
use crate::budget::{Budget, SearchResult, Work};
use crate::tableau::as_box;

/// The look along one run gets this much work at first. That grows by a quarter with each run that needs more.
const SAMPLE_WORK: Work = 10_000;

pub(super) enum Outcome {
    /// The lemma proves `⊢ formula`.
    Holds(Lemma),
    Fails(Failure),
    /// The lemma proves `initial ⊢ ¬formula`, because what the formula calls reachable is not.
    Unreached(Lemma),
}

impl Outcome {
    pub(super) fn into_failure(self, formula: Formula) -> Option<Failure> {
        match self {
            Self::Holds(_) => None,
            Self::Fails(failure) => Some(failure),
            Self::Unreached(_) => Some(Failure::at_start(formula)),
        }
    }
}

pub(super) struct Decomposer<'a> {
    pub(super) prover: SymbolicProver<'a>,
    pub(super) theory: &'a Theory,
    pub(super) system: &'a System,
    pub(super) answers: Answers,
    pub(super) budget: &'a Budget,
    /// The modal parts that earlier turns have proved.
    pub(super) proved: FxHashMap<Formula, Lemma>,
}

impl Decomposer<'_> {
    /// Decides `formula`, or returns `None` if these methods cannot tell.
    pub(super) fn decide(&mut self, formula: Formula) -> SearchResult<Option<Outcome>> {
        if let Some(&lemma) = self.proved.get(&formula) {
            return Ok(Some(Outcome::Holds(lemma)));
        }
        let outcome: Option<Outcome> = match self.prover.derivation.terms.node(formula).clone() {
            Node::And(parts) if !formula.is_negated() => deep(|| self.decide_each(formula, &parts))?,
            Node::And(parts) if let Some(avoided) = self.as_reachable(&parts) => {
                self.decide_reachable(formula, parts[1], avoided)?
            }
            _ => self.decide_whole(formula)?,
        };
        if let Some(Outcome::Holds(lemma)) = outcome {
            self.proved.insert(formula, lemma);
        }
        Ok(outcome)
    }

    fn decide_whole(&mut self, formula: Formula) -> SearchResult<Option<Outcome>> {
        let suspected: Option<Failure> = match self.prover.prove(formula) {
            Ok(lemma) => return Ok(Some(Outcome::Holds(lemma))),
            Err(NoProof::Limit(limit)) => return Err(limit),
            Err(NoProof::Inconclusive) => None,
            Err(NoProof::Candidate(CandidateTrace { run, then })) => {
                let whole: Trace =
                    self.prover.sweeper.trace(&self.prover.derivation.terms, &[&run[..], &then].concat());
                self.look(|space| trace::fails_along(space, formula, &whole, [run.len()]))?
            }
        };
        if let Some(failure) = suspected {
            return Ok(Some(Outcome::Fails(failure)));
        }
        match self.prover.prove_by_plan(formula)? {
            Some(lemma) => Ok(Some(Outcome::Holds(lemma))),
            None => Ok(self.sample(formula)?.map(Outcome::Fails)),
        }
    }

    /// Looks along finished runs from their ends, where few states lie ahead. A run that has too
    /// many is tried again later.
    fn sample(&mut self, formula: Formula) -> SearchResult<Option<Failure>> {
        let mut runs: VecDeque<Trace> =
            self.prover.sweeper.finished_runs(&self.prover.derivation.terms)?.into();
        let budget = self.budget;
        let mut work: Work = SAMPLE_WORK;
        let mut random = Rng::with_seed(1);
        while let Some(run) = runs.pop_front() {
            let lengths = (0..=run.moves.len()).rev();
            let look = || self.look(|space| trace::fails_along(space, formula, &run, lengths));
            match budget.turn(work, look)? {
                Some(Some(failure)) => return Ok(Some(failure)),
                Some(None) => {}
                None => {
                    work += work / 4;
                    runs.push_back(run);
                    // Runs of one length tend to be alike.
                    random.shuffle(runs.make_contiguous());
                }
            }
        }
        Ok(None)
    }

    fn look(
        &mut self,
        trace: impl FnOnce(&mut StateSpace<'_>) -> Result<Option<Failure>, Rejection>,
    ) -> SearchResult<Option<Failure>> {
        let terms: &mut Terms = &mut self.prover.derivation.terms;
        let is_due = || self.budget.spend(WORK_PER_POLL).is_err();
        let space = self.theory.kernel.state_space(terms, Cow::Borrowed(&self.answers), &is_due);
        space.and_then(|mut space| trace(&mut space)).or_else(|_| self.budget.check().map(|()| None))
    }

    fn decide_each(&mut self, formula: Formula, parts: &[Formula]) -> SearchResult<Option<Outcome>> {
        let mut lemmas: Vec<Lemma> = Vec::new();
        for (index, &part) in parts.iter().enumerate() {
            match self.decide(part)? {
                Some(Outcome::Holds(lemma)) => lemmas.push(lemma),
                Some(Outcome::Fails(mut failure)) => {
                    failure.turns.insert(0, index as u32);
                    return Ok(Some(Outcome::Fails(failure)));
                }
                Some(Outcome::Unreached(lemma)) => {
                    let split: Lemma = self.prover.derivation.split(formula, index);
                    return Ok(Some(self.unreached(formula, vec![lemma, split])));
                }
                None => {}
            }
        }
        if lemmas.len() < parts.len() {
            return Ok(None);
        }
        lemmas.push(self.prover.derivation.join(formula));
        Ok(Some(Outcome::Holds(self.prover.derivation.resolve([formula], lemmas))))
    }

    fn unreached(&mut self, formula: Formula, lemmas: Vec<Lemma>) -> Outcome {
        Outcome::Unreached(self.prover.derivation.resolve([!self.system.initial(), !formula], lemmas))
    }

    /// Returns `¬A` if these are the negated disjuncts of `reachable(A)`.
    fn as_reachable(&self, denied: &[Formula]) -> Option<Formula> {
        let terms: &Terms = &self.prover.derivation.terms;
        let &[initial, always] = denied else { return None };
        let (program, avoided): (Program, Formula) = as_box(terms, always)?;
        let ProgramNode::Star(repeated) = *terms.program_node(program) else { return None };
        (self.system.has_one_start()
            && initial == self.system.initial()
            && *terms.program_node(repeated) == ProgramNode::Step)
            .then_some(avoided)
    }

    fn decide_reachable(
        &mut self,
        formula: Formula,
        always: Formula,
        avoided: Formula,
    ) -> SearchResult<Option<Outcome>> {
        Ok(match self.decide(avoided)? {
            Some(Outcome::Holds(lemma)) => {
                let step = self.prover.derivation.terms.program(ProgramNode::Step);
                let lemmas: Vec<Lemma> =
                    vec![self.prover.forever(step, avoided, lemma), self.prover.derivation.join(!formula)];
                Some(self.unreached(formula, lemmas))
            }
            Some(Outcome::Fails(failure)) => {
                let mut lemmas: Vec<Lemma> = self.prover.derivation.splits(!formula);
                lemmas.push(self.prover.derivation.add(failure.walk(self.system, always)));
                Some(Outcome::Holds(self.prover.derivation.resolve([formula], lemmas)))
            }
            _ => None,
        })
    }
}
