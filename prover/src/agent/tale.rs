//! Strings the steps of runs, and remarks on them, into an account.

use std::sync::Arc;

use anml_kernel::{Graph, Scene};

use super::narrator::Narrator;
use crate::verdict::{Account, Counterexample, Line, Run, RunStep, Stride};

/// The account of one counterexample, as it is being written.
pub(super) struct Tale<'n, 'a> {
    narrator: &'n Narrator<'a>,
    pub(super) graph: Arc<Graph>,
    pub(super) lines: Vec<Line>,
    /// The first run: up to where the claim fails, what follows, and what then repeats.
    parts: [Vec<RunStep>; 3],
    /// The same run: up to its loop, and that.
    strides: [Vec<Stride>; 2],
    atoms: Vec<String>,
    /// What holds where the claim fails, and at the end of the first run.
    ends: [Vec<String>; 2],
    runs: usize,
    /// Of the present run.
    length: usize,
    state: Box<[u64]>,
    pub(super) is_stuck: bool,
}

impl<'n, 'a> Tale<'n, 'a> {
    pub(super) fn new(narrator: &'n Narrator<'a>, graph: &Arc<Graph>) -> Self {
        let (lines, parts, strides, atoms, ends, state) = Default::default();
        Self {
            narrator,
            graph: Arc::clone(graph),
            lines,
            parts,
            strides,
            atoms,
            ends,
            runs: 0,
            length: 0,
            state,
            is_stuck: false,
        }
    }

    pub(super) fn say(&mut self, sentence: impl Into<String>) {
        self.lines.push(Line::Sentence(sentence.into()));
    }

    /// Tells a run from its start, under `heading` or, if it has no step, under `if_empty`.
    pub(super) fn open(&mut self, run: Vec<Stride>, heading: &str, if_empty: &str) {
        let Some((_, first)) = run.first() else { return };
        let atoms: Vec<String> = self.narrator.atoms(first);
        let has_atoms: bool = self.narrator.system.has_atoms(self.narrator.terms());
        let setting: String = match self.graph.scene() {
            Scene::Protocol | Scene::Responses(_) => String::new(),
            _ if atoms.is_empty() => if has_atoms { ", with no atom true" } else { "" }.to_owned(),
            _ => format!(", with {} true", atoms.join(", ")),
        };
        let company: String = match self.graph.scene() {
            Scene::Alone(block) => format!(" of {} against legal partners", self.narrator.agent(block)),
            _ => String::new(),
        };
        self.say(if run.len() > 1 {
            format!("{heading}{company}{setting}:")
        } else {
            format!("{if_empty}{setting}.")
        });
        (self.runs, self.length) = (self.runs + 1, 0);
        self.tell(run, 0);
        if self.runs == 1 {
            (self.atoms, self.ends[0]) = (atoms, self.narrator.holdings(self.graph.scene(), &self.state));
        }
    }

    /// Goes on with the present run.
    pub(super) fn extend(&mut self, steps: Vec<Stride>, heading: &str, repeats: bool) {
        if !steps.is_empty() {
            self.say(heading);
            self.tell(steps, 1 + usize::from(repeats));
        }
    }

    fn tell(&mut self, steps: Vec<Stride>, part: usize) {
        for stride in steps {
            let event: RunStep = self.narrator.event((self.length > 0).then_some(&self.state), &stride);
            let is_news: bool = self.length > 0 || !event.notes.is_empty();
            self.lines.extend(is_news.then(|| Line::Step(self.length, event.clone())));
            (self.length, self.state) = (self.length + 1, stride.1.clone());
            self.strides[part / 2].extend((self.runs == 1).then_some(stride));
            self.parts[part].extend((self.runs == 1).then_some(event));
        }
        if self.runs == 1 {
            self.ends[1] = self.narrator.protocol_states(&self.state);
        }
    }

    /// Says what holds at the end of the present run, unless that is its start.
    pub(super) fn show_state(&mut self) {
        let holdings: Vec<String> = self.narrator.holdings(self.graph.scene(), &self.state);
        if self.length > 1 && !holdings.is_empty() {
            self.say(format!("At the end: {}", holdings.join(", ")));
        }
    }

    /// For a run of the protocol alone, which has no atoms of its own.
    pub(super) fn set_atoms(&mut self, atoms: Vec<String>) {
        self.atoms = atoms;
    }

    pub(super) fn finish(self) -> Counterexample {
        let ([mut steps, then, repeats], [end, last_states]) = (self.parts, self.ends);
        let start: RunStep = steps.drain(..steps.len().min(1)).next().unwrap_or_default();
        let run: Run = Run { steps, then, repeats, last_states, is_stuck: self.is_stuck, ..Run::default() };
        let deeds: Vec<usize> = self.strides.iter().flatten().filter_map(|stride| stride.0.deed).collect();
        let strides: [Vec<Stride>; 2] =
            if self.graph.scene() == Scene::Whole { self.strides } else { Default::default() };
        let account: Account = Account { atoms: self.atoms, lines: self.lines, start, end, strides, deeds };
        Counterexample { run: Some(run), account: Some(account), ..Counterexample::default() }
    }
}
