//! Theories, and the verdicts that evidence earns in them.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

use crate::answers::Answers;
use crate::crowd::{Crowd, Roster};
use crate::frames::Frames;
use crate::graph::Graph;
use crate::graph::World;
use crate::model::{Model, ModelEvaluator};
use crate::move_rules::{MoveRules, first_state};
use crate::stepper::Stepper;

use crate::rejection::{Interrupt, Question, Rejection};
use crate::rules::Checker;
use crate::schema::{Parameter, Schema};
use crate::state_space::{Home, StateSpace};
use crate::step::{Clause, Step};
use crate::structure::Term;
use crate::succinct::{Place, SuccinctModel};
use crate::system::System;
use crate::terms::{Formula, Program, Terms};
use crate::universal::{Obligation, obligations, obligations_in_scene, truths_in_scene};
use crate::verdict::{Origin, Proved, Refuted};

const NO_SYSTEM: Rejection = Rejection::Malformed("the theory has no such system");

/// A theory has frozen terms, axioms and schemas that hold in every world, and frames. It may also have a system.
#[derive(Clone, Debug)]
pub struct Theory {
    terms: Terms,
    axioms: Vec<Formula>,
    schemas: Vec<Schema>,
    frames: Frames,
    system: Option<Arc<System>>,
    graph: OnceLock<Arc<Graph>>,
    /// It has further laws, which it is not told. So no model is known to be one of it.
    is_partial: bool,
}

/// The kernel has checked that a crowd is a model of some laws for any members, whichever roles they have.
#[derive(Clone, Copy, Debug)]
pub struct Admitted<'a> {
    roster: &'a Roster,
    crowd: &'a Crowd,
}

impl Admitted<'_> {
    /// Tells for each of the `formulas` whether it is sure to hold in the first world, if the stand-ins have the roles
    /// in `cast`.
    pub fn truths(
        &self,
        terms: &mut Terms,
        formulas: &[Formula],
        cast: &[usize],
        interrupt: &dyn Interrupt,
    ) -> Result<Vec<bool>, Rejection> {
        let scene = self.crowd.scene(terms, self.roster, cast)?;
        let truths: Vec<Formula> = truths_in_scene(terms, formulas, &scene, interrupt)?;
        Ok(truths.into_iter().map(|truth| truth == Formula::TRUE).collect())
    }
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
        let frames = Frames::default();
        Ok(Self { terms, axioms, schemas, frames, system: None, graph: OnceLock::new(), is_partial: false })
    }

    /// Returns the theory whose actions have these frames. Each action must be in the theory's terms.
    pub fn with_frames(mut self, frames: Frames) -> Result<Self, Rejection> {
        let actions: Vec<Program> = frames.declared().map(|(action, _)| action).collect();
        let placeholders = self.schemas.iter().flat_map(|it| &it.parameters).map(Parameter::placeholder);
        let placeholders: FxHashSet<Term> = placeholders.collect();
        if actions.iter().any(|&action| self.terms.as_action(action).is_none())
            || !self.terms.set_variables(actions.iter().copied()).is_empty()
            || self.terms.subterms(actions).iter().any(|part| placeholders.contains(part))
        {
            return Err(Rejection::Malformed("only an action without variables can have a frame"));
        }
        // What was a verdict without the frames is none about this theory.
        self.terms.freeze();
        Ok(Self { frames, ..self })
    }

    /// Returns the theory that has these laws and some more. It accepts proofs, and no model.
    pub fn partial(self) -> Self {
        Self { is_partial: true, ..self }
    }

    pub fn is_partial(&self) -> bool {
        self.is_partial
    }

    /// Returns the theory with the same laws and this system. That must have been built in `terms`, which extend
    /// the theory's own.
    pub fn with_system(&self, mut terms: Terms, system: Arc<System>) -> Result<Self, Rejection> {
        self.require_own(&terms)?;
        // What was answered for another system is no answer for this one.
        terms.freeze();
        let (axioms, schemas) = (self.axioms.clone(), self.schemas.clone());
        Ok(Self {
            terms,
            axioms,
            schemas,
            frames: self.frames.clone(),
            system: Some(system),
            graph: OnceLock::new(),
            is_partial: self.is_partial,
        })
    }

    pub fn system(&self) -> Option<&Arc<System>> {
        self.system.as_ref()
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

    pub fn frames(&self) -> &Frames {
        &self.frames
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

    /// Accepts a `proof` about the system that ends in `⊢ goal`, or in `S ⊢ ¬[step*]goal` for a first state `S`.
    pub fn judge(
        &self,
        terms: &mut Terms,
        goal: Formula,
        proof: &[Step],
        answers: &Answers,
        interrupt: &dyn Interrupt,
    ) -> Result<Result<Proved, Refuted>, Rejection> {
        let checker = self.replay(terms, proof, Some(answers), interrupt)?;
        let system: &System = self.system_for(answers)?.system;
        if checker.concludes(&[goal]) {
            return Ok(Ok(Proved { goal, origin: None, laws: &answers.laws | &system.definition().laws }));
        }
        // Anything follows from `initial` if no state is a first one, so it serves only if one plainly is.
        let first: Formula = match proof.last() {
            Some(Step::WalkFrom { holding, .. }) => first_state(checker.terms, system, holding),
            _ if system.has_one_start() => system.initial(),
            _ => return Err(Rejection::WrongConclusion),
        };
        let denial: [Formula; 2] = [!first, !checker.terms.always(goal)];
        if checker.concludes(&denial) {
            Ok(Err(Refuted { goal, origin: None }))
        } else {
            Err(Rejection::WrongConclusion)
        }
    }

    fn system_for(&self, answers: &Answers) -> Result<Home<'_>, Rejection> {
        let system = self.system().filter(|_| answers.theory == self.terms.table()).ok_or(NO_SYSTEM)?;
        Ok(Home { system, terms: &self.terms, graph: &self.graph })
    }

    /// Returns the reachable states of the system, to be built on demand.
    pub fn state_space<'a>(
        &'a self,
        terms: &'a mut Terms,
        answers: Cow<'a, Answers>,
        interrupt: &'a dyn Interrupt,
    ) -> Result<StateSpace<'a>, Rejection> {
        self.require_own(terms)?;
        let home: Home<'_> = self.system_for(&answers)?;
        Ok(StateSpace::new(terms, home, Stepper::new(home.system), answers, interrupt))
    }

    /// Returns the clause that each step gives. With `answers`, the proof is about the system.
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
        let moves = |answers: &'a Answers| Ok(MoveRules::new(self.system_for(answers)?, answers, interrupt));
        let mut checker =
            Checker::new(&self.axioms, &self.schemas, &self.frames, terms, answers.map(moves).transpose()?);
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

    /// Accepts `model` if `goal` fails in its first world, the axioms hold in all of them, it has the frames, and
    /// `proof` gives the conjunction of any obligations without citing an axiom or a schema.
    pub fn refute(
        &self,
        terms: &mut Terms,
        goal: Formula,
        model: &Model,
        proof: &[Step],
        interrupt: &dyn Interrupt,
    ) -> Result<Refuted, Rejection> {
        self.require_whole()?;
        self.frames.check(model, interrupt)?;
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
        self.require_tautology(terms, all, proof, interrupt)?;
        Ok(Refuted { goal, origin: Some(self.origin(terms)) })
    }

    /// Accepts the `places` of a succinct model if `goal` fails in its first world, and the theory asks no more of a model.
    pub fn refute_succinctly(
        &self,
        terms: &mut Terms,
        goal: Formula,
        places: &[Place],
        interrupt: &dyn Interrupt,
    ) -> Result<Refuted, Rejection> {
        self.require_whole()?;
        self.require_own(terms)?;
        if !self.axioms.is_empty() || !self.schemas.is_empty() || !self.frames.is_empty() {
            return Err(Rejection::Malformed("a succinct model is no model of laws or frames"));
        }
        if SuccinctModel::holds(terms, places, goal, interrupt)? {
            return Err(Rejection::ClaimHolds);
        }
        Ok(Refuted { goal, origin: Some(self.origin(terms)) })
    }

    /// Returns the formula that must be a tautology for `crowd` to satisfy the laws and their renamings.
    pub fn obligation_of_crowd(
        &self,
        terms: &mut Terms,
        roster: &Roster,
        crowd: &Crowd,
        interrupt: &dyn Interrupt,
    ) -> Result<Formula, Rejection> {
        self.require_own(terms)?;
        let axioms = self.axioms.iter().map(|&body| Schema { parameters: Vec::new(), body });
        let laws: Vec<Schema> = axioms.chain(self.schemas.iter().chain(&roster.further).cloned()).collect();
        let casts: Vec<Vec<usize>> = crowd.casts(roster.stand_ins.len());
        if casts.is_empty() || !roster.further.iter().all(|schema| schema.is_well_formed(terms)) {
            return Err(Rejection::Malformed("the crowd has no role, or a schema has a stray variable"));
        }
        let mut all: Vec<Formula> = Vec::new();
        for cast in casts {
            let scene = crowd.scene(terms, roster, &cast)?;
            all.extend(obligations_in_scene(terms, &laws, &scene, interrupt)?.iter().map(|it| it.formula));
        }
        Ok(terms.all(all))
    }

    /// Accepts `crowd` if `proof` gives its obligation without citing an axiom or a schema.
    pub fn admit<'a>(
        &self,
        terms: &mut Terms,
        roster: &'a Roster,
        crowd: &'a Crowd,
        proof: &[Step],
        interrupt: &dyn Interrupt,
    ) -> Result<Admitted<'a>, Rejection> {
        self.require_whole()?;
        if !self.frames.is_empty() {
            return Err(Rejection::Malformed("a crowd is no model of frames"));
        }
        let obligation: Formula = self.obligation_of_crowd(terms, roster, crowd, interrupt)?;
        self.require_tautology(terms, obligation, proof, interrupt).map(|()| Admitted { roster, crowd })
    }

    fn require_whole(&self) -> Result<(), Rejection> {
        if self.is_partial {
            Err(Rejection::Malformed("the theory has laws that are not listed"))
        } else {
            Ok(())
        }
    }

    fn require_tautology(
        &self,
        terms: &mut Terms,
        formula: Formula,
        proof: &[Step],
        interrupt: &dyn Interrupt,
    ) -> Result<(), Rejection> {
        if formula != Formula::TRUE && !self.prove(terms, formula, proof, interrupt)?.laws.is_empty() {
            return Err(Rejection::Malformed(
                "the proof that a model satisfies the schemas cites the theory",
            ));
        }
        Ok(())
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
        let meanings = self.system().map_or(&[][..], |system| system.meanings());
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
