//! A recorded conversation as a sequence diagram.

use std::io;

use anml_syntax::log::BadRecord;
use indexmap::IndexSet;

use super::picture::Picture;
use crate::diagram::{Event, MAX_NODES, Sequence};
use crate::monitor::{Ending, Heard, Interests, Monitor, Observer, Report, Standing, Totals, Violation};
use crate::refusal::{Refusal, require_known};
use crate::report::conversations::{choices, reason};
use crate::report::printable::printable;

const MAX_LANES: usize = 100;

pub struct DrawnLog {
    /// That of the conversation.
    pub id: String,
    pub picture: Picture,
}

/// Draws a conversation as a monitor hears it.
pub struct LogDrawing<'a> {
    /// It is told of each record that cannot be read, and of how many came before.
    refuse_record: &'a dyn Fn(&BadRecord, usize),
    is_id_given: bool,
    /// It is that of the first message, unless one was asked for.
    id: Option<String>,
    /// The traffic of a wire is drawn whole.
    is_of_wire: bool,
    others: IndexSet<String>,
    /// The last message was drawn.
    is_at_hand: bool,
    lanes: IndexSet<String>,
    events: Vec<Event>,
    unread: usize,
}

impl<'a> LogDrawing<'a> {
    /// Draws the conversations with the id `wanted`, or else with the log's first id.
    pub fn new(
        monitor: &Monitor,
        wanted: Option<String>,
        refuse_record: &'a dyn Fn(&BadRecord, usize),
    ) -> Result<Self, Refusal> {
        let (is_of_wire, is_id_given): (bool, bool) = (monitor.is_of_wire(), wanted.is_some());
        if is_of_wire && is_id_given {
            return Err(Refusal::new("JSON-RPC traffic is drawn whole", "leave out --conversation"));
        }
        let (others, lanes, events) = Default::default();
        Ok(Self {
            refuse_record,
            is_id_given,
            id: wanted,
            is_of_wire,
            others,
            is_at_hand: false,
            lanes,
            events,
            unread: 0,
        })
    }

    /// `totals` are those of the whole log, which is called `name`.
    pub fn finish(mut self, name: &str, totals: &Totals) -> Result<DrawnLog, Refusal> {
        if self.is_too_large() || totals.stopped_at.is_some() {
            let limit = format!(
                "the conversation passes the limit of {MAX_NODES} messages or {MAX_LANES} parties in a picture, or that of --memory"
            );
            return Err(Refusal::new(limit, "`anml monitor` names the line of each violation"));
        }
        if self.events.is_empty() {
            let ids: Vec<&str> = self.others.iter().map(String::as_str).collect();
            require_known(self.id.as_deref().filter(|_| self.is_id_given), &ids, "conversation")?;
            return Err(Refusal::new(
                format!("`{name}` has no message"),
                "name a log of FIPA ACL messages or JSON Lines",
            ));
        }
        if !self.is_id_given && !self.others.is_empty() {
            let line = format!("The log has {} more; --conversation ID draws another.", self.others.len());
            self.add_note(line, Vec::new(), false);
        }
        let sequence = Sequence {
            lanes: self.lanes.iter().map(|lane| printable(lane)).collect(),
            events: self.events,
            notes: Vec::new(),
        };
        Ok(DrawnLog { id: self.id.unwrap_or_default(), picture: Picture::Sequence(sequence) })
    }

    fn is_too_large(&self) -> bool {
        self.events.len() > MAX_NODES || self.lanes.len() > MAX_LANES
    }

    fn add_note(&mut self, heading: String, lines: Vec<String>, is_fault: bool) {
        let lines: Vec<String> = [heading].into_iter().chain(lines).map(|line| printable(&line)).collect();
        self.events.push(Event::Note { lane: None, lines, is_fault });
    }
}

impl Observer for LogDrawing<'_> {
    fn interests(&self) -> Interests {
        Interests {
            messages: true,
            closed_conversations: !self.is_of_wire,
            details: false,
            early_reports: false,
            violations: 0,
        }
    }

    fn message(&mut self, &Heard { conversation, sender, receivers, performative }: &Heard<'_>) {
        let is_wanted: bool = self.id.get_or_insert_with(|| conversation.to_owned()) == conversation;
        self.is_at_hand = is_wanted && !self.is_too_large();
        if !is_wanted {
            self.others.insert(conversation.to_owned());
        } else if self.is_at_hand {
            let mut lane = |name: &&str| self.lanes.insert_full((*name).to_owned()).0;
            let (from, to): (usize, Vec<usize>) = (lane(&sender), receivers.iter().map(lane).collect());
            self.events.push(Event::Message {
                from,
                to,
                lines: vec![printable(performative)],
                is_fault: false,
            });
        }
    }

    fn violation(&mut self, _: &str, violation: &Violation, _: usize) -> io::Result<()> {
        if self.is_at_hand
            && let Some(Event::Message { is_fault, .. }) = self.events.last_mut()
        {
            *is_fault = true;
            let (mut rest, lines): (String, Vec<String>) = reason(violation);
            rest[..1].make_ascii_uppercase();
            let stop: &str = if rest.ends_with(':') { "" } else { "." };
            let lines: Vec<String> = if violation.rule.is_none() { alternatives(lines) } else { lines };
            self.add_note(format!("Violation at line {}. {rest}{stop}", violation.line), lines, true);
        }
        Ok(())
    }

    fn conversation(&mut self, Report { id, title, standing, allowed, .. }: &Report) -> io::Result<()> {
        let is_open: bool = *standing == Standing::Open;
        if if self.is_of_wire { is_open } else { self.id.as_ref() == Some(id) } {
            let owed: Vec<String> = if is_open { alternatives(choices(allowed)) } else { Vec::new() };
            let sequel: &str = if owed.is_empty() { "" } else { "; one of these is owed:" };
            self.add_note(format!("{title} ends {}{sequel}", Ending::of(standing).word()), owed, false);
        }
        Ok(())
    }

    fn unreadable(&mut self, record: &BadRecord) -> io::Result<()> {
        (self.refuse_record)(record, self.unread);
        self.unread += 1;
        Ok(())
    }

    fn note(&mut self, _: &str) -> io::Result<()> {
        Ok(())
    }
}

/// Lines that stand one below the other would read as things that must all happen.
fn alternatives(mut choices: Vec<String>) -> Vec<String> {
    choices.iter_mut().skip(1).for_each(|choice| choice.insert_str(0, "or "));
    choices
}
