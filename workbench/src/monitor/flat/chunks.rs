//! A list that readings share, so that a copy with one change costs far less than the list.

use std::iter::repeat_n;
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

const CHUNK: usize = 256;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Chunks<T>(SmallVec<[Rc<[T]>; 1]>);

impl<T: Copy + Default + Eq> Chunks<T> {
    pub(super) fn filled(value: T, length: usize) -> Self {
        let chunk = |start: usize| repeat_n(value, CHUNK.min(length - start)).collect();
        Self((0..length).step_by(CHUNK).map(chunk).collect())
    }

    /// Past the end, all values are the default.
    pub(super) fn get(&self, position: usize) -> T {
        self.0
            .get(position / CHUNK)
            .and_then(|chunk| chunk.get(position % CHUNK))
            .copied()
            .unwrap_or_default()
    }

    pub(super) fn set(&mut self, position: usize, value: T) {
        self.0.resize_with(self.0.len().max(position / CHUNK + 1), Rc::default);
        let (chunk, offset): (&mut Rc<[T]>, usize) = (&mut self.0[position / CHUNK], position % CHUNK);
        match offset.checked_sub(chunk.len()) {
            Some(gap) => {
                *chunk = chunk.iter().copied().chain(repeat_n(T::default(), gap)).chain([value]).collect()
            }
            None => Rc::make_mut(chunk)[offset] = value,
        }
    }

    pub(super) fn map(&self, change: impl Fn(T) -> T) -> Self {
        Self(self.0.iter().map(|chunk| chunk.iter().copied().map(&change).collect()).collect())
    }
}
