//! One module for each command, and what they share.

mod batch;
pub mod check;
pub mod draw;
pub mod import;
pub mod monitor;
pub mod project;
pub mod prove;
pub mod repl;
pub mod responses;
mod role;
pub mod run;
pub mod simulate;
pub mod solve;
pub mod standard;
pub mod table;
pub mod tests;
pub mod verify;
pub mod why;
