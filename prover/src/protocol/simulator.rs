//! Runs a system one move at a time, at a cost that follows what the move changes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::BuildHasher;

use anml_kernel::{Formula, Node, System, Taken, Terms, deep};
use rustc_hash::{FxBuildHasher, FxHashMap};

/// So many of the simulator's units are one of the budget's.
pub(super) const SIMULATED_PER_UNIT: usize = 100;

/// A gate, and whether it is read negated.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Wire {
    pub(super) gate: usize,
    pub(super) is_negated: bool,
}

/// A bit, by its position, and the value that a move gives it.
#[derive(Clone, Copy)]
struct Write {
    bit: usize,
    value: Wire,
}

/// A move or one of its branches.
struct Guarded {
    guard: Wire,
    writes: Box<[Write]>,
}

/// A bit, or a conjunction of earlier gates.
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
    /// The number of bits, which are the first gates.
    bits: usize,
    moves: Vec<Guarded>,
    /// For each move, the branches of each of its choices.
    choices: Vec<Vec<Vec<Guarded>>>,
    /// The values that the present move is writing.
    written: Vec<(usize, bool)>,
    /// The gates that the last move flipped.
    flipped: Vec<usize>,
    stale: BinaryHeap<Reverse<usize>>,
    /// A hash of the state.
    pub(super) fingerprint: u64,
    /// A measure of the time spent, which is the same on every machine.
    pub(super) work: usize,
}

impl Simulator {
    /// It stands where no open bit is set, and the others are as at first.
    pub(super) fn new(terms: &Terms, system: &System) -> Self {
        let bits: usize = system.bits().len();
        let mut simulator = Self {
            gates: vec![Gate::default(); bits],
            gate_of: system.bits().iter().copied().zip(0..).collect(),
            bits,
            moves: Vec::new(),
            choices: Vec::new(),
            written: Vec::new(),
            flipped: Vec::new(),
            stale: BinaryHeap::new(),
            fingerprint: 0,
            work: 0,
        };
        for (move_id, taken) in (0..).zip(system.moves()) {
            let whole: Guarded = simulator.guarded(terms, taken.guard, &taken.writes);
            simulator.gates[whole.guard.gate].moves.push(move_id);
            simulator.moves.push(whole);
            let branches = |choice: &Vec<anml_kernel::Branch>| {
                choice.iter().map(|it| simulator.guarded(terms, it.guard, &it.writes)).collect()
            };
            let choices: Vec<Vec<Guarded>> = taken.choices.iter().map(branches).collect();
            simulator.choices.push(choices);
        }
        simulator.enter(&system.start(|_| false));
        simulator
    }

    fn guarded(&mut self, terms: &Terms, guard: Formula, writes: &[anml_kernel::Write]) -> Guarded {
        let guard: Wire = self.wire(terms, guard);
        let write = |write: &anml_kernel::Write| Write {
            bit: self.gate_of[&write.bit],
            value: self.wire(terms, write.value),
        };
        Guarded { guard, writes: writes.iter().map(write).collect() }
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
        self.holds(self.moves[move_id as usize].guard)
    }

    /// Tells whether a choice of a move has this branch, and may take it.
    pub(super) fn is_enabled(&self, move_id: u32, choice: usize, branch: u32) -> bool {
        self.choices[move_id as usize][choice].get(branch as usize).is_some_and(|it| self.holds(it.guard))
    }

    pub(super) fn possible_moves(&self) -> impl Iterator<Item = u32> {
        (0..self.moves.len() as u32).filter(|&move_id| self.is_possible(move_id))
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

    /// Picks an enabled branch for each choice of a move. Style 0 takes the first and style 1 the last; the
    /// others mix them.
    pub(super) fn pick(&self, move_id: u32, style: u64) -> Taken {
        let pick = |(at, choice): (usize, &Vec<Guarded>)| {
            let enabled: Vec<usize> =
                (0..choice.len()).filter(|&branch| self.holds(choice[branch].guard)).collect();
            let position: usize = match (enabled.len(), style) {
                (0, _) => return choice.len() as u32,
                (_, 0) => 0,
                (count, 1) => count - 1,
                (count, _) => {
                    fastrand::Rng::with_seed(FxBuildHasher.hash_one((style, move_id, at))).usize(..count)
                }
            };
            enabled[position] as u32
        };
        Taken { move_id, picks: self.choices[move_id as usize].iter().enumerate().map(pick).collect() }
    }

    /// Returns the bits, by position, that a move would flip here whatever its choices pick.
    pub(super) fn would_flip(&self, move_id: u32) -> impl Iterator<Item = usize> {
        let writes = self.moves[move_id as usize].writes.iter();
        writes.filter(|write| self.holds(write.value) != self.gates[write.bit].value).map(|write| write.bit)
    }

    pub(super) fn take(&mut self, Taken { move_id, picks }: &Taken) {
        let mut written: Vec<(usize, bool)> = std::mem::take(&mut self.written);
        let picked = self.choices[*move_id as usize]
            .iter()
            .zip(picks)
            .filter_map(|(choice, &pick)| choice.get(pick as usize));
        let writes = [&self.moves[*move_id as usize]].into_iter().chain(picked).flat_map(|it| &it.writes);
        written.extend(writes.map(|write| (write.bit, self.holds(write.value))));
        if !picks.is_empty() {
            // A later write wins.
            written.reverse();
            written.sort_by_key(|&(bit, _)| bit);
            written.dedup_by_key(|&mut (bit, _)| bit);
        }
        self.flipped.clear();
        written.drain(..).for_each(|(bit, value)| self.set(bit, value));
        self.written = written;
        self.settle();
    }

    pub(super) fn enter(&mut self, state: &[u64]) {
        self.flipped.clear();
        (0..self.bits).for_each(|bit| self.set(bit, state[bit / 64] >> (bit % 64) & 1 == 1));
        self.settle();
    }

    /// Enters a state as if nothing had come before.
    pub(super) fn restart(&mut self, state: &[u64]) {
        self.enter(state);
        self.flipped.clear();
    }

    pub(super) fn state(&self) -> Box<[u64]> {
        let word =
            |gates: &[Gate]| gates.iter().rev().fold(0, |word, gate| word << 1 | u64::from(gate.value));
        self.gates[..self.bits].chunks(64).map(word).collect()
    }

    fn set(&mut self, gate: usize, value: bool) {
        self.work += 1;
        if std::mem::replace(&mut self.gates[gate].value, value) == value {
            return;
        }
        self.flipped.push(gate);
        if gate < self.bits {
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
