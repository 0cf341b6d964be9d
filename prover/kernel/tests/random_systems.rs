//! Compares the stepper, the regression and the state space with a naive interpreter, on small random systems.

mod common;

use std::collections::BTreeSet;

use anml_kernel::{
    Branch, Cut, Definition, Formula, Move, Node, Program, ProgramNode, Regression, Step, Stepper, Tail,
    Taken, Temporal, Terms, Write,
};
use common::Bench;
use fastrand::Rng;

const BITS: usize = 4;
const STATES: u64 = 1 << BITS;

type States = BTreeSet<u64>;

struct Generator {
    rng: Rng,
    bits: [Formula; BITS],
    actions: [Program; 2],
}

impl Generator {
    fn several<T>(&mut self, most: usize, mut one: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.rng.usize(..=most)).map(|_| one(self)).collect()
    }

    fn fact(&mut self, terms: &mut Terms, depth: u32) -> Formula {
        let fact = match self.rng.u32(..6) {
            0 => Formula::TRUE,
            1..4 if depth > 0 => {
                let operands = [(); 2].map(|()| self.fact(terms, depth - 1));
                terms.and(operands)
            }
            _ => self.bits[self.rng.usize(..BITS)],
        };
        fact.negated_if(self.rng.bool())
    }

    fn formula(&mut self, terms: &mut Terms, depth: u32) -> Formula {
        if depth == 0 {
            return self.fact(terms, 2);
        }
        let (program, body) = (self.program(terms, depth - 1), self.formula(terms, depth - 1));
        terms.boxed(program, body).negated_if(self.rng.bool())
    }

    fn program(&mut self, terms: &mut Terms, depth: u32) -> Program {
        let node = match self.rng.u32(..if depth == 0 { 3 } else { 6 }) {
            0 | 1 => return self.actions[self.rng.usize(..2)],
            2 => ProgramNode::Step,
            3 => ProgramNode::Test(self.formula(terms, depth - 1)),
            4 => ProgramNode::Sequence(self.program(terms, depth - 1), self.program(terms, depth - 1)),
            _ => ProgramNode::Choice([(); 2].map(|()| self.program(terms, depth - 1)).into()),
        };
        terms.program(node)
    }

    fn timed(&mut self, terms: &mut Terms, depth: u32) -> Formula {
        let formula = match self.rng.u32(..if depth == 0 { 3 } else { 7 }) {
            0 => self.fact(terms, 1),
            1 => self.formula(terms, 1),
            2 => {
                let action = self.program(terms, 0);
                terms.does(action)
            }
            kind => match (kind, [(); 2].map(|()| self.timed(terms, depth - 1))) {
                (3, both) => terms.and(both),
                (4, [next, _]) => terms.temporal(Temporal::Next(next)),
                (5, [goal, _]) => terms.finally(goal),
                (_, [kept, goal]) => terms.temporal(Temporal::Until(kept, goal)),
            },
        };
        formula.negated_if(self.rng.bool())
    }

    fn fairness(&mut self, terms: &mut Terms) -> Formula {
        let pairs = self.several(2, |it| {
            let [asked, served] = [(); 2].map(|()| it.timed(terms, 0)).map(|step| terms.recurrently(step));
            terms.any([!asked, served])
        });
        terms.all(pairs)
    }

    fn some_bits(&mut self) -> Vec<Formula> {
        self.bits.into_iter().filter(|_| self.rng.u32(..5) < 2).collect()
    }

    fn branch(&mut self, terms: &mut Terms) -> Branch {
        let writes =
            self.some_bits().into_iter().map(|bit| Write { bit, value: self.fact(terms, 1) }).collect();
        Branch { guard: self.fact(terms, 1), writes }
    }

    fn definition(&mut self, terms: &mut Terms, view: Program) -> Definition {
        let moves = self.several(4, |it| {
            let Branch { guard, writes } = it.branch(terms);
            let choices = it.several(3, |it| it.several(3, |it| it.branch(terms)));
            Move { action: it.actions[it.rng.usize(..2)], guard, writes, choices }
        });
        let parts = self.several(3, |it| it.fact(terms, 1));
        Definition {
            initial: terms.all(parts),
            views: [(view, self.some_bits())].into_iter().collect(),
            ..Definition::plain(terms, self.bits.into(), moves)
        }
    }
}

/// A state is a number, whose lowest bit is the first of the system.
struct Naive<'a>(&'a Terms, &'a Definition);

impl Naive<'_> {
    fn mask(&self, bit: Formula) -> u64 {
        1 << self.1.bits.iter().position(|&known| known == bit).unwrap()
    }

    fn holds(&self, formula: Formula, state: u64) -> bool {
        let value = match *self.0.node(formula) {
            Node::True => true,
            Node::And(ref operands) => operands.iter().all(|&operand| self.holds(operand, state)),
            Node::Box(program, body) => {
                self.image(program, state).into_iter().all(|next| self.holds(body, next))
            }
            _ => state & self.mask(formula.unsigned()) != 0,
        };
        value != formula.is_negated()
    }

    fn image(&self, program: Program, state: u64) -> States {
        match *self.0.program_node(program) {
            ProgramNode::Test(test) => self.holds(test, state).then_some(state).into_iter().collect(),
            ProgramNode::Sequence(first, second) => {
                self.image(first, state).into_iter().flat_map(|between| self.image(second, between)).collect()
            }
            ProgramNode::Choice(ref options) => {
                options.iter().flat_map(|&it| self.image(it, state)).collect()
            }
            ref primitive => (self.1.moves.iter())
                .filter(|it| {
                    (*primitive == ProgramNode::Step || it.action == program) && self.holds(it.guard, state)
                })
                .flat_map(|it| self.outcomes(it, state))
                .collect(),
        }
    }

    fn written(&self, writes: &[Write], before: u64, onto: u64) -> u64 {
        writes.iter().fold(onto, |next, write| match self.holds(write.value, before) {
            true => next | self.mask(write.bit),
            false => next & !self.mask(write.bit),
        })
    }

    /// Returns all the picks that a move allows, each with its outcome. It ignores the move's own guard.
    fn ways(&self, whole: &Move, state: u64) -> Vec<(Vec<u32>, u64)> {
        let mut ways = vec![(Vec::new(), self.written(&whole.writes, state, state))];
        for choice in &whole.choices {
            let enabled = (0..).zip(choice).filter(|(_, branch)| self.holds(branch.guard, state));
            let mut options = Vec::from_iter(enabled.map(|(pick, branch)| (pick, &branch.writes[..])));
            if options.is_empty() {
                options.push((choice.len() as u32, &[]));
            }
            let extended = ways.iter().flat_map(|(picks, next)| {
                options.iter().map(move |&(pick, writes)| {
                    ([&picks[..], &[pick]].concat(), self.written(writes, state, *next))
                })
            });
            ways = extended.collect();
        }
        ways
    }

    fn outcomes(&self, whole: &Move, state: u64) -> States {
        self.ways(whole, state).into_iter().map(|way| way.1).collect()
    }

    fn number(&self, conditions: &[Formula], state: u64) -> u32 {
        conditions.iter().fold(0, |high, &condition| 2 * high + u32::from(self.holds(condition, state)))
    }
}

fn compare_stepper(s: &Bench, seed: u64) {
    let system = s.system();
    let (naive, mut stepper) = (Naive(&s.terms, system.definition()), Stepper::new(&system));
    for state in 0..STATES {
        stepper.enter(&[state]);
        for (move_id, whole) in (0..).zip(system.moves()) {
            let ways = if naive.holds(whole.guard, state) { naive.ways(whole, state) } else { Vec::new() };
            let mut visited = States::new();
            let Ok(()) = stepper.successors(&s.terms, [move_id], |taken, next| {
                assert!(ways.contains(&(taken.picks.clone(), next[0])), "seed {seed}");
                visited.insert(next[0]);
                Ok::<(), std::convert::Infallible>(())
            });
            assert_eq!(visited, ways.iter().map(|way| way.1).collect(), "seed {seed}");

            let radices = Vec::from_iter(whole.choices.iter().map(|choice| choice.len() as u32 + 1));
            for mut code in 0..radices.iter().product() {
                let digit = |radix: &u32| {
                    let pick = code % radix;
                    code /= radix;
                    pick
                };
                let taken = Taken { move_id, picks: radices.iter().map(digit).collect() };
                let expected = ways.iter().find(|way| way.0 == taken.picks).map(|way| way.1);
                assert_eq!(stepper.after(&s.terms, &taken).map(|next| next[0]), expected, "seed {seed}");
            }
        }
    }
}

fn compare_regression(s: &mut Bench, generator: &mut Generator, seed: u64) {
    let (system, terms) = (s.system(), &mut s.terms);
    let mut regression = Regression::new(&system, &|| false);
    let (fact, modal) = (generator.fact(terms, 3), generator.formula(terms, 2));
    let conditions = generator.several(3, |it| it.fact(terms, 1));
    let befores = Vec::from_iter(
        (0..system.moves().len() as u32).map(|at| regression.before(terms, at, fact).unwrap()),
    );
    let (flat, falls) =
        (regression.flatten(terms, modal).unwrap(), regression.falls(terms, &conditions).unwrap());
    assert!(!terms.is_modal(flat), "seed {seed}");
    let naive = Naive(terms, system.definition());
    for state in 0..STATES {
        assert_eq!(naive.holds(flat, state), naive.holds(modal, state), "seed {seed}");
        for (at, whole) in system.moves().iter().enumerate() {
            let outcomes = naive.outcomes(whole, state);
            let can_hold = outcomes.iter().any(|&next| naive.holds(fact, next));
            let must_fall = outcomes
                .iter()
                .all(|&next| naive.number(&conditions, next) < naive.number(&conditions, state));
            assert_eq!(naive.holds(befores[at], state), can_hold, "seed {seed}");
            assert_eq!(naive.holds(falls[at], state), must_fall, "seed {seed}");
        }
    }
}

fn compare_state_space(s: &mut Bench, generator: &mut Generator, view: Program, seed: u64) {
    let (step, modal) = (s.terms.program(ProgramNode::Step), generator.formula(&mut s.terms, 2));
    let knows = s.throughout(view, modal);
    let (system, terms) = (s.system(), s.terms.clone());
    let naive = Naive(&terms, system.definition());
    let firsts: States = (0..STATES).filter(|&state| naive.holds(system.initial(), state)).collect();
    let mut reachable = firsts.clone();
    for _ in 0..STATES {
        reachable.extend(Vec::from_iter(reachable.iter().flat_map(|&state| naive.image(step, state))));
    }
    let seen: u64 = system.definition().views[&view].iter().map(|&bit| naive.mask(bit)).sum();

    let mut space = s.space();
    let starts = Vec::from_iter((0..).map_while(|position| space.start(position).unwrap()));
    assert_eq!(starts.len(), firsts.len(), "seed {seed}");
    assert_eq!(States::from_iter(starts.iter().map(|&world| space.state(world)[0])), firsts, "seed {seed}");
    for world in 0..reachable.len() as u32 {
        let state = space.state(world)[0];
        let next = space.successors(step, world).unwrap();
        let mut alike = reachable.iter().filter(|&other| other & seen == state & seen);
        assert!(reachable.contains(&state), "seed {seed}");
        assert_eq!(
            States::from_iter(next.iter().map(|&to| space.state(to)[0])),
            naive.image(step, state),
            "seed {seed}"
        );
        assert_eq!(space.holds(modal, world), Ok(naive.holds(modal, state)), "seed {seed}");
        assert_eq!(
            space.holds(knows, world),
            Ok(alike.all(|&other| naive.holds(modal, other))),
            "seed {seed}"
        );
    }
}

/// What `Unroll` gives must hold in every state.
fn check_unrolling(s: &mut Bench, generator: &mut Generator, seed: u64) {
    let (fair, body) = (generator.fairness(&mut s.terms), generator.timed(&mut s.terms, 3));
    let formula = s.terms.temporal(Temporal::EveryRun { fair, body });
    let lemma = s.gives(&[Step::Unroll(formula)]).unwrap();
    let lemma = s.terms.any(lemma);
    assert!(s.holds(lemma), "seed {seed}");
}

/// Makes whichever cuts have their duties met. Tells whether they rule out the tail, which must then be right.
fn check_tail(s: &mut Bench, generator: &mut Generator, seed: u64) -> bool {
    let (system, step) = (s.system(), s.terms.program(ProgramNode::Step));
    let kept = [s.terms.does(step), generator.timed(&mut s.terms, 0)].map(|it| s.terms.globally(it));
    let (fair, body) = (generator.fairness(&mut s.terms), !s.terms.all(kept));
    let formula = s.terms.temporal(Temporal::EveryRun { fair, body });
    let rules = &mut Regression::new(&system, &|| false);
    let Ok(mut tail) = Tail::new(rules, &mut s.terms, formula) else { return false };
    for _ in 0..40 {
        let cut = match generator.rng.u32(..6) {
            0 => Cut::Never(generator.rng.u32(..4)),
            1 | 2 => Cut::Steady(generator.fact(&mut s.terms, 1)),
            3 => Cut::Suppose(generator.fact(&mut s.terms, 1)),
            4 => generator.rng.choice(tail.pairs.keys()).map_or(Cut::Absurd, |&pair| Cut::Starved(pair)),
            _ => Cut::Absurd,
        };
        let Ok(duties) = tail.duties(rules, &mut s.terms, cut) else { continue };
        if duties.into_iter().all(|duty| s.holds(!duty)) {
            tail.learn(rules, &mut s.terms, cut).unwrap();
        }
    }
    assert!(!tail.is_absurd || s.holds(formula), "seed {seed}");
    tail.is_absurd
}

#[test]
fn the_rules_of_linear_time_give_only_what_holds_state_by_state() {
    let mut absurd_tails = 0;
    for seed in 0..1000 {
        let (mut s, mut generator, _) = random_bench(seed);
        check_unrolling(&mut s, &mut generator, seed);
        absurd_tails += u32::from(check_tail(&mut s, &mut generator, seed));
    }
    assert!((200..800).contains(&absurd_tails), "{absurd_tails}");
}

fn random_bench(seed: u64) -> (Bench, Generator, Program) {
    let mut terms = Terms::default();
    let bits = ["a", "b", "c", "d"].map(|name| terms.atom(name));
    let [left, right, view] = ["left", "right", "view"].map(|name| terms.action(name));
    let mut generator = Generator { rng: Rng::with_seed(seed), bits, actions: [left, right] };
    let definition = generator.definition(&mut terms, view);
    (Bench::new(terms, definition), generator, view)
}

#[test]
fn the_kernel_agrees_with_a_naive_interpreter() {
    for seed in 0..1000 {
        let (mut s, mut generator, view) = random_bench(seed);
        compare_stepper(&s, seed);
        compare_regression(&mut s, &mut generator, seed);
        compare_state_space(&mut s, &mut generator, view, seed);
    }
}
