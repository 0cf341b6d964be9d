//! Writes the lines of a proof, with a short name for each long formula that recurs.

use anml_elaborate::notation::{Abbreviation, Connective, Notation, Row};
use anml_elaborate::print::{print_as_written, print_program};
use anml_elaborate::{Group, Theory};
use anml_kernel::{Formula, Node, Term, Terms, deep};
use anml_prover::concise::alike::{only_member, replaced, with_group_names};
use anml_prover::concise::{CONDENSED, Condenser};
use anml_prover::operands;
use anml_syntax::{Lexeme, Token, lex};
use rustc_hash::FxHashMap;

use super::fold::{Draft, Mention, Sequent};
use super::merge::for_groups;
use super::steps::{Line, Proof, Reason, Shorthand};

/// A formula of up to this many characters is repeated, and a conjunction that short stays on one line.
const SHORT: usize = 60;

pub(super) struct ProofPrinter<'a> {
    terms: &'a mut Terms,
    notation: Notation,
    /// The theory whose groups and states it condenses.
    theory: Option<&'a Theory>,
    /// How often each formula, without its sign, would be written.
    uses: FxHashMap<Term, usize>,
    /// The formulas in `uses`, each after its parts.
    order: Vec<Formula>,
}

impl<'a> ProofPrinter<'a> {
    pub(super) fn new(terms: &'a mut Terms, notation: &Notation) -> Self {
        Self {
            terms,
            notation: notation.clone(),
            theory: None,
            uses: FxHashMap::default(),
            order: Vec::new(),
        }
    }

    /// Has it say once for a group what is said alike of its members.
    pub(super) fn condensing(self, theory: &'a Theory) -> Self {
        Self { theory: Some(theory), ..self }
    }

    pub(super) fn append(mut self, drafts: Vec<Draft>, proof: &mut Proof) {
        let formulas: Vec<Formula> = drafts.iter().map(|draft| self.implication(&draft.sequent)).collect();
        if let Some(theory) = self.theory {
            let mut condenser = Condenser::new(theory, self.notation, &|_, _| true);
            formulas.iter().for_each(|&formula| condenser.visit(self.terms, formula.into()));
            self.notation = condenser.notation;
        }
        formulas.iter().for_each(|&formula| self.count(formula.into()));
        for formula in std::mem::take(&mut self.order) {
            if self.uses[&formula.into()] > 1 {
                self.shorten(formula, &mut proof.shorthands);
            }
        }
        let mut lines: Vec<Line> = Vec::new();
        for (Draft { from, reason, .. }, formula) in drafts.into_iter().zip(formulas) {
            let text = |mention: Mention| match mention {
                Mention::Term(term) => self.text(term),
                Mention::Tactic(text) => text,
            };
            let terms: Vec<String> = reason.terms.into_iter().map(text).collect();
            lines.push(Line {
                formula: self.text(formula),
                from,
                reason: Reason { words: reason.words, terms },
            });
        }
        proof.lines.extend(for_groups(lines, proof.lines.len(), self.groups()));
    }

    fn groups(&self) -> &'a [Group] {
        self.theory.map_or(&[], |theory| &theory.groups)
    }

    fn implication(&mut self, sequent: &Sequent) -> Formula {
        let implication: Formula = sequent.formula(self.terms);
        if !sequent.premises.is_empty() && ![Formula::FALSE, implication].contains(&sequent.conclusion) {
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
        if *uses > 1 {
            return;
        }
        match signs.iter().find_map(|&signed| self.notation.abbreviations(signed).last()) {
            Some(abbreviation) if *abbreviation.head != *CONDENSED => return,
            Some(_) => {}
            None => operands(self.terms, signs[0]).into_iter().for_each(|part| deep(|| self.count(part))),
        }
        self.order.extend(signs[0].formula());
    }

    fn shorten(&mut self, formula: Formula, shorthands: &mut Vec<Shorthand>) {
        let is_negated_compound =
            |&part: &Formula| part.is_negated() && !operands(self.terms, (!part).into()).is_empty();
        let is_condensed: bool = !self.notation.abbreviations(formula).is_empty();
        let is_wide = match self.terms.node(formula) {
            Node::And(parts) => parts.len() > 2 && parts.iter().any(is_negated_compound),
            _ => false,
        };
        let plain: String = self.text(formula);
        let denied: String = self.text(!formula);
        let (formula, text): (Formula, String) =
            if denied.len() < plain.len() && !is_wide { (!formula, denied) } else { (formula, plain) };
        // One shorthand serves all the members of a group, with the member as its argument.
        let parameter: Option<(&str, &str)> = only_member(&text, self.groups());
        let general = |text: &str| {
            parameter.map_or(text.to_owned(), |(member, variable)| replaced(text, member, variable))
        };
        if general(&text).chars().count() <= SHORT {
            return;
        }
        let pieces: Vec<String> = if is_wide { conjuncts(&general(&text)) } else { vec![general(&text)] };
        let known: Option<usize> = shorthands.iter().position(|known| known.pieces == pieces);
        let name = format!("φ{}", known.unwrap_or(shorthands.len()) + 1);
        let (applied, declared): (String, String) = match parameter {
            Some((member, variable)) => (format!("{name}({member})"), format!("{name}({variable})")),
            None => (name.clone(), name),
        };
        let abbreviation =
            |text: String, row: Row| Abbreviation { head: "φ".into(), text: text.into(), row };
        if is_condensed {
            self.notation.abbreviate((!formula).into(), abbreviation(format!("!{applied}"), Row::Prefix));
        }
        self.notation.abbreviate(formula.into(), abbreviation(applied, Row::Postfix));
        shorthands.extend(known.is_none().then_some(Shorthand { name: declared, pieces }));
    }

    fn text(&self, term: impl Into<Term>) -> String {
        let text: String = match term.into() {
            Term::Formula(formula) => print_as_written(self.terms, &self.notation, formula, &|_, _| true),
            Term::Program(program) => print_program(self.terms, program),
        };
        with_group_names(&text, self.groups())
    }
}

/// Cuts a conjunction before each `&` outside brackets, up to a quantifier, which reaches to the end.
fn conjuncts(text: &str) -> Vec<String> {
    let mut pieces: Vec<String> = Vec::new();
    let (mut depth, mut start): (usize, usize) = (0, 0);
    for Lexeme { token, range } in lex(text) {
        match token {
            Token::LeftParen | Token::LeftBracket => depth += 1,
            Token::RightParen | Token::RightBracket => depth = depth.saturating_sub(1),
            Token::Forall | Token::Exists if depth == 0 => break,
            Token::And if depth == 0 => {
                pieces.push(
                    text[std::mem::replace(&mut start, range.start)..range.start].trim_end().to_owned(),
                );
            }
            _ => {}
        }
    }
    pieces.push(text[start..].to_owned());
    pieces
}
