//! The claims that a file is checked for unasked, and the warning against vacuous truth.

use crate::harness::{check, claims, run_with};

const STUCK: &str = "actions a states s, closed rule start <-> [a] s\n";

fn names(theory: &str, flags: &[&str]) -> Vec<String> {
    let output = check(theory, &[&["--format", "json"], flags].concat());
    output.objects().iter().map(|claim| claim["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_claim_switches_off_only_the_default_that_it_states() {
    for (claim, expected) in [
        ("theorem t: reachable(s)", &["t", "well-defined", "deadlock-free"][..]),
        ("theorem t: reachable(s) & well-defined", &["t", "deadlock-free"]),
        ("define fine = deadlock-free nontheorem t: fine", &["t", "well-defined"]),
        ("theorem t: terminates", &["t", "well-defined"]),
        ("nontheorem t: terminates", &["t", "well-defined", "deadlock-free"]),
        ("theorem t: closed -> deadlock-free", &["t", "well-defined", "deadlock-free"]),
        ("", &["well-defined", "deadlock-free", "can-close", "terminates"]),
    ] {
        assert_eq!(names(&format!("{STUCK}{claim}"), &[]), expected, "{claim}");
    }
}

#[test]
fn only_leaves_the_defaults_out_unless_it_names_one() {
    let theory = format!("{STUCK}theorem t: reachable(s)");
    assert_eq!(names(&theory, &["--only", "t"]), ["t"]);
    assert_eq!(names(&theory, &["--only", "deadlock-free"]), ["deadlock-free"]);
    assert_eq!(check(&theory, &[]).status, 1);
}

#[test]
fn imported_rules_bring_no_defaults_but_an_invariant_of_one_s_own_does() {
    for (own, status) in [("", 0), ("invariant !s", 1)] {
        let main = format!("import \"lib.anml\" {own} theorem reachable(s)");
        assert_eq!(run_with(&[("lib.anml", STUCK), ("t.anml", &main)], &["check", "t.anml"]).status, status);
    }
}

#[test]
fn vacuity_is_seen_wherever_the_premise_stands() {
    let setting =
        "agents G = c[1..1] atoms p, q actions a states s, never, closed rule start <-> [a] (s & closed)";
    for (claim, blamed) in [
        ("p -> !p -> q", Some("`!p` can never hold there")),
        ("always(never -> s)", Some("`never` can never hold")),
        ("s -> always(start -> never)", Some("`start` can never hold there")),
        ("[step*](never -> s)", Some("`never` can never hold there")),
        ("forall i in G - {c1}: p", Some("`G - {c1}` ranges over nothing")),
        ("never -> s -> closed", Some("`never` can never hold")),
        ("p -> q -> p", None),
        ("always(s -> closed)", None),
        ("start -> [a](s -> closed)", None),
        ("forall i in G: p -> p", None),
    ] {
        let report = &claims(&format!("{setting} theorem {claim}"))[0];
        let warnings =
            report["warnings"].as_array().unwrap().iter().filter(|warning| warning["code"] == "vacuous");
        let messages: Vec<&str> = warnings.map(|warning| warning["message"].as_str().unwrap()).collect();
        let expected: Vec<String> =
            blamed.iter().map(|blamed| format!("this is true only because {blamed}")).collect();
        assert_eq!(report["verdict"], "proved", "{claim}");
        assert_eq!(messages, expected, "{claim}");
    }
}
