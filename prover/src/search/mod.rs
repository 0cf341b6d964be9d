//! Decides a goal: runs the tableau, and refines what it does not understand.
//!
//! The tableau is complete for PDL with belief, knowledge, converse and frames. It takes
//! intentions and inclusions for atoms and knows no schema, so its model is only a draft. Where a
//! draft is wrong, the search proves the lemma that it breaks, makes that a fact, and starts another
//! round. Rounds need not end, so they take turns with a direct search for small models.

mod circuit;
mod countermodel;
mod dormant;
mod draft;
mod inclusion;
mod instances;
mod intention;
mod judge;
mod minimise;
mod portfolio;
mod rivals;
mod small_model;
mod warnings;

use std::sync::Arc;
use std::time::Duration;

use anml_kernel::{
    Formula, Law, Lemma, Model, Node, Program, ProgramNode, Properties, Property, Proved, Refuted, Step,
    Term, Terms, Theory,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::budget::{Budget, SearchResult, Work};
use crate::tableau::{Clash, Tableau};
use crate::verdict::derivation::{Derivation, Fact};
use crate::verdict::{Unknown, Witness};
use dormant::{Dormant, Piece};
use draft::Draft;
use judge::Violation;
use small_model::{ModelFinder, Shape};

pub(crate) use countermodel::list_countermodel;
pub(crate) use dormant::Triggers;
pub(crate) use portfolio::first_answer;
pub(crate) use rivals::Found;
pub(crate) use warnings::warnings;

/// A search that is still finding new lemmas past either of these is unlikely to end.
const MAX_ROUNDS: usize = 100;
const MAX_NEW_FACTS: usize = 2000;

/// Most proofs that need schemas are found within so many rounds.
const QUICK_ROUNDS: usize = 4;

/// The first turn is this long, and each later one is twice as long as the last.
const FIRST_TURN: Work = 40_000;

/// After a turn of this length, a search that has only large shapes left gives up.
const LAST_TURN: Work = 2_000_000;

/// Rounds get this part of a turn. Those that end mostly do so early.
const ROUNDS_SHARE: Work = 4;

const NOTHING_FOUND: &str = "no proof was found, and no countermodel has six worlds or fewer; the search is not complete with schemas or `::`, or where `functional` or `halts` meets a relation that is symmetric, Euclidean or run backwards";

pub(crate) enum Decision {
    Proved(Proved),
    Refuted(Refuted, Model),
}

/// What one round makes of some formulas.
enum Round {
    Clash(Clash),
    /// A model in which they hold, as far as the search can tell.
    Model(Model),
    /// The round has found new facts.
    Refined,
    Stuck,
}

pub(crate) struct Search<'a> {
    theory: &'a Theory,
    budget: &'a Budget,
    pub(crate) derivation: Derivation,
    /// The last evidence that the kernel accepted.
    pub(crate) accepted: Witness,
    /// The axioms that may be cited come first, and then what has been learnt.
    facts: Vec<Fact>,
    axioms: usize,
    /// The axioms that do not sleep.
    awake: Vec<Piece>,
    dormant: Dormant,
    /// What a proof by tactics has shown to hold everywhere. They count as axioms.
    relied_on: Vec<Fact>,
    /// For each schema, whether it may be cited.
    is_citable: Vec<bool>,
    /// The generation of each term that an instance of a schema has brought.
    generations: FxHashMap<Term, u32>,
    /// The number of set variables that inclusions have used.
    variables: u32,
    /// What the model finders learn of the schemas serves every later goal.
    finders: FxHashMap<Shape, ModelFinder<'a>>,
    /// The shape of the last model that a finder found. The next goal is probably much alike.
    last_shape: Option<Shape>,
    last_search: Duration,
}

impl<'a> Search<'a> {
    pub(crate) fn new(theory: &'a Theory, budget: &'a Budget) -> Self {
        Self::with_triggers(theory, Triggers::none(theory).into(), budget)
    }

    /// Returns a search in which axioms sleep until their `triggers` fire.
    pub(crate) fn with_triggers(theory: &'a Theory, triggers: Arc<Triggers>, budget: &'a Budget) -> Self {
        let mut search = Self {
            theory,
            budget,
            derivation: Derivation::with_frames(theory.terms().clone(), theory.frames().clone()),
            accepted: Witness::default(),
            facts: Vec::new(),
            axioms: 0,
            awake: triggers.always.clone(),
            dormant: Dormant { triggers, fired: FxHashSet::default() },
            relied_on: Vec::new(),
            is_citable: Vec::new(),
            generations: FxHashMap::default(),
            variables: 0,
            finders: FxHashMap::default(),
            last_shape: None,
            last_search: Duration::ZERO,
        };
        search.allow(|_| true);
        search
    }

    /// From now on, cites only these laws.
    fn allow(&mut self, is_allowed: impl Fn(Law) -> bool) {
        let fact = |&Piece { axiom, conjunct, formula }: &Piece| {
            let whole: Lemma = self.derivation.add(Step::Axiom(axiom));
            let Some(conjunct) = conjunct else { return Fact { formula, lemma: whole } };
            let split: Lemma = self.derivation.split(self.theory.axioms()[axiom], conjunct);
            Fact { formula, lemma: self.derivation.resolve([formula], [whole, split]) }
        };
        let allowed = self.awake.iter().filter(|piece| is_allowed(Law::Axiom(piece.axiom)));
        self.facts = allowed.map(fact).chain(self.relied_on.iter().copied()).collect();
        self.axioms = self.facts.len();
        self.generations.clear();
        self.is_citable =
            (0..self.theory.schemas().len()).map(|index| is_allowed(Law::Schema(index))).collect();
    }

    /// From now on, may cite these facts, in place of those that were given before.
    pub(crate) fn rely_on(&mut self, facts: impl Iterator<Item = Fact>) {
        self.relied_on = facts.collect();
        self.allow(|_| true);
    }

    pub(crate) fn terms(&mut self) -> &mut Terms {
        &mut self.derivation.terms
    }

    pub(crate) fn decide(&mut self, goal: Formula) -> SearchResult<Decision> {
        match self.satisfy(&[!goal])? {
            Ok(model) => Ok(Decision::Refuted(self.refute(goal, model.clone())?, model)),
            Err(clash) => self.prove(goal, clash.lemma).map(Decision::Proved),
        }
    }

    /// Decides the conjunction `goal` by its `operands`, one at a time.
    pub(crate) fn decide_in_turn(
        &mut self,
        goal: Formula,
        operands: impl Iterator<Item = Formula>,
    ) -> SearchResult<Decision> {
        let mut lemmas: Vec<Lemma> = Vec::new();
        for operand in operands {
            match self.satisfy(&[!operand])? {
                Ok(model) => return Ok(Decision::Refuted(self.refute(goal, model.clone())?, model)),
                Err(clash) => lemmas.push(clash.lemma),
            }
        }
        let last: Lemma = self.derivation.conjoin(goal, lemmas);
        self.prove(goal, last).map(Decision::Proved)
    }

    /// Returns some of `formulas` that clash, if a few rounds find that. It looks for no model.
    pub(crate) fn quick_clash(&mut self, formulas: &[Formula]) -> SearchResult<Option<Clash>> {
        self.facts.truncate(self.axioms);
        self.generations.clear();
        for _ in 0..QUICK_ROUNDS {
            match self.round(formulas, 0)? {
                Round::Clash(clash) => return Ok(Some(clash)),
                Round::Refined => {}
                Round::Model(_) | Round::Stuck => break,
            }
        }
        Ok(None)
    }

    /// Returns a model whose root holds all of `formulas`, or some of them that clash. Neither is
    /// checked.
    pub(crate) fn satisfy(&mut self, formulas: &[Formula]) -> SearchResult<Result<Model, Clash>> {
        let started = self.budget.elapsed();
        self.wake_for(formulas);
        let mut answer: Result<Model, Clash> = self.take_turns(formulas)?;
        while answer.as_ref().is_ok_and(|model| self.wake_by(model)) {
            answer = self.take_turns(formulas)?;
        }
        self.last_search = self.budget.elapsed() - started;
        Ok(answer)
    }

    /// Tells whether `formula` can hold. If it can do without, it lists no model, which would have edges for every frame.
    pub(crate) fn is_satisfiable(&mut self, formula: Formula) -> SearchResult<bool> {
        if self.derivation.frames.is_empty()
            || self.has_triggers()
            || self.understood_subterms(&[formula]).is_none()
        {
            return Ok(self.satisfy(&[formula])?.is_ok());
        }
        Tableau::new(&mut self.derivation, &self.facts[..self.axioms], self.budget).is_satisfiable(&[formula])
    }

    fn take_turns(&mut self, formulas: &[Formula]) -> SearchResult<Result<Model, Clash>> {
        self.facts.truncate(self.axioms);
        self.generations.clear();
        if let Some(subterms) = self.understood_subterms(formulas) {
            let is_belief =
                |formula: Formula| matches!(self.derivation.terms.node(formula), Node::Believes(..));
            let has_beliefs: bool = subterms.iter().filter_map(|term| term.formula()).any(is_belief);
            return Ok(match self.run_tableau(formulas, has_beliefs, false)? {
                Found::Model(model) => Ok(model),
                Found::Clash(clash) => Err(clash),
                Found::Succinct(_) => unreachable!("no succinct model was asked for"),
            });
        }
        let budget = self.budget;
        let mut shapes: Option<Vec<Shape>> = None;
        let mut turn: Work = FIRST_TURN;
        // One round always ends, and for most goals it is all that is needed.
        let mut last: Round =
            if self.last_shape.is_some() { Round::Refined } else { self.round(formulas, 0)? };
        if let Some(shape) = self.last_shape
            && let Some(Some(model)) = budget.turn(turn, || self.small_model(formulas, shape))?
        {
            return Ok(Ok(model));
        }
        loop {
            if matches!(last, Round::Refined) {
                last =
                    budget.turn(turn / ROUNDS_SHARE, || self.refine(formulas, 0))?.unwrap_or(Round::Refined);
            }
            match last {
                Round::Clash(clash) => return Ok(Err(clash)),
                Round::Model(model) => return Ok(Ok(model)),
                Round::Refined | Round::Stuck => {}
            }
            let shapes: &mut Vec<Shape> = match &mut shapes {
                Some(shapes) => shapes,
                none => none.insert(self.shapes()?),
            };
            let is_over: bool =
                shapes.is_empty() || turn > LAST_TURN && !shapes.iter().any(|shape| shape.is_small());
            if is_over && matches!(last, Round::Stuck) {
                return Err(Unknown::Incomplete(NOTHING_FOUND));
            }
            if let Some(model) = self.try_shapes(formulas, shapes, turn)? {
                return Ok(Ok(model));
            }
            turn *= 2;
        }
    }

    /// Laws that no single world satisfies may need more actions to happen than a model can list.
    fn shapes(&mut self) -> SearchResult<Vec<Shape>> {
        let has_open_schemas: bool = self.theory.schemas().iter().any(|schema| !schema.parameters.is_empty());
        if !has_open_schemas || self.small_model(&[], Shape::any(1))?.is_some() {
            return Ok(Shape::ALL.into());
        }
        Ok(Shape::ALL.into_iter().flat_map(|shape| [shape.with_unlisted_actions(), shape]).collect())
    }

    /// Drops the shapes that have no model. Each that uses up its turn leaves the next a third as much.
    fn try_shapes(
        &mut self,
        formulas: &[Formula],
        shapes: &mut Vec<Shape>,
        mut work: Work,
    ) -> SearchResult<Option<Model>> {
        let mut undecided: usize = 0;
        while let Some(&shape) = shapes.get(undecided).filter(|_| 4 * work >= FIRST_TURN) {
            match self.budget.turn(work, || self.small_model(formulas, shape))? {
                Some(Some(model)) => {
                    self.last_shape = Some(shape);
                    return Ok(Some(model));
                }
                Some(None) => drop(shapes.remove(undecided)),
                None => {
                    undecided += 1;
                    work /= 3;
                }
            }
        }
        Ok(None)
    }

    /// Returns the subterms of `formulas` and the facts, if the tableau needs no refinement to decide them.
    fn understood_subterms(&self, formulas: &[Formula]) -> Option<Vec<Term>> {
        if self.is_citable.contains(&true) {
            return None;
        }
        let is_opaque = |formula: Formula| {
            matches!(
                self.derivation.terms.node(formula),
                Node::Intends(..) | Node::Included(..) | Node::Halts(_)
            )
        };
        let Derivation { terms, frames, .. } = &self.derivation;
        // Two worlds that a draft leads to may have to be one.
        let may_merge = |program: Program| match *terms.program_node(program) {
            ProgramNode::Converse(forwards) => frames.of(terms, forwards).has(Property::Functional),
            _ => {
                let properties: Properties = frames.of(terms, program);
                properties.has(Property::Functional)
                    && (properties.has(Property::Symmetric) || properties.has(Property::Transitive))
            }
        };
        let subterms: Vec<Term> = self.subterms(formulas);
        let needs_refinement: bool = subterms.iter().any(|&term| match term {
            Term::Formula(formula) => is_opaque(formula),
            Term::Program(program) => may_merge(program),
        });
        (!needs_refinement).then_some(subterms)
    }

    /// Returns the subterms of `formulas` and the facts.
    fn subterms(&self, formulas: &[Formula]) -> Vec<Term> {
        self.derivation
            .terms
            .subterms(formulas.iter().copied().chain(self.facts.iter().map(|fact| fact.formula)))
    }

    /// A schema can take a formula out of a name, where it loses its marks. So what it then becomes is a
    /// part of the problem too.
    fn subterms_and_their_meanings(&mut self, formulas: &[Formula]) -> Vec<Term> {
        let subterms = self.subterms(formulas);
        let terms = &mut self.derivation.terms;
        let marked: Vec<Formula> =
            subterms.iter().filter_map(|term| term.formula()).filter(|&part| terms.has_mark(part)).collect();
        if marked.is_empty() {
            return subterms;
        }
        let meanings = terms.all_unmarked(&marked);
        self.subterms(&[formulas, &meanings].concat())
    }

    /// Runs rounds until one brings no new fact.
    fn refine(&mut self, formulas: &[Formula], depth: usize) -> SearchResult<Round> {
        for _ in 0..MAX_ROUNDS {
            match self.round(formulas, depth)? {
                Round::Refined if self.facts.len() > self.axioms + MAX_NEW_FACTS => break,
                Round::Refined => {}
                last => return Ok(last),
            }
        }
        Ok(Round::Stuck)
    }

    /// Runs the tableau once and checks its draft. `depth` counts the inclusions whose proofs this
    /// round is a part of.
    fn round(&mut self, formulas: &[Formula], depth: usize) -> SearchResult<Round> {
        let known = self.facts.len();
        let subterms = self.subterms_and_their_meanings(formulas);
        let subformulas: Vec<Formula> = subterms
            .iter()
            .filter_map(|term| term.formula())
            .filter(|&formula| !self.derivation.terms.has_mark(formula))
            .collect();
        let mut tableau = Tableau::new(&mut self.derivation, &self.facts, self.budget).with_commitments();
        let mut draft = Draft::default();
        if let Err(clash) = draft.extend(&mut tableau, formulas)? {
            return Ok(Round::Clash(clash));
        }
        let congruences: Vec<(Vec<Formula>, Lemma)> = intention::settle(
            &mut tableau,
            &mut draft,
            &subformulas,
            self.is_citable.contains(&true),
            self.budget,
        )?;
        if self.add_facts(congruences) {
            return Ok(Round::Refined);
        }
        self.include(&mut draft)?;
        let violations: Vec<Violation> = self.violations(&draft.model)?;
        if violations.is_empty() && self.holds_at_root(formulas, &draft.model)? {
            return Ok(Round::Model(draft.model));
        }
        self.add_instances(&violations, &draft.model, &subterms)?;
        if let Some(model) = self.refine_inclusions(&draft, &subformulas, depth)?
            && self.is_model_of(formulas, &model)?
        {
            return Ok(Round::Model(model));
        }
        Ok(if self.facts.len() > known { Round::Refined } else { Round::Stuck })
    }

    /// Makes facts of clauses with their lemmas, and says whether any is new.
    fn add_facts(&mut self, clauses: Vec<(Vec<Formula>, Lemma)>) -> bool {
        let count = self.facts.len();
        let mut known: FxHashSet<Formula> = self.facts.iter().map(|fact| fact.formula).collect();
        for (clause, lemma) in clauses {
            let fact = self.derivation.denial(clause.iter().map(|&literal| !literal).collect(), lemma);
            self.facts.extend(known.insert(fact.formula).then_some(fact));
        }
        self.facts.len() > count
    }
}
