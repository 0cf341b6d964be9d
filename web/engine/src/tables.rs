//! A table of acts, alone or against the version that was last accepted.

use anml_elaborate::{Comparison, Options, Origin, Theory, read_comparison};
use anml_syntax::Sources;
use anml_workbench::comparison::{Changes, Version, compare_clauses};
use anml_workbench::refusal::Refusal;
use anml_workbench::report::grid::{Block, Cell, Markup};
use anml_workbench::report::{changes, table};
use anml_workbench::status::{Assessment, Assessor, Status};
use serde_json::{Value, json};

use crate::files::{File, Tabs};
use crate::workspace::{Workspace, read, status_word};

pub fn compare(workspace: &Workspace, accepted: String) -> Result<Value, Refusal> {
    let options: Options<'_> = workspace.options();
    let new: Theory = workspace.read(&options)?.theory;
    let acts: Option<Value> =
        (!new.acts.is_empty()).then(|| block(&table::acts_grid(&new.acts, workspace.flags.expand)));
    if accepted.trim().is_empty() {
        return Ok(json!({"acts": acts, "changes": null}));
    }
    // It stands beside the new version, and so imports the same files.
    let name: String = format!("{} (accepted)", workspace.texts.main);
    Tabs::add(File { name: name.clone(), text: accepted });
    let (old_origin, mut sources) = (Origin::File(name.into()), Sources::default());
    let old: Theory = read(&old_origin, &options)?.theory;
    let both: Comparison = read_comparison(&mut sources, &workspace.origin(), &old_origin, &options)
        .map_err(|bad| Refusal::of_input(sources, bad))?;
    let [of_new, of_old, of_both] =
        [&new, &old, &both.theory].map(|theory| Assessor::new(theory, workspace.limits));
    let compared = both.acts.iter().map(|pair| (&*pair.name, compare_clauses(&of_both, pair))).collect();
    let new_claims: Vec<Assessment<'_>> = new.claims.iter().map(|claim| of_new.check(claim)).collect();
    let old_claims: Vec<Assessment<'_>> = old.claims.iter().map(|claim| of_old.check(claim)).collect();
    let of_axioms = of_new.assess_axioms();
    if new.acts.len() + old.acts.len() + new_claims.len() + old_claims.len() == 0 {
        return Err(Refusal::nothing_to_check());
    }
    let changes = Changes::new(
        Version { theory: &new, claims: &new_claims },
        Version { theory: &old, claims: &old_claims },
        compared,
    );
    let doubt = of_axioms.consistency.warning().filter(|_| of_axioms.status() != Status::AsStated);
    let doubt = doubt.map(|warning| Block::Remark { sentence: warning.message, lines: Vec::new() });
    let blocks: Value = doubt.iter().chain(&changes::blocks(&changes)).map(block).collect();
    Ok(
        json!({"acts": acts, "changes": {"blocks": blocks, "status": status_word(changes.status().max(of_axioms.status()))}}),
    )
}

fn block(block: &Block) -> Value {
    let cell =
        |cell: &Cell| json!({"text": cell.written(Markup::Text), "isCode": !matches!(cell, Cell::Words(_))});
    match block {
        Block::Grid { columns, rows } => json!({
            "headings": Vec::from_iter(columns.iter().map(|column| column.heading)),
            "rows": Vec::from_iter(rows.iter().map(|row| Vec::from_iter(row.iter().map(cell)))),
        }),
        Block::Remark { sentence, lines } => json!({"sentence": sentence, "lines": lines}),
    }
}
