//! Flags, output formats and exit statuses.

use serde_json::json;

use crate::harness::{CROWDED, assert_refused, check, claims, run, run_with};

const MIXED: &str =
    "atoms p, q\naxiom sure: p\naxiom idle: q | !q\ntheorem good: p\nnontheorem open: q\ntheorem q\n";

fn hard() -> String {
    format!("atoms at(1..17, 1..8)\ntheorem hard: !{CROWDED}\n")
}

/// The same as a protocol, with far too many states to list.
const HARD_PROTOCOL: &str = "agents G = p[1..15], H = h[1..14] actions take states at(G, H), closed
rule forall i in G, h in H: !(exists j in G: at(j, h)) <-> [i.take(h)] at(i, h)
theorem hard: !(forall i in G: exists h in H: at(i, h))\n";

/// Its states outgrow any small limit on memory.
const TOO_LARGE: &str = "agents G = c[1..8] agent i in G var x in 0..99 when x < 99 set x = x + 1
theorem small: K_c1 (c2.x < 100)\n";

#[test]
fn standard_theories_are_in_the_binary() {
    let output = run_with(&[("unrelated", "")], &["check", "cnp", "request", "iterated-cnp"]);
    assert_eq!(output.status, 0, "{output:?}");
    assert_eq!(output.stdout.matches("ok    termination: proved").count(), 3);
}

#[test]
fn json_has_one_object_for_each_claim_in_order() {
    let mut objects = claims(MIXED);
    for object in &mut objects {
        assert!(object.as_object_mut().unwrap().remove("seconds").unwrap().is_f64());
    }
    let model = json!({"worlds": 1, "root": 0, "atoms": {"p": [0], "q": []}, "actions": {}, "beliefs": {}, "knowledge": {}, "intentions": {}});
    assert_eq!(
        objects,
        [
            json!({"file": "t.anml", "name": "good", "expected": "theorem", "verdict": "proved", "ok": true, "warnings": [], "uses": ["sure"]}),
            json!({"file": "t.anml", "name": "open", "expected": "nontheorem", "verdict": "refuted", "ok": true, "warnings": [], "model": model}),
            json!({"file": "t.anml", "name": "line 6", "expected": "theorem", "verdict": "refuted", "ok": false, "warnings": [], "model": model}),
        ]
    );
}

#[test]
fn the_worst_outcome_sets_the_exit_status() {
    assert_eq!(check(MIXED, &["--only", "good", "--only", "open"]).status, 0);
    assert_eq!(check(MIXED, &["--only", "6"]).status, 1);
    let little_memory = ["--memory", "60", "--jobs", "1"];
    assert_eq!(check(TOO_LARGE, &little_memory).status, 3);
    let output = run_with(
        &[("a.anml", MIXED), ("b.anml", TOO_LARGE)],
        &[&["check", "."], &little_memory[..]].concat(),
    );
    assert!(output.status == 1 && output.stdout.contains("1 failed, "), "{output:?}");
    let output =
        run_with(&[("a.anml", "theorem ("), ("deep/b.anml", MIXED), ("notes.txt", "(")], &["check", "."]);
    assert_eq!(output.status, 2);
    assert!(output.stdout.contains("3 claims: 2 as stated, 1 failed"), "the other files are still checked");
}

#[test]
fn unknown_names_the_limit_and_its_flag() {
    for theory in [&hard(), HARD_PROTOCOL] {
        for (flag, value) in [("--timeout", "1e-9"), ("--memory", "1")] {
            let output = check(theory, &[flag, value, "--only", "hard", "--format", "json"]);
            let claim = &output.objects()[0];
            assert_eq!(
                (output.status, &claim["verdict"], &claim["ok"]),
                (3, &json!("unknown"), &json!(false))
            );
            assert!(claim["reason"].as_str().unwrap().contains(flag), "{claim}");
        }
    }
}

#[test]
fn the_number_of_jobs_changes_nothing() {
    let [one, four] = ["1", "4"].map(|jobs| run(&["check", "tests/cases/random-protocols", "--jobs", jobs]));
    assert_eq!((one.status, four.status), (0, 0), "{one:?}");
    assert!(one.stdout.matches("\n  ok  ").count() >= 216, "{one:?}");
    assert_eq!(one.stdout, four.stdout);
}

#[test]
fn set_reaches_imported_parameters() {
    let files = [("t.anml", "import cnp theorem n = 5 nontheorem !called(c5)")];
    assert_eq!(run_with(&files, &["check", "t.anml", "--set", "n=5"]).status, 0);
    assert_eq!(run(&["check", "cnp", "--set", "n=1", "--only", "one-winner"]).status, 1);
}

#[test]
fn bad_usage_is_refused() {
    for (args, message) in [
        (&["check", "cnp", "--set", "m=2"][..], "no `param` is named `m`"),
        (&["check", "cnp", "--set", "n"], "as in n=50"),
        (&["check", "cnp", "--only", "terminaton"], "did you mean `termination`?"),
        (&["check", "cnp", "--timeout", "soon"], "seconds"),
        (&["check", "reqest"], "did you mean `request`?"),
        (&["check", "absent.anml"], "cannot read `absent.anml`"),
        (&["check", ".ci"], "there is no theory under"),
        (&["prove", "p &"], "expected a formula"),
        (&["prove", "p", "--import", "absent.anml"], "cannot read"),
    ] {
        assert_refused(&run(args), &[message]);
    }
}

#[test]
fn inconsistent_axioms_fail_unless_a_claim_says_false() {
    let axioms = "atoms p, q axiom one: p axiom two: q axiom three: !p theorem !q";
    let output = check(axioms, &[]);
    assert!(output.status == 1 && output.stdout.contains("these clash: one, three"), "{output:?}");
    assert_eq!(
        claims(axioms)[0]["warnings"].as_array().unwrap().last().unwrap()["code"],
        "inconsistent-axioms"
    );
    assert_eq!(check(&format!("{axioms} theorem false"), &[]).status, 0);
}

#[test]
fn a_premise_that_cannot_hold_gets_a_warning() {
    let theory = "agents G = c[1..2] atoms p, q(G) actions a, b axiom [a]false & !q(c1)
        theorem p & !p -> q  theorem [a]p  theorem forall i in G: q(i) & q(c1) -> p
        theorem [a]false  theorem [b](p | !p)  theorem forall i in G: q(i) -> q  nontheorem p -> q";
    let warned: Vec<bool> =
        claims(theory).iter().map(|claim| claim["warnings"][0]["code"] == "vacuous").collect();
    assert_eq!(warned, [true, true, true, false, false, false, false]);
}

#[test]
fn prove_infers_names_from_their_positions() {
    for (formula, status) in [
        ("B_i p -> !B_i !p", 0),
        ("B_i p -> p", 1),
        ("[a]a & <a>true -> <a>a", 0),
        ("p(i) -> p", 0),
        ("p -> p(i)", 1),
        ("p(i) -> p(j)", 1),
        ("start & [step]start -> start", 0),
        ("E_{i, j} p -> B_j p", 0),
        ("forall k in {i, j}: [k.a(3)]p -> [k.a(3); q?]p", 0),
        ("price(3) -> price", 0),
    ] {
        let output = run(&["prove", formula]);
        assert_eq!(output.status, status, "{formula}: {output:?}");
    }
    assert_eq!(run(&["prove", "accepted(c1) -> !rejected(c1)", "--import", "cnp"]).stdout, "proved\n");
}

#[test]
fn a_shown_theory_is_a_file_to_start_from() {
    let listed = run(&["list"]).stdout;
    assert!(listed.lines().any(|line| line.starts_with("fipa-request ")), "{listed}");
    crate::harness::assert_as_stated(&run(&["show", "fipa-request"]).stdout);
    assert_refused(&run(&["show", "fipa-requets"]), &["did you mean `fipa-request`?"]);
}

#[test]
fn a_portfolio_gives_the_same_verdicts() {
    let pigeons = "atoms at(1..9, 1..8)
        define apart = forall h in 1..8, p in 1..9, q in 1..9: p < q -> !(at(p, h) & at(q, h))
        theorem too-many: !(apart & forall p in 1..9: exists h in 1..8: at(p, h))
        nontheorem enough: !(apart & forall p in 1..8: exists h in 1..8: at(p, h))";
    assert_eq!(check(pigeons, &["--jobs", "8"]).status, 0);
}

#[test]
fn a_shell_can_complete_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        crate::harness::assert_has(&run(&["completions", shell]).stdout, &["monitor", "certificates"]);
    }
}
