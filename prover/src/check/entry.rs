//! Chooses how a claim is checked. One about what states mean takes turns with a check by a few members.

use std::sync::Arc;

use anml_elaborate::parametric::Obstacle;
use anml_elaborate::{Claim, Goal, Sizes, Theory};
use anml_kernel::{Formula, Node};

use super::meanings::Sampler;
use super::range::Range;
use super::reduced::{failing_size, verdict_of};
use super::sizes::check_at_sizes;
use crate::budget::{Budget, Limits, SearchResult, Work};
use crate::protocol::SearchCache;
use crate::verdict::{Across, AtSize, Reduced, Report, Unknown, Verdict};

/// Up to this value of the parameter, most claims are decided in the theory itself within a first turn.
const MODEST: i64 = 5;
const FIRST_TURN: Work = 1_000_000;
/// A refutation in the theory itself comes with a model to read, and so is worth some work.
const TURN_OF_REFUTATION: Work = 3_000_000;
/// Up to this value of the parameter, the theory itself refutes a claim quickly.
const SMALL: i64 = 3;

pub fn check(theory: &Theory, claim: &Claim, limits: Limits) -> Report {
    check_with_cache(theory, claim, limits, &SearchCache::default())
}

/// Checks one of several claims of a theory, which share the `cache`.
pub fn check_with_cache(theory: &Theory, claim: &Claim, limits: Limits, cache: &SearchCache) -> Report {
    let budget = Budget::start(limits);
    let found: SearchResult<Report> = match &claim.sizes {
        _ if !claim.is_about_meanings => check_at_sizes(theory, claim, &budget, cache),
        Some(sizes) => meanings_in_range(theory, claim, sizes, &budget, cache),
        None => meanings_at_own_size(theory, claim, &budget, cache),
    };
    let report: Report =
        found.unwrap_or_else(|reason| Report::bare(Verdict::Unknown(reason), Vec::new(), budget.elapsed()));
    Report { warnings: [claim.warnings.clone(), report.warnings].concat(), time: budget.elapsed(), ..report }
}

/// `sizes` are those below the reduction's.
fn report_on_original(reduced: Reduced, claim: &Claim, sizes: Vec<AtSize>) -> Option<Report> {
    let verdict: Verdict = verdict_of(&reduced, claim.sizes.is_some())?;
    let Report { warnings, counts_on, time, .. } = &reduced.report;
    let report = Report { counts_on: counts_on.clone(), ..Report::bare(verdict, warnings.clone(), *time) };
    let sizes: Vec<AtSize> = if matches!(report.verdict, Verdict::Proved(..)) { sizes } else { Vec::new() };
    let across = Across {
        parameter: reduced.sizes.parameter.clone(),
        induced: None,
        sizes,
        reduced: Some(Arc::new(reduced)),
    };
    Some(Report { across: Some(across), ..report })
}

fn meanings_in_range(
    theory: &Theory,
    claim: &Claim,
    sizes: &Sizes,
    budget: &Budget,
    cache: &SearchCache,
) -> SearchResult<Report> {
    let size_by_size = |sizes: &Sizes, obstacle: Option<Obstacle>| {
        Range::new(theory, claim, sizes, budget).with_obstacle(obstacle).check()
    };
    let sampler: Sampler<'_> = match Sampler::new(theory, claim, &sizes.parameter, budget, cache) {
        Ok(sampler) if sizes.most.is_none_or(|most| most > sampler.sample.size) => sampler,
        other => return size_by_size(sizes, other.err()),
    };
    // Most claims that fail do so among the stand-ins, where the theory itself has a model to show.
    let least: i64 = sizes.least.max(sampler.sample.size + i64::from(!claim.is_theorem));
    let mut below: Vec<AtSize> = Vec::new();
    if sizes.least < least {
        match size_by_size(&Sizes { most: Some(least - 1), ..sizes.clone() }, None)? {
            Report { verdict: Verdict::Proved(..), across: Some(across), .. } => below = across.sizes,
            refutation => return Ok(refutation),
        }
    }
    let settled: Result<Reduced, Obstacle> = match sampler.stronger(&Sizes { least, ..sizes.clone() })? {
        Ok(stronger) if let Some(size @ ..=SMALL) = failing_size(&stronger) => Err(Obstacle(format!(
            "the meanings of a few members do not prove it at {} = {size}",
            sizes.parameter
        ))),
        Ok(stronger) => sampler.settle(stronger)?,
        obstacle => obstacle,
    };
    match settled.map(|reduced| report_on_original(reduced, claim, below)) {
        Ok(Some(report)) => Ok(report),
        other => size_by_size(sizes, other.err()),
    }
}

fn meanings_at_own_size(
    theory: &Theory,
    claim: &Claim,
    budget: &Budget,
    cache: &SearchCache,
) -> SearchResult<Report> {
    let in_theory = || check_at_sizes(theory, claim, budget, cache);
    let coherent = Claim::coherent();
    let asked: Option<&Claim> = if theory.states(claim) {
        Some(claim)
    } else {
        is_test_of_coherence(theory, claim).then_some(&coherent)
    };
    let mut setback: Option<Obstacle> = None;
    for (param, asked) in
        theory.parameters.iter().filter(|param| param.value >= SMALL).filter_map(|it| Some(it).zip(asked))
    {
        let sampler: Sampler<'_> = match Sampler::new(theory, asked, &param.name, budget, cache) {
            Ok(sampler) if sampler.sample.size < param.value => sampler,
            other => {
                setback = setback.or(other.err());
                continue;
            }
        };
        let turn_in_theory =
            |work: Work| if theory.kernel.is_partial() { Ok(None) } else { budget.turn(work, in_theory) };
        if param.value <= MODEST
            && let Some(report) = turn_in_theory(FIRST_TURN)?
        {
            return Ok(report);
        }
        let stronger: Result<Reduced, Obstacle> = sampler.stronger(&Sizes::only(&param.name, param.value))?;
        if stronger.as_ref().is_ok_and(|it| failing_size(it).is_some())
            && let Some(report) = turn_in_theory(TURN_OF_REFUTATION)?
        {
            return Ok(report);
        }
        // A test of coherence may ask less than `coherent`.
        let may_refute: bool = theory.states(claim) || is_coherent(theory, &claim.goal);
        let settled: Result<Reduced, Obstacle> =
            stronger.map_or_else(|it| Ok(Err(it)), |it| sampler.settle(it))?;
        match settled.map(|reduced| report_on_original(reduced, claim, Vec::new())) {
            Ok(Some(report)) if may_refute || matches!(report.verdict, Verdict::Proved(..)) => {
                return Ok(report);
            }
            other => setback = other.err(),
        }
    }
    if theory.kernel.is_partial() { with_all_schemas(theory, claim, setback, budget) } else { in_theory() }
}

/// Tells whether a caller has put the goal of such a test in a claim, which has the theory's own laws.
fn is_test_of_coherence(theory: &Theory, claim: &Claim) -> bool {
    theory.claims.iter().any(|it| it.coherence.as_ref() == Some(&claim.goal))
        && claim.instances.is_empty()
        && theory.laws_of(claim).labels.left_out.is_empty()
}

fn is_coherent(theory: &Theory, goal: &Goal) -> bool {
    let clash = Node::Follows { conclusion: Formula::FALSE, from_meanings: true };
    goal.formula().is_negated() && *theory.kernel.terms().node(goal.formula()) == clash
}

/// Reads a theory again whose schemas were left to a sample, since that has not settled the claim.
fn with_all_schemas(
    theory: &Theory,
    claim: &Claim,
    setback: Option<Obstacle>,
    budget: &Budget,
) -> SearchResult<Report> {
    let setback: String = setback.map_or("a few members do not settle it".to_owned(), |it| it.0);
    let Some(param) = theory.parameters.first().filter(|_| theory.states(claim)) else {
        return Err(Unknown::Partial(setback));
    };
    let mut report: Report = Range::new(theory, claim, &Sizes::only(&param.name, param.value), budget)
        .check()
        .map_err(|unknown| match unknown {
            Unknown::Unreadable(_) => Unknown::TooLarge(format!(
                "{setback}; and the schemas of the whole group pass the expansion limit"
            )),
            other => other,
        })?;
    if let Verdict::Refuted(_, found) = &mut report.verdict {
        found.size = None;
    }
    Ok(report)
}
