//! Searches for the answer to a formula of a benchmark file.

use std::time::Duration;

use anml_elaborate::benchmark::{Problem, translate};
use anml_kernel::{Formula, Proved, Refuted};
use anml_syntax::benchmark::{Benchmark, Entry, Logic};

use crate::budget::{Budget, Limits, SearchResult};
use crate::search::{Found, Search, first_answer};
use crate::verdict::Unknown;

#[derive(Clone, Debug)]
pub enum Satisfiability {
    /// The kernel has refuted its negation.
    Satisfiable(Refuted),
    /// The kernel has proved its negation.
    Unsatisfiable(Proved),
    Unknown(Unknown),
}

/// Returns the answer with the time that the kernel took.
pub fn solve(benchmark: &Benchmark, entry: Entry, limits: Limits) -> (Satisfiability, Duration) {
    let budget = Budget::start(limits);
    let problem = translate(benchmark, entry).map_err(Unknown::Rejected);
    let has_beliefs: bool = benchmark.relations.iter().any(|relation| relation.logic == Logic::KD45);
    let answer = problem.and_then(|Problem { theory, goal }| {
        first_answer(&budget, |budget| decide(&theory, goal, has_beliefs, budget))
    });
    answer.unwrap_or_else(|unknown| (Satisfiability::Unknown(unknown), Duration::ZERO))
}

fn decide(
    theory: &anml_kernel::Theory,
    goal: Formula,
    has_beliefs: bool,
    budget: &Budget,
) -> SearchResult<(Satisfiability, Duration)> {
    let mut search = Search::new(theory, budget);
    let found = search.satisfy_benchmark(!goal, has_beliefs)?;
    let searched = budget.elapsed();
    let answer = match found {
        Found::Model(model) => Satisfiability::Satisfiable(search.refute(goal, model)?),
        Found::Succinct(places) => Satisfiability::Satisfiable(
            budget.explained(theory.refute_succinctly(search.terms(), goal, &places, budget))?,
        ),
        Found::Clash(clash) => Satisfiability::Unsatisfiable(search.prove(goal, clash.lemma)?),
    };
    Ok((answer, budget.elapsed() - searched))
}
