//! Judges a certificate that is about other sizes than the theory's own.

use std::sync::Arc;

use anml_elaborate::parametric::{Lifted, Obstacle};
use anml_elaborate::sample::Sample;
use anml_elaborate::{
    Claim, Resized, Sizes, Strength, Theory, read_at_size, read_for_every_size, read_sample,
};
use anml_kernel::Proved;

use super::format::{self, Certificate, Induction};
use super::judge::{damaged, judge_certificate, of_fault};
use super::{induction, sampled};
use crate::budget::{Budget, SearchResult};
use crate::check::{Gathered, MAX_SLOTS, prove_by_orbits, verdict_of};
use crate::protocol::SearchCache;
use crate::verdict::{Across, AtSize, Implied, Induced, Reduced, Report, Shown, Size, Unknown, Verdict};

struct Judge<'a> {
    theory: &'a Theory,
    claim: &'a Claim,
    parameter: &'a str,
    budget: &'a Budget,
}

pub(super) fn judge_sizes(
    theory: &Theory,
    claim: &Claim,
    certificate: &Certificate,
    written: &format::Across,
    budget: &Budget,
) -> SearchResult<Report> {
    let (parameter, misfit) = (&written.parameter, |reason: String| Unknown::Misfit(reason));
    let own = theory.parameters.iter().find(|param| param.name == *parameter);
    let own: Option<Sizes> = own.map(|it| Sizes::only(&it.name, it.value));
    let sizes: Sizes = (claim.sizes.clone().or(own).filter(|sizes| sizes.parameter == *parameter))
        .ok_or_else(|| misfit("it is about the sizes of another `param`".to_owned()))?;
    let judge = Judge { theory, claim, parameter, budget };
    let mut across = Across { parameter: parameter.clone(), induced: None, reduced: None, sizes: Vec::new() };
    let (mut proved, mut uses): (Option<Proved>, Vec<String>) = (None, Vec::new());
    if let Some(induction) = &written.induction {
        let (verdict, induced): (Proved, Induced) = judge.induction(induction)?;
        (proved, uses, across.induced) = (Some(verdict), induced.fairness(), Some(induced.into()));
    }
    if let Some(reduction) = written.reduction.as_ref().filter(|it| {
        certificate.verdict == "proved" && sizes.most.is_none_or(|most| it.size <= most)
            || sizes.contains(it.size)
    }) {
        let reduced: Reduced = judge.reduction(reduction, &sizes, certificate.verdict == "proved")?;
        let verdict: Option<Verdict> = verdict_of(&reduced, claim.sizes.is_some());
        across.reduced = Some(reduced.into());
        match verdict.ok_or_else(|| damaged("its evidence is for the opposite verdict"))? {
            Verdict::Proved(verdict, used) => (proved, uses) = (Some(verdict), used),
            refuted => {
                return Ok(Report {
                    across: Some(across),
                    ..Report::bare(refuted, Vec::new(), budget.elapsed())
                });
            }
        }
    }
    // The sizes from the least up to this one are proved.
    let mut next: Option<i64> = Some(sizes.least);
    for entry in written.sizes.iter().filter(|entry| sizes.contains(entry.size)) {
        let (verdict, shown): (Option<Verdict>, Shown) = judge.at_size(entry)?;
        across.sizes.push(AtSize { size: entry.size, shown });
        match verdict {
            Some(Verdict::Refuted(refuted, mut found)) if certificate.verdict == "refuted" => {
                found.size =
                    claim.sizes.as_ref().map(|_| Size { parameter: parameter.clone(), value: entry.size });
                return Ok(Report {
                    across: Some(across),
                    ..Report::bare(Verdict::Refuted(refuted, found), Vec::new(), budget.elapsed())
                });
            }
            Some(Verdict::Proved(verdict, used)) => {
                uses.extend(Vec::from_iter(used.into_iter().filter(|it| !uses.contains(it))));
                proved = Some(verdict);
            }
            Some(_) => return Err(damaged("its evidence is for the opposite verdict")),
            None => {}
        }
        next = next.and_then(|next| if next == entry.size { next.checked_add(1) } else { Some(next) });
    }
    let is_open = |&size: &i64| {
        sizes.contains(size)
            && !across.induced.as_ref().is_some_and(|it| it.covers(size))
            && !across.reduced.as_ref().is_some_and(|it| it.sizes.contains(size))
    };
    match (proved, next.filter(is_open)) {
        _ if certificate.verdict != "proved" => {
            Err(misfit("it has no failure at a size that the claim is about".to_owned()))
        }
        (Some(proved), None) => Ok(Report {
            across: Some(across),
            ..Report::bare(Verdict::Proved(proved, uses), Vec::new(), budget.elapsed())
        }),
        (_, open) => {
            Err(misfit(format!("it has no proof for {parameter} = {}", open.unwrap_or(sizes.least))))
        }
    }
}

impl Judge<'_> {
    fn lifted(&self, slots: usize) -> SearchResult<Lifted> {
        if !(1..=MAX_SLOTS).contains(&slots) {
            return Err(damaged("its number of slots is out of range"));
        }
        read_for_every_size(self.theory, self.claim, self.parameter, slots).map_err(|obstacle| {
            Unknown::Misfit(format!("there is now no proof for every size, as {obstacle}"))
        })
    }

    fn induction(&self, induction: &Induction) -> SearchResult<(Proved, Induced)> {
        let mut induced: Induced =
            induction::read(self.lifted(induction.slots)?, induction).map_err(of_fault)?;
        let Induced { lifted: Lifted { predicates, problem, .. }, least, argument, refutations, .. } =
            &mut induced;
        match self.budget.explained(problem.prove(predicates, *least, argument, refutations, self.budget)) {
            Err(Unknown::Rejected(rejection)) => Err(Unknown::Misfit(rejection.to_string())),
            proved => Ok((proved?, induced)),
        }
    }

    /// The stronger claim is judged up to the end of the `sizes`, and the weaker one at one of them.
    fn reduction(&self, written: &format::Reduction, sizes: &Sizes, is_proof: bool) -> SearchResult<Reduced> {
        let misfit =
            |obstacle: Obstacle| Unknown::Misfit(format!("a few members no longer settle it, as {obstacle}"));
        let (strength, sizes): (Strength, Sizes) = match is_proof {
            true => (Strength::Stronger, Sizes { least: written.size.max(sizes.least), ..sizes.clone() }),
            false => (Strength::Weaker, Sizes::only(self.parameter, written.size)),
        };
        let sample: Arc<Sample> =
            read_sample(self.theory, Some(self.claim), self.parameter, 0).map_err(misfit)?.into();
        let mut gathered = Gathered::new(&sample, strength);
        let mut gather = || {
            for implication in &written.implications {
                let each: Vec<Implied> = sampled::read_implication(&sample, implication).map_err(of_fault)?;
                each.into_iter().try_for_each(|implied| gathered.add_proof(implied, self.budget))?;
            }
            written.crowds.iter().try_for_each(|crowd| {
                gathered.add_crowd(sampled::read_crowd(&sample, crowd).map_err(of_fault)?, self.budget)
            })
        };
        gather().map_err(|unknown| match unknown {
            Unknown::Rejected(rejection) => Unknown::Misfit(rejection.to_string()),
            other => other,
        })?;
        let judge = |theory: &Theory, claim: &Claim| match (&written.certificate.across, &claim.sizes) {
            (Some(across), _) if across.reduction.is_some() => Err(damaged("it reduces a claim twice")),
            (Some(across), _) => judge_sizes(theory, claim, &written.certificate, across, self.budget),
            (None, Some(_)) => Err(Unknown::Misfit("it is about just one size".to_owned())),
            (None, None) => {
                judge_certificate(theory, claim, &written.certificate, self.budget, &SearchCache::default())
                    .map(|verdict| Report::bare(verdict, Vec::new(), self.budget.elapsed()))
            }
        };
        gathered.reduce(self.theory, self.claim, &sizes, judge)?.map_err(misfit)
    }

    /// There is no verdict where a default claim is about an agent that the size lacks.
    fn at_size(
        &self,
        &format::AtSize { size, slots, ref certificate }: &format::AtSize,
    ) -> SearchResult<(Option<Verdict>, Shown)> {
        let misfit = |reason: &str| Unknown::Misfit(format!("at {} = {size} {reason}", self.parameter));
        if slots > 0 {
            let proved: Option<Proved> = prove_by_orbits(&self.lifted(slots)?, size, self.budget)?;
            let proved: Proved = proved.ok_or_else(|| misfit("the states do not show the claim"))?;
            return Ok((Some(Verdict::Proved(proved, Vec::new())), Shown::ByOrbits { slots }));
        }
        let resized: Arc<Resized> = read_at_size(self.theory, self.claim, self.parameter, size)
            .map_err(|it| if it.is_exhaustion { it.into() } else { misfit("the theory has an error") })?
            .into();
        let verdict: Option<Verdict> = match (&resized.claim, certificate) {
            (None, _) => None,
            (Some(claim), Some(certificate)) => Some(judge_certificate(
                &resized.theory,
                claim,
                certificate,
                self.budget,
                &SearchCache::default(),
            )?),
            (Some(_), None) => return Err(misfit("it has no evidence")),
        };
        Ok((verdict, Shown::InTheory(resized, None)))
    }
}
