//! Theories, and the verdicts that evidence earns in them.

use std::sync::Arc;

use crate::answers::Answers;
use crate::evaluate::World;
use crate::model::{Model, ModelEvaluator};
use crate::move_rules::MoveRules;
use crate::protocol::Protocol;
use crate::rejection::{Interrupt, Question, Rejection};
use crate::rules::Checker;
use crate::schema::Schema;
use crate::step::{Clause, Step};
use crate::system::{
    AgentSystem, AllowedValuation, ModelChecker, Scenario, Stepper, SystemError, TransitionSystem,
};
use crate::terms::{Formula, Terms};
use crate::universal::{Obligation, obligations};
use crate::verdict::{Origin, Proved, Refuted};

const NO_PROTOCOL: Rejection = Rejection::Malformed("the theory has no such protocol");
const NO_SYSTEM: Rejection = Rejection::Malformed("the theory has no system of agents");

/// A theory has frozen terms, and axioms and schemas that hold in every world. It may also have a
/// protocol and a system of agents.
#[derive(Clone, Debug)]
pub struct Theory {
    terms: Terms,
    axioms: Vec<Formula>,
    schemas: Vec<Schema>,
    protocol: Option<Protocol>,
    system: Option<Arc<TransitionSystem>>,
}

impl Theory {
    pub fn new(mut terms: Terms, axioms: Vec<Formula>, schemas: Vec<Schema>) -> Result<Self, Rejection> {
        // The inclusion rule relies on nothing constraining a set variable.
        if !terms.set_variables(axioms.iter().copied()).is_empty()
            || !schemas.iter().all(|schema| schema.is_well_formed(&terms))
        {
            return Err(Rejection::Malformed("an axiom or a schema has a stray variable"));
        }
        terms.freeze();
        Ok(Self { terms, axioms, schemas, protocol: None, system: None })
    }

    /// `protocol` must have been built in the terms that the theory was.
    pub fn with_protocol(mut self, protocol: Option<Protocol>) -> Self {
        // What was answered for another protocol is no answer for this one.
        self.terms.freeze();
        Self { protocol, system: None, ..self }
    }

    /// `agents` must have been built in the terms that the theory was.
    pub fn with_agents(mut self, agents: AgentSystem) -> Result<Self, Rejection> {
        let system = TransitionSystem::new(
            &mut self.terms,
            agents,
            self.protocol.as_ref(),
            &self.axioms,
            &self.schemas,
        )?;
        self.terms.freeze();
        Ok(Self { system: Some(Arc::new(system)), ..self })
    }

    pub fn system(&self) -> Option<&TransitionSystem> {
        self.system.as_deref()
    }

    pub fn protocol(&self) -> Option<&Protocol> {
        self.protocol.as_ref()
    }

    /// The theory's terms. Cloning them is cheap, and evidence must be built in such a clone.
    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    pub fn axioms(&self) -> &[Formula] {
        &self.axioms
    }

    pub fn schemas(&self) -> &[Schema] {
        &self.schemas
    }

    /// Accepts `proof` if every step is right and the last one gives `goal`.
    pub fn prove(
        &self,
        terms: &mut Terms,
        goal: Formula,
        proof: &[Step],
        interrupt: &dyn Interrupt,
    ) -> Result<Proved, Rejection> {
        let checker = self.replay(terms, proof, None, interrupt)?;
        if !checker.concludes(&[goal]) {
            return Err(Rejection::WrongConclusion);
        }
        Ok(Proved { goal, origin: Some(self.origin(checker.terms)), laws: checker.laws })
    }

    /// Accepts a `proof` about the protocol that ends in `⊢ goal`, or in `initial ⊢ ¬[step*]goal`.
    pub fn judge(
        &self,
        terms: &mut Terms,
        goal: Formula,
        proof: &[Step],
        answers: &Answers,
        interrupt: &dyn Interrupt,
    ) -> Result<Result<Proved, Refuted>, Rejection> {
        let checker = self.replay(terms, proof, Some(answers), interrupt)?;
        let denial = [!self.protocol.as_ref().ok_or(NO_PROTOCOL)?.initial(), !checker.terms.always(goal)];
        match (checker.concludes(&[goal]), checker.concludes(&denial)) {
            (true, _) => Ok(Ok(Proved { goal, origin: None, laws: answers.laws.clone() })),
            (_, true) => Ok(Err(Refuted { goal, origin: None })),
            _ => Err(Rejection::WrongConclusion),
        }
    }

    /// Returns the clause that each step gives. With `answers`, the proof is about the protocol.
    pub fn lemmas(
        &self,
        terms: &mut Terms,
        proof: &[Step],
        answers: Option<&Answers>,
        interrupt: &dyn Interrupt,
    ) -> Result<Vec<Clause>, Rejection> {
        Ok(self.replay(terms, proof, answers, interrupt)?.lemmas)
    }

    fn replay<'a>(
        &'a self,
        terms: &'a mut Terms,
        proof: &[Step],
        answers: Option<&'a Answers>,
        interrupt: &'a dyn Interrupt,
    ) -> Result<Checker<'a>, Rejection> {
        self.require_own(terms)?;
        let moves = |answers: &'a Answers| {
            let protocol =
                self.protocol.as_ref().filter(|_| answers.theory == self.terms.table()).ok_or(NO_PROTOCOL)?;
            Ok(MoveRules::new(protocol, answers, interrupt))
        };
        let mut checker = Checker::new(&self.axioms, &self.schemas, terms, answers.map(moves).transpose()?);
        for (index, step) in proof.iter().enumerate() {
            let checked = checker.apply(step);
            if (checked.is_err() || index % 1024 == 1023) && interrupt.is_due() {
                return Err(Rejection::Interrupted);
            }
            checked.map_err(|reason| Rejection::BadStep { step: index, reason })?;
        }
        Ok(checker)
    }

    /// Returns the formulas that must be tautologies for `model` to satisfy the schemas.
    pub fn obligations(
        &self,
        terms: &mut Terms,
        model: &Model,
        interrupt: &dyn Interrupt,
    ) -> Result<Vec<Obligation>, Rejection> {
        self.require_own(terms)?;
        obligations(terms, &self.schemas, model, interrupt)
    }

    /// Accepts `model` if `goal` fails in its first world, the axioms hold in all of them, and
    /// `proof` gives the conjunction of any obligations without citing an axiom or a schema.
    pub fn refute(
        &self,
        terms: &mut Terms,
        goal: Formula,
        model: &Model,
        proof: &[Step],
        interrupt: &dyn Interrupt,
    ) -> Result<Refuted, Rejection> {
        let obligations = self.obligations(terms, model, interrupt)?;
        let mut evaluator = ModelEvaluator::new(terms, model, interrupt)?;
        if evaluator.holds(goal, 0)? {
            return Err(Rejection::ClaimHolds);
        }
        for (axiom, &formula) in self.axioms.iter().enumerate() {
            for world in 0..model.worlds.len() as World {
                if !evaluator.holds(formula, world)? {
                    return Err(Rejection::AxiomFails { axiom, world });
                }
            }
        }
        let all = terms.all(obligations.iter().map(|obligation| obligation.formula));
        if all != Formula::TRUE && !self.prove(terms, all, proof, interrupt)?.laws.is_empty() {
            return Err(Rejection::Malformed(
                "the proof that a model satisfies the schemas cites the theory",
            ));
        }
        Ok(Refuted { goal, origin: Some(self.origin(terms)) })
    }

    /// Starts a record of what this theory's meanings imply.
    pub fn empty_answers(&self) -> Answers {
        Answers::new(self.terms.table())
    }

    /// Records the answer to `question`. `verdict` must be this theory's verdict, reached with
    /// `terms`, on the negated conjunction of the question's denial.
    pub fn record_answer(
        &self,
        answers: &mut Answers,
        question: Question,
        terms: &mut Terms,
        verdict: Result<&Proved, &Refuted>,
    ) -> Result<(), Rejection> {
        let meanings = self.protocol().map_or(&[][..], Protocol::meanings);
        if answers.theory != self.terms.table()
            || !terms.extends(&self.terms)
            || question.meanings.iter().any(|&at| at >= meanings.len())
        {
            return Err(Rejection::Malformed("the question belongs to another theory"));
        }
        self.require_verdict_on(terms, &question.denial(meanings), verdict)?;
        answers.insert(question, verdict.ok());
        Ok(())
    }

    /// Settles which valuations the system's [constrained atoms](TransitionSystem::constrained_atoms)
    /// take. Each valuation needs a model, and `cover` must prove that there are no others: its goal is
    /// [`Terms::one_valuation_of`] them. All verdicts must have been reached with `terms`.
    pub fn settle_valuations(
        &self,
        terms: &mut Terms,
        valuations: &[AllowedValuation],
        cover: &Proved,
    ) -> Result<(), Rejection> {
        self.require_own(terms)?;
        for valuation in valuations {
            self.require_verdict_on(terms, &valuation.literals, Err(&valuation.possible))?;
        }
        let literals = || valuations.iter().map(|valuation| &valuation.literals[..]);
        if cover.origin != Some(self.origin(terms)) || cover.goal != terms.one_valuation_of(literals()) {
            return Err(Rejection::WrongConclusion);
        }
        self.system().ok_or(NO_SYSTEM)?.allow(literals(), &cover.laws)
    }

    pub fn stepper(&self, scenario: Scenario) -> Option<Stepper<'_>> {
        self.system().map(|system| Stepper::new(system, &self.terms, scenario))
    }

    /// Builds the states that `goal` needs, unless another claim has built them.
    pub fn model_checker<'a>(
        &'a self,
        terms: &'a mut Terms,
        goal: Formula,
        interrupt: &'a dyn Interrupt,
    ) -> Result<ModelChecker<'a>, SystemError> {
        self.require_own(terms)?;
        ModelChecker::new(self.system().ok_or(NO_SYSTEM)?, &self.terms, terms, goal, interrupt)
    }

    fn origin(&self, terms: &Terms) -> Origin {
        Origin { theory: self.terms.table(), terms: terms.table() }
    }

    /// Requires that `verdict` is this theory's word on whether `formulas` exclude each other.
    fn require_verdict_on(
        &self,
        terms: &mut Terms,
        formulas: &[Formula],
        verdict: Result<&Proved, &Refuted>,
    ) -> Result<(), Rejection> {
        let (origin, goal) = match verdict {
            Ok(proved) => (proved.origin, proved.goal),
            Err(refuted) => (refuted.origin, refuted.goal),
        };
        // Only frozen ids mean the same in every extension of the theory's terms.
        let are_frozen = formulas.iter().all(|&formula| terms.is_frozen(formula));
        if origin == Some(self.origin(terms)) && are_frozen && goal == !terms.and(formulas) {
            Ok(())
        } else {
            Err(Rejection::WrongConclusion)
        }
    }

    /// An id means something only in its own table.
    fn require_own(&self, terms: &Terms) -> Result<(), Rejection> {
        if terms.extends(&self.terms) {
            Ok(())
        } else {
            Err(Rejection::Malformed("the terms belong to another theory"))
        }
    }
}
