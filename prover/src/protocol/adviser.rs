//! The methods for protocols, asked for what they find on the way to a proof.

use std::borrow::Cow;

use anml_elaborate::Theory;
use anml_elaborate::statechart::Statechart;
use anml_kernel::{Answers, Cut, Formula, Lemma, Rejection, StateSpace, Step, System};

use super::decompose::{Decomposer, Outcome};
use super::heights;
use super::sequences::Sequences;
use super::symbolic::{Means, NoProof, Peeled, Peeling, SymbolicProver, TailArgument};
use crate::budget::{Budget, SearchResult};
use crate::verdict::derivation::Derivation;

pub(crate) struct Adviser<'a> {
    derivation: &'a mut Derivation,
    theory: &'a Theory,
    system: &'a System,
    statechart: &'a Statechart,
    answers: Answers,
    budget: &'a Budget,
}

impl<'a> Adviser<'a> {
    /// Returns `None` if the theory has no protocol.
    pub(crate) fn new(
        derivation: &'a mut Derivation,
        theory: &'a Theory,
        budget: &'a Budget,
    ) -> Option<Self> {
        let (system, statechart) = (theory.kernel.system()?, theory.statechart.as_ref()?);
        Some(Self { derivation, theory, system, statechart, answers: theory.kernel.empty_answers(), budget })
    }

    /// Proves `⊢ formula` without listing the states, if it can.
    pub(crate) fn prove(self, formula: Formula) -> SearchResult<Option<Lemma>> {
        let Self { derivation, theory, system, statechart, answers, budget } = self;
        let prover = SymbolicProver::new(derivation, system, statechart, theory, budget);
        let mut parts =
            Decomposer { prover, theory, system, answers, budget, proved: Default::default(), latest: None };
        Ok(if let Some(Outcome::Holds(lemma)) = parts.decide(formula)? { Some(lemma) } else { None })
    }

    /// Returns the invariants on which a proof of `formula` rests. They are inductive together.
    pub(crate) fn invariants_for(self, formula: Formula) -> SearchResult<Option<Vec<Formula>>> {
        let mut prover =
            SymbolicProver::new(self.derivation, self.system, self.statechart, self.theory, self.budget);
        let lemma: Lemma = match prover.prove(formula) {
            Ok(lemma) => lemma,
            Err(NoProof::Limit(limit)) => return Err(limit),
            Err(_) if let Some(lemma) = prover.prove_by_plan(formula)? => lemma,
            Err(_) => return Ok(None),
        };
        let invariant =
            |step: Step| if let Step::Reach { formula, .. } = step { Some(formula) } else { None };
        Ok(Some(self.derivation.proof_of(lemma).into_iter().filter_map(invariant).collect()))
    }

    /// Ranks as many moves as it can. A sequence is one move.
    pub(crate) fn peel(self, peeling: &Peeling) -> SearchResult<Peeled> {
        let sequences = Sequences::new(self.system, self.statechart);
        let (firsts, system) = self.budget.explained(sequences.made_at_once(&mut self.derivation.terms))?;
        let origins: Vec<usize> =
            firsts.into_iter().map(|first| self.statechart.origins[first as usize]).collect();
        let statechart = Statechart { origins, ..self.statechart.clone() };
        SymbolicProver::new(self.derivation, &system, &statechart, self.theory, self.budget)
            .peel_until(peeling)
    }

    /// Makes the `first` cut in the tails of an `EveryRun`, and then all that the means allow.
    pub(crate) fn narrow_tail(
        self,
        formula: Formula,
        first: Cut,
        means: &Means<'_>,
    ) -> SearchResult<TailArgument> {
        let Self { derivation, theory, system, statechart, budget, .. } = self;
        let mut prover = SymbolicProver::new(derivation, system, statechart, theory, budget);
        let mut argument: TailArgument = prover.tail_argument(formula)?;
        prover.make_cut(&mut argument, first)?;
        prover.narrow_tail(&mut argument, means).map(|()| argument)
    }

    /// Ranks the states where `within` holds one by one, if they are few.
    pub(crate) fn rank_states(
        self,
        within: Formula,
        one_move_is_enough: bool,
    ) -> SearchResult<Option<Vec<Formula>>> {
        let basic = self.statechart.states.iter().filter(|state| state.formula == state.atom);
        let mut basic: Vec<Formula> = basic.map(|state| state.atom).collect();
        let terms = &mut self.derivation.terms;
        for variable in self.theory.variables.all.iter().filter(|it| it.values.len() <= heights::MAX_WORLDS) {
            let values = variable.values.iter().skip(usize::from(variable.values.len() <= 2));
            basic.extend(
                values.map(|&code| terms.all(variable.literals(code))).filter(|&it| it != Formula::TRUE),
            );
        }
        basic.extend(
            self.theory.cast.blocks.iter().flat_map(|block| &block.replies).map(|reply| reply.is_due),
        );
        let mut space: StateSpace<'_> = self.budget.explained(self.theory.kernel.state_space(
            terms,
            Cow::Owned(self.answers),
            self.budget,
        ))?;
        match heights::conditions(&mut space, &basic, within, one_move_is_enough) {
            Err(Rejection::Unanswered(_)) => Ok(None),
            found => self.budget.explained(found),
        }
    }
}
