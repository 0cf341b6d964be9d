//! Checks a claim at the sizes that it is about. One large size may be reached by a proof for all.

use anml_elaborate::{Claim, Goal, Param, Resized, Theory, read_at_size};

use super::claim::check_at_size;
use super::general::{General, Proof};
use super::range::Range;
use crate::budget::{Budget, SearchResult, Work};
use crate::protocol::SearchCache;
use crate::verdict::{Across, AtSize, Checked, Report, Shown, Verdict};

/// A group of this size is small. It shows whom a claim counts on, and whether its script is right.
const SMALL: i64 = 3;
/// From this size on, most proofs for every size take less work than one for the size itself, and so get a head start.
const LARGE: i64 = 40;
const HEAD_START: Work = 400_000;
/// The theory's own size gets this work, and then it takes turns with a proof for every size.
const FIRST_TURN: Work = 1_000_000;
const GROWTH: Work = 8;
/// If there is no such proof, the states are listed up to the order of the members, for so long.
const WORK_OF_ORBITS: Work = 4_000_000;

/// It reads no sample, so a claim about meanings is checked one size at a time.
pub(super) fn check_at_sizes(
    theory: &Theory,
    claim: &Claim,
    budget: &Budget,
    cache: &SearchCache,
) -> SearchResult<Report> {
    match &claim.sizes {
        Some(sizes) => Range::new(theory, claim, sizes, budget).check(),
        None => check_own_size(theory, claim, budget, cache),
    }
}

fn check_own_size(
    theory: &Theory,
    claim: &Claim,
    budget: &Budget,
    cache: &SearchCache,
) -> SearchResult<Report> {
    let in_theory = || {
        let Checked { verdict, warnings, counts_on, evidence } = check_at_size(theory, claim, budget, cache)?;
        Ok(Report {
            counts_on,
            evidence: Some(evidence),
            ..Report::bare(verdict, warnings, budget.elapsed())
        })
    };
    let mut large: Vec<&Param> = theory.parameters.iter().filter(|param| param.value > SMALL).collect();
    if large.is_empty() || !matches!(claim.goal, Goal::Reachable(_)) {
        return in_theory();
    }
    large.sort_by_key(|param| std::cmp::Reverse(param.value));
    let lifted = |&param: &&Param| {
        General::new(theory, claim, &param.name, [1, param.value])
            .ok()
            .map(|general| (param.clone(), general))
    };
    let Some((param, mut general)) = large.iter().find_map(lifted) else { return in_theory() };
    let for_every_size = |general: &mut General<'_>, work: Work| -> SearchResult<Option<Report>> {
        let proof: Option<Proof> = budget.turn(work, || general.prove(budget))?.flatten();
        let Some(proof) = proof else { return Ok(None) };
        let report: Option<Report> = by_proof(theory, claim, general, proof, budget);
        // A later turn would find the same proof.
        general.setback = report.is_none().then_some("the proof for every size does not serve");
        Ok(report)
    };
    if claim.is_theorem
        && param.value >= LARGE
        && let Some(report) = for_every_size(&mut general, HEAD_START)?
    {
        return Ok(report);
    }
    let mut work: Work = FIRST_TURN;
    while general.setback.is_none() {
        if let Some(report) = budget.turn(work, in_theory)? {
            return Ok(report);
        }
        work = work.saturating_mul(GROWTH);
        if let Some(report) = for_every_size(&mut general, work)? {
            return Ok(report);
        }
    }
    // Listing can only prove, and runs no script.
    if claim.is_theorem
        && !claim.has_script()
        && let Some(proved) = budget.turn(WORK_OF_ORBITS, || general.prove_at(param.value, budget))?.flatten()
    {
        let sizes: Vec<AtSize> =
            vec![AtSize { size: param.value, shown: Shown::ByOrbits { slots: general.slots() } }];
        let report = Report::bare(Verdict::Proved(proved, Vec::new()), Vec::new(), budget.elapsed());
        return Ok(Report {
            across: Some(Across { parameter: param.name, induced: None, reduced: None, sizes }),
            ..report
        });
    }
    in_theory()
}

/// Returns nothing if a small group that the proof covers disagrees with it, or if a script does not prove the claim there.
fn by_proof(
    theory: &Theory,
    claim: &Claim,
    general: &General<'_>,
    proof: Proof,
    budget: &Budget,
) -> Option<Report> {
    let Proof { proved, induced } = proof;
    let parameter: String = induced.lifted.parameter.clone();
    let size: i64 = SMALL.max(i64::from(induced.least) - induced.lifted.surplus);
    let small: Option<Checked> =
        read_at_size(theory, claim, &parameter, size).ok().and_then(|Resized { theory, claim }| {
            let claim: Claim = claim?;
            budget
                .turn(GROWTH * FIRST_TURN, || check_at_size(&theory, &claim, budget, &SearchCache::default()))
                .ok()?
        });
    if small.as_ref().map_or(claim.has_script(), |it| !matches!(it.verdict, Verdict::Proved(..))) {
        return None;
    }
    let (warnings, counts_on) = small.map(|it| (it.warnings, it.counts_on)).unwrap_or_default();
    let report = Report::bare(
        Verdict::Proved(proved, induced.fairness()),
        general.warnings(warnings, budget),
        budget.elapsed(),
    );
    Some(Report {
        counts_on,
        across: Some(Across { parameter, induced: Some(induced), reduced: None, sizes: Vec::new() }),
        ..report
    })
}
