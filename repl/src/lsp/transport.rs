//! JSON-RPC messages in the frames of the Language Server Protocol.

use std::io::{self, BufRead, Read, Write};

use anml_syntax::MAX_FILE_BYTES;
use serde_json::{Value, json};

const MAX_HEADER_BYTES: u64 = 4096;
/// JSON may need a few bytes for one of a text.
const MAX_BODY_BYTES: u64 = 2 * MAX_FILE_BYTES;

pub enum Message {
    Request {
        id: Value,
        method: String,
        params: Value,
    },
    Notification {
        method: String,
        params: Value,
    },
    /// The server asks nothing, so it has no use for one.
    Response,
    /// It cannot be understood. The id is `null` unless it has one.
    Damaged {
        id: Value,
        failure: Failure,
    },
}

pub struct Failure {
    pub code: ErrorCode,
    pub message: String,
}

#[derive(Clone, Copy)]
pub enum ErrorCode {
    ParseError = -32700,
    InvalidRequest = -32600,
    MethodNotFound = -32601,
    InvalidParams = -32602,
    ServerNotInitialized = -32002,
}

impl ErrorCode {
    pub fn with(self, message: impl ToString) -> Failure {
        Failure { code: self, message: message.to_string() }
    }
}

/// Returns `None` at the end of the input. After an error in a header, no one can tell where the next message starts.
pub fn receive(input: &mut impl BufRead) -> io::Result<Option<Message>> {
    let mut length: Option<u64> = None;
    let mut line = String::new();
    while length.is_none() || !line.trim().is_empty() {
        line.clear();
        if input.take(MAX_HEADER_BYTES).read_line(&mut line)? == 0 {
            return Ok(None);
        }
        match line.split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("Content-Length") => {
                let bytes: Option<u64> = value.trim().parse().ok().filter(|&bytes| bytes <= MAX_BODY_BYTES);
                length = Some(bytes.ok_or_else(|| bad_header(&line))?);
            }
            Some((name, _)) if name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') => {}
            None if line.trim().is_empty() => {}
            _ => return Err(bad_header(&line)),
        }
    }
    let mut body: Vec<u8> = Vec::new();
    input.take(length.unwrap_or_default()).read_to_end(&mut body)?;
    Ok(Some(match serde_json::from_slice(&body) {
        Ok(value) => classify(value),
        Err(error) => Message::Damaged { id: Value::Null, failure: ErrorCode::ParseError.with(error) },
    }))
}

fn bad_header(line: &str) -> io::Error {
    let start: String = line.trim().chars().take(60).collect();
    io::Error::new(
        io::ErrorKind::InvalidData,
        format!("`{start}` is no header of the Language Server Protocol"),
    )
}

fn classify(mut value: Value) -> Message {
    let mut field = |name: &str| value.get_mut(name).map(Value::take);
    let params: Value = field("params").unwrap_or_default();
    match (field("method"), field("id"), field("result").or(field("error"))) {
        (Some(Value::String(method)), None, _) => Message::Notification { method, params },
        (Some(Value::String(method)), Some(id @ (Value::Number(_) | Value::String(_))), _) => {
            Message::Request { id, method, params }
        }
        (None, Some(_), Some(_)) => Message::Response,
        (_, id, _) => Message::Damaged {
            id: id.filter(|id| id.is_number() || id.is_string()).unwrap_or_default(),
            failure: ErrorCode::InvalidRequest.with("this is no request, notification or response"),
        },
    }
}

pub fn respond(id: Value, answer: Result<Value, Failure>) -> io::Result<()> {
    send(&match answer {
        Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
        Err(Failure { code, message }) => {
            json!({"jsonrpc": "2.0", "id": id, "error": {"code": code as i32, "message": message}})
        }
    })
}

pub fn notify(method: &str, params: Value) -> io::Result<()> {
    send(&json!({"jsonrpc": "2.0", "method": method, "params": params}))
}

/// The lock keeps the messages of two threads apart.
fn send(message: &Value) -> io::Result<()> {
    let (text, mut out) = (message.to_string(), io::stdout().lock());
    write!(out, "Content-Length: {}\r\n\r\n{text}", text.len())?;
    out.flush()
}
