//! A run as a user reads it: each move with its rule and the states that it changes.

use anml_kernel::{Formula, Program, Taken};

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
    /// No move is possible there.
    pub is_stuck: bool,
    /// Who waits for what there, and which rules are broken.
    pub diagnosis: Vec<String>,
}
