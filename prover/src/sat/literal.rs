//! Literals, packed as a variable and a sign.

use std::ops::Not;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Lit(pub(super) u32);

impl Lit {
    pub(crate) fn positive(variable: usize) -> Self {
        Self(2 * variable as u32)
    }

    pub(crate) fn variable(self) -> usize {
        self.index() / 2
    }

    /// Returns a dense number below twice the count of variables.
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }

    pub(crate) fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    pub(crate) fn negated_if(self, negate: bool) -> Self {
        Self(self.0 ^ u32::from(negate))
    }
}

impl Not for Lit {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}
