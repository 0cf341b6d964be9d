//! Compares the streams of one A2A task.
//!
//! Each is a stretch of the task's events, and may start anywhere and lag by any amount. So two disagree only if no way to
//! lay them side by side makes them equal where they overlap.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// So many of a task's last streams are compared, and so many last events of each.
const MAX_STREAMS: usize = 4;
const MAX_EVENTS: usize = 64;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Event {
    pub(super) hash: u64,
    pub(super) line: usize,
    /// It has a time or an id, so an event that is equal to it is the same one.
    pub(super) is_identified: bool,
    pub(super) is_terminal: bool,
}

#[derive(Serialize, Deserialize)]
struct Stream {
    /// A hash of the id and the line of its request.
    request: u64,
    events: SmallVec<[Event; 4]>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Streams(Vec<Stream>);

impl Streams {
    /// Adds an event to a stream. If another stream then disagrees, returns a line of that one, and starts this one afresh.
    pub(super) fn add(&mut self, request: u64, event: Event) -> Option<usize> {
        let found: Option<usize> = self.0.iter().position(|stream| stream.request == request);
        let mut own: Stream =
            found.map_or_else(|| Stream { request, events: SmallVec::new() }, |at| self.0.remove(at));
        if own.events.len() == MAX_EVENTS {
            own.events.remove(0);
        }
        own.events.push(event);
        let other: Option<&Stream> = self.0.iter().find(|other| !agree(&own.events, &other.events));
        let line: Option<usize> = other.and_then(|other| {
            other.events.iter().rfind(|it| it.hash == event.hash).or(other.events.last()).map(|it| it.line)
        });
        if self.0.len() == MAX_STREAMS {
            self.0.remove(0);
        }
        self.0.extend(line.is_none().then_some(own));
        line
    }
}

fn only_place(events: &[Event], hash: u64) -> Option<usize> {
    let mut places = (0..events.len()).filter(|&at| events[at].hash == hash);
    places.next().filter(|_| places.next().is_none())
}

fn agree(one: &[Event], other: &[Event]) -> bool {
    let same_event = |(at, event): (usize, &Event)| {
        let there: usize = only_place(other, event.hash)
            .filter(|_| event.is_identified && only_place(one, event.hash).is_some())?;
        Some(there as isize - at as isize)
    };
    let ends = |events: &[Event]| events.last().is_some_and(|last| last.is_terminal);
    let at_ends: isize = other.len() as isize - one.len() as isize;
    // How far into `other` the first of `one` lies. If nothing fixes that, they need not overlap at all.
    let mut shifts =
        one.iter().enumerate().filter_map(same_event).chain((ends(one) && ends(other)).then_some(at_ends));
    let Some(shift) = shifts.next() else { return true };
    let pairs = one[(-shift).max(0) as usize..].iter().zip(&other[shift.max(0) as usize..]);
    let goes_past_end: bool = ends(other) && shift > at_ends || ends(one) && shift < at_ends;
    shifts.all(|it| it == shift)
        && !goes_past_end
        && pairs.into_iter().all(|(left, right)| left.hash == right.hash)
}
