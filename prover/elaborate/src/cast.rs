//! The names and places of the parts of a system of agents.

use anml_kernel::Formula;
use anml_syntax::Span;
use rustc_hash::FxHashMap;

use crate::warning::Warning;

/// The names and places of what the kernel knows by position.
#[derive(Clone, Debug, Default)]
pub struct Cast {
    pub variables: Vec<NamedVariable>,
    /// By command: where it was written.
    pub commands: Vec<Span>,
    /// The place and the text of each of those.
    pub sources: FxHashMap<Span, (String, String)>,
    /// By instance of a `reply` rule: its rule in the statechart.
    pub replies: Vec<usize>,
    /// What to say where a formula fails.
    pub remarks: FxHashMap<Formula, Remark>,
    pub warnings: Vec<Warning>,
}

/// A remark is a sentence for the user about a formula that fails.
#[derive(Clone, Debug)]
pub struct Remark {
    pub kind: RemarkKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RemarkKind {
    /// An action can happen although its FP fails. That is about the state before the action.
    Insincere,
    /// An obligation is left open, which already says what never happens.
    Obligation,
    /// No run reaches a target. That is about all runs, so no state shows it.
    Unreachable,
    Other,
}

#[derive(Clone, Debug)]
pub struct NamedVariable {
    pub name: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Switch,
    Number,
    /// By order of declaration.
    Agent,
}

impl Kind {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Switch => "a truth value",
            Self::Number => "a number",
            Self::Agent => "an agent",
        }
    }
}
