//! The text of the theory that a diagram has in its comments.

use anml_syntax::tree::{Declaration, Tree};
use anml_syntax::{Diagnostic, FileId, Parsed, Sources, parse_theory};
use indexmap::IndexSet;

use super::piece::{Piece, decoded, plain_spaces};
use crate::import::draft::Draft;
use crate::report::printable::is_unprintable;

fn parsed(lines: &[Piece<'_>], sources: &mut Sources) -> Parsed {
    let file: FileId = sources.add_text("", lines.iter().map(|line| text_of(*line) + "\n").collect());
    parse_theory(sources, file, &mut Tree::default())
}

fn text_of(line: Piece<'_>) -> String {
    plain_spaces(&decoded(line.text).replace(is_unprintable, " "))
}

pub(super) fn declared_names(lines: &[Piece<'_>]) -> Result<IndexSet<String>, Diagnostic> {
    let mut sources = Sources::default();
    let Parsed { declarations, errors, .. } = parsed(lines, &mut sources);
    match errors.into_iter().next() {
        Some(error) => {
            Err(Diagnostic { span: lines[sources.line(error.span).min(lines.len()) - 1].span(), ..error })
        }
        None => {
            Ok(declarations.iter().flat_map(Declaration::names).map(|name| name.text.to_string()).collect())
        }
    }
}

pub(super) fn copy(lines: &[Piece<'_>], draft: &mut Draft<'_>) {
    let mut sources = Sources::default();
    let openings: IndexSet<usize> =
        parsed(lines, &mut sources).declarations.iter().map(|it| sources.line(it.span)).collect();
    draft.part();
    for (number, &line) in (1..).zip(lines) {
        let indent: &str = if openings.contains(&number) { "" } else { "    " };
        draft.add_from(line.span(), &format!("{indent}{}", text_of(line)));
    }
}
