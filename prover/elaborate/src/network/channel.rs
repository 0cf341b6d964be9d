//! One channel, and how bits spell what is in it.
//!
//! A slot is a row of bits. In a `fifo` channel, row `k` has the message in place `k`. In an `unordered` one it has
//! each message of which there are more than `k` copies.

use anml_kernel::{Formula, Program, Symbol, Terms};
use rustc_hash::FxHashSet;

use crate::number::{constant_bits, width};
use crate::print::print_argument;

/// With more messages than this, a place in a queue has the number of its message, and not a bit for each.
const FEW_MESSAGES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    Fifo,
    Unordered,
}

impl Order {
    pub fn name(self) -> &'static str {
        match self {
            Self::Fifo => "fifo",
            Self::Unordered => "unordered",
        }
    }

    pub(crate) fn named(word: &str) -> Option<Self> {
        [Self::Fifo, Self::Unordered].into_iter().find(|order| order.name() == word)
    }
}

/// What a `network` line says of a channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Link {
    pub order: Order,
    pub is_lossy: bool,
    pub is_duplicating: bool,
    pub capacity: Option<usize>,
}

impl Link {
    /// It neither loses nor duplicates.
    pub fn reliable(order: Order, capacity: Option<usize>) -> Self {
        Self { order, is_lossy: false, is_duplicating: false, capacity }
    }

    /// Writes it as a `network` line does.
    pub fn words(self) -> String {
        let faults = [(self.is_lossy, "lossy"), (self.is_duplicating, "duplicating")];
        let faults = faults.into_iter().filter(|fault| fault.0).map(|fault| format!(", {}", fault.1));
        let capacity = self.capacity.map(|capacity| format!(", capacity {capacity}"));
        self.order.name().to_owned() + &faults.chain(capacity).collect::<String>()
    }

    pub(super) fn is_set(self) -> bool {
        self.order == Order::Unordered && self.is_duplicating
    }

    /// With so many slots the channel cannot overflow.
    pub(super) fn enough_slots(self) -> usize {
        if self.is_set() { 1 } else { self.capacity.unwrap_or(usize::MAX) }
    }
}

#[derive(Debug)]
pub struct Channel {
    pub from: Symbol,
    pub to: Symbol,
    pub link: Link,
    /// Those that may take it.
    pub messages: Vec<Program>,
    /// What the names of its bits call each of them.
    labels: Vec<String>,
    /// The first row.
    pub(super) front: Vec<Formula>,
    /// In a queue, for each message, that a copy is in some other row. This lets a claim be the same formula
    /// whatever the number of rows.
    pub(super) further_back: Vec<Formula>,
    /// In a duplicating channel, for each message, that it has been received.
    pub(super) received: Vec<Formula>,
}

impl Channel {
    pub(super) fn new(
        terms: &mut Terms,
        [from, to]: [Symbol; 2],
        link: Link,
        messages: Vec<Program>,
    ) -> Self {
        let (labels, (front, further_back, received)) = (labels(terms, &messages), Default::default());
        let mut channel = Self { from, to, link, messages, labels, front, further_back, received };
        channel.front = channel.row(terms, 0);
        if link.order == Order::Fifo {
            channel.further_back = channel.bits(terms, "further back", &channel.labels);
        }
        if link.is_duplicating {
            channel.received = channel.bits(terms, "received", &channel.labels);
        }
        channel
    }

    /// No user can write these names.
    fn bits(&self, terms: &mut Terms, place: &str, labels: &[String]) -> Vec<Formula> {
        let ends = format!("{} to {}", terms.name(self.from), terms.name(self.to));
        labels.iter().map(|label| terms.atom(&format!("({ends}, {place}: {label})"))).collect()
    }

    fn is_numbered(&self) -> bool {
        self.link.order == Order::Fifo && self.messages.len() > FEW_MESSAGES
    }

    pub(super) fn row(&self, terms: &mut Terms, slot: usize) -> Vec<Formula> {
        let place = format!("{} {}", if self.link.order == Order::Fifo { "place" } else { "copy" }, slot + 1);
        if !self.is_numbered() {
            return self.bits(terms, &place, &self.labels);
        }
        let digits: Vec<String> =
            (0..width(self.messages.len() as i128)).map(|at| format!("bit {at}")).collect();
        self.bits(terms, &place, &digits)
    }

    /// Returns the row that has just this message. One that has none is all false.
    pub(super) fn code(&self, message: usize) -> Vec<Formula> {
        match self.is_numbered() {
            true => constant_bits(message as i128 + 1, self.front.len()),
            false => (0..self.messages.len()).map(|at| Formula::FALSE.negated_if(at == message)).collect(),
        }
    }

    /// Says that a row has this message.
    pub(super) fn row_has(&self, terms: &mut Terms, row: &[Formula], message: usize) -> Formula {
        if !self.is_numbered() {
            return row[message];
        }
        terms.all(
            row.iter().zip(self.code(message)).map(|(bit, value)| bit.negated_if(value == Formula::FALSE)),
        )
    }

    /// Lists the messages of a row whose bits have these values.
    pub(super) fn read_row(&self, values: impl DoubleEndedIterator<Item = bool>) -> Vec<usize> {
        match self.is_numbered() {
            true => Vec::from_iter(
                values.rfold(0, |sum: usize, is_set| 2 * sum + usize::from(is_set)).checked_sub(1),
            ),
            false => values.enumerate().filter_map(|(at, is_set)| is_set.then_some(at)).collect(),
        }
    }

    /// Says that a copy of this message is anywhere in the channel.
    pub(super) fn has(&self, terms: &mut Terms, message: usize) -> Formula {
        let is_first: Formula = self.row_has(terms, &self.front, message);
        terms.any([is_first].into_iter().chain(self.further_back.get(message).copied()))
    }
}

/// Names each message without its parties, which may be a large group. No two get one name.
fn labels(terms: &Terms, messages: &[Program]) -> Vec<String> {
    let mut taken: FxHashSet<String> = FxHashSet::default();
    let label = |&message: &Program| {
        let action = terms.as_action(message).expect("a message is an action");
        let content =
            action.arguments.iter().skip(1).map(|&argument| format!(" {}", print_argument(terms, argument)));
        let mut label: String = terms.name(action.name).to_owned() + &content.collect::<String>();
        while !taken.insert(label.clone()) {
            label = format!("{label} #{}", taken.len());
        }
        label
    };
    messages.iter().map(label).collect()
}
