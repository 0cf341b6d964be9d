//! A protocol's sequence diagram has its runs.

use std::collections::BTreeSet;

use crate::harness::{assert_has, assert_refused, run, run_with};

const LONGEST: usize = 6;

type Runs = BTreeSet<Vec<String>>;

fn picture(theory: &str, flags: &[&str]) -> String {
    let args = [&["draw", "t.anml", "--as", "sequence", "--format", "mermaid"], flags].concat();
    let output = run_with(&[("t.anml", theory)], &args);
    assert_eq!(output.status, 0, "{}\n{theory}", output.stderr);
    output.stdout
}

fn followed(first: &Runs, second: &Runs, longest: usize) -> Runs {
    let pairs = first.iter().flat_map(|one| second.iter().map(move |other| (one, other)));
    pairs
        .filter(|(one, other)| one.len() + other.len() <= longest)
        .map(|(one, other)| [&one[..], other].concat())
        .collect()
}

/// Reads lines up to the end of a frame or of a part of it, as any reader of Mermaid would. Returns that last line too.
fn ways<'a>(lines: &mut impl Iterator<Item = &'a str>, longest: usize) -> (Runs, &'a str) {
    let mut runs = Runs::from([vec![]]);
    while let Some(line) = lines.next().map(str::trim) {
        let next = match line.split(' ').next().unwrap() {
            "else" | "end" => return (runs, line),
            "alt" | "opt" => {
                let mut options = Runs::from_iter((line == "opt").then(Vec::new));
                loop {
                    let (option, last) = ways(lines, longest);
                    options.extend(option);
                    if last == "end" {
                        break options;
                    }
                }
            }
            "loop" => {
                let body = ways(lines, longest).0;
                let mut rounds =
                    if line == "loop at least once" { body.clone() } else { Runs::from([vec![]]) };
                (0..longest).for_each(|_| rounds.extend(followed(&rounds, &body, longest)));
                rounds
            }
            _ if line.contains("->>") => Runs::from([vec![line.split(": ").nth(1).unwrap().to_owned()]]),
            _ if line.contains("Stuck") => Runs::from([vec!["stuck".to_owned()]]),
            _ if line.contains("never closes") => Runs::from([vec!["endless".to_owned()]]),
            _ => continue,
        };
        runs = followed(&runs, &next, longest);
    }
    (runs, "")
}

fn drawn_runs(picture: &str, longest: usize) -> BTreeSet<String> {
    ways(&mut picture.lines(), longest).0.into_iter().map(|run| run.join(" ")).collect()
}

#[test]
fn random_protocols_are_drawn_with_their_runs() {
    let (mut whole, mut partial) = (0, 0);
    for seed in 0..std::env::var("ANML_RANDOM_CASES").map_or(150, |count| count.parse().unwrap()) {
        let mut random = fastrand::Rng::with_seed(seed);
        let count = random.usize(2..7);
        let moves: Vec<_> = (0..random.usize(count..3 * count))
            .map(|at| {
                (
                    if at < count { at / 2 } else { random.usize(..count) },
                    random.char('a'..='e'),
                    random.usize(..count),
                )
            })
            .collect();
        let closed = [count - 1, random.usize(..count)];
        let states = Vec::from_iter((0..count).map(|state| format!("s{state}"))).join(", ");
        let rules: String =
            moves.iter().map(|(from, name, to)| format!("rule s{from} <-> [A.{name}(B)] s{to}\n")).collect();
        let theory = format!(
            "agents A, B actions a, b, c, d, e states all, {states} rule all <-> one-of({states}) initially s0
             define closed = s{} | s{}\n{rules}",
            closed[0], closed[1]
        );
        let (mut ended, mut begun, mut pending) =
            (BTreeSet::new(), BTreeSet::new(), vec![(Vec::<String>::new(), 0)]);
        while let Some((run, state)) = pending.pop() {
            let onward = moves.iter().filter(|it| it.0 == state);
            if closed.contains(&state) {
                ended.insert(run.join(" "));
            } else if onward.clone().count() == 0 && run.len() < LONGEST {
                ended.insert([&run[..], &["stuck".to_owned()]].concat().join(" "));
            }
            pending.extend(
                onward
                    .filter(|_| run.len() < LONGEST)
                    .map(|it| ([&run[..], &[it.1.to_string()]].concat(), it.2)),
            );
            begun.insert(run.join(" "));
        }
        let text = picture(&theory, &[]);
        let (endless, drawn): (BTreeSet<_>, BTreeSet<_>) =
            drawn_runs(&text, LONGEST).into_iter().partition(|run| run.ends_with("endless"));
        assert!(
            endless.iter().all(|run| begun.contains(run.trim_end_matches("endless").trim())),
            "{theory}\n{text}"
        );
        if text.contains("There are more runs") {
            partial += 1;
            assert!(drawn.is_subset(&ended), "{theory}\n{text}");
        } else {
            whole += 1;
            assert_eq!(drawn, ended, "{theory}\n{text}");
        }
        let made: BTreeSet<&str> = begun.iter().flat_map(|run| run.split_whitespace()).collect();
        assert!(made.iter().all(|name| text.contains(&format!("a1: {name}\n"))), "{theory}\n{text}");
    }
    assert!(whole > 20 && partial > 5, "{whole} {partial}");
}

#[test]
fn a_saga_that_succeeds_asks_for_no_refund_and_one_that_fails_may_ask_again() {
    let runs = drawn_runs(&picture("import saga", &[]), 9);
    assert!(
        runs.contains("reserve yes charge yes")
            && runs.contains("reserve yes charge refund refund undone release undone")
    );
    assert!(!runs.iter().any(|run| run.contains("charge yes ")), "{runs:?}");
}

#[test]
fn a_counter_is_a_loop_with_its_guard() {
    for budget in ["budget=3", "budget=30"] {
        let text = picture("import retries", &["--set", budget]);
        assert_has(&text, &["loop", "left #62; 0", "Numbers are not followed"]);
        assert_eq!(text.matches("a1: request").count(), 2);
    }
}

#[test]
fn a_move_that_may_come_anywhere_is_drawn_once_and_named() {
    let text = picture("import cnp", &[]);
    assert_has(&text, &["G is drawn with one member", "M.cancel(G)"]);
    assert_eq!(text.matches(": cancel").count(), 1);
    assert!(drawn_runs(&text, 9).is_superset(
        &["cfp cancel", "cfp propose reject", "cfp propose accept inform"].map(String::from).into()
    ));
}

#[test]
fn a_group_gets_the_members_that_its_moves_need() {
    let theory = "param n = 9 agents M, G = c[1..n] actions bid, choose states closed, bidder(G)
        rule forall i in G: !closed & !bidder(i) <-> [i.bid(M)] bidder(i)
        rule !closed & count(bidder) >= 2 <-> [M.choose(G)] closed";
    let text = picture(theory, &[]);
    assert_has(&text, &["Of the 2 members of G, one is drawn"]);
    assert_eq!(drawn_runs(&text, 9), ["bid choose".to_owned()].into());
    assert_has(&picture(theory, &["--unfold", "--set", "n=2"]), &["as c1", "as c2"]);
}

#[test]
fn what_no_run_has_is_named_and_an_error_is_refused() {
    let theory = "agents A, B actions go, never states closed, lost rule start <-> [A.go(B)] closed rule lost <-> [B.never(A)] closed";
    assert_has(&picture(theory, &[]), &["No such run has", "B.never(A)"]);
    let faulty =
        "agents A, B actions go var x in 0..1 define closed = false rule true <-> [A.go(B)] x := x + 1";
    assert_refused(
        &run_with(&[("t.anml", faulty)], &["draw", "t.anml", "--as", "sequence"]),
        &["leaves its range"],
    );
}

#[test]
fn a_protocol_with_too_many_states_is_drawn_in_part() {
    let output = run(&["draw", "mcp", "--as", "sequence", "--format", "mermaid"]);
    assert_eq!(output.status, 0, "{}", output.stderr);
    assert_has(&output.stdout, &["There are more runs", "progress"]);
}
