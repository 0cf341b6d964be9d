//! What the kernel accepted for a verdict, kept so that it can be printed or saved.

use std::sync::Arc;

use anml_kernel::{Formula, Model, Question, Step, Terms};

/// The evidence on one formula: a proof, or a model with the proof that it satisfies the schemas.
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

/// This shows which values the axioms and schemas allow the constrained atoms of a system.
#[derive(Clone, Debug)]
pub struct Valuations {
    /// These extend the theory's terms.
    pub terms: Terms,
    pub allowed: Vec<Valuation>,
    /// This proves that the atoms take one of the allowed valuations.
    pub cover: Witness,
}

/// The literals hold together at the root of the witness's model.
#[derive(Clone, Debug)]
pub struct Valuation {
    pub literals: Vec<Formula>,
    pub witness: Witness,
}

#[derive(Clone, Debug)]
pub struct Evidence {
    /// The terms of the evidence, which extend those of the theory.
    pub terms: Terms,
    /// About a protocol it is a proof either way: of the claim, or that the claim fails.
    pub witness: Witness,
    /// What meanings imply, if the claim is about a protocol.
    pub answered: Option<Answered>,
    /// A claim about a system of agents has these if its atoms needed search.
    pub valuations: Option<Arc<Valuations>>,
}
