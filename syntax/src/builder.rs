//! Builds the tree as the grammar recognises its parts.

use std::ops::Range;

use crate::lexer::Lexeme;
use crate::names::normalise;
use crate::source::{Diagnostic, FileId, Span};
use crate::tree::{Declaration, DeclarationKind, Expr, ExprId, Heading, Name, Tree};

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
