//! Lifts counts, and arithmetic on the numbers that depend on the state or on the size of the group.

use std::collections::BTreeMap;

use anml_kernel::parametric::{Predicate, Threshold};
use anml_syntax::Span;

use super::lifter::{Lifter, Lifting};
use super::values::{Case, Datum, Fixed, Rung, Scalar, Scope};
use crate::typed::evaluate;
use crate::typed::expressions::{Arithmetic, DataId};

/// Returns the slope, the offset and the divisor of a number that depends on nothing but the size.
pub(super) fn linear(scalar: &Scalar) -> Option<[i64; 3]> {
    match *scalar {
        Scalar::Fixed(Fixed::Number(number)) => Threshold::new(0, number, 1).map(Threshold::parts),
        Scalar::Size(threshold) => Some(threshold.parts()),
        _ => None,
    }
}

impl Lifter<'_> {
    /// How many instances of these hold.
    pub(super) fn count(&mut self, counted: Vec<Case<Predicate>>, span: Span) -> Lifting<Datum> {
        let (mut reached, mut growing): (Vec<Predicate>, Option<Predicate>) = (vec![Predicate::TRUE], None);
        for Case { scope, value } in counted {
            let holds: Predicate = self.predicates.all([scope.condition, value]);
            match scope.variables[..] {
                [] => {
                    self.spend(reached.len(), span)?;
                    reached.push(Predicate::FALSE);
                    for at in (1..reached.len()).rev() {
                        let by_this: Predicate = self.predicates.all([reached[at - 1], holds]);
                        reached[at] = self.predicates.any([reached[at], by_this]);
                    }
                }
                [variable] if growing.is_none() => growing = Some(self.predicates.bind(variable, holds)),
                _ => return self.refuse(span, "counts more than one thing for each member"),
            }
        }
        let rungs = (0..).zip(reached).map(|(value, is_reached)| Rung { value, is_reached });
        let fixed: Scalar = ladder(rungs.collect());
        let Some(body) = growing else { return Ok(Datum::of(fixed)) };
        let cases: Vec<Case<Scalar>> = self.split(Case::sole(fixed));
        let with_group = |Case { scope, value }: Case<Scalar>| {
            let plus: i64 = linear(&value).map_or(0, |parts| parts[1]);
            let value: Scalar = if body == Predicate::TRUE {
                self.size(1, plus, 1, span)?
            } else {
                Scalar::Count { body, factor: 1, plus }
            };
            Ok(Case { scope, value })
        };
        cases.into_iter().map(with_group).collect::<Lifting<_>>().map(Datum::One)
    }

    pub(super) fn scalars(&mut self, id: DataId) -> Lifting<Vec<Case<Scalar>>> {
        match self.datum(id)? {
            Datum::One(cases) => Ok(cases),
            Datum::Set(_) => self.refuse(self.theory.expressions[id].span, "is a set"),
        }
    }

    pub(super) fn arithmetic(
        &mut self,
        operator: Arithmetic,
        [left, right]: [DataId; 2],
        span: Span,
    ) -> Lifting<Datum> {
        let sides: Vec<Vec<Case<Scalar>>> = vec![self.scalars(left)?, self.scalars(right)?];
        let mut results: Vec<Case<Scalar>> = Vec::new();
        for Case { scope, value: sides } in self.product(sides, span)? {
            let cases: Vec<Case<Scalar>> = match (shifted(operator, &sides[0], &sides[1]), &sides[..]) {
                (Some(shifted), _) => Case::sole(shifted),
                (None, sides) => {
                    let sides = sides.iter().map(|side| self.split(Case::sole(side.clone()))).collect();
                    let each = self.product(sides, span)?.into_iter();
                    let each = each.map(|it| {
                        Ok(Case { value: self.result(operator, &it.value, span)?, scope: it.scope })
                    });
                    let each: Vec<Case<Scalar>> = each.collect::<Lifting<_>>()?;
                    self.as_one_ladder(&each).map_or(each, Case::sole)
                }
            };
            results.extend(self.within(&scope, cases));
        }
        Ok(Datum::One(results))
    }

    /// Joins cases that are all fixed numbers.
    fn as_one_ladder(&mut self, cases: &[Case<Scalar>]) -> Option<Scalar> {
        let mut by_value: BTreeMap<i64, Vec<Predicate>> = BTreeMap::new();
        for Case { scope: Scope { condition, .. }, value } in cases {
            let &Scalar::Fixed(Fixed::Number(number)) = value else { return None };
            by_value.entry(number).or_default().push(*condition);
        }
        let (mut rungs, mut is_reached): (Vec<Rung>, Predicate) = (Vec::new(), Predicate::FALSE);
        for (value, conditions) in by_value.into_iter().rev() {
            is_reached = self.predicates.any(conditions.into_iter().chain([is_reached]));
            rungs.push(Rung { value, is_reached });
        }
        rungs.reverse();
        rungs.first_mut()?.is_reached = Predicate::TRUE;
        Some(ladder(rungs))
    }

    /// Neither side is a ladder.
    fn result(&self, operator: Arithmetic, sides: &[Scalar], span: Span) -> Lifting<Scalar> {
        use Arithmetic::{Difference, Product, Quotient, Sum};
        let refusal = || self.refuse(span, "is arithmetic that no proof for every size follows");
        if let [Scalar::Fixed(Fixed::Number(left)), Scalar::Fixed(Fixed::Number(right))] = *sides {
            let result = evaluate::arithmetic(operator, left, right, span);
            return result.map(|it| Scalar::Fixed(it.members()[0])).or_else(|_| self.out_of_range(span));
        }
        // The parts of a threshold are small, so nothing here overflows.
        let counted = |body: Predicate, factor: i64, plus: i64| match Threshold::new(0, plus, factor) {
            Some(_) => Ok(Scalar::Count { body, factor, plus }),
            None => refusal(),
        };
        match (operator, sides, [linear(&sides[0]), linear(&sides[1])]) {
            (Sum, &[Scalar::Count { body, factor, plus }, _], [_, Some([0, number, _])])
            | (Sum, &[_, Scalar::Count { body, factor, plus }], [Some([0, number, _]), _]) => {
                counted(body, factor, plus + number)
            }
            (Difference, &[Scalar::Count { body, factor, plus }, _], [_, Some([0, number, _])]) => {
                counted(body, factor, plus - number)
            }
            (Product, &[Scalar::Count { body, factor, plus }, _], [_, Some([0, number @ 1..=256, _])])
            | (Product, &[_, Scalar::Count { body, factor, plus }], [Some([0, number @ 1..=256, _]), _]) => {
                counted(body, factor * number, plus * number)
            }
            (Sum | Difference, _, [Some(left), Some(right)]) => self
                .sum(left, if operator == Sum { right } else { negated(right) }, span)
                .unwrap_or_else(refusal),
            (
                Product,
                _,
                [Some([slope, offset, 1]), Some([0, number @ -256..=256, _])]
                | [Some([0, number @ -256..=256, _]), Some([slope, offset, 1])],
            ) => self.size(slope * number, offset * number, 1, span),
            (Quotient, _, [Some([slope, offset, divisor]), Some([0, number @ (1..), _])]) => {
                self.size(slope, offset, divisor * number, span)
            }
            _ => refusal(),
        }
    }

    /// Adds two numbers that depend on the size, unless both are rounded.
    pub(super) fn sum(&self, left: [i64; 3], right: [i64; 3], span: Span) -> Option<Lifting<Scalar>> {
        let (([slope, offset, divisor], [whole_slope, whole_offset, 1])
        | ([whole_slope, whole_offset, 1], [slope, offset, divisor])) = (left, right)
        else {
            return None;
        };
        Some(self.size(slope + whole_slope * divisor, offset + whole_offset * divisor, divisor, span))
    }
}

/// Rounding down and then negating is negating and then rounding up.
pub(super) fn negated([slope, offset, divisor]: [i64; 3]) -> [i64; 3] {
    [-slope, divisor - 1 - offset, divisor]
}

/// Drops the rungs that say nothing. A ladder with one rung is a fixed number.
fn ladder(mut rungs: Vec<Rung>) -> Scalar {
    rungs.retain(|rung| rung.is_reached != Predicate::FALSE);
    rungs.drain(..rungs.iter().rposition(|rung| rung.is_reached == Predicate::TRUE).unwrap_or(0));
    match rungs[..] {
        [only] => Scalar::number(only.value),
        _ => Scalar::Ladder(rungs.into()),
    }
}

/// Adds a fixed number to a ladder, or takes one from it.
fn shifted(operator: Arithmetic, left: &Scalar, right: &Scalar) -> Option<Scalar> {
    let (rungs, shift): (&[Rung], i64) = match (operator, left, right) {
        (Arithmetic::Sum, Scalar::Ladder(rungs), &Scalar::Fixed(Fixed::Number(shift)))
        | (Arithmetic::Sum, &Scalar::Fixed(Fixed::Number(shift)), Scalar::Ladder(rungs)) => (rungs, shift),
        (Arithmetic::Difference, Scalar::Ladder(rungs), &Scalar::Fixed(Fixed::Number(shift))) => {
            (rungs, shift.checked_neg()?)
        }
        _ => return None,
    };
    let each = rungs.iter().map(|rung| Some(Rung { value: rung.value.checked_add(shift)?, ..*rung }));
    each.collect::<Option<_>>().map(Scalar::Ladder)
}
