//! The proof rules for a protocol.
//!
//! Its reachable states are closed under its moves, so every other rule is sound in them too.

use std::borrow::Cow;

use crate::answers::Answers;
use crate::protocol::Protocol;
use crate::regress::Regression;
use crate::rejection::{Evaluated, Interrupt};
use crate::state_space::StateSpace;
use crate::step::Clause;
use crate::terms::{Formula, Node, Program, ProgramNode, Terms};

pub(crate) struct MoveRules<'a> {
    protocol: &'a Protocol,
    answers: &'a Answers,
    regression: Regression<'a>,
    interrupt: &'a dyn Interrupt,
}

/// A rule gives `⊢ conclusion` if its premise says `from ⊢ to`.
pub(crate) struct Inference {
    pub(crate) from: Formula,
    pub(crate) to: Formula,
    pub(crate) conclusion: Formula,
}

impl Terms {
    /// Builds `[step*]formula`.
    pub fn always(&mut self, formula: Formula) -> Formula {
        let step = self.program(ProgramNode::Step);
        let steps = self.program(ProgramNode::Star(step));
        self.boxed(steps, formula)
    }

    /// Builds `test?; step`, or `step` for `true`.
    pub fn step_within(&mut self, test: Formula) -> Program {
        let step = self.program(ProgramNode::Step);
        if test == Formula::TRUE {
            return step;
        }
        let tested = self.program(ProgramNode::Test(test));
        self.program(ProgramNode::Sequence(tested, step))
    }
}

impl<'a> MoveRules<'a> {
    pub(crate) fn new(protocol: &'a Protocol, answers: &'a Answers, interrupt: &'a dyn Interrupt) -> Self {
        Self { protocol, answers, regression: Regression::new(protocol, interrupt), interrupt }
    }

    pub(crate) fn flatten(&mut self, terms: &mut Terms, formula: Formula) -> Evaluated<Clause> {
        Ok([!formula, self.regression.flatten(terms, formula)?].into())
    }

    pub(crate) fn keep(&mut self, terms: &mut Terms, formula: Formula) -> Evaluated<Clause> {
        let step = terms.program(ProgramNode::Step);
        Ok([!formula, !self.regression.upkeep(terms, formula)?, terms.boxed(step, formula)].into())
    }

    pub(crate) fn reach(&self, terms: &mut Terms, formula: Formula) -> Inference {
        Inference { from: self.protocol.initial(), to: terms.always(formula), conclusion: formula }
    }

    pub(crate) fn ranking(
        &mut self,
        terms: &mut Terms,
        within: Formula,
        conditions: &[Formula],
        ranks: &[u32],
    ) -> Evaluated<Inference> {
        let ranks = Vec::from_iter(ranks.iter().copied().map(Some));
        let descent = self.regression.descent(terms, within, conditions, &ranks)?;
        let program = terms.step_within(within);
        Ok(Inference { from: Formula::TRUE, to: descent, conclusion: terms.formula(Node::Halts(program)) })
    }

    pub(crate) fn settling(
        &mut self,
        terms: &mut Terms,
        conditions: &[Formula],
        ranks: &[Option<u32>],
    ) -> Evaluated<Inference> {
        let descent = self.regression.descent(terms, Formula::TRUE, conditions, ranks)?;
        let rest = self.regression.rest(terms, ranks);
        Ok(Inference { from: Formula::TRUE, to: descent, conclusion: !terms.always(!rest) })
    }

    pub(crate) fn falling(
        &mut self,
        terms: &mut Terms,
        within: Formula,
        conditions: &[Formula],
    ) -> Evaluated<Inference> {
        let always_falls = self.regression.every_move_lowers(terms, conditions)?;
        let program = terms.step_within(within);
        Ok(Inference { from: within, to: always_falls, conclusion: terms.formula(Node::Halts(program)) })
    }

    pub(crate) fn lowest(
        &mut self,
        terms: &mut Terms,
        within: Formula,
        conditions: &[Formula],
    ) -> Evaluated<Clause> {
        let can_fall = self.regression.some_move_lowers(terms, within, conditions)?;
        let is_lowest = terms.all([within, !can_fall]);
        Ok([!within, !terms.always(!is_lowest)].into())
    }

    pub(crate) fn walk(&self, terms: &mut Terms, formula: Formula, path: &[u32]) -> Evaluated<Clause> {
        StateSpace::new(terms, self.protocol, Cow::Borrowed(self.answers), self.interrupt)
            .walk(formula, path)?;
        Ok([!self.protocol.initial(), !formula].into())
    }
}
