//! Decides linear time by the textbook product: each step of a run, with every guess at what holds after it.

use std::collections::BTreeSet;

use super::system::Expr::{self, Truth};
use super::system::System;

/// A step that a run may take. One with no action is a run that has ended.
#[derive(Clone)]
pub struct Step<'a> {
    /// The state of the system, which says what holds.
    pub state: usize,
    pub action: Option<&'a Expr>,
    /// The positions of the steps that may come next.
    pub next: Vec<usize>,
}

/// Some runs, and what is known of their states.
pub struct Runs<'a> {
    pub system: &'a System,
    pub steps: Vec<Step<'a>>,
    /// The actions that are possible in each state.
    pub possible: Vec<Vec<&'a Expr>>,
}

/// A formula about a run, with its parts about states worked out.
pub enum Path {
    State(Vec<bool>),
    Does(Expr),
    Not(Box<Path>),
    All(Vec<Path>),
    /// The number is that of a bit in a guess.
    Next(usize, Box<Path>),
    Until(usize, Box<Path>, Box<Path>),
}

pub fn is_about_a_run(formula: &Expr) -> bool {
    match formula.parts() {
        ("next" | "always" | "eventually" | "until" | "unless" | "does", _) => true,
        ("!" | "&" | "|" | "->" | "<->", operands) => operands.iter().any(is_about_a_run),
        _ => false,
    }
}

/// Whether a choice of agents and actions has this action.
pub fn names(choice: &Expr, action: &Expr) -> bool {
    let is_named = |option: &Expr| {
        option == action
            || *option == Expr::name("step")
            || action.owner().map(Expr::name).as_ref() == Some(option) && !action.is_mishap()
    };
    choice.split("+").into_iter().any(is_named)
}

impl Path {
    /// `bits` counts the temporal operators.
    pub fn of(formula: &Expr, bits: &mut usize, truths: &dyn Fn(&Expr) -> Vec<bool>) -> Path {
        if !is_about_a_run(formula) {
            return Path::State(truths(formula));
        }
        let not = |a: &Expr| Expr::apply("!", [a.clone()]);
        let both = |head, a: &Expr, b: &Expr| Expr::apply(head, [a.clone(), b.clone()]);
        let mut of = |operand: &Expr| Path::of(operand, bits, truths);
        let mut path = match formula.parts() {
            ("!", [a]) => return Path::Not(Box::new(of(a))),
            ("&", all) => return Path::All(all.iter().map(of).collect()),
            ("|", all) => return of(&not(&Expr::apply("&", Vec::from_iter(all.iter().map(not))))),
            ("->", [a, b]) => return of(&both("|", &not(a), b)),
            ("<->", [a, b]) => return of(&both("&", &both("->", a, b), &both("->", b, a))),
            ("does", [choice]) => return Path::Does(choice.clone()),
            ("eventually", [a]) => return of(&both("until", &Truth(true), a)),
            ("always", [a]) => return of(&not(&both("until", &Truth(true), &not(a)))),
            ("unless", [a, b]) => return of(&not(&both("until", &not(b), &both("&", &not(a), &not(b))))),
            ("next", [a]) => Path::Next(0, Box::new(of(a))),
            ("until", [a, b]) => Path::Until(0, Box::new(of(a)), Box::new(of(b))),
            _ => unreachable!(),
        };
        if let Path::Next(bit, _) | Path::Until(bit, ..) = &mut path {
            *bit = std::mem::replace(bits, *bits + 1);
        }
        path
    }

    fn holds(&self, step: &Step, guess: usize) -> bool {
        match self {
            Path::State(truths) => truths[step.state],
            Path::Does(choice) => step.action.is_some_and(|action| names(choice, action)),
            Path::Not(a) => !a.holds(step, guess),
            Path::All(all) => all.iter().all(|a| a.holds(step, guess)),
            Path::Next(bit, _) => guess >> bit & 1 == 1,
            Path::Until(bit, a, b) => b.holds(step, guess) || a.holds(step, guess) && guess >> bit & 1 == 1,
        }
    }

    fn parts(&self) -> Vec<&Path> {
        let operands: Vec<&Path> = match self {
            Path::State(_) | Path::Does(_) => vec![],
            Path::Not(a) | Path::Next(_, a) => vec![a],
            Path::All(all) => all.iter().collect(),
            Path::Until(_, a, b) => vec![a, b],
        };
        operands.into_iter().flat_map(Path::parts).chain([self]).collect()
    }
}

impl Runs<'_> {
    /// Returns for each step whether `path` holds of some fair run that begins with it.
    pub fn admit(&self, path: &Path, bits: usize) -> Vec<bool> {
        let size = self.steps.len() << bits;
        let each = |holds: &dyn Fn(&Step, usize) -> bool| {
            Vec::from_iter((0..size).map(|node| holds(&self.steps[node >> bits], node % (1 << bits))))
        };
        // Where the first of a pair holds again and again, so must the second.
        let mut pairs: Vec<(Vec<bool>, Vec<bool>)> = Vec::new();
        let mut right_guess = vec![0; size];
        for part in path.parts() {
            let (bit, later) = match part {
                Path::Next(bit, a) => (bit, &**a),
                Path::Until(bit, _, b) => {
                    pairs.push((
                        each(&|_, _| true),
                        each(&|at, guess| !part.holds(at, guess) || b.holds(at, guess)),
                    ));
                    (bit, part)
                }
                _ => continue,
            };
            for (node, holds) in each(&|at, guess| later.holds(at, guess)).into_iter().enumerate() {
                right_guess[node] |= usize::from(holds) << bit;
            }
        }
        let actions = BTreeSet::from_iter(self.possible.iter().flatten().copied());
        let deliveries =
            |kind| actions.iter().copied().filter(move |it| it.as_delivery().is_some_and(|it| it.0 == kind));
        for duplication in deliveries("duplicate") {
            let message = duplication.as_delivery().map(|it| it.2);
            pairs.push((each(&|at, _| at.action == Some(duplication)), each(&|at, _| at.action == message)));
        }
        let receipts =
            deliveries("receive").filter(|_| self.system.has_fair_network).map(|it| (true, it.clone()));
        for (is_strong, choice) in &Vec::from_iter(self.system.fair.iter().cloned().chain(receipts)) {
            let is_possible =
                Vec::from_iter(self.possible.iter().map(|all| all.iter().any(|it| names(choice, it))));
            let is_taken = |at: &Step| at.action.is_some_and(|action| names(choice, action));
            pairs.push(match is_strong {
                true => (each(&|at, _| is_possible[at.state]), each(&|at, _| is_taken(at))),
                false => (each(&|_, _| true), each(&|at, _| !is_possible[at.state] || is_taken(at))),
            });
        }
        let mut before: Vec<Vec<usize>> = vec![Vec::new(); size];
        for (at, step) in self.steps.iter().enumerate() {
            for node in step.next.iter().flat_map(|next| next << bits..(next + 1) << bits) {
                before[node].push(at << bits | right_guess[node]);
            }
        }
        // The nodes of `within` from which one step or more leads to `goal` there.
        let leading = |within: &[bool], goal: &[bool]| {
            let mut leads = vec![false; size];
            let mut pending = Vec::from_iter((0..size).filter(|&node| within[node] && goal[node]));
            while let Some(node) = pending.pop() {
                let earlier = before[node].iter().copied();
                pending.extend(earlier.filter(|&it| within[it] && !std::mem::replace(&mut leads[it], true)));
            }
            leads
        };
        let mut lasting = vec![true; size];
        loop {
            let mut fewer = leading(&lasting, &lasting);
            for (trigger, response) in &pairs {
                let leads = leading(&fewer, response);
                (0..size).for_each(|node| fewer[node] &= !trigger[node] || leads[node]);
            }
            if fewer == lasting {
                break;
            }
            lasting = fewer;
        }
        let (is_fair, holds) =
            (leading(&vec![true; size], &lasting), each(&|at, guess| path.holds(at, guess)));
        (0..self.steps.len())
            .map(|at| (at << bits..(at + 1) << bits).any(|it| is_fair[it] && holds[it]))
            .collect()
    }
}
