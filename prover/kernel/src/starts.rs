//! Lists the first states of a system, by giving its open bits their values one after another.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::answers::Answers;
use crate::rejection::{Evaluated, Interrupt, Question, Rejection};
use crate::system::System;
use crate::terms::{Formula, Terms};
use crate::truths::Truths;

pub(crate) struct Starts<'a> {
    system: &'a System,
    /// The open bits, and then those atoms of the restriction that are no bits.
    atoms: IndexSet<Formula, FxBuildHasher>,
    /// The values of the first few atoms, or `None` once all have been tried.
    trail: Option<Vec<bool>>,
    /// So many of those values were given, and stay.
    given: usize,
    truths: Truths,
    /// The atoms that hold in the last state that was found, whether they are bits or not.
    pub(crate) holding: Vec<Formula>,
}

impl<'a> Starts<'a> {
    /// Lists those whose first open bits have the `given` values.
    pub(crate) fn new(system: &'a System, terms: &Terms, given: Vec<bool>) -> Self {
        let others = terms.atoms([system.restriction]).into_iter().filter(|&atom| !system.has_bit(atom));
        let atoms = system.open_bits().iter().copied().chain(others).collect();
        Self {
            system,
            atoms,
            given: given.len(),
            trail: Some(given),
            truths: Truths::default(),
            holding: Vec::new(),
        }
    }

    /// After an error, the next call goes on from where this one was.
    pub(crate) fn next(
        &mut self,
        terms: &Terms,
        answers: &Answers,
        interrupt: &dyn Interrupt,
    ) -> Evaluated<Option<Box<[u64]>>> {
        let system: &System = self.system;
        let fixed: Box<[u64]> = system.start(|_| false);
        while let Some(trail) = &mut self.trail {
            let value = |atom: Formula| match self.atoms.get_index_of(&atom) {
                Some(position) => trail.get(position).copied(),
                None => system.get(&fixed, atom),
            };
            self.truths.forget();
            let truth: Option<bool> = self.truths.of(terms, system.restriction, &value);
            let is_viable: bool = truth != Some(false) && has_model(system, answers, value)?;
            if is_viable && trail.len() < self.atoms.len() {
                trail.push(false);
                continue;
            }
            if !is_viable && interrupt.is_due() {
                return Err(Rejection::Interrupted);
            }
            let is_start: bool = is_viable && truth == Some(true);
            let found: Option<Box<[u64]>> = is_start.then(|| system.start(|bit| value(bit) == Some(true)));
            if is_start {
                self.holding = self.atoms.iter().copied().filter(|&atom| value(atom) == Some(true)).collect();
            }
            // Other values of the atoms that are no bits would give the same state.
            trail.truncate(if found.is_some() { system.open_bits().len() } else { usize::MAX });
            match (self.given..trail.len()).rfind(|&at| !trail[at]) {
                Some(last) => drop(trail.splice(last.., [true])),
                None => self.trail = None,
            }
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }
}

/// Tells whether a model of the theory gives the constrained bits those values that they have so far.
fn has_model(system: &System, answers: &Answers, value: impl Fn(Formula) -> Option<bool>) -> Evaluated<bool> {
    let constrained: &[Formula] = &system.definition().constrained;
    let meaning =
        |(at, &bit): (usize, &Formula)| Some(system.meaning_count() + 2 * at + usize::from(!value(bit)?));
    let meanings: Vec<usize> = constrained.iter().enumerate().filter_map(meaning).collect();
    Ok(constrained.is_empty() || !answers.answer(Question { meanings, conclusion: Formula::FALSE })?)
}
