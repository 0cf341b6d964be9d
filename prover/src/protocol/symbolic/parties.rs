//! Rules out states of a network of which one thing is said of all parties, and another of some one party.
//!
//! The denial of `deadlock-free` is such: no party can move, and some party is not done. Once the hubs have values,
//! each party is a small question of its own.

use anml_kernel::{Formula, Lemma, deep};

use super::cases::Scope;
use super::layout::{WIDE, operands};
use super::region::{Effort, Region};
use super::{Attempt, NoProof, SymbolicProver};

/// The cases of so many hubs are taken apart.
const MAX_HUBS: usize = 6;

/// A conjunction, with its two conjuncts that matter.
#[derive(Clone, Copy)]
pub(super) struct Denial {
    whole: Formula,
    of_all: usize,
    of_some: usize,
}

impl SymbolicProver<'_> {
    pub(super) fn as_about_parties(&self, whole: Formula) -> Option<Denial> {
        let terms = &self.derivation.terms;
        let conjuncts: &[Formula] = operands(terms, whole);
        let of_all: usize =
            conjuncts.iter().position(|&it| !it.is_negated() && operands(terms, it).len() > WIDE)?;
        let of_some: usize =
            conjuncts.iter().rposition(|&it| it.is_negated() && !operands(terms, it).is_empty())?;
        (self.localities.is_some() && !whole.is_negated()).then_some(Denial { whole, of_all, of_some })
    }

    /// Proves that the denial never holds.
    pub(super) fn rule_out_by_party(&mut self, denial: Denial) -> Attempt<Lemma> {
        let hubs: Vec<Formula> = self.layout.hubs().into_iter().take(MAX_HUBS).collect();
        self.by_hubs(denial, &[], &hubs)
    }

    /// Proves `denial, assumed ⊢`, by the cases of the `hubs`.
    fn by_hubs(&mut self, denial: Denial, assumed: &[Formula], hubs: &[Formula]) -> Attempt<Lemma> {
        let conjuncts: &[Formula] = operands(&self.derivation.terms, denial.whole);
        let (of_all, of_some): (Formula, Formula) = (conjuncts[denial.of_all], conjuncts[denial.of_some]);
        let givens: Vec<Formula> = [assumed, &[of_all]].concat();
        let mut lemmas: Vec<Lemma> =
            [denial.of_all, denial.of_some].map(|at| self.derivation.split(denial.whole, at)).into();
        match (self.by_local_facts(&givens)?, hubs) {
            (Some(lemma), _) => lemmas.push(lemma),
            (None, [hub, rest @ ..]) => {
                let mut case = |literal: Formula| self.by_hubs(denial, &[assumed, &[literal]].concat(), rest);
                lemmas = vec![case(*hub)?, case(!*hub)?];
            }
            (None, []) => lemmas.push(self.by_disjuncts(of_some, &givens, denial.whole)?),
        }
        let clause: Vec<Formula> = assumed.iter().chain([&denial.whole]).map(|&given| !given).collect();
        Ok(self.derivation.resolve(clause, lemmas))
    }

    /// Proves `case, givens, whole ⊢`, for one disjunct of the case after another. Mostly the `givens` will do.
    fn by_disjuncts(&mut self, case: Formula, givens: &[Formula], whole: Formula) -> Attempt<Lemma> {
        let all: Vec<Formula> = [&[case], givens, &[whole]].concat();
        let denied: Vec<Formula> = operands(&self.derivation.terms, case).to_vec();
        if denied.is_empty() || !case.is_negated() {
            let exactly =
                |this: &mut Self| this.grow_region_exactly(&all, &[], &mut Region::default(), Effort::Full);
            return self.by_local_facts(&all[..all.len() - 1])?.map_or_else(|| exactly(self), Ok);
        }
        let each = denied.iter().map(|&denied| deep(|| self.by_disjuncts(!denied, givens, whole)));
        let mut lemmas: Vec<Lemma> = each.collect::<Attempt<_>>()?;
        lemmas.push(self.derivation.join(!case));
        Ok(self.derivation.resolve(Vec::from_iter(all.into_iter().map(|given| !given)), lemmas))
    }

    fn by_local_facts(&mut self, givens: &[Formula]) -> Attempt<Option<Lemma>> {
        let limits = self.region_limits(Scope::Party, Effort::Facts);
        match self.grow_region(givens, &[], &mut Region::default(), limits) {
            Err(NoProof::Inconclusive) => Ok(None),
            other => other.map(Some),
        }
    }
}
