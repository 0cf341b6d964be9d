//! Asks a monitor what it makes of some conversations.

use std::cell::RefCell;
use std::io;

use anml_syntax::log::{BadRecord, Batch, Form, read_batches};
use serde_json::Value;

use super::records::Conversation;
use crate::monitor::findings::{Ending, Halt, Observer, Report, Violation};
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

/// Tells of each conversation whether it comes to what it expects, but leaves out those that come when it `is_late`.
/// A violation must be the last message. An open one is changed to closed where another reading of its messages closes.
pub(super) fn confirm(
    mut monitor: Monitor,
    conversations: &mut [Conversation],
    is_late: &dyn Fn() -> bool,
) -> Result<Vec<bool>, Halt> {
    let mut listener = Listener(Vec::new());
    for (at, conversation) in conversations.iter().enumerate().take_while(|_| !is_late()) {
        listener.0.push(Findings::default());
        for mut batch in batches(conversation, at, monitor.form())? {
            monitor.hear(&mut batch, &mut listener)?;
        }
    }
    monitor.finish(&mut listener)?;
    let is_confirmed =
        |(conversation, Findings { worst, first_violation }): (&mut Conversation, Findings)| {
            if conversation.is_open() && worst == Some(Ending::Closed) {
                conversation.expected = Ending::Closed;
            }
            worst == Some(conversation.expected)
                && first_violation.is_none_or(|line| line == conversation.records.len())
        };
    Ok(conversations.iter_mut().zip(listener.0).map(is_confirmed).collect())
}

/// The records go through their text, so that what is judged is what will be printed.
fn batches(conversation: &Conversation, id: usize, form: Form) -> io::Result<Vec<Batch>> {
    let records =
        conversation.records.iter().map(|record| Value::Object(record.bare().to_json(&id.to_string())));
    let (log, found): (String, RefCell<Vec<Batch>>) =
        (records.map(|it| format!("{it}\n")).collect(), RefCell::default());
    read_batches(&mut log.as_bytes(), form, &|batch: Batch| {
        found.borrow_mut().push(batch);
        Some(Batch::default())
    })?;
    Ok(found.into_inner())
}
