//! A table of a uniform group, with its bits sorted into the shared ones and those of each member.

use std::collections::BTreeMap;
use std::rc::Rc;

use anml_elaborate::print::print_formula;
use anml_kernel::{Formula, Program};
use rustc_hash::FxHashMap;

use super::table::{Agent, Label, Operand, Table, Word};
use crate::monitor::machine::{Bits, Machine};

/// How an action reads whatever the size.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Outline {
    word: Word,
    senders: Vec<Part>,
    receivers: Vec<Part>,
    operands: Vec<Operand>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Part {
    Other(String),
    /// The first member stands for whichever one the action names.
    Member,
    Group,
}

pub(super) struct Frame {
    pub(super) table: Rc<Table>,
    pub(super) members: Vec<Agent>,
    /// In the order of their names, which is the same at every size.
    pub(super) shared: Vec<Formula>,
    pub(super) local: Vec<Vec<Formula>>,
    /// For each label of the table, unless it names a later member.
    pub(super) outlines: Vec<Option<Outline>>,
    pub(super) programs: FxHashMap<Outline, Program>,
}

/// Splits a printed term into its names and what is between them.
pub(super) fn tokens(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(is_punctuation).flat_map(|piece| {
        let name: &str = piece.trim_end_matches(is_punctuation);
        [name, &piece[name.len()..]]
    })
}

fn is_punctuation(c: char) -> bool {
    " ,.(){}".contains(c)
}

impl Outline {
    pub(super) fn names_member(&self) -> bool {
        self.senders.contains(&Part::Member) || self.receivers.contains(&Part::Member)
    }

    pub(super) fn calls_group(&self) -> bool {
        self.receivers.contains(&Part::Group)
    }
}

impl Frame {
    /// Returns `None` if a bit or an action is about several members but not all, or if a state is more than its bits.
    pub(super) fn new(table: Rc<Table>, group: &str) -> Option<Self> {
        let (machine, members): (&Machine, Vec<Agent>) = (&table.machine, table.named(group)?);
        let names = members.iter().map(|&member| &*table.agent_names()[member as usize]);
        let position: FxHashMap<&str, usize> = names.zip(0..).collect();
        let mut shared: BTreeMap<String, Formula> = BTreeMap::new();
        let mut local: Vec<BTreeMap<String, Formula>> = vec![BTreeMap::new(); members.len()];
        for &bit in machine.system().bits() {
            let name: String = print_formula(machine.terms(), bit);
            let owners: Vec<usize> = tokens(&name).filter_map(|token| position.get(token).copied()).collect();
            let general: String =
                tokens(&name).map(|it| if position.contains_key(it) { "*" } else { it }).collect();
            match owners[..] {
                [] => shared.insert(general, bit),
                [owner] => local[owner].insert(general, bit),
                _ => return None,
            };
        }
        let outlines: Vec<Option<Outline>> =
            table.labels.iter().map(|label| outline(&table, &members, label)).collect::<Option<_>>()?;
        let is_plain: bool = machine.chart().midway.is_empty()
            && machine.chart().states.iter().all(|state| !state.is_last_message)
            && machine.conditions().all(|condition| !machine.terms().is_modal(condition))
            && local.iter().all(|bits| bits.keys().eq(local[0].keys()));
        let programs =
            outlines.iter().zip(&table.labels).filter_map(|(it, label)| Some((it.clone()?, label.program)));
        is_plain.then_some(Self {
            programs: programs.collect(),
            shared: shared.into_values().collect(),
            local: local.into_iter().map(|bits| bits.into_values().collect()).collect(),
            outlines,
            members,
            table,
        })
    }

    /// Tells whether both have the same bits and moves. A rule with a member that its action does not name has more
    /// moves in the larger.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let moves = |frame: &Self, outline: &Outline| {
            frame.programs.get(outline).map(|&action| frame.table.machine.system().labelled(action).len())
        };
        (self.shared.len(), self.local[0].len(), self.programs.len())
            == (other.shared.len(), other.local[0].len(), other.programs.len())
            && self.programs.keys().all(|outline| moves(self, outline) == moves(other, outline))
    }

    /// Returns the values that some bits have in a state.
    pub(super) fn pack(&self, state: &[u64], bits: &[Formula]) -> Bits {
        let mut packed: Bits = Bits::from_elem(0, bits.len().div_ceil(64));
        for (at, &bit) in bits.iter().enumerate() {
            packed[at / 64] |=
                u64::from(self.table.machine.system().get(state, bit) == Some(true)) << (at % 64);
        }
        packed
    }

    pub(super) fn unpack(&self, state: &mut [u64], bits: &[Formula], packed: &[u64]) {
        valued(bits, packed).for_each(|(bit, value)| self.table.machine.system().set(state, bit, value));
    }
}

pub(super) fn valued(bits: &[Formula], packed: &[u64]) -> impl Iterator<Item = (Formula, bool)> {
    bits.iter().enumerate().map(|(at, &bit)| (bit, packed[at / 64] >> (at % 64) & 1 == 1))
}

/// Returns `None` for an action that no outline describes, and `Some(None)` for that of a later member.
fn outline(table: &Table, members: &[Agent], label: &Label) -> Option<Option<Outline>> {
    let is_member = |agent: &Agent| members.contains(agent);
    let mut named: Vec<Agent> = label.agents().filter(is_member).collect();
    let is_call: bool = named == members && members.iter().all(|member| label.receivers.contains(member));
    named.dedup();
    let names_agents = |operand: &Operand| match operand {
        Operand::Agents(_) => true,
        Operand::Content(text) => {
            tokens(text).any(|it| members.iter().any(|&at| table.agent_names()[at as usize] == it))
        }
        Operand::Values(_) => false,
    };
    if named.len() > 1 && !is_call || label.operands.iter().any(names_agents) {
        return None;
    }
    let parts = |agents: &[Agent]| {
        let part = |agent: &Agent| match is_member(agent) {
            true if is_call => Part::Group,
            true => Part::Member,
            false => Part::Other(table.agent_names()[*agent as usize].clone()),
        };
        let mut parts: Vec<Part> = agents.iter().map(part).collect();
        parts.dedup();
        parts
    };
    Some(named.first().is_none_or(|&first| first == members[0]).then(|| Outline {
        word: label.word,
        senders: parts(&label.senders),
        receivers: parts(&label.receivers),
        operands: label.operands.clone(),
    }))
}
