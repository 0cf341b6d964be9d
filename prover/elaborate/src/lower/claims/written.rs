//! The goal of a written claim, from those of its instances.

use anml_kernel::{Argument, Formula};
use anml_syntax::Span;
use indexmap::IndexMap;

use super::super::laws::cases::Case;
use super::along_runs::require_about_runs;
use super::goal::{goal, in_reachable_states, is_about_runs};
use crate::fault::{Elaborated, Fault, fail};
use crate::ground::grounder::{Context, Grounder, Polarity};
use crate::print::print_argument;
use crate::theory::{Claim, Goal};
use crate::typed::declarations as typed;
use crate::typed::expressions::{AboutRuns, Formula as TypedFormula, FormulaId, Junction};
use crate::typed::symbols::Sort;

/// Each goal that `written` has in one of the `cases`, with the first such case. As with a schema, there is no
/// instance with a message to oneself, or with an atom that an agent lacks.
pub(super) fn goals(
    grounder: &mut Grounder<'_>,
    written: &typed::Claim,
    cases: Vec<Case<Vec<Argument>>>,
) -> Elaborated<IndexMap<Goal, Case<Vec<Argument>>>> {
    let (mut goals, mut excused): (IndexMap<Goal, Case<Vec<Argument>>>, Option<Fault>) =
        (IndexMap::new(), None);
    for case in cases {
        match grounder
            .with_arguments(written.sorts(), &case.value, |grounder| goal_of_instance(grounder, written))
        {
            Ok(goal) => {
                require_general(grounder, written, &goal)?;
                goals.entry(goal).or_insert(case);
            }
            Err(fault @ Fault::OutOfRange(..)) => excused = Some(fault),
            Err(fault) => return Err(fault),
        }
    }
    match excused {
        _ if !goals.is_empty() => Ok(goals),
        Some(fault) => Err(fault),
        None => {
            let span: Span = grounder.theory.expressions[written.body].span;
            fail(span, "this has no instance here", "declare the agents or the messages that it is about")
        }
    }
}

/// The runs know nothing of a stranger: its action never happens, and its atom never changes. So it cannot stand
/// for those that do.
fn require_general(grounder: &Grounder<'_>, written: &typed::Claim, goal: &Goal) -> Elaborated<()> {
    let is_general = |sort: Sort| match goal {
        Goal::Valid(_) => true,
        // Without blocks, a formula can only be asked to follow from meanings.
        Goal::Reachable(_) if matches!(sort, Sort::Formula | Sort::Fact) => !grounder.theory.has_blocks,
        Goal::Reachable(_) => matches!(sort, Sort::Agent | Sort::Group),
    };
    let Some(parameter) = written.parameters.iter().find(|parameter| !is_general(parameter.sort)) else {
        return Ok(());
    };
    fail(
        grounder.theory.expressions[written.body].span,
        format!("this claim is about runs, which cannot leave `{}` open", parameter.name),
        "state it for each value that you mean, or use `step` for any move",
    )
}

/// An instance loses a conjunct that is out of range, if that only makes it weaker.
fn goal_of_instance(grounder: &mut Grounder<'_>, written: &typed::Claim) -> Elaborated<Goal> {
    let whole: Elaborated<Goal> = goal(grounder, written.body);
    if written.parameters.is_empty() || !matches!(whole, Err(Fault::OutOfRange(..))) {
        return whole;
    }
    let context = Context { polarity: Polarity::Positive, ..Context::default() };
    let (rest, mentions) = grounder.in_context(context, |this| this.formula_with_mentions(written.body))?;
    if !is_about_runs(grounder, [&mentions].into_iter()) {
        return Ok(Goal::Valid(rest));
    }
    require_about_runs(grounder, &mentions)?;
    in_reachable_states(grounder, rest, grounder.theory.expressions[written.body].span)
}

/// The goal that all of `goals` hold, which must be of one kind unless they are plainly true.
pub(super) fn conjunction(grounder: &mut Grounder<'_>, goals: &[Goal], span: Span) -> Elaborated<Goal> {
    let mut open = goals.iter().filter(|goal| goal.formula() != Formula::TRUE);
    let first: &Goal = open.next().unwrap_or(&goals[0]);
    if open.any(|other| std::mem::discriminant(other) != std::mem::discriminant(first)) {
        let message = "some instances of this claim are about the runs, and others are not";
        return fail(span, message, "quantify over a group instead: `forall i in G: …`");
    }
    let all: Formula = grounder.terms().all(goals.iter().map(Goal::formula));
    Ok(match first {
        Goal::Valid(_) => Goal::Valid(all),
        Goal::Reachable(_) => Goal::Reachable(all),
    })
}

/// An instance as a user would cite it.
pub(super) fn name_of_instance(
    grounder: &Grounder<'_>,
    written: &typed::Claim,
    arguments: &[Argument],
) -> String {
    let texts: Vec<String> =
        arguments.iter().map(|&argument| print_argument(&grounder.vocabulary.terms, argument)).collect();
    format!("{}({})", written.name, texts.join(", "))
}

/// A claim with what its text says, and with no more than its goal.
pub(super) fn bare_claim(grounder: &Grounder<'_>, written: &typed::Claim, goal: Goal) -> Claim {
    Claim {
        has_label: written.has_label,
        heading: written.heading.clone(),
        sizes: written.sizes.clone(),
        statement: grounder.sources.one_line(grounder.theory.expressions[written.body].span),
        is_theorem: written.is_theorem,
        is_default: false,
        warnings: written.warnings.clone(),
        ..Claim::built_in(written.name.clone(), goal)
    }
}

/// Returns `start`, if a claim looks ahead with no premise, so that its author may have meant it of the start alone.
pub(super) fn start_offer(
    grounder: &mut Grounder<'_>,
    written: &typed::Claim,
    goal: &Goal,
) -> Option<Formula> {
    let mut pending: Vec<FormulaId> = vec![written.body];
    while let Some(id) = pending.pop() {
        match grounder.theory.expressions[id].node {
            TypedFormula::Junction(Junction::All, ref conjuncts) => pending.extend(conjuncts),
            TypedFormula::Quantified(Junction::All, _, body) => pending.push(body),
            TypedFormula::Implies(..)
            | TypedFormula::Runs(AboutRuns::Standard(_) | AboutRuns::Sincere(_)) => return None,
            _ => {}
        }
    }
    let looks_ahead = matches!(*goal, Goal::Reachable(formula) if grounder.terms().is_modal(formula));
    (looks_ahead && written.is_theorem)
        .then(|| grounder.vocabulary.start())
        .map(|start| grounder.lower(start))
}
