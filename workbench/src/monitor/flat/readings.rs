//! The readings that a conversation's messages allow.

use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

use super::delivery::Delivery;
use super::protocol::{Act, Protocol, State};
use super::reading::{Casting, Reader, Reading};
use super::table::Agent;
use crate::monitor::machine::Troubles;

/// Past this many, readings are left out, and a message that the rest do not allow is no sure violation.
pub(super) const MAX_READINGS: usize = 100_000;
/// One reading is enough to show that a log is legal, so a first try keeps only so many.
const FEW_READINGS: usize = 32;
/// Among so many, a reading is looked for one by one.
const UNHASHED: usize = 8;

/// Most conversations have one reading, or two.
type Few = SmallVec<[Reading; 2]>;

/// The first `sure` of them need no silent move after the last message.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Readings {
    pub(super) all: Few,
    pub(super) sure: usize,
    /// Some were left out.
    pub(super) is_partial: bool,
}

/// No reading allows a message.
#[derive(Clone, Copy, Default)]
pub(super) struct Stuck {
    /// The rule of an invariant that it breaks, if the moves allow it.
    pub(super) broken: Option<usize>,
}

/// How a search for readings is made.
#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    pub(super) reader: Reader<'a>,
    pub(super) troubles: &'a Troubles,
    pub(super) is_thorough: bool,
}

/// A set in order, which is mostly too small to be worth hashing.
enum Found {
    Few(Few),
    Many(IndexSet<Reading, FxBuildHasher>),
}

impl Found {
    fn len(&self) -> usize {
        match self {
            Self::Few(all) => all.len(),
            Self::Many(all) => all.len(),
        }
    }

    fn get(&self, position: usize) -> &Reading {
        match self {
            Self::Few(all) => &all[position],
            Self::Many(all) => &all[position],
        }
    }

    /// Returns whether it is new.
    fn insert(&mut self, reading: Reading) -> bool {
        match self {
            Self::Few(all) if all.contains(&reading) => return false,
            Self::Few(all) if all.len() < UNHASHED => all.push(reading),
            Self::Few(all) => *self = Self::Many(all.drain(..).chain([reading]).collect()),
            Self::Many(all) => return all.insert(reading),
        }
        true
    }

    fn into_list(self) -> Few {
        match self {
            Self::Few(all) => all,
            Self::Many(all) => all.into_iter().collect(),
        }
    }
}

/// A reading whose unseen moves are being tried.
struct Visit {
    position: usize,
    next_act: usize,
}

impl Search<'_> {
    fn protocol(&self) -> &Protocol {
        &self.reader.stage.protocol
    }

    fn limit(&self, is_partial: bool) -> usize {
        if self.is_thorough && !is_partial { MAX_READINGS } else { FEW_READINGS }
    }

    pub(super) fn start(&self) -> Readings {
        let start = Reading { state: self.protocol().start(), cast: Rc::default() };
        self.close(Found::Few(smallvec![start]), &self.protocol().silent, false)
    }

    /// Returns a reading with all those that `unseen` moves make of it.
    pub(super) fn onward(&self, reading: &Reading, unseen: &[Act]) -> Readings {
        self.close(Found::Few(smallvec![reading.clone()]), unseen, false)
    }

    /// Adds what unseen moves lead to. It goes depth first, and to the end of the first path whatever the limit, since a
    /// message may need many of them.
    fn close(&self, mut found: Found, unseen: &[Act], mut is_partial: bool) -> Readings {
        let (protocol, limit, sure) = (self.protocol(), self.limit(is_partial), found.len());
        let mut path: SmallVec<[Visit; 4]> = SmallVec::new();
        let mut roots =
            (0..sure).filter(|_| !unseen.is_empty()).map(|position| Visit { position, next_act: 0 });
        let mut has_turned: bool = false;
        while let Some(Visit { position, next_act }) = path.pop().or_else(|| roots.next()) {
            let Some(&act) = unseen.get(next_act) else {
                has_turned = true;
                continue;
            };
            path.push(Visit { position, next_act: next_act + 1 });
            let mut ends: SmallVec<[State; 1]> = SmallVec::new();
            protocol.after(&found.get(position).state, act, |end| ends.push(end));
            for state in ends.into_iter().filter(|end| protocol.broken_invariant(end).is_none()) {
                let cast = Rc::clone(&found.get(position).cast);
                if found.insert(Reading { state, cast }) {
                    path.push(Visit { position: found.len() - 1, next_act: 0 });
                    has_turned |= found.len() > limit + unseen.len();
                    is_partial |= found.len().is_multiple_of(1 << 12) && !self.troubles.has_memory();
                }
            }
            if found.len() > self.limit(is_partial) && has_turned {
                is_partial = true;
                break;
            }
        }
        Readings { all: found.into_list(), sure, is_partial }
    }

    pub(super) fn after(&self, before: &Readings, delivery: &Delivery) -> Result<Readings, Stuck> {
        let (protocol, limit) = (self.protocol(), self.limit(before.is_partial));
        let mut found = Found::Few(Few::new());
        let (mut stuck, mut is_partial): (Stuck, bool) = (Stuck::default(), before.is_partial);
        for is_courtesy in [false, true] {
            for alike in before.all.chunk_by(|one, other| one.cast == other.cast) {
                let castings = match is_courtesy {
                    false => self.reader.castings(&alike[0].cast, delivery),
                    true => self.reader.courtesies(&alike[0].cast, delivery),
                };
                for (Casting { act, cast }, old) in
                    castings.iter().flat_map(|it| alike.iter().map(move |old| (it, old)))
                {
                    let mut ends: SmallVec<[State; 1]> = SmallVec::new();
                    match *act {
                        Some(act) => protocol.after(&old.state, act, |end| ends.push(end)),
                        None => ends.push(old.state.clone()),
                    }
                    for state in ends {
                        match act.and_then(|_| protocol.broken_invariant(&state)) {
                            Some(rule) => stuck.broken = stuck.broken.or(Some(rule)),
                            None if found.len() >= limit => is_partial = true,
                            None => _ = found.insert(Reading { state, cast: Rc::clone(cast) }),
                        }
                    }
                }
                if is_partial && found.len() >= limit {
                    break;
                }
            }
            if found.len() > 0 {
                let mut after: Readings = self.close(found, &protocol.silent, is_partial);
                after.drop_dominated(protocol, delivery);
                return Ok(after);
            }
        }
        Err(stuck)
    }
}

impl Readings {
    /// Of readings that differ only in the sender of the last message, keeps those that allow most.
    fn drop_dominated(&mut self, protocol: &Protocol, delivery: &Delivery) {
        for position in (0..self.all.len()).rev().take(if self.all.len() <= UNHASHED { UNHASHED } else { 0 })
        {
            let weaker: &Reading = &self.all[position];
            let sender: Option<Agent> = weaker.cast.bindings.agent(delivery.from);
            let is_stronger = |other: &Reading| {
                sender.is_some_and(|it| protocol.dominates(&other.state, &weaker.state, it))
                    && other.cast == weaker.cast
            };
            if self.all.len() > 1 && self.all.iter().any(is_stronger) {
                self.all.remove(position);
                self.sure -= usize::from(position < self.sure);
            }
        }
    }
}
