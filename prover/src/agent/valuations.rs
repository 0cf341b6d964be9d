//! Finds the values that the axioms and schemas allow the constrained atoms of a system.

use std::sync::Arc;

use anml_elaborate::Theory;
use anml_kernel::{AllowedValuation, Formula, Rejection};

use super::cache::SearchCache;
use crate::budget::{Budget, SearchResult};
use crate::search::{Decision, Search};
use crate::verdict::{Unknown, Valuation, Valuations};

/// Lets the kernel start the runs of the theory's system. Returns the evidence, unless none was needed.
pub fn settle_atoms(
    theory: &Theory,
    budget: &Budget,
    cache: &SearchCache,
) -> SearchResult<Option<Arc<Valuations>>> {
    let atoms = theory.kernel.system().and_then(|system| system.constrained_atoms());
    let settle = |atoms: Vec<Formula>| {
        cache.valuations(budget.limits(), || search(theory, &atoms, budget).map(Arc::new))
    };
    atoms.map(settle).transpose()
}

/// Each model gives one valuation. Every other valuation differs from it first at some atom, so one more
/// question for each later atom finds them all.
fn search(theory: &Theory, atoms: &[Formula], budget: &Budget) -> SearchResult<Valuations> {
    let mut search = Search::new(&theory.kernel, budget);
    let mut verdicts = Vec::new();
    let mut allowed = Vec::new();
    let mut prefixes: Vec<Vec<Formula>> = vec![Vec::new()];
    while let Some(prefix) = prefixes.pop() {
        budget.check()?;
        let Ok(model) = search.satisfy(&prefix)? else { continue };
        let is_false = |atom: Formula| model.worlds[0].atoms.binary_search(&atom).is_err();
        let literals: Vec<Formula> = atoms.iter().map(|&atom| atom.negated_if(is_false(atom))).collect();
        prefixes.extend((prefix.len()..atoms.len()).map(|at| [&literals[..at], &[!literals[at]]].concat()));
        let impossible = !search.terms().and(&literals[..]);
        let possible = search.refute(impossible, model)?;
        verdicts.push(AllowedValuation { literals: literals.clone(), possible });
        allowed.push(Valuation { literals, witness: std::mem::take(&mut search.accepted) });
    }
    let goal = search.terms().one_valuation_of(allowed.iter().map(|valuation| &valuation.literals[..]));
    let Decision::Proved(cover) = search.decide(goal)? else {
        return Err(Unknown::Rejected(Rejection::UnsettledAtoms));
    };
    budget.explained(theory.kernel.settle_valuations(search.terms(), &verdicts, &cover))?;
    Ok(Valuations { terms: search.derivation.terms, allowed, cover: search.accepted })
}
