//! A modal context: one solver for the formulas that can matter in some set of worlds.

use anml_kernel::{Formula, Lemma, Program, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

use super::cache::Cache;
use super::ids::ContextId;
use super::induct::escape_trap;
use super::pigeonhole;
use super::walk::Walk;
use crate::budget::{Budget, SearchResult};
use crate::sat::{Core, Crowding, Lit, ProofLog, Solver};
use crate::verdict::derivation::Derivation;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Modality {
    /// Each diamond has a witness of its own.
    Relation(Program),
    /// An agent's beliefs have one cluster.
    Belief(Symbol),
}

/// The literals of one modality, and the context of their successors.
pub(super) struct Link {
    pub(super) modality: Modality,
    pub(super) is_functional: bool,
    pub(super) members: Vec<Lit>,
    pub(super) child: Option<ContextId>,
    /// For a belief, this is an unassigned helper literal that makes a world decide the beliefs in the
    /// facts.
    pub(super) decide_facts: Option<Lit>,
    /// The literal `[a]false`, once the solver knows that it implies every box.
    pub(super) dead_end: Option<Lit>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// No world of this context needs the literal.
    Unused,
    Compound,
    /// An atom, or something that the tableau treats as one.
    Atomic,
    /// A box over a relation, or a belief, with its link.
    Modal(u32),
}

/// A modal literal as the context of its successors knows it.
#[derive(Clone, Copy)]
pub(super) struct Image {
    /// What a successor must hold: the body, negated if the literal is.
    pub(super) body: Lit,
    /// The successors' literal for the belief itself. A box does not use it.
    pub(super) itself: Lit,
    /// The literal is a false box whose body is starred.
    pub(super) is_eventuality: bool,
}

#[derive(Default)]
pub(super) struct Context {
    solver: Solver,
    pub(super) walk: Walk,
    pub(super) cache: Cache,
    /// The formula of each variable.
    formulas: Vec<Formula>,
    variables: FxHashMap<Formula, Lit>,
    /// The role of each literal.
    pub(super) roles: Vec<Role>,
    /// The boxes that the problem does not have, and that no frame's laws are applied to.
    pub(super) helpers: FxHashSet<Lit>,
    pub(super) images: Vec<Image>,
    pub(super) links: Vec<Link>,
    pub(super) link_of: FxHashMap<Modality, u32>,
    /// Sets of modal literals that have killed a world.
    pub(super) nogoods: Vec<Box<[Lit]>>,
    pub(super) marks: Vec<bool>,
}

/// Writes a solver's derivations into the proof.
struct DerivationLog<'a> {
    derivation: &'a mut Derivation,
    formulas: &'a [Formula],
}

impl ProofLog for DerivationLog<'_> {
    fn derive(&mut self, clause: &[Lit], premises: &[Lemma]) -> Lemma {
        let clause: Box<[Formula]> = clause
            .iter()
            .map(|literal| self.formulas[literal.variable()].negated_if(literal.is_negated()))
            .collect();
        self.derivation.resolve(clause, premises)
    }

    fn count(&mut self, crowding: &Crowding) -> Lemma {
        let formula = |literal: Lit| self.formulas[literal.variable()].negated_if(literal.is_negated());
        pigeonhole::refute(self.derivation, crowding, formula)
    }
}

impl Context {
    pub(super) fn new_variable(&mut self, formula: Formula) -> Lit {
        let literal: Lit = self.solver.new_variable();
        self.walk.add_variable();
        self.cache.add_variable();
        self.formulas.push(formula);
        self.roles.extend([Role::Unused; 2]);
        self.images.extend([Image { body: literal, itself: literal, is_eventuality: false }; 2]);
        self.marks.extend([false; 2]);
        literal
    }

    pub(super) fn literal(&mut self, formula: Formula) -> Lit {
        let positive: Lit = self.variables.get(&formula.unsigned()).copied().unwrap_or_else(|| {
            let positive: Lit = self.new_variable(formula.unsigned());
            self.variables.insert(formula.unsigned(), positive);
            positive
        });
        positive.negated_if(formula.is_negated())
    }

    /// Returns the literal of a formula that the cache may be asked for.
    pub(super) fn cached_literal(&mut self, formula: Formula) -> Lit {
        let literal: Lit = self.literal(formula);
        self.cache.index(literal);
        literal
    }

    pub(super) fn formula(&self, literal: Lit) -> Formula {
        self.formulas[literal.variable()].negated_if(literal.is_negated())
    }

    pub(super) fn formulas(&self, literals: &[Lit]) -> Vec<Formula> {
        literals.iter().map(|&literal| self.formula(literal)).collect()
    }

    /// Returns the formula of each variable.
    pub(super) fn known(&self) -> impl ExactSizeIterator<Item = Formula> {
        self.formulas.iter().copied()
    }

    pub(super) fn role(&self, literal: Lit) -> Role {
        self.roles[literal.index()]
    }

    /// Returns the link of a modal literal.
    pub(super) fn link(&self, literal: Lit) -> u32 {
        match self.role(literal) {
            Role::Modal(link) => link,
            _ => unreachable!("only modal literals have a link"),
        }
    }

    pub(super) fn can_need(&self, formula: Formula) -> bool {
        let literal: Option<Lit> =
            self.variables.get(&formula.unsigned()).map(|it| it.negated_if(formula.is_negated()));
        literal.is_some_and(|literal| self.role(literal) != Role::Unused && !self.helpers.contains(&literal))
    }

    pub(super) fn has_variable(&self, formula: Formula) -> bool {
        self.variables.contains_key(&formula.unsigned())
    }

    pub(super) fn is_functional(&self, modal: Lit) -> bool {
        self.links[self.link(modal) as usize].is_functional
    }

    pub(super) fn add_clause(&mut self, derivation: &mut Derivation, mut clause: Vec<Lit>, lemma: Lemma) {
        self.solver.add_clause(
            &mut clause,
            lemma,
            &mut DerivationLog { derivation, formulas: &self.formulas },
        );
    }

    pub(super) fn learn(&mut self, derivation: &mut Derivation, clause: &[Formula], lemma: Lemma) {
        let mut clause: Vec<Lit> = clause.iter().map(|&formula| self.literal(formula)).collect();
        self.solver.add_refinement(
            &mut clause,
            lemma,
            &mut DerivationLog { derivation, formulas: &self.formulas },
        );
    }

    /// Returns `[a]false`. When the boxes alone are at odds, one lemma about it rules out every
    /// diamond.
    pub(super) fn dead_end(&mut self, derivation: &mut Derivation, link: u32, action: Program) -> Formula {
        let formula = derivation.terms.boxed(action, Formula::FALSE);
        if self.links[link as usize].dead_end.is_none() {
            let dead_end: Lit = self.literal(formula);
            self.links[link as usize].dead_end = Some(dead_end);
            let truth: Lemma = derivation.join(Formula::TRUE);
            for diamond in
                self.links[link as usize].members.clone().into_iter().filter(|member| member.is_negated())
            {
                if let Some((_, body)) = derivation.terms.unboxed(self.formula(diamond)) {
                    let lemma = derivation.boxed(action, body, truth);
                    self.add_clause(derivation, vec![!dead_end, !diamond], lemma);
                }
            }
        }
        formula
    }

    pub(super) fn retire(&mut self, selector: Lit) {
        self.solver.retire(selector);
    }

    /// Looks for a world that holds `asked`. If there is no core, [`Self::needed`] has the world.
    pub(super) fn solve(
        &mut self,
        derivation: &mut Derivation,
        asked: &[Lit],
        budget: &Budget,
    ) -> SearchResult<Option<Core>> {
        loop {
            let mut log = DerivationLog { derivation, formulas: &self.formulas };
            let core: Option<Core> = self.solver.solve(asked, &mut self.walk, &mut log, budget)?;
            let Some(trap) = self.walk.trap.take() else { return Ok(core) };
            let boxes: Vec<Formula> = trap.boxes.iter().map(|&denied| self.formula(!denied)).collect();
            for (clause, lemma) in escape_trap(derivation, &boxes, self.formulas(&trap.barriers)) {
                self.learn(derivation, &clause, lemma);
            }
            budget.check()?;
        }
    }

    /// Returns a core of `asked`, if propagation finds one.
    pub(super) fn propagate(
        &mut self,
        derivation: &mut Derivation,
        asked: &[Lit],
        budget: &Budget,
    ) -> SearchResult<Option<Core>> {
        self.solver.propagate(asked, &mut DerivationLog { derivation, formulas: &self.formulas }, budget)
    }

    pub(super) fn needed(&self) -> &[Lit] {
        self.walk.needed()
    }
}
