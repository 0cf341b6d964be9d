//! The goals that a ranking can prove, and what each asks of it.

use anml_kernel::{Formula, Lemma, Node, Program, ProgramNode, Terms, deep};

use crate::budget::SearchResult;
use crate::rewrite::Equivalence;
use crate::tactic::goal::Goal;
use crate::tactic::remark::Liveness;
use crate::tactic::runner::TacticRunner;

/// `halts(step)`, `eventually(A)` or `<step*>A`, where `A` has no star.
#[derive(Clone, Copy)]
pub(super) struct Aim {
    pub(super) formula: Formula,
    pub(super) liveness: Liveness,
    /// Leads from `A` to what it says of the present state. For `halts(step)` it is `false`.
    pub(super) arrival: Equivalence,
}

/// What a ranking must do in each state on the way to an aim.
pub(super) struct Demands {
    /// The moves lower the rank: all that are possible, or for `<step*>A` one of them.
    pub(super) falls: Formula,
    /// For `eventually`, some move is possible.
    pub(super) goes_on: Formula,
}

/// Returns the `A` of a program `A?; rest`, or `true`, and the rest.
fn leading_test(terms: &Terms, program: Program) -> (Formula, Program) {
    match *terms.program_node(program) {
        ProgramNode::Sequence(first, rest) if let ProgramNode::Test(test) = *terms.program_node(first) => {
            (test, rest)
        }
        _ => (Formula::TRUE, program),
    }
}

impl TacticRunner<'_, '_> {
    fn as_aim(&mut self, formula: Formula) -> Option<Aim> {
        let (liveness, arrived): (Liveness, Formula) = match *self.node(formula) {
            Node::Halts(program) if !formula.is_negated() => {
                let terms: &mut Terms = self.terms();
                let step = terms.program(ProgramNode::Step);
                let finished = terms.boxed(step, Formula::FALSE);
                let idle = terms.program(ProgramNode::Test(finished));
                // A run that has ended idles for ever in the program of `eventually`.
                let go_on = terms.program(ProgramNode::Choice([step, idle].into()));
                let never = terms.program(ProgramNode::Test(Formula::FALSE));
                match leading_test(terms, program) {
                    // This is `eventually(true)`.
                    _ if program == never => (Liveness::Eventually, Formula::TRUE),
                    (waiting, rest) if rest == step => (Liveness::Halts, !waiting),
                    (waiting, rest) if rest == go_on => (Liveness::Eventually, !waiting),
                    _ => return None,
                }
            }
            _ => (Liveness::Reaches, !self.body_of_always(!formula)?),
        };
        Some(Aim { formula, liveness, arrival: self.flattening(arrived)? })
    }

    /// Returns the aim that is the target of a goal, or else that a hypothesis denies.
    pub(super) fn aim_of(&mut self, goal: &Goal) -> Option<Aim> {
        let denied: Vec<Formula> =
            if goal.target == Formula::FALSE { goal.denial() } else { vec![!goal.target] };
        denied.into_iter().rev().find_map(|formula| self.as_aim(!formula))
    }

    /// Tells whether connectives alone stand above an aim in `formula`.
    fn has_aim(&mut self, formula: Formula) -> bool {
        self.terms().is_modal(formula)
            && match self.operands(formula.unsigned()) {
                Some(operands) => operands
                    .into_iter()
                    .any(|operand| deep(|| self.has_aim(operand.negated_if(formula.is_negated())))),
                None => self.as_aim(formula).is_some(),
            }
    }

    /// Takes a goal apart until each aim in it is the target of a goal of its own.
    pub(super) fn bare_the_aims(&mut self, goal: &Goal) -> SearchResult<Vec<Goal>> {
        let mut pending: Vec<Goal> = vec![goal.clone()];
        let mut bared: Vec<Goal> = Vec::new();
        while let Some(goal) = pending.pop() {
            self.budget.check()?;
            let operands: Option<Vec<Formula>> = self.operands(goal.target.unsigned());
            let Some(mut operands) = operands.filter(|_| self.has_aim(goal.target)) else {
                bared.push(goal);
                continue;
            };
            let subgoals: Vec<Goal> = if goal.target.is_negated() {
                let aimed: usize = operands.iter().rposition(|&denied| self.has_aim(!denied)).unwrap_or(0);
                let target: Formula = !operands.remove(aimed);
                vec![
                    goal.with_target(target).with_hypotheses(operands.into_iter().map(|it| (None, it, None))),
                ]
            } else {
                operands.into_iter().map(|operand| goal.with_target(operand)).collect()
            };
            let lemmas: Vec<Lemma> = self.definition(goal.target);
            pending.extend(self.reduce(&goal, subgoals, lemmas).into_iter().rev());
        }
        Ok(bared)
    }

    /// Returns the bits of a number that falls just if a move arrives or lowers `ranks`, or takes a
    /// sequence further. A sequence counts as made from its first part on.
    pub(super) fn bits(&mut self, aim: &Aim, ranks: &[Vec<Formula>]) -> SearchResult<Vec<Formula>> {
        let sequences = self.sequences()?;
        let waiting: Vec<Formula> = vec![!aim.arrival.to];
        self.regressed(|regression, terms| {
            let mut bits: Vec<Formula> = Vec::new();
            for levels in [&waiting].into_iter().chain(ranks) {
                let mut is_this_high = Formula::FALSE;
                for &level in levels {
                    let level: Formula = regression.flatten(terms, level)?;
                    let level: Formula = sequences.once_over(regression, terms, level)?;
                    is_this_high = terms.any([is_this_high, level]);
                    bits.push(is_this_high);
                }
            }
            bits.extend(sequences.hidden_states());
            Ok(bits)
        })
    }

    pub(super) fn demands(&mut self, aim: &Aim, bits: &[Formula]) -> SearchResult<Demands> {
        let guards = self.system()?.moves().iter().map(|taken| taken.guard);
        self.regressed(|regression, terms| {
            Ok(Demands {
                falls: match aim.liveness {
                    Liveness::Reaches => regression.some_move_lowers(terms, Formula::TRUE, bits)?,
                    _ => regression.every_move_lowers(terms, bits)?,
                },
                goes_on: if aim.liveness == Liveness::Eventually { terms.any(guards) } else { Formula::TRUE },
            })
        })
    }
}
