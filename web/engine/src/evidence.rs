//! What a verdict rests on: a proof as numbered steps, or a refutation as pictures with a caption for each step.

use anml_prover::{Counterexample, Countermodel, Run, RunStep};
use anml_workbench::drawing::{Kind, counterexample_picture};
use anml_workbench::phrases::listed;
use anml_workbench::refusal::Refusal;
use anml_workbench::report::counterexample::{changes, world_lines};
use anml_workbench::report::proof;
use anml_workbench::selection::Selected;
use anml_workbench::status::Assessor;
use serde_json::{Value, json};

use crate::pictures::picture_or_reason;
use crate::workspace::Workspace;

/// A longer run, or a larger model, is not stepped through.
const MAX_STOPS: usize = 1000;

pub fn why(workspace: &Workspace, claim: &str) -> Result<Value, Refusal> {
    let Selected { theory, claim } = workspace.read_claim(claim)?;
    let mut assessment = Assessor::new(&theory, workspace.limits).check(&claim);
    let steps = proof::explain(&theory, &mut assessment, workspace.limits);
    Ok(json!(proof::lines(&assessment, steps.as_ref())))
}

pub fn explain(workspace: &Workspace, claim: &str) -> Result<Value, Refusal> {
    let selected: Selected = workspace.read_claim(claim)?.at_failing_size(workspace.limits);
    let found: Box<Counterexample> = selected.counterexample(workspace.limits)?;
    let exhibit = |kind: Kind, stops: Vec<Value>| {
        let picture = counterexample_picture(&selected.theory, &found, Some(kind), workspace.flags.unfold);
        json!({"picture": picture_or_reason(&format!("{}: {claim}", workspace.title()), picture), "stops": stops})
    };
    Ok(json!({
        "run": found.run.as_ref().map(|run| exhibit(Kind::Sequence, steps(run))),
        "model": found.model.as_ref().map(|model| exhibit(Kind::States, worlds(model))),
        "canSimulate": found.run.is_some() && found.account.as_ref().is_none_or(|account| !account.is_of_trial),
    }))
}

fn steps(run: &Run) -> Vec<Value> {
    let all: Vec<&RunStep> = run.steps.iter().chain(&run.then).chain(&run.repeats).collect();
    let stop = |(at, step): (usize, &&RunStep)| {
        let holding: Option<&Vec<String>> =
            run.states.as_ref().and_then(|states| states.get(at)).filter(|it| !it.is_empty());
        let lines = [
            Some(changes(step)).filter(|it| !it.is_empty()),
            holding.map(|states| format!("After it: {}", listed(states))),
            (at + run.repeats.len() >= all.len())
                .then(|| "It is part of a loop that goes on for ever.".to_owned()),
        ];
        json!({"heading": step.action, "source": step.source, "lines": Vec::from_iter(lines.into_iter().flatten())})
    };
    if all.len() > MAX_STOPS { Vec::new() } else { all.iter().enumerate().map(stop).collect() }
}

fn worlds(model: &Countermodel) -> Vec<Value> {
    let stop = |world: u32| json!({"heading": format!("World {world}"), "source": "", "lines": world_lines(model, world)});
    if model.worlds > MAX_STOPS { Vec::new() } else { (0..model.worlds as u32).map(stop).collect() }
}
