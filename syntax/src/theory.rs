//! Runs the grammar on a theory. After an error it resumes at the next declaration.

use crate::builder::Builder;
use crate::lexer::{Lexeme, Token, lex, opens_line_with_keyword, starts_line};
use crate::parser::run_grammar;
use crate::script::ScriptParser;
use crate::source::{Diagnostic, FileId, Sources};
use crate::tree::{Declaration, Tree};

/// Past this many syntax errors the file is probably no theory at all.
const MAX_ERRORS: usize = 20;

#[derive(Debug, Default)]
pub struct Parsed {
    pub declarations: Vec<Declaration>,
    pub errors: Vec<Diagnostic>,
    /// A declaration of names was skipped after an error, so errors about names would mislead.
    pub lost_names: bool,
}

pub fn parse_theory(sources: &Sources, file: FileId, tree: &mut Tree) -> Parsed {
    let text = &sources.get(file).text;
    let mut lexemes = lex(text);
    let mut parsed = Parsed::default();
    let scripts = ScriptParser { file, text, tree }.extract(&mut lexemes, &mut parsed.errors);
    let mut builder = Builder::new(file, text, tree);
    let mut rest = lexemes.as_slice();
    while let Err(error) = run_grammar(Token::StartOfTheory, rest, &mut builder) {
        let broken = builder.unparsed(rest);
        let next = (1..broken.len())
            .find(|&at| {
                broken[at].range.start >= error.span.range().start
                    && opens_line_with_keyword(text, broken, at)
            })
            .unwrap_or(broken.len());
        let declares_names =
            |lexeme: &Lexeme| matches!(lexeme.token, Token::Keyword(word) if word.declares_names());
        let hides_a_declaration =
            |at: usize| starts_line(text, broken, at) && broken[at].token == Token::Name;
        parsed.lost_names |= broken[..next].iter().any(declares_names) || (0..next).any(hides_a_declaration);
        parsed.errors.push(error);
        rest = &broken[next..];
        if parsed.errors.len() >= MAX_ERRORS {
            parsed.lost_names = true;
            break;
        }
    }
    scripts.attach(&mut builder.declarations, &mut parsed.errors);
    Parsed { declarations: builder.declarations, ..parsed }
}
