//! Remembers what the states of a location look like, and tells another state from them all.
//!
//! A *view* of a state is the values of the features, for no member, one, or two. A state that has a view which no
//! sample has is probably unreachable. A few of its features then make the guess at an invariant.

use anml_kernel::parametric::{Instance, Member, Predicate, Predicates, Valuation};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::features::{FIRST, Feature, Features, SECOND};
use crate::budget::{Budget, Work};

/// What a member adds to the cost of a guess.
const COST_OF_MEMBER: u32 = 2;
/// The search for the cheapest guess looks at so many sets of features for each view.
const MAX_NODES: u32 = 3000;

type View = Box<[u64]>;

pub(super) struct Views {
    pub(super) features: Features,
    /// By the number of members. A view has the features of none, of the first, of the second, and of both, each
    /// from a new word.
    /// Each has a bit for every size at which it has been seen.
    seen: [IndexMap<View, u32, FxBuildHasher>; 3],
}

/// A guess that no state has some features.
pub(super) struct Guess {
    pub(super) invariant: Predicate,
    pub(super) cost: u32,
}

/// The search for some positions at which a view differs from each of the others.
struct Cover<'a> {
    /// For each other view, where it differs. Those that differ least come first.
    differences: Vec<&'a [u64]>,
    costs: &'a [u32],
    chosen: Vec<usize>,
    barred: Vec<bool>,
    best: Option<Vec<usize>>,
    bound: u32,
    nodes: u32,
}

fn has(words: &[u64], position: usize) -> bool {
    words[position / 64] >> (position % 64) & 1 == 1
}

impl Views {
    pub(super) fn new(features: Features) -> Self {
        Self { features, seen: Default::default() }
    }

    /// The work that it takes to find the views of a state.
    pub(super) fn work(&self, size: u32) -> Work {
        let [none, one, two] = self.features.each_ref().map(|level| level.len() as Work);
        Work::from(size) * (none + one + Work::from(size) * (two + 2)) / 60
    }

    fn of(
        &self,
        predicates: &Predicates,
        instance: &Instance,
        state: &[bool],
        valuation: &mut Valuation,
    ) -> [Vec<View>; 3] {
        let mut values = |level: usize, members: &[u32]| {
            [FIRST, SECOND]
                .into_iter()
                .zip(members)
                .for_each(|(place, &member)| valuation.set(place, member));
            let mut words: Vec<u64> = vec![0; self.features[level].len().div_ceil(64)];
            for (at, feature) in self.features[level].iter().enumerate() {
                words[at / 64] |=
                    u64::from(instance.holds(predicates, state, valuation, feature.predicate)) << (at % 64);
            }
            words
        };
        let shared: Vec<u64> = values(0, &[]);
        let own: Vec<Vec<u64>> = (0..instance.size()).map(|member| values(1, &[member])).collect();
        let mut pairs: Vec<View> = Vec::new();
        for (first, one) in (0..).zip(&own) {
            for (second, other) in (0..).zip(&own).filter(|it| it.0 != first) {
                pairs.push([&shared[..], one, other, &values(2, &[first, second])].concat().into());
            }
        }
        let mut views = [
            vec![shared.clone().into()],
            own.iter().map(|it| [&shared[..], it].concat().into()).collect(),
            pairs,
        ];
        for level in &mut views {
            level.sort_unstable();
            level.dedup();
        }
        views
    }

    /// Returns whether the state has a view that is new at its size. Otherwise no run of a larger group would get far.
    pub(super) fn add(
        &mut self,
        predicates: &Predicates,
        instance: &Instance,
        state: &[bool],
        valuation: &mut Valuation,
    ) -> bool {
        let mut is_new: bool = false;
        for (level, views) in self.of(predicates, instance, state, valuation).into_iter().enumerate() {
            for view in views {
                let sizes: &mut u32 = self.seen[level].entry(view).or_default();
                is_new |= std::mem::replace(sizes, *sizes | 1 << instance.size()) != *sizes;
            }
        }
        is_new
    }

    /// Finds a cheap invariant that the samples satisfy and this state does not. It must cost less than `bound`.
    pub(super) fn separate(
        &self,
        predicates: &mut Predicates,
        (instance, state, valuation): (&Instance, &[bool], &mut Valuation),
        mut bound: u32,
        budget: &Budget,
    ) -> Option<Guess> {
        let mut best: Option<(usize, Vec<(usize, bool)>)> = None;
        let layout: Vec<Option<(usize, Feature)>> = self.layout();
        let costs: Vec<u32> = layout.iter().map(|entry| entry.map_or(0, |it| it.1.cost)).collect();
        for (level, views) in self.of(predicates, instance, state, valuation).into_iter().enumerate() {
            let of_members: u32 = level as u32 * COST_OF_MEMBER;
            for view in views.iter().filter(|view| !self.seen[level].contains_key(*view)) {
                // A guess about so many members has a feature of each, and one of these costs at least 10.
                if bound <= of_members + 10 * level as u32 {
                    break;
                }
                let words: Vec<u64> = self.seen[level]
                    .keys()
                    .flat_map(|other| other.iter().zip(view).map(|(a, b)| a ^ b))
                    .collect();
                let mut differences: Vec<&[u64]> = words.chunks(view.len().max(1)).collect();
                differences.sort_by_cached_key(|it| it.iter().map(|word| word.count_ones()).sum::<u32>());
                let (chosen, barred) = (Vec::new(), vec![false; costs.len()]);
                let mut cover = Cover {
                    differences,
                    costs: &costs,
                    chosen,
                    barred,
                    best: None,
                    bound: bound - of_members,
                    nodes: 0,
                };
                cover.extend(0, 0);
                budget.charge(self.seen[level].len() as Work / 8 + Work::from(cover.nodes));
                if let Some(positions) = cover.best {
                    bound = cover.bound + of_members;
                    best = Some((level, positions.into_iter().map(|at| (at, has(view, at))).collect()));
                }
            }
        }
        let (level, literals) = best?;
        let mut cube: Vec<Predicate> = Vec::from_iter((level == 2).then(|| !predicates.same(FIRST, SECOND)));
        for (position, value) in literals {
            let (block, feature) = layout[position].expect("views differ only in features");
            let feature: Predicate =
                if block == 2 { predicates.at(feature.predicate, &[SECOND]) } else { feature.predicate };
            cube.push(feature.negated_if(!value));
        }
        let cube: Predicate = predicates.all(cube);
        let members: [Member; 2] = [SECOND, FIRST];
        Some(Guess { invariant: !predicates.exists(members, cube), cost: bound })
    }

    /// For each position in a view, the block that it is in and its feature.
    fn layout(&self) -> Vec<Option<(usize, Feature)>> {
        let blocks = [0, 1, 1, 2].map(|level| &self.features[level]).into_iter().enumerate();
        blocks
            .flat_map(|(block, it)| {
                (0..it.len().next_multiple_of(64)).map(move |at| Some((block, *it.get(at)?)))
            })
            .collect()
    }
}

impl Cover<'_> {
    /// What is chosen costs `cost`, and covers the differences before `from`.
    fn extend(&mut self, from: usize, cost: u32) {
        self.nodes += 1;
        let is_open = |difference: &&[u64]| !self.chosen.iter().any(|&position| has(difference, position));
        let Some(next) = self.differences[from..].iter().position(is_open).map(|at| from + at) else {
            self.keep();
            return;
        };
        let difference: &[u64] = self.differences[next];
        let mut options: Vec<usize> =
            (0..64 * difference.len()).filter(|&at| has(difference, at) && !self.barred[at]).collect();
        // What covers many of the nearest views is tried first.
        let sample: &[&[u64]] = &self.differences[next..self.differences.len().min(next + 32)];
        options.sort_by_cached_key(|&at| {
            self.costs[at] * 16 + sample.iter().filter(|it| !has(it, at)).count() as u32
        });
        for &position in &options {
            if cost + self.costs[position] < self.bound && self.nodes < MAX_NODES {
                self.chosen.push(position);
                self.extend(next + 1, cost + self.costs[position]);
                self.chosen.pop();
            }
            self.barred[position] = true;
        }
        options.into_iter().for_each(|position| self.barred[position] = false);
    }

    /// Keeps what is chosen, without the positions that it can spare.
    fn keep(&mut self) {
        let mut kept: Vec<usize> = self.chosen.clone();
        for spare in self.chosen.iter().take(self.chosen.len().saturating_sub(1)) {
            if self.differences.iter().all(|it| kept.iter().any(|at| at != spare && has(it, *at))) {
                kept.retain(|at| at != spare);
            }
        }
        self.bound = kept.iter().map(|&at| self.costs[at]).sum();
        self.best = Some(kept);
    }
}
