//! Decides one claim about a system.
//!
//! A small system is decided state by state, which gives shortest runs. A larger one goes to the symbolic
//! methods, which take turns with that search, since either may be the only one to end. Turns are counted in
//! work, so that a claim has the same run on every machine.

use std::borrow::Cow;
use std::cell::Cell;
use std::sync::{Arc, PoisonError};

use anml_elaborate::Theory;
use anml_elaborate::statechart::Statechart;
use anml_kernel::{
    Answers, Formula, Interrupt, Lemma, Proved, Refuted, Rejection, StateSpace, Step, System, Term, Terms,
    World,
};

use super::decompose::{Decomposer, Outcome};
use super::explicit::{Breadth, WORK_PER_POLL};
use super::failure::{Failure, FalseAt};
use super::meanings::Oracle;
use super::symbolic::SymbolicProver;
use super::{explain, telling};
use crate::budget::{Budget, SearchResult, Work};
use crate::search::Search;
use crate::verdict::derivation::Derivation;
use crate::verdict::{Answered, Counterexample, Evidence, Unknown, Witness};

/// A system is small if one state's successors take at most this many words of memory.
const SMALL_WORDS: usize = 400_000;
/// A small system gets this look at its states before any other method.
const GLANCE: Work = 10_000;
/// A system has few states if they take no more than this to list.
const LISTING: Work = 100_000;
/// That much work reads no more guards than this, so a longer list is given up early.
const LISTED_GUARDS: usize = 15_000_000;
/// With up to so many moves, a fault that the symbolic methods find gets a longer look, for a shortest run.
const FEW_MOVES: usize = 200;
/// That look is shared out by moves, since the more there are, the less deep it gets.
const LONG_LOOK: Work = 8_000_000;
const LONGEST_LOOK: Work = 500_000;
const FIRST_TURN: Work = 300_000;
const FIRST_TURN_PER_MOVE: Work = 200;

pub(crate) struct Fault {
    /// The lemma that the claim fails in a reachable state.
    pub(crate) lemma: Lemma,
    pub(crate) counterexample: Box<Counterexample>,
}

/// The kernel's verdict, with the failure that it has accepted.
pub(super) struct Judged {
    pub(super) verdict: Result<Proved, Refuted>,
    pub(super) failure: Option<Failure>,
}

/// Decides claims about a theory's system. Its lemmas are true in the reachable states.
pub(crate) struct Engine<'a> {
    theory: &'a Theory,
    pub(super) system: &'a Arc<System>,
    pub(super) statechart: &'a Statechart,
    pub(super) budget: &'a Budget,
    pub(super) oracle: Oracle<'a>,
    /// The last proof that the kernel accepted.
    accepted: Vec<Step>,
}

impl<'a> Engine<'a> {
    /// Returns `None` if the theory has no system.
    pub(crate) fn new(theory: &'a Theory, budget: &'a Budget) -> Option<Self> {
        let system: &Arc<System> = theory.kernel.system()?;
        let oracle = Oracle {
            search: Search::new(&theory.kernel, budget),
            theory,
            meanings: system.meanings(),
            budget,
            answers: theory.kernel.empty_answers(),
            witnesses: Vec::new(),
        };
        Some(Self {
            theory,
            system,
            statechart: theory.statechart.as_ref()?,
            budget,
            oracle,
            accepted: Vec::new(),
        })
    }

    /// Returns the lemma `⊢ goal`, or a run to a state where it fails. Neither is checked.
    pub(crate) fn decide(
        &mut self,
        derivation: &mut Derivation,
        goal: Formula,
    ) -> SearchResult<Result<Lemma, Fault>> {
        let mut of_meanings = Counterexample::default();
        let outcome: Outcome =
            self.find(derivation, goal, Some(&mut of_meanings).filter(|_| !self.theory.has_agent_blocks()))?;
        let lemma: Lemma = self.conclude(derivation, goal, &outcome);
        let Some(failure) = outcome.into_failure(goal) else { return Ok(Ok(lemma)) };
        let Counterexample { run, account, .. } =
            telling::describe(self.theory, &mut derivation.terms, goal, &failure);
        Ok(Err(Fault { lemma, counterexample: Box::new(Counterexample { run, account, ..of_meanings }) }))
    }

    /// Decides `goal`, and takes the result to the kernel.
    pub(super) fn settle(&mut self, derivation: &mut Derivation, goal: Formula) -> SearchResult<Judged> {
        let outcome: Outcome = self.find(derivation, goal, None)?;
        let lemma: Lemma = self.conclude(derivation, goal, &outcome);
        Ok(Judged { verdict: self.judge(derivation, goal, lemma)?, failure: outcome.into_failure(goal) })
    }

    /// Returns the lemma that the kernel needs for a verdict.
    pub(super) fn conclude(&self, derivation: &mut Derivation, goal: Formula, outcome: &Outcome) -> Lemma {
        let always: Formula = derivation.terms.always(goal);
        match *outcome {
            Outcome::Holds(lemma) => lemma,
            Outcome::Fails(ref failure) => derivation.add(failure.walk(self.system, always)),
            Outcome::Unreached(lemma) => {
                let now: Lemma = derivation.split(always, 0);
                derivation.resolve([!self.system.initial(), !always], [now, lemma])
            }
        }
    }

    /// Tells whether `formula` can hold. The kernel does not see the answer, so it serves only for
    /// warnings.
    pub(crate) fn is_reachable(
        &mut self,
        derivation: &mut Derivation,
        formula: Formula,
    ) -> SearchResult<bool> {
        Ok(!matches!(self.find(derivation, !formula, None)?, Outcome::Holds(_)))
    }

    pub(super) fn parts<'s>(&self, derivation: &'s mut Derivation) -> Decomposer<'s>
    where
        'a: 's,
    {
        Decomposer {
            prover: SymbolicProver::new(
                derivation,
                self.system,
                self.statechart,
                &self.theory.variables,
                self.budget,
            ),
            theory: self.theory,
            system: self.system,
            answers: self.oracle.answers.clone(),
            budget: self.budget,
            proved: Default::default(),
        }
    }

    /// Decides `goal` by all methods in turn. A fault in the meanings of states is written into
    /// `explanation`.
    fn find(
        &mut self,
        derivation: &mut Derivation,
        goal: Formula,
        mut explanation: Option<&mut Counterexample>,
    ) -> SearchResult<Outcome> {
        // A default claim often asks nothing, as `well-defined` does where every rule is a move.
        if goal == Formula::TRUE {
            return Ok(Outcome::Holds(derivation.join(goal)));
        }
        let (budget, system): (&Budget, &System) = (self.budget, self.system);
        let is_due = || budget.spend(WORK_PER_POLL).is_err();
        if self.has_view(&derivation.terms, goal) {
            self.list_states(&mut derivation.terms, &is_due)?;
            let found: Option<Outcome> =
                self.search_explicitly(derivation, goal, &is_due, &mut explanation)?;
            return found.ok_or(Unknown::Rejected(Rejection::Interrupted));
        }
        let moves: usize = system.moves().len();
        let is_small: bool = moves * (8 + system.bits().len().div_ceil(64)) <= SMALL_WORDS;
        if is_small {
            let glance = || self.search_explicitly(derivation, goal, &is_due, &mut explanation);
            if let Some(outcome) = budget.turn(GLANCE, glance)?.flatten() {
                return Ok(outcome);
            }
            if self.has_few_states(&mut derivation.terms)?
                && let Some(outcome) = self.search_explicitly(derivation, goal, &is_due, &mut explanation)?
            {
                return Ok(outcome);
            }
        }
        let mut parts = self.parts(derivation);
        let mut turn: Work = FIRST_TURN + FIRST_TURN_PER_MOVE * moves as Work;
        if moves <= FEW_MOVES {
            let found: Option<Outcome> = budget.turn(turn, || parts.decide(goal))?.flatten();
            let look = || self.search_explicitly(parts.prover.derivation, goal, &is_due, &mut explanation);
            let shortest: Option<Outcome> = match found {
                Some(Outcome::Holds(_) | Outcome::Unreached(_)) => None,
                _ => budget.turn(LONGEST_LOOK.min(LONG_LOOK / moves.max(1) as Work), look)?.flatten(),
            };
            if let Some(outcome) = shortest.or(found) {
                return Ok(outcome);
            }
        }
        let is_greedy = || is_due() || budget.is_half_full();
        loop {
            let found: Option<Outcome> = match budget.turn(turn, || parts.decide(goal))? {
                Some(Some(outcome)) => Some(outcome),
                Some(None) => {
                    self.search_explicitly(parts.prover.derivation, goal, &is_due, &mut explanation)?
                }
                None if is_small => {
                    let look = || {
                        self.search_explicitly(parts.prover.derivation, goal, &is_greedy, &mut explanation)
                    };
                    budget.turn(turn, look)?.flatten()
                }
                None => None,
            };
            match found {
                Some(outcome) => return Ok(outcome),
                None => parts.prover.try_harder(),
            }
            turn = turn.saturating_mul(3);
        }
    }

    /// Builds all the states. Claims that are checked side by side wait for each other here, and share them.
    fn list_states(&mut self, terms: &mut Terms, interrupt: &dyn Interrupt) -> SearchResult<()> {
        let _turn = self.theory.listing.lock().unwrap_or_else(PoisonError::into_inner);
        let mut space: StateSpace<'_> = self.state_space(terms, interrupt)?;
        self.oracle.with_answers(&mut space, |space| space.complete().map(drop))
    }

    /// Tells whether all the states take little work to list. Agents have many moves, but few at a time.
    fn has_few_states(&mut self, terms: &mut Terms) -> SearchResult<bool> {
        let mut known = self.theory.listing.lock().unwrap_or_else(PoisonError::into_inner);
        if known.is_none() {
            // The first claim does this for all, so the answer must not depend on its count of work.
            let (budget, work): (&Budget, Cell<Work>) = (self.budget, Cell::new(0));
            let is_spent = || work.replace(work.get() + WORK_PER_POLL) > LISTING || budget.is_due();
            let mut space: StateSpace<'_> = self.state_space(terms, &is_spent)?;
            let most: usize = LISTED_GUARDS / self.system.moves().len().max(1);
            let mut breadth = Breadth::default();
            let listed: SearchResult<bool> = self.oracle.with_answers(&mut space, |space| {
                let surplus: Option<World> = breadth.find(space, |_, world| Ok(world as usize > most))?;
                Ok(surplus.is_none() && space.complete().is_ok())
            });
            *known = Some(listed != Err(Unknown::Rejected(Rejection::Interrupted)) && listed?);
        }
        Ok(*known == Some(true))
    }

    /// What an agent knows depends on all the reachable states, so no symbolic method can tell.
    fn has_view(&self, terms: &Terms, goal: Formula) -> bool {
        !self.system.definition().views.is_empty()
            && terms
                .operands([goal])
                .into_iter()
                .filter_map(Term::program)
                .any(|program| self.system.is_view(program))
    }

    /// Decides `goal` state by state. Returns `None` if `interrupt` ends the search, though the budget
    /// does not.
    fn search_explicitly(
        &mut self,
        derivation: &mut Derivation,
        goal: Formula,
        interrupt: &dyn Interrupt,
        explanation: &mut Option<&mut Counterexample>,
    ) -> SearchResult<Option<Outcome>> {
        let always: Formula = derivation.terms.always(goal);
        let mut space: StateSpace<'_> = self.state_space(&mut derivation.terms, interrupt)?;
        let failure: Option<Failure> = match self.find_failure(&mut space, goal) {
            Err(Unknown::Rejected(Rejection::Interrupted)) => return Ok(None),
            other => other?,
        };
        if let (Some(failure), Some(explanation)) = (&failure, explanation) {
            self.oracle.explain_meanings(
                &mut space,
                self.statechart,
                failure.continuation.culprit,
                explanation,
            )?;
        }
        drop(space);
        Ok(Some(failure.map(Outcome::Fails).unwrap_or_else(|| {
            let premise: Lemma = derivation.add(Step::Walk { formula: !always, path: [].into() });
            Outcome::Holds(derivation.add(Step::Reach { formula: goal, premise }))
        })))
    }

    pub(super) fn state_space<'s>(
        &self,
        terms: &'s mut Terms,
        interrupt: &'s dyn Interrupt,
    ) -> SearchResult<StateSpace<'s>>
    where
        'a: 's,
    {
        let answers: Cow<'_, Answers> = Cow::Owned(self.oracle.answers.clone());
        self.budget.explained(self.theory.kernel.state_space(terms, answers, interrupt))
    }

    fn find_failure(&mut self, space: &mut StateSpace<'_>, goal: Formula) -> SearchResult<Option<Failure>> {
        let (system, remarks) = (self.system, &self.theory.cast.remarks);
        let mut breadth = Breadth::default();
        let found: Option<World> = self
            .oracle
            .with_answers(space, |space| breadth.find(space, |space, world| space.holds(!goal, world)))?;
        self.oracle.with_answers(space, |space| {
            // The kernel, and the search for the next claim, can begin with these states.
            let Some(world) = found else { return space.complete().map(|_| None) };
            let continuation =
                explain::continuation(space, system, remarks, FalseAt { formula: goal, world })?;
            Ok(Some(Failure { run: breadth.run(system, space)?, turns: Vec::new(), continuation }))
        })
    }

    /// Returns the kernel's verdict on `goal`, from a lemma that it holds, or from a fault's.
    pub(crate) fn judge(
        &mut self,
        derivation: &mut Derivation,
        goal: Formula,
        lemma: Lemma,
    ) -> SearchResult<Result<Proved, Refuted>> {
        self.accepted = derivation.proof_of(lemma);
        let answers: &Answers = &self.oracle.answers;
        self.budget.explained(self.theory.kernel.judge(
            &mut derivation.terms,
            goal,
            &self.accepted,
            answers,
            self.budget,
        ))
    }

    /// Returns the evidence for the last verdict, whose derivation had these terms.
    pub(crate) fn into_evidence(self, terms: Terms) -> Evidence {
        let answered =
            Answered { terms: self.oracle.search.derivation.terms, questions: self.oracle.witnesses };
        Evidence {
            terms,
            witness: Witness { proof: self.accepted, model: None },
            answered: Some(answered),
            tests: Vec::new(),
        }
    }
}
