//! Gives a system its channels, with some number of slots. Each move keeps its position whatever that number is.

use std::sync::Arc;

use anml_kernel::{Definition, Formula, Move, Program, System, Terms};
use rustc_hash::{FxHashMap, FxHashSet};

use super::channel::Order;
use super::store::{Change, Rows, Store};
use super::{Address, Delivered, Delivery, Network};
use crate::hazard::{Hazard, Moment};

/// No channel gets more slots than this, and no system so many that its moves have more writes than that.
const MAX_SLOTS: usize = 1024;
const MAX_WRITES: usize = 20_000_000;

/// A system whose moves neither ask anything of the channels nor change them. It has their `bits`.
#[derive(Debug)]
pub(crate) struct Unwired {
    pub(crate) network: Arc<Network>,
    pub(crate) definition: Definition,
    pub(crate) hazards: Vec<Hazard>,
}

/// Where `condition` holds, a move is left out only because a channel has too few slots.
#[derive(Clone, Copy, Debug)]
pub struct Overflow {
    pub move_id: u32,
    pub channel: usize,
    pub condition: Formula,
}

#[derive(Debug)]
pub struct Wiring {
    pub(crate) unwired: Arc<Unwired>,
    pub slots: usize,
    pub overflows: Vec<Overflow>,
    /// For each channel.
    rows: Vec<Rows>,
}

pub(crate) struct Wired {
    pub(crate) system: System,
    pub(crate) hazards: Vec<Hazard>,
    pub(crate) wiring: Wiring,
}

impl Unwired {
    pub(crate) fn wired(self: &Arc<Self>, terms: &mut Terms, slots: usize) -> Wired {
        let mut definition: Definition = self.definition.clone();
        let bits: FxHashSet<Formula> = definition.bits.iter().copied().collect();
        let store = |channel| Store::new(terms, channel, slots, |bit| bits.contains(&bit));
        let stores: Vec<Store<'_>> = self.network.channels.iter().map(store).collect();
        let added: Vec<Formula> = stores.iter().flat_map(|store| store.rows[1..].concat()).collect();
        let initial: Vec<Formula> = terms.leaf_conjuncts(&[definition.initial]);
        definition.initial = terms.all(initial.into_iter().chain(added.iter().map(|&bit| !bit)));
        definition.bits.extend(added);

        let mut overflows: Vec<Overflow> = Vec::new();
        for (move_id, Move { action, guard, writes, choices }) in (0..).zip(&mut definition.moves) {
            let changes: Vec<(usize, Change)> = self.changes(terms, &stores, *action);
            let is_allowed: Formula = self.is_allowed(terms, &changes, *action);
            let is_possible: Formula = terms.all([*guard, is_allowed]);
            let fits: Formula = terms.all(changes.iter().map(|(_, change)| !change.overflows));
            *guard = terms.all([*guard, is_allowed, fits]);
            for (channel, change) in changes {
                let condition: Formula = terms.all([is_possible, change.overflows]);
                overflows.extend((condition != Formula::FALSE).then_some(Overflow {
                    move_id,
                    channel,
                    condition,
                }));
                writes.extend(change.writes);
                choices.extend((!change.branches.is_empty()).then_some(change.branches));
            }
        }

        // A step errs only where its channels let it be tried.
        let mut allowed: FxHashMap<Program, Formula> = FxHashMap::default();
        let hazard = |hazard: &Hazard| {
            let Moment::Step(action) = hazard.moment else { return Some(hazard.clone()) };
            let is_allowed: Formula = *allowed.entry(action).or_insert_with(|| {
                let changes: Vec<(usize, Change)> = self.changes(terms, &stores, action);
                self.is_allowed(terms, &changes, action)
            });
            hazard.within(terms, is_allowed, hazard.moment)
        };
        let hazards: Vec<Hazard> = self.hazards.iter().filter_map(hazard).collect();
        let rows: Vec<Rows> = stores.into_iter().map(|store| store.rows).collect();
        Wired {
            system: System::new(terms, definition).expect("only the channels write their bits"),
            hazards,
            wiring: Wiring { unwired: Arc::clone(self), slots, overflows, rows },
        }
    }

    /// Returns what an action does to each channel that it touches.
    fn changes(&self, terms: &mut Terms, stores: &[Store<'_>], action: Program) -> Vec<(usize, Change)> {
        let Some(Delivered { delivery, receiver, message }) = self.network.delivered(action) else {
            let send =
                |&Address { channel, message }: &Address| (channel, stores[channel].send(terms, message));
            return self.network.addresses(action).iter().map(send).collect();
        };
        let deliver = |Address { channel, message }: Address| {
            let change: Change = match delivery {
                Delivery::Receive => stores[channel].receive(terms, message),
                Delivery::Lose => stores[channel].lose(terms, message),
                Delivery::Duplicate => stores[channel].duplicate(terms, message),
            };
            (channel, change)
        };
        Vec::from_iter(self.network.address(message, receiver).map(deliver))
    }

    fn is_allowed(&self, terms: &mut Terms, changes: &[(usize, Change)], action: Program) -> Formula {
        let is_never_sent: bool = changes.is_empty() && self.network.delivered(action).is_some();
        if is_never_sent {
            Formula::FALSE
        } else {
            terms.all(changes.iter().map(|(_, change)| change.is_possible))
        }
    }
}

impl Wiring {
    pub fn network(&self) -> &Network {
        &self.unwired.network
    }

    /// Says that no move is left out for want of slots.
    pub fn fits(&self, terms: &mut Terms) -> Formula {
        terms.all(self.overflows.iter().map(|overflow| !overflow.condition))
    }

    /// Returns what a move asks beside its channels.
    pub fn own_guard(&self, move_id: u32) -> Formula {
        self.unwired.definition.moves[move_id as usize].guard
    }

    pub fn has_own_effect(&self, move_id: u32) -> bool {
        !self.unwired.definition.moves[move_id as usize].writes.is_empty()
    }

    /// Tells whether a system with twice the slots would differ, and is not too large to make.
    pub fn can_widen(&self) -> bool {
        let slots: usize = 2 * self.slots;
        let writes = self.network().channels.iter().map(|channel| {
            let slots: usize = slots.min(channel.link.enough_slots());
            let each: usize = match channel.link.order {
                Order::Fifo => slots * channel.front.len() * if channel.link.is_lossy { slots } else { 1 },
                Order::Unordered => slots,
            };
            each.saturating_mul(2 * channel.messages.len())
        });
        !self.overflows.is_empty()
            && slots <= MAX_SLOTS
            && writes.fold(0, usize::saturating_add) <= MAX_WRITES
    }

    /// Lists what is in a channel, from the front, where just the bits hold that `is_set` says.
    pub fn contents(&self, channel: usize, is_set: impl Fn(Formula) -> bool) -> Vec<Program> {
        let (rows, channel) = (&self.rows[channel], &self.network().channels[channel]);
        let read = rows.iter().map(|row| channel.read_row(row.iter().map(|&bit| is_set(bit))));
        let mut messages: Vec<usize> = read.take_while(|row| !row.is_empty()).flatten().collect();
        if channel.link.order == Order::Unordered {
            messages.sort_unstable();
        }
        messages.into_iter().map(|message| channel.messages[message]).collect()
    }

    /// Lists all the bits of the channels, some of them twice.
    pub fn bits(&self) -> impl Iterator<Item = Formula> {
        self.content_bits().chain(self.network().bits.iter().copied())
    }

    /// Lists the bits that tell what is in the channels.
    pub fn content_bits(&self) -> impl Iterator<Item = Formula> {
        self.rows.iter().flatten().flatten().copied().chain(self.network().bits_on_demand())
    }
}
