//! Picks a small part of an automaton that still has every letter, and every kind of loop.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use super::automaton::{Automaton, ENDINGS, Letter, UNLISTED};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    from: usize,
    letter: Letter,
    to: usize,
}

/// How far a state is from some others, and the edge by which the shortest way passes it.
#[derive(Clone, Copy)]
struct Way {
    length: u64,
    edge: Option<Edge>,
}

/// An edge, seen from one of its ends.
#[derive(Clone, Copy)]
struct Link {
    edge: Edge,
    far_end: usize,
    length: u64,
}

/// Shortens the `ways` by those from more sources. This is Dijkstra's search, and `links` has those of each state.
fn add_sources(ways: &mut [Option<Way>], sources: impl Iterator<Item = usize>, links: &[Vec<Link>]) {
    let mut pending: BinaryHeap<Reverse<(u64, usize)>> = BinaryHeap::new();
    for state in sources {
        ways[state] = Some(Way { length: 0, edge: None });
        pending.push(Reverse((0, state)));
    }
    while let Some(Reverse((length, state))) = pending.pop() {
        if ways[state].is_some_and(|way| way.length < length) {
            continue;
        }
        for link in &links[state] {
            let length: u64 = length + link.length;
            if ways[link.far_end].is_none_or(|way| length < way.length) {
                ways[link.far_end] = Some(Way { length, edge: Some(link.edge) });
                pending.push(Reverse((length, link.far_end)));
            }
        }
    }
}

/// Each run of the part is a run of the whole. Its states keep their numbers, and those that it lacks have no edges.
pub(super) struct Cover {
    pub(super) part: Automaton,
    /// The moves that can also be made where the part does not have them.
    pub(super) also_elsewhere: BTreeSet<Letter>,
}

pub(super) fn cover(whole: &Automaton) -> Cover {
    let count: usize = whole.edges.len();
    let edges_from =
        |from: usize| whole.edges[from].iter().map(move |&(letter, to)| Edge { from, letter, to });
    let all: Vec<Edge> = (0..count).flat_map(edges_from).collect();
    let mut missing: BTreeMap<Letter, Vec<Edge>> = BTreeMap::new();
    all.iter().for_each(|&edge| missing.entry(edge.letter).or_default().push(edge));
    // A move that may come anywhere, such as a cancellation, must not stand in for the usual way on.
    let mut lengths: BTreeMap<Letter, u64> =
        missing.iter().map(|(&letter, edges)| (letter, edges.len() as u64)).collect();
    // A run that was only not followed further is the worst way to end.
    lengths.insert(UNLISTED, (all.len() as u64).pow(2));
    let [mut forward, mut backward]: [Vec<Vec<Link>>; 2] = [vec![Vec::new(); count], vec![Vec::new(); count]];
    for &edge in &all {
        forward[edge.from].push(Link { edge, far_end: edge.to, length: lengths[&edge.letter] });
        backward[edge.to].push(Link { edge, far_end: edge.from, length: lengths[&edge.letter] });
    }
    let mut part = Automaton { edges: vec![Vec::new(); count], may_stop: whole.may_stop.clone() };
    let mut states: BTreeSet<usize> = BTreeSet::new();
    missing.remove(&UNLISTED);
    let [mut to_here, mut onward]: [Vec<Option<Way>>; 2] = [vec![None; count], vec![None; count]];
    add_sources(&mut to_here, 0..1, &forward);
    add_sources(&mut onward, (0..count).filter(|&state| whole.may_stop[state]), &backward);
    loop {
        let detour = |&edge: &Edge| Some((to_here[edge.from]?.length + onward[edge.to]?.length, edge));
        let shortest = missing.values().filter_map(|edges| edges.iter().filter_map(detour).min());
        // The longest comes first, so that the others become short branches of it.
        let Some((_, edge)) = shortest.max_by_key(|(length, edge)| (*length, Reverse(edge.letter))) else {
            break;
        };
        let before = std::iter::successors(Some(edge), |later| to_here[later.from]?.edge);
        let run: Vec<Edge> =
            before.chain(std::iter::successors(Some(edge), |earlier| onward[earlier.to]?.edge)).collect();
        for &edge in &run {
            add(&mut part, edge);
            missing.remove(&edge.letter);
        }
        let ends = || run.iter().flat_map(|edge| [edge.from, edge.to]);
        states.extend(ends());
        add_sources(&mut to_here, ends(), &forward);
        add_sources(&mut onward, ends(), &backward);
    }
    add_loops(
        &mut part,
        whole,
        all.iter().filter(|edge| states.contains(&edge.from) && states.contains(&edge.to)),
    );
    let is_left_out = |edge: &&Edge| {
        states.contains(&edge.from) && !part.edges[edge.from].contains(&(edge.letter, edge.to))
    };
    let also_elsewhere =
        all.iter().filter(is_left_out).map(|edge| edge.letter).filter(|&it| it >= ENDINGS).collect();
    Cover { part, also_elsewhere }
}

fn add(part: &mut Automaton, Edge { from, letter, to }: Edge) {
    if !part.edges[from].contains(&(letter, to)) {
        part.edges[from].push((letter, to));
    }
}

/// Adds those of the `candidates` that close a loop, for the letters that are in none yet.
fn add_loops<'a>(part: &mut Automaton, whole: &Automaton, candidates: impl Iterator<Item = &'a Edge>) {
    let repeated = |part: &Automaton| {
        let components: Vec<usize> = part.components();
        let edges =
            part.edges.iter().enumerate().flat_map(|(from, own)| own.iter().map(move |edge| (from, edge)));
        BTreeSet::from_iter(
            edges.filter(|(from, edge)| components[*from] == components[edge.1]).map(|(_, edge)| edge.0),
        )
    };
    let (components, mut known): (Vec<usize>, BTreeSet<Letter>) = (whole.components(), repeated(part));
    for &edge in candidates.filter(|edge| components[edge.from] == components[edge.to]) {
        if !known.contains(&edge.letter) && leads_to(part, edge.to, edge.from) {
            add(part, edge);
            known = repeated(part);
        }
    }
}

fn leads_to(part: &Automaton, start: usize, goal: usize) -> bool {
    let (mut seen, mut pending): (BTreeSet<usize>, Vec<usize>) = ([start].into(), vec![start]);
    while let Some(state) = pending.pop() {
        pending.extend(part.edges[state].iter().map(|edge| edge.1).filter(|&next| seen.insert(next)));
    }
    seen.contains(&goal)
}
