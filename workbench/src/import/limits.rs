//! How large a source may be.

use anml_syntax::{Diagnostic, Span};

/// Of blocks, references or frames inside each other.
pub(super) const MAX_DEPTH: usize = 100;
/// Of messages, arrows and blocks, with each protocol that is referred to written out.
const MAX_PARTS: usize = 10_000;
/// Of the states that all the guards and effects name together.
const MAX_MENTIONS: usize = 1_000_000;
/// Of the bytes in the label of a state diagram's arrow.
const MAX_LABEL: usize = 10_000;

pub(super) fn require_short_label(label: Span) -> Result<(), Diagnostic> {
    require(label.range().len(), MAX_LABEL, "on the bytes of a label", label)
}

pub(super) fn require_depth(depth: usize, span: Span) -> Result<(), Diagnostic> {
    require(depth, MAX_DEPTH, "on nesting in an import", span)
}

pub(super) fn require_parts(parts: usize, span: Span) -> Result<(), Diagnostic> {
    require(parts, MAX_PARTS, "on the messages, arrows and blocks of an import", span)
}

pub(super) fn require_mentions(mentions: usize, span: Span) -> Result<(), Diagnostic> {
    require(mentions, MAX_MENTIONS, "on the states that the rules of an import name", span)
}

fn require(count: usize, limit: usize, what: &str, span: Span) -> Result<(), Diagnostic> {
    if count <= limit {
        return Ok(());
    }
    let message: String = format!("this passes the limit of {limit} {what}");
    Err(Diagnostic::new(span, message, "split the protocol, and import each part"))
}
