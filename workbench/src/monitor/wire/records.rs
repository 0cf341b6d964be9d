//! What is kept of each session, request, task and round.

use anml_syntax::log::Name;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::rules::{Rules, Side};
use super::streams::Streams;
use super::trial::Part;
use crate::monitor::findings::{Allowed, Report, Standing, Violations};

/// A value of a message, with the line that first had it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Seen<T> {
    pub(super) value: T,
    pub(super) line: usize,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Session {
    /// It starts the keys of all that belongs to the session.
    pub(super) key: Name,
    /// It is empty for the only session of a plain log.
    pub(super) title: Name,
    /// The name of the client, once the log has shown which side that is.
    pub(super) client: Option<Name>,
    pub(super) part: Part,
    #[serde(skip)]
    pub(super) violations: Violations,
}

/// One request.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Call {
    pub(super) asker: Side,
    pub(super) line: usize,
    pub(super) method: Name,
    pub(super) part: Part,
    /// The task that it names or has made.
    pub(super) task: Option<Name>,
    pub(super) details: Details,
}

/// The values of a request that later messages are compared with.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Details {
    /// In MCP, it names its version, as in 2026.
    pub(super) is_stateless: bool,
    /// A hash of what it is about: in MCP the tool, the prompt or the resource, and in A2A the id of its message.
    pub(super) subject: Option<u64>,
    pub(super) progress: Option<Seen<f64>>,
    /// A hash of its A2A context.
    pub(super) context: Option<u64>,
}

/// The requests that have one id. Where a log does not say who sent a message, there may be several ways to read them.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Exchange {
    /// As JSON writes it.
    pub(super) id: Name,
    pub(super) session: Name,
    /// The likeliest comes first.
    pub(super) readings: Vec<Calls>,
    /// By asker.
    #[serde(skip)]
    pub(super) violations: [Violations; 2],
}

pub(super) type Calls = Vec<Call>;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Task {
    pub(super) id: Name,
    pub(super) session: Name,
    pub(super) owner: Side,
    pub(super) part: Part,
    pub(super) notes: TaskNotes,
    #[serde(skip)]
    pub(super) violations: Violations,
}

/// What A2A's messages about a task are compared with.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct TaskNotes {
    /// The line of the first response about it.
    pub(super) first_line: Option<usize>,
    pub(super) context: Option<Seen<u64>>,
    /// Hashes of the ids of the messages that it has taken.
    pub(super) messages: SmallVec<[u64; 2]>,
    pub(super) streams: Streams,
}

/// An `input_required`, which a retry may answer.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Round {
    pub(super) part: Part,
    /// The ids of the requests that got it and have had no retry.
    pub(super) waiting: Vec<Seen<Name>>,
}

/// `owed` is what `debtor` has yet to send, if the part is open.
fn report(rules: &Rules, part: &Part, debtor: Side, owed: &str) -> Report {
    if part.is_closed(rules) {
        return Report::default();
    }
    let [senders, receivers] = [debtor, debtor.other()].map(|side| vec![side.word().to_owned()]);
    let allowed = Allowed { action: owed.to_owned(), senders, receivers, performative: owed.to_owned() };
    Report {
        standing: Standing::Open,
        allowed: vec![allowed],
        last_line: part.last_line(),
        ..Report::default()
    }
}

fn within(session: &str) -> String {
    if session.is_empty() { String::new() } else { format!(" of session {session}") }
}

impl Session {
    pub(super) fn report(&self, rules: &Rules) -> Report {
        let title: String =
            if self.title.is_empty() { "the session".to_owned() } else { format!("session {}", self.title) };
        let report: Report = report(rules, &self.part, Side::Client, "notifications/initialized");
        Report { id: "session".to_owned(), title, violations: self.violations.clone(), ..report }
    }
}

impl Task {
    pub(super) fn report(&self, rules: &Rules) -> Report {
        let title: String = format!("task {}{}", self.id, within(&self.session));
        let report: Report = report(rules, &self.part, self.owner, "a final status");
        Report { id: self.id.to_string(), title, violations: self.violations.clone(), ..report }
    }
}

impl Exchange {
    /// Returns the reading that leaves the fewest requests open.
    pub(super) fn best(&self, rules: &Rules) -> &[Call] {
        let open = |calls: &&Calls| calls.iter().filter(|call| !call.part.is_closed(rules)).count();
        self.readings.iter().min_by_key(open).map_or(&[], |calls| calls)
    }

    pub(super) fn report(&self, rules: &Rules, asker: Side) -> Report {
        let own = || self.best(rules).iter().filter(|call| call.asker == asker);
        let call: Option<&Call> =
            own().find(|call| !call.part.is_closed(rules)).or_else(|| own().next_back());
        let whose: &str = if asker == Side::Server { "the server's " } else { "" };
        let method: String = call.map_or(String::new(), |call| format!(" ({})", call.method));
        Report {
            id: format!("{}:{}", asker.word(), self.id),
            title: format!("{whose}request {}{method}{}", self.id, within(&self.session)),
            violations: self.violations[asker as usize].clone(),
            ..call.map_or_else(Report::default, |call| report(rules, &call.part, asker.other(), "a response"))
        }
    }

    /// Lists those who have asked with this id, or are blamed for a message that has it.
    pub(super) fn askers(&self, rules: &Rules) -> impl Iterator<Item = Side> {
        let calls: &[Call] = self.best(rules);
        let has_asked = move |&side: &Side| {
            self.violations[side as usize].count > 0 || calls.iter().any(|it| it.asker == side)
        };
        Side::BOTH.into_iter().filter(has_asked)
    }
}
