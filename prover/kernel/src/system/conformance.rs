//! The properties of a whole theory: well-formed `reply` rules, shallowness and conformance.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::agents::{AgentAction, DefinedAtom, Property, ReplyRule, Signal, Trigger, Value};
use super::field::Field;
use super::graph::{Edge, Graph, SystemError, Transition};
use super::steps::{Event, Legality, Scenario, Stepper};
use super::{Leaf, MALFORMED, TransitionSystem};
use crate::evaluate::World;
use crate::rejection::{Evaluated, Interrupt, Rejection};
use crate::terms::{Formula, Terms};

/// A fault shows why a [`Property`] is false.
#[derive(Clone, Debug)]
pub enum Fault {
    /// No rule has the trigger `start`.
    Unstarted,
    /// This rule has this reply, which is `start` or which triggers no rule.
    Unanswered(usize, Signal),
    /// No rule has this one's trigger as a reply.
    Unsent(usize),
    /// This rule has this reply, which does not go back the way that its trigger came.
    OutOfTurn(usize, Signal),
    /// These rules have the same trigger.
    SameTrigger([usize; 2]),
    /// These transitions have one action, and differ in what is then legal or in being closed.
    Deep([Transition; 2]),
    /// This `when` command has an action that the protocol governs.
    Speaks(usize),
    Illegal(Transition),
    /// This illegal message leaves no `not-understood` due.
    Unprotested(Transition),
    /// This transition opens a move. The agent then passes through these worlds, and stops or comes round.
    Silent(Transition, Vec<World>),
    /// This input enables two replies.
    Rivals(Transition),
    /// This step of the protocol alone can leave this block, in this state, without a reply.
    Uncovered(Transition, usize, Box<[u64]>),
    /// The agent never lets the protocol be in this closed state.
    Unreached(Arc<Graph>, World),
}

/// A search for a fault finds one, or finds that there is none.
type Finding<T> = Result<Option<T>, SystemError>;

pub(super) struct PropertyChecker<'a> {
    pub(super) system: &'a TransitionSystem,
    pub(super) terms: &'a Terms,
    pub(super) interrupt: &'a dyn Interrupt,
}

impl PropertyChecker<'_> {
    pub(super) fn fault(&self, property: Property) -> Finding<Fault> {
        match property {
            Property::Initiated | Property::Matching | Property::Alternating | Property::DistinctTriggers => {
                Ok(self.ill_formed(property))
            }
            Property::Shallow => self.depth_fault(),
            Property::Fits(block) => self.misfit(block),
            Property::Covers(block) => self.uncovered(block),
            Property::Conforms(block) => self.illegal(Scenario::Alone(block), block),
            Property::Exhaustive(block) => self.silent(Scenario::Alone(block), block),
            Property::Robust(block) => match self.unprotested(block)? {
                None => self.silent(Scenario::Hostile(block), block),
                fault => Ok(fault),
            },
            Property::Deterministic(block) => self.rivals(block),
            Property::Competent(block) => self.unreached(block),
        }
    }

    fn ill_formed(&self, property: Property) -> Option<Fault> {
        let rules: &[ReplyRule] = &self.system.agents.replies;
        let replies =
            || (0..).zip(rules).flat_map(|(at, rule)| rule.replies.iter().map(move |&reply| (at, reply)));
        let first_with: FxHashMap<Signal, usize> =
            rules.iter().enumerate().rev().map(|(at, rule)| (rule.trigger, at)).collect();
        let is_action = |signal: Signal| matches!(signal, Signal::Action(_));
        let unanswered = |(rule, reply): (usize, Signal)| Fault::Unanswered(rule, reply);
        match property {
            Property::Initiated if !first_with.contains_key(&Signal::Start) => Some(Fault::Unstarted),
            Property::Initiated => replies().find(|(_, reply)| *reply == Signal::Start).map(unanswered),
            Property::Matching => {
                let sent: FxHashSet<Signal> = replies().map(|(_, reply)| reply).collect();
                let unsent =
                    || rules.iter().position(|rule| is_action(rule.trigger) && !sent.contains(&rule.trigger));
                let dead_end =
                    replies().find(|&(_, reply)| is_action(reply) && !first_with.contains_key(&reply));
                dead_end.map(unanswered).or_else(|| unsent().map(Fault::Unsent))
            }
            Property::Alternating => {
                let reaches = |from: usize, to: usize| {
                    let AgentAction { receivers, .. } = &self.system.agents.actions[from];
                    self.system.labels[to].performer.is_some_and(|performer| receivers.contains(&performer))
                };
                let is_out_of_turn = |&(rule, reply): &(usize, Signal)| match (rules[rule].trigger, reply) {
                    (Signal::Action(trigger), Signal::Action(reply)) => {
                        !reaches(trigger, reply) || !reaches(reply, trigger)
                    }
                    _ => false,
                };
                replies().find(is_out_of_turn).map(|(rule, reply)| Fault::OutOfTurn(rule, reply))
            }
            _ => (0..rules.len())
                .map(|rule| [first_with[&rules[rule].trigger], rule])
                .find(|pair| pair[0] != pair[1])
                .map(Fault::SameTrigger),
        }
    }

    fn stepper(&self, scenario: Scenario) -> Stepper<'_> {
        Stepper::new(self.system, self.terms, scenario)
    }

    /// Finds the first transition of a scenario, nearest to the start, that `is_wanted`.
    fn find(
        &self,
        scenario: Scenario,
        mut is_wanted: impl FnMut(&Transition) -> Evaluated<bool>,
    ) -> Finding<Transition> {
        let mut stepper = self.stepper(scenario);
        let graph = stepper.graph(self.interrupt)?;
        let mut transition =
            Transition { graph: Arc::clone(&graph), from: None, event: Event::default(), to: 0 };
        for from in [None].into_iter().chain((0..graph.size()).map(Some)) {
            if self.interrupt.is_due() {
                return Err(Rejection::Interrupted.into());
            }
            if stepper.events(from.map(|world| graph.state(world)), self.interrupt, &mut |event, next| {
                transition.from = from;
                transition.to = graph.states.find(next).ok_or(MALFORMED)?;
                transition.event.clone_from(event);
                is_wanted(&transition)
            })? {
                return Ok(Some(transition));
            }
        }
        Ok(None)
    }

    fn is_own(&self, block: usize, transition: &Transition) -> bool {
        transition.event.action.is_some_and(|action| self.system.performs(block, action))
    }

    /// Lists the actions that the protocol offers to a block.
    fn offered(&self, block: usize, graph: &Graph, world: World) -> impl Iterator<Item = usize> + use<'_> {
        self.system
            .offered(graph.state(world))
            .into_iter()
            .filter(move |&action| self.system.performs(block, action))
    }

    /// Returns whether the start or another's step offers a block a move that it did not have.
    fn opens(&self, block: usize, transition: &Transition) -> bool {
        let Transition { graph, from, to, .. } = transition;
        let is_new =
            |action: usize| from.is_none_or(|from| self.offered(block, graph, from).all(|old| old != action));
        !self.is_own(block, transition) && self.offered(block, graph, *to).any(is_new)
    }

    fn is_closed(&self) -> Evaluated<impl Fn(&[u64]) -> bool> {
        let read = self.system.reader(self.terms, &[self.system.agents.closed.ok_or(MALFORMED)?])?;
        Ok(move |state: &[u64]| read(state)[0])
    }

    fn depth_fault(&self) -> Finding<Fault> {
        let is_closed = self.is_closed()?;
        let outlook = |transition: &Transition| {
            let state = transition.graph.state(transition.to);
            (self.system.offered(state), is_closed(state))
        };
        let mut first: FxHashMap<Option<usize>, Transition> = FxHashMap::default();
        let second = self.find(Scenario::Protocol, |transition| {
            let earlier = first.entry(transition.event.action).or_insert_with(|| transition.clone());
            Ok(earlier.to != transition.to && outlook(earlier) != outlook(transition))
        })?;
        Ok(second.map(|second| Fault::Deep([first[&second.event.action].clone(), second])))
    }

    fn illegal(&self, scenario: Scenario, block: usize) -> Finding<Fault> {
        let is_illegal = |transition: &Transition| {
            transition.event.legality == Legality::Illegal && self.is_own(block, transition)
        };
        Ok(self.find(scenario, |transition| Ok(is_illegal(transition)))?.map(Fault::Illegal))
    }

    fn misfit(&self, block: usize) -> Finding<Fault> {
        let system = self.system;
        let speaks = |&&at: &&usize| {
            system.agents.commands[at].action.is_some_and(|action| system.labels[action].is_governed)
        };
        match system.triggered(block, Trigger::When).iter().find(speaks) {
            Some(&command) => Ok(Some(Fault::Speaks(command))),
            None => self.illegal(Scenario::Responses(block), block),
        }
    }

    fn unprotested(&self, block: usize) -> Finding<Fault> {
        let is_unprotested = |transition: &Transition| {
            transition.event.legality == Legality::Illegal
                && !self.is_own(block, transition)
                && !self
                    .system
                    .due(block, transition.graph.state(transition.to))
                    .any(|action| self.system.agents.actions[action].is_not_understood)
        };
        Ok(self
            .find(Scenario::Hostile(block), |transition| Ok(is_unprotested(transition)))?
            .map(Fault::Unprotested))
    }

    fn rivals(&self, block: usize) -> Finding<Fault> {
        // Without a protocol every message is an input, so one that is not listed would go untried.
        let is_unlisted = |&(owner, trigger): &(usize, Trigger)| {
            owner == block
                && matches!(trigger, Trigger::Message(program) if !self.system.action_positions.contains_key(&program))
        };
        if !self.system.has_protocol && self.system.triggered.keys().any(is_unlisted) {
            return Err(MALFORMED.into());
        }
        let has_rivals = |transition: &Transition| {
            let mut replies =
                transition.event.enabled.iter().filter_map(|&at| self.system.agents.commands[at].action);
            Ok(replies.next().is_some_and(|first| replies.any(|other| other != first)))
        };
        Ok(self.find(Scenario::Alone(block), has_rivals)?.map(Fault::Rivals))
    }

    fn silent(&self, scenario: Scenario, block: usize) -> Finding<Fault> {
        if let Some(fault) = self.illegal(scenario, block)? {
            return Ok(Some(fault));
        }
        let mut moves_surely = FxHashSet::default();
        let mut way = Vec::new();
        let found = self.find(scenario, |transition| {
            Ok(self.opens(block, transition)
                && self.may_stay_silent(block, transition, &mut moves_surely, &mut way))
        })?;
        Ok(found.map(|transition| Fault::Silent(transition, way)))
    }

    /// Returns whether a block, running alone after a transition, can stop or go round without a move. If so,
    /// it leaves the worlds that it passes through in `way`.
    fn may_stay_silent(
        &self,
        block: usize,
        Transition { graph, to, .. }: &Transition,
        moves_surely: &mut FxHashSet<World>,
        way: &mut Vec<World>,
    ) -> bool {
        let mut entered = FxHashSet::from_iter([*to]);
        way.push(*to);
        while let Some(&world) = way.last() {
            let mut own = graph
                .edges(world)
                .iter()
                .filter(|edge| self.system.performs(block, edge.action()))
                .peekable();
            if own.peek().is_none() {
                return true;
            }
            match own.find(|edge| !edge.is_move() && !moves_surely.contains(&edge.to)) {
                None => moves_surely.extend(way.pop()),
                Some(&Edge { to, .. }) => {
                    way.push(to);
                    if !entered.insert(to) {
                        return true;
                    }
                }
            }
        }
        false
    }

    /// Whichever enabled command runs, its reply must be one that can then be sent. A reply that was due
    /// already does not count.
    fn uncovered(&self, block: usize) -> Finding<Fault> {
        let system = self.system;
        let mut alone = self.stepper(Scenario::Alone(block));
        let preconditions = alone.preconditions.clone();
        let mut values = Vec::new();
        let mut witness: Box<[u64]> = Box::default();
        let mut has_no_reply = |event: &Event, next: &[u64]| {
            system.evaluate(&system.circuit, next, &mut values);
            let mut replies = event.reactions.iter().filter_map(|&at| system.agents.commands[at].action);
            Ok(!replies.any(|reply| system.labels[reply].is_governed && preconditions[reply].holds(&values)))
        };
        let found = self.find(Scenario::Protocol, |transition| {
            let Transition { graph, from, event: Event { action, legality, .. }, to } = transition;
            let commands = match *action {
                None => Some(system.triggered(block, Trigger::Start)),
                Some(action) => {
                    let own = system.labels[action].listeners.iter().find(|listener| listener.block == block);
                    own.map(|listener| &listener.on_message[..])
                }
            };
            let is_input =
                commands.is_some() && !self.is_own(block, transition) || self.opens(block, transition);
            if !is_input || self.offered(block, graph, *to).next().is_none() {
                return Ok(false);
            }
            // Nothing can be due before the start.
            let varied = self.fields_read(block, commands.unwrap_or_default(), action.is_some());
            let before = graph.state(from.unwrap_or(*to)).to_vec();
            system.valuations.for_each(&varied, before, self.interrupt, &mut |state| {
                witness = state.into();
                alone.replay(state, *action, *legality, &mut has_no_reply)
            })
        })?;
        Ok(found.map(|transition| Fault::Uncovered(transition, block, witness)))
    }

    /// Returns the atoms, variables and perhaps due replies that decide whether these commands of a block
    /// run, and whether their replies can be sent.
    fn fields_read(&self, block: usize, commands: &[usize], may_be_due: bool) -> Vec<Field> {
        let TransitionSystem { agents, bits, leaves, variables, .. } = self.system;
        let commands = commands.iter().map(|&at| &agents.commands[at]);
        let compared = |atom: &Formula| match leaves.get(atom) {
            Some(Leaf::Sign(sum, _)) => sum.variables().collect(),
            _ => Vec::new(),
        };
        let mut formulas: Vec<Formula> = commands
            .clone()
            .filter_map(|command| Some(agents.actions[command.action?].precondition))
            .collect();
        let needed: FxHashSet<usize> =
            self.terms.atoms(formulas.iter().copied()).iter().flat_map(compared).collect();
        formulas.extend(commands.clone().map(|command| command.guard));
        // A reply is sent after the assignments, so what they read decides it too.
        let assignments = commands.flat_map(|command| &command.assignments);
        let mut fields = BTreeSet::new();
        for assignment in assignments.filter(|assignment| needed.contains(&assignment.variable)) {
            match &assignment.value {
                Value::Number(sum) => fields.extend(sum.variables().map(|at| variables[at])),
                Value::Truth(formula) => formulas.push(*formula),
            }
        }
        for atom in self.terms.atoms(formulas) {
            fields.extend(compared(&atom).into_iter().map(|at| variables[at]));
            fields.extend(bits.get(&atom));
            if may_be_due && let Some(&DefinedAtom::Due(program)) = agents.defined_atoms.get(&atom) {
                let slots = self.system.slots_by_block[block].iter();
                fields.extend(
                    slots
                        .filter(|slot| agents.actions[slot.action].program == program)
                        .map(|slot| slot.field),
                );
            }
        }
        fields.into_iter().collect()
    }

    fn unreached(&self, block: usize) -> Finding<Fault> {
        let [whole, alone] = [Scenario::Protocol, Scenario::Alone(block)]
            .map(|scenario| self.stepper(scenario).graph(self.interrupt));
        let (whole, alone) = (whole?, alone?);
        let (reached, _) = alone.seen_through(&self.system.view(None));
        let is_closed = self.is_closed()?;
        let is_lost =
            |&world: &World| reached.find(whole.state(world)).is_none() && is_closed(whole.state(world));
        Ok((0..whole.size()).find(is_lost).map(|world| Fault::Unreached(Arc::clone(&whole), world)))
    }
}
