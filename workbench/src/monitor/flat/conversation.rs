//! One conversation: its parties, and what its messages so far allow.
//!
//! It starts with the smallest groups, and with a few readings. Its messages are kept for as long as they may have to be read
//! again: with a larger group, when a newcomer finds no part to play, or with all the readings, when those few fail.

use std::rc::Rc;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::account::{Account, Context};
use super::delivery::Delivery;
use super::outlook;
use super::people::{Party, People};
use super::readings::{MAX_READINGS, Stuck};
use super::sizes::{Size, Sizes};
use super::vocabulary::Vocabulary;
use crate::monitor::findings::{Allowed, Standing};

const MAX_HISTORY: usize = 1 << 20;
/// Whether the history is still needed is first asked after so many messages, and so many more for each party.
const FIRST_REVIEW: usize = 32;
const REVIEW_PER_PARTY: usize = 8;
/// A group of this size is doubled where it can be, so that it is not read again for each newcomer.
const LARGE_GROUP: u32 = 16;

#[derive(Serialize, Deserialize)]
enum History {
    Kept { deliveries: Vec<Delivery>, next_review: usize },
    Needless,
    TooLong,
}

/// How a group has grown, and what is left to settle.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum Growth {
    /// A call is going out to one member after another. The last `gathered` of the history are in no reading yet.
    Call { group: usize, gathered: usize },
    /// The group has room to spare. It needed `members` when there were so many `parties`.
    Spare { group: usize, members: u32, parties: usize },
}

/// An illegal message.
pub(super) struct Refusal {
    pub(super) allowed: Vec<Allowed>,
    /// The rule of the invariant that it breaks, if that is all that is wrong.
    pub(super) broken: Option<usize>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Conversation {
    pub(super) people: People,
    account: Account,
    history: History,
    growth: Option<Growth>,
    is_thorough: bool,
    /// Why it is unknown, though violations may still be found.
    doubt: Option<String>,
    /// Nothing more can be judged.
    is_lost: bool,
}

impl Conversation {
    /// `start` is the account of no message.
    pub(super) fn new(start: &Account) -> Self {
        let is_needed: bool = !start.size.members.is_empty() || !start.stage().protocol.silent.is_empty();
        let history: History = match is_needed {
            true => History::Kept { deliveries: Vec::new(), next_review: FIRST_REVIEW },
            false => History::Needless,
        };
        let (people, account) = (People::default(), start.clone());
        Self { people, account, history, growth: None, is_thorough: !is_needed, doubt: None, is_lost: false }
    }

    fn context<'a>(&'a self, sizes: &'a mut Sizes) -> Context<'a> {
        Context { sizes, people: &self.people, is_thorough: self.is_thorough }
    }

    fn history(&self) -> Option<&[Delivery]> {
        if let History::Kept { deliveries, .. } = &self.history { Some(deliveries) } else { None }
    }

    /// Notes that the log leaves out an argument that matters. It might have named a newcomer, so in a group that can grow
    /// nothing is sure any more.
    pub(super) fn doubt(&mut self, reason: impl FnOnce() -> String, might_name_newcomer: bool) {
        self.doubt.get_or_insert_with(reason);
        self.is_lost |= might_name_newcomer && !self.account.size.members.is_empty();
    }

    fn lose(&mut self, sizes: &Sizes) {
        self.is_lost = true;
        self.doubt.get_or_insert_with(|| match self.history {
            _ if sizes.troubles().is_out_of_memory.get() => "it needs more than `--memory` allows".to_owned(),
            History::TooLong => format!("a newcomer came after more than {MAX_HISTORY} messages"),
            _ => format!(
                "it passes the limit of {MAX_READINGS} readings, or one on its channels or on the expansion of its theory; \
                 `--role` may leave fewer readings"
            ),
        });
    }

    /// Reads a message, which names the parties from `known` on for the first time. An illegal one changes nothing.
    pub(super) fn hear(
        &mut self,
        sizes: &mut Sizes,
        vocabulary: &Vocabulary,
        deliveries: &[Delivery],
        known: usize,
    ) -> Result<(), Refusal> {
        let newcomers: usize = self.people.len() - known;
        if self.gathers(sizes, deliveries, newcomers) || !self.settle(sizes) {
            return Ok(());
        }
        let stuck: Stuck = loop {
            sizes.troubles().is_inexact.set(false);
            let Err(stuck) = self.accept(sizes, deliveries, newcomers) else { return Ok(()) };
            if !sizes.troubles().is_inexact.get() {
                break stuck;
            }
            if !self.reconsider(sizes) {
                self.lose(sizes);
                return Ok(());
            }
        };
        let allowed: Vec<Allowed> = outlook::allowed(vocabulary, &self.people, &self.account);
        if !(self.drop_pending_send(deliveries[0].from) && self.take(sizes, deliveries).is_ok()) {
            self.people.truncate(known);
        }
        Err(Refusal { allowed, broken: stuck.broken })
    }

    fn accept(&mut self, sizes: &mut Sizes, deliveries: &[Delivery], newcomers: usize) -> Result<(), Stuck> {
        let Err(mut stuck) = self.take(sizes, deliveries) else { return Ok(()) };
        if self.tighten(sizes, deliveries) {
            return Ok(());
        }
        if newcomers == 0 || deliveries[0].word.is_none() || self.account.size.members.is_empty() {
            return Err(stuck);
        }
        sizes.troubles().is_inexact.update(|was| was || matches!(self.history, History::TooLong));
        // A sender and a receiver may each find a part without a new member.
        let counts = (newcomers.saturating_sub(2).max(1)..=newcomers).map(|more| more as u32);
        let groups: usize = self.account.size.members.len();
        let growths = counts.flat_map(|more| (0..groups).map(move |group| (group, more)));
        let mut larger: IndexSet<(usize, Size)> = growths
            .map(|(group, more)| (group, self.resized(group, more.max(self.lacking(sizes, group)))))
            .collect();
        // The sender may be new to one group, and the receivers to another.
        for (group, size) in larger.clone() {
            for other in (0..groups).filter(|&other| other != group) {
                let mut both: Size = size.clone();
                both.members[other] += self.lacking(sizes, other).max(1);
                larger.insert((group, both));
            }
        }
        for (group, size) in larger {
            match self.grow(sizes, group, &size, deliveries) {
                Ok(()) => return Ok(()),
                Err(Stuck { broken }) => stuck.broken = stuck.broken.or(broken),
            }
        }
        Err(stuck)
    }

    /// Counts the members that a group must gain to have all those whose names the log has.
    fn lacking(&self, sizes: &Sizes, group: usize) -> u32 {
        let numberings = sizes.numberings.iter().filter(|numbering| numbering.position == group);
        let needed = numberings.flat_map(|it| {
            (0..self.people.len() as Party).filter_map(|party| it.least_size(self.people.person(party)))
        });
        needed.max().unwrap_or(0).saturating_sub(self.account.size.members[group])
    }

    fn take(&mut self, sizes: &mut Sizes, deliveries: &[Delivery]) -> Result<(), Stuck> {
        self.account = self.context(sizes).after_all(&self.account, deliveries)?;
        self.record(sizes, deliveries);
        Ok(())
    }

    fn record(&mut self, sizes: &mut Sizes, new: &[Delivery]) {
        let History::Kept { deliveries, next_review } = &mut self.history else { return };
        deliveries.extend_from_slice(new);
        if deliveries.len() < *next_review + REVIEW_PER_PARTY * self.people.len() {
            return;
        }
        *next_review = 2 * deliveries.len();
        if deliveries.len() > MAX_HISTORY.max(REVIEW_PER_PARTY * self.people.len()) {
            self.tighten(sizes, &[]);
            self.forget(History::TooLong);
        } else if self.growth.is_none() && !self.account.readings.is_partial && !self.may_grow(sizes) {
            self.forget(History::Needless);
        }
    }

    fn forget(&mut self, history: History) {
        self.history = history;
        self.growth = None;
        self.is_thorough = true;
    }

    /// Tells whether the messages so far would be legal with one member more.
    fn may_grow(&self, sizes: &mut Sizes) -> bool {
        sizes.troubles().is_inexact.set(false);
        (0..self.account.size.members.len())
            .any(|group| self.replay(sizes, &self.resized(group, 1), &[]).is_ok())
            || sizes.troubles().is_inexact.get()
    }

    fn resized(&self, group: usize, more: u32) -> Size {
        let mut size: Size = self.account.size.clone();
        size.members[group] += more;
        size
    }

    fn replay(&self, sizes: &mut Sizes, size: &Size, new: &[Delivery]) -> Result<Account, Stuck> {
        self.context(sizes).replay(size, self.history().ok_or(Stuck::default())?.iter().chain(new))
    }

    /// Reads all the messages again, and keeps every reading. Returns `false` if that was done before, or fails.
    fn reconsider(&mut self, sizes: &mut Sizes) -> bool {
        !std::mem::replace(&mut self.is_thorough, true)
            && self.replay(sizes, &self.account.size, &[]).map(|account| self.account = account).is_ok()
    }

    fn grow(
        &mut self,
        sizes: &mut Sizes,
        group: usize,
        size: &Size,
        deliveries: &[Delivery],
    ) -> Result<(), Stuck> {
        self.account = self.replay(sizes, size, deliveries)?;
        let (members, parties): (u32, usize) = (size.members[group], self.people.len());
        let is_call: bool = self.ends_with_call(deliveries, members as usize);
        let spare: Option<Account> = (members >= LARGE_GROUP && !is_call)
            .then(|| self.replay(sizes, &self.resized(group, members), deliveries).ok())
            .flatten();
        self.growth = is_call.then_some(Growth::Call { group, gathered: 0 });
        if let Some(spare) = spare.filter(|it| it.readings.all[0].cast.owes_nothing()) {
            self.account = spare;
            self.growth = Some(Growth::Spare { group, members, parties });
        }
        self.record(sizes, deliveries);
        Ok(())
    }

    /// Tells whether the last messages, up to the `new` ones, are one move to so many receivers or more.
    fn ends_with_call(&self, new: &[Delivery], receivers: usize) -> bool {
        let (last, protocol) = (&new[0], &self.account.stage().protocol);
        let alike: usize =
            self.history().unwrap_or_default().iter().rev().take_while(|it| it.is_like(last)).count();
        let bindings = &self.account.readings.all[0].cast.bindings;
        let mut acts = last.word.into_iter().flat_map(|word| {
            [bindings.agent(last.from), None]
                .into_iter()
                .flat_map(move |sender| protocol.look_up(word, sender, bindings.agent(last.to)))
        });
        acts.any(|act| (receivers.max(2)..=alike + new.len()).contains(&protocol.receiver_count(act)))
    }

    /// Puts off the reading of a call to more members, so that the history is read once for all.
    fn gathers(&mut self, sizes: &Sizes, new: &[Delivery], newcomers: usize) -> bool {
        let (Some(Growth::Call { gathered, .. }), History::Kept { deliveries, .. }) =
            (&mut self.growth, &mut self.history)
        else {
            return false;
        };
        let is_call: bool = !self.is_lost
            && newcomers == new.len()
            && new.iter().all(|it| it.to as usize >= self.people.len() - newcomers)
            && deliveries.last().is_some_and(|last| {
                last.is_like(&new[0])
                    && new.iter().all(|it| {
                        sizes.are_pinned_alike(self.people.person(last.to), self.people.person(it.to))
                    })
            });
        if is_call {
            deliveries.extend_from_slice(new);
            *gathered += newcomers;
        }
        is_call
    }

    /// Reads the calls that were put off. Returns `false` if nothing more can be judged.
    fn settle(&mut self, sizes: &mut Sizes) -> bool {
        if !self.is_lost && !self.account.wake(sizes) {
            self.lose(sizes);
        }
        let is_call = |growth: &mut Growth| matches!(growth, Growth::Call { .. });
        if let Some(Growth::Call { group, gathered: more @ 1.. }) =
            self.growth.take_if(is_call).filter(|_| !self.is_lost)
        {
            let size: Size = self.resized(group, (more as u32).max(self.lacking(sizes, group)));
            sizes.troubles().is_inexact.set(false);
            match self.replay(sizes, &size, &[]) {
                Ok(account) => self.account = account,
                Err(_) if sizes.troubles().is_inexact.get() => self.lose(sizes),
                Err(_) => {
                    let count: u32 = size.members[group];
                    self.doubt(|| format!("the rules do not allow its call to {count} members; `--set` fixes the size of the group, and finds the line"), true);
                }
            }
        }
        !self.is_lost
    }

    /// Gives up the room to spare, if the messages so far and the `new` ones are legal without it.
    fn tighten(&mut self, sizes: &mut Sizes, new: &[Delivery]) -> bool {
        let Some(Growth::Spare { group, members, parties }) = self.growth else { return false };
        let mut size: Size = self.account.size.clone();
        size.members[group] = members + self.people.len().saturating_sub(parties) as u32;
        let is_smaller: bool = size.members[group] <= self.account.size.members[group];
        let Some(account) = is_smaller.then(|| self.replay(sizes, &size, new).ok()).flatten() else {
            return false;
        };
        self.account = account;
        self.growth = None;
        if let History::Kept { deliveries, .. } = &mut self.history {
            deliveries.extend_from_slice(new);
        }
        true
    }

    /// Drops the sender's unfinished call, so that it is one violation and does not spoil all that the
    /// sender says later. Returns `false` if some reading has no such call.
    fn drop_pending_send(&mut self, sender: Party) -> bool {
        let all = &mut self.account.readings.all;
        let pending = all.iter().map(|it| it.cast.owed_by(Some(it.cast.bindings.agent(sender)?)));
        let Some(pending) = pending.collect::<Option<Vec<usize>>>() else { return false };
        for (reading, position) in all.iter_mut().zip(pending) {
            Rc::make_mut(&mut reading.cast).pending.remove(position);
        }
        self.forget(History::Needless);
        true
    }

    /// Tells whether it has plainly closed. This takes no great work.
    pub(super) fn is_done(&mut self, sizes: &mut Sizes) -> bool {
        self.doubt.is_none()
            && self.settle(sizes)
            && outlook::closure(&self.context(sizes), &self.account).is_some()
            && (!self.tighten(sizes, &[]) || self.is_done(sizes))
    }

    pub(super) fn standing(&mut self, sizes: &mut Sizes) -> Standing {
        if self.settle(sizes) {
            self.tighten(sizes, &[]);
        }
        while self.doubt.is_none() {
            sizes.troubles().is_inexact.set(false);
            let closure: Option<Standing> = outlook::closure(&self.context(sizes), &self.account);
            let is_inexact: bool =
                sizes.troubles().is_inexact.get() || closure.is_none() && self.account.readings.is_partial;
            if !is_inexact || closure == Some(Standing::Closed) && self.is_parted() {
                return closure.unwrap_or(Standing::Open);
            }
            if !self.reconsider(sizes) {
                self.lose(sizes);
            }
        }
        Standing::Unknown(self.doubt.clone().unwrap_or_default())
    }

    fn is_parted(&self) -> bool {
        self.account.readings.all.iter().any(|reading| !reading.cast.asides.is_empty())
    }

    pub(super) fn allowed(&self, vocabulary: &Vocabulary) -> Vec<Allowed> {
        if self.is_lost { Vec::new() } else { outlook::allowed(vocabulary, &self.people, &self.account) }
    }

    pub(super) fn roles(&self) -> Vec<(String, String)> {
        if self.is_lost { Vec::new() } else { outlook::roles(&self.people, &self.account) }
    }
}
