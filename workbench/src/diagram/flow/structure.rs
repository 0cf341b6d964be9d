//! Writes an automaton as nested choices and loops, by eliminating one state after another.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

use super::automaton::{Automaton, Letter};
use crate::diagram::{Event, Frame};

/// Frames lie no deeper in each other.
const MAX_DEPTH: usize = 100;

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Part {
    Single(Letter),
    /// One of the options may be empty.
    Choice(Vec<Vec<Part>>),
    /// Any number of times, or never.
    Loop(Vec<Part>),
}

fn size(parts: &[Part]) -> usize {
    let of_part = |part: &Part| match part {
        Part::Single(_) => 1,
        Part::Choice(options) => options.iter().map(|option| size(option)).sum(),
        Part::Loop(body) => size(body),
    };
    parts.iter().map(of_part).sum()
}

fn depth(parts: &[Part]) -> usize {
    let of_part = |part: &Part| match part {
        Part::Single(_) => 0,
        Part::Choice(options) => 1 + options.iter().map(|option| depth(option)).max().unwrap_or(0),
        Part::Loop(body) => 1 + depth(body),
    };
    parts.iter().map(of_part).max().unwrap_or(0)
}

fn first_letter(parts: &[Part]) -> Option<Letter> {
    match parts.first()? {
        &Part::Single(letter) => Some(letter),
        Part::Choice(options) => options.iter().filter_map(|option| first_letter(option)).min(),
        Part::Loop(body) => first_letter(body),
    }
}

/// Returns a choice in which what several options begin or end with is written once.
fn choice(options: Vec<Vec<Part>>) -> Vec<Part> {
    let flatten = |option: Vec<Part>| {
        if let [Part::Choice(inner)] = &option[..] { inner.clone() } else { vec![option] }
    };
    let distinct: BTreeSet<Vec<Part>> = options.into_iter().flat_map(flatten).collect();
    let mut options: Vec<Vec<Part>> = factored(factored(distinct.into_iter().collect(), true), false);
    // A loop that may also be skipped is a plain loop.
    if let Some(empty) = options.iter().position(Vec::is_empty)
        && let Some(option) = options.iter_mut().find(|option| is_repetition(option))
    {
        option.drain(..option.len() - 1);
        options.remove(empty);
    }
    // Ways out come before the way on, and otherwise the order is that of the rules.
    options.sort_by_cached_key(|option| (size(option), first_letter(option)));
    if options.len() == 1 { options.remove(0) } else { vec![Part::Choice(options)] }
}

/// Tells whether some parts are a loop, perhaps after one round of it.
fn is_repetition(parts: &[Part]) -> bool {
    matches!(parts, [before @ .., Part::Loop(body)] if before.is_empty() || before == body)
}

/// Joins the options that have the same first part, or else the same last one.
fn factored(options: Vec<Vec<Part>>, is_at_front: bool) -> Vec<Vec<Part>> {
    let part_at = |option: &[Part], at: usize| {
        if is_at_front { option.get(at) } else { option.iter().nth_back(at) }.cloned()
    };
    let mut alike: IndexMap<Option<Part>, Vec<Vec<Part>>> = IndexMap::new();
    options.into_iter().for_each(|option| alike.entry(part_at(&option, 0)).or_default().push(option));
    let join = |mut group: Vec<Vec<Part>>| {
        if group.len() == 1 {
            return group.remove(0);
        }
        let is_shared =
            |&at: &usize| group.iter().all(|option| part_at(option, at) == part_at(&group[0], at));
        let length: usize = (0..group[0].len()).take_while(is_shared).count();
        let mut shared: Vec<Part> = Vec::new();
        for option in &mut group {
            shared = option
                .drain(if is_at_front { 0..length } else { option.len() - length..option.len() })
                .collect();
        }
        if is_at_front { [shared, choice(group)] } else { [choice(group), shared] }.concat()
    };
    alike.into_values().map(join).collect()
}

/// All that can be drawn between two states.
struct Link {
    parts: Vec<Part>,
    size: usize,
}

struct Graph {
    onward: Vec<BTreeMap<usize, Link>>,
    back: Vec<BTreeSet<usize>>,
}

impl Graph {
    /// Returns `None` if the link gets more than `most` letters, or too deep.
    fn link(&mut self, from: usize, to: usize, mut parts: Vec<Part>, most: usize) -> Option<()> {
        if let Some(old) = self.onward[from].remove(&to) {
            parts = choice(vec![old.parts, parts]);
        }
        let link: Link = Some(Link { size: size(&parts), parts })
            .filter(|it| it.size <= most && depth(&it.parts) <= MAX_DEPTH)?;
        self.onward[from].insert(to, link);
        self.back[to].insert(from);
        Some(())
    }

    /// Returns how many letters would be written once more if the state were eliminated. This is Delgado and Morais's weight.
    fn cost(&self, state: usize) -> usize {
        let incoming = || {
            self.back[state].iter().filter(|&&from| from != state).map(|&from| self.onward[from][&state].size)
        };
        let outgoing = || self.onward[state].iter().filter(|link| *link.0 != state).map(|link| link.1.size);
        let (ins, outs): (usize, usize) = (incoming().count(), outgoing().count());
        let own: usize = self.onward[state].get(&state).map_or(0, |link| link.size);
        incoming().sum::<usize>() * outs.saturating_sub(1)
            + outgoing().sum::<usize>() * ins.saturating_sub(1)
            + own * (ins * outs).saturating_sub(1)
    }

    fn eliminate(&mut self, state: usize, most: usize) -> Option<()> {
        let mut outgoing: BTreeMap<usize, Link> = std::mem::take(&mut self.onward[state]);
        let repeated: Vec<Part> = Vec::from_iter(outgoing.remove(&state).map(|own| Part::Loop(own.parts)));
        for &to in outgoing.keys() {
            self.back[to].remove(&state);
        }
        for from in std::mem::take(&mut self.back[state]).into_iter().filter(|&from| from != state) {
            let before: Link = self.onward[from].remove(&state)?;
            for (&to, after) in &outgoing {
                self.link(from, to, [&before.parts[..], &repeated, &after.parts].concat(), most)?;
            }
        }
        Some(())
    }
}

/// Returns just the runs of an automaton, unless that takes more than `most` letters.
pub(super) fn structure(automaton: &Automaton, most: usize) -> Option<Vec<Part>> {
    let (entry, exit): (usize, usize) = (automaton.edges.len(), automaton.edges.len() + 1);
    if automaton.edges.iter().map(Vec::len).sum::<usize>() > 4 * most {
        return None;
    }
    let mut graph = Graph {
        onward: (0..=exit).map(|_| BTreeMap::new()).collect(),
        back: vec![BTreeSet::new(); exit + 1],
    };
    let (mut states, mut seen): (Vec<usize>, BTreeSet<usize>) = (vec![0], [0].into());
    graph.link(entry, 0, Vec::new(), most)?;
    for at in 0.. {
        let Some(&from) = states.get(at) else { break };
        for &(letter, to) in &automaton.edges[from] {
            graph.link(from, to, vec![Part::Single(letter)], most)?;
            states.extend(seen.insert(to).then_some(to));
        }
        if automaton.may_stop[from] {
            graph.link(from, exit, Vec::new(), most)?;
        }
    }
    // Of equals the latest goes first, so that an inner loop is written before the one around it.
    while !states.is_empty() {
        let latest_first = || (0..states.len()).rev();
        let free: Option<usize> = latest_first().find(|&at| graph.cost(states[at]) == 0);
        let cheapest: usize = free.or_else(|| latest_first().min_by_key(|&at| graph.cost(states[at])))?;
        graph.eliminate(states.remove(cheapest), most)?;
    }
    graph.onward[entry].remove(&exit).map(|link| link.parts)
}

/// Adds the events of some parts. `letters` has that of each letter.
pub(super) fn add_events(mut parts: &[Part], letters: &impl Fn(Letter) -> Event, events: &mut Vec<Event>) {
    let framed = |frame: Frame, condition: &str, options: &[Vec<Part>], events: &mut Vec<Event>| {
        for (at, option) in options.iter().enumerate() {
            events.push(if at == 0 { Event::Begin(frame, condition.to_owned()) } else { Event::Or });
            add_events(option, letters, events);
        }
        events.push(Event::End);
    };
    while let Some(part) = parts.first() {
        let next_loop: Option<usize> = parts.iter().position(|part| matches!(part, Part::Loop(_)));
        let rounds: Option<usize> = next_loop.filter(|&at| at > 0 && is_repetition(&parts[..=at]));
        match (part, rounds) {
            (_, Some(length)) => framed(Frame::Loop, "at least once", &[parts[..length].to_vec()], events),
            (&Part::Single(letter), _) => events.push(letters(letter)),
            (Part::Loop(body), _) => {
                framed(Frame::Loop, "any number of times", std::slice::from_ref(body), events)
            }
            (Part::Choice(options), _) => match &options[..] {
                [empty, others @ ..] if empty.is_empty() => {
                    let inner: Vec<Part> =
                        if let [only] = others { only.clone() } else { vec![Part::Choice(others.to_vec())] };
                    framed(Frame::Optional, "", &[inner], events)
                }
                _ => framed(Frame::Alternatives, "", options, events),
            },
        }
        parts = &parts[1 + rounds.unwrap_or(0)..];
    }
}
