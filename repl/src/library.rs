//! The standard theories, embedded in the binary.

use std::path::Path;

use anml_elaborate::{Library, Origin};

macro_rules! embed {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../theories/", $name, ".anml")))),*]
    };
}

pub const THEORIES: Library<'static> = embed![
    "intention",
    "planning",
    "sincerity",
    "trust",
    "cooperation",
    "communication",
    "intended-messages",
    "acl",
    "pdl-bi",
    "table-5",
    "cnp",
    "cnp-semantics",
    "iterated-cnp",
    "request",
    "fipa-request",
    "fipa-query",
    "fipa-request-when",
    "fipa-propose",
    "fipa-subscribe",
    "fipa-contract-net",
    "fipa-iterated-contract-net",
    "fipa-english-auction",
    "fipa-dutch-auction",
    "fipa-brokering",
    "fipa-recruiting",
    "a2a-task",
    "mcp-task",
    "two-phase-commit",
    "negotiation",
    "negotiators",
    "grounded-acl"
];

/// A file if there is one, or else the standard theory of that name.
pub fn origin(path: &Path) -> Origin {
    let name: String = path.to_string_lossy().into_owned();
    let is_bare_name: bool = path.extension().is_none() && !name.contains(std::path::is_separator);
    if is_bare_name && !path.is_file() { Origin::Standard(name) } else { Origin::File(path.to_owned()) }
}
