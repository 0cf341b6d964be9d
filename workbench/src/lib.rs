//! What people do with theories and verdicts: prove by hand, explain, simulate, import, monitor, draw and report them.
//!
//! No verdict is made here. Files, the clock and the terminal belong to the caller. This crate is a part
//! of `anml` and has no stable interface of its own.

pub mod assistant;
pub mod comparison;
mod components;
pub mod diagram;
pub mod document;
pub mod drawing;
pub mod files;
pub mod flags;
pub mod import;
pub mod library;
pub mod monitor;
mod parties;
mod partition;
pub mod phrases;
pub mod picture;
pub mod projection;
pub mod readable;
pub mod recording;
pub mod refusal;
pub mod report;
mod resize;
pub mod responses;
pub mod selection;
pub mod simulation;
pub mod status;
mod truth;
mod wrapping;
