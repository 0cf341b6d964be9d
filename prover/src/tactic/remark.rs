//! What a tactic has to say of a lemma, for those who read the proof.

use anml_kernel::Formula;
use rustc_hash::FxHashMap;

/// What a ranking shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Liveness {
    /// Every move lowers the rank, so every run ends.
    Halts,
    /// So it is until something holds, and no run ends before.
    Eventually,
    /// Until something holds, no fair run can loop, by the rank and the helpful constraints.
    Fairly,
    /// Until something holds, some move lowers the rank.
    Reaches,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remark {
    /// The lemma is in no terms that a user wrote.
    Hidden,
    /// It is an earlier theorem, which a script cites.
    Cited,
    /// It holds at the start, and every move keeps it.
    Invariant,
    /// It holds wherever the invariants do.
    Consequence,
    /// It rests on the tactic `rank`, which is written so.
    Ranked(Liveness, String),
}

/// The remark on each lemma that has one.
#[derive(Clone, Debug, Default)]
pub struct Remarks(FxHashMap<Vec<Formula>, Remark>);

impl Remarks {
    pub(super) fn add(&mut self, clause: &[Formula], remark: Remark) {
        self.0.insert(sorted(clause), remark);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn on(&self, clause: &[Formula]) -> Option<&Remark> {
        if self.0.is_empty() { None } else { self.0.get(&sorted(clause)) }
    }
}

fn sorted(clause: &[Formula]) -> Vec<Formula> {
    let mut literals: Vec<Formula> = clause.to_vec();
    literals.sort_unstable();
    literals
}
