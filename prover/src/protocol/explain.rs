//! Follows a formula that fails in a state to the moves that make it fail.

use std::collections::VecDeque;

use anml_kernel::{Formula, Node, ProgramNode, Protocol, Rejection, StateSpace, Terms, World};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Transition, end_of};
use crate::tableau::as_box;

/// A formula, and a world in which it fails.
type Failure = (Formula, World);

struct Explainer<'s, 'a> {
    space: &'s mut StateSpace<'a>,
    protocol: &'s Protocol,
}

pub(super) struct Continuation {
    /// The moves that falsify boxes, or lead to a loop.
    pub(super) then: Vec<Transition>,
    /// The loop, if the fault is that something never halts.
    pub(super) repeats: Vec<Transition>,
    pub(super) culprit: Failure,
}

pub(super) fn continuation(
    space: &mut StateSpace<'_>,
    protocol: &Protocol,
    mut formula: Formula,
    world: World,
) -> Result<Continuation, Rejection> {
    let mut explainer = Explainer { space, protocol };
    let mut then: Vec<Transition> = Vec::new();
    let mut repeats: Vec<Transition> = Vec::new();
    loop {
        let here: Failure = (formula, end_of(&then, world));
        let part: Option<Formula> = match explainer.space.terms().node(formula).clone() {
            Node::And(_) if !formula.is_negated() => explainer.first_false_conjunct(here)?,
            // Every disjunct fails, and an implication's conclusion is the last.
            Node::And(denied) => denied
                .iter()
                .rev()
                .map(|&denied| !denied)
                .find(|&disjunct| has_path(explainer.space.terms(), disjunct)),
            Node::Box(..) if !formula.is_negated() => {
                let (path, end): (Vec<Transition>, Failure) =
                    explainer.path(here, &|terms, (formula, _)| as_box(terms, formula).is_none())?;
                then.extend(path);
                Some(end.0)
            }
            Node::Halts(_) if !formula.is_negated() => {
                let approach: Vec<Transition>;
                (approach, repeats) = explainer.lasso(here)?;
                then.extend(approach);
                None
            }
            _ => None,
        };
        match part {
            Some(part) => formula = part,
            None => return Ok(Continuation { then, repeats, culprit: here }),
        }
    }
}

/// Tells whether one path can show why `formula` fails. A diamond fails on every path, so none can.
pub(super) fn has_path(terms: &Terms, formula: Formula) -> bool {
    terms.is_modal(formula)
        && (!formula.is_negated() || matches!(terms.node(formula), Node::And(_) | Node::Follows { .. }))
}

/// Picks the disjunct to follow, given the negations of all. An implication's conclusion is the last.
pub(super) fn followed_disjunct(terms: &Terms, denied: &[Formula]) -> Option<usize> {
    denied.iter().rposition(|&denial| has_path(terms, !denial))
}

impl Explainer<'_, '_> {
    fn first_false_conjunct(&mut self, (formula, world): Failure) -> Result<Option<Formula>, Rejection> {
        for conjunct in self.space.terms().conjuncts(formula).into_iter().flatten() {
            if !self.space.holds(conjunct, world)? {
                return Ok(Some(conjunct));
            }
        }
        Ok(None)
    }

    /// Returns the failures that `failure` unfolds to, each with the move that it takes, if any.
    fn moves_on(
        &mut self,
        (formula, world): Failure,
    ) -> Result<Vec<(Failure, Option<Transition>)>, Rejection> {
        let terms = self.space.terms();
        let candidates: Vec<(Failure, Option<Transition>)> =
            match (terms.conjuncts(formula), as_box(terms, formula)) {
                (Some(conjuncts), _) => {
                    conjuncts.into_iter().map(|conjunct| ((conjunct, world), None)).collect()
                }
                (None, Some((action, body))) if terms.is_primitive(action) => {
                    let is_any = *terms.program_node(action) == ProgramNode::Step;
                    let fits = |transition: &&Transition| {
                        is_any || self.protocol.moves()[transition.0 as usize].action == action
                    };
                    self.space
                        .transitions(world)?
                        .iter()
                        .filter(fits)
                        .map(|&transition| ((body, transition.1), Some(transition)))
                        .collect()
                }
                (None, test) => test.into_iter().map(|(_, body)| ((body, world), None)).collect(),
            };
        let mut failing: Vec<(Failure, Option<Transition>)> = Vec::new();
        for candidate @ ((formula, world), _) in candidates {
            failing.extend((!self.space.holds(formula, world)?).then_some(candidate));
        }
        Ok(failing)
    }

    /// Returns the fewest moves from `start`, which is unfolded at least once, to a failure that
    /// `is_end`.
    fn path(
        &mut self,
        start: Failure,
        is_end: &dyn Fn(&Terms, Failure) -> bool,
    ) -> Result<(Vec<Transition>, Failure), Rejection> {
        let mut reached_by: FxHashMap<Failure, (Failure, Option<Transition>)> = FxHashMap::default();
        let mut queue: VecDeque<(Failure, Failure, Option<Transition>)> = VecDeque::new();
        let mut current: Failure = start;
        loop {
            let (at_once, after_a_move): (Vec<_>, Vec<_>) =
                self.moves_on(current)?.into_iter().partition(|next| next.1.is_none());
            at_once.into_iter().rev().for_each(|(next, made)| queue.push_front((next, current, made)));
            queue.extend(after_a_move.into_iter().map(|(next, made)| (next, current, made)));
            let unreached =
                std::iter::from_fn(|| queue.pop_front()).find(|entry| !reached_by.contains_key(&entry.0));
            let (next, from, made) = unreached.ok_or(Rejection::Malformed("a box fails on no path"))?;
            reached_by.insert(next, (from, made));
            current = next;
            if is_end(self.space.terms(), current) {
                let way_back = std::iter::successors(Some(reached_by[&current]), |step| {
                    (step.0 != start).then(|| reached_by[&step.0])
                });
                let mut path: Vec<Transition> = way_back.filter_map(|step| step.1).collect();
                path.reverse();
                return Ok((path, current));
            }
        }
    }

    /// For a failure of `halts(P)`, returns a short way to a state on a loop of `P`, and a shortest
    /// loop through it.
    fn lasso(&mut self, start: Failure) -> Result<(Vec<Transition>, Vec<Transition>), Rejection> {
        let mut seen: FxHashSet<Failure> = FxHashSet::default();
        let mut on_loop: Failure = start;
        while seen.insert(on_loop) {
            on_loop = self.path(on_loop, &|_, failure| failure.0 == start.0)?.1;
        }
        let approach: Vec<Transition> =
            if on_loop == start { Vec::new() } else { self.path(start, &|_, failure| failure == on_loop)?.0 };
        Ok((approach, self.path(on_loop, &|_, failure| failure == on_loop)?.0))
    }
}
