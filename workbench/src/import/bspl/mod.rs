//! BSPL, in which a role may send a message when it knows the message's `in` parameters, and none of the others.

mod enactment;
mod flatten;
mod parser;

use anml_elaborate::BadInput;
use anml_syntax::{FileId, Sources};

use super::draft::Draft;
use super::name_errors::require_distinct;
use super::selection::{Candidate, select};
use parser::{Item, Protocol};

pub(super) fn translate<'a>(
    sources: &'a Sources,
    file: FileId,
    wanted: Option<&str>,
) -> Result<Draft<'a>, BadInput> {
    let protocols: Vec<Protocol> = parser::parse(sources, file)?;
    require_distinct(protocols.iter().map(|it| &it.name), "protocol")?;
    let position = |item: &Item| match item {
        Item::Reference(reference) => protocols.iter().position(|it| it.name.text == reference.protocol.text),
        Item::Message(_) => None,
    };
    let candidates = protocols.iter().map(|Protocol { name, items, .. }| Candidate {
        name: &name.text,
        span: name.span,
        parts: items.iter().filter_map(position).collect(),
        is_minor: items.is_empty(),
    });
    let chosen: &Protocol = &protocols[select(&candidates.collect::<Vec<Candidate<'_>>>(), wanted)?];
    Ok(enactment::write(sources, chosen, &flatten::flatten(&protocols, chosen)?)?)
}
