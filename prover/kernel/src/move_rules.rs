//! The proof rules for a system.
//!
//! Its reachable states are closed under its moves, so every other rule is sound in them too.

use std::borrow::Cow;

use crate::answers::Answers;
use crate::regress::Regression;
use crate::rejection::{Evaluated, Interrupt, Rejection};
use crate::state_space::{Home, StateSpace};
use crate::step::Clause;
use crate::stepper::Stepper;
use crate::system::System;
use crate::tail::{Cut, Tail};
use crate::terms::{Formula, Node, Program, ProgramNode, Terms};
use crate::walk::walk;

pub(crate) struct MoveRules<'a> {
    home: Home<'a>,
    system: &'a System,
    /// The walks share one, since its tables grow with the terms.
    stepper: Option<Stepper>,
    answers: &'a Answers,
    regression: Regression<'a>,
    interrupt: &'a dyn Interrupt,
}

/// A rule gives its conclusion if its premise says `from ⊢ to`.
pub(crate) struct Inference {
    pub(crate) from: Formula,
    pub(crate) to: Formula,
    pub(crate) conclusion: Clause,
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
    pub(crate) fn new(home: Home<'a>, answers: &'a Answers, interrupt: &'a dyn Interrupt) -> Self {
        let system: &System = home.system;
        Self {
            home,
            system,
            stepper: None,
            answers,
            regression: Regression::new(system, interrupt),
            interrupt,
        }
    }

    pub(crate) fn flatten(&mut self, terms: &mut Terms, formula: Formula) -> Evaluated<Clause> {
        Ok([!formula, self.regression.flatten(terms, formula)?].into())
    }

    pub(crate) fn keep(&mut self, terms: &mut Terms, formula: Formula) -> Evaluated<Clause> {
        let step = terms.program(ProgramNode::Step);
        Ok([!formula, !self.regression.upkeep(terms, formula)?, terms.boxed(step, formula)].into())
    }

    pub(crate) fn reach(&self, terms: &mut Terms, formula: Formula) -> Inference {
        Inference { from: self.system.initial(), to: terms.always(formula), conclusion: [formula].into() }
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
        Ok(Inference {
            from: Formula::TRUE,
            to: descent,
            conclusion: [terms.formula(Node::Halts(program))].into(),
        })
    }

    pub(crate) fn settling(
        &mut self,
        terms: &mut Terms,
        conditions: &[Formula],
        ranks: &[Option<u32>],
    ) -> Evaluated<Inference> {
        let descent = self.regression.descent(terms, Formula::TRUE, conditions, ranks)?;
        let rest = self.regression.rest(terms, ranks);
        Ok(Inference { from: Formula::TRUE, to: descent, conclusion: [!terms.always(!rest)].into() })
    }

    pub(crate) fn falling(
        &mut self,
        terms: &mut Terms,
        within: Formula,
        conditions: &[Formula],
    ) -> Evaluated<Inference> {
        let always_falls = self.regression.every_move_lowers(terms, conditions)?;
        let program = terms.step_within(within);
        Ok(Inference {
            from: within,
            to: always_falls,
            conclusion: [terms.formula(Node::Halts(program))].into(),
        })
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

    pub(crate) fn unroll(&mut self, terms: &mut Terms, formula: Formula) -> Evaluated<Clause> {
        Ok([!self.regression.unroll(terms, formula)?, formula].into())
    }

    pub(crate) fn tail(&mut self, terms: &mut Terms, formula: Formula, cuts: &[Cut]) -> Evaluated<Inference> {
        let mut tail = Tail::new(&mut self.regression, terms, formula)?;
        let mut duties: Vec<Formula> = Vec::new();
        for &cut in cuts {
            if self.interrupt.is_due() {
                return Err(Rejection::Interrupted);
            }
            duties.extend(tail.duties(&mut self.regression, terms, cut)?);
            tail.learn(&mut self.regression, terms, cut)?;
        }
        if !tail.is_absurd {
            return Err(Rejection::Malformed("the argument leaves a loop"));
        }
        let conclusion: Clause =
            tail.assumptions.into_iter().map(|assumed| !assumed).chain([formula]).collect();
        Ok(Inference { from: Formula::TRUE, to: !terms.any(duties), conclusion })
    }

    pub(crate) fn walk(&mut self, terms: &mut Terms, formula: Formula, path: &[u32]) -> Evaluated<Clause> {
        let clause: Clause = [!self.system.initial(), !formula].into();
        // A proof may ask this once for each member, and a state space would copy the whole state each time.
        if path.is_empty() && self.system.has_one_start() && !terms.is_modal(formula) {
            let stepper: &mut Stepper = self.stepper.get_or_insert_with(|| Stepper::new(self.home.system));
            stepper.enter(&self.system.start);
            return if stepper.holds(terms, formula)? { Err(Rejection::ClaimHolds) } else { Ok(clause) };
        }
        let body: Option<Formula> =
            if let Node::Box(_, body) = *terms.node(formula) { Some(body) } else { None };
        let invariant: Option<Formula> =
            body.filter(|&body| path.is_empty() && formula == !terms.always(body));
        self.in_states(terms, |space| {
            // `[step*]A` holds in every first state just if `A` holds in every state.
            if let Some(invariant) = invariant {
                let require = |holds: bool| if holds { Ok(()) } else { Err(Rejection::ClaimHolds) };
                return (0..space.complete()?).try_for_each(|world| require(space.holds(invariant, world)?));
            }
            let mut position: usize = 0;
            while let Some(world) = space.start(position)? {
                walk(space, world, formula, path)?;
                position += 1;
            }
            Ok(())
        })?;
        Ok(clause)
    }

    pub(crate) fn walk_from(
        &mut self,
        terms: &mut Terms,
        holding: &[Formula],
        formula: Formula,
        path: &[u32],
    ) -> Evaluated<Clause> {
        self.in_states(terms, |space| {
            space.start_with(holding).and_then(|(world, _)| walk(space, world, formula, path))
        })?;
        Ok([!first_state(terms, self.system, holding), !formula].into())
    }

    fn in_states(
        &mut self,
        terms: &mut Terms,
        check: impl FnOnce(&mut StateSpace<'_>) -> Evaluated<()>,
    ) -> Evaluated<()> {
        let stepper: Stepper = self.stepper.take().unwrap_or_else(|| Stepper::new(self.home.system));
        let mut space =
            StateSpace::new(terms, self.home, stepper, Cow::Borrowed(self.answers), self.interrupt);
        check(&mut space)?;
        self.stepper = Some(space.into_stepper());
        Ok(())
    }
}

/// Says that the state is the first one in which just those open bits hold that are in the sorted `holding`.
pub(crate) fn first_state(terms: &mut Terms, system: &System, holding: &[Formula]) -> Formula {
    let literals = system.open_bits().iter().map(|bit| bit.negated_if(holding.binary_search(bit).is_err()));
    terms.all(literals.chain([system.initial()]))
}
