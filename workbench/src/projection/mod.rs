//! What each agent of a protocol does by itself.

mod forms;
mod listing;
mod machine;
mod networked;
mod shared;
mod theory;

pub use forms::{machine_graph, machine_json, machine_table};
pub use listing::{Channels, listed_roles, roles_theory, unlisted};
pub use machine::RoleMachine;
pub use networked::{MAX_STATES, networked_machine, networked_roles};
pub use shared::{shared_machine, shared_roles};
