//! The protocol for one size of its groups: its agents, its acts, and where they lead.

use std::rc::Rc;

use anml_elaborate::print::print_program;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::crowd::{Crowd, Tally};
use super::frame::{Outline, tokens};
use super::table::{Agent, Label, Table, Word};
use crate::monitor::machine::{Bits, Errors};

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum State {
    Listed(Bits),
    Counted(Tally),
}

/// An action: a label of the table and, in a crowd, the member that it is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Act {
    label: u32,
    member: Option<Agent>,
}

pub(super) struct Protocol {
    /// Of this size, or the crowd's reference.
    pub(super) table: Rc<Table>,
    /// Its members are numbered after all the agents of the table.
    crowd: Option<Rc<Crowd>>,
    /// Those agents of the table, and those members, that exist at this size.
    pub(super) agents: Vec<Agent>,
    first_member: Agent,
    member_count: usize,
    pub(super) silent: Vec<Act>,
}

impl Protocol {
    pub(super) fn listed(table: Rc<Table>) -> Self {
        Self::new(table, None, 0)
    }

    pub(super) fn counted(crowd: &Rc<Crowd>, size: usize) -> Self {
        Self::new(Rc::clone(&crowd.reference.table), Some(Rc::clone(crowd)), size)
    }

    fn new(table: Rc<Table>, crowd: Option<Rc<Crowd>>, member_count: usize) -> Self {
        let first_member = table.agent_names().len() as Agent;
        let stands_in = |agent: &Agent| crowd.as_ref().is_some_and(|it| it.reference.members.contains(agent));
        let agents: Vec<Agent> =
            (0..first_member + member_count as Agent).filter(|it| !stands_in(it)).collect();
        let mut protocol = Self { table, crowd, agents, first_member, member_count, silent: Vec::new() };
        protocol.silent = protocol.acts(true).collect();
        protocol
    }

    pub(super) fn label(&self, act: Act) -> &Label {
        &self.table.labels[act.label as usize]
    }

    fn members(&self) -> std::ops::Range<Agent> {
        self.first_member..self.first_member + self.member_count as Agent
    }

    fn position(&self, agent: Agent) -> Option<usize> {
        agent.checked_sub(self.first_member).map(|position| position as usize)
    }

    /// Returns the agent of the table that stands for one of this size.
    pub(super) fn in_table(&self, agent: Agent) -> Agent {
        self.crowd.as_ref().filter(|_| agent >= self.first_member).map_or(agent, |it| it.reference.members[0])
    }

    fn outline(&self, label: u32) -> Option<&Outline> {
        self.crowd.as_ref()?.reference.outlines[label as usize].as_ref()
    }

    pub(super) fn acts(&self, are_silent: bool) -> impl Iterator<Item = Act> {
        let labels = (0..).zip(&self.table.labels).filter(move |label| label.1.is_silent == are_silent);
        labels.flat_map(|(label, _)| {
            let is_for_each: bool = self.outline(label).is_some_and(Outline::names_member);
            let is_single: bool = !is_for_each && self.crowd.is_some() == self.outline(label).is_some();
            let members = self.members().take(if is_for_each { usize::MAX } else { 0 }).map(Some);
            members.chain(is_single.then_some(None)).map(move |member| Act { label, member })
        })
    }

    /// `None` stands for an action that names no such agent.
    pub(super) fn look_up(
        &self,
        word: Word,
        sender: Option<Agent>,
        receiver: Option<Agent>,
    ) -> impl Iterator<Item = Act> {
        let [from, to] = [sender, receiver].map(|end| end.filter(|&agent| agent >= self.first_member));
        let [sender, receiver] = [sender, receiver].map(|end| end.map(|agent| self.in_table(agent)));
        let is_between_members: bool = from.zip(to).is_some_and(|(from, to)| from != to);
        let labels: &[u32] =
            if is_between_members { &[] } else { self.table.look_up(word, sender, receiver) };
        labels.iter().map(move |&label| Act {
            label,
            member: from.or(to).filter(|_| self.outline(label).is_some_and(Outline::names_member)),
        })
    }

    fn spell_out(&self, act: Act, agents: &[Agent]) -> Vec<Agent> {
        let Some(crowd) = &self.crowd else { return agents.to_vec() };
        let mut spelt: Vec<Agent> =
            agents.iter().copied().filter(|it| !crowd.reference.members.contains(it)).collect();
        match act.member {
            _ if spelt.len() == agents.len() => {}
            Some(member) => spelt.push(member),
            None => spelt.extend(self.members()),
        }
        spelt
    }

    pub(super) fn senders(&self, act: Act) -> Vec<Agent> {
        self.spell_out(act, &self.label(act).senders)
    }

    pub(super) fn receivers(&self, act: Act) -> Vec<Agent> {
        self.spell_out(act, &self.label(act).receivers)
    }

    pub(super) fn receiver_count(&self, act: Act) -> usize {
        let listed: usize = self.label(act).receivers.len();
        match &self.crowd {
            Some(crowd) if self.outline(act.label).is_some_and(Outline::calls_group) => {
                listed - crowd.reference.members.len() + self.member_count
            }
            _ => listed,
        }
    }

    pub(super) fn is_receiver(&self, act: Act, agent: Agent) -> bool {
        self.label(act).receivers.binary_search(&self.in_table(agent)).is_ok()
            && (agent < self.first_member || act.member.is_none_or(|member| member == agent))
    }

    pub(super) fn agent_name(&self, agent: Agent) -> String {
        match self.crowd.as_ref().zip(self.position(agent)) {
            Some((crowd, position)) => format!("{}{}", crowd.group.stem, crowd.group.first + position as i64),
            None => self.table.agent_names()[agent as usize].clone(),
        }
    }

    /// Returns the member of the crowd that has this name.
    pub(super) fn member_named(&self, name: &str) -> Option<Agent> {
        let group = &self.crowd.as_ref()?.group;
        let position: i64 = name.strip_prefix(&group.stem)?.parse::<i64>().ok()?.checked_sub(group.first)?;
        self.members().nth(position.try_into().ok()?).filter(|&member| self.agent_name(member) == name)
    }

    pub(super) fn spell(&self, act: Act) -> String {
        let spelt: String = print_program(self.table.machine.terms(), self.label(act).program);
        let Some(crowd) = &self.crowd else { return spelt };
        let names = |agents: &mut dyn Iterator<Item = Agent>| {
            Vec::from_iter(agents.map(|it| self.agent_name(it))).join(", ")
        };
        match act.member {
            Some(member) => {
                let [old, new]: [String; 2] =
                    [crowd.reference.members[0], member].map(|it| self.agent_name(it));
                tokens(&spelt).map(|token| if token == old { &new } else { token }).collect()
            }
            None if self.outline(act.label).is_some_and(Outline::calls_group) => spelt
                .replace(&names(&mut crowd.reference.members.iter().copied()), &names(&mut self.members())),
            None => spelt,
        }
    }

    pub(super) fn start(&self) -> State {
        match &self.crowd {
            Some(crowd) => State::Counted(crowd.start(self.member_count)),
            None => State::Listed(self.table.machine.start()),
        }
    }

    fn crowd(&self) -> &Crowd {
        self.crowd.as_ref().expect("only a crowd's states are counted")
    }

    /// An error of the theory's on the way is noted.
    pub(super) fn after(&self, state: &State, act: Act, visit: impl FnMut(State)) {
        self.step(state, act, Errors::Noted, visit);
    }

    fn step(&self, state: &State, act: Act, errors: Errors, mut visit: impl FnMut(State)) {
        match state {
            State::Listed(bits) => {
                self.table
                    .machine
                    .after(bits, self.label(act).program, errors, |it| visit(State::Listed(it)));
            }
            State::Counted(tally) => {
                let member: Option<usize> = act.member.and_then(|member| self.position(member));
                self.crowd().after(tally, act.label, member, errors, |it| visit(State::Counted(it)));
            }
        }
    }

    /// A move that would break an invariant is not.
    pub(super) fn is_possible(&self, state: &State, act: Act) -> bool {
        let mut ends: SmallVec<[State; 1]> = SmallVec::new();
        self.step(state, act, Errors::Ignored, |end| ends.push(end));
        ends.iter().any(|end| self.broken_invariant(end).is_none())
    }

    pub(super) fn is_closed(&self, state: &State) -> bool {
        match state {
            State::Listed(bits) => self.table.machine.is_closed(bits),
            State::Counted(tally) => self.crowd().conditions(tally).is_closed,
        }
    }

    /// Returns the position of its rule.
    pub(super) fn broken_invariant(&self, state: &State) -> Option<usize> {
        match state {
            _ if self.table.machine.invariants.is_empty() => None,
            State::Listed(bits) => self.table.machine.broken_invariant(bits).map(|invariant| invariant.rule),
            State::Counted(tally) => self.crowd().conditions(tally).broken,
        }
    }

    /// Tells whether two states differ only in one agent, and the first is known to allow all that the second does.
    pub(super) fn dominates(&self, stronger: &State, weaker: &State, agent: Agent) -> bool {
        match (stronger, weaker, self.position(agent)) {
            (State::Counted(stronger), State::Counted(weaker), Some(member)) => {
                self.crowd().dominates(stronger, weaker, member)
            }
            _ => false,
        }
    }
}
