//! Where a run starts: everything is as declared, and then each block runs one enabled `on start` command.

use anml_kernel::{Formula, Terms, Write};
use indexmap::IndexSet;

use super::reactions::{Reaction, reactions};
use super::stage::{Parts, Stage};
use crate::cast::Trigger;
use crate::fold::{Values, differ, settle, values_after};
use crate::hazard::{Hazard, Moment};

pub(super) struct Start {
    /// The literals that hold before any command has run. They have all the bits of the protocol, the blocks and
    /// the fronts of the channels.
    pub(super) declared: Vec<Formula>,
    /// For each block that has any, its reactions. They read only atoms.
    pub(super) choices: Vec<Vec<Reaction>>,
    pub(super) hazards: Vec<Hazard>,
}

/// The literals that hold at first of the protocol's states and variables.
pub(super) fn of_protocol(parts: Parts<'_>) -> Vec<Formula> {
    let Some(protocol) = parts.protocol else {
        return parts.variables.first_literals(|it| it.is_none()).collect();
    };
    let start: Box<[u64]> = protocol.start(|_| false);
    protocol.bits().iter().map(|&bit| bit.negated_if(protocol.get(&start, bit) == Some(false))).collect()
}

impl Start {
    pub(super) fn of(terms: &mut Terms, stage: &Stage<'_>) -> Self {
        let Parts { cast, variables, .. } = stage.parts;
        let mut declared: Vec<Formula> = of_protocol(stage.parts);
        let is_kept =
            |block: Option<usize>| stage.reads_guards() && block.is_some_and(|it| stage.takes_part(it));
        declared.extend(variables.first_literals(is_kept));
        declared
            .extend(stage.blocks.iter().flat_map(|&block| &cast.blocks[block].replies).map(|it| !it.is_due));
        if let Some(network) = &cast.network {
            let is_new =
                |bit: &&Formula| stage.parts.protocol.is_none_or(|protocol| !protocol.has_bit(**bit));
            declared.extend(network.bits.iter().filter(is_new).map(|&bit| !bit));
        }
        let mut values: Values = values_after(declared.iter().copied().map(Write::of));
        let (mut choices, mut hazards): (Vec<Vec<Reaction>>, Vec<Hazard>) = Default::default();
        for &block in &stage.blocks {
            let commands: [Vec<usize>; 2] =
                [Vec::new(), cast.blocks[block].triggered(Trigger::Start).to_vec()];
            let mut choice: Vec<Reaction> = reactions(terms, stage, commands, &[], &mut hazards);
            for Reaction { guard, writes, .. } in &mut choice {
                let formulas = writes.iter_mut().map(|write| &mut write.value).chain([guard]);
                formulas.for_each(|formula| *formula = settle(terms, *formula, &mut values));
            }
            choice.retain(|reaction| reaction.guard != Formula::FALSE);
            choices.extend((!choice.is_empty()).then_some(choice));
        }
        let at_start = |hazard: &Hazard| {
            hazard.map(|it| settle(terms, it, &mut values)).within(terms, Formula::TRUE, Moment::Start)
        };
        Self { hazards: hazards.iter().filter_map(at_start).collect(), declared, choices }
    }

    pub(super) fn bits(&self) -> impl Iterator<Item = Formula> {
        self.declared.iter().map(|literal| literal.unsigned())
    }

    /// Returns the conjuncts of what holds in just the first states.
    pub(super) fn condition(&self, terms: &mut Terms) -> Vec<Formula> {
        let declared: Values = values_after(self.declared.iter().copied().map(Write::of));
        let written_by = |choice: &[Reaction]| -> IndexSet<Formula> {
            choice.iter().flat_map(|reaction| &reaction.writes).map(|write| write.bit).collect()
        };
        let written: IndexSet<Formula> = self.choices.iter().flat_map(|choice| written_by(choice)).collect();
        let mut parts: Vec<Formula> = self.declared.clone();
        parts.retain(|literal| !written.contains(&literal.unsigned()));
        for choice in &self.choices {
            let bits: IndexSet<Formula> = written_by(choice);
            let way = |terms: &mut Terms, guard: Formula, writes: &[Write]| {
                let values: Values = values_after(writes.iter().copied());
                let has_value =
                    |bit: &Formula| !differ(terms, *bit, *values.get(bit).unwrap_or(&declared[bit]));
                let each: Vec<Formula> = bits.iter().map(has_value).collect();
                terms.all([guard].into_iter().chain(each))
            };
            let mut ways: Vec<Formula> = choice.iter().map(|it| way(terms, it.guard, &it.writes)).collect();
            let none: Formula = terms.all(choice.iter().map(|reaction| !reaction.guard));
            ways.push(way(terms, none, &[]));
            parts.push(terms.any(ways));
        }
        terms.leaf_conjuncts(&parts)
    }
}
