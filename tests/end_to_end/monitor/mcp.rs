//! Each rule of MCP, beside the legal traffic that is nearest to breaking it.

use serde_json::{Value, json};

use super::wire::{Sent, assert_judged, back, error, request, result, violations, written};
use crate::harness::feed;

fn notice(method: &str, params: Value) -> Sent {
    (false, json!({"jsonrpc": "2.0", "method": format!("notifications/{method}"), "params": params}))
}

pub(super) fn handshake() -> Vec<Sent> {
    let tasks = json!({"list": {}, "cancel": {}, "requests": {"tools": {"call": {}}}});
    vec![
        request(0, "initialize", json!({"capabilities": {"elicitation": {}}})),
        result(
            0,
            json!({"protocolVersion": "2025-11-25", "capabilities": {"tools": {}, "resources": {}, "tasks": tasks}}),
        ),
        back(notice("initialized", json!({}))),
    ]
}

/// The lines of `messages` start at 4.
#[track_caller]
fn in_session(messages: &[Sent], wanted: Option<(u64, &str, u64)>) {
    assert_judged("mcp", &[&handshake(), messages].concat(), wanted);
}

fn call(id: impl Into<Value>) -> Sent {
    request(id, "tools/call", json!({"name": "t", "_meta": {"progressToken": "p"}}))
}

fn done(id: impl Into<Value>) -> Sent {
    result(id, json!({"content": []}))
}

fn progress(value: f64) -> Sent {
    notice("progress", json!({"progressToken": "p", "progress": value}))
}

fn cancel(id: u32) -> Sent {
    back(notice("cancelled", json!({"requestId": id})))
}

fn list(id: impl Into<Value>) -> Sent {
    request(id, "tools/list", json!({}))
}

#[test]
fn ids() {
    in_session(&[list(7), list("7"), done("7"), done(7.0)], None);
    in_session(&[list(7), done("7")], Some((5, "one-response", 0)));
    in_session(&[list(7), done(7), list(7), done(7)], Some((6, "fresh-id", 4)));
    in_session(&[list(7), done(7), error(7, -32603)], Some((6, "one-response", 5)));
    in_session(&[list(1.5), done(1.5)], Some((4, "valid-id", 0)));
    in_session(&[list(Value::Null), error(Value::Null, -32600)], Some((4, "valid-id", 0)));
    in_session(&[error(Value::Null, -32700)], None);
    in_session(&[done(Value::Null)], Some((4, "one-response", 0)));
    in_session(
        &[list(1), (false, json!({"id": 1, "result": {}, "error": {"code": 1}}))],
        Some((5, "one-response", 4)),
    );
    in_session(&[list(1), (false, json!({"id": 1, "result": {}, "error": null}))], None);
}

#[test]
fn the_handshake() {
    let [initialize, accept, confirm] = handshake().try_into().unwrap();
    let judged = |messages: &[&Sent], wanted| {
        assert_judged("mcp", &Vec::from_iter(messages.iter().copied().cloned()), wanted)
    };
    judged(&[&list(1), &done(1), &list(2), &done(2)], Some((1, "initialize-first", 0)));
    judged(&[&initialize, &confirm, &accept], Some((2, "handshake-in-order", 0)));
    judged(&[&request(9, "ping", json!({})), &initialize, &list(1), &accept, &list(2), &confirm], None);
    judged(
        &[&stateless(0, "server/discover", json!({})), &error(0, -32601), &initialize, &accept, &confirm],
        None,
    );
    judged(&[&request(5, "initialize", json!({})), &error(5, -32602), &initialize, &accept, &confirm], None);
    judged(&[&initialize, &cancel(0)], Some((2, "cancel-spares", 1)));
    in_session(&[request(1, "initialize", json!({})), done(1)], Some((4, "one-handshake", 3)));
    assert_eq!(feed(&["monitor", "mcp"], written(&[initialize, accept], None)).status, 0);
}

#[test]
fn capabilities() {
    let ask = |method: &str| back(request(1, method, json!({})));
    in_session(&[ask("elicitation/create"), request(1, "resources/list", json!({}))], None);
    in_session(&[ask("sampling/createMessage")], Some((4, "negotiated-capabilities", 1)));
    in_session(&[request(1, "prompts/list", json!({}))], Some((4, "negotiated-capabilities", 2)));
    in_session(&[request(1, "resources/subscribe", json!({}))], Some((4, "negotiated-capabilities", 2)));
    in_session(&[notice("message", json!({})), notice("tools/list_changed", json!({}))], None);
    in_session(&[notice("prompts/list_changed", json!({}))], Some((4, "announced-changes", 2)));
    let wrong_way = written(&[handshake(), vec![ask("tools/list")]].concat(), Some(["client", "server"]));
    assert_eq!(violations("mcp", wrong_way).0[0].0, 4);
}

#[test]
fn progress_and_cancels() {
    in_session(
        &[call(1), progress(0.5), cancel(1), progress(1.0), done(1), cancel(1), call(2), progress(0.0)],
        None,
    );
    in_session(&[call(1), cancel(1), call(2), progress(1.0), progress(1.0)], None);
    in_session(&[call(1), progress(1.0), progress(1.0)], Some((6, "progress-rises", 5)));
    in_session(&[call(1), done(1), progress(1.0)], Some((6, "progress-while-open", 5)));
    in_session(&[list(1), progress(1.0)], Some((5, "progress-while-open", 0)));
    in_session(&[call(1), call(2)], Some((5, "unique-token", 4)));
    in_session(&[cancel(1), list(1)], Some((4, "cancel-own-request", 0)));
    let others = written(&[handshake(), vec![list(1), back(cancel(1))]].concat(), Some(["client", "server"]));
    assert_eq!(violations("mcp", others).0, [(5, "cancel-own-request".to_owned(), None)]);
}

#[test]
fn a_response_that_fits_both_sides_keeps_both_readings() {
    let (elicit, blank) = (back(request(1, "elicitation/create", json!({}))), result(1, json!({})));
    let answered = [call(1), elicit, back(blank.clone()), progress(1.0), blank.clone()];
    in_session(&answered, None);
    in_session(&[&answered[..], &[progress(2.0)]].concat(), Some((9, "progress-while-open", 8)));
    let ping = [request(1, "ping", json!({})), blank];
    in_session(&[&ping[..], &ping.clone().map(back)].concat(), None);
    let thrice = written(&[&handshake()[..], &ping, &ping, &ping].concat(), None);
    assert_eq!(violations("mcp", thrice).0[0].0, 8);
    // The server's ping has the id of `initialize`, and its answer comes first.
    let [initialize, accept, confirm] = handshake().try_into().unwrap();
    let crossed = [
        initialize,
        back(request(0, "ping", json!({}))),
        back(result(0, json!({}))),
        accept,
        confirm,
        list(1),
    ];
    assert_judged("mcp", &crossed, None);
}

fn task(status: &str) -> Value {
    json!({"taskId": "t", "status": status})
}

fn about(id: u32, method: &str) -> Sent {
    request(id, &format!("tasks/{method}"), json!({"taskId": "t"}))
}

/// The lines of `messages` start at 6.
#[track_caller]
fn with_task(messages: &[Sent], wanted: Option<(u64, &str, u64)>) {
    let start = request(1, "tools/call", json!({"task": {}, "_meta": {"progressToken": "p"}}));
    in_session(&[&[start, result(1, json!({"task": task("working")}))], messages].concat(), wanted);
}

#[test]
fn tasks() {
    let (status, start) =
        (|it: &str| notice("tasks/status", task(it)), request(2, "tools/call", json!({"task": {}})));
    with_task(
        &[progress(1.0), status("input_required"), status("working"), status("failed"), status("failed")],
        None,
    );
    with_task(&[status("completed"), progress(1.0)], Some((7, "progress-while-open", 6)));
    with_task(&[status("completed"), status("working")], Some((7, "final-status-stays", 6)));
    with_task(&[status("completed"), status("failed")], Some((7, "final-status-stays", 6)));
    with_task(&[status("done")], Some((6, "known-status", 0)));
    with_task(&[about(2, "get"), status("completed"), result(2, task("working"))], None);
    with_task(
        &[status("completed"), about(2, "get"), result(2, task("working"))],
        Some((8, "final-status-stays", 6)),
    );
    with_task(&[about(2, "result"), done(2), status("completed")], None);
    with_task(
        &[about(2, "result"), done(2), about(3, "get"), result(3, task("working"))],
        Some((9, "final-status-stays", 7)),
    );
    with_task(&[cancel(1)], Some((6, "cancel-spares", 4)));
    with_task(&[start.clone(), result(2, json!({"task": task("working")}))], Some((7, "fresh-task", 5)));
    in_session(
        &[start.clone(), result(2, json!({"task": task("completed")}))],
        Some((5, "task-starts-working", 4)),
    );
    in_session(&[start, status("completed"), result(2, json!({"task": task("working")}))], None);
    let listed = result(2, json!({"tasks": [task("working")]}));
    with_task(&[about(2, "list"), status("completed"), listed.clone()], None);
    with_task(&[status("completed"), about(2, "list"), listed], Some((8, "final-status-stays", 6)));
    assert_judged("mcp", &[about(8, "get"), result(8, task("completed")), list(9)], None);
}

#[test]
fn cancelling_a_task() {
    let (status, stop) = (|it: &str| notice("tasks/status", task(it)), about(2, "cancel"));
    with_task(&[stop.clone(), status("working"), status("cancelled"), result(2, task("cancelled"))], None);
    with_task(&[stop.clone(), status("completed"), error(2, -32602)], None);
    with_task(&[status("completed"), stop.clone(), error(2, -32602)], None);
    with_task(&[stop.clone(), result(2, task("working"))], Some((7, "cancel-yields-cancelled", 6)));
    with_task(
        &[stop.clone(), status("completed"), result(2, task("cancelled"))],
        Some((8, "final-status-stays", 7)),
    );
    with_task(
        &[status("cancelled"), stop.clone(), result(2, task("cancelled"))],
        Some((8, "cancel-yields-cancelled", 6)),
    );
    with_task(&[status("completed"), stop, error(2, -32600)], Some((8, "late-cancel-code", 6)));
}

fn stateless(id: u32, method: &str, mut params: Value) -> Sent {
    params["_meta"]["io.modelcontextprotocol/protocolVersion"] = "2026-07-28".into();
    request(id, method, params)
}

#[test]
fn requests_in_2026() {
    let list = stateless(1, "tools/list", json!({}));
    assert_judged("mcp", &[list.clone(), done(1), list.clone(), cancel(1)], None);
    assert_judged("mcp", &[list.clone(), list.clone()], Some((2, "free-id", 1)));
    assert_judged(
        "mcp",
        &[list.clone(), back(request(1, "roots/list", json!({})))],
        Some((2, "servers-never-ask", 1)),
    );
    assert_judged(
        "mcp",
        &[list.clone(), notice("tools/list_changed", json!({}))],
        Some((2, "announced-changes", 1)),
    );
    let by_server = written(&[list, back(cancel(1))], Some(["client", "server"]));
    assert_eq!(violations("mcp", by_server).0[0].1, "server-cancels-subscriptions");
}

#[test]
fn rounds_of_input() {
    let needs =
        |id: u32, state: Value| result(id, json!({"resultType": "input_required", "requestState": state}));
    let retry = |id: u32, state: Value| {
        stateless(id, "tools/call", json!({"name": "t", "inputResponses": {}, "requestState": state}))
    };
    let (first, none) = (stateless(1, "tools/call", json!({"name": "t"})), Value::Null);
    let after = |state: Value, rest: &[Sent], wanted| {
        assert_judged("mcp", &[&[first.clone(), needs(1, state)], rest].concat(), wanted)
    };
    after(json!("a"), &[retry(2, json!("a")), needs(2, none.clone()), retry(1, none.clone()), done(1)], None);
    after(json!("a"), &[first.clone(), done(1)], None);
    after(json!("a"), &[retry(1, json!("a"))], Some((3, "retry-has-new-id", 2)));
    after(json!("a"), &[retry(2, json!("b"))], Some((3, "retry-echoes-state", 2)));
    after(json!("a"), &[retry(2, none.clone())], Some((3, "retry-echoes-state", 2)));
    after(none.clone(), &[retry(2, json!("a"))], Some((3, "retry-echoes-state", 2)));
    assert_judged(
        "mcp",
        &[stateless(1, "tools/list", json!({})), needs(1, none)],
        Some((2, "input-for-three-methods", 1)),
    );
}

#[test]
fn subscriptions() {
    let listen = stateless(
        1,
        "subscriptions/listen",
        json!({"notifications": {"toolsListChanged": true, "promptsListChanged": false}}),
    );
    let on = |method: &str| notice(method, json!({"_meta": {"io.modelcontextprotocol/subscriptionId": 1}}));
    let (acknowledged, changed) = (on("subscriptions/acknowledged"), on("tools/list_changed"));
    let after =
        |rest: &[Sent], wanted| assert_judged("mcp", &[std::slice::from_ref(&listen), rest].concat(), wanted);
    after(
        &[acknowledged.clone(), changed.clone(), cancel(1), changed.clone(), back(cancel(1)), done(1)],
        None,
    );
    after(std::slice::from_ref(&changed), Some((2, "only-what-was-asked", 1)));
    after(&[acknowledged.clone(), on("prompts/list_changed")], Some((3, "only-what-was-asked", 1)));
    after(&[acknowledged.clone(), done(1), changed], Some((4, "only-what-was-asked", 3)));
    after(&[acknowledged.clone(), acknowledged.clone()], Some((3, "one-acknowledgment", 2)));
    assert_eq!(feed(&["monitor", "mcp"], written(&[listen.clone(), acknowledged], None)).status, 0);
}
