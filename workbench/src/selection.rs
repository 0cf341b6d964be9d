//! Finds the claims that a request names, and where they fail.

use anml_elaborate::{Claim, Options, Resized, Theory, read_at_size};
use anml_prover::{Counterexample, Limits, Size, Verdict};
use anml_syntax::normalise;

use crate::refusal::{Refusal, require_known};
use crate::report::text::judgement;
use crate::status::{Assessor, status_without_verdict};

/// One claim, with a theory that has been read for it alone.
pub struct Selected {
    pub theory: Theory,
    pub claim: Claim,
}

impl Selected {
    /// Returns the options that read the claim with this label, or on this line, and the theory's notation.
    pub fn options<'a>(name: &str, options: Options<'a>) -> Options<'a> {
        Options { only: vec![normalise(name)], keeps_notation: true, ..options }
    }

    /// `theory` must have been read with `options`, which must be [those of a claim](Self::options).
    pub fn new(theory: Theory, options: &Options<'_>) -> Result<Self, Refusal> {
        require_claims(&options.only, [&theory])?;
        // A written claim comes before a default one of the same name.
        let claim: Claim = theory.claims.first().cloned().ok_or_else(Refusal::nothing_to_check)?;
        Ok(Self { theory, claim })
    }

    /// Reads a claim about many sizes again, at the least at which it fails, if one is found.
    pub fn at_failing_size(self, limits: Limits) -> Self {
        if self.claim.sizes.is_some()
            && let Verdict::Refuted(_, found) = anml_prover::check(&self.theory, &self.claim, limits).verdict
            && let Some(Size { parameter, value }) = found.size
            && let Ok(Resized { theory, claim: Some(claim) }) =
                read_at_size(&self.theory, &self.claim, &parameter, value)
        {
            return Self { theory, claim };
        }
        self
    }

    pub fn counterexample(&self, limits: Limits) -> Result<Box<Counterexample>, Refusal> {
        let name: &str = &self.claim.name;
        match anml_prover::check(&self.theory, &self.claim, limits).verdict {
            Verdict::Refuted(_, found) => Ok(found),
            Verdict::Proved(..) => Err(Refusal::new(
                format!("`{name}` is proved, so it has no counterexample"),
                "`anml why` prints its proof",
            )),
            Verdict::Unknown(reason) => {
                Err(Refusal::of_unknown(&format!("`{name}` is neither proved nor refuted"), &reason))
            }
        }
    }

    /// Finds a counterexample that is a run, for a simulation to start from.
    pub fn failing_run(&self, limits: Limits) -> Result<Box<Counterexample>, Refusal> {
        let Self { theory, claim } = self;
        let report = anml_prover::check(theory, claim, limits);
        if let Verdict::Refuted(_, counterexample) = &report.verdict
            && counterexample.run.is_some()
        {
            return Ok(counterexample.clone());
        }
        let assessment = Assessor::new(theory, limits).assess(claim, report);
        let refusal = Refusal::new(
            format!("`{}` has no run to start from; it is {}", claim.name, judgement(&assessment)),
            "name a refuted claim about the protocol, or none",
        );
        Err(match &assessment.report.verdict {
            Verdict::Unknown(reason) => refusal.with_status(status_without_verdict(reason)),
            _ => refusal,
        })
    }
}

/// Refuses a name in `only` that no claim has.
pub fn require_claims<'a>(
    only: &[String],
    theories: impl IntoIterator<Item = &'a Theory>,
) -> Result<(), Refusal> {
    let names = |theory: &'a Theory| theory.claims.iter().map(|claim| &claim.name).chain(&theory.skipped);
    let spellings = |name: &'a String| [name.as_str()].into_iter().chain(name.strip_prefix("line "));
    let known: Vec<&str> = theories.into_iter().flat_map(names).flat_map(spellings).collect();
    require_known(only.iter().map(String::as_str), &known, "claim")
}
