//! Verdicts as text.

use std::io::{self, Write};

use anml_elaborate::{Claim, Warning};
use anml_prover::{Report, Unknown, Verdict};

use super::{Heading, Reporter, counterexample};
use crate::status::{Status, status};

/// The verdict in a few words.
fn headline(report: &Report) -> String {
    match &report.verdict {
        Verdict::Proved(_, uses) if !uses.is_empty() => format!("proved from {}", uses.join(", ")),
        Verdict::Unknown(reason) => format!("unknown: {reason}"),
        other => other.word().to_owned(),
    }
}

/// The verdict, and how it stands to what was stated.
pub fn judgement(claim: &Claim, report: &Report) -> String {
    let remark: &str = match (status(claim, report), claim.is_theorem) {
        _ if matches!(report.verdict, Verdict::Unknown(_)) => "",
        (Status::AsStated, false) => ", as stated",
        (Status::Failed, true) => ", but stated as a theorem",
        (Status::Failed, false) => ", but stated as a nontheorem",
        _ => "",
    };
    format!("{}{remark}", headline(report))
}

pub fn warning_line(warning: &Warning) -> String {
    format!("warning ({}): {}", warning.code, warning.message)
}

/// The warnings and the counterexample.
pub fn details(report: &Report) -> Vec<String> {
    let mut lines: Vec<String> = report.warnings.iter().map(warning_line).collect();
    match &report.verdict {
        Verdict::Refuted(_, evidence) => lines.extend(counterexample::lines(evidence)),
        Verdict::Unknown(Unknown::Script(failure)) => lines.extend(failure.details.iter().cloned()),
        _ => {}
    }
    lines
}

/// The verdict on a lone formula.
pub fn formula_lines(report: &Report) -> Vec<String> {
    [headline(report)].into_iter().chain(details(report)).collect()
}

/// Prints files and their claims, and keeps the count.
#[derive(Default)]
pub struct Printer {
    is_quiet: bool,
    /// The name of the present file, until something is printed under it.
    heading: Option<String>,
    files: usize,
    as_stated: usize,
    failed: usize,
    unknown: usize,
    inconsistent: usize,
}

impl Printer {
    pub fn new(is_quiet: bool) -> Self {
        Self { is_quiet, ..Self::default() }
    }

    fn write_heading(&mut self, out: &mut dyn Write) -> io::Result<()> {
        self.heading.take().map_or(Ok(()), |name| writeln!(out, "{name}"))
    }
}

impl Reporter for Printer {
    fn file(&mut self, out: &mut dyn Write, heading: &Heading<'_>) -> io::Result<()> {
        self.heading = Some(heading.name.to_owned());
        self.files += 1;
        self.inconsistent += usize::from(heading.is_unstated);
        if heading.is_unstated || !self.is_quiet {
            self.write_heading(out)?;
            let mark: &str = if heading.is_unstated { "FAIL" } else { "note" };
            heading.clash.map_or(Ok(()), |clash| writeln!(out, "  {mark}  {}", clash.message))?;
        }
        Ok(())
    }

    fn warnings(&mut self, out: &mut dyn Write, warnings: &[Warning]) -> io::Result<()> {
        warnings.iter().try_for_each(|warning| {
            self.write_heading(out)?;
            writeln!(out, "  {}", warning_line(warning))
        })
    }

    fn claim(&mut self, out: &mut dyn Write, claim: &Claim, report: &Report) -> io::Result<()> {
        let outcome: Status = status(claim, report);
        let (count, mark): (&mut usize, &str) = match outcome {
            Status::AsStated => (&mut self.as_stated, "ok  "),
            Status::Unknown => (&mut self.unknown, "??  "),
            _ => (&mut self.failed, "FAIL"),
        };
        *count += 1;
        if self.is_quiet && outcome == Status::AsStated && report.warnings.is_empty() {
            return Ok(());
        }
        self.write_heading(out)?;
        writeln!(out, "  {mark}  {}: {}", claim.name, judgement(claim, report))?;
        details(report).iter().try_for_each(|line| writeln!(out, "          {line}"))
    }

    fn finish(&mut self, out: &mut dyn Write) -> io::Result<()> {
        if self.files == 0 {
            return Ok(());
        }
        let counted =
            |count: usize, one: &str, many: &str| format!("{count} {}", if count == 1 { one } else { many });
        let mut parts: Vec<String> = vec![format!("{} as stated", self.as_stated)];
        parts.extend((self.failed > 0).then(|| format!("{} failed", self.failed)));
        parts.extend((self.unknown > 0).then(|| format!("{} unknown", self.unknown)));
        parts.extend(
            (self.inconsistent > 0)
                .then(|| format!("{} inconsistent", counted(self.inconsistent, "theory", "theories"))),
        );
        writeln!(
            out,
            "{}: {}",
            counted(self.as_stated + self.failed + self.unknown, "claim", "claims"),
            parts.join(", ")
        )
    }
}
