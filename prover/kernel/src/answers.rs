//! What the meanings of a protocol's states imply.
//!
//! A state space cannot decide that itself. It is told verdicts of its theory, and draws on their
//! monotonicity: what follows from some meanings follows from more, and what does not follow from
//! them does not follow from fewer.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::protocol::Protocol;
use crate::terms::{Formula, Terms};
use crate::theory::{Law, Proved, Refuted, Rejection, Theory};

/// Wherever `state`, a formula over basic states, holds, `formula` is in force.
#[derive(Clone, Copy, Debug)]
pub struct Meaning {
    pub state: Formula,
    pub formula: Formula,
}

/// Whether some meanings, by their positions in order, imply a formula in the theory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Question {
    pub meanings: Vec<usize>,
    pub conclusion: Formula,
}

impl Question {
    /// The formulas that hold together in a model just if the answer is no.
    pub fn denial(&self, meanings: &[Meaning]) -> Vec<Formula> {
        self.meanings.iter().map(|&at| meanings[at].formula).chain([!self.conclusion]).collect()
    }
}

/// The verdicts of one theory on questions about its protocol's meanings.
#[derive(Clone, Debug)]
pub struct Answers {
    /// The table of that theory's own terms.
    pub(crate) table: u64,
    /// By conclusion: some meanings, and whether it follows from them.
    known: FxHashMap<Formula, Vec<(Vec<usize>, bool)>>,
    pub(crate) laws: BTreeSet<Law>,
}

fn is_subset(part: &[usize], whole: &[usize]) -> bool {
    part.iter().all(|member| whole.binary_search(member).is_ok())
}

impl Answers {
    pub fn new(theory: &Theory) -> Self {
        Self { table: theory.terms().table(), known: FxHashMap::default(), laws: BTreeSet::new() }
    }

    pub(crate) fn answer(&self, question: Question) -> Result<bool, Rejection> {
        let settles = |(meanings, follows): &&(Vec<usize>, bool)| match follows {
            true => is_subset(meanings, &question.meanings),
            false => is_subset(&question.meanings, meanings),
        };
        let known: Option<&(Vec<usize>, bool)> =
            self.known.get(&question.conclusion).into_iter().flatten().rev().find(settles);
        known.map(|answer| answer.1).ok_or(Rejection::Unanswered(question))
    }

    /// Accepts a verdict of `theory` on the negated conjunction of the question's denial, which
    /// was reached with `terms`.
    pub fn record(
        &mut self,
        theory: &Theory,
        question: Question,
        terms: &mut Terms,
        verdict: Result<&Proved, &Refuted>,
    ) -> Result<(), Rejection> {
        let meanings: &[Meaning] = theory.protocol().map_or(&[], Protocol::meanings);
        if self.table != theory.terms().table()
            || !terms.extends(theory.terms())
            || question.meanings.iter().any(|&at| at >= meanings.len())
        {
            return Err(Rejection::Malformed("the question belongs to another theory"));
        }
        let (table, goal): (u64, Formula) = verdict
            .map_or_else(|refuted| (refuted.table, refuted.goal), |proved| (proved.table, proved.goal));
        let denial: Vec<Formula> = question.denial(meanings);
        // Only frozen ids mean the same here as in the state space.
        if table != terms.table()
            || !denial.iter().all(|&formula| terms.is_frozen(formula))
            || goal != !terms.and(denial)
        {
            return Err(Rejection::WrongConclusion);
        }
        self.laws.extend(verdict.iter().flat_map(|proved| proved.laws()));
        self.known.entry(question.conclusion).or_default().push((question.meanings, verdict.is_ok()));
        Ok(())
    }
}
