//! Which states lie above and below which, and so what an effect enters and leaves.

use anml_kernel::Formula;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::rules::{Definition, Rules};

type States = IndexSet<Formula, FxBuildHasher>;
type Neighbours = FxHashMap<Formula, Vec<Formula>>;

pub(super) struct Hierarchy<'a> {
    rules: &'a Rules,
    parents: Neighbours,
    children: Neighbours,
    /// For each state, the `one-of`s that it is in, each with its member there.
    memberships: FxHashMap<Formula, Vec<(&'a Definition, usize)>>,
}

/// The basic states that a move switches on and off.
pub(super) struct Change {
    pub(super) enters: Vec<Formula>,
    pub(super) leaves: Vec<Formula>,
    /// How many states it took to work this out.
    pub(super) cost: usize,
}

pub(super) enum BadEffect {
    EntersDerived(Formula),
    EntersNegated(Formula),
}

fn closure(neighbours: &Neighbours, states: impl IntoIterator<Item = Formula>) -> States {
    let mut reached: States = states.into_iter().collect();
    let mut next: usize = 0;
    while let Some(state) = reached.get_index(next) {
        reached.extend(neighbours.get(state).into_iter().flatten());
        next += 1;
    }
    reached
}

impl<'a> Hierarchy<'a> {
    pub(super) fn new(rules: &'a Rules) -> Self {
        let mut hierarchy: Self = Self {
            rules,
            parents: Neighbours::default(),
            children: Neighbours::default(),
            memberships: FxHashMap::default(),
        };
        for (&parent, definition) in &rules.definitions {
            for (position, member) in definition.members.iter().enumerate() {
                hierarchy.put_below(member, parent);
                for &state in member.iter().filter(|_| definition.members_exclude) {
                    hierarchy.memberships.entry(state).or_default().push((definition, position));
                }
            }
        }
        for (below, parent, _) in
            rules.implications.iter().filter(|implication| !rules.definitions.contains_key(&implication.1))
        {
            hierarchy.put_below(below, *parent);
        }
        hierarchy
    }

    fn put_below(&mut self, states: &[Formula], parent: Formula) {
        self.children.entry(parent).or_default().extend(states);
        states.iter().for_each(|&state| self.parents.entry(state).or_default().push(parent));
    }

    fn is_basic(&self, state: &Formula) -> bool {
        !self.rules.definitions.contains_key(state)
    }

    pub(super) fn change(&self, effect: &[Formula]) -> Result<Change, BadEffect> {
        let (negated, named): (Vec<Formula>, Vec<Formula>) =
            effect.iter().partition(|literal| literal.is_negated());
        if let Some(&derived) = named.iter().find(|state| !self.is_basic(state)) {
            return Err(BadEffect::EntersDerived(derived));
        }
        let entered: States = closure(&self.parents, named);
        let mut left: States = negated.into_iter().map(Formula::unsigned).collect();
        if let Some(&both) = left.iter().find(|state| self.is_basic(state) && entered.contains(*state)) {
            return Err(BadEffect::EntersNegated(both));
        }
        // A `one-of` is read once for each member that is entered, however many states that has.
        let mut read: rustc_hash::FxHashSet<(*const Definition, usize)> = rustc_hash::FxHashSet::default();
        let mut cost: usize = entered.len();
        for &(definition, own) in entered.iter().filter_map(|state| self.memberships.get(state)).flatten() {
            if read.insert((definition, own)) {
                cost += definition.members.len();
                left.extend(
                    definition
                        .members
                        .iter()
                        .enumerate()
                        .filter(|member| member.0 != own)
                        .flat_map(|member| member.1),
                );
            }
        }
        let left: States = closure(&self.children, left);
        Ok(Change {
            cost: cost + left.len(),
            leaves: left
                .into_iter()
                .filter(|state| self.is_basic(state) && !entered.contains(state))
                .collect(),
            enters: entered.into_iter().filter(|state| self.is_basic(state)).collect(),
        })
    }
}
