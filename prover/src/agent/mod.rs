//! Claims about systems of agents. The kernel builds the model and judges; this puts what it finds
//! in the user's terms.

mod cache;
mod explain;
mod faults;
mod narrator;
mod trace;
mod valuations;

use anml_elaborate::{Caution, Claim, Goal, Theory};
use anml_kernel::{Formula, ModelChecker, Question, Rejection, Scenario, SystemError, Terms};

use crate::budget::{Budget, SearchResult};
use crate::search::{Decision, Search, warnings};
use crate::verdict::{Answered, Checked, Evidence, Unknown, Verdict, Witness, proved_verdict};
pub use cache::SearchCache;
pub use narrator::Narrator;
pub use valuations::settle_atoms;

/// The theory's search answers what the model checker asks about the meanings of states.
struct AssistedChecker<'a> {
    checker: ModelChecker<'a>,
    theory: &'a Theory,
    budget: &'a Budget,
    search: Search<'a>,
    witnesses: Vec<(Question, Witness)>,
}

impl AssistedChecker<'_> {
    /// Repeats `work` until it meets no question that is still unanswered.
    fn assist<T>(
        &mut self,
        mut work: impl FnMut(&mut ModelChecker<'_>) -> Result<T, Rejection>,
    ) -> SearchResult<T> {
        loop {
            let question = match work(&mut self.checker) {
                Err(Rejection::Unanswered(question)) => question,
                other => return self.budget.explained(other),
            };
            let meanings = self.theory.kernel.protocol().map_or(&[][..], |protocol| protocol.meanings());
            let goal = !self.search.terms().and(question.denial(meanings));
            let verdict = match self.search.decide(goal)? {
                Decision::Proved(proved) => Ok(proved),
                Decision::Refuted(refuted, _) => Err(refuted),
            };
            let (answers, terms) = (self.checker.answers(), self.search.terms());
            self.budget.explained(self.theory.kernel.record_answer(
                answers,
                question.clone(),
                terms,
                verdict.as_ref(),
            ))?;
            self.witnesses.push((question, std::mem::take(&mut self.search.accepted)));
        }
    }

    fn is_reachable(&mut self, formula: Formula) -> SearchResult<bool> {
        for world in 0..self.checker.graph().size() {
            if self.assist(|checker| checker.holds(formula, world))? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn build_states(theory: &Theory, budget: &Budget, cache: &SearchCache) -> SearchResult<()> {
    cache.build_system(budget.limits(), || {
        let built = theory.kernel.stepper(Scenario::Whole).map(|mut stepper| stepper.graph(budget));
        built.transpose().map(drop).map_err(|error| explain_system_error(theory, error, budget))
    })
}

/// Leaving a range is an error whatever is claimed. The model checker sees to that for its own claims, and
/// this does for all others.
pub(crate) fn require_ranges(
    theory: &Theory,
    claim: &Claim,
    budget: &Budget,
    cache: &SearchCache,
) -> SearchResult<()> {
    if matches!(claim.goal, Goal::System(_))
        || !theory.kernel.system().is_some_and(|system| system.may_leave_range())
    {
        return Ok(());
    }
    settle_atoms(theory, budget, cache)?;
    build_states(theory, budget, cache)
}

pub(crate) fn needs_valuations(theory: &Theory, goal: Formula) -> bool {
    theory.kernel.system().is_some_and(|system| system.needs_valuations(theory.kernel.terms(), goal))
}

/// The atoms must have been settled if `goal` needs their valuations.
pub(crate) fn model_checker<'a>(
    theory: &'a Theory,
    terms: &'a mut Terms,
    goal: Formula,
    budget: &'a Budget,
    cache: &SearchCache,
) -> SearchResult<ModelChecker<'a>> {
    if theory.kernel.system().is_some_and(|system| system.needs_states(terms, goal)) {
        build_states(theory, budget, cache)?;
    }
    theory
        .kernel
        .model_checker(terms, goal, budget)
        .map_err(|error| explain_system_error(theory, error, budget))
}

pub fn explain_system_error(theory: &Theory, error: SystemError, budget: &Budget) -> Unknown {
    let limit =
        |rejection: Rejection| budget.explained::<()>(Err(rejection)).expect_err("it was given an error");
    match error {
        SystemError::Rejected(rejection) => limit(rejection),
        SystemError::Unfinished(states) => match limit(Rejection::Interrupted) {
            Unknown::Stopped => Unknown::Stopped,
            limit => Unknown::TooManyStates(states, Box::new(limit)),
        },
        SystemError::OutOfRange(transition) => {
            match Narrator::new(theory, budget).and_then(|narrator| narrator.range_error(&transition)) {
                Ok(error) => Unknown::OutOfRange(Box::new(error)),
                Err(rejection) => limit(rejection),
            }
        }
    }
}

pub(crate) fn check_system(
    theory: &Theory,
    goal: Formula,
    cautions: &[Caution],
    budget: &Budget,
    cache: &SearchCache,
) -> SearchResult<Checked> {
    let valuations = if needs_valuations(theory, goal) { settle_atoms(theory, budget, cache)? } else { None };
    let mut terms = theory.kernel.terms().clone();
    let checker = model_checker(theory, &mut terms, goal, budget, cache)?;
    let search = Search::new(&theory.kernel, budget);
    let mut assisted = AssistedChecker { checker, theory, budget, search, witnesses: Vec::new() };
    let judged = assisted.assist(|checker| checker.judge())?;
    let verdict = match judged {
        Ok(proved) => proved_verdict(theory, proved),
        Err((refuted, world)) => {
            let narrator = budget.explained(Narrator::new(theory, budget))?;
            let counterexample =
                assisted.assist(|checker| explain::explain(&narrator, checker, goal, world))?;
            Verdict::Refuted(refuted, Box::new(counterexample))
        }
    };
    let warnings = warnings(cautions, &verdict, budget, |formula| assisted.is_reachable(formula));
    let AssistedChecker { search, witnesses, checker, .. } = assisted;
    drop(checker);
    let answered = Answered { terms: search.derivation.terms, questions: witnesses };
    Ok((
        verdict,
        warnings,
        Evidence { terms, witness: Witness::default(), answered: Some(answered), valuations },
    ))
}
