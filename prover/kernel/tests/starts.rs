//! Systems with several first states, or none: where a walk may begin, and what refutes a claim.

mod common;

use anml_kernel::{Definition, Formula, Law, Rejection, Step, Terms};
use common::{Bench, making, walk, walk_from};

/// The bits are `p`, `q` and `on`, which is clear at first and is set by a move that needs `p`. The start is
/// restricted by a formula over `p`, `q` and an atom that is no bit.
fn restricted(restriction: impl FnOnce(&mut Terms, [Formula; 3]) -> Formula) -> (Bench, [Formula; 3]) {
    let mut terms = Terms::default();
    let [p, q, on, hidden] = ["p", "q", "on", "hidden"].map(|name| terms.atom(name));
    let (moves, restriction) =
        (vec![making(terms.action("go"), p, &[on])], restriction(&mut terms, [p, q, hidden]));
    let definition = Definition {
        initial: terms.all([!on, restriction]),
        ..Definition::plain(&mut terms, vec![p, q, on], moves)
    };
    (Bench::new(terms, definition), [p, q, on])
}

/// The theory has the axiom `p`, which is the only bit and is constrained. `initial` is made from it.
fn constrained(initial: fn(Formula) -> Formula) -> (Bench, Formula) {
    let mut terms = Terms::default();
    let p = terms.atom("p");
    let definition = Definition {
        initial: initial(p),
        constrained: vec![p],
        ..Definition::plain(&mut terms, vec![p], Vec::new())
    };
    (Bench::with_axioms(terms, vec![p], definition), p)
}

fn starts_at(s: &mut Bench, holding: &[Formula]) -> bool {
    s.gives(&[walk_from(holding, Formula::FALSE, &[])]).is_some()
}

/// Tells for each of `!p & !q`, `p & !q`, `!p & q` and `p & q` whether a run starts there.
fn first_states(s: &mut Bench, p: Formula, q: Formula) -> [bool; 4] {
    [&[][..], &[p], &[q], &[p, q]].map(|holding| starts_at(s, holding))
}

#[test]
fn a_walk_must_succeed_from_every_first_state() {
    let (mut s, [p, q, on]) = restricted(|_, _| Formula::TRUE);
    assert!(s.walks(on, &[]));
    for [first, second] in [[p, q], [p, !q], [!p, q], [!p, !q]] {
        let in_one = s.terms.and([first, second]);
        assert!(!s.walks(in_one, &[]) && !s.holds(!in_one), "it holds in one first state");
    }
    let never = s.terms.always(!on);
    assert!(!s.walks(never, &[1, 0, 0]), "the move is not possible in all of them");
    let (mut s, [_, _, on]) = restricted(|_, [p, ..]| p);
    let never = s.terms.always(!on);
    assert!(s.walks(never, &[1, 0, 0]));
}

#[test]
fn a_walk_from_one_first_state_speaks_only_of_that_one() {
    let (mut s, [p, q, on]) = restricted(|_, _| Formula::TRUE);
    let (never, first) = (s.terms.always(!on), s.terms.and([p, !q, s.initial()]));
    let proof = [walk_from(&[p], never, &[1, 0, 0])];
    assert_eq!(s.gives(&proof), Some(vec![!first, !never]));
    assert_eq!(s.judge(!on, &proof), Ok(false));
    assert_eq!(s.judge(!q, &proof), Err(Rejection::WrongConclusion));
    assert_eq!(s.gives(&[walk_from(&[q], never, &[1, 0, 0])]), None);
    assert_eq!(s.gives(&[walk_from(&[q], never, &[])]), None);

    let proof = [walk_from(&[q], !never, &[]), Step::Reach { formula: !on, premise: 0 }];
    assert!(s.gives(&proof[..1]).is_some() && s.gives(&proof).is_none(), "`Reach` needs them all");
}

#[test]
fn no_walk_starts_where_the_restriction_fails() {
    let (mut s, [p, q, _]) = restricted(|terms, [p, q, _]| terms.any([!p, q]));
    assert_eq!(first_states(&mut s, p, q), [true, false, true, true]);
    let implied = s.terms.any([!p, q]);
    assert!(s.holds(implied) && !s.refutes_at(&[p], implied));
    assert!(!s.holds(q) && s.refutes_at(&[], q));
}

#[test]
fn an_atom_that_is_no_bit_may_take_any_value_that_meets_the_restriction() {
    let (mut s, [p, q, _]) = restricted(|terms, [p, q, hidden]| {
        let halves = [terms.any([!p, hidden]), terms.any([!hidden, q])];
        terms.and(halves)
    });
    assert_eq!(first_states(&mut s, p, q), [true, false, true, true]);
    let hidden = s.terms.atom("hidden");
    assert_eq!(s.space().start_with(&[p, q]).unwrap().1, [p, q, hidden]);
    assert!(
        s.space().start(2).unwrap().is_some() && s.space().start(3).unwrap().is_none(),
        "none comes twice"
    );
    for goal in [hidden, !hidden] {
        assert!(!s.holds(goal) && !s.refutes_at(&[p, q], goal) && !s.refutes_at(&[q], goal));
    }
}

#[test]
fn holding_sets_no_bit_that_the_start_fixes() {
    let (mut s, [_, _, on]) = restricted(|_, _| Formula::TRUE);
    assert!(!s.refutes_at(&[on], !on) && s.refutes_at(&[], on));
}

#[test]
fn however_holding_is_ordered_the_lemma_names_the_first_state_that_was_walked() {
    let (mut s, [p, q, on]) = restricted(|terms, [p, q, _]| terms.any([!p, q]));
    let members = [p, q, on, !p];
    for code in 0..256 {
        let holding = [1, 4, 16, 64].map(|digit| members[code / digit % 4]);
        for length in 2..=4 {
            for formula in [p, !p, q, !q] {
                let Some(clause) = s.gives(&[walk_from(&holding[..length], formula, &[])]) else { continue };
                let whole = s.terms.any(clause.clone());
                assert!(s.holds(whole) && !s.holds(clause[0]), "{:?}", &holding[..length]);
            }
        }
    }
}

#[test]
fn a_constrained_bit_starts_only_as_the_theory_allows() {
    let (mut s, p) = constrained(|_| Formula::TRUE);
    assert!(matches!(s.space().start(0), Err(Rejection::Unanswered(_))));
    assert!(!starts_at(&mut s, &[p]) && !starts_at(&mut s, &[]) && !s.holds(p), "nothing is answered");
    s.allow(p);
    assert!(s.refutes_at(&[p], !p));
    assert!(!s.holds(p) && !s.refutes_at(&[], p), "the other value is still open");
    s.exclude(!p);
    assert!(!starts_at(&mut s, &[]) && !s.holds(!p));
    let proof = s.by_states(p);
    let proved = s.theory.judge(&mut s.terms, p, &proof, &s.answers, &|| false).unwrap().unwrap();
    assert_eq!(Vec::from_iter(proved.laws()), [&Law::Axiom(0)]);
}

#[test]
fn a_constrained_bit_is_no_less_so_where_the_start_fixes_it() {
    let (mut s, p) = constrained(|p| !p);
    s.exclude(!p);
    let always = s.terms.always(p);
    assert!(!starts_at(&mut s, &[]) && !starts_at(&mut s, &[p]));
    assert!(s.walks(always, &[0]));
    assert_eq!(s.judge(p, &[walk(always, &[0])]), Err(Rejection::WrongConclusion));
}

#[test]
fn with_several_first_states_a_refutation_ends_in_a_walk_from_one() {
    let (mut s, [p, _, on]) = restricted(|_, _| Formula::TRUE);
    let always = s.terms.always(on);
    assert!(s.walks(always, &[0]));
    assert_eq!(s.judge(on, &[walk(always, &[0])]), Err(Rejection::WrongConclusion));
    let last = walk_from(&[p], always, &[0]);
    let clause = s.gives(std::slice::from_ref(&last)).unwrap().into();
    let restated = [last.clone(), Step::Resolve { clause, premises: [0].into() }];
    assert_eq!(s.judge(on, &restated), Err(Rejection::WrongConclusion));
    assert_eq!(s.judge(on, &[]), Err(Rejection::WrongConclusion));
    assert_eq!(s.judge(on, &[walk_from(&[p], on, &[])]), Err(Rejection::WrongConclusion));
    assert_eq!(s.judge(on, &[last]), Ok(false));
}

#[test]
fn with_no_first_state_everything_holds_and_nothing_is_refuted() {
    let restrictions: [fn(&mut Terms, [Formula; 3]) -> Formula; 3] = [
        |_, _| Formula::FALSE,
        |terms, [p, ..]| terms.and([p, !p]),
        |terms, [.., hidden]| terms.and([hidden, !hidden]),
    ];
    for restriction in restrictions {
        let (mut s, [p, q, on]) = restricted(restriction);
        let always = s.terms.always(on);
        assert!(s.holds(Formula::FALSE) && s.walks(always, &[0]));
        assert_eq!(s.judge(on, &[walk(always, &[0])]), Err(Rejection::WrongConclusion));
        assert_eq!(first_states(&mut s, p, q), [false; 4]);
    }
}

#[test]
fn a_start_that_fixes_a_bit_both_ways_is_no_single_state() {
    let mut terms = Terms::default();
    let on = terms.atom("on");
    let definition =
        Definition { initial: terms.and([!on, on]), ..Definition::plain(&mut terms, vec![on], Vec::new()) };
    let mut s = Bench::new(terms, definition);
    let always = s.terms.always(on);
    assert_eq!(s.judge(on, &[walk(always, &[0])]), Err(Rejection::WrongConclusion));
    assert!(!s.refutes_at(&[], on));
}
