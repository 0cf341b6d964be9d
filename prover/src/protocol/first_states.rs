//! Finds first states of a system without listing them. Nothing here is more than a hint.

use std::cell::RefCell;

use anml_kernel::{Formula, System, Terms, Truths};
use rustc_hash::{FxHashMap, FxHashSet};

/// The search in one part gives up after this many values.
const MAX_TRIES: usize = 100_000;

/// Atoms whose first values depend on each other, and on no others.
#[derive(Default)]
struct Part {
    atoms: Vec<Formula>,
    /// The positions of the conjuncts that mention them.
    conjuncts: Vec<usize>,
}

pub(super) struct FirstStates<'a> {
    system: &'a System,
    /// It has the bits that are the same in every first state.
    fixed: Box<[u64]>,
    /// Those of what holds at first. With one first state, they are not needed.
    pub(super) conjuncts: Vec<Formula>,
    /// The conjunct that fixes each bit.
    fixing: FxHashMap<Formula, usize>,
    parts: Vec<Part>,
    part_of: FxHashMap<Formula, usize>,
    /// The evaluator's cache is as large as the table of terms, so all calls share one.
    truths: RefCell<Truths>,
}

impl<'a> FirstStates<'a> {
    pub(super) fn new(terms: &mut Terms, system: &'a System) -> Self {
        let (conjuncts, fixing, parts, part_of, truths) = Default::default();
        let fixed: Box<[u64]> = system.start(|_| false);
        let mut first = Self { system, fixed, conjuncts, fixing, parts, part_of, truths };
        if system.has_one_start() {
            return first;
        }
        first.conjuncts = terms.conjuncts(system.initial()).unwrap_or_else(|| vec![system.initial()]);
        for (at, conjunct) in first.conjuncts.iter().enumerate().filter(|it| system.has_bit(it.1.unsigned()))
        {
            first.fixing.entry(conjunct.unsigned()).or_insert(at);
        }
        let mut mentions: FxHashMap<Formula, Vec<usize>> = FxHashMap::default();
        let is_open = |atom: &Formula| !first.fixing.contains_key(atom);
        let open_atoms =
            |&conjunct: &Formula| Vec::from_iter(terms.atoms([conjunct]).into_iter().filter(is_open));
        let atoms: Vec<Vec<Formula>> = first.conjuncts.iter().map(open_atoms).collect();
        for (at, atoms) in atoms.iter().enumerate() {
            atoms.iter().for_each(|&atom| mentions.entry(atom).or_default().push(at));
        }
        let mut is_placed: Vec<bool> = vec![false; atoms.len()];
        for &seed in system.open_bits().iter().chain(atoms.iter().flatten()) {
            let (mut part, mut pending): (Part, Vec<Formula>) = (Part::default(), vec![seed]);
            while let Some(atom) = pending.pop() {
                if first.part_of.contains_key(&atom) {
                    continue;
                }
                first.part_of.insert(atom, first.parts.len());
                part.atoms.push(atom);
                for &at in mentions.get(&atom).into_iter().flatten() {
                    if !std::mem::replace(&mut is_placed[at], true) {
                        part.conjuncts.push(at);
                        pending.extend(atoms[at].iter().rev());
                    }
                }
            }
            first.parts.extend((!part.atoms.is_empty()).then_some(part));
        }
        first
    }

    /// Returns the value that an atom has in every first state, if the text fixes it.
    fn fixed_value(&self, atom: Formula) -> Option<bool> {
        self.system.get(&self.fixed, atom).filter(|_| !self.part_of.contains_key(&atom))
    }

    /// Tells whether the bits that the text fixes make `formula` true.
    pub(super) fn evidently_holds(&self, terms: &Terms, formula: Formula) -> bool {
        let truths: &mut Truths = &mut self.truths.borrow_mut();
        truths.forget();
        truths.of(terms, formula, &|atom| self.fixed_value(atom)) == Some(true)
    }

    pub(super) fn never_holds(&self, literal: Formula) -> bool {
        self.fixed_value(literal.unsigned()) == Some(literal.is_negated())
    }

    /// Returns some of the sorted `literals` that no first state has together, if there are such.
    pub(super) fn objection(&self, terms: &Terms, literals: &[Formula]) -> Option<Vec<Formula>> {
        if let Some(&literal) = literals.iter().find(|&&literal| self.never_holds(literal)) {
            return Some(vec![literal]);
        }
        let part_of = |literal: &Formula| self.part_of.get(&literal.unsigned()).copied();
        let mut seen: FxHashSet<usize> = FxHashSet::default();
        let is_impossible =
            |&at: &usize| self.solve(terms, &self.parts[at], literals, &mut || false).is_none();
        let part: usize =
            literals.iter().filter_map(part_of).filter(|&at| seen.insert(at)).find(is_impossible)?;
        Some(literals.iter().copied().filter(|literal| part_of(literal) == Some(part)).collect())
    }

    /// Returns the open atoms that hold in a first state with the sorted `literals`. Of the others, each has the
    /// value that `prefer` gives, if it can.
    pub(super) fn find(
        &self,
        terms: &Terms,
        literals: &[Formula],
        prefer: &mut dyn FnMut() -> bool,
    ) -> Option<Vec<Formula>> {
        let each = self.parts.iter().map(|part| self.solve(terms, part, literals, prefer));
        let mut holding: Vec<Formula> = each.collect::<Option<Vec<Vec<Formula>>>>()?.concat();
        holding.sort_unstable();
        Some(holding)
    }

    fn solve(
        &self,
        terms: &Terms,
        part: &Part,
        literals: &[Formula],
        prefer: &mut dyn FnMut() -> bool,
    ) -> Option<Vec<Formula>> {
        let given = |atom: Formula| {
            [true, false].into_iter().find(|it| literals.binary_search(&atom.negated_if(!it)).is_ok())
        };
        let mut values: FxHashMap<Formula, bool> =
            part.atoms.iter().filter_map(|&atom| Some((atom, given(atom)?))).collect();
        let free: Vec<Formula> =
            part.atoms.iter().copied().filter(|atom| !values.contains_key(atom)).collect();
        // For each of the first free atoms: its other value has been tried.
        let mut trail: Vec<bool> = Vec::new();
        let truths: &mut Truths = &mut self.truths.borrow_mut();
        for _ in 0..MAX_TRIES {
            truths.forget();
            let value = |atom: Formula| values.get(&atom).copied().or_else(|| self.fixed_value(atom));
            if part.conjuncts.iter().all(|&at| truths.of(terms, self.conjuncts[at], &value) != Some(false)) {
                let Some(&atom) = free.get(trail.len()) else { break };
                values.insert(atom, prefer());
                trail.push(false);
            } else {
                let last: usize = trail.iter().rposition(|is_flipped| !is_flipped)?;
                values.retain(|atom, _| !free[last + 1..trail.len()].contains(atom));
                trail.splice(last.., [true]);
                values.entry(free[last]).and_modify(|value| *value = !*value);
            }
        }
        Some(part.atoms.iter().copied().filter(|atom| values.get(atom) == Some(&true)).collect())
    }

    /// Returns the positions of the conjuncts that bear on `formula`.
    pub(super) fn bearing_on(&self, terms: &Terms, formula: Formula) -> Vec<usize> {
        let parts: FxHashSet<usize> =
            terms.atoms([formula]).iter().filter_map(|it| self.part_of.get(it)).copied().collect();
        let mut positions: Vec<usize> =
            parts.into_iter().flat_map(|at| &self.parts[at].conjuncts).copied().collect();
        let read: Vec<Formula> = terms.atoms(positions.iter().map(|&at| self.conjuncts[at]).chain([formula]));
        positions.extend(read.iter().filter_map(|atom| self.fixing.get(atom)));
        positions.sort_unstable();
        positions
    }
}
