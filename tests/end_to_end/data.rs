//! Variables, counts, `initially` and `sees`, in rules and in blocks.

use crate::harness::{assert_as_stated, assert_has, assert_refused, check, feed_in, folder_with, run_with};

const WORKER: &str = include_str!("../../docs/examples/worker.anml");

/// Runs a command on a theory, with some input.
fn command(name: &str, theory: &str, flags: &[&str], input: &str) -> crate::harness::Output {
    feed_in(folder_with(&[("t.anml", theory)]).path(), &[&[name, "t.anml"], flags].concat(), input)
}

#[test]
fn every_error_in_a_run_is_shown_with_that_run() {
    for (rest, parts) in [
        ("rule !closed <-> [a](x := x + 1)", &["`x` leaves its range 0..2", "3. a  takes x out"][..]),
        ("rule !closed <-> [a](x := 1 & x := y)", &["`x` is set twice", "to 1 and to 0"]),
        ("rule !closed <-> [a](x := 2 / y)", &["divides by zero", "1. a"]),
        ("rule seen(x) <-> [a]closed", &["`0` is out of range for `seen`"]),
        ("rule !closed <-> [a](seen(x + 1) & !seen(1))", &["both enters and negates `seen(1)`"]),
        ("rule start <-> [a]closed rule invalid <-> seen(x)", &["out of range"]),
        ("rule start <-> [a]closed theorem reachable(x / y = 0)", &["divides by zero"]),
        ("rule start <-> [a]closed theorem eventually(seen(x))", &["out of range"]),
    ] {
        let theory = format!("actions a states closed, invalid, seen(1..3) var x in 0..2, y in 0..1 {rest}");
        assert_refused(&check(&theory, &[]), parts);
    }
}

#[test]
fn what_no_run_gets_to_is_no_error() {
    for theory in [
        "actions a states closed var x in 0..2, y in 0..2
         rule x / y = 0 & y > 0 | !closed <-> [a]closed theorem terminates",
        // The rule allows a third try, which the agent never makes.
        "agents A, B actions ask var tries in 0..2 define closed = true
         rule true <-> [A.ask(B)](tries := tries + 1)
         agent A when tries < 2 do A.ask(B)
         theorem terminates & (tries = 2 -> legal(A.ask(B)))",
        "agents G = c[1..2] actions pass states has(G) var here in G = c1, there in G = c2 define closed = true
         initially has(c1)
         rule here != there <-> [pass](has(there) & !has(here) & here := there & there := here)
         theorem count(has) = 1 & has(here)",
        "agents C, S actions put
         agent C var k in 0..2 when k < 2 do C.put(S, k) set k = k + 1
         agent S var seen(0..1) on C.put(S, k) set seen(k) = true
         theorem C.k = 2 -> S.seen(0) & S.seen(1)",
    ] {
        assert_as_stated(theory);
    }
}

#[test]
fn a_guard_that_the_ranges_make_false_still_names_its_action() {
    let rules = "agents A, B actions ask, work, no states closed, seen(0..2) var x in 0..2
        rule start <-> [A.ask(B)]closed\n";
    for rest in [
        "rule x > 2 <-> [B.work]closed agent B when start do B.work
         nontheorem conforms(B) theorem [B.work](!closed | done(A.ask(B)))",
        "rule count(seen) > 3 <-> [B.work]closed theorem [B.work]false theorem closed -> !done(B.work)",
        "agent B var y in 0..2 on ask if y > 2 do B.no(A) nontheorem fits(B) theorem conforms(B)",
        "rule forall k in 0..5: x = k & start <-> [B.work](closed & seen(k) & x := k) theorem terminates",
        "rule forall k in 0..5: x = k & !seen(k) & start <-> [B.work]closed theorem terminates",
        "agent B var y(0..2) for k in 0..5: when x = k set y(k) = true theorem !B.y(1)",
    ] {
        assert_as_stated(&format!("{rules}{rest}"));
    }
    let never = "rule forall i, j in {A, B}: i != j & x > 2 <-> [i.no(j)]closed theorem [A.no(A)]false";
    assert_refused(&check(&format!("{rules}{never}"), &[]), &["no move is labelled `A.no(A)`"]);
}

#[test]
fn a_binder_that_hides_the_assigned_variable_is_named() {
    let theory =
        "actions a states closed var i in 0..2 rule forall i in 0..1: start <-> [a](closed & i := 1)";
    assert_refused(&check(theory, &[]), &["a binder named `i` hides the variable"]);
}

#[test]
fn done_is_history_with_rules_alone() {
    let rules = "agents A, B actions a, b states m, closed var x in 0..1 = 1
        rule start <-> [A.a(B, x)]m rule m & !closed <-> [b]closed\n";
    assert_as_stated(&format!(
        "{rules} theorem closed -> done(b) & done(A.a(B, x)) & !done(A.a(B, 0))
         theorem done(b) -> done(A.a(B, 1)) nontheorem m -> done(b) theorem reachable(done(b))"
    ));
    // With laws, a claim that has nothing of the protocol is about their models.
    assert_as_stated(&format!("{rules} axiom done(A.a(B, 1)) -> done(b) theorem done(A.a(B, 1)) -> done(b)"));
}

#[test]
fn a_case_needs_only_its_own_precondition() {
    let theory = "agents A, B, C atoms ok({B, C}) axiom ok(B) message s.ask(r) requires ok(r) ensures true
        states closed var h in {B, C} = B rule r: start <-> [A.ask(h)]closed";
    assert_as_stated(&format!("{theory} theorem feasible(r)"));
    assert_as_stated(&format!("{} nontheorem feasible(r)", theory.replace("= B", "= C")));
}

#[test]
fn conformance_takes_account_of_shared_variables() {
    assert_as_stated(
        "agents A, B actions ask, yes var shared in 0..2
         reply start -> A.ask(B) reply A.ask(B) -> B.yes(A) reply B.yes(A) -> stop
         agent B on ask if shared = 0 do B.yes(A) when shared = 0 set shared = 1
         nontheorem covers(B) nontheorem deadlock-free",
    );
    let theory = "agents A, B actions go var n in 0..1 states closed rule start <-> [A.go(B)]closed
        agent A on start do A.go(B) agent B when n = 0 set n = 1 theorem conforms(A)";
    assert_refused(&check(theory, &[]), &["`start` reads `n`"]);
    assert_refused(
        &check(&theory.replace("agent A", "agent A enforced"), &[]),
        &["beside an enforced agent"],
    );
    let binding = "agents A, B actions put, yes agent B on A.put(B, k) do B.yes(A) theorem deterministic(B)";
    assert_refused(&check(binding, &[]), &["binds a name"]);
}

#[test]
fn variables_keep_apart_under_an_alias() {
    let inner = "actions a var x in 0..2 define closed = x = 2 rule x < 2 <-> [a](x := x + 1)";
    let outer = "import \"inner.anml\" as m define closed = m/x = 2 var x in 0..1
        theorem terminates theorem x = 0 nontheorem m/x = 0";
    let output = run_with(&[("inner.anml", inner), ("t.anml", outer)], &["check", "t.anml"]);
    assert_eq!(output.status, 0, "{output:?}");
}

#[test]
fn a_run_that_cannot_close_has_the_moves_that_wait() {
    let theory = format!("{WORKER} actions poll rule idle <-> [S.poll] true theorem can-close");
    let stdout = check(&theory, &[]).stdout;
    assert_has(
        &stdout,
        &["No run closes from there", "S.assign(W) needs `idle & tries < 2`", "with tries = 2"],
    );
}

#[test]
fn only_a_claim_that_holds_at_the_start_is_offered_start() {
    let offers = |claim: &str| check(&format!("{WORKER} theorem {claim}"), &[]).stdout.contains("`start -> ");
    assert!(offers("<step*>running") && offers("[S.assign(W)] tries = 1"));
    assert!(!offers("[S.assign(W)] tries = 2") && !offers("<step*>tries = 3"));
}

#[test]
fn simulate_takes_any_move_and_any_start_by_name() {
    let many = "agents G = c[1..1500] agent i in G var x when !x set x = true";
    assert_has(&command("simulate", many, &[], "c1500.skip\n").stdout, &["Move 1: c1500.skip", "c1500.x"]);
    let atoms = "agents A atoms p(1..12) agent A knows p";
    assert_has(&command("simulate", atoms, &[], "start with p(1), p(12)\n").stdout, &["States: p(1), p(12)"]);
}

#[test]
fn every_command_knows_the_values() {
    assert_has(
        &command("simulate", WORKER, &[], "assign\n").stdout,
        &["sets tries = 1", "running, tries = 1"],
    );
    assert_has(&command("run", WORKER, &["--to", "tries = 2"], "").stdout, &["3. S.assign(W)", "tries = 2"]);
    assert_has(&command("why", WORKER, &["bounded"], "").stdout, &["tries <= 2", "invariant"]);
    for (flags, part) in [
        (&["--format", "mermaid"][..], "[*] -->"),
        (&["--format", "dot", "--as", "states"], "tries = 2"),
        (&["--format", "pnml"], "tries = 2"),
    ] {
        assert_has(&command("draw", WORKER, flags, "").stdout, &[part]);
    }
}

#[test]
fn a_monitor_counts_and_blames_the_theory_for_its_own_errors() {
    let message = |from: &str, word: &str, to: &str| {
        format!(r#"{{"sender":"{from}","performative":"{word}","receiver":"{to}","conversation":"1"}}"#)
    };
    let log = [message("S", "assign", "W"), message("W", "fail", "S")].join("\n") + "\n";
    assert_eq!(command("monitor", WORKER, &["--allow-open"], &log.repeat(2)).status, 0);
    assert_eq!(command("monitor", WORKER, &[], &log.repeat(3)).status, 1);
    let unguarded = WORKER.replace("& tries < 2 ", "");
    assert_refused(&command("monitor", &unguarded, &[], &log.repeat(4)), &["`tries` leaves its range"]);
    assert_refused(&command("simulate", &unguarded, &[], &"assign\nfail\n".repeat(4)), &["leaves its range"]);
    assert_refused(&command("draw", &unguarded, &["--as", "states"], ""), &["leaves its range"]);
}

#[test]
fn the_tactics_serve_agents() {
    assert_as_stated(
        "agents A agent A var x in 0..5, y in 0..5 when x < 5 set x = x + 1, y = x + 1
         theorem same: A.x = A.y by { invariant }
         theorem halts(step) by { rank(for k in 0..4: A.x = k) }",
    );
}

#[test]
fn large_systems_of_agents_are_decided_without_their_states() {
    assert_as_stated(
        "agents G = c[1..30] atoms keen(G)
         agent i in G knows keen(i) var x in 0..9 when keen(i) & x < 9 set x = x + 1
         theorem halts(step) theorem c1.x > 0 -> keen(c1) nontheorem !(forall i in G: i.x = 9)",
    );
    let output = check("import cnp agents Z agent Z var idle theorem terminates", &["--set", "n=200"]);
    assert_eq!(output.status, 0, "{output:?}");
}
