//! Proves what still comes about in a protocol that has a loop.
//!
//! A run ends if it stays clear of something that every loop needs. And some run ends if leaving out
//! one or two rules leaves no loop.

use std::collections::VecDeque;

use anml_kernel::{Formula, Lemma, Node, Step, Term};
use indexmap::IndexSet;

use super::cases::Scope;
use super::fair_runs::has_linear_time;
use super::layout::{WIDE, operands};
use super::ranking::Ranking;
use super::region::Effort;
use super::{Attempt, SymbolicProver, unless_limit};
use crate::budget::SearchResult;

/// Plans are made from this many of the rules that may loop.
const MAX_FORMS: usize = 16;

#[derive(Clone, Copy)]
pub(super) enum Plan {
    /// The lemma proves `⊢ halts(within?; step)`.
    Confined { within: Formula, lemma: Lemma },
    /// The lemma proves `⊢ <step*>rest`.
    Settling { rest: Formula, lemma: Lemma },
}

impl SymbolicProver<'_> {
    /// Returns the lemma `⊢ formula`, if `prove` has failed for want of termination and some plan will
    /// do.
    pub(in crate::protocol) fn prove_by_plan(&mut self, formula: Formula) -> SearchResult<Option<Lemma>> {
        if !matches!(self.halting, Some(Err(_))) {
            return Ok(None);
        }
        let terms = &self.derivation.terms;
        // An argument about tails has tried all that a plan would.
        if has_linear_time(terms, formula) {
            return Ok(None);
        }
        let mut parts = terms.subterms([formula]).into_iter().filter_map(Term::formula);
        let needs_every_run: bool = parts.any(|part| matches!(terms.node(part), Node::Halts(_)));
        let mut base = Ranking::new(self.system);
        self.peel(&mut base, false)?;
        let mut looping: Vec<u32> = self.sweeper.one_of_each_form(&base.in_play());
        looping.truncate(MAX_FORMS);
        if needs_every_run {
            self.by_confining(formula, &base, &looping)
        } else {
            self.by_omitting_rules(formula, &base, &looping)
        }
    }

    /// Tries the states that deny one conjunct of a looping move's guard.
    fn by_confining(
        &mut self,
        formula: Formula,
        base: &Ranking,
        looping: &[u32],
    ) -> SearchResult<Option<Lemma>> {
        let mut needs: IndexSet<Formula> = IndexSet::new();
        for guard in looping.iter().map(|&move_id| self.guard(move_id)) {
            let parts: &[Formula] = operands(&self.derivation.terms, guard);
            let is_split = !guard.is_negated() && (1..=WIDE).contains(&parts.len());
            needs.extend(if is_split { parts } else { std::slice::from_ref(&guard) });
        }
        for need in needs {
            if let Some(plan) = self.plan_of(base.within(!need))?
                && let Some(lemma) = self.prove_with(formula, plan)?
            {
                return Ok(Some(lemma));
            }
        }
        Ok(None)
    }

    /// Tries without each looping rule, and then without each pair of those that did not end the loops.
    fn by_omitting_rules(
        &mut self,
        formula: Formula,
        base: &Ranking,
        looping: &[u32],
    ) -> SearchResult<Option<Lemma>> {
        let mut untried: VecDeque<Vec<u32>> = looping.iter().map(|&move_id| vec![move_id]).collect();
        let mut too_little: Vec<u32> = Vec::new();
        let by_form: Vec<Vec<u32>> = self.sweeper.moves_by_form();
        while let Some(forms) = untried.pop_front() {
            let left_out: Vec<u32> =
                forms.iter().flat_map(|&move_id| &by_form[self.sweeper.form(move_id)]).copied().collect();
            if let Some(plan) = self.plan_of(base.without(&left_out))? {
                if let Some(lemma) = self.prove_with(formula, plan)? {
                    return Ok(Some(lemma));
                }
            } else if let [only] = forms[..] {
                untried.extend(too_little.iter().map(|&other| vec![other, only]));
                too_little.push(only);
            }
        }
        Ok(None)
    }

    fn prove_with(&mut self, formula: Formula, plan: Plan) -> SearchResult<Option<Lemma>> {
        self.plan = Some(plan);
        self.inner_scope = Scope::Near;
        let attempt: Attempt<Lemma> = self.cover(formula, Effort::Full).map(|cover| cover.lemma);
        self.plan = None;
        unless_limit(attempt)
    }

    /// Completes a ranking to a plan, or returns `None` if the moves that count may still loop.
    fn plan_of(&mut self, mut ranking: Ranking) -> SearchResult<Option<Plan>> {
        self.peel(&mut ranking, false)?;
        if !ranking.in_play().is_empty() {
            return Ok(None);
        }
        let within: Formula = ranking.within;
        if within != Formula::TRUE {
            return Ok(unless_limit(self.halting_by(ranking))?.map(|lemma| Plan::Confined { within, lemma }));
        }
        let Some(premise) = unless_limit(self.descent(&ranking))? else { return Ok(None) };
        let rest: Formula = self.regression.rest(&mut self.derivation.terms, &ranking.ranks);
        let step =
            Step::Settling { conditions: ranking.conditions.into(), ranks: ranking.ranks.into(), premise };
        Ok(Some(Plan::Settling { rest, lemma: self.derivation.add(step) }))
    }
}
