//! What the kernel accepted for every size of a group, or for one that is not the theory's own.

use std::sync::Arc;

use anml_elaborate::Resized;
use anml_elaborate::parametric::{Lifted, Rank};
use anml_kernel::parametric::{Argument, Inference};

use super::evidence::Evidence;

/// A proof for every group of at least some size.
#[derive(Clone, Debug)]
pub struct Induced {
    pub lifted: Lifted,
    pub least: u32,
    pub argument: Argument,
    pub refutations: Vec<Vec<Inference>>,
    /// For each location, what its cuts are made of. A certificate does not keep these.
    pub measures: Vec<Vec<Measure>>,
}

/// One part of the reason why a cycle ends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Measure {
    pub rank: Rank,
    /// A constraint of fairness forces a move that lowers it, or that leaves the cycle.
    pub helpful: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct AtSize {
    /// It is the value of the parameter.
    pub size: i64,
    pub shown: Shown,
}

#[derive(Clone, Debug)]
pub enum Shown {
    /// The kernel listed the states up to the order of the members, with so many slots in each channel.
    ByOrbits { slots: usize },
    /// There is no evidence if it came from a certificate, or if the claim is missing at that size.
    InTheory(Arc<Resized>, Option<Box<Evidence>>),
}

impl Induced {
    /// Lists the lines of fairness that it counts on.
    pub fn fairness(&self) -> Vec<String> {
        let cuts = self.argument.reasons.iter().flat_map(|reason| &reason.cuts);
        let mut helpful: Vec<usize> = cuts.filter_map(|cut| cut.helpful).collect();
        helpful.sort_unstable();
        let mut lines: Vec<String> = helpful.into_iter().map(|at| self.lifted.lines[at].clone()).collect();
        lines.dedup();
        lines
    }

    /// Tells whether it is about this value of the parameter. Then it is about all that are larger.
    pub fn covers(&self, size: i64) -> bool {
        size.saturating_add(self.lifted.surplus) >= self.least.into()
    }
}
