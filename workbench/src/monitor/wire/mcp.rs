//! Reads MCP's messages as moves of the theory `mcp`.

use anml_syntax::log::{Json, Name, Rpc};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::ledger::{Candidate, Candidates, Choice, Ledger, hash, outcome, side_by_name, spell_id};
use super::methods::{self, STATUSES};
use super::records::{Call, Details, Round, Seen};
use super::rules::Side::{self, Client, Server};
use super::trial::Trial;
use crate::monitor::archive::NewScratch;
use crate::monitor::findings::Halt;
use crate::monitor::store::{Handle, Store};

const META_SUBSCRIPTION: &str = "io.modelcontextprotocol/subscriptionId";
const INVALID_PARAMS: i128 = -32602;
/// A progress token may be held by a request of each side, and by one that was cancelled.
const MAX_HOLDERS: usize = 4;
const MAX_WAITING: usize = 64;

/// A request that was given a progress token.
#[derive(Clone, Serialize, Deserialize)]
struct Holder {
    id: Name,
    line: usize,
}

pub(super) struct Mcp {
    /// The latest come first.
    holders: Store<SmallVec<[Holder; 1]>>,
}

/// One message at work.
struct Reader<'a> {
    ledger: &'a mut Ledger,
    holders: &'a mut Store<SmallVec<[Holder; 1]>>,
    rpc: &'a Rpc<'a>,
    /// Those who may have sent it.
    senders: &'a [Side],
}

impl Mcp {
    pub(super) fn new(new_scratch: NewScratch) -> Self {
        Self { holders: Store::new(new_scratch) }
    }

    pub(super) fn read(&mut self, ledger: &mut Ledger, rpc: &Rpc<'_>) -> Result<(), Halt> {
        self.holders.sweep(|_| true);
        ledger.begin(rpc, rpc.ends.map(|[from, to]| [from.min(to), from.max(to)]))?;
        let sender: Option<Side> = sender(ledger, rpc);
        let senders: &[Side] = if sender.is_some() { sender.as_slice() } else { &Side::BOTH };
        let mut reader = Reader { ledger, holders: &mut self.holders, rpc, senders };
        match rpc.method {
            _ if rpc.is_noise => {
                reader.ledger.decide_alone(senders, &|trial, it| {
                    _ = trial.require(it.sender.does_with("write", "other"))
                });
                Ok(())
            }
            Some(method) if rpc.id.is_present() => reader.request(method),
            Some(method) => reader.notification(method),
            None => reader.response(),
        }
    }
}

/// The first message that only one side sends shows who the client is.
fn sender(ledger: &mut Ledger, rpc: &Rpc<'_>) -> Option<Side> {
    let Some(ends @ [from, to]) = rpc.ends else { return methods::usual_sender(rpc) };
    side_by_name(ends).or_else(|| {
        let client: &mut Option<Name> = &mut ledger.sessions[ledger.session].client;
        if client.is_none() {
            *client = methods::usual_sender(rpc).map(|side| if side == Client { from } else { to }.into());
        }
        client.as_deref().map(|client| if client == from { Client } else { Server })
    })
}

fn id_form(id: Json<'_>) -> &'static str {
    id.text().map(|_| "string").or(id.integer().map(|_| "integer")).unwrap_or("other")
}

/// Returns the status of a task, if it shows one. One that the theory has no word for is `other`.
fn status(task: Json<'_>) -> Option<&'static str> {
    task.get("status").text().map(|text| STATUSES.into_iter().find(|&known| known == text).unwrap_or("other"))
}

fn report(trial: &mut Trial<'_>, owner: Side, task: Json<'_>) {
    if let Some(status) = status(task)
        && trial.require(owner.does_with("spell", status))
    {
        trial.require(owner.does_with("report", status));
    }
}

fn declare(trial: &mut Trial<'_>, side: Side, body: Json<'_>) {
    methods::declared(body).for_each(|capability| trial.offer(side.does_with("offer", capability)));
    trial.offer(side.does("declare"));
}

/// Returns the task that a result makes, if it makes one. In 2026 an extension has tasks, and writes them flat.
fn made_task<'a>(call: &Call, result: Json<'a>) -> Option<Json<'a>> {
    let task: Json<'_> = match call.details.is_stateless {
        true => Some(result).filter(|it| it.get("resultType").text() == Some("task"))?,
        false => Some(result.get("task")).filter(|_| !call.method.starts_with("tasks/"))?,
    };
    task.get("taskId").is_given().then_some(task)
}

impl Reader<'_> {
    fn session_key(&self) -> Name {
        self.ledger.sessions[self.ledger.session].key.clone()
    }

    fn task(&mut self, owner: Side, id: Option<&str>) -> Result<Option<Handle>, Halt> {
        id.map(|id| self.ledger.task(&self.session_key(), owner, id)).transpose()
    }

    /// Of the sides that may own a task, keeps those that are known to have it, or else the likeliest.
    fn owners(
        &mut self,
        id: &str,
        possible: impl Iterator<Item = Side>,
    ) -> Result<SmallVec<[Side; 2]>, Halt> {
        let mut owners: SmallVec<[Side; 2]> = possible.collect();
        owners.sort_by_key(|&owner| owner == Client);
        let (key, mut known): (Name, SmallVec<[Side; 2]>) = (self.session_key(), SmallVec::new());
        for &owner in &owners {
            let task: Option<Handle> = self.ledger.tasks.find(&[&key, owner.word(), id])?;
            known.extend(task.filter(|&it| !self.ledger.tasks[it].part.is_untouched()).map(|_| owner));
        }
        Ok(if known.is_empty() { owners } else { known })
    }

    /// A round is told by its call and its `requestState`. With `None` for that, it stands for the last of any state.
    fn round(&mut self, method: &str, subject: Option<u64>, state: Option<Json<'_>>) -> Result<Handle, Halt> {
        let told: String = format!("{subject:?} {:?}", state.map(|it| it.is_given().then(|| hash(it))));
        self.ledger.rounds.find_or_add(&[&self.session_key(), method, &told], Round::default)
    }

    fn request(&mut self, method: &str) -> Result<(), Halt> {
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

    /// Lists the readings in which a holder is a request of `asker`'s, and then those in which it is not.
    fn holding(&mut self, holder: &Holder, sender: Side, asker: Side) -> Result<(Handle, Candidates), Halt> {
        let exchange: Handle = self.ledger.exchange(&holder.id)?;
        let mut candidates: Candidates = self.ledger.candidates(exchange, sender, asker);
        candidates.retain(|it| it.call.line == holder.line);
        for candidate in &mut candidates {
            candidate.task = self.task(asker.other(), candidate.call.task.as_deref())?;
        }
        Ok((exchange, candidates))
    }

    fn take_token(&mut self, token: Json<'_>, exchange: Handle, sender: Side) -> Result<(), Halt> {
        let holders: Handle =
            self.holders.find_or_add(&[&self.session_key(), &spell_id(token)], SmallVec::new)?;
        let play = |trial: &mut Trial<'_>, _: &mut Candidate| _ = trial.require(sender.does("take-token"));
        // A request that may be either side's may have either side's token.
        for holder in self.holders[holders].clone().iter().filter(|_| self.senders.len() == 1) {
            let (earlier, candidates): (Handle, Candidates) = self.holding(holder, sender, sender)?;
            let is_sure: bool = candidates.len() == self.ledger.exchanges[earlier].readings.len();
            if is_sure && !candidates.iter().any(|it| self.ledger.allows(it, &play)) {
                self.ledger.decide(Some(earlier), candidates, &play);
            }
        }
        self.holders[holders].truncate(MAX_HOLDERS - 1);
        self.holders[holders]
            .insert(0, Holder { id: self.ledger.exchanges[exchange].id.clone(), line: self.rpc.line });
        Ok(())
    }

    fn progress(&mut self) -> Result<(), Halt> {
        let Rpc { params, line, .. } = *self.rpc;
        let value: Option<f64> = params.get("progress").number();
        let play = |trial: &mut Trial<'_>, Candidate { sender, call, .. }: &mut Candidate| {
            let step: &str = match call.details.progress.as_ref().zip(value) {
                Some((last, value)) if value <= last.value => "not-higher",
                Some(_) => "higher",
                None => "first",
            };
            let last_line: Option<usize> = call.details.progress.as_ref().map(|last| last.line);
            if trial.require(sender.does("progress"))
                && trial.require_against(sender.does_with("advance", step), last_line)
            {
                call.details.progress =
                    value.map(|value| Seen { value, line }).or(call.details.progress.take());
            }
        };
        let holders: Option<Handle> =
            self.holders.find(&[&self.session_key(), &spell_id(params.get("progressToken"))])?;
        let mut ways: SmallVec<[(Handle, Candidates); 1]> = SmallVec::new();
        for holder in holders.map(|it| self.holders[it].clone()).unwrap_or_default() {
            let (mut exchange, mut candidates): (Option<Handle>, Candidates) = Default::default();
            for &sender in self.senders.iter().rev() {
                let (found, more): (Handle, Candidates) = self.holding(&holder, sender, sender.other())?;
                exchange = Some(found);
                candidates.extend(more);
            }
            ways.extend(exchange.filter(|_| !candidates.is_empty()).map(|it| (it, candidates)));
        }
        if ways.len() > 1 {
            let legal: SmallVec<[usize; 2]> = (0..ways.len())
                .filter(|&at| ways[at].1.iter().any(|it| self.ledger.allows(it, &play)))
                .collect();
            match legal[..] {
                [] => {}
                [only] => ways.swap(0, only),
                // It may be about either request, so nothing is learnt of one.
                _ => return Ok(()),
            }
        }
        match ways.into_iter().next() {
            Some((exchange, candidates)) => self.ledger.decide(Some(exchange), candidates, &play),
            None => self.ledger.decide_alone(&self.senders[self.senders.len() - 1..], &play),
        };
        Ok(())
    }

    fn response(&mut self) -> Result<(), Halt> {
        let (rpc, outcome): (&Rpc<'_>, &str) = (self.rpc, outcome(self.rpc));
        // The id of a request that could not be read is not known.
        if !rpc.id.is_given() && outcome == "error" && self.ledger.find_exchange("null")?.is_none() {
            self.ledger.decide_alone(&self.senders[self.senders.len() - 1..], &|_, _| {});
            return Ok(());
        }
        let exchange: Handle = self.ledger.exchange(&spell_id(rpc.id))?;
        let mut candidates: Candidates = Candidates::with_capacity(2);
        for &sender in self.senders.iter().rev() {
            candidates.extend(self.ledger.candidates(exchange, sender, sender.other()));
        }
        if candidates.iter().any(|it| it.position.is_some()) {
            candidates.retain(|it| it.position.is_some());
        }
        if candidates.len() > 1 {
            let is_closed = |it: &Candidate| it.call.part.is_closed(&self.ledger.rules);
            candidates.sort_by_key(|it| {
                (
                    is_closed(it),
                    !methods::suits(&it.call.method, rpc.result),
                    std::cmp::Reverse(is_closed(it).then(|| it.call.part.last_line())),
                )
            });
        }
        let needs_input: bool = rpc.result.get("resultType").text() == Some("input_required");
        for Candidate { sender, call, task, round, .. } in &mut candidates {
            let made = made_task(call, rpc.result).and_then(|task| task.get("taskId").scalar());
            call.task = made.map(Into::into).or(call.task.take());
            *task = self.task(*sender, call.task.as_deref())?;
            if needs_input && call.details.is_stateless {
                *round = Some(self.round(
                    &call.method,
                    call.details.subject,
                    Some(rpc.result.get("requestState")),
                )?);
            }
        }
        let first: Option<(Name, Option<u64>)> =
            needs_input.then(|| (candidates[0].call.method.clone(), candidates[0].call.details.subject));
        let lists: Option<Seen<Side>> = candidates
            .iter()
            .find(|it| &*it.call.method == "tasks/list")
            .map(|it| Seen { value: it.sender, line: it.call.line });
        let choice: Choice =
            self.ledger.decide(Some(exchange), candidates, &|trial, candidate| {
                if trial.require(candidate.sender.does_with(
                    "answer",
                    if rpc.id.is_given() || outcome == "error" { outcome } else { "other" },
                )) {
                    answer(trial, candidate, rpc);
                }
            });
        if let Some((round, (method, subject))) = choice.round.zip(first).filter(|_| choice.is_legal) {
            let waiting = Seen { value: self.ledger.exchanges[exchange].id.clone(), line: rpc.line };
            let any_state: Handle = self.round(&method, subject, None)?;
            self.ledger.rounds[any_state].waiting = vec![waiting.clone()];
            let all: &mut Vec<Seen<Name>> = &mut self.ledger.rounds[round].waiting;
            all.drain(..all.len().saturating_sub(MAX_WAITING));
            all.push(waiting);
        }
        for (_, task) in rpc.result.get("tasks").members().filter(|_| choice.is_legal) {
            lists
                .iter()
                .filter(|it| it.value == choice.sender)
                .try_for_each(|it| self.listed(choice.sender, task, it.line))?;
        }
        Ok(())
    }

    /// A list that was asked for on `asked` may be older than what has been seen since. A task that runs and is known from
    /// lists alone is not followed.
    fn listed(&mut self, owner: Side, shown: Json<'_>, asked: usize) -> Result<(), Halt> {
        let Some(task) = self.task(owner, shown.get("taskId").scalar().as_deref())? else { return Ok(()) };
        let changed: Option<usize> = self.ledger.tasks[task].part.last_line();
        if changed.is_some() || status(shown).is_some_and(|status| !STATUSES[..2].contains(&status)) {
            self.show(&[owner], &[Some(task)], shown, changed < Some(asked));
        }
        Ok(())
    }

    fn show(&mut self, owners: &[Side], tasks: &[Option<Handle>], shown: Json<'_>, is_fresh: bool) {
        let candidates = owners.iter().zip(tasks).map(|(&sender, &task)| Candidate {
            sender,
            task,
            ..Candidate::default()
        });
        self.ledger.decide(None, candidates.collect(), &|trial, it| {
            if is_fresh {
                trial.offer(it.sender.does("name-task"));
            }
            report(trial, it.sender, shown);
        });
    }

    fn notification(&mut self, method: &str) -> Result<(), Halt> {
        let params: Json<'_> = self.rpc.params;
        let subscription: Json<'_> = params.get("_meta").get(META_SUBSCRIPTION);
        let is_acknowledgment: bool = method == "notifications/subscriptions/acknowledged";
        if method == "notifications/cancelled" {
            return self.cancel();
        } else if subscription.is_given() || is_acknowledgment {
            let exchange: Handle = self.ledger.exchange(&spell_id(subscription))?;
            let attempt = |sender: Side| match is_acknowledgment {
                true => sender.does("acknowledge"),
                false => sender.does_with("notify", methods::notice(method).unwrap_or("extensions")),
            };
            let candidates: Candidates =
                self.ledger.candidates(exchange, self.senders[self.senders.len() - 1], Client);
            self.ledger
                .decide(Some(exchange), candidates, &|trial, it| _ = trial.require(attempt(it.sender)));
        }
        match method {
            "notifications/progress" => return self.progress(),
            "notifications/tasks/status" | "notifications/tasks"
                if let Some(id) = params.get("taskId").scalar() =>
            {
                let owners: SmallVec<[Side; 2]> = self.owners(&id, self.senders.iter().copied())?;
                let tasks: Vec<Option<Handle>> =
                    owners.iter().map(|&it| self.task(it, Some(&id))).collect::<Result<_, _>>()?;
                self.show(&owners, &tasks, params, true);
            }
            _ => {
                let changed: Option<&str> = match methods::notice(method) {
                    _ if subscription.is_given() => None,
                    Some("resource-updates") => Some("resources"),
                    notice => notice.or((method == "notifications/roots/list_changed").then_some("roots")),
                };
                self.ledger.decide_alone(self.senders, &|trial, it| match changed {
                    Some(kind) => _ = trial.require(it.sender.does_with("announce", kind)),
                    None if method == "notifications/initialized" => {
                        _ = trial.require(it.sender.does("confirm"))
                    }
                    None => {}
                });
            }
        }
        Ok(())
    }

    fn cancel(&mut self) -> Result<(), Halt> {
        let exchange: Handle = self.ledger.exchange(&spell_id(self.rpc.params.get("requestId")))?;
        let mut candidates: Candidates = Candidates::with_capacity(2);
        for &sender in self.senders {
            // In 2026 a server has no requests of its own, and may end a subscription.
            let mut of_client: Candidates = self.ledger.candidates(exchange, sender, Client);
            of_client.retain(|it| sender == Client || it.call.details.is_stateless);
            candidates.extend(of_client);
            candidates.extend(
                self.ledger.candidates(exchange, sender, Server).into_iter().filter(|_| sender == Server),
            );
        }
        candidates.sort_by_key(|it| (it.position.is_none(), it.call.part.is_closed(&self.ledger.rules)));
        self.ledger.decide(Some(exchange), candidates, &|trial, Candidate { sender, call, .. }| {
            if *sender != call.asker {
                trial.require(sender.does("end-subscription"));
            } else if trial.require(sender.does("name-request")) {
                trial.require(sender.does("cancel"));
            }
        });
        Ok(())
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

/// The moves of a response that fits its request.
fn answer(
    trial: &mut Trial<'_>,
    &mut Candidate { sender, ref call, round, .. }: &mut Candidate,
    rpc: &Rpc<'_>,
) {
    let (result, is_stateless): (Json<'_>, bool) = (rpc.result, call.details.is_stateless);
    match (&*call.method, rpc.error.is_given()) {
        ("initialize", true) => trial.offer(sender.does("decline")),
        ("initialize", false) => {
            trial.offer(sender.does("accept"));
            declare(trial, sender, result);
        }
        ("tasks/cancel", true) if !is_stateless => {
            let is_standard: bool = rpc.error.get("code").integer() == Some(INVALID_PARAMS);
            trial.require(
                sender.does_with("refuse-to-stop", if is_standard { "invalid-params" } else { "other" }),
            );
        }
        (_, true) => {}
        _ if round.is_some() => _ = trial.require(sender.does("ask-for-input")),
        ("tasks/cancel", false) if !is_stateless => {
            if trial.require(sender.does_with("stop", status(result).unwrap_or("cancelled"))) {
                trial.require(sender.does_with("report", "cancelled"));
            }
        }
        ("tasks/get", false) => report(trial, sender, result),
        ("tasks/result", false) => _ = trial.require(sender.does_with("report", "ended")),
        _ => {
            let Some(task) = made_task(call, result) else { return };
            if trial.require(sender.does("create")) {
                status(task)
                    .filter(|_| !is_stateless)
                    .into_iter()
                    .for_each(|it| _ = trial.require(sender.does_with("begin", it)));
                report(trial, sender, task);
            }
        }
    }
}
