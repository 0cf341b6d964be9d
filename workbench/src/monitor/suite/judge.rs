//! Asks a monitor what it makes of some conversations.

use std::cell::RefCell;
use std::io;

use anml_syntax::log::{BadRecord, Batch, read_batches};
use serde_json::Value;

use super::records::Conversation;
use crate::monitor::findings::{Ending, Halt, Interests, Observer, Report, Violation};
use crate::monitor::watch::Monitor;

/// What has been reported of one conversation. One between two agents is reported for each pair that it has.
#[derive(Clone, Default)]
struct Findings {
    worst: Option<Ending>,
    first_violation: Option<usize>,
}

/// The id of a conversation is its position.
struct Listener(Vec<Findings>);

impl Observer for Listener {
    fn interests(&self) -> Interests {
        Interests {
            messages: false,
            closed_conversations: true,
            details: false,
            early_reports: false,
            violations: 1,
        }
    }

    fn violation(&mut self, _: &str, _: &Violation, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn conversation(&mut self, report: &Report) -> io::Result<()> {
        if let Some(findings) = report.id.parse().ok().and_then(|at: usize| self.0.get_mut(at)) {
            findings.worst = findings.worst.max(Some(report.ending()));
            let lines = report.violations.first_few.iter().map(|it| it.line);
            findings.first_violation = lines.chain(findings.first_violation).min();
        }
        Ok(())
    }

    fn unreadable(&mut self, record: &BadRecord) -> io::Result<()> {
        Err(io::Error::other(format!("the monitor cannot read a record: {}", record.message)))
    }

    fn note(&mut self, _: &str) -> io::Result<()> {
        Ok(())
    }
}

/// Tells of each conversation whether it comes to what it expects. A violation must be its last message.
/// An open one is changed to closed where some other reading of its messages closes.
pub(super) fn confirm(monitor: Monitor, conversations: &mut [Conversation]) -> Result<Vec<bool>, Halt> {
    let records = conversations
        .iter()
        .enumerate()
        .flat_map(|(at, it)| it.records.iter().map(move |record| record.bare().to_json(&at.to_string())));
    let log: String = records.map(|record| format!("{}\n", Value::Object(record))).collect();
    let Listener(findings) = listen(monitor, &log, Listener(vec![Findings::default(); conversations.len()]))?;
    let mut last_line: usize = 0;
    let is_confirmed =
        |(conversation, Findings { worst, first_violation }): (&mut Conversation, Findings)| {
            last_line += conversation.records.len();
            if conversation.is_open() && worst == Some(Ending::Closed) {
                conversation.expected = Ending::Closed;
            }
            worst == Some(conversation.expected) && first_violation.is_none_or(|line| line == last_line)
        };
    Ok(conversations.iter_mut().zip(findings).map(is_confirmed).collect())
}

fn listen(monitor: Monitor, log: &str, listener: Listener) -> Result<Listener, Halt> {
    let form = monitor.form();
    let (parts, halt): (RefCell<(Monitor, Listener)>, RefCell<Option<Halt>>) =
        (RefCell::new((monitor, listener)), RefCell::default());
    read_batches(&mut log.as_bytes(), form, &|mut batch: Batch| {
        let (monitor, listener): &mut (Monitor, Listener) = &mut parts.borrow_mut();
        let goes_on: bool =
            monitor.hear(&mut batch, listener).map_err(|it| halt.replace(Some(it))).unwrap_or(false);
        goes_on.then_some(batch)
    })?;
    let (monitor, mut listener): (Monitor, Listener) = parts.into_inner();
    halt.into_inner().map_or_else(|| monitor.finish(&mut listener), Err).map(|_| listener)
}
