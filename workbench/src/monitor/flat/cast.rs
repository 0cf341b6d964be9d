//! All of a reading but its state: who plays whom, and which messages are still to come.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

use super::chunks::Chunks;
use super::people::Party;
use super::protocol::{Act, Protocol};
use super::roles::Bindings;
use super::table::Agent;

/// A move is made at its first message, and its sender then owes one to each other receiver. The other performers of a
/// joint move may send it too, and need not.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Pending {
    pub(super) act: Act,
    pub(super) sender: Option<Agent>,
    pub(super) is_owed: bool,
    pub(super) left: usize,
    /// By agent.
    pub(super) is_served: Chunks<bool>,
}

/// How the talk between two parties stands apart from the protocol.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Aside {
    pub(super) from: Party,
    pub(super) to: Party,
    pub(super) kind: AsideKind,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum AsideKind {
    Cancelling,
    /// The partner has agreed to stop, and says no more.
    Cancelled,
    /// The two may go on, and need not.
    Misunderstood,
}

/// Silent moves do not change it, so readings share it.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Cast {
    pub(super) bindings: Bindings,
    pub(super) pending: Vec<Pending>,
    /// They are in order of their parties.
    pub(super) asides: Vec<Aside>,
}

impl Hash for Cast {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.bindings, &self.asides).hash(hasher);
        self.pending.iter().for_each(|pending| (pending.act, pending.left).hash(hasher));
    }
}

impl Cast {
    pub(super) fn owed_by(&self, sender: Option<Agent>) -> Option<usize> {
        self.pending.iter().position(|pending| pending.is_owed && pending.sender == sender)
    }

    pub(super) fn owes_nothing(&self) -> bool {
        self.pending.iter().all(|pending| !pending.is_owed)
    }

    pub(super) fn aside(&self, from: Party, to: Party) -> Option<AsideKind> {
        self.asides.iter().find(|aside| (aside.from, aside.to) == (from, to)).map(|aside| aside.kind)
    }

    pub(super) fn with_aside(&self, from: Party, to: Party, kind: Option<AsideKind>) -> Self {
        let mut cast: Self = self.clone();
        cast.asides.retain(|aside| (aside.from, aside.to) != (from, to));
        cast.asides.extend(kind.map(|kind| Aside { from, to, kind }));
        cast.asides.sort_by_key(|aside| (aside.from, aside.to));
        cast
    }
}

impl Pending {
    pub(super) fn awaits(&self, protocol: &Protocol, agent: Agent) -> bool {
        protocol.is_receiver(self.act, agent) && !self.is_served.get(agent as usize)
    }
}

/// Notes that one more receiver has had a pending message.
pub(super) fn serve(cast: &mut Cast, position: usize, receiver: Option<Agent>) {
    let pending: &mut Pending = &mut cast.pending[position];
    pending.left -= 1;
    match receiver.filter(|_| pending.left > 0) {
        Some(receiver) => pending.is_served.set(receiver as usize, true),
        None => drop(cast.pending.remove(position)),
    }
}
