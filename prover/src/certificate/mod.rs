//! Evidence as text that lasts, and that the kernel alone can check again.
//!
//! Nothing here is trusted. A certificate becomes terms, steps and models, and the kernel judges
//! those against the claim and the theory as they now stand.

mod format;
mod migrations;
mod read;
mod recheck;
mod write;

use anml_elaborate::{Claim, Theory, Warning};
use anml_kernel::{Formula, Law, Node, Parameter, Rejection, Schema, Term, Terms};

use crate::agent::SearchCache;
use crate::budget::{Budget, Limits};
use crate::check::check;
use crate::verdict::{Report, Unknown, Verdict};
use format::{Certificate, FORMAT, Header, VERSION};
use migrations::is_read_anew;
use recheck::recheck;

pub use recheck::replay_answers;

/// Returns the JSON text for the evidence of a `report` on `claim`, unless it has none.
pub fn to_json(theory: &Theory, claim: &Claim, report: &Report) -> Option<Vec<u8>> {
    let certificate = write::certificate(theory.of(claim), claim, &report.verdict, report.evidence.as_ref()?);
    let mut text =
        serde_json::to_vec(&certificate).expect("a certificate has only lists, numbers and strings");
    text.push(b'\n');
    Some(text)
}

/// Returns the kernel's verdict on `claim` from the text of a certificate, with no search for the claim.
pub fn verify(theory: &Theory, claim: &Claim, text: &str, limits: Limits, cache: &SearchCache) -> Report {
    let (theory, cache) = (theory.of(claim), &*cache.of(claim));
    let budget = Budget::start(limits);
    let verdict = match parse(text) {
        Ok(certificate) => match judge_certificate(theory, claim, &certificate, &budget, cache) {
            Err(Fault::Misfit(_)) if is_read_anew(theory, claim, &certificate) => {
                return decide_afresh(theory, claim, limits);
            }
            Ok(verdict) => verdict,
            Err(fault) => Verdict::Unknown(fault.into_unknown(claim, &certificate)),
        },
        Err(unknown) => Verdict::Unknown(unknown),
    };
    Report { verdict, warnings: Vec::new(), time: budget.elapsed(), evidence: None }
}

/// Why a certificate gives no verdict.
enum Fault {
    /// It is sound as a file, but is no evidence for the claim in this theory. The text says why.
    Misfit(String),
    Other(Unknown),
}

impl Fault {
    fn into_unknown(self, claim: &Claim, certificate: &Certificate) -> Unknown {
        match self {
            Self::Misfit(reason) if certificate.statement == claim.statement => {
                Unknown::Certificate(format!("the certificate does not fit the theory: {reason}"))
            }
            Self::Misfit(_) => Unknown::Certificate(format!(
                "the certificate was made for another claim: {:?}",
                certificate.statement
            )),
            Self::Other(unknown) => unknown,
        }
    }
}

fn judge_certificate(
    theory: &Theory,
    claim: &Claim,
    certificate: &Certificate,
    budget: &Budget,
    cache: &SearchCache,
) -> Result<Verdict, Fault> {
    let evidence =
        read::evidence(theory, claim.goal.formula(), certificate).map_err(|fault| match fault {
            read::Fault::Damaged(reason) => Fault::Other(damaged(reason)),
            read::Fault::Outdated(reason) => Fault::Misfit(reason),
        })?;
    match recheck(theory, claim, evidence, budget, cache) {
        Ok(verdict) if verdict.word() == certificate.verdict => Ok(verdict),
        Ok(_) => Err(Fault::Other(damaged("its evidence is for the opposite verdict"))),
        Err(Unknown::Rejected(Rejection::AxiomFails { axiom, world })) => {
            let label = &theory.labels.names[theory.labels.of_law[&Law::Axiom(axiom)]];
            Err(Fault::Misfit(format!("axiom {label} fails in world {world} of its model")))
        }
        Err(Unknown::Rejected(rejection)) => Err(Fault::Misfit(rejection.to_string())),
        Err(limit) => Err(Fault::Other(limit)),
    }
}

/// Searches again for a claim that asks more than it did when its certificate was written.
fn decide_afresh(theory: &Theory, claim: &Claim, limits: Limits) -> Report {
    let mut report = check(theory, claim, limits);
    let message = "its certificate has version 1, whose release read this claim otherwise, so it was decided \
                   afresh; write a new one with `anml check --certificates`";
    report.warnings.push(Warning { code: "outdated-certificate", message: message.to_owned() });
    report
}

fn damaged(reason: impl std::fmt::Display) -> Unknown {
    // The reason may quote the file.
    let reason: String = reason.to_string().chars().take(200).filter(|c| !c.is_control()).collect();
    Unknown::Certificate(format!("the certificate is damaged: {reason}"))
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

/// Returns a schema's body with its parameters named by their positions, which no other declaration changes.
fn pattern(terms: &mut Terms, schema: &Schema) -> Formula {
    let mut stand_in = |(position, parameter): (u32, &Parameter)| match parameter {
        Parameter::Formula(_) | Parameter::Fact(_) => Term::Formula(terms.formula(Node::Variable(position))),
        Parameter::Action { .. } | Parameter::Program(_) => {
            Term::Program(terms.action(&format!("#{position}")))
        }
    };
    let values: Vec<Term> = (0..).zip(&schema.parameters).map(&mut stand_in).collect();
    schema.instance(terms, &values)
}
