//! Values by key. Those that are done with leave the memory, and come back if a late message names them.

use std::io;
use std::ops::{Index, IndexMut};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::Serialize;
use serde::de::DeserializeOwned;
use smallvec::SmallVec;

use super::archive::{Archive, NewScratch, Record};
use super::findings::Halt;

const LEAST_ROOM: usize = 1024;

/// It holds until the next sweep.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Handle(usize);

struct Live<T> {
    /// Values are numbered as they are made.
    number: u32,
    /// It was asked for since the last sweep.
    is_recent: bool,
    value: T,
}

pub(super) struct Store<T> {
    live: IndexMap<SmallVec<[u8; 24]>, Live<T>, FxBuildHasher>,
    archive: Archive,
    count: u32,
    /// With so many in memory, it is time to sweep.
    room: usize,
    /// How many have come back since the last sweep.
    revived: usize,
    key: Vec<u8>,
}

fn lost(error: impl ToString) -> Halt {
    Halt::refused(
        format!("cannot read the closed conversations back from a temporary file: {}", error.to_string()),
        "check the folder that TMPDIR names",
    )
}

impl<T: Serialize + DeserializeOwned> Store<T> {
    pub(super) fn new(new_scratch: NewScratch) -> Self {
        let (live, key) = Default::default();
        Self { live, archive: Archive::new(new_scratch), count: 0, room: LEAST_ROOM, revived: 0, key }
    }

    pub(super) fn find(&mut self, key: &[&str]) -> Result<Option<Handle>, Halt> {
        self.key.clear();
        for part in key {
            self.key.extend_from_slice(part.as_bytes());
            // No text has this byte.
            self.key.push(u8::MAX);
        }
        if let Some((position, _, live)) = self.live.get_full_mut(&*self.key) {
            live.is_recent = true;
            return Ok(Some(Handle(position)));
        }
        let Some(Record { number, value, .. }) = self.archive.take(&self.key).map_err(lost)? else {
            return Ok(None);
        };
        let value: T = postcard::from_bytes(value).map_err(lost)?;
        self.revived += 1;
        Ok(Some(self.keep(number, value)))
    }

    pub(super) fn find_or_add(&mut self, key: &[&str], make: impl FnOnce() -> T) -> Result<Handle, Halt> {
        Ok(self.find(key)?.unwrap_or_else(|| {
            self.count = self.count.saturating_add(1);
            self.keep(self.count, make())
        }))
    }

    fn keep(&mut self, number: u32, value: T) -> Handle {
        Handle(
            self.live.insert_full(SmallVec::from_slice(&self.key), Live { number, is_recent: true, value }).0,
        )
    }

    /// Archives the values that have lain idle and are done with, if it is time.
    pub(super) fn sweep(&mut self, mut is_done: impl FnMut(&mut T) -> bool) {
        if self.live.len() < self.room {
            return;
        }
        let mut bytes: Vec<u8> = Vec::new();
        self.live.retain(|key, Live { number, is_recent, value }| {
            if std::mem::take(is_recent) || !is_done(value) {
                return true;
            }
            bytes.clear();
            bytes = postcard::to_extend(value, std::mem::take(&mut bytes)).expect("a value can be written");
            !self.archive.put(Record { number: *number, key, value: &bytes })
        });
        // What keeps coming back needs more room.
        let spare: usize = self.live.len() / 2 + 2 * std::mem::take(&mut self.revived);
        self.room = self.live.len() + spare.max(LEAST_ROOM);
    }

    /// Visits the values in the order in which they were made. Returns how many of those in the archive it has left out.
    pub(super) fn drain(
        &mut self,
        with_archive: bool,
        mut visit: impl FnMut(T) -> io::Result<()>,
    ) -> Result<usize, Halt> {
        let mut live: Vec<Live<T>> = std::mem::take(&mut self.live).into_values().collect();
        live.sort_unstable_by_key(|live| live.number);
        let mut live = live.into_iter().peekable();
        let places = if with_archive { self.archive.take_places().map_err(lost)? } else { Vec::new() };
        for (number, place) in places {
            while let Some(earlier) = live.next_if(|live| live.number < number) {
                visit(earlier.value)?;
            }
            visit(postcard::from_bytes(self.archive.read(place).map_err(lost)?.value).map_err(lost)?)?;
        }
        live.try_for_each(|live| visit(live.value))?;
        Ok(self.archive.len())
    }
}

impl<T> Index<Handle> for Store<T> {
    type Output = T;

    fn index(&self, handle: Handle) -> &T {
        &self.live[handle.0].value
    }
}

impl<T> IndexMut<Handle> for Store<T> {
    fn index_mut(&mut self, handle: Handle) -> &mut T {
        &mut self.live[handle.0].value
    }
}
