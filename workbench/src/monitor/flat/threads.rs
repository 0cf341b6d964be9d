//! Finds the conversation of an ACL message where its id and its parties do not, and passes over other protocols.

use std::collections::BTreeSet;

use anml_syntax::log::{Message, Name, Slots};
use rustc_hash::FxHashMap;

use super::people::compared;
use crate::monitor::archive::NewScratch;
use crate::monitor::findings::Halt;
use crate::monitor::store::Store;

/// So many names of protocols are remembered.
const MAX_PROTOCOLS: usize = 1000;

/// Links from what a later message may name to what it then means.
pub(super) struct Threads(Store<Name>);

pub(super) fn in_order<'a>(one: &'a str, other: &'a str) -> [&'a str; 2] {
    if one <= other { [one, other] } else { [other, one] }
}

impl Threads {
    pub(super) fn new(new_scratch: NewScratch) -> Self {
        Self(Store::new(new_scratch))
    }

    fn get(&mut self, key: &[&str]) -> Result<Option<Name>, Halt> {
        Ok(self.0.find(key)?.map(|link| self.0[link].clone()))
    }

    fn set(&mut self, key: &[&str], target: &str) -> Result<(), Halt> {
        self.0.sweep(|_| true);
        let link = self.0.find_or_add(key, Name::default)?;
        self.0[link] = target.into();
        Ok(())
    }

    /// Gives a message without an id that of the message which it answers. One that opens a conversation gets its
    /// `:reply-with`, and any other the last id between its parties.
    pub(super) fn id(&mut self, message: &Message, slots: &Slots, can_open: bool) -> Result<Name, Halt> {
        let [sender, receiver, reply_with, in_reply_to]: [Name; 4] =
            [&message.sender, &message.receivers[0], &slots.reply_with, &slots.in_reply_to]
                .map(|it| compared(it, true));
        let id: Name = if !in_reply_to.is_empty() {
            self.get(&["reply", &receiver, &in_reply_to])?.unwrap_or_else(|| slots.in_reply_to.clone())
        } else if can_open && !reply_with.is_empty() {
            slots.reply_with.clone()
        } else {
            let [one, other] = in_order(&sender, &receiver);
            self.get(&["last", one, other])?.unwrap_or_default()
        };
        if !reply_with.is_empty() {
            self.set(&["reply", &sender, &reply_with], &id)?;
        }
        for receiver in message.receivers.iter().filter(|_| !id.is_empty()).map(|it| compared(it, true)) {
            let [one, other] = in_order(&sender, &receiver);
            self.set(&["last", one, other], &id)?;
        }
        Ok(id)
    }

    /// Notes that what passes between `partner` and `deputy` is meant for `principal`.
    pub(super) fn add_deputy(
        &mut self,
        id: &str,
        partner: &str,
        deputy: &str,
        principal: &str,
    ) -> Result<(), Halt> {
        self.set(&["deputy", id, partner, deputy], principal)
    }

    pub(super) fn principal(&mut self, id: &str, partner: &str, deputy: &str) -> Result<Option<Name>, Halt> {
        self.get(&["deputy", id, partner, deputy])
    }
}

/// Tells which `:protocol`s are the theory's.
pub(super) struct ProtocolNames {
    /// Those that the user gave, or else the names of the theory's files.
    own: Vec<BTreeSet<String>>,
    /// No other name can be the theory's.
    is_settled: bool,
    is_own: FxHashMap<String, bool>,
}

/// JADE has `fipa-auction-english` for `fipa-english-auction`.
fn name_parts(name: &str) -> BTreeSet<String> {
    name.to_lowercase().split(['-', '_']).map(str::to_owned).collect()
}

impl ProtocolNames {
    pub(super) fn new<'a>(given: &'a [String], files: impl Iterator<Item = &'a str>) -> Self {
        let names: BTreeSet<&str> =
            if given.is_empty() { files.collect() } else { given.iter().map(|it| &**it).collect() };
        let own: Vec<BTreeSet<String>> = names.into_iter().map(name_parts).collect();
        let is_settled: bool = !given.is_empty() || own.iter().any(|parts| parts.contains("fipa"));
        Self { own, is_settled, is_own: FxHashMap::default() }
    }

    /// A theory that the log does not name is taken for any protocol that has its performatives, and for one of FIPA's that
    /// opens as it does.
    pub(super) fn admits(&mut self, protocol: &str, is_known: bool, can_open: bool) -> bool {
        if let Some(&is_own) = self.is_own.get(protocol).or(protocol.is_empty().then_some(&true)) {
            return is_own;
        }
        let parts: BTreeSet<String> = name_parts(protocol);
        let is_named: bool = self.own.contains(&parts);
        if is_named && !std::mem::replace(&mut self.is_settled, true) {
            self.is_own.clear();
        }
        let is_own: bool =
            is_named || !self.is_settled && if parts.contains("fipa") { can_open } else { is_known };
        if (is_own || self.is_settled) && self.is_own.len() < MAX_PROTOCOLS {
            self.is_own.insert(protocol.to_owned(), is_own);
        }
        is_own
    }
}
