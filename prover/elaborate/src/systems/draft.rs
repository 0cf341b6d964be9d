//! A system that is still being put together, and what makes it the kernel's.

use anml_kernel::{Branch, Definition, Formula, Move, Node, Program, Terms, Write};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::laws::Laws;
use super::reactions::Reaction;
use super::stage::Stage;
use super::start::Start;
use super::steps::{Step, Steps};
use crate::fold::differ;
use crate::hazard::Hazard;
use crate::network::Network;

pub(super) struct Draft {
    pub(super) bits: IndexSet<Formula, FxBuildHasher>,
    /// The conjuncts of what holds at first.
    pub(super) initial: Vec<Formula>,
    pub(super) steps: Vec<Step>,
    pub(super) hazards: Vec<Hazard>,
    pub(super) views: FxHashMap<Program, Vec<Formula>>,
    /// A state also keeps the atoms and the `done`s of these.
    pub(super) observed: Vec<Formula>,
    pub(super) goal: Formula,
}

impl Draft {
    pub(super) fn new(terms: &mut Terms, stage: &Stage<'_>, start: &Start) -> Self {
        let Steps { all: steps, hazards } = Steps::of(terms, stage);
        let known = stage.blocks.iter().filter(|_| stage.reads_guards());
        Self {
            bits: start.bits().collect(),
            initial: start.condition(terms),
            steps,
            hazards: [&start.hazards[..], &hazards].concat(),
            views: FxHashMap::default(),
            observed: known.flat_map(|&block| &stage.parts.cast.blocks[block].knows).copied().collect(),
            goal: Formula::TRUE,
        }
    }

    /// Adds a bit that no user can name, and that starts as `first` says of the state.
    pub(super) fn add_bit(&mut self, terms: &mut Terms, name: &str, first: Formula) -> Formula {
        let bit: Formula = terms.atom(&format!("({name})"));
        self.bits.insert(bit);
        self.initial.push(!differ(terms, bit, first));
        bit
    }

    /// Adds a bit that says whether `holds` was true of the last step, or before any, whether `first` is.
    pub(super) fn add_flag(
        &mut self,
        terms: &mut Terms,
        first: Formula,
        mut holds: impl FnMut(&mut Terms, &Step) -> Formula,
    ) -> Formula {
        let bit: Formula = self.add_bit(terms, "flagged", first);
        for step in &mut self.steps {
            let value: Formula = holds(terms, step);
            step.writes.push(Write { bit, value });
        }
        bit
    }

    pub(super) fn split_steps(&mut self, terms: &mut Terms) {
        self.steps = std::mem::take(&mut self.steps).into_iter().flat_map(|step| step.split(terms)).collect();
    }

    /// Makes bits of the atoms and the `done`s that are read, and returns the atoms.
    pub(super) fn add_what_is_read(&mut self, terms: &mut Terms, network: Option<&Network>) -> Vec<Formula> {
        let mut read: Vec<Formula> = [&self.observed[..], &self.initial].concat();
        for Step { guard, writes, choices, .. } in &self.steps {
            let writes = writes.iter().chain(choices.iter().flatten().flat_map(|reaction| &reaction.writes));
            read.extend(writes.map(|write| write.value).filter(|value| value.unsigned() != Formula::TRUE));
            read.extend(choices.iter().flatten().map(|reaction| reaction.guard).chain([*guard]));
        }
        for hazard in &self.hazards {
            hazard.map(|formula| *read.push_mut(formula));
        }
        let mut records: FxHashMap<Program, Formula> = FxHashMap::default();
        let mut atoms: Vec<Formula> = Vec::new();
        let of_channels: FxHashSet<Formula> = network.into_iter().flat_map(Network::bits_on_demand).collect();
        for new in terms.atoms(read).into_iter().filter(|&atom| self.bits.insert(atom)) {
            if let Node::Done(action) = *terms.node(new) {
                records.insert(action, new);
                self.initial.push(!new);
            } else if of_channels.contains(&new) {
                self.initial.push(!new);
            } else {
                atoms.push(new);
            }
        }
        for step in &mut self.steps {
            step.writes.extend(records.get(&step.event.action).copied().map(Write::of));
        }
        atoms
    }

    pub(super) fn definition(&self, terms: &mut Terms, laws: &Laws) -> Definition {
        let required = self.initial.iter().copied().chain(laws.plain.iter().map(|&(_, formula)| formula));
        let initial: Formula = terms.all(terms.leaf_conjuncts(&Vec::from_iter(required)));
        Definition {
            bits: self.bits.iter().copied().collect(),
            initial,
            laws: laws.plain.iter().map(|&(law, _)| law).collect(),
            constrained: self.bits.iter().copied().filter(|bit| laws.constrained.contains(bit)).collect(),
            moves: self.steps.iter().map(kernel_move).collect(),
            meanings: Vec::new(),
            views: self.views.clone(),
        }
    }
}

fn kernel_move(step: &Step) -> Move {
    let branches = |choice: &Vec<_>| -> Vec<Branch> {
        let branch = |it: &Reaction| Branch { guard: it.guard, writes: last_writes(&it.writes) };
        choice.iter().map(branch).collect()
    };
    let mut writes: Vec<Write> = last_writes(&step.writes);
    writes.retain(|write| write.bit != write.value);
    Move {
        action: step.label,
        guard: step.guard,
        writes,
        choices: step.choices.iter().map(branches).collect(),
    }
}

fn last_writes(writes: &[Write]) -> Vec<Write> {
    let by_bit: IndexMap<Formula, Write, FxBuildHasher> =
        writes.iter().map(|&write| (write.bit, write)).collect();
    by_bit.into_values().collect()
}
