//! The typed theory, which stands between the syntax trees and the kernel's terms.
//!
//! In it every name is a symbol, every expression has a sort, and definitions are expanded.
//! Quantifiers are still there. It is the same whichever command asks for it.

pub(crate) mod cutoff;
pub(crate) mod declarations;
pub(crate) mod evaluate;
pub(crate) mod expressions;
pub(crate) mod general;
pub(crate) mod parts;
pub(crate) mod ranges;
pub(crate) mod symbols;
pub(crate) mod value;
