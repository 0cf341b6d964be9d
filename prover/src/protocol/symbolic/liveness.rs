//! Proves that something comes about. Where every run ends, it is enough that none ends without it.

use anml_kernel::{Formula, Lemma, Program, ProgramNode, Step, Terms};

use super::cover::Cover;
use super::plan::Plan;
use super::region::Effort;
use super::{Attempt, NoProof, SymbolicProver, unless_limit};
use crate::tableau::Tableau;

/// `eventually(target)` without fairness, which is `halts((!target)?; (step + stuck?))`.
pub(crate) struct Eventually {
    pub(crate) target: Formula,
    pub(crate) stuck: Formula,
}

/// Takes apart the program of such a `halts`.
pub(crate) fn as_eventually(terms: &Terms, program: Program) -> Option<Eventually> {
    let test = |program: Program| {
        if let ProgramNode::Test(test) = *terms.program_node(program) { Some(test) } else { None }
    };
    let ProgramNode::Sequence(waiting, go) = *terms.program_node(program) else { return None };
    let ProgramNode::Choice(options) = terms.program_node(go) else { return None };
    let [step, idle]: [Program; 2] = (**options).try_into().ok()?;
    (*terms.program_node(step) == ProgramNode::Step)
        .then_some(Eventually { target: !test(waiting)?, stuck: test(idle)? })
}

impl SymbolicProver<'_> {
    /// Returns the condition within which runs must stay for `halting` to say that they end.
    fn confinement(&self) -> Formula {
        if let Some(Plan::Confined { within, .. }) = self.plan { within } else { Formula::TRUE }
    }

    /// Proves `⊢ halts(step)`, within the confinement. A loop is a fault only of a claim that must hold
    /// everywhere.
    pub(super) fn halting(&mut self, effort: Effort) -> Attempt<Lemma> {
        if let Some(Plan::Confined { lemma, .. }) = self.plan {
            return Ok(lemma);
        }
        let halting: Attempt<Lemma> = match self.halting.take() {
            Some(known) => known,
            None => self.rank_moves(),
        };
        self.halting = Some(halting.clone());
        halting.map_err(|reason| match reason {
            NoProof::Candidate(_) if effort != Effort::Full => NoProof::Inconclusive,
            other => other,
        })
    }

    pub(super) fn cover_halting(
        &mut self,
        formula: Formula,
        program: Program,
        effort: Effort,
    ) -> Attempt<Cover> {
        if program == self.step {
            let within: Formula = self.confinement();
            if within == Formula::TRUE {
                return self.halting(effort).map(Cover::empty);
            }
            let stays: Formula = self.terms().always(within);
            return self.cover_by_induction(formula, stays, effort);
        }
        match as_eventually(&self.derivation.terms, program) {
            Some(Eventually { target, stuck }) => self.cover_inevitable(formula, target, stuck, effort),
            None => Err(NoProof::Inconclusive),
        }
    }

    /// Covers `formula`, which is `<program>target`.
    pub(super) fn cover_diamond(
        &mut self,
        formula: Formula,
        program: Program,
        target: Formula,
        effort: Effort,
    ) -> Attempt<Cover> {
        if *self.derivation.terms.program_node(program) != ProgramNode::Star(self.step) {
            return Err(NoProof::Inconclusive);
        }
        if let Some(Plan::Settling { rest, lemma }) = self.plan {
            return self.cover_by_settling(formula, target, (rest, lemma), effort);
        }
        let next = self.derivation.terms.diamond(self.step, target);
        let near = self.terms().any([target, next]);
        let finished: Formula = self.derivation.terms.boxed(self.step, Formula::FALSE);
        match self.cover_inevitable(formula, target, finished, effort) {
            Err(NoProof::Candidate(stuck)) if stuck.then.is_empty() => Err(NoProof::Candidate(stuck)),
            Err(NoProof::Inconclusive | NoProof::Candidate(_)) => {
                let Some(cover) = unless_limit(self.cover(near, effort))? else {
                    return Err(NoProof::Inconclusive);
                };
                let lemmas: Vec<Lemma> = vec![self.by_tableau(&[near, !formula])?, cover.lemma];
                Ok(self.conclude(formula, cover.region, lemmas))
            }
            other => other,
        }
    }

    /// Covers `formula`, which is `<step*>target`, given `⊢ <step*>rest`.
    fn cover_by_settling(
        &mut self,
        formula: Formula,
        target: Formula,
        (rest, settling): (Formula, Lemma),
        effort: Effort,
    ) -> Attempt<Cover> {
        let stuck = self.terms().and([rest, !target]);
        let never_stuck: Formula = self.terms().always(!stuck);
        let cover = self.cover(never_stuck, effort)?;
        let steps = self.derivation.terms.program(ProgramNode::Star(self.step));
        let joined: Lemma = self.derivation.join(stuck);
        let lemmas: Vec<Lemma> = vec![settling, self.derivation.boxed(steps, !rest, joined), cover.lemma];
        Ok(self.conclude(formula, cover.region, lemmas))
    }

    /// Covers a `formula` that holds wherever every run meets `target`. A run may end where `stuck` holds.
    fn cover_inevitable(
        &mut self,
        formula: Formula,
        target: Formula,
        stuck: Formula,
        effort: Effort,
    ) -> Attempt<Cover> {
        let within: Formula = self.confinement();
        let terms = &mut self.derivation.terms;
        let go_without: Program = terms.step_within(!target);
        let without = terms.program(ProgramNode::Star(go_without));
        let goes_on: [Formula; 2] = [!stuck, within].map(|needed| terms.any([needed, target]));
        let goes_on = terms.all(goes_on);
        let never_stuck = terms.boxed(without, goes_on);
        self.cover_by_induction(formula, never_stuck, effort)
    }

    /// Covers a `formula` that follows from `enough` by induction on the length of runs.
    fn cover_by_induction(&mut self, formula: Formula, enough: Formula, effort: Effort) -> Attempt<Cover> {
        let within: Formula = self.confinement();
        let program = self.terms().step_within(within);
        let conclusion = !self.terms().and([enough, !formula]);
        let afterwards = self.terms().boxed(program, conclusion);

        // A run that gets stuck is a fault even where others loop, but a mere region is of no use then.
        if effort != Effort::Full {
            self.halting(effort)?;
        }
        let cover = self.cover(enough, effort)?;
        let halting: Lemma = self.halting(effort)?;
        let premise: Lemma = self.by_tableau(&[afterwards, !conclusion])?;
        let induction: Lemma = self.derivation.add(Step::Halting { program, conclusion, premise });
        let lemmas: Vec<Lemma> = vec![halting, induction, self.derivation.join(!conclusion), cover.lemma];
        Ok(self.conclude(formula, cover.region, lemmas))
    }

    /// Proves `formulas ⊢`, by the laws of programs alone.
    fn by_tableau(&mut self, formulas: &[Formula]) -> Attempt<Lemma> {
        match Tableau::new(self.derivation, &[], self.budget).satisfy(formulas)? {
            Ok(_) => Err(NoProof::Inconclusive),
            Err(clash) => Ok(clash.lemma),
        }
    }
}
