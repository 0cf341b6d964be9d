//! A message to one receiver, in the terms of its conversation.

use std::rc::Rc;

use anml_syntax::log::{Message, Name, Names};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::people::{Party, People};
use super::table::Word;
use super::vocabulary::{Parameter, Vocabulary};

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
    fn named(performative: &str, declining: Option<Word>) -> Option<Self> {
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

/// Splits a message by its receivers, and adds those whom it names to the people.
pub(super) fn deliveries(
    people: &mut People,
    message: &Message,
    word: Option<Word>,
    receivers: &[&str],
    vocabulary: &Vocabulary,
    ignores_case: bool,
) -> SmallVec<[Delivery; 1]> {
    let (is_acl, known): (bool, Party) = (message.slots.is_some(), people.len() as Party);
    let from: Party = people.party(&message.sender, ignores_case);
    let mut to: SmallVec<[Party; 1]> =
        receivers.iter().map(|name| people.party(name, ignores_case)).collect();
    if to.len() > 1 {
        to = IndexSet::<Party, FxBuildHasher>::from_iter(to).into_iter().collect();
    }
    let given = |(parameter, given): (&Parameter, &Option<Names>)| match given {
        Some(names) if parameter.names_agents => {
            let parties = names.iter().map(|name| people.mentioned(name, ignores_case));
            Given::Parties(IndexSet::<Party>::from_iter(parties).into_iter().collect())
        }
        Some(values) if parameter.is_needed || !parameter.is_content => {
            Given::Values(values.iter().map(Name::to_string).collect())
        }
        _ => Given::Nothing,
    };
    let arguments: Vec<Given> =
        vocabulary.parameters_of(word).iter().zip(&message.arguments).map(given).collect();
    let arguments: Option<Rc<Vec<Given>>> = (!arguments.is_empty()).then(|| Rc::new(arguments));
    let courtesy: Option<Courtesy> =
        is_acl.then(|| Courtesy::named(&message.performative, vocabulary.declining)).flatten();
    let delivery = |to: Party| {
        let fits = |courtesy: &Courtesy| match courtesy {
            _ if from >= known || to >= known => false,
            Courtesy::Cancel => from == 0,
            Courtesy::NotUnderstood => people.has_spoken(to),
            Courtesy::Inform | Courtesy::Failure(_) => true,
        };
        Delivery { word, from, to, arguments: arguments.clone(), courtesy: courtesy.filter(fits) }
    };
    to.into_iter().map(delivery).collect()
}
