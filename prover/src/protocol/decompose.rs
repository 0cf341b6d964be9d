//! Takes a claim apart for the symbolic methods, and confirms the faults that they suspect.

use std::borrow::Cow;
use std::collections::VecDeque;

use anml_elaborate::Theory;
use anml_elaborate::fairness::Fairness;
use anml_kernel::{
    Answers, Formula, Lemma, Node, Program, ProgramNode, Rejection, StateSpace, Step, System, Terms, deep,
};
use fastrand::Rng;
use rustc_hash::FxHashMap;

use super::explicit::WORK_PER_POLL;
use super::failure::{Failure, Trace};
use super::scheduler::{Guide, Schedule};
use super::symbolic::{CandidateTrace, NoProof, SymbolicProver, has_linear_time};
use super::trace;
use crate::budget::{Budget, SearchResult, Work};
use crate::tableau::as_box;
use crate::verdict::derivation::Derivation;

/// The look along one run gets this much work at first. That grows by a quarter with each run that needs more.
const SAMPLE_WORK: Work = 10_000;
/// The fair runs that are tried before a proof has failed get this much in all.
const EARLY_SAMPLE_WORK: Work = 100_000;

/// So many schedules that favour some rules are tried at first, in the search for a fair loop.
const PARTIAL_SCHEDULES: u64 = 3;

pub(super) enum Outcome {
    /// The lemma proves `⊢ formula`.
    Holds(Lemma),
    Fails(Failure),
    /// The run alone does not show the failure. The lemma proves `initial ⊢ ¬[step*]formula`.
    Refuted(Failure, Lemma),
    /// The lemma proves `initial ⊢ ¬formula`, because what the formula calls reachable is not.
    Unreached(Lemma),
}

impl Outcome {
    pub(super) fn into_failure(self, formula: Formula) -> Option<Failure> {
        match self {
            Self::Holds(_) => None,
            Self::Fails(failure) | Self::Refuted(failure, _) => Some(failure),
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
    /// The part that was taken up last. If it comes again, its turn ran out.
    pub(super) latest: Option<Formula>,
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
            Node::And(parts) if let Some(denied) = self.as_of_some_first_run(&parts) => {
                self.decide_of_some_first_run(formula, denied)?
            }
            _ => self.decide_whole(formula)?,
        };
        if let Some(Outcome::Holds(lemma)) = outcome {
            self.proved.insert(formula, lemma);
        }
        Ok(outcome)
    }

    fn decide_whole(&mut self, formula: Formula) -> SearchResult<Option<Outcome>> {
        // A proof that is slow may be one of a false claim, which it would never get to try on a run.
        let budget: &Budget = self.budget;
        if self.latest.replace(formula) == Some(formula) {
            let fair = || self.sample_fair_runs(formula, CandidateTrace::default());
            let mut failure: Option<Failure> = budget.turn(EARLY_SAMPLE_WORK, fair)?.flatten();
            if failure.is_none() && self.theory.has_network() {
                let work: Work = EARLY_SAMPLE_WORK * self.prover.sweeper.effort as Work;
                failure = budget.turn(work, || self.sample_races(formula))?;
            }
            if let Some(failure) = failure {
                return Ok(Some(Outcome::Fails(failure)));
            }
        }
        loop {
            self.prover.guides.clear();
            let candidate: CandidateTrace = match self.prover.prove(formula) {
                Ok(lemma) => return Ok(Some(Outcome::Holds(lemma))),
                Err(NoProof::Limit(limit)) => return Err(limit),
                Err(NoProof::Inconclusive) => CandidateTrace::default(),
                Err(NoProof::Candidate(candidate)) => {
                    let moves: Vec<u32> = [&candidate.run[..], &candidate.then].concat();
                    let whole: Trace = self.prover.sweeper.trace(&self.prover.derivation.terms, &moves);
                    match self
                        .look(|space| trace::fails_along(space, formula, &whole, [candidate.run.len()]))?
                    {
                        Some(failure) => return Ok(Some(Outcome::Fails(failure))),
                        None => candidate,
                    }
                }
            };
            if let Some(failure) = self.sample_fair_runs(formula, candidate)? {
                return Ok(Some(Outcome::Fails(failure)));
            }
            if !self.prover.know_more_of_tails() {
                break;
            }
        }
        match self.prover.prove_by_plan(formula)? {
            Some(lemma) => Ok(Some(Outcome::Holds(lemma))),
            None => Ok(self.sample(formula)?.map(Outcome::Fails)),
        }
    }

    /// Looks for a failure of a formula about fair runs, along long runs that begin as the `candidate` does.
    fn sample_fair_runs(
        &mut self,
        formula: Formula,
        candidate: CandidateTrace,
    ) -> SearchResult<Option<Failure>> {
        if !has_linear_time(&self.prover.derivation.terms, formula) {
            return Ok(None);
        }
        let mut is_constrained: Vec<bool> = vec![false; self.system.moves().len()];
        let constraints = self.theory.cast.fairness.iter().flat_map(Fairness::constraints);
        for &move_id in
            constraints.flat_map(|it| &it.actions).flat_map(|&action| self.system.labelled(action))
        {
            is_constrained[move_id as usize] = true;
        }
        let opening: Vec<u32> = [candidate.run, candidate.then].concat();
        let guides: Vec<Option<Guide>> = self.prover.guides.iter().cloned().map(Some).chain([None]).collect();
        let partial = (0..PARTIAL_SCHEDULES * self.prover.sweeper.effort as u64).map(Schedule::Partial);
        for schedule in [Schedule::Sparing, Schedule::Even].into_iter().chain(partial) {
            for guide in &guides {
                let terms: &Terms = &self.prover.derivation.terms;
                let run: Trace = self.prover.sweeper.scheduled_run(
                    terms,
                    &opening,
                    guide.as_ref(),
                    schedule,
                    &is_constrained,
                )?;
                if let Some(failure) =
                    self.look(|space| trace::fails_along(space, formula, &run, 0..=run.moves.len()))?
                {
                    return Ok(Some(failure));
                }
            }
        }
        Ok(None)
    }

    /// Looks for a failure along runs in which some messages are long delayed, until the turn ends.
    fn sample_races(&mut self, formula: Formula) -> SearchResult<Failure> {
        let unconstrained: Vec<bool> = vec![false; self.system.moves().len()];
        let mut random = Rng::with_seed(self.prover.sweeper.effort as u64);
        loop {
            let (terms, schedule) = (&self.prover.derivation.terms, Schedule::Ranked(random.u64(..)));
            let run: Trace = self.prover.sweeper.scheduled_run(terms, &[], None, schedule, &unconstrained)?;
            if let Some(failure) =
                self.look(|space| trace::fails_along(space, formula, &run, 0..=run.moves.len()))?
            {
                return Ok(failure);
            }
            self.budget.spend(WORK_PER_POLL)?;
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

    pub(super) fn look(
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
                Some(Outcome::Refuted(..)) | None => {}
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

    /// Returns `A` if these are the negated disjuncts of `start -> !A`, where `A` is about every run.
    fn as_of_some_first_run(&self, denied: &[Formula]) -> Option<Formula> {
        let &[initial, denied] = denied else { return None };
        let is_first: bool = self.system.has_one_start() && initial == self.system.initial();
        let is_of_runs: bool =
            matches!(self.prover.derivation.terms.node(denied), Node::Temporal(_) | Node::Halts(_));
        (is_first && is_of_runs && !denied.is_negated()).then_some(denied)
    }

    /// Only one state is the first, so `formula` holds just if `denied` fails there.
    fn decide_of_some_first_run(
        &mut self,
        formula: Formula,
        denied: Formula,
    ) -> SearchResult<Option<Outcome>> {
        let opposite: Formula = !self.prover.derivation.terms.and([self.system.initial(), !denied]);
        let outcome: Option<Outcome> = self.decide_whole(opposite)?;
        let derivation: &mut Derivation = self.prover.derivation;
        Ok(match outcome {
            Some(Outcome::Holds(lemma)) => {
                let lemmas: Vec<Lemma> = vec![lemma, derivation.join(!opposite), derivation.join(!formula)];
                Some(self.unreached(formula, lemmas))
            }
            Some(Outcome::Fails(Failure { turns, .. })) => {
                let mut lemmas: Vec<Lemma> =
                    [derivation.splits(!formula), derivation.splits(!opposite)].concat();
                lemmas.push(derivation.add(Step::Walk { formula: opposite, path: turns.into() }));
                Some(Outcome::Holds(derivation.resolve([formula], lemmas)))
            }
            _ => None,
        })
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
