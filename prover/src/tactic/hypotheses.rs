//! The hypotheses of a goal, indexed so that a tactic costs no more for those that it does not use.

use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;

use anml_kernel::{Formula, Lemma};
use rustc_hash::FxBuildHasher;

type Map<K, V> = im::HashMap<K, V, FxBuildHasher>;

#[derive(Clone, Debug)]
pub(super) struct Hypothesis {
    pub(super) name: Rc<str>,
    pub(super) formula: Formula,
    /// Its lemma, if it holds everywhere, and so also after a step.
    pub(super) lemma: Option<Lemma>,
}

/// A copy costs nothing.
#[derive(Clone, Debug, Default)]
pub(super) struct Hypotheses {
    list: im::Vector<Hypothesis>,
    positions: Map<Rc<str>, usize>,
    /// The greatest number in a name such as `h2`.
    highest: u64,
    formulas: im::HashSet<Formula, FxBuildHasher>,
    is_contradictory: bool,
    wholes: RefCell<Wholes>,
}

/// For each part of the first `count` hypotheses, one that has it.
#[derive(Clone, Debug, Default)]
struct Wholes {
    count: usize,
    of_part: Map<Formula, Formula>,
}

impl Deref for Hypotheses {
    type Target = im::Vector<Hypothesis>;

    fn deref(&self) -> &Self::Target {
        &self.list
    }
}

impl FromIterator<Hypothesis> for Hypotheses {
    fn from_iter<I: IntoIterator<Item = Hypothesis>>(all: I) -> Self {
        let mut hypotheses = Self::default();
        all.into_iter().for_each(|hypothesis| hypotheses.push(hypothesis));
        hypotheses
    }
}

impl Hypotheses {
    pub(super) fn push(&mut self, hypothesis: Hypothesis) {
        let number: Option<u32> = hypothesis.name.strip_prefix('h').and_then(|digits| digits.parse().ok());
        self.highest = self.highest.max(number.map_or(0, u64::from));
        self.positions.insert(hypothesis.name.clone(), self.list.len());
        self.formulas.insert(hypothesis.formula);
        self.is_contradictory |= self.has(!hypothesis.formula);
        self.list.push_back(hypothesis);
    }

    pub(super) fn named(&self, name: &str) -> Option<&Hypothesis> {
        self.list.get(*self.positions.get(name)?)
    }

    /// Returns `wanted` if that is free, or else the next of `h1`, `h2`, ….
    pub(super) fn free_name(&self, wanted: Option<&str>) -> Rc<str> {
        match wanted.filter(|&name| !self.positions.contains_key(name)) {
            Some(name) => name.into(),
            None => format!("h{}", self.highest + 1).into(),
        }
    }

    fn has(&self, formula: Formula) -> bool {
        formula == Formula::TRUE || self.formulas.contains(&formula)
    }

    /// Tells whether `target` is `true` or one of them, or one of them is `false` or the negation of another.
    pub(super) fn plainly_give(&self, target: Formula) -> bool {
        self.is_contradictory || self.has(target)
    }

    /// Returns a hypothesis that has `part` among its `parts`.
    pub(super) fn whole_of(&self, part: Formula, parts: impl Fn(Formula) -> Vec<Formula>) -> Option<Formula> {
        let Wholes { count, of_part } = &mut *self.wholes.borrow_mut();
        for whole in (*count..self.list.len()).map(|at| self.list[at].formula) {
            parts(whole).into_iter().for_each(|part| _ = of_part.entry(part).or_insert(whole));
        }
        *count = self.list.len();
        of_part.get(&part).copied()
    }
}
