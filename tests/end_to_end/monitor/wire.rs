//! MCP and A2A traffic: the recordings, the forms of a log, and what all wire rules share.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::harness::{Output, assert_has, assert_refused, feed, run, run_with};

fn logs(folder: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/logs").join(folder)
}

fn recording(name: &str) -> String {
    fs::read_to_string(logs("wire").join(name)).unwrap()
}

/// The line, the rule and the earlier line of each violation.
pub(super) type Found = (u64, String, Option<u64>);

pub(super) fn violations(theory: &str, log: impl AsRef<[u8]>) -> (Vec<Found>, Output) {
    let output = run_with(&[("log", log)], &["monitor", theory, "log", "--format", "json"]);
    let objects = output.objects();
    let all = objects.iter().flat_map(|object| object["violations"].as_array().unwrap());
    let found = |it: &Value| {
        (it["line"].as_u64().unwrap(), it["rule"].as_str().unwrap().to_owned(), it["conflicts_with"].as_u64())
    };
    let mut found: Vec<Found> = all.map(found).collect();
    found.sort();
    (found, output)
}

/// A message, and whether the client sends it.
pub(super) type Sent = (bool, Value);

/// Checks that a log has just this violation, or none, whether or not its lines say their direction. An earlier line of 0 is none.
#[track_caller]
pub(super) fn assert_judged(theory: &str, messages: &[Sent], wanted: Option<(u64, &str, u64)>) {
    let wanted = Vec::from_iter(
        wanted.map(|(line, rule, earlier)| (line, rule.to_owned(), Some(earlier).filter(|&it| it > 0))),
    );
    for names in [None, Some(["client", "server"]), Some(["zed", "10.0.0.1"])] {
        let (found, output) = violations(theory, written(messages, names));
        assert_eq!(found, wanted, "{}{output:?}", written(messages, names));
        assert_ne!(output.status, 2, "{output:?}");
    }
}

pub(super) fn written(messages: &[Sent], names: Option<[&str; 2]>) -> String {
    let line = |(is_clients, message): &Sent| match names {
        Some(names) => {
            json!({"from": names[usize::from(!is_clients)], "to": names[usize::from(*is_clients)], "message": message})
        }
        None => message.clone(),
    };
    messages.iter().map(|sent| format!("{}\n", line(sent))).collect()
}

pub(super) fn request(id: impl Into<Value>, method: &str, params: Value) -> Sent {
    (true, json!({"jsonrpc": "2.0", "id": id.into(), "method": method, "params": params}))
}

pub(super) fn result(id: impl Into<Value>, result: Value) -> Sent {
    (false, json!({"jsonrpc": "2.0", "id": id.into(), "result": result}))
}

pub(super) fn error(id: impl Into<Value>, code: i32) -> Sent {
    (false, json!({"jsonrpc": "2.0", "id": id.into(), "error": {"code": code, "message": "no"}}))
}

pub(super) fn back((is_clients, message): Sent) -> Sent {
    (!is_clients, message)
}

#[test]
fn the_recordings_come_out_as_listed() {
    let mut rows = csv::Reader::from_path(logs("wire").join("expected.csv")).unwrap();
    for row in rows.records().map(Result::unwrap) {
        let (found, output) = violations(&row[1], recording(&row[0]));
        let lines: Vec<String> = found.iter().map(|it| it.0.to_string()).collect();
        assert_eq!(
            (lines.join(" "), output.status),
            (row[2].to_owned(), i32::from(!row[2].is_empty())),
            "{}",
            &row[0]
        );
    }
}

#[test]
fn what_the_official_sdks_wrote_is_legal_with_and_without_directions() {
    let files = fs::read_dir(logs("sdks")).unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<PathBuf> = files.filter(|path| path.extension().unwrap() != "md").collect();
    assert!(files.len() >= 14);
    for path in files {
        let (name, text) = (path.file_name().unwrap().to_str().unwrap(), fs::read_to_string(&path).unwrap());
        let bare = |line: &str| {
            serde_json::from_str::<Value>(line).ok().and_then(|it| it.get("message").map(Value::to_string))
        };
        let merged: String = text.lines().map(|line| bare(line).unwrap_or(line.to_owned()) + "\n").collect();
        for log in [text, merged] {
            let output = feed(&["monitor", &name[..3], "--quiet"], log);
            assert_eq!(output.status, 0, "{name}: {output:?}");
        }
    }
}

#[test]
fn every_form_of_a_log_gives_the_same_report() {
    let clean = recording("mcp-2025-11-25.jsonl");
    let lines: Vec<&str> = clean.lines().collect();
    let each =
        |form: &dyn Fn(&str) -> String| lines.iter().map(|line| form(line)).collect::<String>().into_bytes();
    let pretty =
        |line: &str| serde_json::to_string_pretty(&serde_json::from_str::<Value>(line).unwrap()).unwrap();
    let wanted = feed(&["monitor", "mcp"], &clean).stdout;
    for log in [
        each(&|line| format!("data: {line}\n\n")),
        each(&|line| format!("data:{line}\n")),
        each(&|line| format!("event: ping\ndata: {line}\n\nx-note: alone\n\n")),
        each(&|line| {
            format!(
                ": ping\r\n\r\nid: 1\rdata:\r\rx-trace: 7\nevent: message\nretry: 5\ndata: {line}\ndata\n\n"
            )
        }),
        each(&|line| {
            format!(
                "event: endpoint\ndata: /messages\n\ndata: {}\r\n\r\n",
                pretty(line).replace('\n', "\r\ndata: ")
            )
        }),
        each(&|line| format!("\u{feff}  {line} \r\n\r\n")),
        format!("[{}]\n[{}]", lines[..4].join(","), lines[4..].join(" , ")).into_bytes(),
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        clean
            .replace(r#""done""#, r#"[NaN, -Infinity, "\ud83d", "\udc00\ud83d\ude00 NaN \\ud83d"]"#)
            .into_bytes(),
        clean.replace(r#""done""#, &("[".repeat(100_000) + &"]".repeat(100_000))).into_bytes(),
    ] {
        let output = feed(&["monitor", "mcp"], &log);
        assert_eq!((output.status, &output.stdout), (0, &wanted), "{output:?}");
    }
}

#[test]
fn an_event_is_blamed_at_its_first_line_of_data() {
    let log = recording("mcp-wrong-id.jsonl").replace(
        "{\"jsonrpc\":\"2.0\",\"id\":0,\"result\":{\"tools",
        "event: message\r\ndata: {\r\ndata: \"id\":0,\"result\":{\"tools",
    );
    assert_eq!(violations("mcp", log).0, [(6, "one-response".to_owned(), Some(2))]);
}

#[test]
fn what_is_no_message_is_refused_and_the_rest_is_judged() {
    let clean = recording("mcp-2025-11-25.jsonl");
    for (bad, reason) in [
        (&b"Server started"[..], "no JSON-RPC"),
        (b"Error: no such tool", "no JSON-RPC"),
        (b"{\"level\": \"info\"}", "no JSON-RPC"),
        (b"[]", "no JSON-RPC"),
        (b"{\"jsonrpc\": \"2.0\", ", "not JSON"),
        (b"data: {\"jsonrpc\"", "not JSON"),
        (b"{\"id\": \"M\xfcller\", \"method\": \"ping\"}", "0xFC"),
        (b"{\"id\": 123456789012345678901234567890, \"method\": \"ping\"}", "as a string"),
    ] {
        let output = feed(&["monitor", "mcp"], [bad, b"\n", clean.as_bytes()].concat());
        assert_refused(&output, &["input:1:", reason]);
        assert_has(&output.stdout, &["6 closed; 1 record could not be read"]);
    }
}

#[test]
fn a_log_with_nothing_to_judge_is_refused() {
    for (theory, log) in
        [("mcp", ""), ("a2a", ": ping\n\n"), ("mcp", r#"{"jsonrpc":"2.0","method":"notifications/message"}"#)]
    {
        assert_refused(&feed(&["monitor", theory], log), &["no message to check"]);
    }
    let mcp: String =
        recording("mcp-2026-07-28.jsonl").lines().take(4).map(|line| format!("{line}\n")).collect();
    assert_refused(&feed(&["monitor", "a2a"], &mcp), &["anml monitor mcp"]);
    assert_refused(&feed(&["monitor", "mcp-task"], &mcp), &["is JSON-RPC", "`mcp`"]);
    assert_refused(&feed(&["monitor", "mcp", "--map", "a=b"], &mcp), &["do not apply"]);
}

#[test]
fn a_changed_theory_changes_the_verdict() {
    let (theory, log) = (run(&["show", "mcp"]).stdout, recording("mcp-two-results.jsonl"));
    let judge = |theory: String| {
        run_with(&[("mine.anml", theory), ("log", log.clone())], &["monitor", "mine.anml", "log"])
    };
    assert_has(
        &judge(theory.clone()).stdout,
        &["log:10:", "`one-response` (mine.anml:", "basic/index, Responses", "with line 9"],
    );
    assert_eq!(
        judge(theory.replace("request-awaited <-> [a.answer", "request-made <-> [a.answer")).status,
        0
    );
    let stricter =
        "import mcp\n# We never cancel.\n# See our handbook.\ninvariant no-cancel: !request-cancelled";
    assert_has(
        &judge(stricter.to_owned()).stdout,
        &["log:16:", "`no-cancel` (mine.anml:4)", "We never cancel.", "our handbook"],
    );
    let unclear = "import mcp rule true <-> [C.cancel] request-acknowledged";
    assert_refused(&judge(unclear.to_owned()), &["log:16:", "two rules give `C.cancel`"]);
}

#[test]
fn a_conversation_that_has_left_the_memory_is_still_judged() {
    let mut messages = super::mcp::handshake();
    for id in 1..20_000 {
        messages.extend([request(id, "tools/list", json!({})), result(id, json!({}))]);
    }
    messages.extend([result(2, json!({})), request(3, "tools/list", json!({}))]);
    let (found, output) = violations("mcp", written(&messages, None));
    assert_eq!(
        found,
        [(40_002, "one-response".to_owned(), Some(7)), (40_003, "fresh-id".to_owned(), Some(8))]
    );
    let ids: Vec<Value> = output.objects().iter().map(|object| object["conversation"].clone()).collect();
    assert_eq!(ids, Vec::from_iter((0..20_000).map(|id| json!(format!("client:{id}")))));
}

#[test]
fn sessions_are_kept_apart_by_their_names() {
    let messages =
        [super::mcp::handshake(), vec![request(1, "tools/list", json!({})), result(1, json!({}))]].concat();
    let [one, other] = [["ann", "hub"], ["bob", "hub"]].map(|names| written(&messages, Some(names)));
    let mixed: String =
        one.lines().zip(other.lines()).map(|(one, other)| format!("{one}\n{other}\n")).collect();
    assert_has(
        &feed(&["monitor", "mcp"], mixed).stdout,
        &["of session ann, hub", "4 conversations: 4 closed"],
    );
}

#[test]
fn traffic_is_drawn_with_its_violation() {
    let output =
        run(&["draw", "mcp", "--log", "tests/cases/logs/wire/mcp-wrong-id.jsonl", "--format", "mermaid"]);
    assert_has(&output.stdout, &["tools/list", "Violation at line 5", "one-response", "ends open"]);
}
