//! Walks a system one move at a time.

mod run;
mod walk;

pub use run::Simulation;
pub use walk::{Reply, Walk, not_a_run, outlook, remarks, start_simulation};
