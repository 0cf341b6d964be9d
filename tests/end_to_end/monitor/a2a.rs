//! Each rule of A2A, beside the legal traffic that is nearest to breaking it.

use serde_json::{Value, json};

use super::wire::{Sent, assert_judged, error, request, result, written};
use crate::harness::feed;

fn task(state: &str) -> Value {
    json!({"id": "t", "contextId": "c", "status": {"state": format!("TASK_STATE_{state}")}})
}

fn made(id: u32, state: &str) -> Sent {
    result(id, json!({"task": task(state)}))
}

fn update(id: u32, state: &str) -> Sent {
    result(id, json!({"statusUpdate": {"taskId": "t", "contextId": "c", "status": task(state)["status"]}}))
}

fn artifact(id: u32, name: &str) -> Sent {
    result(id, json!({"artifactUpdate": {"taskId": "t", "artifact": {"artifactId": name}}}))
}

fn reply(id: u32) -> Sent {
    result(id, json!({"message": {"messageId": "r"}}))
}

fn send(id: u32, method: &str, message: Value) -> Sent {
    request(id, method, json!({"message": message}))
}

fn stream(id: u32) -> Sent {
    send(id, "SendStreamingMessage", json!({"messageId": format!("m{id}")}))
}

fn about(id: u32, method: &str) -> Sent {
    request(id, method, json!({"id": "t"}))
}

#[track_caller]
fn judged(messages: &[Sent], wanted: Option<(u64, &str, u64)>) {
    assert_judged("a2a", messages, wanted);
}

/// The task ends in `state` on line 3.
#[track_caller]
fn after_end(state: &str, messages: &[Sent], wanted: Option<(u64, &str, u64)>) {
    judged(&[&[stream(1), made(1, "WORKING"), update(1, state)], messages].concat(), wanted);
}

#[test]
fn responses() {
    let get = [about(1, "GetTask"), result(1, task("WORKING"))];
    judged(&[&get[..], &get].concat(), None);
    judged(&[get[0].clone(), get[0].clone(), get[1].clone(), error(1, -32603)], None);
    judged(&[&get[..], &get[1..]].concat(), Some((3, "one-response", 2)));
    judged(&[get[0].clone(), result("1", task("WORKING"))], Some((2, "one-response", 0)));
    judged(&[get[0].clone(), result(1, json!({"id": "u", "status": {}}))], Some((2, "one-task", 1)));
    judged(&[get[0].clone(), result(1, task("DONE"))], Some((2, "known-state", 1)));
    judged(
        &[get[0].clone(), (true, json!({"jsonrpc": "2.0", "method": "GetTask"}))],
        Some((2, "clients-ask", 0)),
    );
    assert_eq!(feed(&["monitor", "a2a"], written(&get, None)).status, 3);
    assert_eq!(feed(&["monitor", "a2a", "--allow-open"], written(&get, None)).status, 0);
}

#[test]
fn the_shape_of_a_stream() {
    judged(
        &[
            stream(1),
            reply(1),
            stream(2),
            made(2, "AUTH_REQUIRED"),
            update(2, "SUBMITTED"),
            artifact(2, "a"),
            error(2, -32603),
        ],
        None,
    );
    judged(&[send(1, "SendStreamingMessage", json!({"taskId": "t"})), update(1, "WORKING")], None);
    judged(
        &[
            stream(1),
            made(1, "WORKING"),
            update(1, "INPUT_REQUIRED"),
            made(1, "WORKING"),
            update(1, "FAILED"),
        ],
        None,
    );
    judged(&[stream(1), update(1, "WORKING")], Some((2, "stream-shape", 1)));
    judged(&[about(1, "SubscribeToTask"), update(1, "WORKING")], Some((2, "stream-shape", 1)));
    judged(&[stream(1), reply(1), reply(1)], Some((3, "stream-shape", 2)));
    judged(&[stream(1), made(1, "WORKING"), reply(1)], Some((3, "stream-shape", 2)));
    judged(
        &[stream(1), made(1, "WORKING"), made(1, "WORKING"), update(1, "FAILED")],
        Some((4, "stream-shape", 3)),
    );
    after_end("COMPLETED", &[made(1, "COMPLETED")], None);
    after_end("COMPLETED", &[artifact(1, "a")], Some((4, "stream-shape", 3)));
    after_end("COMPLETED", &[made(1, "WORKING")], Some((4, "terminal-state-stays", 3)));
}

#[test]
fn a_task_that_has_ended() {
    let more = send(2, "SendMessage", json!({"messageId": "new", "taskId": "t"}));
    after_end("COMPLETED", &[about(2, "CancelTask"), error(2, -32002), more.clone(), error(2, -32004)], None);
    after_end("CANCELED", &[about(2, "CancelTask"), result(2, task("CANCELED"))], None);
    after_end(
        "COMPLETED",
        &[about(2, "CancelTask"), result(2, task("COMPLETED"))],
        Some((5, "ended-task-refuses", 3)),
    );
    after_end(
        "COMPLETED",
        &[about(2, "CancelTask"), result(2, task("CANCELED"))],
        Some((5, "ended-task-refuses", 3)),
    );
    after_end("FAILED", &[more.clone(), made(2, "FAILED")], Some((5, "ended-task-refuses", 3)));
    after_end("FAILED", &[more, reply(2)], Some((5, "ended-task-refuses", 3)));
    after_end(
        "REJECTED",
        &[about(2, "SubscribeToTask"), made(2, "REJECTED")],
        Some((5, "ended-task-refuses", 3)),
    );
    after_end(
        "COMPLETED",
        &[about(2, "GetTask"), result(2, task("WORKING"))],
        Some((5, "terminal-state-stays", 3)),
    );
    let listed = result(2, json!({"tasks": [task("WORKING")]}));
    after_end("COMPLETED", &[about(2, "ListTasks"), listed], Some((5, "terminal-state-stays", 3)));
}

#[test]
fn what_was_under_way_may_be_old() {
    let crossing = |second: Sent, rest: &[Sent], wanted| {
        judged(&[&[stream(1), made(1, "WORKING"), second, update(1, "COMPLETED")], rest].concat(), wanted);
    };
    crossing(about(2, "GetTask"), &[result(2, task("WORKING"))], None);
    crossing(about(2, "ListTasks"), &[result(2, json!({"tasks": [task("WORKING")]}))], None);
    crossing(about(2, "SubscribeToTask"), &[made(2, "WORKING"), update(2, "COMPLETED")], None);
    crossing(about(2, "CancelTask"), &[result(2, task("CANCELED"))], Some((5, "terminal-state-stays", 4)));
}

#[test]
fn messages() {
    let first = |id: u32, message: &str| send(id, "SendMessage", json!({"messageId": message}));
    let now = request(1, "SendMessage", json!({"message": {}, "configuration": {"returnImmediately": true}}));
    judged(&[now, made(1, "SUBMITTED")], None);
    judged(&[first(1, "m"), made(1, "WORKING")], Some((2, "send-waits", 1)));
    judged(
        &[
            first(1, "m"),
            first(2, "m"),
            made(2, "COMPLETED"),
            made(1, "COMPLETED"),
            first(3, "m"),
            made(3, "COMPLETED"),
        ],
        None,
    );
    judged(
        &[first(1, "m"), made(1, "COMPLETED"), first(2, "n"), made(2, "COMPLETED")],
        Some((4, "fresh-task", 2)),
    );
    let paused =
        |rest: &[Sent], wanted| judged(&[&[first(1, "m"), made(1, "INPUT_REQUIRED")], rest].concat(), wanted);
    let next = |id: u32, context: &str| {
        send(id, "SendMessage", json!({"messageId": "n", "taskId": "t", "contextId": context}))
    };
    paused(&[next(2, "c"), made(2, "COMPLETED"), next(3, "c"), made(3, "COMPLETED")], None);
    paused(&[next(2, "other"), error(2, -32602)], None);
    paused(&[next(2, "other"), made(2, "COMPLETED")], Some((4, "one-context", 2)));
}

#[test]
fn the_streams_of_a_task_agree() {
    let both = |rest: &[Sent], wanted| {
        judged(
            &[&[stream(1), made(1, "WORKING"), about(2, "SubscribeToTask"), made(2, "WORKING")], rest]
                .concat(),
            wanted,
        );
    };
    both(
        &[
            artifact(2, "b"),
            artifact(1, "a"),
            artifact(1, "b"),
            update(1, "COMPLETED"),
            update(2, "COMPLETED"),
        ],
        None,
    );
    both(
        &[update(1, "WORKING"), update(1, "AUTH_REQUIRED"), update(2, "AUTH_REQUIRED"), update(2, "WORKING")],
        None,
    );
    both(
        &[artifact(1, "a"), artifact(1, "b"), artifact(2, "b"), artifact(2, "a")],
        Some((8, "streams-agree", 5)),
    );
    both(
        &[artifact(1, "a"), artifact(1, "b"), artifact(2, "a"), update(2, "FAILED")],
        Some((8, "streams-agree", 6)),
    );
    let [working, waiting] = ["WORKING", "AUTH_REQUIRED"];
    let swapped = [
        update(1, working),
        update(1, waiting),
        update(1, "FAILED"),
        update(2, waiting),
        update(2, working),
        update(2, "FAILED"),
    ];
    both(&swapped, Some((10, "streams-agree", 7)));
}

#[test]
fn version_0_3_has_other_names() {
    let status = |kind: &str, state: &str| {
        result(1, json!({"kind": kind, "id": "t", "taskId": "t", "status": {"state": state}}))
    };
    let start = [
        send(1, "message/stream", json!({})),
        status("task", "input-required"),
        status("status-update", "completed"),
    ];
    judged(&start, None);
    judged(
        &[&start[..], &[status("status-update", "working")]].concat(),
        Some((4, "terminal-state-stays", 3)),
    );
}

#[test]
fn the_theories_of_a_task_blame_no_request() {
    for (theory, messages) in [
        ("a2a-task", "c:get-task:s s:completed:c c:cancel-task:s c:send-message:s"),
        ("a2a-task", "c:send-message:s c:send-message:s s:failed:c"),
        ("mcp-task", "c:tasks-get:s s:completed:c c:tasks-cancel:s"),
        ("mcp-task", "c:tools-call:s c:tools-call:s s:cancelled:c"),
    ] {
        assert_eq!(super::judged(theory, messages)["status"], "closed", "{messages}");
    }
    assert_eq!(super::judged("a2a-task", "s:completed:c c:cancel-task:s s:canceled:c")["line"], 3);
}
