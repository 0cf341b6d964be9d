//! Describes the run of a failure by the names of its moves and states.

use anml_elaborate::print::print_program;
use anml_elaborate::statechart::Statechart;
use anml_kernel::{Formula, Protocol, Terms};
use rustc_hash::FxHashMap;

use super::machine::{Machine, Wire};
use super::{Failure, Transition, diagnosis};
use crate::verdict::{Run, RunStep};

pub(super) fn describe(
    terms: &Terms,
    protocol: &Protocol,
    statechart: &Statechart,
    goal: Formula,
    failure: &Failure,
) -> Run {
    let mut machine = Machine::new(terms, protocol);
    let wires: Vec<Wire> = statechart.states.iter().map(|state| machine.wire(terms, state.formula)).collect();
    let mut states_at: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
    wires.iter().enumerate().for_each(|(state, wire)| states_at.entry(wire.0).or_default().push(state));
    let names =
        |states: Vec<usize>| states.into_iter().map(|at| statechart.states[at].name.clone()).collect();
    let mut step = |&(made, _): &Transition| {
        machine.make(made);
        let flipped = machine.flipped().iter().filter_map(|gate| states_at.get(gate));
        let mut changed: Vec<usize> = flipped.flatten().copied().collect();
        changed.sort_unstable();
        let (entered, left): (Vec<usize>, Vec<usize>) =
            changed.iter().partition(|&&at| machine.holds(wires[at]));
        RunStep {
            is_illegal: false,
            made,
            action: print_program(terms, protocol.moves()[made as usize].action),
            source: statechart.rule_of(made).place(),
            entered: names(entered),
            left: names(left),
            notes: Vec::new(),
        }
    };
    let [steps, then, repeats]: [Vec<RunStep>; 3] =
        [&failure.run, &failure.continuation.then, &failure.continuation.repeats]
            .map(|part| part.iter().map(&mut step).collect());
    let is_stuck = machine.possible_moves().next().is_none();
    Run {
        steps,
        then,
        repeats,
        last_states: names((0..wires.len()).filter(|&at| machine.holds(wires[at])).collect()),
        is_stuck,
        diagnosis: diagnosis::lines(terms, protocol, statechart, &mut machine, goal, is_stuck),
    }
}
