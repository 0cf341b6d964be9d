//! Puts moves on the lanes of a sequence diagram.

use anml_elaborate::print::{print_formula, print_program};
use anml_kernel::{Argument, Program};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::{Event, Subject};
use crate::parties::Envelope;

/// A lane for each agent that takes part, except that members of a role may share one.
pub(super) struct Lanes<'a> {
    pub(super) names: Vec<String>,
    of_agent: FxHashMap<&'a str, usize>,
    /// Each lane that is shared, with the number of those who share it.
    shared: FxHashMap<usize, usize>,
}

impl<'a> Lanes<'a> {
    /// Makes the lanes for `actions`. In each role, up to `singled_out` members that act alone get
    /// lanes of their own.
    pub(super) fn new(
        subject: &Subject<'a>,
        actions: impl Iterator<Item = Program>,
        singled_out: usize,
    ) -> Self {
        let mut present: IndexSet<&str> = IndexSet::new();
        let mut alone: IndexSet<&str> = IndexSet::new();
        for Envelope { sender, receivers, .. } in actions.map(|action| subject.parties.envelope(action)) {
            alone.extend(
                sender.into_iter().chain(receivers.first().copied().filter(|_| receivers.len() == 1)),
            );
            present.extend(sender.into_iter().chain(receivers));
        }
        let mut lanes =
            Self { names: Vec::new(), of_agent: FxHashMap::default(), shared: FxHashMap::default() };
        for agent in subject.theory.agents.iter().filter(|agent| present.contains(agent.as_str())) {
            match subject.parties.role_of(agent).map(|role| &subject.parties.roles[role]) {
                _ if lanes.of_agent.contains_key(agent.as_str()) => {}
                None => lanes.add(agent.clone(), &[agent]),
                Some(role) => {
                    let is_member =
                        |member: &&str| subject.parties.role_of(member) == subject.parties.role_of(agent);
                    let own: Vec<&str> = alone.iter().copied().filter(is_member).take(singled_out).collect();
                    let (own, rest): (Vec<&str>, Vec<&str>) = role
                        .members
                        .iter()
                        .filter(|member| present.contains(*member))
                        .partition(|member| own.contains(member));
                    own.iter().for_each(|&member| lanes.add(member.to_owned(), &[member]));
                    match rest[..] {
                        [] => {}
                        _ if singled_out == 0 || own.is_empty() && rest.len() == role.members.len() => {
                            lanes.add(role.name.to_owned(), &role.members)
                        }
                        [only] => lanes.add(only.to_owned(), &rest),
                        _ => lanes.add(format!("{} more of {}", rest.len(), role.name), &rest),
                    }
                }
            }
        }
        if lanes.names.is_empty() {
            lanes.names.push("moves".to_owned());
        }
        lanes
    }

    fn add(&mut self, name: String, agents: &[&'a str]) {
        self.of_agent.extend(agents.iter().map(|&agent| (agent, self.names.len())));
        self.shared.extend((agents.len() > 1).then_some((self.names.len(), agents.len())));
        self.names.push(name);
    }

    /// Tells whether the arrow alone would not say who sends this, or to whom.
    pub(super) fn hides_parties(&self, envelope: &Envelope<'_>) -> bool {
        let sharers = |agent: &&str| self.shared.get(&self.of_agent[agent]).copied();
        envelope.sender.iter().any(|sender| sharers(sender).is_some())
            || envelope.receivers.iter().filter_map(sharers).any(|count| count > envelope.receivers.len())
    }

    /// Draws a move as a message, or as a note if it has no receiver.
    pub(super) fn event(&self, envelope: &Envelope<'_>, lines: Vec<String>) -> Event {
        let lane: Option<usize> = envelope.sender.map(|sender| self.of_agent[sender]);
        let to: IndexSet<usize> = envelope.receivers.iter().map(|receiver| self.of_agent[receiver]).collect();
        match lane.filter(|_| !to.is_empty()) {
            Some(from) => Event::Message { from, to: to.into_iter().collect(), lines, is_fault: false },
            None => Event::Note { lane, lines, is_fault: false },
        }
    }
}

impl Subject<'_> {
    /// Prints an action, with a whole group by its name.
    pub(super) fn spell(&self, action: Program) -> String {
        let Envelope { sender, name, receivers, content } = self.parties.envelope(action);
        match self.theory.groups.iter().find(|group| receivers.len() > 1 && group.members == receivers) {
            Some(group) => {
                let sender: String = sender.map_or(String::new(), |sender| format!("{sender}."));
                format!("{sender}{}", self.applied(name, Some(&group.name), &content))
            }
            None => print_program(self.terms, action),
        }
    }

    /// Prints an action without the parties that its arrow shows.
    pub(super) fn caption(&self, action: Program) -> String {
        match self.parties.envelope(action) {
            Envelope { sender: Some(_), name, content, .. } => self.applied(name, None, &content),
            _ => self.spell(action),
        }
    }

    fn applied(&self, name: &str, receiver: Option<&str>, content: &[Argument]) -> String {
        let spell = |argument: &Argument| match *argument {
            Argument::Name(name) => self.terms.name(name).to_owned(),
            Argument::Formula(formula) => print_formula(self.terms, formula),
            Argument::Program(program) => print_program(self.terms, program),
        };
        let arguments: Vec<String> =
            receiver.map(str::to_owned).into_iter().chain(content.iter().map(spell)).collect();
        if arguments.is_empty() { name.to_owned() } else { format!("{name}({})", arguments.join(", ")) }
    }
}
