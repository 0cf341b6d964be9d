//! What the kernel accepted for a verdict, kept so that it can be printed or saved.

use anml_kernel::{Model, Question, Step, Terms};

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

/// The evidence on one test of a property of the whole theory.
#[derive(Clone, Debug)]
pub struct Tested {
    /// The position of its system, unless that is the claim's own.
    pub trial: Option<usize>,
    pub evidence: Evidence,
}

#[derive(Clone, Debug)]
pub struct Evidence {
    /// The terms of the evidence, which extend those of the theory.
    pub terms: Terms,
    /// About a protocol it is a proof either way: of the claim, or that the claim fails.
    pub witness: Witness,
    /// What meanings imply, if the claim is about a protocol.
    pub answered: Option<Answered>,
    /// For the properties that the claim speaks of, in the order in which they are tested.
    pub tests: Vec<Tested>,
    /// The slots of the channels in the system that it is about.
    pub slots: usize,
}

impl Evidence {
    /// That on one formula, with no protocol.
    pub fn of(terms: Terms, witness: Witness) -> Self {
        Self { terms, witness, answered: None, tests: Vec::new(), slots: 0 }
    }
}
