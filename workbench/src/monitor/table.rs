//! A protocol's moves at one size of its groups, as messages to look up.

use anml_elaborate::Theory;
use anml_elaborate::print::print_program;
use anml_kernel::{Formula, Program, Protocol};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::parties::{Envelope, Parties};
use crate::truth::holds;

/// A position among the theory's agents.
pub(super) type Agent = u32;
/// A performative, by its position in the monitor's vocabulary.
pub(super) type Performative = u32;
pub(super) type Vocabulary = IndexSet<String, FxBuildHasher>;

/// A bit for each basic state. Each message copies one for every reading, so most are kept off the heap.
pub(super) type State = SmallVec<[u64; 6]>;

pub(super) struct Action {
    program: Program,
    pub(super) name: String,
    pub(super) word: Performative,
    pub(super) sender: Option<Agent>,
    pub(super) receivers: Vec<Agent>,
    pub(super) is_silent: bool,
}

/// A group whose members the rules treat alike, or an agent that is in none.
#[derive(PartialEq, Eq, Hash)]
enum Player {
    Group(usize),
    Single(Agent),
}

pub(super) struct Table {
    theory: Theory,
    pub(super) actions: Vec<Action>,
    /// The actions for each performative, sender and receiver. `None` stands for an action that names
    /// no such agent.
    index: FxHashMap<(Performative, Option<Agent>, Option<Agent>), Vec<usize>>,
    /// The positions of the silent actions.
    pub(super) silent: Vec<usize>,
    /// The agents that take part. Those that the rules treat alike are listed together.
    pub(super) roles: Vec<Vec<Agent>>,
    pub(super) has_group: bool,
}

/// Returns the form in which performatives are compared.
pub(super) fn plain(performative: &str) -> String {
    performative.to_lowercase().replace('_', "-")
}

impl Table {
    /// Returns `None` if the theory has no protocol.
    pub(super) fn new(theory: Theory, vocabulary: &mut Vocabulary) -> Option<Self> {
        let (protocol, chart) = theory.kernel.protocol().zip(theory.statechart.as_ref())?;
        let parties = Parties::new(&theory, chart, 1);
        let number: FxHashMap<&str, Agent> = theory.agents.iter().map(String::as_str).zip(0..).collect();
        let programs: IndexSet<Program> = protocol.moves().iter().map(|rule_move| rule_move.action).collect();
        let silent: IndexSet<Program> = chart.silent.iter().copied().collect();
        let mut actions: Vec<Action> = Vec::new();
        let mut index: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        let mut roles: IndexMap<Player, IndexSet<Agent>> = IndexMap::new();
        for program in programs {
            let Envelope { sender, name, receivers, .. } = parties.envelope(program);
            for &agent in sender.iter().chain(&receivers) {
                let player = parties.role_of(agent).map_or(Player::Single(number[agent]), Player::Group);
                roles.entry(player).or_default().insert(number[agent]);
            }
            let word = vocabulary.insert_full(plain(name)).0 as Performative;
            let sender: Option<Agent> = sender.map(|agent| number[agent]);
            let receivers: Vec<Agent> = receivers.into_iter().map(|agent| number[agent]).collect();
            for receiver in receivers.iter().copied().map(Some).chain(receivers.is_empty().then_some(None)) {
                index.entry((word, sender, receiver)).or_default().push(actions.len());
            }
            actions.push(Action {
                program,
                name: name.to_owned(),
                word,
                sender,
                receivers,
                is_silent: silent.contains(&program),
            });
        }
        Some(Self {
            silent: (0..actions.len()).filter(|&position| actions[position].is_silent).collect(),
            has_group: roles.keys().any(|player| matches!(player, Player::Group(_))),
            roles: roles.into_values().map(Vec::from_iter).collect(),
            theory,
            actions,
            index,
        })
    }

    pub(super) fn protocol(&self) -> &Protocol {
        self.theory.kernel.protocol().expect("a table is of a protocol")
    }

    pub(super) fn agent_name(&self, agent: Agent) -> &str {
        &self.theory.agents[agent as usize]
    }

    pub(super) fn spell(&self, action: &Action) -> String {
        print_program(self.theory.kernel.terms(), action.program)
    }

    pub(super) fn look_up(
        &self,
        word: Performative,
        sender: Option<Agent>,
        receiver: Option<Agent>,
    ) -> &[usize] {
        self.index.get(&(word, sender, receiver)).map_or(&[], Vec::as_slice)
    }

    fn holds(&self, formula: Formula, state: &[u64]) -> bool {
        holds(self.theory.kernel.terms(), self.protocol(), formula, state)
    }

    pub(super) fn is_closed(&self, state: &[u64]) -> bool {
        self.theory
            .statechart
            .as_ref()
            .and_then(|chart| chart.closed)
            .is_some_and(|closed| self.holds(closed, state))
    }

    /// Returns the states that an action can lead to.
    pub(super) fn after(&self, state: &[u64], action: &Action) -> impl Iterator<Item = State> {
        let protocol = self.protocol();
        let moves =
            protocol.labelled(action.program).iter().map(|&move_id| &protocol.moves()[move_id as usize]);
        moves.filter(|rule_move| self.holds(rule_move.guard, state)).map(|rule_move| {
            let mut next = State::from_slice(state);
            protocol.make(rule_move, &mut next);
            next
        })
    }
}
