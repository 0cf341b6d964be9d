//! Tells which constant data is the same at every size, and which has the whole of the group that grows.

use anml_kernel::parametric::Predicate;
use anml_syntax::{Sources, Span};

use super::lifted::Obstacle;
use super::lifter::{Group, Lifter, Lifting};
use super::values::{Datum, Fixed, Scalar};
use crate::meter::Meter;
use crate::typed::declarations::{Definition, TypedTheory};
use crate::typed::expressions::DataId;
use crate::typed::value::AgentId;

const MAX_EXPANSION: u64 = 10_000_000;

pub(crate) struct Census<'a> {
    lifter: Lifter<'a>,
    /// The group itself.
    pub(crate) group: DataId,
    pub(crate) members: Vec<AgentId>,
    /// Its size, less the value of the parameter.
    pub(crate) surplus: i64,
}

impl<'a> Census<'a> {
    /// Succeeds only if the theory has the same agents at every size, but for the members of one group.
    pub(crate) fn of(
        theory: &'a TypedTheory,
        sources: &'a Sources,
        parameter: &'a str,
    ) -> Result<Self, Obstacle> {
        let mut lifter = Lifter::new(theory, sources, parameter, Meter::up_to(MAX_EXPANSION));
        lifter.find_group()?;
        let Group { agents, surplus, .. } =
            lifter.group.as_ref().expect("a theory without one is an obstacle");
        let (members, surplus): (Vec<AgentId>, i64) = (agents.clone(), *surplus);
        let mut whole: Option<DataId> = None;
        for definition in &theory.definitions {
            let Definition::Group { constant, members: data } = *definition else { continue };
            let listed = theory.symbols[constant].value.members();
            let is_in_use =
                |member: &Fixed| matches!(*member, Fixed::Agent(it) if theory.symbols[it].is_in_use);
            if listed.iter().any(is_in_use) && lifter.grows(data)? && listed.len() == members.len() {
                whole = whole.or(Some(data));
            }
        }
        let span = |group: DataId| theory.expressions[group].span;
        let group: DataId =
            whole.ok_or_else(|| Obstacle("a member of its group is declared apart".to_owned()))?;
        for agent in theory.symbols.agents_in_use().filter(|agent| !members.contains(agent)) {
            lifter.agent(agent, span(group))?;
        }
        Ok(Self { lifter, group, members, surplus })
    }

    /// Tells whether constant data has all the members, or none. Any other is an obstacle.
    pub(crate) fn grows(&mut self, data: DataId) -> Result<bool, Obstacle> {
        Ok(self.lifter.grows(data)?)
    }

    /// Says what is wrong with a piece of the text.
    pub(crate) fn blame(&self, span: Span, fault: &str) -> Obstacle {
        Obstacle(self.lifter.blame(span, fault))
    }
}

impl Lifter<'_> {
    fn grows(&mut self, data: DataId) -> Lifting<bool> {
        match self.datum(data)? {
            Datum::Set(set) if set.is_plain() => Ok(set.growing == Predicate::TRUE),
            one if matches!(one.as_scalar(), Some(Scalar::Fixed(_))) => Ok(false),
            _ => self.refuse(self.theory.expressions[data].span, "depends on the size of the group"),
        }
    }
}
