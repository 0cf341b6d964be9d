//! Tries the moves that one message is read as, on the conversations that it names.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::rules::{Effect, Mask, Move, Objection, Rules};
use crate::monitor::findings::BrokenRule;

/// What one conversation keeps of the theory's state.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Part {
    /// The bits that differ from the first state.
    flipped: Mask,
    /// The line to which a state or a variable owes its value, by its first bit.
    lines: SmallVec<[(u8, u32); 3]>,
}

/// The first rule that a message breaks.
pub(super) struct Breach {
    pub(super) rule: BrokenRule,
    pub(super) is_about_task: bool,
}

pub(super) struct Trial<'a> {
    rules: &'a Rules,
    line: usize,
    /// By scope.
    pub(super) parts: [Cow<'a, Part>; 4],
    state: Mask,
    objection: Option<(Objection, Option<usize>)>,
}

impl Part {
    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.flipped == other.flipped
    }

    pub(super) fn is_untouched(&self) -> bool {
        self.lines.is_empty()
    }

    pub(super) fn last_line(&self) -> Option<usize> {
        self.lines.iter().map(|entry| entry.1 as usize).max()
    }

    /// Returns the state of the theory with this part, and all else as at first.
    pub(super) fn state(&self, rules: &Rules) -> Mask {
        rules.start ^ self.flipped
    }

    pub(super) fn is_closed(&self, rules: &Rules) -> bool {
        rules.is_closed(self.state(rules))
    }
}

impl<'a> Trial<'a> {
    pub(super) fn new(rules: &'a Rules, line: usize, parts: [&'a Part; 4]) -> Self {
        let state: Mask = parts.iter().fold(rules.start, |state, part| state ^ part.flipped);
        Self { rules, line, parts: parts.map(Cow::Borrowed), state, objection: None }
    }

    fn latest_line(&self, cells: Mask) -> Option<usize> {
        let lines = self.parts.iter().filter(|_| cells != 0).flat_map(|part| &part.lines);
        lines.filter(|entry| cells >> entry.0 & 1 == 1).map(|entry| entry.1 as usize).max()
    }

    fn apply(&mut self, effect: &Effect) {
        for change in &effect.changes {
            let line: usize = self.latest_line(change.sources).unwrap_or(self.line);
            let scope: usize =
                self.rules.masks.iter().position(|mask| mask >> change.cell & 1 == 1).unwrap_or(0);
            let part: &mut Part = self.parts[scope].to_mut();
            part.flipped = (effect.next ^ self.rules.start) & self.rules.masks[scope];
            part.lines.retain(|entry| entry.0 != change.cell);
            part.lines.push((change.cell, line.try_into().unwrap_or(u32::MAX)));
        }
        self.state = effect.next;
    }

    fn attempt(&mut self, attempt: Move, is_forced: bool) -> bool {
        let effect = self.rules.effect(self.state, attempt);
        if let Some(objection) = effect.objection.filter(|_| self.objection.is_none()) {
            // What a task has come to says more than when it was asked about.
            let of_task: Option<usize> = self.latest_line(objection.culprits & self.rules.about_task);
            self.objection = Some((objection, of_task.or(self.latest_line(objection.culprits))));
        }
        if is_forced || effect.objection.is_none() {
            self.apply(&effect);
        }
        effect.objection.is_none()
    }

    /// Makes a move, or else notes a violation. Returns whether it was possible.
    pub(super) fn require(&mut self, attempt: Move) -> bool {
        self.attempt(attempt, false)
    }

    /// The same, but an illegal move has its effect too, so that later messages are not blamed for it.
    pub(super) fn insist(&mut self, attempt: Move) {
        self.attempt(attempt, true);
    }

    /// Makes a move if it is possible.
    pub(super) fn offer(&mut self, attempt: Move) {
        let effect = self.rules.effect(self.state, attempt);
        if effect.objection.is_none() {
            self.apply(&effect);
        }
    }

    /// Requires a move that is about a comparison with another line.
    pub(super) fn require_against(&mut self, attempt: Move, earlier_line: Option<usize>) -> bool {
        let was_legal: bool = self.objection.is_none();
        let is_possible: bool = self.require(attempt);
        if let Some((_, line)) = self.objection.as_mut().filter(|_| was_legal) {
            *line = earlier_line.or(*line);
        }
        is_possible
    }

    /// Returns the parts that have changed, and what is wrong.
    pub(super) fn finish(self) -> ([Option<Part>; 4], Option<Box<Breach>>) {
        let breach = self.objection.map(|(objection, line)| {
            Box::new(Breach {
                rule: BrokenRule {
                    earlier_line: line.filter(|&it| it != self.line),
                    ..self.rules.cite(objection)
                },
                is_about_task: objection.culprits & self.rules.about_task != 0,
            })
        });
        (self.parts.map(|part| if let Cow::Owned(changed) = part { Some(changed) } else { None }), breach)
    }
}
