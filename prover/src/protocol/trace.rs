//! Looks for the failure of a formula along given moves alone, and never at the states beside them.

use anml_kernel::{
    Formula, Node, Product, Program, ProgramNode, Rejection, Runs, StateSpace, System, Taken, Terms,
    Transition, World, deep,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::bad_prefix;
use super::explain::{followed_disjunct, has_path};
use super::failure::{Continuation, Failure, FalseAt, Trace, turns_of};
use super::lasso::{self, Lasso};
use crate::tableau::as_box;

/// A move of the run, and the world that it leads to.
#[derive(Clone, Copy)]
struct Edge<'s> {
    taken: &'s Taken,
    to: World,
}

/// Looks for a failure of `formula` after a prefix of `run`, trying each of the `lengths` in turn.
pub(super) fn fails_along(
    space: &mut StateSpace<'_>,
    formula: Formula,
    run: &Trace,
    lengths: impl IntoIterator<Item = usize>,
) -> Result<Option<Failure>, Rejection> {
    let mut edges: FxHashMap<World, Vec<Edge<'_>>> = FxHashMap::default();
    let mut worlds: Vec<World> = vec![space.start_with(&run.holding)?.0];
    for (at, taken) in run.moves.iter().enumerate() {
        let to: World = space.after(worlds[at], taken)?;
        let leaving: &mut Vec<Edge<'_>> = edges.entry(worlds[at]).or_default();
        if !leaving.iter().any(|edge| edge.taken == taken) {
            leaving.push(Edge { taken, to });
        }
        worlds.push(to);
    }
    let (seen, loop_starts, products, turns, then, enough) = Default::default();
    let mut tracer = Tracer { space, edges, seen, loop_starts, products, turns, then, enough };
    for length in lengths {
        let Some(culprit) = tracer.fails(formula, worlds[length])? else { continue };
        let repeats: Vec<Taken> =
            tracer.loop_starts.get(&culprit).map_or(Vec::new(), |&start| tracer.then.split_off(start));
        let run = Trace { holding: run.holding.clone(), moves: run.moves[..length].to_vec() };
        let continuation =
            Continuation { then: tracer.then, repeats, enough: tracer.enough, ..Continuation::at(culprit) };
        return Ok(Some(Failure { run, turns: tracer.turns, continuation }));
    }
    Ok(None)
}

/// Has the kernel check the very run that is shown, if a failure lies in one that denies an `EveryRun`.
pub(super) fn with_lasso_for_kernel(
    space: &mut StateSpace<'_>,
    formula: Formula,
    mut failure: Failure,
) -> Result<Failure, Rejection> {
    let Failure { run, turns, continuation } = &mut failure;
    let culprit: Formula = continuation.culprit.formula;
    if matches!(space.terms().node(culprit), Node::Temporal(_)) && !culprit.is_negated() {
        let moves: Vec<Taken> = [&run.moves[..], &continuation.then, &continuation.repeats].concat();
        let traced =
            fails_along(space, formula, &Trace { holding: run.holding.clone(), moves }, [run.moves.len()])?;
        if let Some(traced) = traced.filter(|it| it.continuation.culprit.formula == culprit) {
            *turns = traced.turns;
            let Continuation { then, repeats, enough, .. } = traced.continuation;
            (continuation.then, continuation.repeats, continuation.enough) = (then, repeats, enough);
        }
    }
    Ok(failure)
}

struct Tracer<'s, 'a> {
    space: &'s mut StateSpace<'a>,
    edges: FxHashMap<World, Vec<Edge<'s>>>,
    seen: FxHashSet<FalseAt>,
    /// Each `halts` or `EveryRun` on the way here, with how many moves came before its loop.
    loop_starts: FxHashMap<FalseAt, usize>,
    products: FxHashMap<Formula, Product>,
    /// The way here, as the kernel's walk takes it.
    turns: Vec<u32>,
    then: Vec<Taken>,
    enough: Option<usize>,
}

/// A turn of the kernel's walk, with the formula that it leads to.
enum Turn<'s> {
    Part(u32, Formula),
    Move(Edge<'s>, Formula),
}

impl<'s> Tracer<'s, '_> {
    /// Returns the last reason why `formula` fails. The way to it is left in place.
    fn fails(&mut self, formula: Formula, world: World) -> Result<Option<FalseAt>, Rejection> {
        let here = FalseAt { formula, world };
        if !self.seen.insert(here) {
            return Ok(self.loop_starts.contains_key(&here).then_some(here));
        }
        if matches!(self.space.terms().node(formula), Node::Temporal(_)) && !formula.is_negated() {
            return self.fails_of_a_run(here);
        }
        let Some(turns) = self.turns_from(formula, world)? else {
            return Ok((!self.space.holds(formula, world)?).then_some(here));
        };
        if matches!(self.space.terms().node(formula), Node::Halts(_)) {
            self.loop_starts.insert(here, self.then.len());
        }
        let (length, depth) = (self.then.len(), self.turns.len());
        for turn in turns {
            let next: FalseAt = match turn {
                Turn::Part(position, formula) => {
                    self.turns.push(position);
                    FalseAt { formula, world }
                }
                Turn::Move(Edge { taken, to }, formula) => {
                    self.turns.extend(turns_of(taken));
                    self.then.push(taken.clone());
                    FalseAt { formula, world: to }
                }
            };
            if let Some(culprit) = deep(|| self.fails(next.formula, next.world))? {
                return Ok(Some(culprit));
            }
            self.turns.truncate(depth);
            self.then.truncate(length);
        }
        self.loop_starts.remove(&here);
        Ok(None)
    }

    /// Looks among the given moves for a run that denies an `EveryRun`.
    fn fails_of_a_run(
        &mut self,
        here @ FalseAt { formula, mut world }: FalseAt,
    ) -> Result<Option<FalseAt>, Rejection> {
        let known: Option<Product> = self.products.remove(&formula);
        let mut product: Product = known.map_or_else(|| Product::new(self.space.terms(), formula), Ok)?;
        let found: Option<Lasso> = lasso::denying(self, &mut product, world)?;
        self.products.insert(formula, product);
        let Some(Lasso { approach, cycle }) = found else { return Ok(None) };
        self.turns.push(approach.len() as u32);
        self.loop_starts.insert(here, self.then.len() + approach.len());
        let moves: Vec<Transition> = [approach, cycle].concat();
        self.enough =
            bad_prefix::length(self, formula, world, &moves)?.map(|length| self.then.len() + length);
        for Transition { move_id, to } in moves {
            let mut leaving = self.edges[&std::mem::replace(&mut world, to)].iter();
            let edge = leaving
                .find(|it| it.taken.move_id == move_id && it.to == to)
                .expect("the run has only these");
            self.turns.extend(turns_of(edge.taken));
            self.then.push(edge.taken.clone());
        }
        Ok(Some(here))
    }

    /// Returns the turns that the walk can take from here, or `None` if the formula is to be evaluated.
    fn turns_from(&mut self, formula: Formula, world: World) -> Result<Option<Vec<Turn<'s>>>, Rejection> {
        let system = self.space.system();
        let terms = self.space.terms();
        if !has_path(terms, formula) {
            return Ok(None);
        }
        let boxed: Option<(Program, Formula)> = as_box(terms, formula);
        if let Some(conjuncts) = terms.conjuncts(formula) {
            let mut turns: Vec<Turn<'s>> =
                (0..).zip(conjuncts).map(|(at, next)| Turn::Part(at, next)).collect();
            // The fault is expected at the end, and each state before it may be dear to look at.
            if boxed.is_some_and(|(program, _)| matches!(terms.program_node(program), ProgramNode::Star(_))) {
                turns.reverse();
            }
            return Ok(Some(turns));
        }
        if let Some((action, body)) = boxed.filter(|&(program, _)| terms.is_primitive(program)) {
            let fits = |edge: &&Edge<'s>| system.labelled(action).binary_search(&edge.taken.move_id).is_ok();
            let edges = self.edges.get(&world).into_iter().flatten().filter(fits);
            return Ok(Some(edges.map(|&edge| Turn::Move(edge, body)).collect()));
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
        Ok(Some(vec![Turn::Part(index as u32, !denied[index])]))
    }
}

impl Runs for Tracer<'_, '_> {
    fn terms(&mut self) -> &mut Terms {
        self.space.terms()
    }

    fn holds(&mut self, formula: Formula, world: World) -> Result<bool, Rejection> {
        self.space.holds(formula, world)
    }

    fn transitions(&mut self, world: World) -> Result<Vec<Transition>, Rejection> {
        let edges = self.edges.get(&world).into_iter().flatten();
        Ok(edges.map(|edge| Transition { move_id: edge.taken.move_id, to: edge.to }).collect())
    }

    fn is_labelled(&self, move_id: u32, primitive: Program) -> bool {
        let system: &System = self.space.system();
        system.labelled(primitive).binary_search(&move_id).is_ok()
    }

    fn poll(&mut self) -> Result<(), Rejection> {
        self.space.runs().poll()
    }
}
