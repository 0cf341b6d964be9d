//! One module for each command, and what they share.

pub mod check;
pub mod draw;
mod draw_log;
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

use anml_elaborate::{Claim, Options, Theory, Warning, is_selected};
use anml_prover::{Limits, Report, Unknown, Verdict};
use anml_syntax::normalise;
use anml_workbench::report::counterexample::account_lines;
use anml_workbench::status::Status;

use crate::args::Reading;
use crate::errors::{refuse, require_known};
use crate::reading::read_with;

/// Consistency is a side question, and gets no more than this.
const CONSISTENCY_TIME: Duration = Duration::from_secs(5);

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
