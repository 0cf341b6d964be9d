//! Takes a claim apart for the symbolic methods, and confirms the faults that they suspect.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::time::Duration;

use anml_kernel::{
    Answers, Formula, Lemma, Node, Program, ProgramNode, Protocol, Rejection, StateSpace, Step, Terms, deep,
};
use fastrand::Rng;
use rustc_hash::FxHashMap;

use super::symbolic::{Reasoner, Setback};
use super::{Failure, trace};
use crate::budget::{Budget, Searched};
use crate::tableau::as_box;

/// The look along one run gets this long at first. The time grows by a quarter with each run that needs
/// more.
const SAMPLE_TIME: Duration = Duration::from_millis(10);

pub(super) enum Finding {
    /// The lemma proves `⊢ formula`.
    Holds(Lemma),
    Fails(Failure),
    /// The lemma proves `initial ⊢ ¬formula`, because what the formula calls reachable is not.
    Unreached(Lemma),
}

pub(super) struct Parts<'a> {
    pub(super) reasoner: Reasoner<'a>,
    pub(super) protocol: &'a Protocol,
    pub(super) answers: Answers,
    pub(super) budget: &'a Budget,
    /// The modal parts that earlier turns have proved.
    pub(super) proved: FxHashMap<Formula, Lemma>,
}

impl Parts<'_> {
    /// Decides `formula`, or returns `None` if these methods cannot tell.
    pub(super) fn decide(&mut self, formula: Formula) -> Searched<Option<Finding>> {
        if let Some(&lemma) = self.proved.get(&formula) {
            return Ok(Some(Finding::Holds(lemma)));
        }
        let finding: Option<Finding> = match self.reasoner.derivation.terms.node(formula).clone() {
            Node::And(parts) if !formula.is_negated() => deep(|| self.decide_each(formula, &parts))?,
            Node::And(parts) if let Some(avoided) = self.as_reachable(&parts) => {
                self.decide_reachable(formula, parts[1], avoided)?
            }
            _ => self.decide_whole(formula)?,
        };
        if let Some(Finding::Holds(lemma)) = finding {
            self.proved.insert(formula, lemma);
        }
        Ok(finding)
    }

    fn decide_whole(&mut self, formula: Formula) -> Searched<Option<Finding>> {
        let suspected: Option<Failure> = match self.reasoner.prove(formula) {
            Ok(lemma) => return Ok(Some(Finding::Holds(lemma))),
            Err(Setback::Limit(limit)) => return Err(limit),
            Err(Setback::Unsure) => None,
            Err(Setback::Suspect(suspicion)) => {
                self.look(|space, protocol| trace::confirm(space, protocol, formula, &suspicion))?
            }
        };
        if let Some(failure) = suspected {
            return Ok(Some(Finding::Fails(failure)));
        }
        match self.reasoner.prove_by_plan(formula)? {
            Some(lemma) => Ok(Some(Finding::Holds(lemma))),
            None => Ok(self.sample(formula)?.map(Finding::Fails)),
        }
    }

    /// Looks along finished runs from their ends, where few states lie ahead. A run that has too
    /// many is tried again later.
    fn sample(&mut self, formula: Formula) -> Searched<Option<Failure>> {
        let mut runs: VecDeque<Vec<u32>> =
            self.reasoner.sweeper.finished_runs(&self.reasoner.derivation.terms)?.into();
        let budget = self.budget;
        let mut time: Duration = SAMPLE_TIME;
        let mut random = Rng::with_seed(1);
        while let Some(run) = runs.pop_front() {
            let lengths = (0..=run.len()).rev();
            let look =
                || self.look(|space, protocol| trace::fails_along(space, protocol, formula, &run, lengths));
            match budget.within(time, look)? {
                Some(Some(failure)) => return Ok(Some(failure)),
                Some(None) => {}
                None => {
                    time += time / 4;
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
        trace: impl FnOnce(&mut StateSpace<'_>, &Protocol) -> Result<Option<Failure>, Rejection>,
    ) -> Searched<Option<Failure>> {
        let terms: &mut Terms = &mut self.reasoner.derivation.terms;
        let mut space = StateSpace::new(terms, self.protocol, Cow::Borrowed(&self.answers), self.budget);
        trace(&mut space, self.protocol).or_else(|_| self.budget.check().map(|()| None))
    }

    fn decide_each(&mut self, formula: Formula, parts: &[Formula]) -> Searched<Option<Finding>> {
        let mut lemmas: Vec<Lemma> = Vec::new();
        for (at, &part) in parts.iter().enumerate() {
            match self.decide(part)? {
                Some(Finding::Holds(lemma)) => lemmas.push(lemma),
                Some(Finding::Fails(mut failure)) => {
                    failure.turns.insert(0, at as u32);
                    return Ok(Some(Finding::Fails(failure)));
                }
                Some(Finding::Unreached(lemma)) => {
                    let split: Lemma = self.reasoner.derivation.split(formula, at);
                    return Ok(Some(self.unreached(formula, vec![lemma, split])));
                }
                None => {}
            }
        }
        if lemmas.len() < parts.len() {
            return Ok(None);
        }
        lemmas.push(self.reasoner.derivation.join(formula));
        Ok(Some(Finding::Holds(self.reasoner.derivation.resolve([formula], lemmas))))
    }

    fn unreached(&mut self, formula: Formula, lemmas: Vec<Lemma>) -> Finding {
        Finding::Unreached(self.reasoner.derivation.resolve([!self.protocol.initial(), !formula], lemmas))
    }

    /// Returns `¬A` if these are the negated disjuncts of `reachable(A)`.
    fn as_reachable(&self, denied: &[Formula]) -> Option<Formula> {
        let terms: &Terms = &self.reasoner.derivation.terms;
        let &[initial, always] = denied else { return None };
        let (program, avoided): (Program, Formula) = as_box(terms, always)?;
        let ProgramNode::Star(repeated) = *terms.program_node(program) else { return None };
        (initial == self.protocol.initial() && *terms.program_node(repeated) == ProgramNode::Step)
            .then_some(avoided)
    }

    fn decide_reachable(
        &mut self,
        formula: Formula,
        always: Formula,
        avoided: Formula,
    ) -> Searched<Option<Finding>> {
        Ok(match self.decide(avoided)? {
            Some(Finding::Holds(lemma)) => {
                let step = self.reasoner.derivation.terms.program(ProgramNode::Step);
                let lemmas: Vec<Lemma> = vec![
                    self.reasoner.forever(step, avoided, lemma),
                    self.reasoner.derivation.join(!formula),
                ];
                Some(self.unreached(formula, lemmas))
            }
            Some(Finding::Fails(failure)) => {
                let mut lemmas: Vec<Lemma> = self.reasoner.derivation.splits(!formula);
                lemmas
                    .push(self.reasoner.derivation.add(Step::Walk { formula: always, path: failure.path() }));
                Some(Finding::Holds(self.reasoner.derivation.resolve([formula], lemmas)))
            }
            _ => None,
        })
    }
}
