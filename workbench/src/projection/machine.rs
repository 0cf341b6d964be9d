//! The state machine of one role, for those who implement it.

use anml_elaborate::Theory;
use anml_elaborate::print::{print_argument, print_program};
use anml_elaborate::roles::{Namer, as_name};
use anml_kernel::{Program, Symbol};
use indexmap::IndexSet;

use crate::parties::{Envelope, Parties};
use crate::partition::alike_states;

pub struct RoleMachine {
    pub(super) role: String,
    /// It starts in the first.
    pub(super) states: Vec<RoleState>,
}

pub(super) struct RoleState {
    pub(super) name: String,
    /// The states of the protocol that it stands for.
    pub(super) meanings: IndexSet<String>,
    /// The protocol may be closed while the role is here.
    pub(super) may_stop: bool,
    pub(super) transitions: Vec<RoleTransition>,
}

pub(super) struct RoleTransition {
    pub(super) event: Event,
    pub(super) to: usize,
}

pub(super) struct Event {
    pub(super) kind: EventKind,
    pub(super) name: String,
    /// The receivers of what the role sends, or else the performer if that is another.
    pub(super) peers: Vec<String>,
    /// Those other than the receivers.
    pub(super) arguments: Vec<String>,
    /// As the theory spells it.
    pub(super) action: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum EventKind {
    Send,
    Receive,
    /// A move of the role's that is no message.
    Act,
    /// A move that is no message to the role, but changes what it sees.
    Observe,
}

impl RoleMachine {
    /// Makes one of the states that allow the same futures. It must have one transition for each event in a state.
    pub(super) fn minimised(self) -> Self {
        let may_stop: Vec<bool> = self.states.iter().map(|state| state.may_stop).collect();
        let onward = self
            .states
            .iter()
            .map(|state| state.transitions.iter().map(|it| (&*it.event.action, it.to)).collect());
        match alike_states(&may_stop, &Vec::from_iter(onward)) {
            Some(classes) => self.merged(&classes),
            None => self,
        }
    }

    /// The classes are numbered in the order of their first states.
    fn merged(self, classes: &[usize]) -> Self {
        let mut states: Vec<RoleState> = Vec::new();
        let (mut namer, mut mixed): (Namer, IndexSet<usize>) = Default::default();
        for (mut state, &class) in self.states.into_iter().zip(classes) {
            namer.fresh(&state.name);
            state.transitions.iter_mut().for_each(|it| it.to = classes[it.to]);
            match states.get_mut(class) {
                Some(first) => {
                    // A namesake differs only by a number at its end.
                    let stem = |name: &str| {
                        name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-').to_owned()
                    };
                    mixed.extend((stem(&first.name) != stem(&state.name)).then_some(class));
                    first.meanings.extend(state.meanings);
                }
                None => states.push(state),
            }
        }
        for class in mixed.into_iter().filter(|&class| class > 0) {
            states[class].name = namer.fresh(&as_name(&format!("{} {}", self.role, states[class].outlook())));
        }
        Self { states, ..self }
    }
}

impl RoleState {
    /// Names a state by what comes next, for when several that had other names have become one.
    fn outlook(&self) -> String {
        let is_active = |it: &&RoleTransition| matches!(it.event.kind, EventKind::Send | EventKind::Act);
        match self.transitions.iter().find(is_active).or(self.transitions.first().filter(|_| !self.may_stop))
        {
            Some(next) => format!("before {}", next.event.name),
            None if self.may_stop => "finished".to_owned(),
            None => "stuck".to_owned(),
        }
    }
}

impl EventKind {
    pub(super) fn word(self) -> &'static str {
        match self {
            Self::Send => "send",
            Self::Receive => "receive",
            Self::Act => "do",
            Self::Observe => "observe",
        }
    }
}

impl Event {
    /// `if_another` is what the event is unless `role` performs it.
    pub(super) fn new(
        theory: &Theory,
        parties: &Parties<'_>,
        role: Symbol,
        action: Program,
        if_another: EventKind,
    ) -> Self {
        let terms = theory.kernel.terms();
        let Envelope { name, receivers, content, .. } = parties.envelope(action);
        let performer: Option<Symbol> = terms.as_action(action).and_then(|it| it.performer);
        let (kind, peers): (EventKind, Vec<&str>) = match performer {
            Some(own) if own == role && receivers.is_empty() => (EventKind::Act, Vec::new()),
            Some(own) if own == role => (EventKind::Send, receivers),
            other => (if_another, Vec::from_iter(other.map(|it| terms.name(it)))),
        };
        Self {
            kind,
            name: name.to_owned(),
            peers: peers.into_iter().map(str::to_owned).collect(),
            arguments: content.into_iter().map(|it| print_argument(terms, it)).collect(),
            action: print_program(terms, action),
        }
    }

    /// Such as `send order(3) to S`.
    pub(super) fn phrase(&self) -> String {
        let arguments: String = if self.arguments.is_empty() {
            String::new()
        } else {
            format!("({})", self.arguments.join(", "))
        };
        let peers: String = match self.kind {
            _ if self.peers.is_empty() => String::new(),
            EventKind::Send => format!(" to {}", self.peers.join(", ")),
            EventKind::Receive => format!(" from {}", self.peers.join(", ")),
            _ => format!(" by {}", self.peers.join(", ")),
        };
        format!("{} {}{arguments}{peers}", self.kind.word(), self.name)
    }
}
