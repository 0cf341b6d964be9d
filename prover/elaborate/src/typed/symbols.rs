//! What a theory declares. Two symbols may have one name in the text, if one of them is `local`.

use std::ops::Index;

use indexmap::IndexSet;

use super::value::{AgentId, Member, Members, Value};
use crate::variables::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ConstantId(pub(crate) usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FamilyId(pub(crate) usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ActionId(pub(crate) usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct AttitudeId(pub(crate) usize);

/// A `message` or an `act`, by its order of declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ActId(pub(crate) usize);

/// The name of a variable. Each block that declares the name has a variable of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct VariableName(pub(crate) usize);

/// Once a theory is resolved, no two symbols of a kind have the same `name`.
///
/// A symbol is *in use* unless it is `local` to an import, and nothing that applies mentions it.
#[derive(Debug, Default)]
pub(crate) struct Symbols {
    /// The name of a group lists its members alphabetically, and not as they were declared.
    pub(crate) spells_groups_in_order: bool,
    pub(crate) agents: Vec<Agent>,
    pub(crate) constants: Vec<Constant>,
    pub(crate) families: Vec<Family>,
    pub(crate) actions: Vec<Action>,
    pub(crate) signatures: Vec<Signature>,
    /// The names of the declared attitudes.
    pub(crate) attitudes: Vec<Box<str>>,
    pub(crate) words: Vec<Box<str>>,
    pub(crate) variable_names: IndexSet<Box<str>>,
}

#[derive(Debug)]
pub(crate) struct Agent {
    pub(crate) name: Box<str>,
    /// Nothing declares it: it was taken for an agent because of its position.
    pub(crate) is_inferred: bool,
    pub(crate) is_in_use: bool,
    /// Its position among the agents, with those that are in use first.
    pub(crate) rank: usize,
}

/// A `param` or a named group.
#[derive(Debug)]
pub(crate) struct Constant {
    pub(crate) name: Box<str>,
    pub(crate) value: Value,
    pub(crate) is_in_use: bool,
}

/// An atom, a state or a variable, with the members that each of its arguments may be.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Family {
    pub(crate) name: Box<str>,
    pub(crate) is_state: bool,
    pub(crate) domains: Vec<Members>,
    /// No argument ranges over a group, so the bare name is one atom whatever the parameters are.
    pub(crate) is_single: bool,
    pub(crate) is_in_use: bool,
    /// Only a variable has one.
    pub(crate) range: Option<Range>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Range {
    /// A Boolean has none, and starts as the number 0 or 1.
    pub(crate) members: Option<Members>,
    pub(crate) start: Member,
    /// The start is written after `=`.
    pub(crate) is_start_given: bool,
}

impl Family {
    /// What it holds, if it is a variable and no Boolean.
    pub(crate) fn kind(&self) -> Option<Kind> {
        self.range.as_ref().filter(|range| range.members.is_some()).map(|range| range.start.kind())
    }
}

#[derive(Debug)]
pub(crate) struct Action {
    pub(crate) name: Box<str>,
    /// It is declared with `actions`, and so takes any arguments.
    pub(crate) is_plain: bool,
    /// It was declared as `not-understood`, though a hidden one may be printed with a prime.
    pub(crate) is_not_understood: bool,
    pub(crate) act: Option<ActId>,
    pub(crate) is_in_use: bool,
}

/// The parameters of a `message` or an `act`.
#[derive(Debug)]
pub(crate) struct Signature {
    pub(crate) action: ActionId,
    pub(crate) is_message: bool,
    pub(crate) has_performer: bool,
    pub(crate) sorts: Vec<Sort>,
}

/// The sort of a parameter of an act or a schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Sort {
    Agent,
    Group,
    Formula,
    Fact,
    Action,
    Program,
    Message,
}

impl Symbols {
    /// The act that `action` is with so many arguments. With another number it is another action.
    pub(crate) fn act(&self, action: ActionId, arity: usize) -> Option<ActId> {
        self[action].act.filter(|&act| self[act].sorts.len() == arity)
    }

    pub(crate) fn agents_in_use(&self) -> impl Iterator<Item = AgentId> {
        (0..self.agents.len()).map(AgentId).filter(|&agent| self[agent].is_in_use)
    }

    pub(crate) fn acts_in_use(&self) -> impl Iterator<Item = ActId> {
        (0..self.signatures.len()).map(ActId).filter(|&act| self[self[act].action].is_in_use)
    }

    pub(crate) fn spell(&self, member: Member) -> String {
        match member {
            Member::Agent(agent) => self[agent].name.to_string(),
            Member::Number(number) => number.to_string(),
            Member::Word(word) => self.words[word].to_string(),
        }
    }

    pub(crate) fn spell_all(&self, members: &[Member]) -> String {
        members.iter().map(|&member| self.spell(member)).collect::<Vec<String>>().join(", ")
    }
}

macro_rules! index_by {
    ($($id:ty => $table:ident: $symbol:ty),*) => {$(
        impl Index<$id> for Symbols {
            type Output = $symbol;

            fn index(&self, id: $id) -> &$symbol {
                &self.$table[id.0]
            }
        }
    )*};
}

index_by!(
    AgentId => agents: Agent,
    ConstantId => constants: Constant,
    FamilyId => families: Family,
    ActionId => actions: Action,
    ActId => signatures: Signature
);
