//! Where an account leaves its conversation: whether it has closed, who plays whom, and what may come next.

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::account::{Account, Context};
use super::cast::{AsideKind, Cast};
use super::people::{Party, People};
use super::protocol::{Act, Protocol};
use super::reading::Reading;
use super::table::{Agent, Operand};
use super::vocabulary::Vocabulary;
use crate::monitor::findings::{Allowed, Standing};

/// What may come next is gathered from so many readings.
const MAX_CONSULTED: usize = 2000;

/// Returns `None` if no reading that was found has closed.
pub(super) fn closure(context: &Context<'_>, account: &Account) -> Option<Standing> {
    let (readings, protocol) = (&account.readings, &account.stage().protocol);
    let is_closed = |reading: &Reading| reading.cast.owes_nothing() && protocol.is_closed(&reading.state);
    match readings.all.iter().position(is_closed) {
        Some(first) if first >= readings.sure => Some(Standing::ClosedSilently),
        Some(_) => Some(Standing::Closed),
        None => readings.all.iter().any(|it| is_broken_off(context, account, it)).then_some(Standing::Closed),
    }
}

/// Tells whether all that is still owed is between parties whom a cancel or a misunderstanding has parted.
fn is_broken_off(context: &Context<'_>, account: &Account, reading: &Reading) -> bool {
    let (Cast { bindings, asides, .. }, protocol) = (&*reading.cast, &account.stage().protocol);
    let parted = asides.iter().filter(|aside| aside.kind != AsideKind::Cancelling);
    let parted: FxHashSet<[Option<Agent>; 2]> =
        parted.map(|it| [it.from, it.to].map(|party| bindings.agent(party))).collect();
    if parted.is_empty() || context.people.len() == 2 {
        return !parted.is_empty();
    }
    let is_excused = |&act: &Act| {
        let (senders, receivers) = (protocol.senders(act), protocol.receivers(act));
        let are_parted = |&one: &Agent, &other: &Agent| {
            parted.contains(&[Some(one), Some(other)]) || parted.contains(&[Some(other), Some(one)])
        };
        !receivers.is_empty() && senders.iter().any(|from| receivers.iter().all(|to| are_parted(from, to)))
    };
    let unseen: Vec<Act> =
        protocol.acts(false).filter(is_excused).chain(protocol.silent.iter().copied()).collect();
    let onward = context.search(account.stage()).onward(reading, &unseen);
    context.sizes.troubles().is_inexact.update(|was| was || onward.is_partial);
    reading.cast.owes_nothing() && onward.all.iter().any(|it| protocol.is_closed(&it.state))
}

fn players<'a>(people: &'a People, cast: &'a Cast) -> impl Iterator<Item = (Agent, &'a str)> {
    (0..people.len() as Party)
        .filter_map(|party| Some((cast.bindings.agent(party)?, people.person(party).name)))
}

/// Returns each agent of the theory with the party that plays it, in the first reading.
pub(super) fn roles(people: &People, account: &Account) -> Vec<(String, String)> {
    let protocol: &Protocol = &account.stage().protocol;
    players(people, &account.readings.all[0].cast)
        .map(|it| (protocol.agent_name(it.0), it.1.to_owned()))
        .collect()
}

/// Returns the messages that may come next, in any reading.
pub(super) fn allowed(vocabulary: &Vocabulary, people: &People, account: &Account) -> Vec<Allowed> {
    let (all, protocol): (&[Reading], &Protocol) = (&account.readings.all, &account.stage().protocol);
    let mut found: IndexSet<Allowed> = IndexSet::new();
    for alike in all[..all.len().min(MAX_CONSULTED)].chunk_by(|one, other| one.cast == other.cast) {
        let cast: &Cast = &alike[0].cast;
        let names: FxHashMap<Agent, &str> = players(people, cast).collect();
        let name =
            |agent: Agent| names.get(&agent).map_or_else(|| protocol.agent_name(agent), |&it| it.to_owned());
        let spell = |operand: &Operand| match operand {
            Operand::Agents(agents) => Vec::from_iter(agents.iter().copied().map(name)).join(" and "),
            Operand::Values(values) => values.join(" and "),
            Operand::Content(content) => content.clone(),
        };
        let allowed = |act: Act, receivers: Vec<Agent>| {
            let label = protocol.label(act);
            let mut performative: String = vocabulary.names.get(&label.word).cloned().unwrap_or_default();
            let parameters = vocabulary.parameters_of(Some(label.word)).iter();
            if parameters.zip(&label.operands).any(|(it, _)| it.is_needed || !it.is_content) {
                performative += &format!("({})", Vec::from_iter(label.operands.iter().map(spell)).join(", "));
            }
            let [senders, receivers] =
                [protocol.senders(act), receivers].map(|all| all.into_iter().map(name).collect());
            Allowed { action: protocol.spell(act), senders, receivers, performative }
        };
        for pending in cast.pending.iter().filter(|pending| pending.is_owed) {
            let mut receivers: Vec<Agent> = protocol.receivers(pending.act);
            receivers.retain(|&agent| pending.awaits(protocol, agent));
            found.insert(allowed(pending.act, receivers));
        }
        let is_possible = |&act: &Act| {
            alike.iter().any(|reading| protocol.is_possible(&reading.state, act))
                && (cast.owes_nothing() || cast.owed_by(protocol.senders(act).first().copied()).is_none())
        };
        found.extend(
            protocol.acts(false).filter(is_possible).map(|act| allowed(act, protocol.receivers(act))),
        );
    }
    found.into_iter().collect()
}
