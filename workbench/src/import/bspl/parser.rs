//! The syntax of BSPL.

use anml_syntax::tree::Name;
use anml_syntax::{Diagnostic, FileId, Sources, Span};

use crate::import::cursor::{Cursor, Dialect};

const DIALECT: Dialect = Dialect { word_signs: "-@", line_comments: &["//", "#"] };
const ARROWS: [&str; 3] = ["->", "→", "↦"];
const PROTOCOL: &str = "Name { roles A, B  parameters out id key, out x  A -> B: m[out id, out x] }";
const MESSAGE: &str = "A -> B: name[in x, out y]";
const REFERENCE: &str = "Other(A, B, in x, out y)";

pub(super) struct Protocol {
    pub(super) name: Name,
    pub(super) roles: Vec<Name>,
    pub(super) public: Vec<Parameter>,
    pub(super) private: Vec<Parameter>,
    pub(super) items: Vec<Item>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Adornment {
    In,
    Out,
    Nil,
    /// `any`, `opt`, or none. Such a parameter asks nothing.
    Other,
}

#[derive(Clone)]
pub(super) struct Parameter {
    pub(super) name: Name,
    pub(super) adornment: Adornment,
    pub(super) is_key: bool,
}

pub(super) enum Item {
    Message(Message),
    Reference(Reference),
}

#[derive(Clone)]
pub(super) struct Message {
    pub(super) sender: Name,
    pub(super) receivers: Vec<Name>,
    pub(super) name: Name,
    pub(super) parameters: Vec<Parameter>,
    pub(super) span: Span,
}

pub(super) struct Reference {
    pub(super) protocol: Name,
    /// The roles, and then the public parameters.
    pub(super) arguments: Vec<Name>,
    pub(super) span: Span,
}

/// Returns at least one protocol.
pub(super) fn parse(sources: &Sources, file: FileId) -> Result<Vec<Protocol>, Diagnostic> {
    let mut cursor = Cursor::new(sources, file, DIALECT);
    let mut protocols: Vec<Protocol> = vec![protocol(&mut cursor)?];
    while !cursor.is_at_end() {
        protocols.push(protocol(&mut cursor)?);
    }
    Ok(protocols)
}

fn protocol(cursor: &mut Cursor<'_>) -> Result<Protocol, Diagnostic> {
    let mut ahead: Cursor<'_> = cursor.clone();
    if ahead.eat("protocol") && !ahead.sees("{") {
        *cursor = ahead;
    }
    let first: Name = cursor.word("the name of a protocol", PROTOCOL)?;
    let name: Name = with_further_words(cursor, first)?;
    cursor.expect("{", PROTOCOL)?;
    cursor.expect("roles", PROTOCOL)?;
    let roles: Vec<Name> = cursor.list(|cursor| cursor.word("a role", PROTOCOL))?;
    cursor.expect("parameters", PROTOCOL)?;
    let public: Vec<Parameter> = cursor.list(|cursor| parameter(cursor, PROTOCOL))?;
    let private: Vec<Parameter> =
        if cursor.eat("private") { cursor.list(|cursor| parameter(cursor, PROTOCOL))? } else { Vec::new() };
    let mut items: Vec<Item> = Vec::new();
    while !cursor.eat("}") {
        items.push(item(cursor)?);
    }
    Ok(Protocol { name, roles, public, private, items })
}

/// The name of a protocol may have spaces.
fn with_further_words(cursor: &mut Cursor<'_>, mut name: Name) -> Result<Name, Diagnostic> {
    while !cursor.peek().is_empty() && cursor.is_on_same_line() {
        let word: Name = cursor.word("a name", PROTOCOL)?;
        name = Name { text: format!("{} {}", name.text, word.text).into(), span: name.span.to(word.span) };
    }
    Ok(name)
}

fn parameter(cursor: &mut Cursor<'_>, form: &str) -> Result<Parameter, Diagnostic> {
    let adornment: Option<Adornment> = match cursor.peek() {
        "in" => Some(Adornment::In),
        "out" => Some(Adornment::Out),
        "nil" => Some(Adornment::Nil),
        "any" | "opt" => Some(Adornment::Other),
        _ => None,
    };
    if adornment.is_some() {
        cursor.skip();
    }
    let name: Name = cursor.word("a parameter", form)?;
    Ok(Parameter { name, adornment: adornment.unwrap_or(Adornment::Other), is_key: cursor.eat("key") })
}

fn item(cursor: &mut Cursor<'_>) -> Result<Item, Diagnostic> {
    let first: Name = cursor.word("a message, a reference or `}`", MESSAGE)?;
    if ARROWS.iter().any(|arrow| cursor.eat(arrow)) {
        return message(cursor, first).map(Item::Message);
    }
    let unexpected: Diagnostic = cursor.unexpected("`->`", MESSAGE);
    let protocol: Name = with_further_words(cursor, first)?;
    if !cursor.eat("(") {
        return Err(unexpected);
    }
    let arguments = |cursor: &mut Cursor<'_>| cursor.list(|cursor| Ok(parameter(cursor, REFERENCE)?.name));
    let mut all: Vec<Name> = arguments(cursor)?;
    if cursor.eat("|") {
        all.extend(arguments(cursor)?);
    }
    cursor.expect(")", REFERENCE)?;
    Ok(Item::Reference(Reference { span: cursor.since(protocol.span), protocol, arguments: all }))
}

fn message(cursor: &mut Cursor<'_>, sender: Name) -> Result<Message, Diagnostic> {
    let receivers: Vec<Name> = cursor.list(|cursor| cursor.word("a role", MESSAGE))?;
    cursor.eat(":");
    let name: Name = cursor.word("the name of a message", MESSAGE)?;
    let mut parameters: Vec<Parameter> = Vec::new();
    if cursor.eat("[") && !cursor.eat("]") {
        parameters = cursor.list(message_parameter)?;
        cursor.expect("]", MESSAGE)?;
    }
    Ok(Message { span: cursor.since(sender.span), sender, receivers, name, parameters })
}

fn message_parameter(cursor: &mut Cursor<'_>) -> Result<Parameter, Diagnostic> {
    match cursor.peek() {
        "in" | "out" | "nil" => parameter(cursor, MESSAGE),
        _ => Err(cursor.unexpected("`in`, `out` or `nil` before a message's parameter", MESSAGE)),
    }
}
