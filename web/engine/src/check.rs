//! Checks the claims of the file in front, and tells of each as soon as it has a verdict.

use anml_elaborate::{Claim, Theory};
use anml_syntax::{Diagnostic, Span};
use anml_workbench::document::{Document, explanation};
use anml_workbench::refusal::{Refusal, require_parameters};
use anml_workbench::report::printable::printable;
use anml_workbench::report::text::{judgement, warning_line};
use anml_workbench::status::{Assessment, Assessor, Status, TheoryAssessment};
use serde_json::{Value, json};

use crate::files::Tabs;
use crate::workspace::{Workspace, status_word};

/// An editor shows no more.
const MAX_ERRORS: usize = 100;

pub fn check(workspace: &Workspace, progress: &dyn Fn(Value)) -> Result<Value, Refusal> {
    let missing =
        || Refusal::new(format!("there is no file `{}`", workspace.texts.main), "choose another tab");
    let document: Document =
        Document::read(&workspace.origin(), &workspace.ranged_options).ok_or_else(missing)?;
    let Ok(theory) = &document.theory else {
        let error = |Diagnostic { span, message, help }| json!({"place": place(&document, span), "message": printable(&message), "help": printable(&help)});
        let errors: Value = document.errors(&Tabs).into_iter().take(MAX_ERRORS).map(error).collect();
        return Ok(json!({"errors": errors, "remarks": [], "status": status_word(Status::BadInput)}));
    };
    require_parameters(&workspace.ranged_options, [theory])?;
    progress(json!({"claims": claims(&document, theory)}));
    let assessor = Assessor::new(theory, workspace.limits);
    let mut worst = Status::AsStated;
    for claim in &theory.claims {
        let assessment: Assessment<'_> = assessor.check(claim);
        worst = worst.max(assessment.status());
        progress(json!({"verdict": {
            "word": assessment.report.verdict.word(),
            "status": status_word(assessment.status()),
            "judgement": judgement(&assessment),
            "details": Vec::from_iter(explanation(&assessment).iter().map(|line| printable(line))),
            "hasWarning": !assessment.warnings().is_empty(),
            "failingTactic": document.failing_tactic(&assessment).map(|span| place(&document, span)),
        }}));
    }
    let of_theory: TheoryAssessment = assessor.assess_theory();
    let of_axioms = of_theory.consistency.warning().map(|warning| warning.message);
    let remarks: Vec<String> =
        of_axioms.into_iter().chain(of_theory.warnings.iter().map(warning_line)).collect();
    Ok(json!({"errors": [], "remarks": remarks, "status": status_word(worst.max(of_theory.status()))}))
}

fn claims(document: &Document, theory: &Theory) -> Value {
    let mut places = document.claim_places().into_iter();
    let claim = |claim: &Claim| {
        let written: Option<Value> =
            places.next().filter(|_| !claim.is_default).map(|span| place(document, span));
        json!({"name": claim.name, "statement": printable(&claim.statement), "place": written})
    };
    theory.claims.iter().map(claim).collect()
}

/// Lines are counted from 1, and columns from 0 in UTF-16 units, as the editor counts them.
fn place(document: &Document, span: Span) -> Value {
    let lines = document.sources.get(span.file).editor_lines();
    let position = |offset: usize| json!({"line": lines.line(offset), "column": lines.utf16_column(offset)});
    json!({"from": position(span.range().start), "to": position(span.range().end)})
}
