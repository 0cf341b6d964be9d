//! Runs the grammar on lexemes.

use crate::builder::Builder;
use crate::grammar::TextParser;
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
    let formula = run_grammar(Token::StartOfFormula, lexemes, &mut builder)?;
    Ok(formula.expect("the grammar gives a formula after `StartOfFormula`"))
}

/// Parses a theory or a formula, as `start` says. A theory's declarations go to the builder.
pub(crate) fn run_grammar(
    start: Token,
    lexemes: &[Lexeme],
    builder: &mut Builder<'_>,
) -> Result<Option<ExprId>, Diagnostic> {
    let Builder { file, text, .. } = *builder;
    let tokens = [Ok((0, start, 0))].into_iter().chain(token_stream(file, text, lexemes));
    TextParser::new().parse(builder, tokens).map_err(|failure| {
        diagnose(failure, file, text, builder.unparsed(lexemes), start == Token::StartOfTheory)
    })
}

/// Feeds lexemes to the grammar. Parentheses make no node, so their nesting is limited here.
fn token_stream(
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
