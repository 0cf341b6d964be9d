//! The claims that a message can never be sent. They are asked only for a warning.

use anml_kernel::{Argument, Formula};
use anml_syntax::Span;

use super::super::laws::Setting;
use super::super::laws::cases::{Expansion, Openness};
use super::instances::parties_of;
use crate::fault::{Elaborated, Fault, optional};
use crate::ground::grounder::Grounder;
use crate::ground::parties::Parties;
use crate::theory::{Claim, Goal, Instance};
use crate::typed::expressions::Clause;
use crate::typed::symbols::{ActId, Sort};

/// A message is probed only if its agents can be chosen in at most so many ways.
const MAX_INSTANCES: usize = 400;

pub(super) fn probes(grounder: &mut Grounder<'_>) -> Elaborated<Vec<(Claim, Setting)>> {
    let theory = grounder.theory;
    let parties: Parties = parties_of(grounder, &theory.bystanders);
    let agents: usize = theory.symbols.agents_in_use().count() + parties.agents.len();
    let mut probes: Vec<(Claim, Setting)> = Vec::new();
    for act in theory.symbols.acts_in_use().filter(|&act| theory.symbols[act].is_message) {
        let choices = |sort: &Sort| match sort {
            Sort::Agent => agents,
            Sort::Group => 2_usize.saturating_pow(agents as u32),
            _ => 1,
        };
        let count: usize = theory.symbols[act].sorts.iter().map(choices).fold(agents, usize::saturating_mul);
        let Some(written) = theory.acts[act.0].as_ref().filter(|_| count <= MAX_INSTANCES) else { continue };
        let Some(span) = written.requires.map(|body| theory.expressions[body].span) else { continue };
        if let Ok((Some(denials), _)) =
            optional(grounder.with_findings(|grounder| denials(grounder, act, &parties, span)))?
        {
            let goal = Goal::Valid(grounder.terms().all(denials.iter().copied()));
            let instance = |formula: Formula| Instance { formula, script: None, name: String::new() };
            let claim = Claim {
                instances: denials.into_iter().map(instance).collect(),
                ..Claim::built_in(written.form.clone(), goal)
            };
            probes.push((claim, Setting::of(parties.clone())));
        }
    }
    Ok(probes)
}

/// That the FP is false, for each sender and receiver. There are none if it is about the runs.
fn denials(
    grounder: &mut Grounder<'_>,
    act: ActId,
    parties: &Parties,
    span: Span,
) -> Elaborated<Option<Vec<Formula>>> {
    let mut expansion = Expansion::new(grounder, parties, span, Openness::Lemma);
    let cases = expansion.performances(act)?;
    expansion.ground(|grounder| {
        let mut denials: Vec<Formula> = Vec::new();
        for case in cases {
            let Argument::Program(message) = case.value else { continue };
            match grounder.with_mentions(|grounder| grounder.clause(message, Clause::Precondition, span)) {
                Ok((_, mentions)) if mentions.protocol.is_some() => return Ok(None),
                Ok((precondition, _)) => denials.push(!precondition),
                Err(Fault::OutOfRange(..)) => {}
                Err(fault) => return Err(fault),
            }
        }
        Ok(Some(denials).filter(|denials| !denials.is_empty()))
    })
}
