//! Sorts messages into conversations, and reports on them.

use std::cell::RefCell;
use std::rc::Rc;

use anml_elaborate::Theory;
use anml_elaborate::statechart::short_place;
use anml_syntax::log::{BadRecord, Field, Message, Name, Names, Slots};
use anml_syntax::nearest;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::account::{Account, Context};
use super::conversation::{Conversation, Refusal};
use super::delivery::{Courtesy, Delivery, Given};
use super::people::{Party, People, compared};
use super::roles::Pin;
use super::sizes::{Sizes, Stage};
use super::table::{Agent, Table, Word};
use super::tables::Tables;
use super::threads::{ProtocolNames, Threads, in_order};
use super::vocabulary::{Meaning, Parameter, Vocabulary};
use crate::monitor::archive::NewScratch;
use crate::monitor::findings::{
    BrokenRule, Ending, Halt, Heard, Observer, Report, Standing, Totals, Violation, Violations,
};
use crate::monitor::machine::Troubles;
use crate::monitor::store::{Handle, Store};
use crate::phrases::{choose_among, listed};
use crate::resize::Resizer;

const MAX_NOTED_PERFORMATIVES: usize = 20;
const MAX_NAMED_PROTOCOLS: usize = 20;

/// How the user wants flat messages read.
#[derive(Clone, Debug, Default)]
pub struct Mapping {
    /// Each performative with the action that it is.
    pub renamings: Vec<(String, String)>,
    pub prefix: Option<String>,
    /// In lower case.
    pub ignored: Vec<String>,
    pub pins: Vec<Pin>,
    /// The `:protocol`s to judge.
    pub protocols: Vec<String>,
}

impl Mapping {
    pub(in crate::monitor) fn is_empty(&self) -> bool {
        let Self { renamings, prefix, ignored, pins, protocols } = self;
        renamings.is_empty()
            && prefix.is_none()
            && ignored.is_empty()
            && pins.is_empty()
            && protocols.is_empty()
    }
}

#[derive(Serialize, Deserialize)]
struct Entry {
    id: Name,
    /// In a protocol between two parties, their names.
    pair: Option<[Name; 2]>,
    conversation: Conversation,
    /// A conversation with a violation is never archived.
    #[serde(skip)]
    violations: Violations,
}

pub(in crate::monitor) struct Monitor {
    sizes: Sizes,
    vocabulary: Vocabulary,
    mapping: Mapping,
    start: Account,
    /// The words with which a conversation may open.
    openers: FxHashSet<Word>,
    is_between_two: bool,
    /// Whether the log has had JSON records, and ACL messages. From the first of those on, letter case does not matter.
    has_json: bool,
    has_acl: bool,
    entries: Store<Entry>,
    threads: Threads,
    protocols: ProtocolNames,
    /// The performatives that the protocol lacks, of which the user has been told.
    noted: Vec<String>,
}

impl Entry {
    fn title(&self) -> String {
        let pair: String =
            self.pair.as_ref().map_or(String::new(), |[one, other]| format!(" ({one}, {other})"));
        format!("{}{pair}", if self.id.is_empty() { "without an id" } else { &self.id })
    }

    fn report(&mut self, sizes: &mut Sizes, vocabulary: &Vocabulary, with_details: bool) -> Report {
        let standing: Standing = self.conversation.standing(sizes);
        let looks_ahead: bool = with_details || standing != Standing::Closed;
        Report {
            id: self.id.to_string(),
            title: self.title(),
            allowed: if looks_ahead { self.conversation.allowed(vocabulary) } else { Vec::new() },
            roles: if with_details { self.conversation.roles() } else { Vec::new() },
            violations: self.violations.clone(),
            last_line: None,
            standing,
        }
    }
}

impl Monitor {
    /// `name` is that of the theory.
    pub(in crate::monitor) fn new(
        name: &str,
        theory: Theory,
        resizer: Resizer,
        mapping: Mapping,
        troubles: &Rc<Troubles>,
        new_scratch: NewScratch,
    ) -> Result<Self, Halt> {
        let tables = Tables { resizer, words: RefCell::default(), troubles: Rc::clone(troubles) };
        let given: Rc<Table> = tables.of_theory(theory).expect("the caller has checked for a protocol");
        if let Some(Pin { role, .. }) = mapping.pins.iter().find(|pin| given.named(&pin.role).is_none()) {
            let groups = given.machine.theory().groups.iter().map(|group| &group.name);
            let known: Vec<&str> = groups.chain(given.agent_names()).map(String::as_str).collect();
            return Err(Halt::refused(
                format!("no agent or group is named `{role}`"),
                choose_among(role, &known, "agent"),
            ));
        }
        let mut sizes = Sizes::new(tables, Rc::clone(&given), &mapping.pins)?;
        let (first, typical): (Rc<Stage>, Rc<Stage>) = (Rc::clone(&sizes.first), Rc::clone(&sizes.typical));
        let mut vocabulary = Vocabulary::new(
            &sizes.tables.words.borrow(),
            &typical.protocol.table,
            &[&given, &first.protocol.table],
        );
        for (logged, action) in &mapping.renamings {
            let Meaning::Action(word) = vocabulary.action(action) else {
                let mut known: Vec<&str> = vocabulary.names.values().map(String::as_str).collect();
                known.sort_unstable();
                return Err(Halt::refused(
                    format!("no action is named `{action}`"),
                    choose_among(action, &known, "action"),
                ));
            };
            vocabulary.rename(logged, word);
        }
        let mut context = Context { sizes: &mut sizes, people: &People::default(), is_thorough: false };
        let (start, typical_start) = (context.start(first), context.start(Rc::clone(&typical)));
        let protocol = &typical_start.stage().protocol;
        let opens =
            |&act: &_| typical_start.readings.all.iter().any(|it| protocol.is_possible(&it.state, act));
        let files = given.machine.chart().rules.iter().map(|rule| &*rule.file).chain([name]);
        Ok(Self {
            openers: protocol.acts(false).filter(opens).map(|act| protocol.label(act).word).collect(),
            is_between_two: is_between_two(&sizes, &typical),
            protocols: ProtocolNames::new(
                &mapping.protocols,
                files.map(|it| short_place(it).trim_start_matches("std:").trim_end_matches(".anml")),
            ),
            has_json: false,
            has_acl: false,
            entries: Store::new(new_scratch),
            threads: Threads::new(new_scratch),
            noted: Vec::new(),
            sizes,
            vocabulary,
            mapping,
            start,
        })
    }

    pub(in crate::monitor) fn hear(
        &mut self,
        message: &mut Message,
        totals: &mut Totals,
        observer: &mut dyn Observer,
    ) -> Result<(), Halt> {
        if let Some(rest) = self.mapping.prefix.as_ref().and_then(|it| message.performative.strip_prefix(it))
        {
            message.performative = rest.into();
        }
        if !self.mapping.ignored.is_empty()
            && self.mapping.ignored.contains(&message.performative.as_str().to_lowercase())
        {
            return Ok(());
        }
        self.has_json |= message.slots.is_none();
        self.has_acl |= message.slots.is_some();
        let meaning: Meaning = self.vocabulary.meaning(&message.performative);
        let word: Option<Word> = if let Meaning::Action(word) = meaning { Some(word) } else { None };
        if self.passes_over(message, word, totals)? {
            return Ok(());
        }
        if let Meaning::Several(actions) = meaning {
            let Message { line, performative, .. } = &*message;
            let (message, help) = (
                format!("`{performative}` may be `{}`", actions.join("` or `")),
                format!("say which, as with `--map {performative}={}`", actions[0]),
            );
            return totals.add_unread(&BadRecord { line: *line, message, help }, observer);
        }
        let Self { entries, sizes, .. } = self;
        entries.sweep(|entry| entry.violations.count == 0 && entry.conversation.is_done(sizes));
        let receivers = message.receivers.iter().map(Name::as_str);
        let receivers: SmallVec<[&str; 2]> = receivers.collect();
        let mut heard: IndexSet<Handle, FxBuildHasher> = IndexSet::default();
        for some in receivers.chunks(if self.is_between_two { 1 } else { usize::MAX }) {
            let entry: Handle = self.entry(message, some[0])?;
            if receivers.len() == 1 || heard.insert(entry) {
                self.judge(entry, message, word, some, observer)?;
            }
        }
        self.sizes.troubles().require_no_error(message.line)
    }

    /// Counts an ACL message of another protocol, and gives any other an id if it has none.
    fn passes_over(
        &mut self,
        message: &mut Message,
        word: Option<Word>,
        totals: &mut Totals,
    ) -> Result<bool, Halt> {
        let Some(slots @ Slots { protocol, .. }) = &message.slots else { return Ok(false) };
        let can_open: bool = word.is_some_and(|word| self.openers.contains(&word));
        // One protocol may carry another, as brokering does a request.
        let is_own: bool = self.protocols.admits(protocol, word.is_some(), can_open)
            || word.is_some()
                && !message.conversation.is_empty()
                && self.entries.find(&[&compared(&message.conversation, true)])?.is_some();
        if !is_own {
            let has_room: bool = totals.passed_over.len() < MAX_NAMED_PROTOCOLS
                || totals.passed_over.contains_key(&**protocol);
            *totals
                .passed_over
                .entry(if has_room { protocol.to_string() } else { "…".to_owned() })
                .or_default() += 1;
        } else if message.conversation.is_empty() {
            message.conversation = self.threads.id(message, slots, can_open)?;
        }
        Ok(!is_own)
    }

    /// Finds the conversation in which a message goes to `receiver`, or starts it.
    fn entry(&mut self, message: &Message, receiver: &str) -> Result<Handle, Halt> {
        let is_acl: bool = self.has_acl;
        if is_acl && self.has_json {
            let [one, other] = in_order(&message.sender, receiver);
            let as_written: [&str; 3] = [&message.conversation, one, other];
            if let Some(entry) = self.entries.find(&as_written[..if self.is_between_two { 3 } else { 1 }])? {
                return Ok(entry);
            }
        }
        let id: Name = compared(&message.conversation, is_acl);
        let new = |pair: Option<[&str; 2]>| Entry {
            id: message.conversation.as_str().into(),
            pair: pair.map(|pair| pair.map(Into::into)),
            conversation: Conversation::new(&self.start),
            violations: Violations::default(),
        };
        if !self.is_between_two {
            return self.entries.find_or_add(&[&id], || new(None));
        }
        let [from, to]: [Name; 2] = [&*message.sender, receiver].map(|name| compared(name, is_acl));
        for deputy in message.slots.iter().flat_map(|slots| &slots.reply_to) {
            self.threads.add_deputy(&id, &to, &compared(deputy, true), &from)?;
        }
        let [one, other] = in_order(&from, &to);
        if let Some(entry) = self.entries.find(&[&id, one, other])? {
            return Ok(entry);
        }
        for [partner, deputy] in [[one, other], [other, one]].into_iter().filter(|_| is_acl) {
            if let Some(principal) = self.threads.principal(&id, partner, deputy)?
                && let [one, other] = in_order(partner, &principal)
                && let Some(entry) = self.entries.find(&[&id, one, other])?
            {
                return Ok(entry);
            }
        }
        self.entries.find_or_add(&[&id, one, other], || new(Some(in_order(&message.sender, receiver))))
    }

    fn judge(
        &mut self,
        handle: Handle,
        message: &Message,
        word: Option<Word>,
        receivers: &[&str],
        observer: &mut dyn Observer,
    ) -> Result<(), Halt> {
        let entry: &mut Entry = &mut self.entries[handle];
        let conversation: &mut Conversation = &mut entry.conversation;
        let known: usize = conversation.people.len();
        let parameters: &[Parameter] = self.vocabulary.parameters_of(word);
        for (position, parameter) in parameters.iter().enumerate() {
            if parameter.is_needed && message.arguments.get(position).is_none_or(Option::is_none) {
                conversation.doubt(|| missing_argument(message, position), parameter.names_agents);
            }
        }
        let deliveries: SmallVec<[Delivery; 1]> =
            deliveries(&mut conversation.people, message, word, receivers, &self.vocabulary, self.has_acl);
        let from: Party = deliveries[0].from;
        let judged: Result<(), Refusal> =
            conversation.hear(&mut self.sizes, &self.vocabulary, &deliveries, known);
        self.sizes.troubles().require_no_error(message.line)?;
        if observer.interests().messages {
            let Message { sender, performative, .. } = message;
            observer.message(&Heard {
                conversation: &entry.id,
                sender,
                receivers,
                performative: &performative.to_lowercase(),
            });
        }
        let Err(Refusal { allowed, broken }) = judged else {
            conversation.people.note_speaker(from);
            let deputies = message.slots.iter().flat_map(|slots| &slots.reply_to);
            deputies.for_each(|deputy| conversation.people.add_deputy(deputy, from));
            return Ok(());
        };
        let rule = broken.map(|rule| &self.sizes.first.protocol.table.machine.chart().rules[rule]);
        let rule =
            rule.map(|it| BrokenRule { name: it.text.clone(), place: it.place(), ..BrokenRule::default() });
        let name: String =
            word.map_or_else(|| message.performative.as_str().to_lowercase(), |_| as_logged(message));
        let arguments: Vec<String> =
            message.arguments.iter().take(parameters.len()).flatten().map(|it| it.join(" and ")).collect();
        let arguments: String =
            if arguments.is_empty() { String::new() } else { format!("({})", arguments.join(", ")) };
        let receivers: Vec<String> = receivers.iter().map(|&name| name.to_owned()).collect();
        let described: String =
            format!("{} sends {name}{arguments} to {}", message.sender, listed(&receivers));
        let violation = Violation { line: message.line, message: described, allowed, rule };
        if entry.violations.add(&entry.title(), violation, observer)? {
            observer.conversation(&entry.report(&mut self.sizes, &self.vocabulary, true))?;
        }
        if word.is_none() { self.note_unknown(name, observer) } else { Ok(()) }
    }

    fn note_unknown(&mut self, word: String, observer: &mut dyn Observer) -> Result<(), Halt> {
        if self.noted.contains(&word) || self.noted.len() >= MAX_NOTED_PERFORMATIVES {
            return Ok(());
        }
        let known = || self.vocabulary.names.values().map(String::as_str);
        let similar: Option<&str> =
            nearest(&word, known()).or_else(|| known().filter(|it| word.contains(it)).min());
        let action: &str = similar.unwrap_or("ACTION");
        observer.note(&format!(
            "the protocol has no action `{word}`; `--map {word}={action}` renames it, and `--ignore {word}` skips it"
        ))?;
        self.noted.push(word);
        Ok(())
    }

    pub(in crate::monitor) fn finish(
        mut self,
        totals: &mut Totals,
        observer: &mut dyn Observer,
    ) -> Result<(), Halt> {
        let interests = observer.interests();
        let left_out: usize = self.entries.drain(interests.closed_conversations, |mut entry| {
            totals.add(entry.report(&mut self.sizes, &self.vocabulary, interests.details), observer)
        })?;
        totals.count(Ending::Closed, left_out);
        Ok(())
    }
}

/// JADE writes performatives in capitals, which nobody else does.
fn as_logged(message: &Message) -> String {
    if message.slots.is_some() {
        message.performative.as_str().to_lowercase()
    } else {
        message.performative.to_string()
    }
}

/// Such a protocol is run once with each partner.
fn is_between_two(sizes: &Sizes, typical: &Stage) -> bool {
    let table: &Table = &typical.protocol.table;
    let talkers: FxHashSet<Agent> =
        table.labels.iter().flat_map(|it| it.senders.iter().chain(&it.receivers)).copied().collect();
    let mut resizable =
        sizes.tables.resizer.groups().iter().flat_map(|group| table.named(&group.name)).flatten();
    talkers.len() <= 2
        && !typical.roles.has_alike(talkers.iter().copied())
        && !resizable.any(|it| talkers.contains(&it))
}

fn missing_argument(message: &Message, position: usize) -> String {
    let place: &str = if message.slots.is_some() { "SLOT" } else { "PATH" };
    format!(
        "the protocol depends on an argument of `{}` that line {} does not give; say where it is with `--field {}={place}`",
        as_logged(message),
        message.line,
        Field::Argument(position)
    )
}

fn deliveries(
    people: &mut People,
    message: &Message,
    word: Option<Word>,
    receivers: &[&str],
    vocabulary: &Vocabulary,
    ignores_case: bool,
) -> SmallVec<[Delivery; 1]> {
    let (is_acl, known): (bool, Party) = (message.slots.is_some(), people.len() as Party);
    let from: Party = people.party(&message.sender, ignores_case);
    let mut to: SmallVec<[Party; 1]> =
        receivers.iter().map(|name| people.party(name, ignores_case)).collect();
    if to.len() > 1 {
        to = IndexSet::<Party, FxBuildHasher>::from_iter(to).into_iter().collect();
    }
    let given = |(parameter, given): (&Parameter, &Option<Names>)| match given {
        Some(names) if parameter.names_agents => {
            let parties = names.iter().map(|name| people.mentioned(name, ignores_case));
            Given::Parties(IndexSet::<Party>::from_iter(parties).into_iter().collect())
        }
        Some(values) if parameter.is_needed || !parameter.is_content => {
            Given::Values(values.iter().map(Name::to_string).collect())
        }
        _ => Given::Nothing,
    };
    let arguments: Vec<Given> =
        vocabulary.parameters_of(word).iter().zip(&message.arguments).map(given).collect();
    let arguments: Option<Rc<Vec<Given>>> = (!arguments.is_empty()).then(|| Rc::new(arguments));
    let courtesy: Option<Courtesy> =
        is_acl.then(|| Courtesy::named(&message.performative, vocabulary.declining)).flatten();
    let delivery = |to: Party| {
        let fits = |courtesy: &Courtesy| match courtesy {
            _ if from >= known || to >= known => false,
            Courtesy::Cancel => from == 0,
            Courtesy::NotUnderstood => people.has_spoken(to),
            Courtesy::Inform | Courtesy::Failure(_) => true,
        };
        Delivery { word, from, to, arguments: arguments.clone(), courtesy: courtesy.filter(fits) }
    };
    to.into_iter().map(delivery).collect()
}
