//! The questions that the prover answers: a claim, the consistency of a theory, and a benchmark formula.

mod benchmark;
mod claim;
mod consistency;

pub use benchmark::*;
pub use claim::{check, check_with_cache};
pub use consistency::clashing_axioms;
