//! What an A2A result holds, in the spellings of versions 1.0 and 0.3.

use anml_syntax::log::Json;

use super::ledger::hash;
use super::streams::Event;

/// In the order of their numbers in `a2a.proto`.
const STATES: [&str; 9] = [
    "unspecified",
    "submitted",
    "working",
    "completed",
    "failed",
    "canceled",
    "input-required",
    "rejected",
    "auth-required",
];
const TERMINAL: [&str; 4] = ["completed", "failed", "canceled", "rejected"];

/// What a result holds.
#[derive(Clone, Copy)]
pub(super) struct Payload<'a> {
    /// The argument of the move `stream`.
    pub(super) form: &'static str,
    pub(super) body: Json<'a>,
    pub(super) task: Option<&'a str>,
    pub(super) state: Option<&'static str>,
}

/// Protocol Buffers' JSON has either form of a name, and leaves out what is empty.
pub(super) fn field<'a>(object: Json<'a>, [camel, snake]: [&str; 2]) -> Json<'a> {
    Some(object.get(camel)).filter(|it| it.is_given()).unwrap_or_else(|| object.get(snake))
}

pub(super) fn id<'a>(object: Json<'a>, names: [&str; 2]) -> Option<&'a str> {
    field(object, names).text().filter(|id| !id.is_empty())
}

pub(super) const TASK_ID: [&str; 2] = ["taskId", "task_id"];
pub(super) const CONTEXT_ID: [&str; 2] = ["contextId", "context_id"];

fn state(status: Json<'_>) -> Option<&'static str> {
    let state: Json<'_> = Some(status.get("state")).filter(|it| it.is_given())?;
    let spells = |name: &str, known: &str| {
        name.bytes().map(|byte| if byte == b'_' { b'-' } else { byte.to_ascii_lowercase() }).eq(known.bytes())
    };
    let known: Option<&str> = match state.text().map(|name| name.strip_prefix("TASK_STATE_").unwrap_or(name))
    {
        Some("unknown") => Some(STATES[0]),
        Some(name) => STATES.into_iter().find(|known| spells(name, known)),
        None => state.integer().and_then(|number| STATES.get(usize::try_from(number).ok()?).copied()),
    };
    Some(known.unwrap_or("other"))
}

impl<'a> Payload<'a> {
    pub(super) fn of(result: Json<'a>) -> Self {
        let wrapped = result.members().find_map(|(key, body)| match key {
            "task" => Some(("task", body)),
            "message" => Some(("message", body)),
            "statusUpdate" | "artifactUpdate" | "status_update" | "artifact_update" => Some(("update", body)),
            _ => None,
        });
        let (form, body): (&str, Json<'_>) =
            wrapped.filter(|it| it.1.is_given()).unwrap_or_else(|| match result.get("kind").text() {
                Some("message") => ("message", result),
                Some("status-update" | "artifact-update") => ("update", result),
                _ if result.get("status").is_given() => ("task", result),
                _ => ("other", result),
            });
        let task: Option<&str> = match form {
            "task" => id(body, ["id"; 2]),
            "update" => id(body, TASK_ID),
            _ => None,
        };
        Self { form, body, task, state: state(body.get("status")).filter(|_| task.is_some()) }
    }

    pub(super) fn is_terminal(self) -> bool {
        self.state.is_some_and(|state| TERMINAL.contains(&state))
    }

    pub(super) fn event(self, line: usize) -> Event {
        let (status, artifact): (Json<'_>, Json<'_>) = (self.body.get("status"), self.body.get("artifact"));
        let is_chunk: bool = self.body.get("append").boolean() == Some(true);
        Event {
            hash: hash((
                self.state,
                status.get("timestamp").text(),
                field(status.get("message"), ["messageId", "message_id"]).text(),
                artifact,
            )),
            is_identified: status.get("timestamp").is_given() || artifact.is_given() && !is_chunk,
            is_terminal: self.is_terminal(),
            line,
        }
    }
}
