//! Between bytes and an editor's positions, which count UTF-16 units.

use anml_syntax::{Source, Sources, Span};
use gen_lsp_types::{Position, Range, TextDocumentContentChangeEvent as Change};

fn position(source: &Source, offset: usize) -> Position {
    let lines = source.editor_lines();
    Position { line: lines.line(offset) as u32 - 1, character: lines.utf16_column(offset) as u32 }
}

pub fn range(sources: &Sources, span: Span) -> Range {
    let source = sources.get(span.file);
    Range { start: position(source, span.range().start), end: position(source, span.range().end) }
}

/// A position past the end of its line, or of the text, is at that end.
pub fn offset(source: &Source, Position { line, character }: Position) -> usize {
    if line as usize >= source.editor_lines().line(source.text.len()) {
        return source.text.len();
    }
    let bytes = source.editor_lines().range(line as usize + 1);
    let text: &str = source.text[bytes.clone()].trim_end_matches(['\r', '\n']);
    let mut units: usize = 0;
    let is_reached = |&(_, c): &(usize, char)| {
        units += c.len_utf16();
        units > character as usize
    };
    bytes.start + text.char_indices().find(is_reached).map_or(text.len(), |found| found.0)
}

/// The server asks for whole texts, but an edit that it dropped would leave a verdict on a text that is gone.
pub fn changed(mut text: String, change: Change) -> String {
    match change {
        Change::TextDocumentContentChangeWholeDocument(whole) => whole.text,
        Change::TextDocumentContentChangePartial(edit) => {
            let mut sources = Sources::default();
            let file = sources.add_text("", text.clone());
            let [start, end]: [usize; 2] =
                [edit.range.start, edit.range.end].map(|it| offset(sources.get(file), it));
            text.replace_range(start..end.max(start), &edit.text);
            text
        }
    }
}
