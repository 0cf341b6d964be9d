//! Runs a uniform group of any size on small tables.
//!
//! The rules cannot tell more than a few members in one state from a few. So a move is made in a table that has just those
//! few of each state, and what becomes of them there becomes of all. The theory is never read at the size of a large group.

use std::cell::RefCell;
use std::hash::{BuildHasher, Hash, Hasher};
use std::rc::Rc;

use anml_elaborate::statechart::UniformGroup;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::chunks::Chunks;
use super::dominance::dominates;
use super::frame::Frame;
use super::tables::Tables;
use crate::monitor::machine::{Bits, Errors};

/// The bits of one member, by their position among all that have been met. Likewise the shared bits.
type Local = u32;
type Shared = u32;

/// All that the rules can tell of a state.
#[derive(Clone, PartialEq, Eq, Hash)]
struct View {
    shared: Shared,
    /// The states that some member is in, in order, with how many are, up to the cutoff.
    few: Counts,
}

type Counts = SmallVec<[(Local, u32); 5]>;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Tally {
    /// A position among the views.
    view: u32,
    counts: Counts,
    members: Chunks<Local>,
    /// The sum of a hash for each member whose state is not the first.
    checksum: u64,
}

impl PartialEq for Tally {
    fn eq(&self, other: &Self) -> bool {
        (self.view, self.checksum) == (other.view, other.checksum) && self.members == other.members
    }
}

impl Eq for Tally {}

impl Hash for Tally {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.view, self.checksum).hash(hasher);
    }
}

/// A hash that may be added to others.
pub(super) fn summand(position: usize, value: u32) -> u64 {
    let hash: u64 = FxBuildHasher.hash_one((position, value));
    (hash ^ hash >> 29)
        .wrapping_mul(0xBF58_476D_1CE4_E5B9)
        .rotate_left(31)
        .wrapping_mul(u64::from(value != 0))
}

fn add(counts: &mut Counts, local: Local, more: u32) {
    match counts.binary_search_by_key(&local, |entry| entry.0) {
        Ok(at) => counts[at].1 += more,
        Err(at) => counts.insert(at, (local, more)),
    }
}

impl Tally {
    fn move_member(&mut self, member: usize, to: Local) {
        let from: Local = self.members.get(member);
        self.members.set(member, to);
        self.checksum = self.checksum.wrapping_sub(summand(member, from)).wrapping_add(summand(member, to));
        add(&mut self.counts, to, 1);
        self.counts.retain(|(local, count)| {
            *count -= u32::from(*local == from);
            *count > 0
        });
    }

    fn move_all(&mut self, changes: &[(Local, Local)]) {
        let changed = |local: Local| changes.iter().find(|change| change.0 == local).map_or(local, |it| it.1);
        self.members = self.members.map(changed);
        let counts: Counts = std::mem::take(&mut self.counts);
        counts.iter().for_each(|&(local, count)| add(&mut self.counts, changed(local), count));
        let size: usize = counts.iter().map(|entry| entry.1 as usize).sum();
        self.checksum = (0..size).map(|at| summand(at, self.members.get(at))).fold(0, u64::wrapping_add);
    }
}

/// One way for a move to go.
struct Outcome {
    shared: Shared,
    /// The state of the member that the action names.
    actor: Option<Local>,
    /// What becomes of the other members, where they change.
    others: Vec<(Local, Local)>,
}

#[derive(Clone, Copy)]
pub(super) struct Conditions {
    pub(super) is_closed: bool,
    /// The rule of an invariant that fails.
    pub(super) broken: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Step {
    view: u32,
    label: u32,
    actor: Option<Local>,
}

#[derive(Default)]
struct Memory {
    shared: IndexSet<Bits, FxBuildHasher>,
    locals: IndexSet<Bits, FxBuildHasher>,
    views: IndexMap<View, Option<Conditions>, FxBuildHasher>,
    frames: FxHashMap<usize, Option<Rc<Frame>>>,
    outcomes: FxHashMap<Step, Rc<[Outcome]>>,
    /// By the shared bits, the stronger state and the weaker.
    dominance: FxHashMap<(Shared, Local, Local), bool>,
}

pub(super) struct Crowd {
    tables: Rc<Tables>,
    pub(super) group: UniformGroup,
    /// Labels are positions in its table.
    pub(super) reference: Frame,
    memory: RefCell<Memory>,
}

/// A view, spelt out in the table of its size.
struct Enacted {
    frame: Rc<Frame>,
    state: Bits,
    locals: Vec<Local>,
}

impl Crowd {
    /// Returns `None` unless the theory has one group that can be resized, and that is uniform.
    pub(super) fn new(tables: &Rc<Tables>, group: &UniformGroup) -> Option<Self> {
        let [resizable] = tables.resizer.groups() else { return None };
        let frame = |size: usize| Frame::new(tables.read(&[size as u32])?, &resizable.name);
        let reference: Frame = frame(group.cutoff + 1).filter(|_| resizable.parameter == group.parameter)?;
        frame(group.cutoff)?.is_like(&reference).then(|| {
            let start: Bits = reference.table.machine.start();
            let mut memory = Memory::default();
            memory.shared.insert(reference.pack(&start, &reference.shared));
            memory.locals.insert(reference.pack(&start, &reference.local[0]));
            Self { tables: Rc::clone(tables), group: group.clone(), reference, memory: RefCell::new(memory) }
        })
    }

    /// The size must be at least the cutoff.
    pub(super) fn start(&self, size: usize) -> Tally {
        let counts: Counts = Counts::from_slice(&[(0, size as u32)]);
        Tally { view: self.view(0, &counts), counts, members: Chunks::filled(0, size), checksum: 0 }
    }

    fn view(&self, shared: Shared, counts: &Counts) -> u32 {
        let few: Counts =
            counts.iter().map(|&(local, count)| (local, count.min(self.group.cutoff as u32))).collect();
        let mut memory = self.memory.borrow_mut();
        let entry = memory.views.entry(View { shared, few });
        let position: usize = entry.index();
        entry.or_insert(None);
        position as u32
    }

    /// The actor is the first member.
    fn enact(&self, memory: &mut Memory, view: u32, actor: Option<Local>) -> Option<Enacted> {
        let (View { shared, few }, _) = memory.views.get_index(view as usize)?;
        let mut locals: Vec<Local> =
            few.iter().flat_map(|&(local, count)| std::iter::repeat_n(local, count as usize)).collect();
        let first: usize = locals.iter().position(|&local| Some(local) == actor).unwrap_or(0);
        locals.swap(0, first);
        let frame: Option<Rc<Frame>> = (memory.frames.entry(locals.len()))
            .or_insert_with(|| {
                let name: &str = &self.tables.resizer.groups()[0].name;
                let frame: Frame = Frame::new(self.tables.read(&[locals.len() as u32])?, name)?;
                frame.is_like(&self.reference).then(|| Rc::new(frame))
            })
            .clone();
        self.tables.troubles.is_inexact.update(|was| was || frame.is_none());
        let frame: Rc<Frame> = frame?;
        let mut state: Bits = frame.table.machine.start();
        frame.unpack(&mut state, &frame.shared, &memory.shared[*shared as usize]);
        for (bits, &local) in frame.local.iter().zip(&locals) {
            frame.unpack(&mut state, bits, &memory.locals[local as usize]);
        }
        Some(Enacted { frame, state, locals })
    }

    pub(super) fn conditions(&self, tally: &Tally) -> Conditions {
        let memory: &mut Memory = &mut self.memory.borrow_mut();
        let known: Option<Conditions> = memory.views[tally.view as usize].or_else(|| {
            let Enacted { frame, state, .. } = self.enact(memory, tally.view, None)?;
            let broken: Option<usize> = frame.table.machine.broken_invariant(&state).map(|it| it.rule);
            Some(Conditions { is_closed: frame.table.machine.is_closed(&state), broken })
        });
        memory.views[tally.view as usize] = known;
        known.unwrap_or(Conditions { is_closed: false, broken: None })
    }

    fn outcomes(&self, step: Step, errors: Errors) -> Option<Rc<[Outcome]>> {
        let memory: &mut Memory = &mut self.memory.borrow_mut();
        if let Some(known) = memory.outcomes.get(&step) {
            return Some(Rc::clone(known));
        }
        let Enacted { frame, state, locals } = self.enact(memory, step.view, step.actor)?;
        let action = frame.programs[self.reference.outlines[step.label as usize].as_ref()?];
        let mut ends: Vec<Bits> = Vec::new();
        frame.table.machine.after(&state, action, errors, |end| ends.push(end));
        let outcome = |end: &Bits| {
            let next =
                frame.local.iter().map(|bits| memory.locals.insert_full(frame.pack(end, bits)).0 as Local);
            let mut others: Vec<(Local, Local)> = locals.iter().copied().zip(next).collect();
            let actor: Option<Local> = step.actor.map(|_| others.swap_remove(0).1);
            others.retain(|change| change.0 != change.1);
            Outcome {
                shared: memory.shared.insert_full(frame.pack(end, &frame.shared)).0 as Shared,
                actor,
                others,
            }
        };
        let outcomes: Rc<[Outcome]> = ends.iter().map(outcome).collect();
        if errors == Errors::Noted || frame.table.machine.theory().hazards.is_empty() {
            memory.outcomes.insert(step, Rc::clone(&outcomes));
        }
        Some(outcomes)
    }

    pub(super) fn after(
        &self,
        tally: &Tally,
        label: u32,
        member: Option<usize>,
        errors: Errors,
        mut visit: impl FnMut(Tally),
    ) {
        let step = Step { view: tally.view, label, actor: member.map(|member| tally.members.get(member)) };
        let outcomes: Option<Rc<[Outcome]>> = self.outcomes(step, errors);
        for Outcome { shared, actor, others } in outcomes.as_deref().unwrap_or_default() {
            let mut next =
                Tally { counts: Counts::from_slice(&tally.counts), members: tally.members.clone(), ..*tally };
            if !others.is_empty() {
                next.move_all(others);
            }
            member.zip(*actor).into_iter().for_each(|(member, local)| next.move_member(member, local));
            next.view = self.view(*shared, &next.counts);
            visit(next);
        }
    }

    /// Tells whether the two differ only in one member, and `stronger` allows all that `weaker` does.
    pub(super) fn dominates(&self, stronger: &Tally, weaker: &Tally, member: usize) -> bool {
        let [strong, weak]: [Local; 2] = [stronger, weaker].map(|tally| tally.members.get(member));
        let rest = |tally: &Tally, local: Local| tally.checksum.wrapping_sub(summand(member, local));
        if strong == weak || rest(stronger, strong) != rest(weaker, weak) {
            return false;
        }
        let Memory { shared, locals, views, dominance, .. } = &mut *self.memory.borrow_mut();
        let [common, other] =
            [stronger, weaker].map(|it| views.get_index(it.view as usize).map(|view| view.0.shared));
        let Some(common) = common.filter(|_| common == other) else { return false };
        let is_stronger = || {
            dominates(
                &self.reference,
                &shared[common as usize],
                &locals[strong as usize],
                &locals[weak as usize],
            )
        };
        *dominance.entry((common, strong, weak)).or_insert_with(is_stronger) && {
            let mut members: Chunks<Local> = weaker.members.clone();
            members.set(member, strong);
            members == stronger.members
        }
    }
}
