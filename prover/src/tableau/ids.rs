//! The numbers by which the parts of a tableau refer to each other.

pub(super) type ContextId = u32;

pub(super) type WorldId = u32;
