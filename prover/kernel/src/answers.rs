//! What the meanings of a protocol's states imply.
//!
//! A state space cannot decide that itself. It is told verdicts of its theory, and draws on their
//! monotonicity: what follows from some meanings follows from more, and what does not follow from
//! them does not follow from fewer.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::rejection::{Question, Rejection};
use crate::terms::Formula;
use crate::verdict::{Law, Proved};

/// These are the verdicts of one theory on questions about its protocol's meanings.
#[derive(Clone, Debug)]
pub struct Answers {
    /// The theory is identified by the table of its own terms.
    pub(crate) theory: u64,
    by_conclusion: FxHashMap<Formula, Vec<Answer>>,
    pub(crate) laws: BTreeSet<Law>,
}

#[derive(Clone, Debug)]
struct Answer {
    meanings: Vec<usize>,
    follows: bool,
}

fn is_subset(part: &[usize], whole: &[usize]) -> bool {
    part.iter().all(|member| whole.binary_search(member).is_ok())
}

impl Answers {
    pub(crate) fn new(theory: u64) -> Self {
        Self { theory, by_conclusion: FxHashMap::default(), laws: BTreeSet::new() }
    }

    pub(crate) fn answer(&self, question: Question) -> Result<bool, Rejection> {
        let settles = |known: &&Answer| match known.follows {
            true => is_subset(&known.meanings, &question.meanings),
            false => is_subset(&question.meanings, &known.meanings),
        };
        let known = self.by_conclusion.get(&question.conclusion).into_iter().flatten().rev().find(settles);
        known.map(|answer| answer.follows).ok_or(Rejection::Unanswered(question))
    }

    /// Records that the answer is yes if there is a `proof`, and no otherwise.
    pub(crate) fn insert(&mut self, question: Question, proof: Option<&Proved>) {
        self.laws.extend(proof.into_iter().flat_map(Proved::laws));
        let answer = Answer { meanings: question.meanings, follows: proof.is_some() };
        self.by_conclusion.entry(question.conclusion).or_default().push(answer);
    }
}
