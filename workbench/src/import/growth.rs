//! Tells from a protocol's states whether it has a loop, and whether its roles could fill a channel for ever.

use anml_elaborate::Theory;
use anml_elaborate::cast::Action;
use anml_kernel::Symbol;
use anml_prover::{Budget, Explored, Limits, explore};
use indexmap::IndexSet;
use petgraph::graph::DiGraph;

use crate::components::components;

/// No claim about delay is decided for a larger protocol.
const MAX_STATES: usize = 50_000;
/// Each set of roles costs a look at every move of a loop. Past so many looks, a channel is taken to grow.
const MAX_WORK: usize = 20_000_000;

#[derive(Clone, Copy, Default)]
pub(super) struct Loops {
    pub(super) exist: bool,
    pub(super) fill_a_channel: bool,
}

#[derive(Clone, Copy)]
struct Edge<'a> {
    from: u32,
    to: u32,
    action: &'a Action,
}

/// Finds nothing in a protocol whose states cannot be listed. A claim without a capacity is then `unknown` at worst.
pub(super) fn loops(theory: &Theory, limits: Limits) -> Loops {
    let explored = explore(theory, MAX_STATES, &Budget::start(limits)).ok().flatten();
    let Some((Explored { transitions, .. }, system)) = explored.zip(theory.kernel.system()) else {
        return Loops::default();
    };
    let edges = (0..).zip(&transitions).flat_map(|(from, onward)| {
        onward.iter().map(move |it| Edge {
            from,
            to: it.to,
            action: &theory.cast.actions[&system.moves()[it.move_id as usize].action],
        })
    });
    let looping: Vec<Edge<'_>> = in_loops(edges.collect());
    Loops { exist: !looping.is_empty(), fill_a_channel: fill_a_channel(&looping) }
}

fn in_loops(mut edges: Vec<Edge<'_>>) -> Vec<Edge<'_>> {
    let graph: DiGraph<(), ()> = DiGraph::from_edges(edges.iter().map(|edge| (edge.from, edge.to)));
    let component_of: Vec<usize> = components(&graph);
    edges.retain(|edge| component_of[edge.from as usize] == component_of[edge.to as usize]);
    edges
}

/// A channel grows if some loop sends to a set of roles that answer nobody outside it, since the others then need
/// not wait for them.
fn fill_a_channel(looping: &[Edge<'_>]) -> bool {
    let roles: IndexSet<Symbol> = looping.iter().flat_map(|edge| &edge.action.receivers).copied().collect();
    let sets: usize = 1usize.checked_shl(roles.len() as u32).unwrap_or(usize::MAX);
    if sets.saturating_mul(looping.len()) > MAX_WORK {
        return true;
    }
    (1..sets).any(|idle: usize| {
        let is_idle = |role: &Symbol| roles.get_index_of(role).is_some_and(|at| idle >> at & 1 == 1);
        let crosses = |edge: &Edge<'_>, is_from_idle: bool| {
            let Action { performer, receivers, .. } = edge.action;
            performer.is_some_and(|it| is_idle(&it) == is_from_idle)
                && receivers.iter().any(|it| is_idle(it) != is_from_idle)
        };
        let unanswered: Vec<Edge<'_>> = looping.iter().copied().filter(|edge| !crosses(edge, true)).collect();
        in_loops(unanswered).iter().any(|edge| crosses(edge, false))
    })
}
