//! A theory's acts and claims as tables.

use anml_elaborate::Act;
use anml_prover::{Report, Verdict};

use super::columns::aligned;
use super::markup::{markdown_code, markdown_text};
use super::printable::printable;
use crate::status::{Assessment, Status};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Markdown,
}

pub fn acts(format: Format, acts: &[Act]) -> Vec<String> {
    match format {
        // Side by side, the conditions would not fit a terminal.
        Format::Text => {
            let rows = |act: &Act| {
                [
                    vec![act.form.clone(), format!("FP  {}", act.precondition)],
                    vec![String::new(), format!("RE  {}", act.effect)],
                ]
            };
            aligned(&acts.iter().flat_map(rows).collect::<Vec<Vec<String>>>())
        }
        Format::Markdown => {
            let row = |act: &Act| [&act.form, &act.precondition, &act.effect].map(|cell| markdown_code(cell));
            markdown(["Act", "FP", "RE"], acts.iter().map(row))
        }
    }
}

pub fn claims(format: Format, claims: &[Assessment<'_>]) -> Vec<String> {
    match format {
        Format::Text => {
            let row = |assessment: &Assessment<'_>| {
                let Assessment { claim, report, .. } = assessment;
                vec![claim.name.clone(), verdict(assessment), uses(report).join(", ")]
            };
            let heading: Vec<String> = ["Claim", "Verdict", "Uses"].map(str::to_owned).into();
            aligned(&[heading].into_iter().chain(claims.iter().map(row)).collect::<Vec<Vec<String>>>())
        }
        Format::Markdown => {
            let row = |assessment: &Assessment<'_>| {
                let Assessment { claim, report, .. } = assessment;
                let uses: Vec<String> = uses(report).iter().map(|label| markdown_code(label)).collect();
                [
                    markdown_code(&claim.name),
                    markdown_code(&claim.statement),
                    markdown_text(&verdict(assessment)),
                    uses.join(", "),
                ]
            };
            markdown(["Claim", "Statement", "Verdict", "Uses"], claims.iter().map(row))
        }
    }
}

fn uses(report: &Report) -> &[String] {
    if let Verdict::Proved(_, uses) = &report.verdict { uses } else { &[] }
}

fn verdict(assessment: &Assessment<'_>) -> String {
    let report = &assessment.report;
    let mut remarks: Vec<String> =
        assessment.warnings().iter().map(|warning| warning.code.to_owned()).collect();
    remarks.extend((assessment.status() == Status::Failed).then(|| "NOT AS STATED".to_owned()));
    remarks.extend(if let Verdict::Unknown(reason) = &report.verdict {
        Some(printable(&reason.to_string()))
    } else {
        None
    });
    if remarks.is_empty() {
        report.verdict.word().to_owned()
    } else {
        format!("{} ({})", report.verdict.word(), remarks.join(", "))
    }
}

fn markdown<const N: usize>(heading: [&str; N], rows: impl Iterator<Item = [String; N]>) -> Vec<String> {
    let opening: [String; 2] = [format!("| {} |", heading.join(" | ")), format!("{}|", "|---".repeat(N))];
    opening.into_iter().chain(rows.map(|row| format!("| {} |", row.join(" | ")))).collect()
}
