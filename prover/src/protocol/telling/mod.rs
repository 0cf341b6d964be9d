//! Puts the runs of a system, and what is wrong with them, in the user's terms.

mod account;
mod delay;
mod diagnosis;
mod errors;
mod fairness;
mod narrator;
mod races;
mod run;
mod traffic;
mod trials;

pub(super) use diagnosis::listed;
pub(super) use errors::run_error;
pub use errors::{MetHazard, met_hazards};
pub use narrator::Narrator;
pub(super) use run::describe;
pub use traffic::letters;
pub(super) use trials::describe_trial;
