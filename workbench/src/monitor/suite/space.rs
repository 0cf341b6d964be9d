//! The states that a monitor lets a conversation reach, with the moves between them.

use anml_elaborate::print::print_program;
use anml_kernel::Program;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::monitor::flat::{Agent, Label, Table};
use crate::monitor::machine::{Bits, Machine};

pub const MAX_STATES: usize = 500_000;
const MAX_EDGES: usize = 20_000_000;

pub(super) type StateId = u32;

/// A move as its author sees it: one action of one instance of a rule. The kernel may have several for it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct WrittenMove {
    instance: usize,
    /// A position among the table's labels.
    label: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Edge {
    pub(super) from: StateId,
    /// A position among the written moves.
    pub(super) covers: u32,
    pub(super) to: StateId,
}

pub(super) struct Space<'a> {
    pub(super) table: &'a Table,
    pub(super) moves: IndexSet<WrittenMove, FxBuildHasher>,
    /// By the state that they leave. The first state is the start, and no state is nearer to it than an earlier one.
    pub(super) edges: Vec<Vec<Edge>>,
    /// The last step of a shortest way to each state.
    arrivals: Vec<Option<Edge>>,
    pub(super) is_closed: Vec<bool>,
    /// The first step of a shortest way from each state to a closed one.
    closings: Vec<Option<Edge>>,
    pub(super) is_partial: bool,
    /// The agents that the moves name, if the monitor runs the protocol once for each pair.
    pub(super) pair: Vec<Agent>,
}

impl<'a> Space<'a> {
    pub(super) fn list(table: &'a Table, is_between_two: bool) -> Self {
        let talkers = table.labels.iter().flat_map(|it| it.senders.iter().chain(&it.receivers)).copied();
        let pair: Vec<Agent> =
            talkers.filter(|_| is_between_two).collect::<IndexSet<Agent>>().into_iter().collect();
        let machine: &Machine = &table.machine;
        let labels: FxHashMap<Program, usize> =
            table.labels.iter().enumerate().map(|(at, it)| (it.program, at)).collect();
        let mut moves: IndexSet<WrittenMove, FxBuildHasher> = IndexSet::default();
        let written = machine.system().moves().iter().zip(&machine.chart().origins);
        let covers: Vec<u32> = written
            .map(|(it, &instance)| {
                moves.insert_full(WrittenMove { instance, label: labels[&it.action] }).0 as u32
            })
            .collect();
        let (edges, is_closed, closings) = Default::default();
        let mut space =
            Self { table, moves, edges, arrivals: vec![None], is_closed, closings, is_partial: false, pair };
        let (mut states, mut edge_count): (IndexSet<Bits, FxBuildHasher>, usize) =
            (IndexSet::from_iter([machine.start()]), 0);
        while let Some(state) = states.get_index(space.edges.len()).cloned() {
            let (from, mut onward): (StateId, Vec<Edge>) = (space.edges.len() as StateId, Vec::new());
            space.is_partial |= edge_count > MAX_EDGES;
            for (move_id, next) in
                if edge_count > MAX_EDGES { Vec::new() } else { machine.successors(&state) }
            {
                let edge = |to: usize| Edge { from, covers: covers[move_id as usize], to: to as StateId };
                match states.get_index_of(&next) {
                    Some(to) => onward.push(edge(to)),
                    None if machine.broken_invariant(&next).is_some() => {}
                    None if states.len() >= MAX_STATES => space.is_partial = true,
                    None => {
                        onward.push(edge(states.insert_full(next).0));
                        space.arrivals.push(onward.last().copied());
                    }
                }
            }
            edge_count += onward.len();
            space.is_closed.push(machine.is_closed(&state));
            space.edges.push(onward);
        }
        space.find_closings();
        space
    }

    fn find_closings(&mut self) {
        let mut incoming: Vec<Vec<Edge>> = vec![Vec::new(); self.edges.len()];
        self.edges.iter().flatten().for_each(|&edge| incoming[edge.to as usize].push(edge));
        self.closings = vec![None; self.edges.len()];
        let mut queue: Vec<StateId> = (0..).zip(&self.is_closed).filter(|it| *it.1).map(|it| it.0).collect();
        for next in 0.. {
            let Some(&state) = queue.get(next) else { break };
            for &edge in &incoming[state as usize] {
                if !self.can_close(edge.from) {
                    self.closings[edge.from as usize] = Some(edge);
                    queue.push(edge.from);
                }
            }
        }
    }

    pub(super) fn can_close(&self, state: StateId) -> bool {
        self.is_closed[state as usize] || self.closings[state as usize].is_some()
    }

    pub(super) fn way_to(&self, state: StateId) -> Vec<Edge> {
        let mut way: Vec<Edge> =
            std::iter::successors(self.arrivals[state as usize], |it| self.arrivals[it.from as usize])
                .collect();
        way.reverse();
        way
    }

    /// It is empty if the state is closed, or cannot close.
    pub(super) fn way_to_close(&self, state: StateId) -> impl Iterator<Item = Edge> {
        std::iter::successors(self.closings[state as usize], |it| self.closings[it.to as usize])
    }

    pub(super) fn label(&self, written: u32) -> &'a Label {
        &self.table.labels[self.moves[written as usize].label]
    }

    pub(super) fn is_message(&self, edge: Edge) -> bool {
        !self.label(edge.covers).is_silent
    }

    /// Returns the position of its box among those of the rules. All the members of a group share it.
    pub(super) fn form(&self, written: u32) -> usize {
        self.table.machine.chart().instances[self.moves[written as usize].instance].form
    }

    pub(super) fn spell(&self, written: u32) -> String {
        print_program(self.table.machine.terms(), self.label(written).program)
    }

    pub(super) fn place(&self, written: u32) -> String {
        let chart = self.table.machine.chart();
        chart.rules[chart.forms[self.form(written)].rule].place()
    }
}
