//! Follows the refutation that anml reports through the interpreter's graph.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use serde_json::Value;

use super::claims::{Judge, ends};
use super::interpreter::{self, Graph};
use super::linear::{Step, is_about_a_run};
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
    require_states(judge, first.clone(), report)?;
    let mut reached = require(follow(graph, first, &report["run"]), "`run` is impossible")?;
    let truths = judge.truths(claim);
    reached.retain(|&at| !truths[at]);
    let failing = require(reached, "the claim holds after `run`")?;
    require_denial(judge, claim, &failing, report)?;
    let mut entries = require(follow(graph, failing, &report["then"]), "`then` cannot follow")?;
    // `done` is left out, as the graph also remembers the actions that other claims ask about.
    let place = |at: usize| (&graph.states[at].values, &graph.states[at].due, &graph.states[at].channels);
    entries.retain(|&entry| {
        follow(graph, States::from([entry]), &report["loop"]).iter().any(|&end| place(end) == place(entry))
    });
    require(entries, "`loop` does not return").map(drop)
}

/// Whether a formula speaks of one run, and of no other.
fn is_linear(formula: &Expr) -> bool {
    let (head, operands) = formula.parts();
    !["[]", "<>", "K", "every-run", "some-run", "can-close"].contains(&head) && operands.iter().all(is_linear)
}

/// A claim about one run must fail of the run that is printed, and that must be fair. Without a loop the run ends, or
/// nothing that may follow can help.
fn require_denial(judge: &Judge, claim: &Expr, failing: &States, report: &Value) -> Result<(), &'static str> {
    let has_loop = report["loop"].is_array();
    let claim = if has_loop && *claim == Expr::name("terminates") { &ends() } else { claim };
    if !is_about_a_run(claim) || !is_linear(claim) {
        return Ok(());
    }
    let (then, all) = (strings(&report["then"]), judge.all_steps());
    let word = [then.clone(), strings(&report["loop"])].concat();
    // A step of the system, at a place in the word. Past the word, the run has ended or is free.
    let admitted = |formula: &Expr, is_free: bool, first: usize| {
        let fits = |place: usize, at: usize| match word.get(place) {
            Some(&wanted) => all[at].action.is_some_and(|action| action.to_string() == wanted),
            None => is_free || all[at].action.is_none(),
        };
        let starts = (0..all.len()).filter(|&at| all[at].state == first && fits(0, at));
        let mut found: IndexSet<(usize, usize)> = starts.map(|at| (0, at)).collect();
        let (count, mut steps) = (found.len(), Vec::new());
        while let Some(&(place, at)) = found.get_index(steps.len()) {
            let place =
                if has_loop && place + 1 == word.len() { then.len() } else { word.len().min(place + 1) };
            let next = all[at].next.iter().filter(|&&next| fits(place, next));
            steps.push(Step {
                next: next.map(|&next| found.insert_full((place, next)).0).collect(),
                ..all[at]
            });
        }
        judge.admit(steps, formula)[..count].contains(&true)
    };
    // An action that leads to several states stands for several runs, of which only one need fail.
    let is_repeated = |steps: &Vec<interpreter::Step>| {
        steps
            .iter()
            .any(|one| steps.iter().any(|other| one.action == other.action && one.target != other.target))
    };
    let is_ambiguous = judge.graph.steps.iter().any(is_repeated);
    let denial = |part: &Expr| Expr::apply("!", [part.clone()]);
    let is_denied = |part: &Expr, first: usize| {
        admitted(&denial(part), false, first)
            || !has_loop
                && admitted(&denial(part), true, first)
                && (is_ambiguous || !admitted(part, true, first))
    };
    let is_shown =
        failing.iter().any(|&first| claim.split("&").into_iter().any(|part| is_denied(part, first)));
    if is_shown { Ok(()) } else { Err("no fair run that is as printed denies the claim") }
}

/// `states` must have an entry for each move, with the basic states that hold after it on some way.
fn require_states(judge: &Judge, first: States, report: &Value) -> Result<(), &'static str> {
    let actions = ["run", "then", "loop"].into_iter().flat_map(|part| strings(&report[part]));
    let listed = report["states"].as_array().filter(|all| all.len() == actions.clone().count());
    let mut reached = first;
    for (action, names) in actions.zip(listed.ok_or("`states` has not one entry for each move")?) {
        let names = strings(names);
        let is_listed = |(name, value): (&Expr, &Expr)| match value {
            _ if judge.system.atoms.contains(name) => true,
            Truth(holds) => names.contains(&&*name.to_string()) == *holds,
            _ => names.contains(&&*format!("{name} = {value}")),
        };
        reached = follow(judge.graph, reached, &Value::from([action]));
        reached.retain(|&at| judge.graph.states[at].values.iter().all(is_listed));
    }
    if reached.is_empty() { Err("`states` is not what holds") } else { Ok(()) }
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
