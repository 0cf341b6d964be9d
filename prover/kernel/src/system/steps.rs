//! Where a system starts, and what can happen in each of its states.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::agents::{Assignment, DefinedAtom, Trigger, Value};
use super::circuit::{Truth, Wire};
use super::field::Field;
use super::{PackedMove, Slot, TransitionSystem};
use crate::rejection::{Evaluated, Interrupt, Rejection};
use crate::terms::{Formula, Node, Symbol, Terms};

/// A scenario says which blocks take part; a number is a block. The other agents make any legal move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scenario {
    Whole,
    /// No block takes part.
    Protocol,
    /// One block takes part. Without a protocol, the others may send it any message at any time.
    Alone(usize),
    /// The others also send the block the protocol's messages when those are illegal.
    Hostile(usize),
    /// The block picks any of its replies or none, whatever the guards, and makes any legal move while
    /// nothing is due. It assigns nothing and is not enforced.
    Responses(usize),
}

impl Scenario {
    fn reads_guards(self) -> bool {
        !matches!(self, Self::Protocol | Self::Responses(_))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Legality {
    /// The action is this move of the protocol.
    Move(u32),
    Illegal,
    /// The action is no concern of the protocol's.
    #[default]
    Ungoverned,
}

/// A command assigns a value that its variable cannot have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Overflow {
    pub command: usize,
    pub variable: usize,
    pub value: i128,
}

/// An event is a step, or the start.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Event {
    /// The start has no action.
    pub action: Option<usize>,
    pub legality: Legality,
    /// The event runs this `when` command.
    pub command: Option<usize>,
    /// The event enables these `on` commands.
    pub enabled: Vec<usize>,
    /// The event runs these of the enabled commands.
    pub reactions: Vec<usize>,
    /// This assignment was left out.
    pub overflow: Option<Overflow>,
}

/// A visitor is told of an event and the state that it leads to, and says whether to stop.
pub(super) type Visit<'a> = dyn FnMut(&Event, &[u64]) -> Evaluated<bool> + 'a;

/// A cause says why an action is taken.
#[derive(Clone, Copy)]
enum Cause {
    /// This is the start, or no command causes the action.
    Outside,
    When(usize),
    Due(Slot),
}

/// One receiver picks one of its enabled commands. Both fields are positions in [`Event::enabled`].
struct Pick {
    options: Range<usize>,
    /// Past the options, the receiver runs no command.
    current: usize,
}

/// A stepper lists the events of a system in one scenario.
pub struct Stepper<'a> {
    pub(super) system: &'a TransitionSystem,
    pub(super) scenario: Scenario,
    blocks: Vec<usize>,
    /// This has an entry for each block.
    takes_part: Vec<bool>,
    enforced: Vec<usize>,
    /// An action's owner is the block that performs it, if that block takes part.
    owners: Vec<Option<usize>>,
    pub(super) preconditions: Vec<Wire>,
    /// An action has a record if something reads its `done`.
    records: Vec<Option<Field>>,
    /// The other agents may send these actions although the protocol does not offer them.
    unsolicited: Vec<usize>,
    /// These atoms take every allowed value. The others take any one that the laws allow.
    atoms: Vec<Field>,
    /// This is the state that is being left.
    old: Vec<u64>,
    /// The rest are buffers, so that a step allocates little.
    values: Vec<Truth>,
    event: Event,
    spare: [Vec<u64>; 2],
}

impl<'a> Stepper<'a> {
    pub(crate) fn new(system: &'a TransitionSystem, terms: &Terms, scenario: Scenario) -> Self {
        let TransitionSystem { agents, labels, action_positions, .. } = system;
        let blocks: Vec<usize> = match scenario {
            Scenario::Whole => (0..agents.blocks.len()).collect(),
            Scenario::Protocol => Vec::new(),
            Scenario::Alone(block) | Scenario::Hostile(block) | Scenario::Responses(block) => vec![block],
        };
        let takes_part: Vec<bool> =
            (0..agents.blocks.len()).map(|block| blocks.binary_search(&block).is_ok()).collect();
        let by_agent: FxHashMap<Symbol, usize> =
            blocks.iter().map(|&block| (agents.blocks[block].agent, block)).collect();
        let owners: Vec<Option<usize>> =
            labels.iter().map(|label| by_agent.get(&label.performer?).copied()).collect();
        let is_move = |action: usize| !system.protocol.labelled(agents.actions[action].program).is_empty();
        let is_unsolicited = |action: usize| {
            let is_input = owners[action].is_none()
                && labels[action].listeners.iter().any(|listener| takes_part[listener.block]);
            match scenario {
                Scenario::Hostile(_) => is_input && is_move(action) && labels[action].performer.is_some(),
                Scenario::Alone(_) => is_input && !system.has_protocol,
                _ => false,
            }
        };
        let can_happen =
            |action: usize| owners[action].is_some() || is_move(action) || is_unsolicited(action);
        // A precondition that only an absent block could settle does not hold an action back.
        let is_settled = |atom: &Formula| match (agents.defined_atoms.get(atom), terms.node(*atom)) {
            (Some(DefinedAtom::Sign(sum, _)), _) => {
                sum.variables().all(|variable| takes_part[agents.variables[variable].block])
            }
            (Some(DefinedAtom::Due(program)), _) => {
                action_positions.get(program).is_none_or(|&action| owners[action].is_some())
            }
            (_, Node::Done(program)) => {
                action_positions.get(program).is_none_or(|&action| can_happen(action))
            }
            _ => true,
        };
        let precondition = |action: usize| {
            let formula = agents.actions[action].precondition;
            let applies = scenario == Scenario::Whole
                || scenario.reads_guards()
                    && can_happen(action)
                    && terms.atoms([formula]).iter().all(is_settled);
            if applies { formula } else { Formula::TRUE }
        };
        let preconditions: Vec<Formula> = (0..labels.len()).map(precondition).collect();
        let read = match scenario {
            Scenario::Whole => system.read.clone(),
            Scenario::Alone(block) | Scenario::Hostile(block) => {
                terms.atoms(preconditions.iter().chain(&agents.blocks[block].knows).copied())
            }
            Scenario::Protocol | Scenario::Responses(_) => Vec::new(),
        };
        let mut atoms = Vec::new();
        let mut records = vec![None; labels.len()];
        for (atom, &field) in read.iter().filter_map(|atom| system.bits.get_key_value(atom)) {
            match terms.node(*atom) {
                Node::Done(program) => {
                    if let Some(&action) = action_positions.get(program) {
                        records[action] = Some(field);
                    }
                }
                _ => atoms.push(field),
            }
        }
        let is_enforced = |&block: &usize| scenario.reads_guards() && agents.blocks[block].is_enforced;
        Self {
            enforced: blocks.iter().copied().filter(is_enforced).collect(),
            unsolicited: (0..labels.len()).filter(|&action| is_unsolicited(action)).collect(),
            preconditions: preconditions.into_iter().map(|formula| system.circuit.wire(formula)).collect(),
            old: vec![0; system.words],
            values: Vec::new(),
            event: Event::default(),
            spare: Default::default(),
            system,
            scenario,
            blocks,
            takes_part,
            owners,
            records,
            atoms,
        }
    }

    /// Visits what can happen in a state or, without one, the ways to start, until `visit` says
    /// to stop. Returns whether it did.
    pub fn events(
        &mut self,
        state: Option<&[u64]>,
        interrupt: &dyn Interrupt,
        visit: &mut Visit<'_>,
    ) -> Result<bool, Rejection> {
        if let Some(state) = state {
            return self.steps(state, visit);
        }
        let system = self.system;
        let blank = vec![0; system.words];
        if !self.scenario.reads_guards() {
            return self.replay(&blank, None, Legality::Ungoverned, visit);
        }
        system.valuations.for_each(&self.atoms.clone(), blank, interrupt, &mut |state| {
            self.replay(state, None, Legality::Ungoverned, visit)
        })
    }

    fn steps(&mut self, state: &[u64], visit: &mut Visit<'_>) -> Evaluated<bool> {
        let system = self.system;
        self.enter(state);
        let offered = system.protocol.possible_moves(state);
        let is_idle = |block: usize| system.due(block, state).next().is_none();
        let ignores_guards = matches!(self.scenario, Scenario::Responses(_));
        let mut attempts: Vec<(usize, Cause)> = Vec::new();
        for &block in &self.blocks {
            let due = system.slots_by_block[block].iter().filter(|slot| slot.field.get(state) == 1);
            attempts.extend(due.map(|&slot| (slot.action, Cause::Due(slot))));
            if is_idle(block) && !ignores_guards {
                let enabled =
                    system.triggered(block, Trigger::When).iter().filter(|&&at| self.is_enabled(at));
                attempts.extend(
                    enabled.filter_map(|&at| Some((system.agents.commands[at].action?, Cause::When(at)))),
                );
            }
        }
        for (action, cause) in attempts {
            if !self.preconditions[action].holds(&self.values) {
                continue;
            }
            let mut moves =
                offered.iter().filter(|&&move_id| system.moves[move_id].action == action).peekable();
            let unoffered = match (moves.peek(), self.is_governed(action, cause)) {
                (Some(_), _) => None,
                (None, false) => Some(Legality::Ungoverned),
                (None, true) => Some(Legality::Illegal).filter(|_| !self.is_enforced(action)),
            };
            for legality in moves.map(|&move_id| Legality::Move(move_id as u32)).chain(unoffered) {
                if self.take(Some(action), legality, cause, visit)? {
                    return Ok(true);
                }
            }
        }
        for &move_id in &offered {
            let action = system.moves[move_id].action;
            if self.owners[action].is_none_or(|block| ignores_guards && is_idle(block))
                && self.preconditions[action].holds(&self.values)
                && self.take(Some(action), Legality::Move(move_id as u32), Cause::Outside, visit)?
            {
                return Ok(true);
            }
        }
        for action in self.unsolicited.clone() {
            let (can_be_sent, legality) = match system.has_protocol {
                true => {
                    (offered.iter().all(|&move_id| system.moves[move_id].action != action), Legality::Illegal)
                }
                false => (self.preconditions[action].holds(&self.values), Legality::Ungoverned),
            };
            if can_be_sent && self.take(Some(action), legality, Cause::Outside, visit)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Visits the outcomes of the start, or of an action of an agent without a block, in any state.
    pub(super) fn replay(
        &mut self,
        state: &[u64],
        action: Option<usize>,
        legality: Legality,
        visit: &mut Visit<'_>,
    ) -> Evaluated<bool> {
        self.enter(state);
        self.take(action, legality, Cause::Outside, visit)
    }

    fn enter(&mut self, state: &[u64]) {
        self.old.copy_from_slice(state);
        if self.scenario.reads_guards() || self.values.is_empty() {
            self.system.evaluate(&self.system.circuit, state, &mut self.values);
        }
    }

    fn is_enabled(&self, command: usize) -> bool {
        matches!(self.scenario, Scenario::Responses(_))
            || self.system.commands[command].guard.holds(&self.values)
    }

    fn is_governed(&self, action: usize, cause: Cause) -> bool {
        self.system.labels[action].is_governed && !matches!(cause, Cause::Due(slot) if slot.is_exempt)
    }

    fn is_enforced(&self, action: usize) -> bool {
        self.owners[action].is_some_and(|block| self.enforced.binary_search(&block).is_ok())
    }

    /// An enforced agent's reply lapses unless the protocol offers it.
    fn lapses(&self, reply: Slot, offered: &[usize]) -> bool {
        self.is_enforced(reply.action)
            && self.is_governed(reply.action, Cause::Due(reply))
            && !offered.contains(&reply.action)
    }

    /// Visits each way in which the receivers can react to an action.
    fn take(
        &mut self,
        action: Option<usize>,
        legality: Legality,
        cause: Cause,
        visit: &mut Visit<'_>,
    ) -> Evaluated<bool> {
        let system = self.system;
        let [mut sent, mut next] = std::mem::take(&mut self.spare);
        sent.clone_from(&self.old);
        if let Legality::Move(move_id) = legality {
            let PackedMove { kept, set, .. } = &system.moves[move_id as usize];
            sent.iter_mut().enumerate().for_each(|(at, word)| *word = *word & kept[at] | set[at]);
        }
        if let Cause::Due(slot) = cause {
            slot.field.set(&mut sent, 0);
        }
        if let Some(record) = action.and_then(|action| self.records[action]) {
            record.set(&mut sent, 1);
        }
        let command = if let Cause::When(command) = cause { Some(command) } else { None };
        let overflow = command.and_then(|command| self.assign(command, &mut sent));

        let offered = if self.enforced.is_empty() { Vec::new() } else { system.offered(&sent) };
        for &slot in self.enforced.iter().flat_map(|&block| &system.slots_by_block[block]) {
            if self.lapses(slot, &offered) {
                slot.field.set(&mut sent, 0);
            }
        }

        let mut event = Event { action, legality, command, ..std::mem::take(&mut self.event) };
        let mut picks = self.enable_reactions(&mut event, &offered);
        let may_pass = usize::from(matches!(self.scenario, Scenario::Responses(_)));
        let is_stopped = loop {
            next.clone_from(&sent);
            event.overflow = overflow;
            event.reactions.clear();
            for pick in picks.iter().filter(|pick| pick.current < pick.options.end) {
                let reaction = event.enabled[pick.current];
                event.reactions.push(reaction);
                event.overflow = event.overflow.or(self.assign(reaction, &mut next));
                if let Some(reply) = system.commands[reaction].reply {
                    reply.field.set(&mut next, 1);
                }
            }
            if visit(&event, &next)? {
                break true;
            }
            // The picks advance like the digits of a counter.
            let Some(at) = picks.iter().rposition(|pick| pick.current + 1 < pick.options.end + may_pass)
            else {
                break false;
            };
            picks[at].current += 1;
            picks[at + 1..].iter_mut().for_each(|pick| pick.current = pick.options.start);
        };
        self.event = event;
        self.spare = [sent, next];
        Ok(is_stopped)
    }

    /// Lists in `event` the commands that it enables, and returns a pick for each receiver that has any.
    fn enable_reactions(&self, event: &mut Event, offered: &[usize]) -> Vec<Pick> {
        let system = self.system;
        let can_run = |&&at: &&usize| {
            self.is_enabled(at) && !system.commands[at].reply.is_some_and(|reply| self.lapses(reply, offered))
        };
        let mut picks = Vec::new();
        let enabled = &mut event.enabled;
        enabled.clear();
        let mut listen = |preferred: &[usize], others: &[usize]| {
            let first = enabled.len();
            enabled.extend(preferred.iter().filter(can_run));
            if enabled.len() == first {
                enabled.extend(others.iter().filter(can_run));
            }
            if enabled.len() > first {
                picks.push(Pick { options: first..enabled.len(), current: first });
            }
        };
        match event.action {
            None => {
                self.blocks.iter().for_each(|&block| listen(&[], system.triggered(block, Trigger::Start)))
            }
            Some(action) => {
                let is_illegal = event.legality == Legality::Illegal;
                for listener in
                    system.labels[action].listeners.iter().filter(|one| self.takes_part[one.block])
                {
                    listen(if is_illegal { &listener.on_illegal } else { &[] }, &listener.on_message);
                }
            }
        }
        picks
    }

    /// Expressions read the old state.
    fn assign(&self, command: usize, next: &mut [u64]) -> Option<Overflow> {
        if matches!(self.scenario, Scenario::Responses(_)) {
            return None;
        }
        let system = self.system;
        let mut overflow = None;
        for &Assignment { variable, ref value } in &system.agents.commands[command].assignments {
            let value = match value {
                Value::Number(sum) => sum.evaluate(|read| system.value(read, &self.old)),
                Value::Truth(formula) => system.circuit.wire(*formula).holds(&self.values).into(),
            };
            match system.agents.variables[variable].position_of(value) {
                Some(position) => system.variables[variable].set(next, position),
                None => overflow = overflow.or(Some(Overflow { command, variable, value })),
            }
        }
        overflow
    }
}
