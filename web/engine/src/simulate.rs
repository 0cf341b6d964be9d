//! A simulation. The page keeps the moves, and they are made again for each request, so they outlast edits and Stop.

use anml_elaborate::{Options, Theory};
use anml_prover::{Counterexample, RunStep};
use anml_workbench::diagram::{MAX_NODES, TooLarge, walked_run};
use anml_workbench::drawing::Picture;
use anml_workbench::refusal::Refusal;
use anml_workbench::report::counterexample::changes;
use anml_workbench::selection::Selected;
use anml_workbench::simulation::{Simulation, not_a_run, outlook, remarks, start_simulation};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::pictures::picture_or_reason;
use crate::workspace::Workspace;

/// The page lists no more of the possible moves.
const MAX_OPTIONS: usize = 500;

/// A move, by what a user sees of it.
#[derive(Clone, PartialEq, Eq, Deserialize, Serialize)]
pub struct Pick {
    action: String,
    changes: String,
}

impl Pick {
    fn of(step: &RunStep) -> Self {
        Self { action: step.action.clone(), changes: changes(step) }
    }
}

/// With a `claim`, the moves are those of its counterexample.
pub fn simulate(workspace: &Workspace, picks: &[Pick], claim: Option<&str>) -> Result<Value, Refusal> {
    let theory: Theory =
        workspace.read(&Options { keeps_notation: true, ..workspace.options().without_claims() })?.theory;
    let mut simulation: Simulation<'_> = start_simulation(&theory, workspace.limits)?;
    let picks: Vec<Pick> =
        claim.map_or_else(|| Ok(picks.to_vec()), |claim| failing_picks(workspace, claim))?;
    let taken: Vec<RunStep> = picks.iter().map_while(|pick| take(&mut simulation, pick)).collect();
    let offered: Vec<u32> = simulation.options().to_vec();
    let options: Vec<Pick> =
        offered.iter().take(MAX_OPTIONS).map(|&it| Pick::of(&simulation.preview(it))).collect();
    let mut remarks: Vec<String> = remarks(&mut simulation);
    remarks.extend(
        (offered.len() > MAX_OPTIONS)
            .then(|| format!("Only {MAX_OPTIONS} of {} moves are listed.", offered.len())),
    );
    remarks.extend(picks.get(taken.len()).map(|Pick { action, .. }| {
        format!("`{action}` is not possible here in the theory as it stands, so the run stops before it.")
    }));
    let picture = || match taken.len() {
        ..=MAX_NODES => Ok(Picture::Sequence(walked_run(&theory, &taken))),
        _ => Err(TooLarge::Graph.into()),
    };
    let has_moved: bool = taken.iter().any(|step| step.program.is_some());
    Ok(json!({
        "taken": Vec::from_iter(taken.iter().map(Pick::of)),
        "states": simulation.states(),
        "channels": Vec::from_iter(simulation.channels().into_iter().map(|(name, messages)| json!({"name": name, "messages": messages}))),
        "outlook": outlook(&mut simulation),
        "isDeadlock": offered.is_empty() && !simulation.is_closed(),
        "remarks": remarks,
        "options": options,
        "picture": has_moved.then(|| picture_or_reason(&workspace.title(), picture())),
    }))
}

/// After an edit the same action may make other changes.
fn take(simulation: &mut Simulation<'_>, pick: &Pick) -> Option<RunStep> {
    simulation.look_for_start(&pick.action).ok()?;
    let named: Vec<u32> =
        simulation.options().iter().copied().filter(|&it| simulation.action(it) == pick.action).collect();
    let same: Option<&u32> = named.iter().find(|&&it| Pick::of(&simulation.preview(it)) == *pick);
    simulation.take(&[*same.or(named.first())?]).pop()
}

fn failing_picks(workspace: &Workspace, claim: &str) -> Result<Vec<Pick>, Refusal> {
    let selected: Selected = workspace.read_claim(claim)?.at_failing_size(workspace.limits);
    let found: Box<Counterexample> = selected.failing_run(workspace.limits)?;
    let mut simulation: Simulation<'_> = start_simulation(&selected.theory, workspace.limits)?;
    let route: Vec<u32> = simulation.route(&found).ok_or_else(not_a_run)?.concat();
    Ok(simulation.take(&route).iter().map(Pick::of).collect())
}
