//! One module for each command, and what they share.

pub mod check;
pub mod draw;
pub mod monitor;
pub mod prove;
pub mod repl;
pub mod responses;
pub mod run;
pub mod simulate;
pub mod solve;
pub mod standard;
pub mod table;
pub mod verify;
pub mod why;

use std::path::Path;
use std::time::Duration;

use anml_elaborate::{Claim, Options, Theory, Warning, is_selected, read_theory};
use anml_prover::{Limits, Report, Unknown, Verdict};
use anml_syntax::{Sources, nearest, normalise};

use crate::args::Reading;
use crate::library;
use crate::report::counterexample::account_lines;
use crate::report::errors::{refuse, refuse_input};
use crate::status::Status;

/// Consistency is a side question, and gets no more than this.
const CONSISTENCY_TIME: Duration = Duration::from_secs(5);

/// Reads a file or a standard theory, and reports its errors.
fn read(path: &Path, options: &Options<'_>) -> Result<Theory, Status> {
    let mut sources: Sources = Sources::default();
    read_theory(&mut sources, &library::origin(path), options).map_err(|bad| refuse_input(&sources, &bad))
}

/// The same, for the only theory of a command.
pub fn read_with(path: &Path, options: &Options<'_>) -> Result<Theory, Status> {
    let theory: Theory = read(path, options)?;
    require_parameters(&options.settings, [&theory].into_iter()).map(|()| theory)
}

/// A theory with its notation, and the claim that has this label or is on this line.
fn read_claim(path: &Path, name: &str, reading: &Reading) -> Result<(Theory, Claim), Status> {
    let only: [String; 1] = [normalise(name)];
    let theory: Theory =
        read_with(path, &Options { only: only.to_vec(), keeps_notation: true, ..reading.options() })?;
    require_claims(&only, [&theory].into_iter())?;
    let claim: Option<Claim> = theory.claims.iter().find(|claim| is_selected(&claim.name, &only)).cloned();
    Ok((theory, claim.ok_or(Status::BadInput)?))
}

/// Refuses a name in `only` that no claim has.
fn require_claims<'a>(only: &[String], theories: impl Iterator<Item = &'a Theory>) -> Result<(), Status> {
    let names =
        theories.flat_map(|theory| theory.claims.iter().map(|claim| &claim.name).chain(&theory.skipped));
    let known: Vec<&str> =
        names.flat_map(|name| [name.as_str()].into_iter().chain(name.strip_prefix("line "))).collect();
    require_known(only.iter().map(String::as_str), &known, "claim")
}

/// A warning if the kernel proves that the theory's axioms contradict each other.
fn inconsistency(theory: &Theory, limits: Limits) -> Option<Warning> {
    let clashing: Vec<String> =
        anml_prover::clashing_axioms(theory, Limits { time: limits.time.min(CONSISTENCY_TIME), ..limits })
            .ok()??;
    let message: String =
        format!("the axioms are inconsistent, so everything follows; these clash: {}", clashing.join(", "));
    Some(Warning { code: "inconsistent-axioms", message })
}

/// The same, unless a claim says `false`. This is a failure.
pub fn unstated_inconsistency(theory: &Theory, limits: Limits) -> Option<Warning> {
    if theory.states_inconsistency { None } else { inconsistency(theory, limits) }
}

/// For a claim whose theory gets no heading: a proof from axioms that clash is warned of here, and
/// comes with `true`.
pub fn check_alone(theory: &Theory, claim: &Claim, limits: Limits) -> (Report, bool) {
    let mut report: Report = anml_prover::check(theory, claim, limits);
    refuse_range(&report);
    let is_suspect: bool =
        matches!(&report.verdict, Verdict::Proved(_, uses) if !uses.is_empty()) && !claim.says_false();
    let clash: Option<Warning> = is_suspect.then(|| inconsistency(theory, limits)).flatten();
    let clashes: bool = clash.is_some();
    report.warnings.extend(clash);
    (report, clashes)
}

/// Reports the run in which a variable leaves its range, if that is why there is no verdict.
fn refuse_range(report: &Report) -> Option<Status> {
    let Verdict::Unknown(Unknown::OutOfRange(error)) = &report.verdict else { return None };
    let run: String = account_lines(&error.lines).iter().map(|line| format!("\n  {line}")).collect();
    Some(refuse(&format!("{}{run}", error.message), &error.help))
}

pub fn status(claim: &Claim, report: &Report) -> Status {
    match (&report.verdict, claim.is_theorem) {
        (Verdict::Unknown(reason), _) => status_without_verdict(reason),
        (Verdict::Proved(..), true) | (Verdict::Refuted(..), false) => Status::AsStated,
        _ => Status::Failed,
    }
}

fn status_without_verdict(reason: &Unknown) -> Status {
    match reason {
        Unknown::Script(_) | Unknown::Certificate(_) => Status::Failed,
        Unknown::OutOfRange(_) => Status::BadInput,
        _ => Status::Unknown,
    }
}

/// Refuses the first of `wanted` that is not `known`.
pub fn require_known<'a>(
    mut wanted: impl Iterator<Item = &'a str>,
    known: &[&str],
    kind: &str,
) -> Result<(), Status> {
    let Some(missing) = wanted.find(|name| !known.contains(name)) else { return Ok(()) };
    let help: String = match (nearest(missing, known.iter().copied()), known) {
        (Some(other), _) => format!("did you mean `{other}`?"),
        (None, []) => format!("there is no {kind} at all"),
        (None, _) => format!(
            "choose among {}{}",
            known[..known.len().min(12)].join(", "),
            if known.len() > 12 { ", …" } else { "" }
        ),
    };
    Err(refuse(&format!("no {kind} is named `{missing}`"), &help))
}

/// Refuses a `--set` that would change nothing.
pub fn require_parameters<'a>(
    settings: &[(String, i64)],
    theories: impl Iterator<Item = &'a Theory>,
) -> Result<(), Status> {
    let mut known: Vec<&str> = theories.flat_map(|theory| &theory.parameters).map(String::as_str).collect();
    known.sort_unstable();
    known.dedup();
    require_known(settings.iter().map(|setting| setting.0.as_str()), &known, "`param`")
}
