//! Decides `EveryRun` state by state.
//!
//! A *place* is a state with the obligations that a run has there. Some run denies the formula just if a way leads
//! to a place where it may end, or to a *fair loop*: edges that can all be taken again and again, that put no
//! `Until` off for ever, and that meet every pair.

use indexmap::IndexSet;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::FxBuildHasher;

use crate::graph::{Transition, World};
use crate::rejection::{Evaluated, Rejection};
use crate::runs::{Point, Runs};
use crate::temporal::{Denial, Obligations, Pair, Present, Way, sorted};
use crate::terms::{Formula, Horizon, Terms};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    world: World,
    /// A position among the sets.
    obligations: u32,
}

/// A move from one place to another, by their positions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Edge {
    pub from: u32,
    pub to: u32,
    pub move_id: u32,
    /// A position among the sets.
    postponed: u32,
}

/// A product grows as it is asked about more states. After an error, it goes on from where it was.
pub struct Product {
    pub denial: Denial,
    sets: IndexSet<Obligations, FxBuildHasher>,
    /// For each set, where a run with those obligations may end.
    endings: Vec<Formula>,
    places: IndexSet<Place, FxBuildHasher>,
    /// For each place whose edges are known, whether a run may end there.
    pub may_end: Vec<bool>,
    /// They are sorted by the place that they leave.
    pub edges: Vec<Edge>,
    pub fair_loops: Vec<Vec<Edge>>,
    /// For each place that is decided, whether some run from there meets its obligations and the pairs.
    has_run: Vec<bool>,
}

/// A step that is being made.
struct Making<'r, R> {
    runs: &'r mut R,
    point: Point,
    has_read_move: bool,
}

impl<R: Runs> Present for Making<'_, R> {
    fn terms(&mut self) -> &mut Terms {
        self.runs.terms()
    }

    fn value(&mut self, formula: Formula) -> Evaluated<Option<bool>> {
        self.has_read_move |= self.runs.terms().horizon(formula) != Horizon::State;
        self.runs.holds_at(formula, self.point).map(Some)
    }
}

impl Product {
    pub fn new(terms: &Terms, every_run: Formula) -> Result<Self, Rejection> {
        let denial: Denial = Denial::of(terms, every_run)?;
        let (endings, places, may_end, edges, fair_loops, has_run) = Default::default();
        let sets = IndexSet::from_iter([sorted(denial.obligations.clone())]);
        Ok(Self { denial, sets, endings, places, may_end, edges, fair_loops, has_run })
    }

    pub fn world(&self, place: u32) -> World {
        self.places[place as usize].world
    }

    pub fn point(&self, edge: Edge) -> Point {
        Point { world: self.world(edge.from), move_id: Some(edge.move_id) }
    }

    pub fn postponed(&self, edge: Edge) -> &Obligations {
        &self.sets[edge.postponed as usize]
    }

    /// Returns the place where a run from `world` starts, if some such run denies the formula.
    pub fn denied_from(&mut self, runs: &mut impl Runs, world: World) -> Result<Option<u32>, Rejection> {
        let start: usize = self.places.insert_full(Place { world, obligations: 0 }).0;
        if start >= self.has_run.len() {
            while let Some(&place) = self.places.get_index(self.may_end.len()) {
                self.expand(runs, place)?;
            }
            self.decide(runs)?;
        }
        Ok(self.has_run[start].then_some(start as u32))
    }

    fn expand(&mut self, runs: &mut impl Runs, Place { world, obligations }: Place) -> Evaluated<()> {
        while self.endings.len() <= obligations as usize {
            self.endings.push(self.denial.may_end(runs.terms(), &self.sets[self.endings.len()])?);
        }
        let may_end: bool = runs.holds(self.endings[obligations as usize], world)?;
        let (from, mut edges): (u32, Vec<Edge>) = (self.may_end.len() as u32, Vec::new());
        let (mut onward, mut are_stale): (Vec<[u32; 2]>, bool) = (Vec::new(), true);
        for Transition { move_id, to } in runs.transitions(world)? {
            if are_stale {
                let point = Point { world, move_id: Some(move_id) };
                let mut making = Making { runs, point, has_read_move: false };
                let ways: Vec<Way> = making.ways_of_all(self.sets[obligations as usize].iter().copied())?;
                let mut number = |set: Obligations| self.sets.insert_full(sorted(set)).0 as u32;
                onward = ways.into_iter().map(|way| [number(way.next), number(way.postponed)]).collect();
                are_stale = making.has_read_move;
            }
            for &[obligations, postponed] in &onward {
                runs.poll()?;
                let to = self.places.insert_full(Place { world: to, obligations }).0 as u32;
                edges.push(Edge { from, to, move_id, postponed });
            }
        }
        self.edges.extend(edges);
        self.may_end.push(may_end);
        Ok(())
    }

    /// Decides the new places. No edge leads to them from an old one.
    fn decide(&mut self, runs: &mut impl Runs) -> Evaluated<()> {
        let first = self.has_run.len() as u32;
        let mut edges: Vec<Edge> =
            self.edges[self.edges.partition_point(|edge| edge.from < first)..].to_vec();
        let fair_loops: Vec<Vec<Edge>> = self.fair_loops_among(runs, &edges)?;
        let mut pending: Vec<u32> =
            (first..self.may_end.len() as u32).filter(|&at| self.may_end[at as usize]).collect();
        pending.extend(fair_loops.iter().map(|edges| edges[0].from));
        pending.extend(
            edges.iter().filter(|it| self.has_run.get(it.to as usize) == Some(&true)).map(|it| it.from),
        );
        self.fair_loops.extend(fair_loops);
        self.has_run.resize(self.may_end.len(), false);
        edges.sort_unstable_by_key(|edge| edge.to);
        while let Some(place) = pending.pop() {
            if !std::mem::replace(&mut self.has_run[place as usize], true) {
                let entering = edges[edges.partition_point(|edge| edge.to < place)..].iter();
                pending.extend(entering.take_while(|edge| edge.to == place).map(|edge| edge.from));
            }
        }
        Ok(())
    }

    /// Where nothing in a component responds to a pair, no fair loop has its trigger.
    fn fair_loops_among(&self, runs: &mut impl Runs, edges: &[Edge]) -> Evaluated<Vec<Vec<Edge>>> {
        let mut fair_loops: Vec<Vec<Edge>> = Vec::new();
        let mut pending: Vec<Vec<Edge>> = components(runs, edges)?;
        while let Some(mut component) = pending.pop() {
            let is_never_met =
                |until: &Formula| component.iter().all(|&edge| self.postponed(edge).contains(until));
            if self.postponed(component[0]).iter().any(is_never_met) {
                continue;
            }
            let length: usize = component.len();
            for &Pair { trigger, response, .. } in &self.denial.pairs {
                let mut holds = |formula: Formula, edge: Edge| runs.holds_at(formula, self.point(edge));
                let mut responses = component.iter().map(|&edge| holds(response, edge));
                if !responses.find(|value| *value != Ok(false)).unwrap_or(Ok(false))? {
                    let untriggered =
                        |edge: Edge| holds(trigger, edge).map(|it| (!it).then_some(edge)).transpose();
                    component = component.into_iter().filter_map(untriggered).collect::<Evaluated<_>>()?;
                }
            }
            if component.len() == length {
                fair_loops.push(component);
            } else {
                pending.extend(components(runs, &component)?);
            }
        }
        Ok(fair_loops)
    }
}

/// Returns the edges inside each strongly connected component that has any.
fn components(runs: &mut impl Runs, edges: &[Edge]) -> Evaluated<Vec<Vec<Edge>>> {
    let mut places: IndexSet<u32, FxBuildHasher> = IndexSet::default();
    let mut ends = |edge: &Edge| {
        runs.poll().map(|()| (places.insert_full(edge.from).0 as u32, places.insert_full(edge.to).0 as u32))
    };
    let ends: Vec<(u32, u32)> = edges.iter().map(&mut ends).collect::<Evaluated<_>>()?;
    let component_of: Vec<usize> = component_numbers(places.len(), &ends);
    let mut inside: Vec<Vec<Edge>> = vec![Vec::new(); places.len()];
    for (&edge, (from, to)) in edges.iter().zip(ends) {
        if component_of[from as usize] == component_of[to as usize] {
            inside[component_of[from as usize]].push(edge);
        }
    }
    inside.retain(|edges| !edges.is_empty());
    Ok(inside)
}

/// Numbers the strongly connected components of a graph so that no edge leads to a higher one, and returns that of
/// each node. Every node but the first must be an end of some edge.
pub(crate) fn component_numbers(size: usize, ends: &[(u32, u32)]) -> Vec<usize> {
    let mut numbers: Vec<usize> = vec![0; size];
    for (number, nodes) in kosaraju_scc(&DiGraph::<(), ()>::from_edges(ends)).into_iter().enumerate() {
        nodes.into_iter().for_each(|node| numbers[node.index()] = number);
    }
    numbers
}
