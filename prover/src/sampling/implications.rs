//! Looks for the meanings from which the conclusion of each question follows.

use anml_elaborate::sample::{Sample, SampleQuestion};
use anml_kernel::{Formula, Proved};
use indexmap::IndexSet;

use super::situations::{Situation, is_subset};
use crate::budget::{Budget, SearchResult, Work};
use crate::search::Search;
use crate::tableau::Clash;
use crate::verdict::{Evidence, Implied, Unknown};

/// A question that takes longer is left open.
const WORK_OF_QUESTION: Work = 1_000_000;

/// Asks each question that is `wanted` in each situation, unless an earlier answer tells.
pub(crate) fn implications(
    sample: &Sample,
    situations: &IndexSet<Situation>,
    wanted: impl Fn(&SampleQuestion) -> bool,
    budget: &Budget,
) -> SearchResult<Vec<Implied>> {
    let mut finder = Search::new(&sample.theory.kernel, budget);
    // The meanings and the denied conclusions that hold in each model so far.
    let mut models: Vec<Vec<Formula>> = Vec::new();
    let denials = sample.questions.iter().map(|question| !question.conclusion);
    let of_interest: Vec<Formula> =
        sample.meanings.iter().map(|meaning| meaning.formula).chain(denials).collect();
    let mut all: Vec<Implied> = Vec::new();
    for (question, asked) in sample.questions.iter().enumerate().filter(|(_, it)| wanted(it)) {
        for meanings in premises(sample, asked, situations) {
            let denial: Vec<Formula> = sample.denial(question, &meanings);
            if all.iter().any(|it| it.question == question && is_subset(&it.meanings, &meanings))
                || models.iter().any(|truths| denial.iter().all(|it| truths.contains(it)))
            {
                continue;
            }
            let mut prover = Search::new(&sample.theory.kernel, budget);
            let mut ask = || {
                if let Some(clash) = prover.quick_clash(&denial)? {
                    return Ok(Some(clash));
                }
                let Ok(model) = finder.satisfy(&denial)? else { return Ok(prover.satisfy(&denial)?.err()) };
                let truths: Vec<usize> = finder.true_at_root(of_interest.iter().copied(), &model)?;
                models.push(truths.into_iter().map(|at| of_interest[at]).collect());
                Ok(None)
            };
            if let Some(clash) = open_unless_answered(budget.turn(WORK_OF_QUESTION, &mut ask))?.flatten() {
                all.push(implied(sample, prover, question, &meanings, clash)?);
            }
        }
    }
    Ok(all)
}

/// A search that has nothing left to try is one more that gave no answer.
pub(super) fn open_unless_answered<T>(answer: SearchResult<Option<T>>) -> SearchResult<Option<T>> {
    match answer {
        Err(Unknown::Incomplete(_)) => Ok(None),
        other => other,
    }
}

/// Lists the meanings that the stand-ins of a question may have in force, with the most first.
fn premises(
    sample: &Sample,
    question: &SampleQuestion,
    situations: &IndexSet<Situation>,
) -> IndexSet<Vec<usize>> {
    if !question.from_meanings {
        return [Vec::new()].into();
    }
    let mut all: IndexSet<Vec<usize>> = IndexSet::new();
    for situation in situations {
        all.extend(situation.tuples(question.members).iter().map(|tuple| situation.in_force(sample, tuple)));
    }
    all.sort_by(|one, other| other.len().cmp(&one.len()));
    all
}

/// Keeps just the meanings and the laws that the proof needs.
fn implied(
    sample: &Sample,
    mut search: Search<'_>,
    question: usize,
    meanings: &[usize],
    clash: Clash,
) -> SearchResult<Implied> {
    let meanings =
        meanings.iter().copied().filter(|&at| clash.formulas.contains(&sample.meanings[at].formula));
    let meanings: Vec<usize> = meanings.collect();
    let formulas: Vec<Formula> = sample.denial(question, &meanings);
    let check = |search: &mut Search<'_>, clash: Clash| {
        search.prove_clash(Clash { formulas: formulas.clone(), ..clash })
    };
    let proved: Proved = check(&mut search, clash)?;
    let proved: Proved = search.minimise(&formulas, proved, &sample.theory.labels, check);
    let laws: Vec<String> = sample.theory.labels.names_cited(&proved);
    Ok(Implied { question, meanings, laws, evidence: Evidence::of(search.derivation.terms, search.accepted) })
}
