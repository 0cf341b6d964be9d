//! Grounds effects and assignments.

use std::sync::Arc;

use anml_kernel::{Formula, Terms};
use anml_syntax::Span;
use indexmap::IndexMap;

use super::grounder::{Context, Grounder};
use super::quantity::Quantity;
use super::quantity::WrittenAssignment;
use super::vocabulary::Generated;
use crate::cast::{Checked, Update};
use crate::fault::{Elaborated, fail};
use crate::hazard::{Hazard, Moment, Problem};
use crate::number::Number;
use crate::typed::expressions::{self as typed, FormulaId, Operand};
use crate::variables::{Assignment, Kind, Variable};

#[derive(Clone, Default)]
pub(crate) struct Effect {
    /// States and negated states.
    pub(crate) literals: Vec<Formula>,
    pub(crate) assignments: Vec<WrittenAssignment>,
}

impl Grounder<'_> {
    /// One assignment for each variable that the target names.
    pub(crate) fn assignments(&mut self, written: &typed::Assignment) -> Elaborated<Vec<WrittenAssignment>> {
        let variables: Vec<usize> = self.variables_named(&written.target)?;
        let kind: Kind = self.family_of(&written.target)?.kind().unwrap_or(Kind::Boolean);
        let expressions = &self.theory.expressions;
        let (value, span): (Quantity, Span) =
            self.in_context(Context { is_effect: false, ..self.context }, |this| {
                Elaborated::Ok(match written.value {
                    Operand::Data(data) => {
                        (this.without_assumptions(|this| this.quantity(data))?, expressions[data].span)
                    }
                    Operand::Formula(id) => {
                        let (number, span) = (Number::truth(this.two_sided(id)?), expressions[id].span);
                        let text: String = this.sources.one_line(span);
                        (
                            Quantity {
                                kind: Kind::Boolean,
                                number,
                                codes: None,
                                undefined: Formula::FALSE,
                                text,
                            },
                            span,
                        )
                    }
                })
            })?;
        self.require_kind(&value, kind, span)?;
        let each = |variable: usize| WrittenAssignment {
            assignment: Assignment { variable, value: value.number.clone() },
            undefined: value.undefined,
            span,
        };
        Ok(variables.into_iter().map(each).collect())
    }

    /// The atom that stands for `x := E` while its effect is read.
    pub(super) fn assignment_in_effect(
        &mut self,
        written: &typed::Assignment,
        site: Span,
    ) -> Elaborated<Formula> {
        if !self.context.is_effect {
            let help =
                "to compare, write `=`; in an effect, `:=` is as tight as `=`, so write `x := (A & B)`";
            return fail(
                site,
                "`:=` stands only in the effect of a move, and after `initially` or `set`",
                help,
            );
        }
        let assignments: Vec<WrittenAssignment> = self.assignments(written)?;
        let number: usize = self.deferred.assignments.len();
        self.deferred.assignments.push(assignments);
        Ok(self.vocabulary.generated(Generated::Assignment(number), |_| format!("(assignment {number})")))
    }

    pub(crate) fn effect(&mut self, id: FormulaId) -> Elaborated<Effect> {
        let span: Span = self.theory.expressions[id].span;
        let whole: Formula =
            self.in_context(Context { is_effect: true, ..self.context }, |this| this.formula(id))?;
        let mut effect = Effect::default();
        for part in self.terms().leaf_conjuncts(&[whole]).into_iter().filter(|&part| part != Formula::TRUE) {
            match (self.vocabulary.origin(part), self.agents.named.get(&part.unsigned())) {
                (Some(&Generated::Assignment(number)), _) => {
                    effect.assignments.extend(self.deferred.assignments[number].iter().cloned());
                }
                (_, Some(&variable)) => {
                    let assignment =
                        Assignment { variable, value: Number::constant((!part.is_negated()).into()) };
                    effect.assignments.push(WrittenAssignment {
                        assignment,
                        undefined: Formula::FALSE,
                        span,
                    });
                }
                _ if self.vocabulary.is_state(part.unsigned()) => effect.literals.push(part),
                (Some(Generated::Comparison(text, _)), _) => {
                    return fail(
                        span,
                        format!("this effect compares, in `{text}`"),
                        "to give a variable a value, write `:=`",
                    );
                }
                _ => {
                    let message =
                        "an effect is `true` or a conjunction of states, negated states and assignments";
                    let help = "name each state that it enters, as in `p(i)` or `p(G)`, and give each outcome its own box";
                    return fail(span, message, help);
                }
            }
        }
        Ok(effect)
    }

    /// Lowers the assignments of one move or command, whose text is `source`.
    pub(crate) fn update(
        &mut self,
        written: &[WrittenAssignment],
        source: &Arc<str>,
        lower: &mut dyn FnMut(&mut Self, Formula) -> Formula,
    ) -> Update {
        let mut update = Update::default();
        let mut by_variable: IndexMap<usize, Assignment> = IndexMap::new();
        for WrittenAssignment { assignment: Assignment { variable, value }, undefined, .. } in written {
            let mut lowered = |formula: Formula| {
                let Checked { formula, hazards } = self.checked(formula, lower);
                update.hazards.extend(hazards);
                formula
            };
            lowered(*undefined);
            let assignment = Assignment { variable: *variable, value: value.map(lowered) };
            let (terms, target): (&mut Terms, &Variable) =
                (&mut self.vocabulary.terms, &self.agents.variables.all[*variable]);
            update.hazards.push(Hazard {
                condition: !assignment.value.is_among(terms, &target.values),
                problem: Problem::OutOfRange(*variable, assignment.value.clone()),
                source: Arc::clone(source),
                moment: Moment::Now,
            });
            if let Some(first) = by_variable.get(variable) {
                update.hazards.push(Hazard::of_conflict(terms, [first, &assignment], source));
            } else {
                update.writes.extend(target.writes(terms, &assignment.value));
                by_variable.insert(*variable, assignment);
            }
        }
        update.hazards.retain(|hazard| hazard.condition != Formula::FALSE);
        Update { assignments: by_variable.into_values().collect(), ..update }
    }
}
