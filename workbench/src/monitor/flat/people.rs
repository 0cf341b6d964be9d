//! Those whom the messages of one conversation name.

use std::hash::BuildHasher;

use anml_syntax::log::Name;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

const TAGGED: usize = 32;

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
    entries: IndexMap<Name, Entry, FxBuildHasher>,
    /// A byte of the hash of each of the first names. With many conversations open, a look here spares two reads of cold memory.
    tags: SmallVec<[u8; TAGGED]>,
    /// Other names for a party, such as those of its `:reply-to`.
    deputies: Vec<(Name, Party)>,
    /// Those whom only an ACL argument has named so far.
    mentioned: Vec<Party>,
}

/// Returns the form in which a name or an id is compared. JADE ignores letter case.
pub(super) fn compared(text: &str, ignores_case: bool) -> Name {
    let mut compared = Name::from(text);
    match (ignores_case, text.is_ascii()) {
        (true, true) => compared.make_ascii_lowercase(),
        (true, false) => compared = compared.to_lowercase(),
        (false, _) => {}
    }
    compared
}

fn tag(name: &str) -> u8 {
    FxBuildHasher.hash_one(name) as u8
}

impl<'a> Person<'a> {
    /// Without JADE's `@platform`.
    pub(super) fn local_name(self) -> &'a str {
        self.name.split_once('@').map_or(self.name, |parts| parts.0)
    }

    pub(super) fn is_called(self, name: &str) -> bool {
        let name: Name = compared(name, self.ignores_case);
        [self.name, self.local_name()].iter().any(|own| compared(own, self.ignores_case) == name)
    }
}

impl People {
    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    fn find(&self, key: &str) -> Option<Party> {
        let deputy = || self.deputies.iter().find(|deputy| *deputy.0 == *key).map(|deputy| deputy.1);
        let (wanted, mut tagged) = (tag(key), self.tags.iter().enumerate());
        let found = tagged
            .find(|&(at, &tag)| tag == wanted && self.entries.get_index(at).is_some_and(|it| it.0 == key));
        let untagged = || (self.len() > TAGGED).then(|| self.entries.get_index_of(key)).flatten();
        found.map(|it| it.0).or_else(untagged).map(|position| position as Party).or_else(deputy)
    }

    pub(super) fn party(&mut self, name: &str, ignores_case: bool) -> Party {
        if let Some(party) = self.find(name) {
            return party;
        }
        let key: Name = compared(name, ignores_case);
        self.find(&key).unwrap_or_else(|| {
            let mentioned = || {
                self.mentioned
                    .iter()
                    .position(|&party| Person { name, ignores_case }.is_called(self.person(party).name))
            };
            if let Some(party) =
                ignores_case.then(mentioned).flatten().map(|at| self.mentioned.swap_remove(at))
            {
                self.deputies.push((key, party));
                return party;
            }
            let entry =
                Entry { spelling: (key != name).then(|| name.into()), ignores_case, has_spoken: false };
            self.tags.extend((self.len() < TAGGED).then(|| tag(&key)));
            self.entries.insert_full(key, entry).0 as Party
        })
    }

    /// An ACL argument may name a party without its platform.
    pub(super) fn mentioned(&mut self, name: &str, ignores_case: bool) -> Party {
        if !ignores_case {
            return self.party(name, false);
        }
        let called = || (0..self.len() as Party).find(|&party| self.person(party).is_called(name));
        self.find(&compared(name, true)).or_else(called).unwrap_or_else(|| {
            let party: Party = self.party(name, true);
            self.mentioned.push(party);
            party
        })
    }

    /// One who has a part of their own stays who they are.
    pub(super) fn add_deputy(&mut self, name: &str, party: Party) {
        let key: Name = compared(name, true);
        if self.find(&key).is_none() {
            self.deputies.push((key, party));
        }
    }

    pub(super) fn person(&self, party: Party) -> Person<'_> {
        let (key, entry) = self.entries.get_index(party as usize).expect("a party has a name");
        Person { name: entry.spelling.as_deref().unwrap_or(key), ignores_case: entry.ignores_case }
    }

    pub(super) fn has_spoken(&self, party: Party) -> bool {
        self.entries[party as usize].has_spoken
    }

    pub(super) fn note_speaker(&mut self, party: Party) {
        self.entries[party as usize].has_spoken = true;
    }

    pub(super) fn truncate(&mut self, count: usize) {
        self.entries.truncate(count);
        self.tags.truncate(count);
        self.deputies.retain(|deputy| (deputy.1 as usize) < count);
        self.mentioned.retain(|&party| (party as usize) < count);
    }
}
