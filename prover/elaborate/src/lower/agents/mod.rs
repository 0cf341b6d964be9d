//! Expands `agent` blocks to a cast, whose formulas are over bits.

mod actions;
mod blocks;
mod commands;
mod finish;
mod readings;

use super::fairness::lower_fairness;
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
    lower_fairness(grounder, errors);
    // With a part missing, complaints about what an agent sees would mislead.
    if errors.is_empty() {
        finish::add_commands(grounder, &commands, errors);
    }
    grounder.stage = Stage::Preconditions;
    if errors.is_empty() {
        actions::describe(grounder, errors);
        finish::note_dependents(grounder);
        finish::define_first_states(grounder);
    }
}
