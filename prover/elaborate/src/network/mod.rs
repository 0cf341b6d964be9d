//! Channels between agents.
//!
//! The kernel knows only bits, so a system has some number of *slots* in each channel, and a step that needs more is
//! left out. Such a step is an *overflow*. Where the kernel proves that no run meets one, the system is that of the
//! unbounded channels. Elsewhere it is a part of that, which can still show a failure (`partial`).

mod blueprint;
mod channel;
mod partial;
mod store;
mod wiring;

use anml_kernel::{Action, Argument, Formula, Program, ProgramNode, Symbol, Terms};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

pub(crate) use blueprint::Blueprint;
pub use channel::{Channel, Link, Order};
pub use partial::shown_in_part;
pub(crate) use store::Change;
pub use wiring::{Overflow, Wiring};
pub(crate) use wiring::{Unwired, Wired};

/// What may happen to a message at the receiving end of its channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Delivery {
    Receive,
    Lose,
    Duplicate,
}

impl Delivery {
    pub(crate) const fn name(self) -> &'static str {
        match self {
            Self::Receive => "receive",
            Self::Lose => "lose",
            Self::Duplicate => "duplicate",
        }
    }
}

/// `r.receive(m)` and its like, taken apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Delivered {
    pub delivery: Delivery,
    pub receiver: Symbol,
    pub message: Program,
}

impl Delivered {
    /// Tells whether it is a loss or a duplication, which no agent answers for.
    pub(crate) fn is_mishap(self) -> bool {
        self.delivery != Delivery::Receive
    }

    /// `name` is that of the delivery, spelt so that no declared action has it.
    pub(crate) fn action(self, terms: &mut Terms, name: Symbol) -> Program {
        let arguments: Box<[Argument]> = [Argument::Program(self.message)].into();
        terms.program(ProgramNode::Action(Action { performer: Some(self.receiver), name, arguments }))
    }
}

/// A message in one channel. Both are positions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub channel: usize,
    pub message: usize,
}

/// One copy of a message, and the kind of channel that it takes.
pub(crate) struct Route {
    pub(crate) from: Symbol,
    pub(crate) to: Symbol,
    pub(crate) message: Program,
    pub(crate) link: Link,
}

#[derive(Debug, Default)]
pub struct Network {
    /// Those that some message may take.
    pub channels: Vec<Channel>,
    /// Where the copies of each message go.
    addresses: FxHashMap<Program, Vec<Address>>,
    by_receiver: FxHashMap<(Program, Symbol), Address>,
    /// Every receipt, loss and duplication that is the action of some step.
    pub(crate) deliveries: FxHashMap<Program, Delivered>,
    /// The bits that the channels have whatever the number of slots. None is set at first.
    pub(crate) bits: IndexSet<Formula, FxBuildHasher>,
}

impl Network {
    pub(crate) fn new(terms: &mut Terms, routes: Vec<Route>) -> Self {
        let mut network = Self::default();
        let mut by_ends: IndexMap<[Symbol; 2], (Link, Vec<Program>)> = IndexMap::new();
        for Route { from, to, message, link } in routes {
            let entry = by_ends.entry([from, to]);
            let (channel, (_, messages)) = (entry.index(), entry.or_insert((link, Vec::new())));
            let address = Address { channel, message: messages.len() };
            messages.push(message);
            network.addresses.entry(message).or_default().push(address);
            network.by_receiver.insert((message, to), address);
        }
        for (ends, (link, messages)) in by_ends {
            let channel = Channel::new(terms, ends, link, messages);
            network.bits.extend(channel.front.iter().chain(&channel.received));
            network.channels.push(channel);
        }
        network
    }

    /// Lists where an action puts its copies. One that is no message has none.
    pub fn addresses(&self, action: Program) -> &[Address] {
        self.addresses.get(&action).map_or(&[], Vec::as_slice)
    }

    /// There is none if nobody sends that message to that agent.
    pub fn address(&self, message: Program, receiver: Symbol) -> Option<Address> {
        self.by_receiver.get(&(message, receiver)).copied()
    }

    pub fn delivered(&self, action: Program) -> Option<Delivered> {
        self.deliveries.get(&action).copied()
    }

    pub fn is_mishap(&self, action: Program) -> bool {
        self.delivered(action).is_some_and(Delivered::is_mishap)
    }

    /// Says that a copy of `message` is in some channel, or with none that any message is.
    pub(crate) fn in_flight(&self, terms: &mut Terms, message: Option<Program>) -> Formula {
        let each: Vec<Formula> = match message {
            None => self.channels.iter().map(|channel| terms.any(channel.front.iter().copied())).collect(),
            Some(message) => self
                .addresses(message)
                .iter()
                .map(|at| self.channels[at.channel].has(terms, at.message))
                .collect(),
        };
        terms.any(each)
    }

    /// Lists the bits that a system has only if something reads them.
    pub(crate) fn bits_on_demand(&self) -> impl Iterator<Item = Formula> {
        self.channels.iter().flat_map(|channel| &channel.further_back).copied()
    }
}
