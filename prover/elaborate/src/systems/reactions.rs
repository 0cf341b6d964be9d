//! What the receivers of an action do, within its step.

use std::sync::Arc;

use anml_kernel::{Formula, Program, Terms, Write};
use indexmap::IndexMap;

use super::stage::Stage;
use crate::cast::{Command, Reply};
use crate::hazard::{Hazard, Moment};
use crate::variables::Assignment;

/// An `on` command as one step may run it.
#[derive(Clone)]
pub(super) struct Reaction {
    /// There is none for the choice to do nothing.
    pub(super) command: Option<usize>,
    pub(super) guard: Formula,
    pub(super) writes: Vec<Write>,
}

/// The reactions of one block by these commands, of which the first list takes precedence. `offers` says where
/// some actions are offered after the step, and the others are as before.
pub(super) fn reactions(
    terms: &mut Terms,
    stage: &Stage<'_>,
    commands: [Vec<usize>; 2],
    offers: &[(Program, Formula)],
    hazards: &mut Vec<Hazard>,
) -> Vec<Reaction> {
    let cast = stage.parts.cast;
    let mut found: Vec<Reaction> = Vec::new();
    for rank in commands {
        let has_turn: Formula = terms.all(found.iter().map(|earlier| !earlier.guard));
        for at in rank {
            let Command { block, guard, reply, update, .. } = &cast.commands[at];
            let made_due = reply.map(|reply| Write::of(reply.is_due));
            if !stage.reads_guards() {
                found.push(Reaction {
                    command: Some(at),
                    guard: has_turn,
                    writes: made_due.into_iter().collect(),
                });
                continue;
            }
            let must_be_offered = |reply: &Reply| {
                stage.is_enforced(*block) && !reply.is_exempt && cast.actions[&reply.action].is_governed
            };
            let can_reply: Formula = reply.filter(must_be_offered).map_or(Formula::TRUE, |reply| {
                let changed = offers.iter().find(|(action, _)| *action == reply.action);
                changed.map_or(stage.offered(reply.action), |&(_, is_offered)| is_offered)
            });
            let enabled: Formula = terms.all([guard.formula, can_reply, has_turn]);
            hazards.extend(
                guard.hazards.iter().filter_map(|hazard| hazard.within(terms, has_turn, Moment::Now)),
            );
            hazards.extend(
                update.hazards.iter().filter_map(|hazard| hazard.within(terms, enabled, Moment::Now)),
            );
            let writes: Vec<Write> = update.writes.iter().copied().chain(made_due).collect();
            found.push(Reaction { command: Some(at), guard: enabled, writes });
        }
    }
    found.retain(|reaction| reaction.guard != Formula::FALSE);
    if !stage.reads_guards() && !found.is_empty() {
        found.push(Reaction { command: None, guard: Formula::TRUE, writes: Vec::new() });
    }
    found
}

/// An assignment that one party to a step makes where the guard holds.
struct Made<'a> {
    party: usize,
    command: usize,
    guard: Formula,
    assignment: &'a Assignment,
}

/// The hazards that two parties to a step, the sender with its `command` or the receivers, set one variable apart.
pub(super) fn conflicts(
    terms: &mut Terms,
    stage: &Stage<'_>,
    command: Option<usize>,
    choices: &[Vec<Reaction>],
) -> Vec<Hazard> {
    let cast = stage.parts.cast;
    let of_sender = command.map(|command| (choices.len(), command, Formula::TRUE));
    let of_receivers =
        choices.iter().enumerate().filter(|_| stage.reads_guards()).flat_map(|(party, choice)| {
            choice.iter().filter_map(move |reaction| Some((party, reaction.command?, reaction.guard)))
        });
    let mut by_variable: IndexMap<usize, Vec<Made<'_>>> = IndexMap::new();
    let mut hazards: Vec<Hazard> = Vec::new();
    for (party, command, guard) in of_sender.into_iter().chain(of_receivers) {
        for assignment in &cast.commands[command].update.assignments {
            let earlier: &mut Vec<Made<'_>> = by_variable.entry(assignment.variable).or_default();
            for other in earlier.iter().filter(|other| other.party != party && other.assignment != assignment)
            {
                let source: Arc<str> =
                    format!("{} and {}", cast.quote(other.command), cast.quote(command)).into();
                let both: Formula = terms.all([other.guard, guard]);
                let conflict = Hazard::of_conflict(terms, [other.assignment, assignment], &source);
                hazards.extend(conflict.within(terms, both, Moment::Now));
            }
            earlier.push(Made { party, command, guard, assignment });
        }
    }
    hazards
}
