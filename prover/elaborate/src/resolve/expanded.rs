//! The text of an act's clause, with the FPs and REs that it cites written out. A comparison of tables may
//! take two complete texts that are equal for one clause.

use anml_kernel::deep;
use anml_syntax::Span;
use anml_syntax::lines::split_lines;
use anml_syntax::tree::{self, Expr, ExprId};

use crate::names::builtin::Builtin;
use crate::names::scope::{Meaning, Reference, Scope};
use crate::names::table::Thing;
use crate::typed::expressions::Clause;

/// Once so much has been written, nothing more is expanded. An FP may cite itself, or double at each step.
const MAX_BYTES: usize = 200_000;

/// Which definitions are written out too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Definitions {
    All,
    ThoseThatCite,
}

pub(super) struct Expanded {
    pub(super) text: String,
    /// No FP or RE is left in it, and it was not cut short.
    pub(super) is_complete: bool,
}

pub(super) fn expanded(
    scope: &Scope<'_>,
    act: &tree::Act,
    clause: Clause,
    definitions: Definitions,
) -> Expanded {
    let names = act.performer.iter().chain(act.parameters.iter().map(|parameter| &parameter.name));
    let values: Vec<Text> = names.map(|name| Text::tight(name.text.to_string())).collect();
    let mut expander = Expander { scope, definitions, written: 0, citations: 0, has_citation_left: false };
    let text: String =
        expander.clause(act, clause, values).text.split_whitespace().collect::<Vec<&str>>().join(" ");
    Expanded { text, is_complete: !expander.has_citation_left && expander.written <= MAX_BYTES }
}

#[derive(Clone)]
struct Text {
    text: String,
    /// It needs no parentheses as an operand.
    is_tight: bool,
    /// It was written where it stands, with any parentheses that it needs.
    is_in_place: bool,
}

impl Text {
    fn tight(text: String) -> Self {
        Self { text, is_tight: true, is_in_place: true }
    }
}

struct Expander<'a, 't> {
    scope: &'a Scope<'t>,
    definitions: Definitions,
    written: usize,
    citations: usize,
    has_citation_left: bool,
}

impl Expander<'_, '_> {
    fn clause(&mut self, act: &tree::Act, clause: Clause, mut values: Vec<Text>) -> Text {
        let body: Option<ExprId> = if clause == Clause::Precondition { act.requires } else { act.ensures };
        body.map_or_else(|| Text::tight("true".to_owned()), |body| self.text(body, &mut values))
    }

    /// `values` are the texts of the variables in scope.
    fn text(&mut self, id: ExprId, values: &mut Vec<Text>) -> Text {
        let text: Text = deep(|| match self.replaced(id, values) {
            Some(text) => Text { is_in_place: false, ..text },
            None => self.spliced(id, values),
        });
        self.written += text.text.len();
        text
    }

    fn all(&mut self, ids: impl IntoIterator<Item = ExprId>, values: &mut Vec<Text>) -> Vec<Text> {
        ids.into_iter().map(|id| self.text(id, values)).collect()
    }

    /// What a variable, a definition or a citation stands for.
    fn replaced(&mut self, id: ExprId, values: &mut Vec<Text>) -> Option<Text> {
        let scope = self.scope;
        let Expr::Name(_, arguments) = scope.tree.expr(id) else { return None };
        match *scope.references.get(&id)? {
            _ if self.written > MAX_BYTES => None,
            Reference::Bound(depth) if arguments.is_empty() => Some(values[values.len() - 1 - depth].clone()),
            Reference::Global(Meaning { thing: Some(Thing::Macro(definition)), .. }) => {
                let (mut given, citations) = (self.all(arguments.iter().copied(), values), self.citations);
                if given.len() != scope.macros[definition.0].parameters.len() {
                    return None;
                }
                let text: Text = self.text(scope.macros[definition.0].body, &mut given);
                (self.definitions == Definitions::All || self.citations > citations).then_some(text)
            }
            Reference::Global(Meaning { thing: None, builtin: Some(Builtin::Clause(clause)), .. }) => {
                let cited: ExprId = *arguments.first()?;
                let Reference::Global(Meaning { action, .. }) = *scope.references.get(&cited)? else {
                    return None;
                };
                let mut given: Vec<Text> = self.all(scope.tree.expr(cited).children(), values);
                let is_performed = matches!(scope.tree.expr(cited), Expr::Performed { .. });
                let act: &tree::Act =
                    scope.acts[scope.symbols.act(action?, given.len() - usize::from(is_performed))?.0];
                match (is_performed, &act.performer) {
                    (true, None) => drop(given.remove(0)),
                    (false, Some(_)) => return None,
                    _ => {}
                }
                // A message to a group has the clause of each member, which no one text says.
                if act.is_message && !self.is_one_agent(scope.tree.expr(cited).children().nth(1)?) {
                    return None;
                }
                self.citations += 1;
                self.written += act.name.text.len();
                Some(self.clause(act, clause, given))
            }
            _ => None,
        }
    }

    fn is_one_agent(&self, id: ExprId) -> bool {
        matches!(
            self.scope.references.get(&id),
            Some(Reference::Bound(_) | Reference::Global(Meaning { thing: Some(Thing::Agent(_)), .. }))
        )
    }

    /// The expression as it is written, around the texts of its operands.
    fn spliced(&mut self, id: ExprId, values: &mut Vec<Text>) -> Text {
        let (scope, outer) = (self.scope, values.len());
        let (expr, span): (&Expr, Span) = (scope.tree.expr(id), scope.tree.span(id));
        self.has_citation_left |= matches!(
            scope.references.get(&id),
            Some(Reference::Global(Meaning { thing: None, builtin: Some(Builtin::Clause(_)), .. }))
        );
        let mut parts: Vec<(Span, Text)> = Vec::new();
        if let (Expr::Name(name, _) | Expr::Performed { action: name, .. }, Some(Reference::Bound(depth))) =
            (expr, scope.references.get(&id))
        {
            parts.push((name.span, values[outer - 1 - depth].clone()));
        }
        let mut binders = if let Expr::Quantified(_, binders, _) = expr { &binders[..] } else { &[] }.iter();
        for child in expr.children() {
            parts.push((scope.tree.span(child), self.text(child, values)));
            let names = binders.next().into_iter().flat_map(|binder| &binder.names);
            values.extend(names.map(|name| Text::tight(name.text.to_string())));
        }
        values.truncate(outer);
        parts.sort_by_key(|part| part.0);
        let source: &str = &scope.sources.get(span.file).text;
        let (mut text, mut copied): (String, usize) = (String::new(), span.range().start);
        for (place, part) in parts {
            text += &without_comments(&source[copied..place.range().start]);
            copied = place.range().end;
            let needs_parentheses = !part.is_tight && !part.is_in_place;
            let is_enclosed = text.trim_end().ends_with(['(', ','])
                && source[copied..].trim_start().starts_with([')', ',']);
            text += &if needs_parentheses && !is_enclosed { format!("({})", part.text) } else { part.text };
        }
        text += &without_comments(&source[copied..span.range().end]);
        let is_loose = matches!(expr, Expr::And(_) | Expr::Or(_) | Expr::Binary(..) | Expr::Quantified(..));
        Text { text, is_tight: !is_loose, is_in_place: true }
    }
}

fn without_comments(gap: &str) -> String {
    let code: Vec<&str> = split_lines(gap).map(|line| line.split('#').next().unwrap_or_default()).collect();
    code.join(" ")
}
