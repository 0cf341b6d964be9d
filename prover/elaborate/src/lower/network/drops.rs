//! Reads the `drops` lines: an agent takes a message, and does nothing, wherever nothing else would receive it.

use anml_kernel::{Formula, Program, Symbol};
use anml_syntax::Span;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::sight;
use crate::cast::{Checked, Dropping};
use crate::fault::{Elaborated, Errors, fail};
use crate::ground::grounder::{Binding, Grounder};
use crate::network::{Delivered, Delivery, Network};
use crate::typed::declarations::DropsLine;
use crate::typed::expressions::Event;
use crate::typed::value::Value;

/// What one line says of one message to one agent.
pub(super) struct WrittenDrop {
    pub(super) receipt: Program,
    agent: Symbol,
    /// It is not lowered yet.
    guard: Formula,
    guard_span: Span,
    pub(super) span: Span,
}

pub(super) fn read(grounder: &mut Grounder<'_>, network: &Network, errors: &mut Errors) -> Vec<WrittenDrop> {
    let mut incoming: FxHashMap<Symbol, IndexSet<Program>> = FxHashMap::default();
    for channel in &network.channels {
        incoming.entry(channel.to).or_default().extend(&channel.messages);
    }
    let lines = grounder.theory.drops.iter();
    let each = lines.map(|line| grounder.with_mentions(|grounder| read_line(grounder, line, &incoming)));
    each.filter_map(|drops| errors.keep(drops)).flat_map(|(drops, _)| drops).collect()
}

fn read_line(
    grounder: &mut Grounder<'_>,
    line: &DropsLine,
    incoming: &FxHashMap<Symbol, IndexSet<Program>>,
) -> Elaborated<Vec<WrittenDrop>> {
    let guard_span: Span = line.guard.map_or(line.span, |id| grounder.theory.expressions[id].span);
    let mut drops: Vec<WrittenDrop> = Vec::new();
    // For each place that names messages, whether one of them comes to one of the agents.
    let mut is_met: IndexMap<Span, bool> = IndexMap::new();
    for &member in grounder.value(line.agents)?.members().iter() {
        let agent: Symbol = grounder.vocabulary.name_of_one(member);
        let none: IndexSet<Program> = IndexSet::new();
        let incoming: &IndexSet<Program> = incoming.get(&agent).unwrap_or(&none);
        grounder.with_bindings([Binding::Data(Value::One(member))], |grounder| {
            let messages: IndexSet<Program> = named(grounder, line, incoming, &mut is_met)?;
            let (guard, mentions) = grounder
                .with_mentions(|grounder| line.guard.map_or(Ok(Formula::TRUE), |id| grounder.formula(id)))?;
            if let Some(span) = mentions.outside_protocol().or(mentions.history) {
                return fail(
                    span,
                    "`drops` can only read states and variables",
                    "keep what matters in a state",
                );
            }
            for message in messages {
                let receipt = Delivered { delivery: Delivery::Receive, receiver: agent, message };
                let receipt: Program = grounder.vocabulary.delivery(receipt);
                drops.push(WrittenDrop { receipt, agent, guard, guard_span, span: line.span });
            }
            Ok(())
        })?;
    }
    let Some((span, _)) = is_met.into_iter().find(|&(_, is_met)| !is_met) else { return Ok(drops) };
    let agents: String = grounder.sources.one_line(grounder.theory.expressions[line.agents].span);
    let help = "name an action alone, as in `drops C: ship`, or write the message just as its sender does";
    fail(span, format!("no such message goes to `{agents}`"), help)
}

/// Returns those of the `incoming` messages that a line names.
fn named(
    grounder: &mut Grounder<'_>,
    line: &DropsLine,
    incoming: &IndexSet<Program>,
    is_met: &mut IndexMap<Span, bool>,
) -> Elaborated<IndexSet<Program>> {
    grounder.meter.spend(incoming.len().saturating_mul(1 + line.messages.len()), line.span)?;
    if line.messages.is_empty() {
        *is_met.entry(line.span).or_default() |= !incoming.is_empty();
        return Ok(incoming.clone());
    }
    let mut messages: IndexSet<Program> = IndexSet::new();
    for &events in &line.messages {
        grounder.for_events(events, &mut |grounder, event, span| {
            let found: Vec<Program> = match *event {
                Event::Named(action) => {
                    let name: Symbol =
                        grounder.vocabulary.terms.symbol(&grounder.theory.symbols[action].name);
                    let has_name =
                        |&it: &Program| grounder.terms().as_action(it).is_some_and(|it| it.name == name);
                    incoming.iter().copied().filter(has_name).collect()
                }
                Event::Actions(id) => {
                    grounder.actions(id)?.into_iter().filter(|it| incoming.contains(it)).collect()
                }
                _ => unreachable!("`drops` names only messages"),
            };
            *is_met.entry(span).or_default() |= !found.is_empty();
            messages.extend(found);
            Ok(())
        })?;
    }
    Ok(messages)
}

pub(super) fn add(grounder: &mut Grounder<'_>, drops: Vec<WrittenDrop>, errors: &mut Errors) {
    for of_line in drops.chunk_by(|one, next| one.span == next.span) {
        let source: usize = grounder.add_source(of_line[0].span, Some(of_line[0].guard_span));
        for alike in of_line.chunk_by(|one, next| one.agent == next.agent) {
            let Some(guard) = errors.keep(lowered_guard(grounder, &alike[0])) else { continue };
            let drop = |it: &WrittenDrop| Dropping { receipt: it.receipt, guard: guard.clone(), source };
            grounder.agents.cast.drops.extend(alike.iter().map(drop));
        }
    }
}

fn lowered_guard(grounder: &mut Grounder<'_>, drop: &WrittenDrop) -> Elaborated<Checked> {
    let guard: Checked = grounder.lower_checked(drop.guard, drop.guard_span)?;
    if !grounder.terms().is_fact(guard.formula) {
        return fail(drop.guard_span, "`drops` reads only the present", "keep what matters in a state");
    }
    sight::check_reading(grounder, drop.agent, &guard, drop.guard_span)?;
    let (agents, read) = (&mut grounder.agents, grounder.vocabulary.terms.atoms([guard.formula]));
    let is_of_protocol = |bit: &Formula| grounder.protocol.as_ref().is_some_and(|it| it.kernel.has_bit(*bit));
    if !read.iter().all(is_of_protocol) {
        let reason = "a `drops` line reads what only a block keeps";
        (0..agents.cast.blocks.len())
            .for_each(|block| _ = agents.dependents.entry(block).or_insert(reason.to_owned()));
    }
    Ok(guard)
}
