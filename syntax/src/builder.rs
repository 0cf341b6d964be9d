//! Builds the tree as the grammar recognises its parts.

use std::ops::Range;

use crate::lexer::Lexeme;
use crate::lexer::code;
use crate::names::normalise;
use crate::source::{Diagnostic, FileId, Span};
use crate::tree::{
    Binder, Block, Comparison, Declaration, DeclarationKind, Expr, ExprId, Heading, Name, Operator,
    Quantifier, Sees, Tree,
};

/// The grammar's actions add their expressions and declarations through this.
pub struct Builder<'a> {
    pub(crate) file: FileId,
    pub(crate) text: &'a str,
    tree: &'a mut Tree,
    pub(crate) declarations: Vec<Declaration>,
}

impl<'a> Builder<'a> {
    pub(crate) fn new(file: FileId, text: &'a str, tree: &'a mut Tree) -> Self {
        Self { file, text, tree, declarations: Vec::new() }
    }

    /// Skips the lexemes of the declarations that are complete.
    pub(crate) fn unparsed<'l>(&self, lexemes: &'l [Lexeme]) -> &'l [Lexeme] {
        let end = self.declarations.last().map_or(0, |last| last.span.range().end);
        &lexemes[lexemes.partition_point(|lexeme| lexeme.range.start < end)..]
    }

    pub(crate) fn add(&mut self, expr: Expr, range: Range<usize>) -> Result<ExprId, Diagnostic> {
        self.tree.add(expr, Span::new(self.file, range))
    }

    pub(crate) fn span(&self, range: Range<usize>) -> Span {
        Span::new(self.file, range)
    }

    pub(crate) fn declare(
        &mut self,
        kind: DeclarationKind,
        heading: Heading,
        is_local: bool,
        range: Range<usize>,
    ) {
        self.declarations.push(Declaration {
            span: Span::new(self.file, range),
            is_local,
            kind,
            heading: Box::new(heading),
            script: None,
        });
    }

    /// The last lines of a block are declarations of their own, if they are settings that do not speak of it.
    pub(crate) fn declare_block(&mut self, mut block: Block, is_local: bool, mut range: Range<usize>) {
        let mut loose: Vec<(DeclarationKind, Span)> = Vec::new();
        let own: Vec<&Name> = block.variables.iter().map(|it| &it.family.name).chain(&block.member).collect();
        while let Some(last) = block.settings.pop_if(|(setting, span)| {
            let rest: &str = &self.text[span.range().end..range.end];
            code(rest).is_none() && !self.mentions(setting, &own)
        }) {
            range.end = range.start + code(&self.text[range.start..last.1.range().start]).map_or(0, str::len);
            loose.push(last);
        }
        self.declare(DeclarationKind::Agent(block), Heading::default(), is_local, range);
        for (kind, span) in loose.into_iter().rev() {
            self.declare(kind, Heading::default(), false, span.range());
        }
    }

    fn mentions(&self, setting: &DeclarationKind, names: &[&Name]) -> bool {
        let mut pending: Vec<ExprId> = match setting {
            DeclarationKind::Initially(effect) => vec![*effect],
            DeclarationKind::Sees(Sees { agents, seen, .. }) => [&[*agents], &seen[..]].concat(),
            _ => Vec::new(),
        };
        while let Some(expr) = pending.pop().map(|id| self.tree.expr(id)) {
            if matches!(expr, Expr::Name(used, _) if names.iter().any(|name| name.text == used.text)) {
                return true;
            }
            pending.extend(expr.children());
        }
        false
    }

    /// Builds `count(i in G: A)`. The grammar cannot tell its binder from a comparison.
    pub(crate) fn count(&self, name: &Name, binder: ExprId, body: ExprId) -> Result<Expr, Diagnostic> {
        if &*name.text == "count"
            && let Expr::Binary(Operator::Compare(Comparison::In), member, domain) = *self.tree.expr(binder)
            && let Expr::Name(member, arguments) = self.tree.expr(member)
            && arguments.is_empty()
        {
            let binder = Binder { names: vec![member.clone()], over_subsets: false, domain };
            return Ok(Expr::Quantified(Quantifier::Count, vec![binder], body));
        }
        let message = "a `:` follows this argument, as it may only in a count";
        Err(Diagnostic::new(self.tree.span(binder), message, "write `count(i in G: A)`, with one binder"))
    }

    pub(crate) fn name(&self, range: Range<usize>) -> Name {
        Name { text: normalise(&self.text[range.clone()]).into(), span: Span::new(self.file, range) }
    }

    /// A file name keeps its bytes, since the file system may tell normal forms apart.
    pub(crate) fn quoted(&self, range: Range<usize>) -> Name {
        Name { text: self.text[range.start + 1..range.end - 1].into(), span: Span::new(self.file, range) }
    }

    pub(crate) fn number(&self, range: Range<usize>) -> Result<i64, Diagnostic> {
        self.text[range.clone()].parse().map_err(|_| {
            Diagnostic::new(
                Span::new(self.file, range),
                "this number is too large",
                format!("the largest is {}", i64::MAX),
            )
        })
    }
}
