//! What the readers of requests, responses and notifications share.

use anml_syntax::log::{Json, Name, Rpc};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::methods::{self, STATUSES};
use crate::monitor::findings::Halt;
use crate::monitor::store::{Handle, Store};
use crate::monitor::wire::ledger::{Candidate, Ledger, hash};
use crate::monitor::wire::records::Round;
use crate::monitor::wire::rules::Side::{self, Client};
use crate::monitor::wire::trial::Trial;

/// A request that was given a progress token.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Holder {
    pub(super) id: Name,
    pub(super) line: usize,
}

pub(super) type Holders = SmallVec<[Holder; 1]>;

/// One message at work.
pub(super) struct Reader<'a> {
    pub(super) ledger: &'a mut Ledger,
    pub(super) holders: &'a mut Store<Holders>,
    pub(super) rpc: &'a Rpc<'a>,
    /// Those who may have sent it.
    pub(super) senders: &'a [Side],
}

/// Returns the status of a task, if it shows one. One that the theory has no word for is `other`.
pub(super) fn status(task: Json<'_>) -> Option<&'static str> {
    task.get("status").text().map(|text| STATUSES.into_iter().find(|&known| known == text).unwrap_or("other"))
}

pub(super) fn report(trial: &mut Trial<'_>, owner: Side, task: Json<'_>) {
    if let Some(status) = status(task)
        && trial.require(owner.does_with("spell", status))
    {
        trial.require(owner.does_with("report", status));
    }
}

pub(super) fn declare(trial: &mut Trial<'_>, side: Side, body: Json<'_>) {
    methods::declared(body).for_each(|capability| trial.offer(side.does_with("offer", capability)));
    trial.offer(side.does("declare"));
}

impl Reader<'_> {
    pub(super) fn session_key(&self) -> Name {
        self.ledger.sessions[self.ledger.session].key.clone()
    }

    pub(super) fn task(&mut self, owner: Side, id: Option<&str>) -> Result<Option<Handle>, Halt> {
        id.map(|id| self.ledger.task(&self.session_key(), owner, id)).transpose()
    }

    /// Of the sides that may own a task, keeps those that are known to have it, or else the likeliest.
    pub(super) fn owners(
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
    pub(super) fn round(
        &mut self,
        method: &str,
        subject: Option<u64>,
        state: Option<Json<'_>>,
    ) -> Result<Handle, Halt> {
        let told: String = format!("{subject:?} {:?}", state.map(|it| it.is_given().then(|| hash(it))));
        self.ledger.rounds.find_or_add(&[&self.session_key(), method, &told], Round::default)
    }

    pub(super) fn show(
        &mut self,
        owners: &[Side],
        tasks: &[Option<Handle>],
        shown: Json<'_>,
        is_fresh: bool,
    ) {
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
}
