//! Searches for the verdicts on which the properties of a whole theory rest, and says why one is false.

use anml_elaborate::cast::{Property, Test};
use anml_elaborate::properties::{Question, Settled, Values};
use anml_elaborate::{Claim, Theory};
use anml_kernel::{Formula, Node, Proved, Refuted, Terms, Truths};
use rustc_hash::FxHashMap;

use super::engine::{Engine, Judged};
use super::failure::Failure;
use super::safety::SearchCache;
use super::telling::{describe, describe_trial};
use crate::budget::{Budget, SearchResult};
use crate::verdict::derivation::Derivation;
use crate::verdict::{Account, Counterexample, Line, Tested};

/// The properties that one claim speaks of.
pub(crate) struct Properties<'a> {
    theory: &'a Theory,
    claim: &'a Claim,
    budget: &'a Budget,
    cache: &'a SearchCache,
    values: Values<'a>,
    /// The run that a trial fails by, or that reaches what is reachable.
    runs: FxHashMap<Formula, Counterexample>,
    /// The evidence for each verdict, in the order in which they were asked for.
    pub(crate) tests: Vec<Tested>,
}

impl<'a> Properties<'a> {
    pub(crate) fn new(
        theory: &'a Theory,
        claim: &'a Claim,
        budget: &'a Budget,
        cache: &'a SearchCache,
    ) -> Self {
        Self {
            theory,
            claim,
            budget,
            cache,
            values: Values::new(theory, claim),
            runs: FxHashMap::default(),
            tests: Vec::new(),
        }
    }

    /// Finds the value of each property in `formula`.
    pub(crate) fn settle(&mut self, formula: Formula) -> SearchResult<Settled> {
        let Self { theory, claim, budget, cache, runs, tests, .. } = self;
        let laws: &Theory = theory.laws_of(claim);
        self.values.settle(formula, &mut |question: Question<'_>| -> SearchResult<Result<Proved, Refuted>> {
            let Question { property, trial, .. } = question;
            cache.require_safe(theory, claim, trial, budget)?.decide(question.theory, budget, |extent| {
                let theory: &Theory = extent.theory;
                let mut engine = Engine::new(theory, budget).expect("a property is tested in a system");
                let mut derivation = Derivation::new(theory.kernel.terms().clone());
                let goal: Formula = question.goal.in_terms(&mut derivation.terms);
                let goal: Formula = extent.goal(&mut derivation.terms, goal);
                let Judged { verdict, failure } = engine.settle(&mut derivation, goal)?;
                if verdict.is_ok() && !extent.is_whole {
                    return Ok(None);
                }
                let told = |failure: Failure| match trial {
                    Some(_) => describe_trial(theory, laws, &laws.cast.properties[&property].name, &failure),
                    None => describe(theory, &mut derivation.terms, goal, &failure, false),
                };
                runs.extend(failure.map(told).map(|run| (property, run)));
                tests.push(Tested { trial, evidence: engine.into_evidence(derivation.terms) });
                Ok(Some(verdict))
            })
        })
    }

    /// Adds to the counterexample to a claim what its properties have to do with it. `settled` is its goal
    /// without them.
    pub(crate) fn explain(&mut self, settled: Formula, mut counterexample: Counterexample) -> Counterexample {
        let atoms: Vec<Formula> = self.theory.properties_in(self.claim.goal.formula());
        if settled == Formula::FALSE
            && let Some(culprit) = self.culprit(self.claim.goal.formula())
        {
            return self.reason(culprit);
        }
        let value = |&atom: &Formula| {
            format!(
                "`{}` is {}.",
                self.theory.cast.properties[&atom].name,
                self.values.of(atom) == Some(true)
            )
        };
        counterexample.notes.extend(atoms.iter().map(value));
        counterexample
    }

    /// Returns a property whose value makes `formula` false, which the properties alone do.
    fn culprit(&self, mut formula: Formula) -> Option<Formula> {
        let terms: &Terms = self.theory.kernel.terms();
        let mut truths = Truths::default();
        while let Node::And(operands) = terms.node(formula) {
            let mut parts = operands.iter().map(|operand| operand.negated_if(formula.is_negated()));
            let is_false =
                |part: &Formula| truths.of(terms, *part, &|atom| self.values.of(atom)) == Some(false);
            // Every disjunct fails, and an implication's conclusion is the last.
            formula = if formula.is_negated() { parts.rfind(is_false) } else { parts.find(is_false) }?;
        }
        self.values.of(formula.unsigned()).map(|_| formula.unsigned())
    }

    fn reason(&mut self, atom: Formula) -> Counterexample {
        let Property { name, test } = &self.theory.cast.properties[&atom];
        let sentence: String = match (self.runs.remove(&atom), test) {
            (Some(mut run), Test::Reaches(_, text)) => {
                run.notes.push(format!("That run reaches `{text}`."));
                return run;
            }
            (Some(run), _) => return run,
            (None, Test::Reaches(_, text)) => format!("No run, from any first state, reaches `{text}`."),
            (None, Test::Settled(Some(flaw))) => format!("`{name}` fails: {flaw}"),
            (None, _) => format!("`{name}` holds."),
        };
        let account =
            Account { lines: vec![Line::Sentence(sentence)], is_of_trial: true, ..Account::default() };
        Counterexample { run: Some(Default::default()), account: Some(account), ..Counterexample::default() }
    }
}
