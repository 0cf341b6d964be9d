//! Names the races in a run: which message crossed or overtook which, was lost, came twice, or waits unreceived.

use std::cmp::Reverse;

use anml_elaborate::network::{Delivered, Delivery, Network, Order, Wiring};
use anml_elaborate::statechart::{State, StateArgument};
use anml_elaborate::variables::{Kind, Variable};
use anml_kernel::{Formula, Move, Program, Symbol};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

use super::account::AccountBuilder;
use super::diagnosis::listed;
use super::narrator::Narrator;
use super::traffic::letters;
use crate::verdict::{Fate, Letter, Run, RunStep};

/// So many races of each kind are told, the latest first.
const MAX_OF_A_KIND: usize = 2;
/// They are looked for among so many of the last letters.
const MAX_COMPARED: usize = 500;
/// So many of the last receipts may have come too late.
const MAX_LATE: usize = 20;

struct Reporter<'n, 'a> {
    narrator: &'n mut Narrator<'a>,
    wiring: &'a Wiring,
    network: &'a Network,
    first: Box<[u64]>,
    steps: Vec<RunStep>,
    letters: Vec<Letter>,
    lines: Vec<String>,
}

/// Tells of the first run of an account, at whose end its narrator stands and is left. If the run `is_hung`, this also
/// says what each agent waits for.
pub(super) fn lines(account: &mut AccountBuilder<'_>, is_hung: bool) -> Vec<String> {
    let Some(wiring) = &account.narrator.theory.wiring else { return Vec::new() };
    let Run { holding, steps, then, repeats, .. } = &account.first_run;
    let loop_start: Option<usize> = (!repeats.is_empty()).then_some(steps.len() + then.len());
    let steps: Vec<RunStep> = [&steps[..], then, repeats].concat();
    let first: Box<[u64]> = account.narrator.system.start(|bit| holding.contains(&bit));
    let (network, end): (&Network, Box<[u64]>) = (wiring.network(), account.narrator.state());
    let letters: Vec<Letter> = letters(network, &steps);
    let mut reporter = Reporter {
        narrator: &mut account.narrator,
        wiring,
        network,
        first,
        steps,
        letters,
        lines: Vec::new(),
    };
    reporter.overtakings();
    reporter.crossings();
    reporter.duplicates();
    reporter.losses();
    // These are common in runs that have no fault.
    for tell in [Reporter::late_arrival, Reporter::repetitions] {
        if reporter.lines.is_empty() {
            tell(&mut reporter);
        }
    }
    reporter.go_to(reporter.steps.len());
    match loop_start {
        Some(loop_start) => reporter.left_out_of_loop(loop_start),
        None => reporter.unreceived(),
    }
    if is_hung {
        reporter.awaited();
    }
    let Reporter { letters, lines, .. } = reporter;
    account.narrator.enter(&end);
    (account.first_run.letters, account.first_run.races) = (letters, lines.clone());
    lines
}

impl<'a> Reporter<'_, 'a> {
    fn name(&self, agent: Symbol) -> &'a str {
        self.narrator.terms.name(agent)
    }

    fn quote(&self, action: Program) -> String {
        format!("`{}`", self.narrator.spell(action))
    }

    /// Names a letter that has a part in the fault.
    fn blame(&mut self, letter: usize) -> String {
        self.letters[letter].is_blamed = true;
        self.quote(self.letters[letter].message)
    }

    /// Likewise, with the step that sends it.
    fn blame_step(&mut self, letter: usize) -> String {
        format!("{} (step {})", self.blame(letter), self.letters[letter].sent + 1)
    }

    /// Stands the narrator before a step.
    fn go_to(&mut self, step: usize) {
        self.narrator.enter(&self.first);
        self.steps[..step].iter().for_each(|step| self.narrator.simulator.take(&step.taken));
    }

    /// Says in which of its own states the receiver of a letter is, but for those about third parties.
    fn situation(&mut self, letter: usize) -> String {
        let Letter { from, to, .. } = self.letters[letter];
        let (terms, system, chart) = (self.narrator.terms, self.narrator.system, self.narrator.chart);
        let is_own =
            |it: &&Move| terms.as_action(it.action).is_some_and(|action| action.performer == Some(to));
        let writes = system.moves().iter().filter(is_own).flat_map(|own| &own.writes);
        let written: FxHashSet<Formula> = writes.map(|write| write.bit).collect();
        let is_party = |argument: &StateArgument| match argument {
            StateArgument::Agent(agent) => [from, to].iter().any(|&party| terms.name(party) == agent),
            _ => true,
        };
        let is_told = |state: &&State| {
            state.atom == state.formula
                && state.arguments.iter().all(is_party)
                && terms.atoms([state.formula]).iter().all(|bit| written.contains(bit))
        };
        let states = chart.states.iter().filter(is_told).filter(|state| self.narrator.holds(state.formula));
        let states: Vec<String> = states.map(|state| format!("`{}`", state.name)).collect();
        let is_set = |variable: &&Variable| variable.number.bits.iter().any(|bit| written.contains(bit));
        let value = |variable: &Variable| match variable.kind {
            Kind::Boolean => format!(
                "`{}{}`",
                if self.narrator.is_set(variable.number.bits[0]) { "" } else { "!" },
                variable.name
            ),
            _ => format!("`{}`", self.narrator.setting(variable)),
        };
        let values: Vec<String> = self.narrator.variables().filter(is_set).map(value).collect();
        match (states.is_empty(), values.is_empty()) {
            (true, true) if written.iter().any(|&bit| system.get(&self.first, bit) == Some(true)) => {
                "in none of its states".to_owned()
            }
            (true, true) => "in its first state".to_owned(),
            (true, false) => format!("in a state with {}", listed(&values)),
            (false, true) => format!("in {}", listed(&states)),
            (false, false) => format!("in {}, with {}", listed(&states), listed(&values)),
        }
    }

    /// Says how a letter was received, if it was.
    fn reception(&mut self, letter: usize) -> Option<String> {
        let Letter { fate: Fate::Received(step), to, .. } = self.letters[letter] else { return None };
        self.go_to(step);
        let verb: &str =
            if self.narrator.is_drop(self.steps[step].taken.move_id) { "dropped" } else { "received" };
        Some(format!("{} {verb} it in step {}, {}", self.name(to), step + 1, self.situation(letter)))
    }

    /// Lists a few pairs of a later letter and an earlier one. Those that are still in flight come first, and no
    /// message is named twice.
    fn pairs(&self, is_wanted: impl Fn(&Letter, &Letter) -> bool) -> Vec<[usize; 2]> {
        let first: usize = self.letters.len().saturating_sub(MAX_COMPARED);
        let all = (first..self.letters.len())
            .rev()
            .flat_map(|later| (first..later).rev().map(move |it| [later, it]));
        let mut pairs: Vec<[usize; 2]> =
            all.filter(|&[one, other]| is_wanted(&self.letters[one], &self.letters[other])).collect();
        pairs.sort_by_key(|pair| pair.iter().all(|&letter| self.letters[letter].fate != Fate::InFlight));
        let mut named: FxHashSet<Program> =
            self.letters.iter().filter(|it| it.is_blamed).map(|it| it.message).collect();
        pairs.retain(|pair| {
            let messages: [Program; 2] = pair.map(|letter| self.letters[letter].message);
            let is_new: bool = !messages.iter().any(|message| named.contains(message));
            named.extend(messages.into_iter().filter(|_| is_new));
            is_new
        });
        pairs.truncate(MAX_OF_A_KIND);
        pairs
    }

    fn crossings(&mut self) {
        for [later, earlier] in self.pairs(Letter::crosses) {
            let [one, other]: [String; 2] = [earlier, later].map(|it| self.blame_step(it));
            self.lines.push(format!("{one} crossed {other}: each was sent before the other arrived."));
        }
    }

    fn overtakings(&mut self) {
        for [later, earlier] in self.pairs(|later, earlier| later.overtakes(earlier, &self.letters)) {
            let [one, other]: [String; 2] = [later, earlier].map(|it| self.blame_step(it));
            let reception: String = self.reception(later).unwrap_or_default();
            self.lines.push(format!("{one} overtook {other}: {reception}."));
        }
    }

    /// Lists the last few letters that are wanted, each of another message.
    fn latest(&self, is_wanted: impl Fn(&Letter) -> bool) -> Vec<usize> {
        let mut named: FxHashSet<Program> = FxHashSet::default();
        let wanted = (0..self.letters.len()).rev().filter(|&at| is_wanted(&self.letters[at]));
        wanted.filter(|&at| named.insert(self.letters[at].message)).take(MAX_OF_A_KIND).collect()
    }

    fn duplicates(&mut self) {
        for letter in self.latest(|letter| letter.is_duplicate && !letter.is_lost()) {
            let (name, step): (String, usize) = (self.blame(letter), self.letters[letter].sent + 1);
            let line: String = match self.reception(letter) {
                Some(reception) => format!("{name} came twice: {reception}."),
                None => format!("{name} comes twice: it was duplicated in step {step}."),
            };
            self.lines.push(line);
        }
    }

    fn losses(&mut self) {
        for letter in self.latest(Letter::is_lost) {
            let (name, Letter { to, .. }) = (self.blame(letter), self.letters[letter].clone());
            self.lines.push(format!(
                "{name} was lost on its way to {}, in step {}.",
                self.name(to),
                self.letters[letter].end() + 1
            ));
        }
    }

    /// A message may also race with a move that sends nothing back: one of its receiver, of which its sender has not
    /// heard, or one of the environment.
    fn late_arrival(&mut self) {
        let is_rival = |letter: &Letter, at: usize| {
            let action: Program = self.steps[at].program.expect("a move has an action");
            match self.narrator.terms.as_action(action).and_then(|it| it.performer) {
                None => at > letter.sent,
                Some(agent) if agent != letter.to || self.network.delivered(action).is_some() => false,
                Some(agent) => !letter.follows(agent, at, &self.letters),
            }
        };
        let mut last: Vec<usize> = (0..self.letters.len()).rev().take(MAX_COMPARED).collect();
        last.retain(|&at| matches!(self.letters[at].fate, Fate::Received(_)));
        last.sort_by_key(|&at| Reverse(self.letters[at].end()));
        let rival = |at: usize| {
            (0..self.letters[at].end()).rev().take(MAX_COMPARED).find(|&it| is_rival(&self.letters[at], it))
        };
        if let Some((letter, rival)) = last.into_iter().take(MAX_LATE).find_map(|at| Some((at, rival(at)?))) {
            let (name, reception): (String, String) =
                (self.blame_step(letter), self.reception(letter).unwrap_or_default());
            let rival = format!("`{}` (step {})", self.steps[rival].action, rival + 1);
            self.lines.push(format!("{name} raced with {rival}, and came too late: {reception}."));
        }
    }

    fn repetitions(&mut self) {
        for [later, earlier] in self.pairs(|later, earlier| later.repeats(earlier, &self.letters)) {
            let ([one, other], name) =
                ([earlier, later].map(|it| self.letters[it].sent + 1), self.blame(later));
            let reception: String = self.reception(later).unwrap_or_default();
            self.lines.push(format!(
                "{name} came twice, since it was sent in steps {one} and {other}: {reception}."
            ));
        }
    }

    /// Lists the letters in flight that are next in their channels, each with how many are behind it.
    fn next_in_line(&self) -> Vec<(usize, usize)> {
        let mut found: Vec<(usize, usize)> = Vec::new();
        for (channel, messages) in self.narrator.channels() {
            let is_queue: bool = channel.link.order == Order::Fifo;
            let next: IndexSet<Program> =
                messages.iter().copied().take(if is_queue { 1 } else { usize::MAX }).collect();
            for message in next {
                let is_it =
                    |it: &Letter| (it.message, it.to, it.fate) == (message, channel.to, Fate::InFlight);
                found.extend(
                    self.letters
                        .iter()
                        .position(is_it)
                        .map(|at| (at, if is_queue { messages.len() - 1 } else { 0 })),
                );
            }
        }
        found
    }

    fn unreceived(&mut self) {
        let possible = self
            .narrator
            .simulator
            .possible_moves()
            .filter_map(|it| self.network.delivered(self.narrator.action_of(it)));
        let receivable: FxHashSet<(Program, Symbol)> = possible
            .filter(|it| it.delivery == Delivery::Receive)
            .map(|it| (it.message, it.receiver))
            .collect();
        let mut waiting: Vec<(usize, usize)> = self.next_in_line();
        waiting.retain(|&(at, _)| !receivable.contains(&(self.letters[at].message, self.letters[at].to)));
        for &(letter, behind) in waiting.iter().take(MAX_OF_A_KIND) {
            let (name, agent): (String, &str) = (self.blame(letter), self.name(self.letters[letter].to));
            let behind: String = match behind {
                0 => String::new(),
                1 => " One more message waits behind it.".to_owned(),
                _ => format!(" {behind} more messages wait behind it."),
            };
            let situation: String = self.situation(letter);
            self.lines.push(format!(
                "{name} waits unreceived: {agent} is {situation}, and does not receive it there.{behind}"
            ));
        }
        let more: usize = waiting.len().saturating_sub(MAX_OF_A_KIND);
        self.lines.extend((more > 0).then(|| format!("Other messages that wait unreceived: {more}.")));
    }

    fn left_out_of_loop(&mut self, loop_start: usize) {
        let is_served = |waiting: &Letter| {
            let is_taken = |it: &Letter| it.fate != Fate::InFlight && it.end() >= loop_start;
            self.letters.iter().any(|it| (it.from, it.to) == (waiting.from, waiting.to) && is_taken(it))
        };
        let left = self.next_in_line().into_iter().filter(|&(at, _)| !is_served(&self.letters[at]));
        for (letter, _) in Vec::from_iter(left.take(MAX_OF_A_KIND)) {
            let (name, agent): (String, &str) = (self.blame(letter), self.name(self.letters[letter].to));
            let situation: String = self.situation(letter);
            self.lines.push(format!(
                "{name} waits unreceived all through that loop, which starts where {agent} is {situation}."
            ));
        }
    }

    /// Says which moves only the channels hold back.
    fn awaited(&mut self) {
        let mut awaited: IndexMap<Symbol, IndexSet<String>> = IndexMap::new();
        let mut blocked: IndexSet<String> = IndexSet::new();
        for (move_id, Move { action, .. }) in (0..).zip(self.narrator.system.moves()) {
            if self.narrator.simulator.is_possible(move_id)
                || !self.narrator.holds(self.wiring.own_guard(move_id))
            {
                continue;
            }
            match self.network.delivered(*action) {
                // A receipt that changes nothing is no way on, and one that is always welcome is no wait.
                Some(Delivered { delivery: Delivery::Receive, receiver, message })
                    if self.wiring.has_own_effect(move_id)
                        && self.wiring.own_guard(move_id) != Formula::TRUE =>
                {
                    awaited.entry(receiver).or_default().insert(self.quote(message));
                }
                Some(_) => {}
                None => _ = blocked.insert(self.quote(*action)),
            }
        }
        for (agent, messages) in awaited.into_iter().take(2 * MAX_OF_A_KIND) {
            self.lines.push(format!(
                "{} waits for {}.",
                self.name(agent),
                listed(&Vec::from_iter(messages)).replace("` and `", "` or `")
            ));
        }
        self.lines.extend(
            (!blocked.is_empty())
                .then(|| format!("There is no room to send {}.", listed(&Vec::from_iter(blocked)))),
        );
    }
}
