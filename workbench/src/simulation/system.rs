//! Walks a system step by step.

use std::ops::Range;

use anml_elaborate::Theory;
use anml_kernel::{Event, Scenario};
use anml_prover::agent::Narrator;
use anml_prover::{Account, Counterexample, RunStep, TraceStep};

use super::Simulation;

/// Each atom doubles the ways to start.
const MAX_OPTIONS: usize = 1024;

/// Each receiver with two enabled commands doubles the ways of a step, even if they all end alike.
const MAX_TRIES: usize = 100_000;

/// The first numbers are the system's actions, which stand for themselves. Each later one is a step
/// that has been offered.
pub(crate) struct Animation<'a> {
    narrator: Narrator<'a>,
    offered: Vec<TraceStep>,
    /// The states so far. Before the first, the options are the ways to start.
    states: Vec<Box<[u64]>>,
    /// If there is only one way to start, it is taken at once, and never back.
    fixed: usize,
    options: Vec<u32>,
}

impl<'a> Animation<'a> {
    pub(crate) fn new(theory: &'a Theory) -> Option<Self> {
        let narrator = Narrator::new(theory, &|| false).ok()?;
        let mut animation =
            Self { narrator, offered: Vec::new(), states: Vec::new(), fixed: 0, options: Vec::new() };
        animation.look_ahead();
        if let [only] = animation.options[..] {
            animation.take(only);
            animation.fixed = 1;
        }
        Some(animation)
    }

    fn actions(&self) -> usize {
        self.narrator.system.agents().actions.len()
    }

    fn offer(&mut self, step: TraceStep) -> u32 {
        self.offered.push(step);
        (self.actions() + self.offered.len() - 1) as u32
    }

    fn present(&self) -> Option<&[u64]> {
        self.states.last().map(|state| &state[..])
    }

    fn look_ahead(&mut self) {
        let mut found: Vec<TraceStep> = Vec::new();
        let mut tries: usize = 0;
        let mut visit = |event: &Event, next: &[u64]| {
            let is_new =
                found.iter().all(|known| known.event.action != event.action || *known.state != *next);
            found.extend(is_new.then(|| TraceStep { event: event.clone(), state: next.into() }));
            tries += 1;
            Ok(found.len() >= MAX_OPTIONS || tries >= MAX_TRIES)
        };
        let listed = self
            .narrator
            .stepper(Scenario::Whole)
            .and_then(|mut stepper| stepper.events(self.present(), &|| false, &mut visit));
        listed.expect("the atoms are settled, and nothing interrupts this");
        self.options = found.into_iter().map(|step| self.offer(step)).collect();
    }
}

impl Simulation for Animation<'_> {
    fn options(&self) -> Vec<u32> {
        self.options.clone()
    }

    fn all_moves(&self) -> Range<u32> {
        0..(self.actions() + self.offered.len()) as u32
    }

    fn action(&self, move_id: u32) -> String {
        match (move_id as usize).checked_sub(self.actions()).map(|at| &self.offered[at]) {
            None => self.narrator.action(move_id as usize),
            Some(TraceStep { event: Event { action: Some(action), .. }, .. }) => {
                self.narrator.action(*action)
            }
            Some(TraceStep { state: start, .. }) => match self.narrator.atoms(start).join(", ") {
                atoms if atoms.is_empty() => "start".to_owned(),
                atoms => format!("start with {atoms}"),
            },
        }
    }

    fn obstacles(&self, _: u32) -> Result<Vec<String>, &'static str> {
        Err("a step is a due reply, an enabled `when` command, or a legal move of an agent without a block")
    }

    fn preview(&self, move_id: u32) -> RunStep {
        let step: RunStep =
            self.narrator.describe(self.present(), &self.offered[move_id as usize - self.actions()]);
        RunStep { move_id, action: self.action(move_id), ..step }
    }

    fn take(&mut self, move_id: u32) -> RunStep {
        let step: RunStep = self.preview(move_id);
        self.states.push(self.offered[move_id as usize - self.actions()].state.clone());
        self.look_ahead();
        step
    }

    fn undo(&mut self) {
        self.states.truncate(self.states.len().saturating_sub(1).max(self.fixed));
        self.look_ahead();
    }

    fn states(&self) -> Vec<String> {
        self.present().map_or(Vec::new(), |state| {
            [self.narrator.atoms(state), self.narrator.holdings(Scenario::Whole, state)].concat()
        })
    }

    fn is_closed(&self) -> bool {
        let has_protocol = self.narrator.system.agents().closed.is_some();
        self.present().is_some_and(|state| {
            if has_protocol { self.narrator.is_closed(state) } else { self.options.is_empty() }
        })
    }

    fn broken(&self) -> Vec<String> {
        Vec::new()
    }

    fn route(&mut self, counterexample: &Counterexample) -> Option<[Vec<u32>; 2]> {
        let Account { run, repeats, .. } =
            counterexample.account.as_ref().filter(|account| !account.run.is_empty())?;
        Some(
            [&run[self.fixed..], repeats]
                .map(|steps| steps.iter().map(|step| self.offer(step.clone())).collect()),
        )
    }
}
