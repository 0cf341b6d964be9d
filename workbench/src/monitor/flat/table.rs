//! A protocol's actions at one size, as messages to look up.

use anml_elaborate::Theory;
use anml_elaborate::network::{Delivery, Network};
use anml_elaborate::print::print_argument;
use anml_kernel::{Argument, Program, Symbol};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::monitor::machine::Machine;

/// A position among the theory's agents.
pub(in crate::monitor) type Agent = u32;
/// The name of an action, by its position among those that the monitor has met.
pub(in crate::monitor) type Word = u32;
pub(in crate::monitor) type Words = IndexSet<String, FxBuildHasher>;

/// An argument other than the receivers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(in crate::monitor) enum Operand {
    Agents(Vec<Agent>),
    /// A number or a word, or a set of them.
    Values(Vec<String>),
    /// A formula or a program, as it is printed.
    Content(String),
}

/// An action as a message. Its first argument that names agents is its receivers. Agents are in order.
pub(in crate::monitor) struct Label {
    pub(in crate::monitor) program: Program,
    pub(in crate::monitor) word: Word,
    /// A joint move has several.
    pub(in crate::monitor) senders: Vec<Agent>,
    pub(in crate::monitor) receivers: Vec<Agent>,
    pub(in crate::monitor) operands: Vec<Operand>,
    pub(in crate::monitor) is_silent: bool,
}

/// `None` stands for an action that names no such agent.
type Address = (Word, Option<Agent>, Option<Agent>);

pub(in crate::monitor) struct Table {
    pub(in crate::monitor) machine: Machine,
    /// Receipts come first among the silent ones, and mishaps last, since a likely reading takes them in that order.
    pub(in crate::monitor) labels: Vec<Label>,
    index: FxHashMap<Address, Vec<u32>>,
    /// Whether some action names no sender, and whether some names no receiver.
    pub(super) has_open_end: [bool; 2],
}

fn agents(theory: &Theory, name: Symbol) -> Vec<Agent> {
    let mut agents: Vec<Agent> =
        theory.members.get(&name).into_iter().flatten().map(|&it| it as Agent).collect();
    agents.sort_unstable();
    agents
}

fn operand(theory: &Theory, argument: Argument) -> Operand {
    let spelt = || print_argument(theory.kernel.terms(), argument);
    match argument {
        Argument::Name(name) => match agents(theory, name) {
            none if none.is_empty() => Operand::Values(
                spelt()
                    .trim_matches(['{', '}'])
                    .split(", ")
                    .filter(|it| !it.is_empty())
                    .map(Into::into)
                    .collect(),
            ),
            some => Operand::Agents(some),
        },
        _ => Operand::Content(spelt()),
    }
}

impl Label {
    pub(super) fn agents(&self) -> impl Iterator<Item = Agent> {
        let mentioned = self
            .operands
            .iter()
            .flat_map(|it| if let Operand::Agents(agents) = it { &**agents } else { &[] });
        self.senders.iter().chain(&self.receivers).chain(mentioned).copied()
    }
}

impl Table {
    pub(in crate::monitor) fn new(machine: Machine, words: &mut Words) -> Self {
        let theory: &Theory = machine.theory();
        let network: Option<&Network> = theory.wiring.as_ref().map(|wiring| wiring.network());
        let delivery = |action: Program| Some(network?.delivered(action)?.delivery);
        let mut programs: IndexSet<Program> = machine.system().moves().iter().map(|it| it.action).collect();
        programs
            .sort_by_key(|&action| delivery(action).map_or(1, |it| 2 * u8::from(it != Delivery::Receive)));
        let silent: FxHashSet<Program> = machine.chart().silent.iter().copied().collect();
        let (mut labels, mut index): (Vec<Label>, FxHashMap<Address, Vec<u32>>) = Default::default();
        for program in programs {
            let action = machine.terms().as_action(program).expect("a move has one action");
            let word = words.insert_full(machine.terms().name(action.name).to_owned()).0 as Word;
            let mut label = Label {
                program,
                word,
                senders: Vec::new(),
                receivers: Vec::new(),
                operands: Vec::new(),
                is_silent: true,
            };
            // No log shows what happens in a channel.
            if delivery(program).is_none() {
                label.is_silent = silent.contains(&program);
                label.senders = action.performer.map_or(Vec::new(), |name| agents(theory, name));
                for &argument in &action.arguments {
                    match operand(theory, argument) {
                        Operand::Agents(receivers) if label.receivers.is_empty() => {
                            label.receivers = receivers
                        }
                        other => label.operands.push(other),
                    }
                }
                for sender in each_or_none(&label.senders) {
                    for receiver in each_or_none(&label.receivers) {
                        index.entry((word, sender, receiver)).or_default().push(labels.len() as u32);
                    }
                }
            }
            labels.push(label);
        }
        let has_open_end: [bool; 2] =
            [index.keys().any(|it| it.1.is_none()), index.keys().any(|it| it.2.is_none())];
        Self { machine, labels, index, has_open_end }
    }

    pub(super) fn look_up(&self, word: Word, sender: Option<Agent>, receiver: Option<Agent>) -> &[u32] {
        self.index.get(&(word, sender, receiver)).map_or(&[], Vec::as_slice)
    }

    /// Lists the words that a message may have.
    pub(super) fn audible_words(&self) -> impl Iterator<Item = Word> {
        self.index.keys().map(|address| address.0)
    }

    pub(in crate::monitor) fn agent_names(&self) -> &[String] {
        &self.machine.theory().agents
    }

    /// Returns the members of a group, or the one agent of that name.
    pub(super) fn named(&self, name: &str) -> Option<Vec<Agent>> {
        let group = self.machine.theory().groups.iter().find(|group| group.name == name);
        let wanted: FxHashSet<&str> =
            group.map_or([name].into_iter().collect(), |it| it.members.iter().map(|it| &**it).collect());
        let agents = (0..).zip(self.agent_names()).filter(|agent| wanted.contains(&**agent.1));
        Some(Vec::from_iter(agents.map(|agent| agent.0))).filter(|agents| !agents.is_empty())
    }
}

fn each_or_none(agents: &[Agent]) -> impl Iterator<Item = Option<Agent>> {
    agents.iter().copied().map(Some).chain(agents.is_empty().then_some(None))
}
