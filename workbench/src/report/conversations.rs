//! What the monitor finds, as text and as JSON.

use std::collections::BTreeMap;

use anml_syntax::log::Message;
use serde_json::{Map, Value, json};

use super::counterexample::listed;
use super::printable::printable;
use crate::monitor::{Allowed, Monitor, Standing, Summary};

/// Past this many, the messages that may follow are only counted.
const MAX_LINES: usize = 12;

pub struct Violation {
    pub line: usize,
    /// Who sent what to whom.
    pub message: String,
    pub allowed: Vec<Allowed>,
}

/// What a conversation comes to. Totals are printed in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    Closed,
    Open,
    Unknown,
    Violation,
}

impl Ending {
    pub fn new(standing: Standing, is_broken: bool) -> Self {
        match standing {
            _ if is_broken => Self::Violation,
            Standing::Closed | Standing::ClosedSilently => Self::Closed,
            Standing::Open => Self::Open,
            Standing::Unknown => Self::Unknown,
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
}

pub fn describe(message: &Message, receivers: &[&str]) -> String {
    let receivers: Vec<String> = receivers.iter().map(|&name| name.to_owned()).collect();
    format!("{} sends {} to {}", message.sender, message.performative.to_lowercase(), listed(&receivers))
}

pub fn title(monitor: &Monitor, conversation: usize) -> String {
    let (id, pair): (&str, Option<&[String; 2]>) = monitor.key(conversation);
    let pair: String = pair.map_or(String::new(), |[one, other]| format!(" ({one}, {other})"));
    format!("{}{pair}", if id.is_empty() { "without an id" } else { id })
}

/// A line for each sender and its receivers, such as `a → b: agree or refuse`.
pub fn choices(allowed: &[Allowed]) -> Vec<String> {
    let mut by_parties: indexmap::IndexMap<String, indexmap::IndexSet<&str>> = Default::default();
    for Allowed { sender, receivers, performative, .. } in allowed {
        let to: String =
            if receivers.is_empty() { String::new() } else { format!(" → {}", listed(receivers)) };
        by_parties
            .entry(format!("{}{to}", sender.as_deref().unwrap_or("anyone")))
            .or_default()
            .insert(performative);
    }
    let more: Option<String> =
        (by_parties.len() > MAX_LINES).then(|| format!("… and {} more", by_parties.len() - MAX_LINES));
    let lines = by_parties
        .into_iter()
        .take(MAX_LINES)
        .map(|(parties, words)| format!("{parties}: {}", Vec::from_iter(words).join(" or ")));
    lines.chain(more).collect()
}

fn indented(heading: String, lines: Vec<String>) -> Vec<String> {
    [heading]
        .into_iter()
        .chain(lines.into_iter().map(|line| format!("    {line}")))
        .map(|line| printable(&line))
        .collect()
}

pub fn violation_lines(log: &str, title: &str, violation: &Violation) -> Vec<String> {
    let rest: &str =
        if violation.allowed.is_empty() { "no message is allowed there" } else { "allowed there:" };
    indented(
        format!("{log}:{}: violation in {title}: {}; {rest}", violation.line, violation.message),
        choices(&violation.allowed),
    )
}

pub fn summary_lines(title: &str, summary: &Summary, first: Option<&Violation>, count: usize) -> Vec<String> {
    let has_sequel = !summary.allowed.is_empty();
    let (standing, lists): (&str, bool) = match summary.standing {
        Standing::ClosedSilently if has_sequel => {
            ("closed by a silent move, unless one of these is still to come:", true)
        }
        Standing::Closed | Standing::ClosedSilently => ("closed", false),
        Standing::Open if has_sequel => ("open; one of these is owed:", true),
        Standing::Open => ("open, and no message can follow", false),
        Standing::Unknown => {
            ("unknown: it passes the limit on readings, or on the expansion of its theory", false)
        }
    };
    let broken: String = match (first, count) {
        (None, _) => String::new(),
        (Some(first), 1) => format!("violation at line {}; otherwise ", first.line),
        (Some(first), _) => format!("violation at line {} and {} more; otherwise ", first.line, count - 1),
    };
    indented(
        format!("{title}: {broken}{standing}"),
        if lists { choices(&summary.allowed) } else { Vec::new() },
    )
}

pub fn object(id: &str, summary: &Summary, violations: &[Violation]) -> Value {
    let moves = |allowed: &[Allowed]| {
        let distinct: indexmap::IndexSet<&String> = allowed.iter().map(|allowed| &allowed.action).collect();
        json!(Vec::from_iter(distinct))
    };
    let mut object: Value =
        json!({"conversation": id, "status": Ending::new(summary.standing, !violations.is_empty()).word()});
    if let Some(first) = violations.first() {
        object["line"] = first.line.into();
    }
    object["expected"] = moves(violations.first().map_or(&summary.allowed, |first| &first.allowed));
    object["roles"] =
        Map::from_iter(summary.roles.iter().map(|(agent, name)| (agent.clone(), name.as_str().into())))
            .into();
    let each = |violation: &Violation| json!({"line": violation.line, "message": violation.message, "expected": moves(&violation.allowed)});
    object["violations"] = violations.iter().map(each).collect();
    object
}

/// Says how many conversations come to each ending.
pub fn totals_line(totals: &BTreeMap<Ending, usize>, unread: usize) -> String {
    let counted = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let part = |(&ending, count): (&Ending, &usize)| match ending {
        Ending::Violation => format!("{count} with a violation"),
        _ => format!("{count} {}", ending.word()),
    };
    let parts: Vec<String> = totals.iter().map(part).collect();
    let colon: &str = if parts.is_empty() { "" } else { ": " };
    let unread: String =
        if unread > 0 { format!("; {} could not be read", counted(unread, "record")) } else { String::new() };
    format!("{}{colon}{}{unread}", counted(totals.values().sum(), "conversation"), parts.join(", "))
}
