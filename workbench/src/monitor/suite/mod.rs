//! Logs for testing an implementation: runs that cover every move, and near misses.
//!
//! The protocol's states only suggest them. Each is handed out after a monitor has judged it.

mod judge;
mod near_misses;
mod records;
mod space;
mod tour;

use std::rc::Rc;
use std::time::Duration;

use anml_elaborate::Theory;
use anml_prover::Limits;
use indexmap::IndexSet;

use super::findings::Halt;
use super::flat::Table;
use super::machine::{Machine, Troubles};
use super::watch::Monitor;
use near_misses::NearMisses;
pub use records::Conversation;
use space::{Edge, Space};

pub use space::MAX_STATES;

#[derive(Default)]
pub struct Suite {
    pub runs: Vec<Conversation>,
    pub near_misses: Vec<Conversation>,
    pub covered: usize,
    /// These three list the other moves, each with the place of its rule. First, those that no listed state allows.
    pub unmade: Vec<String>,
    /// Those that were found only in a run with no message, which leaves no log.
    pub unlogged: Vec<String>,
    /// Those that were found only in a run that the monitor judges otherwise.
    pub unconfirmed: Vec<String>,
    /// Some states were not listed, at a limit on their number or on a channel.
    pub is_partial: bool,
    /// Some messages were not tried out of place, at a limit on time or on the number of records.
    pub lacks_near_misses: bool,
}

/// `theory` must have a protocol, and each of its channels gets so many `slots`. The monitors must be of the same theory.
pub fn test_suite(
    theory: Theory,
    slots: usize,
    monitors: [Monitor; 2],
    limits: Limits,
) -> Result<Suite, Halt> {
    let troubles: Rc<Troubles> = Rc::new(Troubles::new(limits.gauges.memory_used, limits.memory_mb));
    // To reject a log may take a monitor much longer than to accept one, and that must not cost the runs.
    let deadline: Duration = (limits.gauges.now)().saturating_add(limits.time / 2);
    let machine: Machine = Machine::new(Rc::new(theory), slots, &troubles).expect("a monitor has a protocol");
    let table = Table::new(machine, &mut IndexSet::default());
    let space = Space::list(&table, monitors[0].is_between_two());
    let [for_runs, for_near_misses] = monitors;
    let (logged, unlogged): (Vec<Vec<Edge>>, Vec<Vec<Edge>>) = tour::covering_runs(&space)
        .into_iter()
        .partition(|run| run.iter().any(|&edge| space.is_message(edge)));
    let mut drafts: Vec<Conversation> = logged.iter().map(|run| Conversation::of_run(&space, run)).collect();
    let is_confirmed: Vec<bool> = judge::confirm(for_runs, &mut drafts, &|| false)?;
    let moves = |runs: &mut dyn Iterator<Item = &Vec<Edge>>| -> IndexSet<u32> {
        runs.flatten().map(|it| it.covers).collect()
    };
    let covered: IndexSet<u32> =
        moves(&mut logged.iter().zip(&is_confirmed).filter(|it| *it.1).map(|it| it.0));
    let (found, silent): (IndexSet<u32>, IndexSet<u32>) =
        (moves(&mut logged.iter()), moves(&mut unlogged.iter()));
    let mut suite = Suite { covered: covered.len(), is_partial: space.is_partial, ..Suite::default() };
    for missing in (0..space.moves.len() as u32).filter(|it| !covered.contains(it)) {
        let list: &mut Vec<String> = match (found.contains(&missing), silent.contains(&missing)) {
            (true, _) => &mut suite.unconfirmed,
            (false, true) => &mut suite.unlogged,
            (false, false) => &mut suite.unmade,
        };
        list.push(format!("{} ({})", space.spell(missing), space.place(missing)));
    }
    suite.runs = drafts.into_iter().zip(is_confirmed).filter(|it| it.1).map(|it| it.0).collect();
    suite.runs.sort_by_key(Conversation::is_open);
    let NearMisses { logs, is_complete } =
        near_misses::find(&space, for_near_misses, &|| (limits.gauges.now)() > deadline)?;
    Ok(Suite { near_misses: logs, lacks_near_misses: !is_complete, ..suite })
}
