//! A log of ACL messages or flat JSON objects.

use std::io;

use super::acl;
use super::fields::Fields;
use super::json::Tape;
use super::record::{BadRecord, Message, RecordError, read_json};
use super::window::Window;

pub(super) struct FlatLog<'s> {
    window: Window<'s>,
    fields: Fields,
    tape: Tape,
}

impl<'s> FlatLog<'s> {
    pub(super) fn new(window: Window<'s>, fields: Fields) -> Self {
        Self { window, fields, tape: Tape::default() }
    }

    fn record(&mut self) -> Option<Result<Message, BadRecord>> {
        self.window.advance_over_blanks();
        let (line, first) = (self.window.line(), self.window.get(0)?);
        let read: Result<Message, RecordError> = match first {
            b'(' => acl::read(&mut self.window, &self.fields),
            b'{' => {
                let length: usize = self.window.line_length();
                self.tape.clear();
                read_json(&mut self.tape, self.window.slice(0..length))
                    .and_then(|at| self.fields.message(self.tape.value(at)))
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

impl Iterator for FlatLog<'_> {
    type Item = io::Result<Result<Message, BadRecord>>;

    fn next(&mut self) -> Option<Self::Item> {
        let record = self.record();
        self.window.take_failure().map(Err).or(record.map(Ok))
    }
}
