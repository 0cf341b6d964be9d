//! Lowers claims to goals. What a claim means depends on the declarations, and on no other claim.

mod defaults;
mod goal;
mod parts;
mod scripts;
mod vacuity;

use anml_syntax::FileId;

use crate::fault::Errors;
use crate::ground::grounder::Grounder;
use crate::ground::parties::Parties;
use crate::theory::{Claim, is_selected};
use crate::typed::expressions::{Formula, FormulaId};
use scripts::{Lemmas, LoweredClaim};

#[derive(Default)]
pub(super) struct Claims {
    pub(super) claims: Vec<LoweredClaim>,
    pub(super) lemmas: Vec<Claim>,
    pub(super) states_inconsistency: bool,
}

impl Claims {
    /// The groups that each claim names.
    pub(super) fn parties(&self) -> Vec<&Parties> {
        self.claims.iter().map(|lowered| &lowered.parties).collect()
    }
}

/// The selected claims, as they are written.
pub(super) fn written(grounder: &mut Grounder<'_>, errors: &mut Errors) -> Claims {
    let theory = grounder.theory;
    let mut lemmas = Lemmas::new(defaults::denies_coherence(theory));
    let selected = theory.claims.iter().filter(|claim| claim.is_selected);
    let claims = selected.filter_map(|claim| errors.keep(lemmas.claim(grounder, claim))).collect();
    let is_false = |body: FormulaId| theory.expressions[body].node == Formula::Truth(false);
    let states_inconsistency = theory.claims.iter().any(|claim| claim.is_theorem && is_false(claim.body));
    Claims { claims, lemmas: lemmas.into_claims(), states_inconsistency }
}

/// The selected claims of a file, followed by those that it is checked for unasked.
pub(super) fn of_file(
    grounder: &mut Grounder<'_>,
    main: FileId,
    only: &[String],
    errors: &mut Errors,
) -> Claims {
    let mut claims: Claims = written(grounder, errors);
    if errors.is_empty() {
        for default in
            defaults::wanted(grounder, main).into_iter().filter(|default| is_selected(&default.name, only))
        {
            let lowered = grounder.with_findings(|grounder| defaults::lower(grounder, default));
            claims.claims.extend(
                errors.keep(lowered).map(|(claim, found)| LoweredClaim { claim, parties: found.parties }),
            );
        }
    }
    claims
}

/// The claim that no run reaches a state where the theory's one formula holds.
pub(super) fn unreachable(grounder: &mut Grounder<'_>, errors: &mut Errors) -> Claims {
    let mut claims = Claims::default();
    for target in &grounder.theory.claims {
        let lowered = grounder.with_findings(|grounder| goal::unreachable(grounder, target.body));
        if let Some((goal, found)) = errors.keep(lowered) {
            claims
                .claims
                .push(LoweredClaim { claim: Claim::built_in(String::new(), goal), parties: found.parties });
        }
    }
    claims
}
