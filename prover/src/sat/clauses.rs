//! The clause arena, its watch lists, and unit propagation.

use anml_kernel::Lemma;

use super::ProofLog;
use super::literal::Lit;
use super::trail::{ClauseRef, Trail};

// A clause is these words and then its literals, so that propagation reads one cache line.
const LEMMA: usize = 0;
/// This word is 0 for a clause that is kept for good. Otherwise it is twice the glue, plus one if the
/// clause was used lately.
const WORTH: usize = 1;
const LENGTH: usize = 2;
const HEADER: usize = 3;

/// Learnt clauses that span no more levels than this are kept for good.
const KEPT_GLUE: u32 = 2;
const BINARY: u32 = 1 << 31;

#[derive(Clone, Copy)]
struct Watch {
    /// Another literal of the clause. While it is true, the clause need not be read.
    blocker: Lit,
    /// The clause, with [`BINARY`] set if the blocker is its only other literal.
    clause: u32,
}

#[derive(Default)]
pub(super) struct Clauses {
    arena: Vec<Lit>,
    /// For each literal, the clauses to visit when it becomes false.
    watches: Vec<Vec<Watch>>,
}

impl Clauses {
    pub(super) fn add_variable(&mut self) {
        self.watches.extend([Vec::new(), Vec::new()]);
    }

    /// Watches the first two literals. A clause with a `glue` is learnt, and may be deleted.
    pub(super) fn add(&mut self, literals: &[Lit], lemma: Lemma, glue: Option<u32>) -> ClauseRef {
        let start = self.arena.len() as u32;
        let worth: u32 = glue.filter(|&glue| glue > KEPT_GLUE).map_or(0, |glue| 2 * glue + 1);
        self.arena.extend([Lit(lemma), Lit(worth), Lit(literals.len() as u32)]);
        self.arena.extend(literals);
        let clause: u32 = if literals.len() == 2 { start | BINARY } else { start };
        self.watches[literals[0].index()].push(Watch { blocker: literals[1], clause });
        self.watches[literals[1].index()].push(Watch { blocker: literals[0], clause });
        ClauseRef(start)
    }

    fn word(&self, clause: ClauseRef, field: usize) -> u32 {
        self.arena[clause.0 as usize + field].0
    }

    #[inline]
    pub(super) fn literals(&self, clause: ClauseRef) -> &[Lit] {
        &self.arena[clause.0 as usize + HEADER..][..self.word(clause, LENGTH) as usize]
    }

    pub(super) fn lemma(&self, clause: ClauseRef) -> Lemma {
        self.word(clause, LEMMA)
    }

    pub(super) fn mark_used(&mut self, clause: ClauseRef) {
        let worth: &mut u32 = &mut self.arena[clause.0 as usize + WORTH].0;
        *worth |= u32::from(*worth != 0);
    }

    /// Gives each unit of level 0 a lemma of its own, so that its reason may be deleted.
    pub(super) fn justify_units(&self, trail: &mut Trail, log: &mut impl ProofLog) {
        for unit in trail.take_unjustified() {
            let reason: ClauseRef = trail.reason(unit).expect("a clause has forced the unit");
            let others = self.literals(reason).iter().filter(|&&other| other != unit);
            let premises: Vec<Lemma> =
                others.map(|&other| trail.unit_lemma(other)).chain([self.lemma(reason)]).collect();
            trail.justify(unit, log.derive(&[unit], &premises));
        }
    }

    /// Propagates to a fixed point, or to a clause that is false.
    pub(super) fn propagate(&mut self, trail: &mut Trail) -> Option<ClauseRef> {
        while let Some(literal) = trail.next_to_propagate() {
            if !self.watches[(!literal).index()].is_empty()
                && let Some(conflict) = self.visit_watchers(!literal, trail)
            {
                return Some(conflict);
            }
        }
        None
    }

    #[inline]
    fn visit_watchers(&mut self, falsified: Lit, trail: &mut Trail) -> Option<ClauseRef> {
        let mut watchers: Vec<Watch> = std::mem::take(&mut self.watches[falsified.index()]);
        let mut conflict: Option<ClauseRef> = None;
        let mut read: usize = 0;
        let mut kept: usize = 0;
        while read < watchers.len() {
            let watch = watchers[read];
            watchers[kept] = watch;
            read += 1;
            kept += 1;
            if trail.is_true(watch.blocker) {
                continue;
            }
            let mut forced: Lit = watch.blocker;
            if watch.clause & BINARY == 0 {
                let start = watch.clause as usize;
                let length: usize = self.arena[start + LENGTH].index();
                let literals: &mut [Lit] = &mut self.arena[start + HEADER..][..length];
                // The other watched literal, found without a branch.
                forced = Lit(literals[0].0 ^ literals[1].0 ^ falsified.0);
                watchers[kept - 1].blocker = forced;
                if trail.is_true(forced) {
                    continue;
                }
                if let Some(index) = (2..length).find(|&index| !trail.is_false(literals[index])) {
                    let replacement: Lit = literals[index];
                    if trail.is_true(replacement) {
                        watchers[kept - 1].blocker = replacement;
                    } else {
                        literals[0] = forced;
                        literals[1] = replacement;
                        literals[index] = falsified;
                        self.watches[replacement.index()]
                            .push(Watch { blocker: forced, clause: watch.clause });
                        kept -= 1;
                    }
                    continue;
                }
            }
            let clause = ClauseRef(watch.clause & !BINARY);
            if trail.is_false(forced) {
                conflict = Some(clause);
                break;
            }
            trail.assign(forced, clause);
        }
        watchers.drain(kept..read);
        self.watches[falsified.index()] = watchers;
        conflict
    }

    fn all(&self) -> impl Iterator<Item = ClauseRef> {
        let next = |&clause: &ClauseRef| {
            Some(ClauseRef(clause.0 + HEADER as u32 + self.arena.get(clause.0 as usize + LENGTH)?.0))
        };
        std::iter::successors(Some(ClauseRef(0)), next)
            .take_while(|clause| (clause.0 as usize) < self.arena.len())
    }

    /// Deletes the worse half of the learnt clauses, and those that level 0 satisfies. The trail
    /// must be at level 0, with its units propagated and justified.
    pub(super) fn reduce(&mut self, trail: &Trail) {
        let mut learnt: Vec<ClauseRef> = self.all().filter(|&clause| self.word(clause, WORTH) != 0).collect();
        learnt.sort_by_key(|&clause| {
            (self.word(clause, WORTH) & 1 == 0, self.word(clause, WORTH), self.word(clause, LENGTH))
        });
        let mut doomed: Vec<u32> = learnt[learnt.len() / 2..].iter().map(|clause| clause.0).collect();
        doomed.sort_unstable();
        let old = Self { arena: std::mem::take(&mut self.arena), watches: Vec::new() };
        self.watches.iter_mut().for_each(Vec::clear);
        for clause in old.all().filter(|clause| doomed.binary_search(&clause.0).is_err()) {
            if !old.literals(clause).iter().any(|&literal| trail.is_true(literal)) {
                let moved: ClauseRef = self.add(old.literals(clause), old.lemma(clause), None);
                self.arena[moved.0 as usize + WORTH].0 = old.word(clause, WORTH) & !1;
            }
        }
    }
}
