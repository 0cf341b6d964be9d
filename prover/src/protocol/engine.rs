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
use anml_elaborate::systems::Scenario;
use anml_kernel::{
    Answers, Formula, Interrupt, Lemma, Proved, Refuted, Rejection, StateSpace, Step, System, Term, Terms,
    World,
};

use super::decompose::{Decomposer, Outcome};
use super::explicit::{Breadth, WORK_PER_POLL};
use super::failure::{Failure, FalseAt};
use super::meanings::Oracle;
use super::suspects::Suspects;
use super::symbolic::SymbolicProver;
use super::{explain, telling, trace};
use crate::budget::{Budget, SearchResult, Work};
use crate::search::Search;
use crate::verdict::derivation::Derivation;
use crate::verdict::{Answered, Counterexample, Evidence, Unknown, Witness};

/// A system is small if one state's successors take at most this many words of memory.
const SMALL_WORDS: usize = 400_000;
/// A small system gets this look at its states before any other method.
const GLANCE: Work = 10_000;
/// Then its states are listed, once for all claims, if that takes no more than this.
const LISTING: Work = 100_000;
/// The symbolic methods do less well beside agents, and in small networks, so listing gets so many times their turn there.
const LISTING_FACTOR: Work = 4;
/// A unit of work reads no more guards than this, so a list that is too long is given up early.
const GUARDS_PER_UNIT: Work = 200;
/// With up to so many moves, a fault that the symbolic methods find gets a longer look, for a shortest run.
const FEW_MOVES: usize = 200;
/// That look gets this work divided by the number of moves, since the more there are, the less deep it gets.
const LONG_LOOK: Work = 8_000_000;
/// It never gets more than this.
const LONGEST_LOOK: Work = 500_000;
/// If the symbolic methods give up, suspected runs get so many times their turn.
const LAST_RESORT_FACTOR: Work = 4;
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
    pub(super) theory: &'a Theory,
    pub(super) system: &'a Arc<System>,
    pub(super) statechart: &'a Statechart,
    pub(super) budget: &'a Budget,
    pub(super) oracle: Oracle<'a>,
    /// A loop is a fault only if it is fair, so it is worth saying what would make it unfair.
    pub(crate) heeds_fairness: bool,
    /// Nobody will read the run of a failure.
    is_terse: bool,
    /// The last proof that the kernel accepted.
    pub(super) accepted: Vec<Step>,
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
            heeds_fairness: false,
            is_terse: false,
            accepted: Vec::new(),
        })
    }

    /// Returns the lemma `⊢ goal`, or a run to a state where it fails. Neither is checked.
    pub(crate) fn decide(
        &mut self,
        derivation: &mut Derivation,
        goal: Formula,
    ) -> SearchResult<Result<Lemma, Fault>> {
        self.decide_with(derivation, goal, None)
    }

    /// The `suspects` get turns too, once the first turn of the other methods has not been enough.
    pub(super) fn decide_with(
        &mut self,
        derivation: &mut Derivation,
        goal: Formula,
        suspects: Option<&mut dyn Suspects>,
    ) -> SearchResult<Result<Lemma, Fault>> {
        let mut of_meanings = Counterexample::default();
        let explanation = Some(&mut of_meanings).filter(|_| !self.theory.has_agent_blocks());
        let outcome: Outcome = self.find(derivation, goal, explanation, suspects)?;
        let lemma: Lemma = self.conclude(derivation, goal, &outcome);
        let Some(failure) = outcome.into_failure(goal) else { return Ok(Ok(lemma)) };
        let Counterexample { run, account, .. } =
            telling::describe(self.theory, &mut derivation.terms, goal, &failure, self.heeds_fairness);
        Ok(Err(Fault { lemma, counterexample: Box::new(Counterexample { run, account, ..of_meanings }) }))
    }

    /// Decides `goal`, and takes the result to the kernel.
    pub(super) fn settle(&mut self, derivation: &mut Derivation, goal: Formula) -> SearchResult<Judged> {
        let outcome: Outcome = self.find(derivation, goal, None, None)?;
        let lemma: Lemma = self.conclude(derivation, goal, &outcome);
        Ok(Judged { verdict: self.judge(derivation, goal, lemma)?, failure: outcome.into_failure(goal) })
    }

    /// Returns where `goal` fails, if it does. The kernel does not see the answer.
    pub(super) fn failure(
        &mut self,
        derivation: &mut Derivation,
        goal: Formula,
    ) -> SearchResult<Option<Failure>> {
        Ok(self.find(derivation, goal, None, None)?.into_failure(goal))
    }

    /// Tells whether the kernel proves `goal` after so much search. It leaves the evidence of the last verdict alone.
    pub(super) fn proves_within(&mut self, work: Work, derivation: &mut Derivation, goal: Formula) -> bool {
        let (budget, accepted): (&Budget, Vec<Step>) = (self.budget, std::mem::take(&mut self.accepted));
        self.is_terse = true;
        let is_proved: bool = match budget.turn(work, || self.find(derivation, goal, None, None)) {
            Ok(Some(Outcome::Holds(lemma))) => matches!(self.judge(derivation, goal, lemma), Ok(Ok(_))),
            _ => false,
        };
        (self.is_terse, self.accepted) = (false, accepted);
        is_proved
    }

    /// Returns the lemma that the kernel needs for a verdict.
    pub(super) fn conclude(&self, derivation: &mut Derivation, goal: Formula, outcome: &Outcome) -> Lemma {
        let always: Formula = derivation.terms.always(goal);
        match *outcome {
            Outcome::Holds(lemma) | Outcome::Refuted(_, lemma) => lemma,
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
        Ok(!matches!(self.find(derivation, !formula, None, None)?, Outcome::Holds(_)))
    }

    pub(super) fn parts<'s>(&self, derivation: &'s mut Derivation) -> Decomposer<'s>
    where
        'a: 's,
    {
        Decomposer {
            prover: SymbolicProver::new(derivation, self.system, self.statechart, self.theory, self.budget),
            theory: self.theory,
            system: self.system,
            answers: self.oracle.answers.clone(),
            budget: self.budget,
            proved: Default::default(),
            latest: None,
        }
    }

    /// Decides `goal` by all methods in turn. A fault in the meanings of states is written into
    /// `explanation`.
    fn find(
        &mut self,
        derivation: &mut Derivation,
        goal: Formula,
        mut explanation: Option<&mut Counterexample>,
        mut suspects: Option<&mut dyn Suspects>,
    ) -> SearchResult<Outcome> {
        // A default claim often asks nothing, as `well-defined` does where every rule is a move.
        if goal == Formula::TRUE {
            return Ok(Outcome::Holds(derivation.join(goal)));
        }
        let (budget, system): (&Budget, &System) = (self.budget, self.system);
        if self.statechart.is_one_machine || self.has_view(&derivation.terms, goal) {
            self.list_states(&mut derivation.terms)?;
            return self.search_all(derivation, goal, &mut explanation);
        }
        // The views of roles are tables, in which the symbolic methods find no structure.
        if self.theory.staging.as_ref().is_some_and(|staging| matches!(staging.scenario, Scenario::Delay(_)))
        {
            return self.search_all(derivation, goal, &mut explanation);
        }
        let moves: usize = system.moves().len();
        let is_small: bool = moves * (8 + system.bits().len().div_ceil(64)) <= SMALL_WORDS;
        let mut turn: Work = FIRST_TURN + FIRST_TURN_PER_MOVE * moves as Work;
        let favours_listing: bool =
            self.theory.has_agent_blocks() || self.theory.has_network() && moves <= FEW_MOVES;
        let listing =
            |turn: Work| if favours_listing { turn.saturating_mul(LISTING_FACTOR) } else { LISTING };
        if is_small {
            if self.lists_within(GLANCE, &mut derivation.terms)? {
                return self.search_all(derivation, goal, &mut explanation);
            }
            if let Some(outcome) = self.look(GLANCE, derivation, goal, &mut explanation)? {
                return Ok(outcome);
            }
        }
        let mut parts = self.parts(derivation);
        // A quick proof spares the long listing.
        if is_small && favours_listing && !self.lists_within(LISTING, &mut parts.prover.derivation.terms)? {
            if let Some(Some(proof @ Outcome::Holds(_))) = budget.turn(turn, || parts.decide(goal))? {
                return Ok(proof);
            }
            parts.prover.try_harder();
        }
        loop {
            if is_small && self.lists_within(listing(turn), &mut parts.prover.derivation.terms)? {
                return self.search_all(parts.prover.derivation, goal, &mut explanation);
            }
            let mut decided: Option<Option<Outcome>> = budget.turn(turn, || parts.decide(goal))?;
            if let (None | Some(None), Some(suspects)) = (&decided, &mut suspects) {
                let share: Work =
                    if decided.is_some() { turn.saturating_mul(LAST_RESORT_FACTOR) } else { turn };
                if let Some(outcome) = parts.try_suspects(goal, *suspects, share)? {
                    decided = Some(Some(outcome));
                }
            }
            match decided {
                Some(Some(Outcome::Fails(failure))) if moves <= FEW_MOVES && !self.is_terse => {
                    let work: Work = LONGEST_LOOK.min(LONG_LOOK / moves.max(1) as Work);
                    let shortest = self.look(work, parts.prover.derivation, goal, &mut explanation)?;
                    return Ok(shortest.unwrap_or(Outcome::Fails(failure)));
                }
                Some(Some(outcome)) => return Ok(outcome),
                Some(None) => return self.search_all(parts.prover.derivation, goal, &mut explanation),
                None => {}
            }
            // With many moves, a look gets so little deeper that it earns only a part of a turn.
            let share: Work = if moves <= FEW_MOVES { turn } else { turn / 4 };
            if is_small
                && let Some(outcome) = self.look(share, parts.prover.derivation, goal, &mut explanation)?
            {
                return Ok(outcome);
            }
            parts.prover.try_harder();
            turn = turn.saturating_mul(3);
        }
    }

    /// Builds all the states. Claims that are checked side by side wait for each other here, and share them.
    fn list_states(&mut self, terms: &mut Terms) -> SearchResult<()> {
        let _turn = self.theory.listing.lock().unwrap_or_else(PoisonError::into_inner);
        let mut space: StateSpace<'_> = self.state_space(terms, self.budget)?;
        self.oracle.with_answers(&mut space, |space| space.complete().map(drop))
    }

    /// Builds all the states if that takes no more than `allowance`. The answer is the same whichever claim asks
    /// first.
    fn lists_within(&mut self, allowance: Work, terms: &mut Terms) -> SearchResult<bool> {
        let mut known = self.theory.listing.lock().unwrap_or_else(PoisonError::into_inner);
        if known.needed.is_none() && allowance > known.too_little {
            let (budget, work): (&Budget, Cell<Work>) = (self.budget, Cell::new(0));
            let is_spent = || {
                work.update(|work| work + WORK_PER_POLL);
                work.get() > allowance || budget.is_due() || budget.is_half_full()
            };
            let mut space: StateSpace<'_> = self.state_space(terms, &is_spent)?.afresh();
            let moves: Work = self.system.moves().len() as Work;
            let least_work = |world: World| Work::from(world) * moves / GUARDS_PER_UNIT;
            let mut breadth = Breadth::default();
            let listed: SearchResult<Option<World>> = self.oracle.with_answers(&mut space, |space| {
                let surplus: Option<World> =
                    breadth.find(space, |_, world| Ok(least_work(world) > allowance))?;
                surplus.is_none().then(|| space.complete()).transpose()
            });
            match listed {
                Ok(Some(size)) => known.needed = Some(work.get().max(least_work(size))),
                Ok(None) | Err(Unknown::Rejected(Rejection::Interrupted)) => {
                    known.too_little = allowance.saturating_mul((breadth.backlog() / 2).max(1))
                }
                Err(limit) => return Err(limit),
            }
        }
        Ok(allowance > known.too_little && known.needed.is_some_and(|needed| needed <= allowance))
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

    /// Decides `goal` state by state, with the states that other claims have built.
    fn search_all(
        &mut self,
        derivation: &mut Derivation,
        goal: Formula,
        explanation: &mut Option<&mut Counterexample>,
    ) -> SearchResult<Outcome> {
        let budget: &Budget = self.budget;
        let is_due = || budget.spend(WORK_PER_POLL).is_err();
        let space: StateSpace<'_> = self.state_space(&mut derivation.terms, &is_due)?;
        let failure: Option<Failure> = self.find_failure(space, goal, explanation)?;
        Ok(explicit_outcome(derivation, goal, failure))
    }

    /// Decides `goal` state by state, unless that takes more than `work`. It starts from no state, so that how far
    /// it gets does not depend on other claims.
    fn look(
        &mut self,
        work: Work,
        derivation: &mut Derivation,
        goal: Formula,
        explanation: &mut Option<&mut Counterexample>,
    ) -> SearchResult<Option<Outcome>> {
        let budget: &Budget = self.budget;
        let is_due = || budget.spend(WORK_PER_POLL).is_err() || budget.is_half_full();
        let space: StateSpace<'_> = self.state_space(&mut derivation.terms, &is_due)?.afresh();
        match budget.turn(work, || self.find_failure(space, goal, explanation)) {
            Err(Unknown::Rejected(Rejection::Interrupted)) => Ok(None),
            found => Ok(found?.map(|failure| explicit_outcome(derivation, goal, failure))),
        }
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

    fn find_failure(
        &mut self,
        mut space: StateSpace<'_>,
        goal: Formula,
        explanation: &mut Option<&mut Counterexample>,
    ) -> SearchResult<Option<Failure>> {
        let (system, remarks) = (self.system, &self.theory.cast.remarks);
        let mut breadth = Breadth::default();
        let found: Option<World> = self.oracle.with_answers(&mut space, |space| {
            breadth.find(space, |space, world| space.holds(!goal, world))
        })?;
        if self.is_terse && found.is_some() {
            return Ok(Some(Failure::at_start(goal)));
        }
        let failure: Option<Failure> = self.oracle.with_answers(&mut space, |space| {
            // The kernel, and the search for the next claim, can begin with these states.
            let Some(world) = found else { return space.complete().map(|_| None) };
            let continuation =
                explain::continuation(space, system, remarks, FalseAt { formula: goal, world })?;
            let failure = Failure { run: breadth.run(system, space)?, turns: Vec::new(), continuation };
            trace::with_lasso_for_kernel(space, goal, failure).map(Some)
        })?;
        if let (Some(failure), Some(explanation)) = (&failure, explanation) {
            let culprit = failure.continuation.culprit;
            self.oracle.explain_meanings(&mut space, self.statechart, culprit, explanation)?;
        }
        Ok(failure)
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
            slots: self.theory.slots(),
        }
    }
}

/// With no failure among all the states, the kernel is to look at them too.
fn explicit_outcome(derivation: &mut Derivation, goal: Formula, failure: Option<Failure>) -> Outcome {
    failure.map(Outcome::Fails).unwrap_or_else(|| {
        let always: Formula = derivation.terms.always(goal);
        let premise: Lemma = derivation.add(Step::Walk { formula: !always, path: [].into() });
        Outcome::Holds(derivation.add(Step::Reach { formula: goal, premise }))
    })
}
