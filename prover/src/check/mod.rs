//! The questions that the prover answers: a claim, the consistency of a theory, and a benchmark formula.

mod benchmark;
mod claim;
mod consistency;
mod entry;
mod general;
mod meanings;
mod probes;
mod range;
mod reduced;
mod sizes;

pub use benchmark::*;
pub use consistency::clashing_axioms;
pub use entry::{check, check_with_cache};
pub(crate) use general::{MAX_SLOTS, prove_by_orbits};
pub use probes::message_warnings;
pub(crate) use reduced::{Gathered, verdict_of};
