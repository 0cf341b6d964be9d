//! A theory's acts and claims as tables.

use anml_elaborate::Act;
use anml_prover::{Report, Verdict};
use serde_json::{Value, json};

use super::columns::aligned;
use super::grid::{Block, Cell, Column, Markup, grid};
use crate::status::{Assessment, Status};

const ACT_COLUMNS: [Column; 3] = [
    Column { heading: "Act", share: 26 },
    Column { heading: "FP", share: 45 },
    Column { heading: "RE", share: 28 },
];

/// The FP and the RE of an act. If they are `expanded`, those that they cite are written out.
fn clauses(act: &Act, is_expanded: bool) -> &[String; 2] {
    if is_expanded { &act.expanded } else { &act.written }
}

pub fn acts(markup: Markup, acts: &[Act], is_expanded: bool) -> Vec<String> {
    if markup == Markup::Text {
        // Side by side, the conditions would not fit a terminal.
        let rows = |act: &Act| {
            let [precondition, effect] = clauses(act, is_expanded);
            [
                vec![act.form.clone(), format!("FP  {precondition}")],
                vec![String::new(), format!("RE  {effect}")],
            ]
        };
        return aligned(&Vec::from_iter(acts.iter().flat_map(rows)));
    }
    acts_grid(acts, is_expanded).lines(markup)
}

pub fn acts_grid(acts: &[Act], is_expanded: bool) -> Block {
    let row = |act: &Act| {
        [&act.form].into_iter().chain(clauses(act, is_expanded)).cloned().map(Cell::Formula).collect()
    };
    Block::Grid { columns: ACT_COLUMNS.into(), rows: acts.iter().map(row).collect() }
}

pub fn act_object(act: &Act, is_expanded: bool) -> Value {
    let [precondition, effect] = clauses(act, is_expanded);
    json!({"act": act.name, "form": act.form, "fp": precondition, "re": effect})
}

pub fn claims(markup: Markup, claims: &[Assessment<'_>]) -> Vec<String> {
    // A terminal has no room for the statements.
    let has_statements: bool = markup != Markup::Text;
    let columns = [("Claim", 24), ("Statement", 44), ("Verdict", 14), ("Uses", 17)]
        .into_iter()
        .filter(|&(heading, _)| has_statements || heading != "Statement")
        .map(|(heading, share)| Column { heading, share });
    let row = |assessment @ Assessment { claim, report, .. }: &Assessment<'_>| {
        let mut cells: Vec<Cell> = vec![Cell::name(&claim.title())];
        cells.extend(has_statements.then(|| Cell::Formula(claim.statement.clone())));
        cells.extend([Cell::Words(verdict(assessment)), Cell::Names(uses(report).to_vec())]);
        cells
    };
    grid(markup, &Vec::from_iter(columns), &Vec::from_iter(claims.iter().map(row)))
}

pub(super) fn uses(report: &Report) -> &[String] {
    if let Verdict::Proved(_, uses) = &report.verdict { uses } else { &[] }
}

pub(super) fn verdict(assessment: &Assessment<'_>) -> String {
    let report = &assessment.report;
    let mut remarks: Vec<String> =
        assessment.warnings().iter().map(|warning| warning.code.to_owned()).collect();
    remarks.extend((assessment.status() == Status::Failed).then(|| "NOT AS STATED".to_owned()));
    remarks.extend(if let Verdict::Unknown(reason) = &report.verdict {
        Some(reason.to_string())
    } else {
        None
    });
    if remarks.is_empty() {
        report.verdict.word().to_owned()
    } else {
        format!("{} ({})", report.verdict.word(), remarks.join(", "))
    }
}
