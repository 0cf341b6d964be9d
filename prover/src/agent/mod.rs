//! Claims about systems of agents. The kernel builds the model and judges; this puts what it finds
//! in the user's terms.

mod cache;
mod explain;
mod faults;
mod narrator;
mod tale;

use anml_elaborate::{Caution, Theory, Warning};
use anml_kernel::{Formula, Inquiry, Proved, Question, Refuted, Rejection, Terms, Unjudged, World};

use crate::budget::{Budget, Searched};
use crate::search::{Decision, Search, warnings};
use crate::verdict::{
    Answered, Checked, Counterexample, Evidence, Unknown, Verdict, Witness, proved_verdict,
};

pub use narrator::{ILLEGAL, Narrator};

pub use cache::SearchCache;

/// An inquiry, with the theory's search to answer what it asks of the meanings of states.
struct Hearing<'a> {
    inquiry: Inquiry<'a>,
    theory: &'a Theory,
    budget: &'a Budget,
    search: Search<'a>,
    witnesses: Vec<(Question, Witness)>,
}

impl Hearing<'_> {
    /// Repeats `work` until it meets no question that is still unanswered.
    fn assist<T>(&mut self, mut work: impl FnMut(&mut Inquiry<'_>) -> Result<T, Rejection>) -> Searched<T> {
        loop {
            let question: Question = match work(&mut self.inquiry) {
                Err(Rejection::Unanswered(question)) => question,
                other => return self.budget.explained(other),
            };
            let meanings = self.theory.kernel.protocol().map_or(&[][..], |protocol| protocol.meanings());
            let goal: Formula = !self.search.terms().and(question.denial(meanings));
            let verdict: Result<Proved, Refuted> = match self.search.decide(goal)? {
                Decision::Proved(proved) => Ok(proved),
                Decision::Refuted(refuted, _) => Err(refuted),
            };
            let (kernel, terms): (&anml_kernel::Theory, &mut Terms) =
                (&self.theory.kernel, self.search.terms());
            self.budget.explained(self.inquiry.answers().record(
                kernel,
                question.clone(),
                terms,
                verdict.as_ref(),
            ))?;
            self.witnesses.push((question, std::mem::take(&mut self.search.accepted)));
        }
    }

    fn is_reachable(&mut self, formula: Formula) -> Searched<bool> {
        for world in 0..self.inquiry.graph().size() {
            if self.assist(|inquiry| inquiry.holds(formula, world))? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

pub(crate) fn inquire<'a>(
    theory: &'a Theory,
    terms: &'a mut Terms,
    goal: Formula,
    budget: &'a Budget,
    cache: &SearchCache,
) -> Searched<Inquiry<'a>> {
    if theory.kernel.system().is_some_and(|system| system.needs_states(terms, goal)) {
        cache.build_system(budget.limits(), || {
            let built = theory.kernel.stage(anml_kernel::Scene::Whole).map(|mut stage| stage.graph(budget));
            built.transpose().map(drop).map_err(|unjudged| explain_unjudged(theory, unjudged, budget))
        })?;
    }
    theory.kernel.inquire(terms, goal, budget).map_err(|unjudged| explain_unjudged(theory, unjudged, budget))
}

pub fn explain_unjudged(theory: &Theory, unjudged: Unjudged, budget: &Budget) -> Unknown {
    let limit =
        |rejection: Rejection| budget.explained::<()>(Err(rejection)).expect_err("it was given an error");
    match unjudged {
        Unjudged::Rejected(rejection) => limit(rejection),
        Unjudged::Unfinished(states) => match limit(Rejection::Interrupted) {
            Unknown::Stopped => Unknown::Stopped,
            limit => Unknown::TooManyStates(states, Box::new(limit)),
        },
        Unjudged::OutOfRange(passage) => {
            match Narrator::new(theory, budget).and_then(|narrator| narrator.range_error(&passage)) {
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
) -> Searched<Checked> {
    let mut terms: Terms = theory.kernel.terms().clone();
    let inquiry: Inquiry<'_> = inquire(theory, &mut terms, goal, budget, cache)?;
    let search: Search<'_> = Search::new(&theory.kernel, budget);
    let mut hearing: Hearing<'_> = Hearing { inquiry, theory, budget, search, witnesses: Vec::new() };
    let judged: Result<Proved, (Refuted, World)> = hearing.assist(|inquiry| inquiry.judge())?;
    let verdict: Verdict = match judged {
        Ok(proved) => proved_verdict(theory, proved),
        Err((refuted, world)) => {
            let narrator: Narrator<'_> = budget.explained(Narrator::new(theory, budget))?;
            let counterexample: Counterexample =
                hearing.assist(|inquiry| explain::explain(&narrator, inquiry, goal, world))?;
            Verdict::Refuted(refuted, Box::new(counterexample))
        }
    };
    let warnings: Vec<Warning> =
        warnings(cautions, &verdict, budget, |formula| hearing.is_reachable(formula));
    let Hearing { search, witnesses, inquiry, .. } = hearing;
    drop(inquiry);
    let answered: Answered = Answered { terms: search.derivation.terms, questions: witnesses };
    Ok((verdict, warnings, Evidence { terms, witness: Witness::default(), answered: Some(answered) }))
}
