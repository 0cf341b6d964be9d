//! Checks one claim at one size, and says what a user should know about the verdict.

use anml_elaborate::{Caution, Claim, Goal, Instance, Theory, Timing, Warning};
use anml_kernel::{Formula, Lemma, Model, Proved, Refuted};

use crate::budget::{Budget, SearchResult, Work};
use crate::protocol::{
    Engine, Extent, Fault, Fit, Needs, Properties, SearchCache, is_cut_short, require_values,
};
use crate::search::{Decision, Search, first_answer, list_countermodel, warnings};
use crate::tactic;
use crate::verdict::derivation::Derivation;
use crate::verdict::{
    Checked, Counterexample, Countermodel, Evidence, Tested, Verdict, proved_verdict, verdict_on,
};

/// The question whether a refuted claim holds at the start gets this much work.
const OFFER_WORK: Work = 500_000;

/// Decides a claim at the size that the theory has, whichever sizes the claim is about.
pub(super) fn check_at_size(
    theory: &Theory,
    claim: &Claim,
    budget: &Budget,
    cache: &SearchCache,
) -> SearchResult<Checked> {
    let fit: Fit = cache.require_safe(theory, claim, None, budget)?;
    let (mut properties, theory) = (Properties::new(theory, claim, budget, cache), theory.of(claim));
    let checked: Checked = match (&claim.goal, theory.kernel.system()) {
        (Goal::Reachable(_), Some(_)) => fit.decide(theory, budget, |extent| {
            require_values(extent.theory, claim, budget)?;
            check_reachable(extent, claim, &mut properties, budget)
        }),
        (goal, _) => {
            require_values(theory, claim, budget)?;
            first_answer(budget, |budget| check_valid(theory, goal.formula(), claim, cache, budget))
        }
    }?;
    // The end of a turn may have cost the verdict its warnings and notes, so the caller is to ask again.
    if is_cut_short(budget) {
        budget.check()?;
    }
    Ok(Checked { verdict: verdict_on(claim, checked.verdict)?, ..checked })
}

pub(super) fn minimised(theory: &Theory, search: &mut Search<'_>, proved: Proved) -> Proved {
    let goal: Formula = proved.goal();
    search.minimise(&[!goal], proved, &theory.labels, |search, clash| search.prove(goal, clash.lemma))
}

fn check_valid(
    theory: &Theory,
    goal: Formula,
    claim: &Claim,
    cache: &SearchCache,
    budget: &Budget,
) -> SearchResult<Checked> {
    let mut search: Search<'_> = match claim.script {
        Some(_) => Search::new(&theory.kernel, budget),
        None => Search::with_triggers(&theory.kernel, cache.triggers(theory, claim), budget),
    };
    let decision: Decision = match &claim.script {
        Some(script) => Decision::Proved(tactic::prove_valid(theory, claim, script, &mut search, budget)?),
        None if claim.instances.is_empty() => search.decide(goal)?,
        None => search.decide_in_turn(goal, claim.instances.iter().map(|instance| instance.formula))?,
    };
    let verdict: Verdict = match decision {
        Decision::Proved(proved) if claim.script.is_some() => proved_verdict(theory, proved),
        Decision::Proved(proved) => proved_verdict(theory, minimised(theory, &mut search, proved)),
        Decision::Refuted(refuted, model) => {
            let failing: Option<&Instance> = failing_instance(&mut search, claim, &model)?;
            let shown: Formula = failing.map_or(goal, |instance| instance.formula);
            let instance: Option<String> = failing.map(|instance| instance.name.clone());
            let shrunk: Model = search.shrink(&[!shown], model.clone());
            let checked: Option<Refuted> =
                (shrunk != model).then(|| search.refute(goal, shrunk.clone()).ok()).flatten();
            let (refuted, model): (Refuted, Model) =
                checked.map_or((refuted, model), |refuted| (refuted, shrunk));
            let model: Option<Countermodel> =
                Some(list_countermodel(theory, search.terms(), &model, &[shown], budget)?);
            Verdict::Refuted(
                refuted,
                Box::new(Counterexample { model, instance, ..Counterexample::default() }),
            )
        }
    };
    let witness = std::mem::take(&mut search.accepted);
    let warnings: Vec<Warning> =
        warnings(&claim.cautions, &verdict, budget, |formula| search.is_satisfiable(formula));
    let evidence = Evidence::of(search.derivation.terms, witness);
    Ok(Checked { verdict, warnings, counts_on: Vec::new(), evidence })
}

fn failing_instance<'c>(
    search: &mut Search<'_>,
    claim: &'c Claim,
    model: &Model,
) -> SearchResult<Option<&'c Instance>> {
    if claim.instances.is_empty() {
        return Ok(None);
    }
    let failing: Vec<usize> =
        search.true_at_root(claim.instances.iter().map(|instance| !instance.formula), model)?;
    Ok(failing.first().map(|&at| &claim.instances[at]))
}

/// Returns nothing if the `extent` is only a part, and does not settle the claim.
fn check_reachable(
    extent: Extent<'_>,
    claim: &Claim,
    properties: &mut Properties<'_>,
    budget: &Budget,
) -> SearchResult<Option<Checked>> {
    let theory: &Theory = extent.theory;
    let mut engine = Engine::new(theory, budget).expect("a system has a statechart");
    let mut derivation = Derivation::new(theory.kernel.terms().clone());
    let settled: Formula = properties.settle(claim.goal.formula())?.in_terms(&mut derivation.terms);
    let goal: Formula = extent.goal(&mut derivation.terms, settled);
    let tests: Vec<Tested> = properties.tests.clone();
    engine.heeds_fairness = claim.timing != Timing::Untimed;
    let decided: Result<Lemma, Fault> = match claim.script.as_ref().filter(|_| extent.is_whole) {
        Some(script) => {
            Ok(tactic::prove_reachable(theory, claim, script, &mut engine, &mut derivation, budget)?)
        }
        None => engine.decide_claim(&mut derivation, goal, claim, extent)?,
    };
    let (lemma, counterexample): (Lemma, Box<Counterexample>) = match decided {
        Ok(lemma) => (lemma, Box::default()),
        Err(Fault { lemma, counterexample }) => (lemma, counterexample),
    };
    let mut needs = Needs::default();
    let verdict: Verdict = match engine.judge(&mut derivation, goal, lemma)? {
        Ok(_) if !extent.proves(claim, settled) => return Ok(None),
        Ok(proved) => {
            if claim.timing != Timing::Untimed {
                needs = engine.needs(&mut derivation, goal);
            }
            let uses: Vec<String> = [theory.labels.names_cited(&proved), needs.fairness].concat();
            Verdict::Proved(proved, uses)
        }
        Err(refuted) => {
            let mut counterexample: Counterexample = properties.explain(settled, *counterexample);
            if extent.is_whole {
                let offer = offer_start(claim, goal, &counterexample, &mut engine, &mut derivation, budget);
                counterexample.notes.extend(offer);
            }
            Verdict::Refuted(refuted, Box::new(counterexample))
        }
    };
    let cautions: &[Caution] = if extent.is_whole { &claim.cautions } else { &[] };
    let warnings: Vec<Warning> = warnings(cautions, &verdict, budget, |formula| {
        let formula: Formula = properties.settle(formula)?.in_terms(&mut derivation.terms);
        engine.is_reachable(&mut derivation, formula)
    });
    let evidence = Evidence { tests, ..engine.into_evidence(derivation.terms) };
    Ok(Some(Checked { verdict, warnings, counts_on: needs.counts_on, evidence }))
}

/// Says so if a theorem holds at the start, since that may be all that was meant.
fn offer_start(
    claim: &Claim,
    goal: Formula,
    counterexample: &Counterexample,
    engine: &mut Engine<'_>,
    derivation: &mut Derivation,
    budget: &Budget,
) -> Option<String> {
    let is_later: bool = counterexample.run.as_ref().is_some_and(|run| !run.steps.is_empty());
    let start: Formula = claim.start.filter(|_| claim.is_theorem && is_later)?;
    let fails_at_first: Formula = derivation.terms.all([start, !goal]);
    let can_fail: bool =
        budget.turn(OFFER_WORK, || engine.is_reachable(derivation, fails_at_first)).ok()??;
    let offer = "It fails only from a later state. A claim is about every reachable state; for the start alone, write `start -> …`.";
    (!can_fail).then(|| offer.to_owned())
}
