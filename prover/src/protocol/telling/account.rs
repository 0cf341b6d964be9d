//! Builds an account from the steps of runs, and from remarks on them.

use anml_elaborate::print::print_formula;
use anml_elaborate::systems::{Company, Scenario, Trial};
use anml_kernel::{Formula, Taken};

use super::narrator::Narrator;
use crate::protocol::failure::Trace;
use crate::verdict::{Account, Counterexample, Line, Run, RunStep};

/// What holds after each move is listed only up to this product of the length of a run and the size of a state.
const MAX_LISTED: usize = 2_000_000;

/// A run has three parts, of which the last two may be empty.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    /// These steps lead from the start to where the claim fails.
    Approach,
    Continuation,
    Loop,
}

/// An account may tell of several runs. Only the first is kept as data too.
pub(super) struct AccountBuilder<'a> {
    /// It stands at the end of the present run.
    pub(super) narrator: Narrator<'a>,
    account: Account,
    pub(super) first_run: Run,
    run_count: usize,
    /// The number of steps in the present run.
    length: usize,
}

impl<'a> AccountBuilder<'a> {
    pub(super) fn new(narrator: Narrator<'a>) -> Self {
        Self {
            narrator,
            account: Account::default(),
            first_run: Run { states: Some(Vec::new()), ..Run::default() },
            run_count: 0,
            length: 0,
        }
    }

    fn scenario(&self) -> Option<&'a Scenario> {
        self.narrator.theory.staging.as_ref().map(|staging| &staging.scenario)
    }

    pub(super) fn say(&mut self, sentence: impl Into<String>) {
        self.account.lines.push(Line::Sentence(sentence.into()));
    }

    pub(super) fn first_state(&self, run: &Trace) -> Box<[u64]> {
        self.narrator.system.start(|bit| run.holding.binary_search(&bit).is_ok())
    }

    /// Tells a run from its start, under `heading` or, if it has no step, under `if_empty`.
    pub(super) fn open(&mut self, run: &Trace, heading: &str, if_empty: Option<&str>) {
        let mut start: RunStep = self.narrator.start(&self.first_state(run));
        let (terms, system, kept) = (self.narrator.terms, self.narrator.system, self.narrator.kept_atoms());
        // An atom that only an axiom reads is no bit, but a run needs a value for it.
        let atoms = run
            .holding
            .iter()
            .filter(|&&atom| terms.is_atom(atom) && (kept.contains(&atom) || !system.has_bit(atom)));
        let atoms: Vec<String> = atoms.map(|&atom: &Formula| print_formula(terms, atom)).collect();
        let atoms: Vec<String> = Vec::from_iter(indexmap::IndexSet::<String>::from_iter(
            self.narrator.atoms().into_iter().chain(atoms),
        ));
        let has_block: bool =
            !matches!(self.scenario(), Some(Scenario::Trial(Trial::Covers | Trial::Competent, _)));
        let setting: String = match atoms[..] {
            _ if !has_block => String::new(),
            [] => if kept.is_empty() { "" } else { ", with no atom true" }.to_owned(),
            _ => format!(", with {} true", atoms.join(", ")),
        };
        let company: String = match self.scenario() {
            Some(&Scenario::Trial(
                Trial::Legal(Company::Alone) | Trial::Answers(Company::Alone) | Trial::Deterministic,
                block,
            )) => {
                format!(
                    " of {} against legal partners",
                    terms.name(self.narrator.theory.cast.blocks[block].agent)
                )
            }
            _ => String::new(),
        };
        self.say(match if_empty.filter(|_| run.moves.is_empty()) {
            Some(if_empty) => format!("{if_empty}{setting}."),
            None => format!("{heading}{company}{setting}:"),
        });
        start.notes.retain(|_| has_block);
        self.account.lines.extend((!start.notes.is_empty()).then(|| Line::Step(0, start.clone())));
        self.run_count += 1;
        self.length = 0;
        self.tell(&run.moves, Part::Approach);
        if self.run_count == 1 {
            self.first_run.holding.clone_from(&run.holding);
            (self.account.atoms, self.account.start, self.account.end) =
                (atoms, start, self.narrator.holdings());
        }
    }

    /// Goes on with the present run.
    pub(super) fn extend(&mut self, moves: &[Taken], heading: &str, part: Part) {
        if !moves.is_empty() {
            self.say(heading);
            self.tell(moves, part);
        }
    }

    fn tell(&mut self, moves: &[Taken], part: Part) {
        let size: usize = self.narrator.chart.states.len() + self.narrator.system.bits().len();
        if (self.length + moves.len()) * size > MAX_LISTED && self.run_count == 1 {
            self.first_run.states = None;
        }
        let mut states = self.first_run.states.as_mut().filter(|_| self.run_count == 1);
        let step = |taken: &Taken| {
            let step: RunStep = self.narrator.step(taken);
            states.iter_mut().for_each(|states| states.push(self.narrator.holdings()));
            step
        };
        let steps: Vec<RunStep> = moves.iter().map(step).collect();
        steps.iter().for_each(|step| self.add_step(step.clone()));
        if self.run_count == 1 {
            let Run { steps: approach, then, repeats, .. } = &mut self.first_run;
            *[approach, then, repeats][part as usize] = steps;
            (self.first_run.last_states, self.first_run.last_values) =
                (self.narrator.states(), self.narrator.values());
            self.first_run.last_in_flight =
                self.narrator.in_flight().iter().map(|&it| self.narrator.spell(it)).collect();
        }
    }

    pub(super) fn add_step(&mut self, step: RunStep) {
        self.length += 1;
        self.account.lines.push(Line::Step(self.length, step));
    }

    /// Says what holds at the end of the present run, unless that is its start.
    pub(super) fn show(&mut self, holdings: &[String]) {
        if self.length > 0 && !holdings.is_empty() {
            self.say(format!("At the end: {}", holdings.join(", ")));
        }
    }

    pub(super) fn say_stuck(&mut self) {
        self.first_run.is_stuck |= self.run_count == 1;
        self.say("No step is possible there.");
    }

    pub(super) fn into_lines(self) -> Vec<Line> {
        self.account.lines
    }

    pub(super) fn finish(mut self) -> Counterexample {
        self.account.is_of_trial = !matches!(self.scenario(), None | Some(Scenario::Whole(_)));
        Counterexample { run: Some(self.first_run), account: Some(self.account), ..Counterexample::default() }
    }
}
