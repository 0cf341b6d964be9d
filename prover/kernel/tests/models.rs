//! Countermodels: those that the kernel accepts, beside near misses.

use anml_kernel::{
    Formula, Model, ModelEvaluator, ModelWorld, Node, ProgramNode, Rejection, Terms, Theory, World,
};

fn refute(terms: &Terms, axioms: &[Formula], goal: Formula, model: &Model) -> Result<(), Rejection> {
    let theory = Theory::new(terms.clone(), axioms.to_vec(), Vec::new())?;
    theory.refute(&mut theory.terms().clone(), goal, model, &[], &|| false).map(drop)
}

fn blank(size: usize) -> Model {
    Model { worlds: vec![ModelWorld::default(); size], sets: Vec::new(), listed: None }
}

#[test]
fn the_goal_must_fail_at_the_root_and_the_axioms_hold_everywhere() {
    let mut terms = Terms::default();
    let (p, q) = (terms.atom("p"), terms.atom("q"));
    let mut model = blank(2);
    model.worlds[0].atoms = vec![p];
    assert_eq!(refute(&terms, &[!q], !p, &model), Ok(()));
    assert_eq!(refute(&terms, &[], p, &model), Err(Rejection::ClaimHolds));
    assert_eq!(refute(&terms, &[!q, p], q, &model), Err(Rejection::AxiomFails { axiom: 1, world: 1 }));
}

#[test]
fn malformed_models_are_rejected() {
    let mut terms = Terms::default();
    let (p, q, a, i) = (terms.atom("p"), terms.atom("q"), terms.action("a"), terms.symbol("i"));
    let mut good = blank(3);
    good.sets = vec![vec![1, 2], vec![2], vec![]];
    good.worlds.iter_mut().for_each(|world| world.beliefs = vec![(i, 0)]);
    assert_eq!(refute(&terms, &[], p, &good), Ok(()));
    type Spoiler<'a> = &'a dyn Fn(&mut Model);
    let spoilers: [(&str, Spoiler<'_>); 10] = [
        ("no worlds", &|model| *model = blank(0)),
        ("an edge to nowhere", &|model| model.worlds[0].edges.push((a, 3))),
        ("atoms out of order", &|model| model.worlds[1].atoms = vec![q, p]),
        ("a set out of order", &|model| model.sets[0].reverse()),
        ("a set with a world twice", &|model| model.sets[1].push(2)),
        ("a set with a stranger", &|model| model.sets[1].push(3)),
        ("no such set", &|model| model.worlds[0].intentions.push((i, 3))),
        ("not serial", &|model| model.worlds[0].beliefs = vec![(i, 2)]),
        ("not transitive", &|model| model.worlds[0].beliefs = vec![(i, 1)]),
        ("not Euclidean", &|model| model.worlds[2].beliefs.clear()),
    ];
    for (fault, spoil) in spoilers {
        let mut model = good.clone();
        spoil(&mut model);
        assert!(matches!(refute(&terms, &[], p, &model), Err(Rejection::Malformed(_))), "{fault}");
    }
}

#[test]
fn each_operator_has_its_meaning() {
    let mut terms = Terms::default();
    let (p, a, b, i, j) =
        (terms.atom("p"), terms.action("a"), terms.action("b"), terms.symbol("i"), terms.symbol("j"));
    // By `a`: 0 ⇄ 1, 0 → 2 → 3, and 4 → 4. Only 3 lacks `p`.
    let mut model = blank(5);
    for (from, action, to) in [(0, a, 1), (1, a, 0), (0, a, 2), (2, a, 3), (4, a, 4), (2, b, 3), (0, b, 1)] {
        model.worlds[from].edges.push((action, to));
    }
    [0, 1, 2, 4].into_iter().for_each(|world| model.worlds[world].atoms.push(p));
    model.sets = vec![vec![2, 3], vec![0, 1, 2, 4], vec![0, 1, 2]];
    [0, 2, 3].into_iter().for_each(|world| model.worlds[world].beliefs.push((i, 0)));
    model.worlds[1].intentions = vec![(i, 1)];
    model.worlds[2].intentions = vec![(i, 2), (j, 1)];

    let [star, twice, test] = [ProgramNode::Star(a), ProgramNode::Sequence(a, a), ProgramNode::Test(!p)]
        .map(|node| terms.program(node));
    let [then_b, either] = [ProgramNode::Sequence(star, b), ProgramNode::Choice([b, test].into())]
        .map(|node| terms.program(node));
    let expected: [(Formula, &[World]); 12] = [
        (terms.boxed(a, p), &[0, 1, 3, 4]),
        (terms.boxed(twice, p), &[1, 2, 3, 4]),
        (terms.boxed(either, Formula::FALSE), &[1, 4]),
        (terms.boxed(star, p), &[4]),
        (terms.boxed(then_b, p), &[3, 4]),
        (terms.formula(Node::Halts(a)), &[2, 3]),
        (terms.formula(Node::Halts(test)), &[0, 1, 2, 4]),
        (terms.formula(Node::Included(a, b)), &[2, 3]),
        (terms.formula(Node::Included(twice, star)), &[0, 1, 2, 3, 4]),
        (terms.formula(Node::Believes(i, p)), &[1, 4]),
        (terms.formula(Node::Believes(j, p)), &[0, 1, 2, 4]),
        (terms.formula(Node::Intends(i, p)), &[1]),
    ];
    let mut evaluator = ModelEvaluator::new(&mut terms, &model, &|| false).unwrap();
    for (row, (formula, worlds)) in expected.into_iter().enumerate() {
        assert_eq!(*evaluator.extension(formula).unwrap(), *worlds, "row {row}");
    }
}

#[test]
fn terms_keep_their_stars_and_their_meaning_when_a_theory_grows() {
    let mut terms = Terms::default();
    let a = terms.action("a");
    let mut terms = Theory::new(terms, Vec::new(), Vec::new()).unwrap().terms().clone();
    let star = terms.program(ProgramNode::Star(a));
    let sequences = [(a, star), (star, a), (a, a)].map(|(x, y)| terms.program(ProgramNode::Sequence(x, y)));
    let grown = Theory::new(terms, Vec::new(), Vec::new()).unwrap();
    assert_eq!(sequences.map(|sequence| grown.terms().has_star(sequence)), [true, true, false]);
}
