//! Sorts messages into conversations, and reports on them.

use std::cell::RefCell;
use std::rc::Rc;

use anml_elaborate::Theory;
use anml_elaborate::statechart::short_place;
use anml_syntax::log::{BadRecord, Field, Message, Name, Slots};
use anml_syntax::nearest;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use super::account::{Account, Context};
use super::conversation::{Conversation, Refusal};
use super::delivery::{Delivery, deliveries};
use super::entry::Entry;
use super::mapping::{Mapping, Pin};
use super::people::{Party, People, compared};
use super::sizes::{Sizes, Stage};
use super::table::{Agent, Table, Word};
use super::tables::Tables;
use super::threads::{ProtocolNames, Threads, in_order};
use super::vocabulary::{Meaning, Parameter, Vocabulary};
use crate::monitor::archive::NewScratch;
use crate::monitor::findings::{BrokenRule, Ending, Halt, Heard, Observer, Totals, Violation, Violations};
use crate::monitor::machine::Troubles;
use crate::monitor::store::{Handle, Store};
use crate::phrases::{choose_among, listed};
use crate::resize::Resizer;

const MAX_NOTED_PERFORMATIVES: usize = 20;
const MAX_NAMED_PROTOCOLS: usize = 20;

pub(in crate::monitor) struct Monitor {
    sizes: Sizes,
    vocabulary: Vocabulary,
    mapping: Mapping,
    start: Account,
    /// The words with which a conversation may open.
    openers: FxHashSet<Word>,
    pub(in crate::monitor) is_between_two: bool,
    /// Whether the log has had JSON records, and ACL messages. From the first of those on, letter case does not matter.
    has_json: bool,
    has_acl: bool,
    entries: Store<Entry>,
    threads: Threads,
    protocols: ProtocolNames,
    /// The performatives that the protocol lacks, of which the user has been told.
    noted: Vec<String>,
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
        vocabulary.ignored.clone_from(&mapping.ignored);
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
        self.has_json |= message.slots.is_none();
        self.has_acl |= message.slots.is_some();
        let meaning: Meaning = self.vocabulary.meaning(&message.performative);
        if meaning == Meaning::Ignored {
            return Ok(());
        }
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
        let ignores_case: bool = self.has_acl;
        if ignores_case && self.has_json {
            let [one, other] = in_order(&message.sender, receiver);
            let as_written: [&str; 3] = [&message.conversation, one, other];
            if let Some(entry) = self.entries.find(&as_written[..if self.is_between_two { 3 } else { 1 }])? {
                return Ok(entry);
            }
        }
        let id: Name = compared(&message.conversation, ignores_case);
        let new = |pair: Option<[&str; 2]>| Entry {
            id: message.conversation.as_str().into(),
            pair: pair.map(|pair| pair.map(Into::into)),
            conversation: Conversation::new(&self.start),
            violations: Violations::default(),
        };
        if !self.is_between_two {
            return self.entries.find_or_add(&[&id], || new(None));
        }
        let [from, to]: [Name; 2] = [&*message.sender, receiver].map(|name| compared(name, ignores_case));
        for deputy in message.slots.iter().flat_map(|slots| &slots.reply_to) {
            self.threads.add_deputy(&id, &to, &compared(deputy, true), &from)?;
        }
        let [one, other] = in_order(&from, &to);
        if let Some(entry) = self.entries.find(&[&id, one, other])? {
            return Ok(entry);
        }
        for [partner, deputy] in [[one, other], [other, one]].into_iter().filter(|_| ignores_case) {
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
                conversation
                    .doubt(|| missing_argument(&self.vocabulary, message, position), parameter.names_agents);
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
                performative: &self.vocabulary.shown(performative),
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
        let name: String = self.vocabulary.shown(&message.performative);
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

fn missing_argument(vocabulary: &Vocabulary, message: &Message, position: usize) -> String {
    let place: &str = if message.slots.is_some() { "SLOT" } else { "PATH" };
    format!(
        "the protocol depends on an argument of `{}` that line {} does not give; say where it is with `--field {}={place}`",
        vocabulary.shown(&message.performative),
        message.line,
        Field::Argument(position)
    )
}
