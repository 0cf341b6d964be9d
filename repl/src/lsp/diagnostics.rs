//! Verdicts and errors in the form that editors show.

use anml_elaborate::BadInput;
use anml_prover::{Unknown, Verdict};
use anml_syntax::tree::{Declaration, DeclarationKind};
use anml_syntax::{FileId, Span};
use anml_workbench::report::counterexample::account_lines;
use anml_workbench::report::text::{details, judgement, warning_line};
use anml_workbench::status::{Assessment, Status};
use gen_lsp_types::{Diagnostic, DiagnosticSeverity as Severity, Range};

use super::places::range;
use super::workspace::Reading;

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
    let Assessment { claim, report, .. } = assessment;
    let name: String = if is_unwritten { format!("{}: ", claim.name) } else { String::new() };
    let mut lines: Vec<String> =
        [name + &judgement(assessment)].into_iter().chain(details(assessment)).collect();
    if let Verdict::Unknown(Unknown::RunError(error)) = &report.verdict {
        lines.extend(account_lines(&error.lines));
    }
    lines
}

pub fn verdict_diagnostics(
    reading: &Reading,
    assessment: &Assessment<'_>,
    place: Range,
    headline: &str,
) -> Vec<Diagnostic> {
    let report = &assessment.report;
    let own: Range = match &report.verdict {
        Verdict::Unknown(Unknown::Script(failure)) if failure.span.file == reading.main => {
            range(&reading.sources, failure.span)
        }
        _ => place,
    };
    let warnings =
        report.warnings.iter().map(|warning| diagnostic(place, Severity::Warning, warning_line(warning)));
    [diagnostic(own, severity(assessment.status()), headline.to_owned())]
        .into_iter()
        .chain(warnings)
        .collect()
}

/// An error in another file is shown at its import, or else at the first.
pub fn errors(reading: &Reading, bad: &BadInput) -> Vec<Diagnostic> {
    let is_import = |declaration: &Declaration| matches!(declaration.kind, DeclarationKind::Import(_));
    let imports: Vec<(Span, Option<FileId>)> = reading
        .declarations(reading.main)
        .into_iter()
        .filter(is_import)
        .map(|import| (import.span, reading.imported_by(&import)))
        .collect();
    let at_import = |file: FileId| {
        imports
            .iter()
            .find(|import| import.1 == Some(file))
            .or(imports.first())
            .map_or_else(Range::default, |import| range(&reading.sources, import.0))
    };
    let errors: &[anml_syntax::Diagnostic] = match bad {
        BadInput::Unreadable { message, help } => {
            return vec![diagnostic(Range::default(), Severity::Error, format!("{message}\n{help}"))];
        }
        BadInput::Errors(errors) => errors,
        BadInput::Exhausted(limit) => std::slice::from_ref(limit),
    };
    errors
        .iter()
        .map(|anml_syntax::Diagnostic { span, message, help }| match span.file == reading.main {
            true => diagnostic(range(&reading.sources, *span), Severity::Error, format!("{message}\n{help}")),
            false => diagnostic(
                at_import(span.file),
                Severity::Error,
                format!("{}: {message}\n{help}", reading.sources.place(*span)),
            ),
        })
        .collect()
}
