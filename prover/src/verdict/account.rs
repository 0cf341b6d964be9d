//! What a user is told of a system's runs.

use anml_kernel::Happening;

use super::run::RunStep;

/// A happening and the state that it leads to. A run is these, from a start.
pub type Stride = (Happening, Box<[u64]>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Line {
    Sentence(String),
    /// With its position in its run, where the start is 0.
    Step(usize, RunStep),
}

/// Why a claim about a system fails.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Account {
    /// The atoms that hold in the run.
    pub atoms: Vec<String>,
    pub lines: Vec<Line>,
    /// What `on start` does.
    pub start: RunStep,
    /// What holds where the claim fails.
    pub end: Vec<String>,
    /// The run from its start, and the loop that may follow. Empty unless all the agents take part.
    pub strides: [Vec<Stride>; 2],
    /// The deed of each step of the run, what follows and the loop.
    pub deeds: Vec<usize>,
}

/// A variable leaves its range.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RangeError {
    /// One line, with the place of the command.
    pub message: String,
    pub help: String,
    /// The run that gets there.
    pub lines: Vec<Line>,
}
