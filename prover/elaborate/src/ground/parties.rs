//! What a text names that schemas must range over, beside the declared agents and acts.

use std::collections::BTreeSet;

use anml_kernel::Symbol;

use crate::typed::expressions::Role;
use crate::typed::symbols::ActId;
use crate::typed::value::{AgentId, Member, Members};

/// A group that is written out or declared counts in both roles. One that depends on a bound
/// variable counts where it stands, or `forall Y subset G` would square the number of instances.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Parties {
    senders: BTreeSet<Members>,
    receivers: BTreeSet<Members>,
    /// The strangers that stand for the parameters of a claim.
    pub(crate) agents: BTreeSet<AgentId>,
    pub(crate) acts: BTreeSet<ActId>,
    pub(crate) programs: BTreeSet<Symbol>,
}

impl Parties {
    pub(crate) fn groups(&self, role: Role) -> &BTreeSet<Members> {
        match role {
            Role::Sender => &self.senders,
            Role::Receiver => &self.receivers,
        }
    }

    pub(crate) fn add(&mut self, role: Role, members: &Members) {
        let groups = match role {
            Role::Sender => &mut self.senders,
            Role::Receiver => &mut self.receivers,
        };
        // A group of one is its member, and every agent is a party anyway.
        if members.len() != 1 && !groups.contains(members) {
            groups.insert(members.clone());
        }
    }

    /// Adds a group of several agents in both roles.
    pub(crate) fn add_named(&mut self, members: &Members) {
        if let [Member::Agent(_), _, ..] = **members {
            self.add(Role::Sender, members);
            self.add(Role::Receiver, members);
        }
    }

    pub(crate) fn extend(&mut self, other: &Self) {
        self.senders.extend(other.senders.iter().cloned());
        self.receivers.extend(other.receivers.iter().cloned());
        self.agents.extend(&other.agents);
        self.acts.extend(&other.acts);
        self.programs.extend(&other.programs);
    }
}
