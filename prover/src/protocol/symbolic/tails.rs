//! Finds the cuts that rule out the tails of fair runs.
//!
//! It peels off moves as a ranking does: a condition that nothing in play makes true is steady, so the moves that
//! make it false leave play. A constraint whose moves have all left play is starved, so it must not be possible.

use std::rc::Rc;

use anml_kernel::{ByAction, Cut, Formula, Pair, Tail, Terms, implied};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::cases::{CaseSplitter, Scope};
use super::layout::{WIDE, operands};
use super::region::{Effort, Region, RegionLimits};
use super::{SymbolicProver, unless_limit};
use crate::budget::SearchResult;

/// Suppositions are nested so deep, and so many that are followed up may fail at each depth.
const MAX_DEPTH: usize = 2;
const MAX_FAILURES: usize = 6;

type Formulas = IndexSet<Formula, FxBuildHasher>;

/// What an argument may draw on.
pub(crate) struct Means<'m> {
    effort: Effort,
    /// It holds in every reachable state.
    invariant: Formula,
    /// The run starts where this holds. It is likely to be enough that the tail does not.
    premise: Formula,
    /// The conditions that may be steady, and the pairs that may be starved. Without this, any may.
    given: Option<Given<'m>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Given<'m> {
    pub(crate) conditions: &'m [Formula],
    pub(crate) pairs: &'m [Formula],
}

impl<'m> Means<'m> {
    pub(super) fn searching(effort: Effort, invariant: Formula, premise: Formula) -> Self {
        Self { effort, invariant, premise, given: None }
    }

    pub(crate) fn by_hand(invariant: Formula, given: Given<'m>) -> Self {
        Self { effort: Effort::Facts, invariant, premise: Formula::TRUE, given: Some(given) }
    }
}

pub(crate) struct TailArgument {
    pub(crate) tail: Tail,
    pub(crate) cuts: Vec<Cut>,
    pub(crate) duties: Vec<Formula>,
    /// The cuts that are in force.
    made: FxHashSet<Cut>,
    /// The duties that have been tried.
    are_met: FxHashMap<Formula, bool>,
    /// The facts as they were last taken apart, with their conjuncts.
    leaves: (Formula, FxHashSet<Formula>),
}

/// A pair, as the search reads it.
pub(super) struct Served {
    /// The moves that respond to it wherever they are made.
    moves: Vec<u32>,
    /// Where one of these holds throughout a tail that has none of those moves, the pair is likely to be broken.
    signs: Vec<Formula>,
}

/// How far an argument had got.
#[derive(Clone, Copy)]
struct Mark {
    cuts: usize,
    duties: usize,
}

impl TailArgument {
    fn mark(&self) -> Mark {
        Mark { cuts: self.cuts.len(), duties: self.duties.len() }
    }

    fn forget_since(&mut self, mark: Mark) {
        self.cuts[mark.cuts..].iter().for_each(|cut| _ = self.made.remove(cut));
    }

    /// Takes back a supposition, with all that has followed it.
    fn retract(&mut self, mark: Mark) {
        self.forget_since(mark);
        self.cuts.truncate(mark.cuts);
        self.duties.truncate(mark.duties);
        self.tail.retract();
    }

    fn in_play(&self) -> Vec<u32> {
        (0..self.tail.known.taken.len() as u32).filter(|&move_id| self.tail.is_in_play(move_id)).collect()
    }
}

impl SymbolicProver<'_> {
    pub(in crate::protocol) fn tail_argument(&mut self, formula: Formula) -> SearchResult<TailArgument> {
        let tail: Tail = self.regressed(|regression, terms| Tail::new(regression, terms, formula))?;
        let (cuts, duties, made, are_met) = Default::default();
        Ok(TailArgument { tail, cuts, duties, made, are_met, leaves: (Formula::TRUE, FxHashSet::default()) })
    }

    /// Makes a cut, whether its duties can be met or not.
    pub(in crate::protocol) fn make_cut(
        &mut self,
        argument: &mut TailArgument,
        cut: Cut,
    ) -> SearchResult<()> {
        let duties: Vec<Formula> =
            self.regressed(|regression, terms| argument.tail.duties(regression, terms, cut))?;
        self.record_cut(argument, cut, duties)
    }

    fn record_cut(
        &mut self,
        argument: &mut TailArgument,
        cut: Cut,
        duties: Vec<Formula>,
    ) -> SearchResult<()> {
        argument.duties.extend(duties);
        argument.cuts.push(cut);
        argument.made.insert(cut);
        self.regressed(|regression, terms| argument.tail.learn(regression, terms, cut))
    }

    /// Makes a cut if its duties can be met, and tells whether it did.
    fn try_cut(&mut self, argument: &mut TailArgument, cut: Cut, means: &Means<'_>) -> SearchResult<bool> {
        self.tick()?;
        let is_hopeless: bool = match cut {
            Cut::Absurd => false,
            _ if argument.made.contains(&cut) => true,
            Cut::Never(move_id) => !argument.tail.is_in_play(move_id),
            Cut::Steady(condition) => self.may_rise(argument, condition, means)?,
            Cut::Suppose(condition) => self.may_rise(argument, !condition, means)?,
            _ => false,
        };
        if is_hopeless {
            return Ok(false);
        }
        let duties: Vec<Formula> =
            self.regressed(|regression, terms| argument.tail.duties(regression, terms, cut))?;
        // Only the end of an argument needs what is known of all the members together.
        let scope: Scope = if cut == Cut::Absurd { Scope::Exact } else { Scope::Near };
        for &duty in &duties {
            if !self.can_meet(argument, duty, scope, means)? {
                return Ok(false);
            }
        }
        self.record_cut(argument, cut, duties).map(|()| true)
    }

    fn can_meet(
        &mut self,
        argument: &mut TailArgument,
        duty: Formula,
        scope: Scope,
        means: &Means<'_>,
    ) -> SearchResult<bool> {
        if let Some(&is_met) = argument.are_met.get(&duty) {
            return Ok(is_met);
        }
        let scope: Scope = if means.given.is_some() { Scope::Exact } else { scope };
        let givens: [Formula; 2] =
            [duty, if scope == Scope::Exact { means.invariant } else { Formula::TRUE }];
        let limits = RegionLimits { scope, effort: Effort::Pairs, limit: 0 };
        let is_met: bool = match means.effort {
            _ if duty == Formula::FALSE
                || self.next_case(&mut CaseSplitter::new(&givens, scope, false))?.is_err() =>
            {
                true
            }
            Effort::Facts => false,
            _ if unless_limit(self.grow_region(&givens, &[], &mut Region::default(), limits))?.is_some() => {
                true
            }
            Effort::Full => unless_limit(self.cover(!duty, Effort::Full))?.is_some(),
            Effort::Local(_) | Effort::Pairs | Effort::Narrowing => false,
        };
        Ok(*argument.are_met.entry(duty).or_insert(is_met))
    }

    /// Looks for invariants that deny the facts. This is asked seldom, so it may try harder than for a duty.
    fn is_unreachable(&mut self, facts: Formula, means: &Means<'_>) -> SearchResult<bool> {
        let effort: Effort = if means.effort == Effort::Facts { Effort::Narrowing } else { Effort::Full };
        let limits = RegionLimits { scope: Scope::Exact, effort, limit: 0 };
        Ok(unless_limit(self.grow_region(&[facts, means.invariant], &[], &mut Region::default(), limits))?
            .is_some())
    }

    /// Makes all the cuts that it can.
    pub(in crate::protocol) fn narrow_tail(
        &mut self,
        argument: &mut TailArgument,
        means: &Means<'_>,
    ) -> SearchResult<()> {
        self.refute_tail(argument, means, 0).map(drop)
    }

    /// Tells whether it has come to `Absurd`.
    fn refute_tail(
        &mut self,
        argument: &mut TailArgument,
        means: &Means<'_>,
        depth: usize,
    ) -> SearchResult<bool> {
        let mut followed_up: FxHashMap<Formula, bool> = FxHashMap::default();
        loop {
            let count: usize = argument.cuts.len();
            let at_first: [Formula; 2] = [argument.tail.known.facts, means.premise];
            if depth == 0 && !followed_up.is_empty() && self.is_impossible(&at_first, false)? {
                return Ok(false);
            }
            for literal in self.derivation.terms.leaf_conjuncts(&[argument.tail.known.facts]) {
                if self.system.has_bit(literal.unsigned()) {
                    self.try_steady(argument, literal, means)?;
                }
            }
            for move_id in argument.in_play() {
                self.try_cut(argument, Cut::Never(move_id), means)?;
            }
            if self.try_cut(argument, Cut::Absurd, means)? {
                return Ok(true);
            }
            let starving: Vec<Formula> = self.starving(argument, means)?;
            for &pair in &starving {
                self.try_cut(argument, Cut::Starved(pair), means)?;
            }
            if argument.cuts.len() > count {
                continue;
            }
            for condition in self.steady_candidates(argument, means) {
                self.try_steady(argument, condition, means)?;
            }
            if argument.cuts.len() > count {
                continue;
            }
            let mut signs = Formulas::default();
            for &pair in &starving {
                for sign in self.served[&pair].signs.clone() {
                    if self.starves_by(argument, pair, sign, means)? {
                        break;
                    }
                    signs.insert(sign);
                }
            }
            if argument.cuts.len() > count {
                continue;
            }
            if means.given.is_none() && self.is_unreachable(argument.tail.known.facts, means)? {
                return self.make_cut(argument, Cut::Absurd).map(|()| true);
            }
            if depth == MAX_DEPTH || !self.follow_up(argument, signs, means, depth, &mut followed_up)? {
                return Ok(false);
            }
        }
    }

    /// Makes the cut that a condition is steady if some move in play may lower it, and takes out those that do.
    fn try_steady(
        &mut self,
        argument: &mut TailArgument,
        condition: Formula,
        means: &Means<'_>,
    ) -> SearchResult<()> {
        let lowering: Rc<[u32]> = self.lowering(condition)?;
        if !lowering.iter().any(|&move_id| argument.tail.is_in_play(move_id))
            || !self.try_cut(argument, Cut::Steady(condition), means)?
        {
            return Ok(());
        }
        lowering.iter().try_for_each(|&move_id| self.try_cut(argument, Cut::Never(move_id), means).map(drop))
    }

    /// Returns the moves that may make a condition false.
    fn lowering(&mut self, condition: Formula) -> SearchResult<Rc<[u32]>> {
        if !self.lowering.contains_key(&condition) {
            let mut moves: Vec<u32> = Vec::new();
            for move_id in self.regressed(|regression, terms| regression.writers(terms, condition))? {
                moves.extend((self.before(move_id, !condition)? != Formula::FALSE).then_some(move_id));
            }
            self.lowering.insert(condition, moves.into());
        }
        Ok(Rc::clone(&self.lowering[&condition]))
    }

    /// Tells whether some move in play may make a condition true. Most conditions have one, so this stops at the
    /// first, and spares the making of all the duties.
    fn may_rise(
        &mut self,
        argument: &mut TailArgument,
        condition: Formula,
        means: &Means<'_>,
    ) -> SearchResult<bool> {
        let last: Option<u32> = self.last_raisers.get(&condition).copied();
        for move_id in last.into_iter().chain(self.lowering(!condition)?.iter().copied()) {
            if argument.tail.is_in_play(move_id) {
                let duty: Formula = self.regressed(|regression, terms| {
                    argument.tail.raises(regression, terms, move_id, condition)
                })?;
                if !self.can_meet(argument, duty, Scope::Near, means)? {
                    self.last_raisers.insert(condition, move_id);
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Returns the conjuncts of the guards in play, and what those moves write. The bits of a number come highest
    /// first.
    fn steady_candidates(&mut self, argument: &TailArgument, means: &Means<'_>) -> Formulas {
        if let Some(Given { conditions, .. }) = means.given {
            return conditions.iter().copied().collect();
        }
        let mut candidates = Formulas::default();
        for move_id in argument.in_play() {
            candidates.extend(self.conditions_for(move_id, false));
            let writes = self.system.moves()[move_id as usize].writes.iter().take(4 * WIDE).rev();
            for write in writes {
                candidates.extend(write.literal().map_or(vec![write.bit, !write.bit], |made| vec![!made]));
            }
        }
        candidates
    }

    /// Returns the pairs that no move in play plainly responds to. Those whose moves left play first come first.
    fn starving(&mut self, argument: &TailArgument, means: &Means<'_>) -> SearchResult<Vec<Formula>> {
        let never = |(at, cut): (usize, &Cut)| {
            if let Cut::Never(move_id) = *cut { Some((move_id, at)) } else { None }
        };
        let left_at: FxHashMap<u32, usize> =
            argument.cuts.iter().enumerate().rev().filter_map(never).collect();
        let mut starving: Vec<(usize, Formula)> = Vec::new();
        for &pair in argument.tail.pairs.values() {
            if means.given.is_some_and(|given| !given.pairs.contains(&pair.formula)) {
                continue;
            }
            if !self.served.contains_key(&pair.formula) {
                let served: Served = self.read_pair(pair)?;
                self.served.insert(pair.formula, served);
            }
            let moves: &[u32] = &self.served[&pair.formula].moves;
            if !moves.iter().any(|&move_id| argument.tail.is_in_play(move_id)) {
                starving.push((
                    moves.iter().filter_map(|it| left_at.get(it)).min().copied().unwrap_or(0),
                    pair.formula,
                ));
            }
        }
        starving.sort_by_key(|&(left_at, _)| left_at);
        Ok(starving.into_iter().map(|(_, pair)| pair).collect())
    }

    fn read_pair(&mut self, Pair { trigger, response, .. }: Pair) -> SearchResult<Served> {
        let [trigger, response]: [ByAction; 2] =
            self.regressed(|_, terms| Ok([ByAction::new(terms, trigger)?, ByAction::new(terms, response)?]))?;
        let all = (0..).zip(self.system.moves());
        let moves: Vec<u32> =
            all.filter(|(_, it)| response.of(it.action) == Formula::TRUE).map(|it| it.0).collect();
        let is_asked: Formula = self.terms().all([trigger.otherwise, !response.otherwise]);
        let is_asked: Formula = self.regressed(|regression, terms| implied(regression, terms, is_asked))?;
        let mut signs = Formulas::from_iter([is_asked]);
        let guards: Vec<Formula> = moves.iter().take(4 * WIDE).map(|&move_id| self.guard(move_id)).collect();
        signs.extend(&guards);
        for whole in signs.clone() {
            let parts: &[Formula] = operands(&self.derivation.terms, whole);
            signs.extend(
                parts.iter().map(|part| part.negated_if(whole.is_negated())).filter(|_| parts.len() <= WIDE),
            );
        }
        Ok(Served {
            moves,
            signs: signs.into_iter().filter(|sign| sign.unsigned() != Formula::TRUE).collect(),
        })
    }

    /// Supposes a condition, unless the facts plainly settle it, or it may change in the tail.
    fn suppose(
        &mut self,
        argument: &mut TailArgument,
        condition: Formula,
        means: &Means<'_>,
    ) -> SearchResult<bool> {
        let terms: &Terms = &self.derivation.terms;
        if argument.leaves.0 != argument.tail.known.facts {
            let facts: Formula = argument.tail.known.facts;
            argument.leaves = (facts, terms.leaf_conjuncts(&[facts]).into_iter().collect());
        }
        let value = |part: Formula| {
            [true, false].into_iter().find(|it| argument.leaves.1.contains(&part.negated_if(!it)))
        };
        self.truths.forget();
        Ok(self.truths.of(terms, condition, &value).is_none()
            && self.try_cut(argument, Cut::Suppose(condition), means)?)
    }

    /// Shows that a sign is false in the tail, if it would break the pair at once.
    fn starves_by(
        &mut self,
        argument: &mut TailArgument,
        pair: Formula,
        sign: Formula,
        means: &Means<'_>,
    ) -> SearchResult<bool> {
        let mark: Mark = argument.mark();
        if argument.made.contains(&Cut::Starved(pair)) || !self.suppose(argument, sign, means)? {
            return Ok(false);
        }
        let is_absurd: bool = self.try_cut(argument, Cut::Starved(pair), means)?
            && self.try_cut(argument, Cut::Absurd, means)?;
        if is_absurd {
            argument.forget_since(mark)
        } else {
            argument.retract(mark)
        }
        Ok(is_absurd)
    }

    /// Shows that one of the `signs`, or of the conditions that moves in play need, is false in the tail. It does
    /// not try again those that were `tried`.
    fn follow_up(
        &mut self,
        argument: &mut TailArgument,
        mut signs: Formulas,
        means: &Means<'_>,
        depth: usize,
        tried: &mut FxHashMap<Formula, bool>,
    ) -> SearchResult<bool> {
        for move_id in argument.in_play() {
            signs.extend(self.conditions_for(move_id, false));
        }
        for sign in signs {
            let mark: Mark = argument.mark();
            if tried.values().filter(|has_worked| !**has_worked).count() >= MAX_FAILURES >> depth {
                break;
            }
            if tried.contains_key(&sign) || !self.suppose(argument, sign, means)? {
                continue;
            }
            if self.refute_tail(argument, means, depth + 1)? {
                argument.forget_since(mark);
                tried.insert(sign, true);
                return Ok(true);
            }
            argument.retract(mark);
            tried.insert(sign, false);
        }
        Ok(false)
    }
}
