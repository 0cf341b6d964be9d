//! Proves termination, by peeling off moves that can happen only finitely often.
//!
//! Take a condition that no move still in play makes true. The moves that take it from true to false
//! happen at most once, so they leave play, and that may free another condition.

use std::collections::{BTreeSet, VecDeque};

use anml_kernel::{Formula, Lemma, Move, Step, System};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::cases::{CaseSplitter, Scope};
use super::layout::{WIDE, operands};
use super::region::Effort;
use super::{Attempt, CandidateTrace, NoProof, SymbolicProver, unless_limit};
use crate::budget::SearchResult;

/// How many of the moves left in play are tried as a way into a loop.
const LOOP_ENTRANCES: usize = 16;

#[derive(Clone)]
pub(super) struct Ranking {
    /// Only the moves from where this holds count.
    pub(super) within: Formula,
    pub(super) conditions: Vec<Formula>,
    /// The rank of each move that has been peeled off.
    pub(super) ranks: Vec<Option<u32>>,
    is_left_out: Vec<bool>,
    /// Some of the conditions are the bits of variables, which no one move always lowers.
    pub(super) has_counters: bool,
    pub(super) is_for_reader: bool,
}

impl Ranking {
    pub(super) fn new(system: &System) -> Self {
        let moves = system.moves().len();
        Self {
            within: Formula::TRUE,
            conditions: Vec::new(),
            ranks: vec![None; moves],
            is_left_out: vec![false; moves],
            has_counters: false,
            is_for_reader: false,
        }
    }

    pub(super) fn within(&self, within: Formula) -> Self {
        Self { within, ..self.clone() }
    }

    pub(super) fn without(&self, moves: &[u32]) -> Self {
        let mut rest: Self = self.clone();
        moves.iter().for_each(|&move_id| rest.is_left_out[move_id as usize] = true);
        rest
    }

    pub(super) fn is_in_play(&self, move_id: u32) -> bool {
        self.ranks[move_id as usize].is_none() && !self.is_left_out[move_id as usize]
    }

    pub(super) fn in_play(&self) -> Vec<u32> {
        (0..self.ranks.len() as u32).filter(|&move_id| self.is_in_play(move_id)).collect()
    }
}

/// Which moves to rank: those from where `within` holds, unless they lead to `arrived`.
#[derive(Clone, PartialEq)]
pub(crate) struct Peeling {
    pub(crate) within: Formula,
    pub(crate) arrived: Formula,
    /// The moves of these forms need no rank.
    pub(crate) left_out: Vec<usize>,
    pub(crate) uses_invariants: bool,
}

/// A ranking as far as it could be taken.
pub(crate) struct Peeled {
    /// The bits of a number that the ranked moves lower, from the highest.
    pub(crate) conditions: Vec<Formula>,
    /// The forms of the moves that found no rank.
    pub(crate) looping: Vec<usize>,
}

impl SymbolicProver<'_> {
    pub(in crate::protocol) fn peel_until(&mut self, peeling: &Peeling) -> SearchResult<Peeled> {
        let &Peeling { within, arrived, ref left_out, uses_invariants } = peeling;
        let mut ranking = Ranking { within, is_for_reader: true, ..Ranking::new(self.system) };
        for move_id in ranking.in_play() {
            ranking.is_left_out[move_id as usize] = left_out.contains(&self.sweeper.form(move_id))
                || self.before(move_id, !arrived)? == Formula::FALSE;
        }
        self.peel_with_counters(&mut ranking, false)?;
        if uses_invariants {
            self.peel_with_counters(&mut ranking, true)?;
        }
        let looping = self.sweeper.one_of_each_form(&ranking.in_play()).into_iter();
        Ok(Peeled {
            conditions: ranking.conditions,
            looping: looping.map(|it| self.sweeper.form(it)).collect(),
        })
    }

    /// Proves `⊢ halts(step)`, or finds a loop.
    pub(super) fn rank_moves(&mut self) -> Attempt<Lemma> {
        let mut ranking = Ranking::new(self.system);
        self.peel_with_counters(&mut ranking, false)?;
        let in_play: Vec<u32> = ranking.in_play();
        if !in_play.is_empty() {
            if let Some(then) = self.find_loop(&in_play)? {
                return Err(NoProof::Candidate(CandidateTrace { run: Vec::new(), then }));
            }
            self.peel_with_counters(&mut ranking, true)?;
        }
        self.halting_by(ranking)
    }

    /// Proves `⊢ halts(within?; step)`, if no move is in play.
    pub(super) fn halting_by(&mut self, ranking: Ranking) -> Attempt<Lemma> {
        let ranks: Box<[u32]> =
            ranking.ranks.iter().copied().collect::<Option<_>>().ok_or(NoProof::Inconclusive)?;
        if ranking.has_counters {
            return self.falling(ranking);
        }
        let premise: Lemma = self.descent(&ranking)?;
        let Ranking { within, conditions, .. } = ranking;
        Ok(self.derivation.add(Step::Ranking { within, conditions: conditions.into(), ranks, premise }))
    }

    pub(super) fn descent(&mut self, Ranking { within, conditions, ranks, .. }: &Ranking) -> Attempt<Lemma> {
        let descent: Formula =
            self.regressed(|regression, terms| regression.descent(terms, *within, conditions, ranks))?;
        Ok(unless_limit(self.cover(descent, Effort::Full))?.ok_or(NoProof::Inconclusive)?.lemma)
    }

    fn find_loop(&mut self, in_play: &[u32]) -> SearchResult<Option<Vec<u32>>> {
        for move_id in self.sweeper.one_of_each_form(in_play).into_iter().take(LOOP_ENTRANCES) {
            match self.cover(!self.guard(move_id), Effort::Full) {
                Err(NoProof::Limit(limit)) => return Err(limit),
                Err(NoProof::Candidate(CandidateTrace { run, .. })) => {
                    if let Some(lasso) = self.sweeper.find_loop(&self.derivation.terms, &run, in_play)? {
                        return Ok(Some(lasso));
                    }
                }
                _ => {}
            }
        }
        Ok(None)
    }

    /// Ranks every move that it can. With `uses_invariants`, it also tries conditions that no guard
    /// names.
    pub(super) fn peel(&mut self, ranking: &mut Ranking, uses_invariants: bool) -> SearchResult<()> {
        let mut lowered_by: IndexMap<Formula, Vec<u32>, FxBuildHasher> = IndexMap::default();
        let within: Formula = ranking.within;
        // The condition `false` ranks a move that never fires.
        let never: Option<Formula> = (uses_invariants || within != Formula::TRUE).then_some(Formula::FALSE);
        for move_id in ranking.in_play() {
            for condition in self.conditions_for(move_id, uses_invariants).into_iter().chain(never) {
                let guard: Formula = self.guard(move_id);
                let after: Formula = self.before(move_id, condition)?;
                if after == Formula::FALSE
                    && self.is_impossible(&[guard, !condition, within], uses_invariants)?
                {
                    lowered_by.entry(condition).or_default().push(move_id);
                }
            }
        }
        // `raises` has the conditions that each move may raise, and `raisers` counts the moves in play
        // that may raise each condition.
        let mut raises: Vec<Vec<usize>> = vec![Vec::new(); ranking.ranks.len()];
        let mut raisers: Vec<usize> = vec![0; lowered_by.len()];
        for (index, &condition) in lowered_by.keys().enumerate() {
            let writers: BTreeSet<u32> =
                self.regressed(|regression, terms| regression.writers(terms, condition))?;
            for move_id in writers.into_iter().filter(|&move_id| ranking.is_in_play(move_id)) {
                let rising: [Formula; 4] =
                    [self.before(move_id, condition)?, self.guard(move_id), !condition, within];
                if rising[0] != Formula::FALSE && !self.is_impossible(&rising, uses_invariants)? {
                    raises[move_id as usize].push(index);
                    raisers[index] += 1;
                }
            }
        }
        let mut free: VecDeque<usize> = (0..raisers.len()).filter(|&index| raisers[index] == 0).collect();
        while let Some((&condition, lowering)) =
            free.pop_front().and_then(|index| lowered_by.get_index(index))
        {
            let rank = ranking.conditions.len() as u32;
            for &move_id in lowering {
                if ranking.ranks[move_id as usize].is_none() {
                    ranking.ranks[move_id as usize] = Some(rank);
                    ranking.conditions.resize(rank as usize + 1, condition);
                    for &raised in &raises[move_id as usize] {
                        raisers[raised] -= 1;
                        free.extend((raisers[raised] == 0).then_some(raised));
                    }
                }
            }
        }
        Ok(())
    }

    /// Returns the small conjuncts of the move's guard. With `uses_invariants`, also what it undoes.
    pub(super) fn conditions_for(&mut self, move_id: u32, uses_invariants: bool) -> Vec<Formula> {
        let Move { guard, writes, .. } = &self.system.moves()[move_id as usize];
        let terms = &self.derivation.terms;
        let mut pending: Vec<Formula> = vec![*guard];
        let mut conditions: Vec<Formula> = Vec::new();
        while let Some(part) = pending.pop().filter(|_| conditions.len() < 4 * WIDE) {
            if !part.is_negated() && operands(terms, part).len() <= WIDE {
                pending.extend(operands(terms, part));
            }
            // A move that writes many states pays for a large condition as it is.
            let is_cheap = !self.layout.is_large(terms, part) || writes.len() > WIDE || part == self.start;
            if is_cheap || uses_invariants {
                conditions.push(part);
            }
        }
        if uses_invariants {
            let made = |is_negated: bool| {
                writes.iter().filter_map(|it| it.literal()).filter(move |it| it.is_negated() == is_negated)
            };
            conditions.extend(made(false).take(WIDE).chain(made(true).take(WIDE)).map(|literal| !literal));
        }
        conditions
    }

    pub(super) fn is_impossible(
        &mut self,
        formulas: &[Formula],
        uses_invariants: bool,
    ) -> SearchResult<bool> {
        if self.next_case(&mut CaseSplitter::new(formulas, Scope::Near, false))?.is_err() {
            return Ok(true);
        }
        if !uses_invariants {
            return Ok(false);
        }
        let together = self.terms().all(formulas.iter().copied());
        Ok(unless_limit(self.cover(!together, Effort::Full))?.is_some())
    }
}
