//! Looks at the reachable states one by one, nearest first, so that a fault has a shortest run.

use anml_kernel::{Formula, Protocol, StateSpace};

use super::meanings::Oracle;
use super::{Failure, Transition, end_of, explain};
use crate::budget::Searched;

pub(super) fn find_failure(
    space: &mut StateSpace<'_>,
    oracle: &mut Oracle<'_>,
    protocol: &Protocol,
    goal: Formula,
) -> Searched<Option<Failure>> {
    let Some(run) = shortest_run(space, oracle, !goal)? else { return Ok(None) };
    let continuation =
        oracle.assist(space, |space| explain::continuation(space, protocol, goal, end_of(&run, 0)))?;
    Ok(Some(Failure { run, turns: Vec::new(), continuation }))
}

/// Returns a shortest run to a state where `wanted` holds.
fn shortest_run(
    space: &mut StateSpace<'_>,
    oracle: &mut Oracle<'_>,
    wanted: Formula,
) -> Searched<Option<Vec<Transition>>> {
    // The worlds stand here in the order in which they were found.
    let mut found: Vec<(usize, Transition)> = vec![(0, (0, 0))];
    let mut is_found: Vec<bool> = vec![true];
    let mut next: usize = 0;
    while let Some(&(_, (_, world))) = found.get(next) {
        if oracle.assist(space, |space| space.holds(wanted, world))? {
            let way_back =
                std::iter::successors(Some(next), |&at| Some(found[at].0)).take_while(|&at| at > 0);
            let mut run: Vec<Transition> = way_back.map(|at| found[at].1).collect();
            run.reverse();
            return Ok(Some(run));
        }
        for &(made, to) in oracle.budget.explained(space.transitions(world))? {
            is_found.resize(is_found.len().max(to as usize + 1), false);
            if !std::mem::replace(&mut is_found[to as usize], true) {
                found.push((next, (made, to)));
            }
        }
        next += 1;
    }
    Ok(None)
}
