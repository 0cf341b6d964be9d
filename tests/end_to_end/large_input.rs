//! Large theories, scripts and sessions take shortcuts, which must change no answer.

use fastrand::Rng;
use serde_json::Value;

use crate::harness::{assert_as_stated, assert_has, check, claims, feed, run, run_with};

fn lines(count: usize, line: impl FnMut(usize) -> String) -> String {
    Vec::from_iter((0..count).map(line)).join("\n") + "\n"
}

fn list(count: usize, item: impl Fn(usize) -> String) -> String {
    Vec::from_iter((0..count).map(item)).join(", ")
}

/// Certificates are about claims and moves as they are written. Returns the claims.
#[track_caller]
fn assert_same_when_written_out(theory: &str) -> Vec<Value> {
    let answers = |flags: &[&str]| {
        let output = check(theory, &[&["--format", "json"], flags].concat());
        let kept = |it: &Value| ["name", "verdict", "warnings"].map(|field| it[field].clone());
        (
            output.status,
            Vec::from_iter(output.objects().iter().map(kept)),
            output.stderr.clone(),
            output.objects(),
        )
    };
    let (short, long) = (answers(&[]), answers(&["--certificates", "proofs"]));
    assert_eq!((short.0, &short.1, &short.2), (long.0, &long.1, &long.2), "{theory}");
    short.3
}

#[test]
fn a_claim_about_all_pairs_means_the_same_in_a_large_group() {
    let protocol = "agents G = c[1..100] actions take, wake states holds(G), awake(G) define closed = true
        rule forall i in G: !holds & awake(i) <-> [i.take] holds(i)
        rule !awake(c7) <-> [c7.wake] awake(c7)
        rule !awake(c100) <-> [c100.wake] awake(c100)";
    let written = "
        theorem forall i in G, j in G - {i}: !(holds(i) & holds(j))
        nontheorem forall i, j in G: !(holds(i) & holds(j))
        theorem forall i, j in G: holds(i) & holds(j) -> i = j
        theorem forall i in G: forall j in G: i != j & holds(i) -> !holds(j)
        nontheorem forall i, j in G: i = j & holds(i) -> !holds(j)
        nontheorem forall i in G, j in G - {i}: !(awake(i) & awake(j))
        theorem forall i in G, j in G - {i}: awake(i) & awake(j) -> i = c7 | j = c7
        nontheorem forall i in G, j in G - {i}: awake(i) & awake(j) -> i = c7
        theorem empty: forall i in G, j in G - {i}: holds(i) & holds(j) -> awake(c1)";
    let found = assert_same_when_written_out(&format!("{protocol}{written}"));
    assert!(found.iter().all(|claim| claim["ok"] == true), "{found:?}");
    let warned: Vec<&Value> = found.iter().filter(|it| it["warnings"] != Value::Array(Vec::new())).collect();
    assert!(warned.iter().any(|claim| claim["name"] == "empty"), "{warned:?}");

    let plain = "agents G = c[1..101], H = d[1..100] atoms p(G), q(G), r(H)
        define apart = forall i in G, j in G - {i}: !p(i) | !q(j)
        axiom forall i in G - {c101}: !p(i)
        axiom forall i in G - {c101}: !q(i)
        theorem apart
        nontheorem forall i, j in G: !p(i) | !q(j)
        nontheorem forall i in G, j in H - {i}: !p(i) | r(j)
        nontheorem forall i in G, j in G - {i}: !p(i) | q(j)";
    assert!(assert_same_when_written_out(plain).iter().all(|claim| claim["ok"] == true));
    let stray = "agents G = c[1..101] atoms p(G - {c101}) theorem forall i, j in G: p(i) | !p(j)";
    assert!(assert_same_when_written_out(stray).is_empty());
}

#[test]
fn the_size_of_a_claim_about_all_pairs_is_that_of_the_group() {
    let flags = ["check", "cnp", "--only", "one-winner", "--set", "n=1000", "--max-expansion", "900000"];
    assert_eq!(run(&flags).status, 0);
}

/// A few of many states have random moves, some of which enter two at once or have no guard.
fn random_machine(rng: &mut Rng) -> String {
    let states = ["s0", "s1", "s2", "t0", "t1", "over", "flag"];
    let guards = [
        "start",
        "!all",
        "s0",
        "s1",
        "t0",
        "t1",
        "left",
        "right",
        "!left",
        "true",
        "s2 & flag",
        "all & !s0",
        "s0 | t1",
    ];
    let effect = |rng: &mut Rng| match rng.u32(..24) {
        0 => "(s1 & t1)".to_owned(),
        1..5 => ["!left", "!all", "!s0", "(t0 & !left)"][rng.usize(..4)].to_owned(),
        5..7 => format!("({} & flag)", states[rng.usize(..6)]),
        _ => states[rng.usize(..states.len())].to_owned(),
    };
    let rules =
        lines(8, |at| format!("rule {} <-> [a{at}] {}", guards[rng.usize(..guards.len())], effect(rng)));
    let pairs = lines(14, |at| format!("theorem !({} & {})", states[at % 7], states[(at + 1 + at / 7) % 7]));
    let (left, right) = (list(150, |at| format!("s{at}")), list(150, |at| format!("t{at}")));
    format!(
        "states all, left, right, over, flag, {left}, {right} actions {} define closed = over
        rule all <-> one-of(left, right, over)
        rule left <-> one-of({left})
        rule right <-> one-of({right})
        {}\n{rules}{pairs}{}",
        list(8, |at| format!("a{at}")),
        ["", "initially s1"][rng.usize(..2)],
        lines(7, |at| format!("theorem !{}", states[at]))
            + "theorem terminates theorem can-close theorem all | !flag",
    )
}

#[test]
fn moves_in_a_large_one_of_leave_all_that_they_should() {
    let mut verdicts = Vec::new();
    for seed in 0..16 {
        let found = assert_same_when_written_out(&random_machine(&mut Rng::with_seed(seed)));
        verdicts.extend(found.iter().filter_map(|claim| claim["verdict"].as_str().map(str::to_owned)));
    }
    let count = |verdict: &str| verdicts.iter().filter(|it| *it == verdict).count();
    assert!(count("proved") > 100 && count("refuted") > 50, "{verdicts:?}");
}

#[test]
fn a_file_without_quantifiers_does_not_meet_the_expansion_limit() {
    let states = list(3000, |at| format!("s{at}"));
    let moves = lines(3000, |at| format!("rule start <-> [enter] s{at}\nrule s{at} <-> [leave] closed"));
    let theory = format!(
        "states all, closed, {states} actions enter, leave rule all <-> one-of(closed, {states})\n{moves}"
    );
    assert_eq!(check(&theory, &["--max-expansion", "1000000"]).status, 0);
}

#[test]
fn axioms_that_sleep_still_count() {
    let chain = lines(60, |at| format!("axiom x{at}: p({at}) -> [a]p({})", at + 1));
    let theory = format!(
        "atoms p(0..60), q, r actions a agents i\n{chain}
        axiom stop: !p(60)
        axiom both: (q -> <a>p(40)) & (r -> B_i p(50))
        theorem near: p(3) -> [a][a]p(5)
        theorem far: p(0) -> {}false
        theorem woken: q -> <a>{}false
        theorem believed: r -> B_i [a]p(51)
        nontheorem short: p(0) -> {}false
        nontheorem back: p(5) -> p(4)
        theorem idle: p(59) & <a>true -> q
        nontheorem open without x4: p(3) -> [a][a]p(5)",
        "[a]".repeat(60),
        "[a]".repeat(20),
        "[a]".repeat(59),
    );
    let found = claims(&theory);
    assert!(found.iter().all(|claim| claim["ok"] == true), "{found:?}");
    assert_eq!(found[0]["uses"], serde_json::json!(["x3", "x4"]));
    assert_eq!(found[6]["warnings"][0]["code"], "vacuous");
    assert_eq!(check(&format!("{theory} axiom p(0) & [a*]<a>true"), &[]).status, 1);
}

#[test]
fn a_long_script_is_one_proof() {
    let premises = Vec::from_iter((0..40).map(|at| format!("(p({at}) & q -> p({}))", at + 1))).join(" -> ");
    let steps = lines(40, |at| format!("intro step{at}"))
        + "intro h0\nuse sure as known\n"
        + &lines(40, |at| format!("apply step{at} to h{at} as h{}", at + 1));
    let theory = |goal: usize| {
        format!("atoms p(0..41), q axiom sure: q theorem t: {premises} -> p(0) -> p({goal}) by {{\n{steps}}}")
    };
    assert_as_stated(&theory(40));
    assert_has(&check(&theory(41), &[]).stdout, &["with a goal left"]);
    assert_has(&run_with(&[("t.anml", theory(40))], &["why", "t.anml", "t"]).stdout, &["proved from sure"]);
}

#[test]
fn a_row_of_stars_is_no_harder_than_what_follows_it() {
    for row in ["[a*]", "<a*>[b*]", "K_i <(a; b)*>"].map(|part| part.repeat(300)) {
        assert_as_stated(&format!("agents i atoms p, q actions a, b theorem {row}(p & q) -> {row}p"));
    }
    let row = "[a*]<b>".repeat(4);
    assert_as_stated(&format!("atoms p, q actions a, b nontheorem {row}p -> {row}(p & q)"));
}

#[test]
fn piped_declarations_are_answered_as_if_one_by_one() {
    let mut entries: Vec<String> =
        (0..30).map(|at| format!("axiom x{at}: p{at} -> [a]p{}", at + 1)).collect();
    entries.extend(
        (0..30).map(|at| format!("theorem t{at}: p{at} & r{at} -> [a]p{}", at + 1 + at / 20 * (at % 2))),
    );
    entries.extend((0..12).map(|at| format!("nontheorem u{at}\n")));
    entries.extend((0..30).map(|at| format!("define d{} = B_j{at} s(j{at})", at % 25)));
    entries.extend(["axiom u0", "theorem u0 |\n  u1", "undo 3", "show"].map(str::to_owned));
    // A command ends a run of declarations, and this one prints only an error. A comment does not.
    let [apart, together] = ["goals", "# next"].map(|between| {
        feed(&["repl"], entries.iter().map(|it| format!("{it}\n{between}\n")).collect::<String>()).stdout
    });
    assert_has(&together, &["t19: proved", "t21: refuted", "It is not kept.", "Declared: atoms r28"]);
    assert_eq!(together, apart);
}

#[test]
fn reading_keeps_to_the_memory_limit() {
    let vast = "atoms p(1..900) theorem forall i, j in 1..900: p(i) -> (p(j) <-> p(i))";
    let files = [("vast.anml", vast), ("small.anml", "theorem true")];
    let output = run_with(&files, &["check", "vast.anml", "small.anml", "--memory", "40"]);
    assert_eq!(output.status, 3, "{output:?}");
    assert_has(&output.stderr, &["memory limit of 40 MB", "vast.anml:1", "--memory"]);
    assert_has(&output.stdout, &["small.anml"]);
    for command in [&["why", "vast.anml", "1"][..], &["table", "vast.anml"]] {
        assert_eq!(run_with(&files, &[command, &["--memory", "40"]].concat()).status, 3, "{command:?}");
    }
    let sized = "param n = 2 atoms p(1..n) theorem forall i, j in 1..n: p(i) -> (p(j) <-> p(j))";
    assert_eq!(check(sized, &["--set", "n=900..901", "--memory", "40"]).status, 3);
}

#[test]
fn a_reading_that_would_never_end_keeps_to_the_time_limit() {
    let endless =
        "atoms p axiom forall i in 1..9000: forall j in 1..9000: forall k in 1..9000: true theorem p";
    let output = check(endless, &["--timeout", "0.1", "--max-expansion", "10000000000000000"]);
    assert_eq!(output.status, 3, "{output:?}");
    assert_has(&output.stderr, &["--timeout"]);
    let flags = ["responses", "t.anml", "A", "--timeout", "0.1", "--max-expansion", "10000000000000000"];
    assert_eq!(run_with(&[("t.anml", endless)], &flags).status, 3);
}
