//! Follows a formula that fails in a state to the moves that make it fail.

use std::collections::VecDeque;

use anml_kernel::{Formula, Node, ProgramNode, Protocol, Rejection, StateSpace, Terms, World};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{FalseAt, Transition, end_of};
use crate::tableau::as_box;

/// One step in the unfolding of a false formula, with the move that it takes, if any.
#[derive(Clone, Copy)]
struct Unfolding {
    from: FalseAt,
    to: FalseAt,
    transition: Option<Transition>,
}

/// The moves that lead to a false formula.
struct Path {
    transitions: Vec<Transition>,
    end: FalseAt,
}

struct Lasso {
    approach: Vec<Transition>,
    cycle: Vec<Transition>,
}

struct Explainer<'s, 'a> {
    space: &'s mut StateSpace<'a>,
    protocol: &'s Protocol,
}

pub(super) struct Continuation {
    /// The moves that falsify boxes, or lead to a loop.
    pub(super) then: Vec<Transition>,
    /// The loop, if the fault is that something never halts.
    pub(super) repeats: Vec<Transition>,
    pub(super) culprit: FalseAt,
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
        let here = FalseAt { formula, world: end_of(&then, world) };
        let part: Option<Formula> = match explainer.space.terms().node(formula).clone() {
            Node::And(_) if !formula.is_negated() => explainer.first_false_conjunct(here)?,
            // Every disjunct fails, and an implication's conclusion is the last.
            Node::And(denied) => denied
                .iter()
                .rev()
                .map(|&denied| !denied)
                .find(|&disjunct| has_path(explainer.space.terms(), disjunct)),
            Node::Box(..) if !formula.is_negated() => {
                let path = explainer.path(here, &|terms, end| as_box(terms, end.formula).is_none())?;
                then.extend(path.transitions);
                Some(path.end.formula)
            }
            Node::Halts(_) if !formula.is_negated() => {
                let lasso = explainer.lasso(here)?;
                then.extend(lasso.approach);
                repeats = lasso.cycle;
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
    fn first_false_conjunct(
        &mut self,
        FalseAt { formula, world }: FalseAt,
    ) -> Result<Option<Formula>, Rejection> {
        for conjunct in self.space.terms().conjuncts(formula).into_iter().flatten() {
            if !self.space.holds(conjunct, world)? {
                return Ok(Some(conjunct));
            }
        }
        Ok(None)
    }

    /// Returns the false formulas that `from` unfolds to.
    fn unfold(&mut self, from: FalseAt) -> Result<Vec<Unfolding>, Rejection> {
        let FalseAt { formula, world } = from;
        let in_place =
            |part: Formula| Unfolding { from, to: FalseAt { formula: part, world }, transition: None };
        let terms = self.space.terms();
        let mut candidates: Vec<Unfolding> = Vec::new();
        match (terms.conjuncts(formula), as_box(terms, formula)) {
            (Some(conjuncts), _) => candidates.extend(conjuncts.into_iter().map(in_place)),
            (None, Some((action, body))) if terms.is_primitive(action) => {
                let is_any = *terms.program_node(action) == ProgramNode::Step;
                for &(move_id, to) in self.space.transitions(world)? {
                    if is_any || self.protocol.moves()[move_id as usize].action == action {
                        let transition = Some(Transition { move_id, to });
                        candidates.push(Unfolding {
                            from,
                            to: FalseAt { formula: body, world: to },
                            transition,
                        });
                    }
                }
            }
            (None, Some((_test, body))) => candidates.push(in_place(body)),
            (None, None) => {}
        }
        let mut failing: Vec<Unfolding> = Vec::new();
        for candidate in candidates {
            if !self.space.holds(candidate.to.formula, candidate.to.world)? {
                failing.push(candidate);
            }
        }
        Ok(failing)
    }

    /// Returns the fewest moves from `start`, which is unfolded at least once, to a false formula that
    /// `is_end` accepts.
    fn path(&mut self, start: FalseAt, is_end: &dyn Fn(&Terms, FalseAt) -> bool) -> Result<Path, Rejection> {
        let mut reached_by: FxHashMap<FalseAt, Unfolding> = FxHashMap::default();
        let mut queue: VecDeque<Unfolding> = VecDeque::new();
        let mut current = start;
        loop {
            // An unfolding that takes no move costs nothing, so it goes to the front.
            let (at_once, after_a_move): (Vec<Unfolding>, Vec<Unfolding>) =
                self.unfold(current)?.into_iter().partition(|step| step.transition.is_none());
            for step in at_once.into_iter().rev() {
                queue.push_front(step);
            }
            queue.extend(after_a_move);
            let unreached =
                std::iter::from_fn(|| queue.pop_front()).find(|step| !reached_by.contains_key(&step.to));
            let last = unreached.ok_or(Rejection::Malformed("a box fails on no path"))?;
            current = last.to;
            reached_by.insert(current, last);
            if is_end(self.space.terms(), current) {
                let way_back = std::iter::successors(Some(last), |step| {
                    (step.from != start).then(|| reached_by[&step.from])
                });
                let mut transitions: Vec<Transition> = way_back.filter_map(|step| step.transition).collect();
                transitions.reverse();
                return Ok(Path { transitions, end: current });
            }
        }
    }

    /// Returns a short way to a state on a loop of `P`, and a shortest loop through it. `start` must be a
    /// false `halts(P)`.
    fn lasso(&mut self, start: FalseAt) -> Result<Lasso, Rejection> {
        let mut seen: FxHashSet<FalseAt> = FxHashSet::default();
        let mut on_loop = start;
        while seen.insert(on_loop) {
            on_loop = self.path(on_loop, &|_, end| end.formula == start.formula)?.end;
        }
        let approach = if on_loop == start {
            Vec::new()
        } else {
            self.path(start, &|_, end| end == on_loop)?.transitions
        };
        let cycle = self.path(on_loop, &|_, end| end == on_loop)?.transitions;
        Ok(Lasso { approach, cycle })
    }
}
