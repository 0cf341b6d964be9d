use batsat::{BasicSolver, SolverInterface, Var, lbool};

use super::*;
use crate::budget::Limits;

/// Checks each derived clause at once, by unit propagation in the order given.
#[derive(Default)]
struct CheckingJournal(Vec<Vec<Lit>>);

impl CheckingJournal {
    fn given(&mut self, clause: &[Lit]) -> Lemma {
        self.0.push(clause.to_vec());
        self.0.len() as Lemma - 1
    }
}

impl ProofLog for CheckingJournal {
    fn derive(&mut self, clause: &[Lit], premises: &[Lemma]) -> Lemma {
        let mut falsified = clause.to_vec();
        let mut contradictory = clause.iter().any(|&literal| clause.contains(&!literal));
        for &premise in premises {
            let mut open = self.0[premise as usize].clone();
            open.retain(|literal| !falsified.contains(literal));
            open.dedup();
            assert!(open.len() <= 1, "a premise of {clause:?} is not unit in its turn");
            contradictory |= open.is_empty();
            falsified.extend(open.first().map(|&unit| !unit));
        }
        assert!(contradictory, "{clause:?} does not follow");
        self.given(clause)
    }
}

fn for_batsat(literals: &[Lit]) -> Vec<batsat::Lit> {
    literals
        .iter()
        .map(|l| batsat::Lit::new(Var::unsafe_from_idx(l.variable() as u32), !l.is_negated()))
        .collect()
}

/// Adds clauses in batches, and solves under fresh assumptions after each. Counts both answers.
fn compare_with_batsat(seed: u64, variables: usize, widths: &[usize], answers: &mut [usize; 2]) {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut ours = Solver::default();
    let mut theirs = BasicSolver::default();
    let mut log = CheckingJournal::default();
    let mut heuristic = Exhaustive::default();
    let mut clauses = Vec::new();
    for _ in 0..variables {
        ours.new_variable();
        theirs.new_var_default();
    }
    let literals = |random: &mut fastrand::Rng, count: usize| -> Vec<Lit> {
        (0..count).map(|_| Lit::positive(random.usize(..variables)).negated_if(random.bool())).collect()
    };
    for _ in 0..10 {
        for _ in 0..variables * 45 / 100 {
            let width = *random.choice(widths).unwrap();
            let mut clause = literals(&mut random, width);
            clause.sort();
            theirs.add_clause_reuse(&mut for_batsat(&clause));
            clauses.push(clause.clone());
            let lemma = log.given(&clause);
            ours.add_clause(&mut clause, lemma, &mut log);
        }
        let count = random.usize(..4);
        let assumptions = literals(&mut random, count);
        let answer =
            ours.solve(&assumptions, &mut heuristic, &mut log, &Budget::start(Limits::default())).unwrap();
        assert_eq!(
            answer.is_none(),
            theirs.solve_limited(&for_batsat(&assumptions)) == lbool::TRUE,
            "seed {seed}"
        );
        answers[usize::from(answer.is_none())] += 1;
        match answer {
            None => {
                assert!(assumptions.iter().all(|&l| ours.trail().is_true(l)), "seed {seed}");
                assert!(
                    clauses.iter().all(|clause| clause.iter().any(|&l| ours.trail().is_true(l))),
                    "seed {seed}"
                );
            }
            Some(core) => {
                assert!(core.assumptions.iter().all(|l| assumptions.contains(l)), "seed {seed}");
                assert!(
                    log.0[core.lemma as usize].iter().all(|&l| core.assumptions.contains(&!l)),
                    "seed {seed}"
                );
            }
        }
    }
}

#[test]
fn small_mixed_problems_agree_with_batsat() {
    let mut answers = [0; 2];
    for seed in 0..2000 {
        compare_with_batsat(
            seed,
            4 + seed as usize % 30,
            &[1, 2, 2, 2, 3, 3, 3, 3, 3, 3, 4, 4, 5, 6],
            &mut answers,
        );
    }
    assert!(answers.iter().all(|&count| count > 2000), "{answers:?}");
}

#[test]
fn problems_hard_enough_for_restarts_and_deletion_agree_with_batsat() {
    let mut answers = [0; 2];
    for seed in 0..12 {
        compare_with_batsat(seed, 190, &[3], &mut answers);
    }
    assert!(answers.iter().all(|&count| count > 5), "{answers:?}");
}

#[test]
fn restarts_follow_the_luby_sequence() {
    assert_eq!((0..15).map(luby).collect::<Vec<_>>(), [1, 1, 2, 1, 1, 2, 4, 1, 1, 2, 1, 1, 2, 4, 8]);
}
