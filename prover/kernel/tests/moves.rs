//! Moves with computed writes and with choices: what the rules accept of them, beside near misses.

mod common;

use std::borrow::Cow;

use anml_kernel::{
    Definition, Formula, Move, Program, ProgramNode, Rejection, Step, Stepper, Taken, Terms, Write,
};
use common::{Bench, branch, making, walk, walk_from};

const TRUE: Formula = Formula::TRUE;

/// A system over the bits `a`, `b` and `c` with one move, `go`. Any state may be the first.
fn anywhere(build: impl FnOnce(&mut Terms, Program, [Formula; 3]) -> Move) -> (Bench, Program, [Formula; 3]) {
    let mut terms = Terms::default();
    let (bits, go) = (["a", "b", "c"].map(|name| terms.atom(name)), terms.action("go"));
    let moves = vec![build(&mut terms, go, bits)];
    let definition = Definition { initial: TRUE, ..Definition::plain(&mut terms, bits.into(), moves) };
    (Bench::new(terms, definition), go, bits)
}

fn computing(action: Program, guard: Formula, values: &[(Formula, Formula)]) -> Move {
    Move {
        writes: values.iter().map(|&(bit, value)| Write { bit, value }).collect(),
        ..making(action, guard, &[])
    }
}

fn swapping() -> (Bench, Program, [Formula; 3]) {
    anywhere(|_, go, [a, b, _]| computing(go, TRUE, &[(a, b), (b, a)]))
}

/// Counts the number `ab` down to 0, or round and round.
fn counting(wraps: bool) -> (Bench, Program, [Formula; 3]) {
    anywhere(|terms, go, [a, b, _]| {
        let (both, either) = (terms.and([a, b]), terms.any([a, b]));
        let (guard, high) = if wraps { (TRUE, terms.any([both, !either])) } else { (either, both) };
        computing(go, guard, &[(a, high), (b, !b)])
    })
}

/// While `a` holds, `go` may clear it. If it `dawdles`, it may set `b` instead.
fn clearing(dawdles: bool) -> (Bench, Program, [Formula; 3]) {
    anywhere(|_, go, [a, b, _]| {
        let other = if dawdles { branch(TRUE, &[b]) } else { branch(TRUE, &[!a, b]) };
        Move { choices: vec![vec![branch(TRUE, &[!a]), other]], ..making(go, a, &[]) }
    })
}

/// `go` sets `a`. Then it clears `a` or sets `b`, if `c` holds. Then it sets `a` again, if `b` held.
fn choosing() -> (Bench, Program, [Formula; 3]) {
    anywhere(|_, go, [a, b, c]| Move {
        choices: vec![vec![branch(c, &[!a]), branch(c, &[b])], vec![branch(b, &[a])]],
        ..making(go, TRUE, &[a])
    })
}

/// States have `a` as their lowest bit.
fn after(s: &Bench, state: u64, picks: &[u32]) -> Option<u64> {
    let mut stepper = Stepper::new(&s.system());
    stepper.enter(&[state]);
    stepper.after(&s.terms, &Taken { move_id: 0, picks: picks.to_vec() }).map(|next| next[0])
}

fn are_equivalent(s: &mut Bench, first: Formula, second: Formula) -> bool {
    [s.terms.any([!first, second]), s.terms.any([first, !second])].into_iter().all(|half| s.holds(half))
}

fn flattens_to(s: &mut Bench, formula: Formula, expected: Formula) -> bool {
    let flat = s.gives(&[Step::Flatten(formula)]).unwrap()[1];
    assert!(!s.terms.is_modal(flat) && s.terms.set_variables([flat]).is_empty());
    assert!(are_equivalent(s, formula, flat));
    are_equivalent(s, flat, expected)
}

/// Tells whether what `Keep` asks for follows from the formula. Its lemma must hold either way.
fn keeps(s: &mut Bench, formula: Formula) -> bool {
    let clause = s.gives(&[Step::Keep(formula)]).unwrap();
    let (whole, upkeep) = (s.terms.any(clause.clone()), s.terms.any([!formula, !clause[1]]));
    assert!(s.holds(whole));
    s.holds(upkeep)
}

fn falls(s: &mut Bench, conditions: &[Formula]) -> bool {
    let (proof, halts) = (s.falling(TRUE, conditions), s.halts());
    s.judge(halts, &proof) == Ok(true)
}

/// Tells whether `Lowest` gives `within ⊢ <step*>expected`. Its lemma must hold either way.
fn is_lowest(s: &mut Bench, within: Formula, conditions: &[Formula], expected: Formula) -> bool {
    let clause = s.gives(&[Step::Lowest { within, conditions: conditions.into() }]).unwrap();
    let (whole, reached) = (s.terms.any(clause.clone()), !s.terms.conjuncts(!clause[1]).unwrap()[0]);
    assert!(clause[0] == !within && s.holds(whole));
    are_equivalent(s, reached, expected)
}

#[test]
fn all_the_writes_of_a_move_read_the_state_before_it() {
    let (mut s, go, [a, b, _]) = swapping();
    assert_eq!([0b001, 0b010, 0b111].map(|state| after(&s, state, &[])), [0b010, 0b001, 0b111].map(Some));
    let (then_a, then_b) = (s.terms.boxed(go, a), s.terms.boxed(go, b));
    assert!(flattens_to(&mut s, then_a, b) && flattens_to(&mut s, then_b, a));
    assert!(!flattens_to(&mut s, then_b, b), "that would read the new `a`");
    let twice = s.terms.boxed(go, then_a);
    assert!(flattens_to(&mut s, twice, a));
}

#[test]
fn a_branch_reads_the_state_before_the_move_too() {
    let (mut s, go, [a, b, c]) = anywhere(|_, go, [a, b, c]| {
        let mut copying = branch(TRUE, &[]);
        copying.writes.push(Write { bit: b, value: a });
        Move { choices: vec![vec![copying], vec![branch(a, &[c])]], ..making(go, TRUE, &[a]) }
    });
    assert_eq!(after(&s, 0b010, &[0, 1]), Some(0b001));
    assert_eq!(after(&s, 0b010, &[0, 0]), None, "its guard holds only afterwards");
    let (then_b, then_c, a_or_c) = (s.terms.boxed(go, b), s.terms.boxed(go, c), s.terms.any([a, c]));
    assert!(flattens_to(&mut s, then_b, a) && flattens_to(&mut s, then_c, a_or_c));
}

#[test]
fn a_later_write_wins() {
    let (mut s, go, [a, b, c]) = choosing();
    assert_eq!(after(&s, 0b000, &[2, 1]), Some(0b001), "no branch undoes the move's own write");
    assert_eq!(after(&s, 0b100, &[0, 1]), Some(0b100), "the first choice does");
    assert_eq!(after(&s, 0b110, &[0, 0]), Some(0b111), "the second undoes the first");
    let (must, can, b_or_not_c) = (s.terms.boxed(go, a), s.terms.diamond(go, a), s.terms.any([b, !c]));
    assert!(flattens_to(&mut s, must, b_or_not_c) && flattens_to(&mut s, can, TRUE));
}

#[test]
fn each_choice_takes_one_pick_of_a_branch_that_is_enabled() {
    let (s, ..) = choosing();
    assert_eq!(after(&s, 0b100, &[1, 1]), Some(0b111));
    for (picks, why) in [
        (&[1, 0][..], "that branch is disabled"),
        (&[2, 1], "a branch is enabled"),
        (&[u32::MAX, 1], "it still is"),
        (&[1], "too few"),
        (&[], "too few"),
        (&[1, 1, 0], "too many"),
    ] {
        assert_eq!(after(&s, 0b100, picks), None, "{why}");
    }
    let mut stepper = Stepper::new(&s.system());
    assert_eq!(stepper.after(&s.terms, &Taken { move_id: 1, picks: vec![2, 1] }), None, "no such move");
}

#[test]
fn a_walk_names_its_picks_after_its_move() {
    let (mut s, go, [a, _, c]) = choosing();
    let must = s.terms.boxed(go, a);
    let mut walks = |path: &[u32]| s.gives(&[walk_from(&[c], must, path)]).is_some();
    assert!(walks(&[0, 0, 1]) && walks(&[]));
    for (path, why) in [
        (&[0, 1, 1][..], "`a` holds after that pick"),
        (&[0, 0, 0], "that branch is disabled"),
        (&[0, 2, 1], "a branch is enabled"),
        (&[0, 0], "too few"),
        (&[0], "too few"),
        (&[0, 0, 1, 0], "too many"),
        (&[1, 0, 1], "no such move"),
    ] {
        assert!(!walks(path), "{why}");
    }
    let never = s.terms.boxed(go, Formula::FALSE);
    let mut is_possible =
        |holding: &[Formula], path: &[u32]| s.gives(&[walk_from(holding, never, path)]).is_some();
    assert!(is_possible(&[], &[0, 2, 1]) && !is_possible(&[], &[0, 0, 1]));
    assert!(
        is_possible(&[c], &[0, 0, 1]) && !is_possible(&[c], &[0, 2, 1]) && !is_possible(&[c], &[0, 0, 0])
    );
}

#[test]
fn flatten_tells_what_must_happen_from_what_can() {
    let (mut s, go, [a, b, _]) = clearing(true);
    let (must, can) = (s.terms.boxed(go, !a), s.terms.diamond(go, !a));
    assert!(flattens_to(&mut s, must, !a) && flattens_to(&mut s, can, a));
    let (both, either) = (s.terms.and([!a, b]), s.terms.any([!a, b]));
    let (can_both, must_either, a_and_b) =
        (s.terms.diamond(go, both), s.terms.boxed(go, either), s.terms.and([a, b]));
    assert!(flattens_to(&mut s, can_both, a_and_b), "one pick must serve for both bits");
    assert!(flattens_to(&mut s, must_either, TRUE));
}

#[test]
fn keep_asks_for_every_value_and_every_pick() {
    let (mut s, _, [a, b, c]) = swapping();
    let either = s.terms.any([a, b]);
    assert!(keeps(&mut s, either) && keeps(&mut s, c));
    assert!(!keeps(&mut s, a) && !keeps(&mut s, !a));

    let (mut s, _, [a, b, _]) = clearing(true);
    assert!(keeps(&mut s, b) && keeps(&mut s, !a));
    assert!(!keeps(&mut s, a) && !keeps(&mut s, !b), "only one of the picks keeps it");
}

#[test]
fn a_ranked_move_must_lower_its_condition_with_every_pick() {
    for dawdles in [false, true] {
        let (mut s, _, [a, b, _]) = clearing(dawdles);
        assert_eq!(s.ranks(&[a], &[0]), !dawdles);
        assert_eq!(s.ranks(&[a, b], &[0]), !dawdles, "a later condition may rise");
        assert!(!s.ranks(&[b, a], &[1]), "an earlier one may not, with any pick");
        assert_eq!(s.settles(&[a], &[Some(0)]), (!dawdles).then(|| vec![!s.terms.always(a)]));
        assert_eq!(s.settles(&[b, a], &[Some(1)]), None);
    }
}

#[test]
fn a_ranked_move_must_lower_its_condition_with_the_value_that_it_computes() {
    for is_guarded in [false, true] {
        let (mut s, _, [a, ..]) = anywhere(|terms, go, [a, b, _]| {
            computing(go, if is_guarded { terms.and([a, !b]) } else { a }, &[(a, b)])
        });
        assert_eq!(s.ranks(&[a], &[0]), is_guarded);
        assert_eq!(s.settles(&[a], &[Some(0)]).is_some(), is_guarded);
    }
    let (mut s, _, [a, b, _]) = anywhere(|_, go, [a, b, c]| computing(go, a, &[(a, Formula::FALSE), (b, c)]));
    assert!(s.ranks(&[a, b], &[0]) && !s.ranks(&[b, a], &[1]), "`b` may rise");
}

#[test]
fn a_counter_falls_unless_it_wraps_round() {
    let (mut s, _, [a, b, _]) = counting(false);
    assert!(falls(&mut s, &[a, b]));
    assert!(!falls(&mut s, &[b, a]) && !falls(&mut s, &[a]) && !falls(&mut s, &[b]));
    assert!(!s.ranks(&[a, b], &[0]) && !s.ranks(&[a, b], &[1]), "the state decides which bit falls");
    let (mut s, _, [a, b, _]) = counting(true);
    assert!(!falls(&mut s, &[a, b]));
}

#[test]
fn a_number_must_fall_with_every_pick_though_each_may_lower_another_bit() {
    for dawdles in [false, true] {
        let (mut s, _, [a, b, _]) = clearing(dawdles);
        assert_eq!(falls(&mut s, &[a, b]), !dawdles);
        assert!(!falls(&mut s, &[b, a]));
    }
    let (mut s, _, [a, b, _]) = anywhere(|terms, go, [a, b, _]| Move {
        choices: vec![vec![branch(a, &[!a, b]), branch(b, &[!b])]],
        ..making(go, terms.any([a, b]), &[])
    });
    assert!(falls(&mut s, &[a, b]) && !falls(&mut s, &[b, a]));
}

#[test]
fn the_lowest_point_is_where_no_move_must_both_fall_and_stay() {
    let (mut s, _, [a, b, _]) = counting(true);
    let (zero, one) = (s.terms.and([!a, !b]), s.terms.and([!a, b]));
    assert!(is_lowest(&mut s, TRUE, &[a, b], zero) && is_lowest(&mut s, !zero, &[a, b], one));

    let (mut s, _, [a, b, _]) = clearing(false);
    assert!(is_lowest(&mut s, TRUE, &[a], !a));
    assert!(is_lowest(&mut s, !b, &[a], !b), "one pick leaves");
    let (mut s, _, [a, ..]) = clearing(true);
    assert!(is_lowest(&mut s, TRUE, &[a], TRUE), "one pick does not fall");
}

#[test]
fn a_wide_conjunction_is_broken_only_by_a_write_that_is_sure() {
    let mut terms = Terms::default();
    let bits = Vec::from_iter((0..130).map(|at| terms.atom(&format!("bit {at}"))));
    let [sets, copies, repents] = ["sets", "copies", "repents"].map(|name| terms.action(name));
    let moves = vec![
        making(sets, TRUE, &[bits[129]]),
        computing(copies, TRUE, &[(bits[64], bits[129])]),
        Move { choices: vec![vec![branch(TRUE, &[!bits[63]])]], ..making(repents, TRUE, &[bits[63]]) },
    ];
    let mut s = Bench::plain(terms, &bits, moves);
    let start = s.initial();
    for (action, expected) in [(sets, Formula::FALSE), (copies, start), (repents, start)] {
        let stays = s.terms.boxed(action, start);
        assert!(flattens_to(&mut s, stays, expected));
    }
    let copied = s.terms.any([!bits[64], bits[129]]);
    assert!(s.holds(copied) && s.holds(!bits[0]) && !s.holds(!bits[64]), "a state may take several words");
}

#[test]
fn a_move_with_very_many_outcomes_can_be_interrupted() {
    let mut terms = Terms::default();
    let bits = Vec::from_iter((0..40).map(|at| terms.atom(&format!("bit {at}"))));
    let choices = bits.iter().map(|&bit| vec![branch(TRUE, &[bit]), branch(TRUE, &[!bit])]).collect();
    let moves = vec![Move { choices, ..making(terms.action("toss"), TRUE, &[]) }];
    let mut s = Bench::plain(terms, &bits, moves);
    let step = s.terms.program(ProgramNode::Step);
    let mut space = s.theory.state_space(&mut s.terms, Cow::Borrowed(&s.answers), &|| true).unwrap();
    let first = space.start(0).unwrap().unwrap();
    assert_eq!(space.successors(step, first), Err(Rejection::Interrupted));
}

#[test]
fn reading_a_large_formula_in_one_state_can_be_interrupted() {
    let mut terms = Terms::default();
    let bits = Vec::from_iter((0..100).map(|at| terms.atom(&format!("bit {at}"))));
    let mut s = Bench::plain(terms, &bits, Vec::new());
    let pairs = bits.iter().flat_map(|&one| bits.iter().map(move |&other| [one, other]));
    let exclusions = Vec::from_iter(pairs.map(|pair| !s.terms.and(pair)));
    let at_most_one = s.terms.and(exclusions);
    let mut space = s.theory.state_space(&mut s.terms, Cow::Borrowed(&s.answers), &|| true).unwrap();
    let first = space.start(0).unwrap().unwrap();
    assert_eq!(space.holds(at_most_one, first), Err(Rejection::Interrupted));
}

#[test]
fn a_walk_with_no_turn_reads_the_first_state_wherever_the_last_walk_ended() {
    let mut terms = Terms::default();
    let [on, stranger] = ["on", "stranger"].map(|name| terms.atom(name));
    let switch = terms.action("switch");
    let mut s = Bench::plain(terms, &[on], vec![making(switch, TRUE, &[on])]);
    let stays_off = s.terms.boxed(switch, !on);
    assert!(s.gives(&[walk(stays_off, &[0]), walk(on, &[])]).is_some());
    assert!(s.gives(&[walk(stays_off, &[0]), walk(!on, &[])]).is_none());
    assert!(!s.walks(stranger, &[]) && !s.walks(!stranger, &[]), "it is no bit");
}
