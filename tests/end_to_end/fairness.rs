//! Linear time and fairness: what claims mean, and what the answers say.

use serde_json::json;

use crate::harness::{assert_as_stated, assert_has, assert_refused, check, claims, feed, run, run_with};

const POLLING: &str = "
agents C, S
actions submit, poll, finish, take
states task, working, ready, closed
rule task <-> one-of(working, ready, closed)
rule start <-> [C.submit(S)] working
rule working <-> [C.poll(S)] true | [S.finish] ready
rule ready <-> [C.take(S)] closed
";

const LAMP: &str = "
agents A
actions light, dim, burn-out
states lit, closed
rule !lit & !closed <-> [A.light] lit
rule lit <-> [A.dim] !lit | [A.burn-out] (!lit & closed)
";

fn said(theory: &str, more: &str) -> String {
    check(&format!("{theory}{more}"), &[]).stdout
}

#[test]
fn every_run_around_each_operator_gives_the_first_reading() {
    assert_as_stated(&format!(
        "{LAMP}
        nontheorem start -> !eventually(closed)
        theorem start -> !every-run(eventually(closed))
        theorem eventually(closed) | always(!closed)
        nontheorem every-run(eventually(closed)) | every-run(always(!closed))
        nontheorem eventually(closed) -> closed
        theorem every-run(eventually(closed)) -> closed"
    ));
}

#[test]
fn the_operand_of_a_modality_starts_afresh() {
    assert_as_stated(&format!(
        "{LAMP}
        nontheorem start -> <A.light>eventually(closed)
        nontheorem start -> [A.light]eventually(closed)
        nontheorem start -> <A.light>always(!closed)
        theorem start -> <A.light>some-run(eventually(closed))
        theorem start -> <A.light>(eventually(closed) | always(!closed))
        theorem lit -> [(eventually(closed))?]false
        nontheorem reachable(lit & eventually(closed))
        theorem reachable(lit & some-run(always(!closed)))
        nontheorem eventually(closed) -> K_A eventually(closed)"
    ));
}

#[test]
fn a_macro_speaks_of_the_run_where_it_is_used() {
    assert_as_stated(&format!(
        "{POLLING}
        define work = S.finish + C.take(S)
        define often(A) = always(eventually(A))
        fair work
        theorem !often(does(C.poll(S)))
        theorem often(stuck) & eventually(always(!does(work)))
        nontheorem often(working)"
    ));
}

#[test]
fn boxes_halts_and_can_close_ignore_fairness() {
    assert_as_stated(&format!(
        "{POLLING} fair S
        theorem terminates & can-close
        nontheorem halts(step)
        theorem working -> <C.poll(S); C.poll(S)>working"
    ));
}

#[test]
fn an_importer_gets_all_fairness_but_the_local() {
    for (line, expected) in [("fair S", "theorem"), ("local fair S", "nontheorem")] {
        let base = format!("{POLLING}{line} define ends = eventually(closed) theorem there: ends");
        let files = [("base.anml", base), ("t.anml", format!("import \"base.anml\" {expected} ends"))];
        assert_eq!(run_with(&files, &["check", "base.anml", "t.anml"]).status, 0, "{line}");
    }
    assert_as_stated("import mcp-task nontheorem eventually(closed)");
}

#[test]
fn a_theorem_is_not_cited_under_other_fairness() {
    let base = format!("{POLLING} local fair S theorem there: eventually(closed)");
    let citing = "import \"base.anml\" theorem eventually(closed) by { use there }".to_owned();
    let output = run_with(&[("base.anml", base), ("t.anml", citing)], &["check", "t.anml"]);
    assert_ne!(output.status, 0);
    assert_has(&output.stdout, &["`there` cannot be cited"]);
}

#[test]
fn a_proof_uses_just_the_fairness_that_it_needs() {
    let theory = format!(
        "{POLLING} fair C strongly-fair S.finish fair S
        theorem terminates theorem ready -> eventually(closed) theorem can-close"
    );
    let uses = Vec::from_iter(claims(&theory).iter().take(3).map(|claim| claim["uses"].clone()));
    assert_eq!(uses, [json!(["fair S"]), json!([]), json!([])]);
}

#[test]
fn a_claim_about_the_coming_step_alone_says_what_it_needs() {
    for claim in ["ready -> does(C.take(S))", "ready -> every-run(does(C))"] {
        let theory = format!("{POLLING} optional C fair C.take(S) theorem {claim}");
        assert_eq!(claims(&theory)[0]["uses"], json!(["fair C.take(S)"]), "{claim}");
        assert_has(&said(POLLING, &format!("theorem {claim}")), &["It counts on C to move."]);
    }
}

#[test]
fn a_proof_names_those_whom_it_counts_on() {
    assert_has(&said(POLLING, "fair S theorem terminates"), &["It counts on C and S to move."]);
    assert_has(&said(POLLING, "theorem ready -> eventually(closed)"), &["It counts on C to move."]);
    assert!(!said(POLLING, "theorem can-close").contains("counts on"));
}

#[test]
fn a_run_may_end_where_all_is_optional_unless_that_is_unfair() {
    let silent = said(POLLING, "optional C nontheorem deadlock-free");
    assert_has(&silent, &["refuted, as stated", "all that is possible is optional: C.submit(S)."]);
    assert_as_stated(&format!(
        "{POLLING} optional C fair C.take(S), S
        theorem stuck <-> !working
        theorem working -> eventually(closed)
        nontheorem start -> eventually(closed)
        nontheorem deadlock-free"
    ));
}

#[test]
fn the_line_that_is_suggested_rules_the_loop_out() {
    let mut theory = "import lock theorem asking(c1) -> eventually(inside(c1))".to_owned();
    for line in ["fair c2.leave", "strongly-fair c1.enter"] {
        assert_has(&check(&theory, &[]).stdout, &[&format!("The line `{line}` would rule it out.")]);
        theory = format!("{theory}\n{line}");
    }
    assert_as_stated(&theory);
    assert_has(&said(POLLING, "theorem terminates"), &["The line `fair S` would"]);
    for claim in [
        "theorem asking(c1) -> eventually(does(c1.enter + any i in G: i.work))",
        "fair forall i in G: i.leave theorem asking(c1) -> eventually(does(c1))",
    ] {
        assert_has(
            &check(&format!("import lock {claim}"), &["--set", "n=3"]).stdout,
            &["`strongly-fair c1.enter`"],
        );
    }
    let of_task = said("import mcp-task fair S ", "theorem eventually(closed)");
    assert_has(&of_task, &["fair S: it is taken in step 2", "The line `fair S.completed(C)` would"]);
}

#[test]
fn a_fault_that_nothing_can_mend_is_shown_without_a_loop() {
    for size in ["n=2", "n=30"] {
        let theory = "import lock fair c1.leave theorem does(c1.ask) -> next(does(c1.enter))";
        let text = check(theory, &["--set", size]).stdout;
        assert!(text.contains("1. c1.ask") && !text.contains("3. ") && !text.contains("loop"), "{text}");
    }
    let whole = &claims("import lock fair c1.leave theorem does(c1.ask) -> next(does(c1.enter))")[0];
    let moves = ["run", "then", "loop"].map(|field| whole[field].as_array().map_or(0, Vec::len));
    assert!(
        moves[2] > 0 && whole["states"].as_array().unwrap().len() == moves.iter().sum::<usize>(),
        "{whole}"
    );
}

#[test]
fn a_refutation_shows_the_run_that_a_disjunct_is_about() {
    let refuted = &claims(&format!("{POLLING} theorem start -> always(!ready) | stuck"))[0];
    assert_eq!(refuted["then"], json!(["C.submit(S)", "S.finish"]));
}

#[test]
fn a_constraint_is_for_each_member_or_for_all() {
    let lock = "import lock fair forall i in G: i.leave define served = asking(c1) -> eventually(inside(c1))";
    assert_as_stated(&format!("{lock} strongly-fair forall i in G: i.enter theorem served"));
    assert_as_stated(&format!("{lock} strongly-fair c2.enter, c1.enter theorem served"));
    assert_as_stated(&format!("{lock} strongly-fair any i in G: i.enter nontheorem served"));
    assert_as_stated(&format!("{lock} strongly-fair c2.enter + c1.enter nontheorem served"));
}

#[test]
fn a_large_lock_serves_each_client_only_under_strong_fairness() {
    assert_eq!(run(&["check", "lock", "--set", "n=24"]).status, 0);
    let weak = "import lock fair forall i in G: i.leave, forall i in G: i.enter
        nontheorem forall i in G: asking(i) -> eventually(inside(i))";
    assert_eq!(check(weak, &["--set", "n=24"]).status, 0);
}

#[test]
fn a_false_claim_is_tried_on_runs_while_its_proof_is_slow() {
    let output = run(&["check", "tests/cases/fairness/random-04.anml", "--set", "n=20", "--only", "case-13"]);
    assert_eq!(output.status, 0, "{output:?}");
}

#[test]
fn blocks_are_scheduled_like_rules() {
    let agents = "agents A, B actions ok, wait
        message A.tell(B) requires eventually(always(A.told)) ensures does(B.ok)
        agent A var told when !told do A.tell(B) set told = true
        agent B var heard
          on tell set heard = true
          when heard do B.ok set heard = false
          when true do B.wait\n";
    assert_as_stated(&format!("{agents} nontheorem sincere(A) nontheorem effective(A)"));
    assert_as_stated(&format!("{agents} fair A, B theorem sincere(A) nontheorem effective(A)"));
    assert_as_stated(&format!("{agents} fair B.ok theorem effective(A) & obliged(B.heard, B.ok)"));
}

#[test]
fn a_helpful_constraint_proves_fair_termination_by_hand() {
    let proof = |rank: &str| {
        check(
            &format!("{POLLING} fair S, C theorem t: terminates by {{ invariant well-defined, {rank} }}"),
            &[],
        )
    };
    let proved = proof("rank(!task, working, ready) helpful S");
    assert_has(&proved.stdout, &["t: proved from fair S"]);
    for (rank, why) in [
        ("rank(!task, working, ready)", "`rank(…) helpful C`"),
        ("rank(!task, working, ready) helpful C", "the helpful constraints do not rule out a loop"),
    ] {
        let output = proof(rank);
        assert_eq!(output.status, 1, "{output:?}");
        assert_has(&output.stdout, &["`C.poll(S)` does not lower the rank", why]);
    }
    assert_refused(&proof("rank() helpful S.finish + C.take(S)"), &["nothing says that runs are fair to"]);
}

#[test]
fn a_readable_proof_says_what_a_loop_would_break() {
    assert_has(
        &run(&["why", "lock", "served"]).stdout,
        &["its loop would break fair forall i in G: i.leave or strongly-fair forall i in G: i.enter"],
    );
    assert_has(
        &run(&["why", "mcp-task", "termination"]).stdout,
        &["lowers rank() helpful S.completed(C) + "],
    );
}

#[test]
fn what_fairness_cannot_mean_is_refused() {
    for (text, message) in [
        ("import lock fair G", "`forall i in G: i`"),
        ("import lock fair c1.ask; c1.enter", "an action, or a choice of actions"),
        ("import lock fair enter", "c1.enter"),
        ("import lock agents Z optional Z", "`Z` makes no move"),
        ("import lock rule stuck <-> [c1.work] true", "`stuck` cannot stand in a rule"),
        ("import lock axiom some-run(true)", "an axiom cannot"),
        ("actions a fair a theorem true", "nothing runs in this theory"),
    ] {
        assert_refused(&check(text, &[]), &[message]);
    }
    assert_refused(&run(&["prove", "some-run(p) -> every-run(p)"]), &["is about a protocol"]);
}

#[test]
fn the_new_words_are_still_names() {
    assert_as_stated(
        "atoms fair, optional, stuck, helpful actions strongly-fair
        axiom fair: fair -> optional
        theorem fair & stuck & helpful -> optional | [strongly-fair]false",
    );
}

#[test]
fn a_simulation_says_where_a_run_may_end() {
    let output = feed(&["repl", "mcp-task"], "optional C, S\nsimulate\n");
    assert_has(&output.stdout, &["The run may end here without closing, since all these moves are optional"]);
}
