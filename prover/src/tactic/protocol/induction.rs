//! What holds at the start, and is kept by every move, holds in every reachable state.

use anml_kernel::{Formula, Lemma, Model, ProgramNode, Step};

use super::known::Consequences;
use crate::budget::SearchResult;
use crate::protocol::at_most_one;
use crate::tactic::goal::Goal;
use crate::tactic::remark::Remark;
use crate::tactic::runner::TacticRunner;
use crate::verdict::derivation::Fact;

/// Why a formula is not seen to be an invariant.
pub(super) enum Breach {
    AtStart,
    /// A move from the root of this model breaks it.
    ByMove(Model),
}

/// The lemma of an invariant, and how it came about.
pub(super) struct Established {
    pub(super) lemma: Lemma,
    pub(super) remark: Remark,
}

impl TacticRunner<'_, '_> {
    /// Returns what the hypotheses that hold everywhere say of a state, and what no user could say, as it
    /// is about the bits of variables, the states inside sequences or those of `reply` rules.
    pub(super) fn invariants_of(&mut self, goal: &Goal) -> SearchResult<Vec<Fact>> {
        let last_messages = self.statechart()?.states.iter().filter(|state| state.is_last_message);
        let in_range: Vec<Formula> =
            self.theory.variables.all.iter().map(|it| it.is_in_range(self.search.terms())).collect();
        let unnamed: [Formula; 3] = [
            self.search.terms().all(in_range),
            self.sequences()?.invariant(self.search.terms()),
            at_most_one(self.search.terms(), &Vec::from_iter(last_messages.map(|state| state.atom))),
        ];
        let mut facts: Vec<Fact> = Vec::new();
        for formula in unnamed.into_iter().filter(|&formula| formula != Formula::TRUE) {
            facts
                .extend(self.establish(&[], formula)?.ok().map(|found| Fact { formula, lemma: found.lemma }));
        }
        for known in goal.hypotheses.iter() {
            let Some(whole) = known.lemma else { continue };
            let Consequences { present, mut lemmas, .. } = self.consequences(&[known.formula]);
            lemmas.push(whole);
            for formula in present {
                facts.push(Fact { formula, lemma: self.resolve(vec![formula], lemmas.clone()) });
            }
        }
        Ok(facts)
    }

    /// Proves `⊢ invariant`, which has no modality, from `facts` alone or else by induction.
    pub(super) fn establish(
        &mut self,
        facts: &[Fact],
        invariant: Formula,
    ) -> SearchResult<Result<Established, Breach>> {
        if let Ok(lemma) = self.refute(facts, &[!invariant])? {
            return Ok(Ok(Established { lemma, remark: Remark::Consequence }));
        }
        let initial: Formula = self.system()?.initial();
        let Ok(initially) = self.refute(&[], &[initial, !invariant])? else {
            return Ok(Err(Breach::AtStart));
        };
        let kept: Lemma = match self.upkeep(facts, invariant)? {
            Ok(kept) => kept,
            Err(model) => return Ok(Err(Breach::ByMove(model))),
        };
        let program = self.terms().program(ProgramNode::Step);
        let same: Lemma = self.resolve(vec![!invariant, invariant], Vec::new());
        let induction: Lemma = self.derivation().add(Step::Induction {
            invariant,
            program,
            conclusion: invariant,
            premises: [same, kept],
        });
        let always: Formula = self.terms().always(invariant);
        let premise: Lemma = self.resolve(vec![!initial, always], vec![initially, induction]);
        let lemma: Lemma = self.derivation().add(Step::Reach { formula: invariant, premise });
        self.remarks.add(&[invariant], Remark::Hidden);
        Ok(Ok(Established { lemma, remark: Remark::Invariant }))
    }

    /// Returns `facts` and `assumed`, for questions whose lemmas are not used.
    pub(super) fn assuming(&mut self, facts: &[Fact], assumed: &[Formula]) -> Vec<Fact> {
        let lemma: Lemma = self.derivation().promise();
        facts.iter().copied().chain(assumed.iter().map(|&formula| Fact { formula, lemma })).collect()
    }

    /// Tells whether `formula` could be established if these were.
    pub(super) fn is_inductive(
        &mut self,
        facts: &[Fact],
        assumed: &[Formula],
        formula: Formula,
    ) -> SearchResult<bool> {
        let facts: Vec<Fact> = self.assuming(facts, assumed);
        Ok(self.establish(&facts, formula)?.is_ok())
    }

    /// Closes a goal if what it says of the present state is an invariant, and tells whether it did.
    pub(super) fn close_if_invariant(&mut self, goal: &Goal, facts: &[Fact]) -> SearchResult<bool> {
        let Consequences { present, mut lemmas, .. } = self.consequences(&goal.denial());
        let denial = self.terms().all(present);
        let Ok(Established { lemma, remark }) = self.establish(facts, !denial)? else { return Ok(false) };
        lemmas.extend(self.definition(denial).into_iter().chain([lemma]));
        self.close_with_remark(goal, lemmas, remark);
        Ok(true)
    }

    /// Splits an invariant into clauses. Only the moves that write the states of a clause can break it,
    /// so each is taken by itself.
    pub(super) fn clauses(&self, invariant: Formula) -> Vec<Formula> {
        self.parts(invariant).into_iter().filter(|&part| self.operands(part).is_none()).collect()
    }

    /// Proves `J ⊢ [step]J`, or returns a state in which it fails.
    fn upkeep(&mut self, facts: &[Fact], invariant: Formula) -> SearchResult<Result<Lemma, Model>> {
        let clauses: Vec<Formula> = self.clauses(invariant);
        let each: Vec<Formula> = self.regressed(|regression, terms| {
            clauses.iter().map(|&clause| regression.upkeep(terms, clause)).collect()
        })?;
        let upkeep = self.terms().and(each);
        let mut lemmas: Vec<Lemma> = match self.refute(facts, &[invariant, !upkeep])? {
            Ok(lemma) => vec![lemma],
            Err(model) => return Ok(Err(model)),
        };
        let step = self.terms().program(ProgramNode::Step);
        let parts: Vec<Lemma> = self.definitions_of_parts(invariant);
        let joined: Lemma =
            self.resolve(clauses.iter().map(|&clause| !clause).chain([invariant]).collect(), parts.clone());
        lemmas.extend([parts, self.definition(upkeep)].concat());
        lemmas.extend(clauses.into_iter().map(|clause| self.search.derivation.add(Step::Keep(clause))));
        lemmas.push(self.derivation().boxed(step, invariant, joined));
        let kept = self.terms().boxed(step, invariant);
        Ok(Ok(self.resolve(vec![!invariant, kept], lemmas)))
    }
}
