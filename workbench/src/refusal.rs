//! Why a request is not carried out, as a value that a terminal or a page can show.

use anml_elaborate::{BadInput, Options, Theory};
use anml_prover::{Report, RunError, Unknown, Verdict};
use anml_syntax::Sources;

use crate::phrases::choose_among;
use crate::report::counterexample::account_lines;
use crate::report::errors::{render_input, render_unplaced};
use crate::status::{Status, status_without_verdict};

#[derive(Debug)]
pub struct Refusal {
    pub status: Status,
    faults: Vec<Fault>,
}

#[derive(Debug)]
enum Fault {
    Unplaced { message: String, details: Vec<String>, help: String },
    InText(Sources, BadInput),
}

impl Refusal {
    /// An error that has no place in a text.
    pub fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self::with_details(message, Vec::new(), help)
    }

    pub fn with_details(message: impl Into<String>, details: Vec<String>, help: impl Into<String>) -> Self {
        let fault = Fault::Unplaced { message: message.into(), details, help: help.into() };
        Self { status: Status::BadInput, faults: vec![fault] }
    }

    pub fn of_input(sources: Sources, bad: BadInput) -> Self {
        let status: Status =
            if matches!(bad, BadInput::Exhausted(_)) { Status::Unknown } else { Status::BadInput };
        Self { status, faults: vec![Fault::InText(sources, bad)] }
    }

    pub fn of_run_error(error: &RunError) -> Self {
        Self::with_details(&error.message, account_lines(&error.lines), &error.help)
    }

    /// Shows the run that meets an error, if that is why a report has no verdict.
    pub fn of_report(report: &Report) -> Option<Self> {
        let Verdict::Unknown(Unknown::RunError(error)) = &report.verdict else { return None };
        Some(Self::of_run_error(error))
    }

    /// Says why something cannot be done that needs a search.
    pub fn of_unknown(message: &str, reason: &Unknown) -> Self {
        match reason {
            Unknown::RunError(error) => Self::of_run_error(error),
            _ => Self::new(message, reason.to_string()).with_status(status_without_verdict(reason)),
        }
    }

    pub fn nothing_to_check() -> Self {
        Self::new("there is no claim to check", "state one with `theorem` or `nontheorem`")
    }

    pub fn with_status(self, status: Status) -> Self {
        Self { status, ..self }
    }

    pub fn and(mut self, later: Self) -> Self {
        self.faults.extend(later.faults);
        Self { status: self.status.max(later.status), ..self }
    }

    /// Users' text is escaped piece by piece, so that only the colours can drive a terminal.
    pub fn text(&self, is_coloured: bool) -> String {
        let render = |fault: &Fault| match fault {
            Fault::Unplaced { message, details, help } => render_unplaced(message, details, help),
            Fault::InText(sources, bad) => render_input(sources, bad, is_coloured),
        };
        self.faults.iter().map(render).collect()
    }
}

/// Refuses the first of `wanted` that is not `known`.
pub fn require_known<'a>(
    wanted: impl IntoIterator<Item = &'a str>,
    known: &[&str],
    kind: &str,
) -> Result<(), Refusal> {
    wanted
        .into_iter()
        .find(|name| !known.contains(name))
        .map_or(Ok(()), |missing| Err(unknown_name(missing, known, kind)))
}

pub(crate) fn unknown_name(missing: &str, known: &[&str], kind: &str) -> Refusal {
    Refusal::new(format!("no {kind} is named `{missing}`"), choose_among(missing, known, kind))
}

/// Refuses a `--set` that would change nothing.
pub fn require_parameters<'a>(
    options: &Options<'_>,
    theories: impl IntoIterator<Item = &'a Theory>,
) -> Result<(), Refusal> {
    let parameters = theories.into_iter().flat_map(|theory| &theory.parameters);
    let mut known: Vec<&str> = parameters.map(|it| &*it.name).collect();
    known.sort_unstable();
    known.dedup();
    let fixed = options.settings.iter().map(|setting| setting.0.as_str());
    require_known(fixed.chain(options.sizes.as_ref().map(|it| &*it.parameter)), &known, "`param`")
}
