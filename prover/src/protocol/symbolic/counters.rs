//! Ranks the moves that count a variable up, or down, where no move in play counts it back.

use std::collections::BTreeSet;

use anml_elaborate::variables::{Kind, Variable};
use anml_kernel::{Formula, Lemma, Step};

use super::ranking::Ranking;
use super::region::Effort;
use super::{Attempt, NoProof, SymbolicProver, unless_limit};
use crate::budget::SearchResult;

const MAX_LEVELS: usize = 64;

impl SymbolicProver<'_> {
    /// Ranks moves by conditions and by counters in turn, since each may free the other.
    pub(super) fn peel_with_counters(
        &mut self,
        ranking: &mut Ranking,
        uses_invariants: bool,
    ) -> SearchResult<()> {
        loop {
            self.peel(ranking, uses_invariants)?;
            let count: usize = ranking.conditions.len();
            for variable in self.variables.all.iter().filter(|variable| variable.kind != Kind::Boolean) {
                self.peel_counter(ranking, variable, uses_invariants)?;
            }
            if ranking.conditions.len() == count {
                return Ok(());
            }
        }
    }

    fn peel_counter(
        &mut self,
        ranking: &mut Ranking,
        variable: &Variable,
        uses_invariants: bool,
    ) -> SearchResult<()> {
        let writers =
            variable.number.bits.iter().flat_map(|&bit| self.system.writers(bit).unwrap_or_default());
        let writers: BTreeSet<u32> =
            writers.map(|writer| writer.move_id).filter(|&it| ranking.is_in_play(it)).collect();
        'directions: for is_rising in [true, false].into_iter().filter(|_| !writers.is_empty()) {
            let bits: Vec<Formula> =
                variable.number.bits.iter().rev().map(|bit| bit.negated_if(is_rising)).collect();
            let falls: Vec<Formula> = self.regressed(|regression, terms| regression.falls(terms, &bits))?;
            let is_in_range: Formula = variable.is_in_range(self.terms());
            for &move_id in &writers {
                let stays: [Formula; 3] = [self.guard(move_id), !falls[move_id as usize], is_in_range];
                if !self.is_impossible(&stays, uses_invariants)? {
                    continue 'directions;
                }
            }
            writers
                .iter()
                .for_each(|&move_id| ranking.ranks[move_id as usize] = Some(ranking.conditions.len() as u32));
            // A reader is better served by a condition for each value.
            if ranking.is_for_reader && variable.values.len() <= MAX_LEVELS {
                let mut values: Vec<i64> = variable.values.to_vec();
                values.sort_by_key(|&value| if is_rising { value } else { -value });
                let mut so_far = Formula::FALSE;
                for &value in &values[..values.len() - 1] {
                    let is_value: Formula = self.terms().all(variable.literals(value));
                    so_far = *ranking.conditions.push_mut(self.derivation.terms.any([so_far, is_value]));
                }
            } else {
                ranking.conditions.extend(bits);
            }
            ranking.has_counters = true;
            break;
        }
        Ok(())
    }

    /// Proves `⊢ halts(within?; step)`, by the number that the conditions spell.
    pub(super) fn falling(&mut self, Ranking { within, conditions, .. }: Ranking) -> Attempt<Lemma> {
        let falls: Formula =
            self.regressed(|regression, terms| regression.every_move_lowers(terms, &conditions))?;
        let premise: Lemma =
            unless_limit(self.cover(falls, Effort::Full))?.ok_or(NoProof::Inconclusive)?.lemma;
        Ok(self.derivation.add(Step::Falling { within, conditions: conditions.into(), premise }))
    }
}
