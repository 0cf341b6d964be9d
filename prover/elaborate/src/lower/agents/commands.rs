//! Lowers the commands of blocks, with their binders and choices expanded.

use anml_kernel::{Action, Assignment, Formula, Program, ProgramNode, Symbol, Trigger, Value};
use anml_syntax::Span;
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::actions::receivers_of;
use super::blocks::for_agents;
use super::readings::{Reading, require_visible};
use crate::fault::{Elaborated, Errors, Fault, fail};
use crate::ground::grounder::Grounder;
use crate::ground::mentions::Mentions;
use crate::print::print_program;
use crate::statechart::short_place;
use crate::typed::declarations::Command;
use crate::typed::expressions::{Event, EventId, ProgramId};
use crate::warning::Warning;

/// What a written trigger is for one agent.
struct Listener {
    agent: Symbol,
    trigger: Trigger,
}

/// What can be checked only once every block has been read.
#[derive(Default)]
struct Pending {
    readings: Vec<Reading>,
    /// By the place of the trigger.
    listeners: IndexMap<Span, Vec<Listener>>,
}

pub(crate) fn lower_commands(grounder: &mut Grounder<'_>, errors: &mut Errors) {
    if let Some((written, compiled)) = grounder.theory.protocol.as_ref().zip(grounder.protocol.as_ref()) {
        for compiled in compiled.kernel.moves() {
            grounder.agents.add_action(compiled.action, written.span);
        }
    }
    let mut pending = Pending::default();
    for block in &grounder.theory.blocks {
        for command in &block.commands {
            errors.keep(for_agents(grounder, block, |grounder, agent| {
                grounder.for_instances(&command.binders, &mut |grounder| {
                    lower_command(grounder, agent, command, &mut pending)
                })
            }));
        }
    }
    // With a part missing, complaints about what an agent sees would mislead.
    if errors.is_empty() {
        for reading in &pending.readings {
            errors.keep(require_visible(grounder, reading));
        }
        warn_of_unheard_triggers(grounder, &pending.listeners);
    }
}

fn lower_command(
    grounder: &mut Grounder<'_>,
    agent: Symbol,
    written: &Command,
    pending: &mut Pending,
) -> Elaborated<()> {
    let block: usize = *grounder.agents.blocks.get(&agent).ok_or(Fault::Reported)?;
    let mut guard = Formula::TRUE;
    if let Some(id) = written.guard {
        let (formula, Mentions { actions, .. }) = grounder.formula_with_mentions(id)?;
        if formula == Formula::FALSE {
            return Ok(());
        }
        pending.readings.push(Reading {
            block,
            formula,
            actions,
            span: grounder.theory.expressions[id].span,
        });
        guard = formula;
    }
    let triggers: Vec<(Trigger, Span)> = match written.trigger {
        Some(events) => triggers(grounder, events)?,
        None => vec![(Trigger::When, written.span)],
    };
    let assignments: Vec<Assignment> = assignments(grounder, block, written, pending)?;
    let actions: Vec<Option<usize>> = match (written.action, written.trigger) {
        (Some(action), _) => own_actions(grounder, agent, action)?.into_iter().map(Some).collect(),
        (None, Some(_)) => vec![None],
        (None, None) => {
            let skip: Program = grounder.vocabulary.skip(agent);
            vec![Some(grounder.agents.add_action(skip, written.span))]
        }
    };
    let size: usize = triggers.len().saturating_mul(actions.len()).saturating_mul(1 + assignments.len());
    grounder.meter.spend(size, written.span)?;
    let (agents, sources) = (&mut grounder.agents, grounder.sources);
    agents.cast.sources.entry(written.span).or_insert_with(|| {
        (short_place(&sources.place(written.span)).to_owned(), sources.one_line(written.span))
    });
    for (trigger, span) in triggers {
        pending.listeners.entry(span).or_default().push(Listener { agent, trigger });
        for &action in &actions {
            agents.system.commands.push(anml_kernel::Command {
                block,
                trigger,
                guard,
                action,
                assignments: assignments.clone(),
            });
            agents.cast.commands.push(written.span);
        }
    }
    Ok(())
}

fn assignments(
    grounder: &mut Grounder<'_>,
    block: usize,
    written: &Command,
    pending: &mut Pending,
) -> Elaborated<Vec<Assignment>> {
    let mut assignments: Vec<Assignment> = Vec::new();
    let mut targets: FxHashSet<usize> = FxHashSet::default();
    for assignment in &written.assignments {
        let ((variables, value), mentions) =
            grounder.with_mentions(|grounder| grounder.assignment(block, assignment))?;
        if let Value::Truth(formula) = value {
            pending.readings.push(Reading {
                block,
                formula,
                actions: mentions.actions,
                span: assignment.value.span(),
            });
        }
        for variable in variables {
            if !targets.insert(variable) {
                let message =
                    format!("this command sets `{}` twice", grounder.agents.cast.variables[variable].name);
                return fail(assignment.target.span, message, "its assignments happen at once: keep one");
            }
            assignments.push(Assignment { variable, value: value.clone() });
        }
    }
    Ok(assignments)
}

/// The positions of the actions that `agent` may choose from.
fn own_actions(grounder: &mut Grounder<'_>, agent: Symbol, choice: ProgramId) -> Elaborated<Vec<usize>> {
    let span: Span = grounder.theory.expressions[choice].span;
    let mut positions: Vec<usize> = Vec::new();
    for program in grounder.actions(choice)? {
        let terms = grounder.terms();
        if let Some(action) = terms.as_action(program).filter(|action| action.performer != Some(agent)) {
            let own: Program =
                terms.program(ProgramNode::Action(Action { performer: Some(agent), ..action.clone() }));
            return fail(
                span,
                format!("`{}` cannot do `{}`", terms.name(agent), print_program(terms, program)),
                format!("an agent acts in its own name: `{}`", print_program(terms, own)),
            );
        }
        positions.push(grounder.agents.add_action(program, span));
    }
    Ok(positions)
}

fn triggers(grounder: &mut Grounder<'_>, events: EventId) -> Elaborated<Vec<(Trigger, Span)>> {
    let mut all: Vec<(Trigger, Span)> = Vec::new();
    grounder.for_events(events, &mut |grounder, event, span| {
        let triggers: Vec<Trigger> = match *event {
            Event::Start => vec![Trigger::Start],
            Event::Illegal(None) => vec![Trigger::Illegal(None)],
            Event::Illegal(Some(senders)) => {
                grounder.names(senders)?.into_iter().map(Some).map(Trigger::Illegal).collect()
            }
            Event::Named(action) => {
                let name: &str = &grounder.theory.symbols[action].name;
                vec![Trigger::Name(grounder.terms().symbol(name))]
            }
            Event::Actions(program) => grounder.actions(program)?.into_iter().map(Trigger::Message).collect(),
            _ => unreachable!("a trigger has no other events"),
        };
        all.extend(triggers.into_iter().map(|trigger| (trigger, span)));
        Ok(())
    })?;
    Ok(all)
}

/// Only the receivers of an action hear of it.
fn warn_of_unheard_triggers(grounder: &mut Grounder<'_>, listeners: &IndexMap<Span, Vec<Listener>>) {
    let vocabulary = &mut grounder.vocabulary;
    let mut is_addressed: FxHashMap<Symbol, bool> = FxHashMap::default();
    for &program in grounder.agents.actions.keys() {
        let has_receiver = !receivers_of(vocabulary, program).is_empty();
        if let Some(action) = vocabulary.terms.as_action(program) {
            *is_addressed.entry(action.name).or_default() |= has_receiver;
        }
    }
    for (&span, listeners) in listeners {
        let is_unheard = |listener: &Listener| match listener.trigger {
            Trigger::Message(action) => !receivers_of(vocabulary, action).contains(&listener.agent),
            Trigger::Name(name) => is_addressed.get(&name) == Some(&false),
            _ => false,
        };
        if listeners.iter().all(is_unheard) {
            let message = format!(
                "`on {}` at {} never fires: only the agents in an action's first argument receive it",
                grounder.sources.one_line(span),
                grounder.sources.place(span)
            );
            grounder.agents.cast.warnings.push(Warning { code: "unheard-trigger", message });
        }
    }
}
