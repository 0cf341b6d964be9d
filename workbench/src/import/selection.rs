//! Chooses one of the protocols in a file.

use anml_elaborate::BadInput;
use anml_syntax::{Diagnostic, Span, normalise};
use indexmap::IndexSet;

use super::reach::reachable;
use crate::phrases::{choose_among, listed};

pub(super) struct Candidate<'a> {
    pub(super) name: &'a str,
    pub(super) span: Span,
    /// The candidates that it refers to, by position.
    pub(super) parts: Vec<usize>,
    /// It need not be covered by the one that is chosen unasked, since it is empty or only meant as a part.
    pub(super) is_minor: bool,
}

/// Returns the position of the one that is `wanted`, or else of the first that has all the others as parts.
/// So no protocol is left out unless the user has chosen. There must be a candidate.
pub(super) fn select(candidates: &[Candidate<'_>], wanted: Option<&str>) -> Result<usize, BadInput> {
    let names: Vec<&str> = candidates.iter().map(|it| it.name).collect();
    if let Some(wanted) = wanted.map(|wanted| normalise(wanted.trim())) {
        return names.iter().position(|&name| name == wanted).ok_or_else(|| BadInput::Unreadable {
            message: format!("no protocol is named `{wanted}`"),
            help: choose_among(&wanted, &names, "protocol"),
        });
    }
    let mut major: Vec<usize> = (0..candidates.len()).filter(|&at| !candidates[at].is_minor).collect();
    if major.is_empty() {
        major.extend(0..candidates.len());
    }
    let covers_all = |&first: &usize| {
        let reached: IndexSet<usize> = reachable([first], |at| candidates[at].parts.clone());
        major.iter().all(|at| reached.contains(at))
    };
    major.iter().copied().find(covers_all).ok_or_else(|| {
        let quoted: Vec<String> = major.iter().map(|&at| format!("`{}`", names[at])).collect();
        let first: &str = names[major[0]];
        let quote: &str = if first.contains(' ') { "'" } else { "" };
        BadInput::from(Diagnostic::new(
            candidates[major[1]].span,
            format!("a theory holds one protocol, and this file has {}: {}", major.len(), listed(&quoted)),
            format!("choose one, as with `--protocol {quote}{first}{quote}`"),
        ))
    })
}
