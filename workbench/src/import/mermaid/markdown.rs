//! Finds the diagrams in a Markdown file.

use anml_syntax::{Diagnostic, FileId, Sources, Span};
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::diagram::Diagram;
use super::piece::Piece;

/// Returns at least one.
pub(in crate::import) fn in_markdown(
    sources: &Sources,
    file: FileId,
) -> Result<Vec<Diagram<'_>>, Diagnostic> {
    let text: &str = &sources.get(file).text;
    let tidy: String = with_plain_line_ends(text);
    let mut events = Parser::new_ext(&tidy, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter();
    let (mut diagrams, mut section): (Vec<Diagram<'_>>, Option<String>) = (Vec::new(), None);
    while let Some((event, range)) = events.next() {
        match event {
            Event::Start(Tag::Heading { .. }) => {
                let inside = events.by_ref().take_while(|it| !matches!(it.0, Event::End(TagEnd::Heading(_))));
                let words = inside.filter_map(|it| {
                    if let Event::Text(text) | Event::Code(text) = it.0 { Some(text) } else { None }
                });
                section = Some(words.map(|it| it.to_string()).collect());
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) if is_mermaid(&language) => {
                // In a list or a quotation, the code comes in parts that leave out the margin.
                let parts = events.by_ref().take_while(|it| it.0 != Event::End(TagEnd::CodeBlock));
                let lines = parts.flat_map(|(_, part)| Piece::lines(file, part.start, &text[part]));
                let mut diagram: Diagram<'_> =
                    Diagram::read(lines.collect(), Span::new(file, range.start..range.start))?;
                diagram.title = diagram.title.or(section.clone());
                diagrams.push(diagram);
            }
            _ => {}
        }
    }
    if diagrams.is_empty() {
        let help: &str = "a diagram stands between the lines ```mermaid and ```";
        return Err(Diagnostic::new(Span::new(file, 0..0), "this file has no Mermaid diagram", help));
    }
    Ok(diagrams)
}

/// The parser takes no lone CR for a line end, and no line with a tab after it for a fence. Each offset stays as it is.
fn with_plain_line_ends(text: &str) -> String {
    let line = |line: &str| {
        let kept: &str = line.trim_end_matches([' ', '\t', '\r']);
        format!("{}{}", kept.replace('\r', "\n"), " ".repeat(line.len() - kept.len()))
    };
    text.split('\n').map(line).collect::<Vec<String>>().join("\n")
}

/// Some tools write `{mermaid}`, or options after the word.
fn is_mermaid(info: &str) -> bool {
    let first: Option<&str> =
        info.split(|c: char| !c.is_alphanumeric() && c != '-').find(|word| !word.is_empty());
    first.is_some_and(|word| word.eq_ignore_ascii_case("mermaid"))
}
