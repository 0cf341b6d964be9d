//! Invariants about one party to a network at a time.
//!
//! A *locality* has the few bits that the moves of one agent, or between two, read and write. Its states are listed
//! with all other bits unknown, as in thread-modular model checking. No move leads into the rest, so any cube that has
//! none of those states is unreachable, and so is each that leads into it. This is only a guide: `reach` proves it.

use std::rc::Rc;

use anml_elaborate::network::Network;
use anml_kernel::{Branch, Formula, Move, Symbol, System, Terms, Truths, Write};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::cubes::Cube;
use super::layout::{CLUSTER, WIDE, states_in};
use crate::budget::{Budget, Work};
use crate::protocol::first_states::FirstStates;

/// A state of a locality has a place for each of its bits.
type LocalState = u128;

const MAX_STATES: usize = 4096;
/// A bit that the localities of more agents have is a hub.
const MAX_SHARERS: usize = 3;
/// Trying so many moves is one unit of work.
const MOVES_PER_UNIT: usize = 4;

/// The states whose `known` bits have these values.
#[derive(Clone, Copy, Default)]
struct Pattern {
    known: LocalState,
    values: LocalState,
}

impl Pattern {
    fn set(&mut self, place: usize, value: Option<bool>) {
        let bit: LocalState = 1 << place;
        self.known = self.known & !bit | if value.is_some() { bit } else { 0 };
        self.values = self.values & !bit | if value == Some(true) { bit } else { 0 };
    }

    fn misses(self, states: &[LocalState]) -> bool {
        states.iter().all(|state| state & self.known != self.values)
    }

    /// Lists its states, of those with so many bits.
    fn states(self, width: usize) -> impl Iterator<Item = LocalState> {
        let open: LocalState = !self.known & LocalState::MAX >> (LocalState::BITS as usize - width);
        let subsets =
            std::iter::successors(Some(open), move |&subset| subset.checked_sub(1).map(|it| it & open));
        subsets.map(move |subset| self.values | subset)
    }
}

struct Locality {
    bits: IndexSet<Formula, FxBuildHasher>,
    is_of_one_agent: bool,
    /// They are listed when they are first needed. There are none if there are too many.
    states: Option<Vec<LocalState>>,
}

#[derive(Default)]
pub(super) struct Localities {
    all: Vec<Locality>,
    having: FxHashMap<Formula, Vec<usize>>,
    truths: Truths,
}

/// Returns the two agents that a move is between. For one that concerns its performer alone, they are the same.
fn parties(terms: &Terms, network: &Network, taken: &Move) -> Option<[Symbol; 2]> {
    let address = match (network.delivered(taken.action), network.addresses(taken.action)) {
        (Some(delivered), _) => network.address(delivered.message, delivered.receiver)?,
        (None, &[only]) => only,
        (None, []) => return terms.as_action(taken.action)?.performer.map(|agent| [agent; 2]),
        (None, _) => return None,
    };
    let channel = &network.channels[address.channel];
    Some([channel.from.min(channel.to), channel.from.max(channel.to)])
}

impl Localities {
    pub(super) fn new(terms: &Terms, system: &System, network: &Network) -> Self {
        let mut touched: IndexMap<[Symbol; 2], Vec<Formula>> = IndexMap::new();
        for taken in system.moves() {
            let Some([one, other]) = parties(terms, network, taken) else { continue };
            let writes: Vec<&Write> =
                taken.writes.iter().chain(taken.choices.iter().flatten().flat_map(|it| &it.writes)).collect();
            let mut bits: Vec<Formula> = states_in(terms, taken.guard, WIDE);
            if writes.len() <= 2 * CLUSTER {
                bits.extend(
                    writes
                        .iter()
                        .flat_map(|write| [write.bit].into_iter().chain(states_in(terms, write.value, WIDE))),
                );
            }
            for key in [[one, one], [other, other], [one, other]] {
                touched.entry(key).or_default().extend(&bits);
            }
        }
        // One agent comes before two, since it has all that they have.
        touched.sort_by_cached_key(|[one, other], _| one != other);
        let sorted = |mut bits: Vec<Formula>| {
            bits.sort_unstable();
            bits.dedup();
            bits
        };
        let mut distinct: IndexMap<Vec<Formula>, bool> = IndexMap::new();
        touched
            .into_iter()
            .for_each(|([one, other], bits)| _ = distinct.entry(sorted(bits)).or_insert(one == other));
        let mut localities = Self::default();
        for (bits, is_of_one_agent) in
            distinct.into_iter().filter(|it| (1..=LocalState::BITS as usize).contains(&it.0.len()))
        {
            bits.iter().for_each(|&bit| localities.having.entry(bit).or_default().push(localities.all.len()));
            localities.all.push(Locality { bits: bits.into_iter().collect(), is_of_one_agent, states: None });
        }
        localities
    }

    /// Returns the bits of the smallest locality that has each bit, or none for one that many agents share.
    pub(super) fn clusters(&self) -> FxHashMap<Formula, Rc<[Formula]>> {
        let bits: Vec<Rc<[Formula]>> = self.all.iter().map(|it| it.bits.iter().copied().collect()).collect();
        let cluster = |(&bit, having): (&Formula, &Vec<usize>)| {
            let is_hub: bool =
                having.iter().filter(|&&at| self.all[at].is_of_one_agent).count() > MAX_SHARERS;
            let smallest = having.iter().min_by_key(|&&at| (!self.all[at].is_of_one_agent, bits[at].len()));
            (bit, smallest.filter(|_| !is_hub).map_or(Rc::default(), |&at| Rc::clone(&bits[at])))
        };
        self.having.iter().map(cluster).collect()
    }

    /// Returns a locality that has no state in `cube`, with the few literals that show it.
    pub(super) fn against(&mut self, cube: &[Formula], context: &Context<'_>) -> Option<(usize, Cube)> {
        let lists = || cube.iter().filter_map(|literal| self.having.get(&literal.unsigned()));
        // A bit that many have says nothing of which to look at.
        let mut near: IndexSet<usize, FxBuildHasher> =
            lists().filter(|it| it.len() <= WIDE).flatten().copied().collect();
        near.extend(lists().filter(|it| it.len() > WIDE).map(|it| it[0]));
        near.into_iter().find_map(|at| {
            if self.all[at].states.is_none() {
                self.all[at].states =
                    Some(context.explore(&self.all[at].bits, &mut self.truths).unwrap_or_default());
            }
            Some((at, self.core(at, cube)?))
        })
    }

    /// Returns some literals of `cube` that no state of this locality has together.
    pub(super) fn core(&self, locality: usize, cube: &[Formula]) -> Option<Cube> {
        let Locality { bits, states, .. } = &self.all[locality];
        let states: &[LocalState] = states.as_deref().filter(|states| !states.is_empty())?;
        let mut literals: Vec<(usize, Formula)> = match cube.len() > bits.len() {
            true => (0..bits.len())
                .flat_map(|at| [(at, bits[at]), (at, !bits[at])])
                .filter(|it| cube.binary_search(&it.1).is_ok())
                .collect(),
            false => cube
                .iter()
                .filter_map(|&literal| Some((bits.get_index_of(&literal.unsigned())?, literal)))
                .collect(),
        };
        let mut pattern = Pattern::default();
        literals.iter().for_each(|&(place, literal)| pattern.set(place, Some(!literal.is_negated())));
        if !pattern.misses(states) {
            return None;
        }
        // A state that holds says more than one that does not, so those go first.
        literals.sort_by_key(|(_, literal)| !literal.is_negated());
        literals.retain(|&(place, _)| {
            let mut wider: Pattern = pattern;
            wider.set(place, None);
            let can_go: bool = wider.misses(states);
            pattern = if can_go { wider } else { pattern };
            !can_go
        });
        let mut core: Vec<Formula> = literals.into_iter().map(|(_, literal)| literal).collect();
        core.sort_unstable();
        Some(core.into())
    }
}

/// A guard about a whole group is dear to evaluate, but reads few bits of any one locality.
struct WideGuard {
    read: LocalState,
    /// By the values of those bits.
    values: FxHashMap<LocalState, Option<bool>>,
}

/// What it takes to list the states of a locality.
pub(super) struct Context<'c> {
    pub(super) terms: &'c Terms,
    pub(super) system: &'c System,
    pub(super) first_states: &'c FirstStates<'c>,
    pub(super) budget: &'c Budget,
}

impl Context<'_> {
    /// Returns nothing if there are too many.
    fn explore(
        &self,
        bits: &IndexSet<Formula, FxBuildHasher>,
        truths: &mut Truths,
    ) -> Option<Vec<LocalState>> {
        let moves: Vec<Move> = self.moves_on(bits);
        let mut first = Pattern::default();
        for (place, &bit) in bits.iter().enumerate() {
            first.set(
                place,
                [true, false].into_iter().find(|&it| self.first_states.never_holds(bit.negated_if(it))),
            );
        }
        let mut states: IndexSet<LocalState, FxBuildHasher> =
            first.states(bits.len()).take(MAX_STATES + 1).collect();
        let mut wide: FxHashMap<Formula, WideGuard> = self.wide_guards(&moves, bits);
        let mut next: usize = 0;
        while let Some(&state) = states.get_index(next).filter(|_| states.len() <= MAX_STATES) {
            self.budget.charge(moves.len().div_ceil(MOVES_PER_UNIT) as Work);
            truths.forget();
            let atom = |bit: Formula| bits.get_index_of(&bit).map(|place| state >> place & 1 == 1);
            let mut value = |formula: Formula| {
                let mut evaluate = || truths.of(self.terms, formula, &atom);
                match wide.get_mut(&formula) {
                    Some(WideGuard { read, values }) => *values.entry(state & *read).or_insert_with(evaluate),
                    None => evaluate(),
                }
            };
            for taken in &moves {
                let here = Pattern { known: LocalState::MAX, values: state };
                let outcomes = outcomes(taken, here, bits, &mut value).into_iter();
                states.extend(outcomes.flat_map(|it| it.states(bits.len())).take(MAX_STATES + 1));
            }
            next += 1;
        }
        (states.len() <= MAX_STATES).then(|| states.into_iter().collect())
    }

    fn wide_guards(
        &self,
        moves: &[Move],
        bits: &IndexSet<Formula, FxBuildHasher>,
    ) -> FxHashMap<Formula, WideGuard> {
        let wide = |&Move { guard, .. }: &Move| {
            let atoms: Vec<Formula> = self.terms.atoms([guard]);
            let places = atoms.iter().filter_map(|atom| bits.get_index_of(atom));
            let read: LocalState = places.fold(0, |read, place| read | 1 << place);
            (atoms.len() > CLUSTER).then(|| (guard, WideGuard { read, values: FxHashMap::default() }))
        };
        moves.iter().filter_map(wide).collect()
    }

    /// Returns the moves that write one of `bits`, without their other writes.
    fn moves_on(&self, bits: &IndexSet<Formula, FxBuildHasher>) -> Vec<Move> {
        let writers = bits.iter().flat_map(|&bit| self.system.writers(bit).unwrap_or_default());
        let writers: IndexSet<u32, FxBuildHasher> = writers.map(|writer| writer.move_id).collect();
        let kept = |writes: &[Write]| -> Vec<Write> {
            writes.iter().copied().filter(|it| bits.contains(&it.bit)).collect()
        };
        let restricted = |move_id: u32| {
            let Move { action, guard, ref writes, ref choices } = self.system.moves()[move_id as usize];
            let branch = |it: &Branch| Branch { guard: it.guard, writes: kept(&it.writes) };
            let choices = choices.iter().map(|choice| Vec::from_iter(choice.iter().map(branch)));
            let choices =
                choices.filter(|choice| choice.iter().any(|branch| !branch.writes.is_empty())).collect();
            Move { action, guard, writes: kept(writes), choices }
        };
        writers.into_iter().map(restricted).collect()
    }
}

/// Lists what a move may make of the state `here`, where a formula has the `value` that its bits give it, if any.
fn outcomes(
    taken: &Move,
    here: Pattern,
    bits: &IndexSet<Formula, FxBuildHasher>,
    value: &mut impl FnMut(Formula) -> Option<bool>,
) -> Vec<Pattern> {
    if value(taken.guard) == Some(false) {
        return Vec::new();
    }
    let written = |mut pattern: Pattern, writes: &[Write], value: &mut dyn FnMut(Formula) -> Option<bool>| {
        for write in writes {
            pattern
                .set(bits.get_index_of(&write.bit).expect("only such writes are kept"), value(write.value));
        }
        pattern
    };
    let mut outcomes: Vec<Pattern> = vec![written(here, &taken.writes, value)];
    for choice in &taken.choices {
        let may_skip: bool = choice.iter().all(|branch| value(branch.guard) != Some(true));
        let mut next: Vec<Pattern> = if may_skip { outcomes.clone() } else { Vec::new() };
        for branch in choice {
            if value(branch.guard) != Some(false) {
                next.extend(outcomes.iter().map(|&pattern| written(pattern, &branch.writes, value)));
            }
        }
        next.truncate(MAX_STATES);
        outcomes = next;
    }
    outcomes
}
