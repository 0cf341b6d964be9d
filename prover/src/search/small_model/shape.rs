//! The kinds of model that are looked for, in the order of their promise.

use anml_kernel::World;

/// The worlds of a model stand in a ring, and an action leads at most so many places on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::search) struct Shape {
    pub(super) size: World,
    reach: World,
    /// The actions that the model does not list happen too.
    pub(super) has_unlisted_actions: bool,
}

impl Shape {
    /// Every model of up to this size has one of the shapes.
    pub(in crate::search) const COMPLETE_UP_TO: World = 6;

    /// Showing that there is no model of five or six worlds can take far longer than finding a roomy one. A
    /// short reach spares the solver the choice of where each message of a talk leads.
    pub(in crate::search) const ALL: [Self; 10] = [
        Self::any(1),
        Self::any(2),
        Self::any(3),
        Self::any(4),
        Self::ring(11, 1),
        Self::any(6),
        Self::ring(12, 3),
        Self::ring(16, 1),
        Self::any(5),
        Self::any(14),
    ];

    /// Returns the shape of every model of this size.
    pub(in crate::search) const fn any(size: World) -> Self {
        Self::ring(size, size)
    }

    const fn ring(size: World, reach: World) -> Self {
        Self { size, reach, has_unlisted_actions: false }
    }

    pub(in crate::search) fn with_unlisted_actions(self) -> Self {
        Self { has_unlisted_actions: true, ..self }
    }

    pub(in crate::search) fn is_small(self) -> bool {
        self.size <= Self::COMPLETE_UP_TO && !self.has_unlisted_actions
    }

    /// Lists the worlds that an action may lead to from `world`.
    pub(super) fn targets(self, world: World) -> impl Iterator<Item = World> {
        (0..self.size).filter(move |to| (to + self.size - world - 1) % self.size < self.reach)
    }
}
