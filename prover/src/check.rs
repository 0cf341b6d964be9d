//! Checks one claim, and says what a user should know about the verdict.

use std::time::Duration;

use anml_elaborate::{Caution, Claim, Goal, Theory, Warning};
use anml_kernel::{Formula, Lemma, Model, Proved, Refuted, Terms};

use crate::agent::{Account, check_system};
use crate::budget::{Budget, Limits, Searched, Unknown};
use crate::cache::SearchCache;
use crate::countermodel::Countermodel;
use crate::derivation::Derivation;
use crate::evidence::{Evidence, Witness};
use crate::portfolio::first_answer;
use crate::protocol::{Engine, Fault, Run};
use crate::search::{Decision, Search};
use crate::tactic;

/// The least time that the warnings get, however quick the verdict was.
const CAUTION_TIME: Duration = Duration::from_secs(1);
/// The least time that a countermodel gets to be listed in: shrinking it may have used up the limit.
const LAST_LISTING_TIME: Duration = Duration::from_millis(500);

#[derive(Clone, Debug)]
pub struct Report {
    pub verdict: Verdict,
    pub warnings: Vec<Warning>,
    pub time: Duration,
    /// Unless the verdict is unknown.
    pub evidence: Option<Evidence>,
}

#[derive(Clone, Debug)]
pub enum Verdict {
    /// With the labels of the axioms and schemas that the proof needs.
    Proved(Proved, Vec<String>),
    Refuted(Refuted, Box<Counterexample>),
    Unknown(Unknown),
}

impl Verdict {
    pub fn word(&self) -> &'static str {
        match self {
            Self::Proved(..) => "proved",
            Self::Refuted(..) => "refuted",
            Self::Unknown(_) => "unknown",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counterexample {
    pub run: Option<Run>,
    /// What is wrong with the meanings at the end of the run.
    pub remark: Option<String>,
    pub model: Option<Countermodel>,
    /// For a system of agents. It tells the run too.
    pub account: Option<Account>,
}

pub(crate) type Checked = (Verdict, Vec<Warning>, Evidence);

pub fn check(theory: &Theory, claim: &Claim, limits: Limits) -> Report {
    check_with_cache(theory, claim, limits, &SearchCache::default())
}

/// Checks one of several claims of a theory, which share the `cache`.
pub fn check_with_cache(theory: &Theory, claim: &Claim, limits: Limits, cache: &SearchCache) -> Report {
    let budget: Budget = Budget::start(limits);
    let checked: Searched<Checked> = match (&claim.goal, Engine::new(theory, &budget)) {
        (&Goal::Reachable(goal), Some(engine)) => check_reachable(theory, goal, claim, engine, &budget),
        (&Goal::System(goal), _) => check_system(theory, goal, &claim.cautions, &budget, cache),
        (&Goal::Valid(goal) | &Goal::Reachable(goal), _) => {
            first_answer(&budget, |budget| check_valid(theory, goal, claim, budget))
        }
    };
    let (verdict, warnings, evidence) = match checked {
        Ok((verdict, warnings, evidence)) => (verdict, warnings, Some(evidence)),
        Err(unknown) => (Verdict::Unknown(unknown), Vec::new(), None),
    };
    Report { verdict, warnings, time: budget.elapsed(), evidence }
}

/// The labels of a few axioms and schemas that contradict each other, if the kernel proves so.
pub fn clashing_axioms(theory: &Theory, limits: Limits) -> Result<Option<Vec<String>>, Unknown> {
    let budget: Budget = Budget::start(limits);
    let mut search: Search<'_> = Search::new(&theory.kernel, &budget);
    Ok(match search.decide(Formula::FALSE)? {
        Decision::Proved(proved) => Some(theory.labels.names_cited(&minimised(theory, &mut search, proved))),
        Decision::Refuted(..) => None,
    })
}

fn minimised(theory: &Theory, search: &mut Search<'_>, proved: Proved) -> Proved {
    let goal: Formula = proved.goal();
    search.minimise(&[!goal], proved, &theory.labels, |search, clash| search.prove(goal, clash.lemma))
}

pub(crate) fn proved_verdict(theory: &Theory, proved: Proved) -> Verdict {
    let uses: Vec<String> = theory.labels.names_cited(&proved);
    Verdict::Proved(proved, uses)
}

pub(crate) fn list_countermodel(
    theory: &Theory,
    terms: &Terms,
    model: &Model,
    formulas: &[Formula],
    budget: &Budget,
) -> Searched<Countermodel> {
    let mentioned = theory.kernel.axioms().iter().chain(formulas).copied();
    Countermodel::new(terms, model, mentioned, &theory.believers, &budget.with_at_least(LAST_LISTING_TIME))
}

fn check_valid(theory: &Theory, goal: Formula, claim: &Claim, budget: &Budget) -> Searched<Checked> {
    let mut search: Search<'_> = Search::new(&theory.kernel, budget);
    let decision: Decision = match &claim.script {
        Some(script) => Decision::Proved(tactic::prove_valid(theory, script, goal, &mut search, budget)?),
        None => search.decide(goal)?,
    };
    let verdict: Verdict = match decision {
        Decision::Proved(proved) if claim.script.is_some() => proved_verdict(theory, proved),
        Decision::Proved(proved) => proved_verdict(theory, minimised(theory, &mut search, proved)),
        Decision::Refuted(refuted, model) => {
            let shrunk: Model = search.shrink(&[!goal], model.clone());
            let checked: Option<Refuted> =
                (shrunk != model).then(|| search.refute(goal, shrunk.clone()).ok()).flatten();
            let (refuted, model): (Refuted, Model) =
                checked.map_or((refuted, model), |refuted| (refuted, shrunk));
            let model: Option<Countermodel> =
                Some(list_countermodel(theory, search.terms(), &model, &[goal], budget)?);
            Verdict::Refuted(refuted, Box::new(Counterexample { model, ..Counterexample::default() }))
        }
    };
    let witness: Witness = std::mem::take(&mut search.accepted);
    let warnings: Vec<Warning> = warnings(&claim.cautions, &verdict, budget, |formula| {
        Ok(matches!(search.decide(!formula)?, Decision::Refuted(..)))
    });
    Ok((verdict, warnings, Evidence { terms: search.derivation.terms, witness, answered: None }))
}

fn check_reachable<'a>(
    theory: &'a Theory,
    goal: Formula,
    claim: &Claim,
    mut engine: Engine<'a>,
    budget: &'a Budget,
) -> Searched<Checked> {
    let mut derivation: Derivation = Derivation::new(theory.kernel.terms().clone());
    let decided: Result<Lemma, Fault> = match &claim.script {
        Some(script) => {
            Ok(tactic::prove_reachable(theory, script, goal, &mut engine, &mut derivation, budget)?)
        }
        None => engine.decide(&mut derivation, goal)?,
    };
    let (lemma, counterexample): (Lemma, Box<Counterexample>) = match decided {
        Ok(lemma) => (lemma, Box::default()),
        Err(Fault { lemma, counterexample }) => (lemma, counterexample),
    };
    let verdict: Verdict = match engine.judge(&mut derivation, goal, lemma)? {
        Ok(proved) => proved_verdict(theory, proved),
        Err(refuted) => Verdict::Refuted(refuted, counterexample),
    };
    let warnings: Vec<Warning> =
        warnings(&claim.cautions, &verdict, budget, |formula| engine.is_reachable(&mut derivation, formula));
    Ok((verdict, warnings, engine.into_evidence(derivation.terms)))
}

pub(crate) fn warnings(
    cautions: &[Caution],
    verdict: &Verdict,
    budget: &Budget,
    mut is_possible: impl FnMut(Formula) -> Searched<bool>,
) -> Vec<Warning> {
    let mut warnings: Vec<Warning> = Vec::new();
    budget.extra(CAUTION_TIME, || {
        for caution in cautions
            .iter()
            .filter(|caution| caution.warns_if_possible || matches!(verdict, Verdict::Proved(..)))
        {
            if !warnings.contains(&caution.warning)
                && is_possible(caution.formula)? == caution.warns_if_possible
            {
                warnings.push(caution.warning.clone());
            }
        }
        Ok(())
    });
    warnings
}
