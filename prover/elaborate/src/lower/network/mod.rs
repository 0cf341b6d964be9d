//! Lowers the `network` and `drops` lines, once all the messages are known.

mod drops;
mod links;
pub(super) mod sight;

use std::sync::Arc;

use anml_kernel::{Formula, Program, Symbol};
use anml_syntax::Span;
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use crate::cast::Trigger;
use crate::fault::{Elaborated, Errors, fail};
use crate::fold::Values;
use crate::ground::grounder::Grounder;
use crate::network::{Delivered, Delivery, Network, Route};
use crate::print::print_program;
use drops::WrittenDrop;
use links::Links;

/// What the network needs to know of the commands of blocks.
#[derive(Default)]
pub(super) struct Commands {
    /// Each has the agent whose it is, and its place.
    pub(super) triggers: Vec<(Symbol, Trigger, Span)>,
    /// Each has the command's place.
    pub(super) actions: Vec<(Program, Span)>,
    /// Each has the agent who sets it.
    pub(super) variables: Vec<(Symbol, usize)>,
}

/// What is left to do once the commands are lowered.
#[derive(Default)]
pub(super) struct Unfinished(Vec<WrittenDrop>);

/// Lays the channels, and adds the actions that they bring.
pub(super) fn lay_channels(
    grounder: &mut Grounder<'_>,
    commands: &Commands,
    errors: &mut Errors,
) -> Unfinished {
    let theory = grounder.theory;
    if let Some(line) = theory.drops.first().filter(|_| !theory.has_network) {
        let help = "add a line such as `network fifo`; without one, no message ever waits";
        errors.keep(fail::<()>(line.span, "`drops` is about a network, and this theory has none", help));
    }
    if !theory.has_network || !theory.has_runs() || !errors.is_empty() {
        return Unfinished::default();
    }
    errors.keep(refuse_misuse(grounder, commands));
    let Some(mut network) = errors.keep(channels(grounder)) else { return Unfinished::default() };
    let drops: Vec<WrittenDrop> = drops::read(grounder, &network, errors);
    add_deliveries(grounder, &mut network, commands, &drops);
    put_in_readings(grounder, &network);
    grounder.agents.cast.network = Some(Arc::new(network));
    sight::settle(grounder, commands);
    if errors.is_empty() {
        sight::check_rules(grounder, errors);
    }
    Unfinished(drops)
}

impl Unfinished {
    pub(super) fn finish(self, grounder: &mut Grounder<'_>, errors: &mut Errors) {
        let Some(network) = grounder.agents.cast.network.clone() else { return };
        // A claim may name these as it names the moves of the rules.
        if let Some(protocol) = &mut grounder.protocol {
            protocol.actions.extend(network.deliveries.keys());
        }
        grounder.agents.cast.network_source = grounder.add_source(grounder.theory.network[0].span, None);
        drops::add(grounder, self.0, errors);
    }
}

/// Refuses what has no meaning beside a network.
fn refuse_misuse(grounder: &mut Grounder<'_>, commands: &Commands) -> Elaborated<()> {
    let protocol = grounder.theory.protocol.as_ref();
    if let Some(protocol) = protocol.filter(|it| it.closed_by_replies.is_some()) {
        let help =
            "remove the `network` line, and claim `survives-delay`; or let `anml project` write the roles";
        return fail(
            protocol.span,
            "`reply` rules keep one shared state, and this theory has a network",
            help,
        );
    }
    if let Some(&(_, _, span)) = commands.triggers.iter().find(|it| matches!(it.1, Trigger::Illegal(_))) {
        let help = "a receiver cannot tell whether a message was legal when it was sent: use `on … if …`";
        return fail(span, "`on illegal` cannot stand beside a network", help);
    }
    if let Some(&(_, span)) = commands.actions.iter().find(|it| grounder.vocabulary.delivered(it.0).is_some())
    {
        return fail(
            span,
            "a command cannot receive, lose or duplicate a message",
            "to receive one, write `on …`",
        );
    }
    let Some(protocol) = &grounder.protocol else { return Ok(()) };
    let moves: Vec<(Program, Span)> = protocol
        .kernel
        .moves()
        .iter()
        .zip(&protocol.places)
        .map(|(it, places)| (it.action, places.program))
        .collect();
    // Under a quantifier, some instances may well be for somebody else.
    let mut strays: IndexMap<Span, Option<Delivered>> = IndexMap::new();
    for (action, span) in moves {
        match grounder.vocabulary.delivered(action) {
            Some(receipt @ Delivered { delivery: Delivery::Receive, receiver, message }) => {
                let stray: &mut Option<Delivered> = strays.entry(span).or_insert(Some(receipt));
                stray.take_if(|_| grounder.vocabulary.goes_to(message, receiver));
            }
            Some(_) => {
                let help = "`lossy` and `duplicating` bring these steps, and no agent notices them";
                return fail(span, "a rule cannot lose or duplicate a message", help);
            }
            None => {}
        }
    }
    let Some((span, stray)) = strays.into_iter().find_map(|(span, stray)| Some((span, stray?))) else {
        return Ok(());
    };
    let terms = &grounder.vocabulary.terms;
    let message =
        format!("`{}` does not go to `{}`", print_program(terms, stray.message), terms.name(stray.receiver));
    fail(span, message, "a message goes to the agents in its first argument, other than its sender")
}

fn channels(grounder: &mut Grounder<'_>) -> Elaborated<Network> {
    let links = Links::read(grounder)?;
    let mut routes: Vec<Route> = Vec::new();
    for (message, span) in grounder.agents.actions.clone() {
        let Some(from) = grounder.terms().as_action(message).and_then(|it| it.performer) else { continue };
        let receivers: Vec<Symbol> = grounder.vocabulary.receivers(message);
        grounder.meter.spend(receivers.len(), span)?;
        for to in receivers.into_iter().filter(|&to| to != from) {
            routes.push(Route { from, to, message, link: links.between(grounder, [from, to], message)? });
        }
    }
    Ok(Network::new(grounder.terms(), routes))
}

/// Adds to the receipts of the rules those of the blocks and of `drops`, and the losses and duplications.
fn add_deliveries(
    grounder: &mut Grounder<'_>,
    network: &mut Network,
    commands: &Commands,
    drops: &[WrittenDrop],
) {
    let span: Span = grounder.theory.network[0].span;
    let triggers: FxHashSet<(Symbol, Trigger)> = commands.triggers.iter().map(|it| (it.0, it.1)).collect();
    for channel in &network.channels {
        for &message in &channel.messages {
            let name: Symbol = grounder.terms().as_action(message).expect("a message is an action").name;
            let is_heard: bool = [Trigger::Message(message), Trigger::Name(name)]
                .iter()
                .any(|&it| triggers.contains(&(channel.to, it)));
            let mut action = |delivery: Delivery| {
                grounder.vocabulary.delivery(Delivered { delivery, receiver: channel.to, message })
            };
            let receipt: Option<Program> = is_heard.then(|| action(Delivery::Receive));
            let loss: Option<Program> = channel.link.is_lossy.then(|| action(Delivery::Lose));
            let duplication: Option<Program> =
                channel.link.is_duplicating.then(|| action(Delivery::Duplicate));
            receipt
                .into_iter()
                .for_each(|it| _ = grounder.agents.add_action(&grounder.vocabulary.terms, it, span));
            // No agent stands for these.
            grounder.agents.actions.extend(loss.into_iter().chain(duplication).map(|it| (it, span)));
        }
    }
    for drop in drops {
        grounder.agents.add_action(&grounder.vocabulary.terms, drop.receipt, drop.span);
    }
    let actions = grounder.agents.actions.keys();
    network
        .deliveries
        .extend(actions.filter_map(|&action| Some((action, grounder.vocabulary.delivered(action)?))));
}

/// Says what each `in-flight` that has been read so far comes to.
fn put_in_readings(grounder: &mut Grounder<'_>, network: &Network) {
    let mut values = Values::default();
    for (atom, message) in std::mem::take(&mut grounder.deferred.in_flight) {
        let reading: Formula = network.in_flight(grounder.terms(), message);
        values.insert(atom, reading);
    }
    grounder.deferred.of_agents.extend(&values);
    if let Some(protocol) = &mut grounder.protocol {
        protocol.replace_bits(&mut grounder.vocabulary.terms, values);
    }
}
