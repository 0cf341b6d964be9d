//! Takes evidence to the kernel again.

use anml_elaborate::{Goal, Theory};
use anml_kernel::{Answers, Formula, Lemma, Meaning, Node, Proved, Refuted, Rejection, Step, Terms};

use crate::budget::{Budget, SearchResult};
use crate::verdict::{Answered, Evidence, Witness};

pub(super) type Judged = Result<Proved, Refuted>;

const NO_MODEL_OF_SCHEMAS: Rejection =
    Rejection::Malformed("it does not show that its model satisfies the schemas");

pub(super) fn recheck(
    theory: &Theory,
    goal: &Goal,
    evidence: Evidence,
    budget: &Budget,
) -> SearchResult<Judged> {
    let Evidence { mut terms, witness, answered, .. } = evidence;
    budget.explained(match *goal {
        Goal::Valid(goal) => judge_witness(theory, &mut terms, goal, &witness, budget),
        Goal::Reachable(goal) => {
            let answers: Answers = match &answered {
                Some(answered) => replay_answers(theory, answered, budget)?,
                None => theory.kernel.empty_answers(),
            };
            theory.kernel.judge(&mut terms, goal, &witness.proof, &answers, budget)
        }
    })
}

/// Returns the kernel's verdicts on what meanings imply.
pub fn replay_answers(theory: &Theory, answered: &Answered, budget: &Budget) -> SearchResult<Answers> {
    let meanings: &[Meaning] = theory.kernel.system().map_or(&[], |system| system.meanings());
    let (mut terms, mut answers) = (answered.terms.clone(), theory.kernel.empty_answers());
    for (question, witness) in &answered.questions {
        budget.check()?;
        let goal = !terms.and(question.denial(meanings));
        let verdict = budget.explained(judge_witness(theory, &mut terms, goal, witness, budget))?;
        budget.explained(theory.kernel.record_answer(
            &mut answers,
            question.clone(),
            &mut terms,
            verdict.as_ref(),
        ))?;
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
    let (wanted, misfit) = match &witness.model {
        None => (goal, Rejection::WrongConclusion),
        Some(model) => {
            let obligations = theory.kernel.obligations(terms, model, budget)?;
            (terms.all(obligations.iter().map(|obligation| obligation.formula)), NO_MODEL_OF_SCHEMAS)
        }
    };
    let lemmas = theory.kernel.lemmas(terms, &witness.proof, None, budget)?;
    let proof = reordered(terms, &witness.proof, lemmas.last().map_or(&[], |last| last), wanted);
    judge(terms, &proof)
        .map_err(|rejection| if rejection == Rejection::Interrupted { rejection } else { misfit })
}

/// Leads on from the `last` clause of a proof to `wanted`, where they have the same parts in another
/// order. That happens when schemas or meanings have been moved about in the theory.
fn reordered(terms: &Terms, proof: &[Step], last: &[Formula], wanted: Formula) -> Vec<Step> {
    let mut steps = proof.to_vec();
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
