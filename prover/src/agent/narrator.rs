//! Names the states and steps of a system.

use anml_elaborate::Theory;
use anml_elaborate::cast::Kind;
use anml_elaborate::print::{print_formula, print_program};
use anml_elaborate::statechart::State;
use anml_kernel::{
    Event, Formula, Graph, Interrupt, Legality, Rejection, Scenario, Stepper, Terms, Transition,
    TransitionSystem, World,
};

use crate::verdict::{RunStep, TraceStep};

pub(super) type Explained<T> = Result<T, Rejection>;

pub(super) const LOST: Rejection = Rejection::Malformed("no step of the system joins two states of a run");

type Reader<'a> = Box<dyn Fn(&[u64]) -> Vec<bool> + 'a>;

pub struct Narrator<'a> {
    pub(super) theory: &'a Theory,
    pub system: &'a TransitionSystem,
    interrupt: &'a dyn Interrupt,
    states: &'a [State],
    /// This says which of those states hold.
    read_states: Reader<'a>,
}

impl<'a> Narrator<'a> {
    pub fn new(theory: &'a Theory, interrupt: &'a dyn Interrupt) -> Result<Self, Rejection> {
        let system = theory.kernel.system().ok_or(LOST)?;
        let states: &[State] = theory.statechart.as_ref().map_or(&[], |chart| &chart.states);
        let formulas: Vec<Formula> = states.iter().map(|state| state.formula).collect();
        Ok(Self {
            theory,
            system,
            interrupt,
            states,
            read_states: Box::new(system.reader(theory.kernel.terms(), &formulas)?),
        })
    }

    pub(super) fn terms(&self) -> &'a Terms {
        self.theory.kernel.terms()
    }

    pub(super) fn agent(&self, block: usize) -> &'a str {
        self.terms().name(self.system.agents().blocks[block].agent)
    }

    pub fn action(&self, action: usize) -> String {
        print_program(self.terms(), self.system.agents().actions[action].program)
    }

    /// Returns a command's text, in quotes, and its place.
    pub(super) fn command(&self, command: usize) -> String {
        let (place, text) = &self.theory.cast.sources[&self.theory.cast.commands[command]];
        format!("`{text}` at {place}")
    }

    pub(super) fn value(&self, variable: usize, value: i128) -> String {
        match self.theory.cast.variables[variable].kind {
            Kind::Switch => (value == 1).to_string(),
            Kind::Number => value.to_string(),
            Kind::Agent => self.theory.agents[value as usize].clone(),
        }
    }

    /// Returns a variable's name and value.
    pub(super) fn setting(&self, variable: usize, state: &[u64]) -> (String, String) {
        (
            self.theory.cast.variables[variable].name.clone(),
            self.value(variable, self.system.value(variable, state).into()),
        )
    }

    pub fn atoms(&self, state: &[u64]) -> Vec<String> {
        let is_free = |&atom: &Formula| self.terms().is_atom(atom);
        self.system.true_atoms(state).filter(is_free).map(|atom| print_formula(self.terms(), atom)).collect()
    }

    fn states_in(&self, state: &[u64]) -> impl Iterator<Item = &'a State> + use<'a> {
        self.states.iter().zip((self.read_states)(state)).filter_map(|(state, holds)| holds.then_some(state))
    }

    pub(super) fn protocol_states(&self, state: &[u64]) -> Vec<String> {
        self.states_in(state).map(|state| state.name.clone()).collect()
    }

    fn due(&self, state: &[u64]) -> Vec<usize> {
        (0..self.system.agents().blocks.len()).flat_map(|block| self.system.due(block, state)).collect()
    }

    /// Lists the states, the variables and the due replies, of the blocks in the scenario.
    pub fn holdings(&self, scenario: Scenario, state: &[u64]) -> Vec<String> {
        let mut holdings = self.protocol_states(state);
        for (at, variable) in self.system.agents().variables.iter().enumerate() {
            let (name, value) = self.setting(at, state);
            let is_shown = scenario == Scenario::Whole
                || [Scenario::Alone, Scenario::Hostile].iter().any(|of| of(variable.block) == scenario);
            holdings.extend(match self.theory.cast.variables[at].kind {
                _ if !is_shown => None,
                Kind::Switch => (self.system.value(at, state) == 1).then_some(name),
                _ => Some(format!("{name} = {value}")),
            });
        }
        holdings.extend(self.due(state).into_iter().map(|action| format!("due({})", self.action(action))));
        holdings
    }

    /// Describes a step. The start has no state `before` it.
    pub fn describe(&self, before: Option<&[u64]>, TraceStep { event, state: after }: &TraceStep) -> RunStep {
        let blank = vec![0; after.len()];
        let before = before.unwrap_or(&blank);
        // The state of `reply` rules is the last message, which the step itself says.
        let [old, new]: [Vec<&State>; 2] = [before, after]
            .map(|state| self.states_in(state).filter(|state| !state.is_last_message).collect());
        let only_in = |one: &[&State], other: &[&State]| {
            let gone = one.iter().filter(|state| other.iter().all(|kept| kept.atom != state.atom));
            gone.map(|state| state.name.clone()).collect()
        };
        let changed = (0..self.theory.cast.variables.len())
            .filter(|&at| self.system.value(at, before) != self.system.value(at, after));
        let (was_due, is_due) = (self.due(before), self.due(after));
        let replies =
            event.reactions.iter().filter_map(|&command| self.system.agents().commands[command].action);
        let lapsed =
            was_due.into_iter().filter(|action| !is_due.contains(action) && Some(*action) != event.action);
        let set = |variable: usize| {
            let (name, value) = self.setting(variable, after);
            format!("{name} = {value}")
        };
        let lists: [(&str, Vec<String>); 3] = [
            ("sets", changed.map(set).collect()),
            ("makes due", replies.map(|action| self.action(action)).collect()),
            ("drops", lapsed.map(|action| self.action(action)).collect()),
        ];
        let is_illegal = event.legality == Legality::Illegal;
        let mut notes: Vec<String> = is_illegal.then(|| "is illegal".to_owned()).into_iter().collect();
        notes.extend(
            lists
                .into_iter()
                .filter(|(_, list)| !list.is_empty())
                .map(|(verb, list)| format!("{verb} {}", list.join(", "))),
        );
        notes.extend(event.overflow.map(|overflow| {
            format!("takes {} out of its range", self.theory.cast.variables[overflow.variable].name)
        }));
        RunStep {
            action: event.action.map_or("start".to_owned(), |action| self.action(action)),
            entered: only_in(&new, &old),
            left: only_in(&old, &new),
            notes,
            is_illegal,
            ..RunStep::default()
        }
    }

    pub fn is_closed(&self, state: &[u64]) -> bool {
        let closed: Vec<Formula> = self.system.agents().closed.into_iter().collect();
        self.system.reader(self.terms(), &closed).is_ok_and(|read| read(state) == [true])
    }

    /// Finds the first step from one world, or the first start, that leads to another and `is_wanted`.
    pub(super) fn step_between(
        &self,
        stepper: &mut Stepper<'_>,
        graph: &Graph,
        (from, to): (Option<World>, World),
        is_wanted: impl Fn(&Event) -> bool,
    ) -> Explained<TraceStep> {
        let mut found: Option<TraceStep> = None;
        stepper.events(from.map(|world| graph.state(world)), self.interrupt, &mut |event, next| {
            found = (next == graph.state(to) && is_wanted(event))
                .then(|| TraceStep { event: event.clone(), state: next.into() });
            Ok(found.is_some())
        })?;
        found.ok_or(LOST)
    }

    pub fn stepper(&self, scenario: Scenario) -> Result<Stepper<'a>, Rejection> {
        self.theory.kernel.stepper(scenario).ok_or(LOST)
    }

    /// Returns a shortest run to a world.
    pub(super) fn run_to(&self, graph: &Graph, world: Option<World>) -> Explained<Vec<TraceStep>> {
        let mut stepper = self.stepper(graph.scenario())?;
        let way_back = std::iter::successors(world, |&world| graph.parent(world));
        let mut run: Vec<TraceStep> = way_back
            .map(|world| self.step_between(&mut stepper, graph, (graph.parent(world), world), |_| true))
            .collect::<Explained<_>>()?;
        run.reverse();
        Ok(run)
    }

    pub(super) fn run_through(
        &self,
        Transition { graph, from, event, to }: &Transition,
    ) -> Explained<Vec<TraceStep>> {
        let mut run = self.run_to(graph, *from)?;
        run.push(TraceStep { event: event.clone(), state: graph.state(*to).into() });
        Ok(run)
    }
}
