//! Conflict analysis: first-UIP learning, minimisation, cores, and the premises of each.

use anml_kernel::Lemma;

use super::literal::Lit;
use super::trail::ClauseRef;
use super::{Core, ProofLog, Solver};

/// Bounds the recursion of minimisation; giving up only keeps a literal.
const MAX_MINIMISE_DEPTH: u32 = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Clear,
    Seen,
    Redundant,
    Needed,
}

/// Scratch space, kept between conflicts.
#[derive(Default)]
pub(super) struct Analysis {
    marks: Vec<Mark>,
    marked: Vec<Lit>,
    premises: Vec<Lemma>,
    stack: Vec<(ClauseRef, usize)>,
}

impl Analysis {
    pub(super) fn add_variable(&mut self) {
        self.marks.push(Mark::Clear);
    }

    fn mark_of(&self, literal: Lit) -> Mark {
        self.marks[literal.variable()]
    }

    fn mark(&mut self, literal: Lit, mark: Mark) {
        self.marks[literal.variable()] = mark;
        self.marked.push(literal);
    }

    fn clear(&mut self) {
        self.marked.drain(..).for_each(|literal| self.marks[literal.variable()] = Mark::Clear);
    }
}

impl Solver {
    /// Learns a clause from `conflict`, jumps back, and asserts it.
    pub(super) fn learn(&mut self, conflict: ClauseRef, log: &mut impl ProofLog) {
        let mut clause: Vec<Lit> = self.first_uip(conflict);
        let asserted: Lit = clause[0];
        let levels: u64 =
            clause.iter().fold(0, |levels, &literal| levels | 1 << (self.trail.level_of(literal) % 64));
        clause.retain(|&literal| literal == asserted || !self.follows_from_rest(literal, levels, 0));
        self.analysis.clear();

        clause.iter().for_each(|&literal| self.analysis.mark(literal, Mark::Seen));
        self.trace(conflict);
        let lemma = log.derive(&clause, &self.analysis.premises);

        clause[1..].sort_unstable_by_key(|&literal| std::cmp::Reverse(self.trail.level_of(literal)));
        // All the assumptions count as one level, since they are made together.
        let level = |literal: &Lit| self.trail.level_of(*literal).max(self.assumptions.len() as u32);
        let glue = clause.chunk_by(|one, other| level(one) == level(other)).count() as u32;
        self.backtrack(clause.get(1).map_or(0, |&second| self.trail.level_of(second)));
        self.assert(&clause, lemma, Some(glue));
    }

    /// Returns the first-UIP clause, with the asserting literal first. Every literal that it meets
    /// stays marked as seen.
    fn first_uip(&mut self, conflict: ClauseRef) -> Vec<Lit> {
        let mut clause: Vec<Lit> = vec![Lit::positive(0)];
        let mut reason: ClauseRef = conflict;
        let mut unresolved: usize = 0;
        let mut newest_first = self.trail.literals().iter().rev();
        loop {
            self.clauses.mark_used(reason);
            for &literal in self.clauses.literals(reason) {
                let level: u32 = self.trail.level_of(literal);
                if self.analysis.mark_of(literal) == Mark::Clear && level > 0 {
                    self.analysis.mark(literal, Mark::Seen);
                    self.order.bump(literal.variable());
                    if level == self.trail.level() { unresolved += 1 } else { clause.push(literal) }
                }
            }
            let pivot: Lit = *newest_first
                .find(|&&literal| self.analysis.mark_of(literal) == Mark::Seen)
                .expect("a conflict involves its own level");
            unresolved -= 1;
            match self.trail.reason(pivot) {
                Some(next) if unresolved > 0 => reason = next,
                _ => {
                    clause[0] = !pivot;
                    return clause;
                }
            }
        }
    }

    fn follows_from_rest(&mut self, literal: Lit, levels: u64, depth: u32) -> bool {
        let Some(reason) = self.trail.reason(literal) else { return false };
        if depth > MAX_MINIMISE_DEPTH || levels >> (self.trail.level_of(literal) % 64) & 1 == 0 {
            return false;
        }
        (0..self.clauses.literals(reason).len()).all(|index| {
            let cause: Lit = self.clauses.literals(reason)[index];
            match self.analysis.mark_of(cause) {
                _ if cause == !literal || self.trail.level_of(cause) == 0 => true,
                Mark::Seen | Mark::Redundant => true,
                Mark::Needed => false,
                Mark::Clear => {
                    let redundant = self.follows_from_rest(cause, levels, depth + 1);
                    self.analysis.mark(cause, if redundant { Mark::Redundant } else { Mark::Needed });
                    redundant
                }
            }
        })
    }

    /// Collects the premises of `last`, each after its own, back to marked literals and
    /// decisions. Returns those decisions, and clears the marks.
    fn trace(&mut self, last: ClauseRef) -> Vec<Lit> {
        let analysis: &mut Analysis = &mut self.analysis;
        let mut decisions: Vec<Lit> = Vec::new();
        analysis.premises.clear();
        analysis.stack.push((last, 0));
        'clauses: while let Some((clause, start)) = analysis.stack.pop() {
            for (index, &literal) in self.clauses.literals(clause).iter().enumerate().skip(start) {
                if analysis.mark_of(literal) != Mark::Clear {
                    continue;
                }
                analysis.mark(literal, Mark::Seen);
                match self.trail.reason(literal) {
                    _ if self.trail.level_of(literal) == 0 => {
                        analysis.premises.push(self.trail.unit_lemma(literal))
                    }
                    None => decisions.push(!literal),
                    Some(reason) => {
                        analysis.stack.extend([(clause, index + 1), (reason, 0)]);
                        continue 'clauses;
                    }
                }
            }
            analysis.premises.push(self.clauses.lemma(clause));
        }
        analysis.clear();
        decisions
    }

    /// Returns the core of a conflict that the assumptions alone have led to.
    pub(super) fn core_of_conflict(&mut self, conflict: ClauseRef, log: &mut impl ProofLog) -> Core {
        let assumptions: Vec<Lit> = self.trace(conflict);
        self.core(assumptions, log)
    }

    /// Returns the core of an assumption that earlier ones have made false.
    pub(super) fn core_of_denial(&mut self, denied: Lit, log: &mut impl ProofLog) -> Core {
        if self.trail.level_of(denied) == 0 {
            return Core { assumptions: vec![denied], lemma: self.trail.unit_lemma(denied) };
        }
        let mut assumptions: Vec<Lit> = match self.trail.reason(denied) {
            Some(reason) => {
                self.analysis.mark(denied, Mark::Seen);
                self.trace(reason)
            }
            None => {
                self.analysis.premises.clear();
                vec![!denied]
            }
        };
        assumptions.push(denied);
        self.core(assumptions, log)
    }

    fn core(&self, assumptions: Vec<Lit>, log: &mut impl ProofLog) -> Core {
        let clause: Vec<Lit> = assumptions.iter().map(|&assumption| !assumption).collect();
        Core { lemma: log.derive(&clause, &self.analysis.premises), assumptions }
    }
}
