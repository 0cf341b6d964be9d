//! Reads the formulas of a proof script, and looks up what it cites.
//!
//! A cited theorem is read only then, and is never taken on trust: the script proves it again.

use anml_kernel::{Formula, deep};
use anml_syntax::script::{self as written, Verb};
use anml_syntax::tree::{
    Declaration, DeclarationKind, Expr, ExprId, Name, Operator, Parameter, Quantifier, Statement,
};
use anml_syntax::{Diagnostic, FileId, Source, Span};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::acts::Sort;
use super::expand::{Binding, Closure, Env};
use super::formula::Mentions;
use super::names::Position;
use super::{Elaborated, Elaborator, fail};
use crate::script::{Citation, Cited, Operand, Script, Site, Tactic};
use crate::theory::{Claim, Goal};

/// How many of the latest theorems `simp` and `hint` draw on unasked.
const MAX_AT_HAND: usize = 50;

#[derive(Default)]
pub(super) struct Citable<'t> {
    /// The claims of the imports, whose names are not bound yet.
    pub(super) imported: &'t [Declaration],
    /// The claims and laws with each label, those of imports first.
    labelled: IndexMap<&'t str, Vec<&'t Declaration>>,
    cited: FxHashMap<Span, Cited>,
    pub(super) lemmas: Vec<Claim>,
    /// While an imported theorem is read, the file whose names stand in for its `local` ones.
    pub(super) citer: Option<FileId>,
}

impl<'t> Elaborator<'t> {
    /// Makes the labels of `declarations` known to scripts.
    pub(super) fn index_labels(&mut self, declarations: &[&'t Declaration]) {
        for declaration in self.citable.imported.iter().chain(declarations.iter().copied()) {
            if let DeclarationKind::Statement(
                Statement::Axiom | Statement::Theorem | Statement::Nontheorem,
                Some(label),
                _,
            )
            | DeclarationKind::Schema { label, .. } = &declaration.kind
            {
                self.citable.labelled.entry(&label.text).or_default().push(declaration);
            }
        }
    }

    pub(super) fn labels(&self) -> impl Iterator<Item = &'t str> {
        self.citable.labelled.keys().copied()
    }

    pub(super) fn script(&mut self, theorem: &'t Declaration) -> Option<Script> {
        let script: &'t written::Script = theorem.script.as_ref()?;
        let names_coherence: bool = self.names_coherence;
        let tactics: Vec<Option<Tactic>> = script
            .tactics
            .iter()
            .map(|tactic| self.attempt(|this| this.tactic(tactic, theorem.span)))
            .collect();
        self.cautions.clear();
        self.names_coherence = names_coherence;
        let end: usize = script.span.range().end;
        let end: Site = self.site(Span::new(script.span.file, end - 1..end));
        Some(Script { tactics: tactics.into_iter().collect::<Option<_>>()?, span: script.span, end })
    }

    fn site(&self, span: Span) -> Site {
        let source: &Source = self.sources.get(span.file);
        let before: &str = &source.text[source.line_range(self.sources.line(span)).start..span.range().start];
        let place: String = format!("{}:{}", self.sources.place(span), before.chars().count() + 1);
        Site { span, place, text: self.sources.one_line(span) }
    }

    fn tactic(&mut self, tactic: &'t written::Tactic, owner: Span) -> Elaborated<Tactic> {
        let word: Option<String> = match tactic.formula.map(|id| self.tree.expr(id)) {
            Some(Expr::Name(name, arguments)) if arguments.is_empty() => Some(name.text.to_string()),
            Some(Expr::Number(number)) => Some(number.to_string()),
            _ => None,
        };
        let errors: usize = self.errors.len();
        let formula: Option<Operand> = match tactic.formula.map(|id| self.operand(id)).transpose() {
            Err(_) if word.is_some() && tactic.verb != Verb::Have && !self.is_exhausted() => {
                self.errors.truncate(errors);
                None
            }
            other => other?,
        };
        let citations: Elaborated<Vec<Citation>> =
            tactic.citations.iter().map(|citation| self.citation(citation, tactic.verb, owner)).collect();
        Ok(Tactic {
            site: self.site(tactic.span),
            verb: tactic.verb,
            word,
            formula,
            citations: citations?,
            at_hand: self.at_hand(tactic.verb, owner),
            place: tactic.place.as_ref().map(|place| place.text.to_string()),
            names: tactic.names.iter().map(|name| name.text.to_string()).collect(),
            is_reversed: tactic.is_reversed,
        })
    }

    fn operand(&mut self, id: ExprId) -> Elaborated<Operand> {
        self.bind_names(id, Position::Formula, [])?;
        let (formula, mentions): (Formula, Mentions) = self.formula_with_mentions(Closure::closed(id))?;
        let in_protocol: Option<Formula> = match (mentions.protocol, mentions.outside_protocol()) {
            (_, None) => self.compiled.is_some().then(|| self.lower(formula)),
            (None, Some(_)) => None,
            (Some(_), Some(_)) => match self.goal(id)? {
                Goal::Reachable(mixed) => Some(mixed),
                _ => None,
            },
        };
        Ok(Operand { in_theory: mentions.protocol.is_none().then_some(formula), in_protocol })
    }

    fn citation(&mut self, citation: &'t written::Citation, verb: Verb, owner: Span) -> Elaborated<Citation> {
        let name: &Name = &citation.name;
        let namesakes: &[&'t Declaration] = self
            .citable
            .labelled
            .get(&*name.text)
            .filter(|_| verb != Verb::Unfold)
            .map_or(&[], Vec::as_slice);
        let is_citable = |declaration: &&'t Declaration| match declaration.kind {
            DeclarationKind::Statement(Statement::Theorem | Statement::Nontheorem, ..) => {
                match declaration.span.file {
                    file if file == owner.file => declaration.span < owner,
                    file => self.names.imports(owner.file, file),
                }
            }
            _ => true,
        };
        let found: Option<&'t Declaration> = namesakes.iter().copied().rfind(is_citable);
        let unusable = |reason: &str| Cited::Unusable(format!("`{}` {reason}", name.text));
        let cited: Cited = match (found, found.map(|found| &found.kind), &citation.arguments[..]) {
            (_, Some(DeclarationKind::Schema { parameters, body, .. }), arguments @ [_, ..]) => {
                Cited::Instance(self.schema_instance(name, parameters, *body, arguments)?)
            }
            (_, Some(DeclarationKind::Schema { parameters, .. }), []) => {
                Cited::Schema(form(name, parameters))
            }
            (Some(_), _, [first, ..]) => {
                let help: String = format!("only a schema has arguments: write just `{}`", name.text);
                return fail(self.tree.span(*first), format!("`{}` is no schema", name.text), help);
            }
            (Some(theorem), Some(DeclarationKind::Statement(Statement::Theorem, ..)), _) => {
                self.lemma(theorem, owner.file)
            }
            (_, Some(DeclarationKind::Statement(Statement::Nontheorem, ..)), _) => {
                unusable("is a nontheorem")
            }
            (None, ..) if !namesakes.is_empty() => unusable("is not proved before this theorem"),
            _ => Cited::Laws,
        };
        Ok(Citation { name: name.text.to_string(), cited })
    }

    fn schema_instance(
        &mut self,
        name: &Name,
        parameters: &[Parameter],
        body: ExprId,
        arguments: &[ExprId],
    ) -> Elaborated<Formula> {
        if arguments.len() != parameters.len() {
            let help: String =
                format!("write `{}`, or just `{}` to have them found", form(name, parameters), name.text);
            return fail(
                name.span,
                format!("`{}` takes {} arguments, but has {}", name.text, parameters.len(), arguments.len()),
                help,
            );
        }
        let mut bindings: Vec<Binding> = Vec::new();
        for (parameter, &argument) in parameters.iter().zip(arguments) {
            let sort: Sort = Sort::of(parameter)?;
            self.bind_names(argument, sort.position(), [])?;
            let value: anml_kernel::Argument = self.argument(sort, Closure::closed(argument))?;
            bindings.push(self.binding(value, sort));
        }
        let env: Env = bindings.into_iter().fold(None, |env, binding| self.bind(binding, env));
        self.formula(Closure { id: body, env })
    }

    fn lemma(&mut self, theorem: &'t Declaration, citer: FileId) -> Cited {
        let DeclarationKind::Statement(_, Some(label), body) = &theorem.kind else { return Cited::Laws };
        if let Some(known) = self.citable.cited.get(&theorem.span) {
            return known.clone();
        }
        let (errors, outer): (usize, Option<FileId>) = (self.errors.len(), self.citable.citer);
        self.citable.citer = outer.or(Some(citer));
        let is_bound: bool = theorem.span.file == citer && outer.is_none()
            || self.bind_names(*body, Position::Formula, []).is_ok();
        let claim: Option<Claim> =
            is_bound.then(|| self.claim(label.text.to_string(), true, *body)).flatten();
        let claim: Option<Claim> =
            claim.map(|claim| Claim { script: deep(|| self.script(theorem)), ..claim });
        self.citable.citer = outer;
        let fault: Option<Diagnostic> =
            if self.is_exhausted() { None } else { self.errors.drain(errors..).next() };
        let cited: Cited = match (claim, fault) {
            (Some(claim), None) => {
                self.citable.lemmas.push(claim);
                Cited::Theorem(self.citable.lemmas.len() - 1)
            }
            (_, fault) => Cited::Unusable(format!(
                "`{}` cannot be read here{}",
                label.text,
                fault.map_or(String::new(), |fault| format!(
                    ": at {}, {}",
                    self.sources.place(fault.span),
                    fault.message
                ))
            )),
        };
        self.citable.cited.insert(theorem.span, cited.clone());
        cited
    }

    fn at_hand(&mut self, verb: Verb, owner: Span) -> Vec<Citation> {
        if !matches!(verb, Verb::Simp | Verb::Hint) {
            return Vec::new();
        }
        let wanted = |(&name, &declaration): (&&'t str, &&'t Declaration)| match declaration.kind {
            DeclarationKind::Statement(Statement::Theorem, _, body)
                if declaration.span.file == owner.file && declaration.span < owner =>
            {
                (verb == Verb::Hint || self.is_equivalence(body)).then_some((name, declaration))
            }
            _ => None,
        };
        let latest = self.citable.labelled.iter().rev().filter_map(|(name, all)| Some((name, all.last()?)));
        let theorems: Vec<(&str, &'t Declaration)> = latest.filter_map(wanted).take(MAX_AT_HAND).collect();
        let citation = |(name, theorem): (&str, &'t Declaration)| Citation {
            name: name.to_owned(),
            cited: self.lemma(theorem, owner.file),
        };
        theorems.into_iter().rev().map(citation).collect()
    }

    fn is_equivalence(&self, mut id: ExprId) -> bool {
        while let &Expr::Quantified(Quantifier::Forall, _, body) = self.tree.expr(id) {
            id = body;
        }
        matches!(self.tree.expr(id), Expr::Binary(Operator::Iff, ..))
    }
}

/// A schema's name with those of its parameters.
fn form(name: &Name, parameters: &[Parameter]) -> String {
    let names: Vec<&str> = parameters.iter().map(|parameter| &*parameter.name.text).collect();
    format!("{}({})", name.text, names.join(", "))
}
