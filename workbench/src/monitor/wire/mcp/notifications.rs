//! MCP's notifications.

use anml_syntax::log::Json;
use smallvec::SmallVec;

use super::methods::{self};
use super::reader::Reader;
use crate::monitor::findings::Halt;
use crate::monitor::store::Handle;
use crate::monitor::wire::ledger::{Candidate, Candidates, spell_id};
use crate::monitor::wire::rules::Side::{self, Client, Server};

const META_SUBSCRIPTION: &str = "io.modelcontextprotocol/subscriptionId";

impl Reader<'_> {
    pub(super) fn notification(&mut self, method: &str) -> Result<(), Halt> {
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
