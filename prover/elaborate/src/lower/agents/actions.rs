//! Says who receives each action of the system, and what it needs.

use anml_kernel::{Argument, Formula, Program, ProgramNode, Symbol};
use anml_syntax::Span;

use super::super::network::sight::check_reading;
use crate::cast::{Action, Checked, Command, Trigger};
use crate::fault::{Elaborated, Errors, fail};
use crate::ground::grounder::Grounder;
use crate::ground::vocabulary::Generated;
use crate::print::print_program;
use crate::typed::expressions::Clause;

pub(super) fn describe(grounder: &mut Grounder<'_>, errors: &mut Errors) {
    for (program, span) in grounder.agents.actions.clone() {
        // Without blocks, no action needs anything.
        let needs =
            if grounder.theory.has_blocks { errors.keep(needed(grounder, program, span)) } else { None };
        add(grounder, program, needs.unwrap_or(Checked::TRUE));
    }
    if grounder.protocol.is_none() {
        for input in inputs(grounder) {
            if !grounder.agents.cast.actions.contains_key(&input) {
                add(grounder, input, Checked::TRUE);
            }
        }
    }
}

/// Without a protocol any message is an input, also one that no block sends. A bare name gets one action to stand
/// for all of those.
fn inputs(grounder: &mut Grounder<'_>) -> Vec<Program> {
    let (cast, terms) = (&grounder.agents.cast, &mut grounder.vocabulary.terms);
    let input = |command: &Command| match command.trigger {
        Trigger::Message(message) => Some(message),
        Trigger::Name(name) => {
            let arguments = [Argument::Name(cast.blocks[command.block].agent)].into();
            Some(terms.program(ProgramNode::Action(anml_kernel::Action { performer: None, name, arguments })))
        }
        _ => None,
    };
    cast.commands.iter().filter_map(input).collect()
}

fn add(grounder: &mut Grounder<'_>, program: Program, precondition: Checked) {
    let receivers: Vec<Symbol> = grounder.vocabulary.receivers(program);
    let &anml_kernel::Action { performer, name, .. } =
        grounder.terms().as_action(program).expect("it is an action");
    let is_governed =
        grounder.protocol.as_ref().is_some_and(|it| !receivers.is_empty() || it.actions.contains(&program));
    let is_not_understood: bool = grounder.vocabulary.is_not_understood(program);
    let action = Action { performer, name, receivers, precondition, is_governed, is_not_understood };
    grounder.agents.cast.actions.insert(program, action);
}

/// An `act` needs its FP, and nothing else needs anything.
fn needed(grounder: &mut Grounder<'_>, program: Program, span: Span) -> Elaborated<Checked> {
    let theory = grounder.theory;
    let act = grounder.vocabulary.act(program).filter(|&act| !theory.symbols[act].is_message);
    let Some(requires) = act.and_then(|act| theory.acts[act.0].as_ref()?.requires) else {
        return Ok(Checked::TRUE);
    };
    let place: Span = theory.expressions[requires].span;
    let (needs, mentions) =
        grounder.with_mentions(|grounder| grounder.clause(program, Clause::Precondition, span))?;
    grounder.require_whole_actions(mentions.actions.iter())?;
    let needs: Checked = grounder.lower_checked(needs, place)?;
    let terms = &grounder.vocabulary.terms;
    let is_first = |&atom: &Formula| grounder.vocabulary.origin(atom) == Some(&Generated::First);
    if !terms.is_fact(needs.formula) || terms.atoms([needs.formula]).iter().any(is_first) {
        return fail(
            place,
            format!(
                "`{}` needs this FP, which is about more than the present state",
                print_program(terms, program)
            ),
            "use atoms, variables, states and `done`; or make it a `message`, which does not need its FP",
        );
    }
    if let Some(performer) = terms.as_action(program).and_then(|action| action.performer) {
        check_reading(grounder, performer, &needs, place)?;
    }
    Ok(needs)
}
