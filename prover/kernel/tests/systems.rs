//! What a system may be made from, and which theory, terms and answers it belongs to.

mod common;

use std::borrow::Cow;
use std::sync::Arc;

use anml_kernel::{
    Branch, Definition, Formula, Law, Mark, Meaning, Node, Opaque, ProgramNode, Rejection, Step, System,
    Terms, Theory, Write,
};
use common::{Bench, branch, making, walk};

const TRUE: Formula = Formula::TRUE;

#[test]
fn a_definition_must_be_well_formed() {
    let mut terms = Terms::default();
    let [a, b, p, stranger] = ["a", "b", "p", "stranger"].map(|name| terms.atom(name));
    let [go, view] = ["go", "view"].map(|name| terms.action(name));
    let (done, variable) = (terms.formula(Node::Done(go)), terms.formula(Node::Variable(0)));
    let (modal, both, step) = (terms.boxed(go, a), terms.and([a, b]), terms.program(ProgramNode::Step));
    let (marked, star) =
        (terms.formula(Node::Marked(Mark::Implies, [a, b].into())), terms.program(ProgramNode::Star(go)));
    let mut good = Definition::plain(&mut terms, vec![a, b, p, done], vec![making(go, !a, &[a, done])]);
    good.initial = terms.any([!a, stranger]);
    good.moves[0].writes.push(Write { bit: b, value: p });
    good.moves[0].choices = vec![vec![branch(b, &[!a]), branch(p, &[a])], vec![branch(TRUE, &[a])], vec![]];
    good.constrained = vec![p];
    good.meanings = vec![Meaning { state: both, formula: modal }];
    good.views.insert(view, vec![a, done]);
    assert!(System::new(&mut terms, good.clone()).is_ok());

    let mut refuses = |why: &str, spoil: &dyn Fn(&mut Definition)| {
        let mut spoilt = good.clone();
        spoil(&mut spoilt);
        assert!(matches!(System::new(&mut terms, spoilt), Err(Rejection::Malformed(_))), "{why}");
    };
    for bit in [a, !stranger, TRUE, both, variable, modal] {
        refuses("a bit is a new atom", &|it| it.bits.push(bit));
    }
    for read in [stranger, variable, modal, marked] {
        refuses("a guard", &|it| it.moves[0].guard = read);
        refuses("a value", &|it| it.moves[0].writes[0].value = read);
        refuses("a branch's guard", &|it| it.moves[0].choices[0][1].guard = read);
        refuses("a branch's value", &|it| it.moves[0].choices[1][0].writes[0].value = read);
        refuses("a meaning's state", &|it| it.meanings[0].state = read);
    }
    for bit in [stranger, !a, both, TRUE] {
        refuses("a write", &|it| it.moves[0].writes[0].bit = bit);
        refuses("a branch's write", &|it| it.moves[0].choices[1][0].writes[0].bit = bit);
        refuses("a view's bit", &|it| _ = it.views.insert(view, vec![bit]));
        refuses("a constrained bit", &|it| it.constrained.push(bit));
    }
    for program in [step, star] {
        refuses("a move is an action", &|it| it.moves[0].action = program);
        refuses("so is a view", &|it| _ = it.views.insert(program, vec![a]));
    }
    refuses("a view has a move", &|it| _ = it.views.insert(go, vec![a]));
    refuses("a move writes a bit twice", &|it| it.moves[0].writes.push(Write::of(!a)));
    refuses("a branch does", &|it| it.moves[0].choices[0][0].writes.push(Write::of(a)));
    refuses("a move writes a constrained bit", &|it| it.moves[0].writes.push(Write::of(p)));
    refuses("a branch does", &|it| it.moves[0].choices[2].push(branch(TRUE, &[p])));
    refuses("the start is modal", &|it| it.initial = modal);
    refuses("the start has a set variable", &|it| it.initial = variable);
}

/// One move sets `on`, and nothing sets `off`.
fn switch() -> (Bench, Formula, Formula) {
    let mut terms = Terms::default();
    let [on, off] = ["on", "off"].map(|name| terms.atom(name));
    let moves = vec![making(terms.action("go"), terms.and([!on, !off]), &[on])];
    (Bench::plain(terms, &[on, off], moves), on, off)
}

#[test]
fn the_terms_and_the_answers_must_be_the_theorys_own() {
    let ((mut s, _, off), (mut other, ..)) = (switch(), switch());
    let proof = s.by_states(!off);
    assert_eq!(other.by_states(!off), proof);
    assert_eq!(s.judge(!off, &proof), Ok(true));
    assert!(s.theory.judge(&mut other.terms, !off, &proof, &s.answers, &|| false).is_err());
    assert!(s.theory.judge(&mut s.terms, !off, &proof, &other.answers, &|| false).is_err());
    assert!(s.theory.state_space(&mut other.terms, Cow::Borrowed(&s.answers), &|| false).is_err());
    assert!(s.theory.state_space(&mut s.terms, Cow::Borrowed(&other.answers), &|| false).is_err());
    assert!(s.theory.with_system(other.terms.clone(), other.system()).is_err());

    let mut space = s.space();
    *space.answers() = other.answers;
    assert!(space.start(0).is_err() && space.start_with(&[]).is_err() && space.complete().is_err());
}

#[test]
fn answers_do_not_outlive_their_system() {
    let (mut s, _, off) = switch();
    let next = s.theory.with_system(s.theory.terms().clone(), s.system()).unwrap();
    let proof = s.by_states(!off);
    assert!(next.judge(&mut s.terms, !off, &proof, &next.empty_answers(), &|| false).is_ok());
    assert!(next.judge(&mut s.terms, !off, &proof, &s.answers, &|| false).is_err());
}

#[test]
fn a_theory_without_a_system_judges_nothing() {
    let theory = Theory::new(Terms::default(), Vec::new(), Vec::new()).unwrap();
    let (mut terms, answers) = (theory.terms().clone(), theory.empty_answers());
    assert!(theory.prove(&mut terms, TRUE, &[Step::Join(TRUE)], &|| false).is_ok());
    assert!(theory.judge(&mut terms, TRUE, &[Step::Join(TRUE)], &answers, &|| false).is_err());
    assert!(theory.state_space(&mut terms, Cow::Owned(answers), &|| false).is_err());
}

#[test]
fn a_verdict_cites_the_laws_that_the_start_stands_for() {
    let mut terms = Terms::default();
    let p = terms.atom("p");
    let definition = Definition {
        initial: p,
        laws: [Law::Axiom(0)].into(),
        ..Definition::plain(&mut terms, vec![p], Vec::new())
    };
    let mut s = Bench::with_axioms(terms, vec![p], definition);
    let proof = s.by_states(p);
    let proved = s.theory.judge(&mut s.terms, p, &proof, &s.answers, &|| false).unwrap().unwrap();
    assert_eq!(Vec::from_iter(proved.laws()), [&Law::Axiom(0)]);
}

#[test]
fn a_system_may_have_no_bits() {
    let mut terms = Terms::default();
    let moves = vec![making(terms.action("idle"), TRUE, &[])];
    let mut s = Bench::plain(terms, &[], moves);
    let halts = s.halts();
    assert!(s.holds(!halts) && !s.holds(halts) && s.refutes_at(&[], halts));
}

#[test]
fn a_start_that_cannot_be_evaluated_proves_nothing() {
    let mut terms = Terms::default();
    let [a, b] = ["a", "b"].map(|name| terms.atom(name));
    let opaque = Node::Opaque(Opaque::Parameter(terms.symbol("A")));
    let proves_false = [Node::Marked(Mark::Implies, [a, b].into()), opaque].map(|node| {
        let mut terms = terms.clone();
        let definition = Definition {
            initial: terms.formula(node),
            ..Definition::plain(&mut terms, vec![a, b], Vec::new())
        };
        System::new(&mut terms, definition)
            .is_ok_and(|system| Bench::sharing(terms, Vec::new(), Arc::new(system)).holds(Formula::FALSE))
    });
    assert_eq!(proves_false, [false; 2]);
}

#[test]
fn a_set_variable_in_the_name_of_a_bit_is_no_open_value() {
    let mut terms = Terms::default();
    let (a, go, variable) = (terms.atom("a"), terms.action("go"), terms.formula(Node::Variable(7)));
    let test = terms.program(ProgramNode::Test(variable));
    let done = terms.formula(Node::Done(test));
    let mut definition = Definition::plain(&mut terms, vec![a], vec![making(go, TRUE, &[])]);
    definition.bits.push(done);
    definition.moves[0].choices.push(vec![Branch { guard: TRUE, writes: vec![Write::of(a)] }]);
    let Ok(system) = System::new(&mut terms, definition) else { return };
    let mut s = Bench::sharing(terms, Vec::new(), Arc::new(system));
    let after = s.terms.boxed(go, done);
    assert_eq!(s.gives(&[Step::Flatten(after)]), Some(vec![!after, done]));
}

#[test]
fn states_that_were_built_with_other_terms_earn_no_verdict() {
    let (mut s, on, _) = switch();
    // Here the id of the guard stands for `on & off`, so the move is never possible.
    let mut foreign = Terms::default();
    let bits = ["on", "off"].map(|name| foreign.atom(name));
    assert_eq!(foreign.and(bits), s.system().moves()[0].guard);
    let mut space = s.space();
    *space.terms() = foreign;
    _ = space.complete();
    s.terms = s.theory.terms().clone();
    assert!(!s.holds(!on));
    let never = s.terms.always(!on);
    assert_eq!(s.judge(!on, &[walk(never, &[])]), Ok(false));
}
