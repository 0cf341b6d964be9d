//! Proves a claim for every size of a group.
//!
//! States of small groups suggest invariants and rankings. A SAT solver tries those on all the states of a few sizes,
//! reachable or not. What stands is then proved for every size, by reasoning about finitely many members.

mod features;
mod finite;
mod induction;
mod plans;
mod ranking;
mod refuter;
mod samples;
mod search;
mod spelling;
mod views;

pub use search::{Attempt, for_reading, prove};
pub use spelling::Speller;
