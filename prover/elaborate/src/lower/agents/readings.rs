//! Checks that a command reads only what its agent sees.

use anml_kernel::{DefinedAtom, Formula};
use anml_syntax::Span;

use crate::fault::{Elaborated, fail};
use crate::ground::grounder::Grounder;
use crate::ground::mentions::ActionUse;
use crate::print::print_formula;

/// A guard or an assigned value, with the block that reads it.
pub(super) struct Reading {
    pub(super) block: usize,
    pub(super) formula: Formula,
    pub(super) actions: Vec<ActionUse>,
    pub(super) span: Span,
}

pub(super) fn require_visible(grounder: &mut Grounder<'_>, reading: &Reading) -> Elaborated<()> {
    grounder.require_whole_actions(reading.actions.iter())?;
    let lowered: Formula = grounder.lower(reading.formula);
    let (terms, agents) = (&grounder.vocabulary.terms, &grounder.agents);
    if terms.is_modal(lowered) {
        let message =
            "a command reads only the present: no box, attitude or temporal operator can stand here";
        return fail(reading.span, message, "keep what matters in a variable, or ask `legal(a)`");
    }
    let block = &agents.system.blocks[reading.block];
    let is_state = |atom: Formula| {
        grounder.protocol.as_ref().is_some_and(|protocol| protocol.kernel.writers(atom).is_ok())
    };
    for atom in
        terms.atoms([lowered]).into_iter().filter(|&atom| !block.knows.contains(&atom) && !is_state(atom))
    {
        let mut text: String = print_formula(terms, atom);
        let help: String = match agents.system.defined_atoms.get(&atom) {
            Some(DefinedAtom::Sign(sum, _)) if agents.is_own_sum(reading.block, sum) => continue,
            Some(&DefinedAtom::Due(due))
                if terms.as_action(due).is_some_and(|due| due.performer == Some(block.agent)) =>
            {
                continue;
            }
            Some(DefinedAtom::Initial) => {
                text = "start".to_owned();
                "to act before the first step, write `on start`".to_owned()
            }
            None if terms.is_atom(atom) && grounder.vocabulary.origin(atom).is_none() => {
                format!("add `knows {text}` to its block")
            }
            _ => "an agent sees the atoms that it `knows`, its own variables and replies, and the protocol"
                .to_owned(),
        };
        return fail(reading.span, format!("`{}` cannot see `{text}`", terms.name(block.agent)), help);
    }
    Ok(())
}
