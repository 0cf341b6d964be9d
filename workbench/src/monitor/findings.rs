//! What a monitor finds, and who is told of it.

use std::collections::BTreeMap;
use std::io;

use anml_syntax::log::BadRecord;

use crate::status::Status;

/// A message that the protocol allows.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Allowed {
    /// The action as the theory spells it.
    pub action: String,
    /// The parties go by their names in the log, where it has shown them. With no sender, anyone may send it.
    pub senders: Vec<String>,
    pub receivers: Vec<String>,
    /// With the arguments that a log must give.
    pub performative: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BrokenRule {
    /// Its label, or else its text.
    pub name: String,
    /// Where the theory has it.
    pub place: String,
    /// What the comment above it says.
    pub explanation: String,
    /// Where that comment says that a specification has it.
    pub source: String,
    /// The line of the log that the message conflicts with.
    pub earlier_line: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Violation {
    pub line: usize,
    /// Who sent what to whom.
    pub message: String,
    /// What was allowed in its place.
    pub allowed: Vec<Allowed>,
    pub rule: Option<BrokenRule>,
}

/// The violations of one conversation.
#[derive(Clone, Debug, Default)]
pub struct Violations {
    pub first_few: Vec<Violation>,
    pub count: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Standing {
    #[default]
    Closed,
    /// It has closed if silent moves have followed its last message.
    ClosedSilently,
    Open,
    /// With the reason.
    Unknown(String),
}

/// What a conversation comes to. Totals are printed in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    Closed,
    Open,
    Unknown,
    Violation,
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    /// It is empty if the log gives none.
    pub id: String,
    /// Its id, with what tells it from others of that id.
    pub title: String,
    /// Where it stands after its legal messages alone.
    pub standing: Standing,
    /// What may come next.
    pub allowed: Vec<Allowed>,
    /// The line of its last move, if it is open and that is known.
    pub last_line: Option<usize>,
    /// Each agent of the theory with its name in the log.
    pub roles: Vec<(String, String)>,
    pub violations: Violations,
}

/// A message as the monitor has read it.
pub struct Heard<'a> {
    pub conversation: &'a str,
    pub sender: &'a str,
    pub receivers: &'a [&'a str],
    pub performative: &'a str,
}

/// What an observer wants to be told. All else would only cost time and memory.
#[derive(Clone, Copy, Debug)]
pub struct Interests {
    pub messages: bool,
    pub closed_conversations: bool,
    /// The roles of each conversation, and what may follow one that has closed.
    pub details: bool,
    /// A report at the first violation of a conversation, and then none at the end.
    pub early_reports: bool,
    /// So many violations of a conversation are kept for its report.
    pub violations: usize,
}

pub trait Observer {
    /// By default, how each conversation ends, and its first violation.
    fn interests(&self) -> Interests {
        Interests {
            messages: false,
            closed_conversations: true,
            details: false,
            early_reports: false,
            violations: 1,
        }
    }

    fn message(&mut self, _: &Heard<'_>) {}

    /// `count` includes this one.
    fn violation(&mut self, title: &str, violation: &Violation, count: usize) -> io::Result<()>;

    fn conversation(&mut self, report: &Report) -> io::Result<()>;

    fn unreadable(&mut self, record: &BadRecord) -> io::Result<()>;

    /// Advice on how to read the log.
    fn note(&mut self, text: &str) -> io::Result<()>;
}

/// What a whole log comes to.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    pub endings: BTreeMap<Ending, usize>,
    /// The records that could not be read.
    pub unread: usize,
    /// The messages of other protocols, by the name of each.
    pub passed_over: BTreeMap<String, usize>,
    /// The line at which the memory ran out.
    pub stopped_at: Option<usize>,
}

/// Why a log cannot be judged.
#[derive(Debug)]
pub enum Halt {
    Refused { line: Option<usize>, message: String, help: String },
    Output(io::Error),
}

impl Halt {
    pub(super) fn refused(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self::Refused { line: None, message: message.into(), help: help.into() }
    }
}

impl From<io::Error> for Halt {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

impl Violations {
    /// Tells the observer, and returns whether it now wants a report.
    pub(super) fn add(
        &mut self,
        title: &str,
        violation: Violation,
        to: &mut dyn Observer,
    ) -> io::Result<bool> {
        self.count += 1;
        to.violation(title, &violation, self.count)?;
        if self.count <= to.interests().violations {
            self.first_few.push(violation);
        }
        Ok(self.count == 1 && to.interests().early_reports)
    }
}

impl Ending {
    pub fn of(standing: &Standing) -> Self {
        match standing {
            Standing::Closed | Standing::ClosedSilently => Self::Closed,
            Standing::Open => Self::Open,
            Standing::Unknown(_) => Self::Unknown,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Closed => "closed",
            Self::Open => "open",
            Self::Unknown => "unknown",
            Self::Violation => "violation",
        }
    }

    pub fn status(self, allows_open: bool) -> Status {
        match self {
            Self::Closed => Status::AsStated,
            Self::Open if allows_open => Status::AsStated,
            Self::Open | Self::Unknown => Status::Unknown,
            Self::Violation => Status::Failed,
        }
    }
}

impl Report {
    pub fn ending(&self) -> Ending {
        if self.violations.count > 0 { Ending::Violation } else { Ending::of(&self.standing) }
    }
}

impl Totals {
    pub(super) fn count(&mut self, ending: Ending, conversations: usize) {
        if conversations > 0 {
            *self.endings.entry(ending).or_default() += conversations;
        }
    }

    pub(super) fn add_unread(&mut self, record: &BadRecord, to: &mut dyn Observer) -> Result<(), Halt> {
        self.unread += 1;
        Ok(to.unreadable(record)?)
    }

    /// Counts a conversation at the end of the log, and reports it.
    pub(super) fn add(&mut self, mut report: Report, to: &mut dyn Observer) -> io::Result<()> {
        if self.stopped_at.is_some() && report.standing == Standing::Open {
            report.standing = Standing::Unknown("the rest of the log was not read".to_owned());
        }
        self.count(report.ending(), 1);
        match report.ending() {
            Ending::Closed if !to.interests().closed_conversations => Ok(()),
            Ending::Violation if to.interests().early_reports => Ok(()),
            _ => to.conversation(&report),
        }
    }

    pub fn status(&self, allows_open: bool) -> Status {
        let statuses = (self.endings.keys().map(|ending| ending.status(allows_open)))
            .chain(self.stopped_at.map(|_| Status::Unknown))
            .chain((self.unread > 0).then_some(Status::BadInput));
        statuses.max().unwrap_or(Status::BadInput)
    }
}
