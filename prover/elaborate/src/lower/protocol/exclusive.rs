//! A large tree of `one-of`s, in which a move need not leave the states that its guard shows to be off.
//!
//! To enter one of its basic states is to leave all others. So if nothing names two of them at once, at most one is ever on,
//! and a guard that needs one rules out the rest. Leaving them all would cost each move as much as the whole tree.

use anml_kernel::{Formula, Terms};
use rustc_hash::{FxHashMap, FxHashSet};

use super::sorted::SortedRules;

/// In a smaller tree every move leaves all rivals, which makes it plain to the symbolic methods that they exclude each other.
const LARGE: usize = 256;
/// With no more bits than this beside the tree, the states can be listed, so those methods are not needed.
const OTHER_BITS: usize = 8;

pub(super) struct ExclusiveTree {
    root: Formula,
    /// Each state has its members, and a basic one has none.
    members: FxHashMap<Formula, Vec<Formula>>,
    parents: FxHashMap<Formula, Formula>,
    /// The literal that `start` implies: its first state, or that the root is off.
    at_start: Formula,
}

impl ExclusiveTree {
    /// Finds such a tree that has nearly all the bits, each of which has one of the `first` literals at the start. None of its
    /// states has any other above or below it.
    pub(super) fn find(
        sorted: &SortedRules<'_>,
        first: &[Formula],
        parents_of: impl Fn(Formula) -> usize,
        has_children: impl Fn(Formula) -> bool,
    ) -> Option<Self> {
        // What a move must justify depends on all that it leaves.
        if !sorted.meanings.is_empty() {
            return None;
        }
        let mut roots = sorted
            .definitions
            .keys()
            .copied()
            .filter(|&state| first.len() >= LARGE && parents_of(state) == 0);
        roots.find_map(|root| {
            let mut tree =
                Self { root, members: FxHashMap::default(), parents: FxHashMap::default(), at_start: !root };
            let mut pending: Vec<Formula> = vec![root];
            while let Some(state) = pending.pop() {
                let members: Vec<Formula> = match sorted.definitions.get(&state) {
                    Some(it)
                        if it.members_exclude
                            && !it.members.is_empty()
                            && it.members.iter().all(|member| member.len() == 1) =>
                    {
                        it.members.concat()
                    }
                    None if !has_children(state) => Vec::new(),
                    _ => return None,
                };
                if members.iter().any(|&member| parents_of(member) != 1) {
                    return None;
                }
                tree.parents.extend(members.iter().map(|&member| (member, state)));
                pending.extend(&members);
                tree.members.insert(state, members);
            }
            let size: usize = tree.members.values().filter(|members| members.is_empty()).count();
            let effects = sorted.moves.iter().map(|written| &written.effect.literals[..]);
            let enters_one = |literals: &[Formula]| tree.entered(literals).nth(1).is_none();
            if size < LARGE || size + OTHER_BITS < first.len() || !effects.chain([first]).all(enters_one) {
                return None;
            }
            let at_start: Formula = tree.entered(first).next().unwrap_or(!root);
            Some(Self { at_start, ..tree })
        })
    }

    pub(super) fn has(&self, literal: Formula) -> bool {
        self.members.contains_key(&literal.unsigned())
    }

    fn entered(&self, literals: &[Formula]) -> impl Iterator<Item = Formula> {
        literals.iter().copied().filter(|&literal| !literal.is_negated() && self.has(literal))
    }

    /// Returns the basic states of the tree that `effect` enters, and negated those that it leaves and that may be on where
    /// `guard` holds. Returns `None` if it names just the states that it leaves, or is an error.
    pub(super) fn change(
        &self,
        terms: &Terms,
        guard: Formula,
        start: Formula,
        effect: &[Formula],
    ) -> Option<Vec<Formula>> {
        let entered: Option<Formula> = self.entered(effect).next();
        let negated: FxHashSet<Formula> =
            effect.iter().filter(|&&it| it.is_negated() && self.has(it)).map(|&it| !it).collect();
        let is_basic = |state: &Formula| self.members[state].is_empty();
        if entered.map_or(negated.iter().all(is_basic), |state| !is_basic(&state) || negated.contains(&state))
        {
            return None;
        }
        let known =
            terms.leaf_conjuncts(&[guard]).into_iter().map(|it| if it == start { self.at_start } else { it });
        let known: Vec<Formula> = known.filter(|&literal| self.has(literal)).collect();
        let on = known.iter().copied().filter(|literal| !literal.is_negated());
        let mut pending: Vec<Formula> =
            vec![on.min_by_key(|state| self.members[state].len()).unwrap_or(self.root)];
        let mut literals: Vec<Formula> = Vec::from_iter(entered);
        while let Some(state) = pending.pop() {
            if known.contains(&!state) {
                continue;
            }
            pending.extend(&self.members[&state]);
            let mut above = std::iter::successors(Some(state), |state| self.parents.get(state).copied());
            if is_basic(&state)
                && entered.map_or_else(|| above.any(|it| negated.contains(&it)), |it| it != state)
            {
                literals.push(!state);
            }
        }
        Some(literals)
    }
}
