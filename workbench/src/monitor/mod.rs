//! Checks recorded messages against a protocol, with the kernel's own moves.
//!
//! A log does not show the silent moves, or who plays which agent, so each conversation keeps every
//! reading that its messages allow. A message that leaves none is a violation.

mod conversation;
mod readings;
mod sizes;
mod table;

use anml_elaborate::Theory;
use anml_prover::MetHazard;
use anml_syntax::log::Message;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::resize::Resizer;
use conversation::Conversation;
use sizes::Sizes;
use table::{Performative, plain};

/// A message that the protocol allows.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Allowed {
    /// The action as the theory spells it.
    pub action: String,
    /// The parties go by their names in the log, where it has shown them.
    pub sender: Option<String>,
    pub receivers: Vec<String>,
    pub performative: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Closed,
    /// It has closed if silent moves have followed its last message.
    ClosedSilently,
    Open,
    /// It has too many readings, or its groups are too large to read.
    Unknown,
}

/// What a message is to one of the conversations that it belongs to.
pub struct Judged<'m> {
    /// Conversations are numbered from 0, as they start.
    pub conversation: usize,
    pub receivers: Vec<&'m str>,
    /// If it is illegal, what was allowed in its place.
    pub violation: Option<Vec<Allowed>>,
}

pub struct Summary {
    /// Where the conversation stands after its legal messages alone.
    pub standing: Standing,
    pub allowed: Vec<Allowed>,
    /// Each agent of the theory with its name in the log.
    pub roles: Vec<(String, String)>,
}

/// What tells one conversation from another.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    id: String,
    /// For a protocol between two parties, their names in order.
    pair: Option<[String; 2]>,
}

pub struct Monitor {
    sizes: Sizes,
    is_between_two: bool,
    renamed: FxHashMap<String, Performative>,
    conversations: IndexMap<Key, Conversation, FxBuildHasher>,
}

impl Monitor {
    /// Returns `None` if the theory has no protocol.
    pub fn new(theory: Theory, resizer: Resizer) -> Option<Self> {
        let sizes = Sizes::new(theory, resizer)?;
        let is_between_two = !sizes.first_table.has_group && sizes.first_table.roles.len() <= 2;
        Some(Self {
            sizes,
            is_between_two,
            renamed: FxHashMap::default(),
            conversations: IndexMap::default(),
        })
    }

    /// Returns the names of the protocol's actions, in the form in which they are compared.
    pub fn performatives(&self) -> impl Iterator<Item = &str> {
        self.sizes.vocabulary.iter().map(String::as_str)
    }

    /// Reads one performative as another. Returns `false` if the protocol has no such action.
    pub fn rename(&mut self, logged: &str, action: &str) -> bool {
        let word: Option<usize> = self.sizes.vocabulary.get_index_of(&plain(action));
        self.renamed.extend(word.map(|word| (plain(logged), word as Performative)));
        word.is_some()
    }

    fn word(&self, performative: &str) -> Option<Performative> {
        let plain: String = plain(performative);
        self.renamed
            .get(&plain)
            .copied()
            .or_else(|| Some(self.sizes.vocabulary.get_index_of(&plain)? as Performative))
    }

    pub fn knows(&self, performative: &str) -> bool {
        self.word(performative).is_some()
    }

    pub fn hear<'m>(&mut self, message: &'m Message) -> Vec<Judged<'m>> {
        let word: Option<Performative> = self.word(&message.performative);
        let is_between_two = self.is_between_two;
        let receivers: indexmap::IndexSet<&str, FxBuildHasher> =
            message.receivers.iter().map(String::as_str).collect();
        let receivers: Vec<&str> = receivers.into_iter().collect();
        let judge = |receivers: &[&'m str]| {
            let mut pair: Option<[String; 2]> =
                is_between_two.then(|| [message.sender.clone(), receivers[0].to_owned()]);
            pair.iter_mut().for_each(|pair| pair.sort_unstable());
            let entry = self.conversations.entry(Key { id: message.conversation.clone(), pair });
            let number: usize = entry.index();
            let conversation = entry.or_insert_with(|| Conversation::new(&self.sizes));
            let violation: Option<Vec<Allowed>> =
                conversation.hear(&mut self.sizes, word, &message.sender, receivers).err();
            Judged { conversation: number, receivers: receivers.to_vec(), violation }
        };
        receivers.chunks(if is_between_two { 1 } else { usize::MAX }).map(judge).collect()
    }

    /// Returns the error that the theory has met on the messages so far. Nothing that follows it can be judged.
    pub fn error(&self) -> Option<&MetHazard> {
        self.sizes.error.get()
    }

    /// Returns a conversation's id and, for a protocol between two parties, their names.
    pub fn key(&self, conversation: usize) -> (&str, Option<&[String; 2]>) {
        let (Key { id, pair }, _) =
            self.conversations.get_index(conversation).expect("a conversation that was judged");
        (id, pair.as_ref())
    }

    pub fn summary(&mut self, conversation: usize) -> Summary {
        let conversation: &mut Conversation = &mut self.conversations[conversation];
        conversation.settle(&mut self.sizes);
        Summary {
            standing: conversation.standing(),
            allowed: conversation.allowed(),
            roles: conversation.roles(),
        }
    }
}
