//! Proof search for anml.
//!
//! Search may be wrong: every verdict here wraps the kernel's word. This crate knows nothing of
//! terminals. It is a part of `anml` and has no stable interface of its own.

mod budget;
pub mod certificate;
mod check;
pub mod concise;
pub mod parametric;
mod protocol;
mod relation;
mod rewrite;
mod sampling;
mod sat;
mod search;
mod tableau;
pub mod tactic;
mod verdict;

pub use budget::{Budget, Gauges, Limits, SearchResult};
pub use check::*;
pub use protocol::{
    Explored, MetHazard, Narrator, SearchCache, explore, first_state_with, first_states, fitted, letters,
    met_hazards, protocol_warnings, with_safe_runs,
};
pub use rewrite::operands;
pub use verdict::{
    Account, Across, Answered, AtSize, Counterexample, Countermodel, Evidence, Fate, Implied, Induced,
    Letter, Line, Measure, Party, Reduced, Report, Run, RunError, RunStep, ScriptFailure, Shown, Size,
    Tested, Unknown, Verdict, Witness,
};
