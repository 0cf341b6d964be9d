//! Runs the grammar on lexemes.

use crate::builder::Builder;
use crate::grammar::TextParser;
use crate::lexer::{InnerWord, Keyword, Lexeme, Token, is_label, lex};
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
    lexemes.iter().enumerate().map(move |(at, Lexeme { token, range })| {
        match token {
            Token::LeftParen => open += 1,
            Token::RightParen => open = open.saturating_sub(1),
            _ => {}
        }
        if open > MAX_NESTING {
            return Err(Diagnostic::too_deep(Span::new(file, range.clone())));
        }
        if ends_in_label(&lexemes[..at]) && opens_parameters(text, &lexemes[at..]) {
            return Ok((range.start, Token::Parameters, range.end));
        }
        let word = InnerWord::of(&text[range.clone()]);
        Ok((range.start, word.map_or(*token, Token::InnerWord), range.end))
    })
}

fn ends_in_label(lexemes: &[Lexeme]) -> bool {
    matches!(
        lexemes,
        [.., Lexeme { token: Token::Keyword(Keyword::Theorem | Keyword::Nontheorem), .. }, label] if is_label(label.token)
    )
}

/// Tells whether what follows a claim's label starts with its parameters. One token of lookahead cannot tell
/// `theorem t(i): A` from the claim `theorem t(i)`.
pub(crate) fn opens_parameters(text: &str, lexemes: &[Lexeme]) -> bool {
    let [Lexeme { token: Token::LeftParen, .. }, rest @ ..] = lexemes else { return false };
    let is_in_list =
        |lexeme: &&Lexeme| is_label(lexeme.token) || matches!(lexeme.token, Token::Colon | Token::Comma);
    match &rest[rest.iter().take_while(is_in_list).count()..] {
        [Lexeme { token: Token::RightParen, .. }, next, ..] => ends_parameters(text, next),
        _ => false,
    }
}

pub(crate) fn ends_parameters(text: &str, next: &Lexeme) -> bool {
    next.token == Token::Colon
        || matches!(InnerWord::of(&text[next.range.clone()]), Some(InnerWord::For | InnerWord::Without))
}
