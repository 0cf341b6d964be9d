//! Rules read as a statechart, and the runs that refute claims.

use serde_json::{Value, json};

use crate::harness::{assert_as_stated, assert_has, check, claims};

#[test]
fn a_move_enters_leaves_and_keeps() {
    assert_as_stated(
        "agents G = c[1..2] actions begin, dive, mark, quit, clear, both
        states talk, outer, inner, closed, flag, seen(G)
        rule talk <-> one-of(outer, closed)
        rule inner -> outer
        rule start <-> [dive] (inner & flag & seen(G)) | [both] (outer & closed)
        rule inner <-> [quit] closed & [clear] !outer & one-of([mark] seen({c1}), [begin] forall i in {c1}: seen(i))
        theorem above: [dive] (outer & talk)
        theorem rivals-and-below: [quit] (!outer & !inner & flag)
        theorem negated-and-below: [clear] (!inner & !talk & flag)
        theorem exactly: [mark] !seen(c2)
        theorem at-least: seen(c2) -> [begin] seen(c2)
        theorem entering-wins: [both] (outer & closed & !well-defined)
        theorem only-where-guarded: <quit>true <-> inner
        nontheorem well-defined & deadlock-free",
    );
}

#[test]
fn a_sequence_is_not_interrupted() {
    assert_as_stated(
        "actions a, b, c, d, other states closed, aside
        rule start <-> [a; (b + c; d); a] closed | [other] aside
        theorem [a; (b + c)] (start & [other + b]false)
        theorem reachable(<a; b; a>closed & <a; c; d; a>closed & [a; c; a]false)
        theorem [other]!closed & halts(step)
        theorem closed -> [step]false
        nontheorem deadlock-free",
    );
}

#[test]
fn counting_drops_instances_whose_guard_is_false() {
    assert_as_stated(
        "param top = 3 actions up states counting, at(0..top)
        define closed = at(top)
        rule counting <-> one-of k in 0..top: at(k)
        rule start <-> [up] at(0)
        rule forall k in 0..top: at(k) & k < top <-> [up] at(k + 1)
        theorem terminates & well-defined & eventually(closed)
        theorem at(2) -> always(!at(1))
        nontheorem eventually(at(1))",
    );
}

const LOOPING: &str = "actions open, spin, back, fail, finish states talk, ready, spinning, stuck, closed
    rule talk <-> one-of(ready, spinning, stuck, closed)
    rule !talk <-> [open] ready
    rule ready <-> [fail] stuck | [spin] spinning | [finish] closed
    rule spinning <-> [back] ready ";

#[test]
fn a_refutation_has_its_run_and_its_loop() {
    let fields = |claim: &Value| json!([claim["run"], claim["then"], claim["loop"]]);
    for (claim, expected) in [
        ("deadlock-free", json!([["open", "fail"], null, null])),
        ("terminates", json!([[], ["open"], ["spin", "back"]])),
        ("spinning -> [step*]!closed", json!([["open", "spin"], ["back", "finish"], null])),
        ("spinning -> eventually(stuck | closed)", json!([["open", "spin"], null, ["back", "spin"]])),
        ("ready -> eventually(spinning | closed)", json!([["open"], ["fail"], null])),
        ("reachable(stuck & closed)", json!([[], null, null])),
    ] {
        assert_eq!(fields(&claims(&format!("{LOOPING} theorem {claim}"))[0]), expected, "{claim}");
    }
}

#[test]
fn a_protocol_with_no_claim_gets_the_standard_four() {
    let verdicts: Vec<Value> =
        claims(LOOPING).iter().map(|claim| json!([claim["name"], claim["verdict"]])).collect();
    let expected = json!([
        ["well-defined", "proved"],
        ["deadlock-free", "refuted"],
        ["can-close", "refuted"],
        ["terminates", "refuted"]
    ]);
    assert_eq!(json!(verdicts), expected);
}

#[test]
fn other_claims_are_judged_without_the_protocol() {
    assert_as_stated(&format!(
        "{LOOPING} agents i atoms p actions unrelated
        theorem [finish; step]false
        nontheorem B_i [finish; finish]false
        nontheorem [unrelated]p
        nontheorem deadlock-free"
    ));
}

#[test]
fn large_protocols_are_decided_without_listing_their_states() {
    for theory in ["cnp", "fipa-contract-net", "two-phase-commit"] {
        let output = crate::harness::run(&["check", theory, "--set", "n=40", "--quiet"]);
        assert_eq!(output.status, 0, "{output:?}");
    }
}

#[test]
fn large_protocols_with_loops_are_decided_and_their_certificates_verify() {
    let folder = tempfile::tempdir().unwrap();
    for (theory, claims) in [
        ("fipa-brokering", &["no-invented-result"][..]),
        ("fipa-dutch-auction", &["can-always-close", "a-sale-ends-the-auction"]),
        ("fipa-english-auction", &["no-deadlock", "can-always-close"]),
        ("fipa-iterated-contract-net", &["can-always-close", "the-last-round-ends"]),
    ] {
        let flags: Vec<&str> =
            claims.iter().flat_map(|claim| ["--only", claim]).chain(["--set", "n=20"]).collect();
        for command in [&["check", theory, "--certificates", "saved"][..], &["verify", theory, "saved"]] {
            let output = crate::harness::run_in(folder.path(), &[command, &flags].concat());
            assert_eq!(output.status, 0, "{output:?}");
        }
    }
}

#[test]
fn a_group_too_large_to_list_and_too_small_for_hubs_is_decided() {
    let sample = "tests/cases/certificates/sample.anml";
    let output = crate::harness::run(&["check", sample, "--set", "n=26", "--only", "invariant"]);
    assert_eq!(output.status, 0, "{output:?}");
}

#[test]
fn a_protocol_is_warned_of_what_never_comes_about() {
    let theory = "actions go, lost, finish states talk, going, unused, closed, flag
        rule talk <-> one-of(going, unused, closed)
        rule going -> flag
        rule !talk <-> [go] going
        rule unused <-> [lost] closed
        rule going <-> [finish] closed
        theorem terminates";
    let warnings = &claims(theory)[0]["warnings"];
    let codes: Vec<&Value> = warnings.as_array().unwrap().iter().map(|warning| &warning["code"]).collect();
    assert_eq!(json!(codes), json!(["implied-state", "dead-move", "unreached-state"]), "{warnings}");
}

#[test]
fn a_long_chain_from_the_start_terminates_unless_it_leads_back() {
    let chain = "actions go, begin, reset states at(1..2000) define closed = at(2000)
        rule start -> [begin]at(1)
        rule forall k in 1..1999: at(k) -> [go](at(k + 1) & !at(k))";
    assert_as_stated(&format!("{chain} theorem terminates"));
    assert_as_stated(&format!("{chain} rule at(2000) -> [reset]!at(2000) nontheorem terminates"));
}

#[test]
fn reachable_may_follow_a_premise_about_sizes_at_every_size() {
    let theory = "param n = 2 agents G = c[1..n] actions go states gone(G)
        rule forall i in G: !gone(i) <-> [i.go] gone(i)
        define closed = gone(G)
        theorem two: n >= 2 -> reachable(gone(c[2]))
        theorem each: n >= 2 -> reachable(gone) & forall i in G: n > 1 -> reachable(!gone(i) & gone)
        theorem three: n >= 2 -> reachable(count(gone) = 3)";
    for (size, last) in [("n=1", "three: proved"), ("n=2", "three: refuted"), ("n=3", "three: proved")] {
        assert_has(&check(theory, &["--set", size]).stdout, &["two: proved", "each: proved", last]);
    }
}
