//! Turns a global protocol into a flow, with each `do` written out.

use anml_kernel::deep;
use anml_syntax::tree::Name;
use anml_syntax::{Diagnostic, Span};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::modules::{Found, Modules};
use super::parser::{Argument, Call, Message, Protocol, RoleArgument, Statement};
use crate::import::flow::{Flow, Node, NodeId, Step};
use crate::import::limits::require_parts;
use crate::import::name_errors::{require_distinct, undeclared};
use crate::import::reach::reachable;

/// A protocol with what its roles and its parameters stand for.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Instance<'a> {
    /// The place of its name.
    protocol: Span,
    roles: Vec<&'a str>,
    arguments: Vec<&'a str>,
}

struct Scope<'a> {
    found: Found<'a>,
    instance: Instance<'a>,
    /// The `rec`s around the statement at hand, innermost last.
    loops: Vec<(&'a str, NodeId)>,
}

/// A `choice` with two options or more.
pub(super) struct Choice {
    pub(super) node: NodeId,
    pub(super) chooser: String,
    pub(super) span: Span,
}

struct Unfolder<'a> {
    modules: &'a Modules,
    flow: Flow,
    choices: Vec<Choice>,
    /// The first node of each instance, by the node that follows it.
    entries: FxHashMap<(Instance<'a>, NodeId), NodeId>,
    /// The instances that are being written out.
    open: FxHashSet<Instance<'a>>,
}

pub(super) fn unfold<'a>(modules: &'a Modules, found: Found<'a>) -> Result<(Flow, Vec<Choice>), Diagnostic> {
    let (flow, choices, entries, open) = Default::default();
    let mut unfolder = Unfolder { modules, flow, choices, entries, open };
    let Protocol { name, roles, parameters, .. } = found.protocol;
    let texts = |names: &'a [Name]| names.iter().map(|name| &*name.text).collect();
    let instance = Instance { protocol: name.span, roles: texts(roles), arguments: texts(parameters) };
    let end: NodeId = unfolder.flow.add(Node::End);
    unfolder.flow.start = unfolder.protocol(found, instance, end, name.span)?;
    let Unfolder { mut flow, choices, .. } = unfolder;
    require_reachable(&flow)?;
    end_empty_loops(&mut flow, end);
    Ok((flow, choices))
}

/// Returns the roles of the messages from `first` on, unless the flow gets from there to a node before `own`.
fn roles_within(flow: &Flow, first: NodeId, own: NodeId) -> Option<IndexSet<String>> {
    let reached: IndexSet<NodeId> =
        reachable([first], |node| if node < own { Vec::new() } else { flow.successors(node) });
    let steps = reached.iter().filter_map(|&node| flow.step(node));
    let roles = steps.flat_map(|step| [&step.sender].into_iter().chain(&step.receivers)).cloned();
    reached.iter().all(|&node| node >= own).then(|| roles.collect())
}

/// A message that nothing leads to would be missing from the theory.
fn require_reachable(flow: &Flow) -> Result<(), Diagnostic> {
    let reached: IndexSet<NodeId> = reachable([flow.start], |node| flow.successors(node));
    let mut is_reached: IndexMap<Span, bool> = IndexMap::new();
    for (node, step) in (0..flow.nodes.len()).rev().filter_map(|node| Some((node, flow.step(node)?))) {
        *is_reached.entry(step.span).or_default() |= reached.contains(&node);
    }
    is_reached.into_iter().find(|(_, is_reached)| !is_reached).map_or(Ok(()), |(span, _)| {
        let message: &str = "this message can never be sent, since what comes before it never ends";
        Err(Diagnostic::new(span, message, "remove it, or give the loop before it a way out"))
    })
}

/// A recursion with no message and no way out is the end, for all that any role can tell.
fn end_empty_loops(flow: &mut Flow, end: NodeId) {
    let mut predecessors: Vec<Vec<NodeId>> = vec![Vec::new(); flow.nodes.len()];
    for node in 0..flow.nodes.len() {
        flow.successors(node).into_iter().for_each(|next| predecessors[next].push(node));
    }
    let events = (0..flow.nodes.len()).filter(|&node| !matches!(flow.nodes[node], Node::Branch { .. }));
    let leading: IndexSet<NodeId> = reachable(events, |node| predecessors[node].clone());
    for node in (0..flow.nodes.len()).filter(|node| !leading.contains(node)) {
        flow.nodes[node] = Node::Branch { options: vec![end], label: None };
    }
}

impl<'a> Scope<'a> {
    fn role(&self, name: &Name) -> Result<&'a str, Diagnostic> {
        let declared: &[Name] = &self.found.protocol.roles;
        match declared.iter().position(|it| it.text == name.text) {
            Some(position) => Ok(self.instance.roles[position]),
            None => Err(undeclared(name, "role", declared.iter().map(|it| &*it.text))),
        }
    }

    fn label(&self, written: &'a str, is_signature: bool) -> &'a str {
        let position =
            self.found.protocol.parameters.iter().position(|it| is_signature && *it.text == *written);
        position.map_or(written, |position| self.instance.arguments[position])
    }

    fn step(
        &self,
        Message { label, is_signature, sender, receivers, span }: &'a Message,
    ) -> Result<Step, Diagnostic> {
        require_distinct([sender].into_iter().chain(receivers), "role").map_err(|error| Diagnostic {
            help: "a message goes to other roles, and to each once".to_owned(),
            ..error
        })?;
        let sender: String = self.role(sender)?.to_owned();
        let receivers = receivers.iter().map(|receiver| self.role(receiver).map(str::to_owned));
        let receivers: Vec<String> = receivers.collect::<Result<_, _>>()?;
        Ok(Step { sender, receivers, label: self.label(label, *is_signature).to_owned(), span: *span })
    }

    fn instance(&self, call: &'a Call, callee: &Protocol) -> Result<Instance<'a>, Diagnostic> {
        let Protocol { name, roles, parameters, .. } = callee;
        if (call.roles.len(), call.arguments.len()) != (roles.len(), parameters.len()) {
            let spelt = |names: &[Name]| Vec::from_iter(names.iter().map(|it| &*it.text)).join(", ");
            let parameters: String =
                if parameters.is_empty() { String::new() } else { format!("<{}>", spelt(parameters)) };
            let message: String = format!("this `do` does not fit the heading of `{}`", name.text);
            return Err(Diagnostic::new(
                call.span,
                message,
                format!("give a value for each of {parameters}({})", spelt(roles)),
            ));
        }
        require_distinct(call.roles.iter().map(|it| &it.role), "role")?;
        for (RoleArgument { parameter, .. }, declared) in call.roles.iter().zip(roles) {
            if let Some(Name { text, span }) = parameter.as_ref().filter(|it| it.text != declared.text) {
                let message: String = format!(
                    "`{}` has the role `{}` in this place, and not `{text}`",
                    name.text, declared.text
                );
                return Err(Diagnostic::new(*span, message, "give the roles in the order of its heading"));
            }
        }
        let argument = |Argument { label, is_signature }: &'a Argument| self.label(label, *is_signature);
        Ok(Instance {
            protocol: name.span,
            roles: call.roles.iter().map(|it| self.role(&it.role)).collect::<Result<_, _>>()?,
            arguments: call.arguments.iter().map(argument).collect(),
        })
    }
}

impl<'a> Unfolder<'a> {
    fn protocol(
        &mut self,
        found: Found<'a>,
        instance: Instance<'a>,
        next: NodeId,
        call: Span,
    ) -> Result<NodeId, Diagnostic> {
        let Protocol { name, roles, body, .. } = found.protocol;
        if let Some(&entry) = self.entries.get(&(instance.clone(), next)) {
            if let Node::Branch { label, .. } = &mut self.flow.nodes[entry] {
                *label = Some(name.text.to_string());
            }
            return Ok(entry);
        } else if !self.open.insert(instance.clone()) {
            return Err(Diagnostic::new(
                call,
                format!("this `do` starts `{}` again and must then go on, which needs a stack", name.text),
                "let a recursive `do` be the last thing that its protocol does",
            ));
        }
        require_distinct(roles, "role")?;
        let entry: NodeId = self.flow.add_branch(Vec::new());
        self.entries.insert((instance.clone(), next), entry);
        let mut scope = Scope { found, instance, loops: Vec::new() };
        let first: NodeId = self.sequence(body, &mut scope, next)?;
        self.open.remove(&scope.instance);
        Ok(self.lead(entry, first))
    }

    /// Lets a branch that was added before its body lead to that.
    fn lead(&mut self, branch: NodeId, first: NodeId) -> NodeId {
        if let Node::Branch { options, .. } = &mut self.flow.nodes[branch] {
            options.push(first);
        }
        branch
    }

    fn sequence(
        &mut self,
        statements: &'a [Statement],
        scope: &mut Scope<'a>,
        next: NodeId,
    ) -> Result<NodeId, Diagnostic> {
        // The flow is built backwards, but the first of these is the one to show.
        if let Some(Statement::Untranslatable(refusal)) =
            statements.iter().find(|it| matches!(it, Statement::Untranslatable(_)))
        {
            return Err(refusal.clone());
        }
        let mut rest: NodeId = next;
        for (at, statement) in statements.iter().enumerate().rev() {
            let own: NodeId = self.flow.nodes.len();
            let first: NodeId = deep(|| self.statement(statement, scope, rest))?;
            rest = match roles_within(&self.flow, first, own) {
                // A loop with no message holds nobody up.
                Some(busy) if busy.is_empty() => rest,
                Some(busy) if rest != next && matches!(self.flow.nodes[next], Node::End) => {
                    self.beside_endless(&statements[at..], &busy, scope, next)?.unwrap_or(first)
                }
                _ => first,
            };
        }
        Ok(rest)
    }

    /// The first statement never ends, but holds up only the roles that are `busy` in it. If the rest is all about
    /// others, it goes on meanwhile.
    fn beside_endless(
        &mut self,
        statements: &'a [Statement],
        busy: &IndexSet<String>,
        scope: &mut Scope<'a>,
        next: NodeId,
    ) -> Result<Option<NodeId>, Diagnostic> {
        let end: NodeId = self.flow.add(Node::End);
        let rest: NodeId = self.sequence(&statements[1..], scope, end)?;
        if !roles_within(&self.flow, rest, end)
            .is_some_and(|others| !others.is_empty() && others.is_disjoint(busy))
        {
            return Ok(None);
        }
        let never: NodeId = self.flow.add(Node::End);
        let endless: NodeId = self.statement(&statements[0], scope, never)?;
        Ok(Some(self.flow.add(Node::Parallel {
            branches: vec![endless, rest],
            next,
            span: scope.instance.protocol,
        })))
    }

    fn statement(
        &mut self,
        statement: &'a Statement,
        scope: &mut Scope<'a>,
        next: NodeId,
    ) -> Result<NodeId, Diagnostic> {
        require_parts(self.flow.nodes.len(), scope.instance.protocol)?;
        match statement {
            Statement::Message(message) => Ok(self.flow.add(Node::Step { step: scope.step(message)?, next })),
            Statement::Choice { at, options, span } => {
                let chooser: String = scope.role(at)?.to_owned();
                // Each option gets a node of its own, which may become the chooser's decision.
                let firsts = options.iter().rev().map(|option| {
                    self.sequence(option, scope, next).map(|first| self.flow.add_branch(vec![first]))
                });
                let mut firsts: Vec<NodeId> = firsts.collect::<Result<_, _>>()?;
                firsts.reverse();
                let node: NodeId = self.flow.add_branch(firsts);
                self.choices.extend((options.len() > 1).then_some(Choice { node, chooser, span: *span }));
                Ok(node)
            }
            Statement::Recursion { label, body } => {
                let head: NodeId =
                    self.flow.add(Node::Branch { options: Vec::new(), label: Some(label.text.to_string()) });
                scope.loops.push((&label.text, head));
                let first: NodeId = self.sequence(body, scope, next)?;
                scope.loops.pop();
                Ok(self.lead(head, first))
            }
            Statement::Continue(label) => match scope.loops.iter().rfind(|(name, _)| **name == *label.text) {
                Some(&(_, head)) => Ok(head),
                None => Err(undeclared(label, "`rec`", scope.loops.iter().map(|&(name, _)| name))),
            },
            Statement::Do(call) => {
                let callee: Found<'_> = self.modules.find(scope.found.module, &call.protocol)?;
                self.protocol(callee, scope.instance(call, callee.protocol)?, next, call.span)
            }
            Statement::Untranslatable(refusal) => Err(refusal.clone()),
        }
    }
}
