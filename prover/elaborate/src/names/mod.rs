//! Which name means what where: the declarations that each file sees, and the binding of each use.

pub(crate) mod bind;
pub(crate) mod builtin;
mod help;
pub(crate) mod infer;
pub(crate) mod scope;
pub(crate) mod table;
pub(crate) mod visibility;
