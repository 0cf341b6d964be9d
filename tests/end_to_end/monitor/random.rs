//! Random runs of the standard protocols, whole or spoilt, against a naive search of the prover's own simulation.

use std::collections::BTreeSet;
use std::path::Path;

use anml_elaborate::{Options, Origin, Theory, read_theory};
use anml_syntax::Sources;
use anml_workbench::monitor::Wire;
use anml_workbench::simulation::Simulation;
use fastrand::Rng;
use serde_json::{Value, json};

use crate::harness::{default_limits, feed};

struct Parts<'a> {
    sender: &'a str,
    performative: &'a str,
    receivers: Vec<&'a str>,
    arguments: Vec<&'a str>,
}

fn parts(action: &str) -> Option<Parts<'_>> {
    let (sender, rest) = action.split_once('.')?;
    let (performative, rest) = rest.split_once('(').unwrap_or((rest, if sender == "I" { "P" } else { "I" }));
    let rest = rest.trim_end_matches(')');
    let (receivers, arguments) = rest
        .strip_prefix('{')
        .map_or(rest.split_once(',').unwrap_or((rest, "")), |it| it.split_once('}').unwrap());
    let arguments = arguments.split(',').map(str::trim).filter(|it| !it.is_empty()).collect();
    Some(Parts { sender, performative, receivers: receivers.split(", ").collect(), arguments })
}

fn start(theory: &Theory) -> Simulation<'_> {
    Simulation::start(theory, default_limits()).unwrap().unwrap()
}

/// Whether some run makes just these messages.
fn is_legal(
    walk: &mut Simulation<'_>,
    messages: &[String],
    is_silent: &dyn Fn(&str) -> bool,
    seen: &mut BTreeSet<(usize, String)>,
) -> bool {
    let Some((next, later)) = messages.split_first() else { return true };
    seen.insert((messages.len(), format!("{:?}{:?}", walk.states(), walk.channels())))
        && walk.options().to_vec().into_iter().any(|move_id| {
            let rest = match walk.action(move_id) {
                action if action == *next => later,
                action if is_silent(&action) => messages,
                _ => return false,
            };
            walk.take(&[move_id]);
            let found = is_legal(walk, rest, is_silent, seen);
            walk.undo(1);
            found
        })
}

/// Picks one more message, between parties that are known by then.
fn extra_message(
    rng: &mut Rng,
    walk: &Simulation<'_>,
    messages: &[String],
    is_silent: &dyn Fn(&str) -> bool,
) -> Option<String> {
    let said = messages.iter().filter_map(|action| parts(action));
    let known: BTreeSet<&str> = said.flat_map(|it| it.receivers.into_iter().chain([it.sender])).collect();
    let actions: Vec<String> = walk.all_moves().map(|move_id| walk.action(move_id)).collect();
    let is_in_a_call = |action: &str| {
        actions.iter().any(|it| it.starts_with(&format!("{}({{", action.split('(').next().unwrap())))
    };
    let is_fair = |action: &&String| {
        let is_known = |it: Parts<'_>| {
            it.receivers.len() == 1 && known.contains(it.sender) && known.contains(it.receivers[0])
        };
        !is_silent(action) && !is_in_a_call(action) && parts(action).is_some_and(is_known)
    };
    rng.choice(Vec::from_iter(actions.iter().filter(is_fair))).cloned()
}

fn records(
    rng: &mut Rng,
    id: usize,
    Parts { sender, performative, receivers, arguments }: Parts<'_>,
) -> Vec<String> {
    let receivers = receivers.iter().map(|receiver| format!("x-{receiver}"));
    let receivers: Vec<Value> =
        if rng.bool() { vec![receivers.collect()] } else { receivers.map(Value::from).collect() };
    let record = |to: &Value| json!({"sender": format!("x-{sender}"), "receiver": to, "performative": performative, "arguments": arguments, "conversation": id});
    receivers.iter().map(|to| record(to).to_string()).collect()
}

#[test]
fn random_runs_pass_and_spoilt_ones_fail_at_the_right_message() {
    let mut rng = Rng::with_seed(7);
    let (mut protocols, mut networks, mut violations) = (0, 0, 0);
    let folder = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("theories")).unwrap();
    for path in BTreeSet::from_iter(folder.map(|entry| entry.unwrap().path())) {
        let text = std::fs::read_to_string(&path).unwrap_or_default();
        if !text.contains("\nrule ") && !text.contains("\nreply ") || text.contains("\nimport ") {
            continue;
        }
        let origin = Origin::Text { name: path.display().to_string(), text: text.clone() };
        let theory = read_theory(&mut Sources::default(), &origin, &Options::default()).unwrap();
        if Wire::of(&theory).is_some() {
            continue;
        }
        let declared =
            text.lines().filter_map(|line| line.strip_prefix("silent ")).flat_map(|list| list.split(", "));
        let silent: Vec<&str> = declared.chain(["receive", "lose", "duplicate"]).collect();
        let is_silent = |action: &str| {
            silent.contains(&action) || parts(action).is_some_and(|it| silent.contains(&it.performative))
        };
        let (mut log, mut wanted) = (Vec::new(), Vec::new());
        for id in 0..if theory.has_network() { 16 } else { 60 } {
            let (mut walk, mut messages) = (start(&theory), Vec::new());
            for _ in 0..if theory.has_network() { 24 } else { 14 } {
                let Some(&move_id) = rng.choice(walk.options()) else { break };
                messages
                    .extend(Some(walk.take(&[move_id]).remove(0).action).filter(|action| !is_silent(action)));
            }
            let extra = extra_message(&mut rng, &walk, &messages, &is_silent).filter(|_| id % 2 == 1);
            let is_closed = walk.is_closed() && extra.is_none();
            messages.extend(extra.clone());
            let is_spoilt = extra.is_some()
                && !is_legal(&mut start(&theory), &messages, &is_silent, &mut BTreeSet::new());
            log.extend(
                messages.iter().filter_map(|action| parts(action)).flat_map(|it| records(&mut rng, id, it)),
            );
            wanted.extend(messages.iter().any(|it| parts(it).is_some()).then_some((
                id,
                is_spoilt.then_some(log.len()),
                is_closed,
            )));
        }
        let objects =
            feed(&["monitor", path.to_str().unwrap(), "--format", "json"], log.join("\n")).objects();
        for (id, line, is_closed) in wanted {
            let object =
                objects.iter().find(|object| object["conversation"] == id.to_string().as_str()).unwrap();
            let is_right = object["line"] == json!(line)
                && object["status"] != "unknown"
                && (!is_closed || object["status"] == "closed");
            assert!(
                is_right,
                "{path:?}: {object}, wanted {line:?}\n{}",
                Vec::from_iter(log.iter().filter(|it| it.ends_with(&format!(":{id}}}"))).cloned()).join("\n")
            );
            violations += usize::from(line.is_some());
        }
        protocols += 1;
        networks += usize::from(theory.has_network());
    }
    assert!(protocols >= 25 && networks >= 8 && violations > 200, "{protocols}, {networks}, {violations}");
}
