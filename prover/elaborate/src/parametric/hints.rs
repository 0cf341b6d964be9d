//! Lifts what helps the search or a reader, and what no verdict depends on: the formulas of a script, and names.

use anml_kernel::parametric::{Member, Predicate, Property};
use anml_syntax::script::Rank as WrittenRank;

use super::lifted::{Hints, Phrase, Rank, Word};
use super::lifter::{Lifter, Lifting, Store};
use super::values::{Case, Cell, Slot, renamed};
use crate::names::builtin::Builtin;
use crate::typed::declarations::Claim;
use crate::typed::expressions::{Formula, FormulaId, Junction, Standard};
use crate::typed::symbols::FamilyId;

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

    pub(super) fn words(&mut self) -> Vec<Word> {
        let (theory, mut words): (_, Vec<Word>) = (self.theory, self.bit_words.clone());
        let span = theory.protocol.as_ref().expect("there is a protocol").span;
        let mut add = |predicate: Lifting<Predicate>, text: &str, denial: Option<&str>, is_feature: bool| {
            let word = |predicate| Word {
                predicate,
                text: Phrase::of(text),
                denial: denial.map(Phrase::of),
                is_feature,
            };
            words.extend(predicate.ok().filter(|it| it.unsigned() != Predicate::TRUE).map(word));
        };
        let stores: Vec<(Slot, Store)> = self.stores.clone().into_iter().collect();
        for (slot, store) in stores {
            let (name, members) = (self.text_of(&slot), Vec::from_iter((0..slot.arity()).map(Member::Place)));
            match store {
                Store::Derived(_) => add(self.holds(&Cell { slot, members }, span), &name, None, true),
                Store::Ladder { bits, .. } => {
                    for pair in bits.windows(2) {
                        let [reached, passed] =
                            [pair[0].1, pair[1].1].map(|bit| self.predicates.bit_at_places(bit));
                        let [text, denial] = ["=", "!="].map(|sign| format!("{name} {sign} {}", pair[0].0));
                        add(Ok(self.predicates.all([reached, !passed])), &text, Some(&denial), false);
                    }
                }
                Store::Bit(_) | Store::OneHot { .. } => {}
            }
        }
        for (position, family) in
            theory.symbols.families.iter().enumerate().filter(|it| !it.1.domains.is_empty())
        {
            add(self.atom(FamilyId(position), &[], span), &family.name, None, false);
        }
        add(self.start(), "start", None, false);
        add(self.in_flight(None), "in-flight", None, false);
        add(self.stuck(), "stuck", None, false);
        if let Ok(Property::Holds(well_defined)) = self.standard_property(Standard::WellDefined) {
            add(Ok(well_defined), Builtin::Standard(Standard::WellDefined).name(), None, false);
        }
        words
    }
}
