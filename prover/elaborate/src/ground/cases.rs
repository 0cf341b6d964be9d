//! Grounds what has a variable as an argument or an index, once for each value of the variable.
//!
//! Data that needs such a value fails with [`Fault::Varies`]. The nearest formula, action or move around it
//! then assumes each value in turn, and is grounded again.

use std::sync::Arc;

use anml_kernel::{Formula, Program, ProgramNode};
use anml_syntax::tree::Comparison;
use anml_syntax::{Diagnostic, Span};

use super::grounder::Grounder;

use crate::fault::{Elaborated, Fault, fail};
use crate::variables::Kind;

use crate::typed::expressions::DataId;
use crate::typed::value::{Member, Value};

/// What something is where each condition holds. Those exclude each other.
pub(crate) struct Cases<T> {
    pub(crate) each: Vec<(Formula, T)>,
    /// This has no value where a case is out of range, and is false elsewhere; see `undefined`.
    pub(crate) undefined: Formula,
}

impl Grounder<'_> {
    /// The value of a variable or a count, if it has only one or one is assumed.
    pub(super) fn assumed_value(&mut self, data: DataId) -> Elaborated<Value> {
        let (quantity, mentions) = self.with_mentions(|this| this.quantity(data))?;
        let span: Span = self.theory.expressions[data].span;
        // A name has only the value. What is read for it is a part of the formula around the name.
        if !self.context.is_name {
            self.mentions.add(mentions.clone());
        }
        if quantity.kind == Kind::Boolean {
            let message = "expected an agent, a number or a word, but this is true or false";
            return fail(span, message, "give the variable a range: `var x in 0..1`");
        }
        if let Some(&(_, member)) =
            self.assumptions.values.iter().find(|(number, _)| *number == quantity.number)
        {
            return Ok(Value::One(member));
        }
        if let Some(code) = quantity.number.as_constant().filter(|_| quantity.undefined == Formula::FALSE) {
            return Ok(Value::One(Member::of_code(quantity.kind, code as i64)));
        }
        self.assumptions.wanted = Some((quantity, mentions));
        let help = "bind its value instead, as in `forall k in …: x = k & …`";
        Err(Fault::Varies(Box::new(Diagnostic::new(
            span,
            "this changes from state to state, and so cannot stand here",
            help,
        ))))
    }

    /// Runs `work` where nothing is assumed, as in another state.
    pub(super) fn without_assumptions<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::take(&mut self.assumptions.values);
        let result: T = work(self);
        self.assumptions.values = outer;
        result
    }

    /// What `work` gives in each case. It must leave nothing behind if it fails.
    pub(crate) fn cases<T>(
        &mut self,
        work: &mut dyn FnMut(&mut Self) -> Elaborated<T>,
    ) -> Elaborated<Cases<T>> {
        match work(self) {
            Err(Fault::Varies(place)) => self.split(place.span, work),
            other => other.map(|only| Cases { each: vec![(Formula::TRUE, only)], undefined: Formula::FALSE }),
        }
    }

    fn split<T>(
        &mut self,
        span: Span,
        work: &mut dyn FnMut(&mut Self) -> Elaborated<T>,
    ) -> Elaborated<Cases<T>> {
        let (quantity, mentions) =
            self.assumptions.wanted.take().expect("whoever fails in that way leaves it");
        self.mentions.add(mentions);
        let codes: Arc<[i64]> = self.codes_of(&quantity, span)?;
        let first_use: usize = self.mentions.actions.len();
        let (mut each, mut undefined): (Vec<(Formula, T)>, Vec<Formula>) =
            (Vec::new(), vec![quantity.undefined]);
        let mut stray: Option<Fault> = None;
        for &code in codes.iter() {
            let member = Member::of_code(quantity.kind, code);
            let condition: Formula =
                self.compared(&quantity, Comparison::Equal, &self.constant(member), span)?;
            self.assumptions.values.push((quantity.number.clone(), member));
            let inner: Elaborated<Cases<T>> = self.cases(work);
            self.assumptions.values.pop();
            match inner {
                Ok(inner) => {
                    undefined.push(self.terms().all([condition, inner.undefined]));
                    each.extend(
                        inner
                            .each
                            .into_iter()
                            .map(|(within, case)| (self.terms().all([condition, within]), case)),
                    );
                }
                Err(Fault::OutOfRange(excuse, error)) => {
                    undefined.push(self.undefined_where(condition, &error.message, error.span)?);
                    stray.get_or_insert(Fault::OutOfRange(excuse, error));
                }
                Err(fault) => return Err(fault),
            }
        }
        self.forget_impossible_actions(first_use);
        match stray {
            Some(fault) if each.is_empty() => Err(fault),
            _ => Ok(Cases { each, undefined: self.terms().any(undefined) }),
        }
    }

    /// An action that never happens is no slip, if it is one case beside others that do.
    fn forget_impossible_actions(&mut self, first: usize) {
        let (mut uses, actions) = (self.mentions.actions.split_off(first), &self.agents.actions);
        if uses.iter().any(|used| actions.contains_key(&used.action)) {
            uses.retain(|used| actions.contains_key(&used.action));
        }
        self.mentions.actions.extend(uses);
    }

    /// Grounds a formula, which is the case of it that the present state picks.
    pub(super) fn formula_by_cases(
        &mut self,
        work: &mut dyn FnMut(&mut Self) -> Elaborated<Formula>,
    ) -> Elaborated<Formula> {
        let Cases { each, undefined } = match work(self) {
            Err(Fault::Varies(place)) => self.split(place.span, work)?,
            other => return other,
        };
        let ways: Vec<Formula> =
            each.into_iter().map(|(condition, case)| self.terms().all([condition, case])).collect();
        let defined: Formula = self.terms().any(ways);
        Ok(self.unless_undefined(undefined, defined))
    }

    /// Grounds a program, which tests for its case first.
    pub(super) fn program_by_cases(
        &mut self,
        work: &mut dyn FnMut(&mut Self) -> Elaborated<Program>,
    ) -> Elaborated<Program> {
        let Cases { each, undefined } = match work(self) {
            Err(Fault::Varies(place)) => self.split(place.span, work)?,
            other => return other,
        };
        let terms = self.terms();
        let stray: Option<Program> =
            (undefined != Formula::FALSE).then(|| terms.program(ProgramNode::Test(undefined)));
        let tested = |(condition, case): (Formula, Program)| {
            let test: Program = terms.program(ProgramNode::Test(condition));
            terms.program(ProgramNode::Sequence(test, case))
        };
        let options: Box<[Program]> = each.into_iter().map(tested).chain(stray).collect();
        Ok(terms.program(ProgramNode::Choice(options)))
    }
}
