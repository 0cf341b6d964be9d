//! Evidence as text that lasts, and that the kernel alone can check again.
//!
//! Nothing here is trusted. A certificate becomes terms, steps and models, and the kernel judges
//! those against the claim and the theory as they now stand.

mod changes;
mod format;
mod induction;
mod judge;
mod migrations;
mod read;
mod recheck;
mod sampled;
mod sizes;
mod write;

use anml_elaborate::{Claim, Param, Resized, Theory, Warning, read_at_size};

use crate::budget::{Budget, Limits};
use crate::check::check_with_cache;
use crate::protocol::SearchCache;
use crate::verdict::{Report, Unknown, Verdict};
use changes::changed_acts;
use format::{Certificate, FORMAT, Header, VERSION};
use judge::{damaged, judge_certificate};
use migrations::{has_no_proof, is_read_anew};
use sizes::judge_sizes;

pub use changes::fingerprint;
pub use recheck::replay_answers;

/// Returns the JSON text for the evidence of a `report` on `claim`, unless it has none.
pub fn to_json(theory: &Theory, claim: &Claim, report: &Report) -> Option<Vec<u8>> {
    let certificate: Certificate = write::of_report(theory, claim, report)?;
    let mut text =
        serde_json::to_vec(&certificate).expect("a certificate has only lists, numbers and strings");
    text.push(b'\n');
    Some(text)
}

/// Returns the kernel's verdict on `claim` from the text of a certificate, with no search.
pub fn verify(theory: &Theory, claim: &Claim, text: &str, limits: Limits, cache: &SearchCache) -> Report {
    let budget = Budget::start(limits);
    let verdict = match parse(text) {
        Ok(ref certificate @ Certificate { across: Some(ref across), .. }) => {
            match judge_sizes(theory, claim, certificate, across, &budget) {
                Ok(report) => return Report { warnings: claim.warnings.clone(), ..report },
                Err(Unknown::Misfit(reason)) => Verdict::Unknown(misfit(theory, claim, certificate, &reason)),
                Err(unknown) => Verdict::Unknown(unknown),
            }
        }
        Ok(certificate) if claim.sizes.is_some() => {
            Verdict::Unknown(misfit(theory, claim, &certificate, "it is about just one size"))
        }
        // Its evidence cites the schemas of the whole group.
        Ok(_) if claim.is_about_meanings && theory.kernel.is_partial() => {
            let Param { name, value } = &theory.parameters[0];
            match read_at_size(theory, claim, name, *value) {
                Ok(Resized { theory, claim: Some(claim) }) => {
                    return verify(&theory, &claim, text, limits, &SearchCache::default());
                }
                other => Verdict::Unknown(other.err().unwrap_or_default().into()),
            }
        }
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

/// Marks the report on a claim that asks something else than it did when its certificate was written.
fn decide_afresh(mut report: Report, version: u64) -> Report {
    let message = format!(
        "its certificate has version {version}, whose release read this claim otherwise, so it was decided \
         afresh; write a new one with `anml check --certificates`"
    );
    report.warnings.push(Warning { code: "outdated-certificate", message });
    report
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
