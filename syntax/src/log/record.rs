//! What the readers of every form share: a message, and why a record cannot be read.

use compact_str::CompactString;
use smallvec::SmallVec;

use super::json::Tape;
use crate::normalise;

/// Most are short enough to need no allocation.
pub type Name = CompactString;
pub type Names = SmallVec<[Name; 1]>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Message {
    /// Its record starts on this line, counted from 1.
    pub line: usize,
    /// This is empty if an ACL message names no conversation.
    pub conversation: Name,
    pub sender: Name,
    /// There is at least one receiver.
    pub receivers: Names,
    pub performative: Name,
    /// Those after the receivers, where the record gives them. A group has several names.
    pub arguments: Vec<Option<Names>>,
    /// A JSON record has none.
    pub slots: Option<Slots>,
}

/// What FIPA ACL says of a message's place in its conversation. A slot that is missing is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Slots {
    pub protocol: Name,
    pub reply_to: Names,
    /// These two are read only if the message names no conversation.
    pub reply_with: Name,
    pub in_reply_to: Name,
}

/// A record that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BadRecord {
    pub line: usize,
    pub message: String,
    pub help: String,
}

/// Why a record cannot be read, before its line is known.
pub(super) struct RecordError {
    message: String,
    help: String,
}

impl RecordError {
    pub(super) fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { message: message.into(), help: help.into() }
    }

    pub(super) fn at(self, line: usize) -> BadRecord {
        BadRecord { line, message: self.message, help: self.help }
    }

    /// Two such numbers may be read as one.
    pub(super) fn rounded(field: &str) -> Self {
        Self::new(
            format!("the {field} of this record is too long a number to be read exactly"),
            "write it as a string",
        )
    }
}

const ENCODING_HELP: &str = "save the log as UTF-8; `iconv -f latin1 -t utf-8` converts it from Latin-1";

pub(super) fn decode(bytes: &[u8]) -> Result<&str, RecordError> {
    std::str::from_utf8(bytes).map_err(|error| {
        let byte: u8 = bytes[error.valid_up_to()];
        RecordError::new(format!("this record is not UTF-8: it has the byte 0x{byte:02X}"), ENCODING_HELP)
    })
}

/// Returns a name or an id in the form in which it is compared. One that has lost a letter might be taken for another.
pub(super) fn name(text: &str) -> Result<Name, RecordError> {
    if text.is_ascii() {
        return Ok(text.into());
    }
    if text.contains(char::REPLACEMENT_CHARACTER) {
        let message: &str =
            "a name in this record has U+FFFD, which stands for a letter that was lost in decoding";
        return Err(RecordError::new(message, ENCODING_HELP));
    }
    Ok(normalise(text).into())
}

/// Returns the position of the value on the tape.
pub(super) fn read_json(tape: &mut Tape, bytes: &[u8]) -> Result<usize, RecordError> {
    tape.add(decode(bytes)?.trim_end()).map_err(|error| {
        let reason: String = error.to_string().replace(" at line 1 column ", " at column ");
        RecordError::new(
            format!("this is not JSON: {reason}"),
            "write one whole object on each line, as `jq -c` does",
        )
    })
}
