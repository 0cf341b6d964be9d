//! Messages and acts: their arguments, their preconditions and their effects.

use anml_kernel::{Action, Argument, Formula, Node, Opaque, Program, Symbol};
use anml_syntax::Span;

use super::grounder::{Binding, Context, Grounder, Polarity};
use crate::fault::{Elaborated, Excuse, Fault, fail, out_of_range};
use crate::names::builtin::Builtin;
use crate::print::print_program;
use crate::typed::declarations::Schema;
use crate::typed::expressions::{self as typed, Clause, DataId, FormulaId, Junction, ProgramId, Role};
use crate::typed::symbols::{ActionId, Sort};
use crate::typed::value::{Members, Value, contains};

/// Clauses may cite each other only this deep. Deeper, one is taken to cite itself.
const MAX_CITATIONS: usize = 64;

impl Grounder<'_> {
    pub(super) fn arguments(
        &mut self,
        performer: Option<Symbol>,
        action: ActionId,
        given: &[typed::Argument],
    ) -> Elaborated<Vec<Argument>> {
        let symbols = &self.theory.symbols;
        let signature = symbols.act(action, given.len()).map(|act| &symbols[act]);
        let ground = |(at, &argument): (usize, &typed::Argument)| match (signature, argument) {
            (Some(signature), typed::Argument::Data(receiver)) if at == 0 && signature.is_message => {
                self.receiver(performer, receiver).map(Argument::Name)
            }
            (Some(signature), _) => self.argument(signature.sorts[at], argument),
            // An action that is no act takes any data.
            (None, typed::Argument::Data(data)) => self.name(data).map(Argument::Name),
            (None, _) => unreachable!("only an act has parameters of other sorts"),
        };
        given.iter().enumerate().map(ground).collect()
    }

    fn receiver(&mut self, sender: Option<Symbol>, data: DataId) -> Elaborated<Symbol> {
        let receiver: Symbol = self.party_name(data)?;
        if sender.is_some_and(|sender| self.overlap(sender, receiver)) {
            let help = "its first argument is the receiver; under a quantifier, guard it with `s != r`";
            return out_of_range(
                Excuse::GuardOrSchema,
                self.theory.expressions[data].span,
                "a message cannot go to its own sender",
                help,
            );
        }
        self.note_party(Role::Receiver, receiver);
        Ok(receiver)
    }

    pub(crate) fn overlap(&self, one: Symbol, other: Symbol) -> bool {
        let others: &Members = self.vocabulary.members(other);
        self.vocabulary.members(one).iter().any(|member| contains(others, member))
    }

    pub(crate) fn argument(&mut self, sort: Sort, argument: typed::Argument) -> Elaborated<Argument> {
        match argument {
            typed::Argument::Data(data) => {
                let name: Symbol = self.party_name(data)?;
                if sort == Sort::Agent && self.vocabulary.members(name).len() != 1 {
                    let span: Span = self.theory.expressions[data].span;
                    return fail(
                        span,
                        "expected one agent, but this is a group",
                        "give the parameter the sort `group`",
                    );
                }
                Ok(Argument::Name(name))
            }
            typed::Argument::Formula(formula) => self.formula_argument(sort, formula).map(Argument::Formula),
            typed::Argument::Program(id) => {
                let (program, _) = self.in_name(|this| this.program(id))?;
                let is_bare =
                    self.terms().as_action(program).is_some_and(|action| action.performer.is_none());
                if sort == Sort::Action && !is_bare {
                    let span: Span = self.theory.expressions[id].span;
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

    fn formula_argument(&mut self, sort: Sort, id: FormulaId) -> Elaborated<Formula> {
        let (name, _) = self.in_name(|this| this.formula(id))?;
        if sort == Sort::Fact && !self.terms().is_fact(name) {
            let message = "expected a fact, but this has a modal operator, or may have";
            return fail(self.theory.expressions[id].span, message, "give the parameter the sort `formula`");
        }
        if !self.context.is_name {
            let context = Context { is_in_rule: false, polarity: Polarity::Neither, ..self.context };
            let (plain, _) = self.in_context(context, |this| this.formula_with_mentions(id))?;
            self.plain_forms.insert(name, plain);
        }
        Ok(name)
    }

    /// The body of a schema, with these values for its parameters.
    pub(crate) fn schema_instance(&mut self, schema: &Schema, arguments: &[Argument]) -> Elaborated<Formula> {
        let context = Context { is_in_schema: true, polarity: Polarity::Positive, ..Context::default() };
        let sorts = schema.sorts.iter().copied();
        self.in_context(context, |this| {
            this.with_arguments(sorts, arguments, |this| this.formula(schema.body))
        })
    }

    /// Runs `work` with parameters of these sorts as the only variables.
    pub(crate) fn with_arguments<T>(
        &mut self,
        sorts: impl Iterator<Item = Sort>,
        arguments: &[Argument],
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let bindings: Vec<Binding> =
            sorts.zip(arguments).map(|(sort, &argument)| self.binding_for(sort, argument)).collect();
        self.with_bindings(bindings, work)
    }

    /// The value that a parameter of this sort takes from an argument.
    fn binding_for(&self, sort: Sort, argument: Argument) -> Binding {
        match argument {
            // An action's name does not tell `{c1}` from `c1`, but the sort does.
            Argument::Name(name) if sort == Sort::Group => {
                Binding::Data(Value::Set(self.vocabulary.members(name).clone()))
            }
            Argument::Name(name) => Binding::Data(self.party_named(name)),
            Argument::Formula(formula) => Binding::Formula(formula),
            Argument::Program(program) => Binding::Program(program),
        }
    }

    fn party_named(&self, name: Symbol) -> Value {
        Value::party(self.vocabulary.members(name).clone())
    }

    /// `FP(program)` or `RE(program)`. Both are `true` for an action that is no act.
    pub(crate) fn clause(&mut self, program: Program, clause: Clause, span: Span) -> Elaborated<Formula> {
        let Some(Action { performer, name, arguments }) = self.terms().as_action(program).cloned() else {
            let help = "name one action, as in `FP(s.inform(r, p))`";
            return fail(span, "only a single action has an FP and an RE", help);
        };
        let Some(act) = self.vocabulary.act(program) else {
            return self.clause_of_no_act(program, name, clause, span);
        };
        let (signature, written) =
            (&self.theory.symbols[act], self.theory.acts[act.0].as_ref().ok_or(Fault::Reported)?);
        if written.is_stranger {
            return Ok(self.clause_of_stranger(program, clause));
        }
        let Some(body) = written.clause(clause) else { return Ok(Formula::TRUE) };
        if self.context.citations >= MAX_CITATIONS {
            let message = format!("the FP or RE of `{}` is defined by itself", self.terms().name(name));
            return fail(span, message, "write the condition out");
        }
        let performer = performer.filter(|_| signature.has_performer);
        let mut bindings: Vec<Binding> =
            performer.map(|name| Binding::Data(self.party_named(name))).into_iter().collect();
        bindings.extend(
            signature.sorts.iter().zip(&arguments).map(|(&sort, &argument)| self.binding_for(sort, argument)),
        );
        let context = Context { is_in_rule: false, citations: self.context.citations + 1, ..self.context };
        self.in_context(context, |this| match arguments.first() {
            Some(&Argument::Name(receivers)) if signature.is_message => {
                let mut conjuncts: Vec<Formula> = Vec::new();
                for &receiver in this.vocabulary.members(receivers).clone().iter() {
                    bindings[1] = Binding::Data(Value::One(receiver));
                    conjuncts.push(this.with_bindings(bindings.clone(), |this| this.formula(body))?);
                }
                Ok(this.join(Junction::All, conjuncts))
            }
            _ => this.with_bindings(bindings, |this| this.formula(body)),
        })
    }

    fn clause_of_no_act(
        &mut self,
        action: Program,
        name: Symbol,
        clause: Clause,
        span: Span,
    ) -> Elaborated<Formula> {
        if self.vocabulary.open_programs.contains(&name) {
            let message = "a parameter of sort `program` has no FP or RE";
            return fail(span, message, "give it the sort `action`, and write `FP(i.a)`");
        }
        if self.vocabulary.open_actions.contains(&name) {
            self.opaque_clause.get_or_insert(span);
            return Ok(self.terms().formula(Node::Opaque(Opaque::Clause(clause, action))));
        }
        if self.context.is_in_schema {
            self.findings.asked_actions.push(name);
        }
        Ok(Formula::TRUE)
    }

    /// An importer may give a new act any FP and any RE.
    fn clause_of_stranger(&mut self, action: Program, clause: Clause) -> Formula {
        let spelling = format!("{}({})", Builtin::Clause(clause).name(), print_program(self.terms(), action));
        let name: Symbol = self.terms().symbol(&spelling);
        self.terms().formula(Node::Opaque(Opaque::Parameter(name)))
    }

    /// `sender(m)` or `receiver(m)`.
    pub(super) fn party_of(&mut self, role: Role, id: ProgramId) -> Elaborated<Value> {
        let (message, _) = self.in_name(|this| this.program(id))?;
        let action = self.vocabulary.terms.as_action(message).filter(|_| self.vocabulary.is_message(message));
        match (role, action.map(|action| (action.performer, action.arguments[0]))) {
            (Role::Sender, Some((Some(party), _))) | (Role::Receiver, Some((_, Argument::Name(party)))) => {
                Ok(self.party_named(party))
            }
            _ => fail(
                self.theory.expressions[id].span,
                "expected a message, with its sender",
                "declare it with `message`, and write it as `s.inform(r, p)`",
            ),
        }
    }
}
