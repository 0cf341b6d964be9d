//! The syntax of a state diagram.

use anml_syntax::{Diagnostic, normalise};

use super::chart::{Arrow, Chart, End, Region, Vertex, VertexId, VertexKind};
use crate::import::limits::{MAX_DEPTH, require_depth, require_parts};
use crate::import::mermaid::diagram::until;
use crate::import::mermaid::piece::{Piece, Signs};
use crate::picture::mermaid::{CLOSED_CLASS, closed_class_definition};

const FORM: &str = "write an arrow as `A --> B: label`, and a `;` in a label as `#59;`";
const ID: &str = "an id is one word; for more, write `state \"Any text\" as Id`";

#[derive(Default)]
struct Parser<'a> {
    chart: Chart<'a>,
    /// The frames that are open, outermost first, each with its region at hand.
    open: Vec<(Piece<'a>, Region)>,
    /// The state that the last statement declared, which a `{` on the next line makes a frame.
    declared: Option<VertexId>,
    knows_closed_class: bool,
    /// The ids that have the class.
    closed: Vec<String>,
}

pub(super) fn parse<'a>(lines: &[Piece<'a>]) -> Result<Chart<'a>, Diagnostic> {
    let (mut parser, mut lines) = (Parser::default(), lines.iter().copied());
    while let Some(mut rest) = lines.next() {
        while !rest.is_empty() {
            require_parts(parser.chart.vertices.len() + parser.chart.arrows.len(), rest.span())?;
            rest = parser.statement(rest, &mut lines)?;
        }
    }
    if let Some((opening, _)) = parser.open.pop() {
        return Err(opening.error("this `{` is never closed", "close it with a line `}`"));
    }
    for (id, vertex) in &mut parser.chart.vertices {
        vertex.is_marked_closed = parser.knows_closed_class && parser.closed.contains(id);
    }
    for (vertex, Vertex { span, .. }) in parser.chart.vertices.values().enumerate() {
        require_depth(parser.chart.ancestry(vertex).take(MAX_DEPTH + 1).count(), *span)?;
    }
    Ok(parser.chart)
}

impl<'a> Parser<'a> {
    fn region(&self) -> Region {
        self.open.last().map_or(Region::TOP, |&(_, region)| region)
    }

    /// Reads the first statement of a line, and returns the rest of that.
    fn statement(
        &mut self,
        line: Piece<'a>,
        lines: &mut impl Iterator<Item = Piece<'a>>,
    ) -> Result<Piece<'a>, Diagnostic> {
        let (statement, rest): (Piece<'_>, Piece<'_>) = line.split_statement(Signs::OfStates);
        let (keyword, operands): (String, Piece<'_>) = statement.keyword();
        let (nothing, declared): (Piece<'_>, Option<VertexId>) =
            (line.after(line.text.len()), self.declared.take());
        // A state may be called `Note` or `State`.
        let is_id: bool =
            operands.is_empty() || operands.text.starts_with("-->") || operands.text.starts_with(':');
        match if is_id { "" } else { &*keyword } {
            _ if statement.is_empty() => {}
            _ if statement.text.starts_with('}') => return self.close(line),
            _ if statement.text.starts_with('{')
                && let Some(frame) = declared =>
            {
                return self.open(frame, line);
            }
            _ if statement.text.len() >= 2 && statement.text.bytes().all(|it| it == b'-') => {
                match self.open.last_mut() {
                    Some((_, region)) => region.position += 1,
                    None => {
                        return Err(statement
                            .error("`--` parts the regions of a frame", "put it inside `state Name { … }`"));
                    }
                }
            }
            "direction" | "hide" | "scale" | "click" | "title" if !statement.text.contains("-->") => {}
            "classdef" | "style" => {
                self.knows_closed_class |= line.text == closed_class_definition();
                return Ok(nothing);
            }
            "class" => self.apply_class(operands),
            "note" => {
                let is_whole: bool = operands.text.contains(':') || operands.text.starts_with('"');
                let further: Vec<Piece<'_>> =
                    if is_whole { Vec::new() } else { until(line, lines, "end note")? };
                self.chart.remarks.extend([line].into_iter().chain(further).map(Piece::span));
                return Ok(nothing);
            }
            "state" => return Ok(self.state(line, statement, operands)?.unwrap_or(rest)),
            _ => return Ok(self.arrow_or_description(line, statement)?.unwrap_or(rest)),
        }
        Ok(rest)
    }

    /// `brace` starts with the `{`.
    fn open(&mut self, frame: VertexId, brace: Piece<'a>) -> Result<Piece<'a>, Diagnostic> {
        require_depth(self.open.len(), brace.span())?;
        self.open.push((brace.before(1), Region { frame: Some(frame), position: 0 }));
        Ok(brace.after(1))
    }

    fn close(&mut self, brace: Piece<'a>) -> Result<Piece<'a>, Diagnostic> {
        self.open
            .pop()
            .map(|_| brace.after(1))
            .ok_or_else(|| brace.before(1).error("this `}` closes nothing", "remove it"))
    }

    fn apply_class(&mut self, operands: Piece<'_>) {
        if let Some(ids) = operands.text.strip_suffix(CLOSED_CLASS).filter(|ids| ids.ends_with(' ')) {
            self.closed.extend(ids.split(',').map(|id| normalise(id.trim())));
        }
    }

    /// Returns the rest of the line if a frame opens.
    fn state(
        &mut self,
        line: Piece<'a>,
        statement: Piece<'a>,
        operands: Piece<'a>,
    ) -> Result<Option<Piece<'a>>, Diagnostic> {
        let (shown, head): (Option<Piece<'_>>, Piece<'_>) =
            match operands.strip_prefix("\"").and_then(|it| it.split_once("\"")) {
                Some((shown, rest)) if rest.keyword().0 == "as" => (Some(shown), rest.keyword().1),
                Some(_) => return Err(operands.error("this state has no id", ID)),
                None => (None, operands),
            };
        let brace: Option<usize> = head.text.find('{');
        let mut id: Piece<'_> = brace.map_or(head, |at| head.before(at));
        let mut kind: Option<VertexKind> = None;
        for (word, named) in
            [("choice", VertexKind::Choice), ("fork", VertexKind::Fork), ("join", VertexKind::Join)]
        {
            if let Some(rest) =
                id.strip_suffix(&format!("<<{word}>>")).or(id.strip_suffix(&format!("[[{word}]]")))
            {
                (id, kind) = (rest, Some(named));
            }
        }
        if let Some((_, stereotype)) = id.split_once("<<") {
            let message: String = format!("a state of the kind `<<{}` cannot be translated", stereotype.text);
            return Err(id.error(message, "Mermaid has `<<choice>>`, `<<fork>>` and `<<join>>`"));
        }
        let (id, description): (Piece<'_>, Option<Piece<'_>>) = split_label(id);
        self.chart.remarks.extend(description.map(|_| statement.span()));
        let vertex: VertexId = self.vertex(id)?;
        let own: &mut Vertex = &mut self.chart.vertices[vertex];
        own.span = statement.span();
        own.kind = kind.unwrap_or(own.kind);
        shown.into_iter().filter(|it| !it.is_empty()).for_each(|shown| own.shown = shown.shown());
        self.declared = Some(vertex).filter(|_| brace.is_none());
        let offset: usize = head.span().range().start - line.span().range().start;
        brace.map(|at| self.open(vertex, line.after(offset + at))).transpose()
    }

    /// Returns the rest of the line if a `}` follows.
    fn arrow_or_description(
        &mut self,
        line: Piece<'a>,
        statement: Piece<'a>,
    ) -> Result<Option<Piece<'a>>, Diagnostic> {
        let (ends, label): (Piece<'_>, Option<Piece<'_>>) = split_label(statement);
        if let Some(at) = ends.text.find('}') {
            return self.arrow_or_description(line, statement.before(at)).map(|_| Some(line.after(at)));
        }
        match ends.split_once("-->") {
            Some((from, to)) => {
                let label: Option<Piece<'_>> = label.filter(|it| !it.shown().is_empty());
                let (from, to): (End, End) = (self.end(from)?, self.end(to)?);
                self.chart.arrows.push(Arrow {
                    from,
                    to,
                    label,
                    awaits_end: label.is_none(),
                    branches_from: from,
                    span: statement.span(),
                });
            }
            None if ends.text.contains(|c: char| c.is_whitespace() || c == '>') => {
                return Err(statement.error("this is no statement of a state diagram", FORM));
            }
            None => {
                self.end(ends)?;
                self.chart.remarks.extend(label.map(|_| statement.span()));
            }
        }
        Ok(None)
    }

    fn end(&mut self, written: Piece<'_>) -> Result<End, Diagnostic> {
        if written.text.split(":::").next() == Some("[*]") {
            Ok(End::Terminal(self.region()))
        } else {
            self.vertex(written).map(End::Vertex)
        }
    }

    /// As in Mermaid, a state belongs to the last frame that names it.
    fn vertex(&mut self, written: Piece<'_>) -> Result<VertexId, Diagnostic> {
        let (id, class) =
            written.split_once(":::").map_or((written, None), |(id, class)| (id, Some(class.text)));
        if id.text.starts_with("[H") {
            return Err(id.error(
                "a history state cannot be translated",
                "draw an arrow to each state that it may stand for",
            ));
        } else if id.is_empty()
            || written.text.contains("--")
            || id.text.trim_matches(['-', '–', '—']) != id.text
            || id.text.contains(|c: char| c.is_whitespace() || "{}[]<>\"".contains(c))
        {
            return Err(written.error("this is not the id of a state", ID));
        }
        let (name, region): (String, Region) = (normalise(id.text), self.region());
        self.closed.extend((class == Some(CLOSED_CLASS)).then(|| name.clone()));
        let entry = self.chart.vertices.entry(name);
        let vertex: VertexId = entry.index();
        entry.or_insert_with(|| Vertex {
            shown: id.shown(),
            kind: VertexKind::State,
            region,
            is_marked_closed: false,
            span: id.span(),
        });
        if region.frame.is_some_and(|frame| self.chart.ancestry(frame).all(|outer| outer != vertex)) {
            self.chart.vertices[vertex].region = region;
        }
        Ok(vertex)
    }
}

/// Splits at the first `:` that is not one of a `:::`.
fn split_label(statement: Piece<'_>) -> (Piece<'_>, Option<Piece<'_>>) {
    let colon: Option<usize> = statement.text.replace(":::", "   ").find(':');
    colon.map_or((statement, None), |at| (statement.before(at), Some(statement.after(at + 1))))
}
