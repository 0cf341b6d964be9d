//! Schemas, messages, the meanings of states, and the tables of them.

use serde_json::{Value, json};

use crate::harness::{assert_as_stated, assert_has, assert_refused, check, claims, run, run_with};

#[test]
fn a_schema_of_each_sort_proves_its_instances_and_no_more() {
    assert_as_stated(
        "agents i, j atoms p, q actions a, b
        message s.tell(r, A: formula) requires B_s A ensures B_r A
        schema agent(x): B_x q
        schema group(G: group, A: formula): B_G A -> E_G A
        schema fact(A: fact): B_i A -> A
        schema action(x: action): [i.x]p
        schema program(P: program): done(P) -> <P>true
        schema message(m: message): <m>true -> FP(m) & B_{receiver(m)} done(m)
        theorem B_j q                     nontheorem B_j p
        theorem B_{i, j} [a]p -> B_j [a]p nontheorem E_{i, j} p -> B_{i, j} p
        theorem B_i (p | !q) -> p | !q    nontheorem B_i [a]p -> [a]p
        theorem [i.b(j)]p                 nontheorem [j.a]p
        theorem done(a; b) -> <a>true     nontheorem done(a + b) -> <a>true
        theorem <j.tell(i, [a]p)>true -> B_j [a]p
        nontheorem [j.tell(i, p)]false",
    );
}

#[test]
fn an_act_has_its_conditions_and_asserts_nothing() {
    assert_as_stated(
        "import acl agents M, G = c[1..2] atoms p actions other
        act i.task requires B_i p
        theorem RE(M.inform(G, p)) <-> B_c1 p & B_c2 p
        theorem (FP(c1.task) <-> B_c1 p) & RE(c1.task) & FP(M.other)
        nontheorem [M.inform(c1, p)]B_c1 p
        nontheorem done(M.inform(c1, p & p)) -> done(M.inform(c1, p))",
    );
}

#[test]
fn dropping_a_theory_drops_what_follows_from_it() {
    let prove = |flags: &[&str]| run(&[&["prove", "B_r I_s B_r p -> B_r p"], flags].concat());
    assert_eq!(prove(&[]).stdout, "proved from trust-of-facts\n");
    assert_eq!(prove(&["--import", "sincerity"]).status, 1);
}

#[test]
fn uses_and_clashes_name_only_what_is_needed() {
    let proved = claims("import pdl-bi agents i atoms p, q axiom idle: q theorem I_i p -> !I_i I_i p");
    assert_eq!(proved[0]["uses"], json!(["int-a", "a3"]));
    let output = check(
        "import intention agents i atoms p, q axiom idle: q axiom one: I_i p axiom two: p theorem q",
        &[],
    );
    assert!(output.status == 1 && output.stdout.contains("these clash: a3, one, two\n"), "{output:?}");
    let vacuous = claims("import intention agents i atoms p, q theorem I_i p & B_i p -> q");
    assert_eq!(vacuous[0]["warnings"][0]["code"], "vacuous");
}

const ERRAND: &str = "import acl import intention agents A, B actions job, forget
    states talk, asked, agreed, closed
    rule talk <-> one-of(asked, agreed, closed)
    rule ask: start <-> [A.request(B, job)] asked
    rule either: asked <-> [B.agree(A, job)] agreed | [B.refuse(A, job)] closed
    rule both: asked <-> [B.agree(A, job)] agreed & [B.refuse(A, job)] closed
    rule idle: asked <-> [forget] agreed
    means asked: E_{A, B} I_A done(B.job)
    means agreed: E_{A, B} (I_B done(B.job) & I_A done(B.job)) ";

#[test]
fn states_imply_what_they_mean() {
    let verdicts: Vec<Value> = claims(&format!(
        "{ERRAND} theorem (asked -> I_A done(B.job)) & (agreed -> !B_B done(B.job))
        theorem feasible(either) & justified(ask) & justified(either)
        nontheorem asked -> I_B done(B.job)
        nontheorem feasible(both)
        nontheorem feasible(ask)
        nontheorem justified(idle)
        nontheorem deadlock-free"
    ));
    assert!(verdicts.iter().all(|claim| claim["ok"] == true), "{verdicts:#?}");
    assert_eq!(verdicts[2]["run"], json!(["A.request(B, job)"]));
    assert!(verdicts[2]["model"]["worlds"].is_number());
    assert_eq!(verdicts[7]["name"], "coherent");
}

#[test]
fn meanings_that_clash_are_named() {
    let output = check(&format!("{ERRAND} means talk: B_A done(B.job) theorem well-defined"), &[]);
    assert!(
        output.status == 1 && output.stdout.contains("The meanings of asked, talk imply `false`"),
        "{output:?}"
    );
}

#[test]
fn meanings_that_contradict_a_message_are_left_out_with_a_warning() {
    let verdicts = claims(
        "import acl agents A, B atoms p, q states talk, told, closed
        rule talk <-> one-of(told, closed)
        rule start <-> [A.inform(B, p)] told
        rule retract: told <-> [A.inform(B, !p)] closed
        means told: B_B p
        means closed: B_B q
        nontheorem justified(retract)",
    );
    assert_eq!(
        json!([verdicts[0]["ok"], verdicts[0]["warnings"][0]["code"]]),
        json!([true, "contradicted-meanings"])
    );
}

#[test]
fn misuse_is_refused_with_a_fix() {
    for (text, expected) in [
        ("schema s(A: formla): A", "did you mean `formula`?"),
        ("schema s(A): B_A A", "`A: formula`"),
        ("theorem [A.inform(A, true)]false", "cannot go to its own sender"),
        ("theorem [A.inform(B)]false", "takes 2 arguments"),
        ("theorem FP(job; job)", "only a single action"),
        ("message hello(r)", "a message has a sender"),
        ("act i.loop requires FP(i.loop) theorem FP(A.loop)", "defined by itself"),
        ("theorem feasible(eithr)", "did you mean `either`?"),
        ("theorem asked | B_A true", "mixes the protocol"),
        ("means closed: asked", "cannot mention states"),
        ("schema s(i): B_i true -> asked", "cannot mention a protocol's states"),
    ] {
        assert_refused(&check(&format!("{ERRAND}\n{text}"), &[]), &[expected]);
    }
}

#[test]
fn changing_a_precondition_fails_its_row() {
    let acl = include_str!("../../theories/acl.anml");
    let changed = acl.replace("requires B_s I_r done(s.a) & B_s I_s done(s.a)", "requires B_s I_s done(s.a)");
    assert_ne!(changed, acl);
    let output = run_with(&[("theories/acl.anml", changed)], &["check", "theories", "--quiet"]);
    assert!(output.status == 1 && output.stdout.contains("FAIL  row-agree"), "{output:?}");
}

#[test]
fn markdown_and_junit_keep_text_as_text() {
    let theory = "atoms p, q agents i act i.go requires p | q axiom one: p theorem either: p | q theorem both: p & <i.go>q";
    let files = [("a&<b>\".anml", theory), ("bad.anml", "theorem")];
    let table = run_with(&files, &["table", files[0].0, "--format", "markdown"]);
    assert_eq!(table.status, 1);
    for row in [
        "| `i.go` | `p \\| q` | `true` |",
        "| `either` | `p \\| q` | proved | `one` |",
        "refuted (NOT AS STATED)",
    ] {
        assert!(table.stdout.contains(row), "{row} in {}", table.stdout);
    }

    let junit = run_with(&files, &["check", ".", "--format", "junit"]);
    let document = roxmltree::Document::parse(&junit.stdout).unwrap();
    let root = document.root_element();
    assert_eq!(["tests", "failures", "errors"].map(|count| root.attribute(count).unwrap()), ["3", "1", "1"]);
    let failed = document.descendants().find(|node| node.has_tag_name("failure")).unwrap().parent().unwrap();
    assert_eq!(failed.attribute("name"), Some("both"));
    assert!(failed.attribute("classname").unwrap().ends_with(files[0].0));
}

#[test]
fn a_reason_stays_in_its_cell_of_a_markdown_table() {
    let name = "a|<b>.anml";
    let output =
        run_with(&[(name, "atoms p theorem x: p by { auto }")], &["table", name, "--format", "markdown"]);
    assert_has(&output.stdout, &["fails at a\\|\\<b\\>.anml:1:"]);
}

#[test]
fn each_connective_makes_a_name_of_its_own() {
    let forms = [
        "p -> q",
        "!p | q",
        "false -> q",
        "true | q",
        "p <-> q",
        "(p -> q) & (q -> p)",
        "one-of(p, q)",
        "one-of(p)",
        "p",
        "none-of(p, q)",
        "none-of(p | q)",
        "!p & !q",
    ];
    let mut theory = "agents s, r atoms p, q message x.tell(y, A: formula)\n".to_owned();
    for (at, one) in forms.iter().enumerate() {
        for other in &forms[..=at] {
            let claim = if one == other { "theorem" } else { "nontheorem" };
            theory += &format!("{claim} <s.tell(r, {one})>done(({one})?) -> <s.tell(r, {other})>true\n");
            theory += &format!("{claim} done(({one})?) -> done(({other})?)\n");
        }
    }
    assert_as_stated(&theory);
}

#[test]
fn a_formula_means_the_same_once_a_schema_takes_it_out_of_its_name() {
    assert_as_stated(
        "agents s, r atoms p, q message x.tell(y, A: formula)
         schema able(A: formula): I_s A -> done(s.tell(r, A))
         schema heard(A: formula): done(s.tell(r, A)) -> B_r A
         theorem I_s (p -> q) -> done(s.tell(r, p -> q))
         theorem done(s.tell(r, I_s one-of(p, q))) -> B_r I_s (p <-> !q)
         theorem backward: I_s (p -> q) -> done(s.tell(r, p -> q)) by { intro h, apply able }
         theorem both: done(s.tell(r, p <-> q)) -> B_r (p <-> q) by { apply heard }
         theorem outside: done(s.tell(r, p -> q)) & p -> B_r (p -> q) by { intro h, apply heard }",
    );
}

#[test]
fn the_meaning_of_a_state_of_a_group_is_owed_where_that_comes_to_hold() {
    assert_as_stated(
        "agents G = c[1..2] atoms p states asked(G), closed actions one, both, drop
         rule other: start <-> [one]asked({c2})
         rule all: start <-> [both]asked(G)
         rule fewer: asked(G) <-> [drop]!asked(c2)
         means asked({c1}): p
         theorem justified(other) & justified(all)
         nontheorem justified(fewer)
         nontheorem deadlock-free",
    );
}
