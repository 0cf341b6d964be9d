//! Long runs under a schedule: the moves take turns, which makes for fair loops, or keep an order, which makes for races.

use std::rc::Rc;

use anml_kernel::{Formula, Taken, Terms};
use fastrand::Rng;
use rustc_hash::FxHashSet;

use super::failure::Trace;
use super::simulator::{Simulator, Wire};
use super::sweep::Sweeper;
use crate::budget::SearchResult;

/// A run goes on until it has met no new state for as many steps as there are moves, and this many more.
const PATIENCE: usize = 8;

/// What a run is to keep to, if it can.
#[derive(Clone)]
pub(super) struct Guide {
    /// Once this holds, no move is to break it.
    pub(super) kept: Formula,
    /// Where each move may be made.
    pub(super) taken: Rc<[Formula]>,
}

/// Who gets a turn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Schedule {
    /// The moves that runs must be fair to take turns. Of the others the first will do, which makes for a short loop.
    Sparing,
    Even,
    /// Some of the rules, by this seed, get a turn only where nothing else can.
    Partial(u64),
    /// Each move has a rank, by this seed, and the first that is possible goes. So some messages are long delayed,
    /// which races need.
    Ranked(u64),
}

impl Sweeper<'_> {
    /// Returns a run that begins with `opening`. `is_constrained` tells the moves that runs must be fair to.
    pub(super) fn scheduled_run(
        &mut self,
        terms: &Terms,
        opening: &[u32],
        guide: Option<&Guide>,
        schedule: Schedule,
        is_constrained: &[bool],
    ) -> SearchResult<Trace> {
        let mut run: Trace = self.trace(terms, opening);
        let count: usize = is_constrained.len();
        let mut random = Rng::with_seed(if let Schedule::Partial(seed) | Schedule::Ranked(seed) = schedule {
            seed
        } else {
            0
        });
        let is_form_idle: Vec<bool> = self.moves_by_form().iter().map(|_| random.u32(..3) == 0).collect();
        let is_idle = |move_id: usize| match schedule {
            Schedule::Sparing => !is_constrained[move_id],
            Schedule::Even | Schedule::Ranked(_) => false,
            Schedule::Partial(_) => is_form_idle[self.form(move_id as u32)],
        };
        let is_idle: Vec<bool> = (0..count).map(is_idle).collect();
        let longest: usize = opening.len() + self.longest();
        let simulator: &mut Simulator = self.after(terms, opening);
        let kept: Wire = simulator.wire(terms, guide.map_or(Formula::TRUE, |guide| guide.kept));
        let allowed =
            |move_id: usize| simulator.wire(terms, guide.map_or(Formula::TRUE, |it| it.taken[move_id]));
        let allowed: Vec<Wire> = (0..count).map(allowed).collect();
        // The lowest goes first. Where moves take turns, it is the step at which each was last made.
        let mut rank: Vec<usize> = vec![0; count];
        let is_ranked: bool = matches!(schedule, Schedule::Ranked(_));
        if is_ranked {
            rank.fill_with(|| random.u32(..) as usize);
        }
        let mut seen: FxHashSet<u64> = FxHashSet::default();
        let mut last_new: usize = run.moves.len();
        while run.moves.len() < longest.min(last_new + count + PATIENCE) {
            self.charge(terms)?;
            let simulator: &mut Simulator = self.simulator(terms);
            let mut options: Vec<u32> =
                simulator.possible_moves().filter(|&it| simulator.holds(allowed[it as usize])).collect();
            if matches!(schedule, Schedule::Partial(_)) {
                random.shuffle(&mut options);
            }
            options.sort_by_key(|&it| if is_idle[it as usize] { usize::MAX } else { rank[it as usize] });
            simulator.work += count;
            let style: u64 = if schedule == Schedule::Sparing { 0 } else { random.u64(..) };
            let Some(taken) = options.into_iter().find_map(|it| take_keeping(simulator, it, style, kept))
            else {
                break;
            };
            if !is_ranked {
                rank[taken.move_id as usize] = run.moves.len() + 1;
            }
            run.moves.push(taken);
            if seen.insert(simulator.fingerprint) {
                last_new = run.moves.len();
            }
        }
        Ok(run)
    }
}

/// Makes a move, unless that would break `kept`.
fn take_keeping(simulator: &mut Simulator, move_id: u32, style: u64, kept: Wire) -> Option<Taken> {
    let (before, was_kept): (Box<[u64]>, bool) = (simulator.state(), simulator.holds(kept));
    let taken: Taken = simulator.pick(move_id, style);
    simulator.take(&taken);
    if was_kept && !simulator.holds(kept) {
        simulator.enter(&before);
        return None;
    }
    Some(taken)
}
