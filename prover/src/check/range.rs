//! Checks a claim at every size of a range. It goes through the sizes from the least, so that the first failure is the
//! least, and in turns with that it looks for one proof of them all.

use std::sync::Arc;

use anml_elaborate::parametric::Obstacle;
use anml_elaborate::{Claim, Resized, Sizes, Theory, Warning, read_at_size};
use anml_kernel::Proved;

use super::claim::check_at_size;
use super::general::{General, Proof};
use crate::budget::{Budget, SearchResult, Work};
use crate::protocol::SearchCache;
use crate::verdict::{Across, AtSize, Checked, Party, Report, Shown, Size, Unknown, Verdict};

/// So many sizes are checked in the theory itself before anything else, which finds most failures and any error in
/// reading it. A script gets more, since a proof for every size does not show that each of its tactics is right.
const FIRST_SIZES: i64 = 3;
const FIRST_SIZES_OF_SCRIPT: i64 = 5;
/// Without a proof, an endless range is given up after so many sizes.
const MAX_SIZES: i64 = 128;
const FIRST_TURN: Work = 2_000_000;

pub(super) struct Range<'a> {
    theory: &'a Theory,
    claim: &'a Claim,
    sizes: &'a Sizes,
    budget: &'a Budget,
    general: Result<General<'a>, Obstacle>,
    /// The claim holds at the sizes below this one.
    next: i64,
    shown: Vec<AtSize>,
    /// The kernel's verdict on the last of those.
    proved: Option<Proved>,
    uses: Vec<String>,
    counts_on: Vec<Party>,
    /// Those that every size has had.
    warnings: Option<Vec<Warning>>,
    prefers_orbits: bool,
}

impl<'a> Range<'a> {
    pub(super) fn new(theory: &'a Theory, claim: &'a Claim, sizes: &'a Sizes, budget: &'a Budget) -> Self {
        Self {
            theory,
            claim,
            sizes,
            budget,
            general: General::new(theory, claim, &sizes.parameter, [sizes.least; 2]),
            next: sizes.least,
            shown: Vec::new(),
            proved: None,
            uses: Vec::new(),
            counts_on: Vec::new(),
            warnings: None,
            prefers_orbits: true,
        }
    }

    /// Takes a better reason why there is no proof for every size.
    pub(super) fn with_obstacle(self, obstacle: Option<Obstacle>) -> Self {
        Self { general: obstacle.map_or(self.general, Err), ..self }
    }

    pub(super) fn check(mut self) -> SearchResult<Report> {
        match self.decide() {
            Ok(Some(report)) => Ok(report),
            Ok(None) => Err(self.undecided(None)),
            Err(limit @ (Unknown::Time(_) | Unknown::Memory(_))) => Err(self.undecided(Some(limit))),
            Err(other) => Err(self.at_next_size(other)),
        }
    }

    fn first_end(&self) -> i64 {
        self.sizes.least.saturating_add(if self.claim.has_script() {
            FIRST_SIZES_OF_SCRIPT
        } else {
            FIRST_SIZES
        })
    }

    fn decide(&mut self) -> SearchResult<Option<Report>> {
        let end: i64 =
            self.sizes.most.map_or(self.sizes.least.saturating_add(MAX_SIZES), |most| most.saturating_add(1));
        let (budget, mut work, mut proof): (&Budget, Work, Option<Proof>) = (self.budget, FIRST_TURN, None);
        let mut stop: i64 = self.first_end().min(end);
        loop {
            if let Some(Some(refutation)) = budget.turn(work, || self.advance(stop, work))? {
                return Ok(Some(refutation));
            }
            if self.next == end && self.sizes.most.is_some() {
                return Ok(self.proved.take().map(|proved| self.report(proved, None)));
            }
            if let (Ok(general), None) = (&mut self.general, &proof) {
                proof = budget
                    .turn(if self.claim.is_theorem { 4 * work } else { work / 4 }, || general.prove(budget))?
                    .flatten();
            }
            let is_ready = |it: &mut Proof| {
                it.induced.covers(self.next) && (self.next >= self.first_end() || !self.claim.has_script())
            };
            if let Some(Proof { proved, induced }) = proof.take_if(is_ready) {
                self.shown.retain(|it| !induced.covers(it.size));
                return Ok(Some(self.report(proved.clone(), Some(Proof { proved, induced }))));
            }
            if self.next == end && self.setback().is_some() {
                return Ok(None);
            }
            stop = if proof.is_some() { self.first_end().max(self.next + 1) } else { end };
            work = work.saturating_mul(2).min(Work::MAX / 8);
        }
    }

    /// Checks the sizes below `stop`, and returns the refutation at the first that fails.
    fn advance(&mut self, stop: i64, work: Work) -> SearchResult<Option<Report>> {
        while self.next < stop {
            let may_list: bool = self.next >= self.first_end() && !self.claim.has_script();
            if !(may_list && self.prefers_orbits && self.by_orbits(work / 2)?) {
                match self.budget.turn(if may_list { work / 2 } else { work }, || self.in_theory())? {
                    Some(Some(refutation)) => return Ok(Some(refutation)),
                    Some(None) => self.prefers_orbits &= !may_list,
                    None if may_list && !self.prefers_orbits && self.by_orbits(work)? => {
                        self.prefers_orbits = true
                    }
                    None => return Ok(None),
                }
            }
            self.next += 1;
        }
        Ok(None)
    }

    fn by_orbits(&mut self, work: Work) -> SearchResult<bool> {
        let Ok(general) = &self.general else { return Ok(false) };
        let Some(proved) = self.budget.turn(work, || general.prove_at(self.next, self.budget))?.flatten()
        else {
            return Ok(false);
        };
        self.shown.push(AtSize { size: self.next, shown: Shown::ByOrbits { slots: general.slots() } });
        (self.proved, self.warnings) = (Some(proved), Some(Vec::new()));
        Ok(true)
    }

    /// Reads the theory at the next size, and returns the report if the claim fails there.
    fn in_theory(&mut self) -> SearchResult<Option<Report>> {
        let (parameter, size): (&String, i64) = (&self.sizes.parameter, self.next);
        let resized: Arc<Resized> = read_at_size(self.theory, self.claim, parameter, size)?.into();
        self.budget.spend(resized.theory.kernel.terms().formula_count() as Work)?;
        let Some(claim) = &resized.claim else {
            self.shown.push(AtSize { size, shown: Shown::InTheory(resized, None) });
            return Ok(None);
        };
        let Checked { verdict, warnings, counts_on, evidence } =
            check_at_size(&resized.theory, claim, self.budget, &SearchCache::default())?;
        let shown = AtSize { size, shown: Shown::InTheory(Arc::clone(&resized), Some(evidence.into())) };
        match verdict {
            Verdict::Proved(proved, uses) => {
                self.uses
                    .extend(uses.into_iter().filter(|it| !self.uses.contains(it)).collect::<Vec<String>>());
                self.warnings
                    .get_or_insert(warnings.clone())
                    .retain(|it| warnings.iter().any(|other| other.code == it.code));
                (self.proved, self.counts_on) = (Some(proved), counts_on);
                // An endless range is proved by one argument, which lacks at most the first sizes.
                self.shown.extend((self.sizes.most.is_some() || size < self.first_end()).then_some(shown));
                Ok(None)
            }
            Verdict::Refuted(refuted, mut counterexample) => {
                counterexample.size = Some(Size { parameter: parameter.clone(), value: size });
                let across =
                    Across { parameter: parameter.clone(), induced: None, reduced: None, sizes: vec![shown] };
                let report =
                    Report::bare(Verdict::Refuted(refuted, counterexample), warnings, self.budget.elapsed());
                Ok(Some(Report { across: Some(across), ..report }))
            }
            Verdict::Unknown(reason) => Err(reason),
        }
    }

    fn report(&mut self, proved: Proved, proof: Option<Proof>) -> Report {
        let (induced, mut warnings) = (proof.map(|it| it.induced), self.warnings.take().unwrap_or_default());
        if let (Ok(general), Some(induced)) = (&self.general, &induced) {
            (self.uses, warnings) = (induced.fairness(), general.warnings(warnings, self.budget));
        }
        let across = Across {
            parameter: self.sizes.parameter.clone(),
            induced,
            reduced: None,
            sizes: std::mem::take(&mut self.shown),
        };
        let report = Report::bare(
            Verdict::Proved(proved, std::mem::take(&mut self.uses)),
            warnings,
            self.budget.elapsed(),
        );
        Report { counts_on: std::mem::take(&mut self.counts_on), across: Some(across), ..report }
    }

    /// Says why there will be no proof for every size, if that is known.
    fn setback(&self) -> Option<String> {
        match &self.general {
            Err(obstacle) => {
                Some(format!("there is no proof for every {}, as {obstacle}", self.sizes.parameter))
            }
            Ok(General { setback: Some(reason), .. }) if self.claim.has_script() => {
                Some((*reason).to_owned())
            }
            Ok(general) => general
                .setback
                .map(|reason| format!("{reason}; a script with `invariant` and `rank` can help")),
        }
    }

    fn holds(&self) -> Option<String> {
        let shown = Sizes { most: Some(self.next - 1), ..self.sizes.clone() };
        (self.next > self.sizes.least).then(|| format!("it holds for {shown}"))
    }

    fn undecided(&self, limit: Option<Unknown>) -> Unknown {
        let limit = limit.map(|limit| format!("at {} = {} {limit}", self.sizes.parameter, self.next));
        let setback: Option<String> = self.setback().filter(|_| self.sizes.most.is_none());
        Unknown::Partial(Vec::from_iter([self.holds(), setback, limit].into_iter().flatten()).join("; "))
    }

    /// Says at which size there was no verdict.
    fn at_next_size(&self, reason: Unknown) -> Unknown {
        let place = format!("at {} = {}", self.sizes.parameter, self.next);
        match reason {
            Unknown::RunError(mut error) => {
                error.message = format!("{place}, {}", error.message);
                Unknown::RunError(error)
            }
            Unknown::Script(mut failure) => {
                failure.message = format!("{place}, {}", failure.message);
                Unknown::Script(failure)
            }
            Unknown::Unreadable(error) => {
                let advice: String = self.holds().unwrap_or_else(|| {
                    format!("if it needs a larger size, write `for every {} >= …`", self.sizes.parameter)
                });
                Unknown::Unreadable(format!("{place} the theory has an error: {error}; {advice}"))
            }
            Unknown::Stopped | Unknown::Rejected(_) => reason,
            _ => Unknown::Partial(
                Vec::from_iter(self.holds().into_iter().chain([format!("{place}, {reason}")])).join("; "),
            ),
        }
    }
}
