//! Replaces the references in a protocol by their messages, and checks its names.

use anml_syntax::tree::Name;
use anml_syntax::{Diagnostic, Span};
use indexmap::IndexMap;

use super::parser::{Adornment, Item, Message, Parameter, Protocol, Reference};
use crate::import::limits::{require_depth, require_parts};
use crate::import::name_errors::{require_distinct, undeclared};

/// A message in the names of the outermost protocol, with each of its keys marked.
pub(super) struct FlatMessage {
    pub(super) message: Message,
    /// The reference of the outermost protocol that brings it.
    pub(super) reference: Option<Span>,
}

/// What the names of one protocol stand for in the outermost.
struct Scope<'a> {
    roles: IndexMap<&'a str, &'a str>,
    parameters: IndexMap<&'a str, Binding<'a>>,
}

#[derive(Clone, Copy)]
struct Binding<'a> {
    name: &'a str,
    is_key: bool,
}

struct Flattener<'a> {
    protocols: &'a [Protocol],
    /// The references that are being written out, outermost first.
    open: Vec<&'a Reference>,
    /// The protocols that are referred to, by their names.
    used: IndexMap<&'a str, &'a Protocol>,
    messages: Vec<FlatMessage>,
    parts: usize,
}

pub(super) fn flatten(protocols: &[Protocol], chosen: &Protocol) -> Result<Vec<FlatMessage>, Diagnostic> {
    let Flattener { messages, used, .. } = Flattener::of(protocols, chosen)?;
    used.values().try_for_each(|part| Flattener::of(protocols, part).map(drop))?;
    Ok(messages)
}

fn require_adornment(parameter: &Parameter, messages: &[FlatMessage]) -> Result<(), Diagnostic> {
    let Name { text, span } = &parameter.name;
    let mut listed = messages.iter().flat_map(|it| &it.message.parameters);
    match (parameter.adornment, listed.find(|it| it.adornment == Adornment::Out && it.name.text == *text)) {
        (Adornment::Out, None) => Err(Diagnostic::new(
            *span,
            format!("the protocol has `{text}` as `out`, but no message does"),
            format!("give a message `out {text}`, or make it `in` or `opt` here"),
        )),
        (Adornment::In, Some(binder)) => Err(Diagnostic::new(
            binder.name.span,
            format!("the protocol has `{text}` as `in`, but this message binds it"),
            "make it `in` here, or `out` in the protocol",
        )),
        _ => Ok(()),
    }
}

impl<'a> Scope<'a> {
    /// Each name stands for itself. A parameter may be both public and private.
    fn own(protocol: &'a Protocol) -> Result<Self, Diagnostic> {
        require_distinct(&protocol.roles, "role")?;
        require_distinct(protocol.public.iter().map(|it| &it.name), "parameter")?;
        let mut parameters: IndexMap<&str, Binding<'_>> = IndexMap::new();
        for Parameter { name, is_key, .. } in protocol.public.iter().chain(&protocol.private) {
            parameters.entry(&name.text).or_insert(Binding { name: &name.text, is_key: false }).is_key |=
                is_key;
        }
        Ok(Self { roles: protocol.roles.iter().map(|role| (&*role.text, &*role.text)).collect(), parameters })
    }

    fn role(&self, name: &Name) -> Result<&'a str, Diagnostic> {
        let known = self.roles.get(&*name.text).copied();
        known.ok_or_else(|| undeclared(name, "role", self.roles.keys().copied()))
    }

    fn parameter(&self, name: &Name) -> Result<Binding<'a>, Diagnostic> {
        let known = self.parameters.get(&*name.text).copied();
        known.ok_or_else(|| undeclared(name, "parameter", self.parameters.keys().copied()))
    }

    /// Returns the scope inside a reference. A private parameter keeps its name, and so is shared.
    fn inside(&self, protocol: &'a Protocol, reference: &Reference) -> Result<Self, Diagnostic> {
        let (roles, parameters): (usize, usize) = (protocol.roles.len(), protocol.public.len());
        if reference.arguments.len() != roles + parameters {
            let declared = protocol.roles.iter().chain(protocol.public.iter().map(|it| &it.name));
            let declared: Vec<&str> = declared.map(|name| &*name.text).collect();
            return Err(Diagnostic::new(
                reference.span,
                format!(
                    "`{}` takes {} arguments, and gets {} here",
                    protocol.name.text,
                    declared.len(),
                    reference.arguments.len()
                ),
                format!("give its roles and then its public parameters: {}", declared.join(", ")),
            ));
        }
        let mut inner: Self = Self::own(protocol)?;
        for (role, argument) in inner.roles.values_mut().zip(&reference.arguments) {
            *role = self.role(argument)?;
        }
        for (own, argument) in inner.parameters.values_mut().zip(&reference.arguments[roles..]) {
            let outer: Binding<'_> = self.parameter(argument)?;
            *own = Binding { name: outer.name, is_key: own.is_key || outer.is_key };
        }
        Ok(inner)
    }

    fn renamed(&self, message: &Message) -> Result<Message, Diagnostic> {
        require_distinct(message.parameters.iter().map(|it| &it.name), "parameter")?;
        require_distinct(&message.receivers, "receiver")?;
        let mut renamed: Message = message.clone();
        for role in [&mut renamed.sender].into_iter().chain(&mut renamed.receivers) {
            role.text = self.role(role)?.into();
        }
        for parameter in &mut renamed.parameters {
            let Binding { name, is_key } = self.parameter(&parameter.name)?;
            parameter.name.text = name.into();
            parameter.is_key |= is_key;
        }
        Ok(renamed)
    }
}

impl<'a> Flattener<'a> {
    fn of(protocols: &'a [Protocol], outermost: &'a Protocol) -> Result<Self, Diagnostic> {
        let (open, used, messages) = Default::default();
        let mut flattener = Self { protocols, open, used, messages, parts: 0 };
        flattener.add(outermost, &Scope::own(outermost)?)?;
        // BSPL's own tool lets this pass where a part has an `out` of that name. The protocol is then not live.
        let is_left_to_part = |own: &&Parameter| {
            let mut offered = flattener.used.values().flat_map(|part| &part.public);
            own.adornment == Adornment::Out
                && offered.any(|it| it.adornment == Adornment::Out && it.name.text == own.name.text)
        };
        let mut own = outermost.public.iter().filter(|it| !is_left_to_part(it));
        own.try_for_each(|parameter| require_adornment(parameter, &flattener.messages))?;
        Ok(flattener)
    }

    fn add(&mut self, protocol: &'a Protocol, scope: &Scope<'a>) -> Result<(), Diagnostic> {
        for item in &protocol.items {
            self.parts += 1;
            match item {
                Item::Message(message) => {
                    require_parts(self.parts, message.span)?;
                    let reference: Option<Span> = self.open.first().map(|it| it.span);
                    self.messages.push(FlatMessage { message: scope.renamed(message)?, reference });
                }
                Item::Reference(reference) => self.add_reference(reference, scope)?,
            }
        }
        Ok(())
    }

    fn add_reference(&mut self, reference: &'a Reference, scope: &Scope<'a>) -> Result<(), Diagnostic> {
        let name: &Name = &reference.protocol;
        let Some(protocol) = self.protocols.iter().find(|it| it.name.text == name.text) else {
            return Err(undeclared(name, "protocol", self.protocols.iter().map(|it| &*it.name.text)));
        };
        if self.open.iter().any(|outer| outer.protocol.text == name.text) {
            return Err(Diagnostic::new(
                reference.span,
                format!("this reference to `{}` is a recursion, which BSPL does not have", name.text),
                "repeat a part by giving it a key of its own",
            ));
        }
        require_parts(self.parts, reference.span)?;
        require_depth(self.open.len(), reference.span)?;
        self.used.insert(&name.text, protocol);
        self.open.push(reference);
        self.add(protocol, &scope.inside(protocol, reference)?)?;
        self.open.pop();
        Ok(())
    }
}
