//! Names for views that a user could have written. No verdict depends on them.

use anml_kernel::{Formula, Symbol, System, Terms};
use rustc_hash::FxHashMap;

use super::{Roles, StateId, Transition, View};
use crate::statechart::Statechart;

/// Hands out names of which no two are alike.
#[derive(Default)]
pub struct Namer {
    /// How often each name has been asked for.
    counts: FxHashMap<String, usize>,
}

impl Namer {
    pub fn fresh(&mut self, wanted: &str) -> String {
        let count: &mut usize = self.counts.entry(wanted.to_owned()).or_default();
        *count += 1;
        match *count {
            1 => wanted.to_owned(),
            count => self.fresh(&format!("{wanted}-{count}")),
        }
    }
}

/// Joins the words of any text to a name: `asked(c1)` gives `asked-c1`.
pub fn as_name(text: &str) -> String {
    let words =
        text.split(|it: char| !it.is_alphanumeric() && it != '_').map(|word| word.trim_start_matches('_'));
    Vec::from_iter(words.filter(|word| !word.is_empty())).join("-")
}

/// A view is named by the state that its move enters, or else by that move.
pub(super) fn of_view(
    terms: &Terms,
    system: &System,
    chart: &Statechart,
    roles: &Roles,
    agent: Symbol,
    view: &View,
) -> String {
    let Some(Transition { from, action, to }) = view.origin else {
        return as_name(&format!("{} start", terms.name(agent)));
    };
    let holds = |state: StateId, atom: Formula| system.get(&roles.states[state as usize], atom) == Some(true);
    let entered =
        chart.states.iter().find(|it| !it.is_last_message && holds(to, it.atom) && !holds(from, it.atom));
    let after = || format!("after {}", terms.as_action(action).map_or("", |it| terms.name(it.name)));
    as_name(&format!("{} {}", terms.name(agent), entered.map_or_else(after, |state| state.name.clone())))
}
