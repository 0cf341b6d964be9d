//! A recorded conversation as a sequence diagram.

use std::io;

use anml_syntax::log::BadRecord;
use anml_workbench::diagram::{Event, MAX_NODES, Sequence};
use anml_workbench::monitor::{
    Ending, Heard, Interests, Monitor, Observer, Report, Standing, Totals, Violation,
};
use anml_workbench::report::conversations::{choices, reason};
use anml_workbench::report::printable::printable;
use anml_workbench::status::Status;
use indexmap::IndexSet;

use crate::errors::{refuse, require_known};
use crate::recording::Source;

const MAX_LANES: usize = 100;

pub struct Drawn {
    pub id: String,
    pub sequence: Sequence,
    pub status: Status,
}

struct Drawing<'a> {
    source: &'a Source<'a>,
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

/// Draws the conversations with the id `wanted`, or else with the log's first id.
pub fn sequence(source: &Source<'_>, monitor: Monitor, wanted: Option<String>) -> Result<Drawn, Status> {
    let is_of_wire: bool = monitor.is_of_wire();
    if is_of_wire && wanted.is_some() {
        return Err(refuse("JSON-RPC traffic is drawn whole", "leave out --conversation"));
    }
    let (others, lanes, events) = Default::default();
    let mut drawing = Drawing {
        source,
        id: wanted.clone(),
        is_of_wire,
        others,
        is_at_hand: false,
        lanes,
        events,
        unread: 0,
    };
    let totals: Totals = source.watch(monitor, &mut drawing).unwrap_or(Err(Status::BadInput))?;
    if drawing.is_too_large() || totals.stopped_at.is_some() {
        let limit = format!(
            "the conversation passes the limit of {MAX_NODES} messages or {MAX_LANES} parties in a picture, or that of --memory"
        );
        return Err(refuse(&limit, "`anml monitor` names the line of each violation"));
    }
    if drawing.events.is_empty() {
        let ids: Vec<String> = drawing.others.iter().map(|other| printable(other)).collect();
        require_known(
            wanted.as_deref().into_iter(),
            &Vec::from_iter(ids.iter().map(String::as_str)),
            "conversation",
        )?;
        return Err(refuse(
            &format!("`{}` has no message", source.name),
            "name a log of FIPA ACL messages or JSON Lines",
        ));
    }
    if wanted.is_none() && !drawing.others.is_empty() {
        let line = format!("The log has {} more; --conversation ID draws another.", drawing.others.len());
        drawing.add_note(line, Vec::new(), false);
    }
    Ok(Drawn {
        id: drawing.id.unwrap_or_default(),
        sequence: Sequence {
            lanes: drawing.lanes.iter().map(|lane| printable(lane)).collect(),
            events: drawing.events,
        },
        status: if totals.unread > 0 { Status::BadInput } else { Status::AsStated },
    })
}

impl Drawing<'_> {
    fn is_too_large(&self) -> bool {
        self.events.len() > MAX_NODES || self.lanes.len() > MAX_LANES
    }

    fn add_note(&mut self, heading: String, lines: Vec<String>, is_fault: bool) {
        let lines: Vec<String> = [heading].into_iter().chain(lines).map(|line| printable(&line)).collect();
        self.events.push(Event::Note { lane: None, lines, is_fault });
    }
}

impl Observer for Drawing<'_> {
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
            self.add_note(format!("Violation at line {}. {rest}{stop}", violation.line), lines, true);
        }
        Ok(())
    }

    fn conversation(&mut self, Report { id, title, standing, allowed, .. }: &Report) -> io::Result<()> {
        let is_open: bool = *standing == Standing::Open;
        if if self.is_of_wire { is_open } else { self.id.as_ref() == Some(id) } {
            let owed =
                choices(allowed).into_iter().filter(|_| is_open).map(|choice| format!("Owed: {choice}"));
            self.add_note(format!("{title} ends {}", Ending::of(standing).word()), owed.collect(), false);
        }
        Ok(())
    }

    fn unreadable(&mut self, record: &BadRecord) -> io::Result<()> {
        self.source.refuse_record(record, self.unread);
        self.unread += 1;
        Ok(())
    }

    fn note(&mut self, _: &str) -> io::Result<()> {
        Ok(())
    }
}
