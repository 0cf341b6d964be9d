//! Logs that are legal but for their last message, which the protocol allows close by.

use indexmap::{IndexMap, IndexSet};

use super::judge::confirm;
use super::records::{Conversation, Record};
use super::space::{Edge, Space};
use crate::monitor::findings::Halt;
use crate::monitor::watch::Monitor;

/// A message is tried at so many places before its own, at so many after it, and beside so many alternatives.
const REACH: usize = 4;
/// No more records than this are tried.
const MAX_RECORDS: usize = 100_000;

/// For each message, at most one near miss of each kind is kept.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    TooEarly,
    /// It comes again, or else later than it may.
    TooLate,
    BesideAlternative,
    Reversed,
}

struct Candidate {
    /// The position of its message.
    message: usize,
    kind: Kind,
}

pub(super) struct NearMisses {
    pub(super) logs: Vec<Conversation>,
    /// Every message was tried.
    pub(super) is_complete: bool,
}

pub(super) fn find(
    space: &Space<'_>,
    monitor: Monitor,
    is_late: &dyn Fn() -> bool,
) -> Result<NearMisses, Halt> {
    // One member of a group stands for all, and the first edge is the nearest to the start.
    let mut firsts: IndexMap<_, Edge> = IndexMap::new();
    for &edge in space.edges.iter().flatten().filter(|&&edge| space.is_message(edge)) {
        firsts.entry((space.form(edge.covers), space.label(edge.covers).word)).or_insert(edge);
    }
    let (mut candidates, mut logs): (Vec<Candidate>, Vec<Conversation>) = Default::default();
    let mut size: usize = 0;
    for (message, &edge) in firsts.values().enumerate() {
        for (kind, log) in if size < MAX_RECORDS { around(space, edge) } else { Vec::new() } {
            size += log.records.len();
            candidates.push(Candidate { message, kind });
            logs.push(log);
        }
    }
    let is_rejected: Vec<bool> = confirm(monitor, &mut logs, is_late)?;
    let is_complete: bool = size < MAX_RECORDS && is_rejected.len() == logs.len();
    let (mut served, mut seen): (IndexSet<(usize, Kind)>, IndexSet<Vec<Record>>) = Default::default();
    let is_kept = |(log, (Candidate { message, kind }, is_rejected)): (Conversation, (Candidate, bool))| {
        let is_first: bool = is_rejected && served.insert((message, kind));
        (is_first && seen.insert(log.records.iter().map(Record::bare).collect())).then_some(log)
    };
    let logs = logs.into_iter().zip(candidates.into_iter().zip(is_rejected)).filter_map(is_kept).collect();
    Ok(NearMisses { logs, is_complete })
}

/// Lists the logs that have the message of `edge` a little out of place, the nearest of each kind first.
fn around(space: &Space<'_>, edge: Edge) -> Vec<(Kind, Conversation)> {
    let way: Vec<Edge> = space.way_to(edge.from);
    let log_of = |further: &[Edge]| Conversation::of_run(space, &[&way, further].concat()).records;
    let whole: Vec<Record> =
        log_of(&[edge].into_iter().chain(space.way_to_close(edge.to)).collect::<Vec<Edge>>());
    let at: usize = way.iter().filter(|&&it| space.is_message(it)).count();
    let (message, name): (&Record, &str) = (&whole[at], &whole[at].performative);
    let mut found: Vec<(Kind, Conversation)> = Vec::new();
    let mut add = |kind: Kind, legal: &[Record], last: &Record, fault: String| {
        found.push((kind, Conversation::near_miss(legal, last, fault)))
    };
    for length in (0..at).rev().take(REACH) {
        add(
            Kind::TooEarly,
            &whole[..length],
            message,
            format!("{name} comes before {}", whole[length].performative),
        );
    }
    add(Kind::TooLate, &whole[..=at], message, format!("{name} comes again"));
    for last in (at + 1..whole.len()).filter(|&last| last <= at + REACH || last + 1 == whole.len()) {
        add(
            Kind::TooLate,
            &whole[..=last],
            message,
            format!("{name} comes after {}", whole[last].performative),
        );
    }
    let is_alternative = |other: &&Edge| {
        space.is_message(**other) && space.label(other.covers).word != space.label(edge.covers).word
    };
    for &other in space.edges[edge.from as usize].iter().filter(is_alternative).take(REACH) {
        let legal: Vec<Record> = log_of(&[other]);
        add(
            Kind::BesideAlternative,
            &legal,
            message,
            format!("{name} comes as well as {}", legal[at].performative),
        );
    }
    if let [receiver] = &message.receivers[..] {
        let mut reversed: Record = message.bare();
        (reversed.sender, reversed.receivers) = (receiver.clone(), vec![message.sender.clone()]);
        add(Kind::Reversed, &whole[..at], &reversed, format!("{name} goes the wrong way"));
    }
    found
}
