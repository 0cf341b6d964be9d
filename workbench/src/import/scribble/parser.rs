//! The syntax of Scribble.

use anml_syntax::tree::Name;
use anml_syntax::{Diagnostic, FileId, Sources, Span};

use crate::import::cursor::{Cursor, Dialect};
use crate::import::limits::require_depth;

const DIALECT: Dialect = Dialect { word_signs: "", line_comments: &["//"] };
const MODULE: &str = "module a.b.Name;";
const IMPORT: &str = "import a.b.Name as Alias;";
const TYPE: &str = "type <java> \"java.lang.Integer\" from \"rt.jar\" as Int;";
const PROTOCOL: &str = "global protocol Name(role A, role B) { … }";
const MESSAGE: &str = "label(Type) from A to B;";
const CHOICE: &str = "choice at A { … } or { … }";
const RECURSION: &str = "rec X { … continue X; }";
const DO: &str = "do Other(A, B);";

const CONNECTIONS: &str = "anml's channels are always open; leave it out, or make it a message";

pub(super) struct Module {
    pub(super) file: FileId,
    /// With its package. It is empty if the file declares none.
    pub(super) name: Box<str>,
    pub(super) imports: Vec<Import>,
    pub(super) protocols: Vec<Protocol>,
}

pub(super) struct Import {
    pub(super) module: Name,
    pub(super) alias: Option<Name>,
}

pub(super) struct Protocol {
    pub(super) name: Name,
    pub(super) is_auxiliary: bool,
    /// They stand for messages or types.
    pub(super) parameters: Vec<Name>,
    pub(super) roles: Vec<Name>,
    pub(super) body: Vec<Statement>,
}

pub(super) enum Statement {
    Message(Message),
    Choice {
        at: Name,
        options: Vec<Vec<Statement>>,
        span: Span,
    },
    Recursion {
        label: Name,
        body: Vec<Statement>,
    },
    Continue(Name),
    Do(Call),
    /// It is an error only in a protocol that is imported.
    Untranslatable(Diagnostic),
}

/// A receiver tells messages apart by their labels, so the payload is left to the comment.
pub(super) struct Message {
    pub(super) label: Box<str>,
    /// It has no parentheses, so it may be a parameter.
    pub(super) is_signature: bool,
    pub(super) sender: Name,
    pub(super) receivers: Vec<Name>,
    pub(super) span: Span,
}

pub(super) struct Call {
    pub(super) protocol: Name,
    pub(super) arguments: Vec<Argument>,
    pub(super) roles: Vec<RoleArgument>,
    pub(super) span: Span,
}

pub(super) struct Argument {
    pub(super) label: Box<str>,
    pub(super) is_signature: bool,
}

/// `A`, or `A as C`.
pub(super) struct RoleArgument {
    pub(super) role: Name,
    pub(super) parameter: Option<Name>,
}

pub(super) fn parse(sources: &Sources, file: FileId) -> Result<Module, Diagnostic> {
    let cursor: &mut Cursor<'_> = &mut Cursor::new(sources, file, DIALECT);
    let mut module = Module { file, name: "".into(), imports: Vec::new(), protocols: Vec::new() };
    if cursor.eat("module") {
        module.name = qualified(cursor, MODULE)?.text;
        cursor.expect(";", MODULE)?;
    }
    while !cursor.is_at_end() {
        match cursor.peek() {
            "import" => module.imports.push(import(cursor)?),
            "type" | "data" | "sig" => skip_type(cursor)?,
            _ => module.protocols.push(protocol(cursor)?),
        }
    }
    Ok(module)
}

fn qualified(cursor: &mut Cursor<'_>, form: &str) -> Result<Name, Diagnostic> {
    let mut name: Name = cursor.word("a name", form)?;
    while cursor.eat(".") {
        let part: Name = cursor.word("a name", form)?;
        name = Name { text: format!("{}.{}", name.text, part.text).into(), span: name.span.to(part.span) };
    }
    Ok(name)
}

fn import(cursor: &mut Cursor<'_>) -> Result<Import, Diagnostic> {
    cursor.skip();
    let module: Name = qualified(cursor, IMPORT)?;
    let alias: Option<Name> = cursor.eat("as").then(|| cursor.word("a name", IMPORT)).transpose()?;
    cursor.expect(";", IMPORT).map(|()| Import { module, alias })
}

/// A type only says how a payload is represented in some programming language.
fn skip_type(cursor: &mut Cursor<'_>) -> Result<(), Diagnostic> {
    cursor.skip();
    cursor.expect("<", TYPE)?;
    cursor.word("a language", TYPE)?;
    cursor.expect(">", TYPE)?;
    cursor.skip_quoted(TYPE)?;
    cursor.expect("from", TYPE)?;
    cursor.skip_quoted(TYPE)?;
    cursor.expect("as", TYPE)?;
    cursor.word("a name", TYPE)?;
    cursor.expect(";", TYPE)
}

fn untranslatable(span: Span, construct: &str, help: &str) -> Diagnostic {
    Diagnostic::new(span, format!("Scribble's `{construct}` cannot be translated"), help)
}

fn protocol(cursor: &mut Cursor<'_>) -> Result<Protocol, Diagnostic> {
    let is_auxiliary: bool = cursor.eat("aux");
    let explicit: Option<Span> = Some(cursor.place()).filter(|_| cursor.eat("explicit"));
    if cursor.sees("local") {
        return Err(untranslatable(
            cursor.place(),
            "local protocol",
            "import the global protocol that it is a projection of",
        ));
    }
    cursor.expect("global", PROTOCOL)?;
    cursor.expect("protocol", PROTOCOL)?;
    let name: Name = cursor.word("the name of a protocol", PROTOCOL)?;
    let parameters: Vec<Name> = in_angles(cursor, PROTOCOL, |cursor| {
        if !["sig", "type", "data"].iter().any(|kind| cursor.eat(kind)) {
            return Err(cursor.unexpected("`sig` or `type`", "Name<sig M, type T>(role A, role B)"));
        }
        cursor.word("a name", PROTOCOL)
    })?;
    cursor.expect("(", PROTOCOL)?;
    let roles: Vec<Name> = cursor
        .list(|cursor| cursor.expect("role", PROTOCOL).and_then(|()| cursor.word("a role", PROTOCOL)))?;
    cursor.expect(")", PROTOCOL)?;
    let mut body: Vec<Statement> = block(cursor, PROTOCOL, 0)?;
    body.extend(explicit.map(|span| {
        Statement::Untranslatable(untranslatable(
            span,
            "explicit",
            "anml's channels are always open; leave the word out",
        ))
    }));
    Ok(Protocol { name, is_auxiliary, parameters, roles, body })
}

fn in_angles<T>(
    cursor: &mut Cursor<'_>,
    form: &str,
    item: impl FnMut(&mut Cursor<'_>) -> Result<T, Diagnostic>,
) -> Result<Vec<T>, Diagnostic> {
    if !cursor.eat("<") || cursor.eat(">") {
        return Ok(Vec::new());
    }
    let items: Vec<T> = cursor.list(item)?;
    cursor.expect(">", form).map(|()| items)
}

fn block(cursor: &mut Cursor<'_>, form: &str, depth: usize) -> Result<Vec<Statement>, Diagnostic> {
    require_depth(depth, cursor.place())?;
    cursor.expect("{", form)?;
    let mut statements: Vec<Statement> = Vec::new();
    while !cursor.eat("}") {
        if cursor.is_at_end() {
            return Err(cursor.unexpected("`}`", form));
        }
        statements.push(statement(cursor, depth + 1)?);
    }
    Ok(statements)
}

fn statement(cursor: &mut Cursor<'_>, depth: usize) -> Result<Statement, Diagnostic> {
    let (first, word): (Span, &str) = (cursor.place(), cursor.peek());
    let mut ahead: Cursor<'_> = cursor.clone();
    ahead.skip();
    match word {
        _ if ahead.sees("(") || ahead.sees("from") => message(cursor),
        "choice" => {
            *cursor = ahead;
            cursor.expect("at", CHOICE)?;
            let at: Name = cursor.word("a role", CHOICE)?;
            let (span, mut options) = (cursor.since(first), vec![block(cursor, CHOICE, depth)?]);
            while cursor.eat("or") {
                options.push(block(cursor, CHOICE, depth)?);
            }
            Ok(Statement::Choice { at, options, span })
        }
        "rec" => {
            *cursor = ahead;
            let label: Name = cursor.word("a name", RECURSION)?;
            Ok(Statement::Recursion { label, body: block(cursor, RECURSION, depth)? })
        }
        "continue" => {
            *cursor = ahead;
            let label: Name = cursor.word("a name", RECURSION)?;
            cursor.expect(";", RECURSION).map(|()| Statement::Continue(label))
        }
        "do" => call(cursor).map(Statement::Do),
        "connect" | "disconnect" | "wrap" => Ok(skip_connection(cursor)),
        "par" | "interruptible" => {
            Err(untranslatable(first, word, "say it with `choice` and `rec`, as Scribble itself now asks"))
        }
        _ => message(cursor),
    }
}

fn skip_connection(cursor: &mut Cursor<'_>) -> Statement {
    let refusal: Diagnostic = untranslatable(cursor.place(), cursor.peek(), CONNECTIONS);
    while !cursor.eat(";") && !cursor.is_at_end() {
        cursor.skip();
    }
    Statement::Untranslatable(refusal)
}

/// Reads `label(Type)`, `(Type)` or the name of a signature or a type.
fn signature(cursor: &mut Cursor<'_>, form: &str) -> Result<Argument, Diagnostic> {
    let name: Box<str> = if cursor.sees("(") { "".into() } else { qualified(cursor, form)?.text };
    let is_signature: bool = !cursor.eat("(");
    if !is_signature && !cursor.eat(")") {
        cursor.list(|cursor| {
            qualified(cursor, form)?;
            // A field may have a name, and a delegated session has a role.
            if cursor.eat(":") || cursor.eat("@") { qualified(cursor, form).map(drop) } else { Ok(()) }
        })?;
        cursor.expect(")", form)?;
    }
    Ok(Argument { label: name.rsplit('.').next().unwrap_or_default().into(), is_signature })
}

fn message(cursor: &mut Cursor<'_>) -> Result<Statement, Diagnostic> {
    let first: Span = cursor.place();
    let Argument { label, is_signature } = signature(cursor, MESSAGE)?;
    if cursor.sees("connect") {
        return Ok(skip_connection(cursor));
    }
    cursor.expect("from", MESSAGE)?;
    let sender: Name = cursor.word("a role", MESSAGE)?;
    cursor.expect("to", MESSAGE)?;
    let receivers: Vec<Name> = cursor.list(|cursor| cursor.word("a role", MESSAGE))?;
    cursor.expect(";", MESSAGE)?;
    Ok(Statement::Message(Message { label, is_signature, sender, receivers, span: cursor.since(first) }))
}

fn call(cursor: &mut Cursor<'_>) -> Result<Call, Diagnostic> {
    let first: Span = cursor.place();
    cursor.skip();
    let mut protocol: Name = qualified(cursor, DO)?;
    // In `do X: Other(…)`, the name of the scope only serves interrupts.
    if cursor.eat(":") {
        protocol = qualified(cursor, DO)?;
    }
    let arguments: Vec<Argument> = in_angles(cursor, DO, |cursor| signature(cursor, DO))?;
    cursor.expect("(", DO)?;
    let roles: Vec<RoleArgument> = cursor.list(|cursor| {
        let role: Name = cursor.word("a role", DO)?;
        Ok(RoleArgument { role, parameter: cursor.eat("as").then(|| cursor.word("a role", DO)).transpose()? })
    })?;
    cursor.expect(")", DO)?;
    cursor.expect(";", DO)?;
    Ok(Call { protocol, arguments, roles, span: cursor.since(first) })
}

/// Visits some statements, and all that are inside them.
pub(super) fn visit<'a>(statements: &'a [Statement], look: &mut dyn FnMut(&'a Statement)) {
    for statement in statements {
        look(statement);
        match statement {
            Statement::Choice { options, .. } => options.iter().for_each(|option| visit(option, look)),
            Statement::Recursion { body, .. } => visit(body, look),
            _ => {}
        }
    }
}
