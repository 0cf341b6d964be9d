//! Models in which unlisted actions happen, and the FPs and REs that decide where.

use anml_kernel::{
    Action, Argument, ClauseKey, ClauseRow, Clauses, Condition, Formula, Model, ModelWorld, Node, Opaque,
    Parameter, Program, ProgramNode, Rejection, Schema, Step, Terms, Theory,
};

fn tell(terms: &mut Terms, content: Formula) -> Program {
    let arguments = [Argument::Formula(content)].into();
    let action = Action { performer: None, name: terms.symbol("tell"), arguments };
    terms.program(ProgramNode::Action(action))
}

/// Terms in which `tell(A)` has the RE `true`, and the FP that `precondition` makes of `A`.
fn terms_where(precondition: impl FnOnce(&mut Terms, Formula) -> Formula) -> Terms {
    let mut terms = Terms::default();
    let content = terms.formula(Node::Variable(9));
    let action = tell(&mut terms, content);
    let bodies = [precondition(&mut terms, content), Formula::TRUE];
    let row = |(condition, body)| {
        (ClauseKey::of(condition, terms.as_action(action).unwrap()), ClauseRow { action, body })
    };
    let clauses =
        Clauses { rows: Condition::BOTH.into_iter().zip(bodies).map(row).collect(), ..Clauses::default() };
    terms.with_clauses(clauses)
}

/// One world, in which `p` holds and every unlisted action may loop.
fn looping(terms: &mut Terms) -> Model {
    let world = ModelWorld {
        atoms: vec![terms.atom("p")],
        edges: vec![(terms.action("(any other)"), 0)],
        ..ModelWorld::default()
    };
    Model { worlds: vec![world], sets: Vec::new(), listed: Some(Vec::new()) }
}

fn refutes(terms: &Terms, axioms: &[Formula], goal: Formula, model: &Model) -> Result<(), Rejection> {
    let theory = Theory::new(terms.clone(), axioms.to_vec(), Vec::new()).unwrap();
    theory.refute(&mut theory.terms().clone(), goal, model, &[], &|| false).map(drop)
}

#[test]
fn an_unlisted_action_happens_just_where_its_precondition_holds() {
    let mut terms = terms_where(|_, content| content);
    let mut model = looping(&mut terms);
    let p = terms.atom("p");
    let [tell_p, tell_not_p] = [p, !p].map(|content| tell(&mut terms, content));
    let [never_p, never_not_p] = [tell_p, tell_not_p].map(|action| terms.boxed(action, Formula::FALSE));
    assert_eq!(refutes(&terms, &[], never_p, &model), Ok(()));
    assert!(refutes(&terms, &[], never_not_p, &model).is_err());
    assert!(refutes(&terms, &[never_p], !p, &model).is_err(), "an axiom is read in the same way");

    model.worlds[0].atoms.push(terms.atom("(unconditional)"));
    assert_eq!(refutes(&terms, &[], never_not_p, &model), Ok(()));

    model.listed = Some(vec![tell_p.into()]);
    assert!(refutes(&terms, &[], never_p, &model).is_err(), "a listed action has only its own edges");
    model.listed = None;
    assert!(refutes(&terms, &[], never_p, &model).is_err());
}

#[test]
fn an_unlisted_done_holds_where_the_model_says_that_any_other_does() {
    let mut terms = Terms::default();
    let mut model = looping(&mut terms);
    let [done_a, done_other] = ["a", "(any other)"].map(|name| {
        let action = terms.action(name);
        terms.formula(Node::Done(action))
    });
    assert!(refutes(&terms, &[], !done_a, &model).is_err());
    model.worlds[0].atoms.push(done_other);
    assert_eq!(refutes(&terms, &[], !done_a, &model), Ok(()));
    model.listed = Some(vec![done_a.into()]);
    assert!(refutes(&terms, &[], !done_a, &model).is_err());
}

#[test]
fn a_precondition_that_runs_its_own_action_defines_no_model() {
    let mut terms = terms_where(|terms, content| {
        let own = tell(terms, content);
        terms.boxed(own, Formula::FALSE)
    });
    let model = looping(&mut terms);
    let action = tell(&mut terms, Formula::TRUE);
    let never = terms.boxed(action, Formula::FALSE);
    for goal in [never, !never] {
        assert!(matches!(refutes(&terms, &[], goal, &model), Err(Rejection::Malformed(_))));
    }
}

#[test]
fn a_schema_must_hold_of_the_listed_actions_too() {
    let mut terms = terms_where(|_, _| Formula::TRUE);
    let mut model = looping(&mut terms);
    let (x, p) = (terms.formula(Node::Variable(1)), terms.atom("p"));
    let [tell_x, tell_p] = [x, p].map(|content| tell(&mut terms, content));
    model.worlds[0].atoms.push(terms.atom("(unconditional)"));
    let possible =
        Schema { parameters: vec![Parameter::Formula(x)], body: terms.diamond(tell_x, Formula::TRUE) };
    let theory = Theory::new(terms, Vec::new(), vec![possible]).unwrap();
    let refutes =
        |model: &Model| theory.refute(&mut theory.terms().clone(), !p, model, &[], &|| false).is_ok();
    assert!(refutes(&model));
    model.listed = Some(vec![tell_p.into()]);
    assert!(!refutes(&model), "it is listed, and has no edge");
    model.worlds[0].edges.push((tell_p, 0));
    assert!(refutes(&model));
}

#[test]
fn an_open_precondition_becomes_that_of_the_action_put_in() {
    let mut terms = terms_where(|_, content| content);
    let (hole, p, q) = (terms.action("hole"), terms.atom("p"), terms.atom("q"));
    let body = terms.formula(Node::Opaque(Opaque::Clause(Condition::Precondition, hole)));
    let schema =
        Schema { parameters: vec![Parameter::Action { placeholder: hole, except: Vec::new() }], body };
    let (tell_p, unknown) = (tell(&mut terms, p), terms.action("unknown"));
    let theory = Theory::new(terms, Vec::new(), vec![schema]).unwrap();
    let proves = |terms: &mut Terms, goal: Formula, value: Program| {
        let steps = [Step::Instance { schema: 0, values: [value.into()].into() }];
        theory.prove(terms, goal, &steps, &|| false).is_ok()
    };
    assert!(proves(&mut theory.terms().clone(), p, tell_p));
    assert!(!proves(&mut theory.terms().clone(), q, tell_p));
    assert!(!proves(&mut theory.terms().clone(), Formula::TRUE, unknown), "a missing row is not `true`");

    let forged = Clauses {
        plain: [theory.terms().clone().symbol("tell")].into_iter().collect(),
        ..Clauses::default()
    };
    assert!(!proves(&mut theory.terms().clone().with_clauses(forged), Formula::TRUE, tell_p));
}

#[test]
fn an_opaque_formula_is_no_fact() {
    let mut terms = Terms::default();
    let (x, p, name) = (terms.formula(Node::Variable(1)), terms.atom("p"), terms.symbol("A"));
    let opaque = terms.formula(Node::Opaque(Opaque::Parameter(name)));
    let mixed = terms.all([p, opaque]);
    let theory =
        Theory::new(terms, Vec::new(), vec![Schema { parameters: vec![Parameter::Fact(x)], body: x }])
            .unwrap();
    for (value, is_fact) in [(p, true), (opaque, false), (mixed, false)] {
        let steps = [Step::Instance { schema: 0, values: [value.into()].into() }];
        assert_eq!(theory.prove(&mut theory.terms().clone(), value, &steps, &|| false).is_ok(), is_fact);
    }
}
