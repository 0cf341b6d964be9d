//! Names the states and the steps of a system.

use std::collections::BTreeSet;

use anml_elaborate::Theory;
use anml_elaborate::network::Channel;
use anml_elaborate::print::{print_formula, print_program};
use anml_elaborate::statechart::Statechart;
use anml_elaborate::variables::Variable;
use anml_kernel::{Formula, Program, System, Taken, Terms};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use crate::protocol::simulator::{Simulator, Wire};
use crate::verdict::RunStep;

/// A narrator stands in one state. A step costs as much as it changes.
pub struct Narrator<'a> {
    pub(super) theory: &'a Theory,
    pub(super) system: &'a System,
    pub(super) chart: &'a Statechart,
    pub(super) terms: &'a Terms,
    pub(super) simulator: Simulator,
    /// One for each declared state.
    wires: Vec<Wire>,
    states_at: FxHashMap<usize, Vec<usize>>,
    /// The action that each bit says is due.
    replies: IndexMap<Formula, Program>,
}

impl<'a> Narrator<'a> {
    /// Returns `None` if the theory has no system.
    pub fn new(theory: &'a Theory) -> Option<Self> {
        Self::with_terms(theory, theory.kernel.terms())
    }

    /// `terms` extend the theory's.
    pub(super) fn with_terms(theory: &'a Theory, terms: &'a Terms) -> Option<Self> {
        let (system, chart): (&System, &Statechart) = (theory.kernel.system()?, theory.statechart.as_ref()?);
        let mut simulator = Simulator::new(terms, system);
        let wires: Vec<Wire> =
            chart.states.iter().map(|state| simulator.wire(terms, state.formula)).collect();
        let mut states_at: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
        wires
            .iter()
            .enumerate()
            .for_each(|(state, wire)| states_at.entry(wire.gate).or_default().push(state));
        let replies =
            theory.cast.blocks.iter().flat_map(|block| &block.replies).filter(|it| system.has_bit(it.is_due));
        let replies = replies.map(|reply| (reply.is_due, reply.action)).collect();
        Some(Self { theory, system, chart, terms, simulator, wires, states_at, replies })
    }

    pub fn enter(&mut self, state: &[u64]) {
        self.simulator.enter(state);
    }

    pub fn state(&self) -> Box<[u64]> {
        self.simulator.state()
    }

    /// Evaluates a formula over the bits.
    pub fn holds(&mut self, formula: Formula) -> bool {
        let wire: Wire = self.simulator.wire(self.terms, formula);
        self.simulator.holds(wire)
    }

    pub(super) fn is_set(&self, bit: Formula) -> bool {
        self.system.position(bit).is_some_and(|gate| self.simulator.holds(Wire { gate, is_negated: false }))
    }

    /// Goes to a first state as it is before any `on start` command has run.
    pub(super) fn enter_declared(&mut self, first: &[u64]) {
        let mut state: Box<[u64]> = first.into();
        let of_variables = self.variables().flat_map(|variable| variable.literals(variable.start));
        for literal in of_variables.chain(self.replies.keys().map(|&is_due| !is_due)) {
            self.system.set(&mut state, literal.unsigned(), !literal.is_negated());
        }
        self.enter(&state);
    }

    /// Goes to a first state, and says what the `on start` commands have done there.
    pub fn start(&mut self, first: &[u64]) -> RunStep {
        if self.theory.has_agent_blocks() {
            self.enter_declared(first)
        } else {
            self.enter(first)
        }
        self.enter(first);
        RunStep { action: "start".to_owned(), notes: self.notes(None), ..RunStep::default() }
    }

    /// The action of a move, as a user knows it.
    pub fn action_of(&self, move_id: u32) -> Program {
        let event = self.theory.staging.as_ref().map(|staging| staging.events[move_id as usize]);
        event.map_or(self.system.moves()[move_id as usize].action, |event| event.action)
    }

    pub fn is_illegal(&self, move_id: u32) -> bool {
        self.theory.staging.as_ref().is_some_and(|staging| staging.events[move_id as usize].is_illegal)
    }

    pub(super) fn is_drop(&self, move_id: u32) -> bool {
        self.theory.staging.as_ref().is_some_and(|staging| staging.events[move_id as usize].is_drop)
    }

    pub fn spell(&self, action: Program) -> String {
        print_program(self.terms, action)
    }

    /// Makes a move, and says what it changes.
    pub fn step(&mut self, taken: &Taken) -> RunStep {
        self.simulator.take(taken);
        let flipped = self.simulator.flipped().iter().filter_map(|gate| self.states_at.get(gate));
        // Beside blocks, the step itself says which message came last.
        let is_told =
            |&at: &usize| !(self.theory.has_agent_blocks() && self.chart.states[at].is_last_message);
        let changed: BTreeSet<usize> = flipped.flatten().copied().filter(is_told).collect();
        let names = |holds: bool| {
            let states = changed.iter().filter(|&&at| self.simulator.holds(self.wires[at]) == holds);
            states.map(|&at| self.chart.states[at].name.clone()).collect()
        };
        let (program, is_illegal) = (self.action_of(taken.move_id), self.is_illegal(taken.move_id));
        RunStep {
            taken: taken.clone(),
            program: Some(program),
            action: self.spell(program),
            source: self.chart.rule_of(taken.move_id).place(),
            entered: names(true),
            left: names(false),
            notes: is_illegal
                .then(|| "is illegal".to_owned())
                .into_iter()
                .chain(self.is_drop(taken.move_id).then(|| "drops it".to_owned()))
                .chain(self.notes(Some(program)))
                .collect(),
            is_illegal,
        }
    }

    /// Says which variables and replies have just changed, but for the reply that was `sent`.
    fn notes(&self, sent: Option<Program>) -> Vec<String> {
        let flipped =
            || self.simulator.flipped().iter().filter_map(|&gate| self.system.bits().get(gate)).copied();
        let variables = &self.theory.variables;
        let changed: BTreeSet<usize> = flipped().filter_map(|bit| variables.holding(bit)).collect();
        let replies: BTreeSet<usize> = flipped().filter_map(|bit| self.replies.get_index_of(&bit)).collect();
        let replies = |is_due: bool| {
            let all = replies.iter().filter_map(|&at| self.replies.get_index(at));
            let told =
                all.filter(|&(&bit, &action)| self.is_set(bit) == is_due && (is_due || Some(action) != sent));
            told.map(|(_, &action)| self.spell(action)).collect()
        };
        let lists: [(&str, Vec<String>); 3] = [
            ("sets", changed.into_iter().map(|at| self.setting(&variables.all[at])).collect()),
            ("makes due", replies(true)),
            ("drops", replies(false)),
        ];
        let told = lists.into_iter().filter(|(_, list)| !list.is_empty());
        told.map(|(verb, list)| format!("{verb} {}", list.join(", "))).collect()
    }

    /// Those that the system keeps.
    pub(super) fn variables(&self) -> impl Iterator<Item = &'a Variable> + use<'a> {
        let system: &System = self.system;
        self.theory
            .variables
            .all
            .iter()
            .filter(move |it| it.number.bits.iter().all(|&bit| system.has_bit(bit)))
    }

    pub(super) fn setting(&self, variable: &Variable) -> String {
        self.theory.variables.setting(variable, |bit| self.is_set(bit))
    }

    /// The declared states that hold.
    pub fn states(&self) -> Vec<String> {
        let holding =
            self.chart.states.iter().zip(&self.wires).filter(|(_, wire)| self.simulator.holds(**wire));
        holding.map(|(state, _)| state.name.clone()).collect()
    }

    /// The values of the variables. A Boolean is named if it is true.
    pub fn values(&self) -> Vec<String> {
        let value =
            |variable: &Variable| self.theory.variables.listed_setting(variable, |bit| self.is_set(bit));
        self.variables().filter_map(value).collect()
    }

    pub(super) fn due(&self) -> impl Iterator<Item = Program> {
        self.replies.iter().filter(|(bit, _)| self.is_set(**bit)).map(|(_, &action)| action)
    }

    /// Lists the channels that are not empty, each with what is in it, from the front.
    pub fn channels(&self) -> Vec<(&'a Channel, Vec<Program>)> {
        let Some(wiring) = &self.theory.wiring else { return Vec::new() };
        let contents = |(at, channel)| (channel, wiring.contents(at, |bit| self.is_set(bit)));
        wiring.network().channels.iter().enumerate().map(contents).filter(|it| !it.1.is_empty()).collect()
    }

    /// The messages of which some copy is in a channel.
    pub(super) fn in_flight(&self) -> IndexSet<Program> {
        self.channels().into_iter().flat_map(|(_, messages)| messages).collect()
    }

    /// The states, the values and the due replies.
    pub fn own_holdings(&self) -> Vec<String> {
        let due = self.due().map(|action| format!("due({})", self.spell(action)));
        self.states().into_iter().chain(self.values()).chain(due).collect()
    }

    /// Those, and the messages in flight.
    pub fn holdings(&self) -> Vec<String> {
        let in_flight =
            self.in_flight().into_iter().map(|message| format!("in-flight({})", self.spell(message)));
        self.own_holdings().into_iter().chain(in_flight).collect()
    }

    /// The theory's atoms that the system keeps.
    pub fn kept_atoms(&self) -> &'a [Formula] {
        self.theory.staging.as_ref().map_or(&[], |staging| &staging.atoms)
    }

    /// Those of them that are true.
    pub fn atoms(&self) -> Vec<String> {
        self.kept_atoms()
            .iter()
            .filter(|&&atom| self.is_set(atom))
            .map(|&atom| print_formula(self.terms, atom))
            .collect()
    }

    pub fn is_closed(&mut self) -> bool {
        self.chart.closed.is_some_and(|closed| self.holds(closed))
    }

    /// Tells whether all the moves that are possible are optional.
    pub fn may_end(&self) -> bool {
        let is_optional =
            |action: Program| self.theory.cast.fairness.iter().any(|it| it.optional.contains(&action));
        self.simulator.possible_moves().all(|move_id| is_optional(self.action_of(move_id)))
    }

    pub(super) fn is_stuck(&self) -> bool {
        self.simulator.possible_moves().next().is_none()
    }
}
