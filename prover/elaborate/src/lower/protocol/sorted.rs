//! The instances of a protocol's rules, sorted by their form. Every state is still an atom here.

use anml_kernel::{Formula, Meaning, Program};
use anml_syntax::Span;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::ground::effects::Effect;
use crate::ground::mentions::ActionUse;
use crate::ground::protocol::{LabelledRules, MovePlaces};
use crate::typed::declarations::Rule;
use crate::typed::expressions::LabelId;

/// Its parts refer to a rule by its position in `rules`.
#[derive(Default)]
pub(super) struct SortedRules<'a> {
    /// The last is being read.
    pub(super) rules: Vec<&'a Rule>,
    pub(super) labelled: FxHashMap<LabelId, LabelledRules>,
    pub(super) meanings: Vec<Meaning>,
    /// By derived state.
    pub(super) definitions: IndexMap<Formula, Definition>,
    pub(super) implications: Vec<Implication>,
    pub(super) moves: Vec<WrittenMove>,
    pub(super) conditions: Vec<Condition>,
    /// Each has no value where a move that is possible has an argument out of range.
    pub(super) strays: Vec<Formula>,
    pub(super) silent: Vec<(Span, Program)>,
    /// The actions that invariants have boxes over.
    pub(super) boxed_actions: Vec<ActionUse>,
    /// With `reply` rules, the state that follows each message.
    pub(super) last_messages: Vec<LastMessage>,
}

impl SortedRules<'_> {
    pub(super) fn current(&self) -> usize {
        self.rules.len() - 1
    }

    pub(super) fn is_basic(&self, state: Formula) -> bool {
        !self.definitions.contains_key(&state)
    }

    /// The implications that put states below another. One about a derived state is only a condition.
    pub(super) fn nesting_implications(&self) -> impl Iterator<Item = &Implication> {
        self.implications.iter().filter(|implication| self.is_basic(implication.parent))
    }
}

/// How a state is derived.
pub(super) struct Definition {
    pub(super) formula: Formula,
    /// Its sub-states, by member.
    pub(super) members: Vec<Vec<Formula>>,
    pub(super) members_exclude: bool,
    pub(super) rule: usize,
    pub(super) span: Span,
}

/// `a | b -> p`
pub(super) struct Implication {
    pub(super) below: Vec<Formula>,
    pub(super) parent: Formula,
    pub(super) rule: usize,
}

/// An instance that is not a move, read literally.
pub(super) struct Condition {
    pub(super) rule: usize,
    pub(super) formula: Formula,
}

pub(super) struct WrittenMove {
    pub(super) rule: usize,
    pub(super) guard: Formula,
    pub(super) program: Program,
    pub(super) effect: Effect,
    /// It is the move for some values of the variables among its arguments.
    pub(super) is_case: bool,
    /// A move of a `reply` rule has no text of its own, so each of these is the whole rule.
    pub(super) places: MovePlaces,
}

pub(super) struct LastMessage {
    pub(super) message: Program,
    pub(super) state: Formula,
}
