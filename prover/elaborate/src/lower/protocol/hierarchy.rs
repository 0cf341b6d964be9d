//! Which states lie above and below which, and so what an effect enters and leaves.

use anml_kernel::{Formula, Terms};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::exclusive::ExclusiveTree;
use super::sorted::{SortedRules, WrittenMove};

type States = IndexSet<Formula, FxBuildHasher>;
type Neighbours = FxHashMap<Formula, Vec<Formula>>;

/// One member of a `one-of`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Membership {
    /// The state that the `one-of` derives.
    parent: Formula,
    position: usize,
}

pub(super) struct Hierarchy<'r> {
    sorted: &'r SortedRules<'r>,
    parents: Neighbours,
    children: Neighbours,
    memberships: FxHashMap<Formula, Vec<Membership>>,
    tree: Option<ExclusiveTree>,
}

/// The basic states that a move switches on and off.
pub(super) struct Change {
    pub(super) enters: Vec<Formula>,
    pub(super) leaves: Vec<Formula>,
    /// How many states it took to work this out.
    pub(super) cost: usize,
}

/// Why an effect has no meaning, with the state to blame.
pub(super) enum BadEffect {
    EntersDerived(Formula),
    /// The state is derived and has no sub-states, so nothing says what leaving it would change.
    NegatesDerived(Formula),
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

impl<'r> Hierarchy<'r> {
    pub(super) fn new(sorted: &'r SortedRules<'r>) -> Self {
        let mut hierarchy = Self {
            sorted,
            parents: Neighbours::default(),
            children: Neighbours::default(),
            memberships: FxHashMap::default(),
            tree: None,
        };
        for (&parent, definition) in &sorted.definitions {
            for (position, member) in definition.members.iter().enumerate() {
                hierarchy.put_below(member, parent);
                for &state in member.iter().filter(|_| definition.members_exclude) {
                    hierarchy.memberships.entry(state).or_default().push(Membership { parent, position });
                }
            }
        }
        for implication in sorted.nesting_implications() {
            hierarchy.put_below(&implication.below, implication.parent);
        }
        hierarchy
    }

    fn put_below(&mut self, states: &[Formula], parent: Formula) {
        self.children.entry(parent).or_default().extend(states);
        states.iter().for_each(|&state| self.parents.entry(state).or_default().push(parent));
    }

    /// Whether a state is derived from a formula that names no sub-states.
    fn is_opaque(&self, state: Formula) -> bool {
        let definition = self.sorted.definitions.get(&state);
        definition
            .is_some_and(|definition| definition.members.is_empty() && definition.formula != Formula::FALSE)
    }

    /// From now on, spares moves what they would leave in vain in a large tree, and tells whether there is one.
    pub(super) fn compact(&mut self, first: &[Formula]) -> bool {
        let count = |neighbours: &Neighbours, state: Formula| neighbours.get(&state).map_or(0, Vec::len);
        let has_children = |state: Formula| count(&self.children, state) > 0;
        self.tree =
            ExclusiveTree::find(self.sorted, first, |state| count(&self.parents, state), has_children);
        self.tree.is_some()
    }

    pub(super) fn change_by(
        &self,
        terms: &Terms,
        written: &WrittenMove,
        start: Formula,
    ) -> Result<Change, BadEffect> {
        let effect: &[Formula] = &written.effect.literals;
        let within = self
            .tree
            .as_ref()
            .and_then(|tree| Some((tree, tree.change(terms, written.guard, start, effect)?)));
        let Some((tree, literals)) = within else { return self.change(effect) };
        let mut change: Change =
            self.change(&Vec::from_iter(effect.iter().copied().filter(|&it| !tree.has(it))))?;
        change.enters.extend(literals.iter().filter(|literal| !literal.is_negated()));
        change.leaves.extend(literals.iter().filter(|literal| literal.is_negated()).map(|&literal| !literal));
        Ok(change)
    }

    pub(super) fn change(&self, effect: &[Formula]) -> Result<Change, BadEffect> {
        let is_basic = |state: &Formula| self.sorted.is_basic(*state);
        let (negated, named): (Vec<Formula>, Vec<Formula>) =
            effect.iter().partition(|literal| literal.is_negated());
        if let Some(&derived) = named.iter().find(|state| !is_basic(state)) {
            return Err(BadEffect::EntersDerived(derived));
        }
        let entered: States = closure(&self.parents, named);
        let mut left: States = negated.into_iter().map(Formula::unsigned).collect();
        if let Some(&opaque) = left.iter().find(|&&state| self.is_opaque(state)) {
            return Err(BadEffect::NegatesDerived(opaque));
        }
        if let Some(&both) = left.iter().find(|state| is_basic(state) && entered.contains(*state)) {
            return Err(BadEffect::EntersNegated(both));
        }
        // A `one-of` is read once for each member that is entered, however many states that has.
        let mut read: FxHashSet<Membership> = FxHashSet::default();
        let mut cost: usize = entered.len();
        for &membership in entered.iter().filter_map(|state| self.memberships.get(state)).flatten() {
            if read.insert(membership) {
                let members: &[Vec<Formula>] = &self.sorted.definitions[&membership.parent].members;
                cost += members.len();
                let rivals =
                    members.iter().enumerate().filter(|&(position, _)| position != membership.position);
                left.extend(rivals.flat_map(|(_, states)| states));
            }
        }
        let left: States = closure(&self.children, left);
        Ok(Change {
            cost: cost + left.len(),
            leaves: left.into_iter().filter(|state| is_basic(state) && !entered.contains(state)).collect(),
            enters: entered.into_iter().filter(is_basic).collect(),
        })
    }
}
