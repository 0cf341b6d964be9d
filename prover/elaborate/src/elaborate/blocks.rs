//! Reads `agent` blocks as the kernel's commands.

use std::rc::Rc;

use anml_kernel::{
    Action, AgentAction, Argument, Block, Command, DefinedAtom, Formula, Program, ProgramNode, Symbol,
    Trigger, Value,
};
use anml_syntax::Span;
use anml_syntax::tree::{
    self, Binder, Declaration, DeclarationKind, Expr, ExprId, Name, Operator, Quantifier,
};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::acts::FP;
use super::data::{Data, Member};
use super::expand::{Binding, Call, Callee, Closure, Env, Head};
use super::formula::Mentions;
use super::names::{Builtin, Meaning, Position, Thing};
use super::words::Word;
use super::{Elaborated, Elaborator, Fault, fail};
use crate::print::{print_formula, print_program};
use crate::statechart::short_place;
use crate::warning::Warning;

/// A guard or an assigned value, and the block that reads it.
type Reading = (usize, Formula, Span);

/// What is checked once every block has been read.
#[derive(Default)]
struct Pending {
    readings: Vec<Reading>,
    /// Each written trigger, with the blocks that have it and what it is there.
    triggers: IndexMap<Span, Vec<(Symbol, Trigger)>>,
}

impl<'t> Elaborator<'t> {
    /// Binds the names in a block, and declares its variables for each of its agents.
    pub(super) fn declare_block(&mut self, block: &'t tree::Block) -> Elaborated<()> {
        let errors: usize = self.errors.len();
        let member: Option<&'t Name> = block.member.as_ref();
        self.bind_names(block.agents, Position::Data, [])?;
        for &known in &block.knows {
            drop(self.bind_names(known, Position::Formula, member));
        }
        for variable in &block.variables {
            for &set in variable.family.domains.iter().chain(&variable.range) {
                drop(self.bind_names(set, Position::Data, member));
            }
        }
        self.system.own_variables =
            block.variables.iter().map(|variable| &*variable.family.name.text).collect();
        block.commands.iter().for_each(|command| self.bind_command(member, command));
        self.system.own_variables.clear();
        if self.errors.len() > errors {
            return Err(Fault::Reported);
        }
        for (agent, env) in self.members_of(block)? {
            let span: Span = self.tree.span(block.agents);
            if let Some((_, rival)) = self.system.blocks.get(&agent) {
                let message: String = format!(
                    "`{}` already has a block, at {}",
                    self.terms.name(agent),
                    self.sources.place(*rival)
                );
                return fail(span, message, "put its commands in one block");
            }
            let at: usize = self.system.society.blocks.len();
            let knows: Elaborated<Vec<Vec<Formula>>> =
                block.knows.iter().map(|&id| self.known_atoms(Closure { id, env })).collect();
            self.system.society.blocks.push(Block {
                agent,
                is_enforced: block.is_enforced,
                knows: knows?.concat(),
            });
            self.system.blocks.insert(agent, (at, span));
            block.variables.iter().try_for_each(|variable| self.declare_variable(at, variable, env))?;
        }
        Ok(())
    }

    fn bind_command(&mut self, member: Option<&'t Name>, command: &'t tree::Command) {
        let mut bound: Vec<&'t Name> = member.into_iter().collect();
        for Binder { names, domain, .. } in &command.binders {
            drop(self.bind_names(*domain, Position::Data, bound.iter().copied()));
            bound.extend(names);
        }
        let actions = command.trigger.iter().chain(&command.action).map(|&id| (id, Position::Program));
        let assigned = command.assignments.iter().flatten().map(|&id| (id, Position::Unknown));
        for (id, position) in actions.chain(command.guard.map(|id| (id, Position::Formula))).chain(assigned) {
            drop(self.bind_names(id, position, bound.iter().copied()));
        }
    }

    /// The agents of a block, each with the environment in which the block is read for it.
    fn members_of(&mut self, block: &tree::Block) -> Elaborated<Vec<(Symbol, Env)>> {
        let (closure, span): (Closure, Span) = (Closure::closed(block.agents), self.tree.span(block.agents));
        let members: Rc<[Member]> = self.group(closure)?;
        if block.member.is_none() && members.len() != 1 {
            let help: String = format!("for each member, write `agent i in {}`", self.sources.one_line(span));
            return fail(span, "expected one agent, but this is a group", help);
        }
        let instance = |&member: &Member| {
            let env: Env =
                block.member.as_ref().and_then(|_| self.bind(Binding::Data(Data::One(member)), None));
            Ok((self.symbol_of(&[member], span)?, env))
        };
        members.iter().map(instance).collect()
    }

    fn known_atoms(&mut self, closure: Closure) -> Elaborated<Vec<Formula>> {
        self.with_head(closure, |this, head| match head {
            Head::Call(
                ref call @ Call {
                    callee: Callee::Global(Meaning { thing: Some(Thing::Family(family)), .. }),
                    ..
                },
            ) => this.named_instances(family, call),
            _ => fail(
                this.span(closure),
                "`knows` lists atoms",
                "declare one with `atoms`, and tie it to others with an `axiom`",
            ),
        })
    }

    /// The atoms that `p`, `p(i)` or `p(G)` names.
    pub(super) fn named_instances(&mut self, family: usize, call: &Call<'t>) -> Elaborated<Vec<Formula>> {
        if call.arguments.is_empty() {
            return self.all_instances(family, call.name.span);
        }
        // A verbatim conjunction is nested, and would hide its atoms.
        let is_verbatim: bool = std::mem::replace(&mut self.is_verbatim, false);
        let named: Elaborated<Formula> = self.atom(family, call);
        self.is_verbatim = is_verbatim;
        let named: Formula = named?;
        Ok(self
            .terms
            .conjuncts(named)
            .unwrap_or(vec![named])
            .into_iter()
            .filter(|atom| !atom.is_negated())
            .collect())
    }

    /// The position of an action among the system's.
    pub(super) fn deed(&mut self, action: Program, span: Span) -> usize {
        let entry = self.system.deeds.entry(action);
        let at: usize = entry.index();
        entry.or_insert(span);
        at
    }

    pub(super) fn receivers_of(&mut self, action: Program) -> Vec<Symbol> {
        let Some(Argument::Name(first)) =
            self.terms.as_action(action).and_then(|action| action.arguments.first())
        else {
            return Vec::new();
        };
        let members: Rc<[Member]> = self.named_data[first].members();
        let agent = |member: &Member| match *member {
            Member::Agent(agent) => Some(self.terms.symbol(&self.agents[agent])),
            Member::Number(_) => None,
        };
        members.iter().filter_map(agent).collect()
    }

    /// The actions of a program that is a choice of them.
    pub(super) fn options_of(&self, program: Program, span: Span) -> Elaborated<Vec<Program>> {
        let (mut pending, mut actions): (Vec<Program>, Vec<Program>) = (vec![program], Vec::new());
        while let Some(part) = pending.pop() {
            match self.terms.program_node(part) {
                ProgramNode::Action(_) => actions.push(part),
                ProgramNode::Choice(options) => pending.extend(options.iter().rev()),
                ProgramNode::Test(Formula::FALSE) => {}
                _ => {
                    return fail(
                        span,
                        "expected an action, or a choice of actions",
                        "write `i.a`, or `i.a + i.b`",
                    );
                }
            }
        }
        Ok(actions)
    }

    pub(super) fn actions_at(&mut self, closure: Closure) -> Elaborated<Vec<Program>> {
        let program: Program = self.program(closure)?;
        self.options_of(program, self.span(closure))
    }

    pub(super) fn read_blocks(&mut self, declarations: &[&'t Declaration]) {
        if let Some((place, compiled)) = self.protocol_place.zip(self.compiled.as_ref()) {
            for made in compiled.protocol.moves() {
                self.system.deeds.entry(made.action).or_insert(place);
            }
        }
        let mut pending: Pending = Pending::default();
        for declaration in declarations {
            let DeclarationKind::Agent(block) = &declaration.kind else { continue };
            for command in &block.commands {
                self.attempt(|this| {
                    this.members_of(block)?.into_iter().try_for_each(|(agent, env)| {
                        this.system.reader = Some(this.system.blocks[&agent].0);
                        this.for_instances(&command.binders, env, &mut |this, env| {
                            this.command(agent, command, env, &mut pending)
                        })
                    })
                });
            }
        }
        (self.system.reader, self.system.is_read) = (None, true);
        // With a part missing, complaints about what an agent sees would mislead.
        if self.errors.is_empty() && self.compiled.is_some() == self.protocol_place.is_some() {
            for reading in pending.readings {
                self.attempt(|this| this.require_visible(reading));
            }
            self.warn_of_deaf_triggers(pending.triggers);
        }
    }

    fn command(
        &mut self,
        agent: Symbol,
        written: &'t tree::Command,
        env: Env,
        pending: &mut Pending,
    ) -> Elaborated<()> {
        let (block, at): (usize, _) = (self.system.blocks[&agent].0, |id: ExprId| Closure { id, env });
        let guard: Formula = written.guard.map_or(Ok(Formula::TRUE), |guard| self.formula(at(guard)))?;
        if guard == Formula::FALSE {
            return Ok(());
        }
        pending.readings.extend(written.guard.map(|id| (block, guard, self.tree.span(id))));
        let mut triggers: Vec<(Trigger, Span)> = Vec::new();
        match written.trigger {
            Some(trigger) => self.triggers(at(trigger), &mut triggers)?,
            None => triggers.push((Trigger::When, written.span)),
        }
        let mut assignments: Vec<anml_kernel::Assignment> = Vec::new();
        let mut targets: FxHashSet<usize> = FxHashSet::default();
        for &[target, value] in &written.assignments {
            for (variable, assigned) in self.assignment(block, at(target), at(value))? {
                if !targets.insert(variable) {
                    let message: String =
                        format!("this command sets `{}` twice", self.system.cast.variables[variable].name);
                    return fail(self.tree.span(target), message, "its assignments happen at once: keep one");
                }
                if let Value::Truth(formula) = assigned {
                    pending.readings.push((block, formula, self.tree.span(value)));
                }
                assignments.push(anml_kernel::Assignment { variable, value: assigned });
            }
        }
        let deeds: Vec<Option<usize>> = match (written.action, written.trigger) {
            (Some(action), _) => self.own_deeds(agent, at(action))?,
            (None, Some(_)) => vec![None],
            (None, None) => {
                let skip: Program = self.skip(agent);
                vec![Some(self.deed(skip, written.span))]
            }
        };
        self.spend(
            triggers.len().saturating_mul(deeds.len()).saturating_mul(1 + assignments.len()),
            written.span,
        )?;
        self.system.cast.sources.entry(written.span).or_insert_with(|| {
            (short_place(&self.sources.place(written.span)).to_owned(), self.sources.one_line(written.span))
        });
        for (trigger, span) in triggers {
            if let (Trigger::Message(action), None) = (trigger, self.protocol_place) {
                self.deed(action, span);
            }
            pending.triggers.entry(span).or_default().push((agent, trigger));
            for &deed in &deeds {
                self.system.society.commands.push(Command {
                    block,
                    trigger,
                    guard,
                    action: deed,
                    assignments: assignments.clone(),
                });
                self.system.cast.commands.push(written.span);
            }
        }
        Ok(())
    }

    pub(super) fn skip(&mut self, agent: Symbol) -> Program {
        let name: Symbol = self.terms.symbol("skip");
        self.terms.program(ProgramNode::Action(Action { performer: Some(agent), name, arguments: [].into() }))
    }

    fn own_deeds(&mut self, agent: Symbol, closure: Closure) -> Elaborated<Vec<Option<usize>>> {
        let span: Span = self.span(closure);
        let mut deeds: Vec<Option<usize>> = Vec::new();
        for program in self.actions_at(closure)? {
            if let Some(action) =
                self.terms.as_action(program).filter(|action| action.performer != Some(agent))
            {
                let own: Program = self
                    .terms
                    .program(ProgramNode::Action(Action { performer: Some(agent), ..action.clone() }));
                let message: String = format!(
                    "`{}` cannot do `{}`",
                    self.terms.name(agent),
                    print_program(&self.terms, program)
                );
                return fail(
                    span,
                    message,
                    format!("an agent acts in its own name: `{}`", print_program(&self.terms, own)),
                );
            }
            deeds.push(Some(self.deed(program, span)));
        }
        Ok(deeds)
    }

    /// Calls `visit` on each operand of a choice, with its place.
    pub(super) fn for_options(
        &mut self,
        closure: Closure,
        visit: &mut dyn FnMut(&mut Self, Head<'t>, Closure) -> Elaborated<()>,
    ) -> Elaborated<()> {
        self.with_head(closure, |this, head| match head {
            Head::Form(expr @ (Expr::Binary(Operator::Plus, ..) | Expr::Or(_)), site) => {
                expr.children().try_for_each(|option| this.for_options(site.at(option), visit))
            }
            Head::Form(Expr::Quantified(Quantifier::Any, binders, body), site) => {
                this.for_instances(binders, site.env, &mut |this, env| {
                    this.for_options(Closure { id: *body, env }, visit)
                })
            }
            other => visit(this, other, closure),
        })
    }

    fn triggers(&mut self, closure: Closure, into: &mut Vec<(Trigger, Span)>) -> Elaborated<()> {
        self.for_options(closure, &mut |this, head, option| {
            let span: Span = this.span(option);
            let triggers: Vec<Trigger> = match (head.builtin_event(), &head) {
                (Some(Builtin::Start), Head::Call(call)) => {
                    this.require_arity(call, 0).map(|()| vec![Trigger::Start])?
                }
                (Some(Builtin::Agent(Word::Illegal)), Head::Call(call)) if call.arguments.is_empty() => {
                    vec![Trigger::Illegal(None)]
                }
                (Some(Builtin::Agent(Word::Illegal)), Head::Call(call)) => {
                    let senders: Vec<Symbol> = this.each_agent(this.only_argument(call)?)?;
                    senders.into_iter().map(Some).map(Trigger::Illegal).collect()
                }
                (
                    _,
                    Head::Call(Call {
                        name,
                        callee: Callee::Global(Meaning { is_action: true, .. }),
                        arguments: [],
                        ..
                    }),
                ) => {
                    vec![Trigger::Name(this.terms.symbol(&name.text))]
                }
                _ => this.actions_at(option)?.into_iter().map(Trigger::Message).collect(),
            };
            into.extend(triggers.into_iter().map(|trigger| (trigger, span)));
            Ok(())
        })
    }

    pub(super) fn each_agent(&mut self, closure: Closure) -> Elaborated<Vec<Symbol>> {
        let (members, span): (Rc<[Member]>, Span) = (self.group(closure)?, self.span(closure));
        members.iter().map(|&member| self.symbol_of(&[member], span)).collect()
    }

    fn require_visible(&mut self, (block, formula, span): Reading) -> Elaborated<()> {
        let lowered: Formula = self.lower(formula);
        let Block { agent, ref knows, .. } = self.system.society.blocks[block];
        let name: &str = self.terms.name(agent);
        if self.terms.is_modal(lowered) {
            let message: &str =
                "a command reads only the present: no box, attitude or temporal operator can stand here";
            return fail(span, message, "keep what matters in a variable, or ask `legal(a)`");
        }
        let is_state = |atom: &Formula| {
            self.compiled.as_ref().is_some_and(|compiled| compiled.protocol.writers(*atom).is_ok())
        };
        for atom in
            self.terms.atoms([lowered]).into_iter().filter(|atom| !knows.contains(atom) && !is_state(atom))
        {
            let text: String = print_formula(&self.terms, atom);
            let help: String = match self.system.society.defined_atoms.get(&atom) {
                Some(DefinedAtom::Sign(sum, _)) if self.is_own_sum(block, sum) => continue,
                Some(&DefinedAtom::Due(action))
                    if self.terms.as_action(action).is_some_and(|due| due.performer == Some(agent)) =>
                {
                    continue;
                }
                Some(DefinedAtom::Initial) => "to act before the first step, write `on start`".to_owned(),
                None if self.is_declared_atom(atom) => format!("add `knows {text}` to its block"),
                _ => {
                    "an agent sees the atoms that it `knows`, its own variables and replies, and the protocol"
                        .to_owned()
                }
            };
            return fail(span, format!("`{name}` cannot see `{}`", text.replace("(first)", "start")), help);
        }
        Ok(())
    }

    fn is_declared_atom(&self, atom: Formula) -> bool {
        matches!(self.terms.node(atom), anml_kernel::Node::Atom(_)) && !self.system.coming.contains_key(&atom)
    }

    /// Only the receivers of an action hear of it.
    fn warn_of_deaf_triggers(&mut self, triggers: IndexMap<Span, Vec<(Symbol, Trigger)>>) {
        let mut is_addressed: FxHashMap<Symbol, bool> = FxHashMap::default();
        for action in self.system.deeds.keys().copied().collect::<Vec<Program>>() {
            let has_receiver: bool = !self.receivers_of(action).is_empty();
            self.terms
                .as_action(action)
                .into_iter()
                .for_each(|action| *is_addressed.entry(action.name).or_default() |= has_receiver);
        }
        for (span, instances) in triggers {
            let is_deaf = |(agent, trigger): (Symbol, Trigger)| match trigger {
                Trigger::Message(action) => !self.receivers_of(action).contains(&agent),
                Trigger::Name(name) => is_addressed.get(&name) == Some(&false),
                _ => false,
            };
            if instances.into_iter().all(is_deaf) {
                let message: String = format!(
                    "`on {}` at {} never fires: only the agents in an action's first argument receive it",
                    self.sources.one_line(span),
                    self.sources.place(span)
                );
                self.system.cast.warnings.push(Warning { code: "unheard-trigger", message });
            }
        }
    }

    /// An `act` needs its FP, and nothing else needs anything.
    pub(super) fn described_deed(&mut self, action: Program, span: Span) -> Elaborated<AgentAction> {
        let receivers: Vec<Symbol> = self.receivers_of(action);
        let act: Option<ExprId> = self
            .signature_of(action)
            .filter(|act| !act.written.is_message)
            .and_then(|act| act.written.requires);
        let Some(requires) = act.filter(|_| self.has_blocks()) else {
            return Ok(AgentAction { program: action, receivers, precondition: Formula::TRUE });
        };
        self.mentions = Mentions::default();
        let needs: Formula = self.condition_of(action, FP, span)?;
        let needs: Formula = self.lower_for_system(needs, self.tree.span(requires))?;
        let is_constant = |atom: &Formula| {
            matches!(
                self.system.society.defined_atoms.get(atom),
                Some(DefinedAtom::Initial | DefinedAtom::Property(_))
            )
        };
        if self.terms.is_modal(needs) || self.terms.atoms([needs]).iter().any(is_constant) {
            let message: String = format!(
                "`{}` needs this FP, which is about more than the present state",
                print_program(&self.terms, action)
            );
            let help: &str =
                "use atoms, variables, states and `done`; or make it a `message`, which does not need its FP";
            return fail(self.tree.span(requires), message, help);
        }
        Ok(AgentAction { program: action, receivers, precondition: needs })
    }
}

impl Head<'_> {
    /// The built-in name that this is where an action could stand.
    pub(super) fn builtin_event(&self) -> Option<Builtin> {
        match self {
            Self::Call(Call {
                callee: Callee::Global(Meaning { is_action: false, builtin, .. }), ..
            }) => *builtin,
            _ => None,
        }
    }
}
