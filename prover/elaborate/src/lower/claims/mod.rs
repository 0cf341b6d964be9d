//! Lowers claims to goals. What a claim means depends on the declarations, and on no other claim.

mod along_runs;
mod defaults;
mod goal;
pub(super) mod instances;
mod pairs;
mod parts;
mod probes;
mod scripts;
mod systems;
mod vacuity;
mod written;

use anml_syntax::FileId;

use super::laws::Setting;
use crate::fault::Errors;
use crate::ground::grounder::{Findings, Grounder};
use crate::theory::{Claim, Lemma, is_selected};
use crate::typed::expressions::{Formula, FormulaId};
use scripts::Lemmas;

#[derive(Default)]
pub(super) struct Claims {
    pub(super) claims: Vec<(Claim, Setting)>,
    /// Each says that a message can never be sent.
    pub(super) probes: Vec<(Claim, Setting)>,
    pub(super) lemmas: Vec<Lemma>,
    pub(super) states_inconsistency: bool,
}

impl Claims {
    pub(super) fn choose_systems(&mut self, grounder: &mut Grounder<'_>) {
        for (claim, _) in &mut self.claims {
            claim.system = systems::scenario_of(grounder, claim, &self.lemmas);
        }
    }

    pub(super) fn settings(&self) -> Vec<&Setting> {
        self.claims.iter().chain(&self.probes).map(|(_, setting)| setting).collect()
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
    Claims { claims, probes: Vec::new(), lemmas: lemmas.into_lowered(), states_inconsistency }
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
            claims.claims.extend(errors.keep(lowered).map(|(claim, found)| {
                let Findings { hazards, timing, is_about_meanings, parties, .. } = found;
                (Claim { hazards, timing, is_about_meanings, ..claim }, Setting::of(parties))
            }));
        }
    }
    if errors.is_empty() && only.is_empty() {
        claims.probes = errors.keep(probes::probes(grounder)).unwrap_or_default();
    }
    claims
}

/// The claim that no run reaches a state where the theory's one formula holds.
pub(super) fn unreachable(grounder: &mut Grounder<'_>, errors: &mut Errors) -> Claims {
    let mut claims = Claims::default();
    for target in &grounder.theory.claims {
        let lowered = grounder.with_findings(|grounder| goal::unreachable(grounder, target.body));
        if let Some((goal, found)) = errors.keep(lowered) {
            claims.claims.push((
                Claim { hazards: found.hazards, ..Claim::built_in(String::new(), goal) },
                Setting::of(found.parties),
            ));
        }
    }
    claims
}
