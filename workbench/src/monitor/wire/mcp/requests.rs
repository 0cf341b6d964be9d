//! MCP's requests.

use anml_syntax::log::{Json, Name, Rpc};
use smallvec::SmallVec;

use super::methods::{self};
use super::reader::{Reader, declare};
use crate::monitor::findings::Halt;
use crate::monitor::store::Handle;
use crate::monitor::wire::ledger::{Candidate, Candidates, Choice, hash, spell_id};
use crate::monitor::wire::records::{Call, Details, Seen};
use crate::monitor::wire::rules::Side::{self, Client, Server};
use crate::monitor::wire::trial::Trial;

fn id_form(id: Json<'_>) -> &'static str {
    id.text().map(|_| "string").or(id.integer().map(|_| "integer")).unwrap_or("other")
}

impl Reader<'_> {
    pub(super) fn request(&mut self, method: &str) -> Result<(), Halt> {
        let Rpc { id: raw_id, params, line, .. } = *self.rpc;
        let (id, is_stateless): (Name, bool) = (spell_id(raw_id), methods::is_stateless(self.rpc));
        let exchange: Handle = self.ledger.exchange(&id)?;
        let task_id = params.get("taskId").scalar().filter(|_| method.starts_with("tasks/"));
        let subject: Option<u64> = is_stateless.then(|| hash([params.get("name"), params.get("uri")]));
        let is_retry: bool = is_stateless
            && (params.get("requestState").is_given() || params.get("inputResponses").is_given())
            && task_id.is_none();
        let round: Option<Handle> =
            is_retry.then(|| self.round(method, subject, Some(params.get("requestState")))).transpose()?;
        let mut senders: SmallVec<[Side; 2]> = self.senders.into();
        if let Some(task_id) = &task_id {
            senders = self
                .owners(task_id, self.senders.iter().map(|it| it.other()))?
                .into_iter()
                .map(Side::other)
                .collect();
        }
        let mut candidates: Candidates = Candidates::with_capacity(2);
        for sender in senders {
            let task: Option<Handle> = self.task(sender.other(), task_id.as_deref())?;
            candidates.extend(
                self.ledger.candidates(exchange, sender, sender).into_iter().map(|it| Candidate {
                    task,
                    round,
                    ..it
                }),
            );
        }
        let retry: Option<Retry> = round.map(|round| self.retry(round, &id, method, subject)).transpose()?;
        let asks_for_task: bool = !is_stateless && params.get("task").is_given();
        let choice: Choice =
            self.ledger.decide(Some(exchange), candidates, &|trial, Candidate { sender, call, .. }| {
                let details = Details { is_stateless, subject, ..Details::default() };
                *call = Call {
                    asker: *sender,
                    line,
                    method: method.into(),
                    task: task_id.as_deref().map(Into::into),
                    details,
                    ..Call::default()
                };
                trial.require(sender.does_with("identify", id_form(raw_id)));
                if *sender == Server {
                    trial.require(Server.does("turn-asker"));
                }
                match is_stateless {
                    true => trial.offer(Client.does("name-version")),
                    false => ask_in_session(trial, *sender, method, params),
                }
                if let Some(Retry { same_id, last_round }) = retry
                    && trial.require_against(Client.does("retry"), last_round)
                {
                    trial.require_against(
                        Client.does_with("renumber", if same_id.is_some() { "same" } else { "other" }),
                        same_id,
                    );
                }
                trial.insist(sender.does_with("ask", methods::kind(method, asks_for_task)));
                if task_id.is_some() {
                    trial.offer(sender.does("name-task"));
                }
                methods::wanted(params.get("notifications"))
                    .for_each(|kind| trial.offer(Client.does_with("want", kind)));
            });
        let token: Json<'_> = params.get("_meta").get("progressToken");
        if token.is_given() { self.take_token(token, exchange, choice.sender) } else { Ok(()) }
    }

    /// Takes one request off those that wait in a round. The retry has the same id only if no other could be its request.
    fn retry(&mut self, round: Handle, id: &str, method: &str, subject: Option<u64>) -> Result<Retry, Halt> {
        let any_state: Handle = self.round(method, subject, None)?;
        let waiting: &mut Vec<Seen<Name>> = &mut self.ledger.rounds[round].waiting;
        let other: Option<usize> = waiting.iter().rposition(|it| *it.value != *id);
        let taken: Option<Seen<Name>> = other.map(|at| waiting.remove(at)).or_else(|| waiting.pop());
        let last_round: Option<usize> = self.ledger.rounds[any_state].waiting.last().map(|it| it.line);
        Ok(Retry { same_id: taken.filter(|_| other.is_none()).map(|it| it.line), last_round })
    }
}

/// What a retry conflicts with, if it is wrong.
#[derive(Clone, Copy)]
struct Retry {
    /// The line of the `input_required` for a request with the same id.
    same_id: Option<usize>,
    /// The line of the last one for the same call.
    last_round: Option<usize>,
}

/// The moves of a request that does not name its version.
fn ask_in_session(trial: &mut Trial<'_>, sender: Side, method: &str, params: Json<'_>) {
    if method.starts_with("tasks/") {
        trial.offer(sender.does("resume"));
    }
    match method {
        "ping" => {}
        "initialize" if trial.require(sender.does("initialize")) => declare(trial, Client, params),
        "initialize" => {}
        _ if trial.require(sender.does("work")) => {
            let needs = methods::capability(method)
                .into_iter()
                .chain(params.get("task").is_given().then_some("task-calls"));
            needs.for_each(|capability| _ = trial.require(sender.does_with("use", capability)));
        }
        // One violation is enough for a log that lacks its handshake.
        _ => trial.offer(Client.does("resume")),
    }
    trial.require(sender.does("spend-id"));
}
