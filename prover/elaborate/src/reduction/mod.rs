//! Turns a claim about what states mean, in a group of any size, into a claim about the states alone.
//!
//! If each law, meaning and conclusion names only a few members, then what the kernel has found of a few *stand-ins*
//! holds of any members. A conclusion follows wherever meanings are in force from which it was proved. It does not
//! follow wherever a crowd has a role for each member, and denies it. So each place where the claim asks about meanings
//! can be replaced by a formula about states that says more, or by one that says less.

mod boxes;
pub(crate) mod locality;
pub(crate) mod pieces;
mod rewriting;
mod rules;
pub(crate) mod sites;
pub(crate) mod survey;
mod writer;

pub(crate) use rewriting::reduce;

/// The value of a variable, in a form that is the same at every size.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    /// They are numbered in the order in which they first occur in a question.
    StandIn(usize),
    Agent(Box<str>),
    Number(i64),
    Word(usize),
}

/// A site or a piece of a meaning, by its position, with the values of its variables.
#[derive(Clone, Debug)]
pub(crate) struct Instance {
    pub(crate) source: usize,
    pub(crate) values: Vec<Place>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strength {
    /// The new claim implies the old one, so it serves for proofs.
    Stronger,
    /// The old claim implies the new one, so it serves for refutations.
    Weaker,
}

/// The kernel has proved the conclusion of a question from some meanings.
#[derive(Clone, Debug)]
pub(crate) struct Implication {
    pub(crate) question: usize,
    pub(crate) meanings: Vec<usize>,
}

/// What holds in a crowd that the kernel has admitted.
#[derive(Clone, Debug)]
pub(crate) struct Coverage {
    /// The meanings that name no member, and fail.
    pub(crate) failing: Vec<usize>,
    /// For each role, the meanings of the first stand-in that fail if it has that role.
    pub(crate) failing_in_role: Vec<Vec<usize>>,
    pub(crate) denials: Vec<Denial>,
}

/// The conclusion of a question fails if its stand-ins have these roles.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Denial {
    pub(crate) question: usize,
    pub(crate) roles: Vec<usize>,
}

/// A claim, by its name, and the `param` that its group grows with.
#[derive(Clone, Debug)]
pub(crate) struct Subject {
    pub(crate) claim: String,
    pub(crate) is_default: bool,
    pub(crate) parameter: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Reduction {
    pub(crate) subject: Subject,
    pub(crate) strength: Strength,
    /// Each instance of a meaning at any size is a renaming of one of these.
    pub(crate) meanings: Vec<Instance>,
    pub(crate) questions: Vec<Instance>,
    pub(crate) implications: Vec<Implication>,
    pub(crate) coverages: Vec<Coverage>,
}
