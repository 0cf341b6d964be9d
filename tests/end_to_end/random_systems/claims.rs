//! Finds the states of a graph in which a claim holds.

use std::collections::BTreeSet;

use super::interpreter::{Graph, Step, Stop};
use super::linear::{self, Path, Runs, is_about_a_run, names};
use super::system::Expr::{self, Truth};
use super::system::System;

/// Whether something holds, for each state of the graph.
type Truths = Vec<bool>;

pub struct Judge<'a> {
    pub system: &'a System,
    pub graph: &'a Graph,
}

/// Returns whether the block of `agent`, alone among legal partners, does nothing illegal.
pub fn conforms(system: &System, agent: &Expr) -> Result<bool, Stop> {
    let mut alone = system.clone();
    alone.blocks.retain(|name, _| *name == agent.to_string());
    alone.remembered.clear();
    Ok(!Graph::explore(&alone)?.steps.iter().flatten().any(|step| step.illegal))
}

impl Judge<'_> {
    /// A formula about a run must hold of every fair one.
    pub fn truths(&self, claim: &Expr) -> Truths {
        let not = |a: &Expr| Expr::apply("!", [a.clone()]);
        let named = |name| self.truths(&Expr::name(name));
        let any_steps = Expr::apply("*", [Expr::name("step")]);
        match claim.parts() {
            ("&", all) => self.connect(all, |truths| !truths.contains(&false)),
            _ if is_about_a_run(claim) => negated(self.on_some_run(&not(claim))),
            ("every-run", [a]) => self.truths(a),
            ("some-run", [a]) => negated(self.truths(&not(a))),
            ("stuck", []) => self.each_state(|at| self.is_stuck(at)),
            ("!", [a]) => negated(self.truths(a)),
            ("|", all) => self.connect(all, |truths| truths.contains(&true)),
            ("->", both) => self.connect(both, |truths| !truths[0] || truths[1]),
            ("<->", both) => self.connect(both, |truths| truths[0] == truths[1]),
            ("<>", [program, a]) => self.before(program, &self.truths(a)),
            ("[]", [program, a]) => negated(self.before(program, &negated(self.truths(a)))),
            ("K", [agent, a]) => self.known(&agent.to_string(), &self.truths(a)),
            ("reachable", [a]) => self.truths(&Truth(self.truths(a).contains(&true))),
            ("can-close", []) => self.before(&any_steps, &named("closed")),
            ("deadlock-free", []) => {
                let closed = named("closed");
                self.each_state(|at| closed[at] || !self.is_stuck(at))
            }
            ("all-received", []) => {
                self.truths(&Expr::apply("->", [Expr::name("stuck"), not(&Expr::name("in-flight"))]))
            }
            ("terminates", []) => {
                let halts = self.truths(&ends());
                let deadlock_free = named("deadlock-free");
                self.each_state(|at| halts[at] && deadlock_free[at])
            }
            ("well-defined", []) => {
                let rule =
                    |(state, meaning): (&Expr, &Expr)| Expr::apply("<->", [state.clone(), meaning.clone()]);
                self.truths(&Expr::apply("&", Vec::from_iter(self.system.derived.iter().map(rule))))
            }
            _ => self
                .each_state(|at| self.graph.states[at].truth(self.system, claim).expect("a defined claim")),
        }
    }

    fn each_state(&self, holds: impl Fn(usize) -> bool) -> Truths {
        (0..self.graph.states.len()).map(holds).collect()
    }

    fn connect(&self, operands: &[Expr], connective: fn(&[bool]) -> bool) -> Truths {
        let operands = Vec::from_iter(operands.iter().map(|operand| self.truths(operand)));
        self.each_state(|at| connective(&Vec::from_iter(operands.iter().map(|truths| truths[at]))))
    }

    /// Returns the least fixed point of `grow`.
    fn least(&self, grow: impl Fn(&Truths) -> Truths) -> Truths {
        let mut truths = self.each_state(|_| false);
        loop {
            let next = grow(&truths);
            if next == truths {
                return truths;
            }
            truths = next;
        }
    }

    pub fn is_stuck(&self, at: usize) -> bool {
        let is_optional = |step: &Step| {
            step.action.is_mishap() || self.system.optional.iter().any(|choice| names(choice, &step.action))
        };
        self.graph.steps[at].iter().all(is_optional)
    }

    /// Returns for each of `steps` whether `formula` holds of some fair run that begins with it.
    pub fn admit(&self, steps: Vec<linear::Step>, formula: &Expr) -> Vec<bool> {
        let possible =
            self.graph.steps.iter().map(|all| all.iter().map(|step| &step.action).collect()).collect();
        let mut bits = 0;
        let path = Path::of(formula, &mut bits, &|part| self.truths(part));
        Runs { system: self.system, steps, possible }.admit(&path, bits)
    }

    /// Returns every step of the system, and idling where a run may end. They are sorted by their states.
    pub fn all_steps(&self) -> Vec<linear::Step<'_>> {
        let mut moves: Vec<(usize, Option<&Step>)> = Vec::new();
        for (at, steps) in self.graph.steps.iter().enumerate() {
            moves.extend(
                steps.iter().map(Some).chain(self.is_stuck(at).then_some(None)).map(|step| (at, step)),
            );
        }
        let from = |state: usize| {
            moves.partition_point(|it| it.0 < state)..moves.partition_point(|it| it.0 <= state)
        };
        let step = |(position, &(state, step)): (usize, &(usize, Option<&'_ Step>))| {
            (state, step.map_or(vec![position], |step| from(step.target).collect()))
        };
        let steps = moves.iter().enumerate().map(step).zip(&moves);
        steps
            .map(|((state, next), made)| linear::Step { state, action: made.1.map(|it| &it.action), next })
            .collect()
    }

    fn on_some_run(&self, formula: &Expr) -> Truths {
        let steps = self.all_steps();
        let mut truths = self.each_state(|_| false);
        for (is_admitted, step) in self.admit(steps.clone(), formula).into_iter().zip(steps) {
            truths[step.state] |= is_admitted;
        }
        truths
    }

    /// Returns the states from which `program` can reach `goal`.
    fn before(&self, program: &Expr, goal: &Truths) -> Truths {
        match program.parts() {
            (";", [first, second]) => self.before(first, &self.before(second, goal)),
            ("+", [left, right]) => {
                let (left, right) = (self.before(left, goal), self.before(right, goal));
                self.each_state(|at| left[at] || right[at])
            }
            ("*", [body]) => self.least(|truths| {
                let earlier = self.before(body, truths);
                self.each_state(|at| goal[at] || earlier[at])
            }),
            (name, _) => {
                let action = self.graph.states[0].ground(self.system, program).unwrap();
                let leads = |step: &Step| goal[step.target] && (name == "step" || step.action == action);
                self.each_state(|at| self.graph.steps[at].iter().any(leads))
            }
        }
    }

    fn known(&self, agent: &str, truths: &Truths) -> Truths {
        let sees =
            |name| self.system.seers.get(name).is_none_or(|seers| seers.iter().any(|seer| seer == agent));
        let view = |at: usize| {
            let state = &self.graph.states[at];
            let values = state.values.iter().filter(|(name, _)| sees(*name)).map(|(_, value)| value);
            Vec::from_iter(values.chain(state.due.iter().filter(|reply| reply.owner() == Some(agent))))
        };
        let doubtful = BTreeSet::from_iter((0..truths.len()).filter(|&at| !truths[at]).map(view));
        self.each_state(|at| !doubtful.contains(&view(at)))
    }
}

/// Says that the run ends.
pub fn ends() -> Expr {
    Expr::apply("eventually", [Expr::apply("!", [Expr::apply("does", [Expr::name("step")])])])
}

fn negated(truths: Truths) -> Truths {
    truths.into_iter().map(|truth| !truth).collect()
}
