//! IC3 (Bradley), on cubes of bits, with subsumption in place of a SAT solver as Kloos and
//! others have it for Petri nets. It finds an invariant; `reach` then proves it.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use anml_kernel::Formula;

use super::cases::Scope;
use super::cubes::{Cube, CubeSet, Entry};
use super::layout::WIDE;
use super::region::{Effort, RegionLimits};
use super::{Attempt, SymbolicProver};
use crate::budget::SearchResult;

/// Each cube with its level: no run of that many moves, or fewer, reaches it.
type Frames = CubeSet<Cell<usize>>;

/// A cube from which a move leads into an earlier obligation.
struct Obligation {
    cube: Cube,
    onward: Option<Onward>,
}

/// A move, and the position of the obligation that it leads into.
#[derive(Clone, Copy)]
struct Onward {
    move_id: u32,
    obligation: usize,
}

fn blocker<'f>(frames: &'f Frames, cube: &[Formula], level: usize) -> Option<&'f Cube> {
    frames.around(cube).find(|entry| entry.value.get() >= level).map(|entry| &entry.cube)
}

impl SymbolicProver<'_> {
    /// Returns a run into `cube`, or `None` once a fact rules it out.
    pub(super) fn ic3(&mut self, cube: &Cube, pivot: Option<Formula>) -> Attempt<Option<Vec<u32>>> {
        let mut frames = Frames::default();
        let mut depth: usize = 0;
        let invariant: Vec<Cube> = loop {
            depth += 1;
            if let Some(run) = self.block(&mut frames, cube, pivot, depth)? {
                return Ok(Some(run));
            }
            if let Some(invariant) = self.push_forward(&frames, depth)? {
                break invariant;
            }
        };
        let limits = RegionLimits { scope: Scope::Exact, effort: Effort::Pairs, limit: usize::MAX };
        self.make_facts(invariant, limits)?.map(|()| None).map_err(|_| super::NoProof::Inconclusive)
    }

    /// Returns a way into `cube` from a state that may be reached in fewer moves than `level`.
    fn predecessor(
        &mut self,
        frames: &Frames,
        cube: &[Formula],
        level: usize,
    ) -> SearchResult<Option<(u32, Cube)>> {
        self.find_predecessor(cube, Scope::Exact, |terms, first_states, before| match level {
            1 => first_states.objection(terms, before),
            _ => blocker(frames, before, level - 1).map(|blocker| blocker.to_vec()),
        })
    }

    /// Puts `root` at level `depth`, unless there is a run into it.
    fn block(
        &mut self,
        frames: &mut Frames,
        root: &Cube,
        pivot: Option<Formula>,
        depth: usize,
    ) -> SearchResult<Option<Vec<u32>>> {
        let mut obligations: Vec<Obligation> = vec![Obligation { cube: Cube::clone(root), onward: None }];
        let mut queue: BinaryHeap<(Reverse<usize>, usize)> = BinaryHeap::from([(Reverse(depth), 0)]);
        while let Some(&(Reverse(level), index)) = queue.peek() {
            let cube = Cube::clone(&obligations[index].cube);
            if self.meets_start(&cube) {
                self.sweeper.start_in(&self.derivation.terms, &cube);
                let way = std::iter::successors(obligations[index].onward, |step| {
                    obligations[step.obligation].onward
                });
                return Ok(Some(way.map(|step| step.move_id).collect()));
            }
            if blocker(frames, &cube, level).is_some() {
                queue.pop();
            } else if let Some((move_id, before)) = self.predecessor(frames, &cube, level)? {
                queue.push((Reverse(level - 1), obligations.len()));
                obligations
                    .push(Obligation { cube: before, onward: Some(Onward { move_id, obligation: index }) });
            } else {
                let general: Cube = self.generalise(frames, cube, pivot, level)?;
                let mut level: usize = level;
                while level < depth && self.predecessor(frames, &general, level + 1)?.is_none() {
                    level += 1;
                }
                frames.insert(general, Cell::new(level));
            }
        }
        Ok(None)
    }

    /// Drops literals from a cube that is blocked at `level`, while it stays so.
    fn generalise(
        &mut self,
        frames: &Frames,
        mut cube: Cube,
        pivot: Option<Formula>,
        level: usize,
    ) -> SearchResult<Cube> {
        let is_blocked = |this: &mut Self, part: &[Formula]| -> SearchResult<bool> {
            Ok(!this.meets_start(part) && this.predecessor(frames, part, level)?.is_none())
        };
        if cube.len() > WIDE {
            for part in self.layout.narrowings(&self.derivation.terms, &cube, pivot) {
                if is_blocked(self, &part)? {
                    cube = part;
                    break;
                }
            }
        }
        let mut chunk = cube.len();
        while chunk > 1 {
            chunk = chunk.div_ceil(if cube.len() > WIDE { 2 } else { WIDE });
            let mut end = cube.len();
            while end > 0 {
                let start: usize = end.saturating_sub(chunk);
                let part: Vec<Formula> = [&cube[..start], &cube[end..]].concat();
                if is_blocked(self, &part)? {
                    cube = part.into();
                }
                end = start;
            }
        }
        Ok(cube)
    }

    /// Raises every cube that it can. If that empties a level, the cubes above are an invariant.
    fn push_forward(&mut self, frames: &Frames, depth: usize) -> SearchResult<Option<Vec<Cube>>> {
        for level in 1..=depth {
            let mut is_empty = true;
            for Entry { cube, value: own } in frames.entries.iter().filter(|entry| entry.value.get() == level)
            {
                if blocker(frames, cube, level + 1).is_some() {
                    own.set(0);
                } else if self.predecessor(frames, cube, level + 1)?.is_none() {
                    own.set(level + 1);
                } else {
                    is_empty = false;
                }
            }
            if is_empty {
                let above = frames.entries.iter().filter(|entry| entry.value.get() > level);
                return Ok(Some(above.map(|entry| Cube::clone(&entry.cube)).collect()));
            }
        }
        Ok(None)
    }
}
