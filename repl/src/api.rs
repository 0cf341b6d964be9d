//! What Rust programs can use. Every public item here is promised for all later versions.

use std::fmt;
use std::time::Duration;

use anml_elaborate::{BadInput, Options, Origin, Theory, read_theory};
use anml_prover::Limits;
use anml_syntax::{Diagnostic, Sources};
use anml_workbench::library::THEORIES;
use anml_workbench::report::printable::printable_lines;
use anml_workbench::report::text::formula_lines;
use anml_workbench::status::{Assessor, Status};

use crate::files::Disk;
use crate::gauges::GAUGES;

/// What the kernel says of a claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It has accepted a proof.
    Proved,
    /// It has accepted a model or a run in which the claim fails.
    Refuted,
    /// It has accepted neither.
    Unknown,
}

/// A claim with its verdict.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Checked {
    /// Its label, or else its line, as in `line 3`.
    pub name: String,
    pub verdict: Verdict,
    /// It is a proved `theorem` or a refuted `nontheorem`, and the axioms and meanings that it rests on
    /// are known not to clash. A theory that has the claim `false` may have axioms that clash.
    pub is_as_stated: bool,
    /// For people: the axioms used, the counterexample, or the reason for no verdict. Its wording may change.
    pub explanation: String,
}

/// A theory that cannot be read. It displays as a line for each error, with its place and a fix.
#[derive(Clone, Debug)]
pub struct BadTheory(String);

impl fmt::Display for BadTheory {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&printable_lines(&self.0))
    }
}

impl std::error::Error for BadTheory {}

/// Checks each claim of a theory's text in turn, for at most `timeout`. It may import the standard
/// theories, and files relative to the current folder.
pub fn check(theory: &str, timeout: Duration) -> Result<Vec<Checked>, BadTheory> {
    let origin = Origin::Text { name: "theory".to_owned(), text: theory.to_owned() };
    let mut sources = Sources::default();
    let read: Result<Theory, BadInput> = read_theory(
        &mut sources,
        &origin,
        &Options { library: THEORIES, files: &Disk, may_sample: true, ..Options::default() },
    );
    let line =
        |error: &Diagnostic| format!("{}: {}; {}", sources.place(error.span), error.message, error.help);
    let theory = read.map_err(|bad| match bad {
        BadInput::Unreadable { message, help } => BadTheory(format!("{message}; {help}")),
        BadInput::Exhausted(limit) => BadTheory(line(&limit)),
        BadInput::Errors(errors) => BadTheory(Vec::from_iter(errors.iter().map(line)).join("\n")),
    })?;
    // The memory of the process is mostly the caller's own.
    let limits = Limits { time: timeout, memory_mb: usize::MAX, finds_parties: false, ..Limits::new(GAUGES) };
    let assessor = Assessor::new(&theory, limits);
    let checked = |claim| {
        let assessment = assessor.check(claim);
        let verdict = match assessment.report.verdict {
            anml_prover::Verdict::Proved(..) => Verdict::Proved,
            anml_prover::Verdict::Refuted(..) => Verdict::Refuted,
            anml_prover::Verdict::Unknown(_) => Verdict::Unknown,
        };
        Checked {
            name: claim.name.clone(),
            verdict,
            is_as_stated: assessment.status() == Status::AsStated,
            explanation: formula_lines(&assessment).join("\n"),
        }
    };
    Ok(theory.claims.iter().map(checked).collect())
}
