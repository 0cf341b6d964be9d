//! Recorded messages, read as they arrive: FIPA ACL's string form, JSON Lines, and JSON-RPC.

mod acl;
mod batch;
mod fields;
mod flat;
mod json;
mod record;
mod rpc;
mod window;

pub use batch::{Batch, Form, read_batches};
pub use fields::{Field, Fields};
pub use json::Json;
pub use record::{BadRecord, Message, Name, Names, Slots};
pub use rpc::{Rpc, RpcRecords, directed_line, line_length};
