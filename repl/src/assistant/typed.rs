//! What a user typed, and how to point at it from a theory that was made around it.

use std::ops::Range;

use anml_elaborate::BadInput;
use anml_syntax::{Diagnostic, FileId, Sources, Span};
use anml_workbench::status::Status;

use crate::errors::{refuse_at, refuse_input};

/// One entry, of one line or more.
pub struct Typed {
    pub text: String,
    /// Of its first line in the input.
    pub line: usize,
}

/// A theory's text that has a part of what was typed in it.
pub struct Draft<'a> {
    pub text: String,
    typed: &'a Typed,
    part: Range<usize>,
    /// Where the part stands in `text`.
    start: usize,
}

impl Typed {
    pub fn draft(&self, before: &str, part: Range<usize>, after: &str) -> Draft<'_> {
        let text = format!("{before}{}{after}", &self.text[part.clone()]);
        Draft { text, typed: self, part, start: before.len() }
    }

    /// Reads it alone, with `parse`.
    pub fn parse<T>(
        &self,
        parse: impl FnOnce(&Sources, FileId) -> Result<T, Vec<Diagnostic>>,
    ) -> Result<T, Status> {
        let mut sources = Sources::default();
        let file: FileId = sources.add_text("input", self.text.clone());
        parse(&sources, file).map_err(|errors| {
            self.draft("", 0..self.text.len(), "").refuse(&sources, &BadInput::Errors(errors))
        })
    }

    fn refuse(&self, place: Range<usize>, error: &Diagnostic) -> Status {
        let mut sources = Sources::default();
        let skipped: usize = self.line - 1;
        let file: FileId = sources.add_text("input", "\n".repeat(skipped) + &self.text);
        let span = Span::new(file, place.start + skipped..place.end + skipped);
        refuse_at(&sources, &Diagnostic { span, ..error.clone() })
    }
}

impl Draft<'_> {
    /// The line of `text` on which the part starts.
    pub fn line(&self) -> usize {
        self.text[..self.start].matches('\n').count() + 1
    }

    /// Reports errors in the part at their places in the input. `text` is the first of the `sources`.
    pub fn refuse(&self, sources: &Sources, bad: &BadInput) -> Status {
        let BadInput::Errors(errors) = bad else { return refuse_input(sources, bad) };
        let line_start: usize = self.text[..self.start].rfind('\n').map_or(0, |end| end + 1);
        let is_typed = |error: &&Diagnostic| {
            Some(error.span.file) == sources.files().next() && error.span.range().start >= line_start
        };
        let (typed, other): (Vec<&Diagnostic>, Vec<&Diagnostic>) = errors.iter().partition(is_typed);
        let moved = |offset: usize| (self.part.start + offset.saturating_sub(self.start)).min(self.part.end);
        for error in typed {
            self.typed.refuse(moved(error.span.range().start)..moved(error.span.range().end), error);
        }
        refuse_input(sources, &BadInput::Errors(other.into_iter().cloned().collect()))
    }
}
