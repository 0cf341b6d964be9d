//! Finds the states of a deterministic machine that allow the same futures, by Moore's refinement.

use std::collections::BTreeMap;
use std::hash::Hash;

use indexmap::IndexSet;

/// A machine that takes more looks at its transitions stays as it is.
const MAX_WORK: usize = 20_000_000;

/// Returns a class for each state, numbered in the order of their first states, unless that takes too long.
pub(crate) fn alike_states<L: Copy + Ord + Hash>(
    may_stop: &[bool],
    transitions: &[Vec<(L, usize)>],
) -> Option<Vec<usize>> {
    let size: usize = transitions.iter().map(|own| 1 + own.len()).sum();
    let mut classes: Vec<usize> = may_stop.iter().map(|&it| usize::from(it)).collect();
    for _ in 0..MAX_WORK / size {
        let mut futures: IndexSet<(usize, BTreeMap<L, usize>)> = IndexSet::new();
        let refine = |(&class, own): (&usize, &Vec<(L, usize)>)| {
            futures.insert_full((class, own.iter().map(|&(label, to)| (label, classes[to])).collect())).0
        };
        let refined: Vec<usize> = classes.iter().zip(transitions).map(refine).collect();
        if refined == classes {
            return Some(classes);
        }
        classes = refined;
    }
    None
}
