//! A run as a user reads it: each move with its rule and the states that it changes.

use anml_kernel::{Formula, Program, Symbol, Taken};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RunStep {
    pub taken: Taken,
    /// Only the start has none.
    pub program: Option<Program>,
    pub action: String,
    /// Where the move is written.
    pub source: String,
    /// The states that the move switches on, and off.
    pub entered: Vec<String>,
    pub left: Vec<String>,
    /// What else it changes.
    pub notes: Vec<String>,
    /// In a system of agents, the protocol did not offer the action.
    pub is_illegal: bool,
}

/// One copy of a message on its way. A step is counted from 0, through all the parts of its run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Letter {
    pub message: Program,
    pub from: Symbol,
    pub to: Symbol,
    pub sent: usize,
    /// That step is a duplication.
    pub is_duplicate: bool,
    pub fate: Fate,
    /// The diagnosis names it.
    pub is_blamed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Received(usize),
    Lost(usize),
    InFlight,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Run {
    /// The atoms that hold at first, sorted, of those that need not.
    pub holding: Vec<Formula>,
    /// The moves from the start to a state where the claim fails.
    pub steps: Vec<RunStep>,
    /// The further moves that falsify a box or lead to a loop.
    pub then: Vec<RunStep>,
    /// The moves that then repeat for ever, if that is the fault.
    pub repeats: Vec<RunStep>,
    /// If these moves make the claim false whatever follows: a fair run that starts with them.
    pub whole: Option<Box<Run>>,
    /// What holds after each of these, unless that is too much to list.
    pub states: Option<Vec<Vec<String>>>,
    /// The states that hold after all of these.
    pub last_states: Vec<String>,
    /// The values of the variables there.
    pub last_values: Vec<String>,
    /// The messages that are in the channels there.
    pub last_in_flight: Vec<String>,
    /// Each copy of a message that goes into a channel, in order.
    pub letters: Vec<Letter>,
    /// The sentences of the diagnosis or the account that are about those.
    pub races: Vec<String>,
    /// No move is possible there.
    pub is_stuck: bool,
    /// Who waits for what there, and which rules are broken.
    pub diagnosis: Vec<String>,
}
