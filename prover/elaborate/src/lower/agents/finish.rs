//! Lowers the commands once they have all been read, and adds them to the cast.

use std::sync::Arc;

use anml_kernel::{Formula, Program, Terms};
use anml_syntax::Span;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::commands::WrittenCommand;
use super::readings::{require_visible, require_writable};
use crate::cast::{Checked, Command, Reply, Trigger, Update};
use crate::fault::{Elaborated, Errors};
use crate::ground::grounder::Grounder;
use crate::ground::vocabulary::Generated;
use crate::print::print_program;
use crate::systems::{Parts, first_states};

/// The replies, by their action and by whether they are exempt.
type Replies = FxHashMap<(Program, bool), Reply>;

pub(super) fn add_commands(grounder: &mut Grounder<'_>, commands: &[WrittenCommand], errors: &mut Errors) {
    let replies: Replies = add_replies(grounder, commands);
    let mut sources: IndexSet<Span> = IndexSet::new();
    for written in commands {
        let (source, is_new) = sources.insert_full(written.span);
        if is_new {
            grounder.add_source(written.span, Some(written.guard_span));
        }
        errors.keep(add_command(grounder, written, source, &replies));
    }
}

fn is_exempt(grounder: &Grounder<'_>, trigger: Trigger, action: Program) -> bool {
    matches!(trigger, Trigger::Illegal(_)) && grounder.vocabulary.is_not_understood(action)
}

/// Gives each block a bit for each reply that can be due from it, and says so what `due` means.
fn add_replies(grounder: &mut Grounder<'_>, commands: &[WrittenCommand]) -> Replies {
    let mut ways: IndexMap<(usize, Program), IndexSet<bool>> = IndexMap::new();
    for WrittenCommand { block, response, .. } in commands {
        for &(trigger, _) in response.triggers.iter().filter(|(trigger, _)| *trigger != Trigger::When) {
            for &action in response.actions.iter().flatten() {
                ways.entry((*block, action)).or_default().insert(is_exempt(grounder, trigger, action));
            }
        }
    }
    let mut replies = Replies::default();
    for ((block, action), ways) in ways {
        let atom: Formula = grounder.due_atom(action);
        let mut bits: Vec<Formula> = Vec::new();
        for &is_exempt in &ways {
            let spell = |terms: &Terms| format!("(due {} {is_exempt})", print_program(terms, action));
            let is_due = if ways.len() == 1 {
                atom
            } else {
                grounder.vocabulary.generated(Generated::DueAs(action, is_exempt), spell)
            };
            let reply = Reply { action, is_exempt, is_due };
            replies.insert((action, is_exempt), reply);
            grounder.agents.cast.blocks[block].replies.push(reply);
            bits.push(is_due);
        }
        let is_due: Formula = grounder.terms().any(bits);
        grounder.deferred.of_agents.insert(atom, is_due);
    }
    replies
}

fn add_command(
    grounder: &mut Grounder<'_>,
    written: &WrittenCommand,
    source: usize,
    replies: &Replies,
) -> Elaborated<()> {
    let WrittenCommand { block, guard: written_guard, ref response, .. } = *written;
    grounder.require_whole_actions(written.mentioned.iter())?;
    require_visible(grounder, block, written_guard, written.guard_span)?;
    for assignment in &response.assignments {
        require_writable(grounder, written, assignment)?;
    }
    let guard: Checked = grounder.lower_checked(written_guard, written.guard_span)?;
    let quote: Arc<str> = grounder.quote(written.span);
    let update: Arc<Update> =
        Arc::new(grounder.update(&response.assignments, &quote, &mut Grounder::spell_out));
    for atom in grounder.terms().atoms([written_guard]) {
        let lowered: Formula = grounder.lower(atom);
        grounder.agents.cast.lowered.insert(atom, lowered);
    }
    for &(trigger, _) in &response.triggers {
        for &action in &response.actions {
            let reply = action
                .filter(|_| trigger != Trigger::When)
                .map(|it| replies[&(it, is_exempt(grounder, trigger, it))]);
            let (cast, guard, update) = (&mut grounder.agents.cast, guard.clone(), Arc::clone(&update));
            cast.blocks[block].triggered.entry(trigger).or_default().push(cast.commands.len());
            cast.commands.push(Command {
                block,
                trigger,
                guard,
                written_guard,
                action,
                reply,
                update,
                source,
            });
        }
    }
    Ok(())
}

/// Notes the blocks that cannot be set alone against any partners.
pub(super) fn note_dependents(grounder: &mut Grounder<'_>) {
    let (agents, terms) = (&mut grounder.agents, &grounder.vocabulary.terms);
    let mut writers: FxHashMap<usize, FxHashSet<usize>> = FxHashMap::default();
    for Command { block, update, .. } in &agents.cast.commands {
        for assignment in &update.assignments {
            writers.entry(assignment.variable).or_default().insert(*block);
        }
    }
    // Through `start`, what the protocol offers may depend on a variable that no rule names.
    let guards = grounder
        .protocol
        .iter()
        .filter(|_| !writers.is_empty())
        .flat_map(|it| it.kernel.moves())
        .map(|it| it.guard);
    for variable in terms.atoms(guards).into_iter().filter_map(|bit| agents.variables.holding(bit)) {
        let Some(writers) = writers.get(&variable) else { continue };
        for block in (0..agents.cast.blocks.len()).filter(|block| writers.iter().any(|other| other != block))
        {
            let reason =
                format!("`start` reads `{}`, which another block sets", agents.variables.all[variable].name);
            agents.dependents.entry(block).or_insert(reason);
        }
    }
    for Command { block, guard, update, .. } in &agents.cast.commands {
        let hazards = guard.hazards.iter().chain(&update.hazards).map(|hazard| hazard.condition);
        let read = update.writes.iter().map(|write| write.value).chain(hazards).chain([guard.formula]);
        let is_of_another = |&variable: &usize| {
            let owner: Option<usize> = agents.variables.all[variable].block;
            owner.iter().chain(writers.get(&variable).into_iter().flatten()).any(|other| other != block)
        };
        let mut variables = terms.atoms(read).into_iter().filter_map(|bit| agents.variables.holding(bit));
        if let Some(variable) = variables.find(is_of_another) {
            let reason =
                format!("it reads `{}`, which another block decides", agents.variables.all[variable].name);
            agents.dependents.entry(*block).or_insert(reason);
        }
    }
}

/// Beside agents, `start` without a protocol says that a run can start in this state.
pub(super) fn define_first_states(grounder: &mut Grounder<'_>) {
    if grounder.theory.has_blocks && grounder.protocol.is_none() {
        let agents = &grounder.agents;
        let parts = Parts {
            cast: &agents.cast,
            variables: &agents.variables,
            protocol: None,
            chart: None,
            hazards: &[],
            roles: None,
        };
        let first: Formula = first_states(&mut grounder.vocabulary.terms, parts);
        grounder.deferred.of_agents.insert(grounder.vocabulary.first(), first);
    }
}
