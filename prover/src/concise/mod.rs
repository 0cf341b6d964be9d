//! Short ways to write what is said of many members or states. No verdict depends on them.

pub mod alike;
mod condenser;

pub use condenser::{CONDENSED, Condenser};
