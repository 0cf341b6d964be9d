//! Verdicts and errors in the form that editors show.

use anml_workbench::document::{Document, explanation};
use anml_workbench::report::text::{judgement, warning_line};
use anml_workbench::status::{Assessment, Status};
use gen_lsp_types::{Diagnostic, DiagnosticSeverity as Severity, Range};

use super::places::range;
use crate::files::Disk;

pub fn diagnostic(range: Range, severity: Severity, message: String) -> Diagnostic {
    Diagnostic {
        range,
        severity: Some(severity),
        source: Some("anml".to_owned()),
        message: message.into(),
        code: None,
        code_description: None,
        tags: None,
        related_information: None,
        data: None,
    }
}

pub fn severity(status: Status) -> Severity {
    match status {
        Status::AsStated => Severity::Information,
        Status::Unknown => Severity::Warning,
        Status::Failed | Status::BadInput => Severity::Error,
    }
}

/// A claim that the file does not state itself needs its name.
pub fn verdict_lines(assessment: &Assessment<'_>, is_unwritten: bool) -> Vec<String> {
    let name: String = if is_unwritten { format!("{}: ", assessment.claim.name) } else { String::new() };
    [name + &judgement(assessment)].into_iter().chain(explanation(assessment)).collect()
}

pub fn verdict_diagnostics(
    document: &Document,
    assessment: &Assessment<'_>,
    place: Range,
    headline: &str,
) -> Vec<Diagnostic> {
    let report = &assessment.report;
    let own: Range = document.failing_tactic(assessment).map_or(place, |span| range(&document.sources, span));
    let warnings =
        report.warnings.iter().map(|warning| diagnostic(place, Severity::Warning, warning_line(warning)));
    [diagnostic(own, severity(assessment.status()), headline.to_owned())]
        .into_iter()
        .chain(warnings)
        .collect()
}

pub fn errors(document: &Document) -> Vec<Diagnostic> {
    let placed = |anml_syntax::Diagnostic { span, message, help }| {
        diagnostic(range(&document.sources, span), Severity::Error, format!("{message}\n{help}"))
    };
    document.errors(&Disk).into_iter().map(placed).collect()
}
