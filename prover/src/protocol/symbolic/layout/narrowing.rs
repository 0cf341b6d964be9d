//! Parts of a cube that may be unreachable alone, guessed from the layout.

use std::rc::Rc;

use anml_kernel::{Formula, Move, Terms};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{CLUSTER, Layout, WIDE, states_in, writes_many, written};
use crate::protocol::symbolic::cubes::{Cube, has};

impl Layout<'_> {
    /// Tells whether only moves that concern everyone write `state`.
    fn is_central(&mut self, terms: &Terms, state: Formula) -> bool {
        let system = self.system;
        system.writers(state).into_iter().flatten().all(|writer| {
            let rule_move: &Move = &system.moves()[writer.move_id as usize];
            writes_many(rule_move)
                || self.is_large(terms, rule_move.guard)
                || written(rule_move).any(|state| self.neighbours(terms, state).is_none())
        })
    }

    /// Returns small parts of a long cube that may be unreachable alone: what it says of the whole
    /// protocol, with what it says of one member. `pivot` is the likeliest member.
    pub(in crate::protocol::symbolic) fn narrowings(
        &mut self,
        terms: &Terms,
        cube: &[Formula],
        pivot: Option<Formula>,
    ) -> Vec<Cube> {
        let (mut central, local): (Vec<Formula>, Vec<Formula>) =
            cube.iter().partition(|literal| self.is_central(terms, literal.unsigned()));
        if central.len() > CLUSTER {
            central.retain(|literal| self.neighbours(terms, literal.unsigned()).is_none());
        }
        let holding = local.iter().filter(|literal| !literal.is_negated()).take(2);
        let mut narrowings: Vec<Cube> = vec![central[..].into()];
        for seed in pivot.iter().chain(holding).chain(local.first()) {
            let cluster: Rc<[Formula]> = self.cluster(terms, seed.unsigned());
            let near =
                cluster.iter().flat_map(|&state| [state, !state]).filter(|&literal| has(cube, literal));
            let mut narrowed: Vec<Formula> = near.chain(central.iter().copied()).collect();
            narrowed.sort_unstable();
            narrowed.dedup();
            if !narrowings.iter().any(|known| **known == narrowed) {
                narrowings.push(narrowed.into());
            }
        }
        narrowings.retain(|narrowed| narrowed.len() <= 2 * CLUSTER);
        if cube.len() <= 2 * CLUSTER {
            narrowings.extend(self.tight_parts(cube).take(2));
            narrowings.sort_by_key(|narrowed| narrowed.len());
        }
        narrowings
    }

    /// Returns long parts of `cube` that may be unreachable alone: a phase, with what the cube says of
    /// the whole group that the way into that phase looks at.
    pub(in crate::protocol::symbolic) fn phase_parts(
        &mut self,
        terms: &Terms,
        cube: &[Formula],
    ) -> Vec<Cube> {
        let mut parts: Vec<Cube> = Vec::new();
        for &phase in cube.iter().filter(|literal| !literal.is_negated()).take(WIDE) {
            for move_id in self.entrances(&[phase]).into_iter().take(WIDE) {
                let guard: Formula = self.system.moves()[move_id as usize].guard;
                let read = states_in(terms, guard, usize::MAX).into_iter().flat_map(|state| [state, !state]);
                let mut part: Vec<Formula> =
                    read.filter(|&literal| has(cube, literal)).chain([phase]).collect();
                part.sort_unstable();
                part.dedup();
                if WIDE < part.len() && part.len() < cube.len() && !parts.iter().any(|known| **known == part)
                {
                    parts.push(part.into());
                }
            }
        }
        parts
    }

    /// Returns a part of `cube` that has `seed`, and that no move leads into: each that writes some of it also
    /// writes against it. In a Petri net that would be a trap.
    pub(in crate::protocol::symbolic) fn trap(&self, cube: &[Formula], seed: Formula) -> Option<Cube> {
        let mut trap: IndexSet<Formula, FxBuildHasher> = IndexSet::from_iter([seed]);
        let mut next: usize = 0;
        while let Some(&literal) = trap.get_index(next) {
            for move_id in self.entrances(&[literal]) {
                let writes = self.system.moves()[move_id as usize].writes.iter().take(CLUSTER);
                let broken: Vec<Formula> = writes.filter_map(|write| Some(!write.literal()?)).collect();
                if !broken.iter().any(|it| trap.contains(it)) {
                    trap.insert(broken.into_iter().find(|&it| has(cube, it))?);
                }
            }
            next += 1;
        }
        trap.sort_unstable();
        Some(trap.into_iter().collect())
    }

    /// Returns what `cube` says of the states of one small move, with the first states that hold in it.
    /// A group that is not much larger than a cluster has no hubs to tell its members apart by.
    fn tight_parts(&self, cube: &[Formula]) -> impl Iterator<Item = Cube> {
        let holding = cube.iter().copied().filter(|literal| !literal.is_negated()).take(2);
        let moves = cube.iter().filter_map(|literal| self.touching.get(&literal.unsigned())).flatten();
        let small =
            moves.map(|&move_id| &self.touched[move_id as usize]).filter(|states| states.len() <= WIDE);
        small.filter_map(move |states| {
            let mut part: Vec<Formula> =
                cube.iter().copied().filter(|literal| states.contains(&literal.unsigned())).collect();
            let is_related = part.len() > 1;
            part.extend(holding.clone());
            part.sort_unstable();
            part.dedup();
            is_related.then(|| part.into())
        })
    }
}
