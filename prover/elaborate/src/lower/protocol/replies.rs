//! Reads `reply` rules as a protocol whose state is the last message.

use anml_kernel::{Formula, Program};
use anml_syntax::Span;
use indexmap::{IndexMap, IndexSet};

use super::sorted::{Definition, LastMessage, SortedRules, WrittenMove};
use crate::fault::{Elaborated, fail};
use crate::ground::agents::{ReplyRule, Signal};
use crate::ground::effects::Effect;
use crate::ground::grounder::Grounder;
use crate::ground::protocol::MovePlaces;
use crate::ground::vocabulary::Generated;
use crate::print::print_program;
use crate::typed::declarations::{Protocol, REPLY_FORM, Reply};
use crate::typed::expressions::{Event, EventId};

/// The replies that every rule with one trigger allows.
struct Allowed {
    /// The first of those rules.
    rule: usize,
    replies: IndexSet<Signal>,
}

pub(super) fn read(
    grounder: &mut Grounder<'_>,
    sorted: &mut SortedRules<'_>,
    reply: &Reply,
) -> Elaborated<()> {
    let rule: usize = sorted.current();
    grounder.for_instances(&reply.binders, &mut |grounder| {
        let (triggers, replies) = (signals(grounder, reply.triggers)?, signals(grounder, reply.replies)?);
        if triggers.contains(&Signal::Stop) {
            return fail(
                grounder.theory.expressions[reply.triggers].span,
                "nothing follows `stop`",
                REPLY_FORM,
            );
        }
        grounder.meter.spend(triggers.len().saturating_mul(replies.len()), sorted.rules[rule].span)?;
        for trigger in triggers {
            grounder.agents.replies.push(ReplyRule { rule, trigger, replies: replies.clone() });
        }
        Ok(())
    })
}

fn signals(grounder: &mut Grounder<'_>, events: EventId) -> Elaborated<Vec<Signal>> {
    let mut signals: Vec<Signal> = Vec::new();
    grounder.for_events(events, &mut |grounder, event, span| {
        match *event {
            Event::Start => signals.push(Signal::Start),
            Event::Stop => signals.push(Signal::Stop),
            Event::Actions(program) => {
                for action in grounder.actions(program)? {
                    signals.push(Signal::Action(grounder.agents.add_action(
                        &grounder.vocabulary.terms,
                        action,
                        span,
                    )));
                }
            }
            _ => unreachable!("a `reply` rule has no other events"),
        }
        Ok(())
    })?;
    Ok(signals)
}

/// Writes the rules as states and moves. Those that share a trigger intersect.
pub(super) fn translate(
    grounder: &mut Grounder<'_>,
    written: &Protocol,
    sorted: &mut SortedRules<'_>,
) -> Elaborated<()> {
    let Some((closed, &ReplyRule { rule: first, .. })) =
        written.closed_by_replies.zip(grounder.agents.replies.first())
    else {
        return Ok(());
    };
    let symbols = &grounder.theory.symbols;
    let span: Span = sorted.rules[first].span;
    if symbols.families.iter().filter(|family| family.is_state && family.is_in_use).count() > 1
        || !sorted.moves.is_empty()
    {
        let message = "a theory holds one protocol, and this has both `reply` rules and `states`";
        return fail(span, message, "keep one kind of rule");
    }
    for &message in grounder.agents.actions.keys() {
        let spell = |terms: &_| format!("after {}", print_program(terms, message));
        let state: Formula = grounder.vocabulary.generated(Generated::After(message), spell);
        sorted.last_messages.push(LastMessage { message, state });
    }
    let after: IndexMap<Program, Formula> =
        sorted.last_messages.iter().map(|last| (last.message, last.state)).collect();
    // No message has come yet. That is more than `start` if blocks change the protocol's variables.
    let has_variables: bool = grounder.agents.variables.all.iter().any(|variable| variable.block.is_none());
    let start: Formula = if has_variables {
        !grounder.terms().any(after.values().copied())
    } else {
        grounder.vocabulary.start()
    };
    let mut stops: Vec<Formula> = Vec::new();
    for (trigger, allowed) in allowed_replies(grounder) {
        let left: Option<Formula> = if let Signal::Action(at) = trigger { Some(after[&at]) } else { None };
        let guard: Formula = left.unwrap_or(start);
        stops.extend(allowed.replies.contains(&Signal::Stop).then_some(guard));
        let span: Span = sorted.rules[allowed.rule].span;
        let places = MovePlaces { guard: span, program: span, effect: span };
        for reply in allowed.replies {
            let Signal::Action(program) = reply else { continue };
            let entered: Formula = after[&program];
            let literals =
                [entered].into_iter().chain(left.filter(|&left| left != entered).map(|left| !left)).collect();
            let effect = Effect { literals, assignments: Vec::new() };
            sorted.moves.push(WrittenMove {
                rule: allowed.rule,
                guard,
                program,
                effect,
                is_case: false,
                places,
            });
        }
    }
    let below: Vec<Formula> = stops.iter().copied().filter(|&state| state != start).collect();
    let members: Vec<Vec<Formula>> = if below.is_empty() { Vec::new() } else { vec![below] };
    let definition = Definition {
        formula: grounder.terms().any(stops),
        members,
        members_exclude: false,
        rule: first,
        span,
    };
    sorted.definitions.insert(grounder.vocabulary.instance(&symbols[closed], &[]), definition);
    Ok(())
}

fn allowed_replies(grounder: &Grounder<'_>) -> IndexMap<Signal, Allowed> {
    let mut allowed: IndexMap<Signal, Allowed> = IndexMap::new();
    for written @ &ReplyRule { rule, .. } in &grounder.agents.replies {
        let replies: IndexSet<Signal> = written.replies.iter().copied().collect();
        allowed
            .entry(written.trigger)
            .and_modify(|so_far| so_far.replies.retain(|reply| replies.contains(reply)))
            .or_insert(Allowed { rule, replies });
    }
    allowed
}
