//! An agent of a theory with a network. Its state is what its moves read and write, over all the runs of the system.

use anml_elaborate::Theory;
use anml_elaborate::network::{Delivered, Delivery, Network};
use anml_elaborate::print::print_formula;
use anml_elaborate::roles::{Namer, as_name};
use anml_elaborate::statechart::Statechart;
use anml_elaborate::variables::Variable;
use anml_kernel::{Formula, Move, Program, Symbol, System, Transition};
use anml_prover::{Budget, Explored, Narrator, Unknown, explore};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

use super::machine::{Event, EventKind, RoleMachine, RoleState, RoleTransition};
use crate::parties::Parties;

pub const MAX_STATES: usize = 500_000;

/// A step of the system, as one agent meets it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Step {
    action: Program,
    to: usize,
}

fn performer(theory: &Theory, action: Program) -> Option<Symbol> {
    let is_mishap: bool = theory.cast.network.as_ref().is_some_and(|network| network.is_mishap(action));
    theory.kernel.terms().as_action(action)?.performer.filter(|_| !is_mishap)
}

fn performers(whole: &Theory) -> IndexSet<Symbol> {
    let moves = whole.kernel.system().into_iter().flat_map(|system| system.moves());
    moves.filter_map(|it| performer(whole, it.action)).collect()
}

/// `whole` is the theory with the system that has the channels.
pub fn networked_roles(whole: &Theory) -> Vec<&str> {
    performers(whole).into_iter().map(|agent| whole.kernel.terms().name(agent)).collect()
}

/// Returns the bits that an agent's moves write or their guards read. `start` reads all, and so does not count.
fn own_bits(whole: &Theory, system: &System, chart: &Statechart, agent: Symbol) -> FxHashSet<Formula> {
    let (terms, mut bits) = (whole.kernel.terms(), FxHashSet::default());
    for (move_id, Move { action, writes, choices, .. }) in (0..).zip(system.moves()) {
        if performer(whole, *action) == Some(agent) {
            let chosen = choices.iter().flatten().flat_map(|branch| &branch.writes);
            bits.extend(writes.iter().chain(chosen).map(|write| write.bit));
            let written = terms.atoms([chart.instance_of(move_id).guard]).into_iter();
            let read = written.map(|atom| chart.lowered.get(&atom).copied().unwrap_or(atom));
            bits.extend(terms.atoms(read.filter(|&it| Some(it) != chart.start)));
        }
    }
    bits
}

/// Lists what holds of some bits in a state of the system. No channel is among it.
fn holdings(
    narrator: &Narrator<'_>,
    whole: &Theory,
    chart: &Statechart,
    bits: &FxHashSet<Formula>,
    state: &[u64],
) -> Vec<String> {
    let system: &System = whole.kernel.system().expect("a network has a system");
    let holds = |bit: Formula| system.get(state, bit) == Some(true);
    let states =
        chart.states.iter().filter(|it| bits.contains(&it.atom) && holds(it.atom)).map(|it| it.name.clone());
    let is_own = |variable: &&Variable| variable.number.bits.iter().any(|bit| bits.contains(bit));
    let values =
        whole.variables.all.iter().filter(is_own).filter_map(|it| whole.variables.listed_setting(it, holds));
    let replies = whole.cast.blocks.iter().flat_map(|block| &block.replies);
    let due = replies.filter(|it| bits.contains(&it.is_due) && holds(it.is_due));
    let midway = chart.midway.iter().enumerate().filter(|(_, bit)| bits.contains(bit) && holds(**bit));
    let atoms = narrator.kept_atoms().iter().filter(|bit| bits.contains(bit) && holds(**bit));
    (states.chain(values).chain(due.map(|it| format!("due({})", narrator.spell(it.action)))))
        .chain(midway.map(|(at, _)| format!("midway({})", at + 1)))
        .chain(atoms.map(|&atom| print_formula(whole.kernel.terms(), atom)))
        .collect()
}

/// `whole` must have slots enough for every run, and `position` is that of the role among [`networked_roles`].
/// Returns `None` if the system has more than [`MAX_STATES`] states.
pub fn networked_machine(
    whole: &Theory,
    position: usize,
    budget: &Budget,
) -> Result<Option<RoleMachine>, Unknown> {
    let (Some(system), Some(chart), Some(mut narrator)) =
        (whole.kernel.system(), &whole.statechart, Narrator::new(whole))
    else {
        unreachable!("a theory with a role has a system")
    };
    let Some(Explored { states, transitions, .. }) = explore(whole, MAX_STATES, budget)? else {
        return Ok(None);
    };
    let agent: Symbol = performers(whole)[position];
    let bits: FxHashSet<Formula> = own_bits(whole, system, chart, agent);
    let mut may_stop: IndexMap<Vec<String>, bool> = IndexMap::new();
    let mut local_of: Vec<usize> = Vec::new();
    for state in &states {
        narrator.enter(state);
        let entry = may_stop.entry(holdings(&narrator, whole, chart, &bits, state));
        local_of.push(entry.index());
        *entry.or_default() |= narrator.is_closed();
    }
    let mut steps: Vec<IndexSet<Step>> = vec![IndexSet::new(); may_stop.len()];
    for (&from, onward) in local_of.iter().zip(&transitions) {
        let all = onward.iter().map(|&Transition { move_id, to }| Step {
            action: narrator.action_of(move_id),
            to: local_of[to as usize],
        });
        steps[from]
            .extend(all.filter(|step| step.to != from || performer(whole, step.action) == Some(agent)));
    }
    let (parties, role) = (Parties::new(whole, chart, usize::MAX), whole.kernel.terms().name(agent));
    let transition = |Step { action, to }: Step| {
        let network: Option<&Network> = whole.cast.network.as_deref();
        let event: Event = match network.and_then(|it| it.delivered(action)) {
            Some(Delivered { delivery: Delivery::Receive, receiver, message }) if receiver == agent => {
                Event::new(whole, &parties, agent, message, EventKind::Receive)
            }
            _ => Event::new(whole, &parties, agent, action, EventKind::Observe),
        };
        RoleTransition { event, to }
    };
    let mut namer = Namer::default();
    let state = |((holding, may_stop), steps): ((Vec<String>, bool), IndexSet<Step>)| {
        let meaning: String = if holding.is_empty() { "start".to_owned() } else { holding.join(" & ") };
        RoleState {
            name: namer.fresh(&as_name(&meaning)),
            meanings: [meaning].into(),
            may_stop,
            transitions: steps.into_iter().map(transition).collect(),
        }
    };
    Ok(Some(RoleMachine {
        role: role.to_owned(),
        states: may_stop.into_iter().zip(steps).map(state).collect(),
    }))
}
