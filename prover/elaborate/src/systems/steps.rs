//! What can happen: a due reply, an enabled `when` command, or a legal move of an agent without a block.

use anml_kernel::{Formula, Program, Terms, Write};
use rustc_hash::FxHashMap;

use super::reactions::{Reaction, conflicts, reactions};
use super::scenario::{Company, Event};
use super::stage::Stage;
use crate::cast::{Dropping, Reply, Trigger};
use crate::hazard::{Hazard, Moment, safety};
use crate::network::Network;

/// Why an action is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    /// No block that takes part performs it.
    Outside,
    When(usize),
    Due(Reply),
    /// A message arrives that triggers this command, and perhaps others.
    Receipt(usize),
    /// A `drops` or a `network` line makes it, by its position among the sources.
    Line(usize),
}

/// One move of the system to be. Of its writes, a later one wins.
#[derive(Clone)]
pub(super) struct Step {
    pub(super) event: Event,
    /// What the kernel knows its action by.
    pub(super) label: Program,
    pub(super) cause: Cause,
    /// The move of the protocol that it makes.
    pub(super) move_id: Option<u32>,
    pub(super) guard: Formula,
    pub(super) writes: Vec<Write>,
    /// Each receiver that has commands for the action runs one of these.
    pub(super) choices: Vec<Vec<Reaction>>,
}

#[derive(Default)]
pub(super) struct Steps {
    pub(super) all: Vec<Step>,
    pub(super) hazards: Vec<Hazard>,
}

/// An action that is tried wherever the guard holds.
#[derive(Clone, Copy)]
struct Attempt {
    action: Program,
    cause: Cause,
    guard: Formula,
}

/// What the protocol makes of an attempt.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Legality {
    Move(u32),
    Illegal,
    Ungoverned,
}

impl Steps {
    pub(super) fn of(terms: &mut Terms, stage: &Stage<'_>) -> Self {
        let cast = stage.parts.cast;
        let of_guards = stage.parts.hazards.iter().filter(|hazard| !matches!(hazard.moment, Moment::Step(_)));
        let mut steps = Self { all: Vec::new(), hazards: of_guards.cloned().collect() };
        let is_idle = |terms: &mut Terms, block: usize| {
            terms.all(cast.blocks[block].replies.iter().map(|it| !it.is_due))
        };
        for &block in &stage.blocks {
            for &reply in &cast.blocks[block].replies {
                steps.add_own(
                    terms,
                    stage,
                    Attempt { action: reply.action, cause: Cause::Due(reply), guard: reply.is_due },
                );
            }
            let idle: Formula = is_idle(terms, block);
            for &at in cast.blocks[block].triggered(Trigger::When).iter().filter(|_| stage.reads_guards()) {
                let command = &cast.commands[at];
                steps.add_hazards(terms, &command.guard.hazards, idle, Moment::Now);
                let action: Program = command.action.expect("a `when` command has an action");
                let guard: Formula = terms.all([command.guard.formula, idle]);
                steps.add_own(terms, stage, Attempt { action, cause: Cause::When(at), guard });
            }
        }
        for (move_id, offer) in (0..).zip(stage.parts.protocol.map_or(&[][..], |protocol| protocol.moves())) {
            let guard: Formula = match stage.owner(offer.action) {
                None => Formula::TRUE,
                Some(block) if stage.company == Company::Unguarded => is_idle(terms, block),
                Some(_) => continue,
            };
            steps.add(
                terms,
                stage,
                Attempt { action: offer.action, cause: Cause::Outside, guard },
                Legality::Move(move_id),
            );
        }
        for &action in cast.actions.keys().filter(|&&action| stage.is_unsolicited(action)) {
            let legality =
                if stage.parts.protocol.is_some() { Legality::Illegal } else { Legality::Ungoverned };
            steps.add(
                terms,
                stage,
                Attempt { action, cause: Cause::Outside, guard: Formula::TRUE },
                legality,
            );
        }
        if let Some(network) = &cast.network {
            steps.add_deliveries(terms, stage, network);
        }
        steps
    }

    /// Adds the receipts of the blocks, then those of `drops`, and the losses and duplications. What each needs of its
    /// channel comes with the wiring.
    fn add_deliveries(&mut self, terms: &mut Terms, stage: &Stage<'_>, network: &Network) {
        let cast = stage.parts.cast;
        for &action in cast.actions.keys() {
            for (block, message) in
                stage.reacting(action).into_iter().filter(|it| cast.actions.contains_key(&it.1))
            {
                if let Some(&command) = cast.triggered_by(block, message, false).iter().flatten().next() {
                    self.add_own(
                        terms,
                        stage,
                        Attempt { action, cause: Cause::Receipt(command), guard: Formula::TRUE },
                    );
                }
            }
        }
        // While a sequence is under way, only its next part is possible.
        let is_between_moves: Formula =
            !terms.any(stage.parts.chart.iter().flat_map(|chart| &chart.midway).copied());
        let mut guards: FxHashMap<Program, Vec<Formula>> = FxHashMap::default();
        self.all.iter().for_each(|step| guards.entry(step.label).or_default().push(step.guard));
        for Dropping { receipt, guard, source } in &cast.drops {
            let is_received: Formula = terms.any(guards.get(receipt).into_iter().flatten().copied());
            let is_left: Formula = terms.all([!is_received, is_between_moves]);
            self.add_hazards(terms, &guard.hazards, is_left, Moment::Step(*receipt));
            self.add_idle(*receipt, true, terms.all([guard.formula, is_left]), *source);
        }
        for &action in cast.actions.keys().filter(|&&action| network.is_mishap(action)) {
            self.add_idle(action, false, is_between_moves, cast.network_source);
        }
    }

    /// Adds a step that changes nothing but a channel.
    fn add_idle(&mut self, action: Program, is_drop: bool, guard: Formula, source: usize) {
        let (event, cause) =
            (Event { action, is_illegal: false, is_drop, command: None }, Cause::Line(source));
        self.all.push(Step {
            event,
            label: action,
            cause,
            move_id: None,
            guard,
            writes: Vec::new(),
            choices: Vec::new(),
        });
    }

    /// Adds an action of a block. It makes a move if the protocol offers one, and otherwise leaves that alone.
    fn add_own(&mut self, terms: &mut Terms, stage: &Stage<'_>, attempt: Attempt) {
        for &move_id in stage.moves_of(attempt.action) {
            self.add(terms, stage, attempt, Legality::Move(move_id));
        }
        let is_exempt = matches!(attempt.cause, Cause::Due(reply) if reply.is_exempt);
        if is_exempt || !stage.parts.cast.actions[&attempt.action].is_governed {
            self.add(terms, stage, attempt, Legality::Ungoverned);
        } else if !stage.owner(attempt.action).is_some_and(|block| stage.is_enforced(block)) {
            self.add(terms, stage, attempt, Legality::Illegal);
        }
    }

    fn add(&mut self, terms: &mut Terms, stage: &Stage<'_>, attempt: Attempt, legality: Legality) {
        let (cast, Attempt { action, cause, mut guard }) = (stage.parts.cast, attempt);
        let is_illegal: bool = legality == Legality::Illegal;
        let move_id: Option<u32> = if let Legality::Move(move_id) = legality { Some(move_id) } else { None };
        let offer =
            move_id.zip(stage.parts.protocol).map(|(move_id, protocol)| &protocol.moves()[move_id as usize]);
        if move_id.is_some() && move_id == stage.moves_of(action).first().copied() {
            let is_tried: Formula = terms.all([guard, stage.precondition(terms, action).formula]);
            self.add_hazards(
                terms,
                stage.hazards.get(&action).map_or(&[], Vec::as_slice),
                is_tried,
                Moment::Step(action),
            );
        }
        guard = terms.all([guard, offer.map_or(!stage.offered(action), |offer| offer.guard)]);
        // A hostile partner keeps to no FP.
        if !is_illegal || cause != Cause::Outside {
            let needs = stage.precondition(terms, action);
            self.add_hazards(terms, &needs.hazards, guard, Moment::Step(action));
            guard = terms.all([guard, needs.formula]);
        }
        let mut writes: Vec<Write> = offer.map_or(Vec::new(), |offer| offer.writes.clone());
        let offers = if stage.blocks.iter().any(|&block| stage.is_enforced(block)) {
            stage.offers_after(terms, &writes)
        } else {
            Vec::new()
        };
        writes.extend(lapses(terms, stage, &offers));
        let mut hazards: Vec<Hazard> = Vec::new();
        let command: Option<usize> = if let Cause::When(command) = cause { Some(command) } else { None };
        if let Some(update) = command.map(|command| &cast.commands[command].update) {
            writes.extend(&update.writes);
            hazards.extend(update.hazards.iter().cloned());
        }
        if let Cause::Due(reply) = cause {
            writes.push(Write::of(!reply.is_due));
        }
        let react = |(block, message): (usize, Program)| {
            reactions(terms, stage, cast.triggered_by(block, message, is_illegal), &offers, &mut hazards)
        };
        let choices: Vec<Vec<Reaction>> =
            stage.reacting(action).into_iter().map(react).filter(|it| !it.is_empty()).collect();
        hazards.extend(conflicts(terms, stage, command, &choices));
        self.add_hazards(terms, &hazards, guard, Moment::Step(action));
        let is_safe: Formula = safety(terms, &hazards);
        guard = terms.all([guard, is_safe]);
        // A message that triggers nothing waits.
        if let Cause::Receipt(_) = cause {
            let is_awaited: Formula = terms.any(choices.iter().flatten().map(|reaction| reaction.guard));
            guard = terms.all([guard, is_awaited]);
        }
        // Without blocks, each move keeps the position that it has in the protocol.
        if guard != Formula::FALSE || cast.blocks.is_empty() {
            let event = Event { action, is_illegal, is_drop: false, command };
            self.all.push(Step { event, label: action, cause, move_id, guard, writes, choices });
        }
    }

    fn add_hazards(&mut self, terms: &mut Terms, hazards: &[Hazard], guard: Formula, moment: Moment) {
        self.hazards.extend(hazards.iter().filter_map(|hazard| hazard.within(terms, guard, moment)));
    }
}

/// An enforced agent's reply lapses once the protocol no longer offers it. `offers` are those that may change.
fn lapses(terms: &mut Terms, stage: &Stage<'_>, offers: &[(Program, Formula)]) -> Vec<Write> {
    let mut writes: Vec<Write> = Vec::new();
    for &(action, is_offered) in offers {
        let blocks = stage.owner(action).filter(|&block| stage.is_enforced(block)).into_iter();
        let replies = blocks.flat_map(|block| &stage.parts.cast.blocks[block].replies);
        for reply in replies.filter(|reply| reply.action == action && !reply.is_exempt) {
            writes.push(Write { bit: reply.is_due, value: terms.all([reply.is_due, is_offered]) });
        }
    }
    writes
}

impl Step {
    /// Splits a step with one receiver into one step for each of its reactions, since search does better with
    /// moves that have no choice. A broadcast stays whole, or it would take exponentially many.
    pub(super) fn split(self, terms: &mut Terms) -> Vec<Self> {
        let [choice] = &self.choices[..] else { return vec![self] };
        let case = |terms: &mut Terms, guard: Formula, writes: &[Write]| Self {
            guard: terms.all([self.guard, guard]),
            writes: [&self.writes[..], writes].concat(),
            choices: Vec::new(),
            ..self
        };
        let mut cases: Vec<Self> =
            choice.iter().map(|reaction| case(terms, reaction.guard, &reaction.writes)).collect();
        let none: Formula = terms.all(choice.iter().map(|reaction| !reaction.guard));
        if !matches!(self.cause, Cause::Receipt(_)) {
            cases.push(case(terms, none, &[]));
        }
        cases.retain(|case| case.guard != Formula::FALSE);
        cases
    }
}
