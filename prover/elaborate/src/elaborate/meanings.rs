//! What states mean, and the claims about that: `coherent`, `feasible` and `justified`.

use std::rc::Rc;

use anml_kernel::{Formula, Move, Node, Program, ProgramNode, Term, deep};
use anml_syntax::tree::{Expr, ExprId, Name};
use anml_syntax::{Span, nearest};

use super::acts::{FP, RE};
use super::data::{Data, Member};
use super::expand::{Binding, Call, Closure, Env};
use super::formula::Mentions;
use super::names::{Builtin, Meaning, Position, Thing};
use super::scope::Reference;
use super::{Elaborated, Elaborator, Fault, fail};
use crate::print::print_program;
use crate::theory::Caution;
use crate::warning::Warning;

impl<'t> Elaborator<'t> {
    /// An argument of the state is a variable, unless it names an agent, a group or a number, or a
    /// definition that may stand for one.
    pub(super) fn bind_meaning(&mut self, state: ExprId, body: ExprId) -> Elaborated<()> {
        let is_data = |name: &Name| match self
            .names
            .meaning(name.span.file, &name.text)
            .and_then(|meaning| meaning.thing)
        {
            Some(Thing::Define(define)) => define.parameters.is_empty(),
            other => matches!(other, Some(Thing::Data(_))),
        };
        let variable = |argument: ExprId| match self.tree.expr(argument) {
            Expr::Name(name, arguments) if arguments.is_empty() && !is_data(name) => Some(name),
            _ => None,
        };
        let variables: Vec<&'t Name> = self.tree.expr(state).children().filter_map(variable).collect();
        let bound: [Elaborated<Vec<Position>>; 2] =
            [state, body].map(|id| self.bind_names(id, Position::Formula, variables.iter().copied()));
        bound.into_iter().try_for_each(|positions| positions.map(drop))
    }

    pub(super) fn meaning(&mut self, state: ExprId, body: ExprId) -> Elaborated<()> {
        let domains: Vec<Rc<[Member]>> = match self.references[&state] {
            Reference::Global(Meaning { thing: Some(Thing::Family(family)), .. })
                if self.families[family].is_state =>
            {
                self.families[family].domains.clone()
            }
            Reference::Global(Meaning { thing: Some(Thing::Broken), .. }) => return Err(Fault::Reported),
            _ => {
                return fail(
                    self.tree.span(state),
                    "only a state has a meaning",
                    "declare it with `states`; for an atom, write an `axiom`",
                );
            }
        };
        let arguments: Vec<ExprId> = self.tree.expr(state).children().collect();
        if !arguments.is_empty() && arguments.len() != domains.len() {
            return fail(
                self.tree.span(state),
                format!("this state takes {} arguments, but has {}", domains.len(), arguments.len()),
                "give it one variable for each",
            );
        }
        let mut envs: Vec<Env> = vec![None];
        for (argument, domain) in arguments.iter().zip(&domains) {
            if matches!(self.references.get(argument), Some(Reference::Local(_))) {
                self.spend(envs.len().saturating_mul(domain.len()), self.tree.span(state))?;
                let pairs = envs.iter().flat_map(|&env| domain.iter().map(move |&member| (env, member)));
                envs = pairs.map(|(env, member)| self.bind(Binding::Data(Data::One(member)), env)).collect();
            }
        }
        for env in envs {
            let state: Formula = self.formula(Closure { id: state, env })?;
            match self.formula_with_mentions(Closure { id: body, env })? {
                (_, Mentions { protocol: Some(span), .. }) => {
                    return fail(
                        span,
                        "a meaning cannot mention states or steps",
                        "use atoms, `done`, beliefs and intentions",
                    );
                }
                (formula, _) => self.rules.meanings.push(anml_kernel::Meaning { state, formula }),
            }
        }
        Ok(())
    }

    /// That `conclusion` follows, with what to tell a user where it does not.
    pub(super) fn follows(
        &mut self,
        conclusion: Formula,
        from_meanings: bool,
        subject: impl FnOnce(&Self) -> String,
    ) -> Formula {
        if conclusion == Formula::TRUE {
            return conclusion;
        }
        let follows: Formula = self.terms.formula(Node::Follows { conclusion, from_meanings });
        let subject: String = subject(self);
        if let Some(compiled) = &mut self.compiled {
            compiled.statechart.subjects.entry(follows).or_insert(subject);
        }
        follows
    }

    pub(super) fn coherent(&mut self) -> Formula {
        !self.follows(Formula::FALSE, true, |_| "`false`".to_owned())
    }

    /// What a move rule's box asks for in `feasible`: the FP of an action that its program starts with.
    pub(super) fn precondition(&mut self, program: Program, span: Span) -> Elaborated<Formula> {
        let outer: Mentions = std::mem::take(&mut self.mentions);
        let precondition: Elaborated<Formula> = match *self.terms.program_node(program) {
            ProgramNode::Action(_) => self.condition_of(program, FP, span),
            ProgramNode::Sequence(first, _) => deep(|| self.precondition(first, span)),
            ProgramNode::Choice(ref options) => {
                let each: Elaborated<Vec<Formula>> =
                    options.clone().iter().map(|&option| deep(|| self.precondition(option, span))).collect();
                each.map(|each| self.terms.any(each))
            }
            _ => Ok(Formula::FALSE),
        };
        self.free_of_protocol(outer).and(precondition)
    }

    /// Puts back the `outer` mentions, after conditions of acts were read in their place.
    fn free_of_protocol(&mut self, outer: Mentions) -> Elaborated<()> {
        match std::mem::replace(&mut self.mentions, outer).protocol.filter(|_| !self.has_blocks()) {
            Some(span) => fail(
                span,
                "an FP or an RE cannot mention states or steps",
                "put the state in the rule's guard",
            ),
            None => Ok(()),
        }
    }

    /// `feasible(label)` or `justified(label)`.
    pub(super) fn about_rule(&mut self, builtin: Builtin, call: &Call<'t>) -> Elaborated<Formula> {
        let span: Span = self.span(self.only_argument(call)?);
        let label: String = anml_syntax::normalise(self.sources.text(span));
        let Some(compiled) = &self.compiled else { return Err(Fault::Reported) };
        let Some(rule) = compiled.labelled.get(&*label).cloned() else {
            let help: String = match nearest(&label, compiled.labelled.keys().map(|known| &**known)) {
                Some(other) => format!("did you mean `{other}`?"),
                None => format!("label a rule that has moves: `rule {label}: guard <-> [a] effect`"),
            };
            return fail(span, format!("no rule with moves is labelled `{label}`"), help);
        };
        let mut conjuncts: Vec<Formula> = Vec::new();
        if builtin == Builtin::Feasible {
            for &(guard, needed) in &rule.instances {
                let follows: Formula =
                    self.follows(needed, true, |_| format!("what rule `{label}` requires"));
                conjuncts.push(self.terms.any([!guard, follows]));
            }
        } else {
            let moves: Vec<Move> =
                rule.moves.iter().map(|&made| compiled.protocol.moves()[made].clone()).collect();
            let outer: Mentions = std::mem::take(&mut self.mentions);
            let justified: Elaborated<Vec<Formula>> =
                moves.iter().map(|made| self.justification(made, span)).collect();
            conjuncts = self.free_of_protocol(outer).and(justified)?;
        }
        Ok(self.terms.all(conjuncts))
    }

    fn justification(&mut self, made: &Move, span: Span) -> Elaborated<Formula> {
        let meant = made
            .enters
            .iter()
            .filter_map(|state| self.compiled.as_ref()?.meanings_of.get(&Term::Formula(*state)));
        let meant: Vec<Formula> = meant.flatten().copied().collect();
        let meant: Formula = self.terms.all(meant);
        let action: String = print_program(&self.terms, made.action);
        let subject = |_: &Self| format!("the meaning of what `{action}` enters");
        let effect: Formula = self.condition_of(made.action, RE, span)?;
        if !self.signature_of(made.action).is_some_and(|signature| signature.written.is_message) {
            let implied: Formula = self.terms.any([!effect, meant]);
            return Ok(self.follows(implied, false, subject));
        }
        let precondition: Formula = self.condition_of(made.action, FP, span)?;
        let sent: Formula = self.terms.all([precondition, effect]);
        let implied: Formula = self.terms.any([!sent, meant]);
        let clash: Formula = self.follows(!sent, true, subject);
        let message: String = format!(
            "the meanings in force before `{action}` can contradict its FP and RE, and are then left out"
        );
        let warning: Warning = Warning { code: "contradicted-meanings", message };
        self.cautions.push(Caution {
            formula: self.terms.all([made.guard, clash]),
            warns_if_possible: true,
            warning,
        });
        let (with_meanings, alone): (Formula, Formula) =
            (self.follows(implied, true, subject), self.follows(implied, false, subject));
        let alone_if_need_be: Formula = self.terms.any([alone, !clash]);
        let justified: Formula = self.terms.all([with_meanings, alone_if_need_be]);
        Ok(self.terms.any([!made.guard, justified]))
    }
}
