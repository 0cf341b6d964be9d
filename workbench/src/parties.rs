//! Who takes part in a protocol, and which actions are messages between them.

use anml_elaborate::Theory;
use anml_elaborate::statechart::Statechart;
use anml_kernel::{Argument, Program, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

/// The members of a group that the rules treat alike, in that no rule names one of them.
pub(crate) struct Role<'a> {
    pub(crate) name: &'a str,
    pub(crate) members: Vec<&'a str>,
}

/// An action as a message. The first argument that names agents is its receivers.
pub(crate) struct Envelope<'a> {
    pub(crate) sender: Option<&'a str>,
    pub(crate) name: &'a str,
    pub(crate) receivers: Vec<&'a str>,
    pub(crate) content: Vec<Argument>,
}

pub(crate) struct Parties<'a> {
    theory: &'a Theory,
    /// No two roles share a member, and none is empty.
    pub(crate) roles: Vec<Role<'a>>,
    role_of: FxHashMap<&'a str, usize>,
}

impl<'a> Parties<'a> {
    /// Finds the roles that have at least `least` members.
    pub(crate) fn new(theory: &'a Theory, statechart: &Statechart, least: usize) -> Self {
        let named: FxHashSet<&str> =
            statechart.rules.iter().flat_map(|rule| &rule.agents).map(String::as_str).collect();
        let mut parties = Self { theory, roles: Vec::new(), role_of: FxHashMap::default() };
        // Of groups that overlap, such as `All = Buyers + Sellers`, the first declared count.
        for group in &theory.groups {
            let is_free = |member: &&str| !named.contains(member) && !parties.role_of.contains_key(member);
            let members: Vec<&str> = group.members.iter().map(String::as_str).filter(is_free).collect();
            if members.len() >= least {
                parties.role_of.extend(members.iter().map(|&member| (member, parties.roles.len())));
                parties.roles.push(Role { name: &group.name, members });
            }
        }
        parties
    }

    pub(crate) fn role_of(&self, agent: &str) -> Option<usize> {
        self.role_of.get(agent).copied()
    }

    /// Returns the agents that a name in an action stands for. A number stands for none.
    fn members(&self, name: Symbol) -> Vec<&'a str> {
        let positions = self.theory.members.get(&name).into_iter().flatten();
        positions.map(|&agent| self.theory.agents[agent].as_str()).collect()
    }

    /// Reads the action of a move as a message.
    pub(crate) fn envelope(&self, action: Program) -> Envelope<'a> {
        let terms = self.theory.kernel.terms();
        let action = terms.as_action(action).expect("a move has one action");
        let agents = |argument: &Argument| match *argument {
            Argument::Name(name) => self.members(name),
            _ => Vec::new(),
        };
        let mut content: Vec<Argument> = action.arguments.to_vec();
        let place: Option<usize> = content.iter().position(|argument| !agents(argument).is_empty());
        let receivers: Vec<&str> = place.map_or(Vec::new(), |place| agents(&content.remove(place)));
        Envelope {
            sender: action.performer.and_then(|name| match self.members(name)[..] {
                [only] => Some(only),
                _ => None,
            }),
            name: terms.name(action.name),
            content,
            receivers,
        }
    }
}
