//! The goals that a ranking can prove, and what each asks of it.

use anml_kernel::{Formula, Lemma, Node, Program, ProgramNode, Temporal, Terms, deep};

use crate::budget::SearchResult;
use crate::protocol::{Eventually, as_eventually};
use crate::rewrite::Equivalence;
use crate::tableau::as_box;
use crate::tactic::goal::Goal;
use crate::tactic::remark::Liveness;
use crate::tactic::runner::TacticRunner;

/// `halts(step)`, that every fair run ends, `eventually(A)` or `<step*>A`, where `A` has no star.
#[derive(Clone, Copy)]
pub(super) struct Aim {
    pub(super) formula: Formula,
    pub(super) liveness: Liveness,
    /// Leads from `A` to what it says of the present state. For `halts(step)` it is `false`.
    pub(super) arrival: Equivalence,
    /// A run that counts may end here.
    pub(super) ending: Formula,
    /// Only an aim about fair runs has this.
    pub(super) unrolled: Option<Unrolled>,
}

/// An aim about fair runs as the kernel unrolls it, `[waiting*](!ending & loops)`.
#[derive(Clone, Copy)]
pub(super) struct Unrolled {
    pub(super) waiting: Program,
    pub(super) body: Formula,
    /// A fair run may end here without having arrived.
    ending: Formula,
    /// No fair run waits for ever.
    pub(super) loops: Formula,
}

/// What a ranking must do in each state on the way to an aim.
pub(super) struct Demands {
    /// The moves lower the rank: all that are possible, or for `<step*>A` one of them.
    pub(super) falls: Formula,
    /// For `eventually`, the run cannot end.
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
        let (mut ending, mut unrolled): (Formula, Option<Unrolled>) = (Formula::FALSE, None);
        let (liveness, arrived): (Liveness, Formula) = match *self.node(formula) {
            Node::Halts(program) if !formula.is_negated() => {
                let terms: &Terms = self.terms();
                match (as_eventually(terms, program), leading_test(terms, program)) {
                    (Some(Eventually { target, stuck }), _) => {
                        ending = stuck;
                        (Liveness::Eventually, target)
                    }
                    // This is `eventually(true)`.
                    _ if *terms.program_node(program) == ProgramNode::Test(Formula::FALSE) => {
                        (Liveness::Eventually, Formula::TRUE)
                    }
                    (_, (waiting, rest)) if *terms.program_node(rest) == ProgramNode::Step => {
                        (Liveness::Halts, !waiting)
                    }
                    _ => return None,
                }
            }
            Node::Temporal(Temporal::EveryRun { body, .. }) if !formula.is_negated() => {
                let waiting: Formula = self.terms().as_globally(!body)?;
                let step: Program = self.terms().program(ProgramNode::Step);
                let is_about_end: bool = waiting == self.terms().does(step);
                ending = unrolled.insert(self.unrolled(formula)?).ending;
                (Liveness::Fairly, if is_about_end { Formula::FALSE } else { !waiting })
            }
            _ => (Liveness::Reaches, !self.body_of_always(!formula)?),
        };
        Some(Aim { formula, liveness, arrival: self.flattening(arrived)?, ending, unrolled })
    }

    fn unrolled(&mut self, every_run: Formula) -> Option<Unrolled> {
        let formula: Formula =
            self.regressed(|regression, terms| regression.unroll(terms, every_run)).ok()?;
        let (waits, body): (Program, Formula) = as_box(self.terms(), formula)?;
        let ProgramNode::Star(waiting) = *self.terms().program_node(waits) else { return None };
        let (ending, loops): (Formula, Formula) = match self.operands(body).as_deref() {
            Some(&[goes_on, loops]) => (!goes_on, loops),
            _ => (Formula::FALSE, body),
        };
        let is_about_loops: bool = matches!(self.node(loops), Node::Temporal(Temporal::EveryRun { .. }));
        is_about_loops.then_some(Unrolled { waiting, body, ending, loops })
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
        self.regressed(|regression, terms| {
            Ok(Demands {
                falls: match aim.liveness {
                    Liveness::Reaches => regression.some_move_lowers(terms, Formula::TRUE, bits)?,
                    // What the moves must do is for an argument about tails to say.
                    Liveness::Fairly => Formula::TRUE,
                    _ => regression.every_move_lowers(terms, bits)?,
                },
                goes_on: !regression.flatten(terms, aim.ending)?,
            })
        })
    }
}
