//! The value of an expression in one state. `None` stands for undefined.

use std::collections::{BTreeMap, BTreeSet};

use super::channels::Channels;
use super::system::Expr::{self, Number, Truth};
use super::system::System;

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct State {
    /// Of the atoms, the basic states and the variables.
    pub values: BTreeMap<Expr, Expr>,
    pub due: BTreeSet<Expr>,
    pub done: BTreeSet<Expr>,
    pub channels: Channels,
}

impl State {
    pub fn truth(&self, system: &System, formula: &Expr) -> Option<bool> {
        match self.value(system, formula)? {
            Truth(truth) => Some(truth),
            other => panic!("{formula} is {other}, which is not a truth value"),
        }
    }

    fn number(&self, system: &System, term: &Expr) -> Option<i64> {
        match self.value(system, term)? {
            Number(number) => Some(number),
            other => panic!("{term} is {other}, which is not a number"),
        }
    }

    /// Evaluates the arguments of an action or the index of a variable.
    pub fn ground(&self, system: &System, expr: &Expr) -> Option<Expr> {
        let (head, operands) = expr.parts();
        let values: Option<Vec<Expr>> = operands.iter().map(|operand| self.value(system, operand)).collect();
        Some(Expr::apply(head, values?))
    }

    pub fn value(&self, system: &System, expr: &Expr) -> Option<Expr> {
        let truth = |formula| self.truth(system, formula);
        let number = |term| self.number(system, term);
        let count = |formulas: &[Expr]| -> Option<i64> {
            formulas.iter().map(|formula| self.truth(system, formula).map(i64::from)).sum()
        };
        Some(match expr.parts() {
            ("{}", [only]) => only.clone(),
            ("" | "{}", _) => expr.clone(),
            ("!", [a]) => Truth(!truth(a)?),
            ("&", all) => Truth(!any(all.iter().map(|a| Some(!truth(a)?)))?),
            ("|", all) => Truth(any(all.iter().map(truth))?),
            ("->", [a, b]) => Truth(any([truth(a).map(|a| !a), truth(b)])?),
            ("one-of", all) => Truth(count(all)? == 1),
            ("=" | "<->", [a, b]) => Truth(self.value(system, a)? == self.value(system, b)?),
            ("!=", [a, b]) => Truth(self.value(system, a)? != self.value(system, b)?),
            ("<", [a, b]) => Truth(number(a)? < number(b)?),
            ("<=", [a, b]) => Truth(number(a)? <= number(b)?),
            (">", [a, b]) => Truth(number(a)? > number(b)?),
            (">=", [a, b]) => Truth(number(a)? >= number(b)?),
            ("+", [a, b]) => Number(number(a)? + number(b)?),
            ("-", [a, b]) => Number(number(a)? - number(b)?),
            ("×" | "times", [a, b]) => Number(number(a)? * number(b)?),
            ("/", [a, b]) => Number(quotient(number(a)?, number(b)?)?),
            ("%", [a, b]) => Number(number(a)? - number(b)? * quotient(number(a)?, number(b)?)?),
            ("count", all) => Number(count(all)?),
            ("size", [group]) => Number(group.parts().1.len() as i64),
            ("start", []) => Truth(
                self.channels.queues.is_empty()
                    && system
                        .first
                        .iter()
                        .all(|(name, first)| name.owner().is_some() || self.values[name] == *first),
            ),
            ("in-flight", []) => Truth(!self.channels.queues.is_empty()),
            ("in-flight", [message]) => Truth(self.channels.has(message)),
            ("due", [action]) => Truth(self.due.contains(&self.ground(system, action)?)),
            ("done", [action]) => Truth(self.done.contains(&self.ground(system, action)?)),
            ("legal", [action]) => Truth(self.offers(system, &self.ground(system, action)?)),
            (_, indexes) => {
                let name = self.ground(system, expr)?;
                match (self.values.get(&name), system.derived.get(&name)) {
                    (Some(value), _) => value.clone(),
                    (_, Some(meaning)) if meaning.parts().0 == "one-of" => {
                        Truth(count(meaning.parts().1)? > 0)
                    }
                    (_, Some(meaning)) => self.value(system, meaning)?,
                    // An agent, a word or a message stands for itself.
                    _ if indexes.is_empty() || !system.links.is_empty() => name,
                    _ => return None,
                }
            }
        })
    }

    pub fn offers(&self, system: &System, action: &Expr) -> bool {
        system.moves.iter().any(|a_move| {
            self.ground(system, &a_move.action).as_ref() == Some(action)
                && self.truth(system, &a_move.guard) == Some(true)
        })
    }
}

/// The disjunction of strong Kleene logic.
fn any(truths: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let mut result = Some(false);
    for truth in truths {
        match truth {
            Some(true) => return truth,
            Some(false) => {}
            None => result = None,
        }
    }
    result
}

fn quotient(dividend: i64, divisor: i64) -> Option<i64> {
    (divisor != 0).then(|| (dividend as f64 / divisor as f64).floor() as i64)
}
