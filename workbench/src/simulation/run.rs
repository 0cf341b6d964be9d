//! Walks a system one move at a time, with the kernel's own moves.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use anml_elaborate::Theory;
use anml_elaborate::hazard::Moment;
use anml_elaborate::network::{Channel, Delivery};
use anml_elaborate::print::{print_as_written, print_formula};
use anml_elaborate::statechart::Statechart;
use anml_kernel::{Formula, Node, Program, Stepper, System, Taken};
use anml_prover::{
    Budget, Counterexample, Limits, MetHazard, Narrator, RunStep, SearchResult, first_state_with,
    first_states, fitted, met_hazards, with_safe_runs,
};
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

/// Each atom doubles the ways to start. The others can be taken by name.
const MAX_STARTS: usize = 1024;
/// Each receiver with two enabled commands doubles the ways of one move.
const MAX_WAYS: usize = 1024;
/// Unless it is soon known how long the channels get, they have so many slots.
const TIME_FOR_SLOTS: Duration = Duration::from_secs(1);
const SLOTS: usize = 64;

type State = Box<[u64]>;

/// Something that a user may ask for.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Offer {
    Start(State),
    Move(Taken),
    /// An action that has no move in the system.
    Never(Program),
}

/// A run that a user steers. A move is named by its position among all that have been offered.
pub struct Simulation<'a> {
    theory: &'a Theory,
    system: &'a Arc<System>,
    chart: &'a Statechart,
    limits: Limits,
    narrator: Narrator<'a>,
    stepper: Stepper,
    /// It begins with one for each move of the system.
    offers: IndexSet<Offer>,
    starts: Vec<u32>,
    /// The states so far. Before the first, the options are the ways to start.
    states: Vec<State>,
    options: Vec<u32>,
}

impl<'a> Simulation<'a> {
    /// Returns `None` if there is neither an agent's block nor a protocol. Finding the values that the atoms may
    /// start with can meet the `limits`.
    pub fn start(theory: &'a Theory, limits: Limits) -> SearchResult<Option<Self>> {
        let mut theory: &Theory = theory.whole();
        if theory.has_network() {
            let budget = Budget::start(Limits { time: limits.time.min(TIME_FOR_SLOTS), ..limits });
            theory = with_safe_runs(theory, &budget).unwrap_or_else(|_| theory.with_slots(SLOTS));
        }
        let (Some(system), Some(chart), Some(narrator)) =
            (theory.kernel.system(), &theory.statechart, Narrator::new(theory))
        else {
            return Ok(None);
        };
        let moves =
            (0..system.moves().len() as u32).map(|move_id| Offer::Move(Taken { move_id, picks: Vec::new() }));
        let actions: FxHashSet<Program> =
            (0..system.moves().len() as u32).map(|it| narrator.action_of(it)).collect();
        let others =
            theory.cast.actions.keys().filter(|action| !actions.contains(action)).copied().map(Offer::Never);
        let mut offers: IndexSet<Offer> = moves.chain(others).collect();
        let starts: Vec<State> = first_states(theory, MAX_STARTS, &Budget::start(limits))?;
        let states: Vec<State> = if starts.len() == 1 { starts.clone() } else { Vec::new() };
        let starts: Vec<u32> =
            starts.into_iter().map(|state| offers.insert_full(Offer::Start(state)).0 as u32).collect();
        let stepper = Stepper::new(system);
        let mut simulation = Self {
            theory,
            system,
            chart,
            limits,
            narrator,
            stepper,
            offers,
            starts,
            states,
            options: Vec::new(),
        };
        simulation.look_ahead();
        Ok(Some(simulation))
    }

    fn offer(&mut self, offer: Offer) -> u32 {
        self.offers.insert_full(offer).0 as u32
    }

    fn look_ahead(&mut self) {
        let Some(present) = self.states.last() else { return self.options.clone_from(&self.starts) };
        self.stepper.enter(present);
        self.narrator.enter(present);
        let mut seen: FxHashSet<(Program, State)> = FxHashSet::default();
        let mut found: Vec<Taken> = Vec::new();
        for move_id in 0..self.system.moves().len() as u32 {
            let (action, mut ways): (Program, Range<usize>) = (self.narrator.action_of(move_id), 1..MAX_WAYS);
            let _: Result<(), ()> =
                self.stepper.successors(self.theory.kernel.terms(), [move_id], |taken, next| {
                    found.extend(seen.insert((action, next.into())).then(|| taken.clone()));
                    ways.next().map(drop).ok_or(())
                });
        }
        self.options = found.into_iter().map(|taken| self.offer(Offer::Move(taken))).collect();
    }

    /// Returns the possible moves, but for those that do just what an earlier one does.
    pub fn options(&self) -> &[u32] {
        &self.options
    }

    /// Returns every move, possible or not.
    pub fn all_moves(&self) -> Range<u32> {
        0..self.offers.len() as u32
    }

    /// Adds to the options the way to start that is `wanted`, if there are more than were listed.
    pub fn look_for_start(&mut self, wanted: &str) -> SearchResult<()> {
        let atoms = wanted
            .strip_prefix("start")
            .filter(|_| self.states.is_empty() && self.starts.len() >= MAX_STARTS);
        let Some(atoms) = atoms.map(|atoms| format!("{},", atoms.replace(' ', "").replacen("with", ",", 1)))
        else {
            return Ok(());
        };
        let terms = self.theory.kernel.terms();
        let is_named =
            |atom: Formula| atoms.contains(&format!(",{},", print_formula(terms, atom).replace(' ', "")));
        let mut literals: Vec<Formula> =
            self.narrator.kept_atoms().iter().map(|&it| it.negated_if(!is_named(it))).collect();
        literals.sort_unstable();
        if let Some(state) = first_state_with(self.theory, &literals, &Budget::start(self.limits))? {
            let start: u32 = self.offer(Offer::Start(state));
            self.options.extend((!self.options.contains(&start)).then_some(start));
        }
        Ok(())
    }

    fn program(&self, move_id: u32) -> Option<Program> {
        match &self.offers[move_id as usize] {
            Offer::Start(_) => None,
            Offer::Move(taken) => Some(self.narrator.action_of(taken.move_id)),
            &Offer::Never(action) => Some(action),
        }
    }

    pub fn action(&self, move_id: u32) -> String {
        let Offer::Start(state) = &self.offers[move_id as usize] else {
            return self.program(move_id).map(|action| self.narrator.spell(action)).unwrap_or_default();
        };
        let holding =
            self.narrator.kept_atoms().iter().filter(|&&atom| self.system.get(state, atom) == Some(true));
        let atoms: Vec<String> =
            holding.map(|&atom| print_formula(self.theory.kernel.terms(), atom)).collect();
        if atoms.is_empty() { "start".to_owned() } else { format!("start with {}", atoms.join(", ")) }
    }

    /// Returns the errors that are met here, or would be by the next move.
    pub fn errors(&mut self) -> Vec<MetHazard> {
        if self.states.is_empty() {
            Vec::new()
        } else {
            met_hazards(&mut self.narrator, &self.theory.hazards)
        }
    }

    /// Returns the error that a move would meet.
    pub fn error_of(&mut self, move_id: u32) -> Option<MetHazard> {
        let action: Program = self.program(move_id)?;
        self.errors().into_iter().find(|error| error.moment == Moment::Step(action))
    }

    /// Returns what an impossible move waits for: the parts of its guard that are false, or else a reason.
    pub fn obstacles(&mut self, move_id: u32) -> Result<Vec<String>, &'static str> {
        if let Some(reason) = self.channel_obstacle(move_id) {
            return Err(reason);
        }
        let (Offer::Move(taken), false) = (&self.offers[move_id as usize], self.theory.has_agent_blocks())
        else {
            return Err(
                "a step is a due reply, an enabled `when` command, or a legal move of an agent without a block",
            );
        };
        let mut pending: Vec<Formula> = vec![self.own_guard(taken.move_id)];
        let mut obstacles: Vec<String> = Vec::new();
        let terms = self.theory.kernel.terms();
        while let Some(part) = pending.pop() {
            match terms.node(part) {
                _ if self.stepper.is_true(terms, part) => {}
                Node::And(operands) if !part.is_negated() && !self.is_named(part) => {
                    pending.extend(operands.iter().rev())
                }
                // The states between the parts of a sequence have no name that a user could know.
                _ if self.shows_midway_state(part) => {}
                _ => obstacles.push(print_as_written(terms, &self.theory.notation, part, &|_, _| true)),
            }
        }
        if obstacles.is_empty() {
            Err("the parts of a sequence come in their order, with nothing between them")
        } else {
            Ok(obstacles)
        }
    }

    /// What a move asks beside its channels.
    fn own_guard(&self, move_id: u32) -> Formula {
        self.theory
            .wiring
            .as_ref()
            .map_or(self.system.moves()[move_id as usize].guard, |it| it.own_guard(move_id))
    }

    /// Says why an impossible move is so, if only a channel holds it back.
    fn channel_obstacle(&mut self, move_id: u32) -> Option<&'static str> {
        let (Offer::Move(taken), Some(wiring)) = (&self.offers[move_id as usize], &self.theory.wiring) else {
            return None;
        };
        let action: Program = self.narrator.action_of(taken.move_id);
        let reason: &str = match wiring.network().delivered(action).map(|it| it.delivery) {
            Some(Delivery::Receive) => "that message is not in its channel, or waits behind another",
            Some(Delivery::Lose) => "that message is not in its channel",
            Some(Delivery::Duplicate) => {
                "a message comes again only once it has been received, and if its channel has room and no copy"
            }
            None => "a channel that it needs is full",
        };
        self.stepper.is_true(self.theory.kernel.terms(), wiring.own_guard(taken.move_id)).then_some(reason)
    }

    /// Tells whether the user has a name for `formula` or for its negation.
    fn is_named(&self, formula: Formula) -> bool {
        [formula, !formula].into_iter().any(|signed| !self.theory.notation.abbreviations(signed).is_empty())
    }

    /// Tells whether `formula` would be printed with a state that marks a place inside a sequence.
    fn shows_midway_state(&self, formula: Formula) -> bool {
        let mut seen: FxHashSet<Formula> = FxHashSet::default();
        let mut pending: Vec<Formula> = vec![formula];
        while let Some(part) = pending.pop().map(Formula::unsigned) {
            if !seen.insert(part) || self.is_named(part) {
                continue;
            }
            if self.chart.midway.contains(&part) {
                return true;
            }
            if let Node::And(operands) = self.theory.kernel.terms().node(part) {
                pending.extend(operands);
            }
        }
        false
    }

    /// Leaves the narrator where one of the options leads.
    fn tell(&mut self, move_id: u32) -> RunStep {
        match &self.offers[move_id as usize] {
            Offer::Start(state) => RunStep { action: self.action(move_id), ..self.narrator.start(state) },
            Offer::Move(taken) => self.narrator.step(taken),
            Offer::Never(_) => unreachable!("that is never an option"),
        }
    }

    /// Returns what one of the options would do.
    pub fn preview(&mut self, move_id: u32) -> RunStep {
        let step: RunStep = self.tell(move_id);
        self.states.last().into_iter().for_each(|present| self.narrator.enter(present));
        step
    }

    /// Makes some moves, each of which is an option in its turn.
    pub fn take(&mut self, moves: &[u32]) -> Vec<RunStep> {
        let take = |&move_id: &u32| {
            let step: RunStep = self.tell(move_id);
            self.states.push(self.narrator.state());
            step
        };
        let steps: Vec<RunStep> = moves.iter().map(take).collect();
        self.look_ahead();
        steps
    }

    /// Takes back so many of the moves that have been made.
    pub fn undo(&mut self, count: usize) {
        self.states.truncate(self.states.len() - count);
        self.look_ahead();
    }

    /// Returns the names of what holds now.
    pub fn states(&self) -> Vec<String> {
        if self.states.is_empty() {
            Vec::new()
        } else {
            [self.narrator.atoms(), self.narrator.own_holdings()].concat()
        }
    }

    /// Says of each channel that is not empty what is in it, from the front.
    pub fn channels(&self) -> Vec<(String, Vec<String>)> {
        let terms = self.theory.kernel.terms();
        let told = |(channel, messages): (&Channel, Vec<Program>)| {
            let name = format!("{} to {}", terms.name(channel.from), terms.name(channel.to));
            (name, messages.into_iter().map(|message| self.narrator.spell(message)).collect())
        };
        self.narrator.channels().into_iter().filter(|_| !self.states.is_empty()).map(told).collect()
    }

    /// Returns the number of messages that a channel can hold here, if that keeps a move from being offered.
    pub fn exhausted_slots(&mut self) -> Option<usize> {
        let wiring = self.theory.wiring.as_ref().filter(|_| !self.states.is_empty())?;
        wiring
            .overflows
            .iter()
            .any(|overflow| self.narrator.holds(overflow.condition))
            .then_some(wiring.slots)
    }

    /// Tells whether a run may properly stop here.
    pub fn is_closed(&mut self) -> bool {
        let has_no_protocol: bool = self.theory.has_agent_blocks() && self.chart.closed.is_none();
        !self.states.is_empty()
            && if has_no_protocol { self.options.is_empty() } else { self.narrator.is_closed() }
    }

    /// Tells whether nobody has to go on, since all that is possible is optional.
    pub fn may_end(&self) -> bool {
        !self.states.is_empty() && self.narrator.may_end()
    }

    /// Returns the invariants and other conditions that fail here, as they were written.
    pub fn broken(&mut self) -> Vec<String> {
        let conditions = self
            .chart
            .conditions
            .iter()
            .filter(|it| !self.states.is_empty() && !self.narrator.holds(it.formula));
        let mut broken: Vec<String> =
            conditions.map(|condition| self.chart.rules[condition.rule].text.clone()).collect();
        broken.dedup();
        broken
    }

    /// Returns the moves from the start to a counterexample's fault, and those of its loop. Returns `None`
    /// if the counterexample is no run of the whole system.
    pub fn route(&mut self, Counterexample { run, account, .. }: &Counterexample) -> Option<[Vec<u32>; 2]> {
        let run = run.as_ref().filter(|_| account.as_ref().is_none_or(|account| !account.is_of_trial))?;
        let first: State = self.system.start(|bit| run.holding.contains(&bit));
        // The run may need more slots than the channels have here.
        let mut stepper = Stepper::new(self.system);
        run.steps.iter().chain(&run.then).chain(&run.repeats).try_fold(first.clone(), |state, step| {
            stepper.enter(&state);
            stepper.after(self.theory.kernel.terms(), &fitted(self.system, &step.taken)).map(State::from)
        })?;
        let mut way: Vec<u32> =
            Vec::from_iter(self.states.is_empty().then(|| self.offer(Offer::Start(first))));
        let mut offer = |step: &RunStep| self.offer(Offer::Move(fitted(self.system, &step.taken)));
        way.extend(run.steps.iter().chain(&run.then).map(&mut offer));
        Some([way, run.repeats.iter().map(offer).collect()])
    }
}
