//! Lifts the formulas that are about one state, or look a fixed number of moves ahead.

use anml_kernel::deep;
use anml_kernel::parametric::{Count, Predicate, Property, Threshold};
use anml_syntax::Span;

use super::lifter::{Halt, Lifter, Lifting, obstacle};
use super::stores::Picked;
use super::values::{Case, Scope};
use crate::typed::declarations::Closed;
use crate::typed::expressions::{AboutRuns, DataId, Formula, FormulaId, Junction, ProgramId, Standard};
use crate::typed::symbols::FamilyId;

impl Lifter<'_> {
    pub(super) fn formula(&mut self, id: FormulaId) -> Lifting<Predicate> {
        let located = &self.theory.expressions[id];
        let span: Span = located.span;
        self.spend(1, span)?;
        deep(|| match located.node {
            Formula::Truth(value) => Ok(Predicate::FALSE.negated_if(value)),
            Formula::Atom(family, ref arguments) => self.atom(family, arguments, span),
            Formula::Variable(ref variable) => {
                self.atom(self.family_of(variable)?, &variable.arguments, span)
            }
            Formula::Not(operand) => Ok(!self.formula(operand)?),
            Formula::Junction(Junction::One, ref operands) => {
                let each =
                    operands.iter().map(|&it| Ok(Case { scope: Scope::WHOLE, value: self.formula(it)? }));
                each.collect::<Lifting<_>>().and_then(|each| self.exactly_one(each, span))
            }
            Formula::Junction(junction, ref operands) => {
                let is_any: bool = junction == Junction::Any;
                Ok(self.conjunction(operands.iter().map(|&it| (it, is_any)))?.negated_if(is_any))
            }
            Formula::NoneOf(ref operands) => self.conjunction(operands.iter().map(|&it| (it, true))),
            Formula::Implies(premise, conclusion) => {
                Ok(!self.conjunction([(premise, false), (conclusion, true)])?)
            }
            Formula::Iff(left, right) => {
                let (left, right): (Predicate, Predicate) = (self.formula(left)?, self.formula(right)?);
                let ways: [Predicate; 2] =
                    [self.predicates.any([!left, right]), self.predicates.any([left, !right])];
                Ok(self.predicates.all(ways))
            }
            Formula::Quantified(junction, ref binders, body) => {
                let is_all: bool = junction == Junction::All;
                let each = self.instances(binders, &mut |this| Ok(this.formula(body)?.negated_if(is_all)))?;
                if junction == Junction::One {
                    self.exactly_one(each, span)
                } else {
                    Ok(self.some(each).negated_if(is_all))
                }
            }
            Formula::Compare(comparison, left, right) => self.comparison(comparison, [left, right], span),
            Formula::Box(program, body) => {
                self.formula(body).and_then(|body| self.flat_box(program, body, span))
            }
            Formula::Diamond(program, body) => {
                self.formula(body).and_then(|body| Ok(!self.flat_box(program, !body, span)?))
            }
            Formula::Halts(_) => self.temporal(span),
            Formula::Runs(about) => self.about_runs(about, span),
            _ => self.refuse(span, "is not about the states of the protocol"),
        })
    }

    pub(super) fn temporal<T>(&self, span: Span) -> Lifting<T> {
        Err(Halt::Temporal(self.blame(span, "looks ahead in a way that no proof for every size follows")))
    }

    /// Each operand has whether it is negated. One that is false excuses the others.
    fn conjunction(&mut self, operands: impl IntoIterator<Item = (FormulaId, bool)>) -> Lifting<Predicate> {
        let (mut each, mut fault): (Vec<Predicate>, Option<Halt>) = (Vec::new(), None);
        for (operand, is_negated) in operands {
            match self.formula(operand) {
                Ok(predicate) => each.push(predicate.negated_if(is_negated)),
                Err(halt @ Halt::OutOfRange(_)) => fault = fault.or(Some(halt)),
                Err(halt) => return Err(halt),
            }
        }
        fault.filter(|_| !each.contains(&Predicate::FALSE)).map_or_else(|| Ok(self.predicates.all(each)), Err)
    }

    fn exactly_one(&mut self, each: Vec<Case<Predicate>>, span: Span) -> Lifting<Predicate> {
        let (mut some, mut clashes): (Vec<Predicate>, Vec<Predicate>) = Default::default();
        for Case { scope, value } in each {
            let (holds, earlier) =
                (scope.some(&mut self.predicates, value), self.predicates.any(some.iter().copied()));
            self.spend(some.len(), span)?;
            clashes.push(self.predicates.all([holds, earlier]));
            some.push(holds);
            match scope.variables[..] {
                [] => {}
                [variable] => {
                    let body: Predicate = self.predicates.all([scope.condition, value]);
                    let body: Predicate = self.predicates.bind(variable, body);
                    let threshold: Threshold = Threshold::new(0, 2, 1).expect("2 is small");
                    clashes.push(self.predicates.at_least(Count { threshold, body }));
                }
                _ => return self.refuse(span, "counts pairs of members"),
            }
        }
        let both: [Predicate; 2] = [self.predicates.any(some), !self.predicates.any(clashes)];
        Ok(self.predicates.all(both))
    }

    /// `p(i)`; or `p`, which holds of someone; or `p(G)`, which holds of exactly those.
    pub(super) fn atom(&mut self, family: FamilyId, arguments: &[DataId], span: Span) -> Lifting<Predicate> {
        let picked: Picked = if arguments.is_empty() {
            Picked::Instance(self.cells(family, span)?)
        } else {
            self.picked(family, arguments, span)?
        };
        match picked {
            Picked::Instance(cells) => self.each_holds(cells, span).map(|each| self.some(each)),
            Picked::Group { inside, outside } => {
                let missing =
                    self.each_holds(inside, span)?.into_iter().map(|it| Case { value: !it.value, ..it });
                let wrong: Vec<Case<Predicate>> = missing.chain(self.each_holds(outside, span)?).collect();
                Ok(!self.some(wrong))
            }
        }
    }

    /// The formulas that a count counts.
    pub(super) fn counted(&mut self, id: FormulaId) -> Lifting<Vec<Case<Predicate>>> {
        let located = &self.theory.expressions[id];
        let cells = match located.node {
            Formula::Quantified(_, ref binders, body) => {
                return self.instances(binders, &mut |this| this.formula(body));
            }
            Formula::Atom(family, _) => self.cells(family, located.span)?,
            Formula::Variable(ref it) if it.arguments.is_empty() => {
                self.cells(self.family_of(it)?, located.span)?
            }
            _ => return self.refuse(located.span, "is counted in part"),
        };
        self.each_holds(cells, located.span)
    }

    pub(super) fn flat_box(&mut self, program: ProgramId, body: Predicate, span: Span) -> Lifting<Predicate> {
        match self.boxed(program, Property::Holds(body))? {
            Property::Holds(before) => Ok(before),
            _ => self.temporal(span),
        }
    }

    fn about_runs(&mut self, about: AboutRuns, span: Span) -> Lifting<Predicate> {
        match about {
            AboutRuns::Start => self.start(),
            AboutRuns::Stuck => self.stuck(),
            AboutRuns::InFlight(messages) => self.in_flight(messages),
            AboutRuns::Standard(standard) => match self.standard_property(standard)? {
                Property::Holds(predicate) => Ok(predicate),
                _ => self.temporal(span),
            },
            AboutRuns::Reachable(_)
            | AboutRuns::Next(_)
            | AboutRuns::Always(_)
            | AboutRuns::Eventually(_)
            | AboutRuns::Unless(..)
            | AboutRuns::Until(..)
            | AboutRuns::EveryRun(_)
            | AboutRuns::SomeRun(_) => self.temporal(span),
            AboutRuns::Feasible(_) | AboutRuns::Justified(_) => Self::about_meanings(),
            _ => self.refuse(span, "is more than a proof for every size follows"),
        }
    }

    pub(super) fn about_meanings<T>() -> Lifting<T> {
        obstacle("the claim is about what states mean")
    }

    /// The bits of the channels come last, and `start` asks only that nothing is in them.
    pub(super) fn start(&mut self) -> Lifting<Predicate> {
        let in_flight: Predicate = self.in_flight(None)?;
        let of_channels: usize = self.lanes.iter().flatten().map(|lane| lane.bits.len()).sum();
        let as_at_first: Predicate = self.are_as_at_first(0..self.template.first.len() - of_channels);
        Ok(self.predicates.all([as_at_first, !in_flight]))
    }

    pub(super) fn stuck(&mut self) -> Lifting<Predicate> {
        let Some(required) = &self.required else { return obstacle("a rule asks which moves are possible") };
        Ok(!self.template.offers(&mut self.predicates, required))
    }

    pub(super) fn closed(&mut self) -> Lifting<Predicate> {
        match (self.theory.closed, &self.theory.protocol) {
            (Closed::State(family), Some(protocol)) => self.atom(family, &[], protocol.span),
            (Closed::Defined(body), _) => self.with_bindings(Vec::new(), |this| this.formula(body)),
            _ => Ok(Predicate::FALSE),
        }
    }

    /// Returns the standard claim, if it is one that says what must hold where a run may end.
    pub(super) fn where_stuck(&mut self, standard: Standard) -> Lifting<Predicate> {
        let wanted: Predicate =
            if standard == Standard::AllReceived { !self.in_flight(None)? } else { self.closed()? };
        let stuck: Predicate = self.stuck()?;
        Ok(self.predicates.any([!stuck, wanted]))
    }
}
