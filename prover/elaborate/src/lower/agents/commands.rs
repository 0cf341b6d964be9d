//! Reads the commands of blocks, with their binders, choices and cases expanded.

use anml_kernel::{Action, Argument, Formula, Program, ProgramNode, Symbol};
use anml_syntax::Span;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::blocks::for_agents;
use crate::cast::Trigger;
use crate::fault::{Elaborated, Errors, Fault, fail};
use crate::ground::cases::Cases;
use crate::ground::grounder::{Binding, Grounder};
use crate::ground::mentions::ActionUse;
use crate::ground::quantity::WrittenAssignment;
use crate::print::print_program;
use crate::typed::declarations::{Block, Command};
use crate::typed::expressions::{self as typed, Event, EventId, ProgramId};
use crate::typed::value::Value;
use crate::warning::Warning;

/// One instance of a command. Its formulas are not lowered yet.
pub(super) struct WrittenCommand {
    pub(super) block: usize,
    pub(super) span: Span,
    pub(super) guard: Formula,
    pub(super) guard_span: Span,
    pub(super) response: Response,
    /// The actions that its formulas mention.
    pub(super) mentioned: Vec<ActionUse>,
}

/// What sets a command off, and what it then does.
#[derive(Default)]
pub(super) struct Response {
    /// Each has its place.
    pub(super) triggers: Vec<(Trigger, Span)>,
    /// It does any one of these.
    pub(super) actions: Vec<Option<Program>>,
    pub(super) assignments: Vec<WrittenAssignment>,
}

pub(super) fn read(grounder: &mut Grounder<'_>, errors: &mut Errors) -> Vec<WrittenCommand> {
    let blocks = grounder.theory.blocks.iter();
    let all = blocks.flat_map(|block| block.commands.iter().map(move |command| (block, command)));
    let (binding, plain): (Vec<_>, Vec<_>) = all.partition(|(_, command)| !command.received.is_empty());
    let mut found: Vec<WrittenCommand> = Vec::new();
    for (block, command) in plain {
        errors.keep(read_instances(grounder, block, command, None, &mut found));
    }
    // A trigger that binds names is read once for each message that fits it. Its reply may be one more message.
    let mut next: usize = 0;
    while let Some((&message, _)) = grounder.agents.actions.get_index(next).filter(|_| errors.is_empty()) {
        for &(block, command) in &binding {
            errors.keep(read_instances(grounder, block, command, Some(message), &mut found));
        }
        next += 1;
    }
    let has_no_protocol: bool = grounder.theory.protocol.is_none();
    for &(block, _) in binding.iter().filter(|_| has_no_protocol) {
        errors.keep(for_agents(grounder, block, |grounder, agent| {
            let reason =
                "a trigger of its binds a name, and no protocol says which values may come".to_owned();
            grounder
                .agents
                .dependents
                .extend(grounder.agents.blocks.get(&agent).map(|&block| (block, reason)));
            Ok(())
        }));
    }
    warn_of_unheard_triggers(grounder, &found, binding.iter().map(|(_, command)| *command));
    found
}

fn read_instances(
    grounder: &mut Grounder<'_>,
    block: &Block,
    command: &Command,
    message: Option<Program>,
    found: &mut Vec<WrittenCommand>,
) -> Elaborated<()> {
    let Some(received) =
        message.map_or(Ok(Some(Vec::new())), |message| received(grounder, command, message))?
    else {
        return Ok(());
    };
    let receivers: Option<Vec<Symbol>> = message.map(|message| grounder.vocabulary.receivers(message));
    for_agents(grounder, block, |grounder, agent| {
        if receivers.as_ref().is_some_and(|receivers| !receivers.contains(&agent)) {
            return Ok(());
        }
        grounder.for_instances(&command.binders, &mut |grounder| {
            let bindings: Vec<Binding> = [grounder.bindings(), &received].concat();
            grounder
                .with_bindings(bindings, |grounder| read_instance(grounder, agent, command, message, found))
        })
    })
}

/// The values that a message gives the new names in a trigger, if it has the trigger's name and arity.
fn received(
    grounder: &Grounder<'_>,
    command: &Command,
    message: Program,
) -> Elaborated<Option<Vec<Binding>>> {
    let (expressions, terms) = (&grounder.theory.expressions, &grounder.vocabulary.terms);
    let trigger = &expressions[command.trigger.expect("only a trigger binds names")];
    let written = if let Event::Actions(id) = trigger.node { Some(&expressions[id].node) } else { None };
    let Some(typed::Program::Action { action, arguments, .. }) = written else {
        return fail(
            trigger.span,
            "only a single message binds new names",
            "write one `on` command for each message",
        );
    };
    let Action { name, arguments: values, .. } = terms.as_action(message).expect("it is an action");
    if terms.name(*name) != &*grounder.theory.symbols[*action].name || values.len() != arguments.len() {
        return Ok(None);
    }
    let value = |&position: &usize| match values[position] {
        Argument::Name(name) if let [member] = **grounder.vocabulary.members(name) => {
            Ok(Binding::Data(Value::One(member)))
        }
        _ => {
            let message =
                format!("a new name takes one value, and `{}` has more there", print_program(terms, message));
            fail(trigger.span, message, "bind it before the trigger: `for Y subset G: on …`")
        }
    };
    command.received.iter().map(value).collect::<Elaborated<_>>().map(Some)
}

/// With a `message`, this reads the command only for that one.
fn read_instance(
    grounder: &mut Grounder<'_>,
    agent: Symbol,
    written: &Command,
    message: Option<Program>,
    found: &mut Vec<WrittenCommand>,
) -> Elaborated<()> {
    let block: usize = *grounder.agents.blocks.get(&agent).ok_or(Fault::Reported)?;
    let guard_span: Span = written.guard.map_or(written.span, |id| grounder.theory.expressions[id].span);
    let ((guard, cases), mentions) = grounder.with_mentions(|grounder| {
        let guard: Formula = match written.guard.map_or(Ok(Formula::TRUE), |id| grounder.formula(id)) {
            Err(fault) => {
                return Ok((Formula::TRUE, Some(stray_message(grounder, written, message, fault)?)));
            }
            Ok(guard) => guard,
        };
        if written.guard.map_or(Ok(false), |id| grounder.is_left_out(id, guard))? {
            return Ok((guard, None));
        }
        let cases = grounder.cases(&mut |grounder| response(grounder, agent, written, message));
        if guard == Formula::FALSE && matches!(cases, Err(Fault::OutOfRange(..))) {
            return Ok((guard, None));
        }
        Ok((guard, Some(cases.or_else(|fault| stray_message(grounder, written, message, fault))?)))
    })?;
    let Some(Cases { mut each, undefined }) = cases else { return Ok(()) };
    if undefined != Formula::FALSE {
        // Where a case is out of range, the guard has no value.
        let triggers: Vec<(Trigger, Span)> =
            each.iter().flat_map(|(_, response)| &response.triggers).copied().collect();
        each.push((
            undefined,
            Response { triggers, actions: each[0].1.actions.clone(), assignments: Vec::new() },
        ));
    }
    for (condition, response) in each.into_iter().filter(|(_, response)| !response.triggers.is_empty()) {
        let size: usize = response.triggers.len().saturating_mul(response.actions.len());
        grounder.meter.spend(size.saturating_mul(1 + response.assignments.len()), written.span)?;
        let span: Span = written.action.map_or(written.span, |id| grounder.theory.expressions[id].span);
        for &action in response.actions.iter().flatten() {
            grounder.agents.add_action(&grounder.vocabulary.terms, action, span);
        }
        let (guard, mentioned) = (grounder.terms().all([guard, condition]), mentions.actions.clone());
        found.push(WrittenCommand { block, span: written.span, guard, guard_span, response, mentioned });
    }
    Ok(())
}

/// A value that a trigger binds may be out of range for the command. That is an error only if the message comes.
fn stray_message(
    grounder: &mut Grounder<'_>,
    written: &Command,
    message: Option<Program>,
    fault: Fault,
) -> Elaborated<Cases<Response>> {
    let (Fault::OutOfRange(_, error), Some(message), Some(events)) = (&fault, message, written.trigger)
    else {
        return Err(fault);
    };
    let mut triggers: Vec<(Trigger, Span)> = grounder.with_mentions(|grounder| triggers(grounder, events))?.0;
    triggers.retain(|&(trigger, _)| trigger == Trigger::Message(message));
    let undefined: Formula = grounder.undefined_where(Formula::TRUE, &error.message, error.span)?;
    let response = Response { triggers, actions: vec![None], assignments: Vec::new() };
    Ok(Cases { each: vec![(undefined, response)], undefined: Formula::FALSE })
}

fn response(
    grounder: &mut Grounder<'_>,
    agent: Symbol,
    written: &Command,
    message: Option<Program>,
) -> Elaborated<Response> {
    let mut triggers: Vec<(Trigger, Span)> = match written.trigger {
        Some(events) => grounder.with_mentions(|grounder| triggers(grounder, events))?.0,
        None => vec![(Trigger::When, written.span)],
    };
    triggers.retain(|&(trigger, _)| message.is_none_or(|message| trigger == Trigger::Message(message)));
    if triggers.is_empty() && message.is_some() {
        return Ok(Response::default());
    }
    let mut assignments: Vec<WrittenAssignment> = Vec::new();
    for assignment in &written.assignments {
        assignments.extend(grounder.assignments(assignment)?);
    }
    let actions: Vec<Option<Program>> = match (written.action, written.trigger) {
        (Some(action), _) => grounder
            .with_mentions(|grounder| own_actions(grounder, agent, action))?
            .0
            .into_iter()
            .map(Some)
            .collect(),
        (None, Some(_)) => vec![None],
        (None, None) => vec![Some(grounder.vocabulary.skip(agent))],
    };
    Ok(Response { triggers, actions, assignments })
}

/// The actions that `agent` may choose from.
fn own_actions(grounder: &mut Grounder<'_>, agent: Symbol, choice: ProgramId) -> Elaborated<Vec<Program>> {
    let actions: Vec<Program> = grounder.actions(choice)?;
    let (span, terms) = (grounder.theory.expressions[choice].span, &mut grounder.vocabulary.terms);
    for &program in &actions {
        if let Some(action) = terms.as_action(program).filter(|action| action.performer != Some(agent)) {
            let own: Program =
                terms.program(ProgramNode::Action(Action { performer: Some(agent), ..action.clone() }));
            return fail(
                span,
                format!("`{}` cannot do `{}`", terms.name(agent), print_program(terms, program)),
                format!("an agent acts in its own name: `{}`", print_program(terms, own)),
            );
        }
    }
    Ok(actions)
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

/// Only the receivers of an action hear of it. A trigger of the `binding` commands also needs some message to fit.
fn warn_of_unheard_triggers<'c>(
    grounder: &mut Grounder<'_>,
    commands: &[WrittenCommand],
    binding: impl Iterator<Item = &'c Command>,
) {
    let (vocabulary, expressions) = (&mut grounder.vocabulary, &grounder.theory.expressions);
    let mut is_addressed: FxHashMap<Symbol, bool> = FxHashMap::default();
    for &program in grounder.agents.actions.keys().filter(|_| !commands.is_empty()) {
        let has_receiver = !vocabulary.receivers(program).is_empty();
        if let Some(action) = vocabulary.terms.as_action(program) {
            *is_addressed.entry(action.name).or_default() |= has_receiver;
        }
    }
    let mut is_heard: IndexMap<Span, bool> =
        binding.filter_map(|command| Some((expressions[command.trigger?].span, false))).collect();
    for WrittenCommand { block, response, .. } in commands {
        let agent: Symbol = grounder.agents.cast.blocks[*block].agent;
        for &(trigger, span) in &response.triggers {
            let so_far: &mut bool = is_heard.entry(span).or_default();
            *so_far = *so_far
                || match trigger {
                    Trigger::Message(action) => vocabulary.receivers(action).contains(&agent),
                    Trigger::Name(name) => is_addressed.get(&name) != Some(&false),
                    _ => true,
                };
        }
    }
    for (span, _) in is_heard.into_iter().filter(|(_, is_heard)| !is_heard) {
        let message = format!(
            "`on {}` at {} never fires: only the agents in an action's first argument receive it",
            grounder.sources.one_line(span),
            grounder.sources.place(span)
        );
        grounder.agents.cast.warnings.push(Warning { code: "unheard-trigger", message });
    }
}
