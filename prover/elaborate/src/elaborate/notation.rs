//! Notes how formulas and programs were written, so that goals and proofs can be shown that way.

use anml_kernel::{Formula, Node, Term, deep};
use anml_syntax::Span;
use anml_syntax::tree::{Attitude, Expr, ExprId, Operator, Quantifier};

use super::Elaborator;
use super::data::Data;
use super::expand::{Binding, Closure, Env};
use super::names::{Builtin, Meaning};
use super::scope::Reference;
use crate::notation::{Abbreviation, Connective, Notation, Row};
use crate::print::{print_formula, print_program};

/// A longer text is no abbreviation.
const MAX_BYTES: usize = 160;

#[derive(Default)]
pub(super) struct Notes {
    pub(super) notation: Notation,
    /// The term that was finished last.
    last: Option<Term>,
}

impl Elaborator<'_> {
    /// Notes that `term` is what the expression came to.
    pub(super) fn note<T: Into<Term> + Copy>(&mut self, closure: Closure, term: T) -> T {
        if let Some(notes) = self.notes.as_mut().filter(|_| !self.is_verbatim) {
            let is_its_operand: bool = notes.last.replace(term.into()) == Some(term.into());
            self.note_form(closure, term.into(), is_its_operand);
        }
        term
    }

    /// The same, unless the expression is its own head and has been noted as that.
    pub(super) fn note_name(&mut self, closure: Closure, formula: Formula) -> Formula {
        if self.notes.is_some() && matches!(self.tree.expr(closure.id), Expr::Name(..)) {
            self.note(closure, formula)
        } else {
            formula
        }
    }

    pub(super) fn note_connective(&mut self, formula: Formula, connective: Connective) {
        if let Some(notes) = &mut self.notes {
            notes.notation.note_connective(formula, connective);
        }
    }

    fn note_form(&mut self, closure: Closure, term: Term, is_its_operand: bool) {
        let is_compound: bool = match term {
            Term::Formula(formula) => {
                !matches!(self.terms.node(formula), Node::True | Node::Atom(_) | Node::Done(_))
            }
            Term::Program(program) => !self.terms.is_primitive(program),
        };
        let (head, row): (&str, Row) = match (self.tree.expr(closure.id), term) {
            _ if !is_compound => return,
            (Expr::Name(name, _), _) => match self.references[&closure.id] {
                Reference::Local(_)
                | Reference::Global(Meaning { thing: None, builtin: Some(Builtin::Halts), .. }) => return,
                Reference::Global(_) => (&name.text, Row::Postfix),
            },
            // Folding has left one operand, which is written its own way.
            _ if is_its_operand => return,
            (Expr::Not(_), Term::Formula(formula)) if formula.is_negated() => {
                return self.note_connective(formula, Connective::Not);
            }
            (Expr::Or(_), Term::Formula(formula)) => return self.note_connective(formula, Connective::Or),
            (Expr::Binary(Operator::Implies, ..), Term::Formula(formula)) => {
                return self.note_connective(formula, Connective::Implies);
            }
            (Expr::Quantified(Quantifier::Any, ..), _) | (Expr::Quantified(..), Term::Formula(_)) => {
                ("", Row::Iff)
            }
            (Expr::Attitude(Attitude::EveryoneBelieves, ..), _) => ("", Row::Prefix),
            (Expr::OneOf(_) | Expr::AtLeastOnce(_), _) => ("", Row::Postfix),
            _ => return,
        };
        if let Some((text, notes)) = self.written(closure, 0).zip(self.notes.as_mut()) {
            notes.notation.abbreviate(term, Abbreviation { head: head.into(), text: text.into(), row });
        }
    }

    /// The text of an expression, with values for its free variables.
    fn written(&self, closure: Closure, depth: usize) -> Option<String> {
        let span: Span =
            Some(self.span(closure)).filter(|span| span.range().len().max(depth) <= MAX_BYTES)?;
        let mut variables: Vec<(Span, usize)> = Vec::new();
        self.free_variables(closure.id, 0, &mut variables);
        variables.sort_unstable();
        let source: &str = &self.sources.get(span.file).text;
        let (mut text, mut copied): (String, usize) = (String::new(), span.range().start);
        for (place, index) in variables {
            text += &source[std::mem::replace(&mut copied, place.range().end)..place.range().start];
            text += &self.value(closure.env, index, depth).filter(|_| text.len() <= MAX_BYTES)?;
        }
        text += &source[copied..span.range().end];
        (!text.contains('#')).then(|| text.split_whitespace().collect::<Vec<&str>>().join(" "))
    }

    fn free_variables(&self, id: ExprId, mut bound: usize, found: &mut Vec<(Span, usize)>) {
        let expr: &Expr = self.tree.expr(id);
        match (expr, self.references.get(&id)) {
            (Expr::Name(name, _) | Expr::Performed { action: name, .. }, Some(Reference::Local(index))) => {
                found.extend(index.checked_sub(bound).map(|free| (name.span, free)));
            }
            (Expr::Quantified(_, binders, body), _) => {
                for binder in binders {
                    self.free_variables(binder.domain, bound, found);
                    bound += binder.names.len();
                }
                return deep(|| self.free_variables(*body, bound, found));
            }
            _ => {}
        }
        expr.children().for_each(|child| deep(|| self.free_variables(child, bound, found)));
    }

    fn value(&self, env: Env, index: usize, depth: usize) -> Option<String> {
        let text: String = match *self.binding_at(env, index)? {
            Binding::Data(Data::One(member)) => return Some(self.spell(member)),
            Binding::Data(Data::Set(ref members)) => return Some(format!("{{{}}}", self.spell_all(members))),
            Binding::Argument(argument) => {
                let text: String = deep(|| self.written(argument, depth + 1))?;
                if let Expr::Name(..) | Expr::Set(_) | Expr::Performed { .. } = self.tree.expr(argument.id) {
                    return Some(text);
                }
                text
            }
            Binding::Formula(formula) => print_formula(&self.terms, formula),
            Binding::Action(program) | Binding::Program(program) => {
                let text: String = print_program(&self.terms, program);
                if self.terms.is_primitive(program) {
                    return Some(text);
                }
                text
            }
        };
        Some(if text.contains([' ', '!', '[', '<']) { format!("({text})") } else { text })
    }

    /// Carries the notes over to the basic states, in which claims about the protocol are kept.
    pub(super) fn notation(&mut self) -> Notation {
        let start: Formula = self.start();
        let Some(Notes { notation: written, .. }) = self.notes.take() else { return Notation::default() };
        let mut notation: Notation = written.clone();
        if let Some(compiled) = &self.compiled {
            let mut lowered: Vec<(Formula, Formula)> =
                compiled.lowering.iter().map(|(&from, &to)| (from, to)).collect();
            lowered.sort_unstable();
            for (from, to) in lowered {
                notation.copy(&written, from.into(), to.into());
                if matches!((self.terms.node(from), self.terms.node(to)), (Node::Atom(_), Node::And(_))) {
                    let name: String =
                        if from == start { "start".to_owned() } else { print_formula(&self.terms, from) };
                    if !name.starts_with('(') {
                        let head: Box<str> = name.split('(').next().unwrap_or_default().into();
                        notation.abbreviate(
                            to.into(),
                            Abbreviation { head, text: name.into(), row: Row::Postfix },
                        );
                    }
                }
            }
        }
        notation
    }
}
