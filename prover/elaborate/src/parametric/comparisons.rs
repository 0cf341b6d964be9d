//! Lifts comparisons.

use anml_kernel::parametric::{Count, Predicate, Threshold};
use anml_syntax::Span;
use anml_syntax::tree::Comparison;

use super::arithmetic::{linear, negated};
use super::lifter::{Lifter, Lifting};
use super::values::{Case, Datum, Fixed, Scalar, Set, reaches};
use crate::typed::expressions::DataId;

impl Lifter<'_> {
    pub(super) fn comparison(
        &mut self,
        comparison: Comparison,
        [left, right]: [DataId; 2],
        span: Span,
    ) -> Lifting<Predicate> {
        let is_denied = matches!(
            comparison,
            Comparison::Unequal | Comparison::NotIn | Comparison::Less | Comparison::Greater
        );
        let holds: Predicate = match (comparison, self.datum(left)?, self.datum(right)?) {
            (Comparison::Equal | Comparison::Unequal, Datum::One(left), Datum::One(right)) => {
                self.of_cases([left, right], span, Self::equal)?
            }
            (Comparison::AtLeast | Comparison::Less, Datum::One(larger), Datum::One(smaller))
            | (Comparison::AtMost | Comparison::Greater, Datum::One(smaller), Datum::One(larger)) => {
                self.of_cases([larger, smaller], span, Self::at_least)?
            }
            (Comparison::Equal | Comparison::Unequal, ..) => {
                let (left, right): (Set, Set) = (self.set(left)?, self.set(right)?);
                left.equals(&mut self.predicates, &right)
            }
            (Comparison::In | Comparison::NotIn, Datum::One(left), _) => {
                let right: Set = self.set(right)?;
                let elements: Vec<Case<Scalar>> = self.elements(&right);
                self.of_cases([left, elements], span, Self::equal)?
            }
            (Comparison::Subset, ..) => {
                let (left, right): (Set, Set) = (self.set(left)?, self.set(right)?);
                left.is_subset(&mut self.predicates, &right)
            }
            _ => return self.refuse(span, "takes a set for one value"),
        };
        Ok(holds.negated_if(is_denied))
    }

    fn of_cases(
        &mut self,
        sides: [Vec<Case<Scalar>>; 2],
        span: Span,
        compare: fn(&mut Self, &Scalar, &Scalar, Span) -> Lifting<Predicate>,
    ) -> Lifting<Predicate> {
        let each = self.product(sides.into(), span)?.into_iter();
        let each = each
            .map(|it| Ok(Case { value: compare(self, &it.value[0], &it.value[1], span)?, scope: it.scope }));
        let each: Vec<Case<Predicate>> = each.collect::<Lifting<_>>()?;
        Ok(self.some(each))
    }

    pub(super) fn equal(&mut self, left: &Scalar, right: &Scalar, span: Span) -> Lifting<Predicate> {
        let is_number =
            |it: &Scalar| !matches!(it, Scalar::Member(_) | Scalar::Fixed(Fixed::Agent(_) | Fixed::Word(_)));
        Ok(match (left, right) {
            (&Scalar::Member(one), &Scalar::Member(other)) => self.predicates.same(one, other),
            _ if is_number(left) && is_number(right) => {
                let both: [Predicate; 2] =
                    [self.at_least(left, right, span)?, self.at_least(right, left, span)?];
                self.predicates.all(both)
            }
            _ => Predicate::FALSE.negated_if(left == right),
        })
    }

    pub(super) fn at_least(&mut self, larger: &Scalar, smaller: &Scalar, span: Span) -> Lifting<Predicate> {
        if let Some((larger, smaller)) = larger.as_ladder().zip(smaller.as_ladder()) {
            let each = smaller
                .iter()
                .map(|rung| self.predicates.any([!rung.is_reached, reaches(&larger, rung.value)]));
            let mut each: Vec<Predicate> = each.collect();
            // Of the rungs that a fixed number misses, the lowest says it all.
            if larger.len() == 1 {
                each = Vec::from_iter(each.into_iter().find(|&it| it != Predicate::TRUE));
            }
            return Ok(self.predicates.all(each));
        }
        match (larger, smaller, [linear(larger), linear(smaller)]) {
            (Scalar::Ladder(_), ..) | (_, Scalar::Ladder(_), _) => {
                let sides = [larger, smaller].map(|side| self.split(Case::sole(side.clone())));
                self.of_cases(sides, span, Self::at_least)
            }
            (&Scalar::Count { body, factor, plus }, _, [_, Some(bound)]) => {
                self.count_reaches(body, factor, plus, bound, span)
            }
            (_, &Scalar::Count { body, factor, plus }, [Some(bound), _]) => {
                self.count_reaches(body, factor, plus - 1, bound, span).map(|exceeds| !exceeds)
            }
            (_, _, [Some(larger), Some(smaller)])
                if let Some(difference) = self.sum(larger, negated(smaller), span) =>
            {
                // It is not negative just if `slope × n + offset` is not.
                match linear(&difference?) {
                    Some([0, offset, _]) => Ok(Predicate::FALSE.negated_if(offset >= 0)),
                    Some([slope @ (1..), offset, _]) => {
                        self.count_reaches(Predicate::TRUE, slope, offset, [0, 0, 1], span)
                    }
                    Some([slope, offset, _]) => self
                        .count_reaches(Predicate::TRUE, -slope, -offset - 1, [0, 0, 1], span)
                        .map(|it| !it),
                    None => self.refuse(span, "is too large"),
                }
            }
            _ => self.refuse(span, "compares two numbers that both grow with the group"),
        }
    }

    /// Says that `factor × count + plus` is at least a bound.
    fn count_reaches(
        &mut self,
        body: Predicate,
        factor: i64,
        plus: i64,
        [slope, offset, divisor]: [i64; 3],
        span: Span,
    ) -> Lifting<Predicate> {
        match Threshold::new(slope, offset + (factor - 1 - plus) * divisor, divisor * factor) {
            Some(threshold) => Ok(self.predicates.at_least(Count { threshold, body })),
            None => self.refuse(span, "is too large"),
        }
    }
}
