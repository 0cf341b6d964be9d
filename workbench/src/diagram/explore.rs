//! Lists the reachable states of a small protocol.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{Subject, TooLarge};

const MAX_STATES: usize = 20_000;

pub(super) struct Explored {
    /// The states, with those nearest to the start first.
    pub(super) states: IndexSet<Box<[u64]>, FxBuildHasher>,
    /// The possible moves in each state.
    pub(super) moves: Vec<Vec<(usize, usize)>>,
}

impl Subject<'_> {
    pub(super) fn explore(&self) -> Result<Explored, TooLarge> {
        let mut states: IndexSet<Box<[u64]>, FxBuildHasher> = IndexSet::from_iter([self.protocol.start()]);
        let mut moves: Vec<Vec<(usize, usize)>> = Vec::new();
        while let Some(state) = states.get_index(moves.len()).cloned() {
            let mut possible: Vec<(usize, usize)> = Vec::new();
            for made in self.protocol.possible_moves(&state) {
                let next: Box<[u64]> = self.protocol.after(&state, &self.protocol.moves()[made]);
                possible.push((made, states.insert_full(next).0));
                if states.len() > MAX_STATES {
                    return Err(TooLarge::States(MAX_STATES));
                }
            }
            moves.push(possible);
        }
        Ok(Explored { states, moves })
    }
}
