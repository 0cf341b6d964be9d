//! A part of one line of a diagram, with its place.

use anml_syntax::lines::is_line_end;
use anml_syntax::{Diagnostic, FileId, Span, normalise};

/// It has no white space at either end.
#[derive(Clone, Copy)]
pub(super) struct Piece<'a> {
    pub(super) text: &'a str,
    file: FileId,
    start: usize,
}

fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200B}' | '\u{FEFF}')
}

/// Makes each run of white space one space.
pub(super) fn plain_spaces(text: &str) -> String {
    text.split(is_blank).filter(|word| !word.is_empty()).collect::<Vec<&str>>().join(" ")
}

impl<'a> Piece<'a> {
    fn new(file: FileId, start: usize, text: &'a str) -> Self {
        let rest: &str = text.trim_start_matches(is_blank);
        Self { text: rest.trim_end_matches(is_blank), file, start: start + text.len() - rest.len() }
    }

    /// Lists the lines of a text that are not blank. It stands at `start` in its file.
    pub(super) fn lines(file: FileId, mut start: usize, text: &'a str) -> impl Iterator<Item = Self> {
        let piece = move |line: &'a str| {
            start += line.len();
            Self::new(file, start - line.len(), line)
        };
        text.split_inclusive(is_line_end).map(piece).filter(|line| !line.is_empty())
    }

    pub(super) fn is_empty(self) -> bool {
        self.text.is_empty()
    }

    pub(super) fn span(self) -> Span {
        Span::new(self.file, self.start..self.start + self.text.len())
    }

    pub(super) fn before(self, at: usize) -> Self {
        Self::new(self.file, self.start, &self.text[..at])
    }

    pub(super) fn after(self, at: usize) -> Self {
        Self::new(self.file, self.start + at, &self.text[at..])
    }

    pub(super) fn split_once(self, sign: &str) -> Option<(Self, Self)> {
        self.text.find(sign).map(|at| (self.before(at), self.after(at + sign.len())))
    }

    pub(super) fn strip_prefix(self, sign: &str) -> Option<Self> {
        self.text.starts_with(sign).then(|| self.after(sign.len()))
    }

    pub(super) fn strip_suffix(self, sign: &str) -> Option<Self> {
        self.text.strip_suffix(sign).map(|rest| self.before(rest.len()))
    }

    pub(super) fn split_word(self) -> (Self, Self) {
        let end: usize = self.text.find(is_blank).unwrap_or(self.text.len());
        (self.before(end), self.after(end))
    }

    /// Returns the first word in lower case, since Mermaid's keywords have no case, and what follows it.
    pub(super) fn keyword(self) -> (String, Self) {
        let end: usize =
            self.text.find(|c: char| is_blank(c) || matches!(c, ':' | '{')).unwrap_or(self.text.len());
        (self.text[..end].to_lowercase(), self.after(end))
    }

    /// Parts the first statement from the rest of its line. A `;` ends one, and a comment ends the line.
    pub(super) fn split_statement(self, signs: Signs) -> (Self, Self) {
        let (mut at, mut is_in_label): (usize, bool) = (0, false);
        while let Some(c) = self.text[at..].chars().next() {
            let rest: &str = &self.text[at..];
            let quoted = || {
                rest[1..].find('"').filter(|_| signs == Signs::OfStates && !is_in_label).map(|end| end + 2)
            };
            let skipped: Option<usize> = if c == '"' { quoted() } else { entity(rest).map(|it| it.length) };
            let is_comment: bool = match signs {
                Signs::OfSequence => c == '#' || !is_in_label && rest.starts_with("%%"),
                Signs::OfStates => rest.starts_with("%%") || !is_in_label && c == '#',
            };
            match skipped {
                None if c == ';' => return (self.before(at), self.after(at + 1)),
                None if is_comment => return (self.before(at), self.after(self.text.len())),
                _ => at += skipped.unwrap_or(c.len_utf8()),
            }
            is_in_label |= c == ':';
        }
        (self, self.after(at))
    }

    /// Returns the lines of the text as they are shown.
    pub(super) fn shown_lines(self) -> Vec<String> {
        let (mut lines, mut rest): (Vec<String>, &str) = (Vec::new(), self.text);
        let line_break = |text: &str| {
            let is_break = |tag: &str| tag.trim_matches([' ', '/']).eq_ignore_ascii_case("br");
            text.match_indices('<').find_map(|(at, _)| {
                let length: usize = text[at..].bytes().take(8).position(|it| it == b'>')?;
                is_break(&text[at + 1..at + length]).then_some(at..at + length + 1)
            })
        };
        while let Some(tag) = line_break(rest) {
            lines.push(decoded(rest[..tag.start].trim()));
            rest = &rest[tag.end..];
        }
        lines.push(decoded(rest.trim()));
        lines.retain(|line| !line.is_empty());
        lines
    }

    /// Returns the text as it is shown, on one line.
    pub(super) fn shown(self) -> String {
        plain_spaces(&self.shown_lines().join(" "))
    }

    pub(super) fn error(self, message: impl Into<String>, help: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.span(), message, help)
    }
}

/// The two kinds of diagram differ in where a comment may start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Signs {
    OfSequence,
    OfStates,
}

/// A character that is written as `#59;` or `#quot;`.
struct Entity {
    length: usize,
    character: Option<char>,
}

fn entity(text: &str) -> Option<Entity> {
    let rest: &str = text.strip_prefix('#')?;
    let name: &str = &rest[..rest.find(|c: char| !c.is_ascii_alphanumeric())?];
    let character: Option<char> = match name.parse() {
        Ok(number) => char::from_u32(number),
        Err(_) => quick_xml::escape::resolve_predefined_entity(name).and_then(|it| it.chars().next()),
    };
    (!name.is_empty() && rest[name.len()..].starts_with(';'))
        .then_some(Entity { length: name.len() + 2, character })
}

/// An entity that has a rarer name stays as it is written.
pub(super) fn decoded(mut text: &str) -> String {
    let mut plain: String = String::new();
    while let Some(first) = text.chars().next() {
        let known = entity(text).and_then(|Entity { length, character }| Some((character?, length)));
        let (character, length): (char, usize) = known.unwrap_or((first, first.len_utf8()));
        plain.push(character);
        text = &text[length..];
    }
    normalise(&plain)
}
