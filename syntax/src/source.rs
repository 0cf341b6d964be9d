//! Source texts, places in them, and diagnostics as values.

use std::ops::Range;
use std::sync::OnceLock;

use crate::lines::{LineIndex, is_line_end, on_one_line};

pub const MAX_FILE_BYTES: u64 = 256 << 20;
/// A browser has a small stack, which cannot grow.
pub const MAX_NESTING: u32 = if cfg!(target_family = "wasm") { 200 } else { 100_000 };

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(u32);

/// A range of bytes in a decoded text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: FileId,
    start: u32,
    end: u32,
}

impl Span {
    pub fn new(file: FileId, range: Range<usize>) -> Self {
        Self { file, start: range.start as u32, end: range.end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn to(self, last: Self) -> Self {
        Self { end: last.end, ..self }
    }
}

/// An error, which says what is wrong, where, and what to try.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub span: Span,
    pub message: String,
    pub help: String,
}

impl Diagnostic {
    pub fn new(span: Span, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { span, message: message.into(), help: help.into() }
    }

    pub(crate) fn too_deep(span: Span) -> Self {
        Self::new(
            span,
            format!("this passes the nesting limit of {MAX_NESTING}"),
            "flatten the formula: a chain of `&` or `|` without parentheses is not nesting",
        )
    }
}

#[derive(Clone, Debug)]
pub struct Source {
    pub name: String,
    pub text: String,
    /// Lines are indexed on demand, since a large benchmark file needs them only if it has an error.
    lines: OnceLock<LineIndex>,
    editor_lines: OnceLock<LineIndex>,
}

impl Source {
    fn lines(&self) -> &LineIndex {
        self.lines.get_or_init(|| LineIndex::new(&self.text, is_line_end))
    }

    /// Counts lines as the Language Server Protocol does, where only LF, CR and CRLF end one.
    pub fn editor_lines(&self) -> &LineIndex {
        self.editor_lines.get_or_init(|| LineIndex::new(&self.text, |c| matches!(c, '\n' | '\r')))
    }

    /// Finds the line of a byte offset, counted from 1.
    pub fn line(&self, offset: usize) -> usize {
        self.lines().line(offset)
    }

    /// Finds the bytes of a line counted from 1, with its line end.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        self.lines().range(line)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Sources(Vec<Source>);

impl Sources {
    /// Adds a file that is UTF-8, or what its byte-order mark says.
    pub fn add(&mut self, name: &str, bytes: &[u8]) -> Result<FileId, Diagnostic> {
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        let damage = text.find(char::REPLACEMENT_CHARACTER).filter(|_| malformed);
        let file = self.add_text(name, text.into_owned());
        match damage {
            None => Ok(file),
            Some(at) => Err(Diagnostic::new(
                Span::new(file, at..at + char::REPLACEMENT_CHARACTER.len_utf8()),
                "this is not UTF-8 text",
                "save the file as UTF-8",
            )),
        }
    }

    pub fn add_text(&mut self, name: &str, text: String) -> FileId {
        self.0.push(Source {
            name: name.to_owned(),
            text,
            lines: OnceLock::new(),
            editor_lines: OnceLock::new(),
        });
        FileId(self.0.len() as u32 - 1)
    }

    /// Lists the files in the order in which they were added.
    pub fn files(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.0.len() as u32).map(FileId)
    }

    pub fn get(&self, file: FileId) -> &Source {
        &self.0[file.0 as usize]
    }

    pub fn text(&self, span: Span) -> &str {
        &self.get(span.file).text[span.range()]
    }

    /// Puts theory text on one line, without its comments.
    pub fn one_line(&self, span: Span) -> String {
        on_one_line(self.text(span))
    }

    pub fn line(&self, span: Span) -> usize {
        self.get(span.file).line(span.range().start)
    }

    /// Writes a place as `file:line`.
    pub fn place(&self, span: Span) -> String {
        format!("{}:{}", self.get(span.file).name, self.line(span))
    }
}
