//! Connects the reporters to standard output and standard error.

use std::io::{self, Write};

use anml_workbench::report::printable::printable;
use anml_workbench::report::{Reporter, json, junit, text};
use anml_workbench::status::{Status, TheoryAssessment};
use clap::ValueEnum;

use crate::terminal;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    /// One object a line, for each claim
    Json,
    /// The XML that CI servers read
    Junit,
}

pub fn reporter(format: Format, is_quiet: bool) -> Box<dyn Reporter> {
    match format {
        Format::Text => Box::new(text::Printer::new(is_quiet)),
        Format::Json => Box::<json::Lines>::default(),
        Format::Junit => Box::<junit::Suites>::default(),
    }
}

/// Starts the report on a file, and returns the status of the file as a whole. What the format has no
/// place for goes to standard error.
pub fn report_file(reporter: &mut dyn Reporter, name: &str, theory: &TheoryAssessment) -> io::Result<Status> {
    reporter.file(&mut terminal::stdout(), name, theory)?;
    for aside in reporter.asides(theory) {
        writeln!(terminal::stderr(), "{}: {aside}", printable(name))?;
    }
    Ok(theory.status())
}
