//! MCP's responses.

use anml_syntax::log::{Json, Name, Rpc};

use super::methods::{self, STATUSES};
use super::reader::{Reader, declare, report, status};
use crate::monitor::findings::Halt;
use crate::monitor::store::Handle;
use crate::monitor::wire::ledger::{Candidate, Candidates, Choice, outcome, spell_id};
use crate::monitor::wire::records::{Call, Seen};
use crate::monitor::wire::rules::Side::{self};
use crate::monitor::wire::trial::Trial;

const INVALID_PARAMS: i128 = -32602;
/// So many requests are remembered that wait for a retry with one `requestState`.
const MAX_WAITING: usize = 64;

/// Returns the task that a result makes, if it makes one. In 2026 an extension has tasks, and writes them flat.
fn made_task<'a>(call: &Call, result: Json<'a>) -> Option<Json<'a>> {
    let task: Json<'_> = match call.details.is_stateless {
        true => Some(result).filter(|it| it.get("resultType").text() == Some("task"))?,
        false => Some(result.get("task")).filter(|_| !call.method.starts_with("tasks/"))?,
    };
    task.get("taskId").is_given().then_some(task)
}

impl Reader<'_> {
    pub(super) fn response(&mut self) -> Result<(), Halt> {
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
