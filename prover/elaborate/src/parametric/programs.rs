//! Lifts the programs of boxes and diamonds.

use anml_kernel::deep;
use anml_kernel::parametric::{Cycle, Ending, Predicate, Property, Steps};

use super::lifter::{Lifter, Lifting, obstacle};
use super::values::{Case, Label, Scope};
use crate::typed::expressions::{Program, ProgramId};

impl Lifter<'_> {
    /// Joins the parts that are predicates.
    pub(super) fn all_of(&mut self, parts: impl IntoIterator<Item = Property>) -> Property {
        let (mut now, mut later): (Vec<Predicate>, Vec<Property>) = Default::default();
        for part in parts {
            match part {
                Property::Holds(predicate) => now.push(predicate),
                other => later.push(other),
            }
        }
        let now = Property::Holds(self.predicates.all(now));
        if later.is_empty() { now } else { Property::All([now].into_iter().chain(later).collect()) }
    }

    /// Says that a property holds for every choice of a scope. Unless it is a predicate, the variables stay free.
    pub(super) fn throughout(&mut self, scope: &Scope, property: Property) -> Property {
        match property {
            Property::Holds(predicate) => Property::Holds(!scope.some(&mut self.predicates, !predicate)),
            _ if scope.condition == Predicate::TRUE => property,
            _ => Property::If(scope.condition, Box::new(property)),
        }
    }

    pub(super) fn throughout_each(&mut self, cases: Vec<Case<Property>>) -> Property {
        let each: Vec<Property> =
            cases.into_iter().map(|case| self.throughout(&case.scope, case.value)).collect();
        self.all_of(each)
    }

    pub(super) fn boxed(&mut self, id: ProgramId, then: Property) -> Lifting<Property> {
        let located = &self.theory.expressions[id];
        self.spend(1, located.span)?;
        deep(|| match located.node {
            Program::Null => Ok(then),
            Program::Abort => Ok(Property::Holds(Predicate::TRUE)),
            Program::Test(test) => self.formula(test).map(|test| self.throughout(&Scope::of(test), then)),
            Program::Sequence(first, second) => {
                self.boxed(second, then).and_then(|rest| self.boxed(first, rest))
            }
            Program::Choice(left, right) => {
                let both: [Property; 2] = [self.boxed(left, then.clone())?, self.boxed(right, then)?];
                Ok(self.all_of(both))
            }
            Program::Any(ref binders, body) => self
                .instances(binders, &mut |this| this.boxed(body, then.clone()))
                .map(|each| self.throughout_each(each)),
            Program::Star(repeated) => self.steps(repeated).map(|steps| always(steps, Ending::Unasked, then)),
            Program::AtLeastOnce(repeated) => {
                let rest: Property = always(self.steps(repeated)?, Ending::Unasked, then);
                self.boxed(repeated, rest)
            }
            _ => self.steps(id).map(|steps| self.after(steps, then)),
        })
    }

    pub(super) fn after(&mut self, steps: Steps, then: Property) -> Property {
        let Property::Holds(wanted) = then else { return Property::After(steps, Box::new(then)) };
        let mut strays: Vec<Predicate> = Vec::new();
        for (command, &taken) in
            self.template.commands.iter().zip(&steps.takes).filter(|it| *it.1 != Predicate::FALSE)
        {
            let arrives: Predicate = command.before(&mut self.predicates, wanted);
            let stray: Predicate = self.predicates.all([steps.within, taken, !arrives]);
            strays.push(command.offers(&mut self.predicates, stray));
        }
        Property::Holds(!self.predicates.any(strays))
    }

    /// `<P>target`, where `P` may start with a star.
    pub(super) fn diamond(&mut self, id: ProgramId, target: Predicate) -> Lifting<Property> {
        let located = &self.theory.expressions[id];
        deep(|| match located.node {
            Program::Star(repeated) => Ok(Property::Reaches(self.steps(repeated)?, target)),
            Program::AtLeastOnce(repeated) => {
                let before: Predicate = !self.flat_box(repeated, !target, located.span)?;
                Ok(Property::Reaches(self.steps(repeated)?, before))
            }
            Program::Sequence(first, second) => {
                let before: Predicate = !self.flat_box(second, !target, located.span)?;
                self.diamond(first, before)
            }
            _ => self.flat_box(id, !target, located.span).map(|never| Property::Holds(!never)),
        })
    }

    /// Lifts a program that makes just one move, perhaps after a test.
    pub(super) fn steps(&mut self, id: ProgramId) -> Lifting<Steps> {
        if self.required.is_none() {
            return obstacle("a rule asks which moves are possible");
        }
        let expressions = &self.theory.expressions;
        if let Program::Sequence(first, second) = expressions[id].node
            && let Program::Test(test) = expressions[first].node
        {
            let (test, steps): (Predicate, Steps) = (self.formula(test)?, deep(|| self.steps(second))?);
            return Ok(Steps { within: self.predicates.all([test, steps.within]), ..steps });
        }
        let options: Vec<Case<Steps>> = deep(|| match expressions[id].node {
            Program::Step => Ok(Case::sole(Steps::all(&self.template))),
            Program::Abort => Ok(Vec::new()),
            Program::Choice(left, right) => {
                Ok([Case::sole(self.steps(left)?), Case::sole(self.steps(right)?)].concat())
            }
            Program::Any(ref binders, body) => self.instances(binders, &mut |this| this.steps(body)),
            Program::Action { .. } | Program::Delivery(..) => {
                let labels: Vec<Case<Label>> = self.labels_of(id)?;
                let takes: Vec<Predicate> = self.labelled(&labels, expressions[id].span)?;
                Ok(Case::sole(Steps { within: Predicate::TRUE, takes }))
            }
            _ => self.refuse(expressions[id].span, "is repeated, and is not just one move"),
        })?;
        let takes = (0..self.labels.len()).map(|command| {
            let each = options.iter().map(|Case { scope, value }| Case {
                scope: scope.clone(),
                value: self.predicates.all([value.within, value.takes[command]]),
            });
            let each: Vec<Case<Predicate>> = each.collect();
            self.some(each)
        });
        Ok(Steps { within: Predicate::TRUE, takes: takes.collect() })
    }
}

pub(super) fn always(steps: Steps, ending: Ending, then: Property) -> Property {
    Property::Always(Cycle { steps, ending }, Box::new(then))
}
