//! The tactic `rank`.

use crate::harness::{assert_as_stated, assert_has, assert_refused, check, feed, folder_with, run_in};

/// Each member is asked in each of several rounds, by moves that are sequences.
pub const ROUNDS: &str = "param n = 2 param top = 4 agents M, G = c[1..n]
    actions ask, think, answer, tick, stop
    states phase, asking, closed, counting, left(0..top), own(G), asked(G), told(G)
    rule phase <-> one-of(asking, closed)
    rule counting <-> one-of k in 0..top: left(k)
    rule forall i in G: own(i) <-> one-of(asked(i), told(i))
    rule !phase <-> [M.ask(G)] (asking & asked(G) & left(top))
    rule forall i in G: asking & asked(i) <-> [i.think; (i.answer(M) + i.think; i.answer(M))] told(i)
    rule forall k in 1..top: asking & left(k) & told(G) <-> [tick; M.ask(G)] (left(k - 1) & asked(G))
    rule asking & left(0) & told(G) <-> [stop] closed
";

const PHASES: &str = "rank(!contract-net, cfped, deliberating, executing)";
const MEMBERS: &str = "for i in G: (called(i), proposed(i), accepted(i))";

#[test]
fn a_ranking_proves_each_kind_of_goal() {
    let ranking = format!("{PHASES} then {MEMBERS}");
    assert_as_stated(&format!(
        "import cnp
        define busy(i) = called(i) | proposed(i)
        theorem halts(step) by {{ {ranking} }}
        theorem terminates by {{ {ranking}, auto }}
        theorem terminates by {{ {ranking}, invariant }}
        theorem cfped -> terminates by {{ intros, {ranking} }}
        theorem halts(step) | closed by {{ {ranking} }}
        theorem halts(open?; step) by {{ {ranking} }}
        theorem forall i in G: busy(i) -> eventually(closed) & can-close by {{ {ranking} }}
        theorem can-close by {{ rank(!contract-net) }}
        theorem can-close by {{ intro, rank(!contract-net) }}
        theorem open -> <step*>cancelled by {{ rank() }}
        theorem every-run(always(!closed)) -> <step*><M.cancel(G)>true by {{ rank(!contract-net) }}
        theorem eventually([step]false) by {{ {ranking} }}
        theorem terminates by {{
          {PHASES}
            then for i in G, j in {{i}}: (called(j), busy(i))
            then for i in G: (<i.inform(M)>true)
        }}"
    ));
}

#[test]
fn goals_that_ask_for_little_take_no_rank() {
    assert_as_stated(
        "import cnp
        theorem eventually(true) by { rank() }
        theorem <step*>true by { rank(true, false) }
        theorem closed -> eventually(closed) & can-close by { rank() }
        theorem open & !open -> eventually(false) & <step*>false by { rank() }
        theorem halts(false?; step) by { rank for i in G - G: (called(i)) }",
    );
    assert_as_stated("states p, q define closed = start theorem terminates by { rank() }");
}

#[test]
fn numbers_members_and_sequences_are_ranked_at_any_size() {
    let theory = format!(
        "{ROUNDS} theorem halts(step) by {{
          invariant well-defined,
          rank(!phase, for k in 0..top: asking & left(top - k)) then for i in G: (asked(i))
        }}"
    );
    for sizes in [["n=1", "top=1"], ["n=4", "top=12"]] {
        let output = check(&theory, &["--set", sizes[0], "--set", sizes[1]]);
        assert_eq!(output.status, 0, "{output:?}");
    }
    let upside_down = check(&theory.replace("left(top - k)", "left(k)"), &[]);
    assert_has(
        &upside_down.stdout,
        &["`tick; M.ask(G)` does not lower", "from asking & left(4) to asking & left(3)"],
    );
}

#[test]
fn hypotheses_count_as_far_as_they_last() {
    let theory = "actions go, spin states phase, first, second, third, closed
        rule phase <-> one-of(first, second, third, closed)
        rule !phase <-> [go] first
        rule first <-> [spin] first | [go] second
        rule second <-> [go] third
        rule third <-> [go] closed\n";
    assert_as_stated(&format!(
        "{theory} theorem second -> terminates by {{ invariant well-defined, rank(second, third) }}
        theorem every-run(always(phase & !first)) -> halts(step) by {{ invariant well-defined, rank(second, third) }}"
    ));
    let output = check(
        &format!("{theory} theorem !phase -> halts(step) by {{ rank(!phase, first, second, third) }}"),
        &[],
    );
    assert_has(&output.stdout, &["`spin` does not lower the rank", "`start` need not hold there"]);
}

#[test]
fn a_ranking_that_fails_shows_the_state_and_the_move() {
    for (goal, tactic, parts) in [
        (
            "terminates",
            PHASES,
            &[
                "`c1.propose(M)` does not lower",
                "reached by:       M.cfp(G)\n",
                "stays at:      cfped",
                "is reachable",
            ][..],
        ),
        ("halts(step)", "rank(cfped)", &["In the state:           start", "from the lowest level to cfped"]),
        ("can-close", "rank()", &["no move lowers the rank or leads to `closed`", "is possible:  M.cfp(G)"]),
        ("can-close", "rank(start)", &["that state is never reached"]),
        (
            "eventually(completed)",
            &format!("{PHASES} then {MEMBERS}"),
            &["a run may end before `completed` holds", "No move is possible"],
        ),
        ("open -> !closed", PHASES, &["the goal does not say that runs end"]),
        ("B_M true", PHASES, &["the goal is not about a protocol"]),
        ("terminates", "rank(can-close)", &["`can-close` looks ahead without bound"]),
    ] {
        let output = feed(&["repl", "cnp"], format!("prove x: {goal}\n{tactic}\nabort\n"));
        assert_eq!(output.status, 1, "{output:?}");
        assert_has(&output.stderr, parts);
        let output = check(&format!("import cnp theorem {goal} by {{ {tactic} }}"), &[]);
        assert_eq!(output.status, 1, "{output:?}");
        assert_has(&output.stdout, parts);
    }
}

#[test]
fn the_parts_that_a_ranking_does_not_prove_are_left() {
    let output =
        feed(&["repl", "cnp"], format!("prove x: terminates & (open -> cfped)\n{PHASES} then {MEMBERS}\n"));
    assert!(output.stdout.ends_with("Goal, in every reachable state:\n  ⊢ open -> cfped\n"), "{output:?}");
}

#[test]
fn a_ranking_that_is_badly_written_is_refused() {
    for (tactic, fault) in [
        ("rank", "a list of levels in parentheses"),
        ("rank cfped", "a list of levels in parentheses"),
        ("rank(cfped) then", "a list of levels in parentheses"),
        ("rank for i in G:", "a list of levels in parentheses"),
        ("rank(cfped]", "never closed"),
        ("rank(cfped) (open)", "unexpected `(`"),
        ("rank(cfped,, open)", "a level of this rank is missing"),
        ("rank(for i in G:)", "a level of this rank is missing"),
        ("rank(for i in G called(i))", "has no `:`"),
        ("rank(for i: called(i))", "unexpected `:`"),
        ("rank(called(i)) then for i in G: (called(i))", "`i` is not declared"),
        ("rank(B_M true)", "must be about states"),
        ("rank(3)", "expected a formula"),
    ] {
        assert_refused(&check(&format!("import cnp theorem terminates by {{ {tactic} }}"), &[]), &[fault]);
    }
}

#[test]
fn a_proof_by_ranks_has_a_certificate() {
    let theory = format!("import cnp theorem both: terminates & can-close by {{ {PHASES} then {MEMBERS} }}");
    let folder = folder_with(&[("t.anml", theory)]);
    assert_eq!(run_in(folder.path(), &["check", "t.anml", "--certificates", "saved"]).status, 0);
    let output = run_in(folder.path(), &["verify", "t.anml", "saved"]);
    assert_eq!(output.status, 0, "{output:?}");
    assert_has(&output.stdout, &["both: proved"]);
}
