//! Who may play which agent, and who does in one reading.

use std::hash::{Hash, Hasher};

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::chunks::Chunks;
use super::crowd::summand;
use super::mapping::Pin;
use super::numbering::Numbering;
use super::people::{Party, Person};
use super::protocol::Protocol;
use super::table::{Agent, Table};

/// Agents that the rules and the pins treat alike.
struct Role {
    members: Vec<Agent>,
    /// The first group of the theory that has them.
    group: Option<usize>,
    /// If there are some, only these names play them.
    names: Vec<String>,
}

pub(super) struct Roles {
    all: Vec<Role>,
    /// By agent of the table.
    role_of: FxHashMap<Agent, usize>,
    by_name: FxHashMap<String, Agent>,
    pins: Vec<Pin>,
    numbered: Vec<Numbered>,
}

/// A group whose members the rules tell apart.
struct Numbered {
    numbering: Numbering,
    /// Its position among the theory's groups.
    group: usize,
}

/// The agents that a party may be.
pub(super) type Parts = SmallVec<[Agent; 4]>;

#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Bindings {
    checksum: u64,
    /// By party.
    agents: Chunks<Option<Agent>>,
    /// By agent.
    is_taken: Chunks<bool>,
    /// By role: so many of its first members are taken.
    filled: SmallVec<[u32; 4]>,
}

impl Hash for Bindings {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.checksum.hash(hasher);
    }
}

impl Bindings {
    pub(super) fn agent(&self, party: Party) -> Option<Agent> {
        self.agents.get(party as usize)
    }

    fn is_free(&self, agent: Agent) -> bool {
        !self.is_taken.get(agent as usize)
    }
}

impl Roles {
    pub(super) fn new(protocol: &Protocol, pins: &[Pin], numberings: &[Numbering]) -> Self {
        let table: &Table = &protocol.table;
        let in_messages: FxHashSet<Agent> = table.labels.iter().flat_map(|label| label.agents()).collect();
        let members = |name: &str| FxHashSet::from_iter(table.named(name).unwrap_or_default());
        let groups: Vec<FxHashSet<Agent>> =
            table.machine.theory().groups.iter().map(|it| members(&it.name)).collect();
        let pinned: Vec<FxHashSet<Agent>> = pins.iter().map(|pin| members(&pin.role)).collect();
        let mut roles: IndexMap<(usize, Vec<usize>), Role> = IndexMap::new();
        let mut role_of: FxHashMap<Agent, usize> = FxHashMap::default();
        for &agent in protocol.agents.iter().filter(|&&agent| in_messages.contains(&protocol.in_table(agent)))
        {
            let listed: Agent = protocol.in_table(agent);
            let role: usize = *role_of.entry(listed).or_insert_with(|| {
                let mut own: Vec<usize> =
                    (0..pins.len()).filter(|&pin| pinned[pin].contains(&listed)).collect();
                // A pin of the agent goes before one of its group.
                let narrowest: Option<usize> = own.iter().map(|&pin| pinned[pin].len()).min();
                own.retain(|&pin| Some(pinned[pin].len()) == narrowest);
                let names: Vec<String> = own.iter().map(|&pin| pins[pin].name.clone()).collect();
                let entry = roles.entry((table.machine.chart().symmetry.classes[listed as usize], own));
                let position: usize = entry.index();
                let group: Option<usize> = groups.iter().position(|group| group.contains(&listed));
                entry.or_insert(Role { members: Vec::new(), group, names });
                position
            });
            roles[role].members.push(agent);
        }
        let own =
            protocol.agents.iter().filter(|&&it| protocol.in_table(it) == it && role_of.contains_key(&it));
        let by_name = own.map(|&agent| (protocol.agent_name(agent), agent)).collect();
        let numbered = numberings.iter().filter_map(|numbering| {
            let group: usize =
                table.machine.theory().groups.iter().position(|it| it.name == numbering.group)?;
            Some(Numbered { numbering: numbering.clone(), group })
        });
        Self {
            numbered: numbered.collect(),
            all: roles.into_values().collect(),
            role_of,
            by_name,
            pins: pins.to_vec(),
        }
    }

    /// Tells whether several of some agents of the table are alike.
    pub(super) fn has_alike(&self, mut agents: impl Iterator<Item = Agent>) -> bool {
        agents.any(|agent| self.role_of.get(&agent).is_some_and(|&role| self.all[role].members.len() > 1))
    }

    /// Returns the agent that has a party's name.
    pub(super) fn namesake(&self, protocol: &Protocol, person: Person<'_>) -> Option<Agent> {
        self.by_name.get(person.local_name()).copied().or_else(|| protocol.member_named(person.local_name()))
    }

    /// Returns the agents that a party with no part yet may be: the first that is free of each role. In a group with a
    /// free member of its name, it is that member.
    /// In a numbered group it is no other, even if that one is taken or still lacking.
    pub(super) fn parts(
        &self,
        protocol: &Protocol,
        bindings: &Bindings,
        person: Person<'_>,
        taken: Option<Agent>,
    ) -> Parts {
        let is_free = |&agent: &Agent| bindings.is_free(agent) && Some(agent) != taken;
        let is_pinned: bool = self.pins.iter().any(|pin| person.is_called(&pin.name));
        let namesake: Option<Agent> = self.namesake(protocol, person).filter(is_free);
        let own: Option<usize> =
            namesake.and_then(|agent| self.role_of.get(&protocol.in_table(agent)).copied());
        let is_open = |role: &Role| match is_pinned {
            true => role.names.iter().any(|name| person.is_called(name)),
            false => role.names.is_empty(),
        };
        let own_group: Option<usize> =
            own.map(|own| &self.all[own]).filter(|it| is_open(it)).and_then(|it| it.group);
        let is_named = |it: &&Numbered| !is_pinned && it.numbering.least_size(person).is_some();
        let own_group: Option<usize> =
            own_group.or_else(|| self.numbered.iter().find(is_named).map(|it| it.group));
        let part = |(position, role): (usize, &Role)| match own {
            _ if !is_open(role) => None,
            Some(own) if own == position => namesake,
            _ if own_group.is_some() && role.group == own_group => None,
            _ => role.members[bindings.filled.get(position).copied().unwrap_or(0) as usize..]
                .iter()
                .copied()
                .find(is_free),
        };
        self.all.iter().enumerate().filter_map(part).collect()
    }

    pub(super) fn bind(&self, protocol: &Protocol, bindings: &mut Bindings, party: Party, agent: Agent) {
        bindings.agents.set(party as usize, Some(agent));
        bindings.is_taken.set(agent as usize, true);
        bindings.checksum = bindings.checksum.wrapping_add(summand(party as usize, agent + 1));
        bindings.filled.resize(self.all.len(), 0);
        let role: usize = self.role_of[&protocol.in_table(agent)];
        let rest: &[Agent] = &self.all[role].members[bindings.filled[role] as usize..];
        bindings.filled[role] += rest.iter().take_while(|&&member| !bindings.is_free(member)).count() as u32;
    }
}
