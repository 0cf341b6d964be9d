//! The questions that the prover answers: a claim, the consistency of a theory, and a benchmark formula.

mod benchmark;
mod claim;
mod consistency;
mod probes;

pub use benchmark::*;
pub use claim::{check, check_with_cache};
pub use consistency::clashing_axioms;
pub use probes::message_warnings;
