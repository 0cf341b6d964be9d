//! A recorded conversation as a sequence diagram.

use anml_syntax::log::Message;
use anml_workbench::diagram::{Event, MAX_NODES, Sequence};
use anml_workbench::monitor::{Judged, Standing, Summary};
use anml_workbench::report::conversations::{Ending, choices, title};
use anml_workbench::report::printable::printable;
use anml_workbench::status::Status;
use indexmap::IndexSet;

use crate::errors::{refuse, require_known};
use crate::recording::Recording;

const MAX_LANES: usize = 100;

/// Draws the conversations with the id `wanted`, or else with the log's first id. Returns that id too.
pub fn sequence(recording: &mut Recording<'_>, wanted: Option<String>) -> Result<(String, Sequence), Status> {
    let mut id: Option<String> = wanted.clone();
    let mut others: IndexSet<String> = IndexSet::new();
    let mut drawing = Drawing::default();
    while let Some(message) = recording.next_message() {
        if *id.get_or_insert_with(|| message.conversation.clone()) != message.conversation {
            others.insert(message.conversation);
            continue;
        }
        for judged in recording.hear(&message)? {
            drawing.add(&message, judged);
        }
        if drawing.events.len() > MAX_NODES || drawing.lanes.len() > MAX_LANES {
            let limit = format!(
                "the conversation passes the limit of {MAX_NODES} messages or {MAX_LANES} parties in a picture"
            );
            return Err(refuse(&limit, "`anml monitor` names the line of each violation"));
        }
    }
    let id: String = id.unwrap_or_default();
    if drawing.events.is_empty() {
        let ids: Vec<String> = others.iter().map(|other| printable(other)).collect();
        require_known(
            wanted.as_deref().into_iter(),
            &Vec::from_iter(ids.iter().map(String::as_str)),
            "conversation",
        )?;
        return Err(refuse(
            &format!("`{}` has no message", recording.name),
            "name a log of FIPA ACL messages or JSON Lines",
        ));
    }
    for &conversation in &drawing.conversations {
        let Summary { standing, allowed, .. } = recording.monitor.summary(conversation);
        let word: &str = Ending::new(standing, false).word();
        let owed: Vec<String> = match standing {
            Standing::Open => choices(&allowed).into_iter().map(|choice| format!("Owed: {choice}")).collect(),
            _ => Vec::new(),
        };
        let lines =
            [format!("{} ends {word}", title(&recording.monitor, conversation))].into_iter().chain(owed);
        drawing.events.push(Event::Note {
            lane: None,
            lines: lines.map(|line| printable(&line)).collect(),
            is_fault: false,
        });
    }
    if wanted.is_none() && !others.is_empty() {
        let line = format!("The log has {} more; --conversation ID draws another.", others.len());
        drawing.events.push(Event::Note { lane: None, lines: vec![line], is_fault: false });
    }
    Ok((
        id,
        Sequence {
            lanes: drawing.lanes.iter().map(|lane| printable(lane)).collect(),
            events: drawing.events,
        },
    ))
}

#[derive(Default)]
struct Drawing {
    lanes: IndexSet<String>,
    events: Vec<Event>,
    conversations: IndexSet<usize>,
}

impl Drawing {
    fn add(&mut self, message: &Message, Judged { conversation, receivers, violation }: Judged<'_>) {
        self.conversations.insert(conversation);
        let mut lane = |name: &str| self.lanes.insert_full(name.to_owned()).0;
        let from: usize = lane(&message.sender);
        let to: Vec<usize> = receivers.into_iter().map(lane).collect();
        let lines: Vec<String> = vec![printable(&message.performative.to_lowercase())];
        self.events.push(Event::Message { from, to, lines, is_fault: violation.is_some() });
        if let Some(allowed) = violation {
            let rest: &str =
                if allowed.is_empty() { "No message is allowed there." } else { "Allowed there:" };
            let lines =
                [format!("Violation at line {}. {rest}", message.line)].into_iter().chain(choices(&allowed));
            self.events.push(Event::Note {
                lane: None,
                lines: lines.map(|line| printable(&line)).collect(),
                is_fault: true,
            });
        }
    }
}
