//! A protocol as a sequence diagram that follows its runs, with `alt`, `opt` and `loop`.
//!
//! The picture has just the runs of the protocol, if that repeats few arrows. Otherwise counters are left to the
//! guards. If it is still too long, it has only enough runs to show each move, and a note says so.

mod automaton;
mod cover;
mod listing;
mod structure;

use std::collections::BTreeSet;

use anml_elaborate::Theory;
use anml_elaborate::statechart::{Form, StateArgument};
use anml_kernel::{Argument, Formula, Program, Term};
use anml_prover::{Budget, Limits, Narrator, Unknown};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

use super::lanes::Lanes;
use super::{Event, MAX_NODES, MAX_STATES, Sequence, Subject, TooLarge};
use crate::parties::{Envelope, Parties, Role};
use crate::phrases::listed;
use automaton::{Automaton, ENDINGS, Letter};
use cover::{Cover, cover};
use listing::Listing;
use structure::{Part, add_events, structure};

/// Messages that nobody can receive yet wait in so many slots.
const SLOTS: usize = 4;
/// The sets of states that an automaton is made of have so many members in all.
const MAX_MEMBERS: usize = 50 * MAX_STATES;

/// The arrows and notes that a picture may have, each with the move that it is, as the theory spells it.
struct Alphabet {
    events: IndexMap<Event, String>,
    /// The letter of each move that is drawn.
    letters: Vec<Option<Letter>>,
}

pub struct Flow<'a> {
    subject: Subject<'a>,
    /// The action of each move that is drawn.
    actions: Vec<Option<Program>>,
    listing: Listing,
}

impl<'a> Flow<'a> {
    /// Unless `is_unfolded`, one member stands for a role. The theory must have a protocol.
    pub fn new(theory: &'a Theory, is_unfolded: bool, limits: Limits) -> Result<Self, Unknown> {
        let theory: &Theory = if theory.has_network() { theory.whole().with_slots(SLOTS) } else { theory };
        let budget = Budget::start(limits);
        let mut subject: Subject<'_> = Subject::new(theory, is_unfolded).expect("it has a protocol");
        subject.parties = Parties::new(theory, subject.statechart, if is_unfolded { usize::MAX } else { 1 });
        let mut narrator: Narrator<'_> = Narrator::new(theory).expect("it has a protocol");
        let is_delivery = |action: Program| {
            theory.wiring.as_ref().is_some_and(|it| it.network().delivered(action).is_some())
        };
        let drawn = |move_id: u32| {
            Some(narrator.action_of(move_id)).filter(|&it| !is_delivery(it) && subject.concerns_followed(it))
        };
        let actions: Vec<Option<Program>> = (0..subject.system.moves().len() as u32).map(drawn).collect();
        Ok(Self { listing: Listing::new(&subject, &mut narrator, &budget)?, subject, actions })
    }

    /// Counts the written moves of which the listed runs draw no instance.
    pub fn missing_moves(&self) -> usize {
        let form = |move_id: u32| self.subject.statechart.instance_of(move_id).form;
        let made: FxHashSet<usize> = self.listing.moves.iter().flatten().map(|made| form(made.0)).collect();
        let is_delivery =
            |move_id: u32| self.subject.theory.has_network() && self.actions[move_id as usize].is_none();
        let left_out: FxHashSet<usize> =
            (0..self.actions.len() as u32).filter(|&it| is_delivery(it)).map(form).collect();
        (0..self.subject.statechart.forms.len())
            .filter(|form| !made.contains(form) && !left_out.contains(form))
            .count()
    }

    pub fn sequence(&self) -> Result<Sequence, TooLarge> {
        let lanes = Lanes::new(&self.subject, self.actions.iter().flatten().copied(), 0);
        let mut notes: Vec<String> = self.notes();
        let automaton_of = |classes: &[usize], alphabet: &Alphabet| {
            self.listing.runs(classes, &alphabet.letters).automaton(MAX_MEMBERS)
        };
        let mut alphabet: Alphabet = self.alphabet(&lanes, false);
        let mut automaton: Automaton = automaton_of(&self.listing.each_apart(), &alphabet);
        let mut parts: Option<Vec<Part>> = tidy(&automaton);
        if parts.is_none()
            && let Some(classes) = self.listing.without_numbers(&self.subject)
        {
            alphabet = self.alphabet(&lanes, true);
            automaton = automaton_of(&classes, &alphabet);
            parts = tidy(&automaton);
            notes.push("Numbers are not followed, so they may end a loop or rule a branch out.".to_owned());
        }
        let named = |letters: BTreeSet<Letter>| {
            let names: IndexSet<String> =
                letters.into_iter().map(|letter| alphabet.events[letter].clone()).collect();
            (!names.is_empty()).then(|| listed(&Vec::from_iter(names)))
        };
        if parts.is_none() {
            let Cover { part, also_elsewhere } = cover(&automaton);
            notes.extend(
                named(also_elsewhere).map(|names| {
                    format!("There are more runs: these may also come at other points: {names}.")
                }),
            );
            parts = structure(&part.minimised(), 3 * MAX_NODES);
        }
        let reason: &str = if self.listing.is_complete() {
            "No such run has"
        } else {
            "There are too many states to list, and so no run is drawn with"
        };
        let undrawn: BTreeSet<Letter> =
            &BTreeSet::from_iter(ENDINGS..alphabet.events.len()) - &automaton.letters();
        notes.extend(named(undrawn).map(|names| format!("{reason}: {names}.")));
        let parts: Vec<Part> = parts.filter(|_| lanes.names.len() <= MAX_NODES).ok_or(TooLarge::Graph)?;
        let mut events: Vec<Event> = Vec::new();
        add_events(
            &parts,
            &|letter| alphabet.events.get_index(letter).expect("it has each letter").0.clone(),
            &mut events,
        );
        Ok(Sequence { lanes: lanes.names, events, notes })
    }

    fn notes(&self) -> Vec<String> {
        let of_role = |role: &Role<'_>| match role.members.len() {
            1 => format!("{} is drawn with one member.", role.name),
            count => format!("Of the {count} members of {}, one is drawn.", role.name),
        };
        let of_network: &str =
            "Each message is received as soon as it can be, and none is lost or comes twice.";
        self.subject
            .parties
            .roles
            .iter()
            .map(of_role)
            .chain(self.subject.theory.has_network().then(|| of_network.to_owned()))
            .collect()
    }

    /// If it `shows_numbers`, a move has the guard and the effect that are about those.
    fn alphabet(&self, lanes: &Lanes<'_>, shows_numbers: bool) -> Alphabet {
        let subject: &Subject<'_> = &self.subject;
        let ending = |(text, is_fault): (&str, bool)| {
            (Event::Note { lane: None, lines: vec![text.to_owned()], is_fault }, String::new())
        };
        let endings: [(&str, bool); ENDINGS] = [
            ("Stuck: no move is possible, and it has not closed.", true),
            ("From here it never closes.", true),
            ("And so on.", false),
        ];
        let mut events: IndexMap<Event, String> = endings.map(ending).into_iter().collect();
        let drawn =
            || (0_u32..).zip(&self.actions).filter_map(|(move_id, action)| Some((move_id, (*action)?)));
        let mut looks: Vec<FxHashSet<Event>> = vec![FxHashSet::default(); subject.statechart.forms.len()];
        for (move_id, action) in drawn() {
            let envelope: Envelope<'_> = subject.parties.envelope(action);
            looks[subject.statechart.instance_of(move_id).form]
                .insert(lanes.event(&envelope, vec![envelope.name.to_owned()]));
        }
        let is_numbered =
            |arguments: &[StateArgument]| arguments.iter().any(|it| matches!(it, StateArgument::Number(_)));
        let plain_states = subject.statechart.states.iter().filter(|state| !is_numbered(&state.arguments));
        let plain_states: FxHashSet<Formula> = plain_states.map(|state| state.atom).collect();
        let reads_numbers = |formulas: &[Formula]| {
            let mut parts =
                subject.terms.subterms(formulas.iter().copied()).into_iter().filter_map(Term::formula);
            parts.any(|part| {
                subject.terms.is_atom(part) && !plain_states.contains(&part) && !subject.is_start(part)
            })
        };
        let mut letters: Vec<Option<Letter>> = vec![None; self.actions.len()];
        for (move_id, action) in drawn() {
            let (instance, envelope) =
                (subject.statechart.instance_of(move_id), subject.parties.envelope(action));
            let Form { guard, program, effect, .. } = &subject.statechart.forms[instance.form];
            // What is written has the variables, where an action has one value of each.
            let is_general: bool =
                looks[instance.form].len() == 1 && !envelope.content.is_empty() && !subject.is_unfolded;
            let mut lines: Vec<String> =
                vec![if is_general { program.clone() } else { subject.caption(action) }];
            if shows_numbers {
                lines.extend(reads_numbers(&[instance.guard]).then(|| format!("[{guard}]")));
                lines.extend(
                    (effect.contains(":=") || reads_numbers(&instance.effect)).then(|| format!("/ {effect}")),
                );
            }
            let name: String = if looks[instance.form].len() == 1 && !subject.is_unfolded {
                program.clone()
            } else {
                subject.spell(action)
            };
            let entry = events.entry(lanes.event(&envelope, lines));
            letters[move_id as usize] = Some(entry.index());
            entry.or_insert(name);
        }
        Alphabet { events, letters }
    }
}

/// Returns all the runs of an automaton, if they can be drawn without repeating many arrows.
fn tidy(automaton: &Automaton) -> Option<Vec<Part>> {
    structure(automaton, (automaton.letters().len() * 3 / 2 + 4).min(3 * MAX_NODES))
}

impl Subject<'_> {
    /// Tells whether an action names no member of a role, or one that is followed.
    fn concerns_followed(&self, action: Program) -> bool {
        let Envelope { sender, receivers, content, .. } = self.parties.envelope(action);
        let named = content.iter().filter_map(|argument| {
            if let &Argument::Name(name) = argument { Some(self.terms.name(name)) } else { None }
        });
        let members: Vec<&str> = sender
            .into_iter()
            .chain(receivers)
            .chain(named)
            .filter(|it| self.parties.role_of(it).is_some())
            .collect();
        members.is_empty() || members.into_iter().any(|member| self.is_followed(member))
    }
}
