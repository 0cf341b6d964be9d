//! A compact CDCL solver that justifies every clause it learns.
//!
//! It differs from a stand-alone solver in three ways, because a tableau makes millions of small
//! calls. A [`Heuristic`] makes the decisions and says when enough is assigned, so a call costs only
//! what it touches; activity has a say once a problem shows itself hard. The trail is kept from
//! call to call as far as the assumptions agree. And a clause may be added at any level.

mod analyze;
mod clauses;
mod crowding;
mod literal;
mod order;
#[cfg(test)]
mod tests;
mod trail;

use anml_kernel::Lemma;

use crate::budget::{Budget, SearchResult, Tuning, Work};
use analyze::Analysis;
use clauses::Clauses;
use order::Order;
use trail::ClauseRef;

pub(crate) use crowding::Crowding;
pub(crate) use literal::Lit;
pub(crate) use trail::Trail;

/// What the budget is charged for propagating literals, and for learning a clause.
const LITERALS_PER_UNIT: usize = 16;
const WORK_PER_CONFLICT: Work = 10;
const HARD_AFTER: u64 = 30;
/// The budget is checked after this many levels, since a long descent may meet no conflict.
const LEVELS_PER_POLL: u32 = 1024;
const RESTART_UNIT: u64 = 100;
const FIRST_REDUCTION: usize = 3000;
const REDUCTION_GROWTH: usize = 300;

/// Records why each new clause holds.
pub(crate) trait ProofLog {
    /// Records that `clause` follows from `premises` by unit propagation, in that order.
    fn derive(&mut self, clause: &[Lit], premises: &[Lemma]) -> Lemma;

    /// Records that the assumptions of `crowding` clash. Only a heuristic with `choices` brings this about.
    fn count(&mut self, _crowding: &Crowding) -> Lemma {
        Lemma::MAX
    }
}

/// A proof log that records nothing, for searches that want only a model.
pub(crate) struct NoProofLog;

impl ProofLog for NoProofLog {
    fn derive(&mut self, _: &[Lit], _: &[Lemma]) -> Lemma {
        0
    }
}

pub(crate) trait Heuristic {
    /// Tells whether this heuristic goes before VSIDS, after this many conflicts under one set of
    /// assumptions.
    fn leads(&self, conflicts: u64, _: &Tuning) -> bool {
        conflicts < HARD_AFTER
    }

    /// Returns an unassigned literal to try, or `None` to end the call. The first `kept` levels are as
    /// they were at the last call; `kept` is `None` if the assumptions are new.
    fn decide(&mut self, trail: &Trail, assumptions: &[Lit], kept: Option<u32>) -> Option<Lit>;

    /// Returns the open literals of the clauses that the trail calls for, and has not met.
    fn choices(&self, _: &Trail) -> Vec<Vec<Lit>> {
        Vec::new()
    }
}

/// A heuristic that assigns every variable.
#[derive(Default)]
pub(crate) struct Exhaustive {
    next: usize,
    level: u32,
}

impl Heuristic for Exhaustive {
    fn decide(&mut self, trail: &Trail, _: &[Lit], kept: Option<u32>) -> Option<Lit> {
        if kept.is_none_or(|kept| kept < self.level) {
            self.next = 0;
        }
        self.level = trail.level();
        self.next =
            (self.next..trail.variables()).find(|&variable| trail.is_open(Lit::positive(variable)))?;
        Some(trail.saved_phase(self.next))
    }
}

/// Ends a call as soon as its assumptions are propagated.
struct Propagation;

impl Heuristic for Propagation {
    fn leads(&self, _: u64, _: &Tuning) -> bool {
        true
    }

    fn decide(&mut self, _: &Trail, _: &[Lit], _: Option<u32>) -> Option<Lit> {
        None
    }
}

/// Assumptions that cannot hold together, and the lemma that says so.
#[derive(Clone, Debug)]
pub(crate) struct Core {
    pub(crate) assumptions: Vec<Lit>,
    pub(crate) lemma: Lemma,
}

/// What the solver has done under the present assumptions.
#[derive(Default)]
struct Progress {
    conflicts: u64,
    restarts: u64,
    conflicts_since_restart: u64,
    /// The conflicts at the last try to count.
    counted_at: u64,
    /// That try has suggested a matching, and there has been no restart since.
    is_matched: bool,
}

#[derive(Default)]
pub(crate) struct Solver {
    trail: Trail,
    clauses: Clauses,
    order: Order,
    analysis: Analysis,
    /// Level `k + 1` belongs to assumption `k`.
    assumptions: Vec<Lit>,
    /// The lowest level since the heuristic last decided.
    kept: Option<u32>,
    /// The lemma of the empty clause.
    contradiction: Option<Lemma>,
    progress: Progress,
    learnt_since_reduction: usize,
    reductions: usize,
}

impl Solver {
    pub(crate) fn new_variable(&mut self) -> Lit {
        self.clauses.add_variable();
        self.order.add_variable();
        self.analysis.add_variable();
        self.trail.add_variable()
    }

    pub(crate) fn trail(&self) -> &Trail {
        &self.trail
    }

    /// Adds a clause for good, undoing no more of the trail than it must.
    pub(crate) fn add_clause(&mut self, clause: &mut Vec<Lit>, lemma: Lemma, log: &mut impl ProofLog) {
        clause.sort_unstable();
        clause.dedup();
        if self.contradiction.is_some() || clause.windows(2).any(|pair| pair[0] == !pair[1]) {
            return;
        }
        let trail: &Trail = &self.trail;
        let falsified_at =
            |&literal: &Lit| if trail.is_false(literal) { trail.level_of(literal) } else { u32::MAX };
        for watched in 0..clause.len().min(2) {
            let best: Option<usize> =
                (watched..clause.len()).rev().max_by_key(|&index| falsified_at(&clause[index]));
            clause.swap(watched, best.unwrap_or(watched));
        }
        let [first, second]: [u32; 2] = [0, 1].map(|index| clause.get(index).map_or(0, falsified_at));
        if first == 0 {
            self.backtrack(0);
            self.clauses.justify_units(&mut self.trail, log);
            let premises: Vec<Lemma> =
                clause.iter().map(|&literal| self.trail.unit_lemma(literal)).chain([lemma]).collect();
            self.contradiction = Some(log.derive(&[], &premises));
        } else if second == u32::MAX
            || self.trail.is_true(clause[0]) && self.trail.level_of(clause[0]) <= second
        {
            if clause.len() > 1 {
                self.clauses.add(clause, lemma, None);
            }
        } else if first == second {
            self.backtrack(first - 1);
            self.clauses.add(clause, lemma, None);
        } else {
            self.backtrack(second);
            self.assert(clause, lemma, None);
        }
    }

    /// Adds a clause that the last answer broke, which counts as a conflict.
    pub(crate) fn add_refinement(&mut self, clause: &mut Vec<Lit>, lemma: Lemma, log: &mut impl ProofLog) {
        self.add_clause(clause, lemma, log);
        clause.iter().for_each(|literal| self.order.bump(literal.variable()));
        self.count_conflict();
        // The matching has shown an exclusion that was missing, so another may show the next.
        if self.progress.is_matched {
            self.progress = Progress { conflicts: self.progress.conflicts, ..Progress::default() };
        }
    }

    /// Switches off for good the clauses that `selector` guards. It occurs only negated, so no
    /// lemma can come to depend on this.
    pub(crate) fn retire(&mut self, selector: Lit) {
        self.add_clause(&mut vec![!selector], Lemma::MAX, &mut NoProofLog);
    }

    /// Returns a core of the assumptions, or `None` if the heuristic ends the call without a conflict.
    /// The trail then holds the model.
    pub(crate) fn solve(
        &mut self,
        assumptions: &[Lit],
        heuristic: &mut impl Heuristic,
        log: &mut impl ProofLog,
        budget: &Budget,
    ) -> SearchResult<Option<Core>> {
        self.assume(assumptions);
        loop {
            if let Some(lemma) = self.contradiction {
                return Ok(Some(Core { assumptions: Vec::new(), lemma }));
            }
            let before: usize = self.trail.propagated;
            let conflict: Option<ClauseRef> = self.clauses.propagate(&mut self.trail);
            budget.charge(
                (self.trail.propagated / LITERALS_PER_UNIT - before / LITERALS_PER_UNIT) as Work
                    + Work::from(conflict.is_some()) * WORK_PER_CONFLICT,
            );
            let level = self.trail.level() as usize;
            if level == 0 {
                self.clauses.justify_units(&mut self.trail, log);
            }
            match (conflict, assumptions.get(level)) {
                (Some(conflict), _) if level <= assumptions.len() => {
                    let core = self.core_of_conflict(conflict, log);
                    match level {
                        0 => self.contradiction = Some(core.lemma),
                        _ => self.backtrack(level as u32 - 1),
                    }
                    return Ok(Some(core));
                }
                (Some(conflict), _) => {
                    self.learn(conflict, log);
                    self.count_conflict();
                    self.learnt_since_reduction += 1;
                    if self.learnt_since_reduction.is_multiple_of(32) {
                        budget.check()?;
                    }
                }
                (None, _) if self.reduction_is_due() => self.reduce(),
                (None, Some(&denied)) if self.trail.is_false(denied) => {
                    return Ok(Some(self.core_of_denial(denied, log)));
                }
                (None, Some(&assumption)) => self.trail.decide(assumption),
                (None, None)
                    if self.progress.conflicts_since_restart
                        >= RESTART_UNIT * luby(self.progress.restarts) =>
                {
                    self.progress.restarts += 1;
                    self.progress.is_matched = false;
                    self.progress.conflicts_since_restart = 0;
                    self.backtrack(assumptions.len() as u32);
                    if self.progress.conflicts >= 2 * self.progress.counted_at {
                        self.progress.counted_at = self.progress.conflicts;
                        self.count(heuristic.choices(&self.trail), log, budget)?;
                    }
                }
                (None, None) => match self.next_decision(heuristic, &budget.tuning) {
                    Some(decision) => {
                        self.trail.decide(decision);
                        if self.trail.level().is_multiple_of(LEVELS_PER_POLL) {
                            budget.check()?;
                        }
                    }
                    None => return Ok(None),
                },
            }
        }
    }

    /// Returns a core of the assumptions, if propagation finds one.
    pub(crate) fn propagate(
        &mut self,
        assumptions: &[Lit],
        log: &mut impl ProofLog,
        budget: &Budget,
    ) -> SearchResult<Option<Core>> {
        let core: SearchResult<Option<Core>> = self.solve(assumptions, &mut Propagation, log, budget);
        // The next heuristic has not seen these assumptions.
        self.kept = None;
        core
    }

    fn assume(&mut self, assumptions: &[Lit]) {
        let shared = self.assumptions.iter().zip(assumptions).take_while(|(old, new)| old == new).count();
        if shared < self.assumptions.len().max(assumptions.len()) {
            self.backtrack(shared as u32);
            self.assumptions.truncate(shared);
            self.assumptions.extend(&assumptions[shared..]);
            self.kept = None;
            self.progress = Progress::default();
        }
    }

    fn next_decision(&mut self, heuristic: &mut impl Heuristic, tuning: &Tuning) -> Option<Lit> {
        if !heuristic.leads(self.progress.conflicts, tuning)
            && let Some(variable) = self.order.most_active_open(&self.trail)
        {
            return Some(self.trail.saved_phase(variable));
        }
        heuristic.decide(&self.trail, &self.assumptions, self.kept.replace(self.trail.level()))
    }

    fn count_conflict(&mut self) {
        self.order.decay();
        self.progress.conflicts += 1;
        self.progress.conflicts_since_restart += 1;
    }

    /// Adds a clause whose first literal is the only one that is not false.
    fn assert(&mut self, clause: &[Lit], lemma: Lemma, glue: Option<u32>) {
        match clause {
            [unit] => self.trail.assign_unit(*unit, lemma),
            _ => self.trail.assign(clause[0], self.clauses.add(clause, lemma, glue)),
        }
    }

    fn backtrack(&mut self, level: u32) {
        self.kept = self.kept.map(|kept| kept.min(level));
        self.trail.backtrack(level, |variable| self.order.restore(variable));
    }

    fn reduction_is_due(&self) -> bool {
        self.learnt_since_reduction >= FIRST_REDUCTION + REDUCTION_GROWTH * self.reductions
    }

    fn reduce(&mut self) {
        self.backtrack(0);
        self.clauses.reduce(&self.trail);
        self.learnt_since_reduction = 0;
        self.reductions += 1;
    }
}

/// Returns a term of the Luby sequence: 1, 1, 2, 1, 1, 2, 4, …
fn luby(index: u64) -> u64 {
    let mut position: u64 = index + 1;
    while !(position + 1).is_power_of_two() {
        position -= (1 << position.ilog2()) - 1;
    }
    position.div_ceil(2)
}
