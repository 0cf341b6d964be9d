//! Runs a protocol one move at a time, at a cost that follows what the move changes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::BuildHasher;

use anml_kernel::{Formula, Node, Protocol, Terms, deep};
use rustc_hash::{FxBuildHasher, FxHashMap};

/// A gate, and whether it is read negated.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Wire {
    pub(super) gate: usize,
    pub(super) is_negated: bool,
}

/// A basic state that a move sets or clears.
#[derive(Clone, Copy)]
struct Write {
    state: usize,
    value: bool,
}

/// A basic state, or a conjunction of earlier gates.
#[derive(Clone, Default)]
struct Gate {
    value: bool,
    false_inputs: u32,
    readers: Vec<Wire>,
    /// The moves whose guard is this gate.
    moves: Vec<u32>,
}

pub(super) struct Simulator {
    gates: Vec<Gate>,
    gate_of: FxHashMap<Formula, usize>,
    /// The number of basic states, which are the first gates.
    states: usize,
    guards: Vec<Wire>,
    writes: Vec<Box<[Write]>>,
    /// The gates that the last move flipped.
    flipped: Vec<usize>,
    stale: BinaryHeap<Reverse<usize>>,
    /// A hash of the state, which is 0 at the start.
    pub(super) fingerprint: u64,
    /// A measure of the time spent, which is the same on every machine.
    pub(super) work: usize,
}

impl Simulator {
    pub(super) fn new(terms: &Terms, protocol: &Protocol) -> Self {
        let states = protocol.states().len();
        let mut simulator = Self {
            gates: vec![Gate::default(); states],
            gate_of: protocol.states().zip(0..).collect(),
            states,
            guards: Vec::new(),
            writes: Vec::new(),
            flipped: Vec::new(),
            stale: BinaryHeap::new(),
            fingerprint: 0,
            work: 0,
        };
        for (position, rule_move) in (0..).zip(protocol.moves()) {
            let guard = simulator.wire(terms, rule_move.guard);
            simulator.gates[guard.gate].moves.push(position);
            simulator.guards.push(guard);
            let left =
                rule_move.leaves.iter().map(|state| Write { state: simulator.gate_of[state], value: false });
            let entered =
                rule_move.enters.iter().map(|state| Write { state: simulator.gate_of[state], value: true });
            simulator.writes.push(left.chain(entered).collect());
        }
        simulator
    }

    /// Keeps the value of `formula`, which has no modality, from now on.
    pub(super) fn wire(&mut self, terms: &Terms, formula: Formula) -> Wire {
        if let Some(&gate) = self.gate_of.get(&formula.unsigned()) {
            return Wire { gate, is_negated: formula.is_negated() };
        }
        let operands: &[Formula] = if let Node::And(operands) = terms.node(formula) { operands } else { &[] };
        let inputs: Vec<Wire> = operands.iter().map(|&operand| deep(|| self.wire(terms, operand))).collect();
        let false_inputs = inputs.iter().filter(|&&input| !self.holds(input)).count() as u32;
        let gate = self.gates.len();
        for input in inputs {
            self.gates[input.gate].readers.push(Wire { gate, is_negated: input.is_negated });
        }
        self.gates.push(Gate { value: false_inputs == 0, false_inputs, ..Gate::default() });
        self.gate_of.insert(formula.unsigned(), gate);
        Wire { gate, is_negated: formula.is_negated() }
    }

    pub(super) fn holds(&self, wire: Wire) -> bool {
        self.gates[wire.gate].value != wire.is_negated
    }

    pub(super) fn is_possible(&self, move_id: u32) -> bool {
        self.holds(self.guards[move_id as usize])
    }

    pub(super) fn possible_moves(&self) -> impl Iterator<Item = u32> {
        (0..self.guards.len() as u32).filter(|&move_id| self.is_possible(move_id))
    }

    /// Lists the wires that the last move made true.
    pub(super) fn risen(&self) -> impl Iterator<Item = Wire> {
        self.flipped.iter().map(|&gate| Wire { gate, is_negated: !self.gates[gate].value })
    }

    pub(super) fn flipped(&self) -> &[usize] {
        &self.flipped
    }

    /// Returns the moves that the last one made possible.
    pub(super) fn opened(&self) -> impl Iterator<Item = u32> {
        let guarded = self.flipped.iter().flat_map(|&gate| &self.gates[gate].moves);
        guarded.copied().filter(|&move_id| self.is_possible(move_id))
    }

    pub(super) fn apply(&mut self, move_id: u32) {
        self.flipped.clear();
        for index in 0..self.writes[move_id as usize].len() {
            let Write { state, value } = self.writes[move_id as usize][index];
            self.set(state, value);
        }
        self.settle();
    }

    pub(super) fn restart(&mut self) {
        (0..self.states).for_each(|state| self.set(state, false));
        self.settle();
        self.flipped.clear();
    }

    fn set(&mut self, gate: usize, value: bool) {
        self.work += 1;
        if std::mem::replace(&mut self.gates[gate].value, value) == value {
            return;
        }
        self.flipped.push(gate);
        if gate < self.states {
            self.fingerprint ^= fastrand::Rng::with_seed(FxBuildHasher.hash_one(gate + 1)).u64(..);
        }
        for index in 0..self.gates[gate].readers.len() {
            let Wire { gate: reader, is_negated } = self.gates[gate].readers[index];
            let count: &mut u32 = &mut self.gates[reader].false_inputs;
            *count = if value == is_negated { *count + 1 } else { *count - 1 };
            if *count <= 1 {
                self.stale.push(Reverse(reader));
            }
        }
        self.work += self.gates[gate].readers.len();
    }

    /// Updates the stale gates in their order, so that each flips at most once.
    fn settle(&mut self) {
        while let Some(Reverse(gate)) = self.stale.pop() {
            self.set(gate, self.gates[gate].false_inputs == 0);
        }
    }
}
