//! The ways to read the messages of a conversation as moves.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::table::{Action, Agent, Performative, State, Table};

/// A conversation with more readings than this is given up.
pub(super) const MAX_READINGS: usize = 100_000;
const HASHED_PARTIES: usize = 4;

/// One who takes part in a conversation, by the order in which the log names them.
pub(super) type Party = u32;
pub(super) type Names = IndexSet<Box<str>, FxBuildHasher>;

/// A message to one receiver.
#[derive(Clone, Copy)]
pub(super) struct Delivery {
    pub(super) word: Performative,
    pub(super) from: Party,
    pub(super) to: Party,
}

/// A move to several receivers is made at its first message, and owes the rest.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct PendingSend {
    pub(super) action: usize,
    pub(super) receivers: Vec<Agent>,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Reading {
    /// The agent that each party plays, where that is settled.
    pub(super) bindings: Rc<Vec<Option<Agent>>>,
    pub(super) state: State,
    pub(super) pending: Vec<PendingSend>,
}

impl Hash for Reading {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        // The parties that come first settle the roles; the rest are mostly a group, in order.
        let hashed: &[Option<Agent>] = &self.bindings[..self.bindings.len().min(HASHED_PARTIES)];
        (&self.state, &self.pending, hashed).hash(hasher);
    }
}

/// Who sends and who receives a delivery, as agents of the theory.
struct Endpoints {
    sender: Option<Agent>,
    receiver: Option<Agent>,
}

/// The readings that are still possible. The first `sure` of them need no silent move after the last
/// message.
pub(super) struct Readings {
    pub(super) all: Vec<Reading>,
    pub(super) sure: usize,
}

type Found = IndexSet<Reading, FxBuildHasher>;

impl Readings {
    pub(super) fn start(table: &Table) -> Self {
        let start = Reading { bindings: Rc::default(), state: table.start(), pending: Vec::new() };
        Self::with_silent_moves(table, Found::from_iter([start]))
    }

    fn with_silent_moves(table: &Table, mut found: Found) -> Self {
        let sure = found.len();
        let mut next: usize = 0;
        while next < found.len() && found.len() <= MAX_READINGS {
            let reading: &Reading = &found[next];
            let mut more: Vec<Reading> = Vec::new();
            for &action in &table.silent {
                table.after(&reading.state, &table.actions[action], |state| {
                    more.push(Reading {
                        state,
                        bindings: Rc::clone(&reading.bindings),
                        pending: reading.pending.clone(),
                    });
                });
            }
            found.extend(more);
            next += 1;
        }
        Self { all: found.into_iter().collect(), sure }
    }

    /// Returns the readings after the `deliveries`, or `None` if no reading allows them all.
    pub(super) fn after(&self, table: &Table, names: &Names, deliveries: &[Delivery]) -> Option<Self> {
        let mut latest: Option<Self> = None;
        for &delivery in deliveries {
            let all: &[Reading] = &latest.as_ref().unwrap_or(self).all;
            let mut found = Found::with_capacity_and_hasher(all.len() + 2, FxBuildHasher);
            let is_alike = |one: &Reading, other: &Reading| {
                one.bindings == other.bindings && one.pending == other.pending
            };
            for alike in all.chunk_by(is_alike) {
                for parts in alike[0].endpoints(table, names, delivery) {
                    Reading::deliver(alike, table, delivery, parts, &mut found);
                }
            }
            if found.is_empty() {
                return None;
            }
            latest = Some(Self::with_silent_moves(table, found));
        }
        latest
    }
}

impl Reading {
    pub(super) fn agent(&self, party: Party) -> Option<Agent> {
        self.bindings.get(party as usize).copied().flatten()
    }

    pub(super) fn pending_send_of(&self, table: &Table, sender: Option<Agent>) -> Option<usize> {
        self.pending.iter().position(|pending_send| table.actions[pending_send.action].sender == sender)
    }

    /// Returns the agents that a party may be, and then `None`, for an action that names nobody there.
    /// A newcomer takes the first free member of a role, unless one has its name.
    fn parts(&self, table: &Table, names: &Names, party: Party, taken: Option<Agent>) -> Vec<Option<Agent>> {
        if let Some(agent) = self.agent(party) {
            return vec![Some(agent), None];
        }
        let bindings: FxHashSet<Agent> = self.bindings.iter().copied().flatten().chain(taken).collect();
        let name: Option<&str> = names[party as usize].split('@').next();
        let member = |role: &Vec<Agent>| {
            let mut free = role.iter().copied().filter(|agent| !bindings.contains(agent));
            free.clone().find(|&agent| Some(table.agent_name(agent)) == name).or_else(|| free.next())
        };
        table.roles.iter().filter_map(member).map(Some).chain([None]).collect()
    }

    fn rebind(&self, parts: [(Party, Option<Agent>); 2]) -> Rc<Vec<Option<Agent>>> {
        let mut bindings: Rc<Vec<Option<Agent>>> = Rc::clone(&self.bindings);
        for (party, agent) in
            parts.into_iter().filter(|&(party, agent)| agent.is_some() && self.agent(party).is_none())
        {
            let bindings: &mut Vec<Option<Agent>> = Rc::make_mut(&mut bindings);
            bindings.resize(bindings.len().max(party as usize + 1), None);
            bindings[party as usize] = agent;
        }
        bindings
    }

    fn endpoints(&self, table: &Table, names: &Names, Delivery { from, to, .. }: Delivery) -> Vec<Endpoints> {
        let mut parts: Vec<Endpoints> = Vec::new();
        for sender in self.parts(table, names, from, None) {
            let is_waited_for = |agent: Agent| {
                self.pending.iter().any(|pending_send| pending_send.receivers.contains(&agent))
            };
            // A stranger cannot answer a call that it has not been sent.
            if self.agent(from).is_none() && sender.is_some_and(is_waited_for) {
                continue;
            }
            let receivers: Vec<Option<Agent>> = match sender {
                Some(_) if from == to => vec![sender, None],
                _ => self.parts(table, names, to, sender),
            };
            parts.extend(receivers.into_iter().map(|receiver| Endpoints { sender, receiver }));
        }
        parts
    }

    /// Adds to `found` what a message makes of some readings that differ only in their states.
    fn deliver(
        alike: &[Self],
        table: &Table,
        delivery: Delivery,
        Endpoints { sender, receiver }: Endpoints,
        found: &mut Found,
    ) {
        let first: &Self = &alike[0];
        let bindings = || first.rebind([(delivery.from, sender), (delivery.to, receiver)]);
        if let Some(index) = first.pending_send_of(table, sender) {
            let Some(pending) = receiver.and_then(|to| first.after_send(table, index, delivery.word, to))
            else {
                return;
            };
            let bindings: Rc<Vec<Option<Agent>>> = bindings();
            let advanced = |old: &Self| Self {
                bindings: Rc::clone(&bindings),
                state: old.state.clone(),
                pending: pending.clone(),
            };
            return found.extend(alike.iter().map(advanced));
        }
        for &index in table.look_up(delivery.word, sender, receiver) {
            let action: &Action = &table.actions[index];
            let rest: Vec<Agent> =
                action.receivers.iter().copied().filter(|&other| Some(other) != receiver).collect();
            let pending_send: Option<PendingSend> =
                (!rest.is_empty()).then_some(PendingSend { action: index, receivers: rest });
            let pending: Vec<PendingSend> = first.pending.iter().cloned().chain(pending_send).collect();
            let bindings: Rc<Vec<Option<Agent>>> = bindings();
            for old in alike {
                table.after(&old.state, action, |state| {
                    found.insert(Self { bindings: Rc::clone(&bindings), state, pending: pending.clone() });
                });
            }
        }
    }

    /// Returns the pending sends that are left, if this message is one that the pending send `at` owes.
    fn after_send(
        &self,
        table: &Table,
        index: usize,
        word: Performative,
        receiver: Agent,
    ) -> Option<Vec<PendingSend>> {
        let pending_send = Some(&self.pending[index])
            .filter(|pending_send| table.actions[pending_send.action].word == word)?;
        let position: usize = pending_send.receivers.iter().position(|&owed| owed == receiver)?;
        let mut pending: Vec<PendingSend> = self.pending.clone();
        pending[index].receivers.remove(position);
        pending.retain(|pending_send| !pending_send.receivers.is_empty());
        Some(pending)
    }
}
