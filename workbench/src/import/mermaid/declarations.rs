//! The text of the theory that a diagram has in its comments.

use anml_syntax::tree::{Declaration, Tree};
use anml_syntax::{FileId, Sources, parse_theory};
use indexmap::IndexSet;

use super::piece::{Piece, decoded};
use crate::import::draft::Draft;
use crate::report::printable::is_unprintable;

/// Errors in the text come out when the whole theory is read.
fn parsed(lines: &[Piece<'_>], sources: &mut Sources) -> Vec<Declaration> {
    let file: FileId = sources.add_text("", lines.iter().map(|line| text_of(*line) + "\n").collect());
    parse_theory(sources, file, &mut Tree::default()).declarations
}

fn text_of(line: Piece<'_>) -> String {
    decoded(line.text).replace(is_unprintable, " ")
}

pub(super) fn declared_names(lines: &[Piece<'_>]) -> IndexSet<String> {
    let declarations: Vec<Declaration> = parsed(lines, &mut Sources::default());
    declarations.iter().flat_map(Declaration::names).map(|name| name.text.to_string()).collect()
}

pub(super) fn copy(lines: &[Piece<'_>], draft: &mut Draft<'_>) {
    let mut sources = Sources::default();
    let openings: IndexSet<usize> =
        parsed(lines, &mut sources).iter().map(|it| sources.line(it.span)).collect();
    draft.part();
    for (number, &line) in (1..).zip(lines) {
        let indent: &str = if openings.contains(&number) { "" } else { "    " };
        draft.add_from(line.span(), &format!("{indent}{}", text_of(line)));
    }
}
