//! The theory that judges a wire protocol: which conversation keeps each of its bits, and what each move does.

use std::cell::RefCell;
use std::rc::Rc;

use anml_elaborate::print::print_argument;
use anml_elaborate::statechart::Rule;
use anml_kernel::{Formula, Move as KernelMove, Node, Program, System, Terms, deep};
use anml_syntax::Sources;
use anml_syntax::lines::split_lines;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::monitor::findings::{BrokenRule, Halt};
use crate::monitor::machine::{Bits, Errors, Machine};

/// So many effects are remembered.
const MAX_EFFECTS: usize = 1 << 16;

/// A state of the theory, or a set of its bits.
pub(super) type Mask = u128;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Side {
    #[default]
    Client,
    Server,
}

/// What keeps a state or a variable. Its name starts with the scope's, unless that is the session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scope {
    Session,
    Request,
    Task,
    Round,
}

/// An action of the theory. Its argument may be empty.
#[derive(Clone, Copy, Debug)]
pub(super) struct Move {
    side: Side,
    name: &'static str,
    argument: &'static str,
}

/// The places and lengths of a move's texts, which are quicker to compare than the texts.
type MoveKey = (Side, [*const str; 2]);

impl Move {
    fn key(self) -> MoveKey {
        (self.side, [self.name, self.argument].map(std::ptr::from_ref))
    }
}

impl Side {
    pub(super) const BOTH: [Self; 2] = [Self::Client, Self::Server];

    pub(super) fn other(self) -> Self {
        Self::BOTH[1 - self as usize]
    }

    pub(super) fn word(self) -> &'static str {
        ["client", "server"][self as usize]
    }

    fn agent(self) -> &'static str {
        ["C", "S"][self as usize]
    }

    pub(super) fn does(self, name: &'static str) -> Move {
        self.does_with(name, "")
    }

    pub(super) fn does_with(self, name: &'static str, argument: &'static str) -> Move {
        Move { side: self, name, argument }
    }
}

impl Scope {
    fn of(name: &str) -> Self {
        match name.split_once('-').unwrap_or_default().0 {
            "request" => Self::Request,
            "task" => Self::Task,
            "round" => Self::Round,
            _ => Self::Session,
        }
    }
}

/// A state or a variable gets a new value.
pub(super) struct Change {
    /// Its first bit.
    pub(super) cell: u8,
    /// The first bits of those that the value comes from. With none, it comes from the message.
    pub(super) sources: Mask,
}

/// Why a move is not possible.
#[derive(Clone, Copy)]
pub(super) struct Objection {
    /// There is none if no rule has a move of its name.
    pub(super) rule: Option<usize>,
    pub(super) attempt: Move,
    /// The first bits of the states and variables that stand in its way.
    pub(super) culprits: Mask,
}

pub(super) struct Effect {
    pub(super) objection: Option<Objection>,
    /// If the move is not possible, this is what it would do.
    pub(super) next: Mask,
    pub(super) changes: Vec<Change>,
}

pub(super) struct Rules {
    machine: Machine,
    /// Each rule, with the comment above it.
    citations: Vec<BrokenRule>,
    /// By scope.
    pub(super) masks: [Mask; 4],
    /// The first bits of what a task keeps, and of what is copied from there.
    pub(super) about_task: Mask,
    /// By bit: the first bit of its state or variable.
    cells: Vec<u8>,
    pub(super) start: Mask,
    effects: RefCell<FxHashMap<(Mask, MoveKey), Rc<Effect>>>,
    closures: RefCell<FxHashMap<Mask, bool>>,
    /// A move that has turned out to have several effects.
    pub(super) ambiguous: RefCell<Option<String>>,
}

fn mask(bits: &[u64]) -> Mask {
    bits.iter().rfold(0, |high, &word| high << 64 | Mask::from(word))
}

/// A comment's line that starts with `See` says where a specification has the rule.
fn citation(rule: &Rule, lines: &[&str]) -> BrokenRule {
    let above = lines.iter().take(rule.line - 1).rev().map_while(|line| line.trim().strip_prefix("# "));
    let (mut sources, mut explanation): (Vec<&str>, Vec<&str>) =
        above.partition(|line| line.starts_with("See "));
    sources.reverse();
    explanation.reverse();
    BrokenRule {
        name: rule.label.clone().unwrap_or_else(|| rule.text.clone()),
        place: rule.place(),
        explanation: explanation.join(" "),
        source: Vec::from_iter(sources.iter().map(|line| line["See ".len()..].trim_end_matches('.')))
            .join("; "),
        earlier_line: None,
    }
}

impl Rules {
    pub(super) fn new(machine: Machine, sources: &Sources) -> Result<Self, Halt> {
        let (system, chart, variables) = (machine.system(), machine.chart(), &machine.theory().variables);
        if system.bits().len() > Mask::BITS as usize {
            let message =
                format!("a theory of the wire has at most {} bits of states and variables", Mask::BITS);
            return Err(Halt::refused(message, "drop some states, or narrow a range"));
        }
        if machine.theory().has_network() || !chart.silent.is_empty() || !chart.midway.is_empty() {
            let message: &str = "a theory of the wire has no network, no silent move and no sequence";
            return Err(Halt::refused(message, "the monitor makes only the moves that messages are read as"));
        }
        machine.require_evaluable()?;
        let (mut masks, mut cells): ([Mask; 4], Vec<u8>) = Default::default();
        for (position, &bit) in system.bits().iter().enumerate() {
            let variable = variables.holding(bit).map(|at| &variables.all[at]);
            let state = || chart.states.iter().find(|state| state.atom == bit).map(|state| &*state.name);
            masks[Scope::of(variable.map(|it| &*it.name).or_else(state).unwrap_or_default()) as usize] |=
                1 << position;
            cells.push(variable.and_then(|it| system.position(it.number.bits[0])).unwrap_or(position) as u8);
        }
        let of_task: Mask = masks[Scope::Task as usize];
        let is_of_task = |&bit: &Formula| system.position(bit).is_some_and(|at| of_task >> at & 1 == 1);
        let writes = system.moves().iter().flat_map(|it| &it.writes);
        let copies = writes.filter(|write| {
            write.literal().is_none() && machine.terms().atoms([write.value]).iter().any(is_of_task)
        });
        let about_task: Mask =
            copies.filter_map(|it| system.position(it.bit)).fold(of_task, |all, at| all | 1 << cells[at]);
        let texts = sources.files().map(|file| sources.get(file));
        let texts: FxHashMap<&str, Vec<&str>> =
            texts.map(|it| (&*it.name, split_lines(&it.text).collect())).collect();
        let citations =
            chart.rules.iter().map(|rule| citation(rule, texts.get(&*rule.file).map_or(&[], Vec::as_slice)));
        let (effects, closures, ambiguous) = Default::default();
        Ok(Self {
            citations: citations.collect(),
            start: mask(&machine.start()),
            masks,
            about_task,
            cells,
            machine,
            effects,
            closures,
            ambiguous,
        })
    }

    fn bits(&self, state: Mask) -> Bits {
        Bits::from_slice(&[state as u64, (state >> 64) as u64][..self.cells.len().div_ceil(64)])
    }

    pub(super) fn is_closed(&self, state: Mask) -> bool {
        *self.closures.borrow_mut().entry(state).or_insert_with(|| self.machine.is_closed(&self.bits(state)))
    }

    pub(super) fn cite(&self, Objection { rule, attempt, .. }: Objection) -> BrokenRule {
        rule.map(|rule| self.citations[rule].clone()).unwrap_or_else(|| BrokenRule {
            name: attempt.name.to_owned(),
            explanation: format!("No rule has a move `{}.{}`.", attempt.side.agent(), attempt.name),
            ..BrokenRule::default()
        })
    }

    pub(super) fn effect(&self, state: Mask, attempt: Move) -> Rc<Effect> {
        let mut effects = self.effects.borrow_mut();
        if effects.len() >= MAX_EFFECTS {
            effects.clear();
        }
        Rc::clone(
            effects.entry((state, attempt.key())).or_insert_with(|| Rc::new(self.work_out(state, attempt))),
        )
    }

    fn work_out(&self, state: Mask, attempt: Move) -> Effect {
        let (terms, system, bits): (&Terms, &System, Bits) =
            (self.machine.terms(), self.machine.system(), self.bits(state));
        let chart = self.machine.chart();
        let action = |at: usize| terms.as_action(system.moves()[at].action).expect("a move has one action");
        let namesakes: Vec<usize> =
            (0..system.moves().len()).filter(|&at| terms.name(action(at).name) == attempt.name).collect();
        let is_attempt = |&&at: &&usize| {
            let arguments = action(at).arguments.iter().map(|&argument| print_argument(terms, argument));
            action(at).performer.is_some_and(|it| terms.name(it) == attempt.side.agent())
                && arguments.eq(Some(attempt.argument).filter(|it| !it.is_empty()))
        };
        let own: Vec<&KernelMove> =
            namesakes.iter().filter(is_attempt).map(|&at| &system.moves()[at]).collect();
        // Of the rules with one label, the first has the comment.
        let rule: Option<usize> = namesakes.iter().find(is_attempt).or(namesakes.first()).map(|&at| {
            let rule: usize = chart.forms[chart.instance_of(at as u32).form].rule;
            let label: &Option<String> = &chart.rules[rule].label;
            chart.rules.iter().position(|it| label.is_some() && it.label == *label).unwrap_or(rule)
        });
        let possible: Option<&KernelMove> =
            own.iter().copied().find(|it| self.machine.holds(&bits, it.guard));
        let Some(taken) = possible.or(own.first().copied()) else {
            return Effect {
                objection: Some(Objection { rule, attempt, culprits: 0 }),
                next: state,
                changes: Vec::new(),
            };
        };
        self.require_one_end(&bits, taken.action);
        let Effect { next, changes, .. } = self.written(state, taken);
        let objection: Option<Objection> = match possible {
            None => {
                let culprits: Mask = own.iter().fold(0, |all, it| all | self.witnesses(&bits, it.guard));
                Some(Objection { rule, attempt, culprits })
            }
            // An invariant is blamed on the move that breaks it.
            Some(_) => (self.machine.invariants.iter())
                .find(|it| {
                    self.machine.holds(&bits, it.formula) && !self.machine.holds(&self.bits(next), it.formula)
                })
                .map(|it| Objection {
                    rule: Some(it.rule),
                    attempt,
                    culprits: self.witnesses(&self.bits(next), it.formula),
                }),
        };
        Effect { objection, next, changes }
    }

    /// Notes the errors of an action, and whether it can go several ways.
    fn require_one_end(&self, bits: &[u64], action: Program) {
        let mut ends: Vec<Bits> = Vec::new();
        self.machine.after(bits, action, Errors::Noted, |end| ends.push(end));
        if ends.iter().any(|end| *end != ends[0]) {
            self.ambiguous.replace(Some(anml_elaborate::print::print_program(self.machine.terms(), action)));
        }
    }

    fn written(&self, state: Mask, taken: &KernelMove) -> Effect {
        let (bits, mut effect) =
            (self.bits(state), Effect { objection: None, next: state, changes: Vec::new() });
        for write in &taken.writes {
            let position: usize = self.machine.system().position(write.bit).expect("a move writes bits");
            if self.machine.holds(&bits, write.value) != (state >> position & 1 == 1) {
                effect.next ^= 1 << position;
                effect
                    .changes
                    .push(Change { cell: self.cells[position], sources: self.witnesses(&bits, write.value) });
            }
        }
        effect
    }

    /// Returns the first bits of the states and variables that give a formula its value.
    fn witnesses(&self, bits: &[u64], formula: Formula) -> Mask {
        let node: Formula = formula.unsigned();
        match self.machine.terms().node(node) {
            Node::And(operands) => {
                let failing: Option<&Formula> = operands.iter().find(|&&it| !self.machine.holds(bits, it));
                let deciding: &[Formula] = failing.map_or(operands, std::slice::from_ref);
                deciding.iter().fold(0, |all, &it| all | deep(|| self.witnesses(bits, it)))
            }
            _ => self.machine.system().position(node).map_or(0, |position| 1 << self.cells[position]),
        }
    }
}
