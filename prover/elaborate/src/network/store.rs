//! What each step does to a channel that has some number of slots.

use anml_kernel::{Branch, Formula, Terms, Write};

use super::channel::{Channel, Order};
use crate::number::at_least_of;

pub(super) type Rows = Vec<Vec<Formula>>;

/// What a step asks of a channel, and makes of it.
#[derive(Clone)]
pub(crate) struct Change {
    /// As if there were slots enough.
    pub(crate) is_possible: Formula,
    /// Where it is possible, this says that there are not.
    pub(crate) overflows: Formula,
    pub(crate) writes: Vec<Write>,
    /// If there are any, it also makes the writes of one of these.
    pub(crate) branches: Vec<Branch>,
}

impl Change {
    fn plain(is_possible: Formula, writes: Vec<Write>) -> Self {
        Self { is_possible, overflows: Formula::FALSE, writes, branches: Vec::new() }
    }
}

pub(super) struct Store<'a> {
    channel: &'a Channel,
    pub(super) rows: Rows,
    /// For each row, that it has some message.
    is_used: Vec<Formula>,
    /// The channel holds fewer messages than its capacity.
    has_room: Formula,
    /// The messages whose `further_back` is a bit of the system.
    watched: Vec<usize>,
}

impl<'a> Store<'a> {
    pub(super) fn new(
        terms: &mut Terms,
        channel: &'a Channel,
        slots: usize,
        is_bit: impl Fn(Formula) -> bool,
    ) -> Self {
        let rows: Rows =
            (0..slots.min(channel.link.enough_slots())).map(|slot| channel.row(terms, slot)).collect();
        let is_used: Vec<Formula> = rows.iter().map(|row| terms.any(row.iter().copied())).collect();
        let is_full: Formula = match (channel.link.capacity, channel.link.order) {
            (None, _) => Formula::FALSE,
            (Some(capacity), Order::Fifo) => is_used.get(capacity - 1).copied().unwrap_or(Formula::FALSE),
            (Some(capacity), Order::Unordered) => at_least_of(terms, &rows.concat(), capacity as i128),
        };
        let watched =
            (0..channel.further_back.len()).filter(|&at| is_bit(channel.further_back[at])).collect();
        Self { channel, rows, is_used, has_room: !is_full, watched }
    }

    /// Says that the slots have no place for one more copy of a message, though a channel may hold more than they do.
    fn overflows(&self, message: usize) -> Formula {
        let last: usize = self.rows.len() - 1;
        match self.channel.link.order {
            _ if self.rows.len() == self.channel.link.enough_slots() => Formula::FALSE,
            Order::Fifo => self.is_used[last],
            Order::Unordered => self.rows[last][message],
        }
    }

    pub(super) fn has(&self, terms: &mut Terms, rows: &[Vec<Formula>], message: usize) -> Formula {
        let each: Vec<Formula> = rows.iter().map(|row| self.channel.row_has(terms, row, message)).collect();
        terms.any(each)
    }

    /// The rows that tell whether there is a copy of a message.
    pub(super) fn telling_rows(&self) -> &[Vec<Formula>] {
        if self.channel.link.order == Order::Fifo { &self.rows } else { &self.rows[..1] }
    }

    /// The writes that give a queue these rows.
    fn rewrite(&self, terms: &mut Terms, rows: &Rows) -> Vec<Write> {
        let cells = self.rows.iter().flatten().zip(rows.iter().flatten());
        let mut writes: Vec<Write> = cells.map(|(&bit, &value)| Write { bit, value }).collect();
        for &message in self.watched.iter().filter(|_| rows.len() > 1) {
            writes.push(Write {
                bit: self.channel.further_back[message],
                value: self.has(terms, &rows[1..], message),
            });
        }
        writes.retain(|write| write.bit != write.value);
        writes
    }

    /// The writes that give the copies of one message these values, where there is no order.
    fn recount(&self, message: usize, values: impl Iterator<Item = Formula>) -> Vec<Write> {
        self.copies(message).zip(values).map(|(bit, value)| Write { bit, value }).collect()
    }

    fn copies(&self, message: usize) -> impl Iterator<Item = Formula> {
        self.rows.iter().map(move |row| row[message])
    }

    pub(super) fn send(&self, terms: &mut Terms, message: usize) -> Change {
        let writes: Vec<Write> = match self.channel.link.order {
            Order::Unordered => {
                self.recount(message, [Formula::TRUE].into_iter().chain(self.copies(message)))
            }
            Order::Fifo => {
                let (mut rows, code): (Rows, Vec<Formula>) = (self.rows.clone(), self.channel.code(message));
                for (slot, row) in rows.iter_mut().enumerate() {
                    let follows: Formula =
                        slot.checked_sub(1).map_or(Formula::TRUE, |before| self.is_used[before]);
                    // The step is not taken unless the last slot is free.
                    let is_last: bool = slot + 1 == self.rows.len();
                    let is_first_free: Formula = terms.all([follows, !self.is_used[slot]]);
                    for (bit, _) in row.iter_mut().zip(&code).filter(|cell| *cell.1 == Formula::TRUE) {
                        *bit = if is_last { follows } else { terms.any([*bit, is_first_free]) };
                    }
                }
                self.rewrite(terms, &rows)
            }
        };
        let adds_nothing: Formula =
            if self.channel.link.is_set() { self.rows[0][message] } else { Formula::FALSE };
        Change {
            overflows: self.overflows(message),
            ..Change::plain(terms.any([adds_nothing, self.has_room]), writes)
        }
    }

    /// The writes that take a copy of a message out of one slot. Without an order, which copy does not matter.
    fn remove(&self, terms: &mut Terms, message: usize, slot: usize) -> Vec<Write> {
        if self.channel.link.order == Order::Unordered {
            return self.recount(message, self.copies(message).skip(1).chain([Formula::FALSE]));
        }
        let mut rows: Rows = self.rows.clone();
        rows.remove(slot);
        rows.push(vec![Formula::FALSE; self.channel.front.len()]);
        self.rewrite(terms, &rows)
    }

    pub(super) fn receive(&self, terms: &mut Terms, message: usize) -> Change {
        let mut writes: Vec<Write> = self.remove(terms, message, 0);
        writes.extend(self.channel.received.get(message).copied().map(Write::of));
        Change::plain(self.channel.row_has(terms, &self.rows[0], message), writes)
    }

    pub(super) fn lose(&self, terms: &mut Terms, message: usize) -> Change {
        let is_possible: Formula = self.has(terms, self.telling_rows(), message);
        if self.telling_rows().len() == 1 {
            return Change::plain(is_possible, self.remove(terms, message, 0));
        }
        let branch = |(slot, row): (usize, &Vec<Formula>)| Branch {
            guard: self.channel.row_has(terms, row, message),
            writes: self.remove(terms, message, slot),
        };
        Change {
            branches: self.rows.iter().enumerate().map(branch).collect(),
            ..Change::plain(is_possible, Vec::new())
        }
    }

    pub(super) fn duplicate(&self, terms: &mut Terms, message: usize) -> Change {
        let has_copy: Formula = self.has(terms, self.telling_rows(), message);
        let is_possible: Formula = terms.all([self.channel.received[message], !has_copy, self.has_room]);
        let writes: Vec<Write> = match self.channel.link.order {
            Order::Unordered => vec![Write::of(self.rows[0][message])],
            Order::Fifo => {
                let kept = self.rows[..self.rows.len() - 1].iter().cloned();
                self.rewrite(terms, &[self.channel.code(message)].into_iter().chain(kept).collect())
            }
        };
        Change { overflows: self.overflows(message), ..Change::plain(is_possible, writes) }
    }
}
