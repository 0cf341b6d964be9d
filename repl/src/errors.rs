//! Refuses bad input, on standard error.

use std::io::{self, IsTerminal, Write};

use anml_elaborate::{BadInput, Options, Theory};
use anml_prover::{Report, RunError, Unknown, Verdict};
use anml_syntax::{Diagnostic, Sources};
use anml_workbench::phrases::choose_among;
use anml_workbench::report::counterexample::account_lines;
use anml_workbench::report::errors::{render, render_input, render_unplaced};
use anml_workbench::status::{Status, status_without_verdict};

/// The text has been escaped piece by piece, so that only its colours reach the terminal raw.
fn emit(text: &str) -> Status {
    // If standard error is closed, the exit status is all that is left to say.
    io::stderr().write_all(text.as_bytes()).ok();
    Status::BadInput
}

fn is_coloured() -> bool {
    io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none()
}

/// Reports an error that has no place in a text.
pub fn refuse(message: &str, help: &str) -> Status {
    refuse_with_details(message, &[], help)
}

pub fn refuse_with_details(message: &str, details: &[String], help: &str) -> Status {
    emit(&render_unplaced(message, details, help))
}

/// Refuses to pass a run that has no claim.
pub fn refuse_nothing_to_check() -> Status {
    refuse("there is no claim to check", "state one with `theorem` or `nontheorem`")
}

/// Reports the run that meets an error, if that is why there is no verdict.
pub fn refuse_range(report: &Report) -> Option<Status> {
    let Verdict::Unknown(Unknown::RunError(error)) = &report.verdict else { return None };
    Some(refuse_run_error(error))
}

pub fn refuse_run_error(error: &RunError) -> Status {
    refuse_with_details(&error.message, &account_lines(&error.lines), &error.help)
}

pub fn refuse_input(sources: &Sources, bad: &BadInput) -> Status {
    let refusal: Status = emit(&render_input(sources, bad, is_coloured()));
    if matches!(bad, BadInput::Exhausted(_)) { Status::Unknown } else { refusal }
}

pub fn refuse_at(sources: &Sources, error: &Diagnostic) -> Status {
    emit(&render(sources, error, is_coloured()))
}

/// Refuses the first of `wanted` that is not `known`.
pub fn require_known<'a>(
    mut wanted: impl Iterator<Item = &'a str>,
    known: &[&str],
    kind: &str,
) -> Result<(), Status> {
    let Some(missing) = wanted.find(|name| !known.contains(name)) else { return Ok(()) };
    Err(refuse(&format!("no {kind} is named `{missing}`"), &choose_among(missing, known, kind)))
}

/// Refuses a `--set` that would change nothing.
pub fn require_parameters<'a>(
    options: &Options<'_>,
    theories: impl Iterator<Item = &'a Theory>,
) -> Result<(), Status> {
    let mut known: Vec<&str> = theories.flat_map(|theory| &theory.parameters).map(|it| &*it.name).collect();
    known.sort_unstable();
    known.dedup();
    let fixed = options.settings.iter().map(|setting| setting.0.as_str());
    require_known(fixed.chain(options.sizes.as_ref().map(|it| &*it.parameter)), &known, "`param`")
}

/// Says why something cannot be done that needs a search.
pub fn refuse_unknown(message: &str, reason: &Unknown) -> Status {
    if let Unknown::RunError(error) = reason {
        return refuse_run_error(error);
    }
    refuse(message, &reason.to_string());
    status_without_verdict(reason)
}
