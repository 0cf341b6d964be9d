//! Declared names, and which file sees which.

use std::rc::Rc;

use anml_kernel::Property;
use anml_syntax::tree::{ExprId, Name};
use anml_syntax::{FileId, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::data::{Data, Member};
use super::words::Word;

/// What a name stands for, unless it stands where an action does.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Thing {
    /// An agent, a group or a parameter.
    Data(Data),
    /// A position among the families.
    Family(usize),
    Define(Rc<Define>),
    /// Of an agent's block.
    Variable,
    /// Its declaration had an error, which has been reported.
    Broken,
}

#[derive(Debug, PartialEq)]
pub(super) struct Define {
    /// Where each parameter is first used.
    pub(super) parameters: Vec<Position>,
    pub(super) body: ExprId,
}

/// What sort of thing the text around an expression asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Position {
    Formula,
    Program,
    Data,
    Unknown,
}

/// An atom or a state, with the members that each argument may be.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Family {
    pub(super) name: Box<str>,
    pub(super) is_state: bool,
    pub(super) domains: Vec<Rc<[Member]>>,
    /// No argument ranges over a group, so the bare name is one atom whatever the parameters.
    pub(super) is_single: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Builtin {
    Null,
    Abort,
    NoneOf,
    Done,
    Halts,
    Start,
    Step,
    Reachable,
    Always,
    Eventually,
    WellDefined,
    DeadlockFree,
    CanClose,
    Terminates,
    Coherent,
    Feasible,
    Justified,
    Precondition,
    Effect,
    Sender,
    Receiver,
    Agent(Word),
}

pub(super) const BUILTINS: &[(&str, Builtin)] = &[
    ("null", Builtin::Null),
    ("abort", Builtin::Abort),
    ("none-of", Builtin::NoneOf),
    ("done", Builtin::Done),
    ("halts", Builtin::Halts),
    ("start", Builtin::Start),
    ("step", Builtin::Step),
    ("reachable", Builtin::Reachable),
    ("always", Builtin::Always),
    ("eventually", Builtin::Eventually),
    ("well-defined", Builtin::WellDefined),
    ("deadlock-free", Builtin::DeadlockFree),
    ("can-close", Builtin::CanClose),
    ("terminates", Builtin::Terminates),
    ("coherent", Builtin::Coherent),
    ("feasible", Builtin::Feasible),
    ("justified", Builtin::Justified),
    ("FP", Builtin::Precondition),
    ("RE", Builtin::Effect),
    ("sender", Builtin::Sender),
    ("receiver", Builtin::Receiver),
    ("stop", Builtin::Agent(Word::Stop)),
    ("skip", Builtin::Agent(Word::Skip)),
    ("illegal", Builtin::Agent(Word::Illegal)),
    ("due", Builtin::Agent(Word::Due)),
    ("legal", Builtin::Agent(Word::Legal)),
    ("does", Builtin::Agent(Word::Does)),
    ("next", Builtin::Agent(Word::Next)),
    ("unless", Builtin::Agent(Word::Unless)),
    ("until", Builtin::Agent(Word::Until)),
    ("sincere", Builtin::Agent(Word::Sincere)),
    ("effective", Builtin::Agent(Word::Effective)),
    ("committed", Builtin::Agent(Word::Committed)),
    ("obliged", Builtin::Agent(Word::Obliged)),
    ("well-formed", Builtin::Agent(Word::WellFormed)),
    ("initiated", Builtin::Agent(Word::OfRules(Property::Initiated))),
    ("matching", Builtin::Agent(Word::OfRules(Property::Matching))),
    ("alternating", Builtin::Agent(Word::OfRules(Property::Alternating))),
    ("distinct-triggers", Builtin::Agent(Word::OfRules(Property::DistinctTriggers))),
    ("shallow", Builtin::Agent(Word::OfRules(Property::Shallow))),
    ("fits", Builtin::Agent(Word::OfAgent(Property::Fits(0)))),
    ("covers", Builtin::Agent(Word::OfAgent(Property::Covers(0)))),
    ("conforms", Builtin::Agent(Word::OfAgent(Property::Conforms(0)))),
    ("exhaustive", Builtin::Agent(Word::OfAgent(Property::Exhaustive(0)))),
    ("robust", Builtin::Agent(Word::OfAgent(Property::Robust(0)))),
    ("deterministic", Builtin::Agent(Word::OfAgent(Property::Deterministic(0)))),
    ("competent", Builtin::Agent(Word::OfAgent(Property::Competent(0)))),
];

pub fn built_in_names() -> impl Iterator<Item = &'static str> {
    BUILTINS.iter().map(|builtin| builtin.0)
}

/// All that a name means at one place. Its position there tells which meaning is meant.
#[derive(Clone, Debug, Default)]
pub(super) struct Meaning {
    pub(super) thing: Option<Thing>,
    pub(super) is_action: bool,
    pub(super) builtin: Option<Builtin>,
}

#[derive(Default)]
struct Entry {
    thing: Option<Thing>,
    /// Files may declare the same thing again, so there can be several places.
    thing_places: Vec<Span>,
    action_places: Vec<Span>,
}

#[derive(Default)]
pub(super) struct Names {
    entries: FxHashMap<Box<str>, Entry>,
    /// For each file, those that it has imported so far, directly or not.
    imported: FxHashMap<FileId, FxHashSet<FileId>>,
}

impl Names {
    pub(super) fn import(&mut self, importer: FileId, file: FileId) {
        let further: FxHashSet<FileId> = self.imported.get(&file).cloned().unwrap_or_default();
        self.imported.entry(importer).or_default().extend(further.into_iter().chain([file]));
    }

    pub(super) fn imports(&self, importer: FileId, file: FileId) -> bool {
        self.imported.get(&importer).is_some_and(|files| files.contains(&file))
    }

    fn sees(&self, file: FileId, places: &[Span]) -> bool {
        let imported: Option<&FxHashSet<FileId>> = self.imported.get(&file);
        places
            .iter()
            .any(|place| place.file == file || imported.is_some_and(|files| files.contains(&place.file)))
    }

    pub(super) fn meaning(&self, file: FileId, name: &str) -> Option<Meaning> {
        let entry: Option<&Entry> = self.entries.get(name);
        let meaning: Meaning = Meaning {
            thing: entry
                .filter(|entry| self.sees(file, &entry.thing_places))
                .and_then(|entry| entry.thing.clone()),
            is_action: entry.is_some_and(|entry| self.sees(file, &entry.action_places)),
            builtin: BUILTINS.iter().find(|builtin| builtin.0 == name).map(|builtin| builtin.1),
        };
        (meaning.thing.is_some() || meaning.is_action || meaning.builtin.is_some()).then_some(meaning)
    }

    /// What any file has declared under `name`, and where.
    pub(super) fn thing(&self, name: &str) -> Option<(&Thing, Span)> {
        let entry: &Entry = self.entries.get(name)?;
        entry.thing.as_ref().zip(entry.thing_places.first().copied())
    }

    pub(super) fn visible(&self, file: FileId) -> impl Iterator<Item = &str> {
        let is_seen = move |entry: &Entry| {
            self.sees(file, &entry.thing_places) || self.sees(file, &entry.action_places)
        };
        let declared = self.entries.iter().filter(move |(_, entry)| is_seen(entry)).map(|(name, _)| &**name);
        declared.chain(BUILTINS.iter().map(|builtin| builtin.0))
    }

    /// Saying the same again is harmless. Otherwise fails with the place of the rival.
    pub(super) fn declare(&mut self, name: &Name, thing: Thing) -> Result<(), Span> {
        let entry: &mut Entry = self.entries.entry(name.text.clone()).or_default();
        match (&entry.thing, entry.action_places.first()) {
            (Some(old), _) if *old != thing => return Err(entry.thing_places[0]),
            (_, Some(&action)) if !may_share_with_action(&thing) => return Err(action),
            _ => {}
        }
        entry.thing = Some(thing);
        remember(&mut entry.thing_places, name.span);
        Ok(())
    }

    pub(super) fn declare_action(&mut self, name: &Name) -> Result<(), Span> {
        let entry: &mut Entry = self.entries.entry(name.text.clone()).or_default();
        if entry.thing.as_ref().is_some_and(|thing| !may_share_with_action(thing)) {
            return Err(entry.thing_places[0]);
        }
        remember(&mut entry.action_places, name.span);
        Ok(())
    }
}

fn may_share_with_action(thing: &Thing) -> bool {
    !matches!(thing, Thing::Define(_))
}

fn remember(places: &mut Vec<Span>, place: Span) {
    if places.iter().all(|known| known.file != place.file) {
        places.push(place);
    }
}
