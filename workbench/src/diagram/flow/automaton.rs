//! The orders in which the arrows of a sequence diagram can come, as a finite automaton.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::components::components;
use crate::partition::alike_states;

/// The position of an arrow or a note among all that a picture may have.
pub(super) type Letter = usize;

/// The last note of a run that does not close. The letters of the moves come after these.
pub(super) const STUCK: Letter = 0;
pub(super) const ENDLESS: Letter = 1;
pub(super) const UNLISTED: Letter = 2;
pub(super) const ENDINGS: usize = 3;

/// It starts in state 0, and a letter leads from a state to at most one other.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Automaton {
    pub(super) edges: Vec<Vec<(Letter, usize)>>,
    pub(super) may_stop: Vec<bool>,
}

/// A graph in which a letter may lead to several states, and a move that is not drawn has none.
#[derive(Default)]
pub(super) struct Runs {
    pub(super) starts: BTreeSet<usize>,
    pub(super) edges: Vec<Vec<(Option<Letter>, usize)>>,
    pub(super) may_stop: Vec<bool>,
    /// The note that a run gets if it ends there.
    pub(super) endings: Vec<BTreeSet<Letter>>,
}

impl Runs {
    fn closure(&self, mut states: BTreeSet<usize>) -> BTreeSet<usize> {
        let mut pending: Vec<usize> = states.iter().copied().collect();
        while let Some(state) = pending.pop() {
            let unseen = self.edges[state].iter().filter(|edge| edge.0.is_none()).map(|edge| edge.1);
            pending.extend(unseen.filter(|&next| states.insert(next)));
        }
        states
    }

    /// This is the subset construction. Once its sets have `most` members in all, the rest is unlisted.
    pub(super) fn automaton(&self, most: usize) -> Automaton {
        let mut sets: IndexSet<BTreeSet<usize>> = IndexSet::from([self.closure(self.starts.clone())]);
        let (mut automaton, mut members): (Automaton, usize) = Default::default();
        while let Some(set) = sets.get_index(automaton.edges.len()) {
            // The empty set is the state after an ending.
            let mut onward: BTreeMap<Letter, BTreeSet<usize>> = BTreeMap::new();
            for &state in set {
                let (edges, endings): (&[_], &BTreeSet<Letter>) = if members < most {
                    (&self.edges[state], &self.endings[state])
                } else {
                    (&[], &[UNLISTED].into())
                };
                endings.iter().for_each(|&ending| drop(onward.insert(ending, BTreeSet::new())));
                for (letter, to) in edges.iter().filter_map(|&(letter, to)| Some((letter?, to))) {
                    onward.entry(letter).or_default().insert(to);
                }
            }
            automaton.may_stop.push(set.is_empty() || set.iter().any(|&state| self.may_stop[state]));
            let edge = |(letter, targets): (Letter, BTreeSet<usize>)| {
                let (to, is_new): (usize, bool) = sets.insert_full(self.closure(targets));
                members += if is_new { sets[to].len() } else { 0 };
                (letter, to)
            };
            automaton.edges.push(onward.into_iter().map(edge).collect());
        }
        automaton.minimised().with_exits()
    }
}

impl Automaton {
    pub(super) fn letters(&self) -> BTreeSet<Letter> {
        self.edges.iter().flatten().map(|edge| edge.0).collect()
    }

    /// Returns the number of each state's strongly connected component.
    pub(super) fn components(&self) -> Vec<usize> {
        let mut graph: DiGraph<(), ()> = DiGraph::new();
        let nodes: Vec<NodeIndex> = self.edges.iter().map(|_| graph.add_node(())).collect();
        for (&from, own) in nodes.iter().zip(&self.edges) {
            graph.extend_with_edges(own.iter().map(|edge| (from, nodes[edge.1])));
        }
        components(&graph)
    }

    /// Only what leads to a stop is drawn, so a loop with no way out gets one.
    fn with_exits(mut self) -> Self {
        let components: Vec<usize> = self.components();
        let is_exit = |&state: &usize| {
            self.may_stop[state]
                || self.edges[state].iter().any(|edge| components[edge.1] != components[state])
        };
        let mut with_exit: BTreeSet<usize> =
            (0..components.len()).filter(is_exit).map(|state| components[state]).collect();
        let end: usize = self.edges.len();
        for state in (0..end).filter(|&state| with_exit.insert(components[state])) {
            self.edges[state].push((ENDLESS, end));
        }
        self.edges.push(Vec::new());
        self.may_stop.push(true);
        self
    }

    pub(super) fn minimised(self) -> Self {
        let Some(classes) = alike_states(&self.may_stop, &self.edges) else { return self };
        let mut merged = Self::default();
        for (state, &class) in classes.iter().enumerate() {
            if class == merged.edges.len() {
                merged
                    .edges
                    .push(self.edges[state].iter().map(|&(letter, to)| (letter, classes[to])).collect());
                merged.may_stop.push(self.may_stop[state]);
            }
        }
        merged
    }
}
