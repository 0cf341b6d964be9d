//! The standard theories, embedded in the binary.

use anml_elaborate::Library;

macro_rules! embed {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!(env!("THEORIES_FOLDER"), "/", $name, ".anml")))),*]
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
    "fipa-acts",
    "table-4",
    "pdl-bi",
    "table-5",
    "deontic",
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
    "mcp",
    "a2a",
    "a2a-task",
    "mcp-task",
    "two-phase-commit",
    "retries",
    "lock",
    "election",
    "paxos",
    "networked-cnp",
    "networked-cnp-race",
    "networked-iterated-cnp",
    "networked-iterated-cnp-race",
    "alternating-bit",
    "alternating-bit-race",
    "saga",
    "saga-race",
    "negotiation",
    "negotiators",
    "grounded-acl",
    "ltl",
    "ctl",
    "quetl",
    "knowledge-and-belief"
];

/// The theory of a formula or a session that names none.
pub const DEFAULT_THEORY: &str = "pdl-bi";

pub fn standard_text(name: &str) -> Option<&'static str> {
    THEORIES.iter().find(|&&(known, _)| known == name).map(|&(_, text)| text)
}

/// The first sentence of the comment that a theory opens with.
pub fn summary(text: &str) -> String {
    let comment: Vec<&str> = text.lines().map_while(|line| line.strip_prefix("# ")).collect();
    comment.join(" ").split(". ").next().unwrap_or_default().trim_end_matches('.').to_owned()
}
