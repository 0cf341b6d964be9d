//! Makes advice as short as it can while it still works.

use std::time::Duration;

use anml_kernel::Formula;

use super::task::{Advice, Block, Task};
use crate::budget::SearchResult;
use crate::tactic::runner::TacticRunner;

/// The time for shortening the ranking, and as much for the invariants.
const TIME: Duration = Duration::from_secs(5);

/// A rank is tried as a level of this many of the ranks above it, at this many of their lowest places.
const REACH: usize = 3;

/// A change to a ranking. It names blocks by their positions.
#[derive(Clone, Copy)]
enum Change {
    /// Of the conjunctions in a block, only the conjunct at this position stays.
    KeepConjunct {
        block: usize,
        conjunct: usize,
    },
    Drop {
        block: usize,
    },
    SharedFirst,
    /// The levels of a block go into a higher one, above so many of its lowest.
    Join {
        block: usize,
        into: usize,
        above: usize,
    },
}

impl TacticRunner<'_, '_> {
    /// Afterwards each invariant is inductive, given those before it.
    pub(super) fn shorten(&mut self, task: &Task, advice: &mut Advice) -> SearchResult<()> {
        self.budget.within(TIME, || self.shorten_ranking(task, advice))?;
        self.budget.within(TIME, || self.drop_invariants(task, advice))?;
        advice.invariants = self.in_order_of_proof(task, std::mem::take(&mut advice.invariants))?;
        Ok(())
    }

    fn shorten_ranking(&mut self, task: &Task, advice: &mut Advice) -> SearchResult<()> {
        for at in (0..advice.helpful.len()).rev() {
            let mut fewer: Advice = advice.clone();
            fewer.helpful.remove(at);
            if self.suffices(task, &fewer)? {
                *advice = fewer;
            }
        }
        for block in 0..advice.blocks.len() {
            let count: usize = self.unnamed_conjuncts(advice.blocks[block][0][0]).len();
            self.try_any(
                task,
                advice,
                (0..count).rev().map(|conjunct| Change::KeepConjunct { block, conjunct }),
            )?;
        }
        for block in (0..advice.blocks.len()).rev() {
            self.try_any(task, advice, [Change::Drop { block }])?;
        }
        self.try_any(task, advice, [Change::SharedFirst])?;
        let mut block: usize = 1;
        while block < advice.blocks.len() {
            let joins = |into: usize| (0..REACH).map(move |above| Change::Join { block, into, above });
            if !self.try_any(task, advice, (0..block).rev().take(REACH).flat_map(joins))? {
                block += 1;
            }
        }
        Ok(())
    }

    /// Makes the first of `changes` after which the advice still works, and tells whether there is one.
    fn try_any(
        &mut self,
        task: &Task,
        advice: &mut Advice,
        changes: impl IntoIterator<Item = Change>,
    ) -> SearchResult<bool> {
        for change in changes {
            let Some(blocks) = self.changed_blocks(advice.blocks.clone(), change) else { continue };
            let changed = Advice { blocks, ..advice.clone() };
            if self.suffices(task, &changed)? {
                *advice = changed;
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns `None` if the change does not apply.
    fn changed_blocks(&self, mut blocks: Vec<Block>, change: Change) -> Option<Vec<Block>> {
        match change {
            Change::KeepConjunct { block, conjunct } => {
                for level in blocks[block].iter_mut().flatten() {
                    *level = *self.unnamed_conjuncts(*level).get(conjunct)?;
                }
            }
            Change::Drop { block } => drop(blocks.remove(block)),
            Change::SharedFirst => blocks.sort_by_key(Vec::len),
            Change::Join { block, into, above } => {
                let lower: Block =
                    Some(blocks.remove(block)).filter(|lower| lower.len() == blocks[into].len())?;
                for (levels, further) in blocks[into].iter_mut().zip(lower) {
                    let place: usize = levels.len().checked_sub(above)?;
                    levels.splice(place..place, further);
                }
            }
        }
        Some(blocks)
    }

    /// A conjunction that has a name is as short as any of its conjuncts.
    fn unnamed_conjuncts(&self, level: Formula) -> Vec<Formula> {
        let is_unnamed =
            [level, !level].into_iter().all(|signed| self.notation.abbreviations(signed).is_empty());
        self.operands(level).filter(|_| is_unnamed).unwrap_or_default()
    }

    /// An invariant tends to come after those that it needs, so the last is tried first.
    fn drop_invariants(&mut self, task: &Task, advice: &mut Advice) -> SearchResult<()> {
        loop {
            let count: usize = advice.invariants.len();
            for at in (0..count).rev() {
                let mut fewer: Advice = advice.clone();
                fewer.invariants.remove(at);
                if self.works(task, &fewer)? {
                    *advice = fewer;
                }
            }
            if advice.invariants.len() == count {
                return Ok(());
            }
        }
    }

    /// Orders invariants that are inductive together. Those that need each other become one.
    fn in_order_of_proof(&mut self, task: &Task, mut left: Vec<Formula>) -> SearchResult<Vec<Formula>> {
        let mut ordered: Vec<Formula> = Vec::new();
        let mut at: usize = 0;
        while at < left.len() {
            if self.is_inductive(&task.facts, &ordered, left[at])? {
                ordered.push(left.remove(std::mem::take(&mut at)));
            } else {
                at += 1;
            }
        }
        ordered.extend((!left.is_empty()).then(|| self.terms().all(left)));
        Ok(ordered)
    }
}
