//! The protocol at each size that a conversation has needed.

use std::rc::Rc;

use anml_elaborate::Theory;
use rustc_hash::FxHashMap;

use super::table::{FirstError, Table, Vocabulary};
use crate::resize::Resizer;

/// The number of members in each group that can be resized.
pub(super) type Size = Vec<usize>;

/// Every resizable theory reads with this many members.
const SAFE_MEMBERS: usize = 3;

pub(super) struct Sizes {
    resizer: Resizer,
    tables: FxHashMap<Size, Option<Rc<Table>>>,
    pub(super) vocabulary: Vocabulary,
    /// The size at which each conversation starts.
    pub(super) first_size: Size,
    pub(super) first_table: Rc<Table>,
    pub(super) error: FirstError,
}

impl Sizes {
    /// Returns `None` if the theory has no protocol.
    pub(super) fn new(theory: Theory, resizer: Resizer) -> Option<Self> {
        let mut vocabulary = Vocabulary::default();
        let error = FirstError::default();
        let given: Rc<Table> = Rc::new(Table::new(theory, &mut vocabulary, &error)?);
        let mut sizes = Self {
            resizer,
            tables: FxHashMap::default(),
            vocabulary,
            first_size: Size::new(),
            first_table: given,
            error,
        };
        let groups: usize = sizes.resizer.group_count();
        let mut candidates = (1..=SAFE_MEMBERS).filter(|_| groups > 0).map(|members| vec![members; groups]);
        if let Some((size, table)) = candidates.find_map(|size| sizes.table(&size).map(|table| (size, table)))
        {
            sizes.first_size = size;
            sizes.first_table = table;
        }
        Some(sizes)
    }

    /// Returns the table for a size, or `None` if the theory cannot be read at that size.
    pub(super) fn table(&mut self, size: &Size) -> Option<Rc<Table>> {
        if !self.tables.contains_key(size) {
            let theory: Option<Theory> = self.resizer.read(|group| size[group]).ok();
            let table: Option<Table> =
                theory.and_then(|theory| Table::new(theory, &mut self.vocabulary, &self.error));
            self.tables.insert(size.clone(), table.map(Rc::new));
        }
        self.tables[size].clone()
    }
}
