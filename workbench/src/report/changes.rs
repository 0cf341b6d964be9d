//! The comparison of two versions of a theory, for people and as JSON.

use anml_elaborate::Act;
use anml_prover::Counterexample;
use indexmap::IndexSet;
use serde_json::{Value, json};

use super::counterexample::model_table;
use super::grid::{Block, Cell, Column};
use super::json::add_counterexample;
use super::table::{uses, verdict};
use crate::comparison::{ActChange, Changes, ClaimChange, ClauseChange, Implication};
use crate::status::{Assessment, Status};

const CLAUSES: [&str; 2] = ["FP", "RE"];

/// An implication between the versions of a clause, with the version that is its premise.
fn directions(change: &ClauseChange) -> [(&'static str, &Implication); 2] {
    [("new", &change.new_implies_old), ("old", &change.old_implies_new)]
}

pub fn blocks(changes: &Changes<'_>) -> Vec<Block> {
    let columns = |all: [(&'static str, usize); 3]| all.map(|(heading, share)| Column { heading, share });
    let mut blocks: Vec<Block> = Vec::new();
    if !changes.acts.is_empty() {
        let row = |act: &ActChange<'_>| {
            let [precondition, effect] = act.words().map(|word| Cell::Words(word.to_owned()));
            vec![Cell::name(act.name()), precondition, effect]
        };
        let rows: Vec<Vec<Cell>> = changes.acts.iter().map(row).collect();
        blocks.push(Block::Grid { columns: columns([("Act", 35), ("FP", 25), ("RE", 25)]).into(), rows });
    }
    for act in &changes.acts {
        let ActChange::Kept { new, old, clauses } = act else { continue };
        for (clause, change) in clauses.iter().enumerate() {
            blocks.extend(clause_block([old, new], clause, change));
        }
    }
    if !changes.claims.is_empty() {
        let row =
            |claim: &ClaimChange<'_>| vec![Cell::name(claim.name()), outcome(claim.old), outcome(claim.new)];
        let rows: Vec<Vec<Cell>> = changes.claims.iter().map(row).collect();
        blocks.push(Block::Grid { columns: columns([("Claim", 29), ("Old", 35), ("New", 35)]).into(), rows });
    }
    blocks.push(Block::Remark { sentence: summary(changes), lines: Vec::new() });
    blocks
}

fn outcome(assessment: Option<&Assessment<'_>>) -> Cell {
    Cell::Words(match assessment.map(|assessment| (verdict(assessment), uses(&assessment.report))) {
        None => "absent".to_owned(),
        Some((verdict, [])) => verdict,
        Some((verdict, uses)) => format!("{verdict} from {}", uses.join(", ")),
    })
}

/// Explains the word for one clause, unless it is equivalent by logic alone.
fn clause_block([old, new]: [&Act; 2], clause: usize, change: &ClauseChange) -> Option<Block> {
    let mut laws: IndexSet<&str> = IndexSet::new();
    let mut lines: Vec<String> = Vec::new();
    for (premise, implication) in directions(change) {
        let other: &str = if premise == "new" { "old" } else { "new" };
        match implication {
            Implication::Holds(uses) => laws.extend(uses.iter().map(String::as_str)),
            Implication::Fails(counterexample) => {
                let Counterexample { instance, model, .. } = &**counterexample;
                let instance: &str = instance.as_ref().unwrap_or(&new.form);
                lines.push(format!("For {instance}, only the {premise} one holds in world 0 of this model:"));
                lines.extend(model.iter().flat_map(model_table));
            }
            Implication::Unknown(reason) => {
                lines.push(format!("Whether the {premise} one implies the {other} is unknown: {reason}"));
            }
        }
    }
    if laws.is_empty() && lines.is_empty() {
        return None;
    }
    let by: String =
        if laws.is_empty() { String::new() } else { format!(", by {}", Vec::from_iter(laws).join(", ")) };
    let sentence: String = format!("The {} of `{}` is {}{by}.", CLAUSES[clause], new.form, change.word());
    // Where only an act that it cites has changed, the texts as written would not differ.
    let texts = if old.written[clause] == new.written[clause] {
        [&old.expanded, &new.expanded]
    } else {
        [&old.written, &new.written]
    };
    if texts[0][clause] != texts[1][clause] {
        lines.splice(0..0, [format!("old  {}", texts[0][clause]), format!("new  {}", texts[1][clause])]);
    }
    Some(Block::Remark { sentence, lines })
}

fn summary(changes: &Changes<'_>) -> String {
    let tally = |noun: &str, total: usize, counts: &[(usize, &str)]| {
        let parts =
            counts.iter().filter(|count| count.0 > 0).map(|(count, state)| format!("{count} {state}"));
        let parts: String = Vec::from_iter(parts).join(", ");
        let plural: &str = if total == 1 { "" } else { "s" };
        format!("{total} {noun}{plural}: {}.", if parts.is_empty() { "none changed" } else { &parts })
    };
    let acts = |status: Status| changes.acts.iter().filter(|act| act.status() == status).count();
    let of_acts = [(acts(Status::Failed), "changed"), (acts(Status::Unknown), "unknown")];
    let claims = |kind: &str| changes.claims.iter().filter(|claim| kind_of(claim) == kind).count();
    let mut of_claims: Vec<(usize, &str)> = CLAIM_KINDS.map(|kind| (claims(kind), kind)).into();
    of_claims.push((changes.failing_in_both, "not as stated in either version"));
    let total: usize = changes.claims.len() + changes.unchanged_claims;
    let acts: Option<String> = (!changes.acts.is_empty()).then(|| tally("act", changes.acts.len(), &of_acts));
    Vec::from_iter(acts.into_iter().chain((total > 0).then(|| tally("claim", total, &of_claims)))).join(" ")
}

const CLAIM_KINDS: [&str; 5] = ["changed", "with other uses", "unknown", "added", "removed"];

fn kind_of(claim: &ClaimChange<'_>) -> &'static str {
    let [changed, other_uses, unknown, added, removed] = CLAIM_KINDS;
    match (claim.new, claim.old, claim.status()) {
        (_, None, _) => added,
        (None, ..) => removed,
        (.., Status::AsStated) => other_uses,
        (.., Status::Unknown) => unknown,
        (.., Status::Failed | Status::BadInput) => changed,
    }
}

/// An object for each act, then for each implication that does not hold, then for each claim that is listed.
pub fn objects(changes: &Changes<'_>) -> Vec<Value> {
    let act_object =
        |act: &ActChange<'_>| json!({"act": act.name(), "fp": act.words()[0], "re": act.words()[1]});
    let mut objects: Vec<Value> = changes.acts.iter().map(act_object).collect();
    for act in &changes.acts {
        let ActChange::Kept { clauses, .. } = act else { continue };
        for (clause, change) in CLAUSES.iter().zip(clauses.iter()) {
            for (premise, implication) in directions(change) {
                let mut object =
                    json!({"difference": act.name(), "clause": clause.to_lowercase(), "holds": premise});
                match implication {
                    Implication::Holds(_) => continue,
                    Implication::Fails(counterexample) => add_counterexample(&mut object, counterexample),
                    Implication::Unknown(reason) => object["reason"] = json!(reason),
                }
                objects.push(object);
            }
        }
    }
    let side = |assessment: &Assessment<'_>| {
        let Assessment { report, .. } = assessment;
        json!({"verdict": report.verdict.word(), "ok": assessment.status() == Status::AsStated, "uses": uses(report)})
    };
    let claim_object = |claim: &ClaimChange<'_>| json!({"claim": claim.name(), "old": claim.old.map(side), "new": claim.new.map(side)});
    objects.extend(changes.claims.iter().map(claim_object));
    objects
}
