//! What holds in a state of a system, and where its moves lead from there.

use std::sync::Arc;

use crate::rejection::Rejection;
use crate::system::{Branch, Move, NOT_A_STATE, System, Write};
use crate::terms::{Formula, Terms};
use crate::truths::Truths;

/// A move as it is taken. For each choice it has the position of a branch, or one past them if none is enabled.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Taken {
    pub move_id: u32,
    pub picks: Vec<u32>,
}

/// A stepper stands in one state. Its answers are no verdicts.
#[derive(Clone, Debug)]
pub struct Stepper {
    system: Arc<System>,
    state: Box<[u64]>,
    truths: Truths,
    next: Vec<u64>,
}

impl Stepper {
    /// It stands where no open bit is set, and the others are as at first.
    pub fn new(system: &Arc<System>) -> Self {
        let state: Box<[u64]> = system.start(|_| false);
        Self { system: Arc::clone(system), state, truths: Truths::default(), next: Vec::new() }
    }

    pub fn state(&self) -> &[u64] {
        &self.state
    }

    #[inline]
    pub fn enter(&mut self, state: &[u64]) {
        if *self.state != *state {
            self.state.copy_from_slice(state);
            self.truths.forget();
        }
    }

    /// Returns how many operands it has looked at since the last call.
    pub(crate) fn take_steps(&mut self) -> usize {
        std::mem::take(&mut self.truths.steps)
    }

    /// Evaluates a formula over the bits.
    #[inline]
    pub fn holds(&mut self, terms: &Terms, formula: Formula) -> Result<bool, Rejection> {
        self.value(terms, formula).ok_or(NOT_A_STATE)
    }

    /// Tells whether `formula` is over the bits, and holds.
    #[inline]
    pub fn is_true(&mut self, terms: &Terms, formula: Formula) -> bool {
        self.value(terms, formula) == Some(true)
    }

    #[inline]
    fn value(&mut self, terms: &Terms, formula: Formula) -> Option<bool> {
        self.truths.of(terms, formula, &|bit| self.system.get(&self.state, bit))
    }

    /// Returns the state that a move leads to, unless it cannot be taken in that way.
    pub fn after(&mut self, terms: &Terms, taken: &Taken) -> Option<&[u64]> {
        let Self { system, state, truths, next } = self;
        let mut is_true =
            |formula: Formula| truths.of(terms, formula, &|bit| system.get(state, bit)) == Some(true);
        let whole: &Move = system.moves().get(taken.move_id as usize)?;
        let is_allowed = is_true(whole.guard)
            && taken.picks.len() == whole.choices.len()
            && whole.choices.iter().zip(&taken.picks).all(|(choice, &pick)| {
                match choice.get(pick as usize) {
                    Some(branch) => is_true(branch.guard),
                    None => !choice.iter().any(|branch| is_true(branch.guard)),
                }
            });
        if !is_allowed {
            return None;
        }
        next.clear();
        next.extend_from_slice(state);
        let picked =
            whole.choices.iter().zip(&taken.picks).filter_map(|(choice, &pick)| choice.get(pick as usize));
        for &Write { bit, value } in whole.writes.iter().chain(picked.flat_map(|branch| &branch.writes)) {
            system.set(next, bit, is_true(value));
        }
        Some(next)
    }

    /// Visits each way to take each of these moves, with the state that it leads to, until `visit` fails.
    pub fn successors<E>(
        &mut self,
        terms: &Terms,
        moves: impl IntoIterator<Item = u32>,
        mut visit: impl FnMut(&Taken, &[u64]) -> Result<(), E>,
    ) -> Result<(), E> {
        let system: Arc<System> = Arc::clone(&self.system);
        for move_id in moves {
            let whole: &Move = &system.moves()[move_id as usize];
            if !self.is_true(terms, whole.guard) {
                continue;
            }
            let options: Vec<Vec<u32>> =
                whole.choices.iter().map(|choice| self.options(terms, choice)).collect();
            let mut digits: Vec<usize> = vec![0; options.len()];
            loop {
                let taken =
                    Taken { move_id, picks: options.iter().zip(&digits).map(|(all, &at)| all[at]).collect() };
                visit(&taken, self.after(terms, &taken).expect("the guards hold"))?;
                // The picks advance like the digits of a counter.
                let Some(last) = (0..digits.len()).rfind(|&at| digits[at] + 1 < options[at].len()) else {
                    break;
                };
                digits[last] += 1;
                digits[last + 1..].fill(0);
            }
        }
        Ok(())
    }

    /// Returns the picks that a choice allows, but for those that write just what an earlier one does.
    fn options(&mut self, terms: &Terms, choice: &[Branch]) -> Vec<u32> {
        let mut outcomes: Vec<Vec<Formula>> = Vec::new();
        let mut picks: Vec<u32> = Vec::new();
        for (pick, Branch { guard, writes }) in (0..).zip(choice) {
            if self.is_true(terms, *guard) {
                let literal = |write: &Write| write.bit.negated_if(!self.is_true(terms, write.value));
                let outcome: Vec<Formula> = writes.iter().map(literal).collect();
                if !outcomes.contains(&outcome) {
                    outcomes.push(outcome);
                    picks.push(pick);
                }
            }
        }
        if picks.is_empty() { vec![choice.len() as u32] } else { picks }
    }
}
