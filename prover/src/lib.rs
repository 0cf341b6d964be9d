//! Proof search for anml.
//!
//! Search may be wrong: every verdict here wraps the kernel's word. This crate knows nothing of
//! terminals. It is a part of `anml` and has no stable interface of its own.

mod agent;
mod benchmark;
mod budget;
mod cache;
pub mod certificate;
mod check;
mod countermodel;
mod derivation;
pub mod diagram;
mod evidence;
pub mod monitor;
mod parties;
mod portfolio;
mod protocol;
pub mod readable;
mod resize;
mod rewrite;
mod sat;
mod search;
pub mod simulation;
mod tableau;
pub mod tactic;
mod truth;

pub use agent::{Account, Line, RangeError, agents_with_blocks, response_space, system_graph, system_run};
pub use benchmark::*;
pub use budget::{Limits, ScriptFailure, Unknown};
pub use cache::SearchCache;
pub use check::{Counterexample, Report, Verdict, check, check_with_cache, clashing_axioms};
pub use countermodel::Countermodel;
pub use evidence::Evidence;
pub use protocol::{Run, RunStep, protocol_warnings};
pub use resize::Resizer;
