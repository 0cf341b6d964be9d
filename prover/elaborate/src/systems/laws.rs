//! What the axioms and schemas say of the atoms that a run starts with: that some world of some model has them.
//!
//! An atom is *constrained* if a law that is not propositional mentions it, or if a propositional law mentions it
//! beside a constrained atom. Which values those atoms take is a question for search.
//!
//! The other atoms need no search. The laws about the constrained atoms do not mention them, so in any model they
//! can be renamed to fresh atoms, and then be given the same value in every world. Any values that satisfy the
//! remaining laws, which are propositional, will do.

use anml_kernel::{Formula, Law, Term, Terms, Theory};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub(super) struct Laws {
    /// These are propositional, and mention no constrained atom.
    pub(super) plain: Vec<(Law, Formula)>,
    pub(super) constrained: FxHashSet<Formula>,
}

impl Laws {
    pub(super) fn of(terms: &Terms, theory: &Theory) -> Self {
        let is_atom = |&formula: &Formula| terms.is_atom(formula);
        let is_propositional = |&(law, formula): &(Law, Formula)| {
            let has_parameters =
                matches!(law, Law::Schema(at) if !theory.schemas()[at].parameters.is_empty());
            !has_parameters && terms.is_plain(formula) && terms.atoms([formula]).iter().all(is_atom)
        };
        let axioms = theory.axioms().iter().enumerate().map(|(at, &axiom)| (Law::Axiom(at), axiom));
        let bodies = theory.schemas().iter().enumerate().map(|(at, schema)| (Law::Schema(at), schema.body));
        let (mut plain, others): (Vec<_>, Vec<_>) = axioms.chain(bodies).partition(is_propositional);
        // An atom inside a name counts too, since a schema can take it out of the name.
        let mentioned: Vec<Term> = terms.subterms(others.iter().map(|&(_, formula)| formula));
        let mut pending: Vec<Formula> =
            mentioned.into_iter().filter_map(Term::formula).filter(is_atom).collect();
        let mut laws_by_atom: FxHashMap<Formula, Vec<Formula>> = FxHashMap::default();
        for &(_, formula) in &plain {
            terms
                .atoms([formula])
                .into_iter()
                .for_each(|atom| laws_by_atom.entry(atom).or_default().push(formula));
        }
        let (mut constrained, mut linked): (FxHashSet<Formula>, FxHashSet<Formula>) = Default::default();
        while let Some(atom) = pending.pop() {
            constrained.insert(atom);
            for formula in laws_by_atom.remove(&atom).unwrap_or_default() {
                if linked.insert(formula) {
                    pending.extend(terms.atoms([formula]));
                }
            }
        }
        plain.retain(|(_, formula)| !linked.contains(formula));
        Self { plain, constrained }
    }
}
