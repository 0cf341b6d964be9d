//! Makes sure that a box on the way to a site is over moves, at every size.
//!
//! A box over any other action is a part of the conclusion, and a proof for every size would take it to be vacuous. The
//! sample tests that each action is a move there. This tests that it then stays one in a larger group.

use anml_kernel::deep;

use super::locality::Checked;
use super::pieces::MIN_STAND_INS;
use super::sites::{BoxedAction, Finder};
use crate::typed::declarations::{ProtocolPart, Rule, RuleKind};
use crate::typed::expressions::{
    Argument, Binder, DataForm, DataId, Formula, FormulaId, Program, ProgramId, Shape,
};
use crate::typed::symbols::ActionId;

const UNSTEADY: &str = "may not be the same move in a larger group";

impl Finder<'_, '_> {
    /// A part that has no state beside its boxes may belong to the conclusion that it stands next to.
    pub(super) fn note_boxes_in(&mut self, id: FormulaId) -> Checked {
        if !self.families(id).is_empty() {
            return Ok(());
        }
        let height: usize = self.scope.len();
        match *self.node(id) {
            Formula::Box(program, _) | Formula::Diamond(program, _) | Formula::Halts(program) => {
                self.note_box(program)?
            }
            Formula::Quantified(_, ref binders, _) => self.scope.extend_from_slice(binders),
            _ => {}
        }
        self.operands(id).into_iter().try_for_each(|operand| deep(|| self.note_boxes_in(operand)))?;
        self.scope.truncate(height);
        Ok(())
    }

    pub(super) fn note_box(&mut self, program: ProgramId) -> Checked {
        let theory = self.locality.theory;
        for boxed in self.leaves(program, self.scope.clone()) {
            let located = &theory.expressions[boxed.action];
            if let Program::Test(test) = located.node {
                let outer: Vec<Binder> = std::mem::replace(&mut self.scope, boxed.outer);
                self.note_boxes_in(test)?;
                self.scope = outer;
                continue;
            }
            if boxed.outer.iter().any(|it| it.over_subsets)
                || self.locality.count_members(&boxed.outer)? > MIN_STAND_INS
            {
                return self.locality.refuse(located.span, "stands under a subset, or more than two members");
            }
            let name: ActionId = self.steady_action(boxed.action)?;
            for part in theory.protocol.iter().flat_map(|protocol| &protocol.parts) {
                if let ProtocolPart::Rule(Rule { kind: RuleKind::Rule(body), .. }) = *part
                    && self.offers(body, name)?
                {
                    self.steady_rule(body)?;
                }
            }
            self.boxed.push(boxed);
        }
        Ok(())
    }

    /// Lists the parts of a program that are no programs of others, but for `step` and those that take no move.
    fn leaves(&self, id: ProgramId, outer: Vec<Binder>) -> Vec<BoxedAction> {
        deep(|| match self.locality.theory.expressions[id].node {
            Program::Sequence(first, second) | Program::Choice(first, second) => {
                [self.leaves(first, outer.clone()), self.leaves(second, outer)].concat()
            }
            Program::Any(ref binders, body) => self.leaves(body, [&outer[..], binders].concat()),
            Program::Star(body) | Program::AtLeastOnce(body) => self.leaves(body, outer),
            Program::Step | Program::Null | Program::Abort => Vec::new(),
            _ => vec![BoxedAction { outer, action: id }],
        })
    }

    /// Returns its name. A set that depends on a variable may be the whole group, or one member, just while that is small.
    fn steady_action(&mut self, id: ProgramId) -> Checked<ActionId> {
        let expressions = &self.locality.theory.expressions;
        let Program::Action { performer, action, ref arguments } = expressions[id].node else {
            return self.locality.refuse(expressions[id].span, UNSTEADY);
        };
        for argument in performer.map(Argument::Data).into_iter().chain(arguments.iter().copied()) {
            match argument {
                Argument::Data(data) if expressions[data].node.is_constant => {
                    self.locality.grows(data).map(drop)
                }
                Argument::Data(data) if expressions[data].node.sort.shape != Shape::One => {
                    self.locality.refuse(expressions[id].span, UNSTEADY)
                }
                other => self.locality.argument(other),
            }?;
        }
        Ok(action)
    }

    /// Tells whether a rule has a move of this name. Each such move must be steady.
    fn offers(&mut self, rule: FormulaId, name: ActionId) -> Checked<bool> {
        let expressions = &self.locality.theory.expressions;
        let Formula::Box(program, _) = *self.node(rule) else {
            let mut parts = self.operands(rule).into_iter();
            return parts.try_fold(false, |some, part| Ok(deep(|| self.offers(part, name))? || some));
        };
        let mut moves: Vec<BoxedAction> = self.leaves(program, Vec::new());
        moves.retain(
            |it| matches!(expressions[it.action].node, Program::Action { action, .. } if action == name),
        );
        for BoxedAction { outer, action } in &moves {
            self.locality.count_members(outer).and(self.steady_action(*action))?;
        }
        Ok(!moves.is_empty())
    }

    /// An instance whose guard is plainly false has no moves, so that must not depend on the size.
    fn steady_rule(&mut self, id: FormulaId) -> Checked {
        deep(|| match *self.node(id) {
            Formula::Iff(guard, boxes) | Formula::Implies(guard, boxes) => {
                self.steady_guard(guard).and(self.steady_rule(boxes))
            }
            Formula::Quantified(_, ref binders, body) => {
                self.locality.count_members(binders).and(self.steady_rule(body))
            }
            Formula::Junction(_, ref parts) => parts.iter().try_for_each(|&part| self.steady_rule(part)),
            _ => Ok(()),
        })
    }

    fn steady_guard(&mut self, id: FormulaId) -> Checked {
        deep(|| match *self.node(id) {
            Formula::Quantified(_, ref binders, _) if self.locality.count_members(binders)? > 0 => self
                .locality
                .refuse(self.span(id), "is in a guard, and may be plainly false in a larger group"),
            Formula::Compare(_, left, right) => self.steady_data(left).and(self.steady_data(right)),
            _ => self.operands(id).into_iter().try_for_each(|operand| self.steady_guard(operand)),
        })
    }

    fn steady_data(&mut self, id: DataId) -> Checked {
        deep(|| match self.locality.theory.expressions[id].node.form {
            DataForm::Variable(_) | DataForm::Count(_) => Ok(()),
            DataForm::Arithmetic(_, left, right) => self.steady_data(left).and(self.steady_data(right)),
            _ => self.locality.data(id),
        })
    }
}
