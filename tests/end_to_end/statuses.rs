//! Exit status 0 means that all is as stated, whichever command is asked.

use std::time::Duration;

use crate::harness::{Output, assert_has, check, feed_in, folder_with, run, run_in};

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
