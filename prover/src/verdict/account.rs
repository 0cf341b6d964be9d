//! What a user is told of a system's runs.

use super::run::RunStep;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Line {
    Sentence(String),
    /// A step has its position in its run, where the start is 0.
    Step(usize, RunStep),
}

/// An account says why a claim about a system fails.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Account {
    /// These atoms hold in the run.
    pub atoms: Vec<String>,
    pub lines: Vec<Line>,
    /// This is what `on start` does.
    pub start: RunStep,
    /// This is what holds where the claim fails.
    pub end: Vec<String>,
    /// The run is none of the whole system, but one that tests a property.
    pub is_of_trial: bool,
}

/// A run takes a variable out of its range, gives it two values, or reads a term that has none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunError {
    /// The message is one line, with the place of the rule or the command.
    pub message: String,
    pub help: String,
    /// These lines tell the run that gets there.
    pub lines: Vec<Line>,
}
