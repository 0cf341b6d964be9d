//! Writes a formula over the bits of one variable as a comparison of that variable.

use anml_kernel::{Formula, Node, Terms, Truths, deep};
use rustc_hash::FxHashMap;

use crate::variables::{Kind, Variable, Variables};

/// A variable with more values than this is written by its bits.
const MAX_VALUES: usize = 1 << 16;

pub(super) struct Values<'a> {
    terms: &'a Terms,
    variables: &'a Variables,
    known: FxHashMap<Formula, Option<usize>>,
}

impl<'a> Values<'a> {
    pub(super) fn new(terms: &'a Terms, variables: &'a Variables) -> Self {
        Self { terms, variables, known: FxHashMap::default() }
    }

    /// The variable with a range that is all that `formula` reads, if there is one.
    pub(super) fn only_variable(&mut self, formula: Formula) -> Option<usize> {
        let (formula, variables) = (formula.unsigned(), self.variables);
        if variables.all.is_empty() {
            return None;
        }
        let Node::And(operands) = self.terms.node(formula) else {
            let is_listed = |at: &usize| {
                variables.all[*at].kind != Kind::Boolean && variables.all[*at].values.len() <= MAX_VALUES
            };
            return variables.holding(formula).filter(is_listed);
        };
        if !self.known.contains_key(&formula) {
            let mut each = operands.iter().map(|&operand| deep(|| self.only_variable(operand)));
            let first: Option<usize> = each.next().flatten();
            let only: Option<usize> = first.filter(|_| each.all(|other| other == first));
            self.known.insert(formula, only);
        }
        self.known[&formula]
    }

    /// Writes the conjunction of `parts`, which read only that variable, or else its negation.
    pub(super) fn comparison(&self, variable: usize, parts: &[Formula], is_negated: bool) -> String {
        let variable @ Variable { name, kind, values, .. } = &self.variables.all[variable];
        let mut truths = Truths::default();
        let holds = |&code: &i64| {
            let literals: Vec<Formula> = variable.literals(code).collect();
            let bit =
                |bit: Formula| literals.iter().find(|it| it.unsigned() == bit).map(|it| !it.is_negated());
            truths.forget();
            parts.iter().all(|&part| truths.of(self.terms, part, &bit) == Some(true)) != is_negated
        };
        let (inside, outside): (Vec<i64>, Vec<i64>) = values.iter().copied().partition(holds);
        let spell = |code: i64| self.variables.spell(*kind, code.into());
        match (&inside[..], &outside[..]) {
            ([], _) => "false".to_owned(),
            (_, []) => "true".to_owned(),
            (&[only], _) => format!("{name} = {}", spell(only)),
            (_, &[only]) => format!("{name} != {}", spell(only)),
            (&[.., last], &[first, ..]) if *kind == Kind::Number && last < first => {
                format!("{name} <= {last}")
            }
            (&[first, ..], &[.., last]) if *kind == Kind::Number && last < first => {
                format!("{name} >= {first}")
            }
            _ => format!("{name} in {}", self.variables.spell_set(*kind, &inside)),
        }
    }
}
