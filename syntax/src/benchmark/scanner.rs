//! Cuts a benchmark file into words and marks. Each format says for itself what they mean.

use std::ops::Range;

use logos::{Lexer, Logos};

use crate::lines::is_line_end;
use crate::source::{FileId, Source, Sources, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Logos)]
#[logos(skip r"[\s\u{FEFF}]+")]
pub(super) enum Lexeme {
    #[regex(r"[\p{XID_Start}_]\p{XID_Continue}*")]
    Word,
    #[regex("[0-9]+")]
    Number,
    #[regex(r"\[[ \t\r\n]*[A-Za-z0-9_]*[ \t\r\n]*\]")]
    Box,
    #[regex(r"<[ \t\r\n]*[A-Za-z0-9_]*[ \t\r\n]*>")]
    Diamond,
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[regex(r"[-~!&^|+{}.,;:@%$]|--?>|<--?>|<-|<=>?|=>|/[/*]|\[-")]
    Mark,
    Stray,
    End,
}

#[derive(Clone)]
pub(super) struct Scanner<'a> {
    file: FileId,
    pub(super) source: &'a Source,
    lexer: Lexer<'a, Lexeme>,
    /// The present token is here. It is the lexer's last lexeme, or a part of that.
    range: Range<usize>,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(sources: &'a Sources, file: FileId) -> Self {
        let source = sources.get(file);
        Self { file, source, lexer: Lexeme::lexer(&source.text), range: 0..0 }
    }

    /// Moves to the next lexeme. Every format has comments from `%` to the end of the line.
    #[inline]
    pub(super) fn next(&mut self) -> Lexeme {
        loop {
            let lexeme = self.lexer.next().map_or(Lexeme::End, |lexeme| lexeme.unwrap_or(Lexeme::Stray));
            self.range = self.lexer.span();
            if lexeme != Lexeme::Mark || self.text() != "%" {
                return lexeme;
            }
            self.take_line();
        }
    }

    pub(super) fn text(&self) -> &'a str {
        &self.source.text[self.range.clone()]
    }

    pub(super) fn span(&self) -> Span {
        Span::new(self.file, self.range.clone())
    }

    /// Finds the last character of the file that is not white space.
    pub(super) fn last_character(&self) -> Span {
        let text = self.source.text.trim_end();
        Span::new(self.file, text.floor_char_boundary(text.len().saturating_sub(1))..text.len())
    }

    /// Returns the name between the brackets of a [`Lexeme::Box`] or a [`Lexeme::Diamond`].
    pub(super) fn bracketed_name(&self) -> &'a str {
        let text = self.text();
        text[1..text.len() - 1].trim_ascii()
    }

    /// Returns the text after the last lexeme.
    pub(super) fn rest_of_file(&self) -> &'a str {
        self.lexer.remainder()
    }

    /// Adds the next `length` bytes of the file to the present token.
    pub(super) fn extend(&mut self, length: usize) {
        self.lexer.bump(length);
        self.range.end += length;
    }

    /// Cuts the present token down to its first `length` bytes.
    pub(super) fn shorten(&mut self, length: usize) {
        self.range.end = self.range.start + length;
    }

    /// Moves to what `shorten` cut off, and tells whether there is any.
    pub(super) fn resume(&mut self) -> bool {
        let end = self.lexer.span().end;
        let has_rest = self.range.end < end;
        if has_rest {
            self.range = self.range.end..end;
        }
        has_rest
    }

    /// Makes the rest of the line, from the start of the present token, one token.
    pub(super) fn take_line(&mut self) -> Span {
        self.range.end = self.lexer.span().end;
        let rest = self.rest_of_file();
        self.extend(rest.find(is_line_end).unwrap_or(rest.len()));
        self.span()
    }

    /// Skips a comment that ends with `closer`, and tells whether it does end.
    pub(super) fn skip_comment(&mut self, closer: &str) -> bool {
        self.rest_of_file().find(closer).map(|length| self.extend(length + closer.len())).is_some()
    }
}
