//! State diagrams, read as UML reads them.

mod chart;
mod hierarchy;
mod labels;
mod parser;
mod simplify;
mod vocabulary;
mod writer;

use std::hash::Hasher;

use anml_syntax::{Diagnostic, Sources};
use fnv::FnvHasher;

use super::declarations;
use super::diagram::Diagram;
use crate::import::draft::Draft;
use crate::picture::mermaid::NOTES_ID;
use chart::{Arrow, Chart, End, Vertex, VertexKind};

const REDRAW: &str = "draw it again with `anml draw`, which adds the rest in comments";

pub(super) fn translate<'a>(sources: &'a Sources, diagram: &Diagram<'_>) -> Result<Draft<'a>, Diagnostic> {
    let mut chart: Chart<'_> = parser::parse(&diagram.lines)?;
    let subject: String = diagram.title.as_ref().map_or(String::new(), |title| format!(" \"{title}\""));
    let mut draft = Draft::new(sources, diagram.heading.span(), &format!("The state diagram{subject}"));
    if let Some(mark) = diagram.incomplete {
        return Err(mark.error(
            "this picture shows only a part of its protocol",
            "use the theory that it was drawn from",
        ));
    } else if let Some(stated) = diagram.checksum {
        if stated.text != checksum_of(&chart) {
            let message: &str =
                "the picture has changed since it was drawn, and the rules in its comments have not";
            return Err(stated.error(message, "change the theory and draw it again; or delete the `%% anml` lines, to import the arrows alone"));
        }
        let line: usize = sources.line(diagram.declarations.first().unwrap_or(&stated).span());
        draft.comment(&format!(
            "These are its comments from line {line} on, since the picture cannot show all that they say."
        ));
        declarations::copy(&diagram.declarations, &mut draft);
        return Ok(draft);
    } else if chart.arrows.is_empty() {
        return Err(diagram.heading.error("this diagram has no arrow", "write one as `[*] --> A`"));
    }
    require_whole_picture(&mut chart)?;
    simplify::simplify(&mut chart)?;
    writer::write(&chart, diagram, &mut draft)?;
    Ok(draft)
}

pub(super) fn checksum(diagram: &Diagram<'_>) -> Result<String, Diagnostic> {
    parser::parse(&diagram.lines).map(|chart| checksum_of(&chart))
}

/// It is the same for any layout, style or order of the lines. Stored pictures have it, so it must never change.
fn checksum_of(chart: &Chart<'_>) -> String {
    let id =
        |vertex: Option<usize>| vertex.and_then(|it| chart.vertices.get_index(it)).map_or("", |(id, _)| id);
    let end = |end: End| match end {
        End::Vertex(vertex) => id(Some(vertex)).to_owned(),
        End::Terminal(region) => format!("[*]{}", id(region.frame)),
    };
    let vertices =
        chart.vertices.iter().map(|(own, Vertex { shown, kind, region, is_marked_closed, .. })| {
            format!(
                "{own} {} {} {} {is_marked_closed} {shown}",
                *kind as u8,
                id(region.frame),
                region.position
            )
        });
    let arrows = chart.arrows.iter().map(|&Arrow { from, to, label, .. }| {
        format!("{} --> {} {}", end(from), end(to), label.map(|it| it.shown()).unwrap_or_default())
    });
    let mut lines: Vec<String> = vertices.chain(arrows).collect();
    lines.sort_unstable();
    let mut hasher = FnvHasher::default();
    hasher.write(lines.join("\n").as_bytes());
    format!("{:016x}", hasher.finish())
}

/// Refuses the signs by which `anml draw` says that a picture is a summary, and sets its count of states aside.
fn require_whole_picture(chart: &mut Chart<'_>) -> Result<(), Diagnostic> {
    let is_drawn: bool = (0..chart.vertices.len()).any(|vertex| chart.is_numbered(End::Vertex(vertex)));
    for (vertex, (id, Vertex { shown, span, kind, .. })) in
        chart.vertices.iter_mut().enumerate().filter(|_| is_drawn)
    {
        let is_linked = |end: End| chart.arrows.iter().any(|it| it.to == end && it.from != end);
        let is_count: bool =
            shown.strip_suffix(" reachable states").is_some_and(|count| count.parse::<usize>().is_ok());
        let missing: &str = match &**shown {
            _ if id == NOTES_ID
                && is_count
                && !chart.arrows.iter().any(|it| [it.from, it.to].contains(&End::Vertex(vertex))) =>
            {
                *kind = VertexKind::Note;
                continue;
            }
            _ if id == NOTES_ID => "what this note says",
            "any" if !is_linked(End::Vertex(vertex)) => "the moves that start in any state",
            _ if shown.contains(" for each ") => "the members of a group",
            _ if shown.ends_with("(may hold together)") => "which of these states hold together",
            _ => continue,
        };
        return Err(Diagnostic::new(*span, format!("the arrows alone do not show {missing}"), REDRAW));
    }
    Ok(())
}
