//! Walks a protocol, or a system of agents, one move at a time, with the kernel's own moves.

mod system;

use anml_elaborate::Theory;
use anml_elaborate::print::{print_as_written, print_program};
use anml_elaborate::statechart::Statechart;
use anml_kernel::{Formula, Node, Protocol, deep};
use anml_prover::agent::settle_atoms;
use anml_prover::{Budget, Counterexample, Limits, Run, RunStep, SearchCache, SearchResult};
use rustc_hash::{FxHashMap, FxHashSet};

use system::Animation;

/// A run that a user steers. Its moves are named by numbers.
pub trait Simulation {
    /// Returns the possible moves, but for those that do just what an earlier one does.
    fn options(&self) -> Vec<u32>;
    /// Returns every move, possible or not.
    fn all_moves(&self) -> std::ops::Range<u32>;
    fn action(&self, move_id: u32) -> String;
    /// Returns what an impossible move waits for: the parts of its guard that are false, or else a reason.
    fn obstacles(&self, move_id: u32) -> Result<Vec<String>, &'static str>;
    /// Returns what one of the options would do.
    fn preview(&self, move_id: u32) -> RunStep;
    /// Makes one of the options.
    fn take(&mut self, move_id: u32) -> RunStep;
    /// Takes back the last move, if there is one.
    fn undo(&mut self);
    /// Returns the names of what holds now.
    fn states(&self) -> Vec<String>;
    /// Tells whether a run may properly stop here.
    fn is_closed(&self) -> bool;
    /// Returns the invariants and other conditions that fail here, as they were written.
    fn broken(&self) -> Vec<String>;
    /// Returns the moves from the start to a counterexample's fault, and those of its loop. Returns `None`
    /// if the counterexample is no run of this simulation.
    fn route(&mut self, counterexample: &Counterexample) -> Option<[Vec<u32>; 2]>;
}

/// Returns a simulation at its start, or `None` if there is neither an agent's block nor a protocol. Finding
/// the values that the atoms of a system may start with can meet the `limits`.
pub fn start(theory: &Theory, limits: Limits) -> SearchResult<Option<Box<dyn Simulation + '_>>> {
    if !theory.has_agent_blocks() {
        return Ok(Moves::new(theory).map(|moves| Box::new(moves) as _));
    }
    settle_atoms(theory, &Budget::start(limits), &SearchCache::default())?;
    Ok(Animation::new(theory).map(|animation| Box::new(animation) as _))
}

/// A bit for each basic state.
type State = Box<[u64]>;

/// A move is named by its position among the protocol's moves.
struct Moves<'a> {
    theory: &'a Theory,
    protocol: &'a Protocol,
    statechart: &'a Statechart,
    midway_states: FxHashSet<Formula>,
    present: State,
    earlier: Vec<State>,
}

impl<'a> Moves<'a> {
    fn new(theory: &'a Theory) -> Option<Self> {
        let (protocol, statechart): (&Protocol, &Statechart) =
            theory.kernel.protocol().zip(theory.statechart.as_ref())?;
        Some(Self {
            theory,
            protocol,
            statechart,
            midway_states: statechart.midway_states(protocol).into_iter().collect(),
            present: protocol.start(),
            earlier: Vec::new(),
        })
    }

    fn after(&self, move_id: u32) -> State {
        self.protocol.after(&self.present, &self.protocol.moves()[move_id as usize])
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
            if self.midway_states.contains(&part) {
                return true;
            }
            if let Node::And(operands) = self.theory.kernel.terms().node(part) {
                pending.extend(operands);
            }
        }
        false
    }

    fn named(&self, is_wanted: impl Fn(usize) -> bool) -> Vec<String> {
        let wanted = self.statechart.states.iter().enumerate().filter(|&(position, _)| is_wanted(position));
        wanted.map(|(_, state)| state.name.clone()).collect()
    }

    /// Tells for each declared state whether it holds.
    fn holding(&self, state: &[u64]) -> Vec<bool> {
        let mut values: FxHashMap<Formula, bool> = FxHashMap::default();
        self.statechart
            .states
            .iter()
            .map(|declared| self.holds(declared.formula, state, &mut values))
            .collect()
    }

    fn holds(&self, formula: Formula, state: &[u64], values: &mut FxHashMap<Formula, bool>) -> bool {
        let unsigned: Formula = formula.unsigned();
        let value = match (self.theory.kernel.terms().node(unsigned), values.get(&unsigned)) {
            (Node::True, _) => true,
            (_, Some(&known)) => known,
            (Node::And(operands), None) => {
                let value = operands.iter().all(|&operand| deep(|| self.holds(operand, state, values)));
                *values.entry(unsigned).or_insert(value)
            }
            _ => self.protocol.holds(unsigned, state) == Ok(true),
        };
        value != formula.is_negated()
    }
}

impl Simulation for Moves<'_> {
    fn options(&self) -> Vec<u32> {
        let mut seen = FxHashSet::default();
        let is_new = |&move_id: &u32| {
            seen.insert((self.protocol.moves()[move_id as usize].action, self.after(move_id)))
        };
        self.protocol
            .possible_moves(&self.present)
            .into_iter()
            .map(|move_id| move_id as u32)
            .filter(is_new)
            .collect()
    }

    fn all_moves(&self) -> std::ops::Range<u32> {
        0..self.protocol.moves().len() as u32
    }

    fn action(&self, move_id: u32) -> String {
        print_program(self.theory.kernel.terms(), self.protocol.moves()[move_id as usize].action)
    }

    fn obstacles(&self, move_id: u32) -> Result<Vec<String>, &'static str> {
        let mut values: FxHashMap<Formula, bool> = FxHashMap::default();
        let mut pending: Vec<Formula> = vec![self.protocol.moves()[move_id as usize].guard];
        let mut obstacles: Vec<String> = Vec::new();
        let terms = self.theory.kernel.terms();
        while let Some(part) = pending.pop() {
            match terms.node(part) {
                _ if self.holds(part, &self.present, &mut values) => {}
                Node::And(operands) if !part.is_negated() && !self.is_named(part) => {
                    pending.extend(operands.iter().rev());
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

    fn preview(&self, move_id: u32) -> RunStep {
        let before: Vec<bool> = self.holding(&self.present);
        let after: Vec<bool> = self.holding(&self.after(move_id));
        RunStep {
            is_illegal: false,
            move_id,
            action: self.action(move_id),
            source: self.statechart.rule_of(move_id).place(),
            notes: Vec::new(),
            entered: self.named(|index| after[index] && !before[index]),
            left: self.named(|index| before[index] && !after[index]),
        }
    }

    fn take(&mut self, move_id: u32) -> RunStep {
        let step: RunStep = self.preview(move_id);
        let next: State = self.after(move_id);
        self.earlier.push(std::mem::replace(&mut self.present, next));
        step
    }

    fn undo(&mut self) {
        if let Some(before) = self.earlier.pop() {
            self.present = before;
        }
    }

    fn states(&self) -> Vec<String> {
        let holding: Vec<bool> = self.holding(&self.present);
        self.named(|index| holding[index])
    }

    fn is_closed(&self) -> bool {
        self.statechart
            .closed
            .is_some_and(|closed| self.holds(closed, &self.present, &mut FxHashMap::default()))
    }

    fn broken(&self) -> Vec<String> {
        let mut values: FxHashMap<Formula, bool> = FxHashMap::default();
        let conditions = self.statechart.conditions.iter();
        let mut broken: Vec<String> = conditions
            .filter(|condition| !self.holds(condition.formula, &self.present, &mut values))
            .map(|condition| self.statechart.rules[condition.rule].text.clone())
            .collect();
        broken.dedup();
        broken
    }

    fn route(&mut self, counterexample: &Counterexample) -> Option<[Vec<u32>; 2]> {
        let run: &Run = counterexample.run.as_ref().filter(|_| counterexample.account.is_none())?;
        let steps = run.steps.iter().chain(&run.then);
        Some([
            steps.map(|step| step.move_id).collect(),
            run.repeats.iter().map(|step| step.move_id).collect(),
        ])
    }
}
