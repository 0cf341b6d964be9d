//! Lists every reachable state of a system, and the steps between them.

use std::collections::BTreeMap;

use super::state::State;
use super::system::Expr::{self, Number, Truth};
use super::system::{Block, Command, Drops, System};

const MAX_STATES: usize = 400;
const MAX_QUEUE: usize = 8;

pub enum Stop {
    TooLarge,
    /// The system can reach this error.
    Error(String),
}

pub struct Step {
    pub action: Expr,
    pub illegal: bool,
    pub target: usize,
}

#[derive(Default)]
pub struct Graph {
    /// The first states come first.
    pub states: Vec<State>,
    pub first_count: usize,
    /// The steps that leave each state.
    pub steps: Vec<Vec<Step>>,
    numbers: BTreeMap<State, usize>,
}

impl Graph {
    pub fn explore(system: &System) -> Result<Graph, Stop> {
        let mut graph = Graph::default();
        for state in &valuations(system) {
            for first in (Origin { system, state }).first_states()? {
                graph.number(first);
            }
        }
        graph.first_count = graph.states.len();
        while let Some(state) = graph.states.get(graph.steps.len()).cloned() {
            if graph.states.len() > MAX_STATES
                || state.channels.queues.values().any(|queue| queue.len() > MAX_QUEUE)
            {
                return Err(Stop::TooLarge);
            }
            let origin = Origin { system, state: &state };
            let mut steps = Vec::new();
            for (action, nexts) in origin.steps()? {
                let illegal = origin.forbids(&action);
                for channels in state.channels.after(system, &action) {
                    for next in &nexts {
                        let target = graph.number(State { channels: channels.clone(), ..next.clone() });
                        steps.push(Step { action: action.clone(), illegal, target });
                    }
                }
            }
            graph.steps.push(steps);
        }
        Ok(graph)
    }

    fn number(&mut self, state: State) -> usize {
        *self.numbers.entry(state).or_insert_with_key(|state| {
            self.states.push(state.clone());
            self.states.len() - 1
        })
    }
}

/// Returns a state, before any `on start`, for each valuation of the atoms that the axioms allow.
fn valuations(system: &System) -> Vec<State> {
    let state = |bits: usize| {
        let atoms =
            system.atoms.iter().enumerate().map(|(at, atom)| (atom.clone(), Truth(bits >> at & 1 == 1)));
        State { values: atoms.chain(system.first.clone()).collect(), ..State::default() }
    };
    let allowed = |state: &State| system.axioms.iter().all(|axiom| state.truth(system, axiom) == Some(true));
    (0..1 << system.atoms.len()).map(state).filter(allowed).collect()
}

fn defined<T>(value: Option<T>, expr: &Expr) -> Result<T, Stop> {
    value.ok_or_else(|| Stop::Error(format!("{expr} is undefined")))
}

/// What one party to a step does, or all of them together.
#[derive(Clone, Default)]
struct Change {
    left: Vec<Expr>,
    entered: Vec<Expr>,
    assigned: Vec<(Expr, Expr)>,
    due: Vec<Expr>,
}

/// Returns each way to add one of `options` to one of `changes`. No options leave them as they are.
fn combine(changes: Vec<Change>, options: &[Change]) -> Vec<Change> {
    let join = |a: &Change, b: &Change| Change {
        left: [&a.left[..], &b.left].concat(),
        entered: [&a.entered[..], &b.entered].concat(),
        assigned: [&a.assigned[..], &b.assigned].concat(),
        due: [&a.due[..], &b.due].concat(),
    };
    if options.is_empty() {
        return changes;
    }
    changes.iter().flat_map(|change| options.iter().map(|option| join(change, option))).collect()
}

/// The state before a step, which all of the step's expressions read.
struct Origin<'a> {
    system: &'a System,
    state: &'a State,
}

impl Origin<'_> {
    fn holds(&self, guard: &Expr) -> Result<bool, Stop> {
        defined(self.state.truth(self.system, guard), guard)
    }

    fn ground(&self, expr: &Expr) -> Result<Expr, Stop> {
        defined(self.state.ground(self.system, expr), expr)
    }

    /// The generator sends `not-understood` only from `on illegal`, where it is exempt.
    fn forbids(&self, action: &Expr) -> bool {
        let moves = &self.system.moves;
        let governed = !action.receivers().is_empty() || moves.iter().any(|a_move| a_move.action == *action);
        let exempt = moves.is_empty() || action.parts().0.ends_with(".not-understood");
        governed && !exempt && !self.state.offers(self.system, action)
    }

    fn first_states(&self) -> Result<Vec<State>, Stop> {
        let mut changes = vec![Change::default()];
        for block in self.system.blocks.values() {
            changes = combine(changes, &self.reactions(block, &Expr::name("start"), self.state)?);
        }
        changes.into_iter().map(|change| self.apply(self.state.clone(), change)).collect()
    }

    /// Returns the possible actions, each with the states that it leads to but for their channels.
    fn steps(&self) -> Result<Vec<(Expr, Vec<State>)>, Stop> {
        let mut steps = Vec::new();
        for (action, change) in self.actions()? {
            if !self.state.channels.after(self.system, &action).is_empty() {
                steps.push((action.clone(), self.perform(&action, change)?));
            }
        }
        for action in self.state.channels.deliveries(self.system) {
            let (_, receiver, message) = action.as_delivery().unwrap();
            let block = self.system.blocks.get(receiver).filter(|_| !action.is_mishap());
            let is_named = |drops: &&Drops| {
                drops.agent == receiver && drops.message.as_ref().is_none_or(|it| it == message)
            };
            let is_dropped =
                self.system.drops.iter().filter(is_named).any(|it| matches!(self.holds(&it.guard), Ok(true)));
            if !block.map_or(Ok(Vec::new()), |block| self.reactions(block, message, self.state))?.is_empty() {
                steps.push((action.clone(), self.perform(&action, Change::default())?));
            } else if action.is_mishap() || is_dropped && steps.iter().all(|(other, _)| *other != action) {
                steps.push((action, vec![self.state.clone()]));
            }
        }
        Ok(steps)
    }

    /// Returns the possible actions, each with what its `when` command assigns.
    fn actions(&self) -> Result<Vec<(Expr, Change)>, Stop> {
        let mut actions =
            Vec::from_iter(self.state.due.iter().map(|reply| (reply.clone(), Change::default())));
        for a_move in &self.system.moves {
            let has_block = a_move.action.owner().is_some_and(|agent| self.system.blocks.contains_key(agent));
            if self.holds(&a_move.guard)? && !has_block {
                actions.push((self.ground(&a_move.action)?, Change::default()));
            }
        }
        for (agent, block) in &self.system.blocks {
            if self.state.due.iter().any(|reply| reply.owner() == Some(agent)) {
                continue;
            }
            let skip = Expr::name(&format!("{agent}.skip"));
            for command in block.commands.iter().filter(|command| command.trigger.is_none()) {
                let action = self.ground(command.action.as_ref().unwrap_or(&skip))?;
                if self.holds(&command.guard)? && !(block.enforced && self.forbids(&action)) {
                    actions.push((action, self.change(&command.effect)?));
                }
            }
        }
        Ok(actions)
    }

    fn perform(&self, action: &Expr, by_performer: Change) -> Result<Vec<State>, Stop> {
        let mut by_protocol = Vec::new();
        for a_move in &self.system.moves {
            if self.ground(&a_move.action)? == *action && self.holds(&a_move.guard)? {
                by_protocol.push(self.change(&a_move.effect)?);
            }
        }
        let mut changes = Vec::new();
        for change in combine(vec![by_performer], &by_protocol) {
            changes.extend(self.deliver(action, change)?);
        }
        let mut next = self.state.clone();
        next.due.remove(action);
        let mut remembered = self.system.remembered.iter();
        if remembered.any(|other| self.state.ground(self.system, other).as_ref() == Some(action)) {
            next.done.insert(action.clone());
        }
        changes.into_iter().map(|change| self.apply(next.clone(), change)).collect()
    }

    /// Returns each way in which the receivers of `action` can add to `change`.
    fn deliver(&self, action: &Expr, change: Change) -> Result<Vec<Change>, Stop> {
        let moved = self.apply(self.state.clone(), change.clone())?;
        let mut changes = vec![change];
        let (receivers, action) = match action.as_delivery() {
            Some((_, receiver, message)) => (vec![receiver], message),
            None if self.system.links.is_empty() => (action.receivers(), action),
            None => (Vec::new(), action),
        };
        for block in receivers.into_iter().filter_map(|agent| self.system.blocks.get(agent)) {
            let mut reactions = Vec::new();
            if self.forbids(action) {
                let offence = Expr::apply("illegal", [Expr::name(action.owner().unwrap())]);
                reactions = self.reactions(block, &offence, &moved)?;
            }
            if reactions.is_empty() {
                reactions = self.reactions(block, action, &moved)?;
            }
            changes = combine(changes, &reactions);
        }
        Ok(changes)
    }

    /// Returns what each enabled `on` command would do at `event`. An enforced agent's command is disabled,
    /// assignments and all, if its reply is illegal once the protocol has `moved`.
    fn reactions(&self, block: &Block, event: &Expr, moved: &State) -> Result<Vec<Change>, Stop> {
        let mut reactions = Vec::new();
        for Command { trigger, guard, action, effect } in &block.commands {
            let mut patterns = trigger.iter().flat_map(|choice| choice.split("+"));
            let Some(state) = patterns.find_map(|pattern| self.bind(pattern, event)) else { continue };
            let bound = Origin { system: self.system, state: &state };
            let due: Vec<Expr> =
                action.iter().map(|action| bound.ground(action)).collect::<Result<_, _>>()?;
            let is_illegal = |reply| Origin { system: self.system, state: moved }.forbids(reply);
            if bound.holds(guard)? && !(block.enforced && due.iter().any(is_illegal)) {
                reactions.push(Change { due, ..bound.change(effect)? });
            }
        }
        Ok(reactions)
    }

    /// If `event` matches `pattern`, returns the state with a value for the name that the pattern binds.
    fn bind(&self, pattern: &Expr, event: &Expr) -> Option<State> {
        let (head, arguments) = event.parts();
        if head.split_once('.').is_some_and(|(_, bare)| *pattern == Expr::name(bare)) {
            return Some(self.state.clone());
        }
        if pattern.parts().0 != head {
            return None;
        }
        let mut state = self.state.clone();
        if let ([_, name @ Expr::Apply(..)], [_, content @ Number(_)]) = (pattern.parts().1, arguments) {
            state.values.insert(name.clone(), content.clone());
        }
        (state.ground(self.system, pattern)? == *event).then_some(state)
    }

    fn change(&self, effect: &Expr) -> Result<Change, Stop> {
        let mut change = Change::default();
        for part in effect.split("&") {
            match part.parts() {
                ("", []) => {}
                (":=", [variable, term]) => {
                    let value = defined(self.state.value(self.system, term), term)?;
                    change.assigned.push((self.ground(variable)?, value));
                }
                ("!", [state]) => change.left.extend(self.below(&self.ground(state)?)),
                _ => {
                    let state = self.ground(part)?;
                    change.left.extend(self.rivals(&state));
                    change.entered.push(state);
                }
            }
        }
        Ok(change)
    }

    /// Returns the basic states at or below `state`.
    fn below(&self, state: &Expr) -> Vec<Expr> {
        match self.system.derived.get(state) {
            Some(meaning) => meaning.parts().1.iter().flat_map(|member| self.below(member)).collect(),
            None => vec![state.clone()],
        }
    }

    /// Returns the basic states that entering `state` leaves.
    fn rivals(&self, state: &Expr) -> Vec<Expr> {
        let mut rivals = Vec::new();
        for meaning in self.system.derived.values() {
            if let ("one-of", members) = meaning.parts() {
                let (own, others): (Vec<_>, Vec<_>) =
                    members.iter().map(|member| self.below(member)).partition(|below| below.contains(state));
                if !own.is_empty() {
                    rivals.extend(others.concat());
                }
            }
        }
        rivals
    }

    fn apply(&self, mut next: State, change: Change) -> Result<State, Stop> {
        for (variable, value) in &change.assigned {
            if self.system.ranges.get(variable).is_some_and(|range| !range.contains(value)) {
                return Err(Stop::Error(format!("{variable} leaves its range for {value}")));
            }
            if change.assigned.iter().any(|(other, its_value)| other == variable && its_value != value) {
                return Err(Stop::Error(format!("{variable} is given two values")));
            }
        }
        let left = change.left.into_iter().map(|state| (state, Truth(false)));
        let entered = change.entered.into_iter().map(|state| (state, Truth(true)));
        for (name, value) in left.chain(entered).chain(change.assigned) {
            *defined(next.values.get_mut(&name), &name)? = value;
        }
        next.due.extend(change.due);
        let after = Origin { system: self.system, state: &next };
        let lapses =
            |reply: &Expr| self.system.blocks[reply.owner().unwrap()].enforced && after.forbids(reply);
        next.due = next.due.iter().filter(|reply| !lapses(reply)).cloned().collect();
        Ok(next)
    }
}
