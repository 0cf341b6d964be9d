//! Checks a claim together with the consistency of its theory, for the commands and the REPL alike.

use std::time::Duration;

use anml_elaborate::{Claim, Theory, Warning};
use anml_prover::{Limits, Report, Unknown, Verdict};
use anml_workbench::report::counterexample::account_lines;
use anml_workbench::status::Status;

use crate::errors::refuse;

/// Consistency is a side question, and gets no more than this.
const CONSISTENCY_TIME: Duration = Duration::from_secs(5);

/// A warning if the kernel proves that the theory's axioms contradict each other.
pub fn inconsistency(theory: &Theory, limits: Limits) -> Option<Warning> {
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
pub fn refuse_range(report: &Report) -> Option<Status> {
    let Verdict::Unknown(Unknown::OutOfRange(error)) = &report.verdict else { return None };
    let run: String = account_lines(&error.lines).iter().map(|line| format!("\n  {line}")).collect();
    Some(refuse(&format!("{}{run}", error.message), &error.help))
}
