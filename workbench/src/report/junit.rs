//! JUnit XML: a suite for each file, and a case for each claim or conversation.

use std::io::{self, Write};

use super::markup::xml;
use super::printable::printable;
use super::reporter::Reporter;
use super::text;
use crate::status::{Assessment, Status, TheoryAssessment};

pub struct Case {
    pub(super) name: String,
    pub(super) seconds: f64,
    pub(super) outcome: Status,
    pub(super) message: String,
    pub(super) details: String,
}

struct Suite {
    name: String,
    cases: Vec<Case>,
}

#[derive(Default)]
pub struct Suites(Vec<Suite>);

impl Suites {
    pub fn of_cases(name: &str, cases: Vec<Case>) -> Self {
        Self(vec![Suite { name: name.to_owned(), cases }])
    }
}

impl Case {
    pub fn new(name: &str, outcome: Status, message: &str) -> Self {
        Self {
            name: name.to_owned(),
            seconds: 0.0,
            outcome,
            message: message.to_owned(),
            details: String::new(),
        }
    }

    fn write(&self, out: &mut dyn Write, suite: &str) -> io::Result<()> {
        let message: String = xml(&self.message);
        let details: String = xml(&self.details);
        writeln!(
            out,
            r#"    <testcase name="{}" classname="{}" time="{:.3}">"#,
            xml(&self.name),
            xml(suite),
            self.seconds
        )?;
        match self.outcome {
            Status::AsStated => {
                writeln!(out, "      <system-out>{}</system-out>", format!("{message}\n{details}").trim_end())
            }
            Status::Failed => writeln!(out, r#"      <failure message="{message}">{details}</failure>"#),
            _ if details.is_empty() => writeln!(out, r#"      <error message="{message}"/>"#),
            Status::Unknown | Status::BadInput => {
                writeln!(out, r#"      <error message="{message}">{details}</error>"#)
            }
        }?;
        writeln!(out, "    </testcase>")
    }
}

fn totals<'a>(cases: impl Iterator<Item = &'a Case> + Clone) -> String {
    let count = |outcomes: &[Status]| cases.clone().filter(|case| outcomes.contains(&case.outcome)).count();
    let failures: usize = count(&[Status::Failed]);
    let errors: usize = count(&[Status::Unknown, Status::BadInput]);
    let seconds: f64 = cases.clone().fold(0.0, |sum, case| sum + case.seconds);
    format!(r#"tests="{}" failures="{failures}" errors="{errors}" time="{seconds:.3}""#, cases.count())
}

impl Reporter for Suites {
    fn file(&mut self, _: &mut dyn Write, name: &str, theory: &TheoryAssessment) -> io::Result<()> {
        let mut cases = Vec::new();
        let status = theory.consistency.status();
        if let Some(warning) = theory.consistency.warning().filter(|_| status != Status::AsStated) {
            cases.push(Case::new("(consistency)", status, &warning.message));
        }
        if theory.has_denied_warning() {
            let details = self.asides(theory).join("\n");
            cases.push(Case { details, ..Case::new("(warnings)", Status::Failed, "warnings are denied") });
        }
        self.0.push(Suite { name: printable(name), cases });
        Ok(())
    }

    /// A case for each warning would change the counts.
    fn asides(&self, theory: &TheoryAssessment) -> Vec<String> {
        theory.warnings.iter().map(text::warning_line).collect()
    }

    fn claim(&mut self, _: &mut dyn Write, assessment: &Assessment<'_>) -> io::Result<()> {
        let case = Case {
            name: assessment.claim.name.clone(),
            seconds: assessment.report.time.as_secs_f64(),
            outcome: assessment.status(),
            message: text::judgement(assessment),
            details: text::details(assessment).join("\n"),
        };
        self.0.last_mut().expect("a file comes before its claims").cases.push(case);
        Ok(())
    }

    fn unreadable(&mut self, name: &str) {
        let case =
            Case::new("(reading)", Status::BadInput, "the theory cannot be read; standard error says why");
        self.0.push(Suite { name: printable(name), cases: vec![case] });
    }

    fn finish(&mut self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(
            out,
            r#"<testsuites name="anml" {}>"#,
            totals(self.0.iter().flat_map(|suite| &suite.cases))
        )?;
        for Suite { name, cases } in &self.0 {
            writeln!(out, r#"  <testsuite name="{}" {}>"#, xml(name), totals(cases.iter()))?;
            cases.iter().try_for_each(|case| case.write(out, name))?;
            writeln!(out, "  </testsuite>")?;
        }
        writeln!(out, "</testsuites>")
    }
}
