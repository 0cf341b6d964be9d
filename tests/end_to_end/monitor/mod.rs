//! Recorded conversations.

mod a2a;
mod groups;
mod jade;
mod mcp;
mod own;
#[cfg(unix)]
mod proxy;
mod random;
mod wire;

use std::io::Write;
use std::path::Path;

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
