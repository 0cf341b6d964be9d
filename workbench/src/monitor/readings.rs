//! The ways to read the messages of a conversation as moves.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::table::{Action, Agent, State, Table, Word};

/// A conversation with more readings than this is given up.
pub(super) const MAX_READINGS: usize = 100_000;
const TELLING_PARTIES: usize = 4;

/// One who takes part in a conversation, by the order in which the log names them.
pub(super) type Party = u32;
pub(super) type Names = IndexSet<Box<str>, FxBuildHasher>;

/// A message to one receiver.
#[derive(Clone, Copy)]
pub(super) struct Letter {
    pub(super) word: Word,
    pub(super) from: Party,
    pub(super) to: Party,
}

/// A move to several receivers is made at its first message, and owes the rest.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Debt {
    pub(super) action: usize,
    pub(super) receivers: Vec<Agent>,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Reading {
    /// The agent that each party plays, where that is settled.
    pub(super) cast: Rc<Vec<Option<Agent>>>,
    pub(super) state: State,
    pub(super) debts: Vec<Debt>,
}

impl Hash for Reading {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        // The parties that come first settle the roles; the rest are mostly a group, in order.
        let telling: &[Option<Agent>] = &self.cast[..self.cast.len().min(TELLING_PARTIES)];
        (&self.state, &self.debts, telling).hash(hasher);
    }
}

/// Who sends and who receives a letter, as agents of the theory.
type Parts = (Option<Agent>, Option<Agent>);

/// The readings that are still possible. The first `sure` of them need no silent move after the last
/// message.
pub(super) struct Readings {
    pub(super) all: Vec<Reading>,
    pub(super) sure: usize,
}

type Found = IndexSet<Reading, FxBuildHasher>;

impl Readings {
    pub(super) fn start(table: &Table) -> Self {
        let start = Reading {
            cast: Rc::default(),
            state: State::from_slice(&table.protocol().start()),
            debts: Vec::new(),
        };
        Self::with_silent_moves(table, Found::from_iter([start]))
    }

    fn with_silent_moves(table: &Table, mut found: Found) -> Self {
        let sure = found.len();
        let mut next: usize = 0;
        while next < found.len() && found.len() <= MAX_READINGS {
            let reading: &Reading = &found[next];
            let states =
                table.silent.iter().flat_map(|&action| table.after(&reading.state, &table.actions[action]));
            let more: Vec<Reading> = states
                .map(|state| Reading { state, cast: Rc::clone(&reading.cast), debts: reading.debts.clone() })
                .collect();
            found.extend(more);
            next += 1;
        }
        Self { all: found.into_iter().collect(), sure }
    }

    /// Returns the readings after the `letters`, or `None` if no reading allows them all.
    pub(super) fn after(&self, table: &Table, names: &Names, letters: &[Letter]) -> Option<Self> {
        let mut latest: Option<Self> = None;
        for &letter in letters {
            let all: &[Reading] = &latest.as_ref().unwrap_or(self).all;
            let mut found = Found::with_capacity_and_hasher(all.len() + 2, FxBuildHasher);
            let is_alike =
                |one: &Reading, other: &Reading| one.cast == other.cast && one.debts == other.debts;
            for alike in all.chunk_by(is_alike) {
                for parts in alike[0].parts_in(table, names, letter) {
                    Reading::deliver(alike, table, letter, parts, &mut found);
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
        self.cast.get(party as usize).copied().flatten()
    }

    pub(super) fn debt_of(&self, table: &Table, sender: Option<Agent>) -> Option<usize> {
        self.debts.iter().position(|debt| table.actions[debt.action].sender == sender)
    }

    /// Returns the agents that a party may be, and then `None`, for an action that names nobody there.
    /// A newcomer takes the first free member of a role, unless one has its name.
    fn parts(&self, table: &Table, names: &Names, party: Party, taken: Option<Agent>) -> Vec<Option<Agent>> {
        if let Some(agent) = self.agent(party) {
            return vec![Some(agent), None];
        }
        let cast: FxHashSet<Agent> = self.cast.iter().copied().flatten().chain(taken).collect();
        let name: Option<&str> = names[party as usize].split('@').next();
        let member = |role: &Vec<Agent>| {
            let mut free = role.iter().copied().filter(|agent| !cast.contains(agent));
            free.clone().find(|&agent| Some(table.agent_name(agent)) == name).or_else(|| free.next())
        };
        table.roles.iter().filter_map(member).map(Some).chain([None]).collect()
    }

    fn recast(&self, parts: [(Party, Option<Agent>); 2]) -> Rc<Vec<Option<Agent>>> {
        let mut cast: Rc<Vec<Option<Agent>>> = Rc::clone(&self.cast);
        for (party, agent) in
            parts.into_iter().filter(|&(party, agent)| agent.is_some() && self.agent(party).is_none())
        {
            let cast: &mut Vec<Option<Agent>> = Rc::make_mut(&mut cast);
            cast.resize(cast.len().max(party as usize + 1), None);
            cast[party as usize] = agent;
        }
        cast
    }

    fn parts_in(&self, table: &Table, names: &Names, Letter { from, to, .. }: Letter) -> Vec<Parts> {
        let mut parts: Vec<Parts> = Vec::new();
        for sender in self.parts(table, names, from, None) {
            let is_waited_for = |agent: Agent| self.debts.iter().any(|debt| debt.receivers.contains(&agent));
            // A stranger cannot answer a call that it has not been sent.
            if self.agent(from).is_none() && sender.is_some_and(is_waited_for) {
                continue;
            }
            let receivers: Vec<Option<Agent>> = match sender {
                Some(_) if from == to => vec![sender, None],
                _ => self.parts(table, names, to, sender),
            };
            parts.extend(receivers.into_iter().map(|receiver| (sender, receiver)));
        }
        parts
    }

    /// Adds to `found` what a message makes of some readings that differ only in their states.
    fn deliver(alike: &[Self], table: &Table, letter: Letter, (sender, receiver): Parts, found: &mut Found) {
        let first: &Self = &alike[0];
        let cast = || first.recast([(letter.from, sender), (letter.to, receiver)]);
        if let Some(at) = first.debt_of(table, sender) {
            let Some(debts) = receiver.and_then(|to| first.paying(table, at, letter.word, to)) else {
                return;
            };
            let cast: Rc<Vec<Option<Agent>>> = cast();
            let paid =
                |old: &Self| Self { cast: Rc::clone(&cast), state: old.state.clone(), debts: debts.clone() };
            return found.extend(alike.iter().map(paid));
        }
        for &at in table.look_up(letter.word, sender, receiver) {
            let action: &Action = &table.actions[at];
            let rest: Vec<Agent> =
                action.receivers.iter().copied().filter(|&other| Some(other) != receiver).collect();
            let debt: Option<Debt> = (!rest.is_empty()).then_some(Debt { action: at, receivers: rest });
            let debts: Vec<Debt> = first.debts.iter().cloned().chain(debt).collect();
            let cast: Rc<Vec<Option<Agent>>> = cast();
            for state in alike.iter().flat_map(|old| table.after(&old.state, action)) {
                found.insert(Self { cast: Rc::clone(&cast), state, debts: debts.clone() });
            }
        }
    }

    /// Returns the debts that are left, if this message is one that the debt `at` owes.
    fn paying(&self, table: &Table, at: usize, word: Word, receiver: Agent) -> Option<Vec<Debt>> {
        let debt = Some(&self.debts[at]).filter(|debt| table.actions[debt.action].word == word)?;
        let position: usize = debt.receivers.iter().position(|&owed| owed == receiver)?;
        let mut debts: Vec<Debt> = self.debts.clone();
        debts[at].receivers.remove(position);
        debts.retain(|debt| !debt.receivers.is_empty());
        Some(debts)
    }
}
