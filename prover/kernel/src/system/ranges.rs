//! Shows without building any state that no variable can leave its range.
//!
//! Leaving a range is an error under every claim. Most commands guard their own assignments, and then a
//! claim about one block, or about none, need not wait for the states of the whole system.

use indexmap::IndexSet;

use super::agents::{AgentSystem, Assignment, Command, DefinedAtom, Value};
use super::circuit::{Circuit, FALSE, OPEN, TRUE, Truth};
use crate::terms::{Formula, Terms};

/// An assignment that reads more combinations of values than this is left to the states.
const MAX_COMBINATIONS: usize = 1 << 16;

/// Returns `false` only if every assignment is in range wherever its guard may hold.
pub(super) fn may_leave_range(terms: &Terms, agents: &AgentSystem) -> bool {
    agents.commands.iter().any(|command| {
        command.assignments.iter().any(|assignment| may_overflow(terms, agents, command, assignment))
    })
}

fn may_overflow(terms: &Terms, agents: &AgentSystem, command: &Command, assignment: &Assignment) -> bool {
    let target = &agents.variables[assignment.variable];
    let Value::Number(sum) = &assignment.value else {
        return target.position_of(0).is_none() || target.position_of(1).is_none();
    };
    let read: IndexSet<usize> = sum.variables().collect();
    let ranges: Vec<&[i64]> = read.iter().map(|&variable| &agents.variables[variable].values[..]).collect();
    let combinations = ranges.iter().fold(1, |count: usize, range| count.saturating_mul(range.len()));
    let Ok(guard) = Circuit::new(terms, &[command.guard], Some) else { return true };
    let overflows = |mut combination: usize| {
        let mut values = Vec::new();
        for range in &ranges {
            values.push(range[combination % range.len()]);
            combination /= range.len();
        }
        let value_of = |variable: usize| values[read.get_index_of(&variable).expect("the variable is read")];
        if target.position_of(sum.evaluate(value_of)).is_some() {
            return false;
        }
        let truth = |atom: &Formula| match agents.defined_atoms.get(atom) {
            Some(DefinedAtom::Sign(compared, signs)) if compared.variables().all(|at| read.contains(&at)) => {
                Truth::from(compared.has_sign(*signs, value_of)) * TRUE
            }
            _ => OPEN,
        };
        let mut truths = Vec::new();
        guard.evaluate(&mut truths, truth);
        guard.wire(command.guard).read(&truths) != FALSE
    };
    combinations > MAX_COMBINATIONS || (0..combinations).any(overflows)
}
