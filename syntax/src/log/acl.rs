//! FIPA ACL's string form (SC00070).

use std::ops::Range;

use memchr::memchr3;
use smallvec::{SmallVec, smallvec};

use super::fields::{Field, Fields};
use super::record::{Message, Name, Names, RecordError, Slots, decode, name};
use super::window::Window;
use crate::MAX_FILE_BYTES;

const AGENT: &str = "agent-identifier";
/// So many ways to end the strings of one message are tried.
const MAX_ATTEMPTS: usize = 16;

#[derive(Clone, PartialEq, Eq)]
enum Token {
    Open,
    Close,
    Word(Range<usize>),
    Quoted(Range<usize>),
    /// `#5"hello`
    Counted(Range<usize>),
}

/// A slot with the tokens of its value. Most have one.
struct Slot {
    name: Token,
    first: Token,
    rest: Vec<Token>,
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
    /// The places of the `\"`s that are taken to end their strings.
    cuts: &'w [usize],
    /// The places of the others that might.
    doubtful: Vec<usize>,
    /// Whether a string with a doubtful end is unclosed where a line starts a message.
    is_wary: bool,
    /// The bytes before this place have been found to be text, or belong to a counted string.
    decoded: usize,
}

/// Reads the message at the start of the window, and goes past it.
///
/// JADE escapes `"` and not `\`, so a string that ends in a backslash ends in `\"`. Such an end is tried where the
/// message cannot be read without it.
pub(super) fn read(window: &mut Window<'_>, fields: &Fields) -> Result<Message, RecordError> {
    let mut attempts: SmallVec<[Vec<usize>; 1]> = smallvec![Vec::new()];
    for attempt in 0..MAX_ATTEMPTS {
        let Some(cuts) = attempts.get(attempt).cloned() else { break };
        let mut reader = Reader { cuts: &cuts, is_wary: true, ..Reader::new(window, 1) };
        if let Ok(message) = reader.message(fields)
            && (cuts.is_empty() || reader.is_between_messages())
        {
            return Ok(reader.finish(message));
        }
        let later = reader.doubtful.into_iter().filter(|at| Some(at) > cuts.last());
        attempts.extend(later.take(MAX_ATTEMPTS).map(|cut| [&cuts[..], &[cut]].concat()));
    }
    let mut reader = Reader::new(window, 1);
    reader.message(fields).map(|message| reader.finish(message))
}

/// Tells whether `(`, a performative and a slot stand at `at`.
pub(super) fn starts_message(window: &mut Window<'_>, at: usize) -> bool {
    if window.get(at) != Some(b'(') {
        return false;
    }
    let mut reader = Reader::new(window, at + 1);
    reader.skip_blanks();
    let head = reader.word();
    reader.skip_blanks();
    !reader.is(&head, AGENT) && !reader.is(&head, "") && reader.window.get(reader.at) == Some(b':')
}

/// JADE's platform reports a message that it cannot deliver by a `failure` of its own. This finds whom it speaks for.
fn unreachable_receiver(content: &str) -> Option<&str> {
    let (_, identifier) = content.split_once("(MTS-error")?.1.split_once(":name")?;
    identifier.split([' ', ')', '"', '\n', '\r']).find(|word| !word.is_empty())
}

impl<'w, 's> Reader<'w, 's> {
    fn new(window: &'w mut Window<'s>, at: usize) -> Self {
        Self { window, at, cuts: &[], doubtful: Vec::new(), is_wary: false, decoded: 0 }
    }

    fn finish(self, message: Message) -> Message {
        self.window.advance(self.at);
        message
    }

    fn is_between_messages(&mut self) -> bool {
        let next: usize = self.window.find(self.at, |byte| !matches!(byte, b' ' | b'\t'));
        matches!(self.window.get(next), None | Some(b'\n' | b'\r')) || starts_message(self.window, next)
    }

    fn message(&mut self, fields: &Fields) -> Result<Message, RecordError> {
        let head: Token = self.token()?;
        if !matches!(head, Token::Word(_)) || self.is_slot(&head) {
            return refuse("this message has no performative", "start it as `(inform :sender …`");
        }
        let mut message = Message { performative: self.text(&head)?, ..Message::default() };
        let (mut senders, mut slots): (Names, Slots) = Default::default();
        let mut others: SmallVec<[Slot; 8]> = SmallVec::new();
        loop {
            let name: Token = self.token()?;
            match name {
                Token::Close => break,
                _ if self.is(&name, ":sender") => self.agents(&mut senders)?,
                _ if self.is(&name, ":receiver") => self.agents(&mut message.receivers)?,
                _ if self.is(&name, ":reply-to") => self.agents(&mut slots.reply_to)?,
                _ if self.is_slot(&name) => others.push(self.slot(name)?),
                _ => {
                    let found: String =
                        self.text(&name)?.chars().take(40).flat_map(char::escape_debug).collect();
                    let help =
                        "a slot has one value; put text in quotation marks, and write a `\"` in it as `\\\"`";
                    return refuse(
                        format!("this message has `{found}` where a slot such as `:content` belongs"),
                        help,
                    );
                }
            }
        }
        decode(self.window.slice(self.decoded..self.at))?;
        message.sender = match (senders.pop(), senders.is_empty(), message.receivers.is_empty()) {
            (None, ..) => refuse("this message has no sender", "add `:sender (agent-identifier :name …)`"),
            (_, false, _) => refuse("this message has several senders", "keep one"),
            (.., true) => {
                refuse("this message has no receiver", "add `:receiver (set (agent-identifier :name …))`")
            }
            (Some(sender), ..) => Ok(sender),
        }?;
        let text = |slot: &str| Ok(self.slot_text(&others, slot)?.unwrap_or_default());
        message.conversation = text("conversation-id")?;
        slots.protocol = text("protocol")?;
        if message.conversation.is_empty() {
            slots.reply_with = text("reply-with")?;
            slots.in_reply_to = text("in-reply-to")?;
        }
        if self.is(&head, "failure") && message.sender.to_lowercase().starts_with("ams@") {
            message.sender = unreachable_receiver(&text("content")?).map_or(message.sender, Name::from);
        }
        for field in (0..fields.argument_count()).map(Field::Argument) {
            let given = fields.paths_of(field).find_map(|slot| self.slot_text(&others, slot).transpose());
            message
                .arguments
                .push(given.transpose()?.or(fields.default_of(field)?).map(|value| smallvec![value]));
        }
        Ok(Message { slots: Some(slots), ..message })
    }

    fn slot(&mut self, name: Token) -> Result<Slot, RecordError> {
        let (mut first, mut rest): (Option<Token>, Vec<Token>) = (None, Vec::new());
        self.value(|_, token, _| {
            match first {
                None => first = Some(token.clone()),
                Some(_) => rest.push(token.clone()),
            }
            Ok(())
        })?;
        Ok(Slot { name, first: first.expect("a value has a token"), rest })
    }

    /// The colon may be left out of `wanted`.
    fn slot_text(&self, slots: &[Slot], wanted: &str) -> Result<Option<Name>, RecordError> {
        let wanted: &[u8] = wanted.trim_start_matches(':').as_bytes();
        let is_wanted = |slot: &&Slot| matches!(&slot.name, Token::Word(name) if self.window.slice(name.start + 1..name.end).eq_ignore_ascii_case(wanted));
        let Some(Slot { first, rest, .. }) = slots.iter().rfind(is_wanted) else { return Ok(None) };
        rest.iter().try_fold(self.text(first)?, |text, token| Ok(text + " " + &self.text(token)?)).map(Some)
    }

    /// Shows `visit` each token of one value, with its depth. A parenthesis counts as inside its pair.
    fn value(
        &mut self,
        mut visit: impl FnMut(&Self, &Token, usize) -> Result<(), RecordError>,
    ) -> Result<(), RecordError> {
        let mut depth: usize = 0;
        loop {
            let token = self.token()?;
            depth += usize::from(token == Token::Open);
            if depth == 0 && token == Token::Close {
                return refuse("a slot of this message has no value", "give it one, or leave it out");
            }
            visit(self, &token, depth)?;
            depth -= usize::from(token == Token::Close);
            if depth == 0 {
                return Ok(());
            }
        }
    }

    /// Reads the names of the outermost agent identifiers, and bare names as FIPA 97 had them.
    fn agents(&mut self, names: &mut Names) -> Result<(), RecordError> {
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
                _ => names.push(reader.text(token)?),
            }
            previous = token.clone();
            Ok(())
        })
    }

    #[inline]
    fn is(&self, token: &Token, word: &str) -> bool {
        matches!(token, Token::Word(range) if self.window.slice(range.clone()).eq_ignore_ascii_case(word.as_bytes()))
    }

    #[inline]
    fn is_slot(&self, token: &Token) -> bool {
        matches!(token, Token::Word(range) if self.window.slice(range.clone()).starts_with(b":"))
    }

    fn text(&self, token: &Token) -> Result<Name, RecordError> {
        let text = |range: &Range<usize>| name(decode(self.window.slice(range.clone()))?);
        match token {
            Token::Open => Ok("(".into()),
            Token::Close => Ok(")".into()),
            Token::Word(range) | Token::Counted(range) => text(range),
            Token::Quoted(range) => Ok(text(range)?.replace("\\\"", "\"").into()),
        }
    }

    #[inline]
    fn skip_blanks(&mut self) {
        loop {
            self.at = self.window.find(self.at, |byte| byte > b' ');
            let length @ 1.. = self.window.blank(self.at) else { return };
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

    #[inline]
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
        // Escaped marks mostly come in pairs, and the second of a pair is seldom the end.
        let (mut is_in_pair, mut may_have_ended): (bool, bool) = (false, false);
        loop {
            self.at = self.window.search(self.at + 1, |bytes| memchr3(b'"', b'\n', b'\r', bytes));
            match self.window.get(self.at) {
                None => return unclosed(),
                Some(b'"') if self.window.get(self.at - 1) != Some(b'\\') || self.cuts.contains(&self.at) => {
                    self.at += 1;
                    return Ok(Token::Quoted(start..self.at - 1));
                }
                Some(b'"') => {
                    is_in_pair = !is_in_pair;
                    let next: usize = self.window.find(self.at + 1, |byte| byte > b' ');
                    if matches!(self.window.get(next), Some(b':' | b')')) {
                        self.doubtful.push(self.at);
                        may_have_ended |= is_in_pair;
                    }
                }
                _ if self.is_wary && may_have_ended && starts_message(self.window, self.at + 1) => {
                    return unclosed();
                }
                _ => {}
            }
        }
    }

    fn counted(&mut self) -> Result<Token, RecordError> {
        let mark = self.window.find(self.at + 1, |byte| !byte.is_ascii_digit());
        if mark == self.at + 1 || self.window.get(mark) != Some(b'"') {
            return Ok(self.word());
        }
        decode(self.window.slice(self.decoded..mark))?;
        let length: Option<usize> = decode(self.window.slice(self.at + 1..mark))?.parse().ok();
        match length
            .filter(|&length| length as u64 <= MAX_FILE_BYTES && self.window.get(mark + length).is_some())
        {
            Some(length) => {
                self.at = mark + 1 + length;
                self.decoded = self.at;
                Ok(Token::Counted(mark + 1..self.at))
            }
            None => {
                refuse("a string of this message is shorter than its `#` says", "the number counts its bytes")
            }
        }
    }
}
