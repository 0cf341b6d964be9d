//! The passes that come before any claim: the protocol, and then the agents.

use super::{agents, protocol};
use crate::fault::Errors;
use crate::ground::grounder::{Grounder, Stage};

pub(super) fn lower_runs(grounder: &mut Grounder<'_>, errors: &mut Errors) {
    grounder.has_errors = !errors.is_empty();
    agents::declare_blocks(grounder, errors);
    grounder.protocol = protocol::lower_protocol(grounder, errors);

    (grounder.stage, grounder.has_errors) = (Stage::Blocks, !errors.is_empty());
    agents::lower_commands(grounder, errors);

    (grounder.stage, grounder.has_errors) = (Stage::Claims, !errors.is_empty());
    agents::describe_actions(grounder, errors);
}
