//! Finds the invariants and the ranking that prove a goal by hand.

use std::time::Duration;

use anml_kernel::Formula;
use rustc_hash::FxHashSet;

use super::spelling::texts;
use super::task::{Advice, Block, Task};
use super::way::Way;
use crate::budget::{Budget, SearchResult};
use crate::tactic::goal::Goal;
use crate::tactic::runner::TacticRunner;
use crate::verdict::derivation::Fact;

const TIME: Duration = Duration::from_secs(10);

/// Tactics as they are typed, and the goals that they leave.
pub(in crate::tactic) struct Advised {
    pub(in crate::tactic) tactics: String,
    pub(in crate::tactic) left: Vec<Goal>,
}

impl TacticRunner<'_, '_> {
    pub(in crate::tactic) fn advised_tactics(&mut self, goal: &Goal) -> SearchResult<Option<Advised>> {
        let task: Task = self.task(goal)?;
        let Some(advice) = self.advice(&task)? else { return Ok(None) };
        if self.reads_channels(&advice) {
            return Ok(None);
        }
        let invariants: Vec<String> = texts(self.theory, self.search.terms(), &advice.invariants);
        let last: String = match task.aims[..] {
            [] => "invariant".to_owned(),
            _ => self.rank_text(&advice),
        };
        let tactics = invariants.into_iter().map(|text| format!("invariant {text}")).chain([last]);
        Ok(Some(Advised { tactics: Vec::from_iter(tactics).join(", "), left: task.left }))
    }

    /// The places in a channel have no names that can be typed.
    fn reads_channels(&mut self, advice: &Advice) -> bool {
        let Some(wiring) = &self.theory.wiring else { return false };
        let places: FxHashSet<Formula> = wiring.bits().collect();
        let levels = advice.blocks.iter().flatten().flatten().copied();
        self.terms()
            .atoms(advice.invariants.iter().copied().chain(levels))
            .iter()
            .any(|it| places.contains(it))
    }

    pub(super) fn advice(&mut self, task: &Task) -> SearchResult<Option<Advice>> {
        if task.aims.is_empty() && task.claims.is_empty() {
            return Ok(None);
        }
        let Some(Some(mut advice)) = self.budget.within(TIME, || self.find_advice(task))? else {
            return Ok(None);
        };
        self.shorten(task, &mut advice)?;
        Ok(Some(advice))
    }

    fn find_advice(&mut self, task: &Task) -> SearchResult<Option<Advice>> {
        let at_hand: Advice = self.strengthened(task, &[], Vec::new())?;
        if self.works(task, &at_hand)? {
            return Ok(Some(at_hand));
        }
        let claims = self.terms().all(task.claims.iter().copied());
        let Some(mut found) = self.adviser()?.invariants_for(claims)? else { return Ok(None) };
        if task.aims.is_empty() {
            return self.with_invariants(task, &found, Vec::new());
        }
        let ways: Vec<Way> = self.ways(task, &at_hand.invariants, &mut found)?;
        if task.needs_only_some_move() {
            let aims = self.terms().all(task.aims.iter().map(|(_, aim)| aim.formula));
            found.extend(self.adviser()?.invariants_for(aims)?.into_iter().flatten());
        }
        // A search for the invariants of a ranking may be long, so each is first tried with those found.
        let Advice { invariants, .. } = self.strengthened(task, &found, Vec::new())?;
        let mut rankings: Vec<Vec<Block>> = Vec::new();
        let budget: &Budget = self.budget;
        for uses_invariants in [false, true] {
            let search = || self.by_peeling(task, &ways, uses_invariants, &invariants, &mut rankings);
            if let Some(Some(advice)) = budget.within(TIME / 3, search)? {
                return Ok(Some(advice));
            }
        }
        rankings.extend(self.rankings_of_states(task, &ways)?);
        for blocks in rankings {
            let mut duties: Vec<Formula> = Vec::new();
            for ((_, aim), way) in task.aims.iter().zip(&ways) {
                let bits: Vec<Formula> = self.bits(aim, &blocks.concat())?;
                duties.push(self.duty(aim, way, &bits)?);
            }
            let duties = self.terms().all(duties);
            if let Some(further) = self.adviser()?.invariants_for(duties)?
                && let Some(advice) = self.with_invariants(task, &[&found[..], &further].concat(), blocks)?
            {
                return Ok(Some(advice));
            }
        }
        Ok(None)
    }

    /// Returns the way to each aim, and adds to `found` the invariants that it rests on.
    fn ways(&mut self, task: &Task, at_hand: &[Formula], found: &mut Vec<Formula>) -> SearchResult<Vec<Way>> {
        let mut ways: Vec<Way> = task.aims.iter().map(|(goal, aim)| self.hoped_way(goal, aim)).collect();
        let mut lasts: Vec<Formula> = Vec::new();
        for (way, (_, aim)) in ways.iter().zip(&task.aims) {
            let upkeep: Formula = self.upkeep_until(way.lasting, aim, way)?;
            lasts.push(self.terms().any([!way.within, upkeep]));
        }
        let all_last = self.terms().all(lasts);
        match self.adviser()?.invariants_for(all_last)? {
            Some(further) => found.extend(further),
            None => {
                let facts: Vec<Fact> = self.assuming(&task.facts, at_hand);
                ways = task
                    .aims
                    .iter()
                    .map(|(goal, aim)| self.way_to(goal, aim, &facts, None))
                    .collect::<SearchResult<_>>()?;
            }
        }
        Ok(ways)
    }

    fn with_invariants(
        &mut self,
        task: &Task,
        found: &[Formula],
        blocks: Vec<Block>,
    ) -> SearchResult<Option<Advice>> {
        let advice: Advice = self.strengthened(task, found, blocks)?;
        Ok(self.works(task, &advice)?.then_some(advice))
    }
}
