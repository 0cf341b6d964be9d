//! A theory's variables, and the bits that hold them.

use std::sync::Arc;

use anml_kernel::{Formula, Terms, Write};
use rustc_hash::FxHashMap;

use crate::number::{Number, spell_at_least};

#[derive(Clone, Debug, Default)]
pub struct Variables {
    pub all: Vec<Variable>,
    /// The position of the variable that each bit belongs to.
    pub(crate) of_bit: FxHashMap<Formula, usize>,
    /// The names of the agents and of the words, by their codes.
    pub(crate) agents: Vec<String>,
    pub(crate) words: Vec<String>,
}

/// Whatever its kind, a variable holds a number: the code of its value.
#[derive(Clone, Debug)]
pub struct Variable {
    /// With its owner and its arguments, as in `M.score(c1)`.
    pub name: String,
    pub kind: Kind,
    pub number: Number,
    /// The codes in its range, in order.
    pub values: Arc<[i64]>,
    pub start: i64,
    /// Its declaration says so.
    pub(crate) is_start_given: bool,
    /// One that belongs to no block is the protocol's.
    pub block: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Boolean,
    Number,
    Agent,
    Word,
}

/// A variable, by its position, takes the value that a number has before the step.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Assignment {
    pub(crate) variable: usize,
    pub(crate) value: Number,
}

impl Kind {
    pub(crate) fn describe(self) -> &'static str {
        match self {
            Self::Boolean => "a truth value",
            Self::Number => "a number",
            Self::Agent => "an agent",
            Self::Word => "a word",
        }
    }
}

impl Variable {
    /// The writes that give it a value, which must be in range.
    pub(crate) fn writes(&self, terms: &mut Terms, value: &Number) -> Vec<Write> {
        let values: Vec<Formula> = value.bits_above(terms, self.number.least, self.number.bits.len());
        self.number.bits.iter().zip(values).map(|(&bit, value)| Write { bit, value }).collect()
    }

    /// The literals that hold of its bits where it has this code.
    pub fn literals(&self, code: i64) -> impl Iterator<Item = Formula> {
        let distance: i128 = i128::from(code) - self.number.least;
        self.number.bits.iter().enumerate().map(move |(at, bit)| bit.negated_if(distance >> at & 1 == 0))
    }

    /// Says that its bits spell a value in its range. Every other formula takes that for granted.
    pub fn is_in_range(&self, terms: &mut Terms) -> Formula {
        let fits: Formula =
            !spell_at_least(terms, &self.number.bits, self.number.most - self.number.least + 1);
        let is_listed: Formula = self.number.is_among(terms, &self.values);
        terms.all([fits, is_listed])
    }
}

impl Variables {
    /// Returns the position of the variable that has this bit.
    pub fn holding(&self, bit: Formula) -> Option<usize> {
        self.of_bit.get(&bit).copied()
    }

    pub fn spell(&self, kind: Kind, code: i128) -> String {
        let named = |names: &[String]| usize::try_from(code).ok().and_then(|at| names.get(at)).cloned();
        let name: Option<String> = match kind {
            Kind::Boolean => Some((code == 1).to_string()),
            Kind::Number => None,
            Kind::Agent => named(&self.agents),
            Kind::Word => named(&self.words),
        };
        name.unwrap_or_else(|| code.to_string())
    }

    /// Writes some codes, which are in order, as a range or a set.
    pub fn spell_set(&self, kind: Kind, codes: &[i64]) -> String {
        match *codes {
            [first, .., last] if kind == Kind::Number && last.abs_diff(first) < codes.len() as u64 => {
                format!("{first}..{last}")
            }
            _ => format!(
                "{{{}}}",
                Vec::from_iter(codes.iter().map(|&code| self.spell(kind, code.into()))).join(", ")
            ),
        }
    }

    /// Writes that a variable has the value that it has where just some bits hold, as in `x = 3`.
    pub fn setting(&self, variable: &Variable, holds: impl FnMut(Formula) -> bool) -> String {
        format!("{} = {}", variable.name, self.spell(variable.kind, variable.number.value(holds)))
    }

    /// The same for a list of what holds, in which a Boolean is just named, and only if it is true.
    pub fn listed_setting(&self, variable: &Variable, holds: impl FnMut(Formula) -> bool) -> Option<String> {
        match variable.kind {
            Kind::Boolean => (variable.number.value(holds) == 1).then(|| variable.name.clone()),
            _ => Some(self.setting(variable, holds)),
        }
    }

    /// The literals that hold at first of the variables of one block, or of the protocol's.
    pub(crate) fn first_literals(
        &self,
        is_wanted: impl Fn(Option<usize>) -> bool,
    ) -> impl Iterator<Item = Formula> {
        let wanted = self.all.iter().filter(move |variable| is_wanted(variable.block));
        wanted.flat_map(|variable| variable.literals(variable.start))
    }
}
