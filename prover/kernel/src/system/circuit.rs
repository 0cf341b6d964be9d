//! Formulas without modal operators, in a form that is quick to evaluate in many states.

use rustc_hash::FxHashMap;

use crate::rejection::{Evaluated, Rejection};
use crate::structure::Term;
use crate::terms::{Formula, Node, Terms};

/// Truth has three values, and a conjunction is the least of its operands.
pub(super) type Truth = u8;
pub(super) const FALSE: Truth = 0;
pub(super) const OPEN: Truth = 1;
pub(super) const TRUE: Truth = 2;

/// A wire reads `true`, a leaf or a gate, which are numbered in that order.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Wire {
    source: u32,
    is_negated: bool,
}

impl Wire {
    pub(super) fn read(self, values: &[Truth]) -> Truth {
        let value = values[self.source as usize];
        if self.is_negated { TRUE - value } else { value }
    }

    pub(super) fn holds(self, values: &[Truth]) -> bool {
        self.read(values) == TRUE
    }
}

#[derive(Debug)]
pub(super) struct Circuit<Leaf> {
    leaves: Vec<Leaf>,
    /// Each gate is a conjunction, and comes after its operands.
    gates: Vec<Vec<Wire>>,
    positions: FxHashMap<Formula, u32>,
}

impl<Leaf> Circuit<Leaf> {
    pub(super) fn new(
        terms: &Terms,
        roots: &[Formula],
        leaf: impl Fn(Formula) -> Option<Leaf>,
    ) -> Evaluated<Self> {
        let mut parts: Vec<Formula> =
            terms.operands(roots.iter().copied()).into_iter().filter_map(Term::formula).collect();
        parts.sort_unstable_by_key(|&part| (matches!(terms.node(part), Node::And(_)), part));
        let positions = FxHashMap::from_iter([(Formula::TRUE, 0)]);
        let mut circuit = Self { leaves: Vec::new(), gates: Vec::new(), positions };
        for part in parts.into_iter().filter(|&part| part != Formula::TRUE) {
            match terms.node(part) {
                Node::And(operands) => {
                    circuit.gates.push(operands.iter().map(|&operand| circuit.wire(operand)).collect())
                }
                _ => circuit.leaves.push(
                    leaf(part).ok_or(Rejection::Malformed("a guard reads more than the present state"))?,
                ),
            }
            circuit.positions.insert(part, circuit.positions.len() as u32);
        }
        Ok(circuit)
    }

    /// `formula` must be a part of one of the roots.
    pub(super) fn wire(&self, formula: Formula) -> Wire {
        Wire { source: self.positions[&formula.unsigned()], is_negated: formula.is_negated() }
    }

    pub(super) fn evaluate(&self, values: &mut Vec<Truth>, leaf: impl Fn(&Leaf) -> Truth) {
        values.clear();
        values.push(TRUE);
        values.extend(self.leaves.iter().map(leaf));
        for gate in &self.gates {
            values.push(gate.iter().fold(TRUE, |least, wire| least.min(wire.read(values))));
        }
    }
}
