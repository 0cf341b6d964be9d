//! Looks for a model of a given size, by giving every part of it to the SAT solver.
//!
//! Schemas come in by need: the kernel names an instance that a solution breaks, and that instance is
//! then required of every later solution.

mod encoding;
mod shape;
mod witnesses;

use anml_kernel::{Formula, Model, Symbolic, Term, Terms, Theory, Unlisted};
use indexmap::IndexSet;

use super::Search;
use super::circuit::Circuit;
use super::judge::Violation;
use crate::budget::{Budget, SearchResult, Work};
use crate::tableau::close;
use crate::verdict::derivation::Derivation;
use encoding::{Encoding, Settled};
use witnesses::Witnesses;

pub(super) use shape::Shape;

/// What a round of encoding costs beside the solver's own work.
const WORK_PER_ROUND: Work = 50;

pub(super) struct ModelFinder<'a> {
    symbolic: Symbolic<'a, Encoding>,
    circuit: Circuit,
    /// Formulas that are still to be required in every world.
    pending: Vec<Formula>,
    /// The names that its models list, if others happen too.
    listed: Option<Vec<Term>>,
}

/// A model of the constraints so far.
struct Solution {
    model: Model,
    intentions: Vec<Settled>,
}

impl<'a> ModelFinder<'a> {
    /// If need be it lists the names in the axioms, the frames and in `formulas`.
    pub(super) fn new(
        shape: Shape,
        theory: &Theory,
        terms: &Terms,
        formulas: &[Formula],
        budget: &'a Budget,
    ) -> Self {
        let names = || {
            let parts: Vec<Term> = terms.operands(theory.axioms().iter().chain(formulas).copied());
            let framed = theory.frames().declared().map(|(action, _)| Term::from(action));
            let names: IndexSet<Term> =
                parts.into_iter().filter(|&part| terms.is_name(part)).chain(framed).collect();
            names.into_iter().collect()
        };
        Self {
            symbolic: Symbolic::new(Encoding::new(shape, theory), budget),
            circuit: Circuit::default(),
            pending: Vec::new(),
            listed: shape.has_unlisted_actions.then(names),
        }
    }

    /// Requires `axioms` in every world. The list has all the names in these, so they need no rewriting.
    pub(super) fn require(&mut self, axioms: &[Formula]) {
        self.pending.extend(axioms);
    }

    /// Returns a model of the axioms and the frames, whatever the schemas say.
    pub(super) fn model(
        &mut self,
        derivation: &mut Derivation,
        formulas: &[Formula],
        budget: &Budget,
    ) -> SearchResult<Option<Model>> {
        Ok(self.solve_with_frames(derivation, formulas, budget)?.map(|solution| solution.model))
    }

    fn solve_with_frames(
        &mut self,
        derivation: &mut Derivation,
        formulas: &[Formula],
        budget: &Budget,
    ) -> SearchResult<Option<Solution>> {
        let Derivation { terms, frames, .. } = derivation;
        let mut found: Option<Solution> = self.solve(terms, formulas, budget)?;
        if let Some(solution) = found.as_mut().filter(|_| !frames.is_empty() || !terms.has_only_actions()) {
            close(&mut solution.model, terms, frames, budget)?;
        }
        Ok(found)
    }

    /// It can be interrupted at any point and called again.
    fn solve(
        &mut self,
        terms: &mut Terms,
        formulas: &[Formula],
        budget: &Budget,
    ) -> SearchResult<Option<Solution>> {
        let at_root = |&formula: &Formula| {
            let rewritten = self
                .listed
                .as_ref()
                .map_or(Ok(formula), |listed| Unlisted::new(terms, listed, &[]).rewrite(formula));
            Ok(budget.explained(rewritten.and_then(|formula| self.symbolic.truths(terms, formula)))?[0])
        };
        let assumed: Vec<Formula> = formulas.iter().map(at_root).collect::<SearchResult<_>>()?;
        while let Some(&formula) = self.pending.last() {
            let truths: Vec<Formula> = budget.explained(self.symbolic.truths(terms, formula))?.to_vec();
            self.symbolic.interpretation.laws.extend(truths.into_iter().map(|truth| vec![truth]));
            self.pending.pop();
        }
        let encoding: &mut Encoding = &mut self.symbolic.interpretation;
        loop {
            budget.spend(WORK_PER_ROUND)?;
            for law in encoding.laws.drain(..) {
                self.circuit.require(terms, &law);
            }
            if !self.circuit.is_satisfiable(terms, &assumed, budget)? {
                return Ok(None);
            }
            let mut solution = self.circuit.solution();
            let intentions: Vec<Settled> = encoding.settle(|formula| solution.holds(terms, formula));
            if !encoding.require_congruence(terms, &intentions) {
                let model = Model {
                    listed: self.listed.clone(),
                    ..encoding.model(&intentions, |bit| self.circuit.is_true(bit))
                };
                return Ok(Some(Solution { model, intentions }));
            }
        }
    }
}

impl<'a> Search<'a> {
    /// Returns a model of the theory with this shape, in the first world of which `formulas` hold.
    pub(super) fn small_model(&mut self, formulas: &[Formula], shape: Shape) -> SearchResult<Option<Model>> {
        loop {
            let mut finder: ModelFinder<'a> = self.finders.remove(&shape).unwrap_or_else(|| {
                let mut finder =
                    ModelFinder::new(shape, self.theory, &self.derivation.terms, formulas, self.budget);
                finder.require(&Vec::from_iter(self.awake.iter().map(|piece| piece.formula)));
                finder
            });
            let found: SearchResult<Option<Model>> = self.run_finder(&mut finder, formulas);
            self.finders.insert(shape, finder);
            if !matches!(&found, Ok(Some(model)) if self.wake_by(model)) {
                return found;
            }
        }
    }

    fn run_finder(
        &mut self,
        finder: &mut ModelFinder<'a>,
        formulas: &[Formula],
    ) -> SearchResult<Option<Model>> {
        while let Some(Solution { model, intentions }) =
            finder.solve_with_frames(&mut self.derivation, formulas, self.budget)?
        {
            let mut violations: Vec<Violation> = self.violations(&model)?;
            if violations.is_empty() {
                return Ok(Some(model));
            }
            // One such fault, as when `false` is intended, can break a great many instances of the others.
            if violations.iter().any(|violation| violation.values.is_empty()) {
                violations.retain(|violation| violation.values.is_empty());
            }
            let mut witnesses = Witnesses {
                terms: &mut self.derivation.terms,
                encoding: &mut finder.symbolic.interpretation,
                solution: finder.circuit.solution(),
                intentions: &intentions,
            };
            for violation in &violations {
                finder.pending.extend(witnesses.instances(violation));
            }
        }
        Ok(None)
    }
}
