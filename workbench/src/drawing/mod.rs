//! Chooses the picture for a protocol, a counterexample or a log, and writes it in a format.

mod log;
mod picture;
mod protocol;

pub use log::{DrawnLog, LogDrawing};
pub use picture::{Format, Kind, Picture, counterexample_picture};
pub use protocol::ProtocolDrawing;
