//! A run over a network as a sequence diagram, in which a message arrives later than it leaves.

use anml_elaborate::Theory;
use anml_elaborate::print::{print_argument, print_program};
use anml_kernel::{Program, Symbol, Terms};
use anml_prover::{Counterexample, Fate, Letter, Line, Run, RunStep};
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Arrival, Event, Frame, Sequence};

/// With more agents than this, only those in the races and the first to move get lanes.
const MAX_LANES: usize = 6;
/// A note names no more of the changes that a step makes.
const MAX_CHANGES: usize = 3;

struct Drawing<'a> {
    theory: &'a Theory,
    terms: &'a Terms,
    letters: &'a [Letter],
    lanes: IndexSet<Symbol>,
    derived: FxHashSet<&'a str>,
    /// Each letter that is drawn, by its position in the run, with its number in the picture.
    numbers: FxHashMap<usize, usize>,
    events: Vec<Event>,
}

/// `run` has letters. If it shows a fault, it is that of `found`.
pub fn traffic_run(theory: &Theory, run: &Run, found: Option<&Counterexample>) -> Sequence {
    let terms: &Terms = theory.kernel.terms();
    let steps: Vec<&RunStep> = run.steps.iter().chain(&run.then).chain(&run.repeats).collect();
    let endings: FxHashMap<usize, usize> = (run.letters.iter().enumerate())
        .filter_map(|(at, it)| {
            if let Fate::Received(step) | Fate::Lost(step) = it.fate { Some((step, at)) } else { None }
        })
        .collect();
    // A receipt of the roles is no action of the theory's own.
    let performer = |(at, step): (usize, &&RunStep)| match endings.get(&at) {
        Some(&letter) => Some(run.letters[letter].to),
        None => terms.as_action(step.program?)?.performer,
    };
    let blamed =
        run.letters.iter().filter(|letter| letter.is_blamed).flat_map(|letter| [letter.from, letter.to]);
    let others =
        steps.iter().enumerate().filter_map(performer).chain(run.letters.iter().map(|letter| letter.to));
    let mut lanes: IndexSet<Symbol> = blamed.chain(others).collect();
    let left_out: usize = lanes.split_off(MAX_LANES.min(lanes.len())).len();
    lanes.sort_by_cached_key(|&agent| theory.agents.iter().position(|it| it == terms.name(agent)));
    let derived = theory.statechart.iter().flat_map(|chart| &chart.states).filter(|it| it.atom != it.formula);
    let (derived, numbers, events) =
        (derived.map(|state| &*state.name).collect(), FxHashMap::default(), Vec::new());
    let mut drawing = Drawing { theory, terms, letters: &run.letters, lanes, derived, numbers, events };
    drawing.note((left_out > 0).then(|| format!("The moves of {left_out} more agents are left out.")), false);
    for (at, step) in steps.iter().enumerate() {
        if at == run.steps.len() + run.then.len() {
            drawing.events.push(Event::Begin(Frame::Loop, "for ever".to_owned()));
        }
        drawing.events.push(Event::Step(at + 1));
        match endings.get(&at) {
            Some(&letter) => drawing.end(letter, Some(step)),
            None => drawing.step(at, step),
        }
    }
    drawing.events.extend((!run.repeats.is_empty()).then_some(Event::End));
    drawing.events.push(Event::Step(steps.len() + 1));
    (0..run.letters.len())
        .filter(|&at| run.letters[at].fate == Fate::InFlight)
        .for_each(|at| drawing.end(at, None));
    drawing.note(found.into_iter().flat_map(|found| conclusion(run, found)), true);
    Sequence {
        lanes: drawing.lanes.iter().map(|&agent| terms.name(agent).to_owned()).collect(),
        events: drawing.events,
        notes: Vec::new(),
    }
}

/// The sentences about the races, or else the last that is said.
fn conclusion(run: &Run, found: &Counterexample) -> Vec<String> {
    let told = found.account.iter().flat_map(|account| &account.lines);
    let last = told
        .filter_map(|line| if let Line::Sentence(text) = line { Some(text.clone()) } else { None })
        .next_back();
    let lines: Vec<String> = match &run.races[..] {
        [] => vec![last.unwrap_or_else(|| "The claim fails in this run.".to_owned())],
        races => races.to_vec(),
    };
    lines.into_iter().map(|line| line.replace('`', "")).collect()
}

impl Drawing<'_> {
    fn note(&mut self, lines: impl IntoIterator<Item = String>, is_fault: bool) {
        let lines: Vec<String> = lines.into_iter().collect();
        self.events.extend((!lines.is_empty()).then_some(Event::Note { lane: None, lines, is_fault }));
    }

    /// A message without the parties that its arrow shows.
    fn caption(&self, message: Program) -> String {
        let action = self.terms.as_action(message).expect("a message is an action");
        let content: Vec<String> =
            action.arguments.iter().skip(1).map(|&it| print_argument(self.terms, it)).collect();
        let name: &str = self.terms.name(action.name);
        if content.is_empty() { name.to_owned() } else { format!("{name}({})", content.join(", ")) }
    }

    fn changes(&self, step: &RunStep) -> Option<String> {
        let entered = step.entered.iter().filter(|name| !self.derived.contains(name.as_str()));
        let mut changes: Vec<&str> = entered.chain(&step.notes).map(String::as_str).collect();
        if changes.len() > MAX_CHANGES {
            changes.splice(MAX_CHANGES - 1.., ["…"]);
        }
        (!changes.is_empty()).then(|| changes.join(", "))
    }

    /// Draws a step that takes nothing out of a channel.
    fn step(&mut self, at: usize, step: &RunStep) {
        let first: usize = self.letters.partition_point(|letter| letter.sent < at);
        let sent: Vec<usize> =
            (first..self.letters.len()).take_while(|&it| self.letters[it].sent == at).collect();
        let changes: Option<String> = self.changes(step).map(|changes| format!("/ {changes}"));
        let Some(&Letter { message, from, is_duplicate, .. }) = sent.first().map(|&it| &self.letters[it])
        else {
            let action: Program = step.program.expect("a move has an action");
            let lane =
                self.theory.cast.actions[&action].performer.map(|agent| self.lanes.get_index_of(&agent));
            let lines: Vec<String> = [format!("{}. {}", at + 1, print_program(self.terms, action))]
                .into_iter()
                .chain(changes)
                .collect();
            return self.events.extend((lane != Some(None)).then(|| Event::Note {
                lane: lane.flatten(),
                lines,
                is_fault: false,
            }));
        };
        let Some(from) = self.lanes.get_index_of(&from) else { return };
        let (first, mut to): (usize, Vec<usize>) = (self.numbers.len(), Vec::new());
        for &letter in &sent {
            if let Some(lane) = self.lanes.get_index_of(&self.letters[letter].to) {
                self.numbers.insert(letter, first + to.len());
                to.push(lane);
            }
        }
        let caption =
            format!("{}. {}{}", at + 1, self.caption(message), if is_duplicate { ", once more" } else { "" });
        let (lines, is_fault) = (
            [caption].into_iter().chain(changes).collect(),
            sent.iter().any(|&it| self.letters[it].is_blamed),
        );
        self.events.extend((!to.is_empty()).then_some(Event::Sent {
            first,
            from,
            to,
            lines,
            is_duplicate,
            is_fault,
        }));
    }

    /// Draws where a letter ends, by a step or with the run.
    fn end(&mut self, letter: usize, step: Option<&RunStep>) {
        let Some(&number) = self.numbers.get(&letter) else { return };
        let Letter { to, fate, is_blamed, .. } = self.letters[letter];
        let (arrival, label): (Arrival, String) = match fate {
            Fate::Received(at) => (Arrival::Received, format!("{}.", at + 1)),
            Fate::Lost(at) => (Arrival::Lost, format!("{}. lost", at + 1)),
            Fate::InFlight => (Arrival::InFlight, "not received".to_owned()),
        };
        let changes: Option<String> = step.and_then(|step| self.changes(step));
        let lines: Vec<String> = vec![changes.map_or(label.clone(), |changes| format!("{label} {changes}"))];
        let lane: usize = self.lanes.get_index_of(&to).expect("the letter is drawn");
        self.events.push(Event::Ended { letter: number, lane, arrival, lines, is_fault: is_blamed });
    }
}
