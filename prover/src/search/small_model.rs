//! Looks for a model of a given size, by giving every part of it to the SAT solver.
//!
//! Schemas come in lazily: the kernel names an instance that a solution breaks, with its sets of
//! worlds, and that instance is then required of every later solution.

use anml_kernel::{
    Formula, Interpretation, Model, ModelWorld, Node, Parameter, Program, Schema, Successors, Symbol,
    Symbolic, Term, Terms, Theory, World, is_exactly,
};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Search;
use super::circuit::Circuit;
use super::judge::Violation;
use crate::budget::{Budget, SearchResult};

/// No larger model is tried, since a list of intentions has a variable for each of the `2^n` sets of
/// worlds.
pub(super) const MAX_WORLDS: World = 6;

/// One bit of a model.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Bit {
    Atom(Formula),
    Edge(Program, World),
    Sees(Symbol, World),
    /// The agent intends the set of worlds that has this mask.
    Intends(Symbol, u32),
    /// A helper variable, which says whether a set that is still open is intended.
    Lookup(usize),
}

/// A model in which every bit that is asked for is left open. In the formulas that it is given, a
/// set variable stands for the set whose mask is its number.
#[derive(Default)]
struct SymbolicModel {
    /// Actions that stand for a fixed relation, as a mask with a row for each world.
    relations: FxHashMap<Program, u64>,
    /// The names of those actions, and of the placeholders of schemas.
    stand_ins: FxHashSet<Symbol>,
    size: World,
    bits: IndexMap<(World, Bit), Formula, FxBuildHasher>,
    /// Clauses that the bits so far must satisfy, and the solver has not been told.
    laws: Vec<Vec<Formula>>,
}

fn members(mask: u32) -> Vec<World> {
    (0..u32::BITS).filter(|world| mask >> world & 1 == 1).collect()
}

impl SymbolicModel {
    /// Tells whether `term` has a part that no theory declares, and so never happens.
    fn has_stand_in(&self, terms: &Terms, term: Term) -> bool {
        terms.subterms([term]).into_iter().any(|part| match part {
            Term::Formula(formula) => matches!(terms.node(formula), Node::Variable(_)),
            Term::Program(program) => {
                terms.as_action(program).is_some_and(|action| self.stand_ins.contains(&action.name))
            }
        })
    }

    /// Returns the condition that a fact can hold in just the worlds of `mask`: atoms tell each of them
    /// from every other.
    fn is_a_fact(&mut self, terms: &mut Terms, mask: u32) -> Formula {
        let atoms: Vec<Bit> = self
            .bits
            .keys()
            .filter(|&&(world, bit)| world == 0 && matches!(bit, Bit::Atom(_)))
            .map(|&(_, bit)| bit)
            .collect();
        let outside: Vec<World> = members(!mask & ((1 << self.size) - 1));
        let mut apart: Vec<Formula> = Vec::new();
        for (inside, &outside) in
            members(mask).into_iter().flat_map(|inside| outside.iter().map(move |outside| (inside, outside)))
        {
            let mut differences: Vec<Formula> = Vec::new();
            for &atom in &atoms {
                let here: Formula = self.bit(terms, inside, atom);
                let there: Formula = self.bit(terms, outside, atom);
                differences.extend([terms.and([here, !there]), terms.and([!here, there])]);
            }
            apart.push(terms.any(differences));
        }
        terms.all(apart)
    }

    fn bit(&mut self, terms: &mut Terms, world: World, bit: Bit) -> Formula {
        let number = self.bits.len() as u32;
        *self.bits.entry((world, bit)).or_insert_with(|| terms.formula(Node::Variable(number)))
    }

    fn row(&mut self, terms: &mut Terms, world: World, bit: impl Fn(World) -> Bit) -> Successors {
        (0..self.size).map(|other| (other, self.bit(terms, world, bit(other)))).collect()
    }

    /// Requires that each world sees some world, and sees just what the worlds that it sees do.
    fn require_kd45(&mut self, terms: &mut Terms, agent: Symbol) {
        let rows: Vec<Successors> =
            (0..self.size).map(|world| self.row(terms, world, |other| Bit::Sees(agent, other))).collect();
        for row in &rows {
            self.laws.push(row.iter().map(|&(_, sees)| sees).collect());
            for &(seen, sees) in row {
                for (&(_, here), &(_, there)) in row.iter().zip(&rows[seen as usize]) {
                    self.laws.extend([vec![!sees, !here, there], vec![!sees, here, !there]]);
                }
            }
        }
    }

    fn model(&self, is_set: impl Fn(Formula) -> bool) -> Model {
        let mut worlds: Vec<ModelWorld> = vec![ModelWorld::default(); self.size as usize];
        let mut views: IndexMap<(World, Symbol), u32, FxBuildHasher> = IndexMap::default();
        for (&(world, bit), _) in self.bits.iter().filter(|&(_, &variable)| is_set(variable)) {
            match bit {
                Bit::Atom(atom) => worlds[world as usize].atoms.push(atom),
                Bit::Edge(action, to) => worlds[world as usize].edges.push((action, to)),
                Bit::Sees(agent, seen) => *views.entry((world, agent)).or_default() |= 1 << seen,
                Bit::Intends(agent, mask) => worlds[world as usize].intentions.push((agent, mask as usize)),
                Bit::Lookup(_) => {}
            }
        }
        views
            .into_iter()
            .for_each(|((world, agent), mask)| worlds[world as usize].beliefs.push((agent, mask as usize)));
        worlds.iter_mut().for_each(|world| world.atoms.sort_unstable());
        Model { worlds, sets: (0..1 << self.size).map(members).collect() }
    }
}

impl Interpretation for SymbolicModel {
    fn size(&self) -> World {
        self.size
    }

    fn atom(&mut self, terms: &mut Terms, atom: Formula, world: World) -> Formula {
        match *terms.node(atom) {
            Node::Variable(mask) => Formula::FALSE.negated_if(mask >> world & 1 == 1),
            _ if self.has_stand_in(terms, atom.into()) => Formula::FALSE,
            _ => self.bit(terms, world, Bit::Atom(atom)),
        }
    }

    fn successors(&mut self, terms: &mut Terms, primitive: Program, world: World) -> Successors {
        if !self.has_stand_in(terms, primitive.into()) {
            return self.row(terms, world, |to| Bit::Edge(primitive, to));
        }
        let row: u64 = self.relations.get(&primitive).map_or(0, |rows| rows >> (world * self.size));
        (0..self.size).filter(|to| row >> to & 1 == 1).map(|to| (to, Formula::TRUE)).collect()
    }

    fn believed(&mut self, terms: &mut Terms, agent: Symbol, world: World) -> Successors {
        if !self.bits.contains_key(&(0, Bit::Sees(agent, 0))) {
            self.require_kd45(terms, agent);
        }
        self.row(terms, world, |seen| Bit::Sees(agent, seen))
    }

    /// Clauses tie a new variable for each world to its list, so a solver assigns little.
    fn intends(&mut self, terms: &mut Terms, agent: Symbol, body: &[Formula]) -> Vec<Formula> {
        let sets = (0..1 << self.size).map(|mask| (mask, is_exactly(terms, &members(mask), body)));
        let sets: Vec<(u32, Formula)> = sets.filter(|&(_, condition)| condition != Formula::FALSE).collect();
        let mut intends_in = |world: World| {
            if let [(mask, Formula::TRUE)] = sets[..] {
                return self.bit(terms, world, Bit::Intends(agent, mask));
            }
            let intends: Formula = self.bit(terms, world, Bit::Lookup(self.bits.len()));
            for &(mask, is_the_set) in &sets {
                let listed: Formula = self.bit(terms, world, Bit::Intends(agent, mask));
                self.laws.extend([vec![!is_the_set, !listed, intends], vec![!is_the_set, listed, !intends]]);
            }
            intends
        };
        (0..body.len() as World).map(&mut intends_in).collect()
    }
}

pub(super) struct ModelFinder<'a> {
    symbolic: Symbolic<'a, SymbolicModel>,
    circuit: Circuit,
    /// Formulas that are still to be required in every world, each if its condition holds.
    pending: Vec<(Formula, Formula)>,
}

impl<'a> ModelFinder<'a> {
    fn new(size: World, theory: &Theory, budget: &'a Budget) -> Self {
        let pending: Vec<(Formula, Formula)> =
            theory.axioms().iter().map(|&axiom| (Formula::TRUE, axiom)).collect();
        let parameters = theory.schemas().iter().flat_map(|schema| &schema.parameters);
        let placeholders =
            parameters.filter_map(|parameter| theory.terms().as_action(parameter.placeholder().program()?));
        let stand_ins: FxHashSet<Symbol> = placeholders.map(|action| action.name).collect();
        Self {
            symbolic: Symbolic::new(SymbolicModel { size, stand_ins, ..SymbolicModel::default() }, budget),
            circuit: Circuit::default(),
            pending,
        }
    }

    /// Looks for a model of the constraints so far. It can be interrupted at any point and called
    /// again.
    fn solve(
        &mut self,
        terms: &mut Terms,
        formulas: &[Formula],
        budget: &Budget,
    ) -> SearchResult<Option<Model>> {
        let at_root = |&formula: &Formula| Ok(budget.explained(self.symbolic.truths(terms, formula))?[0]);
        let assumed: Vec<Formula> = formulas.iter().map(at_root).collect::<SearchResult<_>>()?;
        while let Some(&(condition, formula)) = self.pending.last() {
            let truths: Vec<Formula> = budget.explained(self.symbolic.truths(terms, formula))?.to_vec();
            self.symbolic.interpretation.laws.extend(truths.into_iter().map(|truth| vec![!condition, truth]));
            self.pending.pop();
        }
        while let Some(law) = budget.check().map(|()| self.symbolic.interpretation.laws.pop())? {
            self.circuit.require(terms, &law);
        }
        let is_satisfied = self.circuit.is_satisfiable(terms, &assumed, budget)?;
        Ok(is_satisfied.then(|| self.symbolic.interpretation.model(|bit| self.circuit.is_true(bit))))
    }

    fn forbid(
        &mut self,
        terms: &mut Terms,
        schema: &Schema,
        Violation { mut values, chosen, .. }: Violation,
    ) {
        let model: &mut SymbolicModel = &mut self.symbolic.interpretation;
        let mut conditions: Vec<Formula> = Vec::new();
        for (index, (parameter, value)) in schema.parameters.iter().zip(&mut values).enumerate() {
            let own = chosen.iter().filter(|choice| choice.0 == index);
            match parameter {
                _ if *value != parameter.placeholder() => {}
                Parameter::Formula(_) | Parameter::Fact(_) => {
                    let mask: u32 = own.fold(0, |mask, choice| mask | 1 << choice.1);
                    conditions.extend(
                        matches!(parameter, Parameter::Fact(_)).then(|| model.is_a_fact(terms, mask)),
                    );
                    *value = terms.formula(Node::Variable(mask)).into();
                }
                Parameter::Program(_) => {
                    let rows: u64 =
                        own.fold(0, |rows, choice| rows | 1 << (choice.1 * model.size + choice.2));
                    let name = format!("(relation {rows})");
                    let relation: Program = terms.action(&name);
                    model.stand_ins.insert(terms.symbol(&name));
                    model.relations.insert(relation, rows);
                    *value = relation.into();
                }
                Parameter::Action { .. } => {}
            }
        }
        self.pending.push((terms.all(conditions), schema.instance(terms, &values)));
    }
}

impl<'a> Search<'a> {
    /// Returns a model of the theory with `size` worlds, in the first of which `formulas` hold.
    pub(super) fn small_model(&mut self, formulas: &[Formula], size: World) -> SearchResult<Option<Model>> {
        let slot: usize = size as usize - 1;
        let mut finder =
            self.finders[slot].take().unwrap_or_else(|| ModelFinder::new(size, self.theory, self.budget));
        let found: SearchResult<Option<Model>> = self.run_finder(&mut finder, formulas);
        self.finders[slot] = Some(finder);
        found
    }

    fn run_finder(
        &mut self,
        finder: &mut ModelFinder<'a>,
        formulas: &[Formula],
    ) -> SearchResult<Option<Model>> {
        while let Some(model) = finder.solve(&mut self.derivation.terms, formulas, self.budget)? {
            let violations: Vec<Violation> = self.violations(&model)?;
            if violations.is_empty() {
                return Ok(Some(model));
            }
            for violation in violations {
                let schema: &Schema = &self.theory.schemas()[violation.schema];
                for variation in variations(schema, violation, model.worlds.len() as World) {
                    finder.forbid(&mut self.derivation.terms, schema, variation);
                }
            }
        }
        Ok(None)
    }
}

/// Returns the violation for every set of worlds, since a solver that has broken a schema with one set
/// would go on to break it with most others.
fn variations(schema: &Schema, violation: Violation, size: World) -> Vec<Violation> {
    if !matches!(schema.parameters[..], [Parameter::Formula(set) | Parameter::Fact(set)] if violation.values == [set.into()])
    {
        return vec![violation];
    }
    let with_set = |mask: u32| Violation {
        chosen: members(mask).into_iter().map(|world| (0, world, world)).collect(),
        ..violation.clone()
    };
    (0..1 << size).map(with_set).collect()
}
