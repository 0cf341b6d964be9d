//! Chooses the instances by which a broken schema is required of later solutions.
//!
//! The kernel names a fixed set of worlds. An instance at that set rules out little, since the solver
//! breaks the schema again with another. So this prefers a set that follows from something intended,
//! whichever worlds that comes to hold in.

use std::rc::Rc;

use anml_kernel::{Formula, Interpretation, Node, Parameter, Schema, Symbol, Term, Terms, World};
use rustc_hash::FxHashSet;

use super::encoding::{Encoding, OpenSet, Settled};
use crate::search::circuit::Solution;
use crate::search::judge::Violation;

pub(super) struct Witnesses<'a> {
    pub(super) terms: &'a mut Terms,
    pub(super) encoding: &'a mut Encoding,
    pub(super) solution: Solution<'a>,
    pub(super) intentions: &'a [Settled],
}

impl Witnesses<'_> {
    /// Returns instances of the schema that fail in the solution.
    pub(super) fn instances(&mut self, violation: &Violation) -> Vec<Formula> {
        let schema: &Schema = &violation.instance;
        let open: Vec<usize> = violation.open().collect();
        let mut values: Vec<Term> = schema.parameters.iter().map(Parameter::placeholder).collect();
        for &at in &open {
            values[at] = self.fixed_value(&schema.parameters[at], at, violation);
        }
        let mut instances: Vec<Formula> = Vec::new();
        for &at in &open {
            let mut tried: FxHashSet<Vec<bool>> = FxHashSet::default();
            for set in self.suggested_sets(schema, &schema.parameters[at]) {
                let members: Vec<bool> =
                    set.iter().map(|&is_member| self.solution.holds(self.terms, is_member)).collect();
                if violation.recurs_with(self.terms, at, &members) && tried.insert(members) {
                    let mut values: Vec<Term> = values.clone();
                    values[at] = self.encoding.name_set(self.terms, set).into();
                    instances.push(schema.instance(self.terms, &values));
                }
            }
        }
        if instances.is_empty() {
            instances.push(schema.instance(self.terms, &values));
        }
        instances
    }

    /// Returns a term for the set or the relation that the kernel has named.
    fn fixed_value(&mut self, parameter: &Parameter, at: usize, violation: &Violation) -> Term {
        let pairs: Vec<(World, World)> = violation
            .chosen
            .iter()
            .filter(|choice| choice.0 == at)
            .map(|choice| (choice.1, choice.2))
            .collect();
        match parameter {
            Parameter::Formula(_) | Parameter::Fact(_) => {
                let is_member = |world: World| Formula::FALSE.negated_if(pairs.contains(&(world, world)));
                let set: OpenSet =
                    self.of_sort(parameter, (0..self.encoding.size()).map(is_member).collect());
                self.encoding.name_set(self.terms, set).into()
            }
            Parameter::Program(_) => self.encoding.name_relation(self.terms, pairs).into(),
            Parameter::Action { .. } => parameter.placeholder(),
        }
    }

    fn of_sort(&mut self, parameter: &Parameter, set: OpenSet) -> OpenSet {
        if let Parameter::Fact(_) = parameter { self.encoding.least_fact(self.terms, &set) } else { set }
    }

    /// Returns the least values of `parameter` at which an intention of the schema may be one that holds.
    fn suggested_sets(&mut self, schema: &Schema, parameter: &Parameter) -> Vec<OpenSet> {
        let Term::Formula(variable) = parameter.placeholder() else { return Vec::new() };
        let mut sets: Vec<OpenSet> = Vec::new();
        for part in self.terms.operands([schema.body]).into_iter().filter_map(Term::formula) {
            let Node::Intends(agent, pattern) = *self.terms.node(part) else { continue };
            let Some(path) = path_to(self.terms, pattern, variable) else { continue };
            for intention in
                self.intentions.iter().filter(|held| held.agent == agent && !held.worlds.is_empty())
            {
                let set: OpenSet = path.iter().fold(Rc::clone(&intention.body), |set, &turn| match turn {
                    Turn::Negation => set.iter().map(|&is_member| !is_member).collect(),
                    Turn::Belief(believer) => self.encoding.seen_from(self.terms, believer, &set),
                });
                sets.push(self.of_sort(parameter, set));
            }
        }
        sets
    }
}

#[derive(Clone, Copy)]
enum Turn {
    Negation,
    Belief(Symbol),
}

/// Returns the operators above `variable`, outermost first, if `pattern` is nothing else.
fn path_to(terms: &Terms, mut pattern: Formula, variable: Formula) -> Option<Vec<Turn>> {
    let mut path: Vec<Turn> = Vec::new();
    loop {
        path.extend(pattern.is_negated().then_some(Turn::Negation));
        let Node::Believes(agent, body) = *terms.node(pattern) else {
            return (pattern.unsigned() == variable).then_some(path);
        };
        path.push(Turn::Belief(agent));
        pattern = body;
    }
}
