//! From the typed theory to the kernel's problem, in passes: the protocol, the agents, the claims,
//! and the laws. Each pass drives one grounder, and reads only what the passes before it have left.

mod agents;
mod assemble;
mod claims;
mod compare;
mod fairness;
mod frames;
mod laws;
mod network;
mod protocol;
mod runs;
mod sample;
mod settings;

use anml_syntax::{FileId, Sources};

use crate::fault::Errors;
use crate::ground::grounder::Grounder;
use crate::input::Options;
use crate::meter::Meter;
use crate::theory::{Claim, Goal, Theory};
use crate::typed::declarations::TypedTheory;
use claims::Claims;
use laws::{Laws, Reach, Setting};
use runs::lower_runs;

pub(crate) use compare::compare;
pub(crate) use sample::lower_sample;

/// What the theory's claims are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// They are a file's, which is also checked for the default claims.
    Check { main: FileId },
    /// There is one formula to prove.
    Prove,
    /// There is one formula for a run to reach.
    Reach,
}

/// Returns no theory if there are errors, whether from this pass or an earlier one. If a sample can stand for the schemas,
/// they are not expanded for claims about runs alone.
pub(crate) fn lower(
    theory: &TypedTheory,
    sources: &Sources,
    purpose: Purpose,
    has_sample: bool,
    options: &Options<'_>,
    errors: &mut Errors,
) -> Option<Theory> {
    let meter = Meter::new(options);
    let mut grounder = Grounder::new(theory, sources, meter, options.keeps_notation);
    grounder.may_compact = !options.keeps_notation && !options.is_for_certificates;
    lower_runs(&mut grounder, errors);
    let mut claims: Claims = match purpose {
        Purpose::Check { main } => claims::of_file(&mut grounder, main, &options.only, errors),
        Purpose::Prove => claims::written(&mut grounder, errors),
        Purpose::Reach => claims::unreachable(&mut grounder, errors),
    };

    claims.choose_systems(&mut grounder);
    let needs_no_schema = |(claim, setting): &(Claim, Setting)| {
        matches!(claim.goal, Goal::Reachable(_))
            && !claim.has_script()
            && claim.instances.is_empty()
            && setting.without.is_empty()
    };
    let is_spared: bool = has_sample && claims.probes.is_empty() && claims.claims.iter().all(needs_no_schema);
    let reach: Reach = if is_spared { Reach::Nothing } else { Reach::Whole };
    let laws: Laws = laws::lower_laws(&mut grounder, &claims.settings(), reach, errors);
    errors.note_exhaustion(grounder.meter.exhaustion());
    if !errors.is_empty() {
        return None;
    }
    errors.keep(assemble::theory(grounder, claims, laws))
}
