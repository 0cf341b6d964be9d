//! Writes the lines of a proof, with a short name for each long formula that recurs.

use anml_elaborate::notation::{Abbreviation, Connective, Notation, Row};
use anml_elaborate::print::{print_as_written, print_program};
use anml_kernel::{Formula, Node, Term, Terms, deep};
use anml_prover::operands;
use rustc_hash::FxHashMap;

use super::fold::Draft;
use super::{Line, Proof, Reason, Shorthand};

/// A formula of up to this many characters is repeated, and a conjunction that short stays on one line.
const SHORT: usize = 60;

pub(super) struct ProofPrinter<'a> {
    terms: &'a mut Terms,
    notation: Notation,
    /// How often each formula, without its sign, would be written.
    uses: FxHashMap<Term, usize>,
    /// The formulas in `uses`, each after its parts.
    order: Vec<Formula>,
}

impl<'a> ProofPrinter<'a> {
    pub(super) fn new(terms: &'a mut Terms, notation: &Notation) -> Self {
        Self { terms, notation: notation.clone(), uses: FxHashMap::default(), order: Vec::new() }
    }

    pub(super) fn append(mut self, drafts: Vec<Draft>, proof: &mut Proof) {
        let formulas: Vec<Formula> = drafts
            .iter()
            .map(|draft| self.implication(&draft.sequent.premises, draft.sequent.conclusion))
            .collect();
        formulas.iter().for_each(|&formula| self.count(formula.into()));
        for formula in std::mem::take(&mut self.order) {
            if self.uses[&formula.into()] > 1 {
                self.shorten(formula, &mut proof.shorthands);
            }
        }
        for (Draft { from, reason, .. }, formula) in drafts.into_iter().zip(formulas) {
            let terms: Vec<String> = reason.terms.into_iter().map(|term| self.text(term)).collect();
            proof.lines.push(Line {
                formula: self.text(formula),
                from,
                reason: Reason { words: reason.words, terms },
            });
        }
    }

    fn implication(&mut self, premises: &[Formula], conclusion: Formula) -> Formula {
        let premise = self.terms.all(premises.iter().copied());
        let implication = self.terms.any([!premise, conclusion]);
        if ![!premise, conclusion].contains(&implication) {
            self.notation.note_connective(implication, Connective::Implies);
        }
        implication
    }

    fn count(&mut self, term: Term) {
        let signs: [Term; 2] = term
            .formula()
            .map_or([term; 2], |formula| [formula.unsigned().into(), (!formula.unsigned()).into()]);
        let uses: &mut usize = self.uses.entry(signs[0]).or_default();
        *uses += 1;
        if *uses == 1 && signs.iter().all(|&signed| self.notation.abbreviations(signed).is_empty()) {
            operands(self.terms, signs[0]).into_iter().for_each(|part| deep(|| self.count(part)));
            self.order.extend(signs[0].formula());
        }
    }

    fn shorten(&mut self, formula: Formula, shorthands: &mut Vec<Shorthand>) {
        let is_negated_compound =
            |&part: &Formula| part.is_negated() && !operands(self.terms, (!part).into()).is_empty();
        let is_wide = match self.terms.node(formula) {
            Node::And(parts) => parts.len() > 2 && parts.iter().any(is_negated_compound),
            _ => false,
        };
        let plain: String = self.text(formula);
        let denied: String = self.text(!formula);
        let (formula, text): (Formula, String) =
            if denied.len() < plain.len() && !is_wide { (!formula, denied) } else { (formula, plain) };
        if text.chars().count() <= SHORT {
            return;
        }
        let pieces: Vec<String> = match self.terms.node(formula).clone() {
            Node::And(parts) if is_wide => {
                parts.iter().enumerate().map(|(index, &part)| self.conjunct(index, part)).collect()
            }
            _ => vec![text],
        };
        let name = format!("φ{}", shorthands.len() + 1);
        self.notation.abbreviate(
            formula.into(),
            Abbreviation { head: "φ".into(), text: name.as_str().into(), row: Row::Postfix },
        );
        shorthands.push(Shorthand { name, pieces });
    }

    fn conjunct(&mut self, index: usize, part: Formula) -> String {
        // Beside `true`, it gets just the parentheses that a conjunct needs.
        let beside = self.terms.and([Formula::TRUE, part]);
        self.text(beside).trim_start_matches(if index == 0 { "true & " } else { "true " }).to_owned()
    }

    fn text(&self, term: impl Into<Term>) -> String {
        match term.into() {
            Term::Formula(formula) => print_as_written(self.terms, &self.notation, formula, &|_, _| true),
            Term::Program(program) => print_program(self.terms, program),
        }
    }
}
