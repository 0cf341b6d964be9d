//! Looks for a proof for every size, and takes it to the kernel.

use std::rc::Rc;

use anml_elaborate::parametric::Lifted;
use anml_kernel::Proved;
use anml_kernel::parametric::{Argument, Inference, Instance, Outline, Plan, Predicates, Valuation};

use super::features::{Tier, Vocabulary};
use super::induction::{Induction, Setback};
use super::plans::Planner;
use super::ranking::MAX_SIZE;
use super::refuter::refute;
use super::samples::{Failing, Sample, Sampler};
use super::views::Views;
use crate::budget::{Budget, SearchResult, Work};
use crate::verdict::Induced;

/// The samples get so many rounds before the first guess.
const FIRST_ROUNDS: usize = 120;
/// The proof is first tried when the argument stands at so many sizes, and no longer after so many.
const FIRST_SIZES: usize = 3;
const MAX_SIZES: usize = 7;
const WORK_FOR_READING: Work = 10_000_000;

pub enum Attempt {
    Proved(Proved, Box<Induced>),
    /// A run may need more slots than the channels have.
    Overflows,
    /// The goal fails in a group of this size.
    Fails(u32),
    /// The search has nothing left to try.
    Exhausted(&'static str),
}

const NO_INVARIANT: &str = "no invariant was found that shows it for every size";

/// If the proof `is_for_reading`, it is made as short as the search can.
pub fn prove(lifted: &Lifted, least: u32, is_for_reading: bool, budget: &Budget) -> SearchResult<Attempt> {
    let mut predicates: Predicates = lifted.predicates.clone();
    let mut reason: &str = NO_INVARIANT;
    for tier in [Tier::Some, Tier::Several, Tier::Compound] {
        match (Search { lifted, least, tier, is_for_reading, budget }).run(&mut predicates)? {
            Attempt::Exhausted(why) => reason = why,
            other => return Ok(other),
        }
    }
    Ok(Attempt::Exhausted(reason))
}

/// Proves the same again, with as few invariants and ranks as the search can.
pub fn for_reading(found: &Induced, budget: &Budget) -> SearchResult<Induced> {
    Ok(match budget.turn(WORK_FOR_READING, || prove(&found.lifted, found.least, true, budget))? {
        Some(Attempt::Proved(_, shorter)) => *shorter,
        _ => found.clone(),
    })
}

struct Search<'a> {
    lifted: &'a Lifted,
    least: u32,
    tier: Tier,
    is_for_reading: bool,
    budget: &'a Budget,
}

impl Search<'_> {
    fn run(&self, predicates: &mut Predicates) -> SearchResult<Attempt> {
        let (problem, budget) = (&self.lifted.problem, self.budget);
        let mut plans: Vec<Plan> = Vec::new();
        loop {
            let outline: Outline = budget.explained(problem.outline(predicates, &plans))?;
            let mut sampler: Sampler<'_> = self.sampler(predicates, &outline)?;
            if let Some(failing) = sampler.failing.take() {
                return Ok(self.after(Setback::Failing(failing), plans.is_empty()));
            }
            let Some(open) = outline.locations.iter().position(|location| location.target.is_some()) else {
                return self.induce(
                    Induction::new(predicates, sampler, &self.lifted.hints, self.is_for_reading, budget),
                    plans,
                );
            };
            let (template, location, collection) =
                (&problem.template, &outline.locations[open], &mut sampler.locations[open]);
            match (Planner { predicates, template, location, collection, budget }).plan()? {
                Some(plan) => plans.push(plan),
                None => return Ok(Attempt::Exhausted("no way was found that gets there at every size")),
            }
        }
    }

    fn instances(&self, predicates: &Predicates, sizes: impl Iterator<Item = u32>) -> Vec<Instance> {
        sizes.filter(|&size| size <= MAX_SIZE).filter_map(|size| Instance::new(predicates, size)).collect()
    }

    /// Any size serves as a sample or a counterexample, but in a small group a claim about large ones may fail.
    fn smallest(&self) -> u32 {
        self.least.min(MAX_SIZE - 1)
    }

    fn sampler<'s>(&'s self, predicates: &mut Predicates, outline: &'s Outline) -> SearchResult<Sampler<'s>> {
        let (template, vocabulary) =
            (&self.lifted.problem.template, Vocabulary::new(predicates, self.lifted, outline));
        let views = outline
            .locations
            .iter()
            .map(|it| Views::new(vocabulary.features(predicates, &it.named, self.tier)));
        let views: Vec<Views> = views.collect();
        let mut sampler = Sampler::new(predicates, template, outline, views);
        for instance in
            self.instances(predicates, [0, 1, 2, 3, 5].into_iter().map(|more| self.smallest() + more))
        {
            let (state, instance) = (instance.first(template), Rc::new(instance));
            let first = Sample { instance, state, valuation: Valuation::default(), is_real: true };
            sampler.add(predicates, 0, first, true, self.budget);
        }
        sampler.explore(predicates, FIRST_ROUNDS, self.budget).map(|()| sampler)
    }

    fn induce(&self, mut induction: Induction<'_>, plans: Vec<Plan>) -> SearchResult<Attempt> {
        let (problem, budget) = (&self.lifted.problem, self.budget);
        let instances: Vec<Instance> =
            self.instances(induction.predicates, (self.smallest()..).take(MAX_SIZES));
        let first: usize = FIRST_SIZES.min(instances.len());
        'sizes: for (count, instance) in (1..).zip(instances) {
            induction.add_size(instance);
            if count < first {
                continue;
            }
            let needed = match induction.settle()? {
                Ok(needed) if self.is_for_reading => induction.fewest(needed)?,
                Ok(needed) => needed,
                Err(setback) => return Ok(self.after(setback, plans.is_empty())),
            };
            let ((reasons, measures), cases) = (induction.reasons(&needed), induction.cases(&needed));
            let (argument, predicates) =
                (Argument { plans: plans.clone(), reasons }, &mut *induction.predicates);
            let mut refutations: Vec<Vec<Inference>> = Vec::new();
            for duty in budget.explained(problem.duties(predicates, &argument))? {
                let Some(refutation) = refute(predicates, self.least, duty, &cases, budget)? else {
                    continue 'sizes;
                };
                refutations.push(refutation);
            }
            let proved: Proved =
                budget.explained(problem.prove(predicates, self.least, &argument, &refutations, budget))?;
            let lifted = Lifted { predicates: predicates.clone(), ..self.lifted.clone() };
            return Ok(Attempt::Proved(
                proved,
                Box::new(Induced { lifted, least: self.least, argument, refutations, measures }),
            ));
        }
        Ok(Attempt::Exhausted("its invariants hold in small groups, and could not be shown for larger ones"))
    }

    /// With a plan, a failure may be the plan's.
    fn after(&self, setback: Setback, has_no_plan: bool) -> Attempt {
        match setback {
            Setback::Failing(Failing { failure, sample })
                if failure == self.lifted.overflow && (sample.is_real || self.tier == Tier::Compound) =>
            {
                Attempt::Overflows
            }
            Setback::Failing(Failing { sample, .. }) if sample.is_real && has_no_plan => {
                Attempt::Fails(sample.instance.size())
            }
            Setback::Failing(_) => Attempt::Exhausted(NO_INVARIANT),
            Setback::Unranked => Attempt::Exhausted("no ranking was found that shows it for every size"),
        }
    }
}
