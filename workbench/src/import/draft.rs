//! The text of a theory as it is written, with the place in the source that each line comes from.

use anml_elaborate::{BadInput, NoFiles, Options, Origin, Theory, read_theory};
use anml_syntax::lines::split_lines;
use anml_syntax::{Diagnostic, Sources, Span};

use super::names::Names;
use crate::report::printable::printable;
use crate::wrapping::{COLUMNS, list};

struct Line {
    text: String,
    origin: Span,
}

pub(super) struct Draft<'a> {
    sources: &'a Sources,
    /// The heading of the protocol, which stands for the lines that come from no other place.
    heading: Span,
    lines: Vec<Line>,
}

impl<'a> Draft<'a> {
    /// `subject` says what is translated, as in "The BSPL protocol Purchase".
    pub(super) fn new(sources: &'a Sources, heading: Span, subject: &str) -> Self {
        let mut draft = Self { sources, heading, lines: Vec::new() };
        draft.comment(&format!("{subject}, from {}:{}.", draft.file_name(heading), sources.line(heading)));
        draft
    }

    fn file_name(&self, span: Span) -> &'a str {
        self.sources.get(span.file).name.rsplit(std::path::is_separator).next().unwrap_or_default()
    }

    pub(super) fn add(&mut self, text: &str) {
        self.add_from(self.heading, text);
    }

    pub(super) fn add_from(&mut self, origin: Span, text: &str) {
        self.lines.extend(text.split('\n').map(|line| Line { text: line.to_owned(), origin }));
    }

    /// Starts a new paragraph.
    pub(super) fn part(&mut self) {
        if self.lines.last().is_some_and(|line| !line.text.is_empty()) {
            self.add("");
        }
    }

    /// No text can end the comment, or drive a terminal.
    pub(super) fn comment(&mut self, text: &str) {
        let words: Vec<String> = text.split_whitespace().map(printable).collect();
        let mut line: String = "#".to_owned();
        for word in words {
            if line.len() > COLUMNS / 2 && line.len() + word.len() >= COLUMNS {
                self.add(&std::mem::replace(&mut line, "#".to_owned()));
            }
            line += &format!(" {word}");
        }
        self.add(&line);
    }

    /// Quotes a part of the source, with its line.
    pub(super) fn cite(&mut self, span: Span) {
        let quoted: String = split_lines(self.sources.text(span)).collect::<Vec<&str>>().join(" ");
        let line: usize = self.sources.line(span);
        match span.file == self.heading.file {
            true => self.comment(&format!("line {line}: {quoted}")),
            false => self.comment(&format!("{}:{line}: {quoted}", self.file_name(span))),
        }
    }

    /// Writes nothing if there are no items.
    pub(super) fn declare(&mut self, keyword: &str, items: impl IntoIterator<Item = impl AsRef<str>>) {
        let mut items = items.into_iter().peekable();
        if items.peek().is_some() {
            self.add(&list(&format!("{keyword} "), items, ",", ""));
        }
    }

    pub(super) fn declare_cast(&mut self, names: &Names) {
        self.declare("agents", names.agents());
        self.declare("actions", names.actions());
    }

    /// A run may stop where any of the conditions holds.
    pub(super) fn define_closed(&mut self, conditions: &[String]) {
        let never: Option<&str> = conditions.is_empty().then_some("false");
        self.add(&list("define closed = ", conditions.iter().map(String::as_str).chain(never), " |", ""));
    }

    pub(super) fn has_claim(&self, label: &str) -> bool {
        let is_claim = |line: &Line| {
            let mut words = line.text.split([' ', ':']).filter(|word| !word.is_empty());
            matches!(words.next(), Some("theorem" | "nontheorem")) && words.next() == Some(label)
        };
        self.lines.iter().any(is_claim)
    }

    pub(super) fn text(&self) -> String {
        self.lines.iter().flat_map(|line| [&*line.text, "\n"]).collect()
    }

    /// Reads the text as any theory is read. An error is shown at the place in the source that it comes from.
    pub(super) fn read(&self, options: &Options<'_>) -> Result<Theory, BadInput> {
        let origin = Origin::Text { name: "the imported theory".to_owned(), text: self.text() };
        let options = Options { files: &NoFiles, settings: Vec::new(), ..options.clone() };
        let mut sources = Sources::default();
        read_theory(&mut sources, &origin, &options).map_err(|bad| {
            let moved = |error: Diagnostic| {
                let is_own: bool = sources.files().next() == Some(error.span.file);
                let line: Option<&Line> = self.lines.get(sources.line(error.span) - 1).filter(|_| is_own);
                Diagnostic { span: line.map_or(self.heading, |line| line.origin), ..error }
            };
            match bad {
                BadInput::Errors(errors) => BadInput::Errors(errors.into_iter().take(1).map(moved).collect()),
                BadInput::Exhausted(limit) => BadInput::Exhausted(moved(limit)),
                unreadable => unreadable,
            }
        })
    }
}

/// Joins conditions with `|`, in parentheses if there are several.
pub(super) fn either(options: &[String]) -> String {
    match options {
        [] => "false".to_owned(),
        [only] => only.clone(),
        _ => format!("({})", options.join(" | ")),
    }
}

/// Writes a rule with one move. Its guard is the conditions, joined by `joint`.
pub(super) fn move_rule(conditions: &[String], joint: &str, program: &str, effect: &[String]) -> String {
    let guard: String = list("rule ", conditions, joint, "");
    let effect: String = match effect {
        [] => "true".to_owned(),
        [only] => only.clone(),
        _ => format!("({})", effect.join(" & ")),
    };
    let step: String = format!("<-> [{program}] {effect}");
    let fits: bool = guard.rsplit('\n').next().unwrap_or_default().len() + step.len() < COLUMNS;
    format!("{guard}{}{step}", if fits { " " } else { "\n    " })
}
