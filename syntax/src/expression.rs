//! Runs the grammar on one expression.

use crate::builder::Builder;
use crate::grammar::FormulaParser;
use crate::lexer::{BlockWord, Lexeme, Token, lex};
use crate::source::{Diagnostic, FileId, MAX_NESTING, Sources, Span};
use crate::syntax_error::diagnose;
use crate::tree::{ExprId, Tree};

/// Parses a text that is one formula.
pub fn parse_formula(sources: &Sources, file: FileId, tree: &mut Tree) -> Result<ExprId, Diagnostic> {
    let text = &sources.get(file).text;
    parse_expression(file, text, &lex(text), tree)
}

pub(crate) fn parse_expression(
    file: FileId,
    text: &str,
    lexemes: &[Lexeme],
    tree: &mut Tree,
) -> Result<ExprId, Diagnostic> {
    let mut builder = Builder::new(file, text, tree);
    FormulaParser::new()
        .parse(&mut builder, token_stream(file, text, lexemes))
        .map_err(|failure| diagnose(failure, file, text, lexemes, false))
}

/// Feeds lexemes to the grammar. Parentheses make no node, so their nesting is limited here.
pub(crate) fn token_stream(
    file: FileId,
    text: &str,
    lexemes: &[Lexeme],
) -> impl Iterator<Item = Result<(usize, Token, usize), Diagnostic>> {
    let mut open: u32 = 0;
    lexemes.iter().map(move |Lexeme { token, range }| {
        match token {
            Token::LeftParen => open += 1,
            Token::RightParen => open = open.saturating_sub(1),
            _ => {}
        }
        if open > MAX_NESTING {
            return Err(Diagnostic::too_deep(Span::new(file, range.clone())));
        }
        let word = BlockWord::of(&text[range.clone()]);
        Ok((range.start, word.map_or(*token, Token::BlockWord), range.end))
    })
}
