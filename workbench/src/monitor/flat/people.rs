//! Those whom the messages of one conversation name.

use std::borrow::Cow;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

/// One who takes part in a conversation, by the order in which the log names them.
pub(super) type Party = u32;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Entry {
    /// As it was first written, if that is not the form in which it is compared.
    spelling: Option<Box<str>>,
    ignores_case: bool,
    has_spoken: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Person<'a> {
    pub(super) name: &'a str,
    ignores_case: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct People {
    entries: IndexMap<Box<str>, Entry, FxBuildHasher>,
    /// Those who stand in for a party, because its `:reply-to` names them.
    deputies: Vec<(Box<str>, Party)>,
}

/// Returns the form in which a name or an id is compared. JADE ignores letter case.
pub(super) fn compared(text: &str, ignores_case: bool) -> Cow<'_, str> {
    match ignores_case && text.bytes().any(|byte| byte.is_ascii_uppercase() || !byte.is_ascii()) {
        true => Cow::Owned(text.to_lowercase()),
        false => Cow::Borrowed(text),
    }
}

impl<'a> Person<'a> {
    /// Without JADE's `@platform`.
    pub(super) fn local_name(self) -> &'a str {
        self.name.split_once('@').map_or(self.name, |parts| parts.0)
    }

    pub(super) fn is_called(self, name: &str) -> bool {
        let name: Cow<'_, str> = compared(name, self.ignores_case);
        [self.name, self.local_name()].iter().any(|own| compared(own, self.ignores_case) == name)
    }
}

impl People {
    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    fn find(&self, key: &str) -> Option<Party> {
        let deputy = || self.deputies.iter().find(|deputy| *deputy.0 == *key).map(|deputy| deputy.1);
        self.entries.get_index_of(key).map(|position| position as Party).or_else(deputy)
    }

    pub(super) fn party(&mut self, name: &str, ignores_case: bool) -> Party {
        let key: Cow<'_, str> = compared(name, ignores_case);
        self.find(&key).unwrap_or_else(|| {
            let entry =
                Entry { spelling: (key != name).then(|| name.into()), ignores_case, has_spoken: false };
            self.entries.insert_full(key.into(), entry).0 as Party
        })
    }

    /// An argument may name a party without its platform.
    pub(super) fn mentioned(&mut self, name: &str, ignores_case: bool) -> Party {
        let called =
            || (0..self.len() as Party).find(|&party| ignores_case && self.person(party).is_called(name));
        self.find(&compared(name, ignores_case))
            .or_else(called)
            .unwrap_or_else(|| self.party(name, ignores_case))
    }

    /// One who has a part of their own stays who they are.
    pub(super) fn add_deputy(&mut self, name: &str, party: Party) {
        let key: Cow<'_, str> = compared(name, true);
        if self.find(&key).is_none() {
            self.deputies.push((key.into(), party));
        }
    }

    pub(super) fn person(&self, party: Party) -> Person<'_> {
        let (key, entry) = self.entries.get_index(party as usize).expect("a party has a name");
        Person { name: entry.spelling.as_ref().unwrap_or(key), ignores_case: entry.ignores_case }
    }

    pub(super) fn has_spoken(&self, party: Party) -> bool {
        self.entries[party as usize].has_spoken
    }

    pub(super) fn note_speaker(&mut self, party: Party) {
        self.entries[party as usize].has_spoken = true;
    }

    pub(super) fn truncate(&mut self, count: usize) {
        self.entries.truncate(count);
    }
}
