//! Finds the runs that refute a claim at small sizes.

use std::ops::RangeInclusive;

use anml_elaborate::{Claim, Param, Resized, Theory, read_at_size};
use anml_kernel::{Formula, Taken};

use super::shapes::{Agent, MoveShape, Shape, Shapes};
use crate::budget::{Budget, SearchResult, Work};
use crate::protocol::engine::Engine;
use crate::protocol::failure::Failure;
use crate::protocol::safety::Extent;
use crate::verdict::Unknown;
use crate::verdict::derivation::Derivation;

const SIZES: RangeInclusive<i64> = 1..=8;
/// A `param` with a lower value is left as it is.
const LEAST_LARGE: i64 = 5;
/// What reading a theory costs, for each formula that it makes.
const WORK_PER_FORMULA: Work = 2;

/// A run that refutes the claim at a small size, in terms that the large system has too.
pub(super) struct SmallRun {
    pub(super) agents: Vec<Agent>,
    /// The open bits that hold at first.
    pub(super) holding: Vec<Shape>,
    /// The moves to the state where the claim fails.
    pub(super) run: Vec<SmallMove>,
    /// The moves that show the failure from there, with one round of any loop.
    pub(super) then: Vec<SmallMove>,
}

pub(super) struct SmallMove {
    pub(super) shape: MoveShape,
    pub(super) picks: Vec<Pick>,
}

/// The branch that is taken in the choice about some agents.
pub(super) struct Pick {
    pub(super) agents: Vec<Agent>,
    pub(super) branch: u32,
}

/// Decides a claim at one small size after another. If a turn ends, it takes up the same size again.
pub(super) struct SmallSizes<'a> {
    large: Extent<'a>,
    claim: &'a Claim,
    budget: &'a Budget,
    /// The large `param`s, but for those that turn out to be the size of no group.
    parameters: Vec<&'a Param>,
    sizes: RangeInclusive<i64>,
    undecided: Option<Resized>,
}

impl<'a> SmallSizes<'a> {
    pub(super) fn new(large: Extent<'a>, claim: &'a Claim, budget: &'a Budget) -> Self {
        let parameters = large.theory.parameters.iter().filter(|param| param.value >= LEAST_LARGE).collect();
        Self { large, claim, budget, parameters, sizes: SIZES, undecided: None }
    }

    pub(super) fn next_run(&mut self) -> SearchResult<Option<SmallRun>> {
        loop {
            self.budget.check()?;
            let Some(small) = &self.undecided else {
                let Some(size) = self.sizes.next() else { return Ok(None) };
                self.undecided = self.read(size);
                continue;
            };
            let run: Option<SmallRun> = match self.refute(small) {
                Err(limit @ (Unknown::Time(_) | Unknown::Memory(_) | Unknown::Stopped)) => return Err(limit),
                other => other.unwrap_or(None),
            };
            self.undecided = None;
            if run.is_some() {
                return Ok(run);
            }
        }
    }

    /// Reads the theory with `size` for each large group, unless none gets smaller by that.
    fn read(&mut self, size: i64) -> Option<Resized> {
        let mut smallest: Option<Resized> = None;
        self.parameters.retain(|&Param { name, .. }| {
            let theory: &Theory = smallest.as_ref().map_or(self.large.theory, |small| &small.theory);
            // One `param` may follow another down.
            if !theory.parameters.iter().any(|param| param.name == *name && param.value > size) {
                return true;
            }
            let Ok(small) = read_at_size(theory, self.claim, name, size) else { return true };
            self.budget.charge(WORK_PER_FORMULA * small.theory.kernel.terms().formula_count() as Work);
            let is_smaller: bool = small.theory.agents.len() < theory.agents.len();
            if is_smaller {
                smallest = Some(small);
            }
            is_smaller
        });
        smallest
    }

    /// The run is only a guess, so it does not matter whether the small system is free of errors.
    fn refute(&self, small: &Resized) -> SearchResult<Option<SmallRun>> {
        let Some(claim) = &small.claim else { return Ok(None) };
        let theory: &Theory = small.theory.of(claim).with_slots(self.large.theory.slots());
        // A property has runs of its own, in other systems.
        if !theory.properties_in(claim.goal.formula()).is_empty() {
            return Ok(None);
        }
        let Some(mut engine) = Engine::new(theory, self.budget) else { return Ok(None) };
        let mut derivation = Derivation::new(theory.kernel.terms().clone());
        let goal: Formula = Extent { theory, ..self.large }.goal(&mut derivation.terms, claim.goal.formula());
        Ok(engine.failure(&mut derivation, goal)?.map(|failure| self.shaped(&engine, &failure)))
    }

    fn shaped(&self, engine: &Engine<'_>, Failure { run, continuation, .. }: &Failure) -> SmallRun {
        let agents: &[String] = &self.large.theory.agents;
        let shapes = Shapes::new(engine.theory, agents);
        let moves: Vec<MoveShape> = shapes.of_moves();
        let shaped = |Taken { move_id, picks }: &Taken| {
            let choices = engine.system.moves()[*move_id as usize].choices.iter().zip(picks);
            let picks = choices.map(|(choice, &branch)| Pick { agents: shapes.of_choice(choice), branch });
            SmallMove { shape: moves[*move_id as usize].clone(), picks: picks.collect() }
        };
        SmallRun {
            agents: (0..agents.len()).filter(|&at| engine.theory.agents.contains(&agents[at])).collect(),
            holding: run.holding.iter().map(|&bit| shapes.of_bit(bit)).collect(),
            run: run.moves.iter().map(shaped).collect(),
            then: continuation.then.iter().chain(&continuation.repeats).map(shaped).collect(),
        }
    }
}
