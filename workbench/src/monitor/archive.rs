//! A map of bytes that keeps its entries in a file, and only where to find them in memory.

use std::hash::BuildHasher;
use std::io::{self, Read, Seek, SeekFrom, Write};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// So much is gathered before it is written. A short log never needs a file.
const TAIL_BYTES: usize = 1 << 18;
const BLOCK_BYTES: usize = 1 << 12;
/// Records start at multiples of this, so that a place takes four bytes.
const ALIGNMENT: usize = 8;
/// The number of a record, and the lengths of its key and its value.
const HEADER_BYTES: usize = 12;

pub trait Scratch: Read + Write + Seek {}

impl<T: Read + Write + Seek> Scratch for T {}

/// Makes a file that nobody else sees. Where there is none to be had, memory serves.
pub type NewScratch = fn() -> io::Result<Box<dyn Scratch>>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place(u32);

#[derive(Clone, Copy)]
struct Entry {
    hash: u32,
    place: Place,
}

pub(super) struct Record<'a> {
    pub(super) number: u32,
    pub(super) key: &'a [u8],
    pub(super) value: &'a [u8],
}

pub(super) struct Archive {
    index: HashTable<Entry>,
    /// It is gone once writing has failed.
    new_scratch: Option<NewScratch>,
    file: Option<Box<dyn Scratch>>,
    /// The length of the file. The tail follows it.
    written: usize,
    tail: Vec<u8>,
    /// The part of the file that was read last, and where it starts.
    block: Vec<u8>,
    block_start: usize,
}

fn short_hash(key: &[u8]) -> u32 {
    let hash: u64 = FxBuildHasher.hash_one(key);
    (hash ^ hash >> 32) as u32
}

/// The table reads both ends of a hash.
fn spread(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(26)
}

impl Archive {
    pub(super) fn new(new_scratch: NewScratch) -> Self {
        let (index, tail, block) = Default::default();
        Self { index, new_scratch: Some(new_scratch), file: None, written: 0, tail, block, block_start: 0 }
    }

    pub(super) fn len(&self) -> usize {
        self.index.len()
    }

    /// The key must be new. Returns `false` if there is no room.
    pub(super) fn put(&mut self, Record { number, key, value }: Record<'_>) -> bool {
        let sizes = [(self.written + self.tail.len()) / ALIGNMENT, key.len(), value.len()].map(u32::try_from);
        let [Ok(place), Ok(key_length), Ok(value_length)] = sizes else { return false };
        self.tail.extend_from_slice([number, key_length, value_length].map(u32::to_le_bytes).as_flattened());
        self.tail.extend_from_slice(key);
        self.tail.extend_from_slice(value);
        self.tail.resize(self.tail.len().next_multiple_of(ALIGNMENT), 0);
        let entry = Entry { hash: short_hash(key), place: Place(place) };
        self.index.insert_unique(spread(entry.hash), entry, |entry| spread(entry.hash));
        if let Some(new_scratch) = self.new_scratch.filter(|_| self.tail.len() >= TAIL_BYTES) {
            self.new_scratch = self.write_tail(new_scratch).ok().map(|()| new_scratch);
        }
        true
    }

    fn write_tail(&mut self, new_scratch: NewScratch) -> io::Result<()> {
        let file: Box<dyn Scratch> = self.file.take().map_or_else(new_scratch, Ok)?;
        let file: &mut Box<dyn Scratch> = self.file.insert(file);
        file.seek(SeekFrom::Start(self.written as u64))?;
        file.write_all(&self.tail)?;
        self.written += self.tail.len();
        self.tail.clear();
        Ok(())
    }

    /// Removes a record, and returns it.
    pub(super) fn take(&mut self, key: &[u8]) -> io::Result<Option<Record<'_>>> {
        let hash: u32 = short_hash(key);
        let alike = self.index.iter_hash(spread(hash)).filter(|entry| entry.hash == hash);
        for place in Vec::from_iter(alike.map(|entry| entry.place)) {
            if self.read(place)?.key == key {
                self.index.find_entry(spread(hash), |entry| entry.place == place).map(|it| it.remove()).ok();
                return self.read(place).map(Some);
            }
        }
        Ok(None)
    }

    /// Lists the records by their numbers. They can no longer be found by their keys.
    pub(super) fn take_places(&mut self) -> io::Result<Vec<(u32, Place)>> {
        let index: HashTable<Entry> = std::mem::take(&mut self.index);
        let mut places: Vec<(u32, Place)> = index.into_iter().map(|entry| (0, entry.place)).collect();
        places.sort_unstable();
        for (number, place) in &mut places {
            *number = self.read(*place)?.number;
        }
        places.sort_unstable();
        Ok(places)
    }

    pub(super) fn read(&mut self, Place(place): Place) -> io::Result<Record<'_>> {
        let start: usize = place as usize * ALIGNMENT;
        let (header, _) = self.bytes(start, HEADER_BYTES)?.as_chunks();
        let [number, key_length, value_length]: [u32; 3] = [0, 1, 2].map(|at| u32::from_le_bytes(header[at]));
        let both: &[u8] = self.bytes(start + HEADER_BYTES, key_length as usize + value_length as usize)?;
        let (key, value) = both.split_at(key_length as usize);
        Ok(Record { number, key, value })
    }

    /// No record lies partly in the file and partly in the tail.
    fn bytes(&mut self, start: usize, length: usize) -> io::Result<&[u8]> {
        let Some(file) = self.file.as_mut().filter(|_| start < self.written) else {
            return Ok(&self.tail[start - self.written..][..length]);
        };
        if start < self.block_start || start + length > self.block_start + self.block.len() {
            self.block.resize(length.max(BLOCK_BYTES).min(self.written - start), 0);
            self.block_start = start;
            file.seek(SeekFrom::Start(start as u64))?;
            file.read_exact(&mut self.block)?;
        }
        Ok(&self.block[start - self.block_start..][..length])
    }
}
