//! Claims about every size of a group, and about ranges of sizes.

use serde_json::{Value, json};

use crate::harness::{
    assert_as_stated, assert_has, assert_refused, check, claims, feed, folder_with, run, run_in, run_with,
};

/// Each guest takes a seat, of which there are six.
const SEATS: &str = "param n = 2
agents G = c[1..n]
actions sit
states closed, seated(G)
var taken in 0..6
rule closed <-> seated(G)
rule forall i in G: !seated(i) & taken < 6 <-> [i.sit] (seated(i) & taken := taken + 1)
";

fn first(text: &str, flags: &[&str]) -> Value {
    check(text, &[flags, &["--format", "json"]].concat()).objects().remove(0)
}

fn reason(text: &str) -> String {
    let report = first(text, &[]);
    assert_eq!(report["verdict"], "unknown", "{report}");
    report["reason"].as_str().unwrap().to_owned()
}

#[test]
fn the_theorems_of_the_library_hold_for_every_group() {
    let theories = [
        "cnp",
        "iterated-cnp",
        "two-phase-commit",
        "fipa-contract-net",
        "fipa-iterated-contract-net",
        "fipa-english-auction",
        "fipa-dutch-auction",
        "fipa-brokering",
        "fipa-recruiting",
        "lock",
        "election",
        "networked-cnp",
    ];
    let output = run(&[&["check", "--set", "n=1..", "--format", "json"], &theories[..]].concat());
    let reports = output.objects();
    assert!(output.status == 0, "{:#?}", Vec::from_iter(reports.iter().filter(|it| it["ok"] != true)));
    assert!(reports.iter().filter(|it| it["every"] == json!({"n": 1})).count() > 60);
    assert!(reports.iter().all(|it| it["every"].is_object() != it["at"].is_object()));
}

#[test]
fn the_shared_cases_fail_first_where_their_comments_say() {
    let mut compared = 0;
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases/every-n")).unwrap() {
        let text = std::fs::read_to_string(entry.unwrap().path()).unwrap();
        let kept = text.lines().filter(|line| !line.starts_with("theorem"));
        let sizes = Vec::from_iter(text.lines().filter_map(|line| line.split_once("# first at n = ")));
        if !sizes.is_empty() && !text.contains("import") {
            for (report, (_, size)) in claims(&Vec::from_iter(kept).join("\n")).iter().zip(sizes) {
                assert_eq!(report["at"]["n"].to_string(), size, "{report}");
                compared += 1;
            }
        }
    }
    assert!(compared > 30, "{compared}");
}

#[test]
fn a_range_has_both_its_ends() {
    let text = format!("{SEATS}theorem deadlock-free");
    let at = |range: &str| first(&text, &["--set", range]);
    assert_eq!((&at("n=2..6")["every"], &at("n=2..6")["up-to"]), (&json!({"n": 2}), &json!({"n": 6})));
    assert_eq!(at("n=2..7")["at"], json!({"n": 7}));
    assert_eq!(at("n=9..")["at"], json!({"n": 9}));
    assert_eq!(at("n=1..")["run"].as_array().unwrap().len(), 6);
    assert_eq!(check(&text, &["--set", "n=1.."]).status, 1);
    assert_has(&check(&text, &["--set", "n=2..6"]).stdout, &["proved for n = 2 to 6"]);
    // The same sizes, for a claim that fails only in small groups.
    assert_as_stated(&format!(
        "{SEATS}theorem for every n >= 3: closed -> taken >= 3\nnontheorem for every n >= 2: closed -> taken >= 3"
    ));
}

#[test]
fn a_claim_for_every_n_does_not_depend_on_the_size_that_is_set() {
    let text = format!("{SEATS}nontheorem for every n: deadlock-free");
    for size in ["n=1", "n=3", "n=9"] {
        assert_eq!(first(&text, &["--set", size])["at"], json!({"n": 7}));
    }
}

#[test]
fn one_large_size_is_not_judged_by_the_small_ones() {
    let text = format!(
        "{SEATS}nontheorem deadlock-free\ntheorem halts(step)\ntheorem !closed\nnontheorem taken < 6"
    );
    assert_eq!(check(&text, &["--set", "n=60"]).status, 0);
}

#[test]
fn a_group_may_be_larger_or_smaller_than_its_parameter() {
    for (members, least) in [("c[0..n]", 6), ("c[1..n + 2]", 5), ("c[3..n]", 9)] {
        let text = SEATS.replace("c[1..n]", members).replace("n = 2", "n = 4");
        let report = first(&format!("{text}nontheorem for every n >= 3: deadlock-free"), &[]);
        assert_eq!(report["at"], json!({"n": least}), "{members}");
        assert_as_stated(&format!("{text}theorem for every n >= 3: closed -> count(seated) = size(G)"));
    }
}

#[test]
fn the_parameter_counts_wherever_it_stands() {
    // Each of these fails late, and would be proved if `n` were read as its value in the file.
    for (lines, size) in [
        ("nontheorem for every n: n < 12", 12),
        ("define small = n < 12\nnontheorem for every n: small", 12),
        ("param half = n / 2\nnontheorem for every n: half < 6", 12),
        ("nontheorem for every n: size(G) != 12", 12),
        ("nontheorem for every n: count(i in G: !seated(i)) < 12", 12),
        ("nontheorem for every n: forall k in 1..n: k < 12", 12),
        ("nontheorem for every n: forall i in G: count(j in G - {i}: !seated(j)) < 11", 12),
        ("states odd\nrule n = 12 & !odd <-> [sit] odd\nnontheorem for every n: !odd", 12),
        ("var big\ninitially big := (n > 11)\nnontheorem for every n: !big", 12),
    ] {
        assert_eq!(first(&format!("{SEATS}{lines}"), &[])["at"], json!({"n": size}), "{lines}");
    }
}

#[test]
fn imports_macros_and_aliases_are_read_again_at_each_size() {
    let user = "import \"seats.anml\"
define room(k) = count(seated) < k
define waits(i) = !seated(i) & room(6)
theorem bound for every n: count(seated) <= 6 | taken = 6
nontheorem late for every n: room(6)
theorem one for every n: forall i in G: seated(i) -> [step*]!waits(i)";
    let output =
        run_with(&[("seats.anml", SEATS), ("t.anml", user)], &["check", "t.anml", "--format", "json"]);
    let reports = output.objects();
    assert_eq!((&reports[1]["at"], &reports[2]["every"]), (&json!({"n": 6}), &json!({"n": 1})), "{output:?}");
}

#[test]
fn a_run_may_end_before_an_optional_move_unless_that_is_fair() {
    let text = format!("{SEATS}optional any i in G: i.sit\n");
    let claim = "theorem for every n: eventually(seated)";
    assert_as_stated(&format!("{text}nontheorem deadlock-free\nnon{claim}"));
    assert_as_stated(&format!("{text}nontheorem deadlock-free\nfair forall i in G: i.sit\n{claim}"));
}

#[test]
fn unknown_says_how_far_it_got_and_why_no_further() {
    let all = "param n = 2\nagents M, G = c[1..n]\nactions call\nstates closed, called(G)
rule !closed <-> [M.call(G)] (closed & called(G))\n";
    let named = reason(&format!("{all}theorem for every n: closed -> called(c1)"));
    assert_has(&named, &["it holds for n = 1 to 128", "names `c1`"]);
    let ordered = reason(&format!("{all}theorem for every n: closed -> forall k in 1..n: k <= n"));
    assert_has(&ordered, &["it holds for n = 1 to 128", "there is no proof for every n"]);
    // A range with an end needs no template.
    assert_eq!(check(&format!("{all}theorem closed -> called(c1)"), &["--set", "n=1..9"]).status, 0);
}

#[test]
fn an_error_at_some_size_names_that_size() {
    let overflows = SEATS.replace(" & taken < 6", "");
    for claim in ["theorem for every n: true", "theorem for every n: halts(step)"] {
        let output = check(&format!("{overflows}{claim}"), &[]);
        assert_eq!(output.status, 2, "{output:?}");
        assert_has(&(output.stdout + &output.stderr), &["at n = 7", "`taken`"]);
    }
    let output = check(&format!("{SEATS}theorem for every n: closed -> seated(c2)"), &[]);
    assert_eq!(output.status, 2);
    assert_has(&output.stdout, &["at n = 1", "`c2`", "for every n >= "]);
}

#[test]
fn bad_sizes_are_refused() {
    assert_refused(&check(&format!("{SEATS}theorem for every m: closed"), &[]), &["`m` is no `param`"]);
    assert_refused(&run(&["check", "cnp", "--set", "n=3..2"]), &["this range is empty"]);
    assert_refused(&run(&["check", "cnp", "--set", "n=..3"]), &["n=2..8"]);
    assert_refused(&run(&["check", "cnp", "--set", "m=1.."]), &["no `param` is named `m`"]);
    assert_refused(&run(&["draw", "cnp", "--set", "n=1.."]), &["expected one number"]);
    let both = ["check", "iterated-cnp", "--set", "n=1..", "--set", "rounds=1..2"];
    assert_refused(&run(&both), &["both `n` and `rounds` have a range"]);
}

#[test]
fn an_invariant_that_is_kept_only_in_small_groups_is_shown_to_fail() {
    let output = feed(&["repl", "cnp"], "prove few for every n: count(proposed) <= 3\ninvariant\nqed\n");
    assert_has(&output.stdout, &["at n = 4", "is not inductive", "proposed(c4)"]);
    assert!(!output.stdout.contains("few: proved"), "{}", output.stdout);
}

/// What `why` prints can be typed back.
#[test]
fn the_ranking_that_why_prints_proves_the_claim() {
    let why = run(&["why", "cnp", "termination", "--set", "n=1.."]).stdout;
    let ranking = why.split_once("every move lowers ").expect(&why).1.lines().next().unwrap();
    assert_has(ranking, &["for i in G"]);
    let session = format!("prove ends for every n: halts(step)\ninvariant well-defined\n{ranking}\n");
    assert_has(&feed(&["repl", "cnp"], session).stdout, &["ends: proved for every n"]);
}

#[test]
fn a_certificate_covers_just_the_sizes_and_the_rules_that_it_is_about() {
    let text = format!("{SEATS}theorem ends: halts(step)\ntheorem room: deadlock-free");
    let looping = text.replace("!seated(i) & taken < 6", "taken < 6").replace("taken + 1", "taken");
    let folder = folder_with(&[("t.anml", &text)]);
    let anml = |args: &[&str]| run_in(folder.path(), args);
    let verify = |sizes: &str, claim: &str| anml(&["verify", "t.anml", "c", "--set", sizes, "--only", claim]);
    assert_eq!(anml(&["check", "t.anml", "--set", "n=2..6", "--certificates", "c"]).status, 0);
    assert_eq!(verify("n=2..6", "room").status, 0);
    for sizes in ["n=2..7", "n=1..6", "n=2..", "n=7"] {
        assert_has(&verify(sizes, "room").stdout, &["does not fit"]);
    }
    assert_eq!(anml(&["check", "t.anml", "--set", "n=2..", "--certificates", "c"]).status, 1);
    assert_has(&verify("n=2..", "room").stdout, &["refuted at n = 7"]);
    assert_has(&verify("n=2..6", "room").stdout, &["does not fit"]);
    assert_has(&verify("n=2..", "ends").stdout, &["proved for every n >= 2"]);
    assert_eq!(verify("n=500", "ends").status, 0);
    assert_has(&verify("n=1..", "ends").stdout, &["does not fit"]);
    std::fs::write(folder.path().join("t.anml"), looping).unwrap();
    assert_has(&verify("n=2..", "ends").stdout, &["does not fit"]);
}

#[test]
fn a_damaged_proof_for_every_size_is_no_verdict() {
    let folder = folder_with(&[("t.anml", format!("{SEATS}theorem x for every n: halts(step)"))]);
    let anml = |args: &[&str]| run_in(folder.path(), args);
    assert_eq!(anml(&["check", "t.anml", "--certificates", "c"]).status, 0);
    let path = folder.path().join("c").read_dir().unwrap().next().unwrap().unwrap().path().join("x.json");
    let whole: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    let damages = [
        ("least", json!(0)),
        ("least", json!(9)),
        ("refutations", json!([])),
        ("reasons", json!([])),
        ("predicates", json!([])),
    ];
    for (field, value) in damages {
        let mut damaged = whole.clone();
        assert!(!damaged["across"]["induction"][field].is_null(), "{field}");
        damaged["across"]["induction"][field] = value;
        std::fs::write(&path, damaged.to_string()).unwrap();
        let output = anml(&["verify", "t.anml", "c"]);
        assert!(output.status != 0 && output.stdout.contains("x: unknown"), "{field}: {output:?}");
    }
}

#[test]
fn moves_are_told_apart_by_the_actions_that_they_name() {
    let text = "param n = 2
agents M, G = c[1..n]
actions wash, dry
message s.ask(r, a: action)
states closed, washing(G), drying(G)
rule forall i in G: !washing(i) & !drying(i) <-> [M.ask(i, wash)] washing(i) | [M.ask(i, dry)] drying(i)
rule forall i in G: washing(i) | drying(i) <-> [i.dry] closed
";
    assert_as_stated(&format!(
        "{text}theorem for every n: forall i in G: [M.ask(i, wash)] (washing(i) & !drying(i))
        nontheorem for every n: forall i in G: count(drying) >= 4 -> [M.ask(i, dry)] washing(i)
        nontheorem for every n: forall i in G: count(drying) >= 4 -> [M.ask(i, wash)] false"
    ));
}
