//! Bounded search for long runs.
//!
//! A fault that needs every member of a group to act lies too deep for a search by breadth, and a
//! plain random walk ends too soon. A sweep gives each rule a random priority, so that all members
//! take one rule before any takes the next, and what it finds is then shortened.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use anml_elaborate::statechart::Statechart;
use anml_kernel::{Formula, Protocol, Terms};
use fastrand::Rng;
use rustc_hash::FxHashSet;

use super::simulator::{Simulator, Wire};
use crate::budget::{Budget, SearchResult};

/// One search may at first do this much work, in the simulator's units. It takes some tens of
/// milliseconds.
const WORK: usize = 4_000_000;
const SWEEPS: std::ops::Range<usize> = 16..400;
const PRIORITIES: u32 = 4;

/// Where a run is to end.
pub(super) enum End<'e> {
    /// The run ends where all of these hold.
    Holding(Vec<Wire>),
    /// The run ends in a state that it has been in.
    Loop(FxHashSet<u64>),
    /// The run ends where no move is possible.
    Last,
    /// The run has no goal, and this function observes each state.
    Never(&'e mut dyn FnMut(&Simulator)),
}

impl End<'_> {
    fn is_met(&mut self, simulator: &Simulator) -> bool {
        match self {
            Self::Holding(wires) => wires.iter().all(|&wire| simulator.holds(wire)),
            Self::Loop(seen) => !seen.insert(simulator.fingerprint),
            Self::Last => false,
            Self::Never(observe) => {
                observe(simulator);
                false
            }
        }
    }
}

/// The moves that a replay could make, and whether they reached the end that was wanted.
struct Replayed {
    run: Vec<u32>,
    is_met: bool,
}

/// A sweep takes the possible move of the lowest priority.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Priority {
    level: u32,
    tie_break: u32,
}

pub(super) struct Sweeper<'a> {
    protocol: &'a Protocol,
    statechart: &'a Statechart,
    budget: &'a Budget,
    simulator: Option<Simulator>,
    random: Rng,
    effort: usize,
}

/// Starts again and makes those of `moves` that are possible, up to `end`.
fn replay(simulator: &mut Simulator, moves: impl IntoIterator<Item = u32>, end: &mut End<'_>) -> Replayed {
    simulator.restart();
    if let End::Loop(seen) = end {
        seen.clear();
    }
    let mut run = Vec::new();
    let mut moves = moves.into_iter();
    while !end.is_met(simulator) {
        let Some(move_id) = moves.find(|&move_id| simulator.is_possible(move_id)) else {
            return Replayed { run, is_met: false };
        };
        simulator.apply(move_id);
        run.push(move_id);
    }
    Replayed { run, is_met: true }
}

impl<'a> Sweeper<'a> {
    pub(super) fn new(protocol: &'a Protocol, statechart: &'a Statechart, budget: &'a Budget) -> Self {
        Self { protocol, statechart, budget, simulator: None, random: Rng::with_seed(1), effort: 1 }
    }

    pub(super) fn try_harder(&mut self) {
        self.effort *= 2;
    }

    pub(super) fn simulator(&mut self, terms: &Terms) -> &mut Simulator {
        self.simulator.get_or_insert_with(|| Simulator::new(terms, self.protocol))
    }

    fn holding(&mut self, terms: &Terms, formulas: &[Formula]) -> End<'static> {
        End::Holding(formulas.iter().map(|&formula| self.simulator(terms).wire(terms, formula)).collect())
    }

    pub(super) fn form(&self, move_id: u32) -> usize {
        self.statechart.instance_of(move_id).form
    }

    pub(super) fn one_of_each_form(&self, moves: &[u32]) -> Vec<u32> {
        let mut seen: FxHashSet<usize> = FxHashSet::default();
        moves.iter().copied().filter(|&move_id| seen.insert(self.form(move_id))).collect()
    }

    pub(super) fn moves_by_form(&self) -> Vec<Vec<u32>> {
        let mut by_form: Vec<Vec<u32>> = vec![Vec::new(); self.statechart.forms.len()];
        (0..self.protocol.moves().len() as u32).for_each(|move_id| by_form[self.form(move_id)].push(move_id));
        by_form
    }

    pub(super) fn is_possible(&mut self, terms: &Terms, run: &[u32]) -> bool {
        replay(self.simulator(terms), run.iter().copied(), &mut End::Never(&mut |_| ())).run.len()
            == run.len()
    }

    /// Returns the number of moves of `run` after which all of `formulas` first hold.
    pub(super) fn first_holding(
        &mut self,
        terms: &Terms,
        run: &[u32],
        formulas: &[Formula],
    ) -> Option<usize> {
        let mut end = self.holding(terms, formulas);
        let replayed = replay(self.simulator(terms), run.iter().copied(), &mut end);
        replayed.is_met.then_some(replayed.run.len())
    }

    /// Returns a run to `formulas` that is one of the `hints`, or has every member do as a hint has one
    /// do.
    pub(super) fn follow(
        &mut self,
        terms: &Terms,
        hints: &[Vec<u32>],
        formulas: &[Formula],
    ) -> SearchResult<Option<Vec<u32>>> {
        if hints.is_empty() {
            return Ok(None);
        }
        let mut end = self.holding(terms, formulas);
        let by_form: Vec<Vec<u32>> = self.moves_by_form();
        let widen = |hint: &Vec<u32>| -> Vec<u32> {
            hint.iter()
                .flat_map(|move_id| [move_id].into_iter().chain(&by_form[self.form(*move_id)]))
                .copied()
                .collect()
        };
        let tries: Vec<Vec<u32>> = hints.iter().cloned().chain(hints.iter().map(widen)).collect();
        for moves in tries {
            if let Replayed { run, is_met: true } = replay(self.simulator(terms), moves, &mut end) {
                return self.shorten(terms, run, &mut end).map(Some);
            }
        }
        Ok(None)
    }

    pub(super) fn find(&mut self, terms: &Terms, formulas: &[Formula]) -> SearchResult<Option<Vec<u32>>> {
        let mut end = self.holding(terms, formulas);
        self.search(terms, &[], &[], &mut end)
    }

    /// Returns a run that begins with `opening` and ends in a loop, most likely of the moves `in_play`.
    pub(super) fn find_loop(
        &mut self,
        terms: &Terms,
        opening: &[u32],
        in_play: &[u32],
    ) -> SearchResult<Option<Vec<u32>>> {
        self.search(terms, opening, in_play, &mut End::Loop(FxHashSet::default()))
    }

    /// Returns some runs that cannot go on, the shortest first.
    pub(super) fn finished_runs(&mut self, terms: &Terms) -> SearchResult<Vec<Vec<u32>>> {
        let allowance: usize = self.simulator(terms).work + WORK * self.effort;
        let mut runs: Vec<Vec<u32>> = Vec::new();
        for _ in 0..SWEEPS.end * self.effort {
            self.budget.check()?;
            runs.extend(self.sweep(terms, &[], &[], self.longest(), &mut End::Last));
            if self.simulator(terms).work > allowance {
                break;
            }
        }
        runs.sort_by_key(Vec::len);
        Ok(runs)
    }

    fn longest(&self) -> usize {
        64 + 4 * self.protocol.moves().len()
    }

    /// Returns the shortest run that some sweeps find. Every other sweep prefers the `favoured` moves.
    pub(super) fn search(
        &mut self,
        terms: &Terms,
        opening: &[u32],
        favoured: &[u32],
        end: &mut End<'_>,
    ) -> SearchResult<Option<Vec<u32>>> {
        let allowance: usize = self.simulator(terms).work + WORK * self.effort;
        let mut best: Option<Vec<u32>> = None;
        for round in 0..SWEEPS.end * self.effort {
            let is_spent = self.simulator(terms).work > allowance;
            if is_spent && (best.is_some() || round >= SWEEPS.start * self.effort) {
                break;
            }
            self.budget.check()?;
            let longest: usize = best.as_ref().map_or(opening.len() + self.longest(), Vec::len);
            let favoured: &[u32] = if round % 2 == 0 { favoured } else { &[] };
            best = self.sweep(terms, opening, favoured, longest, end).or(best);
        }
        best.map(|run| self.shorten(terms, run, end)).transpose()
    }

    fn sweep(
        &mut self,
        terms: &Terms,
        opening: &[u32],
        favoured: &[u32],
        longest: usize,
        end: &mut End<'_>,
    ) -> Option<Vec<u32>> {
        let of_form: Vec<u32> =
            self.statechart.forms.iter().map(|_| 1 + self.random.u32(..PRIORITIES)).collect();
        let mut priorities: Vec<Priority> = (0..self.protocol.moves().len() as u32)
            .map(|move_id| Priority {
                level: of_form[self.form(move_id)] + PRIORITIES,
                tie_break: self.random.u32(..),
            })
            .collect();
        for &move_id in favoured {
            priorities[move_id as usize].level -= PRIORITIES;
        }
        // Without ageing a run that does not end must repeat itself; with it, no loop holds a run up.
        let ageing: u32 = if matches!(end, End::Loop(_)) { 0 } else { self.random.u32(1..=2 * PRIORITIES) };
        let simulator = self.simulator(terms);
        simulator.work += priorities.len();
        let Replayed { mut run, mut is_met } = replay(simulator, opening.iter().copied(), end);
        let mut queue: BinaryHeap<Reverse<(Priority, u32)>> = simulator
            .possible_moves()
            .map(|move_id| Reverse((priorities[move_id as usize], move_id)))
            .collect();
        while !is_met && run.len() < longest {
            let Some(Reverse((priority, move_id))) = queue.pop() else {
                return matches!(end, End::Last).then_some(run);
            };
            if simulator.is_possible(move_id) && priority == priorities[move_id as usize] {
                simulator.apply(move_id);
                run.push(move_id);
                priorities[move_id as usize].level += ageing;
                queue.extend(
                    simulator
                        .opened()
                        .chain([move_id])
                        .map(|move_id| Reverse((priorities[move_id as usize], move_id))),
                );
                is_met = end.is_met(simulator);
            }
        }
        is_met.then_some(run)
    }

    /// Cuts out ever smaller stretches, and whatever becomes impossible without them.
    fn shorten(&mut self, terms: &Terms, mut run: Vec<u32>, end: &mut End<'_>) -> SearchResult<Vec<u32>> {
        let budget = self.budget;
        let simulator = self.simulator(terms);
        let allowance: usize = simulator.work + 4 * WORK;
        let mut stretch = run.len();
        while stretch > 1 {
            stretch = stretch.min(run.len()).div_ceil(2);
            let mut from: usize = 0;
            while from < run.len() && simulator.work < allowance {
                budget.check()?;
                let rest = run[..from].iter().chain(run.iter().skip(from + stretch)).copied();
                match replay(simulator, rest, end) {
                    Replayed { run: shorter, is_met: true } => run = shorter,
                    _ => from += stretch,
                }
            }
        }
        Ok(run)
    }
}
