//! Proofs about a protocol by invariants and ranks: the tactics, and the search for what to give them.

mod advice;
mod aim;
mod argument;
mod blame;
mod cubes;
mod fair_rank;
mod induction;
mod invariant;
mod known;
mod rank;
mod rankings;
mod shorten;
mod spelling;
mod strengthen;
mod task;
#[cfg(test)]
mod tests;
mod way;

pub(super) use advice::Advised;
pub use argument::{Argument, argue};
pub use spelling::ranking_text;
