//! Which meanings are in force together.

use std::borrow::Cow;

use anml_elaborate::Theory;
use anml_elaborate::sample::Sample;
use anml_elaborate::statechart::State;
use anml_kernel::{Terms, World};
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use crate::budget::{Budget, SearchResult};

/// Only so many states of a small group are looked at. What they miss costs a proof, and no more.
const MAX_STATES: usize = 20_000;

/// Each list has positions among the meanings of a sample, in order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Situation {
    /// The meanings in force that name no member.
    pub(super) shared: Vec<usize>,
    /// Those of each member, as they read for the first stand-in. The lists are in order too.
    pub(super) members: Vec<Vec<usize>>,
}

pub(super) fn is_subset(part: &[usize], whole: &[usize]) -> bool {
    part.iter().all(|it| whole.contains(it))
}

/// Returns the same meanings of the first stand-in as they read for another.
pub(super) fn of_stand_in(sample: &Sample, meanings: &[usize], stand_in: usize) -> Vec<usize> {
    let own = |member: usize| {
        (0..sample.meanings.len()).filter(move |&at| sample.meanings[at].member == Some(member))
    };
    own(0).zip(own(stand_in)).filter(|(first, _)| meanings.contains(first)).map(|(_, same)| same).collect()
}

/// For each member of the group in some theory, and first for none, each meaning with the name of its state.
struct Names(Vec<Vec<(usize, String)>>);

impl Names {
    fn new(sample: &Sample, theory: &Theory) -> Self {
        let name = |agent| sample.theory.kernel.terms().name(agent);
        let first: &str = name(sample.roster.stand_ins[0].agent);
        let others: Vec<&str> = sample.roster.others.iter().map(|&agent| name(agent)).collect();
        let members = theory.agents.iter().map(String::as_str).filter(|agent| !others.contains(agent));
        let of_member = |member: Option<&str>| {
            let own = sample.meanings.iter().enumerate().filter(|(_, it)| it.member == member.map(|_| 0));
            let renamed = |state: &str| -> String {
                let pieces = state.split_inclusive(['(', ' ', ',', ')']);
                pieces
                    .map(|it| {
                        if it.trim_end_matches([',', ')']) == first {
                            it.replace(first, member.unwrap_or(first))
                        } else {
                            it.to_owned()
                        }
                    })
                    .collect()
            };
            own.map(|(at, meaning)| (at, renamed(&meaning.state))).collect()
        };
        Self([None].into_iter().chain(members.map(Some)).map(of_member).collect())
    }

    fn situation(&self, holding: &FxHashSet<&str>) -> Situation {
        let in_force = |own: &Vec<(usize, String)>| {
            own.iter().filter(|it| holding.contains(&*it.1)).map(|it| it.0).collect()
        };
        let mut members: Vec<Vec<usize>> = self.0[1..].iter().map(in_force).collect();
        members.sort();
        Situation { shared: in_force(&self.0[0]), members }
    }
}

impl Situation {
    /// The one in which just these states of `theory` hold.
    pub(crate) fn of(sample: &Sample, theory: &Theory, states: &[String]) -> Self {
        Names::new(sample, theory).situation(&states.iter().map(String::as_str).collect())
    }

    /// Lists the shared meanings, and those that the stand-ins have in a tuple.
    pub(super) fn in_force(&self, sample: &Sample, tuple: &[Vec<usize>]) -> Vec<usize> {
        let own = tuple.iter().enumerate().flat_map(|(stand_in, it)| of_stand_in(sample, it, stand_in));
        self.shared.iter().copied().chain(own).collect()
    }

    /// Lists the meanings that so many different members may have.
    pub(super) fn tuples(&self, members: usize) -> Vec<Vec<Vec<usize>>> {
        let kinds: IndexSet<&Vec<usize>> = self.members.iter().collect();
        let count = |all: &[Vec<usize>], kind: &Vec<usize>| all.iter().filter(|&it| it == kind).count();
        let longer = |tuple: Vec<Vec<usize>>| {
            let left = kinds.iter().filter(|kind| count(&tuple, kind) < count(&self.members, kind));
            Vec::from_iter(left.map(|&kind| [&tuple[..], std::slice::from_ref(kind)].concat()))
        };
        (0..members).fold(vec![Vec::new()], |tuples, _| tuples.into_iter().flat_map(longer).collect())
    }
}

/// Lists those of the reachable states of `theory`, whose group is small.
pub(crate) fn situations(
    sample: &Sample,
    theory: &Theory,
    budget: &Budget,
) -> SearchResult<IndexSet<Situation>> {
    let (names, theory) = (Names::new(sample, theory), theory.whole());
    let meant: FxHashSet<&str> = names.0.iter().flatten().map(|it| &*it.1).collect();
    let states = theory.statechart.iter().flat_map(|chart| &chart.states);
    let states: Vec<&State> = states.filter(|state| meant.contains(&*state.name)).collect();
    let mut terms: Terms = theory.kernel.terms().clone();
    let mut list = || {
        let mut space =
            theory.kernel.state_space(&mut terms, Cow::Owned(theory.kernel.empty_answers()), budget)?;
        let (mut worlds, mut found): (IndexSet<World>, IndexSet<Situation>) =
            (space.start(0)?.into_iter().collect(), IndexSet::new());
        for next in 0..MAX_STATES {
            let Some(&world) = worlds.get_index(next) else { break };
            worlds.extend(space.transitions(world)?.iter().map(|transition| transition.to));
            let mut holding: FxHashSet<&str> = FxHashSet::default();
            for state in &states {
                holding.extend(space.holds(state.formula, world)?.then_some(&*state.name));
            }
            found.insert(names.situation(&holding));
        }
        Ok(found)
    };
    budget.explained(list())
}
