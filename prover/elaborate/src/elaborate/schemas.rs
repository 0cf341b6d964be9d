//! Expands a written schema over agents, groups and the kinds of message, which are finitely many.
//! Formulas, actions and programs stay parameters, for the kernel to instantiate.

use anml_kernel::{Action, Argument, Formula, Node, Parameter, Program, ProgramNode, Schema, Symbol};
use anml_syntax::Span;
use anml_syntax::tree::{self, ExprId};

use super::acts::{Signature, Sort};
use super::data::{Data, Member};
use super::expand::{Binding, Closure, Env};
use super::formula::Mentions;
use super::{Elaborated, Elaborator, Fault, fail};

/// A value for a parameter, with the kernel's parameters that are still open in it.
#[derive(Clone)]
struct Case<T> {
    value: T,
    open: Vec<Parameter>,
}

/// The parameters of the schema that is being expanded.
#[derive(Default)]
pub(super) struct Placeholders {
    count: u32,
    /// Those of sort `action`, which stand directly in the schema's list.
    actions: Vec<Symbol>,
    /// Those whose FP cannot be known: programs, and actions inside messages.
    opaque: Vec<Symbol>,
    /// The body asks for the FP or RE of one of `actions`, so declared acts need cases of their own.
    is_act_sensitive: bool,
}

impl<'t> Elaborator<'t> {
    pub(super) fn schema(&mut self, parameters: &[tree::Parameter], body: ExprId) -> Elaborated<Vec<Schema>> {
        let sorts: Vec<Sort> = parameters.iter().map(Sort::of).collect::<Elaborated<_>>()?;
        let plain: Vec<Schema> = self.expand_schema(&sorts, body, false)?;
        if self.placeholders.is_act_sensitive { self.expand_schema(&sorts, body, true) } else { Ok(plain) }
    }

    pub(super) fn note_condition_of(&mut self, name: Symbol, span: Span) -> Elaborated<()> {
        self.placeholders.is_act_sensitive |= self.placeholders.actions.contains(&name);
        if self.placeholders.opaque.contains(&name) {
            return fail(
                span,
                "a schema cannot ask for the FP or RE of a program, or of an action inside a message",
                "use a parameter of sort `action` or `message`",
            );
        }
        Ok(())
    }

    fn expand_schema(&mut self, sorts: &[Sort], body: ExprId, splits_acts: bool) -> Elaborated<Vec<Schema>> {
        let span: Span = self.tree.span(body);
        self.placeholders = Placeholders::default();
        let cases: Vec<Vec<Case<Binding>>> = sorts
            .iter()
            .map(|&sort| self.parameter_cases(sort, splits_acts, span))
            .collect::<Elaborated<_>>()?;
        let (mut schemas, mut excused): (Vec<Schema>, Option<Fault>) = (Vec::new(), None);
        for Case { value: bindings, open } in self.combinations(&cases, span)? {
            self.frames.clear();
            let env: Env = bindings.into_iter().fold(None, |env, binding| self.bind(binding, env));
            match self.formula_with_mentions(Closure { id: body, env }) {
                Ok((_, Mentions { protocol: Some(span), .. })) => {
                    return fail(
                        span,
                        "a schema cannot mention a protocol's states or steps",
                        "say what a state means with `means`",
                    );
                }
                Ok((body, _)) => schemas.push(Schema { parameters: open, body }),
                // As with `friend(i)` for an agent that has no such atom.
                Err(fault @ Fault::OutOfRange(_)) => excused = Some(fault),
                Err(fault) => return Err(fault),
            }
        }
        if let Some(fault) = excused.filter(|_| schemas.is_empty() && self.agents.len() > 1) {
            return Err(fault);
        }
        schemas.retain(|schema| schema.body != Formula::TRUE);
        Ok(schemas)
    }

    fn combinations<T: Clone>(
        &mut self,
        cases: &[Vec<Case<T>>],
        span: Span,
    ) -> Elaborated<Vec<Case<Vec<T>>>> {
        // Each becomes a formula of several nodes, and is kept until then.
        self.spend(
            cases.iter().fold(10 * cases.len(), |count, options| count.saturating_mul(options.len())),
            span,
        )?;
        let extend = |so_far: Vec<Case<Vec<T>>>, options: &Vec<Case<T>>| {
            let with = |start: &Case<Vec<T>>, last: &Case<T>| Case {
                value: [&start.value[..], std::slice::from_ref(&last.value)].concat(),
                open: [&start.open[..], &last.open].concat(),
            };
            so_far.iter().flat_map(|start| options.iter().map(move |last| with(start, last))).collect()
        };
        Ok(cases.iter().fold(vec![Case { value: Vec::new(), open: Vec::new() }], extend))
    }

    fn parameter_cases(
        &mut self,
        sort: Sort,
        splits_acts: bool,
        span: Span,
    ) -> Elaborated<Vec<Case<Binding>>> {
        let mut cases: Vec<Case<Argument>> = match sort {
            Sort::Message => Vec::new(),
            _ => self.argument_cases(sort, span)?,
        };
        if let Some(Parameter::Action { except, .. }) =
            cases.first_mut().and_then(|case| case.open.first_mut())
        {
            self.placeholders.actions.extend(self.placeholders.opaque.pop());
            let acts = self.signatures.iter().filter(|_| splits_acts);
            except.extend(acts.map(|(name, signature)| (self.terms.symbol(name), signature.sorts.len())));
        }
        for signature in self.signatures.values().cloned().collect::<Vec<Signature<'t>>>() {
            match sort {
                Sort::Message if signature.written.is_message => {
                    for sender in self.parties(&self.performers.clone(), span)? {
                        cases.extend(self.act_cases(&signature, Some(sender), span)?);
                    }
                }
                Sort::Action if splits_acts => cases.extend(self.act_cases(&signature, None, span)?),
                _ => {}
            }
        }
        Ok(cases
            .into_iter()
            .map(|case| Case { value: self.binding(case.value, sort), open: case.open })
            .collect())
    }

    /// Each agent, and each of the groups that the theory has `named` in this role.
    fn parties(&mut self, named: &indexmap::IndexSet<Symbol>, span: Span) -> Elaborated<Vec<Symbol>> {
        let mut parties: Vec<Symbol> = (0..self.agents.len())
            .map(|agent| self.symbol_of(&[Member::Agent(agent)], span))
            .collect::<Elaborated<_>>()?;
        parties.extend(named.iter().filter(|party| matches!(self.named_data[*party], Data::Set(_))));
        Ok(parties)
    }

    fn act_cases(
        &mut self,
        signature: &Signature<'t>,
        performer: Option<Symbol>,
        span: Span,
    ) -> Elaborated<Vec<Case<Argument>>> {
        let mut cases: Vec<Vec<Case<Argument>>> =
            signature.sorts.iter().map(|&sort| self.argument_cases(sort, span)).collect::<Elaborated<_>>()?;
        if signature.written.is_message {
            let mut receivers: Vec<Symbol> = self.parties(&self.receivers.clone(), span)?;
            receivers.retain(|&receiver| performer.is_none_or(|sender| !self.overlap(sender, receiver)));
            cases[0] = receivers
                .into_iter()
                .map(|receiver| Case { value: Argument::Name(receiver), open: Vec::new() })
                .collect();
        }
        let name: Symbol = self.terms.symbol(&signature.written.name.text);
        let combinations: Vec<Case<Vec<Argument>>> = self.combinations(&cases, span)?;
        let act = |Case { value, open }: Case<Vec<Argument>>| {
            let action: Action = Action { performer, name, arguments: value.into() };
            Case { value: Argument::Program(self.terms.program(ProgramNode::Action(action))), open }
        };
        Ok(combinations.into_iter().map(act).collect())
    }

    fn argument_cases(&mut self, sort: Sort, span: Span) -> Elaborated<Vec<Case<Argument>>> {
        self.placeholders.count += 1;
        let everyone: Vec<Member> = (0..self.agents.len()).map(Member::Agent).collect();
        let choices: Vec<Data> = match sort {
            Sort::Agent => everyone.into_iter().map(Data::One).collect(),
            Sort::Group => {
                let count: usize = super::expand::count_subsets(&everyone, span)?;
                self.spend(count, span)?;
                (0..count).map(|index| super::expand::subset(&everyone, index)).collect()
            }
            Sort::Formula | Sort::Fact => {
                let variable: Formula = self.terms.formula(Node::Variable(self.placeholders.count));
                let parameter: Parameter =
                    if sort == Sort::Fact { Parameter::Fact(variable) } else { Parameter::Formula(variable) };
                return Ok(vec![Case { value: Argument::Formula(variable), open: vec![parameter] }]);
            }
            Sort::Action | Sort::Program | Sort::Message => {
                // No declared name is spelt like this.
                let spelling: String = format!("(parameter {})", self.placeholders.count);
                let placeholder: Program = self.terms.action(&spelling);
                self.placeholders.opaque.push(self.terms.symbol(&spelling));
                let parameter: Parameter = if sort == Sort::Action {
                    Parameter::Action { placeholder, except: Vec::new() }
                } else {
                    Parameter::Program(placeholder)
                };
                return Ok(vec![Case { value: Argument::Program(placeholder), open: vec![parameter] }]);
            }
        };
        choices
            .iter()
            .map(|data| {
                Ok(Case { value: Argument::Name(self.symbol_of(&data.members(), span)?), open: Vec::new() })
            })
            .collect()
    }
}
