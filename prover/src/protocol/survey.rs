//! Lists states of a system for a user to look at. No verdict depends on this.

use anml_elaborate::Theory;
use anml_kernel::{Formula, Rejection, StateSpace};

use super::engine::Engine;
use super::explicit::{self, Explored};
use super::first_states::FirstStates;
use crate::budget::{Budget, SearchResult};

fn survey<T: Default>(
    theory: &Theory,
    budget: &Budget,
    look: impl FnMut(&mut StateSpace<'_>) -> Result<T, Rejection>,
) -> SearchResult<T> {
    let Some(mut engine) = Engine::new(theory, budget) else { return Ok(T::default()) };
    let mut terms = theory.kernel.terms().clone();
    let mut space: StateSpace<'_> = engine.state_space(&mut terms, budget)?;
    engine.oracle.with_answers(&mut space, look)
}

/// Lists the reachable states, unless there are more than `most`.
pub fn explore(theory: &Theory, most: usize, budget: &Budget) -> SearchResult<Option<Explored>> {
    survey(theory, budget, |space| explicit::explore(space, most))
}

/// Lists the first states, or `most` of them.
pub fn first_states(theory: &Theory, most: usize, budget: &Budget) -> SearchResult<Vec<Box<[u64]>>> {
    let mut found: Vec<Box<[u64]>> = Vec::new();
    survey(theory, budget, |space| {
        while found.len() < most
            && let Some(world) = space.start(found.len())?
        {
            found.push(space.state(world).into());
        }
        Ok(())
    })?;
    Ok(found)
}

/// Returns a first state in which the sorted `literals` hold, if one is found.
pub fn first_state_with(
    theory: &Theory,
    literals: &[Formula],
    budget: &Budget,
) -> SearchResult<Option<Box<[u64]>>> {
    survey(theory, budget, |space| {
        let system = space.system();
        let first = FirstStates::new(space.terms(), system);
        let is_possible: bool = !literals.iter().any(|&literal| first.never_holds(literal));
        let Some(holding) = first.find(space.terms(), literals, &mut || false).filter(|_| is_possible) else {
            return Ok(None);
        };
        match space.start_with(&holding) {
            Err(Rejection::Malformed(_)) => Ok(None),
            found => Ok(Some(space.state(found?.0).into())),
        }
    })
}
