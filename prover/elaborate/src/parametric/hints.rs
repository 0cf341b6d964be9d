//! Lifts what helps the search, and what no verdict depends on, such as the formulas of a script.

use anml_kernel::parametric::{Member, Predicate, Property};
use anml_syntax::script::Rank as WrittenRank;

use super::lifted::{Hints, Rank};
use super::lifter::{Lifter, Lifting, Store};
use super::values::{Case, renamed};
use crate::typed::declarations::Claim;
use crate::typed::expressions::{Formula, FormulaId, Junction, Standard};

impl Lifter<'_> {
    /// What cannot be lifted is left out.
    pub(super) fn hints(&mut self, claim: Option<&Claim>) -> Hints {
        let (theory, mut hints) = (self.theory, Hints::default());
        let lemmas = theory.lemmas.iter().filter(|lemma| lemma.parameters.is_empty());
        let tactics =
            || claim.into_iter().chain(lemmas.clone()).flat_map(|it| &it.script).flat_map(|it| &it.tactics);
        for id in tactics().filter_map(|tactic| tactic.formula).chain(lemmas.clone().map(|lemma| lemma.body))
        {
            hints.invariants.extend(self.formula(id).ok());
        }
        for rank in tactics().flat_map(|tactic| &tactic.ranks) {
            hints.ranks.extend(self.ranks(rank).unwrap_or_default());
        }
        if let Ok(Property::Holds(well_defined)) = self.standard_property(Standard::WellDefined) {
            hints.invariants.push(well_defined);
        }
        hints.invariants.extend(self.encodings());
        hints
    }

    /// Says that the premise of a claim never holds, or that its program never runs.
    pub(super) fn vacuity(&mut self, id: FormulaId) -> Lifting<Property> {
        match self.theory.expressions[id].node {
            Formula::Quantified(Junction::All, ref binders, body) => {
                self.instances(binders, &mut |this| this.vacuity(body)).map(|each| self.throughout_each(each))
            }
            Formula::Implies(premise, _) => self.property(premise, false),
            Formula::Box(program, _) => self.boxed(program, Property::Holds(Predicate::FALSE)),
            _ => Ok(Property::Holds(Predicate::FALSE)),
        }
    }

    /// A number that is at least some value is at least each lower one.
    fn encodings(&mut self) -> Vec<Predicate> {
        let mut facts: Vec<Predicate> = Vec::new();
        for (slot, store) in &self.stores {
            let Store::Ladder { bits, .. } = store else { continue };
            let reached: Vec<Predicate> = bits.iter().map(|it| self.predicates.bit_at_places(it.1)).collect();
            let each: Vec<Predicate> =
                reached.windows(2).map(|pair| self.predicates.any([pair[0], !pair[1]])).collect();
            let is_ordered: Predicate = self.predicates.all(each);
            facts.push(self.predicates.forall((0..slot.arity()).map(Member::Place), is_ordered));
        }
        facts
    }

    fn ranks(&mut self, written: &WrittenRank<FormulaId>) -> Lifting<Vec<Rank>> {
        let mut ranks: Vec<Rank> = Vec::new();
        for level in &written.levels {
            let instances = self.repeated(written.is_repeated, level.formula, &mut |this, id| {
                this.repeated(level.is_repeated, id, &mut |this, id| this.formula(id))
            })?;
            ranks.resize(instances.len(), Rank { levels: Vec::new() });
            for (rank, Case { scope, value: levels }) in ranks.iter_mut().zip(instances) {
                for level in levels {
                    let level: Predicate = level.scope.some(&mut self.predicates, level.value);
                    let level: Predicate = self.predicates.all([scope.condition, level]);
                    rank.levels.push(renamed(&mut self.predicates, level, &scope.variables, Member::Place));
                }
            }
        }
        Ok(ranks)
    }

    /// Lifts `id`, or if it `is_repeated` each instance of its outermost `forall`.
    fn repeated<T>(
        &mut self,
        is_repeated: bool,
        id: FormulaId,
        lift: &mut dyn FnMut(&mut Self, FormulaId) -> Lifting<T>,
    ) -> Lifting<Vec<Case<T>>> {
        match self.theory.expressions[id].node {
            Formula::Quantified(_, ref binders, body) if is_repeated => {
                self.instances(binders, &mut |this| lift(this, body))
            }
            _ => lift(self, id).map(Case::sole),
        }
    }
}
