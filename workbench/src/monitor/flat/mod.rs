//! Checks messages that name their sender, receivers, performative and conversation.
//!
//! A log does not show the silent moves, or who plays which agent, so each conversation keeps every
//! reading that its messages allow. A message that leaves none is a violation.

mod account;
mod cast;
mod chunks;
mod conversation;
mod crowd;
mod delivery;
mod dominance;
mod entry;
mod frame;
mod mapping;
mod monitor;
mod numbering;
mod outlook;
mod people;
mod protocol;
mod reading;
mod readings;
mod roles;
mod sizes;
mod table;
mod tables;
mod threads;
mod vocabulary;

pub use mapping::{Mapping, Pin};
pub(super) use monitor::Monitor;
pub(super) use table::{Agent, Label, Operand, Table};
