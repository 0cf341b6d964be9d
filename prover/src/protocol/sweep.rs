//! Bounded search for long runs.
//!
//! A fault that needs every member of a group to act lies too deep for a search by breadth, and a
//! plain random walk ends too soon. A sweep gives each rule a random priority, so that all members
//! take one rule before any takes the next, and what it finds is then shortened.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use anml_elaborate::statechart::Statechart;
use anml_kernel::{Formula, System, Taken, Terms};
use fastrand::Rng;
use rustc_hash::FxHashSet;

use super::failure::Trace;
use super::first_states::FirstStates;
use super::simulator::{SIMULATED_PER_UNIT, Simulator, Wire};
use crate::budget::{Budget, SearchResult};

/// One search may at first do this much work, in the simulator's units. It takes some tens of
/// milliseconds.
const WORK: usize = 4_000_000;
/// So many styles of picks are tried on a list of moves.
const STYLES: u64 = 32;
const SWEEPS: std::ops::Range<usize> = 16..400;
const PRIORITIES: u32 = 4;
/// A sweep with a longer queue of moves watches the limits.
const LONG_QUEUE: usize = 100_000;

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

/// What a list of moves leaves open about a run.
#[derive(Clone)]
struct Setting {
    /// The open atoms that hold at first, and that first state.
    holding: Vec<Formula>,
    first: Box<[u64]>,
    /// How the branches of choices are picked.
    style: u64,
}

/// The runs that a sweeper takes and returns are in its present setting, which is that of the last one found.
pub(super) struct Sweeper<'a> {
    pub(super) first_states: FirstStates<'a>,
    setting: Setting,
    has_choices: bool,
    /// The simulator's work that the budget has been charged for.
    charged: usize,
    system: &'a System,
    statechart: &'a Statechart,
    budget: &'a Budget,
    simulator: Option<Simulator>,
    random: Rng,
    pub(super) effort: usize,
}

impl<'a> Sweeper<'a> {
    pub(super) fn new(
        terms: &mut Terms,
        system: &'a System,
        statechart: &'a Statechart,
        budget: &'a Budget,
    ) -> Self {
        let mut sweeper = Self {
            first_states: FirstStates::new(terms, system),
            setting: Setting { holding: Vec::new(), first: system.start(|_| false), style: 0 },
            has_choices: system.moves().iter().any(|taken| !taken.choices.is_empty()),
            charged: 0,
            system,
            statechart,
            budget,
            simulator: None,
            random: Rng::with_seed(1),
            effort: 1,
        };
        sweeper.start_in(terms, &[]);
        sweeper
    }

    /// Makes the runs start in a state of `cube`.
    pub(super) fn start_in(&mut self, terms: &Terms, cube: &[Formula]) {
        let holding: Option<Vec<Formula>> = self.first_states.find(terms, cube, &mut || false);
        self.start_with(holding);
    }

    fn start_with(&mut self, holding: Option<Vec<Formula>>) {
        if let Some(holding) = holding.filter(|holding| *holding != self.setting.holding) {
            self.setting.first = self.system.start(|bit| holding.binary_search(&bit).is_ok());
            self.setting.holding = holding;
        }
    }

    /// Faults often need all the members to be alike, so most settings are uniform.
    fn vary_setting(&mut self, terms: &Terms) {
        if !self.system.has_one_start() {
            let share: f32 = [0.0, 1.0, 0.5][self.random.usize(..3)];
            let holding: Option<Vec<Formula>> =
                self.first_states.find(terms, &[], &mut || self.random.f32() < share);
            self.start_with(holding);
        }
        if self.has_choices {
            self.setting.style = [0, 1, self.random.u64(..)][self.random.usize(..3)];
        }
    }

    /// Charges the budget for the work so far.
    pub(super) fn charge(&mut self, terms: &Terms) -> SearchResult<()> {
        let work: usize = self.simulator(terms).work;
        self.budget.spend(((work - std::mem::replace(&mut self.charged, work)) / SIMULATED_PER_UNIT) as u64)
    }

    /// Starts again and makes those of `moves` that are possible, up to `end`.
    fn replay(&mut self, terms: &Terms, moves: impl IntoIterator<Item = u32>, end: &mut End<'_>) -> Replayed {
        let simulator: &mut Simulator =
            self.simulator.get_or_insert_with(|| Simulator::new(terms, self.system));
        simulator.restart(&self.setting.first);
        if let End::Loop(seen) = end {
            seen.clear();
        }
        let mut run: Vec<u32> = Vec::new();
        let mut moves = moves.into_iter();
        while !end.is_met(simulator) {
            let Some(move_id) = moves.find(|&move_id| simulator.is_possible(move_id)) else {
                return Replayed { run, is_met: false };
            };
            simulator.take(&simulator.pick(move_id, self.setting.style));
            run.push(move_id);
        }
        Replayed { run, is_met: true }
    }

    /// Returns the run that these moves make in the present setting.
    pub(super) fn trace(&mut self, terms: &Terms, moves: &[u32]) -> Trace {
        let Setting { holding, style, .. } = self.setting.clone();
        if !self.has_choices {
            return Trace {
                holding,
                moves: moves.iter().map(|&move_id| Taken { move_id, picks: Vec::new() }).collect(),
            };
        }
        self.replay(terms, [], &mut End::Last);
        let simulator: &mut Simulator = self.simulator(terms);
        let take = |&move_id: &u32| {
            let taken: Taken = simulator.pick(move_id, style);
            simulator.take(&taken);
            taken
        };
        Trace { holding, moves: moves.iter().map(take).collect() }
    }

    /// Starts again, and makes these moves.
    pub(super) fn after(&mut self, terms: &Terms, moves: &[u32]) -> &mut Simulator {
        self.replay(terms, moves.iter().copied(), &mut End::Last);
        self.simulator(terms)
    }

    pub(super) fn try_harder(&mut self) {
        self.effort *= 2;
    }

    pub(super) fn simulator(&mut self, terms: &Terms) -> &mut Simulator {
        self.simulator.get_or_insert_with(|| Simulator::new(terms, self.system))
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
        (0..self.system.moves().len() as u32).for_each(|move_id| by_form[self.form(move_id)].push(move_id));
        by_form
    }

    /// Looks for a style of picks in which `run` leads to `formulas`, and `moves` can follow.
    pub(super) fn is_possible(
        &mut self,
        terms: &Terms,
        run: &[u32],
        formulas: &[Formula],
        moves: &[u32],
    ) -> bool {
        let whole: Vec<u32> = [run, moves].concat();
        let others = (0..STYLES).filter(|_| self.has_choices).collect::<Vec<u64>>();
        [self.setting.style].into_iter().chain(others).any(|style| {
            self.setting.style = style;
            self.replay(terms, whole.iter().copied(), &mut End::Last).run.len() == whole.len()
                && (!self.has_choices || self.first_holding(terms, run, formulas).is_some())
        })
    }

    /// Returns the number of moves of `run` after which all of `formulas` first hold.
    pub(super) fn first_holding(
        &mut self,
        terms: &Terms,
        run: &[u32],
        formulas: &[Formula],
    ) -> Option<usize> {
        let mut end = self.holding(terms, formulas);
        let replayed = self.replay(terms, run.iter().copied(), &mut end);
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
            if let Replayed { run, is_met: true } = self.replay(terms, moves, &mut end) {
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
    pub(super) fn finished_runs(&mut self, terms: &Terms) -> SearchResult<Vec<Trace>> {
        let allowance: usize = self.simulator(terms).work + WORK * self.effort;
        let mut runs: Vec<Trace> = Vec::new();
        for _ in 0..SWEEPS.end * self.effort {
            self.charge(terms)?;
            self.vary_setting(terms);
            let run: Option<Vec<u32>> = self.sweep(terms, &[], &[], self.longest(), &mut End::Last);
            runs.extend(run.map(|run| self.trace(terms, &run)));
            if self.simulator(terms).work > allowance {
                break;
            }
        }
        runs.sort_by_key(|run| run.moves.len());
        Ok(runs)
    }

    pub(super) fn longest(&self) -> usize {
        64 + 4 * self.system.moves().len()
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
        let mut best_setting: Setting = self.setting.clone();
        for round in 0..SWEEPS.end * self.effort {
            let is_spent = self.simulator(terms).work > allowance;
            if is_spent && (best.is_some() || round >= SWEEPS.start * self.effort) {
                break;
            }
            self.charge(terms)?;
            if opening.is_empty() {
                self.vary_setting(terms);
            }
            // A move that counts can be taken many times, so the first sweeps grow longer with each turn.
            let stretch: usize = if round < SWEEPS.start { self.effort } else { 1 };
            let longest: usize = best.as_ref().map_or(opening.len() + stretch * self.longest(), Vec::len);
            let favoured: &[u32] = if round % 2 == 0 { favoured } else { &[] };
            if let Some(run) = self.sweep(terms, opening, favoured, longest, end) {
                (best, best_setting) = (Some(run), self.setting.clone());
            }
        }
        self.setting = best_setting;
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
        let mut priorities: Vec<Priority> = (0..self.system.moves().len() as u32)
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
        let Replayed { mut run, mut is_met } = self.replay(terms, opening.iter().copied(), end);
        let (style, budget): (u64, &Budget) = (self.setting.style, self.budget);
        let simulator = self.simulator(terms);
        simulator.work += priorities.len();
        let mut queue: BinaryHeap<Reverse<(Priority, u32)>> = simulator
            .possible_moves()
            .map(|move_id| Reverse((priorities[move_id as usize], move_id)))
            .collect();
        while !is_met && run.len() < longest {
            let Some(Reverse((priority, move_id))) = queue.pop() else {
                return matches!(end, End::Last).then_some(run);
            };
            if simulator.is_possible(move_id) && priority == priorities[move_id as usize] {
                simulator.take(&simulator.pick(move_id, style));
                run.push(move_id);
                priorities[move_id as usize].level += ageing;
                // A move may open thousands of others, so one sweep may outlast a limit.
                if queue.len() > LONG_QUEUE {
                    budget.check().ok()?;
                }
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
        let allowance: usize = self.simulator(terms).work + 4 * WORK;
        let mut stretch = run.len();
        while stretch > 1 {
            stretch = stretch.min(run.len()).div_ceil(2);
            let mut from: usize = 0;
            while from < run.len() && self.simulator(terms).work < allowance {
                self.charge(terms)?;
                let rest = run[..from].iter().chain(run.iter().skip(from + stretch)).copied();
                match self.replay(terms, rest, end) {
                    Replayed { run: shorter, is_met: true } => run = shorter,
                    _ => from += stretch,
                }
            }
        }
        Ok(run)
    }
}
