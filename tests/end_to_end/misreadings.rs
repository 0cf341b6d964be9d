//! Texts that could be taken in two ways are read as the manual says, or refused.

use crate::harness::{assert_as_stated, assert_has, assert_refused, check, claims, run};

#[test]
fn an_undeclared_name_is_never_taken_for_a_group() {
    for formula in [
        "E_G p -> E_G E_G p",
        "E_{G} p -> E_{G} E_{G} p",
        "(exists i in G: p(i)) -> forall i in G: p(i)",
        "!(i in G)",
        "{i, j} - G = {i, j}",
        "!({i, j} subset G)",
        "G != {i, j}",
    ] {
        assert_refused(&run(&["prove", formula]), &["`G` stands where a group does"]);
    }
    assert_eq!(run(&["prove", "E_{i, j} p -> B_i p"]).status, 0);
}

#[test]
fn a_group_that_one_claim_names_is_a_party_for_that_claim_only() {
    let theory = "agents a, b, c atoms p
        message s.tell(r) requires a in s & b in s -> p
        schema all(m: message): FP(m)
        nontheorem before: p
        theorem naming: p | B_{a, b} p & !B_{a, b} p
        nontheorem after: p";
    assert_as_stated(theory);
    assert!(claims(theory).iter().map(|claim| &claim["verdict"]).eq(["refuted", "proved", "refuted"]));
}

#[test]
fn a_script_cannot_widen_the_schemas_of_its_claim() {
    let output = check(
        "agents a, b, c atoms p
        message s.tell(r) requires a in s & b in s -> p
        schema all(m: message): FP(m)
        theorem p by { have B_{a, b} p | !B_{a, b} p, auto }",
        &[],
    );
    assert_ne!(output.status, 0, "{output:?}");
    assert!(!output.stdout.contains(": proved") && output.stderr.is_empty(), "{output:?}");
}

#[test]
fn beside_agents_a_precondition_is_judged_in_the_state_or_by_meanings_and_never_both() {
    let system = |precondition: &str| {
        format!(
            "agents A, B atoms p, q states closed message s.tell(r) requires {precondition}
            rule send: start <-> [A.tell(B)] closed
            axiom q
            agent A knows p when p & !closed do A.tell(B)
            nontheorem deadlock-free\n"
        )
    };
    assert_as_stated(&(system("p") + "theorem sincere(A) nontheorem feasible(send)"));
    assert_as_stated(&(system("!done(A.tell(B))") + "theorem sincere(A) & feasible(send)"));
    assert_as_stated(&(system("B_s q") + "theorem sincere(A) & feasible(send)"));
    for claim in ["sincere(A)", "feasible(send)"] {
        let output = check(&format!("{}theorem {claim}", system("p | B_s q")), &[]);
        assert_refused(&output, &["mixes the agents' runs with beliefs or intentions"]);
    }
}

#[test]
fn a_message_to_oneself_drops_a_conjunct_only_where_that_weakens_the_instance() {
    assert_as_stated(
        "agents a, b, c atoms p, q, got({a, b, c}) message s.tell(r)
        schema weaker(s: agent): got(s) & [s.tell(a)]p
        schema whole(s: agent): (forall r in {a, b}: [s.tell(r)]p) -> q
        theorem got(a) & [b.tell(a)]p
        theorem [c.tell(a)]p & [c.tell(b)]p -> q
        nontheorem [a.tell(b)]p -> q",
    );
}

#[test]
fn justified_counts_a_derived_state_where_it_comes_to_hold() {
    assert_as_stated(
        "agents A, B atoms p states x, y, both, closed message s.ask(r)
        rule both <-> x & y
        rule first: start <-> [A.ask(B)] x
        rule second: x & !y <-> [B.ask(A)] (y & closed)
        means both: p
        theorem justified(first)
        nontheorem justified(second)",
    );
}

#[test]
fn an_action_with_the_name_of_a_move_must_be_one() {
    let protocol = "agents A, B atoms p actions ask, other states closed rule start <-> [A.ask(B)] closed\n";
    for claim in ["[ask]p", "[A.ask]false", "done(ask) -> p", "closed -> done(B.ask(A))"] {
        let output = check(&format!("{protocol}nontheorem {claim}"), &[]);
        assert_refused(&output, &["no move is labelled", "did you mean `A.ask(B)`?"]);
    }
    assert_as_stated(&format!("{protocol}nontheorem [other]p nontheorem B_A [ask]p"));
}

#[test]
fn a_guard_cannot_ask_about_an_action_that_lacks_a_part() {
    let output = check("agents A, B actions ask agent A when !due(A.ask) do A.ask(B)", &[]);
    assert_refused(&output, &["`A.ask` lacks an argument", "did you mean `A.ask(B)`?"]);
}

#[test]
fn reachable_asks_for_a_run_from_some_first_state() {
    let system = "agents B atoms bribed actions leak
        agent B knows bribed var leaked when bribed & !leaked do B.leak set leaked = true\n";
    assert_as_stated(&format!("{system}theorem reachable(B.leaked) & reachable(!bribed)"));
    let output = check(&format!("{system}theorem reachable(B.leaked & !bribed)"), &[]);
    assert_eq!(output.status, 1);
    assert_has(&output.stdout, &["No run, from any first state, reaches `B.leaked & !bribed`."]);
}

#[test]
fn a_sort_error_is_found_where_nothing_is_expanded() {
    for text in ["theorem forall i in {}: [p]p", "act i.a requires [p]p theorem p", "theorem 1 > 2 -> [p]p"] {
        assert_refused(&check(&format!("atoms p {text}"), &[]), &["expected a program, but `p` is an atom"]);
    }
}
