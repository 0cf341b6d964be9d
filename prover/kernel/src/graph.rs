//! Stores the states of a system that have been met, and the transitions of those that have been expanded.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

pub type World = u32;

/// A move, by its position in the system, and a world that it leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transition {
    pub move_id: u32,
    pub to: World,
}

/// The states have equal length. Each is kept once, and numbered as it is first met.
#[derive(Clone, Debug, Default)]
pub(crate) struct States {
    width: usize,
    words: Vec<u64>,
    numbers: HashTable<World>,
}

impl States {
    pub(crate) fn size(&self) -> World {
        self.numbers.len() as World
    }

    pub(crate) fn get(&self, world: World) -> &[u64] {
        &self.words[world as usize * self.width..][..self.width]
    }

    pub(crate) fn find(&self, state: &[u64]) -> Option<World> {
        self.numbers.find(FxBuildHasher.hash_one(state), |&known| self.get(known).iter().eq(state)).copied()
    }

    pub(crate) fn insert(&mut self, state: &[u64]) -> World {
        self.find(state).unwrap_or_else(|| {
            let world: World =
                self.numbers.len().try_into().expect("memory runs out long before 2^32 states");
            self.width = state.len();
            self.words.extend_from_slice(state);
            let hash = |&known: &World| {
                FxBuildHasher.hash_one(&self.words[known as usize * self.width..][..self.width])
            };
            self.numbers.insert_unique(hash(&world), world, hash);
            world
        })
    }

    /// Returns for each world the next one that is the same under `mask`, round in a ring. The order in
    /// which the states were met plays no part.
    fn ring(&self, mask: &[u64]) -> Vec<World> {
        let (mut parts, mut part): (Self, Vec<u64>) = Default::default();
        let mut ring: Vec<World> = (0..self.size()).collect();
        let mut latest: Vec<World> = Vec::new();
        let mut in_order: Vec<World> = ring.clone();
        in_order.sort_by_key(|&world| self.get(world));
        for world in in_order {
            part.clear();
            part.extend(self.get(world).iter().zip(mask).map(|(word, mask)| word & mask));
            match latest.get_mut(parts.insert(&part) as usize) {
                Some(previous) => ring.swap(std::mem::replace(previous, world) as usize, world as usize),
                None => latest.push(world),
            }
        }
        ring
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Graph {
    pub(crate) states: States,
    transitions: Vec<Transition>,
    /// Each world that has been expanded has these of the transitions.
    places: Vec<Option<Range<u32>>>,
    rings: Arc<Mutex<Rings>>,
}

/// By the mask of a view.
type Rings = FxHashMap<Vec<u64>, Arc<[World]>>;

impl Graph {
    /// The graph must have all the reachable states.
    pub(crate) fn ring(&self, mask: Vec<u64>) -> Arc<[World]> {
        let mut rings = self.rings.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(rings.entry(mask).or_insert_with_key(|mask| self.states.ring(mask).into()))
    }

    pub(crate) fn transitions(&self, world: World) -> Option<&[Transition]> {
        let place: &Range<u32> = self.places.get(world as usize)?.as_ref()?;
        Some(&self.transitions[place.start as usize..place.end as usize])
    }

    pub(crate) fn set_transitions(&mut self, world: World, transitions: &[Transition]) {
        let count =
            |all: &[Transition]| u32::try_from(all.len()).expect("memory runs out before 2^32 transitions");
        let first: u32 = count(&self.transitions);
        self.transitions.extend_from_slice(transitions);
        self.places.resize(self.places.len().max(world as usize + 1), None);
        self.places[world as usize] = Some(first..count(&self.transitions));
    }
}
