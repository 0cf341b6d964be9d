//! Proves that some pigeons do not fit into fewer holes, in steps of a polynomial number (Cook).
//!
//! The last pigeon and the last hole are dropped, and a pigeon that sat in that hole takes the place of that pigeon.
//! "Sits there" is then a larger formula, so the kernel needs no rule for counting.

use anml_kernel::{Formula, Lemma};

use crate::sat::{Crowding, Lit};
use crate::verdict::derivation::Derivation;

/// An instance of the pigeonhole principle. Each lemma holds unless `unless` does.
struct Instance {
    unless: Formula,
    /// By pigeon and hole, that it sits there.
    sits: Vec<Vec<Formula>>,
    /// For each pigeon, the lemma that it sits somewhere.
    placements: Vec<Lemma>,
    /// By hole, pigeon and earlier pigeon, the lemma that they do not both sit there.
    exclusions: Vec<Vec<Vec<Lemma>>>,
}

/// That a pigeon sits in a hole of the smaller instance, because it `stayed` or has `moved`.
struct Seat {
    sits: Formula,
    moved: Formula,
    /// If it has moved, it sat in the last hole, and the last pigeon in this one.
    if_moved: [Lemma; 2],
    /// If it sits here, it did so before or has moved.
    cases: Lemma,
    /// It sits here in each of those cases.
    reasons: [Lemma; 3],
}

/// Returns the lemma that the assumptions of `crowding` do not all hold.
pub(super) fn refute(
    derivation: &mut Derivation,
    crowding: &Crowding,
    formula: impl Fn(Lit) -> Formula,
) -> Lemma {
    let assumptions: Vec<Formula> = crowding.assumptions.iter().map(|&it| formula(it)).collect();
    let together: Formula = derivation.terms.and(&assumptions[..]);
    let given: Vec<Lemma> = [derivation.splits(together), vec![derivation.join(Formula::TRUE)]].concat();
    let mut restated = |mut clause: Vec<Formula>, lemma: Option<Lemma>| {
        clause.push(!together);
        derivation.resolve(clause, Vec::from_iter(given.iter().copied().chain(lemma)))
    };
    let row =
        |options: &Vec<Option<Lit>>| options.iter().map(|it| it.map_or(Formula::FALSE, &formula)).collect();
    let sits: Vec<Vec<Formula>> = crowding.options.iter().map(row).collect();
    let placements: Vec<Lemma> = sits
        .iter()
        .zip(&crowding.placements)
        .map(|(row, &lemma)| restated(row.clone(), Some(lemma)))
        .collect();
    let exclusions = table(sits.len(), |hole, one, other| {
        restated(vec![!sits[one][hole], !sits[other][hole]], crowding.exclusions[hole][one][other])
    });
    let mut instance = Instance { unless: !together, sits, placements, exclusions };
    while instance.sits.len() > 1 {
        instance = instance.smaller(derivation);
    }
    let premises: [Lemma; 2] = [derivation.join(together), instance.placements[0]];
    derivation.resolve(Vec::from_iter(assumptions.into_iter().map(|it| !it)), premises)
}

/// Has an entry by hole, pigeon and earlier pigeon.
fn table(pigeons: usize, mut entry: impl FnMut(usize, usize, usize) -> Lemma) -> Vec<Vec<Vec<Lemma>>> {
    let mut row = |hole: usize, one: usize| (0..one).map(|other| entry(hole, one, other)).collect();
    (0..pigeons - 1).map(|hole| (0..pigeons).map(|one| row(hole, one)).collect()).collect()
}

impl Instance {
    fn smaller(&self, derivation: &mut Derivation) -> Self {
        let (last, last_hole): (usize, usize) = (self.sits.len() - 1, self.sits.len() - 2);
        let mut seat = |pigeon: usize, hole: usize| {
            let moved: Formula = derivation.terms.and([self.sits[pigeon][last_hole], self.sits[last][hole]]);
            let neither: Formula = derivation.terms.and([!self.sits[pigeon][hole], !moved]);
            Seat {
                sits: !neither,
                moved,
                if_moved: [0, 1].map(|conjunct| derivation.split(moved, conjunct)),
                cases: derivation.join(neither),
                reasons: [derivation.split(neither, 0), derivation.split(neither, 1), derivation.join(moved)],
            }
        };
        let seats: Vec<Vec<Seat>> =
            (0..last).map(|pigeon| (0..last_hole).map(|hole| seat(pigeon, hole)).collect()).collect();
        let sits: Vec<Vec<Formula>> =
            seats.iter().map(|row| row.iter().map(|it| it.sits).collect()).collect();
        let placement = |pigeon: usize| {
            let mut premises: Vec<Lemma> = seats[pigeon].iter().flat_map(|it| it.reasons).collect();
            premises.extend([
                self.placements[pigeon],
                self.exclusions[last_hole][last][pigeon],
                self.placements[last],
            ]);
            derivation.resolve([&sits[pigeon][..], &[self.unless]].concat(), premises)
        };
        let placements: Vec<Lemma> = (0..last).map(placement).collect();
        let exclusions = table(last, |hole, one, other| {
            let (own, rival, here): (&Seat, &Seat, _) =
                (&seats[one][hole], &seats[other][hole], &self.exclusions[hole]);
            let [left, vacated]: [Lemma; 2] = own.if_moved;
            let has_stayed: Lemma = derivation.resolve(
                [self.unless, !rival.sits, !own.moved],
                [
                    left,
                    vacated,
                    here[last][other],
                    self.exclusions[last_hole][one][other],
                    rival.if_moved[0],
                    rival.cases,
                ],
            );
            derivation.resolve(
                [self.unless, !rival.sits, !own.sits],
                [has_stayed, own.cases, here[one][other], here[last][one], rival.if_moved[1], rival.cases],
            )
        });
        Self { unless: self.unless, sits, placements, exclusions }
    }
}
