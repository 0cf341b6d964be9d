//! Expands `agent` blocks to a cast, whose formulas are over bits.

mod actions;
mod blocks;
mod commands;
mod finish;
mod readings;

use anml_kernel::Symbol;

use super::fairness::lower_fairness;
use super::network::{Commands, Unfinished, lay_channels};
use crate::fault::Errors;
use crate::ground::grounder::{Grounder, Stage};
use commands::WrittenCommand;

pub(super) use blocks::{declare_blocks, for_agents};

pub(super) fn lower_agents(grounder: &mut Grounder<'_>, errors: &mut Errors) {
    if let Some((written, compiled)) = grounder.theory.protocol.as_ref().zip(grounder.protocol.as_ref()) {
        for offer in compiled.kernel.moves() {
            grounder.agents.add_action(&grounder.vocabulary.terms, offer.action, written.span);
        }
    }
    let commands: Vec<WrittenCommand> = commands::read(grounder, errors);
    let network: Unfinished = lay_channels(grounder, &for_network(grounder, &commands), errors);
    lower_fairness(grounder, errors);
    // With a part missing, complaints about what an agent sees would mislead.
    if errors.is_empty() {
        finish::add_commands(grounder, &commands, errors);
    }
    grounder.stage = Stage::Preconditions;
    if errors.is_empty() {
        actions::describe(grounder, errors);
        network.finish(grounder, errors);
        finish::note_dependents(grounder);
        finish::define_first_states(grounder);
    }
}

fn for_network(grounder: &Grounder<'_>, commands: &[WrittenCommand]) -> Commands {
    let mut found = Commands::default();
    for WrittenCommand { block, response, span, .. } in
        commands.iter().filter(|_| grounder.theory.has_network)
    {
        let agent: Symbol = grounder.agents.cast.blocks[*block].agent;
        found.triggers.extend(response.triggers.iter().map(|&(trigger, span)| (agent, trigger, span)));
        found.actions.extend(response.actions.iter().flatten().map(|&action| (action, *span)));
        found.variables.extend(response.assignments.iter().map(|it| (agent, it.assignment.variable)));
    }
    found
}
