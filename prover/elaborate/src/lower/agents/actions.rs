//! Says who receives each action of the system and what it needs, and finishes the system.

use anml_kernel::{
    AgentAction, AgentSystem, Argument, DefinedAtom, Formula, Program, Symbol, Trigger, Value,
};
use anml_syntax::Span;
use indexmap::IndexSet;

use crate::fault::{Elaborated, Errors, fail};
use crate::ground::grounder::Grounder;
use crate::ground::vocabulary::Vocabulary;
use crate::print::print_program;
use crate::typed::expressions::Clause;
use crate::typed::value::{Member, Members};

/// The agents in the first argument of an action.
pub(super) fn receivers_of(vocabulary: &mut Vocabulary<'_>, action: Program) -> Vec<Symbol> {
    let Some(&Argument::Name(first)) =
        vocabulary.terms.as_action(action).and_then(|action| action.arguments.first())
    else {
        return Vec::new();
    };
    let members: Members = vocabulary.members(first).clone();
    let agents = members.iter().filter(|member| matches!(member, Member::Agent(_)));
    agents.map(|&agent| vocabulary.name_of_one(agent)).collect()
}

/// Describes the actions of a theory with blocks. Without blocks, no action needs anything.
pub(crate) fn describe_actions(grounder: &mut Grounder<'_>, errors: &mut Errors) {
    if !grounder.theory.has_blocks || !errors.is_empty() {
        return;
    }
    for (program, span) in grounder.agents.actions.clone() {
        if let Some(precondition) = errors.keep(needed(grounder, program, span)) {
            add_action(grounder, program, precondition);
        }
    }
}

fn add_action(grounder: &mut Grounder<'_>, program: Program, precondition: Formula) {
    let receivers: Vec<Symbol> = receivers_of(&mut grounder.vocabulary, program);
    let is_not_understood = grounder.vocabulary.is_not_understood(program);
    grounder.agents.system.actions.push(AgentAction { program, receivers, precondition, is_not_understood });
}

/// An `act` needs its FP, and nothing else needs anything.
fn needed(grounder: &mut Grounder<'_>, program: Program, span: Span) -> Elaborated<Formula> {
    let theory = grounder.theory;
    let act = grounder.vocabulary.act(program).filter(|&act| !theory.symbols[act].is_message);
    let Some(requires) = act.and_then(|act| theory.acts[act.0].as_ref()?.requires) else {
        return Ok(Formula::TRUE);
    };
    let place: Span = theory.expressions[requires].span;
    let (needs, mentions) =
        grounder.with_mentions(|grounder| grounder.clause(program, Clause::Precondition, span))?;
    grounder.require_whole_actions(mentions.actions.iter())?;
    let needs: Formula = grounder.lower_for_system(needs, place)?;
    let (terms, defined) = (&grounder.vocabulary.terms, &grounder.agents.system.defined_atoms);
    let is_about_runs =
        |atom: &Formula| matches!(defined.get(atom), Some(DefinedAtom::Initial | DefinedAtom::Property(_)));
    if terms.is_modal(needs) || terms.atoms([needs]).iter().any(is_about_runs) {
        return fail(
            place,
            format!(
                "`{}` needs this FP, which is about more than the present state",
                print_program(terms, program)
            ),
            "use atoms, variables, states and `done`; or make it a `message`, which does not need its FP",
        );
    }
    Ok(needs)
}

/// The system, if there are blocks or a claim needs that of the protocol alone.
pub(crate) fn finish_system(grounder: &mut Grounder<'_>) -> Option<AgentSystem> {
    if !grounder.theory.has_blocks && grounder.agents.system.claims.is_empty() {
        return None;
    }
    let mut actions: IndexSet<Program> = grounder.agents.actions.keys().copied().collect();
    let mut commands: Vec<anml_kernel::Command> = std::mem::take(&mut grounder.agents.system.commands);
    for command in &mut commands {
        command.guard = grounder.lower(command.guard);
        for assignment in &mut command.assignments {
            if let Value::Truth(formula) = &mut assignment.value {
                *formula = grounder.lower(*formula);
            }
        }
        // Without a protocol, these are the inputs that `deterministic` tries.
        if let (Trigger::Message(input), None) = (command.trigger, &grounder.protocol) {
            actions.insert(input);
        }
    }
    for program in actions.into_iter().skip(grounder.agents.system.actions.len()) {
        add_action(grounder, program, Formula::TRUE);
    }
    for (formula, remark) in std::mem::take(&mut grounder.agents.remarks) {
        let lowered: Formula = grounder.lower_part(formula);
        grounder.agents.cast.remarks.entry(lowered).or_insert(remark);
    }
    let closed: Option<Formula> = grounder.protocol.as_ref().and_then(|protocol| protocol.statechart.closed);
    Some(AgentSystem { commands, closed, ..std::mem::take(&mut grounder.agents.system) })
}
