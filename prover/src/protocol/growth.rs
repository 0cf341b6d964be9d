//! Looks, in a run that needs more slots than its channels have, for a loop that fills one for ever. That is only a
//! reason to give no verdict, so nothing here is trusted.

use std::ops::Range;
use std::sync::Arc;

use anml_elaborate::Theory;
use anml_elaborate::network::{Channel, Overflow, Wiring};
use anml_elaborate::print::print_program;
use anml_elaborate::systems::Scenario;
use anml_kernel::{Stepper, System, Taken, Terms};
use rustc_hash::FxHashMap;

use super::failure::{Trace, fitted};
use crate::budget::{Budget, SearchResult};
use crate::verdict::Unknown;

/// So many stretches of a run are tried as a loop. One must repeat so often, and until so many slots are full.
const MAX_LOOPS: usize = 64;
const ROUNDS: usize = 4;
const SLOTS: usize = 32;
/// A longer loop is cut short in the message.
const MAX_NAMED: usize = 12;

/// A place in a run, with the length of each channel there.
struct Visit {
    position: usize,
    lengths: Vec<usize>,
}

/// Replays moves in a system that has channels.
struct Replay<'a> {
    system: &'a Arc<System>,
    terms: &'a Terms,
    wiring: &'a Wiring,
    stepper: Stepper,
}

impl<'a> Replay<'a> {
    fn new(theory: &'a Theory, run: &Trace) -> Self {
        let (system, wiring) = theory.kernel.system().zip(theory.wiring.as_ref()).expect("it has channels");
        let mut stepper = Stepper::new(system);
        stepper.enter(&system.start(|bit| run.holding.contains(&bit)));
        Self { system, terms: theory.kernel.terms(), wiring, stepper }
    }

    /// Tells whether the move was possible.
    fn take(&mut self, taken: &Taken) -> bool {
        let next: Option<Box<[u64]>> =
            self.stepper.after(self.terms, &fitted(self.system, taken)).map(Box::from);
        next.map(|next| self.stepper.enter(&next)).is_some()
    }

    fn overflow(&mut self, is_wanted: impl Fn(&Overflow) -> bool) -> Option<Overflow> {
        self.wiring
            .overflows
            .iter()
            .copied()
            .find(|it| is_wanted(it) && self.stepper.is_true(self.terms, it.condition))
    }

    /// The state without what is in the channels.
    fn control(&self) -> Box<[u64]> {
        let mut state: Box<[u64]> = self.stepper.state().into();
        self.wiring.content_bits().for_each(|bit| self.system.set(&mut state, bit, false));
        state
    }

    fn lengths(&self) -> Vec<usize> {
        let is_set = |bit| self.system.get(self.stepper.state(), bit) == Some(true);
        (0..self.wiring.network().channels.len())
            .map(|channel| self.wiring.contents(channel, is_set).len())
            .collect()
    }
}

/// `run` ends at an overflow. Returns the reason not to try more slots, if there is one.
pub(super) fn growth(theory: &Theory, run: &Trace, budget: &Budget) -> SearchResult<Option<Unknown>> {
    let mut replay = Replay::new(theory, run);
    run.moves.iter().for_each(|taken| _ = replay.take(taken));
    let Overflow { move_id, channel, .. } =
        replay.overflow(|_| true).expect("the kernel has checked the run");
    let channels: &[Channel] = &replay.wiring.network().channels;
    if !replay.wiring.can_widen() {
        let name: String = name_of(replay.terms, &channels[channel]);
        let message =
            format!("{name} can hold more than {} messages, which is the limit here", theory.slots());
        return Ok(Some(Unknown::TooLarge(format!("{message}; state a capacity of no more than that"))));
    }
    let mut wider = Replay::new(theory.with_slots(2 * theory.slots()), run);
    let mut moves: Vec<Taken> = run.moves.clone();
    moves.iter().for_each(|taken| _ = wider.take(taken));
    let _: Result<(), ()> = wider.stepper.successors(wider.terms, [move_id], |taken, _| {
        moves.push(taken.clone());
        Err(())
    });
    for stretch in swelling_stretches(Replay::new(theory.with_slots(2 * theory.slots()), run), &moves) {
        budget.check()?;
        let mut replay = Replay::new(theory.with_slots(SLOTS.max(2 * ROUNDS * theory.slots())), run);
        if let Some(channel) = filled(&mut replay, &moves, stretch.clone()) {
            return Ok(Some(Unknown::Unbounded(message(theory, &channels[channel], &moves[stretch]))));
        }
    }
    Ok(None)
}

/// Lists the stretches of a run after which all is as before but that some channels are longer, the shortest first.
fn swelling_stretches(mut replay: Replay<'_>, moves: &[Taken]) -> Vec<Range<usize>> {
    let mut visits: FxHashMap<Box<[u64]>, Vec<Visit>> = FxHashMap::default();
    let mut stretches: Vec<Range<usize>> = Vec::new();
    let channels: &[Channel] = &replay.wiring.network().channels;
    for end in 0..=moves.len() {
        let (earlier, now) = (visits.entry(replay.control()).or_default(), replay.lengths());
        for Visit { position: start, lengths: before } in earlier.iter().rev().take(MAX_LOOPS) {
            let mut changes =
                before.iter().zip(&now).zip(channels).filter(|((before, now), _)| before != now);
            let swells: bool = *before != now
                && changes.all(|((before, now), it)| before < now && it.link.capacity.is_none());
            stretches.extend(swells.then_some(*start..end));
        }
        earlier.push(Visit { position: end, lengths: now });
        moves.get(end).into_iter().for_each(|taken| _ = replay.take(taken));
    }
    stretches.sort_by_key(Range::len);
    stretches.truncate(MAX_LOOPS);
    stretches
}

/// Returns the channel whose slots stop a stretch from repeating, if nothing else does.
fn filled(replay: &mut Replay<'_>, moves: &[Taken], stretch: Range<usize>) -> Option<usize> {
    let endless = moves[..stretch.start].iter().chain(moves[stretch.clone()].iter().cycle());
    let most: usize = stretch.end + stretch.len() * replay.wiring.slots;
    let (count, stopped) = endless.take(most + 1).enumerate().find(|(_, taken)| !replay.take(taken))?;
    let overflow: Overflow = replay.overflow(|it| it.move_id == stopped.move_id)?;
    (count >= stretch.start + ROUNDS * stretch.len()).then_some(overflow.channel)
}

fn name_of(terms: &Terms, channel: &Channel) -> String {
    format!("the channel from {} to {}", terms.name(channel.from), terms.name(channel.to))
}

fn message(theory: &Theory, channel: &Channel, repeated: &[Taken]) -> String {
    let (terms, system) = (theory.kernel.terms(), theory.kernel.system().expect("it has channels"));
    let spell = |taken: &Taken| print_program(terms, system.moves()[taken.move_id as usize].action);
    let mut moves: Vec<String> = repeated.iter().take(MAX_NAMED).map(spell).collect();
    moves.extend((repeated.len() > MAX_NAMED).then(|| "…".to_owned()));
    let example: String = match theory.staging.as_ref().map(|staging| &staging.scenario) {
        Some(Scenario::Delay(_)) => "survives-delay(2)".to_owned(),
        _ => format!("network {}, capacity 2", channel.link.words()),
    };
    format!(
        "{} can grow for ever, by the loop `{}`; state a capacity, as in `{example}`",
        name_of(terms, channel),
        moves.join("; ")
    )
}
