//! One channel by itself, in terms of its own, for a template to copy.

use anml_kernel::{Formula, Program, Terms};

use super::Delivery;
use super::channel::{Channel, Link};
use super::store::{Change, Store};
use crate::print::print_formula;

pub(crate) struct Blueprint {
    pub(crate) terms: Terms,
    pub(crate) link: Link,
    /// Each has its name. None is set at first.
    pub(crate) bits: Vec<(Formula, String)>,
    /// Each of these has an entry for each message. This one says that a copy is in the channel.
    pub(crate) has: Vec<Formula>,
    pub(crate) sendings: Vec<Change>,
    receipts: Vec<Change>,
    losses: Vec<Change>,
    /// There are none unless the link is duplicating.
    duplications: Vec<Change>,
}

impl Blueprint {
    /// The names of the bits have those of the ends and of the messages in them.
    pub(crate) fn new(ends: &[String; 2], link: Link, messages: &[String], slots: usize) -> Self {
        let mut terms = Terms::default();
        let (ends, count) = (ends.each_ref().map(|end| terms.symbol(end)), messages.len());
        let messages: Vec<Program> = messages.iter().map(|name| terms.action(name)).collect();
        let channel = Channel::new(&mut terms, ends, link, messages);
        let store = Store::new(&mut terms, &channel, slots, |_| false);
        let bits = store.rows.iter().flatten().chain(&channel.received);
        Self {
            bits: bits.map(|&bit| (bit, print_formula(&terms, bit))).collect(),
            has: (0..count).map(|at| store.has(&mut terms, store.telling_rows(), at)).collect(),
            sendings: (0..count).map(|at| store.send(&mut terms, at)).collect(),
            receipts: (0..count).map(|at| store.receive(&mut terms, at)).collect(),
            losses: (0..count).map(|at| store.lose(&mut terms, at)).collect(),
            duplications: (0..channel.received.len()).map(|at| store.duplicate(&mut terms, at)).collect(),
            link,
            terms,
        }
    }

    pub(crate) fn delivery(&self, delivery: Delivery, message: usize) -> &Change {
        match delivery {
            Delivery::Receive => &self.receipts[message],
            Delivery::Lose => &self.losses[message],
            Delivery::Duplicate => &self.duplications[message],
        }
    }
}
