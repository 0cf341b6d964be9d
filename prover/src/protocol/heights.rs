//! Ranks the states of a very small protocol one by one, by how far each is from the end.

use anml_kernel::{Formula, Rejection, StateSpace, World};

use super::explicit::explore;

/// A ranking of more states than this would help no reader.
pub(super) const MAX_WORLDS: usize = 200;

/// Returns conditions from the highest, each of which holds in one reachable state where `within`
/// does, and in none that is lower. Every move from there leads lower or out of `within`, or only some
/// move if `one_is_enough`. Returns `None` if there are too many states, or no such order.
pub(super) fn conditions(
    space: &mut StateSpace<'_>,
    states: &[Formula],
    within: Formula,
    one_is_enough: bool,
) -> Result<Option<Vec<Formula>>, Rejection> {
    let Some(explored) = explore(space, MAX_WORLDS)? else { return Ok(None) };
    let successors: Vec<Vec<World>> =
        explored.transitions.iter().map(|all| all.iter().map(|it| it.to).collect()).collect();
    let mut is_waiting: Vec<bool> =
        (0..successors.len() as World).map(|world| space.holds(within, world)).collect::<Result<_, _>>()?;
    // What holds in each state that has its place, the lowest first.
    let mut lower: Vec<Vec<Formula>> = Vec::new();
    let mut conditions: Vec<Formula> = Vec::new();
    loop {
        let is_next = |&world: &usize| {
            let mut are_lower = successors[world].iter().map(|&next| !is_waiting[next as usize]);
            is_waiting[world] && if one_is_enough { are_lower.any(|it| it) } else { are_lower.all(|it| it) }
        };
        let Some(world) = (0..successors.len()).find(is_next) else { break };
        is_waiting[world] = false;
        let literal = |&state: &Formula| Ok(state.negated_if(!space.holds(state, world as World)?));
        let literals: Vec<Formula> = states.iter().map(literal).collect::<Result<_, Rejection>>()?;
        // Inside a sequence, the declared states are still those of its start.
        lower.retain(|other| *other != literals);
        let is_start: bool = literals.iter().zip(states).all(|(literal, state)| literal != state);
        conditions.push(space.terms().all(if is_start {
            literals.clone()
        } else {
            telling_apart(&literals, &lower)
        }));
        lower.push(literals);
    }
    conditions.reverse();
    Ok((!is_waiting.contains(&true)).then_some(conditions))
}

/// Returns a few of `literals` such that each of `others` lacks one. It prefers states that hold.
fn telling_apart(literals: &[Formula], others: &[Vec<Formula>]) -> Vec<Formula> {
    let mut alike: Vec<&Vec<Formula>> = others.iter().collect();
    let mut chosen: Vec<Formula> = Vec::new();
    loop {
        let lacking = |at: usize| alike.iter().filter(|other| other[at] != literals[at]).count();
        let useful = (0..literals.len()).filter(|&at| lacking(at) > 0);
        let Some(best) = useful.max_by_key(|&at| (!literals[at].is_negated(), lacking(at))) else {
            return chosen;
        };
        alike.retain(|other| other[best] == literals[best]);
        chosen.push(literals[best]);
    }
}
