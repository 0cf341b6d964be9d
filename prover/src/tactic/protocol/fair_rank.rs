//! `rank` in a theory with fairness: no move raises the rank, and the helpful constraints force it to fall.

use anml_kernel::{Cut, Formula, Knowledge, Lemma, Step};

use super::aim::{Aim, Unrolled};
use super::way::Way;
use crate::budget::SearchResult;
use crate::protocol::{Given, Means, TailArgument};
use crate::tactic::runner::{Refusal, TacticRunner};
use crate::verdict::derivation::Fact;

/// The states of the way in which a loop may still lie.
pub(super) struct LoopsLeft(pub(super) Formula);

/// Adds what `helpful` has to do with a move that does not lower the rank.
pub(super) fn with_advice(mut refusal: Refusal, helpful: &[Formula]) -> Refusal {
    if helpful.is_empty() {
        refusal.help += ". If fairness forces another move, name its constraint: `rank(…) helpful C`";
    } else {
        refusal.message += ", and the helpful constraints do not rule out a loop of such moves";
        refusal.help += ". It is enough if no move raises the rank, and a helpful constraint lowers it and stays \
                         possible until then";
    }
    refusal
}

impl TacticRunner<'_, '_> {
    /// Finds the cuts that `given` allows, on a way where `facts` hold.
    pub(super) fn cuts_by_rank(
        &mut self,
        aim: &Aim,
        unrolled: &Unrolled,
        way: &Way,
        facts: &[Fact],
        given: Given<'_>,
    ) -> SearchResult<Result<TailArgument, LoopsLeft>> {
        let assumed: Formula = self.terms().any([way.within, aim.arrival.to]);
        let invariant: Formula = self.terms().all(facts.iter().map(|fact| fact.formula));
        let means = Means::by_hand(invariant, given);
        let argument: TailArgument =
            self.adviser()?.narrow_tail(unrolled.loops, Cut::Assume(assumed), &means)?;
        if argument.tail.is_absurd {
            return Ok(Ok(argument));
        }
        let Knowledge { facts, taken } = argument.tail.known;
        let is_taken: Formula = self.terms().any(taken);
        Ok(Err(LoopsLeft(self.terms().all([facts, is_taken]))))
    }

    /// Returns the lemmas that give an aim from the start of the way. `laws` say what the moves do there.
    pub(super) fn on_every_fair_run(
        &mut self,
        aim: &Aim,
        &Unrolled { waiting, body, loops, .. }: &Unrolled,
        way: &Way,
        [facts, laws]: [&[Fact]; 2],
        TailArgument { cuts, duties, .. }: TailArgument,
    ) -> SearchResult<Vec<Lemma>> {
        let is_broken: Formula = self.terms().any(duties);
        let premise: Lemma = self.clash(facts, &[is_broken])?;
        let tail: Lemma = self.derivation().add(Step::Tail { formula: loops, cuts: cuts.into(), premise });
        let [lasting, assumed]: [Formula; 2] =
            [way.lasting, way.within].map(|it| self.terms().any([it, aim.arrival.to]));
        let invariant: Formula = self.terms().and([lasting, way.permanent]);
        let is_kept: Formula = self.terms().boxed(waiting, invariant);
        let kept: Lemma = self.by_laws(laws, &[invariant, !is_kept])?;
        let induction = |this: &mut Self, conclusion: Formula, base: Lemma| {
            this.derivation().add(Step::Induction {
                invariant,
                program: waiting,
                conclusion,
                premises: [base, kept],
            })
        };
        let is_assumed: Lemma = self.by_laws(laws, &[invariant, !assumed])?;
        let stays: Lemma = induction(self, assumed, is_assumed);
        let has_no_loop: Lemma = self.by_laws(laws, &[invariant, loops, !body])?;
        let base: Lemma = self.resolve(vec![!invariant, body], vec![stays, tail, has_no_loop]);
        Ok(vec![
            self.clash(&[], &[way.given, !lasting])?,
            self.derivation().join(invariant),
            self.derivation().join(Formula::TRUE),
            induction(self, body, base),
            self.derivation().add(Step::Unroll(aim.formula)),
        ])
    }
}
