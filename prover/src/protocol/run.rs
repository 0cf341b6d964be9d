//! Describes the run of a failure by the names of its moves and states.

use anml_elaborate::print::print_program;
use anml_elaborate::statechart::Statechart;
use anml_kernel::{Formula, Protocol, Terms};
use rustc_hash::FxHashMap;

use super::simulator::{Simulator, Wire};
use super::{Failure, Transition, diagnosis};
use crate::verdict::{Run, RunStep};

pub(super) fn describe(
    terms: &Terms,
    protocol: &Protocol,
    statechart: &Statechart,
    goal: Formula,
    failure: &Failure,
) -> Run {
    let mut simulator = Simulator::new(terms, protocol);
    let wires: Vec<Wire> =
        statechart.states.iter().map(|state| simulator.wire(terms, state.formula)).collect();
    let mut states_at: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
    wires.iter().enumerate().for_each(|(state, wire)| states_at.entry(wire.gate).or_default().push(state));
    let names =
        |states: Vec<usize>| states.into_iter().map(|index| statechart.states[index].name.clone()).collect();
    let mut step = |&Transition { move_id, .. }: &Transition| {
        simulator.apply(move_id);
        let flipped = simulator.flipped().iter().filter_map(|gate| states_at.get(gate));
        let mut changed: Vec<usize> = flipped.flatten().copied().collect();
        changed.sort_unstable();
        let (entered, left): (Vec<usize>, Vec<usize>) =
            changed.iter().partition(|&&index| simulator.holds(wires[index]));
        RunStep {
            is_illegal: false,
            move_id,
            action: print_program(terms, protocol.moves()[move_id as usize].action),
            source: statechart.rule_of(move_id).place(),
            entered: names(entered),
            left: names(left),
            notes: Vec::new(),
        }
    };
    let [steps, then, repeats]: [Vec<RunStep>; 3] =
        [&failure.run, &failure.continuation.then, &failure.continuation.repeats]
            .map(|part| part.iter().map(&mut step).collect());
    let is_stuck = simulator.possible_moves().next().is_none();
    Run {
        steps,
        then,
        repeats,
        last_states: names((0..wires.len()).filter(|&index| simulator.holds(wires[index])).collect()),
        is_stuck,
        diagnosis: diagnosis::lines(terms, protocol, statechart, &mut simulator, goal, is_stuck),
    }
}
