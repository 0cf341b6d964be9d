//! Writes wide conjunctions and disjunctions with quantifiers, and with the names of derived states.

use anml_elaborate::Theory;
use anml_elaborate::notation::{Abbreviation, Notation, Row};
use anml_elaborate::print::{Filter, print_with_row};
use anml_elaborate::statechart::State;
use anml_kernel::{Formula, Node, Term, Terms, deep};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

use super::alike::{Alike, fold, with_group_names};
use crate::rewrite::operands;

/// The head of the abbreviations that a condenser makes. No name is spelt so.
pub const CONDENSED: &str = "∀";

/// A name that says that one of several states holds: a derived state, or a bare family.
struct Union<'a> {
    name: &'a str,
    states: Vec<Formula>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Phrase {
    text: String,
    row: Row,
}

impl Phrase {
    /// Writes it for a place that needs this row.
    fn at(&self, needed: Row) -> String {
        if self.row < needed { format!("({})", self.text) } else { self.text.clone() }
    }
}

/// Adds to a notation the short form of each conjunction and disjunction that has one.
pub struct Condenser<'a> {
    theory: &'a Theory,
    /// Which of the abbreviations may be used.
    is_kept: Filter<'a>,
    pub notation: Notation,
    /// The largest come first.
    unions: Vec<Union<'a>>,
    seen: FxHashSet<Term>,
}

impl<'a> Condenser<'a> {
    pub fn new(theory: &'a Theory, notation: Notation, is_kept: Filter<'a>) -> Self {
        let states: &[State] = theory.statechart.as_ref().map_or(&[], |chart| &chart.states);
        Self {
            theory,
            is_kept,
            notation,
            unions: unions(theory.kernel.terms(), states),
            seen: FxHashSet::default(),
        }
    }

    pub fn print(&mut self, terms: &Terms, formula: Formula) -> String {
        self.visit(terms, formula.into());
        self.phrase(terms, formula).text
    }

    fn phrase(&self, terms: &Terms, formula: Formula) -> Phrase {
        let (text, row): (String, Row) = print_with_row(terms, &self.notation, formula, self.is_kept);
        Phrase { text: with_group_names(&text, &self.theory.groups), row }
    }

    /// Abbreviates a term and its parts, as far as they have no abbreviation yet.
    pub fn visit(&mut self, terms: &Terms, term: Term) {
        let formula: Option<Formula> = term.formula().map(Formula::unsigned);
        let signs: [Term; 2] = formula.map_or([term; 2], |formula| [formula.into(), (!formula).into()]);
        let is_abbreviated = |signed: Term| {
            self.notation.abbreviations(signed).iter().any(|known| (self.is_kept)(signed, known))
        };
        if signs.into_iter().any(is_abbreviated) || !self.seen.insert(signs[0]) {
            return;
        }
        operands(terms, signs[0]).into_iter().for_each(|part| deep(|| self.visit(terms, part)));
        if let Some(formula) = formula
            && let Node::And(conjuncts) = terms.node(formula)
        {
            let [all, any]: [Vec<Phrase>; 2] =
                [false, true].map(|negated| self.operands(terms, conjuncts, negated));
            let implication: Option<Phrase> = self.as_implication(terms, !formula, conjuncts);
            // Each sign gets a form, or one would be written as the negation of the other.
            if implication.is_some() || (1..conjuncts.len().max(2)).contains(&all.len()) {
                self.abbreviate(formula, joined(all, false));
                self.abbreviate(!formula, implication.unwrap_or_else(|| joined(any, true)));
            }
        }
    }

    fn abbreviate(&mut self, formula: Formula, Phrase { text, row }: Phrase) {
        self.notation
            .abbreviate(formula.into(), Abbreviation { head: CONDENSED.into(), text: text.into(), row });
    }

    /// Writes as an implication a clause that denies some states and allows others, unless a user wrote it.
    fn as_implication(&self, terms: &Terms, clause: Formula, denial: &[Formula]) -> Option<Phrase> {
        let (holding, denied): (Vec<Formula>, Vec<Formula>) = denial.iter().partition(|it| !it.is_negated());
        let is_plain: bool =
            self.notation.connective(clause).is_none() && denial.iter().all(|&it| terms.is_atom(it));
        (is_plain && !holding.is_empty() && !denied.is_empty()).then(|| {
            let premise: Phrase = joined(self.operands(terms, &holding, false), false);
            let conclusion: Phrase = joined(self.operands(terms, &denied, true), true);
            Phrase {
                text: format!("{} -> {}", premise.at(Row::Or), conclusion.at(Row::Implies)),
                row: Row::Implies,
            }
        })
    }

    /// Returns as few operands as it can for a conjunction, or for its negation as a disjunction.
    fn operands(&self, terms: &Terms, conjuncts: &[Formula], is_negated: bool) -> Vec<Phrase> {
        let mut left: IndexSet<Formula> = conjuncts.iter().copied().collect();
        let mut named: Vec<Phrase> = Vec::new();
        for Union { name, states } in &self.unions {
            if states.iter().all(|&state| left.contains(&!state)) {
                left.retain(|&conjunct| states.binary_search(&!conjunct).is_err());
                named.push(Phrase {
                    text: format!("{}{name}", if is_negated { "" } else { "!" }),
                    row: Row::Prefix,
                });
            }
        }
        let others = left.into_iter().map(|conjunct| self.phrase(terms, conjunct.negated_if(is_negated)));
        let phrases: IndexSet<Phrase> = others.chain(named).collect();
        let phrase = |alike: Alike| match alike.binders[..] {
            [] => phrases[alike.positions[0]].clone(),
            _ => Phrase { text: alike.under(if is_negated { "exists" } else { "forall" }), row: Row::Iff },
        };
        fold(phrases.iter().map(|phrase| phrase.text.clone()), &self.theory.groups)
            .into_iter()
            .map(phrase)
            .collect()
    }
}

fn joined(mut operands: Vec<Phrase>, is_disjunction: bool) -> Phrase {
    let (separator, row, tighter): (&str, Row, Row) =
        if is_disjunction { (" | ", Row::Or, Row::And) } else { (" & ", Row::And, Row::Prefix) };
    match operands.len() {
        1 => operands.remove(0),
        _ => Phrase {
            text: Vec::from_iter(operands.iter().map(|operand| operand.at(tighter))).join(separator),
            row,
        },
    }
}

fn unions<'a>(terms: &Terms, states: &'a [State]) -> Vec<Union<'a>> {
    let mut by_name: IndexMap<&str, Vec<Formula>> = IndexMap::new();
    for state in states.iter().filter(|state| !state.is_last_message) {
        let cases: Vec<Formula> = disjuncts(terms, state.formula);
        if state.arguments.len() == 1 {
            by_name.entry(&state.family).or_default().extend(&cases);
        }
        by_name.insert(&state.name, cases);
    }
    let union = |(name, mut states): (&'a str, Vec<Formula>)| {
        states.sort_unstable();
        states.dedup();
        (states.len() > 1).then_some(Union { name, states })
    };
    let mut unions: Vec<Union<'a>> = by_name.into_iter().filter_map(union).collect();
    unions.sort_by_key(|union| std::cmp::Reverse(union.states.len()));
    unions
}

fn disjuncts(terms: &Terms, formula: Formula) -> Vec<Formula> {
    let mut found: Vec<Formula> = Vec::new();
    let mut pending: Vec<Formula> = vec![formula];
    let mut seen: FxHashSet<Formula> = FxHashSet::default();
    while let Some(next) = pending.pop() {
        match terms.node(next) {
            _ if !seen.insert(next) => {}
            Node::And(denied) if next.is_negated() => pending.extend(denied.iter().map(|&case| !case)),
            _ => found.push(next),
        }
    }
    found
}
