//! Declared attitudes, the FP of an action parameter, and the warnings about acts.

use serde_json::json;

use crate::harness::{assert_as_stated, assert_has, assert_refused, check, claims, run};

#[test]
fn an_attitude_obeys_congruence_and_its_own_schemas() {
    assert_as_stated(
        "import intention
         attitude uncertain, desires
         agents i, j
         atoms p, q
         schema unsure(k: agent, A: formula): uncertain(k, A) -> !B_k A
         theorem desires(i, p & q) -> desires(i, q & p)
         theorem uncertain(j, desires(i, p)) -> !B_j desires(i, p)
         nontheorem desires(i, p & q) -> desires(i, p)
         nontheorem desires(i, p) -> desires(j, p)
         nontheorem desires(i, p) -> uncertain(i, p)
         nontheorem desires(i, p) <-> I_i p
         nontheorem desires(i, p) -> !B_i p
         nontheorem !desires(i, false)
         theorem by-hand: desires(i, !!p) -> desires(i, p) by { auto }",
    );
}

#[test]
fn a_countermodel_lists_an_attitude_apart_from_intention() {
    let theory = "attitude desires\nagents i\nnontheorem !desires(i, true)";
    let model = &claims(theory)[0]["model"];
    assert_eq!(
        (&model["attitudes"], &model["intentions"]),
        (&json!({"desires": {"i": [[0, [0]]]}}), &json!({}))
    );
    assert_has(&check(theory, &[]).stdout, &["desires(i, _)"]);
    assert_refused(&check("attitude desires\natoms p\ntheorem desires(p)", &[]), &["takes 2 arguments"]);
}

#[test]
fn a_request_asks_for_the_precondition_of_whatever_is_requested() {
    assert_as_stated(
        "import communication
         agents s, r
         atoms p, ready
         actions job
         act i.launch requires ready ensures p
         message i.tell(j, A: formula) requires B_i A ensures B_j A
         message i.request(j, a: action) requires FP(j.a) ensures RE(j.a)
         theorem <s.request(r, launch)>true -> ready
         theorem [s.request(r, launch)]p
         theorem <s.request(r, tell(s, p))>true -> B_r p
         theorem <s.request(r, request(s, tell(r, p)))>true -> B_s p
         nontheorem <s.request(r, job)>true -> ready
         nontheorem <s.request(r, tell(s, p))>true -> B_s p
         nontheorem [s.request(r, launch)]false",
    );
}

#[test]
fn a_schema_may_make_every_feasible_message_possible() {
    assert_as_stated(
        "import communication
         agents s, r
         atoms p, q
         message i.tell(j, A: formula) requires B_i A ensures B_j A
         schema enabled(m: message): FP(m) -> <m>true
         theorem B_s p -> <s.tell(r, p | q)>B_r (p | q)
         nontheorem B_s p -> <s.tell(r, q)>true
         nontheorem [s.tell(r, p)]B_r q",
    );
}

#[test]
fn a_message_that_can_never_be_sent_gets_a_warning() {
    let theory = "import intention\nagents s, r\natoms p
        message i.absurd(j, A: formula) requires B_i A & B_i !A
        message i.futile(j, A: formula) requires I_i A & B_i A
        message i.for-some-contents(j, A: formula) requires B_i A & B_i !p
        message i.for-one-sender(j) requires i = r
        theorem true";
    let output = check(theory, &[]);
    assert_has(
        &output.stdout,
        &["`i.absurd(j, A)` can never hold\n", "`i.futile(j, A)` can never hold, by a3\n"],
    );
    assert_eq!((output.status, output.stdout.matches("impossible-message").count()), (0, 2));
    assert_eq!(check(theory, &["--deny-warnings"]).status, 1);
    assert_has(
        &check("message i.never(j) requires false\ntheorem true", &[]).stdout,
        &["impossible-message"],
    );
}

#[test]
fn a_clause_that_was_never_declared_gets_a_warning() {
    let warnings = |claim: &str| {
        let theory = "agents s, r\natoms p\nactions job\nmessage i.half(j) ensures p";
        check(&format!("{theory}\n{claim}"), &[]).stdout.matches("undeclared-clause").count()
    };
    assert_eq!(warnings("theorem FP(s.job)"), 1);
    assert_eq!(warnings("theorem FP(s.half(r))"), 1);
    assert_eq!(warnings("theorem RE(s.half(r)) -> p"), 0);
    assert_eq!(warnings("message i.ask(j) ensures RE(j.job)\ntheorem true"), 1);
    assert_eq!(warnings("import communication\ntheorem true"), 0);
}

#[test]
fn every_fipa_act_can_be_sent_under_all_the_social_axioms() {
    let table = run(&["table", "fipa-acts", "--format", "json"]).objects();
    assert_eq!(table.iter().filter(|row| row["act"].is_string()).count(), 22);
    let output = run(&["check", "tests/cases/assistant/fipa-social.anml", "--deny-warnings", "--quiet"]);
    assert_eq!(output.status, 0, "{output:?}");
}
