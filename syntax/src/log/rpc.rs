//! JSON-RPC as it is recorded: lines, batches, lines that say their direction, and server-sent events.

use std::io;
use std::ops::DerefMut;

use super::json::{Json, Tape};
use super::record::{BadRecord, Name, RecordError, decode, name, read_json};
use super::window::Window;
use crate::MAX_FILE_BYTES;

const FORMS: &str = "a record is a JSON-RPC message or batch on one line, an object with `from`, `to` and `message`, \
                     or a server-sent event";

/// One message.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rpc<'a> {
    /// Its record starts on this line, counted from 1.
    pub line: usize,
    /// Who sent it to whom, if its line says so.
    pub ends: Option<[&'a str; 2]>,
    /// What tells its session from the others of the log. It may be empty.
    pub session: &'a str,
    /// What passed between `ends` is no JSON-RPC, and has none of the parts below.
    pub is_noise: bool,
    pub id: Json<'a>,
    pub method: Option<&'a str>,
    pub params: Json<'a>,
    pub result: Json<'a>,
    pub error: Json<'a>,
}

pub type RpcVisitor<'v> = &'v mut dyn FnMut(Result<&Rpc<'_>, BadRecord>);

/// Writes a line that says its direction. What is not JSON is kept as `text`.
pub fn directed_line(session: &str, [from, to]: [&str; 2], sent: &[u8]) -> String {
    let quoted = |text: &str| serde_json::Value::from(text).to_string();
    let message: Option<&str> = decode(sent).ok().map(str::trim).filter(|it| Tape::default().add(it).is_ok());
    let body: String = match message {
        // In JSON it can only be white space, and in a log it would end the line.
        Some(message) => format!("\"message\":{}", message.replace('\r', " ")),
        None => {
            let text: String = decode(sent).map_or_else(|_| sent.escape_ascii().to_string(), str::to_owned);
            format!("\"text\":{}", quoted(text.trim_end()))
        }
    };
    format!("{{\"from\":{},\"to\":{},\"session\":{},{body}}}\n", quoted(from), quoted(to), quoted(session))
}

/// The lines of a server-sent event that has not ended.
#[derive(Default)]
struct Event {
    data: Vec<u8>,
    first_line: usize,
    /// It has a comment or one of the standard's fields.
    is_genuine: bool,
    /// An earlier one was, so any `name: value` is a field.
    follows_event: bool,
    /// By its type, its data need not be a message.
    is_aside: bool,
    /// The lines that are fields only if the event is genuine.
    doubtful: Vec<usize>,
}

/// JSON texts that should hold messages.
#[derive(Debug, Default)]
pub struct RpcRecords {
    tape: Tape,
    records: Vec<Result<Record, BadRecord>>,
}

#[derive(Debug)]
struct Record {
    line: usize,
    position: usize,
}

impl RpcRecords {
    pub(super) fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    pub(super) fn clear(&mut self) {
        self.tape.clear();
        self.records.clear();
    }

    /// Fails only if the bytes are not JSON.
    fn add(&mut self, bytes: &[u8], line: usize) -> Result<(), RecordError> {
        read_json(&mut self.tape, bytes).map(|position| self.records.push(Ok(Record { line, position })))
    }

    fn add_or_refuse(&mut self, bytes: &[u8], line: usize) {
        self.add(bytes, line).unwrap_or_else(|error| self.records.push(Err(error.at(line))));
    }

    pub fn for_each(&self, visit: RpcVisitor<'_>) {
        for record in &self.records {
            match *record {
                Ok(Record { line, position }) => {
                    unpack(self.tape.value(position), &Rpc { line, ..Rpc::default() }, visit)
                }
                Err(ref bad) => visit(Err(bad.clone())),
            }
        }
    }
}

pub(super) struct RpcLog<'s> {
    window: Window<'s>,
    event: Event,
}

impl<'s> RpcLog<'s> {
    pub(super) fn new(window: Window<'s>) -> Self {
        Self { window, event: Event::default() }
    }

    /// Reads a line, and then asks for the records to add to. Returns `false` at the end.
    pub(super) fn read_line<R: DerefMut<Target = RpcRecords>>(
        &mut self,
        records: impl FnOnce() -> R,
    ) -> io::Result<bool> {
        let has_line: bool = self.window.start_line();
        let (line, length): (usize, usize) = (self.window.line(), self.window.line_length());
        self.window.take_failure().map_or(Ok(()), Err)?;
        let (bytes, records): (&[u8], &mut RpcRecords) = (self.window.slice(0..length), &mut records());
        if matches!(bytes.first(), None | Some(b'{' | b'[')) {
            self.event.end(records);
            if !bytes.is_empty() {
                records.add_or_refuse(bytes, line);
            }
        } else {
            self.event.add(bytes, line, records);
        }
        self.window.finish_line(length);
        Ok(has_line)
    }
}

impl Event {
    fn skips(&self, data: &[u8]) -> bool {
        self.is_aside && memchr::memmem::find(data, b"\"jsonrpc\"").is_none()
    }

    fn add(&mut self, bytes: &[u8], line: usize, records: &mut RpcRecords) {
        let colon: usize = bytes.iter().position(|&byte| byte == b':').unwrap_or(bytes.len());
        let value: &[u8] = bytes.get(colon + 1..).unwrap_or_default().trim_ascii();
        match bytes[..colon].trim_ascii_end() {
            b"data" if self.data.is_empty() => {
                // Data that is whole is read at once, since a filter may have dropped the blank lines.
                if !value.is_empty() && !self.skips(value) && records.add(value, line).is_err() {
                    self.first_line = line;
                    self.data.extend(value);
                }
            }
            b"data" if self.data.len() as u64 > MAX_FILE_BYTES => {}
            b"data" => self.data.extend(b"\n".iter().chain(value)),
            b"event" => self.is_aside = matches!(value, b"endpoint" | b"ping"),
            b"" | b"id" | b"retry" => {}
            field if field.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(byte)) => {
                return self.doubtful.extend((!self.follows_event || value.is_empty()).then_some(line));
            }
            _ => return records.records.push(Err(no_message().at(line))),
        }
        self.is_genuine = true;
    }

    fn end(&mut self, records: &mut RpcRecords) {
        let has_message: bool = !self.data.is_empty() && !self.skips(&self.data);
        let Self { data, first_line, is_genuine, doubtful, follows_event, .. } = std::mem::take(self);
        self.follows_event = is_genuine || follows_event;
        records
            .records
            .extend(doubtful.into_iter().filter(|_| !is_genuine).map(|line| Err(no_message().at(line))));
        if has_message {
            records.add_or_refuse(&data, first_line);
        }
    }
}

fn no_message() -> RecordError {
    RecordError::new("this is no JSON-RPC message", FORMS)
}

/// `outer` has what the enclosing record says.
fn unpack(record: Json<'_>, outer: &Rpc<'_>, visit: RpcVisitor<'_>) {
    if record.is_list() && record.members().next().is_some() {
        return record.members().for_each(|(_, message)| unpack(message, outer, visit));
    }
    let mut rpc: Rpc<'_> = *outer;
    let mut has_version: bool = false;
    for (key, value) in record.members() {
        match key {
            "id" => rpc.id = value,
            "method" => rpc.method = value.text(),
            "params" => rpc.params = value,
            "result" => rpc.result = value,
            "error" => rpc.error = value,
            "jsonrpc" => has_version = true,
            _ => {}
        }
    }
    let is_message: bool = has_version
        || rpc.method.is_some()
        || rpc.result.is_present()
        || rpc.error.is_given() && rpc.id.is_present();
    let body = || Some(record.get("message")).filter(|it| it.is_present() || record.get("text").is_present());
    match (record.get("from").scalar().zip(record.get("to").scalar()), outer.ends) {
        (Some((from, to)), None) if let Some(message) = body() => {
            let session = record.get("session").scalar().unwrap_or_default();
            let [from, to]: [Name; 2] = match [from, to].map(|end| name(end.trim())) {
                [Ok(from), Ok(to)] => [from, to],
                [Err(error), _] | [_, Err(error)] => return visit(Err(error.at(outer.line))),
            };
            let outer = Rpc { ends: Some([&from, &to]), session: &session, ..*outer };
            // Some loggers write the message as a string.
            let mut tape = Tape::default();
            let unquoted: Option<usize> = message.text().and_then(|text| tape.add(text).ok());
            unpack(unquoted.map_or(message, |at| tape.value(at)), &outer, visit);
        }
        _ if is_message && rpc.id.is_rounded() => visit(Err(RecordError::rounded("id").at(rpc.line))),
        _ if is_message => visit(Ok(&rpc)),
        (_, Some(_)) => visit(Ok(&Rpc { is_noise: true, ..*outer })),
        (_, None) => visit(Err(no_message().at(rpc.line))),
    }
}

/// Measures the first line of a stdio stream, with its line feed if it has one.
pub fn line_length(bytes: &[u8]) -> usize {
    memchr::memchr(b'\n', bytes).map_or(bytes.len(), |end| end + 1)
}
