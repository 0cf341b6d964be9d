//! JUnit XML: a suite for each file, and a case for each claim.

use std::io::{self, Write};

use anml_elaborate::{Claim, Warning};
use anml_prover::Report;

use super::markup::xml;
use super::{Heading, Reporter, text};
use crate::status::{Status, status};

struct Case {
    name: String,
    seconds: f64,
    outcome: Status,
    message: String,
    details: String,
}

#[derive(Default)]
pub struct Suites(Vec<(String, Vec<Case>)>);

impl Case {
    fn of_file(name: &str, outcome: Status, message: &str) -> Self {
        Self {
            name: name.to_owned(),
            seconds: 0.0,
            outcome,
            message: message.to_owned(),
            details: String::new(),
        }
    }

    fn write(&self, out: &mut dyn Write, suite: &str) -> io::Result<()> {
        let (message, details): (String, String) = (xml(&self.message), xml(&self.details));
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
            Status::Unknown | Status::BadInput => writeln!(out, r#"      <error message="{message}"/>"#),
        }?;
        writeln!(out, "    </testcase>")
    }
}

fn totals<'a>(cases: impl Iterator<Item = &'a Case> + Clone) -> String {
    let count = |outcomes: &[Status]| cases.clone().filter(|case| outcomes.contains(&case.outcome)).count();
    let (failures, errors): (usize, usize) =
        (count(&[Status::Failed]), count(&[Status::Unknown, Status::BadInput]));
    let seconds: f64 = cases.clone().fold(0.0, |sum, case| sum + case.seconds);
    format!(r#"tests="{}" failures="{failures}" errors="{errors}" time="{seconds:.3}""#, cases.count())
}

impl Reporter for Suites {
    fn file(&mut self, _: &mut dyn Write, heading: &Heading<'_>) -> io::Result<()> {
        let clash = heading.clash.filter(|_| heading.is_unstated);
        let cases = clash.map(|clash| Case::of_file("(consistency)", Status::Failed, &clash.message));
        self.0.push((heading.name.to_owned(), cases.into_iter().collect()));
        Ok(())
    }

    /// A case for each would change the counts, so they go to the build's log.
    fn warnings(&mut self, _: &mut dyn Write, warnings: &[Warning]) -> io::Result<()> {
        let name: &str = self.0.last().map_or("", |suite| &suite.0);
        warnings
            .iter()
            .try_for_each(|warning| writeln!(io::stderr(), "{name}: {}", text::warning_line(warning)))
    }

    fn claim(&mut self, _: &mut dyn Write, claim: &Claim, report: &Report) -> io::Result<()> {
        let (message, details): (String, String) =
            (text::judgement(claim, report), text::details(report).join("\n"));
        let case: Case = Case {
            name: claim.name.clone(),
            seconds: report.time.as_secs_f64(),
            outcome: status(claim, report),
            message,
            details,
        };
        self.0.last_mut().expect("a file comes before its claims").1.push(case);
        Ok(())
    }

    fn unreadable(&mut self, name: &str) {
        let case: Case = Case::of_file(
            "(reading)",
            Status::BadInput,
            "the theory cannot be read; standard error says why",
        );
        self.0.push((name.to_owned(), vec![case]));
    }

    fn finish(&mut self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(out, r#"<testsuites name="anml" {}>"#, totals(self.0.iter().flat_map(|suite| &suite.1)))?;
        for (name, cases) in &self.0 {
            writeln!(out, r#"  <testsuite name="{}" {}>"#, xml(name), totals(cases.iter()))?;
            cases.iter().try_for_each(|case| case.write(out, name))?;
            writeln!(out, "  </testsuite>")?;
        }
        writeln!(out, "</testsuites>")
    }
}
