//! What the monitor finds, as text, as JSON and as cases of JUnit.

use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value, json};

use super::junit::Case;
use super::printable::printable;
use crate::monitor::{Allowed, BrokenRule, Ending, Report, Standing, Totals, Violation};
use crate::phrases::counted;
use crate::phrases::listed;

/// Past this many, the messages that may follow are only counted.
const MAX_LINES: usize = 12;

/// A line for each sender and its receivers, such as `a → b: agree or refuse`.
pub fn choices(allowed: &[Allowed]) -> Vec<String> {
    let mut by_parties: IndexMap<String, IndexSet<&str>> = IndexMap::new();
    for Allowed { senders, receivers, performative, .. } in allowed {
        let from: String = if senders.is_empty() { "anyone".to_owned() } else { senders.join(" or ") };
        let to: String =
            if receivers.is_empty() { String::new() } else { format!(" → {}", listed(receivers)) };
        by_parties.entry(from + &to).or_default().insert(performative);
    }
    let more: Option<String> =
        (by_parties.len() > MAX_LINES).then(|| format!("… and {} more", by_parties.len() - MAX_LINES));
    let line = |(parties, words): (String, IndexSet<&str>)| {
        let rest: Option<String> =
            (words.len() > 2 * MAX_LINES).then(|| format!("{} more", words.len() - 2 * MAX_LINES));
        let words = words.into_iter().take(2 * MAX_LINES).chain(rest.as_deref());
        format!("{parties}: {}", Vec::from_iter(words).join(" or "))
    };
    by_parties.into_iter().take(MAX_LINES).map(line).chain(more).collect()
}

fn indented(heading: String, lines: Vec<String>) -> String {
    let lines = [heading].into_iter().chain(lines.into_iter().map(|line| format!("    {line}")));
    Vec::from_iter(lines.map(|line| printable(&line))).join("\n")
}

/// Says why a message is illegal: the end of a sentence, and the lines that follow.
pub fn reason(violation: &Violation) -> (String, Vec<String>) {
    let Some(BrokenRule { name, place, explanation, source, earlier_line }) = &violation.rule else {
        let rest: &str =
            if violation.allowed.is_empty() { "no message is allowed there" } else { "allowed there:" };
        return (rest.to_owned(), choices(&violation.allowed));
    };
    let place: String = if place.is_empty() { String::new() } else { format!(" ({place})") };
    let earlier: String =
        earlier_line.map_or(String::new(), |line| format!(", and conflicts with line {line}"));
    let source: Option<String> = (!source.is_empty()).then(|| format!("In the specification: {source}"));
    let lines = Some(explanation.clone()).filter(|text| !text.is_empty()).into_iter().chain(source);
    (format!("it breaks `{name}`{place}{earlier}"), lines.collect())
}

pub fn violation_text(log: &str, title: &str, violation: &Violation) -> String {
    let (rest, lines): (String, Vec<String>) = reason(violation);
    indented(format!("{log}:{}: violation in {title}: {}; {rest}", violation.line, violation.message), lines)
}

pub fn summary_text(report: &Report) -> String {
    let has_sequel: bool = !report.allowed.is_empty();
    let since: String = report.last_line.map_or(String::new(), |line| format!(" since line {line}"));
    let (standing, lists): (String, bool) = match &report.standing {
        Standing::ClosedSilently if has_sequel => {
            ("closed by a silent move, unless one of these is still to come:".to_owned(), true)
        }
        Standing::Closed | Standing::ClosedSilently => ("closed".to_owned(), false),
        Standing::Open if has_sequel => (format!("open{since}; one of these is owed:"), true),
        Standing::Open => ("open, and no message can follow".to_owned(), false),
        Standing::Unknown(reason) => (format!("unknown: {reason}"), false),
    };
    let broken: String = match (report.violations.first_few.first(), report.violations.count) {
        (None, _) => String::new(),
        (Some(first), 1) => format!("violation at line {}; otherwise ", first.line),
        (Some(first), count) => {
            format!("violation at line {} and {} more; otherwise ", first.line, count - 1)
        }
    };
    indented(
        format!("{}: {broken}{standing}", report.title),
        if lists { choices(&report.allowed) } else { Vec::new() },
    )
}

fn moves(allowed: &[Allowed]) -> Value {
    let distinct: IndexSet<&String> = allowed.iter().map(|allowed| &allowed.action).collect();
    json!(Vec::from_iter(distinct))
}

fn violation_object(Violation { line, message, allowed, rule }: &Violation) -> Value {
    let mut object: Value = json!({"line": line, "message": message, "expected": moves(allowed)});
    if let Some(BrokenRule { name, place, explanation, source, earlier_line }) = rule {
        let texts =
            [("rule", name), ("place", place), ("explanation", explanation), ("specification", source)];
        texts
            .into_iter()
            .filter(|it| !it.1.is_empty())
            .for_each(|(key, text)| object[key] = text.as_str().into());
        earlier_line.iter().for_each(|&line| object["conflicts_with"] = line.into());
    }
    object
}

pub fn object(report: &Report) -> Value {
    let violations: &[Violation] = &report.violations.first_few;
    let mut object: Value = json!({"conversation": report.id, "status": report.ending().word()});
    if let Some(first) = violations.first() {
        object["line"] = first.line.into();
    } else if let Standing::Unknown(reason) = &report.standing {
        object["reason"] = reason.as_str().into();
    }
    object["expected"] = moves(violations.first().map_or(&report.allowed, |first| &first.allowed));
    object["roles"] =
        Map::from_iter(report.roles.iter().map(|(agent, name)| (agent.clone(), name.as_str().into()))).into();
    object["violations"] = violations.iter().map(violation_object).collect();
    object
}

pub fn case(log: &str, report: &Report, allows_open: bool) -> Case {
    let violations = report.violations.first_few.iter().map(|it| violation_text(log, &report.title, it));
    let summary: String = summary_text(report);
    let message: String = summary.lines().next().unwrap_or_default().to_owned();
    Case {
        details: Vec::from_iter(violations.chain((summary != message).then_some(summary))).join("\n"),
        ..Case::new(&printable(&report.title), report.ending().status(allows_open), &message)
    }
}

/// Says how many messages were of other protocols, if any were.
pub fn passed_over(totals: &Totals) -> Option<String> {
    let names: Vec<String> = totals.passed_over.keys().map(|name| printable(name)).collect();
    let count: usize = totals.passed_over.values().sum();
    (count > 0).then(|| format!("passed over {} of {}", counted(count, "message"), listed(&names)))
}

/// Says how many conversations come to each ending.
pub fn totals_line(totals: &Totals) -> String {
    let part = |(&ending, count): (&Ending, &usize)| match ending {
        Ending::Violation => format!("{count} with a violation"),
        _ => format!("{count} {}", ending.word()),
    };
    let parts: Vec<String> = totals.endings.iter().map(part).collect();
    let colon: &str = if parts.is_empty() { "" } else { ": " };
    let unread: Option<String> =
        (totals.unread > 0).then(|| format!("{} could not be read", counted(totals.unread, "record")));
    let rest: String =
        unread.into_iter().chain(passed_over(totals)).map(|part| format!("; {part}")).collect();
    format!("{}{colon}{}{rest}", counted(totals.endings.values().sum(), "conversation"), parts.join(", "))
}
