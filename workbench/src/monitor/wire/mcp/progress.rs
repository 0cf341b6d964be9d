//! Finds the request that holds a progress token.

use anml_syntax::log::{Json, Rpc};
use smallvec::SmallVec;

use super::reader::{Holder, Reader};
use crate::monitor::findings::Halt;
use crate::monitor::store::Handle;
use crate::monitor::wire::ledger::{Candidate, Candidates, spell_id};
use crate::monitor::wire::records::Seen;
use crate::monitor::wire::rules::Side::{self};
use crate::monitor::wire::trial::Trial;

/// A token may be held by a request of each side, and by one that was cancelled.
const MAX_HOLDERS: usize = 4;

impl Reader<'_> {
    /// Lists the readings in which a holder is a request of `asker`'s.
    fn holding(&mut self, holder: &Holder, sender: Side, asker: Side) -> Result<(Handle, Candidates), Halt> {
        let exchange: Handle = self.ledger.exchange(&holder.id)?;
        let mut candidates: Candidates = self.ledger.candidates(exchange, sender, asker);
        candidates.retain(|it| it.call.line == holder.line);
        for candidate in &mut candidates {
            candidate.task = self.task(asker.other(), candidate.call.task.as_deref())?;
        }
        Ok((exchange, candidates))
    }

    pub(super) fn take_token(&mut self, token: Json<'_>, exchange: Handle, sender: Side) -> Result<(), Halt> {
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

    pub(super) fn progress(&mut self) -> Result<(), Halt> {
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
}
