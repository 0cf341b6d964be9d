//! FIPA ACL's string form (SC00070).

use std::ops::Range;

use super::window::Window;
use super::{Message, RecordError};
use crate::{MAX_FILE_BYTES, normalise};

const AGENT: &str = "agent-identifier";

#[derive(Clone, PartialEq, Eq)]
enum Token {
    Open,
    Close,
    Word(Range<usize>),
    Quoted(Range<usize>),
    /// `#5"hello`
    Counted(Range<usize>),
}

fn refuse<T>(message: impl Into<String>, help: &str) -> Result<T, RecordError> {
    Err(RecordError::new(message, help))
}

fn unclosed<T>() -> Result<T, RecordError> {
    refuse("this message is never closed", "check its parentheses and quotation marks")
}

struct Reader<'w, 's> {
    window: &'w mut Window<'s>,
    at: usize,
}

/// Reads the message at the start of the window, and returns it with its length.
pub(super) fn read(window: &mut Window<'_>) -> Result<(Message, usize), RecordError> {
    let mut reader = Reader { window, at: 1 };
    let message = reader.message()?;
    Ok((message, reader.at))
}

/// Tells whether `(`, a performative and a slot stand at `at`.
pub(super) fn starts_message(window: &mut Window<'_>, at: usize) -> bool {
    if window.get(at) != Some(b'(') {
        return false;
    }
    let mut reader = Reader { window, at: at + 1 };
    reader.skip_blanks();
    let head = reader.word();
    reader.skip_blanks();
    !reader.is(&head, AGENT) && !reader.is(&head, "") && reader.window.get(reader.at) == Some(b':')
}

impl Reader<'_, '_> {
    fn message(&mut self) -> Result<Message, RecordError> {
        let head = self.token()?;
        if !matches!(head, Token::Word(_)) || self.is_slot(&head) {
            return refuse("this message has no performative", "start it as `(inform :sender …`");
        }
        let mut message = Message { performative: self.text(&head), ..Message::default() };
        let mut senders: Vec<String> = Vec::new();
        loop {
            let slot = self.token()?;
            match slot {
                Token::Close => break,
                _ if self.is(&slot, ":sender") => senders.extend(self.agents()?),
                _ if self.is(&slot, ":receiver") => message.receivers.extend(self.agents()?),
                _ if self.is(&slot, ":conversation-id") => message.conversation = self.value_text()?,
                _ if self.is_slot(&slot) => self.value(|_, _, _| {})?,
                _ => {
                    let found: String =
                        self.text(&slot).chars().take(40).flat_map(char::escape_debug).collect();
                    let help =
                        "a slot has one value; put text in quotation marks, and write a `\"` in it as `\\\"`";
                    return refuse(
                        format!("this message has `{found}` where a slot such as `:content` belongs"),
                        help,
                    );
                }
            }
        }
        match (senders.pop(), senders.is_empty(), message.receivers.is_empty()) {
            (None, ..) => refuse("this message has no sender", "add `:sender (agent-identifier :name …)`"),
            (_, false, _) => refuse("this message has several senders", "keep one"),
            (.., true) => {
                refuse("this message has no receiver", "add `:receiver (set (agent-identifier :name …))`")
            }
            (Some(sender), ..) => Ok(Message { sender, ..message }),
        }
    }

    /// Shows `visit` each token of one value, with its depth. A parenthesis counts as inside its pair.
    fn value(&mut self, mut visit: impl FnMut(&Self, &Token, usize)) -> Result<(), RecordError> {
        let mut depth: usize = 0;
        loop {
            let token = self.token()?;
            depth += usize::from(token == Token::Open);
            if depth == 0 && (token == Token::Close || self.is_slot(&token)) {
                return refuse("a slot of this message has no value", "give it one, or leave it out");
            }
            visit(self, &token, depth);
            depth -= usize::from(token == Token::Close);
            if depth == 0 {
                return Ok(());
            }
        }
    }

    fn value_text(&mut self) -> Result<String, RecordError> {
        let mut parts: Vec<String> = Vec::new();
        self.value(|reader, token, _| parts.push(reader.text(token)))?;
        Ok(if let [only] = &mut parts[..] { std::mem::take(only) } else { parts.join(" ") })
    }

    /// Reads the names of the outermost agent identifiers, and bare names as FIPA 97 had them.
    fn agents(&mut self) -> Result<Vec<String>, RecordError> {
        let mut names: Vec<String> = Vec::new();
        let mut identifier: Option<usize> = None;
        let mut previous = Token::Close;
        self.value(|reader, token, depth| {
            let is_head = previous == Token::Open;
            match (token, identifier) {
                (Token::Close, _) => identifier = identifier.filter(|&opened| opened < depth),
                (Token::Open, _) => {}
                (_, None) if is_head && reader.is(token, AGENT) => identifier = Some(depth),
                (_, None) if is_head && (reader.is(token, "set") || reader.is(token, "sequence")) => {}
                (_, Some(opened)) if opened != depth || !reader.is(&previous, ":name") => {}
                _ => names.push(reader.text(token)),
            }
            previous = token.clone();
        })?;
        Ok(names)
    }

    fn is(&self, token: &Token, word: &str) -> bool {
        matches!(token, Token::Word(range) if self.window.slice(range.clone()).eq_ignore_ascii_case(word.as_bytes()))
    }

    fn is_slot(&self, token: &Token) -> bool {
        matches!(token, Token::Word(range) if self.window.slice(range.clone()).starts_with(b":"))
    }

    fn text(&self, token: &Token) -> String {
        let text =
            |range: &Range<usize>| normalise(&String::from_utf8_lossy(self.window.slice(range.clone())));
        match token {
            Token::Open => "(".to_owned(),
            Token::Close => ")".to_owned(),
            Token::Word(range) | Token::Counted(range) => text(range),
            Token::Quoted(range) => text(range).replace("\\\"", "\""),
        }
    }

    fn skip_blanks(&mut self) {
        while let length @ 1.. = self.window.blank(self.at) {
            self.at += length;
        }
    }

    fn token(&mut self) -> Result<Token, RecordError> {
        self.skip_blanks();
        let start = self.at;
        let starts_line = matches!(self.window.get(start - 1), Some(b'\n' | b'\r'));
        match self.window.get(start) {
            None => unclosed(),
            Some(b'(') if starts_line && starts_message(self.window, start) => unclosed(),
            Some(mark @ (b'(' | b')')) => {
                self.at += 1;
                Ok(if mark == b'(' { Token::Open } else { Token::Close })
            }
            Some(b'"') => self.quoted(),
            Some(b'#') => self.counted(),
            Some(_) => Ok(self.word()),
        }
    }

    fn word(&mut self) -> Token {
        let start = self.at;
        loop {
            self.at = self.window.find(self.at, |byte| matches!(byte, 0..=b' ' | b'(' | b')' | 0xC2));
            if self.window.get(self.at) != Some(0xC2) || self.window.blank(self.at) > 0 {
                return Token::Word(start..self.at);
            }
            self.at += 1;
        }
    }

    /// The only escape is `\"`.
    fn quoted(&mut self) -> Result<Token, RecordError> {
        let start = self.at + 1;
        loop {
            self.at = self.window.find(self.at + 1, |byte| byte == b'"');
            if self.window.get(self.at).is_none() {
                return unclosed();
            }
            if self.window.get(self.at - 1) != Some(b'\\') {
                self.at += 1;
                return Ok(Token::Quoted(start..self.at - 1));
            }
        }
    }

    fn counted(&mut self) -> Result<Token, RecordError> {
        let mark = self.window.find(self.at + 1, |byte| !byte.is_ascii_digit());
        if mark == self.at + 1 || self.window.get(mark) != Some(b'"') {
            return Ok(self.word());
        }
        let length: Option<usize> =
            String::from_utf8_lossy(self.window.slice(self.at + 1..mark)).parse().ok();
        match length
            .filter(|&length| length as u64 <= MAX_FILE_BYTES && self.window.get(mark + length).is_some())
        {
            Some(length) => {
                self.at = mark + 1 + length;
                Ok(Token::Counted(mark + 1..self.at))
            }
            None => {
                refuse("a string of this message is shorter than its `#` says", "the number counts its bytes")
            }
        }
    }
}
