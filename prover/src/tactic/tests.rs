use std::time::Duration;

use anml_elaborate::{Options, Origin, read_theory};
use anml_kernel::Formula;
use anml_syntax::Sources;

use super::goal::{Goal, Scope};
use crate::{Limits, Report, Unknown, Verdict};

fn check(text: &str, limits: Limits) -> Report {
    let origin = Origin::Text { name: "t".to_owned(), text: text.to_owned() };
    let theory = read_theory(&mut Sources::default(), &origin, &Options::default()).unwrap();
    crate::check(&theory, &theory.claims[0], limits)
}

#[test]
fn hypotheses_get_free_names_however_many_come_at_once() {
    let wanted = [None, Some("h5"), Some("x"), Some("x"), None].into_iter().chain([None].repeat(200_000));
    let goal = Goal::new(Scope::Theory, Formula::TRUE)
        .assuming(Some("h2"), Formula::TRUE)
        .with_hypotheses(wanted.map(|name| (name, Formula::TRUE, None)));
    let names: Vec<&str> = goal.hypotheses.iter().map(|known| &*known.name).collect();
    assert_eq!(names[..6], ["h2", "h3", "h5", "x", "h6", "h7"]);
    assert_eq!(names.last(), Some(&"h200007"));
}

#[test]
fn simp_cites_only_the_conjunct_that_it_uses() {
    let report = check(
        "atoms p(1..500), q(1..500)
         axiom forall k in 1..500: p(k) <-> q(k)
         theorem p(1) -> q(1) by { simp }",
        Limits::default(),
    );
    assert!(matches!(report.verdict, Verdict::Proved(..)), "{:?}", report.verdict);
    assert!(report.evidence.unwrap().witness.proof.len() < 500);
}

#[test]
fn apply_finds_a_premise_among_many() {
    let report = check(
        "atoms p(1..5000), r
         axiom last: p(5000) -> r
         theorem (forall k in 1..5000: p(k)) -> r by { intro h, apply last to h }",
        Limits::default(),
    );
    assert!(matches!(report.verdict, Verdict::Proved(..)), "{:?}", report.verdict);
}

/// No machine could write this invariant out.
#[test]
fn a_tactic_that_meets_a_limit_does_not_blame_the_script() {
    let text = format!(
        "actions go states s(1..60), closed
         rule forall k in 1..60: !s(k) -> [go(k)]s(k)
         theorem closed | !closed by {{ invariant {}(forall k in 1..60: s(k)) }}",
        "[step]".repeat(30)
    );
    let verdict = check(&text, Limits { time: Duration::from_millis(1), ..Limits::default() }).verdict;
    assert!(matches!(verdict, Verdict::Unknown(Unknown::Time(_))), "{verdict:?}");
}
