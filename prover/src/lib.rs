//! Proof search for anml.
//!
//! Search may be wrong: every verdict here wraps the kernel's word. This crate knows nothing of
//! terminals. It is a part of `anml` and has no stable interface of its own.

pub mod agent;
mod benchmark;
mod budget;
mod cache;
pub mod certificate;
mod check;
mod countermodel;
mod derivation;
mod evidence;
mod portfolio;
mod protocol;
mod rewrite;
mod sat;
mod search;
mod tableau;
pub mod tactic;

pub use agent::{Account, Line, RangeError};
pub use benchmark::*;
pub use budget::{Budget, Gauges, Limits, ScriptFailure, Searched, Unknown};
pub use cache::SearchCache;
pub use check::{Counterexample, Report, Verdict, check, check_with_cache, clashing_axioms};
pub use countermodel::Countermodel;
pub use evidence::{Answered, Evidence, Witness};
pub use protocol::{Run, RunStep, protocol_warnings};
pub use rewrite::operands;
