//! A message to one receiver, in the terms of its conversation.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::people::Party;
use super::table::Word;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Given {
    Nothing,
    Parties(Vec<Party>),
    Values(Vec<String>),
}

/// What a message may be in every FIPA protocol, beside what the rules make of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Courtesy {
    /// The initiator asks its partner to stop.
    Cancel,
    /// It answers that the partner has stopped, or cannot.
    Inform,
    /// JADE also takes it for an answer to a call. It is then read as this word, which declines.
    Failure(Option<Word>),
    NotUnderstood,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Delivery {
    /// There is none if the protocol has no such action.
    pub(super) word: Option<Word>,
    pub(super) from: Party,
    pub(super) to: Party,
    pub(super) arguments: Option<Rc<Vec<Given>>>,
    pub(super) courtesy: Option<Courtesy>,
}

impl Courtesy {
    pub(super) fn named(performative: &str, declining: Option<Word>) -> Option<Self> {
        let all: [(&str, Self); 4] = [
            ("cancel", Self::Cancel),
            ("inform", Self::Inform),
            ("failure", Self::Failure(declining)),
            ("not-understood", Self::NotUnderstood),
        ];
        all.into_iter().find(|it| it.0.eq_ignore_ascii_case(performative)).map(|it| it.1)
    }
}

impl Delivery {
    /// Tells whether both may be parts of one move.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        (self.word, self.from, &self.arguments) == (other.word, other.from, &other.arguments)
    }
}
