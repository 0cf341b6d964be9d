//! Reads A2A's messages as moves of the theory `a2a`. Version 0.3 has other names for the same things.

use anml_syntax::log::{Name, Rpc};
use smallvec::SmallVec;

use super::ledger::{Candidate, Candidates, Choice, Ledger, hash, outcome, side_by_name, spell_id};
use super::payload::{CONTEXT_ID, Payload, TASK_ID, field, id};
use super::records::{Call, Details, Seen, TaskNotes};
use super::rules::Side::{self, Client, Server};
use super::trial::Trial;
use crate::monitor::findings::Halt;
use crate::monitor::store::Handle;

/// So many streams with one id may be under way, and so many messages of a task are remembered.
const MAX_CALLS: usize = 64;
const MAX_MESSAGES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Method {
    Send,
    SendStreaming,
    Subscribe,
    Cancel,
    Get,
    List,
    Other,
}

#[derive(Default)]
pub(super) struct A2a {
    /// Some request had one of A2A's own methods.
    pub(super) has_met_protocol: bool,
    /// The clients of one server share its tasks.
    server: Name,
}

impl Method {
    fn named(name: &str) -> Self {
        match name {
            "SendMessage" | "message/send" => Self::Send,
            "SendStreamingMessage" | "message/stream" => Self::SendStreaming,
            "SubscribeToTask" | "tasks/resubscribe" => Self::Subscribe,
            "CancelTask" | "tasks/cancel" => Self::Cancel,
            "GetTask" | "tasks/get" => Self::Get,
            "ListTasks" | "tasks/list" => Self::List,
            _ => Self::Other,
        }
    }

    fn is_streaming(self) -> bool {
        matches!(self, Self::SendStreaming | Self::Subscribe)
    }
}

/// What a response is compared with. Each is the line that it conflicts with, if it does.
#[derive(Clone, Copy, Default)]
struct Conflicts {
    task: Option<usize>,
    context: Option<usize>,
    /// The task that it makes is older than the request.
    age: Option<usize>,
    /// That task has taken the same message before.
    is_resent: bool,
}

fn compare(trial: &mut Trial<'_>, name: &'static str, conflict: Option<usize>) -> bool {
    trial.require_against(Server.does_with(name, if conflict.is_some() { "other" } else { "same" }), conflict)
}

fn show(trial: &mut Trial<'_>, state: Option<&'static str>) {
    if let Some(state) = state
        && trial.require(Server.does_with("spell", state))
    {
        trial.require(Server.does_with("show", state));
    }
}

impl A2a {
    pub(super) fn read(&mut self, ledger: &mut Ledger, rpc: &Rpc<'_>) -> Result<(), Halt> {
        // Two agents may each be the other's client.
        let usual: Side = if rpc.method.is_some() { Client } else { Server };
        let sender: Side = rpc.ends.and_then(side_by_name).unwrap_or(usual);
        let parties: Option<[&str; 2]> =
            rpc.ends.map(|[from, to]| if sender == Client { [from, to] } else { [to, from] });
        ledger.begin(rpc, parties)?;
        if let Some([_, server]) = parties {
            self.server =
                if server.eq_ignore_ascii_case(Server.word()) { Name::default() } else { server.into() };
        }
        let form: &str = match rpc.method {
            _ if rpc.is_noise => "other",
            Some(_) if rpc.id.is_present() => "request",
            Some(_) => "other",
            None => "response",
        };
        match rpc.method {
            _ if !ledger.require(sender, sender.does_with("write", form)) => Ok(()),
            Some(method) => self.request(ledger, rpc, method),
            None => self.response(ledger, rpc),
        }
    }

    fn request(&mut self, ledger: &mut Ledger, rpc: &Rpc<'_>, name: &str) -> Result<(), Halt> {
        let (method, message, settings) =
            (Method::named(name), rpc.params.get("message"), rpc.params.get("configuration"));
        self.has_met_protocol |=
            method != Method::Other || name.contains("PushNotification") || name.contains("Card");
        let waits: bool = match name {
            "message/send" => settings.get("blocking").boolean() == Some(true),
            _ => field(settings, ["returnImmediately", "return_immediately"]).boolean() != Some(true),
        };
        let (kind, task_id): (&str, Option<&str>) = match method {
            Method::Send => (if waits { "send" } else { "send-now" }, id(message, TASK_ID)),
            Method::SendStreaming => ("send-streaming", id(message, TASK_ID)),
            Method::Subscribe => ("subscribe", id(rpc.params, ["id"; 2])),
            Method::Cancel => ("cancel", id(rpc.params, ["id"; 2])),
            Method::Get => ("plain", id(rpc.params, ["id"; 2])),
            Method::List | Method::Other => ("plain", None),
        };
        let exchange: Handle = ledger.exchange(&spell_id(rpc.id))?;
        let task: Option<Handle> = task_id.map(|id| ledger.task(&self.server, Server, id)).transpose()?;
        let subject: Option<u64> = id(message, ["messageId", "message_id"]).map(hash);
        let is_resent: bool =
            task.zip(subject).is_some_and(|(task, it)| ledger.tasks[task].notes.messages.contains(&it));
        forget_earlier_calls(ledger, exchange);
        let details = Details { subject, context: id(message, CONTEXT_ID).map(hash), ..Details::default() };
        let call = Call {
            line: rpc.line,
            method: name.into(),
            task: task_id.map(Into::into),
            details,
            ..Call::default()
        };
        ledger.decide(Some(exchange), vec![Candidate { call, task, ..Candidate::default() }], &|trial, _| {
            trial.insist(Client.does_with("ask", kind));
            let traits: [(bool, &str); 2] = [(task.is_some(), "name-task"), (is_resent, "resend")];
            traits.into_iter().filter(|it| it.0).for_each(|it| trial.offer(Client.does(it.1)));
        });
        // A message that reaches a task while it runs may be resent before its answer is seen.
        if let Some(task) = task.filter(|&task| !ledger.tasks[task].part.is_closed(&ledger.rules)) {
            take_message(&mut ledger.tasks[task].notes, subject);
        }
        Ok(())
    }

    fn response(&mut self, ledger: &mut Ledger, rpc: &Rpc<'_>) -> Result<(), Halt> {
        let (outcome, payload): (&str, Payload<'_>) = (outcome(rpc), Payload::of(rpc.result));
        if !rpc.id.is_given() && outcome == "error" && ledger.find_exchange("null")?.is_none() {
            return Ok(());
        }
        let exchange: Handle = ledger.exchange(&spell_id(rpc.id))?;
        let mut candidates: Candidates = ledger.candidates(exchange, Server, Client);
        candidates
            .sort_by_key(|it| (it.call.task.as_deref() != payload.task, std::cmp::Reverse(it.call.line)));
        let shown: Option<Handle> =
            payload.task.map(|id| ledger.task(&self.server, Server, id)).transpose()?;
        let mut conflicts: SmallVec<[(usize, Conflicts); 1]> = SmallVec::new();
        for Candidate { call, task, position, .. } in &mut candidates {
            let named: Option<Handle> = match call.task.as_deref() {
                id if id == payload.task => shown,
                id => id.map(|id| ledger.task(&self.server, Server, id)).transpose()?,
            };
            *task = named.or(shown).filter(|_| position.is_some());
            conflicts.push((call.line, conflicts_of(call, payload, task.map(|it| &ledger.tasks[it].notes))));
        }
        let play = |trial: &mut Trial<'_>, candidate: &mut Candidate| {
            let conflicts =
                conflicts.iter().find(|it| it.0 == candidate.call.line).map(|it| it.1).unwrap_or_default();
            respond(trial, candidate, outcome, payload, conflicts);
        };
        // Of requests with one id, the response is taken for the likeliest that it fits.
        let chosen: usize = (0..candidates.len())
            .filter(|_| candidates.len() > 1)
            .find(|&at| ledger.allows(&candidates[at], &play))
            .unwrap_or(0);
        let candidate: Candidate = candidates.swap_remove(chosen);
        let (asked, subject, method) =
            (candidate.call.line, candidate.call.details.subject, Method::named(&candidate.call.method));
        let choice: Choice = ledger.decide(Some(exchange), vec![candidate], &play);
        if let Some(task) = shown.filter(|_| choice.is_legal && choice.task == shown) {
            let notes: &mut TaskNotes = &mut ledger.tasks[task].notes;
            notes.first_line.get_or_insert(rpc.line);
            notes.context = notes
                .context
                .take()
                .or_else(|| id(payload.body, CONTEXT_ID).map(|it| Seen { value: hash(it), line: rpc.line }));
            take_message(notes, subject);
            if let Some(line) = (payload.form == "update")
                .then(|| notes.streams.add(hash((rpc.id, asked)), payload.event(rpc.line)))
                .flatten()
            {
                let candidate = Candidate { sender: Server, task: shown, ..Candidate::default() };
                ledger
                    .decide(None, vec![candidate], &|trial, _| _ = compare(trial, "match-order", Some(line)));
            }
        }
        let listed = rpc.result.get("tasks").members().filter(|_| method == Method::List && choice.is_legal);
        listed.into_iter().try_for_each(|(_, task)| self.listed(ledger, Payload::of(task), asked))
    }

    /// A list that was asked for on `asked` may be older than what has been seen since. A task that runs and is known from
    /// lists alone is not followed.
    fn listed(&self, ledger: &mut Ledger, payload: Payload<'_>, asked: usize) -> Result<(), Halt> {
        let Some(task) = payload.task.map(|id| ledger.task(&self.server, Server, id)).transpose()? else {
            return Ok(());
        };
        let changed: Option<usize> = ledger.tasks[task].part.last_line();
        if changed.is_some() || payload.is_terminal() {
            let candidate = Candidate { sender: Server, task: Some(task), ..Candidate::default() };
            ledger.decide(None, vec![candidate], &|trial, _| {
                if changed < Some(asked) {
                    trial.offer(Client.does_with("ask", "plain"));
                    trial.offer(Client.does("name-task"));
                }
                show(trial, payload.state);
            });
        }
        Ok(())
    }
}

/// Each request has a connection of its own, so an id may come again while it is in use. This keeps the requests with that id
/// which may still get a response.
fn forget_earlier_calls(ledger: &mut Ledger, exchange: Handle) {
    let flows =
        |trial: &mut Trial<'_>, _: &mut Candidate| _ = trial.require(Server.does_with("stream", "update"));
    let mut calls: Vec<Call> = std::mem::take(&mut ledger.exchanges[exchange].readings[0]);
    let mut later: usize = calls.len();
    calls.retain(|call| {
        later -= 1;
        // A stream that has just ended may send its task once more.
        let may_go_on =
            || later == 0 || ledger.allows(&Candidate { call: call.clone(), ..Candidate::default() }, &flows);
        !call.part.is_closed(&ledger.rules)
            || Method::named(&call.method).is_streaming() && later < MAX_CALLS && may_go_on()
    });
    ledger.exchanges[exchange].readings[0] = calls;
}

fn take_message(notes: &mut TaskNotes, message: Option<u64>) {
    if let Some(message) = message.filter(|it| !notes.messages.contains(it)) {
        notes.messages.drain(..notes.messages.len().saturating_sub(MAX_MESSAGES));
        notes.messages.push(message);
    }
}

fn conflicts_of(call: &Call, payload: Payload<'_>, notes: Option<&TaskNotes>) -> Conflicts {
    let shown: Option<u64> = id(payload.body, CONTEXT_ID).map(hash);
    let known: Option<&Seen<u64>> = notes.and_then(|notes| notes.context.as_ref());
    let differs =
        |one: Option<u64>, other: Option<u64>| one.zip(other).is_some_and(|(one, other)| one != other);
    let is_foreign: bool =
        [shown, call.details.context].into_iter().any(|it| differs(it, known.map(|it| it.value)));
    Conflicts {
        task: call
            .task
            .as_deref()
            .zip(payload.task)
            .filter(|(named, shown)| named != shown)
            .map(|_| call.line),
        context: known
            .filter(|_| is_foreign)
            .map(|it| it.line)
            .or(differs(shown, call.details.context).then_some(call.line)),
        age: notes.and_then(|notes| notes.first_line).filter(|&first| first < call.line),
        is_resent: notes.zip(call.details.subject).is_some_and(|(notes, it)| notes.messages.contains(&it)),
    }
}

fn respond(
    trial: &mut Trial<'_>,
    Candidate { call, position, .. }: &mut Candidate,
    outcome: &'static str,
    payload: Payload<'_>,
    conflicts: Conflicts,
) {
    let method: Method = Method::named(&call.method);
    let is_about_task: bool =
        outcome == "result" && position.is_some() && !matches!(method, Method::List | Method::Other);
    let is_own: bool = is_about_task
        && compare(trial, "match-task", conflicts.task)
        && trial.require(Server.does("succeed"));
    if is_own {
        compare(trial, "match-context", conflicts.context);
        if call.task.is_none() && payload.task.is_some() && !conflicts.is_resent {
            trial.require_against(
                Server.does_with("create", if conflicts.age.is_some() { "other" } else { "new" }),
                conflicts.age,
            );
        }
        call.task = call.task.take().or(payload.task.map(Into::into));
        show(trial, payload.state);
    }
    if !method.is_streaming() {
        if trial.require(Server.does_with("answer", outcome)) && is_own {
            payload.state.into_iter().for_each(|state| _ = trial.require(Server.does_with("return", state)));
        }
    } else if trial
        .require(Server.does_with("stream", if outcome == "result" { payload.form } else { outcome }))
    {
        payload.state.into_iter().for_each(|state| trial.offer(Server.does_with("reach", state)));
    }
}
