//! The dialogue of `simulate`. It does no I/O, so a terminal, a pipe or the REPL can drive it.

use anml_elaborate::Theory;
use anml_elaborate::hazard::Moment;
use anml_prover::{Counterexample, Limits, RunStep};
use anml_syntax::{nearest, normalise};

use super::run::Simulation;
use crate::phrases::listed;
use crate::refusal::Refusal;
use crate::report::columns::aligned;
use crate::report::counterexample::changes;
use crate::status::{Status, status_without_verdict};

/// After a move, no more options than this are shown.
const MAX_SHOWN: usize = 20;

const COMMANDS: [[&str; 3]; 11] = [
    ["NUMBER", "", "Take the move with that number"],
    [
        "MOVE",
        "",
        "Take a move by its name, such as c1.propose(M), or by a part that tells it apart, such as c1.propose",
    ],
    ["take", " MOVE", "The same, for a move that is named like a command"],
    ["back", " [N]", "Take back the last move, or the last N"],
    ["forward", " [N]", "Make those moves again"],
    ["restart", "", "Go back to the start"],
    ["moves", "", "List all the possible moves"],
    ["states", "", "List all the states that hold, and what is in the channels"],
    ["run", "", "List the moves so far"],
    ["help", "", "Print this"],
    ["quit", "", "Stop"],
];

pub enum Reply {
    Lines(Vec<String>),
    /// Nothing has changed. The status is `Failed` for a move that the protocol does not allow here.
    Error(Refusal),
    Quit,
}

fn misunderstood<T>(message: String, help: impl Into<String>) -> Result<T, Refusal> {
    Err(Refusal::new(message, help))
}

pub struct Walk<'a> {
    simulation: Simulation<'a>,
    taken: Vec<RunStep>,
    /// The numbers by which the simulation knows those moves.
    behind: Vec<u32>,
    /// For `forward`, the next one last.
    ahead: Vec<u32>,
}

impl<'a> Walk<'a> {
    /// At the start, or where a counterexample shows its fault, with any loop still ahead.
    pub fn new(mut simulation: Simulation<'a>, from: Option<&Counterexample>) -> Result<Self, Refusal> {
        let [run, repeats]: [Vec<u32>; 2] =
            from.map_or(Ok(Default::default()), |from| simulation.route(from).ok_or_else(not_a_run))?;
        let taken: Vec<RunStep> = simulation.take(&run);
        Ok(Self { simulation, taken, behind: run, ahead: repeats.into_iter().rev().collect() })
    }

    /// The moves so far, if any, and then the states and the possible moves.
    pub fn view(&mut self) -> Vec<String> {
        let mut lines: Vec<String> = if self.taken.is_empty() { Vec::new() } else { self.history() };
        lines.extend(self.position());
        lines
    }

    /// The commands and the possible moves.
    pub fn completions(&self) -> Vec<String> {
        let moves = self.simulation.options().iter().map(|&move_id| self.simulation.action(move_id));
        moves.chain(COMMANDS[2..].iter().map(|command| command[0].to_owned())).collect()
    }

    pub fn answer(&mut self, line: &str) -> Reply {
        let line: String = normalise(line.split('#').next().unwrap_or_default());
        let line: &str = line.trim_matches(is_blank);
        let (word, rest): (&str, &str) = line.split_once(is_blank).unwrap_or((line, ""));
        let lines: Result<Vec<String>, Refusal> = match (word, rest.trim_matches(is_blank)) {
            ("", _) => Ok(Vec::new()),
            ("quit" | "exit", "") => return Reply::Quit,
            ("help" | "?", "") => Ok(help()),
            ("moves", "") => Ok(self.options(usize::MAX)),
            ("states", "") => {
                Ok([vec![self.states(|states| states.join(", "))], self.channels(usize::MAX)].concat())
            }
            ("run", "") => Ok(self.history()),
            ("restart", "") => Ok(self.back(self.taken.len())),
            ("back" | "undo", count) => {
                counted(count, self.taken.len(), "take back").map(|count| self.back(count))
            }
            ("forward" | "redo", count) => {
                counted(count, self.ahead.len(), "make again").map(|count| self.forward(count))
            }
            ("take", wanted) if !wanted.is_empty() => self.take(wanted),
            _ => self.take(line),
        };
        lines.map_or_else(Reply::Error, Reply::Lines)
    }

    fn take(&mut self, wanted: &str) -> Result<Vec<String>, Refusal> {
        if let Err(reason) = self.simulation.look_for_start(wanted) {
            return Err(Refusal::of_unknown(&format!("cannot tell whether a run may `{wanted}`"), &reason));
        }
        let move_id: u32 = self.find(wanted)?;
        if self.ahead.last() != Some(&move_id) {
            self.ahead = vec![move_id];
        }
        Ok(self.forward(1))
    }

    fn forward(&mut self, count: usize) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        let moves: Vec<u32> = self.ahead.split_off(self.ahead.len() - count).into_iter().rev().collect();
        self.behind.extend(&moves);
        for step in self.simulation.take(&moves) {
            lines.push(format!("Move {}: {}", self.taken.len() + 1, step.action));
            self.taken.push(step);
        }
        [lines, self.position()].concat()
    }

    fn back(&mut self, count: usize) -> Vec<String> {
        self.taken.truncate(self.taken.len() - count);
        self.ahead.extend(self.behind.drain(self.taken.len()..).rev());
        self.simulation.undo(count);
        let place: String = match self.taken.last() {
            Some(last) => format!("Back after move {}: {}", self.taken.len(), last.action),
            None => "Back at the start.".to_owned(),
        };
        [vec![place], self.position()].concat()
    }

    fn find(&mut self, wanted: &str) -> Result<u32, Refusal> {
        let options: Vec<u32> = self.simulation.options().to_vec();
        if wanted.bytes().all(|byte| byte.is_ascii_digit()) {
            let chosen: Option<&u32> =
                wanted.parse().ok().and_then(|number: usize| options.get(number.checked_sub(1)?));
            return match (chosen, options.len()) {
                (Some(&move_id), _) => Ok(move_id),
                (None, 0) => Err(Refusal::new("no move is possible here", "go `back`, or `restart`")
                    .with_status(Status::Failed)),
                (None, count) => {
                    misunderstood(format!("there is no move {wanted}"), format!("the last is {count}"))
                }
            };
        }
        let named: Vec<u32> = self.named(wanted);
        let possible: Vec<(usize, u32)> =
            (1..).zip(options).filter(|option| named.binary_search(&option.1).is_ok()).collect();
        match (&possible[..], &named[..]) {
            (&[(_, move_id)], _) => Ok(move_id),
            ([], []) => self.unknown(wanted),
            ([], _) => Err(self.impossible(wanted, &named)),
            _ => {
                let numbers: Vec<String> = possible.iter().map(|option| option.0.to_string()).collect();
                misunderstood(
                    format!("`{wanted}` could be several moves"),
                    format!("give a number: {}", listed(&numbers)),
                )
            }
        }
    }

    /// The moves with this action, or else with this action but for its arguments or its performer.
    fn named(&self, wanted: &str) -> Vec<u32> {
        let wanted = wanted.replace(is_blank, "");
        let actions: Vec<String> = self
            .simulation
            .all_moves()
            .map(|move_id| self.simulation.action(move_id).replace(' ', ""))
            .collect();
        let fitting = |fits: &dyn Fn(&str) -> bool| {
            Vec::from_iter((0..).zip(&actions).filter(|action| fits(action.1)).map(|action| action.0))
        };
        let exact: Vec<u32> = fitting(&|action| action == wanted);
        if exact.is_empty() { fitting(&|action| short_forms(action).contains(&&*wanted)) } else { exact }
    }

    fn unknown(&self, wanted: &str) -> Result<u32, Refusal> {
        let actions: Vec<String> = self
            .completions()
            .into_iter()
            .chain(self.simulation.all_moves().map(|move_id| self.simulation.action(move_id)))
            .collect();
        let known = actions.iter().flat_map(|action| short_forms(action).into_iter().chain([&**action]));
        let help: String = nearest(wanted, known)
            .map_or("`moves` lists the moves, and `help` the commands".to_owned(), |other| {
                format!("did you mean `{other}`?")
            });
        let shown: String = wanted.chars().take(80).flat_map(char::escape_debug).collect();
        misunderstood(format!("no move or command is named `{shown}`"), help)
    }

    fn impossible(&mut self, wanted: &str, named: &[u32]) -> Refusal {
        if let Some(error) = named.iter().find_map(|&move_id| self.simulation.error_of(move_id)) {
            return Refusal::new(error.message, error.help);
        }
        let obstacles = named.iter().map(|&move_id| self.simulation.obstacles(move_id));
        let help: String = match obstacles
            .min_by_key(|parts| parts.as_ref().map_or(usize::MAX, Vec::len))
            .unwrap_or(Ok(Vec::new()))
        {
            Ok(parts) => {
                format!("it needs {}", listed(&Vec::from_iter(parts.iter().map(|part| format!("`{part}`")))))
            }
            Err(reason) => reason.to_owned(),
        };
        Refusal::new(format!("`{wanted}` is not possible here"), help).with_status(Status::Failed)
    }

    fn states(&self, list: impl Fn(&[String]) -> String) -> String {
        let states: Vec<String> = self.simulation.states();
        format!("States: {}", if states.is_empty() { "none".to_owned() } else { list(&states) })
    }

    fn channels(&self, most: usize) -> Vec<String> {
        let channels: Vec<(String, Vec<String>)> = self.simulation.channels();
        let line =
            |(name, messages): &(String, Vec<String>)| format!("Channel {name}: {}", messages.join(", "));
        let more = (channels.len() > most)
            .then(|| format!("… and {} more, which `states` lists", channels.len() - most));
        channels.iter().take(most).map(line).chain(more).collect()
    }

    fn position(&mut self) -> Vec<String> {
        let state = [self.states(listed)].into_iter().chain(self.channels(MAX_SHOWN));
        state.chain(remarks(&mut self.simulation)).chain(self.options(MAX_SHOWN)).collect()
    }

    fn options(&mut self, most: usize) -> Vec<String> {
        let options: Vec<u32> = self.simulation.options().to_vec();
        let shown: Vec<RunStep> =
            options.iter().take(most).map(|&move_id| self.simulation.preview(move_id)).collect();
        let more: Option<String> = (options.len() > most)
            .then(|| format!("  … and {} more, which `moves` lists", options.len() - most));
        [outlook(&mut self.simulation).to_owned()]
            .into_iter()
            .chain(numbered(&shown, ")"))
            .chain(more)
            .collect()
    }

    fn history(&self) -> Vec<String> {
        let heading: &str = if self.taken.is_empty() { "No move has been made." } else { "The run so far:" };
        let next: Option<String> = self
            .ahead
            .last()
            .map(|&move_id| format!("`forward` goes on with {}.", self.simulation.action(move_id)));
        [heading.to_owned()].into_iter().chain(numbered(&self.taken, ".")).chain(next).collect()
    }
}

pub fn start_simulation(theory: &Theory, limits: Limits) -> Result<Simulation<'_>, Refusal> {
    let unknown = |reason| {
        let message: String = format!("cannot tell which values the atoms may start with: {reason}");
        Refusal::new(message, "simplify the axioms and schemas beside the agents")
            .with_status(status_without_verdict(&reason))
    };
    let help: &str = "declare `states` and `rule`s or `agent` blocks, or try `anml simulate cnp`";
    Simulation::start(theory, limits)
        .map_err(unknown)?
        .ok_or_else(|| Refusal::new("this theory has no protocol to walk", help))
}

pub fn not_a_run() -> Refusal {
    Refusal::new("that counterexample is no run of the whole system", "`anml check` prints it")
}

/// Says what is wrong where a simulation stands.
pub fn remarks(simulation: &mut Simulation<'_>) -> Vec<String> {
    let broken = simulation.broken().into_iter().map(|rule| format!("This breaks: {rule}"));
    let errors = simulation.errors().into_iter().map(|error| match error.moment {
        Moment::Step(_) => format!("A move is left out, since it is an error: {}", error.message),
        _ => format!("This is an error: {}", error.message),
    });
    let full = simulation.exhausted_slots().map(|slots| {
        format!("A move is left out, since a simulation keeps no more than {slots} messages in a channel.")
    });
    broken.chain(errors).chain(full).collect()
}

/// Says whether the run may stop, or must go on.
pub fn outlook(simulation: &mut Simulation<'_>) -> &'static str {
    match (simulation.options().is_empty(), simulation.is_closed()) {
        (true, true) => "The run is over, and has closed.",
        (true, false) => "No move is possible, and the run has not closed: a deadlock.",
        (false, true) => "The run may stop here. Possible moves:",
        (false, false) if simulation.may_end() => {
            "The run may end here without closing, since all these moves are optional:"
        }
        (false, false) => "Possible moves:",
    }
}

/// As in a theory.
fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200B}' | '\u{FEFF}')
}

/// An action without its arguments, without its performer, and without either.
fn short_forms(action: &str) -> [&str; 3] {
    let head: &str = action.split('(').next().unwrap_or(action);
    let name_starts: usize = head.rfind('.').map_or(0, |dot| dot + 1);
    [head, &action[name_starts..], &head[name_starts..]]
}

fn counted(count: &str, most: usize, verb: &str) -> Result<usize, Refusal> {
    match if count.is_empty() { Ok(1) } else { count.parse() } {
        Ok(count) if count <= most => Ok(count),
        Ok(_) if most == 0 => {
            misunderstood(format!("there is no move to {verb}"), "`run` lists the moves so far")
        }
        Ok(_) => {
            misunderstood(format!("there are not so many moves to {verb}"), format!("the most is {most}"))
        }
        Err(_) => misunderstood("this needs a number of moves".to_owned(), "write `back 2`, say"),
    }
}

fn numbered(steps: &[RunStep], mark: &str) -> Vec<String> {
    let row =
        |(number, step): (usize, &RunStep)| vec![format!("  {number}{mark} {}", step.action), changes(step)];
    aligned(&Vec::from_iter((1..).zip(steps).map(row)))
}

fn help() -> Vec<String> {
    aligned(&COMMANDS.map(|[word, argument, job]| vec![format!("  {word}{argument}"), job.to_owned()]))
}
