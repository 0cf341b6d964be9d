//! Checks a claim about what states mean, in a large group or in all, by what holds of a few stand-ins.
//!
//! The elaborator makes two claims about the states alone. A proof of the stronger one proves the claim, and a refutation
//! of the weaker one refutes it.

use std::sync::Arc;

use anml_elaborate::parametric::Obstacle;
use anml_elaborate::sample::{Sample, SampleQuestion};
use anml_elaborate::{Claim, Sizes, Strength, Theory, read_sample};
use indexmap::IndexSet;

use super::reduced::{Gathered, failing_size};
use super::sizes::check_at_sizes;
use crate::budget::{Budget, SearchResult};
use crate::protocol::SearchCache;
use crate::sampling::{self, Demand, Situation};
use crate::verdict::{AtSize, Implied, NamedCrowd, ProvedCrowd, Reduced, Shown, Unknown, Verdict};

/// So many crowds at most are sought to refute a claim.
const MAX_DENIALS: usize = 32;

pub(super) struct Sampler<'a> {
    theory: &'a Theory,
    claim: &'a Claim,
    pub(super) sample: Arc<Sample>,
    budget: &'a Budget,
    cache: &'a SearchCache,
}

impl<'a> Sampler<'a> {
    /// `claim` is one that the theory states, or is checked for unasked.
    pub(super) fn new(
        theory: &'a Theory,
        claim: &'a Claim,
        parameter: &str,
        budget: &'a Budget,
        cache: &'a SearchCache,
    ) -> Result<Self, Obstacle> {
        Ok(Self {
            theory,
            claim,
            sample: read_sample(theory, Some(claim), parameter, 0)?.into(),
            budget,
            cache,
        })
    }

    /// Decides the stronger claim at `sizes`, which start no earlier than the sample.
    pub(super) fn stronger(&self, sizes: &Sizes) -> SearchResult<Result<Reduced, Obstacle>> {
        let situations: IndexSet<Situation> = self.situations()?;
        let mut stronger: Gathered<'_> =
            self.with_proofs(Strength::Stronger, &situations, |it| !it.is_clash)?;
        if self.claim.is_theorem {
            for named in self.crowds_of_coherence(&situations)? {
                self.add_crowd(&mut stronger, named)?;
            }
        }
        self.reduce(stronger, sizes)
    }

    /// Where the stronger claim has failed, decides the weaker one at that size. The claim holds at those below.
    pub(super) fn settle(&self, stronger: Reduced) -> SearchResult<Result<Reduced, Obstacle>> {
        let (Verdict::Refuted(_, found), Some(size)) = (&stronger.report.verdict, failing_size(&stronger))
        else {
            return Ok(Ok(stronger));
        };
        let failed: &Theory = match stronger.report.across.as_ref().and_then(|across| across.sizes.first()) {
            Some(AtSize { shown: Shown::InTheory(resized, _), .. }) => &resized.theory,
            _ => &stronger.theory,
        };
        let last: Situation =
            Situation::of(&self.sample, failed, found.run.as_ref().map_or(&[], |run| &run.last_states));
        let weaker: Gathered<'_> = self.weaker(&last, &stronger.implied)?;
        let sizes: Sizes = Sizes::only(self.sample.parameter(), size);
        Ok(self.reduce(weaker, &sizes)?.and_then(|weaker| match weaker.report.verdict {
            Verdict::Proved(..) => {
                Err(Obstacle(format!("the meanings of a few members do not settle it at {sizes}")))
            }
            _ => Ok(weaker),
        }))
    }

    fn reduce(&self, gathered: Gathered<'_>, sizes: &Sizes) -> SearchResult<Result<Reduced, Obstacle>> {
        let judge = |theory: &Theory, claim: &Claim| {
            check_at_sizes(theory, claim, self.budget, &SearchCache::default())
        };
        match gathered.reduce(self.theory, self.claim, sizes, judge) {
            // The script was written for the claim as it stands, and may be right there.
            Err(Unknown::Script(failure)) => {
                Ok(Err(Obstacle(format!("its script fails on the states alone: {}", failure.message))))
            }
            Err(Unknown::Unreadable(error)) => Ok(Err(Obstacle(error))),
            other => other,
        }
    }

    /// One more member shows what needs a majority, or a bystander.
    fn situations(&self) -> SearchResult<IndexSet<Situation>> {
        let mut all: IndexSet<Situation> =
            sampling::situations(&self.sample, &self.sample.theory, self.budget)?;
        if let Ok(wider) =
            read_sample(self.theory, None, self.sample.parameter(), self.sample.roster.stand_ins.len() + 1)
        {
            all.extend(sampling::situations(&self.sample, &wider.theory, self.budget)?);
        }
        Ok(all)
    }

    fn with_proofs(
        &self,
        strength: Strength,
        situations: &IndexSet<Situation>,
        wanted: fn(&SampleQuestion) -> bool,
    ) -> SearchResult<Gathered<'_>> {
        let mut gathered = Gathered::new(&self.sample, strength);
        for implied in sampling::implications(&self.sample, situations, wanted, self.budget)? {
            gathered.add_proof(implied, self.budget)?;
        }
        Ok(gathered)
    }

    /// They are the same for all the claims of a theory. There are none unless each demand is met.
    fn crowds_of_coherence(&self, situations: &IndexSet<Situation>) -> SearchResult<Vec<NamedCrowd>> {
        self.cache.crowds(self.sample.parameter(), || {
            let find =
                |demand: &Demand| sampling::find_crowd(self.theory, None, &self.sample, demand, self.budget);
            let each: Option<Vec<NamedCrowd>> =
                sampling::demands_of_coherence(situations).iter().map(find).collect::<SearchResult<_>>()?;
            Ok(each.unwrap_or_default())
        })
    }

    fn add_crowd(&self, gathered: &mut Gathered<'_>, mut named: NamedCrowd) -> SearchResult<()> {
        let Some(evidence) = sampling::obligation_proof(&self.sample, &mut named, self.budget)? else {
            return Ok(());
        };
        gathered.add_crowd(ProvedCrowd { named, evidence }, self.budget)
    }

    /// Denies what it can in the `last` situation of a run, where the stronger claim fails.
    fn weaker(&self, last: &Situation, implied: &[Implied]) -> SearchResult<Gathered<'_>> {
        let mut situations: IndexSet<Situation> = self.situations()?;
        situations.insert(last.clone());
        let mut weaker: Gathered<'_> = self.with_proofs(Strength::Weaker, &situations, |it| it.is_clash)?;
        for demand in sampling::demands_of_denials(&self.sample, last, implied) {
            if weaker.crowds.len() < MAX_DENIALS
                && !demand.is_met(&weaker.findings)
                && let Some(named) =
                    sampling::find_crowd(self.theory, Some(self.claim), &self.sample, &demand, self.budget)?
            {
                self.add_crowd(&mut weaker, named)?;
            }
        }
        Ok(weaker)
    }

    /// Tells whether the kernel admits a crowd, which is a model of the laws at every size from the sample's on.
    pub(super) fn has_model(&self) -> SearchResult<bool> {
        let mut gathered = Gathered::new(&self.sample, Strength::Stronger);
        if let Some(named) =
            sampling::find_crowd(self.theory, None, &self.sample, &Demand::default(), self.budget)?
        {
            self.add_crowd(&mut gathered, named)?;
        }
        Ok(!gathered.crowds.is_empty())
    }
}
