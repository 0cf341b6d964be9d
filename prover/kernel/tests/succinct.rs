//! Succinct models, with near misses that the kernel must reject.

use anml_kernel::{
    Formula, Frames, Model, ModelEvaluator, ModelWorld, Node, Place, Program, ProgramNode, Property,
    Rejection, Schema, Terms, Theory, World,
};
use fastrand::Rng;

fn place(literals: &[Formula], edges: &[(Program, u32)]) -> Place {
    Place { literals: literals.to_vec(), edges: edges.to_vec() }
}

fn satisfies(theory: &Theory, formula: Formula, places: &[Place]) -> Result<(), Rejection> {
    theory.refute_succinctly(&mut theory.terms().clone(), !formula, places, &|| false).map(drop)
}

fn bare(terms: &Terms) -> Theory {
    Theory::new(terms.clone(), Vec::new(), Vec::new()).unwrap()
}

/// Says that each level branches on an atom of its own, which the worlds below keep.
fn branching(terms: &mut Terms, atoms: &[Formula], action: Program) -> Formula {
    let star = terms.program(ProgramNode::Star(action));
    atoms.iter().rev().fold(Formula::TRUE, |below, &atom| {
        let kept = [atom, !atom].map(|literal| terms.boxed(star, literal));
        let ways = kept.map(|kept| terms.diamond(action, kept));
        let onward = terms.boxed(action, below);
        terms.all([ways[0], ways[1], onward])
    })
}

#[test]
fn two_places_for_each_level_stand_for_a_whole_tree() {
    let mut terms = Terms::default();
    let atoms: Vec<Formula> = (0..60).map(|at| terms.atom(&format!("p{at}"))).collect();
    let a = terms.action("a");
    let tree = branching(&mut terms, &atoms, a);
    let (mut places, mut below) = (Vec::new(), Vec::new());
    for &atom in atoms.iter().rev() {
        places.extend([place(&[atom], &below), place(&[!atom], &below)]);
        below = vec![(a, places.len() as u32 - 2), (a, places.len() as u32 - 1)];
    }
    places.push(place(&[], &below));
    let theory = bare(&terms);
    assert_eq!(satisfies(&theory, tree, &places), Ok(()));
    let spoilt = |spoil: &dyn Fn(&mut Vec<Place>)| {
        let mut places = places.clone();
        spoil(&mut places);
        satisfies(&theory, tree, &places)
    };
    assert_eq!(spoilt(&|places| _ = places[41].edges.pop()), Err(Rejection::ClaimHolds));
    assert_eq!(spoilt(&|places| places[40].literals.clear()), Err(Rejection::ClaimHolds));
    assert_eq!(spoilt(&|places| places[0].literals.insert(0, !atoms[3])), Err(Rejection::ClaimHolds));
}

#[test]
fn places_must_be_well_formed() {
    let mut terms = Terms::default();
    let (p, q, a) = (terms.atom("p"), terms.atom("q"), terms.action("a"));
    let theory = bare(&terms);
    assert_eq!(satisfies(&theory, p, &[place(&[p, q], &[])]), Ok(()));
    for places in [
        vec![],
        vec![place(&[q, p], &[])],
        vec![place(&[p, !p], &[])],
        vec![place(&[p], &[(a, 0)])],
        vec![place(&[], &[(a, 1)]), place(&[p], &[(a, 0)])],
    ] {
        assert!(matches!(satisfies(&theory, p, &places), Err(Rejection::Malformed(_))), "{places:?}");
    }
}

#[test]
fn it_is_no_model_of_laws_frames_or_anything_but_actions() {
    let mut terms = Terms::default();
    let (p, a, agent) = (terms.atom("p"), terms.action("a"), terms.symbol("i"));
    let programs = [ProgramNode::Converse(a), ProgramNode::Knowledge(agent), ProgramNode::Test(p)];
    let programs = programs.map(|node| terms.program(node));
    let stars = programs.map(|program| terms.program(ProgramNode::Star(program)));
    let mut others: Vec<Formula> = programs.iter().chain(&stars).map(|&it| terms.boxed(it, p)).collect();
    others.extend([Node::Believes(agent, p), Node::Halts(a), Node::Done(a)].map(|node| terms.formula(node)));
    let only = [place(&[p], &[])];
    let is_refused =
        |theory: &Theory, formula| matches!(satisfies(theory, formula, &only), Err(Rejection::Malformed(_)));
    assert!(
        others.iter().all(|&other| is_refused(&bare(&terms), other) && is_refused(&bare(&terms), !other))
    );

    let mut frames = Frames::default();
    frames.declare(a, Property::Serial);
    let schema = Schema { parameters: Vec::new(), body: !p };
    for theory in [
        Theory::new(terms.clone(), vec![!p], Vec::new()).unwrap(),
        Theory::new(terms.clone(), Vec::new(), vec![schema]).unwrap(),
        bare(&terms).with_frames(frames).unwrap(),
        bare(&terms).partial(),
    ] {
        assert!(is_refused(&theory, p));
    }
    assert!(bare(&terms).refute_succinctly(&mut terms, !p, &only, &|| false).is_err());
}

fn random_formula(
    rng: &mut Rng,
    terms: &mut Terms,
    atoms: &[Formula],
    programs: &[Program],
    depth: u32,
) -> Formula {
    let formula = match rng.u32(..3) {
        _ if depth == 0 => atoms[rng.usize(..atoms.len())],
        0 => {
            let operands = [0, 1].map(|_| random_formula(rng, terms, atoms, programs, depth - 1));
            terms.and(operands)
        }
        _ => {
            let body = random_formula(rng, terms, atoms, programs, depth - 1);
            terms.boxed(programs[rng.usize(..programs.len())], body)
        }
    };
    formula.negated_if(rng.bool())
}

/// Adds a world for each path from a place.
fn unfold(places: &[Place], at: u32, before: &[Formula], model: &mut Model) -> World {
    let Place { literals, edges } = &places[at as usize];
    let kept = before.iter().filter(|&&atom| !literals.contains(&atom) && !literals.contains(&!atom));
    let mut atoms: Vec<Formula> =
        kept.chain(literals.iter().filter(|it| !it.is_negated())).copied().collect();
    atoms.sort_unstable();
    let world = model.worlds.len();
    model.worlds.push(ModelWorld { atoms: atoms.clone(), ..ModelWorld::default() });
    model.worlds[world].edges =
        edges.iter().map(|&(action, to)| (action, unfold(places, to, &atoms, model))).collect();
    world as World
}

#[test]
fn a_formula_holds_just_if_it_does_in_the_listed_model() {
    let mut accepted = 0;
    for seed in 0..3000 {
        let (mut rng, mut terms) = (Rng::with_seed(seed), Terms::default());
        let atoms = ["p", "q", "r"].map(|name| terms.atom(name));
        let actions = ["a", "b"].map(|name| terms.action(name));
        let programs = [actions[0], actions[0], actions[1], terms.program(ProgramNode::Star(actions[0]))];
        let formula = random_formula(&mut rng, &mut terms, &atoms, &programs, 5);
        let random_place = |at: u32| Place {
            literals: atoms
                .iter()
                .filter_map(|&atom| [None, None, Some(atom), Some(!atom)][rng.usize(..4)])
                .collect(),
            edges: (0..at)
                .filter_map(|to| Some((*[actions[0], actions[0], actions[1]].get(rng.usize(..4))?, to)))
                .collect(),
        };
        let places: Vec<Place> = (0..6).map(random_place).collect();
        let mut model = Model::default();
        unfold(&places, 5, &[], &mut model);
        let holds = ModelEvaluator::new(&mut terms, &model, &|| false).unwrap().holds(formula, 0).unwrap();
        let expected = if holds { Ok(()) } else { Err(Rejection::ClaimHolds) };
        assert_eq!(satisfies(&bare(&terms), formula, &places), expected, "seed {seed}");
        accepted += u32::from(holds);
    }
    assert!((1000..2000).contains(&accepted), "{accepted}");
}
