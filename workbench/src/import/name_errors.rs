//! Errors about the names that a source declares and uses.

use anml_syntax::Diagnostic;
use anml_syntax::tree::Name;
use indexmap::IndexSet;

use crate::phrases::choose_among;

/// Refuses a list in which a name stands twice.
pub(super) fn require_distinct<'a>(
    names: impl IntoIterator<Item = &'a Name>,
    kind: &str,
) -> Result<(), Diagnostic> {
    let mut seen: IndexSet<&str> = IndexSet::new();
    names.into_iter().find(|name| !seen.insert(&name.text)).map_or(Ok(()), |Name { text, span }| {
        Err(Diagnostic::new(*span, format!("the {kind} `{text}` is here twice"), "rename or remove one"))
    })
}

pub(super) fn undeclared<'a>(name: &Name, kind: &str, known: impl Iterator<Item = &'a str>) -> Diagnostic {
    let help: String = choose_among(&name.text, &known.collect::<Vec<&str>>(), kind);
    Diagnostic::new(name.span, format!("no {kind} is named `{}` here", name.text), help)
}
