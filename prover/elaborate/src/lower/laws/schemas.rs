//! Expands a written schema into the kernel's, one for each case of its parameters.

use anml_kernel::{Formula, Schema, Symbol};
use anml_syntax::Span;

use super::cases::{Case, Expansion, Openness};
use crate::fault::{Elaborated, Fault, fail};
use crate::ground::grounder::{Findings, Grounder};
use crate::ground::parties::Parties;
use crate::typed::declarations as typed;

/// The instances of a schema, and what they name and ask for.
pub(super) fn expand(
    grounder: &mut Grounder<'_>,
    written: &typed::Schema,
    parties: &Parties,
) -> Elaborated<(Vec<Schema>, Findings)> {
    let span: Span = grounder.theory.expressions[written.body].span;
    let mut splits_acts = false;
    loop {
        let ((instances, actions), findings): ((Vec<Schema>, Vec<Symbol>), Findings) = grounder
            .with_findings(|grounder| {
                let mut expansion = Expansion::new(grounder, parties, span, Openness::Schema);
                expansion.splits_acts = splits_acts;
                Ok((instances(&mut expansion, written)?, expansion.actions))
            })?;
        // An FP or an RE of an action parameter differs from act to act.
        if splits_acts || findings.asked_actions.iter().all(|name| !actions.contains(name)) {
            return Ok((instances, findings));
        }
        splits_acts = true;
    }
}

fn instances(expansion: &mut Expansion<'_, '_>, written: &typed::Schema) -> Elaborated<Vec<Schema>> {
    let cases = expansion.cases(&written.sorts)?;
    expansion.ground(|grounder| {
        let (mut schemas, mut excused): (Vec<Schema>, Option<Fault>) = (Vec::new(), None);
        for Case { value: arguments, open } in cases {
            match grounder.with_mentions(|grounder| grounder.schema_instance(written, &arguments)) {
                Ok((body, mentions)) => {
                    if let Some(span) = mentions.protocol {
                        let message = "a schema cannot mention a protocol's states or steps";
                        return fail(span, message, "say what a state means with `means`");
                    }
                    schemas.push(Schema { parameters: open, body });
                }
                // There is no instance with a message to oneself, or with an atom that an agent lacks.
                Err(fault @ Fault::OutOfRange(..)) => excused = Some(fault),
                Err(fault) => return Err(fault),
            }
        }
        let has_several_agents: bool = grounder.theory.symbols.agents_in_use().nth(1).is_some();
        if let Some(fault) = excused.filter(|_| schemas.is_empty() && has_several_agents) {
            return Err(fault);
        }
        schemas.retain(|schema| schema.body != Formula::TRUE);
        Ok(schemas)
    })
}
