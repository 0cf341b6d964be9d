//! The reachable states of a scenario, built once, nearest first.

use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::steps::{Event, Legality, Scenario, Stepper};

use crate::evaluate::World;
use crate::rejection::{Evaluated, Interrupt, Rejection};

/// This says why a claim about a system got no verdict.
#[derive(Clone, Debug)]
pub enum SystemError {
    Rejected(Rejection),
    /// The work was interrupted with so many states reached.
    Unfinished(usize),
    /// A variable leaves its range in this step. The graph stops short there.
    OutOfRange(Box<Transition>),
}

impl From<Rejection> for SystemError {
    fn from(rejection: Rejection) -> Self {
        Self::Rejected(rejection)
    }
}

/// A transition is a step of a graph or, with no `from`, a way to start.
#[derive(Clone, Debug)]
pub struct Transition {
    pub graph: Arc<Graph>,
    pub from: Option<World>,
    pub event: Event,
    pub to: World,
}

/// Only this module fills the cache, so the claims of a theory can share what one of them has built.
#[derive(Debug, Default)]
pub(super) struct GraphCache(Mutex<FxHashMap<Scenario, Arc<CacheEntry>>>);

/// An entry stays locked while its graph is being built.
type CacheEntry = Mutex<Option<Arc<Graph>>>;

/// The rows have equal length. Each is kept once, and numbered as it is first met.
#[derive(Debug)]
pub(super) struct Rows {
    width: usize,
    words: Vec<u64>,
    numbers: HashTable<World>,
}

impl Rows {
    pub(super) fn new(width: usize) -> Self {
        Self { width, words: Vec::new(), numbers: HashTable::new() }
    }

    fn get(&self, number: World) -> &[u64] {
        &self.words[number as usize * self.width..][..self.width]
    }

    pub(super) fn find(&self, row: &[u64]) -> Option<World> {
        self.numbers.find(FxBuildHasher.hash_one(row), |&known| self.get(known) == row).copied()
    }

    pub(super) fn insert(&mut self, row: &[u64]) -> World {
        self.find(row).unwrap_or_else(|| {
            let number: World =
                self.numbers.len().try_into().expect("memory runs out long before 2^32 states");
            self.words.extend_from_slice(row);
            let hash = |&known: &World| {
                FxBuildHasher.hash_one(&self.words[known as usize * self.width..][..self.width])
            };
            self.numbers.insert_unique(hash(&number), number, hash);
            number
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    /// The label is twice the action, and one more for a move of the protocol.
    label: u32,
    pub(super) to: World,
}

impl Edge {
    pub(super) fn action(self) -> usize {
        self.label as usize / 2
    }

    pub(super) fn is_move(self) -> bool {
        self.label % 2 == 1
    }
}

#[derive(Debug)]
pub struct Graph {
    pub(super) scenario: Scenario,
    pub(super) states: Rows,
    /// So many of the first worlds are initial.
    pub(super) starts: World,
    /// A world's parent is the one that it was first reached from, or itself if it is initial.
    parents: Vec<World>,
    edges: Vec<Edge>,
    /// Each world's edges start at its offset, and end at the next one.
    offsets: Vec<usize>,
    overflow: Option<OverflowingStep>,
}

/// Exploration stops at the first step that takes a variable out of its range.
#[derive(Clone, Debug)]
struct OverflowingStep {
    from: Option<World>,
    event: Event,
    to: World,
}

impl Graph {
    /// Builds a graph of one state, in which nothing holds and nothing happens.
    pub(super) fn point(words: usize) -> Self {
        let mut graph = Self {
            starts: 1,
            parents: vec![0],
            offsets: vec![0, 0],
            ..Self::empty(Scenario::Protocol, words)
        };
        graph.states.insert(&vec![0; words]);
        graph
    }

    fn empty(scenario: Scenario, words: usize) -> Self {
        Self {
            scenario,
            states: Rows::new(words),
            starts: 0,
            parents: Vec::new(),
            edges: Vec::new(),
            offsets: Vec::new(),
            overflow: None,
        }
    }

    pub fn scenario(&self) -> Scenario {
        self.scenario
    }

    pub fn size(&self) -> World {
        self.parents.len() as World
    }

    pub fn state(&self, world: World) -> &[u64] {
        self.states.get(world)
    }

    pub fn parent(&self, world: World) -> Option<World> {
        (world >= self.starts).then(|| self.parents[world as usize])
    }

    pub(super) fn edges(&self, world: World) -> &[Edge] {
        &self.edges[self.offsets[world as usize]..self.offsets[world as usize + 1]]
    }

    /// Returns the distinct parts of states under `mask`, and for each world the next one with the same
    /// part, round in a ring.
    pub(super) fn seen_through(&self, mask: &[u64]) -> (Rows, Vec<World>) {
        let mut parts = Rows::new(mask.len());
        let mut part = Vec::new();
        let mut ring: Vec<World> = (0..self.size()).collect();
        let mut latest: Vec<World> = Vec::new();
        for world in 0..self.size() {
            part.clear();
            part.extend(self.state(world).iter().zip(mask).map(|(word, mask)| word & mask));
            match latest.get_mut(parts.insert(&part) as usize) {
                Some(previous) => ring.swap(std::mem::replace(previous, world) as usize, world as usize),
                None => latest.push(world),
            }
        }
        (parts, ring)
    }

    fn explore(&mut self, stepper: &mut Stepper<'_>, interrupt: &dyn Interrupt) -> Evaluated<()> {
        let mut from: Option<World> = None;
        let mut state = Vec::new();
        let mut ticks: u32 = 0;
        loop {
            let has_overflow = stepper.events(from.map(|_| &state[..]), interrupt, &mut |event, next| {
                ticks = ticks.wrapping_add(1);
                if ticks.is_multiple_of(1024) && interrupt.is_due() {
                    return Err(Rejection::Interrupted);
                }
                let to = self.states.insert(next);
                if to == self.size() {
                    self.parents.push(from.unwrap_or(to));
                }
                let is_move: u32 = matches!(event.legality, Legality::Move(_)).into();
                self.edges.extend(event.action.map(|action| Edge { label: action as u32 * 2 + is_move, to }));
                self.overflow = event.overflow.map(|_| OverflowingStep { from, event: event.clone(), to });
                Ok(self.overflow.is_some())
            })?;
            self.starts = from.map_or(self.size(), |_| self.starts);
            self.offsets.push(self.edges.len());
            let next = from.map_or(0, |world| world + 1);
            if has_overflow || next == self.size() {
                return Ok(());
            }
            from = Some(next);
            self.state(next).clone_into(&mut state);
        }
    }
}

impl Stepper<'_> {
    /// Returns the reachable states. Whoever asks first builds them, and the others wait.
    pub fn graph(&mut self, interrupt: &dyn Interrupt) -> Result<Arc<Graph>, SystemError> {
        let system = self.system;
        let entry = Arc::clone(locked(&system.graphs.0).entry(self.scenario).or_default());
        let mut entry = locked(&entry);
        let graph = match &*entry {
            Some(graph) => Arc::clone(graph),
            None => {
                let mut graph = Graph::empty(self.scenario, system.words);
                graph.explore(self, interrupt).map_err(|rejection| match rejection {
                    Rejection::Interrupted => SystemError::Unfinished(graph.parents.len()),
                    other => SystemError::Rejected(other),
                })?;
                Arc::clone(entry.insert(Arc::new(graph)))
            }
        };
        match graph.overflow.clone() {
            Some(OverflowingStep { from, event, to }) => {
                Err(SystemError::OutOfRange(Box::new(Transition { graph, from, event, to })))
            }
            None => Ok(graph),
        }
    }
}

/// What these locks guard is only ever replaced whole.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
