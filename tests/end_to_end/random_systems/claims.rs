//! Finds the states of a graph in which a claim holds.

use std::collections::BTreeSet;

use super::interpreter::{Graph, Step, Stop};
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
    pub fn truths(&self, claim: &Expr) -> Truths {
        let not = |a: &Expr| Expr::apply("!", [a.clone()]);
        let named = |name| self.truths(&Expr::name(name));
        let any_steps = Expr::apply("*", [Expr::name("step")]);
        match claim.parts() {
            ("!", [a]) => negated(self.truths(a)),
            ("&", all) => self.connect(all, |truths| !truths.contains(&false)),
            ("|", all) => self.connect(all, |truths| truths.contains(&true)),
            ("->", both) => self.connect(both, |truths| !truths[0] || truths[1]),
            ("<->", both) => self.connect(both, |truths| truths[0] == truths[1]),
            ("<>", [program, a]) => self.before(program, &self.truths(a)),
            ("[]", [program, a]) => negated(self.before(program, &self.truths(&not(a)))),
            ("K", [agent, a]) => self.known(&agent.to_string(), &self.truths(a)),
            ("always", [a]) => negated(self.before(&any_steps, &self.truths(&not(a)))),
            ("eventually", [a]) => self.until(&self.truths(&Truth(true)), &self.truths(a)),
            ("until", [a, b]) => self.until(&self.truths(a), &self.truths(b)),
            ("reachable", [a]) => self.truths(&Truth(self.truths(a).contains(&true))),
            ("can-close", []) => self.before(&any_steps, &named("closed")),
            ("deadlock-free", []) => {
                let closed = named("closed");
                self.each_state(|at| closed[at] || !self.graph.steps[at].is_empty())
            }
            ("terminates", []) => {
                let halts = self.least(|halts| self.after_every_step(halts));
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

    fn until(&self, meanwhile: &Truths, goal: &Truths) -> Truths {
        self.least(|truths| {
            let next = self.after_every_step(truths);
            self.each_state(|at| goal[at] || (meanwhile[at] && next[at] && !self.graph.steps[at].is_empty()))
        })
    }

    fn after_every_step(&self, truths: &Truths) -> Truths {
        self.each_state(|at| self.graph.steps[at].iter().all(|step| truths[step.target]))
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

fn negated(truths: Truths) -> Truths {
    truths.into_iter().map(|truth| !truth).collect()
}
