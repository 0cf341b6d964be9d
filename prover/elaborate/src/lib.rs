//! Turns the trees of `anml-syntax` into a theory of `anml-kernel`, with the names and places that
//! explain it.
//!
//! The passes are `load` (text to trees), `resolve` (trees to a `typed` theory, by way of `names` and
//! `sorts`), and `lower` (that to the kernel's problem, by way of `ground`).
//!
//! This crate is trusted for what a claim says, though not for whether it is true. It does no I/O and
//! no search. It is a part of `anml` and has no stable interface of its own.

pub mod benchmark;
pub mod cast;
mod fault;
mod ground;
mod input;
mod load;
mod lower;
mod meter;
mod names;
pub mod notation;
pub mod print;
mod read;
mod resolve;
pub mod script;
mod sorts;
pub mod statechart;
mod theory;
mod typed;
mod warning;

pub use input::{BadInput, FileSource, Library, NoFiles, Options, Origin};
pub use names::builtin::built_in_names;
pub use read::{read_comparison, read_formula, read_session, read_target, read_theory};
pub use theory::{
    Act, ActPair, Caution, Claim, Comparison, Goal, Group, Implications, Inferred, Instance, Labels, Lemma,
    SessionNames, Theory, is_selected,
};
pub use warning::Warning;
