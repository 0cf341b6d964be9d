//! Expands a written schema over agents, groups and the kinds of message, which are finitely many.
//! Formulas, actions and programs stay parameters, for the kernel to instantiate.

use anml_kernel::{Argument, Formula, Node, Parameter, Program, Schema, Symbol};
use anml_syntax::Span;

use crate::fault::{Elaborated, Fault, fail};
use crate::ground::grounder::Grounder;
use crate::ground::parties::Parties;
use crate::typed::declarations as typed;
use crate::typed::evaluate::count_subsets;
use crate::typed::expressions::Role;
use crate::typed::symbols::{ActId, Sort};
use crate::typed::value::{Member, Members, subset};

/// A value for some parameters, with the kernel's parameters that are still open in it.
#[derive(Clone)]
struct Case<T> {
    value: T,
    open: Vec<Parameter>,
}

impl<T> Case<T> {
    fn closed(value: T) -> Self {
        Self { value, open: Vec::new() }
    }
}

struct Expansion<'g, 'a> {
    grounder: &'g mut Grounder<'a>,
    parties: &'g Parties,
    span: Span,
    /// Each declared act gets cases of its own, beside the placeholder for all other actions.
    splits_acts: bool,
    parameter_count: u32,
    /// The placeholders of sort `action` that stand directly among the schema's parameters.
    actions: Vec<Symbol>,
    /// The placeholders whose FP cannot be known: programs, and actions inside messages.
    opaque: Vec<Symbol>,
}

/// The instances of a schema, and the groups that they name.
pub(super) fn expand(
    grounder: &mut Grounder<'_>,
    written: &typed::Schema,
    parties: &Parties,
) -> Elaborated<(Vec<Schema>, Parties)> {
    let span: Span = grounder.theory.expressions[written.body].span;
    let mut splits_acts = false;
    loop {
        let ((instances, actions, opaque), findings) = grounder.with_findings(|grounder| {
            let (actions, opaque) = (Vec::new(), Vec::new());
            let mut expansion =
                Expansion { grounder, parties, span, splits_acts, parameter_count: 0, actions, opaque };
            Ok((expansion.instances(written)?, expansion.actions, expansion.opaque))
        })?;
        if let Some(&(_, span)) = findings.asked_placeholders.iter().find(|(name, _)| opaque.contains(name)) {
            return fail(
                span,
                "a schema cannot ask for the FP or RE of a program, or of an action inside a message",
                "use a parameter of sort `action` or `message`",
            );
        }
        // An FP or an RE of an action parameter differs from act to act.
        if splits_acts || findings.asked_placeholders.iter().all(|(name, _)| !actions.contains(name)) {
            return Ok((instances, findings.parties));
        }
        splits_acts = true;
    }
}

impl Expansion<'_, '_> {
    fn instances(&mut self, written: &typed::Schema) -> Elaborated<Vec<Schema>> {
        let cases = written.sorts.iter().map(|&sort| self.parameter_cases(sort));
        let cases: Vec<Vec<Case<Argument>>> = cases.collect::<Elaborated<_>>()?;
        let (mut schemas, mut excused): (Vec<Schema>, Option<Fault>) = (Vec::new(), None);
        for Case { value: arguments, open } in self.combinations(&cases)? {
            match self.grounder.with_mentions(|grounder| grounder.schema_instance(written, &arguments)) {
                Ok((body, mentions)) => {
                    if let Some(span) = mentions.protocol {
                        let message = "a schema cannot mention a protocol's states or steps";
                        return fail(span, message, "say what a state means with `means`");
                    }
                    schemas.push(Schema { parameters: open, body });
                }
                // There is no instance with a message to oneself, or with an atom that an agent lacks.
                Err(fault @ Fault::OutOfRange(..)) => excused = Some(fault),
                Err(fault) => return Err(fault),
            }
        }
        if let Some(fault) = excused.filter(|_| schemas.is_empty() && self.everyone().len() > 1) {
            return Err(fault);
        }
        schemas.retain(|schema| schema.body != Formula::TRUE);
        Ok(schemas)
    }

    fn everyone(&self) -> Members {
        self.grounder.theory.symbols.agents_in_use().map(Member::Agent).collect()
    }

    fn combinations(&mut self, cases: &[Vec<Case<Argument>>]) -> Elaborated<Vec<Case<Vec<Argument>>>> {
        // Each becomes a formula of several nodes, and is kept until then.
        let nodes: usize =
            cases.iter().fold(10 * cases.len(), |count, options| count.saturating_mul(options.len()));
        self.grounder.meter.spend(nodes, self.span)?;
        let mut combinations: Vec<Case<Vec<Argument>>> = vec![Case::closed(Vec::new())];
        for options in cases {
            let with = |start: &Case<Vec<Argument>>, last: &Case<Argument>| Case {
                value: [&start.value[..], &[last.value]].concat(),
                open: [&start.open[..], &last.open].concat(),
            };
            combinations = combinations
                .iter()
                .flat_map(|start| options.iter().map(move |last| with(start, last)))
                .collect();
        }
        Ok(combinations)
    }

    fn parameter_cases(&mut self, sort: Sort) -> Elaborated<Vec<Case<Argument>>> {
        let symbols = &self.grounder.theory.symbols;
        let mut cases: Vec<Case<Argument>> = Vec::new();
        match sort {
            Sort::Message => {
                for act in symbols.acts_in_use().filter(|&act| symbols[act].is_message) {
                    for sender in self.parties_in(Role::Sender)? {
                        cases.extend(self.act_cases(act, Some(sender))?);
                    }
                }
            }
            Sort::Action => {
                let acts: Vec<ActId> = symbols.acts_in_use().filter(|_| self.splits_acts).collect();
                let (placeholder, name) = self.placeholder();
                self.actions.push(name);
                let form = |&act: &ActId| {
                    (
                        self.grounder.terms().symbol(&symbols[symbols[act].action].name),
                        symbols[act].sorts.len(),
                    )
                };
                let open = vec![Parameter::Action { placeholder, except: acts.iter().map(form).collect() }];
                cases.push(Case { value: Argument::Program(placeholder), open });
                for act in acts {
                    cases.extend(self.act_cases(act, None)?);
                }
            }
            _ => cases = self.argument_cases(sort)?,
        }
        Ok(cases)
    }

    /// Each agent, and each group that is named in this role.
    fn parties_in(&mut self, role: Role) -> Elaborated<Vec<Symbol>> {
        let agents: Vec<Members> = self.everyone().iter().map(|&agent| Members::from([agent])).collect();
        self.names(agents.into_iter().chain(self.parties.groups(role).iter().cloned()))
    }

    fn names(&mut self, sets: impl Iterator<Item = Members>) -> Elaborated<Vec<Symbol>> {
        let name = |members: Members| {
            self.grounder.meter.spend(members.len().max(1), self.span)?;
            Ok(self.grounder.vocabulary.name(&members))
        };
        sets.map(name).collect()
    }

    fn act_cases(&mut self, act: ActId, performer: Option<Symbol>) -> Elaborated<Vec<Case<Argument>>> {
        let signature = &self.grounder.theory.symbols[act];
        let cases = signature.sorts.iter().map(|&sort| self.argument_cases(sort));
        let mut cases: Vec<Vec<Case<Argument>>> = cases.collect::<Elaborated<_>>()?;
        if signature.is_message {
            let mut receivers: Vec<Symbol> = self.parties_in(Role::Receiver)?;
            receivers
                .retain(|&receiver| performer.is_none_or(|sender| !self.grounder.overlap(sender, receiver)));
            cases[0] = receivers.into_iter().map(Argument::Name).map(Case::closed).collect();
        }
        let combinations: Vec<Case<Vec<Argument>>> = self.combinations(&cases)?;
        let action = |Case { value, open }: Case<Vec<Argument>>| Case {
            value: Argument::Program(self.grounder.vocabulary.action(performer, signature.action, value)),
            open,
        };
        Ok(combinations.into_iter().map(action).collect())
    }

    /// A new action that stands for a parameter. No declared name is spelt like it.
    fn placeholder(&mut self) -> (Program, Symbol) {
        self.parameter_count += 1;
        let spelling = format!("(parameter {})", self.parameter_count);
        (self.grounder.terms().action(&spelling), self.grounder.terms().symbol(&spelling))
    }

    fn argument_cases(&mut self, sort: Sort) -> Elaborated<Vec<Case<Argument>>> {
        if let Sort::Action | Sort::Program | Sort::Message = sort {
            let (placeholder, name) = self.placeholder();
            self.opaque.push(name);
            let parameter: Parameter = match sort {
                Sort::Action => Parameter::Action { placeholder, except: Vec::new() },
                _ => Parameter::Program(placeholder),
            };
            return Ok(vec![Case { value: Argument::Program(placeholder), open: vec![parameter] }]);
        }
        self.parameter_count += 1;
        let everyone: Members = self.everyone();
        let names: Vec<Symbol> = match sort {
            Sort::Agent => self.names(everyone.iter().map(|&agent| Members::from([agent])))?,
            Sort::Group => {
                self.names((0..count_subsets(&everyone, self.span)?).map(|index| subset(&everyone, index)))?
            }
            _ => {
                let variable: Formula = self.grounder.terms().formula(Node::Variable(self.parameter_count));
                let parameter =
                    if sort == Sort::Fact { Parameter::Fact(variable) } else { Parameter::Formula(variable) };
                return Ok(vec![Case { value: Argument::Formula(variable), open: vec![parameter] }]);
            }
        };
        Ok(names.into_iter().map(Argument::Name).map(Case::closed).collect())
    }
}
