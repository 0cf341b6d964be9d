//! What the kernel accepted for a verdict, kept so that it can be printed or saved.

use anml_kernel::{Model, Question, Step, Terms};

/// For a formula of a theory: a proof, or a model with the proof that it satisfies the schemas.
#[derive(Clone, Debug, Default)]
pub struct Witness {
    pub proof: Vec<Step>,
    pub model: Option<Model>,
}

/// The theory's verdicts on what the meanings of states imply, in terms of their own.
#[derive(Clone, Debug)]
pub struct Answered {
    pub terms: Terms,
    pub questions: Vec<(Question, Witness)>,
}

#[derive(Clone, Debug)]
pub struct Evidence {
    /// They extend the theory's.
    pub terms: Terms,
    /// About a protocol it is a proof either way: of the claim, or that the claim fails.
    pub witness: Witness,
    /// For a claim about a protocol.
    pub answered: Option<Answered>,
}
