//! Finds how much of a run it takes to deny an `EveryRun`, whatever follows.

use std::rc::Rc;

use anml_kernel::{Formula, Horizon, Node, Rejection, Runs, Temporal, Transition, World, deep};
use rustc_hash::FxHashMap;

/// No part of the run is enough.
const NEVER: usize = usize::MAX;

/// Returns the fewest of `moves` from `world` that make the body of `every_run` false, if some are enough.
pub(super) fn length(
    runs: &mut impl Runs,
    every_run: Formula,
    world: World,
    moves: &[Transition],
) -> Result<Option<usize>, Rejection> {
    let Node::Temporal(Temporal::EveryRun { body, .. }) = *runs.terms().node(every_run) else {
        return Ok(None);
    };
    let worlds: Vec<World> = [world].into_iter().chain(moves.iter().map(|it| it.to)).collect();
    let length: usize = Prefix { runs, worlds, moves, known: FxHashMap::default() }.enough(!body)?[0];
    Ok((length != NEVER).then_some(length))
}

struct Prefix<'a, R> {
    runs: &'a mut R,
    worlds: Vec<World>,
    moves: &'a [Transition],
    known: FxHashMap<Formula, Rc<[usize]>>,
}

impl<R: Runs> Prefix<'_, R> {
    /// Returns, for each point, how many moves from the first point make `formula` sure to hold at it.
    fn enough(&mut self, formula: Formula) -> Result<Rc<[usize]>, Rejection> {
        if let Some(known) = self.known.get(&formula) {
            return Ok(Rc::clone(known));
        }
        let is_negated: bool = formula.is_negated();
        // They are conjunction and disjunction of the unsigned formula.
        let [and, or]: [fn(usize, usize) -> usize; 2] =
            if is_negated { [usize::min, usize::max] } else { [usize::max, usize::min] };
        let mut lengths: Vec<usize> = vec![NEVER; self.worlds.len()];
        match self.runs.terms().node(formula).clone() {
            _ if self.runs.terms().horizon(formula) == Horizon::State => {
                for (at, &world) in self.worlds.iter().enumerate() {
                    lengths[at] = if self.runs.holds(formula, world)? { at } else { NEVER };
                }
            }
            Node::Temporal(Temporal::Does(action)) => {
                for (at, made) in self.moves.iter().enumerate() {
                    let holds: bool = self.runs.is_labelled(made.move_id, action) != is_negated;
                    lengths[at] = if holds { at + 1 } else { NEVER };
                }
            }
            Node::And(operands) => {
                lengths.fill(if is_negated { NEVER } else { 0 });
                for operand in operands {
                    let each: Rc<[usize]> = deep(|| self.enough(operand.negated_if(is_negated)))?;
                    lengths.iter_mut().zip(&*each).for_each(|(all, &one)| *all = and(*all, one));
                }
            }
            Node::Temporal(Temporal::Next(next)) => {
                let next: Rc<[usize]> = deep(|| self.enough(next.negated_if(is_negated)))?;
                lengths[..self.moves.len()].copy_from_slice(&next[1..]);
            }
            Node::Temporal(Temporal::Until(kept, goal)) => {
                let kept: Rc<[usize]> = deep(|| self.enough(kept.negated_if(is_negated)))?;
                let goal: Rc<[usize]> = deep(|| self.enough(goal.negated_if(is_negated)))?;
                let mut later: usize = NEVER;
                for at in (0..lengths.len()).rev() {
                    later = or(goal[at], and(kept[at], later));
                    lengths[at] = later;
                }
            }
            _ => {}
        }
        Ok(Rc::clone(self.known.entry(formula).or_insert(lengths.into())))
    }
}
