//! Cubes, which are conjunctions of bits and their negations, and sets of them.

use std::cell::Cell;
use std::rc::Rc;

use anml_kernel::Formula;
use rustc_hash::FxHashMap;

/// A conjunction of literals, which are sorted.
pub(super) type Cube = Rc<[Formula]>;

pub(super) fn has(cube: &[Formula], literal: Formula) -> bool {
    cube.binary_search(&literal).is_ok()
}

/// Tells whether every state of `cube` is one of `wider`.
pub(super) fn lies_within(cube: &[Formula], wider: &[Formula]) -> bool {
    wider.len() <= cube.len() && wider.iter().all(|&literal| has(cube, literal))
}

#[derive(Clone)]
pub(super) struct Entry<T> {
    pub(super) cube: Cube,
    pub(super) value: T,
}

pub(super) struct CubeSet<T> {
    pub(super) entries: Vec<Entry<T>>,
    /// Each cube is under just one of its literals, a rare one, so that a lookup sees only nearby cubes.
    by_literal: FxHashMap<Formula, Vec<usize>>,
    /// How many literals lookups have compared since the budget was last charged for them.
    pub(super) compared: Cell<usize>,
}

impl<T> Default for CubeSet<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), by_literal: FxHashMap::default(), compared: Cell::new(0) }
    }
}

impl<T> CubeSet<T> {
    pub(super) fn insert(&mut self, cube: Cube, value: T) -> &Entry<T> {
        let crowd = |literal: &Formula| self.by_literal.get(literal).map_or(0, Vec::len);
        let rarest: Formula = cube.iter().copied().min_by_key(crowd).unwrap_or(Formula::TRUE);
        self.by_literal.entry(rarest).or_default().push(self.entries.len());
        self.entries.push_mut(Entry { cube, value })
    }

    /// Returns the entries that `cube` lies within.
    pub(super) fn around<'s>(&'s self, cube: &[Formula]) -> impl Iterator<Item = &'s Entry<T>> {
        let nearby = [Formula::TRUE].iter().chain(cube).filter_map(|literal| self.by_literal.get(literal));
        let is_around = |Entry { cube: wider, .. }: &&Entry<T>| {
            let mut literals = wider.iter().inspect(|_| self.compared.update(|count| count + 1));
            wider.len() <= cube.len() && literals.all(|&literal| has(cube, literal))
        };
        nearby.flatten().map(|&index| &self.entries[index]).filter(is_around)
    }
}
