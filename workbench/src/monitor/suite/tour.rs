//! Finds a few runs that between them make every move that can be made.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::space::{Edge, Space, StateId};

struct Tour<'a> {
    space: &'a Space<'a>,
    /// For each move, how often the runs make it.
    uses: Vec<usize>,
}

/// A run ends closed, unless it is there for a move after which none can.
pub(super) fn covering_runs(space: &Space<'_>) -> Vec<Vec<Edge>> {
    let mut tour = Tour { space, uses: vec![0; space.moves.len()] };
    let mut runs: Vec<Vec<Edge>> = Vec::new();
    for must_close in [true, false] {
        runs.extend(std::iter::from_fn(|| tour.run(must_close)));
    }
    // A later run may have made all the moves of an earlier one.
    runs.retain(|run| {
        run.iter().for_each(|edge| tour.uses[edge.covers as usize] -= 1);
        let is_needed: bool = run.iter().any(|edge| tour.uses[edge.covers as usize] == 0);
        run.iter().for_each(|edge| tour.uses[edge.covers as usize] += usize::from(is_needed));
        is_needed
    });
    runs
}

impl Tour<'_> {
    /// Goes from each new move to the nearest other, and returns `None` if there is no first.
    fn run(&mut self, must_close: bool) -> Option<Vec<Edge>> {
        let mut run: Vec<Edge> = Vec::new();
        while let Some(way) = self.way_to_new_move(run.last().map_or(0, |last| last.to), must_close) {
            self.extend(&mut run, way);
        }
        let closing: Vec<Edge> = self.space.way_to_close(run.last()?.to).collect();
        self.extend(&mut run, closing);
        Some(run)
    }

    fn extend(&mut self, run: &mut Vec<Edge>, way: Vec<Edge>) {
        way.iter().for_each(|edge| self.uses[edge.covers as usize] += 1);
        run.extend(way);
    }

    /// A move that closes the conversation is left for last, since it may cut off others.
    fn way_to_new_move(&self, from: StateId, must_close: bool) -> Option<Vec<Edge>> {
        let space: &Space<'_> = self.space;
        let mut arrivals: IndexMap<StateId, Option<Edge>, FxBuildHasher> =
            IndexMap::from_iter([(from, None)]);
        let (mut found, mut next): (Option<Edge>, usize) = (None, 0);
        'search: while let Some((&state, _)) = arrivals.get_index(next) {
            for &edge in space.edges[state as usize].iter().filter(|it| !must_close || space.can_close(it.to))
            {
                let is_new: bool = self.uses[edge.covers as usize] == 0;
                if is_new && (space.is_closed[state as usize] || !space.is_closed[edge.to as usize]) {
                    found = Some(edge);
                    break 'search;
                }
                found = found.or(is_new.then_some(edge));
                arrivals.entry(edge.to).or_insert(Some(edge));
            }
            next += 1;
        }
        let mut way: Vec<Edge> = std::iter::successors(Some(found?), |edge| arrivals[&edge.from]).collect();
        way.reverse();
        Some(way)
    }
}
