//! Follows each copy of a message through a run.

use anml_elaborate::network::{Address, Channel, Delivered, Delivery, Network, Order};
use anml_kernel::{Program, Symbol};
use rustc_hash::FxHashMap;

use crate::verdict::{Fate, Letter, RunStep};

pub fn letters(network: &Network, steps: &[RunStep]) -> Vec<Letter> {
    let mut letters: Vec<Letter> = Vec::new();
    // The positions in `letters` of those that are in each channel, from the front.
    let mut queues: Vec<Vec<usize>> = vec![Vec::new(); network.channels.len()];
    for (at, step) in steps.iter().enumerate() {
        let action: Program = step.program.expect("a move has an action");
        let delivered: Option<Delivered> = network.delivered(action);
        let addresses: Vec<Address> = match delivered {
            Some(Delivered { message, receiver, .. }) => Vec::from_iter(network.address(message, receiver)),
            None => network.addresses(action).to_vec(),
        };
        for Address { channel, message } in addresses {
            let (&Channel { from, to, link, ref messages, .. }, queue) =
                (&network.channels[channel], &mut queues[channel]);
            let (message, fate, is_blamed) = (messages[message], Fate::InFlight, false);
            let copy: Option<usize> = queue.iter().position(|&letter| letters[letter].message == message);
            let letter =
                Letter { message, from, to, sent: at, is_duplicate: delivered.is_some(), fate, is_blamed };
            match (delivered.map(|it| it.delivery), copy) {
                (None, Some(_)) if link.order == Order::Unordered && link.is_duplicating => {}
                (None | Some(Delivery::Duplicate), _) => {
                    queue.insert(if letter.is_duplicate { 0 } else { queue.len() }, letters.len());
                    letters.push(letter);
                }
                (Some(Delivery::Receive), Some(copy)) => {
                    letters[queue.remove(copy)].fate = Fate::Received(at)
                }
                (Some(Delivery::Lose), Some(copy)) => {
                    let place: usize = step.taken.picks.last().map_or(copy, |&pick| pick as usize);
                    letters[queue.remove(place)].fate = Fate::Lost(at);
                }
                (Some(_), None) => unreachable!("a step takes only what is in its channel"),
            }
        }
    }
    letters
}

impl Letter {
    /// The step that takes it out of its channel. One that stays there leaves after all the steps.
    pub(super) fn end(&self) -> usize {
        match self.fate {
            Fate::Received(step) | Fate::Lost(step) => step,
            Fate::InFlight => usize::MAX,
        }
    }

    pub(super) fn is_lost(&self) -> bool {
        matches!(self.fate, Fate::Lost(_))
    }

    /// Tells whether each was sent to the other's sender before the other arrived.
    pub(super) fn crosses(&self, other: &Self) -> bool {
        let is_plain = |letter: &Self| !letter.is_lost() && !letter.is_duplicate;
        (self.from, self.to) == (other.to, other.from)
            && self.sent < other.end()
            && other.sent < self.end()
            && is_plain(self)
            && is_plain(other)
    }

    /// Tells whether it was received ahead of another message to the same agent, of which its sender could have heard.
    pub(super) fn overtakes(&self, earlier: &Self, letters: &[Letter]) -> bool {
        self.to == earlier.to
            && self.message != earlier.message
            && earlier.sent < self.sent
            && matches!(self.fate, Fate::Received(step) if step < earlier.end())
            && !(self.is_duplicate || earlier.is_duplicate || earlier.is_lost())
            && self.follows(earlier.from, earlier.sent, letters)
    }

    /// Tells whether a chain of messages leads from a step of `agent` to the sending of this one.
    pub(super) fn follows(&self, agent: Symbol, step: usize, letters: &[Letter]) -> bool {
        // For each agent, the first step at which it may have heard.
        let mut heard: FxHashMap<Symbol, usize> = FxHashMap::from_iter([(agent, step)]);
        let has_heard = |heard: &FxHashMap<Symbol, usize>, it: &Self| {
            heard.get(&it.from).is_some_and(|&at| at <= it.sent)
        };
        for letter in letters.iter().filter(|it| (step..self.sent).contains(&it.sent) && !it.is_duplicate) {
            if let (Fate::Received(step), true) = (letter.fate, has_heard(&heard, letter)) {
                heard.entry(letter.to).and_modify(|first| *first = step.min(*first)).or_insert(step);
            }
        }
        has_heard(&heard, self)
    }

    /// Tells whether it says again what an earlier one did, before its sender could hear that that arrived.
    pub(super) fn repeats(&self, earlier: &Self, letters: &[Letter]) -> bool {
        (self.message, self.to) == (earlier.message, earlier.to)
            && [self, earlier].iter().all(|it| !it.is_duplicate && matches!(it.fate, Fate::Received(_)))
            && !self.follows(earlier.to, earlier.end(), letters)
    }
}
