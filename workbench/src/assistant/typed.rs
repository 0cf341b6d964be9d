//! What a user typed, and how to point at it from a theory that was made around it.

use std::ops::Range;

use anml_elaborate::BadInput;
use anml_syntax::{Diagnostic, FileId, Sources, Span};

use crate::refusal::Refusal;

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
    ) -> Result<T, Refusal> {
        let mut sources = Sources::default();
        let file: FileId = sources.add_text("input", self.text.clone());
        parse(&sources, file).map_err(|errors| {
            self.draft("", 0..self.text.len(), "").refusal(sources, BadInput::Errors(errors))
        })
    }

    fn refusal(&self, place: Range<usize>, error: Diagnostic) -> Refusal {
        let mut sources = Sources::default();
        let skipped: usize = self.line - 1;
        let file: FileId = sources.add_text("input", "\n".repeat(skipped) + &self.text);
        let span = Span::new(file, place.start + skipped..place.end + skipped);
        Refusal::of_input(sources, Diagnostic { span, ..error }.into())
    }
}

impl Draft<'_> {
    /// The line of `text` on which the part starts.
    pub fn line(&self) -> usize {
        self.text[..self.start].matches('\n').count() + 1
    }

    /// Shows errors in the part at their places in the input. `text` is the first of the `sources`.
    pub(super) fn refusal(&self, sources: Sources, bad: BadInput) -> Refusal {
        let BadInput::Errors(errors) = bad else { return Refusal::of_input(sources, bad) };
        let line_start: usize = self.text[..self.start].rfind('\n').map_or(0, |end| end + 1);
        let is_typed = |error: &Diagnostic| {
            Some(error.span.file) == sources.files().next() && error.span.range().start >= line_start
        };
        let (typed, other): (Vec<Diagnostic>, Vec<Diagnostic>) = errors.into_iter().partition(is_typed);
        let moved = |offset: usize| (self.part.start + offset.saturating_sub(self.start)).min(self.part.end);
        let at_input = |error: Diagnostic| {
            self.typed.refusal(moved(error.span.range().start)..moved(error.span.range().end), error)
        };
        let elsewhere = Refusal::of_input(sources, BadInput::Errors(other));
        typed.into_iter().map(at_input).rfold(elsewhere, |later, earlier| earlier.and(later))
    }
}
