//! Checks a claim about what states mean, in a large group or in all, by what holds of a few stand-ins.
//!
//! The elaborator makes two claims about the states alone. A proof of the stronger one proves the claim, and a refutation
//! of the weaker one refutes it.

use std::sync::Arc;

use anml_elaborate::parametric::Obstacle;
use anml_elaborate::sample::{Findings, Sample, SampleQuestion};
use anml_elaborate::{Claim, Resized, Sizes, Strength, Theory, read_reduced, read_sample};
use indexmap::IndexSet;

use super::sizes::check_at_sizes;
use crate::budget::{Budget, SearchResult};
use crate::protocol::SearchCache;
use crate::sampling::{self, Demand, Situation};
use crate::verdict::{
    AtSize, Implied, NamedCrowd, ProvedCrowd, Reduced, Report, Shown, Size, Unknown, Verdict,
};

/// So many crowds at most are sought to refute a claim.
const MAX_DENIALS: usize = 32;

const SAMPLED: &str =
    "What the meanings imply was settled by a few members. In a small group, a refutation also shows why.";

/// What has been found for one of the two claims.
pub(crate) struct Gathered<'a> {
    findings: Findings<'a>,
    strength: Strength,
    implied: Vec<Implied>,
    crowds: Vec<ProvedCrowd>,
}

impl<'a> Gathered<'a> {
    pub(crate) fn new(sample: &'a Sample, strength: Strength) -> Self {
        Self { findings: Findings::new(sample, strength), strength, implied: Vec::new(), crowds: Vec::new() }
    }

    pub(crate) fn add_proof(&mut self, mut implied: Implied, budget: &Budget) -> SearchResult<()> {
        let Implied { question, meanings, evidence, .. } = &mut implied;
        budget.explained(self.findings.add_proof(
            &mut evidence.terms,
            *question,
            meanings,
            &evidence.witness.proof,
            budget,
        ))?;
        self.implied.push(implied);
        Ok(())
    }

    pub(crate) fn add_crowd(
        &mut self,
        sample: &Sample,
        mut proved: ProvedCrowd,
        budget: &Budget,
    ) -> SearchResult<()> {
        let (crowd, evidence) = (proved.named.for_sample(sample), &mut proved.evidence);
        budget.explained(self.findings.add_crowd(
            &mut evidence.terms,
            &crowd,
            &evidence.witness.proof,
            budget,
        ))?;
        self.crowds.push(proved);
        Ok(())
    }

    /// Has `judge` decide the claim that the findings make, at some `sizes`. Its verdict is not yet one on `claim`.
    pub(crate) fn reduce(
        self,
        (theory, claim, sample): (&Theory, &Claim, &Arc<Sample>),
        sizes: &Sizes,
        judge: impl FnOnce(&Theory, &Claim) -> SearchResult<Report>,
    ) -> SearchResult<Result<Reduced, Obstacle>> {
        let Resized { theory, claim: reduced } =
            match read_reduced(theory, claim, &self.findings, sizes.least) {
                Ok(resized) => resized,
                Err(obstacle) => return Ok(Err(obstacle)),
            };
        let claim = Claim {
            statement: claim.statement.clone(),
            sizes: (sizes.most != Some(sizes.least)).then(|| sizes.clone()),
            ..reduced.expect("a reduced theory has its claim")
        };
        let report: Report = judge(&theory, &claim)?;
        let Self { findings, strength, implied, crowds } = self;
        let (sample, laws, sizes) = (Arc::clone(sample), findings.laws(), sizes.clone());
        Ok(Ok(Reduced { sample, strength, implied, crowds, laws, sizes, theory, claim, report }))
    }
}

/// Returns the verdict that a reduced claim gives its original, if any. A refutation of a range names its size.
pub(crate) fn verdict_of(reduced: &Reduced, is_range: bool) -> Option<Verdict> {
    match (reduced.report.verdict.clone(), reduced.strength) {
        (Verdict::Proved(proved, fairness), Strength::Stronger) => {
            Some(Verdict::Proved(proved, [reduced.laws.clone(), fairness].concat()))
        }
        (Verdict::Refuted(refuted, mut found), Strength::Weaker) => {
            let Sizes { parameter, least, .. } = reduced.sizes.clone();
            found.size = found.size.or(is_range.then_some(Size { parameter, value: least }));
            found.notes.push(SAMPLED.to_owned());
            Some(Verdict::Refuted(refuted, found))
        }
        _ => None,
    }
}

/// Returns the least size at which a reduced claim fails, if it does.
pub(super) fn failing_size(reduced: &Reduced) -> Option<i64> {
    let Verdict::Refuted(_, found) = &reduced.report.verdict else { return None };
    Some(found.size.as_ref().map_or(reduced.sizes.least, |size| size.value))
}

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
        let Verdict::Refuted(_, found) = &stronger.report.verdict else { return Ok(Ok(stronger)) };
        let (parameter, size): (&str, i64) =
            (self.sample.parameter(), failing_size(&stronger).unwrap_or_default());
        let failed: &Theory = match stronger.report.across.as_ref().and_then(|across| across.sizes.first()) {
            Some(AtSize { shown: Shown::InTheory(resized, _), .. }) => &resized.theory,
            _ => &stronger.theory,
        };
        let last: Situation =
            Situation::of(&self.sample, failed, found.run.as_ref().map_or(&[], |run| &run.last_states));
        let weaker: Gathered<'_> = self.weaker(&last, &stronger.implied)?;
        Ok(
            match self
                .reduce(weaker, &Sizes { parameter: parameter.to_owned(), least: size, most: Some(size) })?
            {
                Ok(Reduced { report: Report { verdict: Verdict::Proved(..), .. }, .. }) => Err(Obstacle(
                    format!("the meanings of a few members do not settle it at {parameter} = {size}"),
                )),
                other => other,
            },
        )
    }

    fn reduce(&self, gathered: Gathered<'_>, sizes: &Sizes) -> SearchResult<Result<Reduced, Obstacle>> {
        let judge = |theory: &Theory, claim: &Claim| {
            check_at_sizes(theory, claim, self.budget, &SearchCache::default())
        };
        match gathered.reduce((self.theory, self.claim, &self.sample), sizes, judge) {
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
        gathered.add_crowd(&self.sample, ProvedCrowd { named, evidence }, self.budget)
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
        Ok(gathered.findings.has_crowd())
    }
}
