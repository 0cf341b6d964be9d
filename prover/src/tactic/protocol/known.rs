//! What formulas say of the present state, and what follows from that alone.

use anml_elaborate::statechart::Statechart;
use anml_kernel::{Formula, Lemma, Model, Node, ProgramNode, Regression, Rejection, System, Terms};
use rustc_hash::FxHashSet;

use crate::budget::SearchResult;
use crate::protocol::{Adviser, Sequences};
use crate::tableau::Tableau;
use crate::tactic::runner::TacticRunner;
use crate::verdict::Unknown;
use crate::verdict::derivation::Fact;

/// What some formulas imply.
#[derive(Default)]
pub(super) struct Consequences {
    /// These have no modality.
    pub(super) present: Vec<Formula>,
    /// Each of these is `[step*]A`.
    pub(super) permanent: Vec<Formula>,
    /// These give them.
    pub(super) lemmas: Vec<Lemma>,
}

/// A goal is about the protocol only in a theory that has one.
const NO_PROTOCOL: Unknown = Unknown::Rejected(Rejection::Malformed("the theory has no protocol"));

pub(super) const NO_PROOF: Unknown =
    Unknown::Rejected(Rejection::Malformed("a ranking does not give its aim"));

impl<'a> TacticRunner<'_, 'a> {
    pub(super) fn system(&self) -> SearchResult<&'a System> {
        self.theory.kernel.system().map(AsRef::as_ref).ok_or(NO_PROTOCOL)
    }

    pub(super) fn statechart(&self) -> SearchResult<&'a Statechart> {
        self.theory.statechart.as_ref().ok_or(NO_PROTOCOL)
    }

    pub(super) fn sequences(&self) -> SearchResult<Sequences<'a>> {
        Ok(Sequences::new(self.system()?, self.statechart()?))
    }

    pub(super) fn adviser(&mut self) -> SearchResult<Adviser<'_>> {
        Adviser::new(&mut self.search.derivation, self.theory, self.budget).ok_or(NO_PROTOCOL)
    }

    pub(super) fn regressed<T>(
        &mut self,
        work: impl FnOnce(&mut Regression<'a>, &mut Terms) -> Result<T, Rejection>,
    ) -> SearchResult<T> {
        let mut regression = Regression::new(self.system()?, self.budget);
        self.budget.explained(work(&mut regression, self.search.terms()))
    }

    /// Tells whether each state in a formula has a name.
    pub(super) fn can_be_written(&self, formula: Formula) -> SearchResult<bool> {
        let named = self.statechart()?.states.iter().filter(|state| !state.is_last_message);
        let named: FxHashSet<Formula> = named.map(|state| state.atom).collect();
        let chart: &Statechart = self.statechart()?;
        let unnamed = chart.states.iter().map(|state| state.atom).chain(chart.midway.iter().copied());
        let unnamed: FxHashSet<Formula> = unnamed.filter(|state| !named.contains(state)).collect();
        Ok(!self.search.derivation.terms.atoms([formula]).iter().any(|state| unnamed.contains(state)))
    }

    /// Returns the `A` of `[step*]A`.
    pub(super) fn body_of_always(&self, formula: Formula) -> Option<Formula> {
        let terms: &Terms = &self.search.derivation.terms;
        let Node::Box(program, body) = *terms.node(formula) else { return None };
        let ProgramNode::Star(repeated) = *terms.program_node(program) else { return None };
        (!formula.is_negated() && *terms.program_node(repeated) == ProgramNode::Step).then_some(body)
    }

    pub(super) fn consequences(&mut self, formulas: &[Formula]) -> Consequences {
        let mut found = Consequences::default();
        let mut pending: Vec<Formula> = formulas.iter().rev().copied().collect();
        let mut seen: FxHashSet<Formula> = FxHashSet::default();
        while let Some(formula) = pending.pop() {
            if !seen.insert(formula) {
                continue;
            }
            if !self.terms().is_modal(formula) {
                found.present.push(formula);
            } else if let Some(operands) = self.operands(formula) {
                found.lemmas.extend(self.derivation().splits(formula));
                pending.extend(operands.into_iter().rev());
            } else if let Some(body) = self.body_of_always(formula) {
                found.permanent.push(formula);
                found.lemmas.push(self.derivation().split(formula, 0));
                pending.push(body);
            } else if let Some(flattening) = self.flattening(formula) {
                found.present.push(flattening.to);
                found.lemmas.push(flattening.forward);
            }
        }
        found
    }

    /// Proves `formulas ⊢` from `facts` with no regard to the moves, or returns a state that holds them
    /// all.
    pub(super) fn refute(
        &mut self,
        facts: &[Fact],
        formulas: &[Formula],
    ) -> SearchResult<Result<Lemma, Model>> {
        let all: Vec<Formula> =
            facts.iter().map(|fact| fact.formula).chain(formulas.iter().copied()).collect();
        Ok(match Tableau::new(&mut self.search.derivation, &[], self.budget).satisfy(&all)? {
            Ok(candidate) => Err(candidate.model),
            Err(clash) => {
                let needed: FxHashSet<Formula> = clash.formulas.into_iter().collect();
                let cited = facts.iter().filter(|fact| needed.contains(&fact.formula)).map(|fact| fact.lemma);
                let clause: Vec<Formula> = formulas.iter().map(|&formula| !formula).collect();
                Ok(self.resolve(clause, cited.chain([clash.lemma]).collect()))
            }
        })
    }

    /// Proves `formulas ⊢`, which is known to follow from `facts`.
    pub(super) fn clash(&mut self, facts: &[Fact], formulas: &[Formula]) -> SearchResult<Lemma> {
        self.refute(facts, formulas)?.map_err(|_| NO_PROOF)
    }

    /// Proves `formulas ⊢`, which is known to follow from `laws` by those of programs.
    pub(super) fn by_laws(&mut self, laws: &[Fact], formulas: &[Formula]) -> SearchResult<Lemma> {
        let answer = Tableau::new(&mut self.search.derivation, laws, self.budget).satisfy(formulas)?;
        Ok(answer.err().ok_or(NO_PROOF)?.lemma)
    }
}
