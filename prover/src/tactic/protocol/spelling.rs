//! Writes invariants and rankings so that they can be typed back.

use anml_elaborate::Theory;
use anml_elaborate::notation::{Abbreviation, Notation, Row};
use anml_kernel::{Formula, Term, Terms};
use anml_syntax::Token;
use rustc_hash::FxHashSet;

use crate::concise::alike::{Alike, fold, mentions, replaced, words};
use crate::concise::{CONDENSED, Condenser};

const WELL_DEFINED: &str = "well-defined";

/// Fewer levels than this are listed.
const MIN_RUN: usize = 3;

/// Returns the conjunction of the protocol's conditions.
pub(super) fn well_defined(theory: &Theory, terms: &mut Terms) -> Formula {
    terms.all(theory.statechart.iter().flat_map(|chart| &chart.conditions).map(|condition| condition.formula))
}

/// Returns the theory's notation, with the names of two claims that it need not have written.
pub(super) fn notation(theory: &Theory, terms: &mut Terms) -> Notation {
    let mut notation: Notation = theory.notation.clone();
    let can_move: Formula = theory.cast.fairness.as_ref().map_or(Formula::TRUE, |fairness| !fairness.stuck);
    let closed: Formula = theory.statechart.as_ref().and_then(|chart| chart.closed).unwrap_or(Formula::TRUE);
    for (name, formula) in
        [(WELL_DEFINED, well_defined(theory, terms)), ("deadlock-free", terms.any([can_move, closed]))]
    {
        if formula != Formula::TRUE {
            notation.abbreviate(
                formula.into(),
                Abbreviation { head: name.into(), text: name.into(), row: Row::Postfix },
            );
        }
    }
    notation
}

/// Writes formulas with the names of states alone, since a definition may be out of a user's sight.
pub(super) fn texts(theory: &Theory, terms: &mut Terms, formulas: &[Formula]) -> Vec<String> {
    let mut heads: FxHashSet<&str> = FxHashSet::from_iter([WELL_DEFINED, CONDENSED]);
    if let Some(chart) = &theory.statechart {
        heads.extend(chart.states.iter().map(|state| &*state.family));
        // A declaration may hide the built-in `start`, unless the rules show that none does.
        let is_declared: bool = heads.remove("start");
        let is_in_use: bool = chart.forms.iter().any(|form| mentions(&form.guard, "start"))
            || chart.states.iter().any(|state| state.is_last_message);
        heads.extend((is_in_use && !is_declared).then_some("start"));
    }
    let is_kept = |_: Term, abbreviation: &Abbreviation| heads.contains(&*abbreviation.head);
    let mut condenser = Condenser::new(theory, notation(theory, terms), &is_kept);
    formulas.iter().map(|&formula| condenser.print(terms, formula)).collect()
}

/// Writes the tactic `rank` with these ranks, each given by its levels.
pub fn ranking_text(theory: &Theory, terms: &mut Terms, ranks: &[Vec<Formula>]) -> String {
    let mut levels = texts(theory, terms, &ranks.concat()).into_iter();
    let list = |rank: &Vec<Formula>| {
        format!("({})", over_numbers(levels.by_ref().take(rank.len()).collect()).join(", "))
    };
    let lists: Vec<String> = ranks.iter().map(list).collect();
    // Order matters, so only neighbours may be written as one.
    let mut written: Vec<Option<String>> = lists.iter().cloned().map(Some).collect();
    for alike @ Alike { positions, .. } in &fold(lists, &theory.groups) {
        if positions.array_windows().all(|&[one, next]| next == one + 1) {
            positions.iter().for_each(|&position| written[position] = None);
            written[positions[0]] = Some(alike.under("for"));
        }
    }
    match over_numbers(written.into_iter().flatten().collect()).join(" then ") {
        all if all.is_empty() => "rank()".to_owned(),
        all if all.starts_with('(') => format!("rank{all}"),
        all => format!("rank {all}"),
    }
}

/// Writes as one `for` each run of texts in which one number counts up or down.
fn over_numbers(texts: Vec<String>) -> Vec<String> {
    let mut written: Vec<String> = Vec::new();
    let mut rest: &[String] = &texts;
    while let Some(first) = rest.first() {
        let (text, length): (String, usize) = run_from(rest).unwrap_or_else(|| (first.clone(), 1));
        written.push(text);
        rest = &rest[length..];
    }
    written
}

/// Returns the text for the run that starts with the first of `texts`, and its length.
fn run_from(texts: &[String]) -> Option<(String, usize)> {
    let first: &str = texts.first().filter(|first| !first.starts_with("for "))?;
    let variable: &str = ["k", "m", "r"].into_iter().find(|variable| !mentions(first, variable))?;
    words(first, Token::Number).flat_map(|word| [(word, 1), (word, -1)]).find_map(
        |(word, step): (&str, i64)| {
            let start: i64 = word.parse().ok()?;
            let is_next = |&(text, at): &(&String, i64)| {
                start
                    .checked_add(at * step)
                    .is_some_and(|number| *text == replaced(first, word, &number.to_string()))
            };
            let length: usize = texts.iter().zip(0..).take_while(is_next).count();
            let end: i64 = start + step * (length as i64 - 1);
            let number = if step > 0 {
                variable.to_owned()
            } else {
                format!("{} - {variable}", start.checked_add(end)?)
            };
            let body: String = replaced(first, word, &number);
            (length >= MIN_RUN).then(|| {
                (format!("for {variable} in {}..{}: {body}", start.min(end), start.max(end)), length)
            })
        },
    )
}
