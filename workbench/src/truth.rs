//! Evaluates a formula over states, some of which may be unknown. No verdict depends on it.

use anml_kernel::{Formula, Node, Terms, Truths};

/// Evaluates `formula`, or returns `None` if it depends on an atom that has no `value`.
pub(crate) fn truth(
    terms: &Terms,
    formula: Formula,
    value: &impl Fn(Formula) -> Option<bool>,
) -> Option<bool> {
    let of_atom = |part: Formula| {
        if matches!(terms.node(part), Node::True | Node::And(_)) { None } else { value(part) }
    };
    Truths::default().of(terms, formula, &of_atom)
}
