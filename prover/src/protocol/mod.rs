//! Decides claims about a system: a protocol, with or without agents.

mod adviser;
mod bad_prefix;
mod decompose;
mod engine;
mod explain;
mod explicit;
mod failure;
mod first_states;
mod growth;
mod heights;
mod lasso;
mod lints;
mod meanings;
mod needs;
mod properties;
mod safety;
mod scheduler;
mod sequences;
mod simulator;
mod stretch;
mod survey;
mod suspects;
mod sweep;
mod symbolic;
mod telling;
#[cfg(test)]
mod tests;
mod trace;

pub(crate) use adviser::Adviser;
pub(crate) use engine::{Engine, Fault};
pub use explicit::Explored;
pub use failure::fitted;
pub use lints::protocol_warnings;
pub(crate) use needs::{Needs, stated_fairness};
pub(crate) use properties::Properties;
pub(crate) use safety::{Extent, Fit, is_cut_short, require_values};
pub use safety::{SearchCache, with_safe_runs};
pub(crate) use sequences::{Sequences, at_most_one};
pub use survey::{explore, first_state_with, first_states};
pub(crate) use symbolic::{Eventually, Given, Means, Peeled, Peeling, TailArgument, as_eventually};
pub use telling::{MetHazard, Narrator, letters, met_hazards};
