//! `local` hides a declaration from importers, and changes nothing in what its own file means.

use crate::harness::{Output, assert_refused, run_with};

fn check_with_library(library: &str, main: &str) -> Output {
    let main = format!("import \"lib.anml\"\n{main}");
    run_with(&[("lib.anml", library), ("t.anml", &main)], &["check", "t.anml", "--quiet"])
}

#[track_caller]
fn assert_as_stated(library: &str, main: &str) {
    let output = check_with_library(library, main);
    assert_eq!(output.status, 0, "{}{}", output.stdout, output.stderr);
}

#[test]
fn a_private_name_is_not_the_importer_s() {
    assert_as_stated(
        "local atoms p local actions a local agents i define ready = B_i [a]p",
        "atoms p actions a agents i
        nontheorem ready -> B_i [a]p
        nontheorem B_i [a]p -> ready
        theorem ready -> ready",
    );
}

#[test]
fn a_private_name_hides_a_built_in_in_its_own_file_only() {
    assert_as_stated(
        "local actions abort define stuck = [abort]false",
        "nontheorem stuck
        theorem [abort]false",
    );
}

#[test]
fn a_private_name_is_named_in_the_error_of_an_importer() {
    let output = check_with_library("local atoms secret", "theorem secret");
    assert_refused(&output, &["`secret` is not declared", "it is `local` at lib.anml:1"]);
}

#[test]
fn private_laws_and_imports_stay_behind() {
    assert_as_stated(
        "atoms p agents i local axiom p local import intention define wish = I_i p",
        "nontheorem p
        nontheorem wish -> !B_i p",
    );
}

#[test]
fn private_agents_count_only_if_something_public_mentions_them() {
    let schema = "agents A atoms p schema only-a(i: agent): i != A -> p";
    assert_as_stated(&format!("{schema} local agents z"), "nontheorem p");
    assert_as_stated(&format!("{schema} local agents z define sure = B_z p"), "theorem p");
}

#[test]
fn a_private_closed_serves_public_rules() {
    assert_as_stated(
        "actions a states over local define closed = over rule start <-> [a] over",
        "theorem terminates",
    );
}

#[test]
fn a_file_that_is_named_counts_whole_and_a_standard_theory_does_not() {
    let files = [("lib.anml", "local atoms p local axiom p")];
    assert_eq!(run_with(&files, &["prove", "p", "--import", "lib.anml"]).status, 0);
    // `intention` has claims about a private atom `p`, which must not fix the sort of ours.
    assert_eq!(run_with(&files, &["prove", "[p]q -> [p]q", "--import", "intention"]).status, 0);
}

#[test]
fn a_cited_theorem_keeps_its_private_helpers() {
    assert_as_stated(
        "atoms p, q local define both = p & q theorem weaken: both -> p",
        "theorem p & q -> p by { use weaken, auto }",
    );
}

#[test]
fn the_label_of_a_private_rule_never_means_the_importer_s() {
    let output = check_with_library(
        "actions a states closed local rule r: start <-> [a] closed define fine = feasible(r)",
        "rule r: start <-> [a] closed theorem fine",
    );
    assert_refused(&output, &["the rule `r` is `local` to this file"]);
}

#[test]
fn a_private_not_understood_is_exempt_whatever_the_importer_declares() {
    let library = "agents A, B actions ask, answer local actions not-understood
        reply start -> A.ask(B)
        reply A.ask(B) -> B.answer(A)
        reply B.answer(A) -> stop
        agent B
          on ask do B.answer(A)
          on illegal(A) do B.not-understood(A)";
    assert_as_stated(library, "theorem robust(B)");
    assert_as_stated(library, "actions not-understood theorem robust(B)");
}

#[test]
fn an_importer_s_closed_ends_the_protocol_in_place_of_a_private_one() {
    assert_as_stated(
        "actions a states over local define closed = over rule start <-> [a] over",
        "define closed = false nontheorem deadlock-free",
    );
}
