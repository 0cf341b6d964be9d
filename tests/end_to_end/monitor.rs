//! Recorded conversations.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;

use anml_elaborate::{Options, Origin, read_theory};
use anml_syntax::Sources;
use anml_workbench::simulation::Simulation;
use fastrand::Rng;
use serde_json::{Value, json};

use crate::harness::{assert_has, assert_refused, feed, read_until, run, spawn};

fn statuses(objects: &[Value]) -> Vec<&str> {
    objects.iter().map(|object| object["status"].as_str().unwrap()).collect()
}

fn record(sender: &str, performative: &str, receiver: &str) -> String {
    json!({"sender": sender, "receiver": receiver, "performative": performative, "conversation": 1})
        .to_string()
        + "\n"
}

/// From words such as `m:cfp:a`.
fn judged(theory: &str, messages: &str) -> Value {
    let parts = messages.split(' ').map(|message| message.split(':').collect::<Vec<_>>());
    let log: String = parts.map(|part| record(part[0], part[1], part[2])).collect();
    feed(&["monitor", theory, "-", "--format", "json"], log).objects().remove(0)
}

#[test]
fn logs_that_jade_wrote() {
    let monitor = |theory: &str, log: &str| {
        run(&["monitor", theory, &format!("tests/cases/logs/{log}.acl"), "--format", "json"]).objects()
    };
    assert_eq!(statuses(&monitor("fipa-contract-net", "contract-net")), ["closed"]);
    assert_eq!(statuses(&monitor("fipa-request", "request")), ["closed"; 3]);
    let late = &monitor("fipa-contract-net", "contract-net-late-bid")[0];
    assert_eq!(json!([late["status"], late["expected"]]), json!(["open", ["I.reject-proposal(p2)"]]));
    assert!(late["roles"]["p2"].as_str().unwrap().starts_with("late@"));
}

#[test]
fn all_that_the_string_form_allows() {
    let log = "( Request :X-note (a (b \"c)\")) :CONTENT #9\"(é) :x \"\n :Sender (Agent-Identifier :NAME \"a b\" :resolvers
        (sequence (agent-identifier :name r))) :receiver (set (agent-identifier :name p) (agent-identifier :name q)) :conversation-id (c 1))
        (inform :sender p :receiver \"a b\" :content \"say \\\"(\\\"\n(refuse :sender p)\" :conversation-id (c 1))(refuse\u{a0}:sender q :receiver (set \"a b\") :conversation-id (c 1))";
    let utf16: Vec<u8> = format!("\u{feff}{log}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in
        [log.as_bytes().to_vec(), format!("\u{feff}{}", log.replace('\n', "\r\n")).into_bytes(), utf16]
    {
        let output = feed(&["monitor", "fipa-request", "--format", "json"], bytes);
        assert_eq!((output.status, statuses(&output.objects())), (0, vec!["closed"; 2]), "{output:?}");
    }
}

#[test]
fn a_record_that_cannot_be_read_costs_only_itself() {
    let whole = |id: u32| {
        format!(
            "(request :sender a :receiver b :conversation-id {id})\n(inform :sender b :receiver a :conversation-id {id})\n"
        )
    };
    for (bad, reason) in [
        ("(inform :sender a\n", "never closed"),
        ("(inform :content \"open)\n", "never closed"),
        ("(inform :receiver b)\n", "no sender"),
        ("{\"sender\": 1\n", "not JSON"),
        ("{}\n", "--field"),
        ("hello\n", "no message"),
        ("(inform :content #999\"x)\n", "shorter"),
    ] {
        let output =
            feed(&["monitor", "fipa-request", "--format", "json"], format!("{}{bad}{}", whole(1), whole(2)));
        assert_eq!((output.status, statuses(&output.objects())), (2, vec!["closed"; 2]), "{bad}: {output:?}");
        assert_has(&output.stderr, &["input:3:", reason]);
    }
}

#[test]
fn calls_are_gathered_and_strangers_are_not_let_in() {
    for (theory, messages, status, line) in [
        ("fipa-contract-net", "m:cfp:a a:refuse:m m:cfp:b b:propose:m", "open", json!(null)),
        ("fipa-contract-net", "m:cfp:a m:cfp:b c:propose:m", "violation", json!(3)),
        ("fipa-contract-net", "m:cfp:a m:cfp:b m:cfp:b", "violation", json!(3)),
        ("fipa-contract-net", "m:cfp:a a:propose:m m:accept-proposal:a m:cfp:b", "violation", json!(4)),
        ("two-phase-commit", "m:prepare:a m:prepare:b m:rollback:a a:ack:m", "open", json!(null)),
        (
            "fipa-brokering",
            "i:proxy:b b:agree:i b:request:x x:refuse:b b:request:y y:inform:b b:inform:i b:inform:i",
            "closed",
            json!(null),
        ),
    ] {
        let object = judged(theory, messages);
        assert_eq!((&object["status"], &object["line"]), (&json!(status), &line), "{messages}");
    }
}

#[test]
fn an_illegal_message_is_skipped_and_later_ones_are_judged() {
    let log = [
        record("a", "request", "b"),
        record("a", "agree", "b"),
        record("b", "yes", "a"),
        record("b", "refuse", "a"),
    ]
    .concat();
    let output = feed(&["monitor", "fipa-request", "--map", "yes=agree"], log);
    assert_eq!(output.status, 1);
    assert_has(&output.stdout, &["input:2: violation", "input:4: violation", "b → a: inform or failure"]);
    assert!(!output.stdout.contains("input:3"));
}

#[test]
fn a_violation_in_a_stream_is_reported_at_once() {
    let mut child = spawn(Path::new("."), &["monitor", "fipa-request"]);
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(b"(inform :sender a :receiver b)").unwrap();
    read_until(child.stdout.as_mut().unwrap(), "input:1: violation");
    drop(stdin);
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

/// The sender, the performative and the receivers of an action.
fn parts(action: &str) -> Option<(&str, &str, Vec<&str>)> {
    let (sender, rest) = action.split_once('.')?;
    let (performative, receivers) =
        rest.split_once('(').unwrap_or((rest, if sender == "I" { "P" } else { "I" }));
    Some((sender, performative, receivers.trim_matches(['{', '}', ')']).split(", ").collect()))
}

/// Whether some run makes just these messages, by trying every move of the prover's own simulation.
fn is_legal(
    walk: &mut Simulation<'_>,
    messages: &[String],
    silent: &[&str],
    seen: &mut BTreeSet<(usize, Vec<String>)>,
) -> bool {
    let Some((next, later)) = messages.split_first() else { return true };
    seen.insert((messages.len(), walk.states()))
        && walk.options().to_vec().into_iter().any(|move_id| {
            let rest = match walk.action(move_id) {
                action if action == *next => later,
                action if silent.contains(&&*action) => messages,
                _ => return false,
            };
            walk.take(&[move_id]);
            let found = is_legal(walk, rest, silent, seen);
            walk.undo(1);
            found
        })
}

#[test]
fn random_runs_pass_and_spoilt_ones_fail_at_the_right_message() {
    let mut rng = Rng::with_seed(7);
    let mut violations = 0;
    let mut protocols = 0;
    for entry in std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("theories")).unwrap() {
        let path = entry.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap_or_default();
        if !text.contains("\nrule ") && !text.contains("\nreply ") || text.contains("\nimport ") {
            continue;
        }
        protocols += 1;
        let theory = read_theory(
            &mut Sources::default(),
            &Origin::Text { name: path.display().to_string(), text: text.clone() },
            &Options::default(),
        )
        .unwrap();
        let silent: Vec<&str> = text
            .lines()
            .filter_map(|line| line.strip_prefix("silent "))
            .flat_map(|list| list.split(", "))
            .collect();
        let mut log = Vec::new();
        let mut wanted = Vec::new();
        for id in 0..60 {
            let mut walk = Simulation::start(&theory, crate::harness::default_limits()).unwrap().unwrap();
            let mut messages = Vec::new();
            while let Some(&move_id) = rng.choice(walk.options()).filter(|_| messages.len() < 14) {
                messages.extend(
                    Some(walk.take(&[move_id]).remove(0).action)
                        .filter(|action| !silent.contains(&&**action)),
                );
            }
            let is_closed = walk.is_closed();
            // One more message, between parties that are known by then.
            let known: BTreeSet<&str> = messages
                .iter()
                .filter_map(|action| parts(action))
                .flat_map(|(from, _, to)| to.into_iter().chain([from]))
                .collect();
            let is_fair = |action: &String| {
                !silent.contains(&&**action)
                    && parts(action).is_some_and(|(from, _, to)| {
                        to.len() == 1 && known.contains(from) && known.contains(to[0])
                    })
            };
            let extra = rng
                .choice(Vec::from_iter(walk.all_moves().map(|move_id| walk.action(move_id)).filter(is_fair)))
                .filter(|_| id % 2 == 1);
            let is_in_a_call = |extra: &String| {
                walk.all_moves().any(|move_id| {
                    walk.action(move_id).starts_with(&format!("{}({{", extra.split('(').next().unwrap()))
                })
            };
            let extra = extra.filter(|extra| !is_in_a_call(extra));
            let is_spoilt = extra.is_some()
                && !is_legal(
                    &mut Simulation::start(&theory, crate::harness::default_limits()).unwrap().unwrap(),
                    &[&messages[..], extra.as_slice()].concat(),
                    &silent,
                    &mut BTreeSet::new(),
                );
            for (sender, performative, receivers) in
                messages.iter().chain(&extra).filter_map(|action| parts(action))
            {
                let receivers = receivers.iter().map(|receiver| format!("x-{receiver}"));
                let receivers: Vec<Value> =
                    if rng.bool() { vec![receivers.collect()] } else { receivers.map(Value::from).collect() };
                log.extend(receivers.iter().map(|to| json!({"sender": format!("x-{sender}"), "receiver": to, "performative": performative, "conversation": id}).to_string()));
            }
            wanted.push((id, is_spoilt.then_some(log.len()), is_closed && extra.is_none()));
        }
        let objects =
            feed(&["monitor", path.to_str().unwrap(), "--format", "json"], log.join("\n")).objects();
        for (id, line, is_closed) in wanted {
            let Some(object) =
                objects.iter().find(|object| object["conversation"] == id.to_string().as_str())
            else {
                continue;
            };
            assert!(
                object["line"] == json!(line) && (!is_closed || object["status"] == "closed"),
                "{path:?}: {object}, wanted {line:?}"
            );
            violations += usize::from(line.is_some());
        }
    }
    assert!(protocols >= 17 && violations > 200, "{protocols} protocols, {violations} violations");
}

#[test]
fn a_performative_is_ignored_in_any_case_of_any_alphabet() {
    let log = r#"{"sender": "a", "receiver": "b", "performative": "Ärger", "conversation": "1"}"#;
    assert_eq!(feed(&["monitor", "fipa-request", "--ignore", "ärger"], log).stdout, "0 conversations\n");
}

#[test]
fn ids_too_long_for_a_number_are_not_taken_for_one() {
    let record = |id| {
        format!(r#"{{"sender": "a", "receiver": "b", "performative": "request", "conversation": {id}}}"#)
    };
    let output = feed(&["monitor", "fipa-request"], record("123456789012345678901234567891"));
    assert_refused(&output, &["write it as a string"]);
    assert_has(
        &feed(&["monitor", "fipa-request"], record("18446744073709551615")).stdout,
        &["18446744073709551615"],
    );
}
