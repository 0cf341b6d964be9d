//! Checks the uses of agents' variables: as formulas, in comparisons and in assignments.

use anml_syntax::tree::{Comparison, Expr, Operator};

use super::checker::{Call, Checker, Closure, Head};
use crate::fault::{Elaborated, fail};
use crate::names::table::Thing;
use crate::typed::declarations::Assignment;
use crate::typed::expressions::{
    AboutVariables, Amount, Captions, Data, DataForm, DataId, DataSort, Level, Operand, Summand, Variable,
};
use crate::typed::symbols::VariableName;

impl<'t> Checker<'_, 't> {
    /// The name and the arguments of `x` or `i.x`, if that is a variable.
    fn variable_call(&mut self, head: &Head<'t>) -> Elaborated<Option<(VariableName, Call<'t>)>> {
        let call: Call<'t> = match *head {
            Head::Call(call) => call,
            Head::Form(Expr::Performed { action, arguments, .. }, site) => {
                self.call(action, arguments, site)?
            }
            Head::Form(..) => return Ok(None),
        };
        Ok(if let Some(Thing::Variable(name)) = call.meaning().thing { Some((name, call)) } else { None })
    }

    pub(super) fn variable(&mut self, head: &Head<'t>) -> Elaborated<Option<Variable>> {
        let Some((name, call)) = self.variable_call(head)? else { return Ok(None) };
        let owner: DataId = match *head {
            Head::Form(&Expr::Performed { performer, .. }, site) => self.agents(site.at(performer))?,
            // A bare name is a variable only in a block, whose agent is bound first.
            _ => {
                let own = Data { form: DataForm::Bound(Level(0)), sort: DataSort::AGENT, is_constant: false };
                self.store(own, call.site, head, Captions::default())
            }
        };
        let arguments = self.each_data(call.arguments, call.site)?;
        Ok(Some(Variable { owner, name, arguments, span: self.span(call.site) }))
    }

    /// Whether an expression is a variable, or a sum that has one.
    fn varies(&mut self, closure: Closure) -> Elaborated<bool> {
        self.with_head(closure, |this, head| match head {
            Head::Form(&Expr::Binary(Operator::Plus | Operator::Minus, left, right), site) => {
                Ok(this.varies(site.at(left))? || this.varies(site.at(right))?)
            }
            other => Ok(this.variable_call(&other)?.is_some()),
        })
    }

    fn add_summands(
        &mut self,
        closure: Closure,
        is_subtracted: bool,
        into: &mut Vec<Summand>,
    ) -> Elaborated<()> {
        self.with_head(closure, |this, head| {
            if let Head::Form(
                &Expr::Binary(operator @ (Operator::Plus | Operator::Minus), left, right),
                site,
            ) = head
            {
                this.add_summands(site.at(left), is_subtracted, into)?;
                return this.add_summands(
                    site.at(right),
                    is_subtracted != (operator == Operator::Minus),
                    into,
                );
            }
            let amount: Amount = match this.variable(&head)? {
                Some(variable) => Amount::Variable(variable),
                None => Amount::Data(this.data(closure)?),
            };
            into.push(Summand { is_subtracted, amount });
            Ok(())
        })
    }

    fn operand(&mut self, closure: Closure) -> Elaborated<Operand> {
        let is_sum: bool = self.with_head(closure, |this, head| {
            Ok(matches!(head, Head::Form(Expr::Binary(Operator::Plus, ..), _))
                || this.is_data(&head)
                || this.variable_call(&head)?.is_some())
        })?;
        if !is_sum {
            return Ok(Operand::Formula { formula: self.formula(closure)?, span: self.span(closure) });
        }
        let mut summands: Vec<Summand> = Vec::new();
        self.add_summands(closure, false, &mut summands)?;
        Ok(Operand::Sum { summands: summands.into(), span: self.span(closure) })
    }

    /// Returns `None` unless a side has a variable.
    pub(super) fn comparison_of_variables(
        &mut self,
        comparison: Comparison,
        [left, right]: [Closure; 2],
    ) -> Elaborated<Option<AboutVariables>> {
        if !self.scope.outline.has_blocks || !(self.varies(left)? || self.varies(right)?) {
            return Ok(None);
        }
        Ok(Some(match comparison {
            Comparison::In | Comparison::NotIn => AboutVariables::Member {
                operand: self.operand(left)?,
                set: self.set(right)?,
                is_negated: comparison == Comparison::NotIn,
            },
            _ => AboutVariables::Compare(comparison, self.operand(left)?, self.operand(right)?),
        }))
    }

    pub(crate) fn assignment(&mut self, target: Closure, value: Closure) -> Elaborated<Assignment> {
        match self.with_head(target, |this, head| this.variable(&head))? {
            Some(target) => Ok(Assignment { target, value: self.operand(value)? }),
            None => fail(
                self.span(target),
                "only a variable can be set",
                "declare one in this block with `var`; atoms are fixed, and moves change states",
            ),
        }
    }
}
