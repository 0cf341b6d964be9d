//! Follows the refutation that anml reports through the interpreter's graph.

use std::collections::BTreeSet;

use serde_json::Value;

use super::claims::Judge;
use super::interpreter::Graph;
use super::system::Expr::{self, Truth};

/// An action may lead to several states, so a replay keeps all that it could be in.
type States = BTreeSet<usize>;

pub fn replay(judge: &Judge, claim: &Expr, report: &Value) -> Result<(), &'static str> {
    let Judge { system, graph } = judge;
    let require = |states: States, fault| if states.is_empty() { Err(fault) } else { Ok(states) };
    if !report["run"].is_array() {
        return Err("there is no `run`");
    }
    let atoms = strings(&report["atoms"]);
    let has_the_atoms = |&at: &usize| {
        let values = &graph.states[at].values;
        system.atoms.iter().all(|atom| values[atom] == Truth(atoms.contains(&atom.parts().0)))
    };
    let first =
        require((0..graph.first_count).filter(has_the_atoms).collect(), "no first state has `atoms`")?;
    let mut reached = require(follow(graph, first, &report["run"]), "`run` is impossible")?;
    let truths = judge.truths(claim);
    reached.retain(|&at| !truths[at]);
    let failing = require(reached, "the claim holds after `run`")?;
    let mut entries = require(follow(graph, failing, &report["then"]), "`then` cannot follow")?;
    // `done` is left out, as the graph also remembers the actions that other claims ask about.
    let place = |at: usize| (&graph.states[at].values, &graph.states[at].due);
    entries.retain(|&entry| {
        follow(graph, States::from([entry]), &report["loop"]).iter().any(|&end| place(end) == place(entry))
    });
    require(entries, "`loop` does not return").map(drop)
}

fn follow(graph: &Graph, from: States, actions: &Value) -> States {
    strings(actions).into_iter().fold(from, |states, action| {
        let steps = states.into_iter().flat_map(|at| &graph.steps[at]);
        steps.filter(|step| step.action.to_string() == action).map(|step| step.target).collect()
    })
}

fn strings(list: &Value) -> Vec<&str> {
    list.as_array().into_iter().flatten().map(|item| item.as_str().unwrap()).collect()
}
