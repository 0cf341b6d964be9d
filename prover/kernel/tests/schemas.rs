//! A model refutes nothing unless it satisfies every instance of every schema.

mod common;

use anml_kernel::{
    Action, Argument, Formula, Model, ModelWorld, Node, Parameter, ProgramNode, Rejection, Schema, Step,
    Terms, Theory,
};
use common::holds_in_row;

/// Whether each obligation is a tautology, by its truth table.
fn satisfies(terms: &Terms, schema: &Schema, model: &Model) -> bool {
    let theory = Theory::new(terms.clone(), Vec::new(), vec![schema.clone()]).unwrap();
    let mut terms = theory.terms().clone();
    let obligations = theory.obligations(&mut terms, model, &|| false).unwrap();
    obligations.iter().all(|obligation| (0..1 << 10).all(|row| holds_in_row(&terms, obligation.formula, row)))
}

fn blank(size: usize) -> Model {
    Model { worlds: vec![ModelWorld::default(); size], sets: Vec::new(), listed: None }
}

#[test]
fn a_formula_is_any_set_and_a_fact_any_union_of_worlds_that_agree() {
    let mut terms = Terms::default();
    let (x, p, i) = (terms.formula(Node::Variable(1)), terms.atom("p"), terms.symbol("i"));
    let body = !terms.formula(Node::Intends(i, x));
    let [formula, fact] =
        [Parameter::Formula(x), Parameter::Fact(x)].map(|only| Schema { parameters: vec![only], body });
    let mut model = blank(3);
    assert!(satisfies(&terms, &formula, &model));
    model.sets = vec![vec![1]];
    model.worlds[2].intentions = vec![(i, 0)];
    assert!(!satisfies(&terms, &formula, &model), "no formula names this set, but it counts");
    assert!(satisfies(&terms, &fact, &model));
    model.worlds[1].atoms = vec![p];
    assert!(!satisfies(&terms, &fact, &model));
}

#[test]
fn an_action_is_any_that_the_model_names_or_one_that_never_happens() {
    let mut terms = Terms::default();
    let (hole, a) = (terms.action("hole"), terms.action("a"));
    let [done, done_a] = [hole, a].map(|action| terms.formula(Node::Done(action)));
    let parameters = vec![Parameter::Action { placeholder: hole, except: Vec::new() }];
    let done_after = Schema { parameters: parameters.clone(), body: terms.boxed(hole, done) };
    let possible = Schema { parameters, body: terms.diamond(hole, Formula::TRUE) };
    let mut model = blank(1);
    model.worlds[0].edges = vec![(a, 0)];
    assert!(!satisfies(&terms, &done_after, &model));
    model.worlds[0].atoms = vec![done_a];
    assert!(satisfies(&terms, &done_after, &model));
    assert!(!satisfies(&terms, &possible, &model));
}

#[test]
fn a_program_is_any_relation_or_a_part_of_a_name() {
    let mut terms = Terms::default();
    let (hole, a, p) = (terms.action("hole"), terms.action("a"), terms.atom("p"));
    let (after, parameters) = (terms.boxed(hole, p), vec![Parameter::Program(hole)]);
    let lasting = Schema { parameters: parameters.clone(), body: terms.any([!p, after]) };
    let mut model = blank(2);
    assert!(satisfies(&terms, &lasting, &model));
    model.worlds[0].atoms = vec![p];
    assert!(!satisfies(&terms, &lasting, &model), "though the model has no edge");

    let [holes, twice] = [hole, a].map(|part| terms.program(ProgramNode::Sequence(part, part)));
    let [done_holes, done_twice] = [holes, twice].map(|program| terms.formula(Node::Done(program)));
    let never_twice = Schema { parameters, body: !done_holes };
    assert!(satisfies(&terms, &never_twice, &model));
    model.worlds[1].atoms = vec![done_twice];
    assert!(!satisfies(&terms, &never_twice, &model));
}

#[test]
fn the_obligations_need_a_proof_that_cites_nothing() {
    let mut terms = Terms::default();
    let (x, p) = (terms.formula(Node::Variable(1)), terms.atom("p"));
    let refute = |terms: &Terms, body: Formula, proof: &dyn Fn(&mut Terms, Formula) -> Vec<Step>| {
        let schema = Schema { parameters: vec![Parameter::Formula(x)], body };
        let theory = Theory::new(terms.clone(), Vec::new(), vec![schema]).unwrap();
        let mut terms = theory.terms().clone();
        let obligation = theory.obligations(&mut terms, &blank(1), &|| false)?[0].formula;
        let proof = proof(&mut terms, obligation);
        theory.refute(&mut terms, p, &blank(1), &proof, &|| false).map(drop)
    };
    let excluded_middle = terms.any([x, !x]);
    let honest = |_: &mut Terms, goal: Formula| {
        let split = |conjunct| Step::Split { formula: !goal, conjunct };
        vec![split(0), split(1), Step::Resolve { clause: [goal].into(), premises: [0, 1].into() }]
    };
    assert_eq!(refute(&terms, excluded_middle, &honest), Ok(()));
    assert_eq!(refute(&terms, excluded_middle, &|_, _| Vec::new()), Err(Rejection::WrongConclusion));

    // A schema that is inconsistent would prove its own obligation.
    let circular = |_: &mut Terms, goal: Formula| {
        let absurd = Step::Instance { schema: 0, values: [Formula::FALSE.into()].into() };
        vec![
            absurd,
            Step::Join(Formula::TRUE),
            Step::Resolve { clause: [goal].into(), premises: [0, 1].into() },
        ]
    };
    assert!(matches!(refute(&terms, x, &circular), Err(Rejection::Malformed(_))));
}

#[test]
fn an_action_ranges_over_those_that_anyone_performs_and_two_over_every_pair() {
    let mut terms = Terms::default();
    let [one, other, a, b] = ["one", "other", "a", "b"].map(|name| terms.action(name));
    let i = terms.symbol("i");
    let [by_one, by_other, by_a, by_b] = [one, other, a, b].map(|bare| {
        let action = Action { performer: Some(i), ..terms.as_action(bare).unwrap().clone() };
        terms.program(ProgramNode::Action(action))
    });
    let parameters = [one, other].map(|placeholder| Parameter::Action { placeholder, except: Vec::new() });
    let both = terms.program(ProgramNode::Sequence(by_one, by_other));
    let never_two = Schema { parameters: parameters.into(), body: terms.boxed(both, Formula::FALSE) };
    for [first, second] in [[by_a, by_b], [by_b, by_a]] {
        let mut model = blank(3);
        model.worlds[0].edges = vec![(first, 1)];
        assert!(satisfies(&terms, &never_two, &model));
        model.worlds[1].edges = vec![(second, 2)];
        assert!(!satisfies(&terms, &never_two, &model));
    }
}

#[test]
fn a_formula_in_a_name_ranges_over_the_named_ones_with_both_signs() {
    let mut terms = Terms::default();
    let (x, p) = (terms.formula(Node::Variable(1)), terms.atom("p"));
    let mut tell = |content: Formula| {
        let arguments = [Argument::Formula(content)].into_iter().collect();
        let action = Action { performer: None, name: terms.symbol("tell"), arguments };
        terms.program(ProgramNode::Action(action))
    };
    let [tell_x, tell_not_p] = [x, !p].map(&mut tell);
    let never_told =
        Schema { parameters: vec![Parameter::Formula(x)], body: terms.boxed(tell_x, Formula::FALSE) };
    let mut model = blank(1);
    assert!(satisfies(&terms, &never_told, &model));
    model.worlds[0].edges = vec![(tell_not_p, 0)];
    assert!(!satisfies(&terms, &never_told, &model));
}

#[test]
fn a_formula_ranges_over_what_fits_its_place_deep_inside_a_name() {
    let mut terms = Terms::default();
    let (x, y, p, q) = (
        terms.formula(Node::Variable(1)),
        terms.formula(Node::Variable(2)),
        terms.atom("p"),
        terms.atom("q"),
    );
    let i = terms.symbol("i");
    let mut done = |doubted: Formula, tested: Formula| {
        let belief = terms.formula(Node::Believes(i, !doubted));
        let tests = [belief, tested].map(|test| terms.program(ProgramNode::Test(test)));
        let both = terms.program(ProgramNode::Sequence(tests[0], tests[1]));
        terms.formula(Node::Done(both))
    };
    let [general, twice, of_p_q, of_p_p] =
        [(x, y), (x, x), (p, !q), (p, p)].map(|(one, other)| done(one, other));
    let never = Schema { parameters: vec![Parameter::Formula(x), Parameter::Formula(y)], body: !general };
    let never_twice = Schema { parameters: vec![Parameter::Formula(x)], body: !twice };
    let mut model = blank(1);
    model.worlds[0].atoms = vec![of_p_q];
    assert!(!satisfies(&terms, &never, &model));
    assert!(satisfies(&terms, &never_twice, &model));
    model.worlds[0].atoms = vec![of_p_p];
    assert!(!satisfies(&terms, &never_twice, &model));
}
