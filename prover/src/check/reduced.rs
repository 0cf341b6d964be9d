//! From the evidence about a sample to a reduced claim, and from the verdict on that to one on its original. A search and
//! a certificate both go this way.

use std::sync::Arc;

use anml_elaborate::parametric::Obstacle;
use anml_elaborate::sample::{Findings, Sample};
use anml_elaborate::{Claim, Resized, Sizes, Strength, Theory, read_reduced};

use crate::budget::{Budget, SearchResult};
use crate::verdict::{Implied, ProvedCrowd, Reduced, Report, Size, Verdict};

const SAMPLED: &str =
    "What the meanings imply was settled by a few members. In a small group, a refutation also shows why.";

/// What has been found for one of the two claims.
pub(crate) struct Gathered<'a> {
    sample: &'a Arc<Sample>,
    pub(super) findings: Findings<'a>,
    strength: Strength,
    implied: Vec<Implied>,
    pub(super) crowds: Vec<ProvedCrowd>,
}

impl<'a> Gathered<'a> {
    pub(crate) fn new(sample: &'a Arc<Sample>, strength: Strength) -> Self {
        Self {
            sample,
            findings: Findings::new(sample, strength),
            strength,
            implied: Vec::new(),
            crowds: Vec::new(),
        }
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

    pub(crate) fn add_crowd(&mut self, mut proved: ProvedCrowd, budget: &Budget) -> SearchResult<()> {
        let (crowd, evidence) = (proved.named.for_sample(self.sample), &mut proved.evidence);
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
        theory: &Theory,
        claim: &Claim,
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
        let Self { sample, findings, strength, implied, crowds } = self;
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
