//! Finds that a member can do in one state all that it can in another.
//!
//! A silent deadline may have passed after any of n bids, which gives n readings. But a bid in time allows all that a
//! late one does, so one of them will do for all.

use anml_kernel::{Formula, Move, Node, System, Terms, deep};
use rustc_hash::FxHashMap;

use super::frame::{Frame, valued};
use crate::monitor::machine::Machine;

/// What formulas come to when some bits are known.
#[derive(Clone)]
struct Residues(FxHashMap<Formula, Formula>);

fn constant(value: bool) -> Formula {
    Formula::FALSE.negated_if(value)
}

impl Residues {
    fn new(known: impl IntoIterator<Item = (Formula, bool)>) -> Self {
        Self(known.into_iter().map(|(bit, value)| (bit, constant(value))).collect())
    }

    fn of(&mut self, terms: &mut Terms, formula: Formula) -> Formula {
        let node: Formula = formula.unsigned();
        let residue: Formula = match (self.0.get(&node), terms.node(node)) {
            (Some(&known), _) => known,
            (None, Node::And(operands)) => {
                let operands: Box<[Formula]> = operands.clone();
                let operands: Vec<Formula> = operands.iter().map(|&it| deep(|| self.of(terms, it))).collect();
                *self.0.entry(node).or_insert(terms.all(operands))
            }
            (None, _) => node,
        };
        residue.negated_if(formula.is_negated())
    }

    /// Returns the value of each of `bits` after a move.
    fn after(&mut self, terms: &mut Terms, taken: &Move, bits: &[Formula]) -> Vec<Formula> {
        let written: FxHashMap<Formula, Formula> = taken.writes.iter().map(|it| (it.bit, it.value)).collect();
        bits.iter().map(|bit| self.of(terms, *written.get(bit).unwrap_or(bit))).collect()
    }
}

/// Returns those of the shared bits that no run can change any more, with their values.
fn settled(terms: &mut Terms, frame: &Frame, shared: &[u64]) -> Vec<(Formula, bool)> {
    let mut settled: Vec<(Formula, bool)> = valued(&frame.shared, shared).collect();
    loop {
        let (mut residues, count) = (Residues::new(settled.iter().copied()), settled.len());
        for taken in frame.table.machine.system().moves() {
            if residues.of(terms, taken.guard) != Formula::FALSE {
                for write in &taken.writes {
                    let value: Formula = residues.of(terms, write.value);
                    settled.retain(|&(bit, now)| bit != write.bit || value == constant(now));
                }
            }
        }
        if settled.len() == count {
            return settled;
        }
    }
}

/// Tells whether, from these shared bits on, every run with the first member in `weaker` is matched by one with it in
/// `stronger`, whatever the other members do. It may say no where that is so.
pub(super) fn dominates(frame: &Frame, shared: &[u64], stronger: &[u64], weaker: &[u64]) -> bool {
    let (machine, own): (&Machine, &[Formula]) = (&frame.table.machine, &frame.local[0]);
    let (terms, system): (&mut Terms, &System) = (&mut machine.terms().clone(), machine.system());
    let settled: Vec<(Formula, bool)> = settled(terms, frame, shared);
    let [mut strong, mut weak]: [Residues; 2] =
        [stronger, weaker].map(|local| Residues::new(settled.iter().copied().chain(valued(own, local))));
    let unchanged: [Vec<Formula>; 2] =
        [stronger, weaker].map(|local| valued(own, local).map(|it| constant(it.1)).collect());
    let others: Vec<Formula> = system.bits().iter().copied().filter(|bit| !own.contains(bit)).collect();
    let implies = |premise: Formula, conclusion: Formula| {
        premise == conclusion || premise == Formula::FALSE || conclusion == Formula::TRUE
    };
    let keeps_conditions: bool =
        machine.conditions().all(|it| implies(weak.of(terms, it), strong.of(terms, it)));
    let is_matched = |taken: &Move| {
        let guard: Formula = weak.of(terms, taken.guard);
        let mut answers = system.labelled(taken.action).iter().map(|&at| &system.moves()[at as usize]);
        guard == Formula::FALSE
            || answers.any(|answer| {
                let next: [Vec<Formula>; 2] =
                    [strong.after(terms, answer, own), weak.after(terms, taken, own)];
                implies(guard, strong.of(terms, answer.guard))
                    && (next[0] == next[1] || next == unchanged)
                    && strong.after(terms, answer, &others) == weak.after(terms, taken, &others)
            })
    };
    keeps_conditions
        && machine.theory().hazards.is_empty()
        && system.moves().iter().all(|taken| taken.choices.is_empty())
        && system.moves().iter().all(is_matched)
}
