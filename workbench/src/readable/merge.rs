//! Makes one line of those that say the same, or the same of each member of a group.

use std::collections::BTreeSet;

use anml_elaborate::Group;
use anml_kernel::deep;
use anml_prover::concise::alike::{Alike, fold, mentions, replaced};
use rustc_hash::FxHashMap;

use super::steps::{Line, Proof, Reason, Shorthand};

/// No formula or reason has this in it, and the lexer passes over it.
const SEPARATOR: &str = "\n";

/// Puts for the lines that are alike copies of one that says it of their group, unless a line would then
/// rest on itself. The last is left alone. There are `earlier` lines before these.
pub(super) fn for_groups(lines: Vec<Line>, earlier: usize, groups: &[Group]) -> Vec<Line> {
    let Some(last) = lines.len().checked_sub(1) else { return lines };
    let text = |Line { formula, reason, .. }: &Line| {
        [&[formula.clone(), reason.words.clone()], &reason.terms[..]].concat().join(SEPARATOR)
    };
    let mut general: Vec<Line> = lines.clone();
    let mut first: Vec<usize> = (0..lines.len()).collect();
    for alike @ Alike { positions, .. } in &fold(lines[..last].iter().map(text), groups) {
        let text: String = alike.under("forall");
        let mut pieces = text.split(SEPARATOR).map(str::to_owned);
        let [formula, words]: [String; 2] = std::array::from_fn(|_| pieces.next().unwrap_or_default());
        let from: BTreeSet<usize> = positions.iter().flat_map(|&at| &lines[at].from).copied().collect();
        let line = Line {
            formula,
            from: from.into_iter().collect(),
            reason: Reason { words, terms: pieces.collect() },
        };
        for &position in positions {
            general[position] = line.clone();
            first[position] = positions[0];
        }
    }
    let cited = |at: usize| {
        general[at]
            .from
            .iter()
            .filter_map(|number| number.checked_sub(earlier + 1))
            .map(|at| first[at])
            .collect()
    };
    if premises_first(last, &cited).is_some() { general } else { lines }
}

/// Keeps the first of the lines that read the same, and only the lines and shorthands that the last needs.
pub(super) fn without_repeats(Proof { shorthands, lines }: Proof) -> Proof {
    let mut positions: FxHashMap<String, usize> = FxHashMap::default();
    let first: Vec<usize> = (0..)
        .zip(&lines)
        .map(|(at, line)| *positions.entry(without_variable(&line.formula)).or_insert(at))
        .collect();
    let cited = |at: usize| Vec::from_iter(lines[at].from.iter().map(|number| first[number - 1]));
    let Some(order) = first.last().and_then(|&last| premises_first(last, &cited)) else {
        return Proof { shorthands, lines };
    };
    let numbers: FxHashMap<usize, usize> = order.iter().copied().zip(1..).collect();
    let renumbered = |&at: &usize| {
        let from: BTreeSet<usize> = cited(at).iter().map(|premise| numbers[premise]).collect();
        Line { from: from.into_iter().collect(), ..lines[at].clone() }
    };
    let mut kept: Vec<Line> = order.iter().map(renumbered).collect();
    if let Some((last, claim)) = kept.last_mut().zip(lines.last()) {
        last.formula.clone_from(&claim.formula);
    }
    Proof { shorthands: in_use(shorthands, &kept), lines: kept }
}

/// Two lines are the same if they differ only in the name that their `forall` binds.
fn without_variable(formula: &str) -> String {
    let variable: Option<&str> =
        formula.strip_prefix("forall ").and_then(|rest| rest.split([' ', ',']).next());
    variable.map_or_else(|| formula.to_owned(), |variable| replaced(formula, variable, "_"))
}

fn in_use(mut shorthands: Vec<Shorthand>, lines: &[Line]) -> Vec<Shorthand> {
    let mut texts: Vec<String> = lines
        .iter()
        .flat_map(|line| [&line.formula].into_iter().chain(&line.reason.terms))
        .cloned()
        .collect();
    shorthands.reverse();
    shorthands.retain(|Shorthand { name, pieces }| {
        let name: &str = name.split('(').next().unwrap_or_default();
        let is_used: bool = texts.iter().any(|text| text.contains(name) && mentions(text, name));
        texts.extend(pieces.iter().filter(|_| is_used).cloned());
        is_used
    });
    shorthands.reverse();
    shorthands
}

/// Returns `last` and the lines that it rests on, each after those that it cites and otherwise in their
/// order. Returns `None` if some cite each other.
fn premises_first(last: usize, cited: &dyn Fn(usize) -> Vec<usize>) -> Option<Vec<usize>> {
    let mut needed: BTreeSet<usize> = BTreeSet::new();
    let mut pending: Vec<usize> = vec![last];
    while let Some(line) = pending.pop() {
        pending.extend(needed.insert(line).then(|| cited(line)).into_iter().flatten());
    }
    let mut order = Order { cited, is_placed: FxHashMap::default(), lines: Vec::new() };
    needed.into_iter().try_for_each(|line| order.place(line))?;
    Some(order.lines)
}

struct Order<'a> {
    cited: &'a dyn Fn(usize) -> Vec<usize>,
    /// A line that is here and not yet placed is waiting for its premises.
    is_placed: FxHashMap<usize, bool>,
    lines: Vec<usize>,
}

impl Order<'_> {
    fn place(&mut self, line: usize) -> Option<()> {
        if let Some(&is_placed) = self.is_placed.get(&line) {
            return is_placed.then_some(());
        }
        self.is_placed.insert(line, false);
        (self.cited)(line).into_iter().try_for_each(|premise| deep(|| self.place(premise)))?;
        self.is_placed.insert(line, true);
        self.lines.push(line);
        Some(())
    }
}
