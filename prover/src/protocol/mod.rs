//! Decides claims about a protocol.
//!
//! A small protocol is decided state by state, which gives shortest runs. A larger one goes to the
//! symbolic methods, which take turns with that search, since either may be the only one to end.

mod adviser;
mod decompose;
mod diagnosis;
mod explain;
mod explicit;
mod heights;
mod lints;
mod meanings;
mod run;
mod sequences;
mod simulator;
mod sweep;
mod symbolic;
#[cfg(test)]
mod tests;
mod trace;

use std::borrow::Cow;
use std::cell::Cell;
use std::time::Duration;

use anml_elaborate::Theory;
use anml_elaborate::statechart::Statechart;
use anml_kernel::{
    Answers, Formula, Interrupt, Lemma, Protocol, Proved, Refuted, Rejection, StateSpace, Step, Terms, World,
};

use crate::budget::{Budget, SearchResult};
use crate::search::Search;
use crate::verdict::derivation::Derivation;
use crate::verdict::{Answered, Counterexample, Evidence, Unknown, Witness};
use decompose::{Decomposer, Outcome};
use explain::Continuation;
use meanings::Oracle;
use symbolic::SymbolicProver;

pub(crate) use adviser::Adviser;
pub use lints::protocol_warnings;
pub(crate) use sequences::{Sequences, at_most_one};
pub(crate) use symbolic::{Peeled, Peeling};

/// What the first look at the states may cost, in words of memory at worst. It is a count and not a
/// time, so that a small protocol has the same run on every machine.
const FIRST_SEARCH_WORDS: usize = 100_000_000;
/// The kernel asks whether to go on after this many states or formulas.
const STATES_PER_POLL: usize = 256;
const FIRST_TURN: Duration = Duration::from_millis(300);
const FIRST_TURN_PER_MOVE: Duration = Duration::from_micros(200);

/// A move, by its position in the protocol, and the world that it leads to.
#[derive(Clone, Copy)]
struct Transition {
    move_id: u32,
    to: World,
}

/// A formula, and a world in which it is false.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct FalseAt {
    formula: Formula,
    world: World,
}

struct Failure {
    /// The moves to a state where the formula fails.
    run: Vec<Transition>,
    /// The kernel's walk from there. Where it ends, the kernel evaluates.
    turns: Vec<u32>,
    continuation: Continuation,
}

impl Failure {
    fn at_start(formula: Formula) -> Self {
        let continuation =
            Continuation { then: Vec::new(), repeats: Vec::new(), culprit: FalseAt { formula, world: 0 } };
        Self { run: Vec::new(), turns: Vec::new(), continuation }
    }

    /// Returns the kernel's walk from `[step*]formula` to the failure of the formula.
    fn path(&self) -> Box<[u32]> {
        self.run
            .iter()
            .flat_map(|step| [1, step.move_id])
            .chain([0])
            .chain(self.turns.iter().copied())
            .collect()
    }
}

pub(crate) struct Fault {
    /// The lemma that the claim fails in a reachable state.
    pub(crate) lemma: Lemma,
    pub(crate) counterexample: Box<Counterexample>,
}

/// Decides claims about a theory's protocol. Its lemmas are true in the reachable states.
pub(crate) struct Engine<'a> {
    protocol: &'a Protocol,
    statechart: &'a Statechart,
    budget: &'a Budget,
    oracle: Oracle<'a>,
    /// The last proof that the kernel accepted.
    accepted: Vec<Step>,
}

impl<'a> Engine<'a> {
    /// Returns `None` if the theory has no protocol.
    pub(crate) fn new(theory: &'a Theory, budget: &'a Budget) -> Option<Self> {
        let protocol = theory.kernel.protocol()?;
        let oracle = Oracle {
            search: Search::new(&theory.kernel, budget),
            theory,
            meanings: protocol.meanings(),
            budget,
            answers: theory.kernel.empty_answers(),
            witnesses: Vec::new(),
        };
        Some(Self { protocol, statechart: theory.statechart.as_ref()?, budget, oracle, accepted: Vec::new() })
    }

    /// Returns the lemma `⊢ goal`, or a run to a state where it fails. Neither is checked.
    pub(crate) fn decide(
        &mut self,
        derivation: &mut Derivation,
        goal: Formula,
    ) -> SearchResult<Result<Lemma, Fault>> {
        let mut counterexample = Counterexample::default();
        let outcome = self.find(derivation, goal, Some(&mut counterexample))?;
        Ok(self.conclude(derivation, goal, outcome, counterexample))
    }

    fn conclude(
        &self,
        derivation: &mut Derivation,
        goal: Formula,
        outcome: Outcome,
        counterexample: Counterexample,
    ) -> Result<Lemma, Fault> {
        let always: Formula = derivation.terms.always(goal);
        let (lemma, failure): (Lemma, Failure) = match outcome {
            Outcome::Holds(lemma) => return Ok(lemma),
            Outcome::Fails(failure) => {
                (derivation.add(Step::Walk { formula: always, path: failure.path() }), failure)
            }
            Outcome::Unreached(lemma) => {
                let now: Lemma = derivation.split(always, 0);
                (
                    derivation.resolve([!self.protocol.initial(), !always], [now, lemma]),
                    Failure::at_start(goal),
                )
            }
        };
        let run = run::describe(&derivation.terms, self.protocol, self.statechart, goal, &failure);
        Err(Fault { lemma, counterexample: Box::new(Counterexample { run: Some(run), ..counterexample }) })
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

    fn parts<'s>(&self, derivation: &'s mut Derivation) -> Decomposer<'s>
    where
        'a: 's,
    {
        Decomposer {
            prover: SymbolicProver::new(derivation, self.protocol, self.statechart, self.budget),
            protocol: self.protocol,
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
        let budget = self.budget;
        let moves = self.protocol.moves().len();
        let polls: Cell<usize> =
            Cell::new(FIRST_SEARCH_WORDS / STATES_PER_POLL / (1 + moves * (8 + self.protocol.start().len())));
        let is_small = polls.get() > 0;
        let is_spent = || polls.replace(polls.get().saturating_sub(1)) == 0 || budget.is_due();
        if is_small
            && let Some(outcome) = self.search_explicitly(derivation, goal, &is_spent, &mut explanation)?
        {
            return Ok(outcome);
        }
        let mut parts = self.parts(derivation);
        let mut turn: Duration = FIRST_TURN + FIRST_TURN_PER_MOVE * moves as u32;
        let is_greedy = || budget.is_due() || budget.is_half_full();
        loop {
            let found: Option<Outcome> = match budget.within(turn, || parts.decide(goal))? {
                Some(Some(outcome)) => Some(outcome),
                Some(None) => {
                    self.search_explicitly(parts.prover.derivation, goal, budget, &mut explanation)?
                }
                None if is_small => {
                    let look = || {
                        self.search_explicitly(parts.prover.derivation, goal, &is_greedy, &mut explanation)
                    };
                    budget.within(turn, look)?.flatten()
                }
                None => None,
            };
            match found {
                Some(outcome) => return Ok(outcome),
                None => parts.prover.try_harder(),
            }
            turn *= 3;
        }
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
        let answers: Cow<'_, Answers> = Cow::Owned(self.oracle.answers.clone());
        let mut space = StateSpace::new(&mut derivation.terms, self.protocol, answers, interrupt);
        let failure: Option<Failure> =
            match explicit::find_failure(&mut space, &mut self.oracle, self.protocol, goal) {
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

    /// Returns the kernel's verdict on `goal`, from a lemma that it holds, or from a fault's.
    pub(crate) fn judge(
        &mut self,
        derivation: &mut Derivation,
        goal: Formula,
        lemma: Lemma,
    ) -> SearchResult<Result<Proved, Refuted>> {
        self.accepted = derivation.proof_of(lemma);
        self.budget.explained(self.oracle.theory.kernel.judge(
            &mut derivation.terms,
            goal,
            &self.accepted,
            &self.oracle.answers,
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
            valuations: None,
        }
    }
}

fn end_of(path: &[Transition], start: World) -> World {
    path.last().map_or(start, |last| last.to)
}
