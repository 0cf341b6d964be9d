//! Views: what is known through them, and the rules that must not take them for moves.

mod common;

use std::sync::Arc;

use anml_kernel::{Definition, Formula, Program, ProgramNode, Step, System, Terms};
use common::{Bench, making, walk_from};

/// `p` and `q` are open, and `tell` sets `told` if `p` holds. The views see `told`, `q` and nothing.
fn telling() -> (Bench, [Formula; 3], [Program; 3]) {
    let mut terms = Terms::default();
    let bits @ [p, q, told] = ["p", "q", "told"].map(|name| terms.atom(name));
    let views = ["hearer", "watcher", "sleeper"].map(|name| terms.action(name));
    let moves = vec![making(terms.action("tell"), terms.and([p, !told]), &[told])];
    let definition = Definition {
        initial: !told,
        views: views.into_iter().zip([vec![told], vec![q], vec![]]).collect(),
        ..Definition::plain(&mut terms, bits.into(), moves)
    };
    (Bench::new(terms, definition), bits, views)
}

fn implies(s: &mut Bench, from: Formula, to: Formula) -> bool {
    let claim = s.terms.any([!from, to]);
    s.holds(claim)
}

#[test]
fn a_view_knows_what_holds_in_all_the_reachable_states_that_look_alike() {
    let (mut s, [p, q, told], [hearer, watcher, _]) = telling();
    let [knows_p, knows_q, knows_told] = [p, q, told].map(|fact| s.throughout(hearer, fact));
    assert!(implies(&mut s, told, knows_told));
    assert!(implies(&mut s, told, knows_p), "no state without `p` is reached by telling");
    assert!(implies(&mut s, !told, !knows_p) && !implies(&mut s, p, knows_p) && s.holds(!knows_q));
    let sees_q = s.throughout(watcher, q);
    assert!(implies(&mut s, q, sees_q) && implies(&mut s, sees_q, q));
}

#[test]
fn a_walk_from_one_state_knows_of_the_states_that_only_others_reach() {
    for is_wrong in [false, true] {
        // Each walk has a system of its own, so that it finds no states built.
        let (mut s, [_, _, told], [.., sleeper]) = telling();
        let knows = s.throughout(sleeper, !told);
        assert_eq!(s.refutes_at(&[], knows.negated_if(is_wrong)), !is_wrong);
    }
}

#[test]
fn common_knowledge_follows_both_views() {
    let (mut s, [p, _, told], [hearer, watcher, _]) = telling();
    let [hears, watches] = [hearer, watcher].map(|view| s.terms.program(ProgramNode::Star(view)));
    for options in [[hearer, watcher], [hears, watches]] {
        let either = s.terms.program(ProgramNode::Choice(options.into()));
        let told_truly = s.terms.any([!told, p]);
        let (common_p, common_truth) = (s.throughout(either, p), s.throughout(either, told_truly));
        assert!(s.holds(!common_p) && s.holds(common_truth));
    }
}

#[test]
fn a_view_is_no_step() {
    let (mut s, [p, _, told], [hearer, ..]) = telling();
    let (step, tell) = (s.terms.program(ProgramNode::Step), s.terms.action("tell"));
    let (stuck, halts) = (s.terms.boxed(step, Formula::FALSE), s.halts());
    assert!(implies(&mut s, told, stuck) && s.holds(halts));
    let either = s.terms.program(ProgramNode::Choice([tell, hearer].into()));
    let can = s.terms.diamond(either, Formula::TRUE);
    assert!(s.holds(can), "a choice does not drop it");

    let blind = s.terms.boxed(hearer, !told);
    assert_eq!(s.gives(&[walk_from(&[p], blind, &[0])]), None, "no move is a turn of a view");
    let (kept, knows) = (s.gives(&[Step::Keep(p)]).unwrap(), s.throughout(hearer, p));
    assert_eq!(kept[1], Formula::FALSE, "no move writes `p`");
    assert!(!implies(&mut s, p, knows));
}

#[test]
fn no_rule_regresses_through_a_view() {
    let (mut s, [p, ..], [hearer, ..]) = telling();
    let (tell, looks, knows) = (s.terms.action("tell"), s.terms.boxed(hearer, p), s.throughout(hearer, p));
    let plain = s.terms.boxed(tell, p);
    assert!(s.gives(&[Step::Flatten(plain)]).is_some());
    let programs = [
        ProgramNode::Choice([tell, hearer].into()),
        ProgramNode::Sequence(tell, hearer),
        ProgramNode::Sequence(hearer, tell),
        ProgramNode::Test(looks),
    ];
    let inside = programs.map(|node| {
        let program = s.terms.program(node);
        s.terms.boxed(program, p)
    });
    for formula in inside.into_iter().chain([looks, !looks, knows]) {
        let as_condition = Step::Lowest { within: Formula::TRUE, conditions: [formula].into() };
        let as_bound = Step::Lowest { within: formula, conditions: [p].into() };
        for step in [Step::Flatten(formula), Step::Keep(formula), as_condition, as_bound] {
            assert_eq!(s.gives(std::slice::from_ref(&step)), None, "{step:?}");
        }
    }
}

#[test]
fn a_view_does_not_range_over_the_states_of_another_theory() {
    let mut terms = Terms::default();
    let (p, view) = (terms.atom("p"), terms.action("view"));
    let definition = Definition {
        initial: Formula::TRUE,
        constrained: vec![p],
        views: [(view, Vec::new())].into_iter().collect(),
        ..Definition::plain(&mut terms, vec![p], Vec::new())
    };
    let system = Arc::new(System::new(&mut terms, definition).unwrap());
    let mut lax = Bench::sharing(terms.clone(), Vec::new(), Arc::clone(&system));
    lax.allow(p);
    lax.allow(!p);
    lax.space().complete().unwrap();

    let mut strict = Bench::sharing(terms, vec![p], system);
    strict.allow(p);
    strict.exclude(!p);
    let knows = strict.throughout(view, p);
    assert!(strict.holds(p));
    assert!(!strict.refutes_at(&[p], knows));
}

#[test]
fn one_turn_of_a_view_is_not_both_proved_and_refuted() {
    let verdicts = [false, true].map(|is_steered| {
        let (mut s, [p, q, _], [hearer, ..]) = telling();
        if is_steered {
            let mut space = s.space();
            for holding in [&[][..], &[p]] {
                space.start_with(holding).unwrap();
            }
            space.complete().unwrap();
        }
        let (next, origin) = (s.terms.boxed(hearer, q), s.terms.and([!p, !q]));
        let claim = s.terms.any([!origin, next]);
        (s.holds(claim), s.refutes_at(&[], claim))
    });
    assert_eq!(verdicts[0], verdicts[1]);
}
