//! A JSON object as a message.

use serde_json::Value;

use super::{Message, RecordError};
use crate::normalise;

const EXACT_BELOW: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Sender,
    Receiver,
    Performative,
    Conversation,
}

impl Field {
    pub const ALL: [Self; 4] = [Self::Sender, Self::Receiver, Self::Performative, Self::Conversation];

    pub fn name(self) -> &'static str {
        ["sender", "receiver", "performative", "conversation"][self as usize]
    }
}

/// Where an object keeps the parts of a message.
#[derive(Clone, Debug, Default)]
pub struct Fields {
    /// A path is keys joined by dots. The first that an object has counts. A field without a path is
    /// looked up by its own name.
    pub paths: Vec<(Field, String)>,
    /// These values stand in when an object has none of the paths.
    pub defaults: Vec<(Field, String)>,
}

/// A key may have dots of its own.
fn follow<'a>(value: &'a Value, path: &str) -> Option<&'a Value> {
    let child =
        |key: &str| if value.is_array() { value.get(key.parse::<usize>().ok()?) } else { value.get(key) };
    let deeper = |(dot, _): (usize, &str)| follow(child(&path[..dot])?, &path[dot + 1..]);
    child(path).or_else(|| path.match_indices('.').find_map(deeper)).filter(|found| !found.is_null())
}

impl Fields {
    fn paths_of(&self, field: Field) -> impl Iterator<Item = &str> {
        let given = self.paths.iter().filter(move |path| path.0 == field).map(|path| &*path.1);
        let own = given.clone().next().is_none().then(|| field.name());
        given.chain(own)
    }

    /// Only a receiver may be a list.
    fn values(&self, object: &Value, field: Field) -> Result<Vec<String>, RecordError> {
        let help =
            || format!("say where it is with `--field {0}=PATH`, or give `--default {0}=NAME`", field.name());
        let Some(found) = self.paths_of(field).find_map(|path| follow(object, path)) else {
            let paths: Vec<&str> = self.paths_of(field).collect();
            let default = self.defaults.iter().rfind(|default| default.0 == field);
            return default.map(|default| vec![normalise(&default.1)]).ok_or_else(|| {
                RecordError::new(format!("this record has no `{}`", paths.join("` or `")), help())
            });
        };
        let text = |value: &Value| match value {
            Value::String(text) => Ok(normalise(text)),
            // Two such numbers may be read as one.
            Value::Number(number)
                if number.is_f64() && number.as_f64().is_some_and(|size| size.abs() >= EXACT_BELOW) =>
            {
                Err(RecordError::new(
                    format!("the {} of this record is too long a number to be read exactly", field.name()),
                    "write it as a string",
                ))
            }
            Value::Number(number) => Ok(number.to_string()),
            _ => Err(RecordError::new(
                format!("the {} of this record is no string or number", field.name()),
                help(),
            )),
        };
        match found {
            Value::Array(list) if field == Field::Receiver && !list.is_empty() => {
                list.iter().map(text).collect()
            }
            one => Ok(vec![text(one)?]),
        }
    }
}

pub(super) fn read(line: &[u8], fields: &Fields) -> Result<Message, RecordError> {
    // JSON has no non-breaking space, but text that was pasted does.
    let object: Value = serde_json::from_str(String::from_utf8_lossy(line).replace('\u{a0}', " ").trim_end())
        .map_err(|error| {
            let reason = error.to_string().replace(" at line 1 column ", " at column ");
            RecordError::new(format!("this is not JSON: {reason}"), "write one whole object on each line")
        })?;
    let one = |field: Field| fields.values(&object, field).map(|mut values| values.swap_remove(0));
    Ok(Message {
        line: 0,
        performative: one(Field::Performative)?,
        conversation: one(Field::Conversation)?,
        sender: one(Field::Sender)?,
        receivers: fields.values(&object, Field::Receiver)?,
    })
}
