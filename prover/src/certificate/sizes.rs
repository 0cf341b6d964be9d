//! Judges a certificate that is about other sizes than the theory's own.

use std::sync::Arc;

use anml_elaborate::parametric::Lifted;
use anml_elaborate::{Claim, Resized, Sizes, Theory, read_at_size, read_for_every_size};
use anml_kernel::Proved;

use super::format::{self, Certificate, Induction};
use super::induction;
use super::judge::{damaged, judge_certificate, of_fault};
use crate::budget::{Budget, SearchResult};
use crate::check::{MAX_SLOTS, prove_by_orbits};
use crate::protocol::SearchCache;
use crate::verdict::{Across, AtSize, Induced, Report, Shown, Size, Unknown, Verdict};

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
    let own: Option<Sizes> =
        own.map(|it| Sizes { parameter: it.name.clone(), least: it.value, most: Some(it.value) });
    let sizes: Sizes = (claim.sizes.clone().or(own).filter(|sizes| sizes.parameter == *parameter))
        .ok_or_else(|| misfit("it is about the sizes of another `param`".to_owned()))?;
    let judge = Judge { theory, claim, parameter, budget };
    let mut across = Across { parameter: parameter.clone(), induced: None, sizes: Vec::new() };
    let (mut proved, mut uses): (Option<Proved>, Vec<String>) = (None, Vec::new());
    if let Some(induction) = &written.induction {
        let (verdict, induced): (Proved, Induced) = judge.induction(induction)?;
        (proved, uses, across.induced) = (Some(verdict), induced.fairness(), Some(induced.into()));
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
    let is_open =
        |&size: &i64| sizes.contains(size) && !across.induced.as_ref().is_some_and(|it| it.covers(size));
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
            .map_err(|_| misfit("the theory has an error"))?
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
