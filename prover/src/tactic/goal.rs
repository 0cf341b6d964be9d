//! Sequents with named hypotheses, and how they are shown.

use std::rc::Rc;

use anml_elaborate::notation::Notation;
use anml_elaborate::print::print_as_written;
use anml_kernel::{Formula, Lemma, Terms};
use rustc_hash::FxHashSet;

/// A persistent list: a copy costs nothing, and shares what later changes leave alone.
pub type List<T> = im::Vector<T>;

/// Past these, a formula is cut short, and further goals are only counted.
const MAX_SHOWN_BYTES: usize = 2000;
const MAX_SHOWN_GOALS: usize = 6;

/// Where a goal must hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scope {
    /// The goal must hold in every world of every model.
    Theory,
    /// The goal must hold in every reachable state.
    Protocol,
}

#[derive(Clone, Debug)]
pub(super) struct Hypothesis {
    pub(super) name: Rc<str>,
    pub(super) formula: Formula,
    /// Its lemma, if it holds everywhere, and so also after a step.
    pub(super) lemma: Option<Lemma>,
}

#[derive(Clone, Debug)]
pub(super) struct Goal {
    pub(super) scope: Scope,
    pub(super) hypotheses: List<Hypothesis>,
    pub(super) target: Formula,
    /// The heads of the abbreviations that are written out.
    pub(super) unfolded: List<Rc<str>>,
    /// The promised lemma of its clause.
    pub(super) promise: Lemma,
}

impl Goal {
    pub(super) fn new(scope: Scope, target: Formula) -> Self {
        Self { scope, hypotheses: List::new(), target, unfolded: List::new(), promise: 0 }
    }

    pub(super) fn with_target(&self, target: Formula) -> Self {
        Self { target, ..self.clone() }
    }

    /// Returns a goal about another world, where only what holds everywhere is still known.
    pub(super) fn in_another_world(&self, target: Formula) -> Self {
        let hypotheses: List<Hypothesis> =
            self.hypotheses.iter().filter(|known| known.lemma.is_some()).cloned().collect();
        Self { hypotheses, target, ..self.clone() }
    }

    pub(super) fn hypothesis(&self, name: &str) -> Option<&Hypothesis> {
        self.hypotheses.iter().find(|known| *known.name == *name)
    }

    pub(super) fn without(&self, name: &str) -> Self {
        let hypotheses: List<Hypothesis> =
            self.hypotheses.iter().filter(|known| *known.name != *name).cloned().collect();
        Self { hypotheses, ..self.clone() }
    }

    /// Adds each hypothesis under the name that it wants if that is free, or else under the next of
    /// `h1`, `h2`, ….
    pub(super) fn with_hypotheses<'n>(
        mut self,
        new: impl IntoIterator<Item = (Option<&'n str>, Formula, Option<Lemma>)>,
    ) -> Self {
        let number = |name: &str| name.strip_prefix('h')?.parse::<u32>().ok().map(u64::from);
        let mut taken: FxHashSet<Rc<str>> = self.hypotheses.iter().map(|known| known.name.clone()).collect();
        let mut highest: u64 = taken.iter().filter_map(|name| number(name)).max().unwrap_or(0);
        for (wanted, formula, lemma) in new {
            let name: Rc<str> = match wanted.filter(|&name| !taken.contains(name)) {
                Some(name) => name.into(),
                None => format!("h{}", highest + 1).into(),
            };
            highest = highest.max(number(&name).unwrap_or(0));
            taken.insert(name.clone());
            self.hypotheses.push_back(Hypothesis { name, formula, lemma });
        }
        self
    }

    pub(super) fn with_hypothesis(
        self,
        wanted: Option<&str>,
        formula: Formula,
        lemma: Option<Lemma>,
    ) -> Self {
        self.with_hypotheses([(wanted, formula, lemma)])
    }

    pub(super) fn assuming(self, wanted: Option<&str>, formula: Formula) -> Self {
        self.with_hypothesis(wanted, formula, None)
    }

    /// Puts `formula` in the place of a hypothesis, for this world alone.
    pub(super) fn replacing(&self, name: &str, formula: Formula) -> Self {
        let mut goal: Self = self.clone();
        for known in goal.hypotheses.iter_mut().filter(|known| *known.name == *name) {
            known.formula = formula;
            known.lemma = None;
        }
        goal
    }

    pub(super) fn local(&self) -> impl Iterator<Item = &Hypothesis> {
        self.hypotheses.iter().filter(|known| known.lemma.is_none())
    }

    /// Returns what holds in a world where the goal fails, besides what holds everywhere.
    pub(super) fn denial(&self) -> Vec<Formula> {
        let target: Option<Formula> = (self.target != Formula::FALSE).then_some(!self.target);
        self.local().map(|known| known.formula).chain(target).collect()
    }

    pub(super) fn print(&self, terms: &Terms, notation: &Notation, formula: Formula) -> String {
        let mut text = print_as_written(terms, notation, formula, &|_, abbreviation| {
            self.unfolded.iter().all(|head| **head != *abbreviation.head)
        });
        if text.len() > MAX_SHOWN_BYTES {
            text.replace_range(text.floor_char_boundary(MAX_SHOWN_BYTES).., " …");
        }
        text
    }

    fn lines(&self, terms: &Terms, notation: &Notation) -> Vec<String> {
        let line = |known: &Hypothesis| {
            let remark: &str = if known.lemma.is_some() { "   (everywhere)" } else { "" };
            format!("  {}: {}{remark}", known.name, self.print(terms, notation, known.formula))
        };
        let target = format!("  ⊢ {}", self.print(terms, notation, self.target));
        self.hypotheses.iter().map(line).chain([target]).collect()
    }
}

/// Shows the first goal in full and only the targets of the others, unless `are_all_full`.
pub(super) fn show(
    goals: &List<Goal>,
    terms: &Terms,
    notation: &Notation,
    are_all_full: bool,
) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    let shown: usize = if are_all_full { goals.len() } else { MAX_SHOWN_GOALS };
    for (index, goal) in goals.iter().enumerate().take(shown) {
        if index > 0 && !are_all_full {
            lines.push(format!("Goal {}: {}", index + 1, goal.print(terms, notation, goal.target)));
            continue;
        }
        let number: String =
            if goals.len() > 1 { format!(" {} of {}", index + 1, goals.len()) } else { String::new() };
        let scope: &str = if goal.scope == Scope::Protocol { ", in every reachable state" } else { "" };
        lines.push(format!("Goal{number}{scope}:"));
        lines.extend(goal.lines(terms, notation));
    }
    lines.extend((goals.len() > shown).then(|| format!("… and {} more", goals.len() - shown)));
    lines.extend(goals.is_empty().then(|| "No goal is left.".to_owned()));
    lines
}
