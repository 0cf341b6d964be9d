//! Checks the JSON-RPC traffic of MCP and A2A.
//!
//! A reader finds the session, the request and the task that a message is about, and says which moves of the theory it is.
//! Whether those are possible is for the theory alone.

mod a2a;
mod ledger;
mod mcp;
mod monitor;
mod payload;
mod records;
mod rules;
mod streams;
mod trial;

pub(super) use monitor::Monitor;
pub use monitor::Wire;
