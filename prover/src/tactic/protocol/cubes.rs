//! Sets of states that never hold together, as a user would name them, and how to say more with fewer.

use anml_elaborate::Group;
use anml_elaborate::statechart::{State, StateArgument, Statechart};
use anml_kernel::{Formula, Terms};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

/// A cube is not said of all the members if that takes more than this many.
const MAX_VARIANTS: usize = 20_000;

/// Only a cube this short is tried without each single literal.
const MAX_THINNED: usize = 8;

/// A declared state, by its position in the statechart, or its negation.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Literal {
    is_negated: bool,
    state: usize,
}

/// Sorted literals.
pub(super) type Cube = Vec<Literal>;

pub(super) struct Cubes<'a> {
    states: &'a [State],
    /// The position of each state that has a name, by its atom.
    positions: FxHashMap<Formula, usize>,
    /// For a state, the derived state that it is a case of.
    parents: FxHashMap<usize, usize>,
    /// Renamings of the states, which together permute the members of each group in every way.
    symmetries: Vec<Vec<usize>>,
}

impl<'a> Cubes<'a> {
    pub(super) fn new(statechart: &'a Statechart, groups: &[Group]) -> Self {
        let states: &[State] = &statechart.states;
        let named = states.iter().enumerate().filter(|(_, state)| !state.is_last_message);
        let positions: FxHashMap<Formula, usize> =
            named.map(|(position, state)| (state.atom, position)).collect();
        let mut parents: FxHashMap<usize, usize> = FxHashMap::default();
        for nesting in &statechart.nestings {
            let derived = positions.get(&nesting.parent).filter(|&&at| states[at].formula != states[at].atom);
            let cases = nesting.members.iter().flatten().filter_map(|atom| positions.get(atom));
            parents.extend(cases.filter_map(|&case| Some((case, *derived?))));
        }
        let groups = groups.iter().map(|group| &group.members[..]).filter(|members| members.len() > 1);
        let symmetries =
            groups.flat_map(|members| [members, &members[..2]]).map(|members| rotation(states, members));
        Self { states, positions, parents, symmetries: symmetries.collect() }
    }

    /// Returns `None` unless each of `literals` is a state that has a name, or its negation.
    pub(super) fn of(&self, literals: impl Iterator<Item = Formula>) -> Option<Cube> {
        let literal = |formula: Formula| {
            Some(Literal {
                is_negated: formula.is_negated(),
                state: *self.positions.get(&formula.unsigned())?,
            })
        };
        literals.map(literal).collect::<Option<Cube>>().map(sorted)
    }

    /// Denies a cube, in the form of an implication between states.
    pub(super) fn denial(&self, terms: &mut Terms, cube: &[Literal]) -> Formula {
        let formula = |literal: &Literal| self.states[literal.state].formula.negated_if(literal.is_negated);
        let holding: usize = cube.partition_point(|literal| !literal.is_negated);
        let (premises, denied): (&[Literal], &[Literal]) =
            cube.split_at(holding.min(cube.len().saturating_sub(1)));
        let sides: [Formula; 2] = [premises, denied].map(|side| terms.all(side.iter().map(formula)));
        !terms.all(sides)
    }

    /// Denies a cube, whichever members stand in the places of its own.
    pub(super) fn general_denial(&self, terms: &mut Terms, cube: Cube) -> Formula {
        let cubes = self.variants(cube).into_iter().flat_map(|variant| self.orders(variant));
        let each: Vec<Formula> = cubes.map(|cube| self.denial(terms, &cube)).collect();
        terms.all(each)
    }

    /// Returns cubes that are likely to hold in more states: without a family, without a literal, or with
    /// something weaker in the place of one.
    pub(super) fn wider(&self, cube: &[Literal]) -> IndexSet<Cube> {
        let without = |is_dropped: &dyn Fn(&Literal) -> bool| {
            cube.iter().copied().filter(|it| !is_dropped(it)).collect()
        };
        let mut wider: IndexSet<Cube> = IndexSet::new();
        for run in cube.chunk_by(|one, other| self.is_alike(one, other)).rev() {
            wider.insert(without(&|literal| run.contains(literal)));
        }
        for (at, literal) in cube.iter().enumerate().rev().filter(|_| cube.len() <= MAX_THINNED) {
            wider.insert(without(&|other| other == literal));
            wider.extend(self.with_rivals_denied(cube, at));
            if let Some(&state) = self.parents.get(&literal.state).filter(|_| !literal.is_negated) {
                wider.insert(sorted(
                    [&cube[..at], &[Literal { state, ..*literal }], &cube[at + 1..]].concat(),
                ));
            }
        }
        wider
    }

    /// Puts for a member's state that the member is in none of the states that the cube denies of others.
    fn with_rivals_denied(&self, cube: &[Literal], at: usize) -> Option<Cube> {
        let own: &State = Some(&self.states[cube[at].state]).filter(|own| !own.arguments.is_empty())?;
        let is_rival = |state: &State| {
            state.arguments == own.arguments
                && cube.iter().any(|it| it.is_negated && self.states[it.state].family == state.family)
        };
        let rivals = (0..self.states.len()).filter(|&state| is_rival(&self.states[state]));
        let rivals: Cube = rivals.map(|state| Literal { is_negated: true, state }).collect();
        (!cube[at].is_negated).then(|| sorted([&cube[..at], &cube[at + 1..], &rivals].concat()))
    }

    fn is_alike(&self, one: &Literal, other: &Literal) -> bool {
        one.is_negated == other.is_negated && self.states[one.state].family == self.states[other.state].family
    }

    /// Returns all that the symmetries make of a cube, or only the cube if that is too much.
    fn variants(&self, cube: Cube) -> IndexSet<Cube> {
        let mut found: IndexSet<Cube> = IndexSet::from([cube]);
        let mut next: usize = 0;
        while next < found.len() {
            for symmetry in &self.symmetries {
                let image = found[next].iter().map(|&it| Literal { state: symmetry[it.state], ..it });
                found.insert(sorted(image.collect()));
            }
            next += 1;
            if found.len() > MAX_VARIANTS {
                found.truncate(1);
            }
        }
        found.sort_unstable();
        found
    }

    /// Returns a cube, and if it says the same of just two members, the cube with those in the other
    /// order. Only then does it read alike for every pair.
    fn orders(&self, cube: Cube) -> Vec<Cube> {
        let is_pair = |run: &&mut [Literal]| {
            run.len() == 2 && matches!(self.states[run[0].state].arguments[..], [StateArgument::Agent(_)])
        };
        let mut swapped: Cube = cube.clone();
        swapped
            .chunk_by_mut(|one, other| self.is_alike(one, other))
            .filter(is_pair)
            .for_each(<[Literal]>::reverse);
        if swapped == cube { vec![cube] } else { vec![cube, swapped] }
    }
}

fn sorted(mut cube: Cube) -> Cube {
    cube.sort_unstable();
    cube.dedup();
    cube
}

/// Returns the position of the state that each becomes when each of `members` becomes the next.
fn rotation(states: &[State], members: &[String]) -> Vec<usize> {
    let positions: FxHashMap<(&str, Vec<StateArgument>), usize> =
        states.iter().map(|state| (&*state.family, state.arguments.clone())).zip(0..).collect();
    let next: FxHashMap<&String, &String> = members.iter().zip(members.iter().cycle().skip(1)).collect();
    let renamed = |argument: &StateArgument| match argument {
        StateArgument::Agent(name) if let Some(&other) = next.get(name) => {
            StateArgument::Agent(other.clone())
        }
        other => other.clone(),
    };
    let image = |(position, state): (usize, &State)| {
        *positions.get(&(&*state.family, state.arguments.iter().map(renamed).collect())).unwrap_or(&position)
    };
    states.iter().enumerate().map(image).collect()
}
