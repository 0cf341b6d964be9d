//! Verdicts, which only this crate can make.

use std::collections::BTreeSet;

use crate::terms::Formula;

/// A law is an axiom or a schema, named by its position in the theory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Law {
    Axiom(usize),
    Schema(usize),
}

/// A verdict counts as evidence only for the theory that gave it, and only in the terms that it used.
/// Both are identified by their tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Origin {
    pub(crate) theory: u64,
    pub(crate) terms: u64,
}

/// The kernel has checked that a formula holds in every world of every model of a theory, or in every
/// reachable state of a protocol or a system.
#[derive(Clone, Debug)]
pub struct Proved {
    pub(crate) goal: Formula,
    /// A verdict on reachable states has none, so it cannot pass for a verdict on all models.
    pub(crate) origin: Option<Origin>,
    pub(crate) laws: BTreeSet<Law>,
}

impl Proved {
    pub fn goal(&self) -> Formula {
        self.goal
    }

    /// Returns the laws that the proof cites.
    pub fn laws(&self) -> &BTreeSet<Law> {
        &self.laws
    }
}

/// The kernel has checked that a formula fails in a model of a theory, or in a reachable state of a
/// protocol or a system.
#[derive(Clone, Debug)]
pub struct Refuted {
    pub(crate) goal: Formula,
    /// A verdict on reachable states has none.
    pub(crate) origin: Option<Origin>,
}

impl Refuted {
    pub fn goal(&self) -> Formula {
        self.goal
    }
}
