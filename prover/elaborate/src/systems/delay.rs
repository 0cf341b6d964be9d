//! The roles of a protocol over channels, as a system with a goal for its reachable states.

use std::sync::Arc;

use anml_kernel::{Definition, Formula, Move, Program, ProgramNode, Terms, Write, deep};
use indexmap::{IndexMap, IndexSet};

use super::scenario::{Delay, Event, Half};
use super::stage::Parts;
use crate::fold::either;
use crate::network::{Delivered, Delivery, Network, Route, Unwired};
use crate::number::{constant_bits, width};
use crate::roles::{Role, Roles, View};
use crate::statechart::{Form, Instance, State, Statechart};

pub(super) struct Delayed {
    pub(super) unwired: Unwired,
    pub(super) chart: Statechart,
    pub(super) events: Vec<Event>,
    pub(super) goal: Formula,
}

/// Bits that spell the position of a view, plus one. With none set, there is no view.
struct Automaton {
    bits: Vec<Formula>,
    /// For each action, the views that it leads from and to, in order.
    moves: IndexMap<Program, Vec<[usize; 2]>>,
}

impl Automaton {
    fn new(terms: &mut Terms, owner: &str, views: &[View]) -> Self {
        let bit = |at: usize| terms.atom(&format!("(bit {at} of the view of {owner})"));
        let mut moves: IndexMap<Program, Vec<[usize; 2]>> = IndexMap::new();
        for (from, view) in views.iter().enumerate() {
            view.moves.iter().for_each(|&(action, to)| moves.entry(action).or_default().push([from, to]));
        }
        Self { bits: (0..width(views.len() as i128)).map(bit).collect(), moves }
    }

    fn first_literals(&self) -> impl Iterator<Item = Formula> {
        let values: Vec<Formula> = constant_bits(1, self.bits.len());
        self.bits.iter().zip(values).map(|(bit, value)| bit.negated_if(value == Formula::FALSE))
    }

    /// Says that the view is one of these, which are in order.
    fn is_among(&self, terms: &mut Terms, views: impl IntoIterator<Item = usize>) -> Formula {
        is_among(terms, &self.bits, &Vec::from_iter(views.into_iter().map(|view| view + 1)))
    }

    /// Where the action is not possible, these leave no view.
    fn writes(&self, terms: &mut Terms, action: Program) -> Vec<Write> {
        let moves: &[[usize; 2]] = self.moves.get(&action).map_or(&[], Vec::as_slice);
        let write = |(at, &bit): (usize, &Formula)| {
            let setting = moves.iter().filter(|[_, to]| (to + 1) >> at & 1 == 1).map(|&[from, _]| from);
            Write { bit, value: self.is_among(terms, setting) }
        };
        self.bits.iter().enumerate().map(write).collect()
    }
}

/// Says that the bits spell one of some sorted numbers. It asks for one bit after another, and so is quick to evaluate.
fn is_among(terms: &mut Terms, bits: &[Formula], numbers: &[usize]) -> Formula {
    let (Some((&highest, lower)), [_, ..]) = (bits.split_last(), numbers) else {
        return Formula::TRUE.negated_if(numbers.is_empty());
    };
    let (low, high) = numbers.split_at(numbers.partition_point(|number| number >> lower.len() & 1 == 0));
    let [high, low]: [Formula; 2] = [high, low].map(|half| deep(|| is_among(terms, lower, half)));
    either(terms, highest, high, low)
}

pub(super) fn delayed(terms: &mut Terms, parts: Parts<'_>, roles: &Roles, delay: Delay) -> Delayed {
    let cast = parts.cast;
    let automaton = |role: &Role| {
        let owner: String = terms.name(role.agent).to_owned();
        Automaton::new(terms, &owner, &role.views)
    };
    let automata: Vec<Automaton> = roles.all.iter().map(automaton).collect();
    let observer: Option<Automaton> =
        (delay.half == Half::KeepsOrder).then(|| Automaton::new(terms, "an observer", &roles.observer));
    let (mut moves, mut routes, mut receipts): (Vec<Move>, Vec<Route>, Vec<(Program, Delivered)>) =
        Default::default();
    // For each move, the action of the protocol that it performs or receives.
    let mut subjects: Vec<Program> = Vec::new();
    for (role, automaton) in roles.all.iter().zip(&automata) {
        for (&seen, steps) in &automaton.moves {
            let from = cast.actions[&seen].performer.expect("nobody sees a move with no performer");
            let mut writes: Vec<Write> = automaton.writes(terms, seen);
            let action: Program = if from == role.agent {
                writes.extend(observer.iter().flat_map(|observer| observer.writes(terms, seen)));
                seen
            } else {
                routes.push(Route { from, to: role.agent, message: seen, link: delay.link });
                let receipt = Delivered { delivery: Delivery::Receive, receiver: role.agent, message: seen };
                receipts.push_mut((receipt.action(terms, delay.receive), receipt)).0
            };
            let guard: Formula = automaton.is_among(terms, steps.iter().map(|&[from, _]| from));
            moves.push(Move { action, guard, writes, choices: Vec::new() });
            subjects.push(seen);
        }
    }
    let mut network = Network::new(terms, routes);
    network.deliveries.extend(receipts);

    let of_views = automata.iter().chain(&observer).flat_map(Automaton::first_literals);
    let literals: Vec<Formula> = of_views.chain(network.bits.iter().map(|&bit| !bit)).collect();
    let mut chart: Statechart = chart(terms, parts, roles, &automata, &moves, &subjects);
    let goal: Formula = match &observer {
        Some(observer) => terms.any(observer.bits.iter().copied()),
        None => {
            let is_quiet: Formula = !network.in_flight(terms, None);
            let [agree, are_closed]: [Formula; 2] =
                [false, true].map(|it| share_a_state(terms, roles, &automata, it));
            let (step, [settled, ended]) =
                (terms.program(ProgramNode::Step), [agree, are_closed].map(|it| terms.all([is_quiet, it])));
            chart.closed = Some(ended);
            let goes_on: Formula = terms.diamond(step, Formula::TRUE);
            let both: [Formula; 2] = [terms.any([goes_on, ended]), !terms.always(!settled)];
            terms.all(both)
        }
    };
    let events: Vec<Event> = moves
        .iter()
        .map(|it| Event { action: it.action, is_illegal: false, is_drop: false, command: None })
        .collect();
    let bits: Vec<Formula> = literals.iter().map(|literal| literal.unsigned()).collect();
    let definition = Definition { initial: terms.all(literals), ..Definition::plain(terms, bits, moves) };
    Delayed {
        unwired: Unwired { network: Arc::new(network), definition, hazards: Vec::new() },
        chart,
        events,
        goal,
    }
}

/// Says that some one state is in every view, and perhaps that it is closed.
fn share_a_state(terms: &mut Terms, roles: &Roles, automata: &[Automaton], must_be_closed: bool) -> Formula {
    let views: Vec<Vec<Vec<usize>>> = roles.all.iter().map(|role| roles.views_by_state(role)).collect();
    let is_shared = |state: usize| {
        let has_it = |(automaton, views): (&Automaton, &Vec<Vec<usize>>)| {
            automaton.is_among(terms, views[state].iter().copied())
        };
        let each: Vec<Formula> = automata.iter().zip(&views).map(has_it).collect();
        terms.all(each)
    };
    let states = (0..roles.states.len()).filter(|&state| !must_be_closed || roles.is_closed[state]);
    let each: IndexSet<Formula> = states.map(is_shared).collect();
    terms.any(each)
}

/// Its states are the views, and each move has the rule that its action comes from.
fn chart(
    terms: &mut Terms,
    parts: Parts<'_>,
    roles: &Roles,
    automata: &[Automaton],
    moves: &[Move],
    subjects: &[Program],
) -> Statechart {
    let (protocol, written) = parts.protocol.zip(parts.chart).expect("roles are of a protocol");
    let mut chart = Statechart { rules: written.rules.clone(), ..Statechart::default() };
    for (role, automaton) in roles.all.iter().zip(automata) {
        for (view, name) in role.names.iter().enumerate() {
            let (name, formula): (String, Formula) = (name.clone(), automaton.is_among(terms, [view]));
            let (family, arguments) = (name.clone(), Vec::new());
            chart.states.push(State {
                name,
                family,
                arguments,
                atom: formula,
                formula,
                is_last_message: false,
            });
        }
    }
    for (&Move { action, guard, .. }, &subject) in moves.iter().zip(subjects) {
        let form: &Form = &written.forms[written.instance_of(protocol.labelled(subject)[0]).form];
        chart.origins.push(chart.instances.len());
        chart.instances.push(Instance { form: chart.forms.len(), action, guard, effect: Vec::new() });
        chart.forms.push(form.clone());
    }
    chart
}
