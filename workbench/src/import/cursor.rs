//! Walks the text of a language with braces and `//` comments, as BSPL and Scribble are.

use anml_syntax::lines::is_line_end;
use anml_syntax::tree::Name;
use anml_syntax::{Diagnostic, FileId, Sources, Span, normalise};

/// What differs between the languages.
#[derive(Clone, Copy)]
pub(super) struct Dialect {
    /// What a word may hold beside letters, digits and `_`.
    pub(super) word_signs: &'static str,
    pub(super) line_comments: &'static [&'static str],
}

#[derive(Clone)]
pub(super) struct Cursor<'a> {
    file: FileId,
    text: &'a str,
    dialect: Dialect,
    /// Where the next token starts.
    at: usize,
    /// Where the last one ended.
    end: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(sources: &'a Sources, file: FileId, dialect: Dialect) -> Self {
        let mut cursor = Self { file, text: &sources.get(file).text, dialect, at: 0, end: 0 };
        cursor.advance(0);
        cursor
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// A `/*` that nothing closes is left as the next token, where it is an error.
    fn advance(&mut self, length: usize) {
        self.end = self.at + length;
        let mut rest: &str = &self.text[self.end..];
        loop {
            rest =
                rest.trim_start_matches(|c: char| c.is_whitespace() || matches!(c, '\u{200B}' | '\u{FEFF}'));
            rest = match rest.strip_prefix("/*").and_then(|inside| inside.split_once("*/")) {
                Some((_, after)) => after,
                None if self.dialect.line_comments.iter().any(|sign| rest.starts_with(sign)) => {
                    rest.trim_start_matches(|c: char| !is_line_end(c))
                }
                None => break,
            };
        }
        self.at = self.text.len() - rest.len();
    }

    pub(super) fn is_at_end(&self) -> bool {
        self.rest().is_empty()
    }

    /// Returns the word that comes next, which is empty if something else does.
    pub(super) fn peek(&self) -> &'a str {
        let rest: &str = self.rest();
        let is_in_word = |&(at, c): &(usize, char)| {
            (unicode_ident::is_xid_continue(c) || self.dialect.word_signs.contains(c))
                && !rest[at..].starts_with("->")
        };
        &rest[..rest.char_indices().find(|it| !is_in_word(it)).map_or(rest.len(), |(at, _)| at)]
    }

    /// Tells whether this word or sign comes next.
    pub(super) fn sees(&self, token: &str) -> bool {
        let word: &str = self.peek();
        if word.is_empty() { self.rest().starts_with(token) } else { word == token }
    }

    pub(super) fn eat(&mut self, token: &str) -> bool {
        self.sees(token).then(|| self.advance(token.len())).is_some()
    }

    /// `form` shows how the whole construct is written.
    pub(super) fn expect(&mut self, token: &str, form: &str) -> Result<(), Diagnostic> {
        if self.eat(token) { Ok(()) } else { Err(self.unexpected(&format!("`{token}`"), form)) }
    }

    pub(super) fn word(&mut self, what: &str, form: &str) -> Result<Name, Diagnostic> {
        let (word, span): (&str, Span) = (self.peek(), self.place());
        if word.is_empty() {
            return Err(self.unexpected(what, form));
        }
        self.advance(word.len());
        Ok(Name { text: normalise(word).into(), span })
    }

    /// Passes over a text in double quotes.
    pub(super) fn skip_quoted(&mut self, form: &str) -> Result<(), Diagnostic> {
        let line: &str = self.rest().split(is_line_end).next().unwrap_or_default();
        let inside: Option<usize> = line.strip_prefix('"').and_then(|inside| inside.find('"'));
        inside.map(|length| self.advance(length + 2)).ok_or_else(|| self.unexpected("a text in `\"`", form))
    }

    /// Passes over one word or one character.
    pub(super) fn skip(&mut self) {
        self.advance(self.place().range().len());
    }

    /// Reads one item or more, with commas between them.
    pub(super) fn list<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T, Diagnostic>,
    ) -> Result<Vec<T>, Diagnostic> {
        let mut items: Vec<T> = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Tells whether the next token is on the line of the last.
    pub(super) fn is_on_same_line(&self) -> bool {
        !self.text[self.end..self.at].contains(is_line_end)
    }

    /// Returns the place of the next token.
    pub(super) fn place(&self) -> Span {
        let length: usize = self.peek().len().max(self.rest().chars().next().map_or(0, char::len_utf8));
        Span::new(self.file, self.at..self.at + length)
    }

    /// Returns the place from `first` to the last token.
    pub(super) fn since(&self, first: Span) -> Span {
        Span::new(self.file, first.range().start..self.end)
    }

    pub(super) fn unexpected(&self, expected: &str, form: &str) -> Diagnostic {
        let help: String = format!("write it as `{form}`");
        if self.rest().starts_with("/*") {
            return Diagnostic::new(self.place(), "this comment never ends", "close it with `*/`");
        } else if self.is_at_end() {
            let end = Span::new(self.file, self.end..self.end);
            return Diagnostic::new(end, format!("expected {expected}, but the file ends"), help);
        }
        let found: &str = &self.text[self.place().range()];
        Diagnostic::new(self.place(), format!("expected {expected}, but found `{found}`"), help)
    }
}
