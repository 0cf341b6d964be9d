//! `anml project --role` and `anml tests`.

use std::collections::{BTreeMap, BTreeSet};

use anml_workbench::library::THEORIES;
use serde_json::{Value, json};

use crate::harness::{Output, assert_has, assert_refused, feed, feed_in, folder_with, run, run_in, run_with};

fn machine(theory: &str, role: &str) -> Value {
    run(&["project", theory, "--role", role, "--format", "json"]).objects().remove(0)
}

fn transitions(machine: &Value) -> Vec<String> {
    let spelt = |it: &Value| ["from", "kind", "action", "to"].map(|key| it[key].as_str().unwrap()).join(" ");
    machine["transitions"].as_array().unwrap().iter().map(spelt).collect()
}

#[test]
fn a_role_has_a_state_for_each_view() {
    let server = machine("docs/examples/order.anml", "S");
    assert_eq!(
        transitions(&server),
        [
            "S-start receive C.order(S) S-ordered",
            "S-ordered send S.ship(C) S-closed",
            "S-ordered receive C.cancel(S) S-cancelling",
            "S-cancelling send S.confirm(C) S-closed"
        ]
    );
    assert_eq!((&server["role"], &server["start"]), (&json!("S"), &json!("S-start")));
    assert_eq!(server["states"][2], json!({"name": "S-closed", "may-stop": true, "stands-for": ["closed"]}));
    assert_eq!(
        (&server["transitions"][0]["name"], &server["transitions"][0]["peers"]),
        (&json!("order"), &json!(["C"]))
    );
}

#[test]
fn views_that_behave_alike_are_one_state() {
    let member = machine("cnp", "c1");
    let names =
        Vec::from_iter(member["states"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()));
    assert_eq!(
        names,
        ["c1-start", "c1-cfped", "c1-proposed-c1", "c1-finished", "c1-cancelled", "c1-accepted-c1"]
    );
}

#[test]
fn an_agent_on_a_network_has_its_own_states() {
    assert_has(
        &transitions(&machine("docs/examples/order-mended.anml", "S")).join("\n"),
        &["S-closed receive C.cancel(S) S-closed"],
    );
    let text = "agents A, B actions m, timeout states asked, late, got define closed = late network fifo\n\
                rule !asked <-> [A.m(B, 7)] asked rule asked & !late <-> [timeout] late rule !late <-> [B.receive(A.m(B, 7))] got";
    let table = run_with(&[("t.anml", text)], &["project", "t.anml", "--role", "B"]).stdout;
    assert_eq!(
        Vec::from_iter(table.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" "))),
        [
            "State Event Next state",
            "start observe timeout late",
            "receive m(7) from A got",
            "late may stop",
            "got observe timeout late-got",
            "late-got may stop"
        ]
    );
}

#[test]
fn a_role_is_written_in_the_format_of_its_file() {
    let folder = folder_with(&[("keep.anml", "")]);
    for (name, part) in [
        ("r.svg", "send agree to I"),
        ("r.dot", "digraph"),
        ("r.mmd", "stateDiagram-v2"),
        ("r.json", "\"transitions\""),
        ("r.md", "| State | Event |"),
    ] {
        assert_eq!(run_in(folder.path(), &["project", "fipa-request", "--role", "P", "-o", name]).status, 0);
        assert_has(&std::fs::read_to_string(folder.path().join(name)).unwrap(), &[part]);
    }
    roxmltree::Document::parse(&std::fs::read_to_string(folder.path().join("r.svg")).unwrap()).unwrap();
    assert_refused(
        &run_in(folder.path(), &["project", "cnp", "--role", "M", "-o", "keep.anml"]),
        &["would overwrite a theory"],
    );
    assert_refused(&run(&["project", "cnp", "--role", "M", "-o", "r.png"]), &["`.png`"]);
    assert_refused(&run(&["project", "cnp", "--role", "G"]), &["such as `c1`"]);
    assert_refused(&run(&["project", "cnp", "--role", "X"]), &["choose among M, c1, c2, c3"]);
    assert_refused(&run(&["project", "cnp", "--format", "json"]), &["--role"]);
}

/// Requires that `monitor` says of each conversation what its last record expects, and returns the moves of the runs.
#[track_caller]
fn assert_judged_as_expected(tests: &Output, monitor: &Output) -> BTreeSet<String> {
    let (mut expected, mut moves) = (BTreeMap::new(), BTreeSet::new());
    for (record, line) in tests.objects().iter().zip(1..) {
        let id = record["conversation"].as_str().unwrap();
        if let Some(status) = record["expect"].as_str() {
            assert_eq!(id.starts_with("near-miss-"), status == "violation");
            expected.insert(id.to_owned(), (status.to_owned(), (status == "violation").then_some(line)));
        }
        let silent = ["after", "then"].into_iter().filter_map(|key| record[key].as_array()).flatten();
        moves.extend(
            silent
                .chain([&record["move"]])
                .filter(|_| id.starts_with("run-"))
                .map(|it| it.as_str().unwrap().to_owned()),
        );
    }
    let finding = |it: &Value| {
        (
            it["conversation"].as_str().unwrap().to_owned(),
            (it["status"].as_str().unwrap().to_owned(), it["line"].as_u64()),
        )
    };
    assert_eq!(expected, monitor.objects().iter().map(finding).collect(), "{}", tests.stdout);
    moves
}

#[test]
fn the_monitor_judges_the_librarys_tests_as_they_expect() {
    let mut count = 0;
    for (name, _) in THEORIES {
        let tests = run(&["tests", name]);
        if tests.status == 2 {
            assert!(
                tests.stderr.contains("has no protocol") || tests.stderr.contains("JSON-RPC"),
                "{name}: {tests:?}"
            );
            continue;
        }
        assert!(
            tests.status == 0 && tests.stdout.contains("near-miss-1") && !tests.stderr.contains("--set"),
            "{name}: {}",
            tests.stderr
        );
        assert_judged_as_expected(&tests, &feed(&["monitor", name, "--format", "json"], &tests.stdout));
        count += 1;
    }
    assert!(count >= 28, "{count}");
}

fn tests_of(theory: &str, monitor_flags: &[&str]) -> (Output, BTreeSet<String>) {
    let folder = folder_with(&[("t.anml", theory)]);
    let tests = run_in(folder.path(), &["tests", "t.anml"]);
    let monitor = feed_in(
        folder.path(),
        &[&["monitor", "t.anml", "--format", "json"], monitor_flags].concat(),
        &tests.stdout,
    );
    let moves = assert_judged_as_expected(&tests, &monitor);
    (tests, moves)
}

#[test]
fn the_runs_make_every_move_that_can_be_made() {
    let (tests, moves) = tests_of(
        "agents C, S actions put, ok, crash, late, never, wrong, expire var key in 1..2\n\
         states talk, idle, busy, broken, closed initially idle rule talk <-> one-of(idle, busy, broken, closed)\n\
         rule forall k in 1..2: idle <-> [C.put(S, k)] (busy & key := k)\n\
         rule busy <-> [S.ok(C, key)] idle | [S.crash] broken | [expire] closed | [S.wrong(C)] (idle & closed)\n\
         rule closed & key = 2 <-> [S.late(C)] true rule idle & broken <-> [C.never(S)] closed\n\
         silent expire invariant !(idle & closed)",
        &[],
    );
    assert_eq!(
        Vec::from_iter(moves),
        ["C.put(S, 1)", "C.put(S, 2)", "S.crash", "S.late(C)", "S.ok(C, 1)", "S.ok(C, 2)", "expire"]
    );
    assert_eq!(tests.status, 0);
    assert_has(
        &tests.stderr,
        &[
            "2 runs, with 7 of 9 moves",
            "no run makes these moves: S.wrong(C) (t.anml:4), C.never(S) (t.anml:5)",
            "--allow-open for 1 run",
        ],
    );
}

#[test]
fn either_part_comes_alone() {
    for (part, status) in [("runs", 0), ("near-misses", 1)] {
        let log = run(&["tests", "cnp", "--only", part]).stdout;
        let monitor = feed(&["monitor", "cnp", "--format", "json"], log);
        assert_eq!(monitor.status, status);
        assert!(monitor.objects().iter().all(|it| (it["status"] == "violation") == (status == 1)));
    }
}

#[test]
fn a_size_that_no_log_shows_is_named() {
    let theory = "param n = 3 agents M, G = c[1..n] actions call, ok, go states closed, called, p(G)\n\
                  rule !called <-> [M.call] called rule forall i in G: called & !p(i) <-> [i.ok(M)] p(i)\n\
                  rule count(p) = 1 & size(G) > 2 & !closed <-> [M.go] closed";
    let (tests, moves) = tests_of(theory, &["--set", "n=3"]);
    assert_eq!((tests.status, moves.len()), (0, 5));
    assert_has(&tests.stderr, &["give `monitor` --set n=3"]);
}

#[test]
fn what_cannot_be_covered_is_no_success() {
    let growing = "agents C, S actions poll, stop var sent in 0..9 states closed network fifo\n\
                   rule true <-> [C.poll(S)] (sent := (sent + 1) % 10) rule sent = 9 <-> [C.stop] closed";
    let (tests, _) = tests_of(growing, &[]);
    assert_eq!(tests.status, 3);
    assert_has(&tests.stderr, &["no run with these was found", "C.stop"]);
    let silent = "actions a states closed silent a rule !closed <-> [a] closed";
    assert_refused(&run_with(&[("t.anml", silent)], &["tests", "t.anml"]), &["has a message"]);
    let erring = "agents A actions a states closed var x in 0..1 rule true <-> [A.a] (x := x + 1)";
    assert_refused(&run_with(&[("t.anml", erring)], &["tests", "t.anml"]), &["leaves its range"]);
    assert_refused(&run(&["tests", "mcp"]), &["`mcp-task`"]);
}
