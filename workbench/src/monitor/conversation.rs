//! One conversation: its parties, and what its messages so far allow.
//!
//! It starts with the smallest groups. When a newcomer finds no part to play, the first messages are
//! read again with a larger group, so only those are kept.

use std::rc::Rc;

use indexmap::IndexSet;

use super::readings::{Delivery, MAX_READINGS, Names, Party, Reading, Readings};
use super::sizes::{Size, Sizes};
use super::table::{Action, Agent, Performative, State, Table};
use super::{Allowed, Standing};

/// A newcomer is admitted for this many messages, and this many more for each party.
const OPENING: usize = 16;
const OPENING_PER_PARTY: usize = 4;

pub(super) struct Conversation {
    pub(super) names: Names,
    size: Size,
    table: Rc<Table>,
    readings: Readings,
    /// The messages so far, or `None` once no newcomer can be admitted.
    opening: Option<Vec<Delivery>>,
    /// The group that an opening call goes to, while it is still going out.
    called_group: Option<usize>,
    /// The messages at the end of `opening` that are in no reading yet. Each adds one to that group.
    gathered: usize,
    is_given_up: bool,
}

impl Conversation {
    pub(super) fn new(sizes: &Sizes) -> Self {
        let size = sizes.first_size.clone();
        let table = Rc::clone(&sizes.first_table);
        let readings = Readings::start(&table);
        let opening: Option<Vec<Delivery>> = (!size.is_empty()).then(Vec::new);
        let is_given_up = readings.all.len() > MAX_READINGS;
        Self {
            names: Names::default(),
            size,
            table,
            readings,
            opening,
            called_group: None,
            gathered: 0,
            is_given_up,
        }
    }

    /// Reads a message. An illegal one changes nothing, and its error lists the moves that were allowed
    /// in its place.
    pub(super) fn hear(
        &mut self,
        sizes: &mut Sizes,
        word: Option<Performative>,
        sender: &str,
        receivers: &[&str],
    ) -> Result<(), Vec<Allowed>> {
        let known = self.names.len();
        let mut party = |name: &str| {
            self.names.get_index_of(name).unwrap_or_else(|| self.names.insert_full(name.into()).0) as Party
        };
        let from: Party = party(sender);
        let to: Vec<Party> = receivers.iter().map(|receiver| party(receiver)).collect();
        let deliveries: Vec<Delivery> =
            word.iter().flat_map(|&word| to.iter().map(move |&to| Delivery { word, from, to })).collect();
        let newcomers: usize = self.names.len() - known;
        if self.gathers(&deliveries, newcomers) {
            return Ok(());
        }
        self.settle(sizes);
        if self.is_given_up || self.take(&deliveries) || self.grow(sizes, &deliveries, newcomers) {
            return Ok(());
        }
        let allowed: Vec<Allowed> = self.allowed();
        if !(self.drop_pending_send(from) && self.take(&deliveries)) {
            self.names.truncate(known);
        }
        Err(allowed)
    }

    /// Puts off the reading of a call to one more member, so that the theory is read once for all.
    fn gathers(&mut self, deliveries: &[Delivery], newcomers: usize) -> bool {
        let Some(opening) = self.opening.as_mut().filter(|_| self.called_group.is_some()) else {
            return false;
        };
        let repeats =
            |delivery: &Delivery| (delivery.word, delivery.from) == (opening[0].word, opening[0].from);
        let is_call = deliveries.first().is_some_and(repeats) && newcomers == deliveries.len();
        if is_call {
            opening.extend(deliveries);
            self.gathered += newcomers;
        }
        is_call
    }

    /// Reads the calls that were put off.
    pub(super) fn settle(&mut self, sizes: &mut Sizes) {
        if let (Some(group), more @ 1..) = (self.called_group.take(), std::mem::take(&mut self.gathered)) {
            self.is_given_up = !self.reread(sizes, group, more, &[]);
        }
    }

    fn take(&mut self, deliveries: &[Delivery]) -> bool {
        self.readings
            .after(&self.table, &self.names, deliveries)
            .map(|readings| self.adopt(readings, deliveries))
            .is_some()
    }

    fn adopt(&mut self, readings: Readings, deliveries: &[Delivery]) {
        self.is_given_up = readings.all.len() > MAX_READINGS;
        self.readings = readings;
        let room = OPENING + OPENING_PER_PARTY * self.names.len();
        self.opening.take_if(|opening| opening.len() + deliveries.len() > room);
        self.opening.iter_mut().for_each(|opening| opening.extend(deliveries));
    }

    fn grow(&mut self, sizes: &mut Sizes, deliveries: &[Delivery], newcomers: usize) -> bool {
        // A sender and a receiver may each find a part without a new member.
        let counts = (newcomers.saturating_sub(2).max(1)..=newcomers).filter(|_| !deliveries.is_empty());
        let groups = self.size.len();
        let mut growths = counts.flat_map(|more| (0..groups).map(move |group| (group, more)));
        let grown: Option<(usize, usize)> =
            growths.find(|&(group, more)| self.reread(sizes, group, more, deliveries));
        self.called_group = grown.map(|(group, _)| group).filter(|_| self.is_all_one_call());
        grown.is_some()
    }

    fn is_all_one_call(&self) -> bool {
        let Some(opening @ [first, _, ..]) = self.opening.as_deref() else { return false };
        let is_call = |action: &&Action| action.word == first.word && action.receivers.len() == opening.len();
        let start: State = self.table.start();
        opening.iter().all(|delivery| (delivery.word, delivery.from) == (first.word, first.from))
            && self.table.actions.iter().filter(is_call).any(|action| self.table.is_possible(&start, action))
    }

    /// Reads the opening and then `deliveries` with `more` members in a group, and keeps that if it is legal.
    fn reread(&mut self, sizes: &mut Sizes, group: usize, more: usize, deliveries: &[Delivery]) -> bool {
        let mut size = self.size.clone();
        size[group] += more;
        let Some(all) = self.opening.as_ref().map(|opening| [opening, deliveries].concat()) else {
            return false;
        };
        let Some(table) = sizes.table(&size) else { return false };
        let Some(readings) = Readings::start(&table).after(&table, &self.names, &all) else { return false };
        self.size = size;
        self.table = table;
        self.adopt(readings, deliveries);
        true
    }

    /// Drops the sender's unfinished call, so that it is one violation and does not spoil all that the
    /// sender says later. Returns `false` if some reading has no such call.
    fn drop_pending_send(&mut self, sender: Party) -> bool {
        let table: &Table = &self.table;
        let pending_send = |reading: &Reading| reading.pending_send_of(table, Some(reading.agent(sender)?));
        let Some(pending) = self.readings.all.iter().map(pending_send).collect::<Option<Vec<usize>>>() else {
            return false;
        };
        for (reading, pending_send) in self.readings.all.iter_mut().zip(pending) {
            reading.pending.remove(pending_send);
        }
        self.opening = None;
        true
    }

    pub(super) fn standing(&self) -> Standing {
        let is_closed =
            |reading: &Reading| reading.pending.is_empty() && self.table.is_closed(&reading.state);
        match self.readings.all.iter().position(is_closed) {
            _ if self.is_given_up => Standing::Unknown,
            Some(first) if first < self.readings.sure => Standing::Closed,
            Some(_) => Standing::ClosedSilently,
            None => Standing::Open,
        }
    }

    /// Returns each agent of the theory with the party that plays it, in the first reading.
    pub(super) fn roles(&self) -> Vec<(String, String)> {
        let played = self.readings.all[0].bindings.iter().zip(&self.names);
        played
            .filter_map(|(agent, name)| Some((self.table.agent_name((*agent)?).to_owned(), name.to_string())))
            .collect()
    }

    /// Returns the messages that may come next, in any reading.
    pub(super) fn allowed(&self) -> Vec<Allowed> {
        let table: &Table = &self.table;
        let mut found: IndexSet<Allowed> = IndexSet::new();
        for reading in self.readings.all.iter().filter(|_| !self.is_given_up) {
            let name = |agent: Agent| match reading.bindings.iter().position(|&played| played == Some(agent))
            {
                Some(party) => self.names[party].to_string(),
                None => table.agent_name(agent).to_owned(),
            };
            let allowed = |action: &Action, receivers: &[Agent]| Allowed {
                action: table.spell(action),
                sender: action.sender.map(name),
                performative: action.name.clone(),
                receivers: receivers.iter().copied().map(name).collect(),
            };
            found.extend(
                reading.pending.iter().map(|pending_send| {
                    allowed(&table.actions[pending_send.action], &pending_send.receivers)
                }),
            );
            let is_possible = |action: &&Action| {
                !action.is_silent
                    && reading.pending_send_of(table, action.sender).is_none()
                    && table.is_possible(&reading.state, action)
            };
            found.extend(
                table.actions.iter().filter(is_possible).map(|action| allowed(action, &action.receivers)),
            );
        }
        found.into_iter().collect()
    }
}
