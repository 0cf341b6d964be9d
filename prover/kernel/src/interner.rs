//! A table that gives equal values one number.

use std::hash::Hash;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

type Table<T, Info> = IndexMap<T, Info, FxBuildHasher>;

/// The frozen part is shared, so a claim extends its theory's terms without copying or locking.
#[derive(Clone, Debug)]
pub(crate) struct Interner<T, Info = ()> {
    frozen: Arc<Table<T, Info>>,
    own: Table<T, Info>,
}

impl<T, Info> Default for Interner<T, Info> {
    fn default() -> Self {
        Self { frozen: Arc::default(), own: Table::default() }
    }
}

impl<T: Clone + Eq + Hash, Info: Copy> Interner<T, Info> {
    pub(crate) fn intern(&mut self, value: T, info: Info) -> u32 {
        let index = match self.frozen.get_index_of(&value) {
            Some(index) => index,
            None => self.frozen.len() + self.own.insert_full(value, info).0,
        };
        // The top bit stays free for a formula's sign.
        i32::try_from(index).expect("memory runs out long before 2^31 terms") as u32
    }

    #[inline]
    pub(crate) fn get(&self, index: u32) -> (&T, &Info) {
        let entry = match (index as usize).checked_sub(self.frozen.len()) {
            None => self.frozen.get_index(index as usize),
            Some(own) => self.own.get_index(own),
        };
        entry.expect("an id is used only with the table that made it")
    }

    pub(crate) fn len(&self) -> usize {
        self.frozen.len() + self.own.len()
    }

    pub(crate) fn is_frozen(&self, index: u32) -> bool {
        (index as usize) < self.frozen.len()
    }

    pub(crate) fn freeze(&mut self) {
        let own = std::mem::take(&mut self.own);
        if self.frozen.is_empty() {
            self.frozen = Arc::new(own);
        } else if !own.is_empty() {
            Arc::make_mut(&mut self.frozen).extend(own);
        }
    }

    pub(crate) fn shares_frozen_part(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.frozen, &other.frozen)
    }
}
