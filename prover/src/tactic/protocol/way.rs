//! What the hypotheses of a goal tell of the later states, up to the one that it awaits.

use anml_kernel::{Formula, Lemma, Model, Move};

use super::aim::Aim;
use super::known::Consequences;
use crate::budget::SearchResult;
use crate::tactic::goal::Goal;
use crate::tactic::remark::Liveness;
use crate::tactic::runner::TacticRunner;
use crate::verdict::derivation::Fact;

/// What is known of the states that a run passes before it arrives.
pub(super) struct Way {
    /// What the hypotheses say of the present state.
    pub(super) given: Formula,
    /// The hypotheses `[step*]A`.
    pub(super) permanent: Formula,
    /// These lemmas give the two above.
    pub(super) lemmas: Vec<Lemma>,
    /// For each move, when the run may take it. `None` if it may take any that is possible.
    taken: Option<Vec<Formula>>,
    /// It follows from `given`, and the moves keep it until the run arrives.
    pub(super) lasting: Formula,
    /// The conjuncts of `given` that a move may break.
    pub(super) passing: Vec<Formula>,
    /// All that holds on the way, without modalities.
    pub(super) within: Formula,
}

impl TacticRunner<'_, '_> {
    /// Returns the way to an aim as it would be if all the hypotheses lasted.
    pub(super) fn hoped_way(&mut self, goal: &Goal, aim: &Aim) -> Way {
        let others: Vec<Formula> = goal.denial().into_iter().filter(|&known| known != !aim.formula).collect();
        let Consequences { present, permanent, mut lemmas } = self.consequences(&others);
        let [given, permanent]: [Formula; 2] = [present, permanent].map(|parts| self.terms().all(parts));
        lemmas.extend([given, permanent].map(|whole| self.definition(whole)).concat());
        let mut way =
            Way { given, permanent, lemmas, taken: None, lasting: given, passing: Vec::new(), within: given };
        self.set_lasting(&mut way, aim, given);
        way
    }

    /// Returns the way to an aim as far as `facts` show it. A state on it holds the hypotheses that
    /// last, and either the others too, or what a move that breaks those has entered.
    ///
    /// A run to `<step*>A` takes only the moves that lower `bits`, if they are given.
    pub(super) fn way_to(
        &mut self,
        goal: &Goal,
        aim: &Aim,
        facts: &[Fact],
        bits: Option<&[Formula]>,
    ) -> SearchResult<Way> {
        let mut way: Way = self.hoped_way(goal, aim);
        if let (Some(bits), Liveness::Reaches) = (bits, aim.liveness) {
            way.taken = Some(self.regressed(|regression, terms| regression.falls(terms, bits))?);
        }
        let mut kept: Vec<Formula> = self.clauses(way.given);
        while let Some(broken) = self.broken_among(&kept, &way, aim, facts)? {
            way.passing.extend(broken.into_iter().rev().map(|position| kept.remove(position)));
            let lasting = self.terms().all(kept.iter().copied());
            self.set_lasting(&mut way, aim, lasting);
        }
        let kept = self.terms().all(kept);
        let mut stages: Vec<Formula> = vec![self.search.terms().all(way.passing.iter().copied())];
        loop {
            let at_a_stage = self.terms().any(stages.iter().copied());
            let lasting = self.terms().all([kept, at_a_stage]);
            self.set_lasting(&mut way, aim, lasting);
            let upkeep: Formula = self.upkeep_until(at_a_stage, aim, &way)?;
            let Err(model) = self.refute(facts, &[way.within, !upkeep])? else { return Ok(way) };
            let (move_ids, breaks): (Vec<u32>, Vec<Formula>) =
                self.breaches(at_a_stage, aim, &way)?.into_iter().unzip();
            for at in self.search.true_at_root(breaks.into_iter(), &model)? {
                let writes = self.system()?.moves()[move_ids[at] as usize].writes.iter();
                let is_sure = |literal: &Formula| {
                    self.system().is_ok_and(|it| it.value_after(move_ids[at], *literal) != Ok(None))
                };
                let entered =
                    writes.filter_map(|write| write.literal()).filter(|it| !it.is_negated()).filter(is_sure);
                let entered: Vec<Formula> = entered.collect();
                stages.push(self.terms().all(entered));
            }
        }
    }

    fn set_lasting(&mut self, way: &mut Way, aim: &Aim, lasting: Formula) {
        let always: Vec<Formula> = self.consequences(&[way.permanent]).present;
        way.lasting = lasting;
        way.within = self.terms().all(always.into_iter().chain([lasting, !aim.arrival.to]));
    }

    /// Says that no move on the way breaks `lasting`, unless it arrives.
    pub(super) fn upkeep_until(&mut self, lasting: Formula, aim: &Aim, way: &Way) -> SearchResult<Formula> {
        let breaches: Vec<(u32, Formula)> = self.breaches(lasting, aim, way)?;
        Ok(!self.terms().any(breaches.into_iter().map(|breach| breach.1)))
    }

    /// Returns the moves that could break `lasting` without arriving, each with where it does.
    fn breaches(&mut self, lasting: Formula, aim: &Aim, way: &Way) -> SearchResult<Vec<(u32, Formula)>> {
        let moves: &[Move] = self.system()?.moves();
        self.regressed(|regression, terms| {
            let kept = terms.any([lasting, aim.arrival.to]);
            let writers = regression.writers(terms, kept)?;
            let breach = |move_id: u32| {
                let is_kept: Formula = !regression.before(terms, move_id, !kept)?;
                let is_taken: Formula =
                    way.taken.as_ref().map_or(Formula::TRUE, |taken| taken[move_id as usize]);
                Ok((move_id, terms.all([moves[move_id as usize].guard, is_taken, !is_kept])))
            };
            writers.into_iter().map(breach).collect()
        })
    }

    /// Returns the positions of some `clauses` that a move on the way may break, unless there are none.
    fn broken_among(
        &mut self,
        clauses: &[Formula],
        way: &Way,
        aim: &Aim,
        facts: &[Fact],
    ) -> SearchResult<Option<Vec<usize>>> {
        let each: Vec<Formula> =
            clauses.iter().map(|&clause| self.upkeep_until(clause, aim, way)).collect::<SearchResult<_>>()?;
        let upkeep = self.terms().all(each.iter().copied());
        let model: Option<Model> = self.refute(facts, &[way.within, !upkeep])?.err();
        model.map(|model| self.search.true_at_root(each.into_iter().map(|kept| !kept), &model)).transpose()
    }
}
