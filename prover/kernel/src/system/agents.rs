//! What a theory says of its agents, with every quantifier and choice expanded.

use rustc_hash::FxHashMap;

use crate::terms::{Formula, Program, Symbol};

/// Blocks, variables, deeds and commands refer to each other by position.
#[derive(Clone, Debug, Default)]
pub struct Society {
    pub blocks: Vec<Block>,
    pub variables: Vec<Variable>,
    /// Every action of a move or of a command, once.
    pub deeds: Vec<Deed>,
    pub commands: Vec<Command>,
    /// The atoms that are neither states of the protocol nor free.
    pub facts: FxHashMap<Formula, Fact>,
    /// Each leads round the states that look the same to its agent, so `[view*]A` is knowledge.
    pub views: FxHashMap<Program, Symbol>,
    /// A state keeps only the atoms and the `done`s that these, the blocks or the axioms read.
    pub claims: Vec<Formula>,
    pub replies: Vec<ReplyRule>,
    /// Over the protocol's basic states.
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
    /// In order. It starts with the first.
    pub values: Vec<i64>,
}

#[derive(Clone, Debug)]
pub struct Deed {
    pub action: Program,
    pub receivers: Vec<Symbol>,
    /// It cannot happen unless this holds.
    pub needs: Formula,
}

#[derive(Clone, Debug)]
pub struct Command {
    pub block: usize,
    pub trigger: Trigger,
    pub guard: Formula,
    /// A `when` command always has one.
    pub deed: Option<usize>,
    pub assignments: Vec<(usize, Value)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Trigger {
    When,
    Start,
    Message(Program),
    /// Any message of this name.
    Name(Symbol),
    /// Any illegal message, or any from this sender.
    Illegal(Option<Symbol>),
}

#[derive(Clone, Debug)]
pub enum Value {
    Number(Sum),
    /// 1 where it holds, and 0 elsewhere.
    Truth(Formula),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sum {
    pub constant: i128,
    /// Each with its factor.
    pub variables: Vec<(usize, i8)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fact {
    /// Whether it holds when the sum is negative, zero and positive.
    Sign(Sum, [bool; 3]),
    Due(Program),
    /// A run can start in this state, history aside.
    Initial,
    Whole(Property),
}

/// Something that is true or false of a whole theory. A number is a block.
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
    Deed(usize),
}
