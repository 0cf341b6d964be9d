//! What people do with theories and verdicts: explain, simulate, import, monitor, draw and report them.
//!
//! No verdict is made here. Files, the clock and the terminal belong to the caller. This crate is a part
//! of `anml` and has no stable interface of its own.

pub mod comparison;
pub mod diagram;
pub mod import;
pub mod library;
pub mod monitor;
mod parties;
pub mod phrases;
pub mod picture;
pub mod projection;
pub mod readable;
pub mod report;
mod resize;
pub mod responses;
pub mod simulation;
pub mod status;
mod truth;
mod wrapping;

pub use resize::Resizer;
