//! Claims about what states mean, in large groups and in all.

use serde_json::{Value, json};

use crate::harness::{assert_has, check, folder_with, run, run_in, run_with};

/// The chair asks everyone, and each agrees or refuses.
const POLL: &str = "import acl
import communication
import sincerity
param n = 2
agents M, G = c[1..n]
atoms p, q(G)
actions job, close
states open, closed, asked(G), agreed(G), refused(G)
rule ask: start <-> [M.request(G, job)] (open & asked(G))
rule answer: forall i in G: open & asked(i) <-> [i.agree(M, job)] (agreed(i) & !asked(i)) | [i.refuse(M, job)] (refused(i) & !asked(i))
rule open & !asked <-> [close] (closed & !open)
means asked(i): E_{M, i} I_M done(i.job)
means agreed(i): B_M I_i done(i.job) & I_i done(i.job)
means refused(i): B_M !I_i done(i.job)
";

/// Each member may sign, and no law has a message.
const ROLL: &str = "param n = 2
agents M, G = c[1..n]
atoms p, q(G)
actions sign
states closed, signed(G)
rule closed <-> signed(G)
rule signing: forall i in G: !signed(i) <-> [i.sign] signed(i)
";

/// The report on the claim labelled `it`.
fn report(text: &str, size: &str) -> Value {
    let output = check(text, &["--set", size, "--only", "it", "--format", "json"]);
    output.objects().into_iter().next().unwrap_or_else(|| panic!("{}", output.stderr))
}

/// The same, with little time, for a claim that is to have no proof.
fn hurried(text: &str) -> Value {
    let flags = ["--set", "n=1..", "--only", "it", "--format", "json", "--timeout", "2"];
    let output = check(text, &flags);
    output.objects().into_iter().next().unwrap_or_else(|| panic!("{}", output.stderr))
}

#[test]
fn the_meanings_of_contract_net_hold_for_every_group_and_in_a_large_one() {
    for (size, every) in [("n=1..", json!({"n": 1})), ("n=30", Value::Null)] {
        let output = run(&["check", "cnp-semantics", "--set", size, "--format", "json"]);
        let reports = output.objects();
        assert!(output.status == 0 && reports.len() == 10, "{}", output.stdout);
        assert!(reports.iter().filter(|it| it["verdict"] == "proved").all(|it| it["every"] == every));
    }
}

#[test]
fn each_form_of_claim_is_settled_by_a_few_members() {
    for claim in [
        "theorem it: coherent",
        "theorem it: justified(ask)",
        "theorem it: forall i in G: agreed(i) -> B_i I_i done(i.job)",
        "theorem it: start -> [M.request(G, job)] forall i in G: B_i I_M done(i.job)",
        "theorem it: forall i in G, j in G - {i}: agreed(i) & refused(j) -> B_M (I_i done(i.job) & !I_j done(j.job))",
        "theorem it: forall i in G: agreed(i) -> always(I_i done(i.job))",
        "theorem it: feasible(answer)",
        "nontheorem it: feasible(ask)",
        "nontheorem it: forall i in G: refused(i) -> !I_i done(i.job)",
        "nontheorem it: forall i, j in G: asked(i) & asked(j) -> B_j I_M done(i.job)",
        "nontheorem it: closed -> E_G p",
    ] {
        for size in ["n=1..", "n=25"] {
            let report = report(&format!("{POLL}{claim}"), size);
            assert!(report["ok"] == true, "{claim} at {size}: {report}");
        }
    }
}

#[test]
fn a_claim_about_meanings_may_first_fail_in_a_larger_group() {
    let text =
        format!("{POLL}nontheorem it: forall i in G: agreed(i) & count(refused) >= 8 -> B_M done(i.job)");
    assert_eq!(report(&text, "n=1..")["at"], json!({"n": 9}));
    assert_eq!(report(&text, "n=2..8")["verdict"], "proved");
}

#[test]
fn the_meaning_of_a_shared_state_may_speak_of_each_member() {
    let text =
        format!("{ROLL}means closed: E_G p & (forall i in G: B_M q(i))\nmeans signed(i): B_i (p -> q(i))\n");
    let theorem = report(&format!("{text}theorem it: closed -> forall i in G: E_{{M, i}} q(i)"), "n=1..");
    assert_eq!((&theorem["ok"], &theorem["every"]), (&json!(true), &json!({"n": 1})), "{theorem}");
    let nontheorem = report(&format!("{text}nontheorem it: forall i in G: signed(i) -> B_i q(i)"), "n=1..");
    assert_eq!(nontheorem["at"], json!({"n": 2}));
}

#[test]
fn meanings_that_clash_only_in_a_larger_group_never_pass() {
    for (laws, least) in [
        ("axiom forall i in G, j in G - {i}: !(q(i) & q(j))", 2),
        ("axiom forall i in G, j in G - {i}, k in G - {i, j}: !(q(i) & q(j) & q(k))", 3),
        ("schema s(i: agent, j: agent, k: agent): i != j & j != k & i != k -> !(q(i) & q(j) & q(k))", 3),
        ("axiom count(q) <= 3", 4),
        ("axiom size(G) >= 4 -> !q", 4),
        ("axiom n >= 4 -> !q", 4),
        ("axiom exists i in G: n >= 4 -> !q(i)", 4),
        ("message s.tell(r) schema s(m: message): size(receiver(m)) >= 4 -> !q", 4),
        (
            "message s.tell(r) schema s(m: message): size(sender(m)) >= 4 -> !p axiom forall i in G: q(i) -> p",
            4,
        ),
        ("schema s(Y: group): size(Y) >= 5 -> !q", 4),
    ] {
        let text = format!("{ROLL}{laws}\nmeans signed(i): q(i)\n");
        assert_eq!(
            report(&format!("{text}theorem it: coherent"), "n=1..")["at"],
            json!({"n": least}),
            "{laws}"
        );
        let drawing_on_them = hurried(&format!("{text}theorem it: forall i in G: signed(i) -> q(i)"));
        assert_eq!(drawing_on_them["ok"], false, "{laws}");
    }
}

#[test]
fn a_schema_must_hold_of_a_message_from_the_group() {
    let text = format!(
        "{ROLL}message s.tell(r) requires size({{s}}) = 1 | p\n\
         schema s(m: message): FP(m)\nmeans signed(i): !p\ntheorem it: coherent"
    );
    assert_eq!(report(&text, "n=1..")["at"], json!({"n": 2}));
}

#[test]
fn members_that_a_name_puts_in_order_are_not_renamed() {
    let text = format!(
        "{ROLL}message s.tell(r, A: formula)\nactions a, b\nagents N\nmeans signed(i): q(i)\n\
         theorem it: forall i in G, j in G - {{i}}: closed -> B_M (done(M.tell(N, E_{{i, j}} p)) -> done(M.tell(N, B_i p & B_j p)))"
    );
    assert_eq!(report(&text, "n=1..")["at"], json!({"n": 2}));
}

#[test]
fn a_state_that_is_entered_by_leaving_others_must_be_justified() {
    let text = "param n = 2
agents M, G = c[1..n]
atoms p
actions begin, finish
states closed, phase(G), idle(G), busy(G)
rule forall i in G: phase(i) <-> one-of(idle(i), busy(i))
rule start <-> [begin] busy(G)
rule finishing: forall i in G: busy(i) & count(phase) >= 3 <-> [i.finish] idle(i)
means busy({}): p
theorem it: justified(finishing)";
    assert_eq!(report(text, "n=1..")["at"], json!({"n": 3}));
}

#[test]
fn meanings_that_clash_fail_in_a_large_group() {
    let text = format!("{POLL}means agreed(i): B_M !I_i done(i.job)\n");
    let report = |claim: &str| report(&format!("{text}{claim}"), "n=200");
    assert_eq!(report("nontheorem it: coherent")["verdict"], "refuted");
    let theorem = report("theorem it: forall i in G: agreed(i) -> p");
    assert_eq!(
        (&theorem["ok"], &theorem["warnings"][0]["code"]),
        (&json!(false), &json!("incoherent")),
        "{theorem}"
    );
}

#[test]
fn what_holds_of_the_stand_ins_only_as_they_are_few_is_not_proved() {
    for (rest, least) in [
        ("means signed(i): q(i)\ntheorem it: count(signed) >= 2 -> forall i in G: q(i)", 3),
        ("means signed(i): q(i)\ntheorem it: count(signed) >= 2 -> q(G)", 3),
        ("means signed(i): B_i p\ntheorem it: count(signed) >= 2 -> E_G p", 3),
        ("means signed(i): B_i p\ntheorem it: count(signed) >= 2 -> B_M p | E_G p", 3),
        ("axiom n <= 2 -> p\nmeans signed(i): q(i)\ntheorem it: signed -> p", 3),
        (
            "axiom forall i in G: G - {i} = {} | size(G - {i}) = 1 -> p\nmeans signed(i): q(i)\ntheorem it: signed -> p",
            3,
        ),
        ("means signed(c1): p\ntheorem it: signed -> p", 2),
        ("means signed(i): q(i)\ntheorem it: [(coherent)?]false", 1),
    ] {
        assert_eq!(report(&format!("{ROLL}{rest}"), "n=1..")["at"], json!({"n": least}), "{rest}");
    }
}

#[test]
fn a_question_that_only_a_larger_group_asks_is_not_lost() {
    let text = format!(
        "{ROLL}means signed(i): q(i)\ntheorem it: (forall i in G: signed(i) -> q(i)) &
            forall i in G, j in G - {{i}}, k in G - {{i, j}}: [(!justified(signing))?]false"
    );
    for size in ["n=1..4", "n=1.."] {
        assert_eq!(report(&text, size)["at"], json!({"n": 3}), "{size}");
    }
}

#[test]
fn a_box_over_what_is_no_move_at_some_size_is_not_vacuous() {
    for (rule, part, least) in [
        ("", "count(signed) >= 7 -> [wait]B_M p", 7),
        ("", "count(signed) >= 7 -> [M.sign]B_M p", 7),
        ("", "forall i in G: count(signed) >= 7 & signed(i) -> ([wait]false) & q(i)", 7),
        ("", "count(signed) >= 7 -> ((<wait>true) -> B_M p)", 7),
        ("", "count(signed) >= 7 -> [(<wait>true)?]B_M p", 7),
        ("rule n <= 6 <-> [wait] signed(G)", "forall i in G: [wait]q(i)", 7),
        ("rule size(G) <= 6 <-> [wait] signed(G)", "forall i in G: [wait]q(i)", 7),
    ] {
        let text = format!(
            "{ROLL}actions wait\n{rule}\nmeans signed(i): q(i)\ntheorem it: (forall i in G: signed(i) -> q(i)) & ({part})"
        );
        assert_eq!(report(&text, "n=1..")["at"], json!({"n": least}), "{rule} {part}");
    }
}

#[test]
fn the_reason_names_what_a_few_members_do_not_settle() {
    for (rest, reason) in [
        ("means closed: B_M q", "`q` at t.anml:8 speaks of the whole group at once"),
        ("means signed(i): E_G q(i)", "has a meaning that is about two members at once"),
        (
            "means closed: p schema s(P: program): [P]true",
            "is about all groups, all programs or two messages",
        ),
    ] {
        let report = hurried(&format!("{ROLL}{rest}\ntheorem it: closed -> B_M true | p"));
        assert_has(report["reason"].as_str().unwrap(), &["it holds for n = 1 to", reason]);
    }
}

#[test]
fn laws_that_clash_are_found_in_a_large_group() {
    let text = format!(
        "{ROLL}schema a(i: agent): B_i p\nschema b(i: agent, j: agent): i != j -> B_i B_j !p\ntheorem halts(step)"
    );
    let output = check(&text, &["--set", "n=40"]);
    assert_eq!(output.status, 1);
    assert_has(&output.stdout, &["these clash: a, b"]);
}

#[test]
fn why_says_what_follows_for_any_member() {
    let output = run(&["why", "cnp-semantics", "winner-commits", "--set", "n=1.."]);
    assert_has(
        &output.stdout,
        &[
            "for any member c1, by the meanings of offered(c1), accepted(c1)",
            "the meanings are coherent in a model with",
        ],
    );
}

#[test]
fn certificates_about_meanings_are_verified_and_depend_on_the_theory() {
    let claims = "theorem commits: forall i in G: agreed(i) -> B_i I_i done(i.job)
        nontheorem stands-down: forall i in G: refused(i) & count(asked) >= 4 -> !I_i done(i.job)";
    for size in ["n=1..", "n=25"] {
        let folder = folder_with(&[("t.anml", format!("{POLL}{claims}"))]);
        let anml = |args: &[&str]| run_in(folder.path(), &[args, &["--set", size]].concat());
        assert_eq!(anml(&["check", "t.anml", "--certificates", "kept"]).status, 0);
        let verified = anml(&["verify", "t.anml", "kept"]);
        assert_eq!(verified.status, 0, "{}", verified.stdout);
        for (old, new) in [
            (" & I_i done(i.job)\n", "\n"),
            ("means refused(i): B_M", "means refused(i): !I_i done(i.job) & B_M"),
            ("atoms p, q(G)", "atoms p, q(G) schema lazy(i: agent): !I_i done(i.job)"),
        ] {
            std::fs::write(folder.path().join("t.anml"), format!("{POLL}{claims}").replace(old, new))
                .unwrap();
            assert_ne!(anml(&["verify", "t.anml", "kept", "--timeout", "1"]).status, 0, "{new} at {size}");
        }
    }
}

#[test]
fn meanings_may_come_from_an_import_under_an_alias() {
    let claims = "import \"poll.anml\" as b
        define willing(x) = I_x done(x.b/job)
        theorem forall i in b/G: b/agreed(i) -> willing(i)
        nontheorem forall i in b/G: b/refused(i) -> !willing(i)";
    for size in ["b/n=1..", "b/n=25"] {
        let output =
            run_with(&[("poll.anml", POLL), ("t.anml", claims)], &["check", "t.anml", "--set", size]);
        assert_eq!(output.status, 0, "{output:?}");
    }
}

#[test]
fn a_script_about_the_states_serves_every_size_only_if_it_is_right() {
    let with = |invariant: &str| {
        let claim = "theorem it: forall i in G: agreed(i) -> I_i done(i.job)";
        report(&format!("{POLL}{claim} by {{ invariant {invariant}, auto }}"), "n=1..")
    };
    assert_eq!(with("closed -> !open & !asked")["every"], json!({"n": 1}));
    assert_has(with("count(asked) <= 2")["reason"].as_str().unwrap(), &["at n = 3", "is not inductive"]);
}
