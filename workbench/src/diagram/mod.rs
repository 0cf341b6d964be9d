//! What a picture shows: graphs and sequences with their labels, but no geometry and no format.

mod arrows;
mod chart;
mod counterexample;
mod flow;
mod folded;
mod lanes;
mod net;
mod petri;
mod states;
mod system;
mod traffic;
mod written;

use std::fmt;
use std::time::Duration;

use anml_elaborate::Theory;
use anml_elaborate::statechart::Statechart;
use anml_kernel::{Formula, System, Terms};
use anml_prover::{Budget, Explored, Gauges, Limits, explore};

use crate::parties::Parties;

pub use counterexample::model_graph;
pub use flow::Flow;
pub use net::{Net, Place, Transition};
pub use system::{system_graph, system_run, walked_run};
pub use traffic::traffic_run;

/// Nobody can read a graph with more nodes than this, or with three times as many edges.
pub const MAX_NODES: usize = 1000;
/// The most states that are listed for a picture in which many share a node.
const MAX_STATES: usize = 20_000;

#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    /// Lines to read with it.
    pub notes: Vec<String>,
}

/// A node that is the parent of others is a frame around them.
#[derive(Clone, Debug)]
pub struct Node {
    pub lines: Vec<String>,
    pub shape: Shape,
    pub parent: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    State,
    /// A state where a run may properly stop.
    Closed,
    /// Where something goes wrong.
    Fault,
    Initial,
    /// Every edge into it goes on along every edge out of it.
    Junction,
    /// The move that leads into it enters all that its edges lead to.
    Fork,
    /// It stands for any state.
    Anywhere,
    Place,
    Transition,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub lines: Vec<String>,
    pub is_dashed: bool,
    /// It leads both ways, and so needs no head.
    pub is_mutual: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Sequence {
    pub lanes: Vec<String>,
    pub events: Vec<Event>,
    /// Lines to read with it.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Event {
    Message {
        from: usize,
        to: Vec<usize>,
        lines: Vec<String>,
        is_fault: bool,
    },
    /// Messages leave, to end at later events. They are numbered through the whole sequence, these from `first` on.
    Sent {
        first: usize,
        from: usize,
        to: Vec<usize>,
        lines: Vec<String>,
        is_duplicate: bool,
        is_fault: bool,
    },
    /// One of those ends, at its receiver's lane or short of it.
    Ended {
        letter: usize,
        lane: usize,
        arrival: Arrival,
        lines: Vec<String>,
        is_fault: bool,
    },
    /// A note stands on one lane, or across them all.
    Note {
        lane: Option<usize>,
        lines: Vec<String>,
        is_fault: bool,
    },
    /// The events from here on show the step of a run with this number, counted from 1. The end of the run
    /// is one more.
    Step(usize),
    /// Opens a frame, with its condition, which may be empty.
    Begin(Frame, String),
    /// Parts two alternatives.
    Or,
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arrival {
    Received,
    Lost,
    InFlight,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Frame {
    Optional,
    Alternatives,
    Loop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TooLarge {
    /// The graph passes [`MAX_NODES`].
    Graph,
    /// The protocol has more than this many reachable states.
    States(usize),
    /// States lie more than this many deep in each other.
    Nesting(usize),
}

impl fmt::Display for TooLarge {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Graph => {
                write!(out, "the picture passes the limit of {MAX_NODES} nodes or {} arrows", 3 * MAX_NODES)
            }
            Self::States(limit) => write!(out, "the protocol passes the limit of {limit} states to list"),
            Self::Nesting(limit) => {
                write!(out, "the states pass the limit of {limit} on nesting in a picture")
            }
        }
    }
}

/// A protocol, ready to be drawn.
pub struct Subject<'a> {
    theory: &'a Theory,
    terms: &'a Terms,
    system: &'a System,
    statechart: &'a Statechart,
    parties: Parties<'a>,
    is_unfolded: bool,
}

impl<'a> Subject<'a> {
    /// Returns `None` if the theory has no protocol. Unless `is_unfolded`, a role is drawn once.
    pub fn new(theory: &'a Theory, is_unfolded: bool) -> Option<Self> {
        let statechart: &Statechart = theory.statechart.as_ref()?;
        Some(Self {
            theory,
            terms: theory.kernel.terms(),
            system: theory.kernel.system()?,
            statechart,
            parties: Parties::new(theory, statechart, if is_unfolded { usize::MAX } else { 2 }),
            is_unfolded,
        })
    }

    /// Tells whether a picture shows an agent. It shows all but the second and later members of a role.
    fn is_followed(&self, agent: &str) -> bool {
        self.parties.role_of(agent).is_none_or(|role| self.parties.roles[role].members[0] == agent)
    }

    /// Tells whether an atom of a guard, as it is written, is `start`.
    fn is_start(&self, atom: Formula) -> bool {
        let chart: &Statechart = self.statechart;
        chart.lowered.get(&atom) == chart.start.as_ref()
            && chart.states.iter().all(|state| state.atom != atom)
    }

    fn explore(&self) -> Result<Explored, TooLarge> {
        // A protocol alone asks nothing that needs a search, and the number of states bounds the work.
        let unlimited = Limits {
            time: Duration::MAX,
            ..Limits::new(Gauges { now: || Duration::ZERO, memory_used: || 0 })
        };
        explore(self.theory, MAX_STATES, &Budget::start(unlimited))
            .ok()
            .flatten()
            .ok_or(TooLarge::States(MAX_STATES))
    }
}

impl Graph {
    pub(crate) fn add(&mut self, lines: Vec<String>, shape: Shape, parent: Option<usize>) -> usize {
        self.nodes.push(Node { lines, shape, parent });
        self.nodes.len() - 1
    }

    pub(crate) fn link(&mut self, from: usize, to: usize, lines: Vec<String>, is_dashed: bool) {
        self.edges.push(Edge { from, to, lines, is_dashed, is_mutual: false });
    }

    pub(crate) fn link_both_ways(&mut self, from: usize, to: usize, lines: Vec<String>) {
        self.edges.push(Edge { from, to, lines, is_dashed: false, is_mutual: true });
    }

    /// Makes parallel edges one, with the labels of all, and refuses what is too large.
    pub(crate) fn finished(mut self) -> Result<Self, TooLarge> {
        let mut parallel: indexmap::IndexMap<Edge, indexmap::IndexSet<Vec<String>>> =
            indexmap::IndexMap::new();
        for mut edge in std::mem::take(&mut self.edges) {
            let label: Vec<String> = std::mem::take(&mut edge.lines);
            parallel.entry(edge).or_default().insert(label);
        }
        for (edge, labels) in parallel {
            self.edges.push(Edge { lines: labels.into_iter().flatten().collect(), ..edge });
        }
        let fits = self.nodes.len() <= MAX_NODES && self.edges.len() <= 3 * MAX_NODES;
        if fits { Ok(self) } else { Err(TooLarge::Graph) }
    }
}
