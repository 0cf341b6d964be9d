//! Channels as lists of messages, of any length.

use std::collections::{BTreeMap, BTreeSet};

use super::system::{Expr, Link, System};

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Channels {
    /// By receiver and sender. None is empty, and one without an order is sorted.
    pub queues: BTreeMap<[String; 2], Vec<Expr>>,
    /// Each receiver, with what it has had from a channel that duplicates.
    received: BTreeSet<(String, Expr)>,
}

fn ends(receiver: &str, message: &Expr) -> [String; 2] {
    [receiver.to_owned(), message.owner().unwrap().to_owned()]
}

impl System {
    fn link(&self, ends: &[String; 2]) -> Link {
        let general = self.links.get(&None);
        *self.links.get(&Some(ends.clone())).or(general).unwrap()
    }
}

impl Channels {
    pub fn has(&self, message: &Expr) -> bool {
        self.queues.values().flatten().any(|other| other == message)
    }

    fn with(&self, link: Link, ends: [String; 2], mut queue: Vec<Expr>) -> Option<Self> {
        if !link.is_fifo {
            queue.sort();
            queue.dedup_by(|one, other| one == other && link.duplicates);
        }
        let mut next = self.clone();
        let fits = link.capacity.is_none_or(|capacity| queue.len() <= capacity);
        next.queues.insert(ends, queue);
        next.queues.retain(|_, queue| !queue.is_empty());
        fits.then_some(next)
    }

    /// Returns what a step may make of the channels. There is nothing if they do not allow it.
    pub fn after(&self, system: &System, action: &Expr) -> Vec<Self> {
        let queue_of = |this: &Self, ends: &[String; 2]| this.queues.get(ends).cloned().unwrap_or_default();
        let Some((kind, receiver, message)) = action.as_delivery() else {
            let others =
                action.receivers().into_iter().filter(|it| action.owner().is_some_and(|own| own != *it));
            let send = |next: Self, receiver| {
                let ends = ends(receiver, action);
                next.with(
                    system.link(&ends),
                    ends.clone(),
                    [queue_of(&next, &ends), vec![action.clone()]].concat(),
                )
            };
            return Vec::from_iter(others.filter(|_| !system.links.is_empty()).try_fold(self.clone(), send));
        };
        let ends = ends(receiver, message);
        let (link, queue) = (system.link(&ends), queue_of(self, &ends));
        let without = |at: usize| self.with(link, ends.clone(), [&queue[..at], &queue[at + 1..]].concat());
        let copies = (0..queue.len()).filter(|&at| queue[at] == *message);
        let memory = (receiver.to_owned(), message.clone());
        match kind {
            "receive" => {
                let mut next =
                    Vec::from_iter(copies.filter(|&at| at == 0 || !link.is_fifo).filter_map(without));
                next.iter_mut()
                    .for_each(|next| next.received.extend(link.duplicates.then(|| memory.clone())));
                next
            }
            "lose" => copies.filter(|_| link.loses).filter_map(without).collect(),
            _ if !self.received.contains(&memory) || queue.contains(message) => Vec::new(),
            _ => Vec::from_iter(self.with(link, ends.clone(), [vec![message.clone()], queue].concat())),
        }
    }

    /// Lists the receipts, losses and duplications that the channels allow.
    pub fn deliveries(&self, system: &System) -> BTreeSet<Expr> {
        let held =
            self.queues.iter().flat_map(|(ends, queue)| queue.iter().map(|message| (&ends[0], message)));
        let known = held.chain(self.received.iter().map(|(receiver, message)| (receiver, message)));
        let each = known.flat_map(|(receiver, message)| {
            ["receive", "lose", "duplicate"]
                .map(|kind| Expr::apply(&format!("{receiver}.{kind}"), [message.clone()]))
        });
        each.filter(|action| !self.after(system, action).is_empty()).collect()
    }
}
