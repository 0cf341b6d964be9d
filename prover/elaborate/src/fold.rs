//! Builds and rewrites formulas, with constants folded away.

use anml_kernel::{Formula, Node, Terms, Write, deep};
use rustc_hash::FxHashMap;

/// Replaces some atoms, and remembers what that has made of the formulas over them.
pub(crate) type Values = FxHashMap<Formula, Formula>;

/// Says that just one of the two holds.
pub(crate) fn differ(terms: &mut Terms, one: Formula, other: Formula) -> Formula {
    either(terms, one, !other, other)
}

/// Says `then` where `condition` holds, and `otherwise` elsewhere.
pub(crate) fn either(terms: &mut Terms, condition: Formula, then: Formula, otherwise: Formula) -> Formula {
    let given = |branch: Formula, known: Formula| match branch {
        _ if branch.unsigned() == condition.unsigned() => Formula::TRUE.negated_if(branch != known),
        _ => branch,
    };
    match condition {
        Formula::TRUE => return then,
        Formula::FALSE => return otherwise,
        _ => {}
    }
    match (given(then, condition), given(otherwise, !condition)) {
        (then, otherwise) if then == otherwise => then,
        (Formula::TRUE, otherwise) => terms.any([condition, otherwise]),
        (then, Formula::TRUE) => terms.any([!condition, then]),
        (then, otherwise) => {
            let ways: [Formula; 2] = [terms.all([condition, then]), terms.all([!condition, otherwise])];
            terms.any(ways)
        }
    }
}

/// Puts in the `values` of atoms outside modal operators.
pub(crate) fn settle(terms: &mut Terms, formula: Formula, values: &mut Values) -> Formula {
    let unsigned: Formula = formula.unsigned();
    if !values.contains_key(&unsigned) {
        let Node::And(operands) = terms.node(unsigned).clone() else { return formula };
        let operands: Vec<Formula> =
            operands.iter().map(|&operand| deep(|| settle(terms, operand, values))).collect();
        values.insert(unsigned, terms.all(operands));
    }
    values[&unsigned].negated_if(formula.is_negated())
}

/// The values with which [`settle`] says of a state what holds after some writes. A later write wins.
pub(crate) fn values_after(writes: impl IntoIterator<Item = Write>) -> Values {
    writes.into_iter().map(|write| (write.bit, write.value)).collect()
}
