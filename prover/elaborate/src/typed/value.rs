//! Agents, numbers, words and sets of them.

use std::rc::Rc;

use crate::variables::Kind;

/// An agent, by its order of declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct AgentId(pub(crate) usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Member {
    Agent(AgentId),
    Number(i64),
    /// A bare word in the range of a variable, by its order of declaration.
    Word(usize),
}

impl Member {
    pub(crate) fn kind(self) -> Kind {
        match self {
            Self::Agent(_) => Kind::Agent,
            Self::Number(_) => Kind::Number,
            Self::Word(_) => Kind::Word,
        }
    }

    /// The number that a variable holds for it.
    pub(crate) fn code(self) -> i64 {
        match self {
            Self::Agent(AgentId(position)) | Self::Word(position) => position as i64,
            Self::Number(number) => number,
        }
    }

    pub(crate) fn of_code(kind: Kind, code: i64) -> Self {
        match kind {
            Kind::Agent => Self::Agent(AgentId(code as usize)),
            Kind::Word => Self::Word(code as usize),
            Kind::Number | Kind::Boolean => Self::Number(code),
        }
    }
}

/// The members of a set, sorted and without repeats.
pub(crate) type Members = Rc<[Member]>;

/// A set of one member is not that member: `friend({c1})` says more than `friend(c1)`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Value {
    One(Member),
    Set(Members),
}

impl Value {
    pub(crate) fn set(mut members: Vec<Member>) -> Self {
        members.sort();
        members.dedup();
        Self::Set(members.into())
    }

    /// The value that `members` have as a sender, a receiver or a believer, where one member is itself.
    pub(crate) fn party(members: Members) -> Self {
        if let [only] = *members { Self::One(only) } else { Self::Set(members) }
    }

    /// The members of a set. A single value counts as the set of just itself.
    pub(crate) fn members(&self) -> Members {
        match self {
            Self::One(member) => Rc::new([*member]),
            Self::Set(members) => Rc::clone(members),
        }
    }
}

pub(crate) fn contains(set: &[Member], member: &Member) -> bool {
    set.binary_search(member).is_ok()
}

/// The subset of `members` whose positions are the bits of `index`.
pub(crate) fn subset(members: &[Member], index: usize) -> Members {
    members.iter().enumerate().filter(|(bit, _)| index >> bit & 1 == 1).map(|(_, &member)| member).collect()
}

/// The tuple with this position among those of `domains`, in lexicographic order.
pub(crate) fn tuple(domains: &[Members], mut index: usize) -> Vec<Member> {
    let mut members: Vec<Member> = Vec::new();
    for domain in domains.iter().rev() {
        members.push(domain[index % domain.len()]);
        index /= domain.len();
    }
    members.reverse();
    members
}
