//! Refuses bad input, on standard error.

use std::io::{self, IsTerminal, Write};

use anml_prover::Report;
use anml_workbench::refusal::Refusal;
use anml_workbench::status::Status;

pub fn print_refusal(refusal: &Refusal) {
    let is_coloured: bool = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    // If standard error is closed, the exit status is all that is left to say.
    io::stderr().write_all(refusal.text(is_coloured).as_bytes()).ok();
}

/// Prints a refusal, and returns its status.
pub fn reported(refusal: Refusal) -> Status {
    print_refusal(&refusal);
    refusal.status
}

/// Reports an error that has no place in a text.
pub fn refuse(message: &str, help: &str) -> Status {
    reported(Refusal::new(message, help))
}

/// Reports the run that meets an error, if that is why there is no verdict.
pub fn refuse_range(report: &Report) -> Option<Status> {
    Refusal::of_report(report).map(reported)
}
