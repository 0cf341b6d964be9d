//! Lowers `agent` blocks to the kernel's system of agents.

mod actions;
mod blocks;
mod commands;
mod readings;

pub(super) use actions::{describe_actions, finish_system};
pub(super) use blocks::declare_blocks;
pub(super) use commands::lower_commands;
