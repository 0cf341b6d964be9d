//! The roles of a protocol that has one shared state: what each agent can know of that state.
//!
//! A role sees the moves that it performs or receives. Its *view* is the set of the states that the protocol may be
//! in, for all that it has seen. This is the subset construction, with the other moves as silent ones.

mod names;

use std::fmt;
use std::sync::Arc;

use anml_kernel::{Program, Stepper, Symbol, System, Terms};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::cast::Cast;
use crate::statechart::Statechart;

pub use names::{Namer, as_name};

const MAX_STATES: usize = 50_000;
/// So many transitions may be looked at, for the views of all the roles together, and as many steps go to listing the
/// states.
const MAX_WORK: usize = 50_000_000;
const WRITES_PER_STEP: usize = 4;

/// A reachable state of the protocol, by its position.
pub type StateId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TooLarge {
    States,
    Views,
}

impl fmt::Display for TooLarge {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::States => {
                write!(out, "the protocol passes the limit of {MAX_STATES} states for finding its roles")?
            }
            Self::Views => {
                write!(out, "the roles pass the limit of {MAX_WORK} steps for finding their views")?
            }
        }
        out.write_str("; try it with smaller groups, as with --set n=2")
    }
}

#[derive(Debug)]
pub struct View {
    /// They are sorted.
    pub states: Vec<StateId>,
    /// The actions that are seen and possible in one of them, each with the view that it leads to.
    pub moves: Vec<(Program, usize)>,
    /// The step that first led here. The first view has none.
    origin: Option<Transition>,
}

#[derive(Clone, Copy, Debug)]
struct Transition {
    from: StateId,
    action: Program,
    to: StateId,
}

/// A move that the protocol cannot make, and those that it could.
pub struct Breach {
    pub position: usize,
    pub offered: Vec<Program>,
}

#[derive(Debug)]
pub struct Role {
    pub agent: Symbol,
    /// It starts in the first.
    pub views: Vec<View>,
    /// One for each view. No two of all the roles are alike.
    pub names: Vec<String>,
}

#[derive(Debug)]
pub struct Roles {
    pub states: IndexSet<Box<[u64]>, FxBuildHasher>,
    pub is_closed: Vec<bool>,
    transitions: Vec<Vec<Transition>>,
    /// The agents who see some move, in the order in which they first do.
    pub all: Vec<Role>,
    /// The views of one who sees every move that has a performer.
    pub(crate) observer: Vec<View>,
}

impl Roles {
    /// `system` is the protocol alone.
    pub(crate) fn of(
        terms: &Terms,
        system: &Arc<System>,
        chart: &Statechart,
        cast: &Cast,
    ) -> Result<Self, TooLarge> {
        let mut roles: Self = explore(terms, system, chart)?;
        let mut seen: IndexMap<Symbol, FxHashSet<Program>> = IndexMap::new();
        for &Transition { action, .. } in roles.transitions.iter().flatten() {
            let (performer, receivers) = (cast.actions[&action].performer, &cast.actions[&action].receivers);
            if performer.is_some_and(|performer| seen.entry(performer).or_default().insert(action)) {
                receivers.iter().for_each(|&receiver| _ = seen.entry(receiver).or_default().insert(action));
            }
        }
        let (mut work, mut namer): (usize, Namer) = (0, Namer::default());
        roles.observer = roles.views(&seen.values().flatten().copied().collect(), &mut work)?;
        for (agent, seen) in seen {
            let views: Vec<View> = roles.views(&seen, &mut work)?;
            let name = |view: &View| namer.fresh(&names::of_view(terms, system, chart, &roles, agent, view));
            roles.all.push(Role { agent, names: views.iter().map(name).collect(), views });
        }
        Ok(roles)
    }

    fn views(&self, seen: &FxHashSet<Program>, work: &mut usize) -> Result<Vec<View>, TooLarge> {
        let mut sets: IndexSet<Vec<StateId>, FxBuildHasher> =
            IndexSet::from_iter([self.closure(seen, vec![0], work)]);
        let (mut views, mut origins): (Vec<View>, Vec<Option<Transition>>) = (Vec::new(), vec![None]);
        while let Some(states) = sets.get_index(views.len()).cloned() {
            let mut by_action: IndexMap<Program, Vec<Transition>> = IndexMap::new();
            let onward = states.iter().flat_map(|&state| &self.transitions[state as usize]);
            onward
                .filter(|it| seen.contains(&it.action))
                .for_each(|&it| by_action.entry(it.action).or_default().push(it));
            let mut moves: Vec<(Program, usize)> = Vec::new();
            for (action, transitions) in by_action {
                let reached: Vec<StateId> =
                    self.closure(seen, transitions.iter().map(|it| it.to).collect(), work);
                if *work > MAX_WORK {
                    return Err(TooLarge::Views);
                }
                let (next, is_new) = sets.insert_full(reached);
                origins.extend(is_new.then_some(Some(transitions[0])));
                moves.push((action, next));
            }
            views.push(View { states, moves, origin: origins[views.len()] });
        }
        Ok(views)
    }

    /// Adds the states that unseen moves lead to.
    fn closure(&self, seen: &FxHashSet<Program>, states: Vec<StateId>, work: &mut usize) -> Vec<StateId> {
        let mut found: IndexSet<StateId, FxBuildHasher> = states.into_iter().collect();
        let mut next: usize = 0;
        while let Some(onward) = found.get_index(next).map(|&state| &self.transitions[state as usize]) {
            *work += 1 + onward.len();
            found.extend(onward.iter().filter(|it| !seen.contains(&it.action)).map(|it| it.to));
            next += 1;
        }
        found.sort_unstable();
        found.into_iter().collect()
    }

    /// Tells whether a closed state can be reached from every state.
    pub fn can_always_close(&self) -> bool {
        let mut sources: Vec<Vec<StateId>> = vec![Vec::new(); self.states.len()];
        self.transitions.iter().flatten().for_each(|it| sources[it.to as usize].push(it.from));
        let mut can_close: Vec<bool> = self.is_closed.clone();
        let mut pending: Vec<usize> = (0..can_close.len()).filter(|&state| can_close[state]).collect();
        while let Some(state) = pending.pop() {
            let sources = sources[state].iter().map(|&source| source as usize);
            pending.extend(sources.filter(|&source| !std::mem::replace(&mut can_close[source], true)));
        }
        !can_close.contains(&false)
    }

    /// Returns the first of some moves that the protocol cannot make in that order.
    pub fn first_breach(&self, performed: &[Program]) -> Option<Breach> {
        let mut view: &View = &self.observer[0];
        for (position, action) in performed.iter().enumerate() {
            match view.moves.iter().find(|(offered, _)| offered == action) {
                Some(&(_, next)) => view = &self.observer[next],
                None => {
                    return Some(Breach { position, offered: view.moves.iter().map(|it| it.0).collect() });
                }
            }
        }
        None
    }

    /// For each state, the views of one role that have it, in order.
    pub fn views_by_state(&self, role: &Role) -> Vec<Vec<usize>> {
        let mut views: Vec<Vec<usize>> = vec![Vec::new(); self.states.len()];
        for (at, view) in role.views.iter().enumerate() {
            view.states.iter().for_each(|&state| views[state as usize].push(at));
        }
        views
    }
}

fn explore(terms: &Terms, system: &Arc<System>, chart: &Statechart) -> Result<Roles, TooLarge> {
    let mut stepper = Stepper::new(system);
    let (is_closed, transitions, all, observer) = Default::default();
    let mut roles = Roles {
        states: IndexSet::from_iter([stepper.state().into()]),
        is_closed,
        transitions,
        all,
        observer,
    };
    let mut work: usize = 0;
    while let Some(state) = roles.states.get_index(roles.transitions.len()) {
        if work > MAX_WORK {
            return Err(TooLarge::Views);
        }
        let (from, mut onward): (StateId, Vec<Transition>) = (roles.transitions.len() as StateId, Vec::new());
        stepper.enter(state);
        roles.is_closed.push(chart.closed.is_some_and(|closed| stepper.is_true(terms, closed)));
        stepper.successors(terms, 0..system.moves().len() as u32, |taken, next| {
            work += 1 + system.moves()[taken.move_id as usize].writes.len() / WRITES_PER_STEP;
            let to: usize =
                roles.states.get_index_of(next).unwrap_or_else(|| roles.states.insert_full(next.into()).0);
            onward.push(Transition {
                from,
                action: system.moves()[taken.move_id as usize].action,
                to: to as StateId,
            });
            if to < MAX_STATES { Ok(()) } else { Err(TooLarge::States) }
        })?;
        roles.transitions.push(onward);
    }
    Ok(roles)
}
