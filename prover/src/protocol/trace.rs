//! Looks for the failure of a formula along given moves alone, and never at the states beside them.

use anml_kernel::{Formula, Node, Program, ProgramNode, Protocol, Rejection, StateSpace, World, deep};
use rustc_hash::{FxHashMap, FxHashSet};

use super::explain::{Continuation, followed_disjunct, has_path};
use super::symbolic::CandidateTrace;
use super::{Failure, FalseAt, Transition, end_of};
use crate::tableau::as_box;

/// Replays a candidate trace, and returns `None` if `formula` does not fail along it.
pub(super) fn confirm(
    space: &mut StateSpace<'_>,
    protocol: &Protocol,
    formula: Formula,
    candidate: &CandidateTrace,
) -> Result<Option<Failure>, Rejection> {
    let moves: Vec<u32> = [&candidate.run[..], &candidate.then].concat();
    fails_along(space, protocol, formula, &moves, [candidate.run.len()])
}

/// Looks for a failure of `formula` after a prefix of `moves`, trying each of the `lengths` in turn.
pub(super) fn fails_along(
    space: &mut StateSpace<'_>,
    protocol: &Protocol,
    formula: Formula,
    moves: &[u32],
    lengths: impl IntoIterator<Item = usize>,
) -> Result<Option<Failure>, Rejection> {
    let mut edges: FxHashMap<World, Vec<Transition>> = FxHashMap::default();
    let mut run: Vec<Transition> = Vec::new();
    for &move_id in moves {
        let from: World = end_of(&run, 0);
        run.push(Transition { move_id, to: space.after(from, move_id)? });
        edges.entry(from).or_default().push(run[run.len() - 1]);
    }
    let mut tracer = Tracer {
        space,
        protocol,
        edges,
        seen: FxHashSet::default(),
        unhalted: FxHashMap::default(),
        turns: Vec::new(),
        then: Vec::new(),
    };
    for length in lengths {
        let Some(culprit) = tracer.fails(formula, end_of(&run[..length], 0))? else { continue };
        let repeats: Vec<Transition> =
            tracer.unhalted.get(&culprit).map_or(Vec::new(), |&start| tracer.then.split_off(start));
        run.truncate(length);
        let continuation = Continuation { then: tracer.then, repeats, culprit };
        return Ok(Some(Failure { run, turns: tracer.turns, continuation }));
    }
    Ok(None)
}

struct Tracer<'s, 'a> {
    space: &'s mut StateSpace<'a>,
    protocol: &'s Protocol,
    edges: FxHashMap<World, Vec<Transition>>,
    seen: FxHashSet<FalseAt>,
    /// Each `halts` on the way here, with how many moves came before it.
    unhalted: FxHashMap<FalseAt, usize>,
    /// The way here, as the kernel's walk takes it.
    turns: Vec<u32>,
    then: Vec<Transition>,
}

/// A turn of the kernel's walk, the formula that it leads to, and the move that it makes.
struct Turn {
    choice: u32,
    next: Formula,
    transition: Option<Transition>,
}

impl Tracer<'_, '_> {
    /// Returns the last reason why `formula` fails. The way to it is left in place.
    fn fails(&mut self, formula: Formula, world: World) -> Result<Option<FalseAt>, Rejection> {
        let here = FalseAt { formula, world };
        if !self.seen.insert(here) {
            return Ok(self.unhalted.contains_key(&here).then_some(here));
        }
        let Some(turns) = self.turns_from(formula, world)? else {
            return Ok((!self.space.holds(formula, world)?).then_some(here));
        };
        if matches!(self.space.terms().node(formula), Node::Halts(_)) {
            self.unhalted.insert(here, self.then.len());
        }
        let length = self.then.len();
        for Turn { choice, next, transition } in turns {
            self.turns.push(choice);
            self.then.extend(transition);
            if let Some(culprit) = deep(|| self.fails(next, transition.map_or(world, |taken| taken.to)))? {
                return Ok(Some(culprit));
            }
            self.turns.pop();
            self.then.truncate(length);
        }
        self.unhalted.remove(&here);
        Ok(None)
    }

    /// Returns the turns that the walk can take from here, or `None` if the formula is to be evaluated.
    fn turns_from(&mut self, formula: Formula, world: World) -> Result<Option<Vec<Turn>>, Rejection> {
        let terms = self.space.terms();
        if !has_path(terms, formula) {
            return Ok(None);
        }
        let boxed: Option<(Program, Formula)> = as_box(terms, formula);
        if let Some(conjuncts) = terms.conjuncts(formula) {
            let mut turns: Vec<Turn> =
                (0..).zip(conjuncts).map(|(choice, next)| Turn { choice, next, transition: None }).collect();
            // The fault is expected at the end, and each state before it may be dear to look at.
            if boxed.is_some_and(|(program, _)| matches!(terms.program_node(program), ProgramNode::Star(_))) {
                turns.reverse();
            }
            return Ok(Some(turns));
        }
        if let Some((action, body)) = boxed.filter(|&(program, _)| terms.is_primitive(program)) {
            let fits =
                |edge: &&Transition| self.protocol.labelled(action).binary_search(&edge.move_id).is_ok();
            let edges = self.edges.get(&world).into_iter().flatten().filter(fits);
            return Ok(Some(
                edges
                    .map(|&edge| Turn { choice: edge.move_id, next: body, transition: Some(edge) })
                    .collect(),
            ));
        }
        let denied: Vec<Formula> = terms.conjuncts(!formula).unwrap_or_default();
        let Some(index) = followed_disjunct(terms, &denied) else { return Ok(None) };
        // A test that only a finished run passes is not worth the building of every successor.
        let goes_on = self.edges.contains_key(&world);
        let step = terms.program(ProgramNode::Step);
        let finished = terms.boxed(step, Formula::FALSE);
        for &other in denied.iter().filter(|&&other| other != denied[index]) {
            if other == finished && goes_on || !self.space.holds(other, world)? {
                return Ok(Some(Vec::new()));
            }
        }
        Ok(Some(vec![Turn { choice: index as u32, next: !denied[index], transition: None }]))
    }
}
