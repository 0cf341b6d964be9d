//! The one propositional rule: a clause follows from others by unit propagation.

use std::ops::Not;

use crate::terms::Formula;

pub(crate) trait Literal: Copy + Eq + Not<Output = Self> {
    /// Returns a dense number.
    fn position(self) -> usize;
}

impl Literal for Formula {
    fn position(self) -> usize {
        self.index()
    }
}

/// The buffers are kept between steps, so a step allocates nothing.
pub(crate) struct Propagator<L = Formula> {
    is_false: Vec<bool>,
    falsified: Vec<L>,
}

impl<L> Default for Propagator<L> {
    fn default() -> Self {
        Self { is_false: Vec::new(), falsified: Vec::new() }
    }
}

impl<L: Literal + 'static> Propagator<L> {
    /// Returns whether denying `clause` makes `premises` contradictory by unit propagation. Premises in
    /// the order of their use take one pass.
    pub(crate) fn follows<'a>(
        &mut self,
        formula_count: usize,
        clause: &[L],
        premises: impl Iterator<Item = &'a [L]> + Clone,
    ) -> bool {
        self.is_false.resize(formula_count, false);
        let contradictory = clause.iter().any(|&literal| !self.falsify(literal)) || self.propagate(premises);
        for literal in self.falsified.drain(..) {
            self.is_false[literal.position()] = false;
        }
        contradictory
    }

    /// Returns `false` if `literal` is true already.
    fn falsify(&mut self, literal: L) -> bool {
        self.is_false[literal.position()] = true;
        self.falsified.push(literal);
        !self.is_false[(!literal).position()]
    }

    fn propagate<'a>(&mut self, premises: impl Iterator<Item = &'a [L]> + Clone) -> bool {
        loop {
            let known = self.falsified.len();
            for premise in premises.clone() {
                let mut open = premise.iter().filter(|literal| !self.is_false[literal.position()]);
                let Some(&unit) = open.next() else { return true };
                if open.all(|&other| other == unit) && !self.is_false[(!unit).position()] {
                    self.falsify(!unit);
                }
            }
            if self.falsified.len() == known {
                return false;
            }
        }
    }
}
