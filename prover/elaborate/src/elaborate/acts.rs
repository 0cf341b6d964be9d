//! Messages and acts: their arguments, preconditions and effects.

use std::rc::Rc;

use anml_kernel::{Action, Argument, Formula, Program, Symbol};
use anml_syntax::tree::{self, ExprId, Name};
use anml_syntax::{Diagnostic, Span, nearest};

use super::data::{Data, Member};
use super::expand::{Binding, Call, Closure, Env};
use super::names::Position;
use super::{Elaborated, Elaborator, Fault, fail};
use crate::theory::Act;

/// Preconditions may cite each other only this deep; deeper, one is taken to cite itself.
const MAX_CITATIONS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sort {
    Agent,
    Group,
    Formula,
    Fact,
    Action,
    Program,
    Message,
}

const SORTS: [(&str, Sort); 7] = [
    ("agent", Sort::Agent),
    ("group", Sort::Group),
    ("formula", Sort::Formula),
    ("fact", Sort::Fact),
    ("action", Sort::Action),
    ("program", Sort::Program),
    ("message", Sort::Message),
];

impl Sort {
    pub(super) fn of(parameter: &tree::Parameter) -> Elaborated<Self> {
        let Some(written) = &parameter.sort else { return Ok(Self::Agent) };
        let names: [&str; 7] = SORTS.map(|sort| sort.0);
        let help: String = nearest(&written.text, names).map_or_else(
            || format!("the sorts are {}", names.join(", ")),
            |sort| format!("did you mean `{sort}`?"),
        );
        SORTS.iter().find(|sort| *sort.0 == *written.text).map_or_else(
            || fail(written.span, format!("there is no sort `{}`", written.text), help),
            |sort| Ok(sort.1),
        )
    }

    pub(super) fn position(self) -> Position {
        match self {
            Self::Agent | Self::Group => Position::Data,
            Self::Formula | Self::Fact => Position::Formula,
            Self::Action | Self::Program | Self::Message => Position::Program,
        }
    }
}

#[derive(Clone)]
pub(super) struct Signature<'t> {
    pub(super) written: &'t tree::Act,
    pub(super) sorts: Rc<[Sort]>,
}

/// Picks an act's `FP` or its `RE`.
pub(super) type Clause = fn(&tree::Act) -> Option<ExprId>;

pub(super) const FP: Clause = |act| act.requires;
pub(super) const RE: Clause = |act| act.ensures;

impl<'t> Elaborator<'t> {
    pub(super) fn declare_act(&mut self, act: &'t tree::Act) -> Elaborated<()> {
        let name: &'t Name = &act.name;
        if let Some(rival) = self.signatures.get(&*name.text) {
            return self.already_declared(name, rival.written.name.span);
        }
        self.names.declare_action(name).or_else(|rival| self.already_declared(name, rival))?;
        let sorts: Rc<[Sort]> = act.parameters.iter().map(Sort::of).collect::<Elaborated<_>>()?;
        if act.is_message && (act.performer.is_none() || sorts.first() != Some(&Sort::Agent)) {
            return fail(
                name.span,
                "a message has a sender, and an agent as its first argument",
                format!("write `message s.{}(r, …)`, or make it an `act`", name.text),
            );
        }
        if let Some(at) = sorts.iter().position(|&sort| sort == Sort::Message) {
            return fail(
                act.parameters[at].name.span,
                "only a schema has a parameter of sort `message`",
                "use `action` or `program`",
            );
        }
        self.signatures.insert(&name.text, Signature { written: act, sorts });
        let parameters =
            || act.performer.iter().chain(act.parameters.iter().map(|parameter| &parameter.name));
        let bound = act
            .requires
            .iter()
            .chain(&act.ensures)
            .map(|&clause| self.bind_names(clause, Position::Formula, parameters()));
        let bound: Vec<Elaborated<Vec<Position>>> = bound.collect();
        if bound.iter().any(Result::is_err) {
            self.broken_acts.push(&name.text);
        }
        Ok(())
    }

    /// An action of the same name with another number of arguments is another action.
    pub(super) fn signature(&self, name: &str, arity: usize) -> Option<&Signature<'t>> {
        self.signatures.get(name).filter(|signature| signature.sorts.len() == arity)
    }

    pub(super) fn signature_of(&self, action: Program) -> Option<&Signature<'t>> {
        let action: &Action = self.terms.as_action(action)?;
        let signature: &Signature<'t> =
            self.signature(self.terms.name(action.name), action.arguments.len())?;
        (action.performer.is_some() || signature.written.performer.is_none()).then_some(signature)
    }

    pub(super) fn arguments(
        &mut self,
        performer: Option<Symbol>,
        call: &Call<'t>,
    ) -> Elaborated<Vec<Argument>> {
        let name: &str = &call.name.text;
        let Some(Signature { written, sorts }) = self.signature(name, call.arguments.len()).cloned() else {
            if let Some(signature) = self.signatures.get(name).filter(|_| !self.plain_actions.contains(name))
            {
                self.require_arity(call, signature.sorts.len())?;
            }
            return call
                .arguments
                .iter()
                .map(|&argument| self.name_of(call.site.at(argument)).map(Argument::Name))
                .collect();
        };
        let mut arguments: Vec<Argument> = Vec::new();
        for (&argument, &sort) in call.arguments.iter().zip(&*sorts) {
            let closure: Closure = call.site.at(argument);
            arguments.push(match arguments.is_empty() && written.is_message {
                true => self.receiver_argument(performer, closure)?,
                false => self.argument(sort, closure)?,
            });
        }
        self.performers.extend(performer);
        Ok(arguments)
    }

    fn name_of(&mut self, closure: Closure) -> Elaborated<Symbol> {
        let members: Rc<[Member]> = self.members(closure)?;
        self.symbol_of(&members, self.span(closure))
    }

    fn receiver_argument(&mut self, sender: Option<Symbol>, closure: Closure) -> Elaborated<Argument> {
        let receiver: Symbol = self.agent(closure)?;
        if sender.is_some_and(|sender| self.overlap(sender, receiver)) {
            let help: &str = "its first argument is the receiver; under a quantifier, guard it with `s != r`";
            return Err(Fault::OutOfRange(Diagnostic::new(
                self.span(closure),
                "a message cannot go to its own sender",
                help,
            )));
        }
        self.receivers.insert(receiver);
        Ok(Argument::Name(receiver))
    }

    pub(super) fn overlap(&self, one: Symbol, other: Symbol) -> bool {
        let others: Rc<[Member]> = self.named_data[&other].members();
        self.named_data[&one].members().iter().any(|member| super::data::contains(&others, member))
    }

    pub(super) fn argument(&mut self, sort: Sort, closure: Closure) -> Elaborated<Argument> {
        let span: Span = self.span(closure);
        match sort {
            Sort::Agent if self.group(closure)?.len() != 1 => {
                fail(span, "expected one agent, but this is a group", "give the parameter the sort `group`")
            }
            Sort::Agent | Sort::Group => self.agent(closure).map(Argument::Name),
            Sort::Formula | Sort::Fact => {
                let verbatim: Formula = self.verbatim(|this| this.formula(closure))?;
                if sort == Sort::Fact && self.terms.is_modal(verbatim) {
                    return fail(
                        span,
                        "expected a fact, but this has a modal operator",
                        "give the parameter the sort `formula`",
                    );
                }
                if !self.is_verbatim {
                    let plain: Formula = self.formula_with_mentions(closure)?.0;
                    self.plain_forms.insert(verbatim, plain);
                }
                Ok(Argument::Formula(verbatim))
            }
            Sort::Action | Sort::Program | Sort::Message => {
                let program: Program = self.verbatim(|this| this.program(closure))?;
                if sort == Sort::Action
                    && self.terms.as_action(program).is_none_or(|action| action.performer.is_some())
                {
                    return fail(
                        span,
                        "expected an action without its performer",
                        "write `task`, not `i.task`",
                    );
                }
                Ok(Argument::Program(program))
            }
        }
    }

    /// `FP(action)` or `RE(action)`.
    pub(super) fn condition_of(
        &mut self,
        action: Program,
        clause: Clause,
        span: Span,
    ) -> Elaborated<Formula> {
        let Some(Action { performer, name, arguments }) = self.terms.as_action(action).cloned() else {
            return fail(
                span,
                "only a single action has an FP and an RE",
                "name one action, as in `FP(s.inform(r, p))`",
            );
        };
        self.note_condition_of(name, span)?;
        let Some(Signature { written, sorts }) = self.signature_of(action).cloned() else {
            return Ok(Formula::TRUE);
        };
        let Some(body) = clause(written) else { return Ok(Formula::TRUE) };
        if self.broken_acts.contains(&&*written.name.text) {
            return Err(Fault::Reported);
        }
        if self.citations >= MAX_CITATIONS {
            return fail(
                span,
                format!("the FP or RE of `{}` is defined by itself", written.name.text),
                "write the condition out",
            );
        }
        let performer = performer
            .filter(|_| written.performer.is_some())
            .map(|performer| Binding::Data(self.named_data[&performer].clone()));
        let mut bindings: Vec<Binding> = performer
            .into_iter()
            .chain(arguments.iter().zip(&*sorts).map(|(&argument, &sort)| self.binding(argument, sort)))
            .collect();
        let receivers: Vec<Option<Member>> = match (written.is_message, arguments.first()) {
            (true, Some(Argument::Name(receiver))) => {
                self.named_data[receiver].members().iter().copied().map(Some).collect()
            }
            _ => vec![None],
        };
        self.citations += 1;
        let for_receiver = |receiver: Option<Member>| {
            if let Some(receiver) = receiver {
                bindings[1] = Binding::Data(Data::One(receiver));
            }
            let env: Env = bindings.iter().fold(None, |env, binding| self.bind(binding.clone(), env));
            self.formula(Closure { id: body, env })
        };
        let conjuncts: Elaborated<Vec<Formula>> = receivers.into_iter().map(for_receiver).collect();
        self.citations -= 1;
        Ok(self.all(conjuncts?))
    }

    pub(super) fn binding(&self, argument: Argument, sort: Sort) -> Binding {
        match argument {
            Argument::Name(name) => Binding::Data(self.named_data[&name].clone()),
            Argument::Formula(verbatim) => Binding::Formula(verbatim),
            Argument::Program(action) if sort == Sort::Action => Binding::Action(action),
            Argument::Program(program) => Binding::Program(program),
        }
    }

    /// `sender(m)` or `receiver(m)`.
    pub(super) fn party(&mut self, call: &Call<'t>, is_sender: bool) -> Elaborated<Data> {
        let argument: Closure = self.only_argument(call)?;
        let message: Program = self.verbatim(|this| this.program(argument))?;
        let is_message: bool =
            self.signature_of(message).is_some_and(|signature| signature.written.is_message);
        match self
            .terms
            .as_action(message)
            .filter(|_| is_message)
            .map(|action| (action.performer, action.arguments[0]))
        {
            Some((Some(sender), Argument::Name(receiver))) => {
                Ok(self.named_data[if is_sender { &sender } else { &receiver }].clone())
            }
            _ => fail(
                self.span(argument),
                "expected a message, with its sender",
                "declare it with `message`, and write it as `s.inform(r, p)`",
            ),
        }
    }

    /// The declared acts, as they were written.
    pub(super) fn acts(&self) -> Vec<Act> {
        let describe = |&Signature { written, .. }: &Signature<'t>| {
            let performer: String =
                written.performer.as_ref().map_or(String::new(), |performer| format!("{}.", performer.text));
            let parameters: Vec<&str> =
                written.parameters.iter().map(|parameter| &*parameter.name.text).collect();
            let arguments: String =
                if parameters.is_empty() { String::new() } else { format!("({})", parameters.join(", ")) };
            let text = |clause: Clause| {
                clause(written).map_or("true".to_owned(), |body| self.sources.one_line(self.tree.span(body)))
            };
            Act {
                form: format!("{performer}{}{arguments}", written.name.text),
                precondition: text(FP),
                effect: text(RE),
            }
        };
        self.signatures.values().map(describe).collect()
    }
}
