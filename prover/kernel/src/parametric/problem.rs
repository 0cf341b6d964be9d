//! Judges a property of a template: for every size by an argument, or for one size by its states.

use std::collections::BTreeSet;

use super::evaluate::Instance;
use super::inference::{Inference, refute};
use super::orbits::holds_in_orbits;
use super::outline::{Ending, Outline, Plan, Property};
use super::predicates::{Predicate, Predicates};
use super::tail::{Cut, Tail};
use super::template::Template;
use crate::rejection::{Interrupt, Rejection};
use crate::terms::Formula;
use crate::verdict::Proved;

/// The goal is to hold in every reachable state of the template, whichever members it names.
#[derive(Clone, Debug)]
pub struct Problem {
    pub template: Template,
    pub goal: Property,
}

#[derive(Clone, Debug, Default)]
pub struct Argument {
    /// There is one for each `Reaches` of the goal.
    pub plans: Vec<Plan>,
    /// There is one for each location of the outline.
    pub reasons: Vec<Reason>,
}

#[derive(Clone, Debug, Default)]
pub struct Reason {
    /// These hold in all the states of the location. So do those of the first location.
    pub invariants: Vec<Predicate>,
    /// If its cycle must end, these leave no move for a run that stays in it.
    pub cuts: Vec<Cut>,
}

/// A template has no formula of its own, and cites no law.
fn proved() -> Proved {
    Proved { goal: Formula::TRUE, origin: None, laws: BTreeSet::new() }
}

impl Problem {
    /// The `plans` are for the first so many `Reaches` of the goal.
    pub fn outline(&self, predicates: &mut Predicates, plans: &[Plan]) -> Result<Outline, Rejection> {
        Outline::new(predicates, &self.template, &self.goal, plans)
    }

    /// Lists what must hold in no state for an argument to be right, apart from what plainly never does.
    pub fn duties(
        &self,
        predicates: &mut Predicates,
        argument: &Argument,
    ) -> Result<Vec<Predicate>, Rejection> {
        let Outline { locations, edges } = self.outline(predicates, &argument.plans)?;
        if argument.reasons.len() != locations.len() || locations.iter().any(|it| it.target.is_some()) {
            return Err(Rejection::Malformed("the argument does not fit the claim"));
        }
        let own: Vec<Predicate> =
            argument.reasons.iter().map(|reason| predicates.all(reason.invariants.iter().copied())).collect();
        if own
            .iter()
            .map(|&it| predicates.extent(it))
            .any(|it| [it.parameters, it.places, it.bound] != [0; 3])
        {
            return Err(Rejection::Malformed(
                "an invariant is about more than the state and the named members",
            ));
        }
        let mut duties: Vec<Predicate> = vec![!self.template.at_first(predicates, own[0])];
        let mut exclude = |predicates: &mut Predicates, location: usize, failure: Predicate| {
            duties.push(predicates.all([own[0], own[location], failure]));
        };
        for edge in edges {
            let command = edge.command.map(|at| &self.template.commands[at]);
            let arrives: Predicate = command.map_or(own[edge.to], |it| it.before(predicates, own[edge.to]));
            let strays: Predicate = predicates.all([edge.condition, !arrives]);
            exclude(predicates, edge.from, strays);
        }
        for (at, (location, reason)) in locations.into_iter().zip(&argument.reasons).enumerate() {
            let mut failures: Vec<Predicate> = location.failures;
            if let Some(cycle) = location.cycle.filter(|cycle| cycle.ending != Ending::Unasked) {
                let mut tail = Tail::new(predicates, &self.template, &cycle);
                for &cut in &reason.cuts {
                    failures.extend(tail.cut(predicates, cut)?);
                }
                failures.extend(tail.moves());
            }
            failures.into_iter().for_each(|failure| exclude(predicates, at, failure));
        }
        duties.retain(|&duty| duty != Predicate::FALSE);
        Ok(duties)
    }

    /// Proves the goal for every group of at least `least`, from an argument and a refutation of each of its duties.
    pub fn prove(
        &self,
        predicates: &mut Predicates,
        least: u32,
        argument: &Argument,
        refutations: &[Vec<Inference>],
        interrupt: &dyn Interrupt,
    ) -> Result<Proved, Rejection> {
        let duties: Vec<Predicate> = self.duties(predicates, argument)?;
        if least == 0 || duties.len() != refutations.len() {
            return Err(Rejection::Malformed("each duty needs a refutation, and a group needs a member"));
        }
        let mut pairs = duties.into_iter().zip(refutations);
        pairs
            .try_for_each(|(duty, proof)| refute(predicates, least, duty, proof, interrupt))
            .map(|()| proved())
    }

    /// Proves the goal for a group of one size, from its states. It gives nothing if the goal fails, or holds only by
    /// fairness.
    pub fn prove_at(
        &self,
        predicates: &mut Predicates,
        size: u32,
        interrupt: &dyn Interrupt,
    ) -> Result<Option<Proved>, Rejection> {
        let outline: Outline = self.outline(predicates, &[])?;
        let instance =
            Instance::new(predicates, size).ok_or(Rejection::Malformed("the group is empty or too large"))?;
        Ok(holds_in_orbits(predicates, &instance, &self.template, &outline, interrupt)?.then(proved))
    }
}
