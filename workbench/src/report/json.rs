//! One JSON object a line, for each claim.

use std::io::{self, Write};

use anml_elaborate::{Claim, Warning};
use anml_prover::{Counterexample, Report, RunStep, Verdict};
use serde_json::{Value, json};

use super::{Heading, Reporter};
use crate::status::{Status, status};

#[derive(Default)]
pub struct Lines {
    file: String,
    clash: Option<Warning>,
    /// They go with the file's first claim.
    unsaid: Vec<Warning>,
}

impl Reporter for Lines {
    fn file(&mut self, _: &mut dyn Write, heading: &Heading<'_>) -> io::Result<()> {
        *self = Self { file: heading.name.to_owned(), clash: heading.clash.cloned(), unsaid: Vec::new() };
        let unstated = heading.clash.filter(|_| heading.is_unstated);
        unstated.map_or(Ok(()), |clash| writeln!(io::stderr(), "{}: {}", heading.name, clash.message))
    }

    fn warnings(&mut self, _: &mut dyn Write, warnings: &[Warning]) -> io::Result<()> {
        self.unsaid.extend_from_slice(warnings);
        Ok(())
    }

    fn claim(&mut self, out: &mut dyn Write, claim: &Claim, report: &Report) -> io::Result<()> {
        let of_file: Vec<Warning> = self.unsaid.drain(..).chain(self.clash.clone()).collect();
        writeln!(out, "{}", object(&self.file, &of_file, claim, report))
    }
}

fn object(file: &str, of_file: &[Warning], claim: &Claim, report: &Report) -> Value {
    let warnings: Vec<Value> = report
        .warnings
        .iter()
        .chain(of_file)
        .map(|warning| json!({"code": warning.code, "message": warning.message}))
        .collect();
    let mut object: Value = json!({
        "file": file,
        "name": claim.name,
        "expected": if claim.is_theorem { "theorem" } else { "nontheorem" },
        "verdict": report.verdict.word(),
        "ok": status(claim, report) == Status::AsStated,
        "seconds": report.time.as_micros() as f64 / 1e6,
        "warnings": warnings,
    });
    match &report.verdict {
        Verdict::Proved(_, uses) => object["uses"] = json!(uses),
        Verdict::Refuted(_, counterexample) => add_counterexample(&mut object, counterexample),
        Verdict::Unknown(reason) => object["reason"] = json!(reason.to_string()),
    }
    object
}

fn add_counterexample(object: &mut Value, counterexample: &Counterexample) {
    let actions = |steps: &[RunStep]| steps.iter().map(|step| json!(step.action)).collect::<Value>();
    if let Some(run) = &counterexample.run {
        object["run"] = actions(&run.steps);
        for (field, steps) in [("then", &run.then), ("loop", &run.repeats)] {
            if !steps.is_empty() {
                object[field] = actions(steps);
            }
        }
    }
    if let Some(account) = &counterexample.account {
        object["atoms"] = json!(account.atoms);
    }
    if let Some(model) = &counterexample.model {
        object["model"] = json!({
            "worlds": model.worlds,
            "root": 0,
            "atoms": model.atoms,
            "actions": model.actions,
            "beliefs": model.beliefs,
            "intentions": model.intentions,
        });
    }
}
