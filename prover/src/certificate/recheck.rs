//! Takes evidence to the kernel again.

use anml_elaborate::{Claim, Goal, Theory};
use anml_kernel::{
    Answers, Clause, Formula, Inquiry, Lemma, Meaning, Node, Proved, Refuted, Rejection, Step, Terms,
};

use crate::agent::{SearchCache, inquire};
use crate::budget::{Budget, Searched};
use crate::verdict::{Answered, Evidence, Verdict, Witness, proved_verdict};

type Judged = Result<Proved, Refuted>;

const NO_MODEL_OF_SCHEMAS: Rejection =
    Rejection::Malformed("it does not show that its model satisfies the schemas");

pub(super) fn recheck(
    theory: &Theory,
    claim: &Claim,
    evidence: Evidence,
    budget: &Budget,
    cache: &SearchCache,
) -> Searched<Verdict> {
    let Evidence { mut terms, witness, answered } = evidence;
    let judged: Result<Judged, Rejection> = match claim.goal {
        Goal::Valid(goal) => judge_witness(theory, &mut terms, goal, &witness, budget),
        Goal::System(goal) => Ok(rejudge_system(theory, &mut terms, goal, answered.as_ref(), budget, cache)?),
        Goal::Reachable(goal) => {
            let answers: Answers = match &answered {
                Some(answered) => replay_answers(theory, answered, budget)?,
                None => Answers::new(&theory.kernel),
            };
            theory.kernel.judge(&mut terms, goal, &witness.proof, &answers, budget)
        }
    };
    Ok(match budget.explained(judged)? {
        Ok(proved) => proved_verdict(theory, proved),
        Err(refuted) => Verdict::Refuted(refuted, Box::default()),
    })
}

/// The kernel builds the system's states again, so only what meanings imply is evidence.
fn rejudge_system(
    theory: &Theory,
    terms: &mut Terms,
    goal: Formula,
    answered: Option<&Answered>,
    budget: &Budget,
    cache: &SearchCache,
) -> Searched<Judged> {
    let mut inquiry: Inquiry<'_> = inquire(theory, terms, goal, budget, cache)?;
    *inquiry.answers() = answered.map_or_else(
        || Ok(Answers::new(&theory.kernel)),
        |answered| replay_answers(theory, answered, budget),
    )?;
    Ok(budget.explained(inquiry.judge())?.map_err(|refutation| refutation.0))
}

/// The kernel's verdicts on what meanings imply.
pub fn replay_answers(theory: &Theory, answered: &Answered, budget: &Budget) -> Searched<Answers> {
    let meanings: &[Meaning] = theory.kernel.protocol().map_or(&[], |protocol| protocol.meanings());
    let (mut terms, mut answers): (Terms, Answers) = (answered.terms.clone(), Answers::new(&theory.kernel));
    for (question, witness) in &answered.questions {
        budget.check()?;
        let goal: Formula = !terms.and(question.denial(meanings));
        let verdict: Judged = budget.explained(judge_witness(theory, &mut terms, goal, witness, budget))?;
        budget.explained(answers.record(&theory.kernel, question.clone(), &mut terms, verdict.as_ref()))?;
    }
    Ok(answers)
}

fn judge_witness(
    theory: &Theory,
    terms: &mut Terms,
    goal: Formula,
    witness: &Witness,
    budget: &Budget,
) -> Result<Judged, Rejection> {
    let judge = |terms: &mut Terms, proof: &[Step]| match &witness.model {
        None => theory.kernel.prove(terms, goal, proof, budget).map(Ok),
        Some(model) => theory.kernel.refute(terms, goal, model, proof, budget).map(Err),
    };
    match judge(terms, &witness.proof) {
        Err(Rejection::WrongConclusion) => {}
        judged => return judged,
    }
    let (wanted, misfit): (Formula, Rejection) = match &witness.model {
        None => (goal, Rejection::WrongConclusion),
        Some(model) => {
            let obligations = theory.kernel.obligations(terms, model, budget)?;
            (terms.all(obligations.iter().map(|obligation| obligation.formula)), NO_MODEL_OF_SCHEMAS)
        }
    };
    let lemmas: Vec<Clause> = theory.kernel.lemmas(terms, &witness.proof, None, budget)?;
    let proof: Vec<Step> = reordered(terms, &witness.proof, lemmas.last().map_or(&[], |last| last), wanted);
    judge(terms, &proof)
        .map_err(|rejection| if rejection == Rejection::Interrupted { rejection } else { misfit })
}

/// Leads on from the `last` clause of a proof to `wanted`, where they have the same parts in another
/// order. That happens when schemas or meanings have been moved about in the theory.
fn reordered(terms: &Terms, proof: &[Step], last: &[Formula], wanted: Formula) -> Vec<Step> {
    let mut steps: Vec<Step> = proof.to_vec();
    for formula in last.iter().chain([&wanted]).map(|formula| formula.unsigned()) {
        if let Node::And(operands) = terms.node(formula) {
            steps.extend((0..operands.len()).map(|conjunct| Step::Split { formula, conjunct }));
            steps.push(Step::Join(formula));
        }
    }
    let premises: Box<[Lemma]> = (proof.len().saturating_sub(1) as Lemma..steps.len() as Lemma).collect();
    steps.push(Step::Resolve { clause: [wanted].into(), premises });
    steps
}
