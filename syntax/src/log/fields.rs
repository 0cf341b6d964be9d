//! A flat JSON object as a message, and the fields that a user may point to.

use std::fmt;

use smallvec::smallvec;

use super::json::Json;
use super::record::{Message, Name, Names, RecordError, name};

const MAX_ARGUMENTS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Sender,
    Receiver,
    Performative,
    Conversation,
    /// One of those after the receivers, counted from 0.
    Argument(usize),
}

impl Field {
    pub fn named(word: &str) -> Option<Self> {
        let fixed: [Self; 4] = [Self::Sender, Self::Receiver, Self::Performative, Self::Conversation];
        let word: &str = if word == "argument1" { "argument" } else { word };
        fixed
            .into_iter()
            .chain((0..MAX_ARGUMENTS).map(Self::Argument))
            .find(|field| field.to_string() == word)
    }

    fn stem(self) -> &'static str {
        match self {
            Self::Sender => "sender",
            Self::Receiver => "receiver",
            Self::Performative => "performative",
            Self::Conversation => "conversation",
            Self::Argument(_) => "argument",
        }
    }
}

impl fmt::Display for Field {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Argument(position @ 1..) => write!(out, "{}{}", self.stem(), position + 1),
            _ => out.write_str(self.stem()),
        }
    }
}

/// Where a record keeps the parts of a message.
#[derive(Clone, Debug, Default)]
pub struct Fields {
    /// A path is keys joined by dots, or the name of an ACL slot. The first that a record has counts. A field without a
    /// path is looked up by its own name, and an argument in the list `arguments`.
    pub paths: Vec<(Field, String)>,
    /// These values stand in when a record has none of the paths.
    pub defaults: Vec<(Field, String)>,
}

impl Fields {
    pub(super) fn paths_of(&self, field: Field) -> impl Iterator<Item = &str> {
        self.paths.iter().filter(move |path| path.0 == field).map(|path| &*path.1)
    }

    pub(super) fn default_of(&self, field: Field) -> Result<Option<Name>, RecordError> {
        self.defaults.iter().rfind(|default| default.0 == field).map(|default| name(&default.1)).transpose()
    }

    /// The number of arguments that the user has spoken of.
    pub(super) fn argument_count(&self) -> usize {
        let position = |it: &(Field, String)| if let Field::Argument(at) = it.0 { at + 1 } else { 0 };
        self.paths.iter().chain(&self.defaults).map(position).max().unwrap_or(0)
    }

    fn find<'a>(&self, object: Json<'a>, field: Field) -> Option<Json<'a>> {
        let found: Option<Json<'_>> = match (self.paths_of(field).next(), field) {
            (Some(_), _) => self.paths_of(field).map(|path| object.follow(path)).find(|it| it.is_given()),
            (None, Field::Argument(at)) => listed_arguments(object).nth(at),
            (None, _) => Some(object.get(field.stem())),
        };
        found.filter(|it| it.is_given())
    }

    fn missing(&self, field: Field) -> Result<Name, RecordError> {
        self.default_of(field)?.ok_or_else(|| {
            let paths: Vec<&str> = self.paths_of(field).collect();
            let paths: String = if paths.is_empty() { field.to_string() } else { paths.join("` or `") };
            RecordError::new(format!("this record has no `{paths}`"), help(field))
        })
    }

    fn one(&self, object: Json<'_>, field: Field) -> Result<Name, RecordError> {
        self.find(object, field).map_or_else(|| self.missing(field), |found| text(found, field))
    }

    fn receivers(&self, object: Json<'_>) -> Result<Names, RecordError> {
        match self.find(object, Field::Receiver) {
            Some(list) if list.is_list() && list.members().next().is_some() => texts(list, Field::Receiver),
            Some(one) => Ok(smallvec![text(one, Field::Receiver)?]),
            None => Ok(smallvec![self.missing(Field::Receiver)?]),
        }
    }

    /// A value that is no name, such as an object, gives no argument.
    fn argument(&self, object: Json<'_>, position: usize) -> Result<Option<Names>, RecordError> {
        let field = Field::Argument(position);
        match self.find(object, field) {
            Some(list) if list.is_list() && list.members().all(|it| it.1.scalar().is_some()) => {
                texts(list, field).map(Some)
            }
            Some(one) => one.scalar().map(|word| Ok(smallvec![name(&word)?])).transpose(),
            None => Ok(self.default_of(field)?.map(|default| smallvec![default])),
        }
    }

    pub(super) fn message(&self, object: Json<'_>) -> Result<Message, RecordError> {
        let explain = |error: RecordError| match object.get("jsonrpc").is_present() && self.paths.is_empty() {
            true => RecordError::new(
                "this record is JSON-RPC",
                "the theories `mcp` and `a2a` read it; or point to its fields with `--field`",
            ),
            false => error,
        };
        let count: usize = self.argument_count().max(listed_arguments(object).take(MAX_ARGUMENTS).count());
        Ok(Message {
            line: 0,
            performative: self.one(object, Field::Performative).map_err(explain)?,
            conversation: self.one(object, Field::Conversation)?,
            sender: self.one(object, Field::Sender)?,
            receivers: self.receivers(object)?,
            arguments: (0..count)
                .map(|position| self.argument(object, position))
                .collect::<Result<_, _>>()?,
            slots: None,
        })
    }
}

fn listed_arguments(object: Json<'_>) -> impl Iterator<Item = Json<'_>> {
    let list: Json<'_> = Some(object.get("arguments")).filter(|it| it.is_list()).unwrap_or_default();
    list.members().map(|member| member.1)
}

fn help(field: Field) -> String {
    format!("say where it is with `--field {field}=PATH`, or give `--default {field}=NAME`")
}

fn text(value: Json<'_>, field: Field) -> Result<Name, RecordError> {
    match value.scalar() {
        _ if value.is_rounded() => Err(RecordError::rounded(field.stem())),
        Some(word) if value.boolean().is_none() => {
            name(if field == Field::Conversation { &word } else { word.trim() })
        }
        _ => Err(RecordError::new(format!("the {field} of this record is no string or number"), help(field))),
    }
}

fn texts(list: Json<'_>, field: Field) -> Result<Names, RecordError> {
    list.members().map(|member| text(member.1, field)).collect()
}
