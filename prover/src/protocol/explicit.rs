//! Looks at the reachable states one by one, nearest first, so that a fault has a shortest run.

use std::sync::Arc;

use anml_kernel::{Formula, Rejection, StateSpace, Stepper, System, Taken, Transition, World};

use super::failure::Trace;
use crate::budget::Work;

/// How the search first reached a world.
struct Visit {
    /// The position of the visit that it came from. A first state has its own.
    parent: u32,
    transition: Transition,
}

/// A search by breadth. After an error, it goes on from where it was.
#[derive(Default)]
pub(super) struct Breadth {
    /// The worlds stand here in the order in which they were found.
    found: Vec<Visit>,
    is_found: Vec<bool>,
    /// The number of first states, once all are found.
    starts: Option<usize>,
    tested: usize,
    expanded: usize,
}

impl Breadth {
    /// Returns the nearest world that is wanted, of those that no earlier call has seen.
    pub(super) fn find<'a>(
        &mut self,
        space: &mut StateSpace<'a>,
        mut is_wanted: impl FnMut(&mut StateSpace<'a>, World) -> Result<bool, Rejection>,
    ) -> Result<Option<World>, Rejection> {
        loop {
            if let Some(world) = self.found.get(self.tested).map(|visit| visit.transition.to) {
                let is_wanted: bool = is_wanted(space, world)?;
                self.tested += 1;
                if is_wanted {
                    return Ok(Some(world));
                }
            } else if self.starts.is_none() {
                match space.start(self.found.len())? {
                    Some(to) => self.add(self.found.len(), Transition { move_id: 0, to }),
                    None => self.starts = Some(self.found.len()),
                }
            } else if let Some(visit) = self.found.get(self.expanded) {
                for &transition in space.transitions(visit.transition.to)? {
                    self.add(self.expanded, transition);
                }
                self.expanded += 1;
            } else {
                return Ok(None);
            }
        }
    }

    /// Returns how many worlds have been found for each that has been dealt with. To deal with them all takes about so
    /// many times the work so far, at least.
    pub(super) fn backlog(&self) -> Work {
        self.starts.map_or(1, |starts| self.found.len() / (starts + self.expanded).max(1)) as Work
    }

    fn add(&mut self, parent: usize, transition: Transition) {
        let world = transition.to as usize;
        self.is_found.resize(self.is_found.len().max(world + 1), false);
        if !std::mem::replace(&mut self.is_found[world], true) {
            self.found.push(Visit { parent: parent as u32, transition });
        }
    }

    /// Returns a shortest run to the world that was found last.
    pub(super) fn run(&self, system: &Arc<System>, space: &mut StateSpace<'_>) -> Result<Trace, Rejection> {
        let parent = |&at: &usize| Some(self.found[at].parent as usize).filter(|&parent| parent != at);
        let mut way: Vec<Transition> = std::iter::successors(Some(self.tested - 1), parent)
            .map(|at| self.found[at].transition)
            .collect();
        way.reverse();
        let holds = |&bit: &Formula| system.get(space.state(way[0].to), bit) == Some(true);
        let mut holding: Vec<Formula> = system.open_bits().iter().copied().filter(holds).collect();
        holding.sort_unstable();
        holding = space.start_with(&holding)?.1;
        holding.sort_unstable();
        Ok(Trace { holding, moves: moves_along(system, space, way[0].to, &way[1..]) })
    }
}

/// Finds the picks with which each of some transitions in a row is made.
pub(super) fn moves_along(
    system: &Arc<System>,
    space: &mut StateSpace<'_>,
    mut world: World,
    transitions: &[Transition],
) -> Vec<Taken> {
    let mut stepper = Stepper::new(system);
    let taken = |&Transition { move_id, to }: &Transition| {
        let from: World = std::mem::replace(&mut world, to);
        if system.moves()[move_id as usize].choices.is_empty() {
            return Taken { move_id, picks: Vec::new() };
        }
        stepper.enter(space.state(from));
        let wanted: Box<[u64]> = space.state(to).into();
        let stop = |taken: &Taken, next: &[u64]| if *next == *wanted { Err(taken.clone()) } else { Ok(()) };
        stepper.successors(space.terms(), [move_id], stop).expect_err("the state space has this transition")
    };
    transitions.iter().map(taken).collect()
}

/// All the reachable states of a system. A world is a position among them.
#[derive(Default)]
pub struct Explored {
    pub starts: Vec<World>,
    pub states: Vec<Box<[u64]>>,
    pub transitions: Vec<Vec<Transition>>,
}

/// Lists the states, unless there are more than `most`.
pub(super) fn explore(space: &mut StateSpace<'_>, most: usize) -> Result<Option<Explored>, Rejection> {
    let mut breadth = Breadth::default();
    if breadth.find(space, |_, world| Ok(world as usize >= most))?.is_some() {
        return Ok(None);
    }
    let mut explored = Explored::default();
    for (world, visit) in (0..).zip(&breadth.found) {
        explored.starts.extend((visit.parent == world).then_some(visit.transition.to));
        explored.states.push(space.state(world).into());
        explored.transitions.push(space.transitions(world)?.to_vec());
    }
    Ok(Some(explored))
}

/// The work that a state space does between two polls of its interrupt.
pub(super) const WORK_PER_POLL: Work = 10;
