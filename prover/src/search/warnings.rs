//! Decides which of a claim's cautions become warnings.

use std::time::Duration;

use anml_elaborate::{Caution, Warning};
use anml_kernel::Formula;

use crate::budget::{Budget, SearchResult};
use crate::verdict::Verdict;

/// The least time that the warnings get, however quick the verdict was.
const CAUTION_TIME: Duration = Duration::from_secs(1);

pub(crate) fn warnings(
    cautions: &[Caution],
    verdict: &Verdict,
    budget: &Budget,
    mut is_possible: impl FnMut(Formula) -> SearchResult<bool>,
) -> Vec<Warning> {
    let mut warnings: Vec<Warning> = Vec::new();
    budget.extra(CAUTION_TIME, || {
        // For each caution so far: it has warned, or one that it lies within has.
        let mut is_explained: Vec<bool> = Vec::new();
        for caution in cautions {
            let is_covered = caution.within.is_some_and(|outer| is_explained[outer]);
            let warns: bool = (caution.warns_if_possible || matches!(verdict, Verdict::Proved(..)))
                && !is_covered
                && !warnings.contains(&caution.warning)
                && is_possible(caution.formula)? == caution.warns_if_possible;
            warnings.extend(warns.then(|| caution.warning.clone()));
            is_explained.push(warns || is_covered);
        }
        Ok(())
    });
    warnings
}
