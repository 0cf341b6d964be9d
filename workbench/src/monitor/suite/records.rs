//! Writes moves as the JSON records that a monitor reads.

use serde_json::{Map, Value, json};

use super::space::{Edge, Space};
use crate::monitor::findings::Ending;
use crate::monitor::flat::{Agent, Label, Operand};

/// Who stands in a record for a party that neither the move nor the theory has.
const NOBODY: [&str; 2] = ["environment", "observer"];

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Record {
    pub(super) sender: String,
    pub(super) receivers: Vec<String>,
    pub(super) performative: String,
    arguments: Vec<Vec<String>>,
    /// The move and the place of its rule, which a violation does not have.
    made: Option<[String; 2]>,
    /// The silent moves since the last message.
    after: Vec<String>,
}

pub struct Conversation {
    /// There is at least one.
    pub(super) records: Vec<Record>,
    /// The silent moves after the last message.
    then: Vec<String>,
    pub(super) expected: Ending,
    /// What is wrong with the last message of a near miss.
    fault: Option<String>,
}

impl Record {
    /// A record needs both its ends. Where a move names no agent, the other of two stands in, since a monitor
    /// tells their conversations by the pair. Among more agents, an outsider does.
    pub(super) fn of(space: &Space<'_>, written: u32) -> Self {
        let (Label { program, senders, receivers, operands, .. }, terms) =
            (space.label(written), space.table.machine.terms());
        let name = |agent: &Agent| space.table.agent_names()[*agent as usize].clone();
        let stand_in = |taken: &[String]| {
            let mut candidates = space.pair.iter().map(name).chain(NOBODY.map(str::to_owned));
            candidates.find(|it| !taken.contains(it)).unwrap_or_default()
        };
        let mut receivers: Vec<String> = receivers.iter().map(name).collect();
        let sender: String = senders.first().map_or_else(|| stand_in(&receivers), name);
        if receivers.is_empty() {
            receivers.push(stand_in(std::slice::from_ref(&sender)));
        }
        let argument = |operand: &Operand| match operand {
            Operand::Agents(agents) => agents.iter().map(name).collect(),
            Operand::Values(values) => values.clone(),
            Operand::Content(text) => vec![text.clone()],
        };
        Self {
            sender,
            receivers,
            performative: terms.as_action(*program).map_or("", |it| terms.name(it.name)).to_owned(),
            arguments: operands.iter().map(argument).collect(),
            made: Some([space.spell(written), space.place(written)]),
            after: Vec::new(),
        }
    }

    /// Returns what a monitor reads of it.
    pub(super) fn bare(&self) -> Self {
        Self { made: None, after: Vec::new(), ..self.clone() }
    }

    pub(super) fn to_json(&self, conversation: &str) -> Map<String, Value> {
        let one_or_list =
            |names: &Vec<String>| if let [only] = &names[..] { json!(only) } else { json!(names) };
        let fields: [(&str, Option<Value>); 8] = [
            ("conversation", Some(json!(conversation))),
            ("sender", Some(json!(self.sender))),
            ("receiver", Some(one_or_list(&self.receivers))),
            ("performative", Some(json!(self.performative))),
            (
                "arguments",
                (!self.arguments.is_empty()).then(|| self.arguments.iter().map(one_or_list).collect()),
            ),
            ("after", (!self.after.is_empty()).then(|| json!(self.after))),
            ("move", self.made.as_ref().map(|[spelt, _]| json!(spelt))),
            ("rule", self.made.as_ref().map(|[_, place]| json!(place))),
        ];
        fields.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
    }
}

impl Conversation {
    /// The run must have a move.
    pub(super) fn of_run(space: &Space<'_>, run: &[Edge]) -> Self {
        let (mut records, mut silent): (Vec<Record>, Vec<String>) = Default::default();
        for &edge in run {
            match space.is_message(edge) {
                true => records
                    .push(Record { after: std::mem::take(&mut silent), ..Record::of(space, edge.covers) }),
                false => silent.push(space.spell(edge.covers)),
            }
        }
        let is_closed: bool = run.last().is_some_and(|last| space.is_closed[last.to as usize]);
        Self {
            records,
            then: silent,
            expected: if is_closed { Ending::Closed } else { Ending::Open },
            fault: None,
        }
    }

    pub(super) fn near_miss(legal: &[Record], last: &Record, fault: String) -> Self {
        let records: Vec<Record> = legal.iter().cloned().chain([last.bare()]).collect();
        Self { records, then: Vec::new(), expected: Ending::Violation, fault: Some(fault) }
    }

    pub fn is_open(&self) -> bool {
        self.expected == Ending::Open
    }

    /// The last record says what a monitor makes of them all.
    pub fn to_json(&self, id: &str) -> Vec<Value> {
        let mut objects: Vec<Map<String, Value>> =
            self.records.iter().map(|record| record.to_json(id)).collect();
        if let Some(last) = objects.last_mut() {
            last.extend((!self.then.is_empty()).then(|| ("then".to_owned(), json!(self.then))));
            last.insert("expect".to_owned(), json!(self.expected.word()));
            last.extend(self.fault.as_ref().map(|fault| ("why".to_owned(), json!(fault))));
        }
        objects.into_iter().map(Value::Object).collect()
    }
}
