//! A claim about every size, as the kernel and the search get it.

use std::fmt;

use anml_kernel::parametric::{Predicate, Predicates, Problem, Property};

#[derive(Clone, Debug)]
pub struct Lifted {
    pub predicates: Predicates,
    /// Its goal also says that no run errs, or needs more slots than the channels have.
    pub problem: Problem,
    pub group: String,
    pub parameter: String,
    /// The size of the group, less the value of the parameter.
    pub surplus: i64,
    pub slots: usize,
    /// A possible move needs a further slot.
    pub overflow: Predicate,
    /// For each constraint of fairness, the line that states it.
    pub lines: Vec<String>,
    /// What has a name. The bits come first, in order, and no two of those have the same text.
    pub words: Vec<Word>,
    /// There is one for each command.
    pub moves: Vec<MoveName>,
    pub hints: Hints,
    /// It says that the claim's premise never holds. Only a warning depends on it.
    pub vacuity: Option<Property>,
}

/// Why a claim cannot be put to the kernel for every size. It is a clause that starts in lower case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Obstacle(pub String);

impl fmt::Display for Obstacle {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

/// A predicate about some places, with how a user writes it.
#[derive(Clone, Debug)]
pub struct Word {
    pub predicate: Predicate,
    pub text: Phrase,
    /// How its negation is written, unless that is with `!`.
    pub denial: Option<Phrase>,
    /// It is a state or a part of one, and so worth trying in an invariant.
    pub is_feature: bool,
}

#[derive(Clone, Debug)]
pub struct MoveName {
    pub text: Phrase,
    /// For each gap, the parameter that fills it.
    pub parameters: Vec<u32>,
}

/// A text with a gap for each place, in order, between its pieces.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Phrase(pub Vec<String>);

impl Phrase {
    /// No name has this character.
    pub(super) const GAP: &str = "\0";

    pub(super) fn of(text: &str) -> Self {
        Self(text.split(Self::GAP).map(str::to_owned).collect())
    }

    pub fn arity(&self) -> usize {
        self.0.len() - 1
    }

    pub fn filled(&self, mut name: impl FnMut(usize) -> String) -> String {
        let rest = self.0[1..].iter().enumerate().map(|(place, piece)| name(place) + piece);
        self.0[0].clone() + &rest.collect::<String>()
    }
}

/// What the search may try first. No verdict depends on it.
#[derive(Clone, Debug, Default)]
pub struct Hints {
    pub invariants: Vec<Predicate>,
    pub ranks: Vec<Rank>,
}

/// Its levels are predicates about the same places, from the highest. It is one rank for each choice of those.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rank {
    pub levels: Vec<Predicate>,
}

impl Lifted {
    /// Returns the size of the group at a value of the parameter, unless the group is then empty or too large.
    pub fn group_size(&self, value: i64) -> Option<u32> {
        u32::try_from(value.checked_add(self.surplus)?).ok().filter(|&size| size > 0)
    }
}
