//! Takes evidence to the kernel again.

use anml_elaborate::{Claim, Goal, Theory};
use anml_kernel::{
    AllowedValuation, Answers, Formula, Lemma, Meaning, Node, Proved, Refuted, Rejection, Step, Terms,
};

use crate::agent::{SearchCache, model_checker, needs_valuations, require_ranges, settle_atoms};
use crate::budget::{Budget, SearchResult};
use crate::verdict::{Answered, Evidence, Unknown, Valuations, Verdict, Witness, proved_verdict, verdict_on};

type Judged = Result<Proved, Refuted>;

const NO_MODEL_OF_SCHEMAS: Rejection =
    Rejection::Malformed("it does not show that its model satisfies the schemas");

pub(super) fn recheck(
    theory: &Theory,
    claim: &Claim,
    evidence: Evidence,
    budget: &Budget,
    cache: &SearchCache,
) -> SearchResult<Verdict> {
    let Evidence { mut terms, witness, answered, valuations } = evidence;
    require_ranges(theory, claim, budget, cache)?;
    let judged = match claim.goal {
        Goal::Valid(goal) => judge_witness(theory, &mut terms, goal, &witness, budget),
        Goal::System(goal) => {
            if needs_valuations(theory, goal) {
                resettle_atoms(theory, valuations.as_deref(), budget, cache)?;
            }
            Ok(rejudge_system(theory, &mut terms, goal, answered.as_ref(), budget, cache)?)
        }
        Goal::Reachable(goal) => {
            let answers = match &answered {
                Some(answered) => replay_answers(theory, answered, budget)?,
                None => theory.kernel.empty_answers(),
            };
            theory.kernel.judge(&mut terms, goal, &witness.proof, &answers, budget)
        }
    };
    let verdict: Verdict = match budget.explained(judged)? {
        Ok(proved) => proved_verdict(theory, proved),
        Err(refuted) => Verdict::Refuted(refuted, Box::default()),
    };
    verdict_on(claim, verdict)
}

/// Which atoms the system reads depends on the whole file, so the saved valuations may leave one out.
/// Then they are searched for afresh, like consistency.
fn resettle_atoms(
    theory: &Theory,
    saved: Option<&Valuations>,
    budget: &Budget,
    cache: &SearchCache,
) -> SearchResult<()> {
    match saved.map(|saved| budget.explained(replay_valuations(theory, saved, budget))) {
        None | Some(Err(Unknown::Rejected(Rejection::UnsettledAtoms))) => {
            settle_atoms(theory, budget, cache).map(drop)
        }
        Some(replayed) => replayed,
    }
}

fn replay_valuations(theory: &Theory, saved: &Valuations, budget: &Budget) -> Result<(), Rejection> {
    const OPPOSITE: Rejection =
        Rejection::Malformed("its evidence for the values of the atoms shows the opposite");
    let mut terms = saved.terms.clone();
    let mut allowed = Vec::new();
    for valuation in &saved.allowed {
        let impossible = !terms.and(&valuation.literals[..]);
        let possible = judge_witness(theory, &mut terms, impossible, &valuation.witness, budget)?
            .err()
            .ok_or(OPPOSITE)?;
        allowed.push(AllowedValuation { literals: valuation.literals.clone(), possible });
    }
    let goal = terms.one_valuation_of(allowed.iter().map(|valuation| &valuation.literals[..]));
    let cover = judge_witness(theory, &mut terms, goal, &saved.cover, budget)?.map_err(|_| OPPOSITE)?;
    theory.kernel.settle_valuations(&mut terms, &allowed, &cover)
}

/// The kernel builds the system's states again, so the only other evidence is what meanings imply.
fn rejudge_system(
    theory: &Theory,
    terms: &mut Terms,
    goal: Formula,
    answered: Option<&Answered>,
    budget: &Budget,
    cache: &SearchCache,
) -> SearchResult<Judged> {
    let mut checker = model_checker(theory, terms, goal, budget, cache)?;
    *checker.answers() = answered.map_or_else(
        || Ok(theory.kernel.empty_answers()),
        |answered| replay_answers(theory, answered, budget),
    )?;
    Ok(budget.explained(checker.judge())?.map_err(|(refuted, _)| refuted))
}

/// Returns the kernel's verdicts on what meanings imply.
pub fn replay_answers(theory: &Theory, answered: &Answered, budget: &Budget) -> SearchResult<Answers> {
    let meanings: &[Meaning] = theory.kernel.protocol().map_or(&[], |protocol| protocol.meanings());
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
