//! Shows that `[P*]A` holds in one state, without listing the states ahead.
//!
//! A trap is a cube of that state which no move of `P` leaves. The smallest is found by ternary
//! simulation: a bit loses its value as soon as some move that may be possible may change it.

use anml_kernel::{Formula, Lemma, Move, Node, Program, Step, System, Term, Terms, Truths, Write};
use rustc_hash::FxHashSet;

use super::cases::Scope;
use super::region::{Effort, Region};
use super::{Attempt, SymbolicProver};
use crate::budget::{SearchResult, Work};

/// One unit of work simulates so many moves.
const MOVES_PER_UNIT: usize = 10;

/// The bits of a state that keep their values, whichever moves of a program follow.
pub(super) struct Lasting {
    /// Whether the program has each move.
    has_move: Vec<bool>,
    /// By position.
    values: Vec<Option<bool>>,
    truths: Truths,
}

impl Lasting {
    fn value(&mut self, terms: &Terms, system: &System, formula: Formula) -> Option<bool> {
        self.truths.of(terms, formula, &|bit| self.values[system.position(bit)?])
    }

    /// Lists the writes of a move, each with the guard of its branch.
    fn writes(whole: &Move) -> impl Iterator<Item = (Formula, &Write)> {
        let branches = whole.choices.iter().flatten();
        let chosen = branches.flat_map(|branch| branch.writes.iter().map(|write| (branch.guard, write)));
        whole.writes.iter().map(|write| (Formula::TRUE, write)).chain(chosen)
    }

    /// Drops the values that some move may change, and tells whether there were any.
    fn drop_changed(&mut self, terms: &Terms, system: &System) -> bool {
        let mut changed: Vec<usize> = Vec::new();
        for (move_id, whole) in system.moves().iter().enumerate() {
            if !self.has_move[move_id] || self.value(terms, system, whole.guard) == Some(false) {
                continue;
            }
            for (guard, &Write { bit, value }) in Self::writes(whole) {
                let old: Option<bool> = self.value(terms, system, bit);
                if old.is_some()
                    && self.value(terms, system, guard) != Some(false)
                    && self.value(terms, system, value) != old
                {
                    changed.extend(system.position(bit));
                }
            }
        }
        changed.iter().for_each(|&position| self.values[position] = None);
        self.truths.forget();
        !changed.is_empty()
    }

    /// Returns a trap of few literals in which `formula` holds, if the lasting bits make it true.
    pub(super) fn trap(&mut self, terms: &Terms, system: &System, formula: Formula) -> Option<Vec<Formula>> {
        self.value(terms, system, formula).filter(|&holds| holds)?;
        let mut cube: Vec<Formula> = Vec::new();
        let mut seen: FxHashSet<Formula> = FxHashSet::default();
        let mut needed: Vec<Formula> = vec![formula];
        while let Some(truth) = needed.pop() {
            match terms.node(truth) {
                _ if !seen.insert(truth) => {}
                Node::True => {}
                Node::And(operands) if !truth.is_negated() => needed.extend(operands),
                Node::And(operands) => {
                    let reasons = operands.iter().map(|&operand| !operand);
                    needed.push(self.pick_reason(terms, system, reasons, &seen)?);
                }
                _ => {
                    cube.push(truth);
                    for reasons in self.reasons_to_last(system, truth) {
                        needed.push(self.pick_reason(terms, system, reasons, &seen)?);
                    }
                }
            }
        }
        Some(cube)
    }

    /// Lists, for each write of the bit of `literal`, the ways in which it may do no harm: it agrees, or is not made.
    fn reasons_to_last(&self, system: &System, literal: Formula) -> Vec<[Formula; 3]> {
        let writers = system.writers(literal.unsigned()).unwrap_or_default().iter();
        let mut reasons: Vec<[Formula; 3]> = Vec::new();
        for move_id in writers.map(|writer| writer.move_id as usize).filter(|&move_id| self.has_move[move_id])
        {
            let whole: &Move = &system.moves()[move_id];
            for (guard, write) in Self::writes(whole).filter(|(_, write)| write.bit == literal.unsigned()) {
                reasons.push([write.value.negated_if(literal.is_negated()), !whole.guard, !guard]);
            }
        }
        reasons
    }

    /// Returns one of `reasons` that holds. One that is needed anyway adds nothing to the trap.
    fn pick_reason(
        &mut self,
        terms: &Terms,
        system: &System,
        reasons: impl IntoIterator<Item = Formula>,
        needed: &FxHashSet<Formula>,
    ) -> Option<Formula> {
        let holding = reasons.into_iter().filter(|&reason| self.value(terms, system, reason) == Some(true));
        holding.min_by_key(|reason| *reason != Formula::TRUE && !needed.contains(reason))
    }
}

impl SymbolicProver<'_> {
    /// Finds what lasts of `state`. The tests and the order of the moves in `program` are ignored.
    pub(super) fn lasting(&self, state: &[u64], program: Program) -> SearchResult<Lasting> {
        let (terms, system): (&Terms, &System) = (&self.derivation.terms, self.system);
        let mut has_move: Vec<bool> = vec![false; system.moves().len()];
        for part in terms.subterms([program]).into_iter().filter_map(Term::program) {
            system.labelled(part).iter().for_each(|&move_id| has_move[move_id as usize] = true);
        }
        let values: Vec<Option<bool>> = system.bits().iter().map(|&bit| system.get(state, bit)).collect();
        let mut lasting = Lasting { has_move, values, truths: Truths::default() };
        while lasting.drop_changed(terms, system) {
            self.budget.spend((system.moves().len() / MOVES_PER_UNIT) as Work)?;
        }
        Ok(lasting)
    }

    /// Proves `trap ⊢ [repeated*]body`.
    pub(super) fn prove_trap(&mut self, trap: Formula, repeated: Program, body: Formula) -> Attempt<Lemma> {
        let kept: Formula = self.terms().boxed(repeated, trap);
        let premises: [Lemma; 2] = [self.entails(trap, body)?, self.entails(trap, kept)?];
        Ok(self.derivation.add(Step::Induction {
            invariant: trap,
            program: repeated,
            conclusion: body,
            premises,
        }))
    }

    /// Proves `cube ⊢ formula`, where that looks only a bounded number of moves ahead.
    fn entails(&mut self, cube: Formula, formula: Formula) -> Attempt<Lemma> {
        let (denial, flattening): (Formula, Option<Lemma>) = self.flattened(!formula)?;
        let limits = self.region_limits(Scope::Exact, Effort::Facts);
        let clash: Lemma = self.grow_region(&[cube, denial], &[], &mut Region::default(), limits)?;
        let lemmas: Vec<Lemma> = flattening.into_iter().chain([self.truth, clash]).collect();
        Ok(self.derivation.resolve([!cube, formula], lemmas))
    }
}
