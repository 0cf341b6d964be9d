//! What a user is told of a system's runs.

use anml_kernel::Event;

use super::run::RunStep;

/// A run is a list of these, from its start. Each is an event and the state that it leads to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TraceStep {
    pub event: Event,
    pub state: Box<[u64]>,
}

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
    /// This is the run from its start up to any loop. It is empty unless all the agents take part.
    pub run: Vec<TraceStep>,
    /// This loop may follow that run.
    pub repeats: Vec<TraceStep>,
    /// Each step of the run and of its loop has its action, as a position among the system's.
    pub actions: Vec<usize>,
}

/// A variable leaves its range.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RangeError {
    /// The message is one line, with the place of the command.
    pub message: String,
    pub help: String,
    /// These lines tell the run that gets there.
    pub lines: Vec<Line>,
}
