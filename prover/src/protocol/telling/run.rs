//! Describes the failure of a claim by the names of its moves and states.

use anml_elaborate::Theory;
use anml_elaborate::cast::{Remark, RemarkKind};
use anml_elaborate::print::print_formula;
use anml_kernel::{Formula, Node, Taken, Terms};

use super::account::{AccountBuilder, Part};
use super::narrator::Narrator;
use super::{diagnosis, fairness, races};
use crate::protocol::failure::{Continuation, Failure, Lookalike};
use crate::verdict::{Counterexample, Run};

/// One run of the rules alone is a table. Anything more has an account too.
pub(in crate::protocol) fn describe(
    theory: &Theory,
    terms: &mut Terms,
    goal: Formula,
    failure: &Failure,
    heeds_fairness: bool,
) -> Counterexample {
    let closed: Option<Formula> = theory.statechart.as_ref().and_then(|chart| chart.closed);
    let cannot_close: bool =
        closed.is_some_and(|closed| failure.continuation.culprit.formula == !terms.always(!closed));
    let mut account =
        AccountBuilder::new(Narrator::with_terms(theory, terms).expect("a failure is of a system"));
    account.open(&failure.run, "It fails after this run", Some("It fails at the start"));
    let closing: Vec<String> = go_on(&mut account, &failure.continuation);
    let Continuation { repeats, enough, remarks, lookalike, .. } = &failure.continuation;
    let mut diagnosis: Vec<String> = match enough {
        Some(_) => Vec::new(),
        None => fairness_lines(&mut account.narrator, goal, failure, heeds_fairness),
    };
    let is_over: bool =
        enough.is_none() && repeats.is_empty() && (account.narrator.is_stuck() || !diagnosis.is_empty());
    account.first_run.whole = enough.map(|_| Box::new(whole_run(theory, terms, failure)));
    if account.narrator.theory.wiring.is_some() {
        let is_hung: bool = is_over && !account.narrator.is_closed();
        diagnosis.splice(0..0, races::lines(&mut account, is_hung));
    }
    diagnosis.extend(diagnosis::lines(&mut account.narrator, goal, is_over, cannot_close));
    if !theory.has_agent_blocks() && remarks.is_empty() && lookalike.is_none() {
        return Counterexample {
            run: Some(Run { diagnosis, ..account.first_run }),
            ..Counterexample::default()
        };
    }
    diagnosis.into_iter().chain(closing).for_each(|line| account.say(line));
    let mut next: Option<&Lookalike> = lookalike.as_deref();
    while let Some(Lookalike { view, failure }) = next {
        let agent: &str = terms.name(theory.cast.views[view]);
        let heading = |place: &str| format!("{agent} cannot tell that state from {place}, where it is false");
        account.open(&failure.run, &heading("the end of this run"), Some(&heading("the start")));
        go_on(&mut account, &failure.continuation).into_iter().for_each(|line| account.say(line));
        next = failure.continuation.lookalike.as_deref();
    }
    account.finish()
}

fn whole_run(theory: &Theory, terms: &Terms, Failure { run, continuation, .. }: &Failure) -> Run {
    let mut account =
        AccountBuilder::new(Narrator::with_terms(theory, terms).expect("a failure is of a system"));
    account.open(run, "", None);
    account.extend(&continuation.then, "", Part::Continuation);
    account.extend(&continuation.repeats, "", Part::Loop);
    account.first_run
}

/// Says why the run counts: why its loop is fair, or why it may end. The narrator stands at the end of the run.
fn fairness_lines(
    narrator: &mut Narrator<'_>,
    goal: Formula,
    failure: &Failure,
    heeds_fairness: bool,
) -> Vec<String> {
    let (theory, terms) = (narrator.theory, narrator.terms);
    let Some(fairness) = &theory.cast.fairness else { return Vec::new() };
    let Continuation { then, repeats, culprit, .. } = &failure.continuation;
    if repeats.is_empty() {
        let is_about_end = |_: &String| {
            terms.operands([culprit.formula]).contains(&fairness.stuck.unsigned().into())
                || !terms.is_modal(culprit.formula)
                    && terms.operands([goal]).contains(&fairness.stuck.unsigned().into())
        };
        return Vec::from_iter(fairness::of_end(narrator).filter(is_about_end));
    }
    // Beside fairness, a `halts` is the user's own, and ignores it.
    let is_of_fair_run: bool = matches!(terms.node(culprit.formula), Node::Temporal(_))
        || heeds_fairness && !fairness.has_constraints();
    let first: usize = failure.run.moves.len() + then.len() + 1;
    if is_of_fair_run {
        fairness::of_loop(narrator, fairness, repeats, first, culprit.formula)
    } else {
        Vec::new()
    }
}

/// Tells the steps that follow, and the loop that follows them, as far as they matter. Returns the remarks to close
/// with.
fn go_on(
    account: &mut AccountBuilder<'_>,
    Continuation { then, repeats, enough, culprit, remarks, .. }: &Continuation,
) -> Vec<String> {
    let decisive: Option<Vec<Taken>> =
        enough.map(|it| then.iter().chain(repeats).take(it).cloned().collect());
    let (then, repeats): (&[Taken], &[Taken]) =
        decisive.as_ref().map_or((then, repeats), |moves| (moves, &[]));
    // Remarks on the state where the claim fails would otherwise seem to be about the last.
    let is_early = |remark: &&Remark| then.len() + repeats.len() > 0 && remark.kind == RemarkKind::Insincere;
    let (early, late): (Vec<&Remark>, Vec<&Remark>) = remarks.iter().partition(is_early);
    early.into_iter().for_each(|remark| account.say(&remark.text));
    account.extend(then, "From there, these steps can follow:", Part::Continuation);
    let looping = if then.is_empty() {
        "From there, this loop can repeat for ever:"
    } else {
        "and then this loop, for ever:"
    };
    account.extend(repeats, looping, Part::Loop);
    if repeats.is_empty() {
        account.show(&account.narrator.holdings());
    }
    if account.narrator.is_stuck() {
        account.say_stuck();
    }
    let (terms, mut closing): (&Terms, Vec<String>) = (account.narrator.terms, Vec::new());
    if let (&Node::Follows { conclusion, .. }, false) =
        (terms.node(culprit.formula), culprit.formula.is_negated())
    {
        closing.push(format!(
            "The axioms and the meanings in force there do not imply `{}`.",
            print_formula(terms, conclusion)
        ));
    }
    closing.into_iter().chain(late.into_iter().map(|remark| remark.text.clone())).collect()
}
