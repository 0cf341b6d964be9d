//! Mermaid's sequence diagrams and state diagrams, alone or inside Markdown.

mod arrow;
mod declarations;
mod diagram;
mod markdown;
mod piece;
mod round_trip;
mod sequence;
mod sequence_parser;
mod states;

use anml_elaborate::BadInput;
use anml_elaborate::roles::Namer;
use anml_syntax::{Diagnostic, Sources};

use super::claims;
use super::draft::Draft;
use super::request::Request;
use super::selection::{Candidate, select};
pub(super) use diagram::in_plain_file;
use diagram::{Diagram, Kind, require_plain};
pub(super) use markdown::in_markdown;
pub use round_trip::complete_picture;

/// There must be a diagram.
pub(super) fn translate<'a>(
    sources: &'a Sources,
    diagrams: Vec<Diagram<'_>>,
    request: &Request<'_>,
) -> Result<Draft<'a>, BadInput> {
    let diagram: &Diagram<'_> = &diagrams[choose(&diagrams, request.protocol)?];
    require_plain(&diagram.lines)?;
    let mut draft: Draft<'_> = match diagram.kind {
        Kind::Sequence => sequence::translate(sources, diagram)?,
        Kind::States => states::translate(sources, diagram)?,
        Kind::Other => return Err(refuse_kind(diagram).into()),
    };
    claims::add_standard(&mut draft, request)?;
    Ok(draft)
}

/// A diagram goes by its title, and by its number in the file.
fn choose(diagrams: &[Diagram<'_>], wanted: Option<&str>) -> Result<usize, BadInput> {
    let mut namer = Namer::default();
    let name = |(number, diagram): (usize, &Diagram<'_>)| {
        namer.fresh(diagram.title.as_ref().unwrap_or(&number.to_string()))
    };
    let names: Vec<String> = (1..).zip(diagrams).map(name).collect();
    let number: Option<usize> =
        wanted.filter(|&wanted| names.iter().all(|it| it != wanted)).and_then(|it| it.parse().ok());
    let wanted: Option<&str> =
        number.and_then(|number| names.get(number.checked_sub(1)?)).map(String::as_str).or(wanted);
    if wanted.is_none() && diagrams.iter().all(|it| it.kind == Kind::Other) {
        return Ok(0);
    }
    let candidates = names.iter().zip(diagrams).map(|(name, diagram)| Candidate {
        name,
        span: diagram.heading.span(),
        parts: Vec::new(),
        is_minor: diagram.kind == Kind::Other,
    });
    select(&candidates.collect::<Vec<Candidate<'_>>>(), wanted)
}

fn refuse_kind(Diagram { heading, .. }: &Diagram<'_>) -> Diagnostic {
    let help: &str = "anml imports a diagram that starts with `sequenceDiagram` or `stateDiagram-v2`";
    heading.error(format!("a `{}` cannot be translated", heading.text), help)
}
