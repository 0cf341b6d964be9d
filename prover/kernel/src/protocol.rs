//! Protocols: moves over basic states, which are kept as bits.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::rejection::{Evaluated, Question, Rejection};
use crate::structure::Term;
use crate::terms::{Formula, Node, Program, ProgramNode, Terms};

/// Wherever `state`, a formula over basic states, holds, `formula` is in force.
#[derive(Clone, Copy, Debug)]
pub struct Meaning {
    pub state: Formula,
    pub formula: Formula,
}

impl Question {
    /// Returns the formulas that hold together in some model just if the answer is no.
    pub fn denial(&self, meanings: &[Meaning]) -> Vec<Formula> {
        self.meanings.iter().map(|&at| meanings[at].formula).chain([!self.conclusion]).collect()
    }
}

/// A move is possible wherever `guard` holds. It switches `leaves` off and then `enters` on.
#[derive(Clone, Debug)]
pub struct Move {
    pub action: Program,
    pub guard: Formula,
    pub enters: Vec<Formula>,
    pub leaves: Vec<Formula>,
}

#[derive(Clone, Debug)]
pub struct Protocol {
    states: IndexSet<Formula, FxBuildHasher>,
    moves: Vec<Move>,
    meanings: Vec<Meaning>,
    /// This formula says that no basic state holds.
    initial: Formula,
    /// Each state has the moves that write it, in order, each with the value that it writes.
    writers: Vec<Vec<(u32, bool)>>,
    /// Each action has its moves, and `step` has them all.
    labelled: FxHashMap<Program, Vec<u32>>,
    /// The gates are the conjunctions in the guards and in the meanings' states, children first.
    gates: Vec<Vec<Wire>>,
    guards: Vec<Wire>,
    meant_states: Vec<Wire>,
}

/// A wire reads `true`, a state or a gate, which are numbered in that order.
#[derive(Clone, Copy, Debug)]
struct Wire {
    source: usize,
    is_negated: bool,
}

impl Wire {
    fn holds(self, values: &[bool]) -> bool {
        values[self.source] != self.is_negated
    }
}

pub(crate) const NOT_A_STATE: Rejection =
    Rejection::Malformed("a formula about a protocol has something other than its states");

impl Protocol {
    pub fn new(
        terms: &mut Terms,
        states: Vec<Formula>,
        moves: Vec<Move>,
        meanings: Vec<Meaning>,
    ) -> Result<Self, Rejection> {
        let states: IndexSet<Formula, FxBuildHasher> = states.into_iter().collect();
        let is_atom = |&state: &Formula| !state.is_negated() && terms.is_atom(state);
        let is_proper = |candidate: &Move| terms.as_action(candidate.action).is_some();
        if !states.iter().all(is_atom) || !moves.iter().all(is_proper) {
            return Err(Rejection::Malformed("a move must be an action that writes basic states"));
        }
        let mut wires: FxHashMap<Formula, usize> =
            [Formula::TRUE].iter().chain(&states).copied().zip(0..).collect();
        let wire = |wires: &FxHashMap<Formula, usize>, formula: Formula| -> Evaluated<Wire> {
            Ok(Wire {
                source: *wires.get(&formula.unsigned()).ok_or(NOT_A_STATE)?,
                is_negated: formula.is_negated(),
            })
        };
        let mut parts: BTreeSet<Formula> = BTreeSet::new();
        for term in terms.subterms(
            moves.iter().map(|candidate| candidate.guard).chain(meanings.iter().map(|meaning| meaning.state)),
        ) {
            let Term::Formula(part) = term else { return Err(NOT_A_STATE) };
            parts.insert(part);
        }
        let mut gates: Vec<Vec<Wire>> = Vec::new();
        for part in parts {
            if let Node::And(operands) = terms.node(part) {
                gates.push(operands.iter().map(|&operand| wire(&wires, operand)).collect::<Evaluated<_>>()?);
                wires.insert(part, wires.len());
            }
        }
        let guards: Vec<Wire> =
            moves.iter().map(|candidate| wire(&wires, candidate.guard)).collect::<Evaluated<_>>()?;
        let meant_states: Vec<Wire> =
            meanings.iter().map(|meaning| wire(&wires, meaning.state)).collect::<Evaluated<_>>()?;
        let mut writers: Vec<Vec<(u32, bool)>> = vec![Vec::new(); states.len()];
        let mut labelled: FxHashMap<Program, Vec<u32>> = FxHashMap::default();
        labelled.insert(terms.program(ProgramNode::Step), (0..moves.len() as u32).collect());
        for (move_id, Move { action, enters, leaves, .. }) in (0..).zip(&moves) {
            labelled.entry(*action).or_default().push(move_id);
            for (state, value) in
                enters.iter().map(|state| (state, true)).chain(leaves.iter().map(|state| (state, false)))
            {
                let of_state = &mut writers[states.get_index_of(state).ok_or(NOT_A_STATE)?];
                if of_state.last().is_none_or(|last| last.0 != move_id) {
                    of_state.push((move_id, value));
                }
            }
        }
        let initial = terms.all(states.iter().map(|&state| !state));
        Ok(Self { states, moves, meanings, initial, writers, labelled, gates, guards, meant_states })
    }

    pub fn moves(&self) -> &[Move] {
        &self.moves
    }

    /// Returns the basic states, in the order of their bits.
    pub fn states(&self) -> impl ExactSizeIterator<Item = Formula> {
        self.states.iter().copied()
    }

    pub fn meanings(&self) -> &[Meaning] {
        &self.meanings
    }

    pub fn initial(&self) -> Formula {
        self.initial
    }

    /// Returns the moves of an action, or all of them for `step`.
    pub fn labelled(&self, primitive: Program) -> &[u32] {
        self.labelled.get(&primitive).map_or(&[], Vec::as_slice)
    }

    /// Returns the moves that write a basic state, in order, each with the value that it writes.
    pub fn writers(&self, basic: Formula) -> Result<&[(u32, bool)], Rejection> {
        Ok(&self.writers[self.states.get_index_of(&basic).ok_or(NOT_A_STATE)?])
    }

    /// Returns the value that a move gives a basic state, unless it keeps it.
    pub fn written(&self, move_id: u32, basic: Formula) -> Result<Option<bool>, Rejection> {
        let writers = self.writers(basic)?;
        Ok(writers.binary_search_by_key(&move_id, |writer| writer.0).ok().map(|at| writers[at].1))
    }

    /// A state is a bit for each basic state.
    pub fn start(&self) -> Box<[u64]> {
        vec![0; self.states.len().div_ceil(64)].into()
    }

    pub fn holds(&self, basic: Formula, state: &[u64]) -> Evaluated<bool> {
        Ok(bit(state, self.states.get_index_of(&basic).ok_or(NOT_A_STATE)?))
    }

    pub fn possible_moves(&self, state: &[u64]) -> Vec<usize> {
        self.true_among(&self.guards, state)
    }

    pub fn meanings_in_force(&self, state: &[u64]) -> Vec<usize> {
        self.true_among(&self.meant_states, state)
    }

    /// Returns the positions of the `outputs` that are true in `state`.
    fn true_among(&self, outputs: &[Wire], state: &[u64]) -> Vec<usize> {
        let mut values = vec![true];
        values.extend((0..self.states.len()).map(|position| bit(state, position)));
        for gate in &self.gates {
            values.push(gate.iter().all(|wire| wire.holds(&values)));
        }
        (0..outputs.len()).filter(|&at| outputs[at].holds(&values)).collect()
    }

    pub fn after(&self, state: &[u64], taken: &Move) -> Box<[u64]> {
        let mut next: Box<[u64]> = state.into();
        self.make(taken, &mut next);
        next
    }

    pub fn make(&self, taken: &Move, state: &mut [u64]) {
        for position in taken.leaves.iter().filter_map(|left| self.states.get_index_of(left)) {
            state[position / 64] &= !(1 << (position % 64));
        }
        for position in taken.enters.iter().filter_map(|entered| self.states.get_index_of(entered)) {
            state[position / 64] |= 1 << (position % 64);
        }
    }
}

fn bit(state: &[u64], position: usize) -> bool {
    state[position / 64] >> (position % 64) & 1 == 1
}
