//! Claims with parameters, and claims without some laws.

use crate::harness::{
    assert_as_stated, assert_has, assert_refused, check, claims, feed, feed_in, folder_with, run_in, run_with,
};

const LIBRARY: &str = "import intention
theorem weaken(i: agent, A: formula, C: formula): B_i (A & C) -> B_i A
theorem no-meta-goal(i: agent, A: formula): I_i A -> !I_i I_i A
theorem loop(P: program, A: formula): A & [P*](A -> [P]A) -> [P*]A
theorem all-weaken(G: group, A: formula, C: formula): E_G (A & C) -> E_G A
theorem scripted(i: agent, A: formula): I_i A -> !B_i A by { intro h, apply a3 }
";

fn importer(text: &str) -> crate::harness::Output {
    let text = format!("import \"lib.anml\"\nagents z, H = {{x, y, w}}\natoms p, q\nactions a, b\n{text}");
    run_with(&[("lib.anml", LIBRARY), ("t.anml", &text)], &["check", "t.anml"])
}

#[test]
fn an_importer_cites_a_theorem_at_its_own_names() {
    let output = importer(
        "theorem one: B_z (p & [a]q) -> B_z p by { apply weaken }
         theorem two: I_z (p -> q) -> !I_z I_z (p -> q) by { apply no-meta-goal }
         theorem three: B_z (p & q) -> B_z p by { use weaken(z, p, q) as h, apply h }
         theorem four: E_H (p & q) -> E_H p by { use all-weaken(H, p, q), auto }
         theorem five: I_x q -> !B_x q by { apply scripted }
         theorem six: p & [(a + q?)*](p -> [a + q?]p) -> [(a + q?)*]p by { apply loop }
         theorem seven(k: agent, D: formula): B_k (D & p) -> B_k D by { apply weaken }",
    );
    assert_eq!(output.status, 0, "{output:?}");
    assert_has(&output.stdout, &["one: proved\n", "two: proved from int-a, a3\n", "five: proved from a3\n"]);
}

#[test]
fn a_cited_theorem_is_never_assumed() {
    for (text, reason) in [
        (
            "theorem t without a3: I_z p -> !I_z I_z p by { apply no-meta-goal }",
            "`no-meta-goal` cannot be cited",
        ),
        ("theorem t without a3: I_z p -> !B_z p by { use a3(z, p), auto }", "judged without `a3`"),
        ("theorem t without a3: I_z p -> !B_z p by { apply a3 }", "judged without `a3`"),
        (
            "theorem lie(i: agent, A: formula): B_i A -> A\ntheorem t: B_z p -> p by { apply lie }",
            "`lie` cannot be cited",
        ),
    ] {
        let output = importer(text);
        assert!(output.status == 1 && !output.stdout.contains("t: proved"), "{output:?}");
        assert_has(&output.stdout, &[reason]);
    }
}

#[test]
fn a_parameter_ranges_over_its_whole_sort_and_no_further() {
    assert_as_stated(
        "import trust
         import planning
         import communication
         agents s, r
         atoms p
         actions a
         axiom B_s p & B_r p & [a]p
         message i.tell(j, A: formula) requires B_i A ensures B_j A
         nontheorem all-believe(i: agent): B_i p
         nontheorem declared(i: agent): i = s | i = r
         nontheorem undeclared(i: agent): i != s
         nontheorem differ(i: agent, j: agent): i != j
         nontheorem alike(i: agent, j: agent): i = j
         theorem facts(i: agent, j: agent, A: fact): i != j & B_j I_i B_j A -> B_j A
         nontheorem formulas(i: agent, j: agent, A: formula): i != j & B_j I_i B_j A -> B_j A
         nontheorem oneself(i: agent, j: agent, A: fact): B_j I_i B_j A -> B_j A
         theorem actions(i: agent, b: action): [i.b]done(i.b)
         nontheorem programs(P: program): [P]done(P)
         nontheorem other-actions(b: action): [b]p
         nontheorem feasible(i: agent, b: action): FP(i.b)
         theorem messages(m: message): <m>true -> FP(m)
         theorem delivered(m: message): [m]E_{receiver(m)} done(m)
         nontheorem sendable(m: message): FP(m)
         nontheorem single(m: message): forall i in receiver(m): forall j in receiver(m): i = j
         theorem heard(A: formula): [s.tell(r, A)]B_r A
         theorem heard-a-truism: [s.tell(r, p -> p)]B_r (p -> p) by { apply heard }
         theorem sincere: <s.tell(r, p)>true -> B_s p by { apply messages }
         theorem sent: [s.tell(r, p)]done(s.tell(r, p)) by { apply actions }",
    );
}

#[test]
fn a_claim_about_every_group_is_proved_only_if_small_groups_settle_it() {
    let verdict = |claim: &str| {
        let theory = "import communication\nagents s\natoms p, q\nactions a
            message i.tell(j, A: formula) ensures B_j A
            define several(G) = exists i in G: exists j in G - {i}: true
            define four(G) = exists i in G: exists j in G - {i}: several(G - {i, j})";
        claims(&format!("{theory}\ntheorem t{claim}"))[0]["verdict"].clone()
    };
    for (claim, expected) in [
        ("(G: group): E_G (p & q) <-> E_G p & E_G q", "proved"),
        ("(G: group): E_G E_G (p & q) -> E_G E_G p", "proved"),
        ("(G: group, i: agent): i in G & E_G p -> B_i p", "proved"),
        ("(G: group, H: group): G subset H & E_H p -> E_G p", "proved"),
        ("(G: group): G != {} -> !(E_G p & E_G !p)", "proved"),
        ("(G: group): B_G p -> B_G B_G p", "proved"),
        ("(G: group): [s.tell(G, p)]E_G p", "proved"),
        ("(G: group): !(E_G p & E_G !p)", "refuted"),
        ("(G: group): !several(G)", "refuted"),
        ("(G: group, i: agent): i in G -> G = {i} | i = s", "refuted"),
        // Each of these fails for a large group.
        ("(G: group): !four(G)", "unknown"),
        ("(G: group): forall Y subset G: !four(Y)", "unknown"),
        ("(G: group): I_s four(G) -> I_s false", "unknown"),
        (
            "(G: group): !(<a>true & [a*](<a>true & exists i in G: !done(i.a) & [a; a*]done(i.a)) & four(G))",
            "unknown",
        ),
        ("(m: message): !four(receiver(m))", "unknown"),
    ] {
        assert_eq!(verdict(claim), expected, "{claim}");
    }
}

#[test]
fn a_schema_that_ties_a_group_to_its_members_leaves_no_cutoff() {
    // Each agent breaks just one of these, so it takes three members to break them all.
    let conditions = [("a", "!B_j p"), ("b", "!B_j !p"), ("c", "B_j p | B_j !p")];
    let each =
        |line: fn(&str, &str) -> String| String::from_iter(conditions.map(|(name, text)| line(name, text)));
    let acts = each(|name, text| format!("message i.{name}(j) requires {text}\n"));
    let sent = "G != {} & !(s in G) -> <s.a(G) + s.b(G) + s.c(G)>true";
    for (laws, claim) in [
        (format!("{acts}schema enabled(m: message): FP(m) -> <m>true"), sent),
        (format!("{acts}schema enabled(x: action): FP(s.x) -> <s.x>true"), sent),
        (
            each(|name, text| format!("schema {name}(H: group): (forall j in H: {text}) -> B_H q\n")),
            "!(s in G) -> B_G q",
        ),
    ] {
        let verdict = |group: &str, heading: &str| {
            claims(&format!("agents s{group}\natoms p, q\n{laws}\ntheorem t{heading}: {claim}"))[0]["verdict"]
                .clone()
        };
        assert_eq!(
            [verdict("", "(G: group)"), verdict(", G = k[1..3]", "")],
            ["unknown", "refuted"],
            "{laws}"
        );
    }
}

#[test]
fn a_claim_about_runs_leaves_open_only_what_a_stranger_can_stand_for() {
    let seller = include_str!("../../docs/examples/seller.anml");
    for claim in ["(F: fact): F -> always(F)", "(P: program): [P]B.sold", "(a: action): always(!done(B.a))"] {
        assert_refused(&check(&format!("{seller}theorem t{claim}"), &[]), &["cannot leave"]);
    }
    assert_refused(
        &check("import cnp\ntheorem t(a: action): cfped -> [M.a]B_M true", &[]),
        &["cannot leave `a`"],
    );
    assert_as_stated(&format!("{seller}nontheorem t(i: agent): friend -> K_i friend"));
    assert_as_stated(
        "import cnp
         theorem apart(i: agent): accepted(i) -> !rejected(i)
         theorem cited: accepted(c1) -> !rejected(c1) by { apply apart }
         nontheorem alone(i: agent, j: agent): accepted(i) & accepted(j) -> i = j",
    );
}

#[test]
fn too_many_instances_are_refused() {
    for parameters in ["i: agent, j: agent", "H: group"] {
        let output = check(&format!("agents G = c[1..1000]\ntheorem t({parameters}): true"), &[]);
        assert_refused(&output, &["limit of 250000", "an importer can cite it"]);
    }
}

#[test]
fn a_refutation_names_its_instance() {
    let theory = "agents s\nnontheorem t(i: agent, A: formula): i != s | B_i A";
    assert_has(&check(theory, &[]).stdout, &["Its instance `t(s, A)` fails in world 0"]);
    assert_eq!(claims(theory)[0]["instance"], "t(s, A)");
}

#[test]
fn a_script_must_cover_the_instance_where_two_agents_are_one() {
    let output = check(
        "import trust\ntheorem t(i: agent, j: agent, A: fact): B_j I_i B_j A -> B_j A by { auto }",
        &[],
    );
    assert_eq!(output.status, 1);
    assert_has(&output.stdout, &["does not cover `t(i, i, A)`"]);
}

#[test]
fn without_holds_for_one_claim() {
    assert_as_stated(
        "atoms p, q
         axiom both: p
         axiom both: q
         axiom other: p -> q
         nontheorem first without both: q
         theorem second: q
         theorem third without both: p -> q
         nontheorem fourth(A: formula) without both, other: A & p -> q",
    );
    assert_refused(
        &check("import intention\ntheorem t without a33: true", &[]),
        &["no axiom or schema", "`a3`"],
    );
    assert_refused(
        &check("theorem s: true\ntheorem t without s: true", &[]),
        &["no axiom or schema is labelled `s`"],
    );
}

#[test]
fn leaving_a_law_out_does_not_excuse_a_clash() {
    let output = check("atoms p\naxiom yes: p\naxiom no: !p\ntheorem t without no: p", &[]);
    assert_eq!(output.status, 1);
    assert_has(&output.stdout, &["inconsistent"]);
}

#[test]
fn a_theorem_with_parameters_is_proved_saved_and_verified() {
    let folder = folder_with(&[("unused", "")]);
    let input = "prove doubt(k: agent, A: formula) without d-int: I_k A -> !B_k A\nintro h\napply a3\n\
                 prove used: I_j [a]p -> !B_j [a]p\napply doubt\nwhy doubt\nsave t.anml\n";
    let output = feed_in(folder.path(), &["repl"], input);
    assert_eq!(output.status, 0, "{output:?}");
    assert_has(&output.stdout, &["used: proved from a3", "doubt(k: agent, A: formula) without d-int: I_k A"]);
    for args in [&["check", "t.anml", "--certificates", "kept"][..], &["verify", "t.anml", "kept"]] {
        let output = run_in(folder.path(), args);
        assert!(output.status == 0 && output.stdout.contains("2 as stated"), "{output:?}");
    }
}

#[test]
fn why_shows_one_instance() {
    let output = crate::harness::run(&["why", "fipa-acts", "confirm-or-disconfirm"]);
    assert_has(&output.stdout, &["uncertain(j, A) -> ", "and proofs of its 8 instances at other agents"]);
    assert!(!output.stdout.contains("B_s"), "{output:?}");
}

#[test]
fn a_loaded_theorem_with_parameters_can_be_opened() {
    let output = feed(&["repl", "fipa-acts"], "prove inform-or-confirm\nauto\n");
    assert_has(&output.stdout, &["inform-or-confirm: proved"]);
}
