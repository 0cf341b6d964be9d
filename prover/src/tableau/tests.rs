//! The searches that only large formulas reach, on small random ones. The kernel judges what they find.

use anml_kernel::{Formula, Node, Program, ProgramNode, Terms, Theory};
use fastrand::Rng;

use super::*;
use crate::budget::Limits;
use crate::verdict::Unknown;

fn random_formula(rng: &mut Rng, terms: &mut Terms, programs: &[Program], depth: u32) -> Formula {
    let formula = match rng.u32(..5) {
        _ if depth == 0 => terms.atom(["p", "q"][rng.usize(..2)]),
        0..3 => {
            let operands =
                [depth - 1, rng.u32(..depth)].map(|depth| random_formula(rng, terms, programs, depth));
            terms.and(operands)
        }
        _ => {
            let body = random_formula(rng, terms, programs, depth - 1);
            terms.boxed(programs[rng.usize(..programs.len())], body)
        }
    };
    formula.negated_if(rng.bool())
}

fn random_problem(seed: u64, programs: impl Fn(&mut Terms) -> Vec<Program>) -> (Theory, Formula) {
    let (mut rng, mut terms) = (Rng::with_seed(seed), Terms::default());
    let programs = programs(&mut terms);
    let parts = [0; 4].map(|_| random_formula(&mut rng, &mut terms, &programs, 4));
    let formula = terms.and(parts);
    (Theory::new(terms, Vec::new(), Vec::new()).unwrap(), formula)
}

fn assert_clashes(theory: &Theory, derivation: &mut Derivation, formula: Formula, clash: &Clash) {
    let proof = derivation.proof_of(clash.lemma);
    theory.prove(&mut derivation.terms, !formula, &proof, &|| false).unwrap();
}

#[test]
fn the_succinct_search_finds_a_model_or_a_clash_unless_it_needs_a_loop() {
    let mut counts = [0; 3];
    for seed in 0..2000 {
        let has_star = seed % 2 == 0;
        let (theory, formula) = random_problem(seed, |terms| {
            let a = terms.action("a");
            vec![a, if has_star { terms.program(ProgramNode::Star(a)) } else { terms.action("b") }]
        });
        let (mut derivation, budget) =
            (Derivation::new(theory.terms().clone()), Budget::start(Limits::default()));
        match Tableau::new(&mut derivation, &[], &budget)
            .satisfy_succinctly(&mut SuccinctSearch::default(), &[formula])
        {
            Ok(Ok(places)) => {
                theory.refute_succinctly(&mut derivation.terms, !formula, &places, &|| false).unwrap();
                counts[0] += 1;
            }
            Ok(Err(clash)) => {
                assert_clashes(&theory, &mut derivation, formula, &clash);
                counts[1] += 1;
            }
            Err(reason) => {
                assert!(has_star && matches!(reason, Unknown::Incomplete(_)), "seed {seed}: {reason}");
                counts[2] += 1;
            }
        }
    }
    assert!(counts[0] > 500 && counts[1] > 200 && counts[2] < 200, "{counts:?}");
}

#[test]
fn lax_clusters_find_nearly_every_clash_and_no_false_one() {
    let (mut found, mut missed) = (0, 0);
    for seed in 0..2000 {
        let (theory, formula) = random_problem(seed, |terms| {
            let agents = ["i", "i", "j"].map(|name| terms.symbol(name));
            agents.map(|agent| terms.program(ProgramNode::Belief(agent))).into()
        });
        let (mut derivation, budget) =
            (Derivation::new(theory.terms().clone()), Budget::start(Limits::default()));
        let mut tableau = Tableau::new(&mut derivation, &[], &budget);
        match tableau.lax_clash(&[formula]).unwrap() {
            Some(clash) => {
                assert_clashes(&theory, &mut derivation, formula, &clash);
                found += 1;
            }
            None => missed += u32::from(tableau.satisfy(&[formula]).unwrap().is_err()),
        }
    }
    assert!(found > 200 && 10 * missed < found, "{found} found, {missed} missed");
}

/// Each pigeon may sit in most of the holes. Resolution alone would not refute 19 of them in a day.
#[test]
fn pigeons_are_refuted_just_if_they_are_too_many() {
    for seed in 0..24 {
        let (mut rng, mut terms) = (Rng::with_seed(seed), Terms::default());
        let (holes, is_crowded) = (12 + seed as usize % 7, seed % 3 > 0);
        let (a, guard) = (terms.action("a"), terms.atom("guard"));
        let mut seats: Vec<Vec<Formula>> = vec![Vec::new(); holes];
        let mut clauses = Vec::new();
        for pigeon in 0..holes + usize::from(is_crowded) {
            let mut options = Vec::new();
            for (hole, seat) in seats.iter_mut().enumerate() {
                let atom = terms.atom(&format!("at({pigeon}, {hole})"));
                let sits = if rng.bool() { terms.formula(Node::Box(a, atom)) } else { atom };
                if hole == pigeon || rng.u32(..8) > 0 {
                    clauses.extend(seat.iter().map(|&other| terms.any([!sits, !other])));
                    seat.push(sits);
                    options.push(sits);
                }
            }
            clauses.push(terms.any(options.into_iter().chain([!guard])));
        }
        clauses.push(guard);
        rng.shuffle(&mut clauses);
        let formula = terms.and(clauses);
        let theory = Theory::new(terms, Vec::new(), Vec::new()).unwrap();
        let (mut derivation, budget) =
            (Derivation::new(theory.terms().clone()), Budget::start(Limits::default()));
        let answer =
            budget.turn(2_000_000, || Tableau::new(&mut derivation, &[], &budget).satisfy(&[formula]));
        match answer.unwrap().unwrap_or_else(|| panic!("seed {seed} takes too long")) {
            Ok(found) => {
                _ = theory.refute(&mut derivation.terms, !formula, &found.model, &[], &|| false).unwrap()
            }
            Err(clash) => {
                assert!(is_crowded, "seed {seed}");
                assert_clashes(&theory, &mut derivation, formula, &clash);
            }
        }
    }
}
