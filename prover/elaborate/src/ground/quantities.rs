//! Grounds the data that changes from state to state: variables, counts, and arithmetic on them.

use std::sync::Arc;

use anml_kernel::{Formula, deep};
use anml_syntax::Span;

use super::cases::Cases;
use super::grounder::{Context, Grounder, Polarity};
use super::quantity::Quantity;
use crate::fault::{Elaborated, fail};
use crate::number::{Division, Number};
use crate::typed::evaluate::{DIVISION_BY_ZERO, too_large};
use crate::typed::expressions::{self as typed, Arithmetic, DataForm, DataId};
use crate::typed::value::{Member, Value};
use crate::variables::Kind;

impl Quantity {
    fn of_number(number: Number, undefined: Formula, text: String) -> Self {
        Self { kind: Kind::Number, number, codes: None, undefined, text }
    }
}

impl Grounder<'_> {
    pub(super) fn constant(&self, member: Member) -> Quantity {
        let (number, text) = (Number::constant(member.code().into()), self.theory.symbols.spell(member));
        Quantity { kind: member.kind(), ..Quantity::of_number(number, Formula::FALSE, text) }
    }

    pub(super) fn codes_of(&mut self, quantity: &Quantity, span: Span) -> Elaborated<Arc<[i64]>> {
        let Number { least, most, .. } = quantity.number;
        let count: i128 = quantity.codes.as_ref().map_or(most - least + 1, |codes| codes.len() as i128);
        self.meter.spend(usize::try_from(count).unwrap_or(usize::MAX), span)?;
        Ok(quantity.codes.clone().unwrap_or_else(|| (least as i64..=most as i64).collect()))
    }

    pub(super) fn quantity(&mut self, id: DataId) -> Elaborated<Quantity> {
        let (data, size) = (&self.theory.expressions[id], self.terms().formula_count());
        let quantity: Quantity = deep(|| match data.node.form {
            _ if !data.node.varies => self.member(id).map(|member| self.constant(member)),
            DataForm::Variable(ref variable) => {
                self.quantity_by_cases(id, &mut |this| this.variable_quantity(variable))
            }
            DataForm::Arithmetic(operator, left, right) => {
                self.arithmetic(operator, [left, right], data.span)
            }
            DataForm::Count(counted) => self.quantity_by_cases(id, &mut |this| {
                let formulas: Vec<Formula> = this.counted(counted)?;
                Ok(Quantity::of_number(
                    Number::count(this.terms(), &formulas),
                    Formula::FALSE,
                    this.text_of(id),
                ))
            }),
            _ => self.quantity_by_cases(id, &mut |this| this.member(id).map(|member| this.constant(member))),
        })?;
        self.spend_since(size, data.span)?;
        let fits = |bound: i128| i64::try_from(bound).is_ok();
        if fits(quantity.number.least) && fits(quantity.number.most) {
            Ok(quantity)
        } else {
            too_large(data.span)
        }
    }

    /// Counts the formulas that have been made since there were so many.
    pub(super) fn spend_since(&mut self, size: usize, span: Span) -> Elaborated<()> {
        let made: usize = (self.terms().formula_count() - size) / 2;
        self.meter.spend(made, span)
    }

    fn member(&mut self, id: DataId) -> Elaborated<Member> {
        match self.value(id)? {
            Value::One(member) => Ok(member),
            Value::Set(_) => {
                let (span, help) =
                    (self.theory.expressions[id].span, "to ask whether it is a member, write `in`");
                fail(span, "a variable holds one value, and this is a set", help)
            }
        }
    }

    /// The text of some data, with the values that it is read with.
    pub(super) fn text_of(&self, id: DataId) -> String {
        let located = &self.theory.expressions[id];
        let text: Option<String> = located.captions.name.and_then(|caption| self.text_of_caption(caption));
        text.unwrap_or_else(|| self.sources.one_line(located.span))
    }

    /// The formulas that a count counts.
    pub(super) fn counted(&mut self, id: typed::FormulaId) -> Elaborated<Vec<Formula>> {
        let located = &self.theory.expressions[id];
        let context = Context { polarity: Polarity::Neither, is_effect: false, ..self.context };
        self.in_context(context, |this| match located.node {
            typed::Formula::Quantified(_, ref binders, body) => {
                this.instances(binders, |this| this.formula(body))
            }
            typed::Formula::Atom(family, _) => {
                this.mention_family(&this.theory.symbols[family], located.site)?;
                this.all_instances(&this.theory.symbols[family], located.site)
            }
            typed::Formula::Variable(ref variable) => this.booleans(variable),
            _ => unreachable!("a count has a binder or a family"),
        })
    }

    fn quantity_by_cases(
        &mut self,
        id: DataId,
        work: &mut dyn FnMut(&mut Self) -> Elaborated<Quantity>,
    ) -> Elaborated<Quantity> {
        let Cases { mut each, undefined } = self.cases(work)?;
        if let [(Formula::TRUE, _)] = each[..] {
            return Ok(each.remove(0).1);
        }
        let span: Span = self.theory.expressions[id].span;
        let mut codes: Vec<i64> = Vec::new();
        for (_, case) in &each {
            self.require_kind(case, each[0].1.kind, span)?;
            if case.kind != Kind::Number {
                codes.extend(self.codes_of(case, span)?.iter());
            }
        }
        codes.sort_unstable();
        codes.dedup();
        let numbers: Vec<(Formula, Number)> =
            each.iter().map(|(condition, case)| (*condition, case.number.clone())).collect();
        let number: Number = Number::select(self.terms(), &numbers);
        let codes: Option<Arc<[i64]>> = (!codes.is_empty()).then(|| codes.into());
        Ok(Quantity { kind: each[0].1.kind, number, codes, undefined, text: self.text_of(id) })
    }

    pub(super) fn require_kind(&self, quantity: &Quantity, wanted: Kind, span: Span) -> Elaborated<()> {
        if quantity.kind == wanted {
            return Ok(());
        }
        let message = format!(
            "expected {}, but `{}` is {}",
            wanted.describe(),
            quantity.text,
            quantity.kind.describe()
        );
        let help: &str = match (wanted, quantity.kind) {
            (Kind::Boolean, _) | (_, Kind::Boolean) => {
                "a variable with no range is `true` or `false`; give it one as in `var x in 0..3`"
            }
            _ => "only numbers add up, and a variable holds only what its range does",
        };
        fail(span, message, help)
    }

    fn arithmetic(&mut self, operator: Arithmetic, ids: [DataId; 2], span: Span) -> Elaborated<Quantity> {
        let [left, right]: [Quantity; 2] = [self.quantity(ids[0])?, self.quantity(ids[1])?];
        for (side, id) in [&left, &right].into_iter().zip(ids) {
            self.require_kind(side, Kind::Number, self.theory.expressions[id].span)?;
        }
        let mut undefined: Vec<Formula> = vec![left.undefined, right.undefined];
        let number: Number = match operator {
            Arithmetic::Sum => left.number.plus(self.terms(), &right.number),
            Arithmetic::Difference => left.number.plus(self.terms(), &right.number.negated()),
            Arithmetic::Product => {
                let [narrow, wide] = if left.number.bits.len() < right.number.bits.len() {
                    [&left, &right]
                } else {
                    [&right, &left]
                };
                self.for_each_value(narrow, span, |this, factor| {
                    Some(wide.number.times(this.terms(), factor))
                })?
            }
            Arithmetic::Quotient | Arithmetic::Remainder => {
                let is_zero: Formula = right.number.equals(self.terms(), &Number::constant(0));
                undefined.push(self.undefined_where(is_zero, DIVISION_BY_ZERO, span)?);
                self.for_each_value(&right, span, |this, divisor| {
                    let Division { quotient, remainder } =
                        (divisor != 0).then(|| left.number.divided(this.terms(), divisor))?;
                    Some(if operator == Arithmetic::Quotient { quotient } else { remainder })
                })?
            }
        };
        let text: String = self.text_of_arithmetic(operator, ids, [left.text, right.text]);
        Ok(Quantity::of_number(number, self.terms().any(undefined), text))
    }

    /// The number that `result` gives for the value that `operand` has.
    fn for_each_value(
        &mut self,
        operand: &Quantity,
        span: Span,
        mut result: impl FnMut(&mut Self, i128) -> Option<Number>,
    ) -> Elaborated<Number> {
        let mut cases: Vec<(Formula, Number)> = Vec::new();
        for &code in self.codes_of(operand, span)?.iter() {
            let size: usize = self.terms().formula_count();
            let condition: Formula = operand.number.equals(self.terms(), &Number::constant(code.into()));
            cases.extend(result(self, code.into()).map(|number| (condition, number)));
            self.spend_since(size, span)?;
        }
        Ok(Number::select(self.terms(), &cases))
    }

    fn text_of_arithmetic(
        &self,
        operator: Arithmetic,
        ids: [DataId; 2],
        [mut left, right]: [String; 2],
    ) -> String {
        let tightness = |id: DataId| match self.theory.expressions[id].node {
            typed::Data { form: DataForm::Arithmetic(inner, ..), varies: true, .. } => inner.tightness(),
            _ => u8::MAX,
        };
        if tightness(ids[0]) < operator.tightness() {
            left = format!("({left})");
        }
        let (open, close) = if tightness(ids[1]) <= operator.tightness() { ("(", ")") } else { ("", "") };
        left + &format!(" {} {open}{right}{close}", operator.sign())
    }
}
