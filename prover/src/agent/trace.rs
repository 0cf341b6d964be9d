//! Builds an account from the steps of runs, and from remarks on them.

use std::sync::Arc;

use anml_kernel::{Graph, Scenario};

use super::narrator::Narrator;
use crate::verdict::{Account, Counterexample, Line, Run, RunStep, TraceStep};

/// A run has three parts, of which the last two may be empty.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    /// These steps lead from the start to where the claim fails.
    Approach,
    Continuation,
    Loop,
}

/// An account may tell of several runs. Only the first is kept as data too.
pub(super) struct TraceBuilder<'n, 'a> {
    narrator: &'n Narrator<'a>,
    pub(super) graph: Arc<Graph>,
    account: Account,
    first_run: Run,
    run_count: usize,
    /// The present run has this many events, and has reached `state`.
    length: usize,
    state: Box<[u64]>,
}

impl<'n, 'a> TraceBuilder<'n, 'a> {
    pub(super) fn new(narrator: &'n Narrator<'a>, graph: &Arc<Graph>) -> Self {
        Self {
            narrator,
            graph: Arc::clone(graph),
            account: Account::default(),
            first_run: Run::default(),
            run_count: 0,
            length: 0,
            state: Box::default(),
        }
    }

    pub(super) fn say(&mut self, sentence: impl Into<String>) {
        self.account.lines.push(Line::Sentence(sentence.into()));
    }

    /// Tells a run from its start, under `heading` or, if it has no step, under `if_empty`.
    pub(super) fn open(&mut self, run: Vec<TraceStep>, heading: &str, if_empty: &str) {
        let Some(first) = run.first() else { return };
        let atoms = self.narrator.atoms(&first.state);
        let has_atoms = self.narrator.system.has_atoms(self.narrator.terms());
        let setting = match self.graph.scenario() {
            Scenario::Protocol | Scenario::Responses(_) => String::new(),
            _ if atoms.is_empty() => if has_atoms { ", with no atom true" } else { "" }.to_owned(),
            _ => format!(", with {} true", atoms.join(", ")),
        };
        let company = match self.graph.scenario() {
            Scenario::Alone(block) => format!(" of {} against legal partners", self.narrator.agent(block)),
            _ => String::new(),
        };
        self.say(if run.len() > 1 {
            format!("{heading}{company}{setting}:")
        } else {
            format!("{if_empty}{setting}.")
        });
        self.run_count += 1;
        self.length = 0;
        self.tell(run, Part::Approach);
        if self.run_count == 1 {
            self.account.atoms = atoms;
            self.account.end = self.narrator.holdings(self.graph.scenario(), &self.state);
        }
    }

    /// Goes on with the present run.
    pub(super) fn extend(&mut self, steps: Vec<TraceStep>, heading: &str, part: Part) {
        if !steps.is_empty() {
            self.say(heading);
            self.tell(steps, part);
        }
    }

    fn tell(&mut self, steps: Vec<TraceStep>, part: Part) {
        for step in steps {
            let description = self.narrator.describe((self.length > 0).then_some(&self.state), &step);
            if self.length > 0 || !description.notes.is_empty() {
                self.account.lines.push(Line::Step(self.length, description.clone()));
            }
            self.state.clone_from(&step.state);
            if self.run_count == 1 {
                self.keep(step, description, part);
            }
            self.length += 1;
        }
        if self.run_count == 1 {
            self.first_run.last_states = self.narrator.protocol_states(&self.state);
        }
    }

    fn keep(&mut self, step: TraceStep, description: RunStep, part: Part) {
        match part {
            _ if self.length == 0 => self.account.start = description,
            Part::Approach => self.first_run.steps.push(description),
            Part::Continuation => self.first_run.then.push(description),
            Part::Loop => self.first_run.repeats.push(description),
        }
        self.account.actions.extend(step.event.action);
        match part {
            _ if self.graph.scenario() != Scenario::Whole => {}
            Part::Approach | Part::Continuation => self.account.run.push(step),
            Part::Loop => self.account.repeats.push(step),
        }
    }

    /// Says what holds at the end of the present run, unless that is its start.
    pub(super) fn show_state(&mut self) {
        let holdings = self.narrator.holdings(self.graph.scenario(), &self.state);
        if self.length > 1 && !holdings.is_empty() {
            self.say(format!("At the end: {}", holdings.join(", ")));
        }
    }

    pub(super) fn say_stuck(&mut self) {
        self.first_run.is_stuck = true;
        self.say("No step is possible there.");
    }

    /// A run of the protocol alone has no atoms of its own, so its caller supplies them.
    pub(super) fn set_atoms(&mut self, atoms: Vec<String>) {
        self.account.atoms = atoms;
    }

    pub(super) fn into_lines(self) -> Vec<Line> {
        self.account.lines
    }

    pub(super) fn finish(self) -> Counterexample {
        Counterexample { run: Some(self.first_run), account: Some(self.account), ..Counterexample::default() }
    }
}
