//! Looks at the reachable states one by one, nearest first, so that a fault has a shortest run.

use anml_kernel::{Formula, Protocol, StateSpace};

use super::meanings::Oracle;
use super::{Failure, Transition, end_of, explain};
use crate::budget::SearchResult;

pub(super) fn find_failure(
    space: &mut StateSpace<'_>,
    oracle: &mut Oracle<'_>,
    protocol: &Protocol,
    goal: Formula,
) -> SearchResult<Option<Failure>> {
    let Some(run) = shortest_run(space, oracle, !goal)? else { return Ok(None) };
    let continuation =
        oracle.with_answers(space, |space| explain::continuation(space, protocol, goal, end_of(&run, 0)))?;
    Ok(Some(Failure { run, turns: Vec::new(), continuation }))
}

/// How the search first reached a world.
struct Visit {
    /// The position of the visit that it came from.
    parent: usize,
    transition: Transition,
}

/// Returns a shortest run to a state where `wanted` holds.
fn shortest_run(
    space: &mut StateSpace<'_>,
    oracle: &mut Oracle<'_>,
    wanted: Formula,
) -> SearchResult<Option<Vec<Transition>>> {
    // The worlds stand here in the order in which they were found.
    let mut found: Vec<Visit> = vec![Visit { parent: 0, transition: Transition { move_id: 0, to: 0 } }];
    let mut is_found: Vec<bool> = vec![true];
    let mut next: usize = 0;
    while let Some(world) = found.get(next).map(|visit| visit.transition.to) {
        if oracle.with_answers(space, |space| space.holds(wanted, world))? {
            let way_back = std::iter::successors(Some(next), |&index| Some(found[index].parent))
                .take_while(|&index| index > 0);
            let mut run: Vec<Transition> = way_back.map(|index| found[index].transition).collect();
            run.reverse();
            return Ok(Some(run));
        }
        for &(move_id, to) in oracle.budget.explained(space.transitions(world))? {
            is_found.resize(is_found.len().max(to as usize + 1), false);
            if !std::mem::replace(&mut is_found[to as usize], true) {
                found.push(Visit { parent: next, transition: Transition { move_id, to } });
            }
        }
        next += 1;
    }
    Ok(None)
}
