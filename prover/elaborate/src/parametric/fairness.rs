//! Lifts the `fair`, `strongly-fair` and `optional` lines. That a duplication is unfair is left out, which only lets
//! more runs count.

use anml_kernel::parametric::{Constraint, Member, Predicate};
use anml_syntax::tree::Demand;

use super::labels::Occurrence;
use super::lifter::{Lifter, Lifting};
use super::values::{Case, Label, renamed};
use crate::network::Delivery;
use crate::typed::declarations::{Constraints, FairnessLine};

impl Lifter<'_> {
    pub(super) fn read_fairness(&mut self) -> Lifting<()> {
        let is_mishap = |label: &Label| matches!(label, Label::Delivery { delivery, .. } if *delivery != Delivery::Receive);
        let mut required: Vec<Predicate> =
            self.labels.iter().map(|it| Predicate::TRUE.negated_if(is_mishap(it))).collect();
        let theory = self.theory;
        for &FairnessLine { demand, constraints: Constraints { ref binders, choice, span } } in
            &theory.fairness
        {
            let instances: Vec<Case<Vec<Case<Occurrence>>>> = match choice {
                Some(choice) => self.instances(binders, &mut |this| this.occurrences(choice))?,
                None => (self.deliveries(Delivery::Receive).into_iter())
                    .map(|it| Case { scope: it.scope, value: Case::sole(Occurrence::Labelled(it.value)) })
                    .collect(),
            };
            for Case { scope, value: options } in instances {
                let takes: Vec<Predicate> = self.takes(&options, span)?;
                if demand == Demand::Optional {
                    for (required, taken) in required.iter_mut().zip(takes) {
                        let is_optional: Predicate = scope.some(&mut self.predicates, taken);
                        *required = self.predicates.all([*required, !is_optional]);
                    }
                    continue;
                }
                let at_places = |taken: Predicate| {
                    let taken: Predicate = self.predicates.all([scope.condition, taken]);
                    renamed(&mut self.predicates, taken, &scope.variables, Member::Place)
                };
                let is_strong: bool = demand == Demand::StronglyFair;
                let takes: Vec<Predicate> = takes.into_iter().map(at_places).collect();
                self.template
                    .constraints
                    .push(Constraint { is_strong: is_strong || choice.is_none(), takes });
                self.lines.push(format!(
                    "{} {}",
                    if is_strong { "strongly-fair" } else { "fair" },
                    self.sources.one_line(span)
                ));
            }
        }
        self.required = Some(required);
        Ok(())
    }

    /// Says that a fair run may end here. None does while a constraint is about an optional move that is possible.
    pub(super) fn may_end(&mut self) -> Lifting<Predicate> {
        let mut conditions: Vec<Predicate> = vec![self.stuck()?];
        for constraint in &self.template.constraints {
            let optional = constraint.takes.iter().zip(self.required.iter().flatten());
            let optional: Vec<Predicate> =
                optional.map(|(&taken, &required)| self.predicates.all([taken, !required])).collect();
            let is_owed: Predicate = self.template.offers(&mut self.predicates, &optional);
            let places = (0..self.predicates.extent(is_owed).places).map(Member::Place);
            conditions.push(!self.predicates.exists(places, is_owed));
        }
        Ok(self.predicates.all(conditions))
    }
}
