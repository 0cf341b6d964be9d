//! The one propositional rule: a clause follows from others by unit propagation.

use crate::terms::Formula;

/// The buffers are kept between steps, so a step allocates nothing.
#[derive(Default)]
pub(crate) struct Propagator {
    is_false: Vec<bool>,
    falsified: Vec<Formula>,
}

impl Propagator {
    /// Returns whether denying `clause` makes `premises` contradictory by unit propagation. Premises in
    /// the order of their use take one pass.
    pub(crate) fn follows<'a>(
        &mut self,
        formula_count: usize,
        clause: &[Formula],
        premises: impl Iterator<Item = &'a [Formula]> + Clone,
    ) -> bool {
        self.is_false.resize(formula_count, false);
        let contradictory = clause.iter().any(|&literal| !self.falsify(literal)) || self.propagate(premises);
        for literal in self.falsified.drain(..) {
            self.is_false[literal.index()] = false;
        }
        contradictory
    }

    /// Returns `false` if `literal` is true already.
    fn falsify(&mut self, literal: Formula) -> bool {
        self.is_false[literal.index()] = true;
        self.falsified.push(literal);
        !self.is_false[(!literal).index()]
    }

    fn propagate<'a>(&mut self, premises: impl Iterator<Item = &'a [Formula]> + Clone) -> bool {
        loop {
            let known = self.falsified.len();
            for premise in premises.clone() {
                let mut open = premise.iter().filter(|literal| !self.is_false[literal.index()]);
                let Some(&unit) = open.next() else { return true };
                if open.all(|&other| other == unit) && !self.is_false[(!unit).index()] {
                    self.falsify(!unit);
                }
            }
            if self.falsified.len() == known {
                return false;
            }
        }
    }
}
