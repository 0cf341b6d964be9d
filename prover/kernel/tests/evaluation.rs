//! Both of the kernel's evaluators against the definitions, on seeded random models.

use std::collections::BTreeSet;

use anml_kernel::{
    Formula, Model, ModelEvaluator, ModelWorld, Node, Program, ProgramNode, Schema, Terms, Theory, World,
};
use fastrand::Rng;

type Set = BTreeSet<World>;

fn random_formula(terms: &mut Terms, rng: &mut Rng, depth: u32) -> Formula {
    if depth == 0 {
        return terms.atom(rng.choice(["p", "q"]).unwrap()).negated_if(rng.u8(..4) == 0);
    }
    let (i, body) = (terms.symbol("i"), random_formula(terms, rng, depth - 1));
    let program = random_program(terms, rng, depth - 1);
    let node = match rng.u8(..9) {
        0 => Node::And([body, random_formula(terms, rng, depth - 1)].into()),
        1 => Node::Believes(i, body),
        2 => Node::Intends(i, body),
        3 => Node::Halts(random_program(terms, rng, 0)),
        4 => Node::Included(program, random_program(terms, rng, depth - 1)),
        5 | 6 => Node::Box(terms.program(ProgramNode::Star(program)), body),
        _ => Node::Box(program, body),
    };
    terms.formula(node).negated_if(rng.bool())
}

fn random_program(terms: &mut Terms, rng: &mut Rng, depth: u32) -> Program {
    if depth == 0 {
        return terms.action(rng.choice(["a", "b"]).unwrap());
    }
    let [one, other] = [(); 2].map(|()| random_program(terms, rng, depth - 1));
    let node = match rng.u8(..4) {
        0 => ProgramNode::Sequence(one, other),
        1 => ProgramNode::Choice([one, other].into()),
        2 => ProgramNode::Star(one),
        _ => ProgramNode::Test(random_formula(terms, rng, depth - 1)),
    };
    terms.program(node)
}

fn random_model(terms: &mut Terms, rng: &mut Rng, size: World) -> Model {
    let (atoms, i) = (["p", "q"].map(|name| terms.atom(name)), terms.symbol("i"));
    let actions = ["a", "b"].map(|name| terms.action(name));
    let mut worlds = vec![ModelWorld::default(); size as usize];
    for world in &mut worlds {
        world.atoms = atoms.into_iter().filter(|_| rng.u32(..size.max(4)) > 1).collect();
        world.edges = (0..rng.u8(..5)).map(|_| (actions[rng.usize(..2)], rng.u32(..size))).collect();
        world.beliefs = vec![(i, 0)];
        world.intentions = rng.bool().then_some((i, 1)).into_iter().collect();
    }
    let believed = Vec::from_iter(Set::from([rng.u32(..size), rng.u32(..size)]));
    let intended = (0..size).filter(|&at| worlds[at as usize].atoms.contains(&atoms[0])).collect();
    Model { worlds, sets: vec![believed, intended], listed: None }
}

struct Naive<'a>(&'a Terms, &'a Model);

impl Naive<'_> {
    fn worlds(&self, holds: impl Fn(usize) -> bool) -> Set {
        (0..self.1.worlds.len()).filter(|&at| holds(at)).map(|at| at as World).collect()
    }

    fn extension(&self, formula: Formula) -> Set {
        let Model { worlds, sets, .. } = self.1;
        let all = self.worlds(|_| true);
        let unsigned = match *self.0.node(formula) {
            Node::And(ref parts) => parts.iter().fold(all.clone(), |set, &part| &set & &self.extension(part)),
            Node::Box(program, body) => {
                let (relation, body) = (self.relation(program), self.extension(body));
                self.worlds(|at| relation[at].is_subset(&body))
            }
            Node::Believes(_, body) => {
                let body = self.extension(body);
                self.worlds(|_| sets[0].iter().all(|seen| body.contains(seen)))
            }
            Node::Intends(_, body) => {
                let body = self.extension(body);
                self.worlds(|at| !worlds[at].intentions.is_empty() && body.iter().eq(&sets[1]))
            }
            Node::Halts(program) => {
                let relation = self.relation(program);
                all.iter().fold(Set::new(), |halting, _| self.worlds(|at| relation[at].is_subset(&halting)))
            }
            Node::Included(part, whole) => {
                let (part, whole) = (self.relation(part), self.relation(whole));
                self.worlds(|at| part[at].is_subset(&whole[at]))
            }
            _ => self.worlds(|at| worlds[at].atoms.contains(&formula.unsigned())),
        };
        if formula.is_negated() { &all - &unsigned } else { unsigned }
    }

    fn relation(&self, program: Program) -> Vec<Set> {
        let each =
            |successors: &dyn Fn(World) -> Set| self.worlds(|_| true).into_iter().map(successors).collect();
        let image =
            |from: &Set, by: &[Set]| from.iter().flat_map(|&at| by[at as usize].clone()).collect::<Set>();
        match *self.0.program_node(program) {
            ProgramNode::Sequence(first, second) => {
                let second = self.relation(second);
                self.relation(first).iter().map(|between| image(between, &second)).collect()
            }
            ProgramNode::Choice(ref options) => {
                let options = Vec::from_iter(options.iter().map(|&option| self.relation(option)));
                each(&|at| options.iter().flat_map(|option| option[at as usize].clone()).collect())
            }
            ProgramNode::Test(test) => {
                let test = self.extension(test);
                each(&|at| &test & &Set::from([at]))
            }
            ProgramNode::Star(repeated) => {
                let once = self.relation(repeated);
                let grown = |set: &Set| Some(set | &image(set, &once)).filter(|more| more != set);
                each(&|at| std::iter::successors(Some(Set::from([at])), grown).last().unwrap())
            }
            _ => each(&|at| {
                let edges = self.1.worlds[at as usize].edges.iter();
                edges.filter(|edge| edge.0 == program).map(|edge| edge.1).collect()
            }),
        }
    }
}

#[test]
fn a_formula_holds_where_the_definitions_say_in_whatever_order_it_is_asked() {
    let mut rng = Rng::with_seed(1);
    for round in 0..400 {
        let mut terms = Terms::default();
        let size = if round % 16 == 0 { 70 } else { 2 + round % 9 };
        let model = random_model(&mut terms, &mut rng, size);
        let formula = random_formula(&mut terms, &mut rng, if size == 70 { 1 } else { 1 + round % 3 });
        let expected = Naive(&terms, &model).extension(formula);
        let mut order = Vec::from_iter((0..size).chain(0..size));
        rng.shuffle(&mut order);
        let mut evaluator = ModelEvaluator::new(&mut terms, &model, &|| false).unwrap();
        for world in order {
            assert_eq!(evaluator.holds(formula, world), Ok(expected.contains(&world)), "round {round}");
        }
    }
}

#[test]
fn a_schema_without_parameters_is_met_just_if_it_holds_everywhere() {
    let mut rng = Rng::with_seed(2);
    for round in 0..600 {
        let mut terms = Terms::default();
        let model = random_model(&mut terms, &mut rng, 1 + round % 4);
        let body = random_formula(&mut terms, &mut rng, 1 + round % 3);
        let is_met = Naive(&terms, &model).extension(!body).is_empty();
        let theory = Theory::new(terms, Vec::new(), vec![Schema { parameters: Vec::new(), body }]).unwrap();
        let left = theory.obligations(&mut theory.terms().clone(), &model, &|| false).unwrap();
        let left = Vec::from_iter(left.iter().map(|obligation| obligation.formula));
        assert_eq!(left, Vec::from_iter((!is_met).then_some(Formula::FALSE)), "round {round}");
    }
}
