//! Evaluates a formula over states, some of which may be unknown. No verdict depends on it.

use anml_kernel::{Formula, Node, Protocol, Terms, deep};
use rustc_hash::FxHashMap;

/// Evaluates `formula`, or returns `None` if it depends on an atom that has no `value`.
pub(crate) fn truth(
    terms: &Terms,
    formula: Formula,
    value: &impl Fn(Formula) -> Option<bool>,
) -> Option<bool> {
    evaluate(terms, formula, value, &mut FxHashMap::default(), 0)
}

/// Evaluates a formula over the basic states.
pub(crate) fn holds(terms: &Terms, protocol: &Protocol, formula: Formula, state: &[u64]) -> bool {
    truth(terms, formula, &|atom| protocol.holds(atom, state).ok()) == Some(true)
}

/// Most guards are no deeper than this, and need no table of their shared parts.
const SHALLOW: usize = 3;

fn evaluate(
    terms: &Terms,
    formula: Formula,
    value: &impl Fn(Formula) -> Option<bool>,
    known: &mut FxHashMap<Formula, Option<bool>>,
    depth: usize,
) -> Option<bool> {
    let conjunction = |operands: &[Formula], known: &mut FxHashMap<Formula, Option<bool>>| {
        let mut so_far: Option<bool> = Some(true);
        for &operand in operands {
            match evaluate(terms, operand, value, known, depth + 1) {
                Some(false) => return Some(false),
                other => so_far = so_far.and(other),
            }
        }
        so_far
    };
    let unsigned: Option<bool> = match terms.node(formula) {
        Node::True => Some(true),
        Node::And(operands) if depth < SHALLOW => conjunction(operands, known),
        Node::And(operands) => known.get(&formula.unsigned()).copied().unwrap_or_else(|| {
            let found: Option<bool> = deep(|| conjunction(operands, known));
            known.insert(formula.unsigned(), found);
            found
        }),
        _ => value(formula.unsigned()),
    };
    unsigned.map(|unsigned| unsigned != formula.is_negated())
}
