//! The invariants and rankings that `hint` offers.

use std::path::Path;

use super::rank::ROUNDS;
use crate::harness::{feed_in, folder_with, run};

/// Returns what `hint` offers for a goal by `invariant` and `rank`, having typed it back.
fn advice(folder: &Path, args: &[&str], goal: &str) -> Option<String> {
    let session =
        |tactics: &str| feed_in(folder, &[&["repl"], args].concat(), format!("prove x: {goal}\n{tactics}\n"));
    let hints = session("hint").stdout;
    let tactics = hints.lines().find_map(|line| line.strip_suffix("closes the goal"))?.trim();
    let output = session(tactics);
    assert!(
        output.status == 0 && output.stdout.contains("\nx: proved"),
        "{args:?} {goal}: {tactics}: {output:?}"
    );
    (tactics != "auto").then(|| tactics.to_owned())
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn every_standard_protocol_has_advice_that_works() {
    let mut count = 0;
    for name in run(&["list"]).stdout.lines().filter_map(|line| line.split_whitespace().next()) {
        let text =
            std::fs::read_to_string(root().join("theories").join(format!("{name}.anml"))).unwrap_or_default();
        if text.contains("\nagent ") {
            continue;
        }
        let goals = text.lines().filter_map(|line| line.strip_prefix("theorem ")).map(|claim| {
            claim.split_once(": ").map_or(claim, |labelled| labelled.1).split('#').next().unwrap().trim()
        });
        for goal in
            goals.filter(|goal| ["well-defined", "deadlock-free", "terminates", "can-close"].contains(goal))
        {
            // What is offered must work, but an argument about the places in a channel cannot be typed.
            assert!(advice(root(), &[name], goal).is_some() || text.contains("\nnetwork "), "{name}: {goal}");
            count += 1;
        }
    }
    assert!(count > 40, "{count}");
}

#[test]
fn advice_does_not_grow_with_the_group() {
    for (theory, goal, size, expected) in [
        (
            "cnp",
            "terminates",
            "n=50",
            "rank(!contract-net, cfped, deliberating, open) then for i in G: (called(i), proposed(i), accepted(i))",
        ),
        (
            "fipa-english-auction",
            "deadlock-free",
            "n=10",
            "invariant well-defined, invariant choosing -> proposed, invariant",
        ),
        (
            "fipa-contract-net",
            "forall i in G: accepted(i) -> eventually(informed(i) | failed(i))",
            "n=5",
            "invariant well-defined, invariant forall i in G: accepted(i) -> deciding, \
             rank for i in G: (called(i), proposed(i), late(i), accepted(i))",
        ),
    ] {
        for size in ["n=3", size] {
            assert_eq!(advice(root(), &[theory, "--set", size], goal).as_deref(), Some(expected), "{size}");
        }
    }
}

#[test]
fn advice_names_only_what_a_user_can() {
    let folder = folder_with(&[
        ("rounds.anml", ROUNDS),
        (
            "shadow.anml",
            "actions go states phase, start, closed  rule phase <-> one-of(start, closed)
             rule !phase <-> [go] start  rule start <-> [go] closed",
        ),
        ("top.anml", "import \"lib.anml\""),
        (
            "lib.anml",
            "agents G = c[1..4] actions go states a, b, closed, done-by(G) local define idle = !a & !b & !closed
             rule idle -> [go] a  rule a -> [go] (b & !a)  rule b -> [go] (closed & !b)
             rule forall i in G - {c1}: !done-by(i) -> [i.go] done-by(i)",
        ),
        (
            "replies.anml",
            "agents A, B actions ask, doubt, explain, agree
             reply start -> A.ask(B)  reply A.ask(B) -> B.doubt(A) + B.agree(A)
             reply B.doubt(A) -> A.explain(B)  reply A.explain(B) -> B.agree(A)  reply B.agree(A) -> stop",
        ),
    ]);
    for (file, part) in [
        ("rounds.anml", "for k in 1..4: left(5 - k)"),
        ("shadow.anml", "rank(!phase, start)"),
        ("top.anml", "for i in G - {c1}: (!done-by(i))"),
        ("replies.anml", "<A.explain(B)>true"),
    ] {
        let tactics = advice(folder.path(), &[file], "terminates").unwrap_or_default();
        assert!(tactics.contains(part), "{file}: {tactics}");
    }
}

#[test]
fn a_false_claim_has_no_advice() {
    assert_eq!(advice(root(), &["fipa-dutch-auction"], "terminates"), None);
}
