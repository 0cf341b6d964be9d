//! Evidence as text that lasts, and that the kernel alone can check again.
//!
//! Nothing here is trusted. A certificate becomes terms, steps and models, and the kernel judges
//! those against the claim and the theory as they now stand.

mod changes;
mod format;
mod migrations;
mod read;
mod recheck;
mod write;

use anml_elaborate::properties::{Question, Values};
use anml_elaborate::{Claim, Goal, Theory, Warning};
use anml_kernel::{Formula, Law, Rejection, Terms};

use crate::budget::{Budget, Limits};
use crate::check::check_with_cache;
use crate::protocol::{Extent, Fit, SearchCache, require_values, stated_fairness};
use crate::verdict::{Report, Unknown, Verdict, verdict_on};
use changes::changed_acts;
use format::{Certificate, FORMAT, Header, VERSION};
use migrations::{has_no_proof, is_read_anew};
use recheck::{Judged, recheck};

pub use changes::fingerprint;
pub use recheck::replay_answers;

/// Returns the JSON text for the evidence of a `report` on `claim`, unless it has none.
pub fn to_json(theory: &Theory, claim: &Claim, report: &Report) -> Option<Vec<u8>> {
    let certificate = write::certificate(theory, claim, &report.verdict, report.evidence.as_ref()?);
    let mut text =
        serde_json::to_vec(&certificate).expect("a certificate has only lists, numbers and strings");
    text.push(b'\n');
    Some(text)
}

/// Returns the kernel's verdict on `claim` from the text of a certificate, with no search.
pub fn verify(theory: &Theory, claim: &Claim, text: &str, limits: Limits, cache: &SearchCache) -> Report {
    let budget = Budget::start(limits);
    let verdict = match parse(text) {
        Ok(certificate) if has_no_proof(claim, &certificate) => {
            match check_with_cache(theory, claim, limits, cache).verdict {
                verdict if [&*certificate.verdict, "unknown"].contains(&verdict.word()) => verdict,
                _ => Verdict::Unknown(misfit(
                    theory,
                    claim,
                    &certificate,
                    "the claim now has the opposite verdict",
                )),
            }
        }
        Ok(certificate) => match judge_certificate(theory, claim, &certificate, &budget, cache) {
            Err(Unknown::Misfit(_)) if is_read_anew(theory.of(claim), claim, &certificate) => {
                return decide_afresh(check_with_cache(theory, claim, limits, cache), certificate.version);
            }
            Err(Unknown::Misfit(reason)) => Verdict::Unknown(misfit(theory, claim, &certificate, &reason)),
            Ok(verdict) => verdict,
            Err(unknown) => Verdict::Unknown(unknown),
        },
        Err(unknown) => Verdict::Unknown(unknown),
    };
    Report::bare(verdict, claim.warnings.clone(), budget.elapsed())
}

/// Adds what has changed since, where the certificate tells.
fn misfit(theory: &Theory, claim: &Claim, certificate: &Certificate, reason: &str) -> Unknown {
    Unknown::Misfit(match changed_acts(theory, certificate) {
        _ if certificate.statement != claim.statement => {
            format!("the certificate was made for another claim: {:?}", certificate.statement)
        }
        Some(acts) => format!("the certificate does not fit the theory: {acts}, and {reason}"),
        None => format!("the certificate does not fit the theory: {reason}"),
    })
}

fn judge_certificate(
    theory: &Theory,
    claim: &Claim,
    certificate: &Certificate,
    budget: &Budget,
    cache: &SearchCache,
) -> Result<Verdict, Unknown> {
    let fit: Fit = cache.require_safe(theory, claim, None, budget)?;
    let extent: Extent<'_> = fit.extent(theory.of(claim), certificate.slots, budget)?;
    require_values(extent.theory, claim, budget)?;
    let mut tests: &[Certificate] = &certificate.tests;
    let mut test = |Question { trial, theory: tested, goal, .. }: Question<'_>| {
        let fit: Fit = cache.require_safe(theory, claim, trial, budget)?;
        let (test, rest) = tests
            .split_first()
            .ok_or_else(|| Unknown::Misfit("it lacks the test of a property".to_owned()))?;
        let extent: Extent<'_> = fit.extent(tested, test.slots, budget)?;
        let mut terms: Terms = extent.theory.kernel.terms().clone();
        let goal: Formula = goal.in_terms(&mut terms);
        let goal = Goal::Reachable(extent.goal(&mut terms, goal));
        match judge_evidence(extent.theory, terms, &goal, test, budget)? {
            Ok(_) if !extent.is_whole => Err(fit.reason()),
            // A test that had no verdict has no evidence either, so it uses none up.
            judged => {
                tests = rest;
                Ok(judged)
            }
        }
    };
    let mut terms: Terms = extent.theory.kernel.terms().clone();
    let (goal, proves): (Goal, bool) = match claim.goal {
        Goal::Reachable(goal) => {
            let settled: Formula = Values::new(theory, claim).settle(goal, &mut test)?.in_terms(&mut terms);
            (Goal::Reachable(extent.goal(&mut terms, settled)), extent.proves(claim, settled))
        }
        Goal::Valid(goal) => (Goal::Valid(goal), true),
    };
    let verdict: Verdict = match judge_evidence(extent.theory, terms, &goal, certificate, budget)? {
        Ok(_) if !proves => return Err(fit.reason()),
        Ok(proved) => {
            let laws: Vec<String> = theory.of(claim).labels.names_cited(&proved);
            Verdict::Proved(proved, [laws, stated_fairness(theory, claim.goal.formula())].concat())
        }
        Err(refuted) => Verdict::Refuted(refuted, Box::default()),
    };
    let verdict: Verdict = verdict_on(claim, verdict)?;
    if verdict.word() == certificate.verdict {
        Ok(verdict)
    } else {
        Err(damaged("its evidence is for the opposite verdict"))
    }
}

fn judge_evidence(
    theory: &Theory,
    terms: Terms,
    goal: &Goal,
    certificate: &Certificate,
    budget: &Budget,
) -> Result<Judged, Unknown> {
    let formula: Formula = goal.formula();
    let evidence = read::evidence(theory, terms, formula, certificate).map_err(|fault| match fault {
        read::Fault::Damaged(reason) => damaged(reason),
        read::Fault::Outdated(reason) => Unknown::Misfit(reason),
    })?;
    match recheck(theory, goal, evidence, budget) {
        Err(Unknown::Rejected(Rejection::AxiomFails { axiom, world })) => {
            let label = &theory.labels.names[theory.labels.of_law[&Law::Axiom(axiom)]];
            Err(Unknown::Misfit(format!("axiom {label} fails in world {world} of its model")))
        }
        Err(Unknown::Rejected(rejection)) => Err(Unknown::Misfit(rejection.to_string())),
        other => other,
    }
}

/// Marks the report on a claim that asks something else than it did when its certificate was written.
fn decide_afresh(mut report: Report, version: u64) -> Report {
    let message = format!(
        "its certificate has version {version}, whose release read this claim otherwise, so it was decided \
         afresh; write a new one with `anml check --certificates`"
    );
    report.warnings.push(Warning { code: "outdated-certificate", message });
    report
}

fn damaged(reason: impl std::fmt::Display) -> Unknown {
    // The reason may quote the file.
    Unknown::Certificate(format!("the certificate is damaged: {}", read::shown(&reason.to_string())))
}

fn parse(text: &str) -> Result<Certificate, Unknown> {
    let parsed: serde_json::Result<Certificate> = serde_json::from_str(text);
    let header = match &parsed {
        Ok(Certificate { format, version, .. }) => Header { format: format.clone(), version: *version },
        Err(_) => serde_json::from_str(text).map_err(damaged)?,
    };
    match header {
        Header { format, .. } if format != FORMAT => Err(damaged(format!("its format is not `{FORMAT}`"))),
        Header { version: 1..=VERSION, .. } => parsed.map_err(damaged),
        Header { version, .. } => Err(Unknown::Certificate(format!(
            "the certificate has version {version} of the format, and this anml reads only versions 1 to {VERSION}"
        ))),
    }
}
