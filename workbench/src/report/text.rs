//! Verdicts as text.

use std::io::{self, Write};

use anml_elaborate::Warning;
use anml_prover::{Party, Size, Unknown, Verdict};

use super::counterexample;
use super::printable::printable;
use super::reporter::Reporter;
use crate::status::{Assessment, Coherence, Consistency, Status, TheoryAssessment};

/// Gives the verdict in a few words.
fn headline(Assessment { claim, report, .. }: &Assessment<'_>) -> String {
    let sizes: String = claim.sizes.as_ref().map_or(String::new(), |sizes| format!(" for {sizes}"));
    match &report.verdict {
        Verdict::Proved(_, uses) if uses.is_empty() => format!("proved{sizes}"),
        Verdict::Proved(_, uses) => format!("proved{sizes} from {}", uses.join(", ")),
        Verdict::Refuted(_, found) if let Some(Size { parameter, value }) = &found.size => {
            format!("refuted at {parameter} = {value}")
        }
        Verdict::Unknown(reason) => format!("unknown: {}", printable(&reason.to_string())),
        other => other.word().to_owned(),
    }
}

/// Says what keeps a claim from passing though it has its stated verdict, or nothing.
fn objection(assessment: &Assessment<'_>) -> &'static str {
    match (&assessment.consistency, &assessment.coherence) {
        (Consistency::Clash(_), _) => ", but the axioms are inconsistent",
        (_, Coherence::Clash(_)) => ", but the meanings clash",
        _ if assessment.has_denied_warning() => ", but warnings are denied",
        (Consistency::Unknown(_), _) => ", but the axioms may be inconsistent",
        (_, Coherence::Unknown(_)) => ", but the meanings may clash",
        _ => "",
    }
}

/// Gives the verdict, and how it stands to what was stated.
pub fn judgement(assessment: &Assessment<'_>) -> String {
    let remark = match (assessment.has_stated_verdict(), assessment.claim.is_theorem) {
        _ if matches!(assessment.report.verdict, Verdict::Unknown(_)) => "",
        (true, false) if assessment.status() == Status::AsStated => ", as stated",
        (true, _) => objection(assessment),
        (false, true) => ", but stated as a theorem",
        (false, false) => ", but stated as a nontheorem",
    };
    format!("{}{remark}", headline(assessment))
}

pub fn warning_line(warning: &Warning) -> String {
    format!("warning ({}): {}", warning.code, printable(&warning.message))
}

/// Lists the warnings, and then the counterexample.
pub fn details(assessment: &Assessment<'_>) -> Vec<String> {
    assessment.warnings().iter().map(warning_line).chain(evidence_lines(assessment)).collect()
}

/// Shows where a claim fails, where its script stops, where the meanings that it rests on clash, or whom it counts on.
fn evidence_lines(assessment: &Assessment<'_>) -> Vec<String> {
    match (&assessment.report.verdict, &assessment.coherence) {
        (Verdict::Refuted(_, found), _) | (_, Coherence::Clash(found)) => counterexample::lines(found),
        (Verdict::Unknown(Unknown::Script(failure)), _) => failure.details.clone(),
        _ => Vec::from_iter(counted_on(&assessment.report.counts_on)),
    }
}

/// Names those whose silence would spoil a claim, since a run ends only where they cannot move.
fn counted_on(parties: &[Party]) -> Option<String> {
    let (mut agents, mut events): (Vec<&str>, Vec<&str>) = Default::default();
    for party in parties {
        match party {
            Party::Agent(name) => agents.push(name),
            Party::Event(name) => events.push(name),
        }
    }
    let phrase = |(names, verb): (Vec<&str>, &str)| match names.split_last()? {
        (only, []) => Some(format!("on {only} to {verb}")),
        (last, others) => Some(format!("on {} and {last} to {verb}", others.join(", "))),
    };
    let phrases: Vec<String> =
        [(agents, "move"), (events, "happen")].into_iter().filter_map(phrase).collect();
    (!phrases.is_empty()).then(|| format!("It counts {}.", phrases.join(", and ")))
}

/// Gives the verdict on a lone formula.
pub fn formula_lines(assessment: &Assessment<'_>) -> Vec<String> {
    let remark = if assessment.has_stated_verdict() { objection(assessment) } else { "" };
    [headline(assessment) + remark].into_iter().chain(details(assessment)).collect()
}

fn mark(status: Status) -> &'static str {
    match status {
        Status::AsStated => "ok  ",
        Status::Unknown => "??  ",
        Status::Failed | Status::BadInput => "FAIL",
    }
}

/// Prints files and their claims, and keeps the count.
#[derive(Default)]
pub struct Printer {
    is_quiet: bool,
    /// The name of the present file, until something is printed under it.
    heading: Option<String>,
    /// What was found about the present file's axioms, which its claims need not repeat.
    axioms_warning: Option<Warning>,
    files: usize,
    as_stated: usize,
    failed: usize,
    unknown: usize,
    inconsistent: usize,
    maybe_inconsistent: usize,
    with_denied_warnings: usize,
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
    fn file(&mut self, out: &mut dyn Write, name: &str, theory: &TheoryAssessment) -> io::Result<()> {
        let status = theory.consistency.status();
        self.heading = Some(printable(name));
        self.axioms_warning = theory.consistency.warning();
        self.files += 1;
        self.inconsistent += usize::from(status == Status::Failed);
        self.maybe_inconsistent += usize::from(status == Status::Unknown);
        self.with_denied_warnings += usize::from(theory.has_denied_warning());
        if status != Status::AsStated || !self.is_quiet {
            self.write_heading(out)?;
            if let Some(warning) = &self.axioms_warning {
                let mark = if status == Status::AsStated { "note" } else { mark(status) };
                writeln!(out, "  {mark}  {}", warning.message)?;
            }
        }
        for warning in &theory.warnings {
            self.write_heading(out)?;
            writeln!(out, "  {}", warning_line(warning))?;
        }
        Ok(())
    }

    fn claim(&mut self, out: &mut dyn Write, assessment: &Assessment<'_>) -> io::Result<()> {
        let status = assessment.status();
        match status {
            Status::AsStated => self.as_stated += 1,
            Status::Unknown => self.unknown += 1,
            Status::Failed | Status::BadInput => self.failed += 1,
        }
        let mut warnings = assessment.warnings();
        warnings.retain(|warning| self.axioms_warning.as_ref() != Some(warning));
        if self.is_quiet && status == Status::AsStated && warnings.is_empty() {
            return Ok(());
        }
        self.write_heading(out)?;
        writeln!(out, "  {}  {}: {}", mark(status), assessment.claim.name, judgement(assessment))?;
        let mut details = warnings.iter().map(warning_line).chain(evidence_lines(assessment));
        details.try_for_each(|line| writeln!(out, "          {line}"))
    }

    fn finish(&mut self, out: &mut dyn Write) -> io::Result<()> {
        if self.files == 0 {
            return Ok(());
        }
        let counted =
            |count: usize, one: &str, many: &str| format!("{count} {}", if count == 1 { one } else { many });
        let mut parts = vec![format!("{} as stated", self.as_stated)];
        parts.extend((self.failed > 0).then(|| format!("{} failed", self.failed)));
        parts.extend((self.unknown > 0).then(|| format!("{} unknown", self.unknown)));
        for (count, fault) in [
            (self.inconsistent, "inconsistent"),
            (self.maybe_inconsistent, "not known to be consistent"),
            (self.with_denied_warnings, "with denied warnings"),
        ] {
            parts.extend((count > 0).then(|| format!("{} {fault}", counted(count, "theory", "theories"))));
        }
        let claims = counted(self.as_stated + self.failed + self.unknown, "claim", "claims");
        writeln!(out, "{claims}: {}", parts.join(", "))
    }
}
