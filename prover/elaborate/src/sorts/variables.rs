//! Checks the uses of variables and counts: as data, as formulas and in assignments.

use anml_syntax::tree::{self, Comparison, Expr, ExprId, Operator};

use super::checker::{Call, Callee, Checker, Closure, Env, Head};
use crate::fault::{Elaborated, fail};
use crate::names::table::Thing;
use crate::typed::declarations::DeclaredVariable;
use crate::typed::expressions::{
    Assignment, Captions, Data, DataForm, DataId, DataSort, Formula, FormulaId, Junction, Level, Operand,
    Owner, Variable,
};

impl<'t> Checker<'_, 't> {
    /// The name and the arguments of `x` or `i.x`.
    fn name_of(&mut self, head: &Head<'t>) -> Elaborated<Option<Call<'t>>> {
        match *head {
            Head::Call(call) => Ok(Some(call)),
            Head::Form(Expr::Performed { action, arguments, .. }, site) => {
                self.call(action, arguments, site).map(Some)
            }
            Head::Form(..) => Ok(None),
        }
    }

    fn is_variable(&mut self, head: &Head<'t>) -> Elaborated<bool> {
        Ok(match (self.name_of(head)?.and_then(|call| call.meaning().thing), head) {
            (Some(Thing::Variable(_)), _) => true,
            (Some(Thing::Family(family)), Head::Call(_)) => self.scope.symbols[family].range.is_some(),
            _ => false,
        })
    }

    pub(super) fn variable(&mut self, head: &Head<'t>) -> Elaborated<Option<Variable>> {
        let (true, Some(call)) = (self.is_variable(head)?, self.name_of(head)?) else { return Ok(None) };
        let owner: Owner = match (call.meaning().thing, *head) {
            (Some(Thing::Family(family)), _) => Owner::Protocol(family),
            (Some(Thing::Variable(name)), Head::Form(&Expr::Performed { performer, .. }, site)) => {
                Owner::Block(self.agents(site.at(performer))?, name)
            }
            // A bare name is a block's variable only in that block, whose agent is bound first.
            (Some(Thing::Variable(name)), _) => {
                let own = Data {
                    form: DataForm::Bound(Level(0)),
                    sort: DataSort::AGENT,
                    is_constant: false,
                    varies: false,
                };
                Owner::Block(self.store(own, call.site, head, Captions::default()), name)
            }
            _ => unreachable!("only these are variables"),
        };
        let arguments = self.each_data(call.arguments, call.site)?;
        Ok(Some(Variable { owner, arguments, span: self.span(call.site) }))
    }

    /// Whether an expression is to be read as a formula, where a variable of any kind is compared with it.
    fn is_formula(&mut self, closure: Closure) -> Elaborated<bool> {
        self.with_head(closure, |this, head| {
            let is_sum = matches!(head, Head::Form(Expr::Binary(Operator::Plus, ..), _));
            Ok(!is_sum && !this.is_data(&head) && !this.is_variable(&head)?)
        })
    }

    fn operand(&mut self, closure: Closure) -> Elaborated<Operand> {
        if self.is_formula(closure)? {
            self.formula(closure).map(Operand::Formula)
        } else {
            self.data(closure).map(Operand::Data)
        }
    }

    /// Checks `flag = A` or `flag != A`. Returns `None` unless one side is a variable and the other a formula.
    pub(super) fn comparison_of_truths(
        &mut self,
        comparison: Comparison,
        [left, right]: [Closure; 2],
    ) -> Elaborated<Option<Formula>> {
        for (one, other) in [(left, right), (right, left)] {
            if matches!(comparison, Comparison::Equal | Comparison::Unequal)
                && self.with_head(one, |this, head| this.is_variable(&head))?
                && self.is_formula(other)?
            {
                let sides: [FormulaId; 2] = [self.formula(left)?, self.formula(right)?];
                return Ok(Some(match comparison {
                    Comparison::Equal => Formula::Iff(sides[0], sides[1]),
                    _ => Formula::Junction(Junction::One, sides.into()),
                }));
            }
        }
        Ok(None)
    }

    pub(crate) fn assignment(&mut self, target: Closure, value: Closure) -> Elaborated<Assignment> {
        let target: Variable = self.with_head(target, |this, head| match this.variable(&head)? {
            Some(variable) => Ok(variable),
            None => this.refuse_target(&head),
        })?;
        Ok(Assignment { target, value: self.operand(value)? })
    }

    fn refuse_target<T>(&mut self, head: &Head<'t>) -> Elaborated<T> {
        if let Some(Call { name, callee: Callee::Variable(..) | Callee::Argument(_), .. }) =
            self.name_of(head)?
        {
            let is_of_block = self
                .scope
                .symbols
                .variable_names
                .contains(&*self.scope.full_name(name.span.file, &name.text));
            let declared: Option<Thing> = self.scope.meaning(name.span.file, &name.text).thing;
            if is_of_block
                || matches!(declared, Some(Thing::Family(family)) if self.scope.symbols[family].range.is_some())
            {
                let message = format!(
                    "a binder named `{0}` hides the variable `{0}`, which is assigned here",
                    name.text
                );
                return fail(name.span, message, "rename the binder");
            }
        }
        let help = "declare one with `var`; atoms are fixed, and an effect names the states that it enters";
        fail(self.span(head.site()), "only a variable can be set", help)
    }

    pub(crate) fn declared_variable(
        &mut self,
        written: &tree::Variable,
        env: Env,
    ) -> Elaborated<DeclaredVariable> {
        let mut set = |&id: &ExprId| self.set(Closure { id, env });
        let domains: Vec<DataId> = written.family.domains.iter().map(&mut set).collect::<Elaborated<_>>()?;
        Ok(DeclaredVariable {
            name: written.family.name.text.clone(),
            span: written.family.name.span,
            domains,
            range: written.range.as_ref().map(set).transpose()?,
            start: written.start.map(|id| self.operand(Closure { id, env })).transpose()?,
        })
    }

    /// Checks the `p` of `count(p)`.
    pub(super) fn counted_family(&mut self, closure: Closure) -> Elaborated<FormulaId> {
        let family: FormulaId = self.formula(closure)?;
        match &self.expressions()[family].node {
            Formula::Atom(_, arguments) if arguments.is_empty() => Ok(family),
            Formula::Variable(variable) if variable.arguments.is_empty() => Ok(family),
            _ => {
                let help = "write `count(p)`, with no arguments, or `count(i in G: A)`";
                fail(self.span(closure), "expected the name of a family to count", help)
            }
        }
    }
}
