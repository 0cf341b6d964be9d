//! The errors that only a run can show: a value out of range, two values at once, and a term with no value.

use std::sync::Arc;

use anml_kernel::{Formula, Program, Terms};

use crate::number::Number;
use crate::variables::Assignment;

/// It is an error for a run to reach a state where `condition` holds. No move is possible where it would err.
#[derive(Clone, Debug)]
pub struct Hazard {
    pub condition: Formula,
    pub problem: Problem,
    /// The text to blame, in quotes, with its place.
    pub source: Arc<str>,
    pub moment: Moment,
}

#[derive(Clone, Debug)]
pub enum Problem {
    /// The variable at this position would get this value.
    OutOfRange(usize, Number),
    Conflict(usize, [Number; 2]),
    /// This says what is wrong with a term.
    Undefined(Arc<str>),
}

/// When the error comes about, given a state where its condition holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Now,
    /// In a step with this action.
    Step(Program),
    /// In an `on start` command.
    Start,
}

impl Hazard {
    /// The hazard that two assignments to one variable differ.
    pub(crate) fn of_conflict(terms: &mut Terms, [one, other]: [&Assignment; 2], source: &Arc<str>) -> Self {
        Self {
            condition: !one.value.equals(terms, &other.value),
            problem: Problem::Conflict(one.variable, [one.value.clone(), other.value.clone()]),
            source: Arc::clone(source),
            moment: Moment::Now,
        }
    }

    /// The same hazard at another moment, where `guard` holds too, unless that is plainly nowhere.
    pub(crate) fn within(&self, terms: &mut Terms, guard: Formula, moment: Moment) -> Option<Self> {
        let condition: Formula = terms.all([guard, self.condition]);
        (condition != Formula::FALSE).then(|| Self { condition, moment, ..self.clone() })
    }

    pub(crate) fn map(&self, mut change: impl FnMut(Formula) -> Formula) -> Self {
        let problem: Problem = match &self.problem {
            Problem::OutOfRange(variable, value) => Problem::OutOfRange(*variable, value.map(&mut change)),
            Problem::Conflict(variable, values) => {
                Problem::Conflict(*variable, values.each_ref().map(|value| value.map(&mut change)))
            }
            other => other.clone(),
        };
        Self { condition: change(self.condition), problem, ..self.clone() }
    }
}

/// Says that none of the hazards is met.
pub fn safety(terms: &mut Terms, hazards: &[Hazard]) -> Formula {
    terms.all(hazards.iter().map(|hazard| !hazard.condition))
}
