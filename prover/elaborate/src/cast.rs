//! What a theory says of its agents, with every quantifier and choice expanded. `systems` makes moves of it.

use std::sync::Arc;

use anml_kernel::{Formula, Program, Symbol, Write};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::fairness::Fairness;
use crate::hazard::Hazard;
use crate::network::Network;
use crate::statechart::Rule;
use crate::variables::Assignment;
use crate::warning::Warning;

/// Blocks, actions and commands refer to each other by position. The formulas are over bits, atoms and `done`s.
#[derive(Clone, Debug, Default)]
pub struct Cast {
    pub blocks: Vec<Block>,
    /// Every action of a move or of a command. Without a protocol, also every action that a trigger names.
    pub actions: IndexMap<Program, Action>,
    pub commands: Vec<Command>,
    /// The commands as they are written, and the other lines that make steps.
    pub sources: Vec<Source>,
    pub network: Option<Arc<Network>>,
    /// The source of the losses and the duplications.
    pub(crate) network_source: usize,
    pub(crate) drops: Vec<Dropping>,
    pub(crate) sight: Sight,
    /// There is none if nothing runs.
    pub fairness: Option<Fairness>,
    /// `[view*]A` says that the view's agent knows `A`.
    pub views: FxHashMap<Program, Symbol>,
    /// The atoms that are true or false of the whole theory.
    pub properties: FxHashMap<Formula, Property>,
    /// What to say where a formula fails.
    pub remarks: FxHashMap<Formula, Remark>,
    /// Over the bits, each of the atoms that the written guards of the commands have.
    pub(crate) lowered: FxHashMap<Formula, Formula>,
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub agent: Symbol,
    pub(crate) is_enforced: bool,
    pub knows: Vec<Formula>,
    pub replies: Vec<Reply>,
    /// Its commands, by their triggers.
    pub(crate) triggered: FxHashMap<Trigger, Vec<usize>>,
}

/// An action that can be due.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reply {
    pub action: Program,
    /// A `not-understood` from `on illegal` is exempt from the protocol.
    pub(crate) is_exempt: bool,
    pub is_due: Formula,
}

#[derive(Clone, Debug)]
pub struct Action {
    pub performer: Option<Symbol>,
    pub(crate) name: Symbol,
    pub receivers: Vec<Symbol>,
    /// The action cannot happen unless this holds.
    pub(crate) precondition: Checked,
    /// Such an action is illegal unless the protocol offers it.
    pub(crate) is_governed: bool,
    pub(crate) is_not_understood: bool,
}

/// A formula, and the hazards of reading it. Where one of those is met, the formula is false.
#[derive(Clone, Debug)]
pub struct Checked {
    pub formula: Formula,
    pub(crate) hazards: Vec<Hazard>,
}

/// What some assignments come to. Its hazards take for granted that they are made.
#[derive(Clone, Debug, Default)]
pub(crate) struct Update {
    pub(crate) assignments: Vec<Assignment>,
    pub(crate) writes: Vec<Write>,
    pub(crate) hazards: Vec<Hazard>,
}

#[derive(Clone, Debug)]
pub struct Command {
    pub block: usize,
    pub trigger: Trigger,
    pub guard: Checked,
    pub(crate) written_guard: Formula,
    /// A `when` command always has an action.
    pub action: Option<Program>,
    /// For an `on` command, that action as it becomes due.
    pub(crate) reply: Option<Reply>,
    pub(crate) update: Arc<Update>,
    pub source: usize,
}

/// A receipt that does nothing. It is possible where the guard holds, and nothing else would receive the message.
#[derive(Clone, Debug)]
pub(crate) struct Dropping {
    pub(crate) receipt: Program,
    pub(crate) guard: Checked,
    pub(crate) source: usize,
}

#[derive(Clone, Debug)]
pub struct Source {
    pub rule: Rule,
    pub(crate) guard: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Trigger {
    When,
    Start,
    Message(Program),
    /// Any message of this name triggers the command.
    Name(Symbol),
    /// Any illegal message triggers the command, or any from this sender.
    Illegal(Option<Symbol>),
}

/// What the `sees` lines say, and beside a network the moves.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sight {
    /// The bits that some line names, or beside a network those that some agent writes. The protocol's others are
    /// public.
    pub(crate) private: FxHashSet<Formula>,
    pub(crate) given: FxHashMap<Symbol, FxHashSet<Formula>>,
    /// Beside a network, up to two of the agents who write each bit of the protocol.
    pub(crate) writers: FxHashMap<Formula, Vec<Symbol>>,
}

#[derive(Clone, Debug)]
pub struct Property {
    pub name: String,
    pub test: Test,
}

/// What decides a property.
#[derive(Clone, Debug)]
pub enum Test {
    /// The text does. This says why it is false, if it is.
    Settled(Option<String>),
    /// It holds if the goal of each of these systems does; see `Theory::system`.
    Trials(Vec<usize>),
    /// It holds if a run of the claim's own system reaches the formula, which has this text.
    Reaches(Formula, String),
}

/// A remark is a sentence for the user about a formula that fails.
#[derive(Clone, Debug)]
pub struct Remark {
    pub kind: RemarkKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RemarkKind {
    /// An action can happen although its FP fails. That is about the state before the action.
    Insincere,
    /// An obligation is left open, which already says what never happens.
    Obligation,
    Other,
}

impl Checked {
    pub(crate) const TRUE: Self = Self { formula: Formula::TRUE, hazards: Vec::new() };
}

impl Block {
    pub fn triggered(&self, trigger: Trigger) -> &[usize] {
        self.triggered.get(&trigger).map_or(&[], Vec::as_slice)
    }
}

impl Cast {
    /// Lists the commands of a block that a message triggers. Those of an illegal one that come first take
    /// precedence over the others.
    pub fn triggered_by(&self, block: usize, message: Program, is_illegal: bool) -> [Vec<usize>; 2] {
        let (block, action) = (&self.blocks[block], &self.actions[&message]);
        let illegal = action.performer.map(Some).into_iter().chain([None]).map(Trigger::Illegal);
        let any = [Trigger::Message(message), Trigger::Name(action.name)];
        let is_heard: bool = action.receivers.contains(&block.agent);
        [illegal.filter(|_| is_illegal).collect(), any.to_vec()].map(|triggers: Vec<Trigger>| {
            triggers
                .into_iter()
                .filter(|_| is_heard)
                .flat_map(|trigger| block.triggered(trigger))
                .copied()
                .collect()
        })
    }

    /// Returns a command's text, in quotes, and its place.
    pub fn quote(&self, command: usize) -> String {
        self.sources[self.commands[command].source].rule.quote()
    }
}
