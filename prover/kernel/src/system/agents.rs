//! What a theory says of its agents, with every quantifier and choice expanded.

use rustc_hash::FxHashMap;

use crate::terms::{Formula, Program, Symbol, Terms};

/// Blocks, variables, actions and commands refer to each other by position.
#[derive(Clone, Debug, Default)]
pub struct AgentSystem {
    pub blocks: Vec<Block>,
    pub variables: Vec<Variable>,
    /// Every action of a move or of a command is listed once. Without a protocol, so is every action
    /// that a trigger names.
    pub actions: Vec<AgentAction>,
    pub commands: Vec<Command>,
    /// These atoms are neither states of the protocol nor free.
    pub defined_atoms: FxHashMap<Formula, DefinedAtom>,
    /// A view leads round the states that look the same to its agent, so `[view*]A` is knowledge.
    pub views: FxHashMap<Program, Symbol>,
    /// A state keeps only the atoms and the `done`s that the claims, the blocks or the axioms read.
    pub claims: Vec<Formula>,
    pub replies: Vec<ReplyRule>,
    /// This formula over the protocol's basic states says where a run may properly stop.
    pub closed: Option<Formula>,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub agent: Symbol,
    pub is_enforced: bool,
    pub knows: Vec<Formula>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub block: usize,
    /// The values are in order, and the variable starts with the first.
    pub values: Vec<i64>,
}

#[derive(Clone, Debug)]
pub struct AgentAction {
    pub program: Program,
    pub receivers: Vec<Symbol>,
    /// The action cannot happen unless this holds.
    pub precondition: Formula,
    /// As a reply from `on illegal`, such an action is exempt from the protocol.
    pub is_not_understood: bool,
}

#[derive(Clone, Debug)]
pub struct Command {
    pub block: usize,
    pub trigger: Trigger,
    pub guard: Formula,
    /// A `when` command always has an action.
    pub action: Option<usize>,
    pub assignments: Vec<Assignment>,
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

#[derive(Clone, Debug)]
pub struct Assignment {
    pub variable: usize,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub enum Value {
    Number(Sum),
    /// The value is 1 where the formula holds, and 0 elsewhere.
    Truth(Formula),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sum {
    pub constant: i128,
    pub summands: Vec<Summand>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Summand {
    pub variable: usize,
    pub factor: i8,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DefinedAtom {
    /// The flags say whether the atom holds when the sum is negative, zero and positive.
    Sign(Sum, [bool; 3]),
    Due(Program),
    /// A run can start in this state, history aside.
    Initial,
    Property(Property),
}

/// A property is true or false of a whole theory. Its number, if it has one, is a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Property {
    Initiated,
    Matching,
    Alternating,
    DistinctTriggers,
    Shallow,
    Fits(usize),
    Covers(usize),
    Conforms(usize),
    Exhaustive(usize),
    Robust(usize),
    Deterministic(usize),
    Competent(usize),
}

#[derive(Clone, Debug)]
pub struct ReplyRule {
    pub trigger: Signal,
    pub replies: Vec<Signal>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signal {
    Start,
    Stop,
    Action(usize),
}

impl Sum {
    pub(super) fn evaluate(&self, value_of: impl Fn(usize) -> i64) -> i128 {
        let product = |summand: &Summand| i128::from(value_of(summand.variable)) * i128::from(summand.factor);
        self.constant + self.summands.iter().map(product).sum::<i128>()
    }

    /// Evaluates a [`DefinedAtom::Sign`].
    pub(super) fn has_sign(&self, signs: [bool; 3], value_of: impl Fn(usize) -> i64) -> bool {
        signs[(self.evaluate(value_of).signum() + 1) as usize]
    }

    pub(super) fn variables(&self) -> impl Iterator<Item = usize> {
        self.summands.iter().map(|summand| summand.variable)
    }
}

impl Variable {
    /// Returns the position of `value`, unless it is out of range.
    pub(super) fn position_of(&self, value: i128) -> Option<usize> {
        self.values.binary_search_by_key(&value, |&known| known.into()).ok()
    }
}

impl Property {
    pub(super) fn reads_atoms(self) -> bool {
        use Property::{Competent, Conforms, Covers, Deterministic, Exhaustive, Robust};
        matches!(self, Covers(_) | Conforms(_) | Exhaustive(_) | Robust(_) | Deterministic(_) | Competent(_))
    }
}

impl AgentSystem {
    /// Lists every formula that a step evaluates.
    pub(super) fn conditions(&self) -> Vec<Formula> {
        let assignments = self.commands.iter().flat_map(|command| &command.assignments);
        let truths = assignments.filter_map(|assignment| match assignment.value {
            Value::Truth(formula) => Some(formula),
            Value::Number(_) => None,
        });
        let guards = self.commands.iter().map(|command| command.guard);
        guards.chain(truths).chain(self.actions.iter().map(|action| action.precondition)).collect()
    }

    /// An agent must act in its own name, and write only its own variables.
    pub(super) fn is_well_formed(&self, terms: &Terms) -> bool {
        let is_proper = |command: &Command| {
            let Some(block) = self.blocks.get(command.block) else { return false };
            let performer = |action: usize| terms.as_action(self.actions.get(action)?.program)?.performer;
            let writes_its_own = |assignment: &Assignment| {
                self.variables.get(assignment.variable).is_some_and(|own| own.block == command.block)
            };
            let acts_properly = match command.action {
                Some(action) => performer(action) == Some(block.agent),
                None => command.trigger != Trigger::When,
            };
            acts_properly && command.assignments.iter().all(writes_its_own)
        };
        let has_values =
            |variable: &Variable| !variable.values.is_empty() && variable.values.is_sorted_by(|a, b| a < b);
        self.commands.iter().all(is_proper) && self.variables.iter().all(has_values)
    }
}
