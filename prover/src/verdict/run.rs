//! A run as a user reads it: each move with its rule and the states that it changes.

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RunStep {
    /// The position of the move among the protocol's moves.
    pub move_id: u32,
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
    /// The moves from the start to a state where the claim fails.
    pub steps: Vec<RunStep>,
    /// The further moves that falsify a box or lead to a loop.
    pub then: Vec<RunStep>,
    /// The moves that then repeat for ever, if that is the fault.
    pub repeats: Vec<RunStep>,
    /// The states that hold after all of these.
    pub last_states: Vec<String>,
    /// No move is possible there.
    pub is_stuck: bool,
    /// Who waits for what there, and which rules are broken.
    pub diagnosis: Vec<String>,
}
