//! Turns the trees of `anml-syntax` into a theory of `anml-kernel`, with the names and places that
//! explain it.
//!
//! The passes are `load` (text to trees), `resolve` (trees to a `typed` theory, by way of `names` and
//! `sorts`), `lower` (that to the kernel's problem, by way of `ground`), and `systems` (a protocol with its agents
//! to one system, when a claim needs it).
//!
//! This crate is trusted for what a claim says, though not for whether it is true. It does no I/O and
//! no search. It is a part of `anml` and has no stable interface of its own.

pub mod benchmark;
pub mod cast;
pub mod fairness;
mod fault;
mod fold;
mod ground;
pub mod hazard;
mod input;
mod load;
mod lower;
mod meter;
mod names;
pub mod network;
pub mod notation;
pub mod number;
pub mod parametric;
pub mod print;
pub mod properties;
mod read;
mod reduction;
mod resolve;
pub mod roles;
pub mod sample;
pub mod script;
mod sizes;
mod sorts;
pub mod statechart;
mod symmetry;
pub mod systems;
mod text;
mod theory;
mod typed;
pub mod variables;
mod warning;

pub use input::{Allowance, BadInput, FileSource, Gauges, Library, NoFiles, Options, Origin};
pub use names::builtin::built_in_names;
pub use read::{
    Resized, Unread, read_at_size, read_comparison, read_for_every_size, read_formula, read_reduced,
    read_sample, read_session, read_target, read_theory,
};
pub use reduction::Strength;
pub use sizes::{Param, Sizes};
pub use theory::{
    Act, ActPair, Caution, Claim, Comparison, Goal, Group, Implications, Inferred, Instance, Labels, Lemma,
    Listing, SessionNames, Theory, Timing, is_selected,
};
pub use warning::Warning;
