//! Sequents with named hypotheses, and how they are shown.

use std::rc::Rc;

use anml_elaborate::notation::Notation;
use anml_elaborate::print::print_as_written;
use anml_kernel::{Formula, Lemma, Terms};

use super::hypotheses::Hypotheses;
pub(super) use super::hypotheses::Hypothesis;

/// A persistent list: a copy costs nothing, and shares what later changes leave alone.
pub type List<T> = im::Vector<T>;

/// Past these, a formula is cut short, and further goals and earlier hypotheses are only counted.
const MAX_SHOWN_BYTES: usize = 2000;
const MAX_SHOWN_GOALS: usize = 6;
const MAX_SHOWN_HYPOTHESES: usize = 100;

/// Where a goal must hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scope {
    /// The goal must hold in every world of every model.
    Theory,
    /// The goal must hold in every reachable state.
    Protocol,
}

/// The steps that have led to a goal from the one whose promise it keeps.
#[derive(Clone, Debug)]
pub(super) struct Backlog {
    /// The clause of that one.
    pub(super) clause: Rc<[Formula]>,
    /// Where that fails, they give the goal's denial by unit propagation.
    pub(super) lemmas: List<Lemma>,
}

#[derive(Clone, Debug)]
pub(super) struct Goal {
    pub(super) scope: Scope,
    pub(super) hypotheses: Hypotheses,
    pub(super) target: Formula,
    /// The heads of the abbreviations that are written out.
    pub(super) unfolded: List<Rc<str>>,
    /// The promised lemma of its clause, or of that of its backlog.
    pub(super) promise: Lemma,
    pub(super) backlog: Option<Backlog>,
}

impl Goal {
    pub(super) fn new(scope: Scope, target: Formula) -> Self {
        Self {
            scope,
            hypotheses: Hypotheses::default(),
            target,
            unfolded: List::new(),
            promise: 0,
            backlog: None,
        }
    }

    pub(super) fn with_target(&self, target: Formula) -> Self {
        Self { target, ..self.clone() }
    }

    /// Returns a goal about another world, where only what holds everywhere is still known.
    pub(super) fn in_another_world(&self, target: Formula) -> Self {
        let hypotheses: Hypotheses =
            self.hypotheses.iter().filter(|known| known.lemma.is_some()).cloned().collect();
        Self { hypotheses, target, ..self.clone() }
    }

    pub(super) fn hypothesis(&self, name: &str) -> Option<&Hypothesis> {
        self.hypotheses.named(name)
    }

    pub(super) fn without(&self, name: &str) -> Self {
        let hypotheses: Hypotheses =
            self.hypotheses.iter().filter(|known| *known.name != *name).cloned().collect();
        Self { hypotheses, ..self.clone() }
    }

    /// Adds each hypothesis under the name that it wants if that is free, or else under the next of
    /// `h1`, `h2`, ….
    pub(super) fn with_hypotheses<'n>(
        mut self,
        new: impl IntoIterator<Item = (Option<&'n str>, Formula, Option<Lemma>)>,
    ) -> Self {
        for (wanted, formula, lemma) in new {
            self.hypotheses.push(Hypothesis { name: self.hypotheses.free_name(wanted), formula, lemma });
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

    /// Puts `formula` in the place of a hypothesis. Without a `lemma`, it holds in this world alone.
    pub(super) fn replacing(&self, name: &str, formula: Formula, lemma: Option<Lemma>) -> Self {
        let replaced = |known: &Hypothesis| match *known.name == *name {
            true => Hypothesis { formula, lemma, ..known.clone() },
            false => known.clone(),
        };
        Self { hypotheses: self.hypotheses.iter().map(replaced).collect(), ..self.clone() }
    }

    pub(super) fn local(&self) -> impl Iterator<Item = &Hypothesis> {
        self.hypotheses.iter().filter(|known| known.lemma.is_none())
    }

    /// Returns what holds in a world where the goal fails, besides what holds everywhere.
    pub(super) fn denial(&self) -> Vec<Formula> {
        let target: Option<Formula> = (self.target != Formula::FALSE).then_some(!self.target);
        self.local().map(|known| known.formula).chain(target).collect()
    }

    /// Returns the clause that says that the goal holds.
    pub(super) fn clause(&self) -> Vec<Formula> {
        self.denial().into_iter().map(|denied| !denied).collect()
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

    fn lines(&self, terms: &Terms, notation: &Notation, is_full: bool) -> Vec<String> {
        let line = |known: &Hypothesis| {
            let remark: &str = if known.lemma.is_some() { "   (everywhere)" } else { "" };
            format!("  {}: {}{remark}", known.name, self.print(terms, notation, known.formula))
        };
        let target = format!("  ⊢ {}", self.print(terms, notation, self.target));
        let hidden: usize =
            if is_full { 0 } else { self.hypotheses.len().saturating_sub(MAX_SHOWN_HYPOTHESES) };
        let count: Option<String> =
            (hidden > 0).then(|| format!("  … {hidden} earlier, which `goals` shows"));
        count.into_iter().chain(self.hypotheses.skip(hidden).iter().map(line)).chain([target]).collect()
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
        lines.extend(goal.lines(terms, notation, are_all_full));
    }
    lines.extend((goals.len() > shown).then(|| format!("… and {} more", goals.len() - shown)));
    lines.extend(goals.is_empty().then(|| "No goal is left.".to_owned()));
    lines
}
