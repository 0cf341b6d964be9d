//! Grounds comparisons, which are settled at once unless a side changes from state to state.

use anml_kernel::Formula;
use anml_syntax::Span;
use anml_syntax::tree::Comparison;

use super::grounder::{Context, Grounder};
use super::quantity::Quantity;
use super::vocabulary::Generated;
use crate::fault::{Elaborated, Fault, fail};
use crate::number::{Number, at_least_of};
use crate::typed::evaluate::{MEMBERS_PER_NODE, compare};
use crate::typed::expressions::{DataForm, DataId, FormulaId, Shape};
use crate::variables::Kind;

fn sign(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Less => "<",
        Comparison::AtMost => "<=",
        Comparison::Greater => ">",
        Comparison::AtLeast => ">=",
        Comparison::Equal => "=",
        Comparison::Unequal => "!=",
        Comparison::In => "in",
        Comparison::NotIn => "∉",
        Comparison::Subset => "subset",
    }
}

/// The comparison that says the same with its sides swapped.
fn mirrored(comparison: Comparison) -> Comparison {
    match comparison {
        Comparison::Less => Comparison::Greater,
        Comparison::AtMost => Comparison::AtLeast,
        Comparison::Greater => Comparison::Less,
        Comparison::AtLeast => Comparison::AtMost,
        other => other,
    }
}

/// A comparison over the bits, and its text.
struct Compared {
    formula: Formula,
    text: String,
}

impl Grounder<'_> {
    pub(super) fn comparison(
        &mut self,
        comparison: Comparison,
        sides: [DataId; 2],
        site: Span,
    ) -> Elaborated<Formula> {
        let [left, right] = sides.map(|side| &self.theory.expressions[side].node);
        let is_membership = matches!(comparison, Comparison::In | Comparison::NotIn);
        let is_about_values = left.sort.shape == Shape::One
            && if is_membership {
                left.varies && !right.varies
            } else {
                comparison != Comparison::Subset && right.sort.shape == Shape::One
            };
        if !is_about_values || !left.varies && !right.varies {
            let (left, right) = (self.value(sides[0])?, self.value(sides[1])?);
            self.meter.spend(left.members().len() / MEMBERS_PER_NODE, site)?;
            return Ok(Formula::FALSE.negated_if(compare(comparison, &left, &right, site)?));
        }
        let (size, uses) = (self.terms().formula_count(), self.deferred.uses);
        let context = Context { is_name: false, is_effect: false, ..self.context };
        let (compared, mentions) = self.in_context(context, |this| {
            this.with_mentions(|this| match (&left.form, &right.form) {
                _ if is_membership => this.membership(comparison, sides),
                (DataForm::Count(_), _) if !right.varies => this.threshold(comparison, sides),
                (_, DataForm::Count(_)) if !left.varies => {
                    this.threshold(mirrored(comparison), [sides[1], sides[0]])
                }
                _ => {
                    let (left, right) = (this.quantity(sides[0])?, this.quantity(sides[1])?);
                    this.relation(&left, comparison, &right, site)
                }
            })
        })?;
        self.spend_since(size, site)?;
        // Only what is about nothing but the present state of a run stays an atom until it is lowered.
        let is_plain = mentions.protocol.is_some()
            && mentions.outside_protocol().is_none()
            && self.deferred.uses == uses;
        self.mentions.add(mentions);
        let is_settled: bool = compared.formula.unsigned() == Formula::TRUE;
        self.deferred.has_settled_comparison |= is_settled;
        let is_atom: bool = is_plain || is_settled && self.context.ignores_ranges;
        Ok(if is_atom { self.atom_for(compared) } else { compared.formula })
    }

    /// Tells whether an instance of a rule or a command is left out, since `id` grounds to a false `guard`.
    ///
    /// One that is false only by the ranges of its variables stays: a move that is never possible still makes
    /// its action illegal.
    pub(crate) fn is_left_out(&mut self, id: FormulaId, guard: Formula) -> Elaborated<bool> {
        if guard != Formula::FALSE || !self.deferred.has_settled_comparison {
            return Ok(guard == Formula::FALSE);
        }
        let context = Context { ignores_ranges: true, ..self.context };
        match self.in_context(context, |this| this.formula_with_mentions(id)) {
            Err(Fault::OutOfRange(..)) => Ok(true),
            other => other.map(|(unfolded, _)| unfolded == Formula::FALSE),
        }
    }

    /// Compares two quantities that are about a run.
    pub(super) fn compared(
        &mut self,
        left: &Quantity,
        comparison: Comparison,
        right: &Quantity,
        site: Span,
    ) -> Elaborated<Formula> {
        let compared: Compared = self.relation(left, comparison, right, site)?;
        let is_of_variables = self
            .vocabulary
            .terms
            .atoms([compared.formula])
            .iter()
            .all(|&bit| self.agents.variables.holding(bit).is_some());
        Ok(if is_of_variables { self.atom_for(compared) } else { compared.formula })
    }

    /// The atom that a comparison is written as, in messages and explanations.
    fn atom_for(&mut self, Compared { formula, text }: Compared) -> Formula {
        let may_fold: bool = !self.context.is_name && !self.context.ignores_ranges;
        if formula.unsigned() == Formula::TRUE && may_fold || self.terms().is_modal(formula) {
            return formula;
        }
        let formula: Formula = self.with_comparisons_spelt(formula);
        let atom: Formula = self.vocabulary.generated(Generated::Comparison(text.clone(), formula), |_| text);
        self.deferred.comparisons.insert(atom, formula);
        atom
    }

    pub(crate) fn with_comparisons_spelt(&mut self, formula: Formula) -> Formula {
        if self.deferred.comparisons.is_empty() {
            return formula;
        }
        self.vocabulary.terms.substitute(formula, &mut self.deferred.comparisons)
    }

    fn relation(
        &mut self,
        left: &Quantity,
        comparison: Comparison,
        right: &Quantity,
        site: Span,
    ) -> Elaborated<Compared> {
        self.require_kind(right, left.kind, site)?;
        let (one, other, terms) = (&left.number, &right.number, &mut self.vocabulary.terms);
        let formula: Formula = match comparison {
            Comparison::Equal => one.equals(terms, other),
            Comparison::Unequal => !one.equals(terms, other),
            _ if left.kind != Kind::Number => return incomparable(left.kind, site),
            Comparison::AtLeast => one.at_least(terms, other),
            Comparison::Less => !one.at_least(terms, other),
            Comparison::AtMost => other.at_least(terms, one),
            _ => !other.at_least(terms, one),
        };
        let undefined: Formula = terms.any([left.undefined, right.undefined]);
        let text = format!("{} {} {}", left.text, sign(comparison), right.text);
        Ok(Compared { formula: self.unless_undefined(undefined, formula), text })
    }

    /// Compares a count with a number that does not change.
    fn threshold(&mut self, comparison: Comparison, [count, bound]: [DataId; 2]) -> Elaborated<Compared> {
        let DataForm::Count(counted) = self.theory.expressions[count].node.form else {
            unreachable!("it is a count")
        };
        let (limit, formulas) = (self.quantity(bound)?, self.counted(counted)?);
        self.require_kind(&limit, Kind::Number, self.theory.expressions[bound].span)?;
        let Number { least: bound, .. } = limit.number;
        let mut reaches = |wanted: i128| at_least_of(self.terms(), &formulas, wanted);
        let formula: Formula = match comparison {
            Comparison::AtLeast => reaches(bound),
            Comparison::Greater => reaches(bound + 1),
            Comparison::Less => !reaches(bound),
            Comparison::AtMost => !reaches(bound + 1),
            _ => {
                let bounds: [Formula; 2] = [reaches(bound), !reaches(bound + 1)];
                self.terms().all(bounds).negated_if(comparison == Comparison::Unequal)
            }
        };
        Ok(Compared { formula, text: format!("{} {} {}", self.text_of(count), sign(comparison), limit.text) })
    }

    fn membership(&mut self, comparison: Comparison, [member, set]: [DataId; 2]) -> Elaborated<Compared> {
        let (quantity, members) = (self.quantity(member)?, self.value(set)?.members());
        let span: Span = self.theory.expressions[set].span;
        if quantity.kind == Kind::Boolean {
            return incomparable(quantity.kind, self.theory.expressions[member].span);
        }
        members
            .first()
            .map_or(Ok(()), |&first| self.require_kind(&self.constant(first), quantity.kind, span))?;
        let codes: Vec<i64> = members.iter().map(|member| member.code()).collect();
        let within: Formula =
            quantity.number.is_among(self.terms(), &codes).negated_if(comparison == Comparison::NotIn);
        let text = format!(
            "{} {} {}",
            quantity.text,
            sign(comparison),
            self.agents.variables.spell_set(quantity.kind, &codes)
        );
        Ok(Compared { formula: self.unless_undefined(quantity.undefined, within), text })
    }
}

fn incomparable<T>(kind: Kind, span: Span) -> Elaborated<T> {
    fail(span, format!("{} cannot be compared in this way", kind.describe()), "use `=` or `!=`")
}
