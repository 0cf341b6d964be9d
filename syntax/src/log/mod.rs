//! Recorded messages, read as they arrive: FIPA ACL's string form, JSON Lines, and JSON-RPC.

mod acl;
mod fields;
mod json;
mod record;
mod rpc;
mod window;

use std::io::{self, BufRead};

pub use fields::{Field, Fields};
pub use json::Json;
pub use record::{BadRecord, Message, Slots};
use record::{RecordError, read_json};
pub use rpc::{Rpc, RpcLog, directed_line, line_length};
use window::Window;

/// A log of ACL messages or flat JSON objects.
///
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
        let read: Result<Message, RecordError> = match first {
            b'(' => acl::read(&mut self.window, &self.fields),
            b'{' => {
                let length: usize = self.window.line_length();
                read_json(self.window.slice(0..length), |object| self.fields.message(object))
                    .inspect(|_| self.window.finish_line(length))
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
        if read.is_err() {
            self.skip_record(first);
        }
        Some(read.map(|message| Message { line, ..message }).map_err(|error| error.at(line)))
    }

    /// A broken ACL message has no end to trust, so it reaches to the next line that starts one.
    fn skip_record(&mut self, first: u8) {
        loop {
            let length = self.window.line_length();
            self.window.finish_line(length);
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
