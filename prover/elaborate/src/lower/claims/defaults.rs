//! The claims that a file is checked for unasked.

use anml_kernel::{Formula, Symbol};
use anml_syntax::{FileId, Span};

use super::goal::in_reachable_states;
use crate::fault::Elaborated;
use crate::ground::grounder::Grounder;
use crate::names::builtin::Builtin;
use crate::theory::{Claim, Goal};
use crate::typed::declarations::{self as typed, Closed, ProtocolPart, TypedTheory};
use crate::typed::expressions::{
    AboutRuns, AgentProperty, Formula as TypedFormula, FormulaId, Junction, Standard,
};

pub(super) struct DefaultClaim {
    pub(super) name: String,
    property: Property,
}

#[derive(Clone, Copy)]
enum Property {
    Standard(Standard, Span),
    Conforms(Symbol, Span),
    /// No variable leaves its range. Every claim checks that, so it is asked only if there is no other.
    InRange,
}

/// Whether `property` is the whole of a claim or a conjunct of it.
fn states(theory: &TypedTheory, claim: &typed::Claim, property: Standard) -> bool {
    let mut pending: Vec<FormulaId> = vec![claim.body];
    while let Some(id) = pending.pop() {
        match &theory.expressions[id].node {
            TypedFormula::Junction(Junction::All, conjuncts) => pending.extend(conjuncts),
            other if *other == TypedFormula::Runs(AboutRuns::Standard(property)) => return true,
            _ => {}
        }
    }
    false
}

/// Whether the file says that its meanings clash in some state.
pub(super) fn denies_coherence(theory: &TypedTheory) -> bool {
    theory.claims.iter().any(|claim| !claim.is_theorem && claim.names_coherence)
}

fn standard(property: Standard, span: Span) -> DefaultClaim {
    DefaultClaim {
        name: Builtin::Standard(property).name().to_owned(),
        property: Property::Standard(property, span),
    }
}

pub(super) fn wanted(grounder: &Grounder<'_>, main: FileId) -> Vec<DefaultClaim> {
    let theory: &TypedTheory = grounder.theory;
    let Some(protocol) = &theory.protocol else {
        let in_range = DefaultClaim { name: "in-range".to_owned(), property: Property::InRange };
        let all_received = theory.network.first().map(|line| standard(Standard::AllReceived, line.span));
        let is_wanted: bool = theory.has_blocks && theory.claims.is_empty();
        return Vec::from_iter(is_wanted.then(|| all_received.unwrap_or(in_range)));
    };
    let is_stated = |property: Standard| theory.claims.iter().any(|claim| states(theory, claim, property));
    let has_own_rules =
        protocol.parts.iter().any(|part| matches!(part, ProtocolPart::Rule(rule) if rule.span.file == main));
    let is_wanted = |&property: &Standard| match property {
        Standard::Coherent => {
            protocol.parts.iter().any(|part| matches!(part, ProtocolPart::Meaning(_)))
                && theory.claims.iter().all(|claim| !claim.names_coherence)
        }
        Standard::AllReceived => theory.has_network && theory.claims.is_empty(),
        _ if theory.claims.is_empty() => true,
        Standard::WellDefined => has_own_rules && !is_stated(property),
        Standard::DeadlockFree => {
            has_own_rules
                && !matches!(theory.closed, Closed::NotYet)
                && !is_stated(property)
                && !theory
                    .claims
                    .iter()
                    .any(|claim| claim.is_theorem && states(theory, claim, Standard::Terminates))
        }
        Standard::CanClose | Standard::Terminates => false,
    };
    let mut properties = vec![
        Standard::WellDefined,
        Standard::DeadlockFree,
        Standard::CanClose,
        Standard::Terminates,
        Standard::AllReceived,
        Standard::Coherent,
    ];
    if !theory.claims.is_empty() {
        // After written claims, `well-defined` and `deadlock-free` come last.
        properties.rotate_right(1);
    }
    let conforms = |agent: Symbol| DefaultClaim {
        name: format!(
            "{}({})",
            Builtin::OfAgent(AgentProperty::Conforms).name(),
            grounder.vocabulary.terms.name(agent)
        ),
        property: Property::Conforms(agent, protocol.span),
    };
    let blocks = grounder.agents.cast.blocks.iter().filter(|_| theory.claims.is_empty());
    properties
        .into_iter()
        .filter(is_wanted)
        .map(|property| standard(property, protocol.span))
        .chain(blocks.map(|block| conforms(block.agent)))
        .collect()
}

pub(super) fn lower(grounder: &mut Grounder<'_>, default: DefaultClaim) -> Elaborated<Claim> {
    let (formula, span): (Formula, Span) = match default.property {
        Property::Standard(property, span) => (grounder.standard_property(property, span)?, span),
        Property::Conforms(agent, span) => {
            (grounder.property_of_agent(AgentProperty::Conforms, agent, span)?, span)
        }
        Property::InRange => return Ok(Claim::built_in(default.name, Goal::Reachable(Formula::TRUE))),
    };
    Ok(Claim::built_in(default.name, in_reachable_states(grounder, formula, span)?))
}
