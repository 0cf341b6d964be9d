//! From expressions to the kernel's programs.

use anml_kernel::{Action, Argument, Formula, Program, ProgramNode, Symbol};
use anml_syntax::Span;
use anml_syntax::tree::{Expr, Operator, Quantifier};

use super::expand::{Binding, Call, Callee, Closure, Head};
use super::names::{Builtin, Meaning};
use super::words::Word;
use super::{Elaborated, Elaborator, fail};

impl<'t> Elaborator<'t> {
    pub(super) fn program(&mut self, closure: Closure) -> Elaborated<Program> {
        self.with_head(closure, |this, head| {
            let node: ProgramNode = match head {
                Head::Call(ref call) => match call.callee {
                    Callee::Global(Meaning { is_action: true, .. }) => {
                        return this.action(None, call, this.span(call.site));
                    }
                    Callee::Global(Meaning {
                        thing: None,
                        builtin: Some(builtin @ (Builtin::Null | Builtin::Abort | Builtin::Step)),
                        ..
                    }) => this.builtin_program(builtin, call)?,
                    Callee::Bound(Binding::Action(program) | Binding::Program(program)) => {
                        return this.require_arity(call, 0).map(|()| {
                            if this.is_verbatim { program } else { this.terms.unmarked_program(program) }
                        });
                    }
                    _ => return this.wrong_sort(&head, "a program"),
                },
                Head::Form(Expr::Performed { performer, action, arguments }, site) => {
                    let performer: Symbol = this.agent(site.at(*performer))?;
                    let call: Call<'t> = this.call(action, arguments, site)?;
                    return this.performed(performer, call, this.span(site));
                }
                Head::Form(&Expr::Binary(Operator::Sequence, first, second), site) => {
                    ProgramNode::Sequence(this.program(site.at(first))?, this.program(site.at(second))?)
                }
                Head::Form(&Expr::Binary(Operator::Plus, left, right), site) => {
                    ProgramNode::Choice([this.program(site.at(left))?, this.program(site.at(right))?].into())
                }
                Head::Form(Expr::Quantified(Quantifier::Any, binders, body), site) => {
                    let options: Vec<Program> = this.instances(binders, site.at(*body), Self::program)?;
                    let choice: Option<Program> = options
                        .into_iter()
                        .reduce(|left, right| this.terms.program(ProgramNode::Choice([left, right].into())));
                    return Ok(choice.unwrap_or_else(|| this.test(Formula::FALSE)));
                }
                Head::Form(&Expr::Star(repeated), site) => {
                    ProgramNode::Star(this.program(site.at(repeated))?)
                }
                Head::Form(&Expr::AtLeastOnce(repeated), site) => {
                    let repeated: Program = this.program(site.at(repeated))?;
                    ProgramNode::Sequence(repeated, this.terms.program(ProgramNode::Star(repeated)))
                }
                Head::Form(&Expr::Test(test), site) => ProgramNode::Test(this.formula(site.at(test))?),
                Head::Form(&Expr::Not(operand), site) if matches!(this.tree.expr(operand), Expr::Test(_)) => {
                    return fail(
                        this.span(site),
                        "`?` binds tighter than `!`",
                        "put the formula in parentheses: `(!p)?`",
                    );
                }
                _ => return this.wrong_sort(&head, "a program"),
            };
            Ok(this.terms.program(node))
        })
        .map(|program| self.note(closure, program))
    }

    fn builtin_program(&mut self, builtin: Builtin, call: &Call<'t>) -> Elaborated<ProgramNode> {
        self.require_arity(call, 0)?;
        match builtin {
            Builtin::Step => self.require_protocol(call).map(|()| ProgramNode::Step),
            _ => Ok(ProgramNode::Test(Formula::TRUE.negated_if(builtin == Builtin::Abort))),
        }
    }

    /// `performer.call`, where the name may be a definition's parameter.
    fn performed(&mut self, performer: Symbol, call: Call<'t>, span: Span) -> Elaborated<Program> {
        match call.callee {
            Callee::Global(Meaning { is_action: true, .. }) => self.action(Some(performer), &call, span),
            Callee::Global(Meaning { builtin: Some(Builtin::Agent(Word::Skip)), .. })
                if self.has_blocks() =>
            {
                self.require_arity(&call, 0).map(|()| self.skip(performer))
            }
            Callee::Bound(Binding::Action(action)) => {
                self.require_arity(&call, 0)?;
                let action: Action = self.terms.as_action(action).cloned().ok_or(super::Fault::Reported)?;
                Ok(self.terms.program(ProgramNode::Action(Action { performer: Some(performer), ..action })))
            }
            Callee::Bound(Binding::Program(_) | Binding::Formula(_) | Binding::Data(_)) => fail(
                call.name.span,
                format!("`{}` is not an action", call.name.text),
                "only a parameter of sort `action` takes a performer",
            ),
            Callee::Bound(Binding::Argument(argument)) => self.with_head(argument, |this, head| match head {
                Head::Call(inner) => this.performed(performer, inner, span),
                other => this.wrong_sort(&other, "the name of an action"),
            }),
            _ => fail(
                call.name.span,
                format!("`{}` is not an action", call.name.text),
                format!("declare it first: `actions {}`", call.name.text),
            ),
        }
    }

    fn action(&mut self, performer: Option<Symbol>, call: &Call<'t>, span: Span) -> Elaborated<Program> {
        let arguments: Vec<Argument> = self.arguments(performer, call)?;
        let name: Symbol = self.terms.symbol(&call.name.text);
        let action: Program =
            self.terms.program(ProgramNode::Action(Action { performer, name, arguments: arguments.into() }));
        self.mentions.actions.push((action, span));
        Ok(action)
    }
}
