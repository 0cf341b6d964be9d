//! Turns the trees of `anml-syntax` into a theory of `anml-kernel`, with the names and places that
//! explain it.
//!
//! This crate is trusted for what a claim says, though not for whether it is true. It does no I/O and
//! no search. It is a part of `anml` and has no stable interface of its own.

pub mod benchmark;
pub mod cast;
mod elaborate;
mod input;
pub mod notation;
pub mod print;
pub mod script;
pub mod statechart;
mod theory;
mod warning;

pub use elaborate::{built_in_names, read_formula, read_session, read_target, read_theory};
pub use input::{BadInput, FileSource, Library, NoFiles, Options, Origin};
pub use theory::{Act, Caution, Claim, Goal, Group, Inferred, Labels, SessionNames, Theory, is_selected};
pub use warning::Warning;
