//! Lists the reachable states of a small protocol.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{Subject, TooLarge};

const MAX_STATES: usize = 20_000;

/// A move, and the position of the state that it leads to.
pub(super) struct Successor {
    pub(super) move_id: usize,
    pub(super) to: usize,
}

pub(super) struct Explored {
    /// The states, with those nearest to the start first.
    pub(super) states: IndexSet<Box<[u64]>, FxBuildHasher>,
    /// The possible moves in each state.
    pub(super) moves: Vec<Vec<Successor>>,
}

impl Subject<'_> {
    pub(super) fn explore(&self) -> Result<Explored, TooLarge> {
        let mut states: IndexSet<Box<[u64]>, FxBuildHasher> = IndexSet::from_iter([self.protocol.start()]);
        let mut moves: Vec<Vec<Successor>> = Vec::new();
        while let Some(state) = states.get_index(moves.len()).cloned() {
            let mut possible: Vec<Successor> = Vec::new();
            for move_id in self.protocol.possible_moves(&state) {
                let next: Box<[u64]> = self.protocol.after(&state, &self.protocol.moves()[move_id]);
                let (to, _) = states.insert_full(next);
                possible.push(Successor { move_id, to });
                if states.len() > MAX_STATES {
                    return Err(TooLarge::States(MAX_STATES));
                }
            }
            moves.push(possible);
        }
        Ok(Explored { states, moves })
    }
}
