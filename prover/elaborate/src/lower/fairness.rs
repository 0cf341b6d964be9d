//! Reads the `fair`, `strongly-fair` and `optional` lines, once all the actions are known.

use anml_kernel::{Formula, Program};
use anml_syntax::Span;
use anml_syntax::tree::Demand;
use rustc_hash::FxHashSet;

use crate::fairness::{Constraint, FairLine, Fairness};
use crate::fault::{Elaborated, Errors, fail};
use crate::ground::grounder::Grounder;
use crate::ground::vocabulary::Coming;
use crate::names::builtin::Builtin;
use crate::network::Delivery;
use crate::print::print_program;
use crate::typed::declarations::{Constraints, FairnessLine};
use crate::typed::expressions::Event;
use crate::typed::value::Value;

/// One instance of what a line names.
struct Named {
    name: String,
    /// They are sorted.
    actions: Vec<Program>,
}

pub(super) fn lower_fairness(grounder: &mut Grounder<'_>, errors: &mut Errors) {
    let (mut lines, mut optional): (Vec<FairLine>, FxHashSet<Program>) = Default::default();
    // With a part missing, complaints about actions that cannot happen would mislead.
    let written: &[FairnessLine] = if errors.is_empty() { &grounder.theory.fairness } else { &[] };
    for &FairnessLine { demand, ref constraints } in written {
        let each: Vec<Named> = errors.keep(named(grounder, constraints, demand)).unwrap_or_default();
        if demand == Demand::Optional {
            optional.extend(each.into_iter().flat_map(|named| named.actions));
            continue;
        }
        let is_strong: bool = demand == Demand::StronglyFair;
        let named: String = grounder.sources.one_line(constraints.span);
        let is_each_strong: bool = is_strong || constraints.choice.is_none();
        let each = each.into_iter().filter(|named| !named.actions.is_empty());
        let constraints =
            each.map(|it| Constraint::new(grounder.terms(), it.name, it.actions, is_each_strong)).collect();
        lines.push(FairLine { named, is_strong, constraints });
    }
    if grounder.theory.has_runs() {
        let (actions, cast) = (grounder.agents.actions.keys().copied(), &mut grounder.agents.cast);
        let terms = &mut grounder.vocabulary.terms;
        cast.fairness = Some(Fairness::new(terms, lines, optional, cast.network.as_deref(), actions));
    }
}

/// Returns the formulas of the constraints that a tactic names. Some line must state each.
pub(super) fn stated(grounder: &mut Grounder<'_>, constraints: &Constraints) -> Elaborated<Vec<Formula>> {
    let mut formulas: Vec<Formula> = Vec::new();
    for Named { name, actions } in named(grounder, constraints, Demand::Fair)? {
        let known = grounder.agents.cast.fairness.iter().flat_map(Fairness::constraints);
        let count: usize = formulas.len();
        formulas.extend(known.filter(|it| it.actions == actions).map(|it| it.formula));
        if formulas.len() == count && !actions.is_empty() {
            let help = format!("write it as a `fair` or `strongly-fair` line does, or add `fair {name}`");
            return fail(constraints.span, format!("nothing says that runs are fair to `{name}`"), help);
        }
    }
    Ok(formulas)
}

fn named(grounder: &mut Grounder<'_>, written: &Constraints, demand: Demand) -> Elaborated<Vec<Named>> {
    let Constraints { ref binders, choice, span } = *written;
    if !grounder.theory.has_runs() {
        let help = "add a protocol's rules or `agent` blocks, or remove the line";
        return fail(span, "this is about runs, and nothing runs in this theory", help);
    }
    let Some(choice) = choice else { return receipts(grounder, demand, span) };
    let instance = |grounder: &mut Grounder<'_>| {
        if demand != Demand::Optional {
            grounder.for_events(choice, &mut refuse_group)?;
        }
        let comings: Vec<Coming> = grounder.comings(choice)?;
        let mut actions: Vec<Program> =
            comings.iter().flat_map(|&it| grounder.actions_of_coming(it)).collect();
        grounder.meter.spend(actions.len(), span)?;
        actions.sort_unstable();
        actions.dedup();
        let delivery = |&action: &Program| grounder.vocabulary.delivered(action).map(|it| it.delivery);
        // It would leave some states with no fair run.
        if demand != Demand::Optional && actions.iter().any(|it| delivery(it) == Some(Delivery::Duplicate)) {
            let help = "a fair run duplicates a message only finitely often: name agents, or their moves";
            return fail(span, "this asks for fairness to a duplication", help);
        }
        let terms = &grounder.vocabulary.terms;
        let name = |&coming: &Coming| match coming {
            Coming::Is(action) => print_program(terms, action),
            Coming::By(agent) => terms.name(agent).to_owned(),
        };
        Ok(Named { name: Vec::from_iter(comings.iter().map(name)).join(" + "), actions })
    };
    let (each, mentions) = grounder.with_mentions(|grounder| grounder.instances(binders, instance))?;
    let can_happen: FxHashSet<Program> = grounder.agents.actions.keys().copied().collect();
    grounder.require_moves(mentions.run_actions(), &can_happen)?;
    match each.iter().find(|named| !named.name.is_empty()) {
        Some(idle) if each.iter().all(|named| named.actions.is_empty()) => {
            let help =
                "an agent stands for the moves that it performs: name one that has some, or name actions";
            fail(span, format!("`{}` makes no move", idle.name), help)
        }
        _ => Ok(each),
    }
}

/// The word `network` names each receipt by itself.
fn receipts(grounder: &mut Grounder<'_>, demand: Demand, span: Span) -> Elaborated<Vec<Named>> {
    grounder.require_network(Builtin::Network, span)?;
    if demand == Demand::Optional {
        return fail(
            span,
            "a network cannot be optional",
            "to let messages get lost, add `lossy` to its line",
        );
    }
    let vocabulary = &grounder.vocabulary;
    let is_receipt =
        |&it: &Program| vocabulary.delivered(it).is_some_and(|it| it.delivery == Delivery::Receive);
    let named =
        |action: Program| Named { name: print_program(&vocabulary.terms, action), actions: vec![action] };
    Ok(grounder.agents.actions.keys().copied().filter(is_receipt).map(named).collect())
}

/// Readers would differ on whether a group is one constraint or many.
fn refuse_group(grounder: &mut Grounder<'_>, event: &Event, span: Span) -> Elaborated<()> {
    match *event {
        Event::By(agents) if matches!(grounder.value(agents)?, Value::Set(_)) => {
            let group: String = grounder.sources.one_line(span);
            let help =
                format!("if so, write `forall i in {group}: i`; if any one will do, `any i in {group}: i`");
            fail(span, "this is a group, so say whether each member must get its turn", help)
        }
        _ => Ok(()),
    }
}
