//! Proof search for anml.
//!
//! Search may be wrong: every verdict here wraps the kernel's word. This crate knows nothing of
//! terminals. It is a part of `anml` and has no stable interface of its own.

pub mod agent;
mod budget;
pub mod certificate;
mod check;
pub mod concise;
mod protocol;
mod rewrite;
mod sat;
mod search;
mod tableau;
pub mod tactic;
mod verdict;

pub use agent::SearchCache;
pub use budget::{Budget, Gauges, Limits, SearchResult};
pub use check::*;
pub use protocol::protocol_warnings;
pub use rewrite::operands;
pub use verdict::{
    Account, Answered, Counterexample, Countermodel, Evidence, Line, RangeError, Report, Run, RunStep,
    ScriptFailure, TraceStep, Unknown, Valuation, Valuations, Verdict, Witness,
};
