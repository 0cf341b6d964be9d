//! What a prompt needs to know of a text before it is parsed.

use crate::lexer::{InnerWord, Lexeme, Token, ends_operand, lex, nesting};
pub use crate::lexer::{code, keywords};
pub use crate::lines::on_one_line;
use crate::names::normalise;
use crate::parser::{ends_parameters, opens_parameters};

/// Tells whether a bracket is open, or the text ends in an operator.
pub fn is_unfinished(text: &str) -> bool {
    let lexemes = lex(text);
    let awaits_operand = |last: &Lexeme| {
        let is_hopeless =
            matches!(last.token, Token::Stray | Token::Reserved | Token::Dot | Token::Semicolon);
        matches!(last.token, Token::Requires | Token::Ensures)
            || !ends_operand(last.token) && last.token != Token::Text && !is_hopeless
    };
    lexemes.iter().map(|lexeme| nesting(lexeme.token)).sum::<i64>() > 0
        || lexemes.last().is_some_and(awaits_operand)
}

/// Tells whether a line can only be the rest of the one before it.
pub fn is_continuation(line: &str) -> bool {
    match &lex(line)[..] {
        [first, second, ..] if &line[first.range.clone()] == "by" => second.token == Token::LeftBrace,
        [first, _, ..] if InnerWord::of(&line[first.range.clone()]).is_some() => {
            line.starts_with(char::is_whitespace)
        }
        [first, ..] => matches!(
            first.token,
            Token::And
                | Token::Or
                | Token::Implies
                | Token::Iff
                | Token::Comma
                | Token::Requires
                | Token::Ensures
        ),
        [] => false,
    }
}

/// Splits a text after its first word, unless an operator makes that word the start of a formula.
pub fn leading_word(text: &str) -> Option<(&str, &str)> {
    let lexemes = lex(text);
    let first = lexemes.first().filter(|first| matches!(first.token, Token::Name | Token::Keyword(_)))?;
    let is_operand = lexemes.get(1).is_some_and(|next| {
        matches!(next.token, Token::And | Token::Or | Token::Implies | Token::Iff | Token::Included)
    });
    (!is_operand).then(|| (&text[first.range.clone()], &text[first.range.end..]))
}

/// Finds the `NAME` of a text that starts `NAME:`, perhaps with parameters, `for every` or `without` before the colon.
pub fn label(text: &str) -> Option<String> {
    let lexemes = lex(text);
    let (name, rest) = lexemes.split_first()?;
    (opens_parameters(text, rest) || ends_parameters(text, rest.first()?))
        .then(|| normalise(&text[name.range.clone()]))
}

/// Finds the name that a cursor at byte `offset` is in, or just after.
pub fn name_at(text: &str, offset: usize) -> Option<String> {
    let is_under = |lexeme: &&Lexeme| {
        matches!(lexeme.token, Token::Name | Token::Number | Token::Keyword(_))
            && (lexeme.range.start..=lexeme.range.end).contains(&offset)
    };
    lex(text).iter().rfind(is_under).map(|lexeme| normalise(&text[lexeme.range.clone()]))
}
