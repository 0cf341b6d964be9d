use super::runs::{automaton, closed_runs};
use super::{assert_all_refused, import, imported, verdicts};
use crate::harness::{assert_has, assert_refused, run_with};

fn protocol(body: &str) -> String {
    format!("global protocol P(role A, role B, role C, role D) {{\n{body}\n}}\n")
}

fn theory(body: &str) -> String {
    imported("p.scr", &protocol(body))
}

#[test]
fn runs_follow_choice_and_recursion() {
    let looping = "rec X { choice at A { 1() from A to B; continue X; } or { () from A to B, C; } } done(Int) from B to A;";
    assert_eq!(
        closed_runs(&theory(looping), 3),
        ["A.m1(B) A.message({B, C}) B.done(A)", "A.message({B, C}) B.done(A)"]
    );
    let shadowed = "rec X { a() from A to B; rec X { choice at A { b() from A to B; continue X; } or { } } }";
    assert_eq!(closed_runs(&theory(shadowed), 3), ["A.a(B)", "A.a(B) A.b(B)", "A.a(B) A.b(B) A.b(B)"]);
    assert_eq!(
        closed_runs(&theory("a() from A to B; rec X { continue X; } b() from B to A;"), 3),
        ["A.a(B) B.b(A)"]
    );
    assert_eq!(closed_runs(&theory(""), 3), [""]);
}

#[test]
fn do_passes_roles_and_messages() {
    let turns = "aux global protocol Turn<sig M>(role X, role Y) { choice at X { M from X to Y; do Turn<pong()>(Y, X); } or { stop() from X to Y; } }";
    let text = protocol("do Turn<ping(Int)>(A, B); bye() from A to C;") + turns;
    assert_eq!(
        closed_runs(&imported("p.scr", &text), 4),
        ["A.ping(B) B.pong(A) A.stop(B) A.bye(C)", "A.ping(B) B.stop(A) A.bye(C)", "A.stop(B) A.bye(C)"]
    );
}

#[test]
fn do_reaches_other_modules() {
    let main = "module app.Main; import lib.Greet as G; import lib.Unused; global protocol P(role A, role B) { do G.Hello(B, A); }";
    let greet = "module lib.Greet;\nglobal protocol Hello(role X, role Y) { hello() from X to Y; }";
    let output = run_with(&[("app/Main.scr", main), ("lib/Greet.scr", greet)], &["import", "app/Main.scr"]);
    assert_has(&output.stdout, &["# Greet.scr:2: hello() from X to Y;", "[B.hello(A)] closed"]);
    assert_refused(
        &import("Main.scr", main, &[]),
        &["Main.scr:1:25", "the module `lib.Greet` cannot be read"],
    );
}

#[test]
fn an_endless_loop_holds_up_only_its_roles() {
    let runs = automaton(&theory("rec X { a() from A to B; continue X; } b() from C to D;")).runs(2);
    let runs = Vec::from_iter(runs.iter().filter(|run| run.0.len() == 2).map(|run| run.0.join(" ")));
    assert_eq!(runs, ["A.a(B) A.a(B)", "A.a(B) C.b(D)", "C.b(D) A.a(B)"]);
}

#[test]
fn roles_agree_where_each_learns_the_choice() {
    for (body, claim, verdict) in [
        (
            "choice at A { a() from A to B; } or { b() from A to B; } c() from B to C;",
            "roles-agree",
            "proved",
        ),
        (
            "choice at A { a() from A to B; c() from C to B; } or { b() from A to B; }",
            "roles-agree",
            "refuted",
        ),
        // Only A knows which option it has taken.
        (
            "choice at A { a() from A to B; b() from B to A; } or { a() from A to B; c() from B to A; }",
            "roles-agree",
            "refuted",
        ),
        ("choice at A { b() from B to A; } or { c() from B to A; }", "roles-agree", "refuted"),
        ("rec X { a() from A to B; b() from B to C; c() from C to A; continue X; }", "roles-agree", "proved"),
        (
            "rec X { a() from A to B; b() from B to C; c() from C to B; continue X; }",
            "roles-agree(2)",
            "proved",
        ),
        (
            "rec X { choice at A { a() from A to B; b() from B to A; } or { c() from A to B; } continue X; }",
            "roles-agree(2)",
            "proved",
        ),
    ] {
        let theory = theory(body);
        assert!(theory.ends_with(&format!("theorem roles-agree: {claim}\n")), "{theory}");
        assert_eq!(verdicts(&theory)["roles-agree"], verdict, "{theory}");
    }
}

#[test]
fn faults_are_refused_at_their_place() {
    assert_all_refused(
        "p.scr",
        &[
            (&protocol("connect A to B;"), "2:1", "`connect` cannot be translated"),
            (&protocol("rec X { hello() connect A to B; }"), "2:17", "`connect` cannot be translated"),
            (&protocol("a() from A to B; disconnect A and B;"), "2:18", "`disconnect` cannot be translated"),
            (&protocol("par { } and { }"), "2:1", "`par` cannot be translated"),
            (&protocol("interruptible { } with { }"), "2:1", "`interruptible` cannot be translated"),
            (&format!("explicit {}", protocol("")), "1:1", "`explicit` cannot be translated"),
            ("local protocol P at A(role A) { }", "1:1", "`local protocol` cannot be translated"),
            (&protocol("a() from A to E;"), "2:15", "no role is named `E`"),
            (&protocol("a() from A to A;"), "2:15", "a message goes to other roles"),
            (&protocol("continue X;"), "2:10", "no `rec` is named `X`"),
            (&protocol("do P(A, B);"), "2:1", "does not fit the heading of `P`"),
            (&protocol("choice at A { do P(A, B, C, D); a() from A to B; } or { }"), "2:15", "needs a stack"),
            (
                &protocol("rec X { a() from A to B; continue X; } b() from B to C;"),
                "2:40",
                "can never be sent",
            ),
            (&protocol("a() from A to B"), "3:1", "expected `;`"),
            (&protocol("/* a() from A to B;"), "2:1", "this comment never ends"),
            ("module a.B;", "1:1", "has no protocol"),
        ],
    );
}
