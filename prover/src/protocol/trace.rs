//! Looks for the failure of a formula along given moves alone, and never at the states beside them.

use anml_kernel::{Formula, Node, Program, ProgramNode, Protocol, Rejection, StateSpace, World, deep};
use rustc_hash::{FxHashMap, FxHashSet};

use super::explain::{Continuation, followed_disjunct, has_path};
use super::symbolic::Suspicion;
use super::{Failure, Transition, end_of};
use crate::tableau::as_box;

/// Replays a candidate trace, and returns `None` if `formula` does not fail along it.
pub(super) fn confirm(
    space: &mut StateSpace<'_>,
    protocol: &Protocol,
    formula: Formula,
    suspicion: &Suspicion,
) -> Result<Option<Failure>, Rejection> {
    let moves: Vec<u32> = [&suspicion.run[..], &suspicion.then].concat();
    fails_along(space, protocol, formula, &moves, [suspicion.run.len()])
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
    for &made in moves {
        let from: World = end_of(&run, 0);
        run.push((made, space.after(from, made)?));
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
    seen: FxHashSet<(Formula, World)>,
    /// Each `halts` on the way here, with how many moves came before it.
    unhalted: FxHashMap<(Formula, World), usize>,
    /// The way here, as the kernel's walk takes it.
    turns: Vec<u32>,
    then: Vec<Transition>,
}

/// A turn of the kernel's walk, the formula that it leads to, and the move that it makes.
type Turn = (u32, Formula, Option<Transition>);

impl Tracer<'_, '_> {
    /// Returns the last reason why `formula` fails. The way to it is left in place.
    fn fails(&mut self, formula: Formula, world: World) -> Result<Option<(Formula, World)>, Rejection> {
        let here: (Formula, World) = (formula, world);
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
        for (turn, next, made) in turns {
            self.turns.push(turn);
            self.then.extend(made);
            if let Some(culprit) = deep(|| self.fails(next, made.map_or(world, |made| made.1)))? {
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
                (0..).zip(conjuncts).map(|(at, conjunct)| (at, conjunct, None)).collect();
            // The fault is expected at the end, and each state before it may be dear to look at.
            if boxed.is_some_and(|(program, _)| matches!(terms.program_node(program), ProgramNode::Star(_))) {
                turns.reverse();
            }
            return Ok(Some(turns));
        }
        if let Some((action, body)) = boxed.filter(|boxed| terms.is_primitive(boxed.0)) {
            let fits = |made: &&Transition| self.protocol.labelled(action).binary_search(&made.0).is_ok();
            let edges = self.edges.get(&world).into_iter().flatten().filter(fits);
            return Ok(Some(edges.map(|&made| (made.0, body, Some(made))).collect()));
        }
        let denied: Vec<Formula> = terms.conjuncts(!formula).unwrap_or_default();
        let Some(at) = followed_disjunct(terms, &denied) else { return Ok(None) };
        // A test that only a finished run passes is not worth the building of every successor.
        let goes_on = self.edges.contains_key(&world);
        let step = terms.program(ProgramNode::Step);
        let finished = terms.boxed(step, Formula::FALSE);
        for &other in denied.iter().filter(|&&other| other != denied[at]) {
            if other == finished && goes_on || !self.space.holds(other, world)? {
                return Ok(Some(Vec::new()));
            }
        }
        Ok(Some(vec![(at as u32, !denied[at], None)]))
    }
}
