//! JSON as programs really write it, read into flat lists that can be reused and handed to another thread.

use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;

use compact_str::ToCompactString;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

/// What lies deeper is checked and passed over, so that nesting needs no stack.
const MAX_DEPTH: usize = 32;
const EXACT_BELOW: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// A part of a tape's text. The limit on records keeps that far below 4 GB.
#[derive(Clone, Copy, Debug, Default)]
struct Piece {
    start: u32,
    length: u32,
}

#[derive(Clone, Copy, Debug)]
enum Value {
    Null,
    Boolean(bool),
    Natural(u64),
    Negative(i64),
    Float(f64),
    Text(Piece),
    List,
    Object,
}

#[derive(Debug)]
struct Node {
    key: Piece,
    value: Value,
    /// The nodes of its parts follow it. This counts them and itself.
    size: u32,
}

/// Some values, one after another.
#[derive(Debug, Default)]
pub(super) struct Tape {
    nodes: Vec<Node>,
    /// All their keys and strings.
    text: String,
}

/// A value, or the lack of one, so that lookups can be chained.
#[derive(Clone, Copy, Debug, Default)]
pub struct Json<'a> {
    tape: Option<&'a Tape>,
    position: usize,
}

impl Piece {
    #[inline]
    fn range(self) -> Range<usize> {
        self.start as usize..(self.start + self.length) as usize
    }
}

impl Tape {
    pub(super) fn clear(&mut self) {
        self.nodes.clear();
        self.text.clear();
    }

    /// Reads one more value, and returns its position.
    pub(super) fn add(&mut self, text: &str) -> Result<usize, serde_json::Error> {
        self.parse(text).or_else(|error| self.parse(&standardise(text)).map_err(|_| error))
    }

    fn parse(&mut self, text: &str) -> Result<usize, serde_json::Error> {
        let (position, length): (usize, usize) = (self.nodes.len(), self.text.len());
        let mut parser = serde_json::Deserializer::from_str(text);
        let parsed = Builder { tape: self, key: Piece::default(), depth: 0 }.deserialize(&mut parser);
        parsed.and_then(|()| parser.end()).map(|()| position).inspect_err(|_| {
            self.nodes.truncate(position);
            self.text.truncate(length);
        })
    }

    #[inline]
    pub(super) fn value(&self, position: usize) -> Json<'_> {
        Json { tape: Some(self), position }
    }

    #[inline]
    fn keep(&mut self, text: &str) -> Piece {
        self.text.push_str(text);
        Piece { start: (self.text.len() - text.len()) as u32, length: text.len() as u32 }
    }
}

/// Rewrites what JSON lacks and logs have: Python's `NaN` and infinities, half of a surrogate pair from a string that
/// was cut short, and a non-breaking space from text that was pasted.
fn standardise(mut text: &str) -> String {
    const REWRITTEN: [(&str, &str); 4] =
        [("NaN", "null"), ("-Infinity", "null"), ("Infinity", "null"), ("\u{a0}", " ")];
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut standard = String::with_capacity(text.len());
    let mut is_in_string: bool = false;
    while let Some(first) = text.chars().next() {
        let mut length: usize = first.len_utf8();
        if is_in_string && first == '\\' {
            length = match (unit(text), text.get(6..).and_then(unit)) {
                (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => 12,
                // Its escape becomes text, so two different halves stay different.
                (Some(0xD800..=0xDFFF), _) => {
                    standard.push('\\');
                    6
                }
                _ => text.chars().take(2).map(char::len_utf8).sum(),
            };
        } else if first == '"' {
            is_in_string = !is_in_string;
        } else if let Some((old, new)) = REWRITTEN.iter().find(|it| !is_in_string && text.starts_with(it.0)) {
            standard.push_str(new);
            text = &text[old.len()..];
            continue;
        }
        standard.push_str(&text[..length]);
        text = &text[length..];
    }
    standard
}

impl<'a> Json<'a> {
    #[inline]
    fn value(self) -> Option<&'a Value> {
        self.tape.map(|tape| &tape.nodes[self.position].value)
    }

    /// Lists the positions of its members or items.
    #[inline]
    fn positions(self, tape: &'a Tape) -> impl Iterator<Item = usize> {
        let end: usize = self.position + tape.nodes[self.position].size as usize;
        let within = move |position: usize| (position < end).then_some(position);
        std::iter::successors(within(self.position + 1), move |&at| within(at + tape.nodes[at].size as usize))
    }

    /// Lists the members of an object with their keys, or the items of a list.
    #[inline]
    pub fn members(self) -> impl Iterator<Item = (&'a str, Self)> {
        self.tape.into_iter().flat_map(move |tape| {
            self.positions(tape).map(|at| (&tape.text[tape.nodes[at].key.range()], tape.value(at)))
        })
    }

    /// Of two members with one key, the later counts.
    #[inline]
    pub fn get(self, key: &str) -> Self {
        let Some(tape) = self.tape else { return self };
        let has_key = |&at: &usize| {
            let own: Piece = tape.nodes[at].key;
            own.length as usize == key.len() && tape.text.as_bytes()[own.range()] == *key.as_bytes()
        };
        self.positions(tape).filter(has_key).last().map_or(Self::default(), |at| tape.value(at))
    }

    /// Follows keys and positions that are joined by dots. A key may have dots of its own.
    pub fn follow(self, path: &str) -> Self {
        let child = |key: &str| match self.is_list() {
            true => key.parse().ok().and_then(|at| self.members().nth(at)).unwrap_or_default().1,
            false => self.get(key),
        };
        let deeper = path.match_indices('.').filter_map(|(dot, _)| {
            Some(child(&path[..dot])).filter(|it| it.is_given()).map(|it| it.follow(&path[dot + 1..]))
        });
        [child(path)].into_iter().chain(deeper).find(|found| found.is_given()).unwrap_or_default()
    }

    /// It is there, though it may be `null`.
    #[inline]
    pub fn is_present(self) -> bool {
        self.tape.is_some()
    }

    /// It is there, and is not `null`.
    #[inline]
    pub fn is_given(self) -> bool {
        !matches!(self.value(), None | Some(Value::Null))
    }

    #[inline]
    pub fn is_list(self) -> bool {
        matches!(self.value(), Some(Value::List))
    }

    #[inline]
    pub fn boolean(self) -> Option<bool> {
        if let Value::Boolean(value) = *self.value()? { Some(value) } else { None }
    }

    #[inline]
    pub fn text(self) -> Option<&'a str> {
        if let Value::Text(piece) = self.value()? { Some(&self.tape?.text[piece.range()]) } else { None }
    }

    pub fn number(self) -> Option<f64> {
        match *self.value()? {
            Value::Natural(number) => Some(number as f64),
            Value::Negative(number) => Some(number as f64),
            Value::Float(number) => Some(number),
            _ => None,
        }
    }

    /// `7.0` is one too.
    pub fn integer(self) -> Option<i128> {
        match *self.value()? {
            Value::Natural(number) => Some(number.into()),
            Value::Negative(number) => Some(number.into()),
            Value::Float(number) if number.fract() == 0.0 && !self.is_rounded() => Some(number as i128),
            _ => None,
        }
    }

    /// Tells whether it is so long a number that another might be read as the same.
    pub fn is_rounded(self) -> bool {
        matches!(self.value(), Some(Value::Float(number)) if number.abs() >= EXACT_BELOW)
    }

    /// Spells a string, a number or a truth value, without quotation marks.
    pub fn scalar(self) -> Option<Cow<'a, str>> {
        let spelt = || {
            (self.integer().map(|it| it.to_compact_string().into()))
                .or_else(|| self.number().map(|it| it.to_string()))
                .or_else(|| self.boolean().map(|it| it.to_string()))
        };
        self.text().map(Cow::Borrowed).or_else(|| spelt().map(Cow::Owned))
    }
}

/// The order of an object's members does not count.
impl Hash for Json<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.scalar().hash(hasher);
        let mut members: Vec<(&str, Self)> = self.members().collect();
        members.sort_by_key(|member| member.0);
        members.hash(hasher);
    }
}

/// Adds the nodes of one value.
struct Builder<'t> {
    tape: &'t mut Tape,
    key: Piece,
    depth: usize,
}

impl Builder<'_> {
    #[inline]
    fn leaf<E>(self, value: Value) -> Result<(), E> {
        self.tape.nodes.push(Node { key: self.key, value, size: 1 });
        Ok(())
    }

    /// `add_parts` gets the depth of the parts.
    #[inline]
    fn branch<E>(
        self,
        value: Value,
        add_parts: impl FnOnce(&mut Tape, usize) -> Result<(), E>,
    ) -> Result<(), E> {
        let first: usize = self.tape.nodes.len();
        self.tape.nodes.push(Node { key: self.key, value, size: 1 });
        add_parts(self.tape, self.depth + 1)?;
        self.tape.nodes[first].size = (self.tape.nodes.len() - first) as u32;
        Ok(())
    }
}

impl<'a> DeserializeSeed<'a> for Builder<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, parser: D) -> Result<(), D::Error> {
        if self.depth < MAX_DEPTH {
            return parser.deserialize_any(self);
        }
        parser.deserialize_ignored_any(IgnoredAny)?;
        self.leaf(Value::Object)
    }
}

impl<'a> Visitor<'a> for Builder<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.leaf(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.leaf(Value::Boolean(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.leaf(Value::Negative(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        self.leaf(Value::Natural(value))
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.leaf(Value::Float(value))
    }

    fn visit_str<E>(self, value: &str) -> Result<(), E> {
        let piece: Piece = self.tape.keep(value);
        self.leaf(Value::Text(piece))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut items: A) -> Result<(), A::Error> {
        self.branch(Value::List, |tape, depth| {
            while items.next_element_seed(Builder { tape, key: Piece::default(), depth })?.is_some() {}
            Ok(())
        })
    }

    fn visit_map<A: MapAccess<'a>>(self, mut members: A) -> Result<(), A::Error> {
        self.branch(Value::Object, |tape, depth| {
            while let Some(Key(key)) = members.next_key()? {
                members.next_value_seed(Builder { key: tape.keep(&key), tape, depth })?;
            }
            Ok(())
        })
    }
}

#[derive(serde::Deserialize)]
#[serde(transparent)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);
