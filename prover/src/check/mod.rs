//! The questions that the prover answers: a claim, the consistency of a theory, and a benchmark formula.

mod benchmark;
mod claim;
mod consistency;
mod general;
mod probes;
mod range;
mod sizes;

pub use benchmark::*;
pub use consistency::clashing_axioms;
pub(crate) use general::{MAX_SLOTS, prove_by_orbits};
pub use probes::message_warnings;
pub use sizes::{check, check_with_cache};
