//! What users and their tools read.

pub mod changes;
pub mod columns;
pub mod conversations;
pub mod counterexample;
pub mod errors;
pub mod grid;
pub mod json;
pub mod junit;
pub mod latex;
pub mod markup;
pub mod printable;
pub mod proof;
mod reporter;
pub mod table;
pub mod text;

pub use reporter::Reporter;
