//! Lifts a claim to a property that implies it.
//!
//! A part that is about a run is asked of every fair run from where it stands. That is what the claim says wherever
//! just one such part stands beside predicates, or under a conjunction, a box or `always`.

use anml_kernel::deep;
use anml_kernel::parametric::{Ending, Member, Predicate, Predicates, Property, Steps};
use anml_syntax::Span;
use indexmap::IndexSet;

use super::lifter::{Halt, Lifter, Lifting};
use super::programs::always;
use super::rules::has_moves;
use super::values::Scope;
use crate::typed::declarations::{ProtocolPart, RuleKind};
use crate::typed::expressions::{AboutRuns, Formula, FormulaId, Junction, Standard};

const NOTHING_MORE: Property = Property::Holds(Predicate::TRUE);

/// Numbers the named members of a goal from 0, in the order in which they first occur. A certificate cites them so.
pub(super) fn renumbered(predicates: &mut Predicates, goal: &Property) -> Property {
    let mut named: IndexSet<Member> = IndexSet::new();
    mapped(goal, &mut |predicate| {
        named.extend(predicates.members(predicate).into_iter().filter(|it| matches!(it, Member::Named(_))));
        predicates.substitute(predicate, &|member| {
            named.get_index_of(&member).map_or(member, |at| Member::Named(at as u32))
        })
    })
}

fn mapped(property: &Property, change: &mut dyn FnMut(Predicate) -> Predicate) -> Property {
    let mut of_steps = |steps: &Steps| Steps {
        within: change(steps.within),
        takes: steps.takes.iter().map(|&it| change(it)).collect(),
    };
    match property {
        Property::After(steps, then) => {
            Property::After(of_steps(steps), deep(|| mapped(then, change)).into())
        }
        Property::Always(cycle, then) => {
            always(of_steps(&cycle.steps), cycle.ending, deep(|| mapped(then, change)))
        }
        Property::Reaches(steps, target) => Property::Reaches(of_steps(steps), change(*target)),
        Property::Holds(predicate) => Property::Holds(change(*predicate)),
        Property::All(parts) => {
            Property::All(parts.iter().map(|part| deep(|| mapped(part, change))).collect())
        }
        Property::If(condition, then) => {
            Property::If(change(*condition), deep(|| mapped(then, change)).into())
        }
    }
}

impl Lifter<'_> {
    /// Lifts a formula, or if it is not `positive` its negation.
    pub(super) fn property(&mut self, id: FormulaId, positive: bool) -> Lifting<Property> {
        match self.formula(id) {
            Err(Halt::Temporal(_)) => deep(|| self.temporal_property(id, positive)),
            predicate => Ok(Property::Holds(predicate?.negated_if(!positive))),
        }
    }

    fn temporal_property(&mut self, id: FormulaId, positive: bool) -> Lifting<Property> {
        let located = &self.theory.expressions[id];
        let signed = |operands: &[FormulaId], positive: bool| {
            Vec::from_iter(operands.iter().map(|&it| (it, positive)))
        };
        match (&located.node, positive) {
            (&Formula::Not(operand), _) => self.property(operand, !positive),
            (Formula::Junction(Junction::All, operands), true)
            | (Formula::Junction(Junction::Any, operands), false) => {
                self.each_of(&signed(operands, positive))
            }
            (Formula::Junction(Junction::Any, operands), true)
            | (Formula::Junction(Junction::All, operands), false) => {
                self.one_or_another(&signed(operands, positive), located.span)
            }
            (Formula::NoneOf(operands), true) => self.each_of(&signed(operands, false)),
            (&Formula::Implies(premise, conclusion), true) => {
                self.one_or_another(&[(premise, false), (conclusion, true)], located.span)
            }
            (&Formula::Implies(premise, conclusion), false) => {
                self.each_of(&[(premise, true), (conclusion, false)])
            }
            (&Formula::Quantified(Junction::All, ref binders, body), true)
            | (&Formula::Quantified(Junction::Any, ref binders, body), false) => self
                .instances(binders, &mut |this| this.property(body, positive))
                .map(|each| self.throughout_each(each)),
            (&Formula::Box(program, body), true) | (&Formula::Diamond(program, body), false) => {
                self.property(body, positive).and_then(|then| self.boxed(program, then))
            }
            (&Formula::Diamond(program, body), true) | (&Formula::Box(program, body), false) => {
                self.formula(body).and_then(|target| self.diamond(program, target.negated_if(!positive)))
            }
            (&Formula::Halts(program), true) => {
                Ok(always(self.steps(program)?, Ending::Always, NOTHING_MORE))
            }
            (&Formula::Runs(about), _) => self.property_of_runs(about, positive, located.span),
            _ => self.temporal(located.span),
        }
    }

    /// Each operand has whether it is positive.
    fn each_of(&mut self, operands: &[(FormulaId, bool)]) -> Lifting<Property> {
        let each: Vec<Property> =
            operands.iter().map(|&(id, positive)| self.property(id, positive)).collect::<Lifting<_>>()?;
        Ok(self.all_of(each))
    }

    fn one_or_another(&mut self, operands: &[(FormulaId, bool)], span: Span) -> Lifting<Property> {
        let (mut denied, mut later): (Vec<Predicate>, Option<Property>) = (Vec::new(), None);
        for &(id, positive) in operands {
            match self.property(id, positive)? {
                Property::Holds(Predicate::TRUE) => return Ok(NOTHING_MORE),
                Property::Holds(predicate) => denied.push(!predicate),
                _ if later.is_some() => return self.temporal(span),
                other => later = Some(other),
            }
        }
        let otherwise = Scope::of(self.predicates.all(denied));
        Ok(self.throughout(&otherwise, later.unwrap_or(Property::Holds(Predicate::FALSE))))
    }

    fn property_of_runs(&mut self, about: AboutRuns, positive: bool, span: Span) -> Lifting<Property> {
        let any_step: Steps = Steps::all(&self.template);
        match (about, positive) {
            (AboutRuns::Standard(standard), true) => self.standard_property(standard),
            (AboutRuns::Reachable(target), true) => {
                let first: Predicate = self.are_as_at_first(0..self.template.first.len());
                Ok(Property::If(first, Box::new(Property::Reaches(any_step, self.formula(target)?))))
            }
            (AboutRuns::EveryRun(body), true) | (AboutRuns::SomeRun(body), false) => {
                self.property(body, positive)
            }
            (AboutRuns::Always(body), true) | (AboutRuns::Eventually(body), false) => {
                Ok(always(any_step, Ending::Unasked, self.property(body, positive)?))
            }
            (AboutRuns::Eventually(goal), true) | (AboutRuns::Always(goal), false) => self
                .formula(goal)
                .and_then(|goal| self.until(Predicate::TRUE, goal.negated_if(!positive), Ending::Fairly)),
            (AboutRuns::Until(kept, goal) | AboutRuns::Unless(kept, goal), true) => {
                let ending: Ending =
                    if matches!(about, AboutRuns::Until(..)) { Ending::Fairly } else { Ending::Unasked };
                let (kept, goal): (Predicate, Predicate) = (self.formula(kept)?, self.formula(goal)?);
                self.until(kept, goal, ending)
            }
            // A run that has ended idles.
            (AboutRuns::Next(body), _) => {
                let (then, stuck): (Property, Predicate) = (self.property(body, positive)?, self.stuck()?);
                let both: [Property; 2] =
                    [self.after(any_step, then.clone()), self.throughout(&Scope::of(stuck), then)];
                // It is no predicate, since its negation is not the same of the negated body.
                Ok(Property::All(both.into()))
            }
            _ => self.temporal(span),
        }
    }

    /// Says that `kept` holds until `goal` does. Unless the ending is unasked, that time comes.
    fn until(&mut self, kept: Predicate, goal: Predicate, ending: Ending) -> Lifting<Property> {
        let may_end: Predicate = if ending == Ending::Unasked { Predicate::FALSE } else { self.may_end()? };
        let is_waiting: Predicate = self.predicates.all([kept, !may_end]);
        let then = Property::Holds(self.predicates.any([goal, is_waiting]));
        Ok(always(Steps { within: !goal, ..Steps::all(&self.template) }, ending, then))
    }

    pub(super) fn standard_property(&mut self, standard: Standard) -> Lifting<Property> {
        let any_step: Steps = Steps::all(&self.template);
        Ok(match standard {
            Standard::WellDefined => {
                let conditions: Vec<(FormulaId, bool)> =
                    self.conditions().into_iter().map(|it| (it, true)).collect();
                self.with_bindings(Vec::new(), |this| this.each_of(&conditions))?
            }
            Standard::DeadlockFree | Standard::AllReceived => Property::Holds(self.where_stuck(standard)?),
            Standard::CanClose => Property::Reaches(any_step, self.closed()?),
            Standard::Terminates => Property::All(vec![
                always(any_step, Ending::Fairly, NOTHING_MORE),
                Property::Holds(self.where_stuck(Standard::DeadlockFree)?),
            ]),
            Standard::Coherent => return Self::about_meanings(),
        })
    }

    /// Lists the invariants, and the rules that are no moves.
    pub(super) fn conditions(&self) -> Vec<FormulaId> {
        let theory = self.theory;
        let condition = |part: &ProtocolPart| match part {
            ProtocolPart::Rule(rule) => match rule.kind {
                RuleKind::Invariant(body) => Some(body),
                RuleKind::Rule(body) => (!has_moves(&theory.expressions, body)).then_some(body),
                RuleKind::Reply(_) => None,
            },
            _ => None,
        };
        theory.protocol.iter().flat_map(|protocol| &protocol.parts).filter_map(condition).collect()
    }
}
