//! Checks that a formula fails in a state, by following a path to the reason.

use rustc_hash::FxHashSet;

use crate::graph::World;
use crate::rejection::{Evaluated, Rejection};
use crate::state_space::StateSpace;
use crate::stepper::Taken;
use crate::system::System;
use crate::terms::{Formula, Node, Terms};

const LOST: Rejection = Rejection::Malformed("the walk takes a turn that its formula does not have");

/// Each turn of `path` names a smaller reason: a move for a box, with a further turn for each of its choices;
/// a conjunct; or the one disjunct that is not to be evaluated. The last reason is evaluated, unless it is a
/// `halts` that the walk has met in that world before. For an `EveryRun`, the rest of the path is a run that denies
/// it: the number of moves before its loop, and then all the moves.
pub(crate) fn walk(
    space: &mut StateSpace<'_>,
    mut world: World,
    mut formula: Formula,
    path: &[u32],
) -> Evaluated<()> {
    let system: &System = space.system();
    let mut unhalted: FxHashSet<(Formula, World)> = FxHashSet::default();
    let mut turns = path.iter().copied();
    while let Some(turn) = turns.next() {
        let terms: &mut Terms = space.terms();
        if matches!(terms.node(formula), Node::Halts(_)) && !formula.is_negated() {
            unhalted.insert((formula, world));
        }
        if matches!(terms.node(formula), Node::Temporal(_)) {
            let mut moves: Vec<Taken> = Vec::new();
            while let Some(move_id) = turns.next() {
                let choices: usize = system.moves().get(move_id as usize).ok_or(LOST)?.choices.len();
                moves.push(Taken { move_id, picks: turns.by_ref().take(choices).collect() });
            }
            let is_denied: bool = space.is_denied_by(formula, world, &moves, turn as usize)?;
            return if is_denied { Ok(()) } else { Err(Rejection::ClaimHolds) };
        } else if let Some(conjuncts) = terms.conjuncts(formula) {
            formula = *conjuncts.get(turn as usize).ok_or(LOST)?;
        } else if let Node::Box(action, body) = *terms.node(formula)
            && !formula.is_negated()
            && terms.is_primitive(action)
        {
            system.labelled(action).binary_search(&turn).map_err(|_| LOST)?;
            let picks: Vec<u32> = turns.by_ref().take(system.moves()[turn as usize].choices.len()).collect();
            (formula, world) = (body, space.after(world, &Taken { move_id: turn, picks })?);
        } else {
            let denied: Vec<Formula> = terms
                .conjuncts(!formula)
                .filter(|_| !matches!(terms.node(formula), Node::Halts(_)))
                .ok_or(LOST)?;
            formula = !*denied.get(turn as usize).ok_or(LOST)?;
            for other in denied.into_iter().filter(|&other| other != !formula) {
                if !space.holds(other, world)? {
                    return Err(Rejection::ClaimHolds);
                }
            }
        }
    }
    if unhalted.contains(&(formula, world)) || !space.holds(formula, world)? {
        Ok(())
    } else {
        Err(Rejection::ClaimHolds)
    }
}
