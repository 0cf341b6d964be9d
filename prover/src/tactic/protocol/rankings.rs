//! Finds rankings that may prove the aims of a task, in terms that a user can write.

use std::collections::VecDeque;

use anml_kernel::{Formula, Terms};
use indexmap::IndexSet;

use super::spelling::texts;
use super::task::{Advice, Block, Task};
use super::way::Way;
use crate::budget::SearchResult;
use crate::concise::alike::fold;
use crate::protocol::{Peeled, Peeling};
use crate::tactic::runner::TacticRunner;

/// For `<step*>A`, a ranking may do without this many rules. At most so many choices of them are tried.
const MAX_LEFT_OUT: usize = 3;
const MAX_CHOICES: usize = 40;

impl TacticRunner<'_, '_> {
    /// Returns the first ranking of the moves that works with these invariants. Those that do not work
    /// with them are added to `others`.
    pub(super) fn by_peeling(
        &mut self,
        task: &Task,
        ways: &[Way],
        uses_invariants: bool,
        invariants: &[Formula],
        others: &mut Vec<Vec<Block>>,
    ) -> SearchResult<Option<Advice>> {
        let peeling = |within: Formula, arrived: Formula| Peeling {
            within,
            arrived,
            left_out: Vec::new(),
            uses_invariants,
        };
        // Of goals that are alike for each member, the first and the last have every member's moves.
        let mut own: Vec<Peeling> =
            [0, ways.len() - 1].map(|at| peeling(ways[at].within, task.aims[at].1.arrival.to)).into();
        own.dedup();
        let mut choices: Vec<Vec<Peeling>> = vec![own, vec![peeling(Formula::TRUE, Formula::FALSE)]];
        choices.dedup();
        let mut choices: VecDeque<Vec<Peeling>> = choices.into();
        for _ in 0..MAX_CHOICES {
            let Some(choice) = choices.pop_front() else { break };
            let Peeled { conditions, looping } = self.peel(&choice)?;
            for blocks in self.rankings_by(&conditions) {
                let advice = self.advice_of(task, invariants.to_vec(), blocks);
                if self.works(task, &advice)? {
                    return Ok(Some(advice));
                }
                others.extend((!others.contains(&advice.blocks)).then_some(advice.blocks));
            }
            if task.needs_only_some_move() {
                choices.extend(looping.into_iter().filter_map(|form| leaving_out(&choice, form)));
            }
        }
        Ok(None)
    }

    /// Returns rankings that tell the states on the ways apart, if those are few.
    pub(super) fn rankings_of_states(&mut self, task: &Task, ways: &[Way]) -> SearchResult<Vec<Vec<Block>>> {
        let on_a_way = self.terms().any(ways.iter().map(|way| way.within));
        let Some(conditions) = self.adviser()?.rank_states(on_a_way, task.needs_only_some_move())? else {
            return Ok(Vec::new());
        };
        let conditions: Vec<Formula> = self.as_written(conditions)?;
        Ok(self.rankings_by(&conditions))
    }

    /// Ranks the moves of each peeling in turn.
    fn peel(&mut self, peelings: &[Peeling]) -> SearchResult<Peeled> {
        let mut conditions: IndexSet<Formula> = IndexSet::new();
        let mut looping: IndexSet<usize> = IndexSet::new();
        for peeling in peelings {
            let peeled: Peeled = self.adviser()?.peel(peeling)?;
            looping.extend(peeled.looping);
            conditions.extend(self.as_written(peeled.conditions)?);
        }
        Ok(Peeled { conditions: conditions.into_iter().collect(), looping: looping.into_iter().collect() })
    }

    /// Returns those of `conditions` that can be written. Any that are written alike take the lowest of
    /// their places.
    fn as_written(&mut self, conditions: Vec<Formula>) -> SearchResult<Vec<Formula>> {
        let mut lowest_first: IndexSet<Formula> = IndexSet::new();
        for condition in conditions.into_iter().rev().filter(|it| it.unsigned() != Formula::TRUE) {
            lowest_first.extend(self.written_form(condition)?);
        }
        Ok(lowest_first.into_iter().rev().collect())
    }

    /// A state of `reply` rules has no name, so it is told by the replies that it allows.
    fn written_form(&mut self, condition: Formula) -> SearchResult<Option<Formula>> {
        let system = self.system()?;
        let is_start: bool =
            Some(condition) == self.statechart()?.start && self.sequences()?.hidden_states().next().is_none();
        if is_start || self.can_be_written(condition)? {
            return Ok(Some(condition));
        }
        let state: Formula = condition.unsigned();
        if !self.statechart()?.states.iter().any(|known| known.is_last_message && known.atom == state) {
            return Ok(None);
        }
        let terms: &mut Terms = self.terms();
        let replies = system.moves().iter().filter(|reply| reply.guard == state);
        let allowed: Vec<Formula> = replies.map(|reply| terms.diamond(reply.action, Formula::TRUE)).collect();
        Ok(Some(terms.all(allowed).negated_if(condition.is_negated())))
    }

    /// Returns rankings with a rank for each of `conditions`: with those that are alike side by side, and in
    /// the order given.
    fn rankings_by(&mut self, conditions: &[Formula]) -> Vec<Vec<Block>> {
        let block = |positions: Vec<usize>| positions.into_iter().map(|at| vec![conditions[at]]).collect();
        let folded = fold(texts(self.theory, self.search.terms(), conditions), &self.theory.groups);
        let mut rankings: Vec<Vec<Block>> = vec![
            folded.into_iter().map(|alike| block(alike.positions)).collect(),
            (0..conditions.len()).map(|at| block(vec![at])).collect(),
        ];
        rankings.dedup_by_key(|blocks| blocks.concat());
        rankings
    }
}

/// Forms are left out in their order, so that no set of them is tried twice.
fn leaving_out(peelings: &[Peeling], form: usize) -> Option<Vec<Peeling>> {
    let without = |peeling: &Peeling| {
        let is_new =
            peeling.left_out.len() < MAX_LEFT_OUT && peeling.left_out.last().is_none_or(|&last| last < form);
        is_new.then(|| Peeling { left_out: [&peeling.left_out[..], &[form]].concat(), ..*peeling })
    };
    peelings.iter().map(without).collect()
}
