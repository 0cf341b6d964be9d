//! What the grounder holds of values that depend on the state.

use std::sync::Arc;

use anml_kernel::Formula;
use anml_syntax::Span;

use super::mentions::Mentions;
use crate::number::Number;
use crate::typed::value::Member;
use crate::variables::{Assignment, Kind};

/// One value that may depend on the state.
#[derive(Clone)]
pub(super) struct Quantity {
    pub(super) kind: Kind,
    pub(super) number: Number,
    /// The codes that it may have, in order, unless those are all within its bounds.
    pub(super) codes: Option<Arc<[i64]>>,
    /// This has no value where the quantity has none, and is false elsewhere; see `undefined`.
    pub(super) undefined: Formula,
    /// As it is written, with the values of bound variables put in.
    pub(super) text: String,
}

/// An assignment whose value is not lowered yet.
#[derive(Clone)]
pub(crate) struct WrittenAssignment {
    pub(crate) assignment: Assignment,
    /// This has no value where the assigned one has none.
    pub(crate) undefined: Formula,
    /// The place of the value.
    pub(crate) span: Span,
}

/// The values that are assumed, and the quantity that has just been found to need one.
#[derive(Default)]
pub(super) struct Assumptions {
    pub(super) values: Vec<(Number, Member)>,
    pub(super) wanted: Option<(Quantity, Mentions)>,
}

impl Assumptions {
    pub(super) fn is_empty(&self) -> bool {
        self.values.is_empty()
    }
}
