//! A list that readings share, so that a copy with one change costs far less than the list.

use std::iter::repeat_n;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

const CHUNK: usize = 512;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Chunks<T> {
    first: Rc<[T]>,
    /// Most lists have no more.
    rest: Option<Rc<Vec<Rc<[T]>>>>,
}

impl<T: Eq> PartialEq for Chunks<T> {
    fn eq(&self, other: &Self) -> bool {
        let is_same = |one: &Rc<[T]>, other: &Rc<[T]>| Rc::ptr_eq(one, other) || one == other;
        is_same(&self.first, &other.first)
            && match (&self.rest, &other.rest) {
                (Some(one), Some(other)) => {
                    Rc::ptr_eq(one, other)
                        || one.len() == other.len() && one.iter().zip(&**other).all(|it| is_same(it.0, it.1))
                }
                (one, other) => one.is_none() && other.is_none(),
            }
    }
}

impl<T: Eq> Eq for Chunks<T> {}

impl<T: Copy + Default + Eq> Chunks<T> {
    fn of(mut chunks: impl Iterator<Item = Rc<[T]>>) -> Self {
        Self {
            first: chunks.next().unwrap_or_default(),
            rest: Some(Vec::from_iter(chunks)).filter(|it| !it.is_empty()).map(Rc::new),
        }
    }

    pub(super) fn filled(value: T, length: usize) -> Self {
        Self::of((0..length).step_by(CHUNK).map(|start| repeat_n(value, CHUNK.min(length - start)).collect()))
    }

    /// Past the end, all values are the default.
    pub(super) fn get(&self, position: usize) -> T {
        let chunk: Option<&Rc<[T]>> = match (position / CHUNK).checked_sub(1) {
            None => Some(&self.first),
            Some(later) => self.rest.as_ref().and_then(|rest| rest.get(later)),
        };
        chunk.and_then(|chunk| chunk.get(position % CHUNK)).copied().unwrap_or_default()
    }

    pub(super) fn set(&mut self, position: usize, value: T) {
        let chunk: &mut Rc<[T]> = match (position / CHUNK).checked_sub(1) {
            None => &mut self.first,
            Some(later) => {
                let rest: &mut Vec<Rc<[T]>> = Rc::make_mut(self.rest.get_or_insert_default());
                rest.resize_with(rest.len().max(later + 1), Rc::default);
                &mut rest[later]
            }
        };
        match (position % CHUNK).checked_sub(chunk.len()) {
            Some(gap) => {
                *chunk = chunk.iter().copied().chain(repeat_n(T::default(), gap)).chain([value]).collect()
            }
            None => Rc::make_mut(chunk)[position % CHUNK] = value,
        }
    }

    pub(super) fn map(&self, change: impl Fn(T) -> T) -> Self {
        let chunks = [&self.first].into_iter().chain(self.rest.iter().flat_map(|rest| rest.iter()));
        Self::of(chunks.map(|chunk| chunk.iter().copied().map(&change).collect()))
    }
}
