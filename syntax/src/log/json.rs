//! One JSON text, as programs really write it, read without copying its strings.

use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

/// What lies deeper is checked and passed over, so that nesting needs no stack.
const MAX_DEPTH: usize = 32;
const EXACT_BELOW: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

#[derive(Debug)]
enum Value<'a> {
    Null,
    Boolean(bool),
    Integer(i128),
    Float(f64),
    Text(Cow<'a, str>),
    List,
    Object,
}

#[derive(Debug)]
struct Node<'a> {
    key: Cow<'a, str>,
    value: Value<'a>,
    /// The nodes of its parts follow it. This counts them and itself.
    size: usize,
}

/// A value, or the lack of one, so that lookups can be chained.
#[derive(Clone, Copy, Debug, Default)]
pub struct Json<'a>(&'a [Node<'a>]);

/// Shows `visit` the value of a text.
pub(super) fn read<T>(text: &str, visit: impl FnOnce(Json<'_>) -> T) -> Result<T, serde_json::Error> {
    let error: serde_json::Error = match nodes(text) {
        Ok(nodes) => return Ok(visit(Json(&nodes))),
        Err(error) => error,
    };
    let standard: String = standardise(text);
    let nodes: Vec<Node<'_>> = nodes(&standard).map_err(|_| error)?;
    Ok(visit(Json(&nodes)))
}

fn nodes(text: &str) -> Result<Vec<Node<'_>>, serde_json::Error> {
    let mut nodes: Vec<Node<'_>> = Vec::with_capacity((text.len() / 12).clamp(8, 1024));
    let mut parser = serde_json::Deserializer::from_str(text);
    Builder { nodes: &mut nodes, key: Cow::Borrowed(""), depth: 0 }.deserialize(&mut parser)?;
    parser.end().map(|()| nodes)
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
    fn value(self) -> Option<&'a Value<'a>> {
        self.0.first().map(|node| &node.value)
    }

    /// Lists the members of an object with their keys, or the items of a list.
    pub fn members(self) -> impl Iterator<Item = (&'a str, Self)> {
        let mut rest: &[Node<'_>] = self.0.get(1..).unwrap_or_default();
        std::iter::from_fn(move || {
            let (member, later) = rest.split_at(rest.first()?.size);
            rest = later;
            Some((&*member[0].key, Self(member)))
        })
    }

    /// Of two members with one key, the later counts.
    pub fn get(self, key: &str) -> Self {
        self.members().filter(|member| member.0 == key).last().map_or(Self::default(), |member| member.1)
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
    pub fn is_present(self) -> bool {
        !self.0.is_empty()
    }

    /// It is there, and is not `null`.
    pub fn is_given(self) -> bool {
        !matches!(self.value(), None | Some(Value::Null))
    }

    pub fn is_list(self) -> bool {
        matches!(self.value(), Some(Value::List))
    }

    pub fn boolean(self) -> Option<bool> {
        if let Value::Boolean(value) = *self.value()? { Some(value) } else { None }
    }

    pub fn text(self) -> Option<&'a str> {
        if let Value::Text(text) = self.value()? { Some(text) } else { None }
    }

    pub fn number(self) -> Option<f64> {
        match *self.value()? {
            Value::Integer(number) => Some(number as f64),
            Value::Float(number) => Some(number),
            _ => None,
        }
    }

    /// `7.0` is one too.
    pub fn integer(self) -> Option<i128> {
        match *self.value()? {
            Value::Integer(number) => Some(number),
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
            (self.integer().map(|it| it.to_string()))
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
struct Builder<'n, 'a> {
    nodes: &'n mut Vec<Node<'a>>,
    key: Cow<'a, str>,
    depth: usize,
}

impl<'a> Builder<'_, 'a> {
    fn leaf<E>(self, value: Value<'a>) -> Result<(), E> {
        self.nodes.push(Node { key: self.key, value, size: 1 });
        Ok(())
    }
}

impl<'a> DeserializeSeed<'a> for Builder<'_, 'a> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, parser: D) -> Result<(), D::Error> {
        if self.depth < MAX_DEPTH {
            return parser.deserialize_any(self);
        }
        parser.deserialize_ignored_any(IgnoredAny)?;
        self.leaf(Value::Object)
    }
}

impl<'a> Visitor<'a> for Builder<'_, 'a> {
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
        self.leaf(Value::Integer(value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        self.leaf(Value::Integer(value.into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.leaf(Value::Float(value))
    }

    fn visit_borrowed_str<E>(self, value: &'a str) -> Result<(), E> {
        self.leaf(Value::Text(value.into()))
    }

    fn visit_str<E>(self, value: &str) -> Result<(), E> {
        self.leaf(Value::Text(value.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut items: A) -> Result<(), A::Error> {
        let Self { nodes, key, depth } = self;
        let first: usize = nodes.len();
        nodes.push(Node { key, value: Value::List, size: 0 });
        while items.next_element_seed(Builder { nodes, key: Cow::Borrowed(""), depth: depth + 1 })?.is_some()
        {
        }
        nodes[first].size = nodes.len() - first;
        Ok(())
    }

    fn visit_map<A: MapAccess<'a>>(self, mut members: A) -> Result<(), A::Error> {
        let Self { nodes, key, depth } = self;
        let first: usize = nodes.len();
        nodes.push(Node { key, value: Value::Object, size: 0 });
        while let Some(Key(key)) = members.next_key()? {
            members.next_value_seed(Builder { nodes, key, depth: depth + 1 })?;
        }
        nodes[first].size = nodes.len() - first;
        Ok(())
    }
}

#[derive(serde::Deserialize)]
#[serde(transparent)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);
