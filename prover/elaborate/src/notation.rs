//! How the user wrote each term, where the kernel's form has lost that. No verdict depends on it.

use std::sync::Arc;

use anml_kernel::{Formula, Node, Symbol, Term, Terms};
use rustc_hash::FxHashMap;

use crate::variables::Variables;

/// A longer text is no abbreviation.
pub(crate) const MAX_ABBREVIATION_BYTES: usize = 160;

/// The rows of the grammar, loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Row {
    Iff,
    Implies,
    Or,
    And,
    Prefix,
    Choice,
    Sequence,
    Postfix,
}

/// The kernel has one node for all of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Connective {
    Not,
    Or,
    Implies,
}

/// A definition with its arguments, a derived state, a quantified formula, or the like.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Abbreviation {
    /// The name that it starts with, if any.
    pub head: Box<str>,
    pub text: Box<str>,
    pub row: Row,
}

#[derive(Clone, Debug, Default)]
pub struct Notation {
    connectives: FxHashMap<Formula, Connective>,
    /// Each stands for the one before it.
    abbreviations: FxHashMap<Term, Vec<Abbreviation>>,
    pub(crate) variables: Arc<Variables>,
}

/// A notation that is still being gathered.
#[derive(Debug, Default)]
pub(crate) struct Notes {
    pub(crate) notation: Notation,
    /// The term that was finished last.
    pub(crate) last: Option<Term>,
}

impl Notation {
    pub fn connective(&self, formula: Formula) -> Option<Connective> {
        self.connectives.get(&formula).copied()
    }

    pub fn abbreviations(&self, term: impl Into<Term>) -> &[Abbreviation] {
        self.abbreviations.get(&term.into()).map_or(&[], Vec::as_slice)
    }

    /// The first way in which a formula is written stays.
    pub fn note_connective(&mut self, formula: Formula, connective: Connective) {
        self.connectives.entry(formula).or_insert(connective);
    }

    /// A term keeps one abbreviation for each head.
    pub fn abbreviate(&mut self, term: Term, abbreviation: Abbreviation) {
        let known: &mut Vec<Abbreviation> = self.abbreviations.entry(term).or_default();
        if known.iter().all(|other| other.head != abbreviation.head) {
            known.push(abbreviation);
        }
    }

    /// Writes `to` as `source` writes `from`, and likewise their negations.
    pub fn copy(&mut self, source: &Self, from: Term, to: Term) {
        let negations = from.formula().zip(to.formula()).map(|(from, to)| ((!from).into(), (!to).into()));
        for (from, to) in negations.into_iter().chain([(from, to)]) {
            source.abbreviations(from).iter().for_each(|known| self.abbreviate(to, known.clone()));
            if let (Term::Formula(from), Term::Formula(to)) = (from, to) {
                source.connective(from).into_iter().for_each(|known| self.note_connective(to, known));
            }
        }
    }
}

/// The sides of an equivalence, which is kept as two implications.
pub fn as_iff(terms: &Terms, formula: Formula) -> Option<(Formula, Formula)> {
    let pair = |formula: Formula| match terms.node(formula) {
        Node::And(operands) if !formula.is_negated() => <[Formula; 2]>::try_from(&**operands).ok(),
        _ => None,
    };
    let [forward, backward]: [Formula; 2] = pair(formula)?;
    let [left, not_right]: [Formula; 2] = pair(!forward)?;
    (pair(!backward)? == [!not_right, !left]).then_some((left, !not_right))
}

/// No name of an agent or a group has this in it.
const HOLDER_SEPARATOR: &str = " @ ";

/// A declared attitude, and whose it is.
pub struct Holder<'a> {
    pub attitude: &'a str,
    pub agent: &'a str,
}

/// The symbol that the kernel has in place of an agent, in a declared attitude of `agent`.
pub(crate) fn holder(terms: &mut Terms, attitude: &str, agent: Symbol) -> Symbol {
    let spelling = format!("{attitude}{HOLDER_SEPARATOR}{}", terms.name(agent));
    terms.symbol(&spelling)
}

/// Takes such a symbol apart, to show it.
pub fn as_holder(terms: &Terms, symbol: Symbol) -> Option<Holder<'_>> {
    terms.name(symbol).split_once(HOLDER_SEPARATOR).map(|(attitude, agent)| Holder { attitude, agent })
}
