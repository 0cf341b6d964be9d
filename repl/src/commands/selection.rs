//! Finds the claims that a command names.

use std::path::Path;

use anml_elaborate::{Claim, Options, Resized, Theory, read_at_size};
use anml_prover::{Limits, Size, Verdict};
use anml_syntax::normalise;
use anml_workbench::status::Status;

use crate::errors::require_known;
use crate::reading::read_with;

/// A theory with its notation, and the claim that has this label or is on this line.
pub fn read_claim(path: &Path, name: &str, options: Options<'_>) -> Result<(Theory, Claim), Status> {
    let only: [String; 1] = [normalise(name)];
    let theory = read_with(path, &Options { only: only.to_vec(), keeps_notation: true, ..options })?;
    require_claims(&only, [&theory].into_iter())?;
    // A written claim comes before a default one of the same name.
    let claim = theory.claims.first().cloned();
    Ok((theory, claim.ok_or(Status::BadInput)?))
}

/// Likewise, but a claim about many sizes is read at the least at which it fails, if one is found.
pub fn read_failing_claim(
    path: &Path,
    name: &str,
    options: Options<'_>,
    limits: Limits,
) -> Result<(Theory, Claim), Status> {
    let (theory, claim): (Theory, Claim) = read_claim(path, name, options)?;
    if claim.sizes.is_some()
        && let Verdict::Refuted(_, found) = anml_prover::check(&theory, &claim, limits).verdict
        && let Some(Size { parameter, value }) = found.size
        && let Ok(Resized { theory, claim: Some(claim) }) = read_at_size(&theory, &claim, &parameter, value)
    {
        return Ok((theory, claim));
    }
    Ok((theory, claim))
}

/// Refuses a name in `only` that no claim has.
pub fn require_claims<'a>(only: &[String], theories: impl Iterator<Item = &'a Theory>) -> Result<(), Status> {
    let names =
        theories.flat_map(|theory| theory.claims.iter().map(|claim| &claim.name).chain(&theory.skipped));
    let known: Vec<&str> =
        names.flat_map(|name| [name.as_str()].into_iter().chain(name.strip_prefix("line "))).collect();
    require_known(only.iter().map(String::as_str), &known, "claim")
}
