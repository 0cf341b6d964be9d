//! Recorded messages, in FIPA ACL's string form or as JSON Lines, read as they arrive.

mod acl;
mod json;
mod window;

use std::io::{self, BufRead};

pub use json::{Field, Fields};
use window::Window;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Message {
    /// Its record starts on this line, counted from 1.
    pub line: usize,
    /// This is empty if an ACL message names no conversation.
    pub conversation: String,
    pub sender: String,
    /// There is at least one receiver.
    pub receivers: Vec<String>,
    pub performative: String,
}

/// A record that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BadRecord {
    pub line: usize,
    pub message: String,
    pub help: String,
}

/// Why a record cannot be read, before its line is known.
struct RecordError {
    message: String,
    help: String,
}

impl RecordError {
    fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { message: message.into(), help: help.into() }
    }
}

/// It is not generic over its stream, so that the reading is compiled with this crate's optimisation.
pub struct Log<'s> {
    window: Window<'s>,
    fields: Fields,
}

impl<'s> Log<'s> {
    pub fn new(stream: impl BufRead + 's, fields: Fields) -> Self {
        Self { window: Window::new(Box::new(stream)), fields }
    }

    fn record(&mut self) -> Option<Result<Message, BadRecord>> {
        self.window.advance_over_blanks();
        let (line, first) = (self.window.line(), self.window.get(0)?);
        let read = match first {
            b'(' => acl::read(&mut self.window),
            b'{' => {
                let length = self.window.line_length();
                json::read(self.window.slice(0..length), &self.fields).map(|message| (message, length))
            }
            b'[' => Err(RecordError::new(
                "this is a JSON array",
                "write one object a line, as `jq -c '.[]'` does",
            )),
            _ => Err(RecordError::new(
                "this is no message",
                "a record is a FIPA ACL message in `( )`, or a JSON object on one line",
            )),
        };
        Some(match read {
            Ok((message, length)) => {
                self.window.advance(length);
                Ok(Message { line, ..message })
            }
            Err(RecordError { message, help }) => {
                self.skip_record(first);
                Err(BadRecord { line, message, help })
            }
        })
    }

    /// A broken ACL message has no end to trust, so it reaches to the next line that starts one.
    fn skip_record(&mut self, first: u8) {
        loop {
            let length = self.window.line_length();
            self.window.advance(length);
            if first != b'(' {
                return;
            }
            self.window.advance_over_blanks();
            if matches!(self.window.get(0), None | Some(b'{')) || acl::starts_message(&mut self.window, 0) {
                return;
            }
        }
    }
}

impl Iterator for Log<'_> {
    type Item = io::Result<Result<Message, BadRecord>>;

    fn next(&mut self) -> Option<Self::Item> {
        let record = self.record();
        self.window.take_failure().map(Err).or(record.map(Ok))
    }
}
