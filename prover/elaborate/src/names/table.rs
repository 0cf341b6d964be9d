//! The declared names. A name may be both an action and one other thing.

use anml_syntax::{FileId, Span};
use rustc_hash::FxHashMap;

use super::visibility::{Place, Visibility};
use crate::typed::symbols::{ActionId, AttitudeId, ConstantId, FamilyId, VariableName};
use crate::typed::value::AgentId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MacroId(pub(crate) usize);

/// What a name stands for, unless it stands where an action does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Thing {
    Agent(AgentId),
    Constant(ConstantId),
    Family(FamilyId),
    Attitude(AttitudeId),
    Macro(MacroId),
    /// A variable of a block. One of the protocol is a family.
    Variable(VariableName),
    Word(usize),
    /// Its declaration has an error, which has been reported.
    Broken,
}

/// One symbol. Files may declare the same thing again, so it can have several places.
#[derive(Debug)]
pub(crate) struct Entry<T> {
    pub(crate) symbol: T,
    pub(crate) places: Vec<Place>,
}

impl<T> Entry<T> {
    pub(crate) fn span(&self) -> Span {
        self.places[0].span
    }

    pub(crate) fn applies(&self, visibility: &Visibility) -> bool {
        self.places.iter().any(|&place| visibility.applies(place))
    }

    fn is_seen(&self, visibility: &Visibility, reader: FileId) -> bool {
        self.places.iter().any(|&place| visibility.sees(reader, place))
    }

    fn meets(&self, visibility: &Visibility, place: Place) -> bool {
        self.places.iter().any(|&known| visibility.meet(known, place))
    }
}

/// No file sees two entries of one name.
#[derive(Debug)]
pub(crate) struct Table<T>(FxHashMap<Box<str>, Vec<Entry<T>>>);

pub(crate) type Things = Table<Thing>;
pub(crate) type Actions = Table<ActionId>;

impl<T: Copy + PartialEq> Table<T> {
    pub(crate) fn new() -> Self {
        Self(FxHashMap::default())
    }

    pub(crate) fn entries(&self, name: &str) -> &[Entry<T>] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn all_entries(&self) -> impl Iterator<Item = &Entry<T>> {
        self.0.values().flatten()
    }

    pub(crate) fn seen(&self, visibility: &Visibility, reader: FileId, name: &str) -> Option<T> {
        self.entries(name).iter().find(|entry| entry.is_seen(visibility, reader)).map(|entry| entry.symbol)
    }

    pub(crate) fn seen_names(&self, visibility: &Visibility, reader: FileId) -> impl Iterator<Item = &str> {
        let is_seen = move |entry: &Entry<T>| entry.is_seen(visibility, reader);
        self.0.iter().filter(move |(_, entries)| entries.iter().any(is_seen)).map(|(name, _)| &**name)
    }

    /// The entry that a declaration of `name` at `place` must agree with.
    pub(crate) fn namesake(&self, visibility: &Visibility, name: &str, place: Place) -> Option<&Entry<T>> {
        self.entries(name).iter().find(|entry| entry.meets(visibility, place))
    }

    /// Saying the same again is harmless. Otherwise this fails with the place of the rival.
    pub(crate) fn declare(
        &mut self,
        visibility: &Visibility,
        name: &str,
        place: Place,
        symbol: T,
    ) -> Result<(), Span> {
        let entries: &mut Vec<Entry<T>> = self.0.entry(name.into()).or_default();
        let is_rival = |entry: &&Entry<T>| entry.symbol != symbol && entry.meets(visibility, place);
        if let Some(rival) = entries.iter().find(is_rival) {
            return Err(rival.span());
        }
        let is_repeat =
            |known: &Place| known.span.file == place.span.file && known.is_local == place.is_local;
        match entries.iter_mut().find(|entry| entry.symbol == symbol) {
            Some(entry) if entry.places.iter().any(is_repeat) => {}
            Some(entry) => entry.places.push(place),
            None => entries.push(Entry { symbol, places: vec![place] }),
        }
        Ok(())
    }
}
