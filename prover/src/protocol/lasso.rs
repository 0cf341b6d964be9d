//! Picks a short run that denies an `EveryRun`, from the product that shows that there is one.

use std::collections::VecDeque;

use anml_kernel::{Edge, Formula, Pair, Product, Rejection, Runs, Transition, World};
use rustc_hash::{FxHashMap, FxHashSet};

const NO_RUN: Rejection = Rejection::Malformed("a product has lost its run");

/// A run that makes the moves of its approach, and then those of its cycle for ever. With no cycle, it ends.
pub(super) struct Lasso {
    pub(super) approach: Vec<Transition>,
    pub(super) cycle: Vec<Transition>,
}

/// A move, with the world that it is made in.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Made {
    from: World,
    transition: Transition,
}

/// What a loop must have, to be fair and to keep its promises.
#[derive(Clone, Copy)]
enum Need {
    Response(Pair),
    Fulfilment(Formula),
}

/// Returns a run from `world` that denies the formula of `product`, if there is any.
pub(super) fn denying(
    runs: &mut impl Runs,
    product: &mut Product,
    world: World,
) -> Result<Option<Lasso>, Rejection> {
    let Some(start) = product.denied_from(runs, world)? else { return Ok(None) };
    let loops = product.fair_loops.iter().enumerate();
    let loop_of: FxHashMap<u32, usize> =
        loops.flat_map(|(at, edges)| edges.iter().map(move |it| (it.from, at))).collect();
    let is_far_enough = |place: u32| product.may_end[place as usize] || loop_of.contains_key(&place);
    let approach: Vec<Edge> = if is_far_enough(start) {
        Vec::new()
    } else {
        path(&product.edges, start, |edge| Ok(is_far_enough(edge.to)))?
    };
    let entry: u32 = approach.last().map_or(start, |edge| edge.to);
    let cycle: Vec<Edge> = match loop_of.get(&entry).filter(|_| !product.may_end[entry as usize]) {
        Some(&at) => fair_cycle(runs, product, &product.fair_loops[at], entry)?,
        None => Vec::new(),
    };
    let made = |edge: Edge| Made {
        from: product.world(edge.from),
        transition: Transition { move_id: edge.move_id, to: product.world(edge.to) },
    };
    Ok(Some(shortened(approach.into_iter().map(made).collect(), cycle.into_iter().map(made).collect())))
}

/// Returns the fewest of the sorted `edges` that lead from a place up to and over one that is wanted.
fn path(
    edges: &[Edge],
    start: u32,
    mut is_wanted: impl FnMut(Edge) -> Result<bool, Rejection>,
) -> Result<Vec<Edge>, Rejection> {
    let mut reached_by: FxHashMap<u32, Option<Edge>> = FxHashMap::from_iter([(start, None)]);
    let mut queue: VecDeque<u32> = VecDeque::from([start]);
    while let Some(place) = queue.pop_front() {
        let leaving = edges[edges.partition_point(|edge| edge.from < place)..].iter();
        for &edge in leaving.take_while(|edge| edge.from == place) {
            if is_wanted(edge)? {
                let mut path: Vec<Edge> =
                    std::iter::successors(Some(edge), |it| reached_by[&it.from]).collect();
                path.reverse();
                return Ok(path);
            }
            reached_by.entry(edge.to).or_insert_with(|| {
                queue.push_back(edge.to);
                Some(edge)
            });
        }
    }
    Err(NO_RUN)
}

/// Goes round a fair loop from `entry` and back, with a detour for each need that the way back does not meet.
fn fair_cycle(
    runs: &mut impl Runs,
    product: &Product,
    edges: &[Edge],
    entry: u32,
) -> Result<Vec<Edge>, Rejection> {
    let untils: FxHashSet<Formula> =
        edges.iter().flat_map(|&edge| product.postponed(edge)).copied().collect();
    let mut untils: Vec<Formula> = untils.into_iter().collect();
    untils.sort_unstable();
    let responses = product.denial.pairs.iter().copied().map(Need::Response);
    let mut needs: VecDeque<Need> = untils.into_iter().map(Need::Fulfilment).chain(responses).collect();
    let mut outward: Vec<Edge> = Vec::new();
    loop {
        let here: u32 = outward.last().map_or(entry, |edge| edge.to);
        let is_closed: bool = here == entry && !outward.is_empty();
        let back: Vec<Edge> =
            if is_closed { Vec::new() } else { path(edges, here, |edge| Ok(edge.to == entry))? };
        let cycle: Vec<Edge> = [&outward[..], &back].concat();
        let mut unmet: Option<Need> = None;
        for _ in 0..needs.len() {
            let need: Need = needs.pop_front().ok_or(NO_RUN)?;
            if need.is_met_by_any(runs, product, &outward)? {
                continue;
            }
            if need.arises(runs, product, &cycle)? && !need.is_met_by_any(runs, product, &back)? {
                unmet = Some(need);
                break;
            }
            needs.push_back(need);
        }
        let Some(need) = unmet else { return Ok(cycle) };
        outward.extend(path(edges, here, |edge| need.is_met_by_any(runs, product, &[edge]))?);
    }
}

impl Need {
    fn is_met_by_any(
        self,
        runs: &mut impl Runs,
        product: &Product,
        edges: &[Edge],
    ) -> Result<bool, Rejection> {
        match self {
            Self::Response(pair) => holds_on_any(runs, product, pair.response, edges),
            Self::Fulfilment(until) => {
                Ok(edges.iter().any(|&edge| !product.postponed(edge).contains(&until)))
            }
        }
    }

    fn arises(self, runs: &mut impl Runs, product: &Product, cycle: &[Edge]) -> Result<bool, Rejection> {
        match self {
            Self::Response(pair) => holds_on_any(runs, product, pair.trigger, cycle),
            Self::Fulfilment(_) => Ok(true),
        }
    }
}

fn holds_on_any(
    runs: &mut impl Runs,
    product: &Product,
    formula: Formula,
    edges: &[Edge],
) -> Result<bool, Rejection> {
    let mut values = edges.iter().map(|&edge| runs.holds_at(formula, product.point(edge)));
    values.find(|value| *value != Ok(false)).unwrap_or(Ok(false))
}

/// Writes the same run with as few moves as it can.
fn shortened(mut approach: Vec<Made>, mut cycle: Vec<Made>) -> Lasso {
    let is_period = |&length: &usize| cycle.chunks(length).all(|chunk| *chunk == cycle[..length]);
    cycle.truncate((1..cycle.len()).find(is_period).unwrap_or(cycle.len()));
    while approach.pop_if(|last| Some(&*last) == cycle.last()).is_some() {
        cycle.rotate_right(1);
    }
    let [approach, cycle] =
        [approach, cycle].map(|moves| moves.into_iter().map(|made| made.transition).collect());
    Lasso { approach, cycle }
}
