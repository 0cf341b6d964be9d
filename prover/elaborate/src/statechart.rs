//! A protocol as its author wrote it. The kernel has the moves; this has their names and places.

use std::sync::Arc;

use anml_kernel::{Formula, Program};
use rustc_hash::{FxHashMap, FxHashSet};

/// Formulas "as written" have an atom for each declared state, derived or not, for each comparison, and for `start`.
#[derive(Clone, Debug, Default)]
pub struct Statechart {
    pub states: Vec<State>,
    pub nestings: Vec<Nesting>,
    pub rules: Vec<Rule>,
    /// The rules that derive a state, by position.
    pub definitions: FxHashSet<usize>,
    pub forms: Vec<Form>,
    pub instances: Vec<Instance>,
    /// By move of the kernel's protocol: its instance. A choice or a sequence is several moves.
    pub origins: Vec<usize>,
    pub conditions: Vec<Condition>,
    /// The actions that no log shows.
    pub silent: Vec<Program>,
    pub symmetry: Arc<Symmetry>,
    /// Over the basic states.
    pub closed: Option<Formula>,
    /// Likewise `start`.
    pub start: Option<Formula>,
    /// Likewise each atom of the guards and the conditions as written.
    pub lowered: FxHashMap<Formula, Formula>,
    /// The basic states that nobody declared, which mark the places inside sequences.
    pub midway: Vec<Formula>,
    /// Nearly all its basic states exclude each other, so it has few reachable states for its size.
    pub is_one_machine: bool,
    /// By meaning: its state.
    pub meant_states: Vec<String>,
    /// What to call each thing that a claim says follows.
    pub subjects: FxHashMap<Formula, String>,
}

#[derive(Clone, Debug)]
pub struct State {
    /// With its arguments, as in `called(c1)`.
    pub name: String,
    /// The name without its arguments, such as `called`.
    pub family: String,
    pub arguments: Vec<StateArgument>,
    pub atom: Formula,
    /// Over the basic states. For one of those, it is `atom`.
    pub formula: Formula,
    /// With `reply` rules, it records which message came last.
    pub is_last_message: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum StateArgument {
    Agent(String),
    Number(i64),
    /// A word, or any other argument of the message that a state of `reply` rules records, as it is printed.
    Other(String),
}

/// What one instance of a rule puts below a state.
#[derive(Clone, Debug)]
pub struct Nesting {
    pub rule: usize,
    pub parent: Formula,
    /// The atoms of each member.
    pub members: Vec<Vec<Formula>>,
    pub kind: NestingKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NestingKind {
    /// `p <-> one-of(a, b)`
    Exclusive,
    /// `p <-> a | b`
    Parallel,
    /// `a -> p`
    Implied,
}

/// A `rule`, an `invariant` or a command.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rule {
    pub label: Option<String>,
    pub file: String,
    pub line: usize,
    /// The whole declaration, on one line.
    pub text: String,
    /// The agents that it mentions by name, and so may treat unlike the rest of their group.
    pub agents: Vec<String>,
    /// The variables that it binds to the members of a named group, in the order of the text.
    pub binders: Vec<Binder>,
}

/// A binder such as `i in G`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binder {
    pub variable: String,
    pub group: String,
}

/// The text of one box of a rule, with its bound variables. All the members of a role share it.
#[derive(Clone, Debug, Default)]
pub struct Form {
    pub rule: usize,
    pub guard: String,
    pub program: String,
    pub effect: String,
}

/// A form with values for its variables, as written.
#[derive(Clone, Debug)]
pub struct Instance {
    pub form: usize,
    /// Its whole program.
    pub action: Program,
    pub guard: Formula,
    /// States and negated states.
    pub effect: Vec<Formula>,
}

/// An instance of a rule that is not a move, or an invariant.
#[derive(Clone, Debug)]
pub struct Condition {
    pub rule: usize,
    pub written: Formula,
    /// Over the basic states.
    pub formula: Formula,
}

/// Which agents the rules treat alike.
#[derive(Clone, Debug, Default)]
pub struct Symmetry {
    /// A number for each agent of the theory. Swapping two that have the same one changes nothing in the protocol.
    pub classes: Vec<usize>,
    pub uniform: Option<UniformGroup>,
}

/// A group such as `c[1..n]`, of which the protocol neither names a member, nor counts, nor relates two in one state.
#[derive(Clone, Debug)]
pub struct UniformGroup {
    pub parameter: String,
    pub stem: String,
    /// The number of its first member.
    pub first: i64,
    /// No rule tells so many members that are in the same states from more.
    pub cutoff: usize,
}

/// Without the folders.
pub fn short_place(place: &str) -> &str {
    place.rsplit(std::path::is_separator).next().unwrap_or_default()
}

impl Rule {
    /// Such as `cnp.anml:21`.
    pub fn place(&self) -> String {
        format!("{}:{}", short_place(&self.file), self.line)
    }

    /// Its text, in quotes, and its place.
    pub fn quote(&self) -> String {
        format!("`{}` at {}", self.text, self.place())
    }
}

impl Statechart {
    /// Lists its formulas over the bits.
    pub(crate) fn lowered_formulas(&mut self) -> impl Iterator<Item = &mut Formula> {
        let states = self.states.iter_mut().map(|state| &mut state.formula);
        let conditions = self.conditions.iter_mut().map(|condition| &mut condition.formula);
        states
            .chain(conditions)
            .chain(&mut self.closed)
            .chain(&mut self.start)
            .chain(self.lowered.values_mut())
    }

    pub fn instance_of(&self, made: u32) -> &Instance {
        &self.instances[self.origins[made as usize]]
    }

    pub fn rule_of(&self, made: u32) -> &Rule {
        &self.rules[self.forms[self.instance_of(made).form].rule]
    }
}
