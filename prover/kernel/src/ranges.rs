//! The values of a schema's parameters that a model can tell from the placeholders.
//!
//! A *name* is an action or a `done`. A model lists finitely many, and treats all others alike. So a value
//! matters as a term only if it makes some name in the schema a listed one. Any other is just a set of
//! worlds, a relation or an unlisted action, and the placeholder stands for those.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::model::Model;
use crate::schema::Parameter;
use crate::structure::Term;
use crate::terms::{Action, Argument, Node, Program, ProgramNode, Terms};

/// These are the names that a model lists.
pub(crate) struct Listing {
    names: IndexSet<Term, FxBuildHasher>,
    /// Their parts: formulas with both signs, and actions also without their performers.
    parts: IndexSet<Term, FxBuildHasher>,
}

/// A value is what a parameter, by its position, must be for a name to be a listed one.
type Value = (usize, Term);

impl Listing {
    pub(crate) fn of(terms: &mut Terms, model: &Model) -> Self {
        let actions = model.worlds.iter().flat_map(|world| &world.edges).map(|edge| Term::Program(edge.0));
        let atoms = model.worlds.iter().flat_map(|world| &world.atoms).map(|&atom| Term::Formula(atom));
        let in_use = || actions.chain(atoms).filter(|&term| terms.is_name(term)).collect();
        let names: Vec<Term> = model.listed.clone().unwrap_or_else(in_use);
        let programs = names.iter().map(|&name| match name {
            Term::Formula(done) if let Node::Done(program) = *terms.node(done) => Term::Program(program),
            other => other,
        });
        let mut parts: IndexSet<Term, FxBuildHasher> = IndexSet::default();
        for term in terms.subterms(programs) {
            parts.insert(term);
            parts.extend(match term {
                Term::Formula(formula) => Some(Term::Formula(!formula)),
                Term::Program(program) => terms.without_performer(program).map(Term::Program),
            });
        }
        Self { names: names.into_iter().collect(), parts }
    }

    pub(crate) fn has_part(&self, term: Term) -> bool {
        self.parts.contains(&term)
    }

    /// Returns for each parameter its placeholder, and the values that may make one of `patterns` a listed
    /// name. Too many values would do no harm.
    pub(crate) fn ranges(
        &self,
        terms: &mut Terms,
        parameters: &[Parameter],
        patterns: &[Term],
    ) -> Vec<Vec<Term>> {
        let mut values: FxHashSet<Value> = FxHashSet::default();
        for &pattern in patterns {
            for &name in &self.names {
                values.extend(align(terms, parameters, pattern, name).into_iter().flatten());
            }
        }
        let range = |(at, parameter): (usize, &Parameter)| {
            let matters = |&&part: &&Term| values.contains(&(at, part)) && parameter.admits(terms, part);
            [parameter.placeholder()].into_iter().chain(self.parts.iter().filter(matters).copied()).collect()
        };
        parameters.iter().enumerate().map(range).collect()
    }
}

/// Returns what stands in `term` where `pattern` has its parameters, unless they plainly differ elsewhere.
fn align(terms: &mut Terms, parameters: &[Parameter], pattern: Term, term: Term) -> Option<Vec<Value>> {
    let position = |wanted: Term| parameters.iter().position(|parameter| parameter.placeholder() == wanted);
    let mut values: Vec<Value> = Vec::new();
    let mut pending: Vec<(Term, Term)> = vec![(pattern, term)];
    let mut seen: FxHashSet<(Term, Term)> = FxHashSet::default();
    while let Some(pair) = pending.pop() {
        match pair {
            (Term::Formula(pattern), Term::Formula(formula)) => {
                if let Some(at) = position(pattern.unsigned().into()) {
                    values.push((at, formula.negated_if(pattern.is_negated()).into()));
                    continue;
                }
            }
            (Term::Program(pattern), Term::Program(program)) => {
                if let Some(at) = position(pattern.into()) {
                    values.push((at, program.into()));
                    continue;
                }
                if let Some(at) = terms.without_performer(pattern).and_then(|bare| position(bare.into())) {
                    values.push((at, terms.without_performer(program)?.into()));
                    continue;
                }
                if differ_as_actions(terms, pattern, program) {
                    return None;
                }
            }
            _ => return None,
        }
        if seen.insert(pair) {
            let [patterns, parts]: [Vec<Term>; 2] = [pair.0, pair.1].map(|whole| terms.children(whole));
            if patterns.len() != parts.len() {
                return None;
            }
            pending.extend(patterns.into_iter().zip(parts));
        }
    }
    Some(values)
}

/// Tells whether two programs differ in being an action, or in what no parameter can change of one.
fn differ_as_actions(terms: &Terms, one: Program, other: Program) -> bool {
    let differ = |(one, other): (&Argument, &Argument)| matches!(one, Argument::Name(_)) && one != other;
    match (terms.as_action(one), terms.as_action(other)) {
        (Some(one), Some(other)) => {
            (one.performer, one.name) != (other.performer, other.name)
                || one.arguments.iter().zip(&other.arguments).any(differ)
        }
        (one, other) => one.is_some() != other.is_some(),
    }
}

/// Lists every way to take one term from each range, the first range changing fastest.
pub fn tuples(ranges: &[Vec<Term>]) -> impl Iterator<Item = Vec<Term>> {
    let count: usize = ranges.iter().fold(1, |count, range| count.saturating_mul(range.len()));
    (0..count).map(|mut index| {
        let digit = |range: &Vec<Term>| {
            let term = range[index % range.len()];
            index /= range.len();
            term
        };
        ranges.iter().map(digit).collect()
    })
}

impl Terms {
    /// Tells whether `term` is an action or a `done`.
    pub fn is_name(&self, term: Term) -> bool {
        match term {
            Term::Formula(formula) => matches!(self.node(formula), Node::Done(_)),
            Term::Program(program) => self.is_primitive(program),
        }
    }

    /// Returns the same action by nobody, if `program` is an action.
    pub fn without_performer(&mut self, program: Program) -> Option<Program> {
        let action = Action { performer: None, ..self.as_action(program)?.clone() };
        Some(self.program(ProgramNode::Action(action)))
    }
}
