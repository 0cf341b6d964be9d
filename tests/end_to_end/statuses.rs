//! Exit status 0 means that all is as stated, whichever command is asked.

use std::path::Path;
use std::time::Duration;

use serde_json::json;

use crate::harness::{CROWDED, Output, assert_has, check, feed_in, folder_with, run, run_in};

const PROTOCOL: &str =
    "agents A, B actions ask states asked, closed\nrule start <-> [A.ask(B)] (asked & closed)\n";

/// Asks about the theorem `t` of a theory, which says `formula`, in each way that gives a verdict.
fn ask_every_command(theory: &str, formula: &str, flags: &[&str]) -> Vec<(String, Output)> {
    let folder = folder_with(&[("t.anml", format!("{theory}\ntheorem t: {formula}\n"))]);
    let ask = |args: &[&str], input: &str| {
        (format!("{args:?} {input:?}"), feed_in(folder.path(), &[args, flags].concat(), input))
    };
    let commands = [
        &["check", "t.anml", "--certificates", "saved"][..],
        &["check", "t.anml", "--only", "t"],
        &["check", "t.anml", "--only", "t", "--format", "json"],
        &["check", "t.anml", "--only", "t", "--format", "junit"],
        &["verify", "t.anml", "saved"],
        &["verify", "t.anml", "saved", "--only", "t"],
        &["prove", formula, "--import", "t.anml"],
        &["prove", formula, "--import", "t.anml", "--format", "json"],
        &["why", "t.anml", "t"],
        &["table", "t.anml"],
    ];
    let entries = [
        format!("{formula}\n"),
        format!("theorem u: {formula}\n"),
        format!("prove u: {formula}\nauto\n"),
        "check t\n".to_owned(),
        "check\n".to_owned(),
        "why t\n".to_owned(),
    ];
    let sessions = entries.iter().map(|entry| ask(&["repl", "t.anml"], entry));
    commands.iter().map(|args| ask(args, "")).chain(sessions).collect()
}

#[track_caller]
fn assert_all(answers: Vec<(String, Output)>, status: i32, word: &str) {
    for (question, output) in answers {
        let says_why = output.stdout.contains(word) || output.stderr.contains(word);
        assert!(output.status == status && says_why, "{question}: {output:?}");
    }
}

#[test]
fn the_labelled_commands_exit_as_expected() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/statuses");
    let mut table = csv::Reader::from_path(folder.join("expected.csv")).unwrap();
    let rows: Vec<csv::StringRecord> = table.records().map(Result::unwrap).collect();
    assert!(rows.len() >= 17);
    let mut wrong = Vec::new();
    for row in &rows {
        // Every second piece is in quotes, and is one argument.
        let pieces = row[0].split('\'').zip([false, true].into_iter().cycle());
        let args: Vec<&str> = pieces
            .flat_map(
                |(piece, is_quoted)| if is_quoted { vec![piece] } else { piece.split_whitespace().collect() },
            )
            .collect();
        let output = run_in(&folder, &args);
        if !row[1].split(' ').any(|status| status == output.status.to_string()) {
            wrong.push(format!("`{}` should exit with {}: {output:?}", &row[0], &row[1]));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn every_command_passes_a_sound_theory() {
    let theory = format!("{PROTOCOL}atoms p, q axiom one: p means asked: q");
    for formula in ["p", "asked -> closed", "asked -> B_B p"] {
        assert_all(ask_every_command(&theory, formula, &[]), 0, "proved");
    }
}

#[test]
fn every_command_fails_on_axioms_that_clash() {
    let theory = format!("{PROTOCOL}atoms p, q axiom one: p axiom two: !p");
    // Only the first of these proofs cites an axiom.
    for formula in ["q", "q -> q", "asked -> closed"] {
        assert_all(ask_every_command(&theory, formula, &[]), 1, "these clash: one, two");
    }
    let output = run_in(folder_with(&[("t.anml", &theory)]).path(), &["run", "t.anml", "--to", "closed"]);
    assert_all(vec![("run".to_owned(), output)], 1, "these clash: one, two");
    let theory = format!("{theory} theorem q");
    assert_eq!(check(&theory, &["--format", "json"]).objects()[0]["ok"], false);
    let claims = anml::check(&theory, Duration::MAX).unwrap();
    assert!(!claims[0].is_as_stated && claims[0].explanation.contains("these clash: one, two"));
    assert_eq!(check("atoms p axiom p axiom !p", &[]).status, 1, "there need be no claim");
}

#[test]
fn a_clash_that_is_stated_passes() {
    let theory = "atoms p, q axiom one: p axiom two: !p theorem t: q theorem false";
    let folder = folder_with(&[("t.anml", theory)]);
    for args in [
        &["check", "t.anml", "--certificates", "saved", "--deny-warnings"][..],
        &["check", "t.anml", "--only", "t"],
        &["verify", "t.anml", "saved"],
        &["why", "t.anml", "t"],
        &["table", "t.anml"],
        &["prove", "false", "--import", "t.anml"],
    ] {
        assert_eq!(run_in(folder.path(), args).status, 0, "{args:?}");
    }
    assert!(anml::check(theory, Duration::MAX).unwrap().iter().all(|claim| claim.is_as_stated));
}

#[test]
fn a_constant_that_is_false_states_no_clash() {
    let theory = "param n = 3 atoms p axiom one: p axiom two: !p";
    assert_all(ask_every_command(theory, "n >= 5", &[]), 1, "these clash: one, two");
}

#[test]
fn axioms_may_clash_for_one_claim_alone() {
    // Only the second claim names a sender of two members, and only for such a sender is the schema false.
    let theory = "agents a, b, c
        message s.tell(r) requires forall i, j in s: i = j
        schema single(m: message): FP(m)
        theorem alone: B_a true
        theorem together: [{a, b}.tell(c)]true";
    let output = check(theory, &[]);
    assert_eq!(output.status, 1, "{output:?}");
    assert_has(&output.stdout, &["ok    alone", "FAIL  together", "these clash: single"]);
}

#[test]
fn a_test_of_consistency_that_gives_up_is_unknown() {
    // No process fits in one megabyte, so the search ends as soon as it looks at the gauge.
    let theory = format!("atoms at(1..17, 1..8) axiom {CROWDED} theorem t: true");
    let folder = folder_with(&[("t.anml", theory)]);
    let ask = |args: &[&str]| {
        let output = run_in(folder.path(), &[args, &["--memory", "1", "--timeout", "inf"]].concat());
        (format!("{args:?}"), output)
    };
    let answers = [
        ask(&["check", "t.anml"]),
        ask(&["check", "t.anml", "--format", "json"]),
        ask(&["check", "t.anml", "--format", "junit"]),
        ask(&["why", "t.anml", "t"]),
        ask(&["table", "t.anml"]),
        ask(&["prove", "true", "--import", "t.anml"]),
    ];
    assert_all(answers.into(), 3, "the test of the axioms");
}

#[test]
fn every_command_fails_on_meanings_that_clash() {
    let theory = format!("{PROTOCOL}atoms p, safe means asked: p means closed: !p");
    assert_all(ask_every_command(&theory, "asked -> B_B safe", &[]), 1, "incoherent");
    let theory = format!("{theory}\ntheorem t: asked -> B_B safe\ntheorem plain: asked -> closed");
    assert_has(
        &check(&theory, &["--only", "t"]).stdout,
        &["FAIL  t: proved, but the meanings clash", "1. A.ask(B)"],
    );
    let object = &check(&theory, &["--only", "t", "--format", "json"]).objects()[0];
    assert_eq!(
        json!([object["verdict"], object["ok"], object["warnings"][0]["code"]]),
        json!(["proved", false, "incoherent"])
    );
    assert_has(
        &check(&theory, &["--only", "t", "--format", "junit"]).stdout,
        &["failures=\"1\"", "A.ask(B)"],
    );
    assert!(!anml::check(&theory, Duration::MAX).unwrap()[0].is_as_stated);
    assert_eq!(check(&theory, &["--only", "plain"]).status, 0, "it says nothing of meanings");
}

#[test]
fn verify_decides_a_default_claim_that_has_no_certificate() {
    for (effect, status) in [("asked & closed", 0), ("asked", 1)] {
        let theory = format!("{}theorem t: start -> !asked", PROTOCOL.replace("asked & closed", effect));
        let folder = folder_with(&[("t.anml", theory)]);
        let checked = run_in(folder.path(), &["check", "t.anml", "--only", "t", "--certificates", "saved"]);
        let output = run_in(folder.path(), &["verify", "t.anml", "saved"]);
        assert_eq!((checked.status, output.status), (0, status), "{output:?}");
        assert_has(&output.stdout, &["ok    well-defined: proved", "deadlock-free: "]);
        assert!(!output.stdout.contains("missing"), "{output:?}");
    }
}

#[test]
fn a_label_and_a_default_claim_of_one_name_have_a_certificate_each() {
    let folder = folder_with(&[("t.anml", format!("{PROTOCOL}nontheorem deadlock-free: asked"))]);
    for args in [&["check", "t.anml", "--certificates", "saved"][..], &["verify", "t.anml", "saved"]] {
        let output = run_in(folder.path(), args);
        assert_eq!(output.status, 0, "{output:?}");
        assert_has(&output.stdout, &["deadlock-free: refuted, as stated", "deadlock-free: proved"]);
    }
    let saved = folder.path().join("saved").read_dir().unwrap().next().unwrap().unwrap().path();
    assert_eq!(saved.read_dir().unwrap().count(), 3);
}

#[test]
fn warnings_fail_only_if_they_are_denied() {
    let vacuous = "atoms p, q theorem t: p & !p -> q";
    let dead_move = format!("{PROTOCOL}states never rule never <-> [B.ask(A)] closed\ntheorem t: terminates");
    let sound = format!("{PROTOCOL}theorem t: terminates");
    for (theory, denied) in [(vacuous, 1), (&dead_move, 1), (&sound, 0)] {
        let folder = folder_with(&[("t.anml", theory)]);
        for args in [&["check", "t.anml", "--certificates", "saved"][..], &["verify", "t.anml", "saved"]] {
            assert_eq!(run_in(folder.path(), args).status, 0, "{theory}");
            for format in ["text", "json", "junit"] {
                let output =
                    run_in(folder.path(), &[args, &["--deny-warnings", "--format", format]].concat());
                let shown = if format == "junit" { "<failure" } else { "warning (" };
                assert_eq!(output.status, denied, "{theory}: {output:?}");
                assert!(format == "json" || output.stdout.contains(shown) == (denied == 1), "{output:?}");
            }
        }
    }
    assert_eq!(run(&["prove", "p & !p -> q"]).status, 0);
    assert_eq!(run(&["prove", "p -> p", "--deny-warnings"]).status, 0);
    let output = run(&["prove", "p & !p -> q", "--deny-warnings"]);
    assert_eq!(output.status, 1);
    assert_has(&output.stdout, &["proved, but warnings are denied", "warning (vacuous)"]);
}
