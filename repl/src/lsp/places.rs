//! Between bytes and an editor's positions, which count UTF-16 units.

use anml_syntax::{Source, Sources, Span};
use gen_lsp_types::{Position, Range};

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
