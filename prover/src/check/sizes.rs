//! Checks a claim at all the sizes that it is about.

use anml_elaborate::{Claim, Theory};

use super::claim::check_at_size;
use crate::budget::{Budget, Limits};
use crate::protocol::SearchCache;
use crate::verdict::{Checked, Report, Unknown, Verdict};

pub fn check(theory: &Theory, claim: &Claim, limits: Limits) -> Report {
    check_with_cache(theory, claim, limits, &SearchCache::default())
}

/// Checks one of several claims of a theory, which share the `cache`.
pub fn check_with_cache(theory: &Theory, claim: &Claim, limits: Limits, cache: &SearchCache) -> Report {
    let budget = Budget::start(limits);
    let checked = match claim.sizes {
        Some(_) => Err(Unknown::Incomplete("a proof is for one size at a time")),
        None => check_at_size(theory, claim, &budget, cache),
    };
    let report = |verdict: Verdict| Report::bare(verdict, claim.warnings.clone(), budget.elapsed());
    match checked {
        Ok(Checked { verdict, warnings, counts_on, evidence }) => Report {
            warnings: [claim.warnings.clone(), warnings].concat(),
            counts_on,
            evidence: Some(evidence),
            ..report(verdict)
        },
        Err(unknown) => report(Verdict::Unknown(unknown)),
    }
}
