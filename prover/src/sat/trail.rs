//! The stack of assigned literals, each with its level and its reason.

use anml_kernel::Lemma;

use super::literal::Lit;

/// Where a clause starts in the arena.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct ClauseRef(pub(super) u32);

#[derive(Clone, Copy)]
struct Cause {
    level: u32,
    /// A clause, or [`DECIDED`]. For a justified unit of level 0, its lemma instead.
    reason: u32,
}

const DECIDED: u32 = u32::MAX;

#[derive(Default)]
pub(crate) struct Trail {
    /// The value of each literal: 1 is true, -1 is false and 0 is open.
    values: Vec<i8>,
    causes: Vec<Cause>,
    /// The last value of each variable, or 0 if it has had none.
    phases: Vec<i8>,
    literals: Vec<Lit>,
    level_starts: Vec<usize>,
    pub(super) propagated: usize,
    /// Units of level 0 that still have a clause, and no lemma, as their reason.
    unjustified: Vec<Lit>,
}

impl Trail {
    pub(super) fn add_variable(&mut self) -> Lit {
        self.values.extend([0, 0]);
        self.causes.push(Cause { level: 0, reason: DECIDED });
        self.phases.push(0);
        Lit::positive(self.phases.len() - 1)
    }

    pub(crate) fn variables(&self) -> usize {
        self.phases.len()
    }

    #[inline]
    pub(crate) fn is_true(&self, literal: Lit) -> bool {
        self.values[literal.index()] > 0
    }

    #[inline]
    pub(crate) fn is_false(&self, literal: Lit) -> bool {
        self.values[literal.index()] < 0
    }

    #[inline]
    pub(crate) fn is_open(&self, literal: Lit) -> bool {
        self.values[literal.index()] == 0
    }

    /// Tells whether `literal` was true when its variable last had a value.
    pub(crate) fn was_true(&self, literal: Lit) -> bool {
        self.phases[literal.variable()] == if literal.is_negated() { -1 } else { 1 }
    }

    /// Has `literal` tried first, as if it had been true.
    pub(super) fn prefer(&mut self, literal: Lit) {
        self.phases[literal.variable()] = if literal.is_negated() { -1 } else { 1 };
    }

    pub(super) fn saved_phase(&self, variable: usize) -> Lit {
        Lit::positive(variable).negated_if(self.phases[variable] <= 0)
    }

    pub(crate) fn level(&self) -> u32 {
        self.level_starts.len() as u32
    }

    pub(super) fn level_of(&self, literal: Lit) -> u32 {
        self.causes[literal.variable()].level
    }

    /// Returns the clause that forced a literal, unless it was decided. A unit of level 0 must not be
    /// justified yet.
    pub(super) fn reason(&self, literal: Lit) -> Option<ClauseRef> {
        let reason: u32 = self.causes[literal.variable()].reason;
        (reason != DECIDED).then_some(ClauseRef(reason))
    }

    pub(super) fn unit_lemma(&self, literal: Lit) -> Lemma {
        self.causes[literal.variable()].reason
    }

    pub(crate) fn literals(&self) -> &[Lit] {
        &self.literals
    }

    #[inline]
    fn set(&mut self, literal: Lit, reason: u32) {
        self.values[literal.index()] = 1;
        self.values[(!literal).index()] = -1;
        self.causes[literal.variable()] = Cause { level: self.level(), reason };
        self.literals.push(literal);
    }

    #[inline]
    pub(super) fn assign(&mut self, literal: Lit, reason: ClauseRef) {
        if self.level_starts.is_empty() {
            self.unjustified.push(literal);
        }
        self.set(literal, reason.0);
    }

    pub(super) fn assign_unit(&mut self, literal: Lit, lemma: Lemma) {
        self.set(literal, lemma);
    }

    /// Opens a level, which stays empty if `literal` is true already.
    pub(super) fn decide(&mut self, literal: Lit) {
        self.level_starts.push(self.literals.len());
        if self.is_open(literal) {
            self.set(literal, DECIDED);
        }
    }

    #[inline]
    pub(super) fn next_to_propagate(&mut self) -> Option<Lit> {
        let literal: Lit = *self.literals.get(self.propagated)?;
        self.propagated += 1;
        Some(literal)
    }

    /// Takes the units of level 0 that still need a lemma.
    pub(super) fn take_unjustified(&mut self) -> Vec<Lit> {
        std::mem::take(&mut self.unjustified)
    }

    pub(super) fn justify(&mut self, unit: Lit, lemma: Lemma) {
        self.causes[unit.variable()].reason = lemma;
    }

    pub(super) fn backtrack(&mut self, level: u32, mut freed: impl FnMut(usize)) {
        let Some(&start) = self.level_starts.get(level as usize) else { return };
        for literal in self.literals.drain(start..) {
            self.values[literal.index()] = 0;
            self.values[(!literal).index()] = 0;
            self.phases[literal.variable()] = if literal.is_negated() { -1 } else { 1 };
            freed(literal.variable());
        }
        self.level_starts.truncate(level as usize);
        self.propagated = self.propagated.min(start);
    }
}
