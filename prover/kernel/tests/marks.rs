//! A mark keeps names apart, and changes no meaning.

use anml_kernel::{
    Formula, Mark, Model, ModelEvaluator, ModelWorld, Node, Parameter, ProgramNode, Rejection, Schema, Terms,
    Theory,
};

/// Builds `done(formula?)`.
fn name(terms: &mut Terms, formula: Formula) -> Formula {
    let test = terms.program(ProgramNode::Test(formula));
    terms.formula(Node::Done(test))
}

fn one_world(atoms: Vec<Formula>) -> Model {
    Model { worlds: vec![ModelWorld { atoms, ..ModelWorld::default() }], sets: Vec::new(), listed: None }
}

#[test]
fn each_mark_means_its_connective() {
    let mut terms = Terms::default();
    let atoms = ["p", "q", "r", "s", "t"].map(|name| terms.atom(name));
    for row in 0..32_u32 {
        let model = one_world((0..5).filter(|at| row >> at & 1 == 1).map(|at| atoms[at]).collect());
        let mut cases = vec![(Mark::Implies, 2, row & 3 != 1), (Mark::Iff, 2, row & 1 == row >> 1 & 1)];
        for arity in 0..=5 {
            let count = (row % (1 << arity)).count_ones();
            cases.extend([(Mark::OneOf, arity, count == 1), (Mark::NoneOf, arity, count == 0)]);
        }
        for (mark, arity, expected) in cases {
            let marked = terms.marked(mark, &atoms[..arity]);
            let mut evaluator = ModelEvaluator::new(&mut terms, &model, &|| false).unwrap();
            assert_eq!(evaluator.holds(marked, 0), Ok(expected), "{mark:?} of {arity} in row {row}");
        }
    }
}

#[test]
fn a_value_keeps_its_marks_inside_names_and_loses_them_everywhere_else() {
    let mut terms = Terms::default();
    let (x, p, q, i) =
        (terms.formula(Node::Variable(0)), terms.atom("p"), terms.atom("q"), terms.symbol("i"));
    let body = |outside: Formula, inside: Formula, terms: &mut Terms| {
        let test = terms.program(ProgramNode::Test(outside));
        let repeated = terms.program(ProgramNode::Star(test));
        let named = name(terms, inside);
        let parts = [
            terms.boxed(repeated, named),
            terms.formula(Node::Intends(i, !outside)),
            terms.formula(Node::Halts(test)),
            terms.formula(Node::Included(repeated, test)),
        ];
        terms.and(parts)
    };
    let schema = Schema { parameters: vec![Parameter::Formula(x)], body: body(x, x, &mut terms) };
    let (marked, plain) = (terms.marked(Mark::Implies, [p, q]), !terms.and([p, !q]));
    let instance = schema.instance(&mut terms, &[marked.into()]);
    assert_eq!(instance, body(plain, marked, &mut terms));
    assert_ne!(instance, body(plain, plain, &mut terms));
    assert!(terms.has_mark(marked) && !terms.has_mark(instance));
}

#[test]
fn a_schema_reaches_a_marked_name_only_through_the_same_mark_or_a_parameter() {
    let mut terms = Terms::default();
    let (x, p, q) = (terms.formula(Node::Variable(0)), terms.atom("p"), terms.atom("q"));
    let implication = terms.marked(Mark::Implies, [p, q]);
    let model = one_world(vec![name(&mut terms, implication)]);
    for (pattern, applies) in [
        (x, true),
        (terms.marked(Mark::Implies, [x, q]), true),
        (terms.marked(Mark::Iff, [x, q]), false),
        (!terms.and([!x, !q]), false),
    ] {
        let never = Schema { parameters: vec![Parameter::Fact(x)], body: !name(&mut terms, pattern) };
        let theory = Theory::new(terms.clone(), Vec::new(), vec![never]).unwrap();
        let refuted = theory.refute(&mut theory.terms().clone(), p, &model, &[], &|| false);
        assert_eq!(refuted.err(), applies.then_some(Rejection::WrongConclusion));
    }
}

#[test]
fn a_mark_does_not_make_a_fact_of_a_modal_formula() {
    let mut terms = Terms::default();
    let (x, p, a) = (terms.formula(Node::Variable(0)), terms.atom("p"), terms.action("a"));
    let after = terms.boxed(a, p);
    for (operand, is_fact) in [(p, true), (after, false)] {
        let marked = terms.marked(Mark::NoneOf, [p, operand]);
        assert_eq!(Parameter::Fact(x).fits(&terms, marked.into()), is_fact);
    }
}
