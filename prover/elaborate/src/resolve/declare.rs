//! Goes through the text in order, declares its names, and binds their uses.

use anml_syntax::tree::{self, Declaration, DeclarationKind, Expr, ExprId, Name, Statement};
use anml_syntax::{Span, nearest};

use super::constants;
use super::in_use::Uses;
use crate::fault::{Elaborated, Errors, Fault, fail};
use crate::input::Options;
use crate::load::{Item, Loaded};
use crate::names::bind::{Binder, Mentioned, Setting};
use crate::names::infer::{Guess, Inference};
use crate::names::scope::{Macro, Position, Scope};
use crate::names::table::Thing;
use crate::names::visibility::Place;
use crate::sorts::checker::{Checker, Closure, Output};
use crate::typed::expressions::DataId;
use crate::typed::symbols::{ActId, Constant, ConstantId, Family, FamilyId, Signature, Sort};
use crate::typed::value::{Member, Value};

const SORTS: [(&str, Sort); 7] = [
    ("agent", Sort::Agent),
    ("group", Sort::Group),
    ("formula", Sort::Formula),
    ("fact", Sort::Fact),
    ("action", Sort::Action),
    ("program", Sort::Program),
    ("message", Sort::Message),
];

/// What is known once every name is declared and bound.
#[derive(Default)]
pub(super) struct Declared<'t> {
    /// The declarations that are a part of the main file's theory, and whose names are bound.
    pub(super) applying: Vec<&'t Declaration>,
    /// The acts whose clauses could not be bound.
    pub(super) broken_acts: Vec<ActId>,
    pub(super) closed: Option<Thing>,
    pub(super) closed_by_replies: Option<FamilyId>,
    /// The symbols that were inferred, each with the declaration that first needed it.
    pub(super) guesses: Vec<(Guess, Span)>,
}

pub(super) struct Declarer<'a, 't> {
    scope: &'a mut Scope<'t>,
    output: &'a mut Output,
    options: &'a Options<'a>,
    errors: &'a mut Errors,
    uses: Uses,
    inference: Inference,
    /// Whether the declaration at hand has its undeclared names inferred.
    infers: bool,
    /// The symbols that the declaration at hand has mentioned so far.
    mentioned: Vec<Mentioned>,
    declared: Declared<'t>,
}

fn place_of(declaration: &Declaration) -> Place {
    Place { span: declaration.span, is_local: declaration.is_local }
}

/// Whether a declaration does nothing but declare names, from data that is known already.
fn only_declares(kind: &DeclarationKind) -> bool {
    matches!(
        kind,
        DeclarationKind::Param(..)
            | DeclarationKind::Agents(_)
            | DeclarationKind::Atoms(_)
            | DeclarationKind::States(_)
            | DeclarationKind::Actions(_)
    )
}

/// Whether a declaration is a part of a protocol, or an `agent` block.
fn is_about_runs(kind: &DeclarationKind) -> bool {
    matches!(
        kind,
        DeclarationKind::States(_)
            | DeclarationKind::Agent(_)
            | DeclarationKind::Statement(Statement::Rule | Statement::Reply | Statement::Invariant, ..)
    )
}

pub(super) fn sort_of(parameter: &tree::Parameter) -> Elaborated<Sort> {
    let Some(written) = &parameter.sort else { return Ok(Sort::Agent) };
    if let Some(&(_, sort)) = SORTS.iter().find(|&&(name, _)| name == &*written.text) {
        return Ok(sort);
    }
    let names = SORTS.map(|(name, _)| name);
    let help: String = match nearest(&written.text, names) {
        Some(sort) => format!("did you mean `{sort}`?"),
        None => format!("the sorts are {}", names.join(", ")),
    };
    fail(written.span, format!("there is no sort `{}`", written.text), help)
}

impl<'a, 't> Declarer<'a, 't> {
    pub(super) fn new(
        scope: &'a mut Scope<'t>,
        output: &'a mut Output,
        options: &'a Options<'a>,
        errors: &'a mut Errors,
    ) -> Self {
        Self {
            scope,
            output,
            options,
            errors,
            uses: Uses::default(),
            inference: Inference::default(),
            infers: false,
            mentioned: Vec::new(),
            declared: Declared::default(),
        }
    }

    pub(super) fn read_items(&mut self, loaded: &'t Loaded, is_session: bool) {
        for item in &loaded.items {
            if let Item::Declaration(declaration) = item {
                self.outline(declaration);
            }
        }
        for item in &loaded.items {
            match item {
                Item::Import(import) => self.scope.visibility.import(import),
                Item::Declaration(declaration) => {
                    let is_own = declaration.span.file == loaded.main;
                    self.infers = is_session && is_own && !only_declares(&declaration.kind);
                    self.read(declaration, is_own);
                }
            }
        }
    }

    /// Binds a formula that stands in place of the claims. Returns it unless that fails.
    pub(super) fn read_formula(&mut self, formula: ExprId, infers: bool) -> Option<ExprId> {
        (self.infers, self.inference.is_in_rule) = (infers, false);
        let bound = self.bind([], &[(formula, Position::Formula)]);
        self.note_guesses(self.scope.tree.span(formula));
        self.errors.keep(bound).map(|_| formula)
    }

    pub(super) fn finish(mut self) -> Declared<'t> {
        if let Some(&(_, span)) = self.declared.guesses.last() {
            self.inference.add_bystander(self.scope, span);
        }
        self.declared.closed = self.find_closed();
        self.uses.add_roots(self.declared.closed.map(Mentioned::Thing));
        self.uses.mark(self.scope);
        self.inference.close_families(self.scope);
        self.declared
    }

    /// The main file's `closed`, or else one that is `local` to a file whose rules or blocks apply.
    fn find_closed(&self) -> Option<Thing> {
        let runs = || self.declared.applying.iter().filter(|declaration| is_about_runs(&declaration.kind));
        runs().next()?;
        let entries = self.scope.things.entries("closed");
        let private =
            || entries.iter().find(|entry| runs().any(|other| other.span.file == entry.span().file));
        entries
            .iter()
            .find(|entry| entry.applies(&self.scope.visibility))
            .or_else(private)
            .map(|entry| entry.symbol)
    }

    /// Notes what other declarations may need to know before this one is read.
    fn outline(&mut self, declaration: &'t Declaration) {
        let outline = &mut self.scope.outline;
        let kind = &declaration.kind;
        if only_declares(kind) || matches!(kind, DeclarationKind::Define { .. } | DeclarationKind::Act(_)) {
            for name in declaration.names() {
                let place = Place { span: name.span, is_local: declaration.is_local };
                outline.declared_at.entry(&name.text).or_insert(place);
            }
        }
        // The definitions of an import may mention the variables of a block that it keeps to itself.
        if let DeclarationKind::Agent(block) = kind {
            let names = block.variables.iter().map(|variable| variable.family.name.text.clone());
            self.scope.symbols.variable_names.extend(names);
        }
        if !self.scope.visibility.applies(place_of(declaration)) {
            return;
        }
        if let DeclarationKind::Agent(_) = kind {
            outline.has_blocks = true;
        } else if is_about_runs(kind) {
            outline.protocol.get_or_insert(declaration.span);
        }
    }

    fn read(&mut self, declaration: &'t Declaration, is_own: bool) {
        let (is_local, applies) =
            (declaration.is_local, self.scope.visibility.applies(place_of(declaration)));
        self.inference.is_in_rule = matches!(
            declaration.kind,
            DeclarationKind::Statement(Statement::Rule | Statement::Invariant, ..)
        );
        let read: Elaborated<()> = match &declaration.kind {
            DeclarationKind::Act(act) => self.act(act, is_local),
            kind if only_declares(kind) || matches!(kind, DeclarationKind::Define { .. }) => {
                self.names(kind, is_local);
                Ok(())
            }
            // The claims of an import are read only if a script cites them.
            DeclarationKind::Statement(Statement::Theorem | Statement::Nontheorem, ..) if !is_own => return,
            DeclarationKind::Statement(Statement::Reply, _, body) => {
                let closed = self.closed_by_replies(self.scope.tree.span(*body), is_local, applies);
                closed.and_then(|()| if applies { self.statement(&declaration.kind) } else { Ok(()) })
            }
            kind if applies => self.statement(kind),
            _ => return,
        };
        self.note_guesses(declaration.span);
        self.uses.add_roots(self.mentioned.drain(..));
        if self.errors.keep(read).is_some() && applies {
            self.declared.applying.push(declaration);
        }
    }

    fn note_guesses(&mut self, span: Span) {
        let new = &self.inference.guesses[self.declared.guesses.len()..];
        self.declared.guesses.extend(new.iter().map(|&guess| (guess, span)));
    }

    fn binder<'b>(&'b mut self, own_variables: &'b [&'t str]) -> Binder<'b, 't> {
        let inference = self.infers.then_some(&mut self.inference);
        Binder::new(self.scope, Setting { own_variables, citer: None, inference })
    }

    /// Binds expressions that share `parameters`, and returns where each of those is first used.
    fn bind(
        &mut self,
        parameters: impl IntoIterator<Item = &'t Name>,
        expressions: &[(ExprId, Position)],
    ) -> Elaborated<Vec<Position>> {
        let mut binder = self.binder(&[]);
        binder.parameters(parameters);
        expressions.iter().for_each(|&(id, position)| binder.expression(id, position));
        let bound = binder.finish()?;
        self.mentioned.extend(bound.mentioned);
        Ok(bound.parameters)
    }

    fn statement(&mut self, kind: &'t DeclarationKind) -> Elaborated<()> {
        match *kind {
            DeclarationKind::Statement(_, _, body) => self.bind([], &[(body, Position::Formula)]),
            DeclarationKind::Schema { ref parameters, body, .. } => {
                self.bind(parameters.iter().map(|parameter| &parameter.name), &[(body, Position::Formula)])
            }
            DeclarationKind::Silent(ref moves) => {
                self.bind([], &moves.iter().map(|&silent| (silent, Position::Program)).collect::<Vec<_>>())
            }
            DeclarationKind::Means { state, body } => {
                let variables: Vec<&'t Name> = self.variables_of_meaning(state);
                self.bind(variables, &[(state, Position::Formula), (body, Position::Formula)])
            }
            DeclarationKind::Agent(ref block) => return self.block(block),
            _ => unreachable!("imports and declarations of names are no statements"),
        }
        .map(drop)
    }

    /// An argument of the state is a variable, unless it names an agent, a group or a number, or a
    /// definition that may stand for one.
    fn variables_of_meaning(&self, state: ExprId) -> Vec<&'t Name> {
        let is_data = |name: &Name| match self.scope.meaning(name.span.file, &name.text).thing {
            Some(Thing::Macro(id)) => self.scope.macros[id.0].parameters.is_empty(),
            other => matches!(other, Some(Thing::Agent(_) | Thing::Constant(_))),
        };
        let variable = |argument: ExprId| match self.scope.tree.expr(argument) {
            Expr::Name(name, arguments) if arguments.is_empty() && !is_data(name) => Some(name),
            _ => None,
        };
        self.scope.tree.expr(state).children().filter_map(variable).collect()
    }

    fn block(&mut self, block: &'t tree::Block) -> Elaborated<()> {
        self.bind([], &[(block.agents, Position::Data)])?;
        self.mentioned.extend(self.scope.skip_of(block).map(Mentioned::Action));
        let known = block.knows.iter().map(|&atoms| (atoms, Position::Formula));
        let sets =
            block.variables.iter().flat_map(|variable| variable.family.domains.iter().chain(&variable.range));
        let heading: Vec<(ExprId, Position)> = known.chain(sets.map(|&set| (set, Position::Data))).collect();
        let bound = self.bind(&block.member, &heading);
        let mut is_bound = self.errors.keep(bound).is_some();
        let own_variables: Vec<&'t str> =
            block.variables.iter().map(|variable| &*variable.family.name.text).collect();
        for command in &block.commands {
            let mut binder = self.binder(&own_variables);
            binder.parameters(&block.member);
            for variables in &command.binders {
                binder.expression(variables.domain, Position::Data);
                binder.parameters(&variables.names);
            }
            command
                .trigger
                .iter()
                .chain(&command.action)
                .for_each(|&id| binder.expression(id, Position::Program));
            command.guard.iter().for_each(|&id| binder.expression(id, Position::Formula));
            command.assignments.iter().flatten().for_each(|&id| binder.expression(id, Position::Unknown));
            let bound = binder.finish().map(|bound| self.mentioned.extend(bound.mentioned));
            is_bound &= self.errors.keep(bound).is_some();
        }
        if is_bound { Ok(()) } else { Err(Fault::Reported) }
    }

    /// `stop` says where a protocol of `reply` rules is closed, so the rules declare that state.
    fn closed_by_replies(&mut self, span: Span, is_local: bool, applies: bool) -> Elaborated<()> {
        let name = Name { text: "closed".into(), span };
        let place = Place { span, is_local };
        if let Some(rival) = self.scope.things.namesake(&self.scope.visibility, &name.text, place)
            && applies
            && Some(rival.symbol) != self.declared.closed_by_replies.map(Thing::Family)
        {
            let help = "remove this, and write `reply m -> stop`";
            return fail(rival.span(), "`reply` rules say where their protocol is closed", help);
        }
        let family = Family {
            name: name.text.clone(),
            is_state: true,
            domains: Vec::new(),
            is_single: true,
            is_in_use: false,
        };
        let closed: FamilyId = self.scope.declare_family(&name, is_local, family)?;
        if applies {
            self.declared.closed_by_replies = Some(closed);
        }
        Ok(())
    }

    fn act(&mut self, act: &'t tree::Act, is_local: bool) -> Elaborated<()> {
        let action = self.scope.declare_action(&act.name, is_local)?;
        if let Some(rival) = self.scope.symbols[action].act {
            return self.scope.already_declared(&act.name, self.scope.acts[rival.0].name.span);
        }
        let sorts: Vec<Sort> = act.parameters.iter().map(sort_of).collect::<Elaborated<_>>()?;
        if act.is_message && (act.performer.is_none() || sorts.first() != Some(&Sort::Agent)) {
            return fail(
                act.name.span,
                "a message has a sender, and an agent as its first argument",
                format!("write `message s.{}(r, …)`, or make it an `act`", act.name.text),
            );
        }
        if let Some(at) = sorts.iter().position(|&sort| sort == Sort::Message) {
            let message = "only a schema has a parameter of sort `message`";
            return fail(act.parameters[at].name.span, message, "use `action` or `program`");
        }
        let id = ActId(self.scope.acts.len());
        let signature =
            Signature { action, is_message: act.is_message, has_performer: act.performer.is_some(), sorts };
        self.scope.acts.push(act);
        self.scope.symbols.signatures.push(signature);
        self.scope.symbols.actions[action.0].act = Some(id);
        let parameters = act.performer.iter().chain(act.parameters.iter().map(|parameter| &parameter.name));
        let clauses: Vec<_> =
            act.requires.iter().chain(&act.ensures).map(|&id| (id, Position::Formula)).collect();
        let bound = self.bind(parameters, &clauses);
        self.uses.add(Mentioned::Action(action), self.mentioned.drain(..));
        bound.map(drop).inspect_err(|_| self.declared.broken_acts.push(id))
    }

    fn names(&mut self, kind: &'t DeclarationKind, is_local: bool) {
        match kind {
            DeclarationKind::Param(name, value) => self.introduce(name, is_local, |this| {
                let value: Value = this.param(name, *value)?;
                this.constant(name, is_local, value)
            }),
            DeclarationKind::Agents(agents) => {
                for (name, members) in agents {
                    self.introduce(name, is_local, |this| match *members {
                        None => this.scope.declare_agent(name, is_local).map(Thing::Agent),
                        Some(members) => {
                            let group: Value = this.new_group(members, is_local)?;
                            this.constant(name, is_local, group)
                        }
                    });
                }
            }
            DeclarationKind::Atoms(families) | DeclarationKind::States(families) => {
                let is_state = matches!(kind, DeclarationKind::States(_));
                for family in families {
                    self.introduce(&family.name, is_local, |this| this.family(family, is_local, is_state));
                }
            }
            DeclarationKind::Actions(names) => {
                for name in names {
                    if let Some(action) = self.errors.keep(self.scope.declare_action(name, is_local)) {
                        self.scope.symbols.actions[action.0].is_plain = true;
                    }
                }
            }
            DeclarationKind::Define { name, parameters, body } => self.introduce(name, is_local, |this| {
                let parameters: Vec<Position> = this.bind(parameters, &[(*body, Position::Unknown)])?;
                this.scope.declare_macro(name, is_local, Macro { parameters, body: *body })
            }),
            _ => unreachable!("only these declare nothing but names"),
        }
    }

    /// Declares `name` even if `declare` fails, so that its uses raise no further errors.
    fn introduce(
        &mut self,
        name: &Name,
        is_local: bool,
        declare: impl FnOnce(&mut Self) -> Elaborated<Thing>,
    ) {
        let declared: Elaborated<Thing> = declare(self);
        match self.errors.keep(declared) {
            Some(thing) => self.uses.add(Mentioned::Thing(thing), self.mentioned.drain(..)),
            None => drop(self.scope.declare(name, is_local, Thing::Broken)),
        }
    }

    fn evaluate(
        &mut self,
        id: ExprId,
        check: impl FnOnce(&mut Checker<'_, 't>, Closure) -> Elaborated<DataId>,
    ) -> Elaborated<Value> {
        self.bind([], &[(id, Position::Data)])?;
        let data: DataId = check(&mut Checker::new(self.scope, self.output), Closure::closed(id))?;
        constants::value(&self.scope.symbols, self.output, data)
    }

    fn param(&mut self, name: &Name, default: ExprId) -> Elaborated<Value> {
        let default: Value = self.evaluate(default, |checker, default| checker.number(default))?;
        let setting = self.options.settings.iter().rfind(|(set, _)| **set == *name.text);
        Ok(setting.map_or(default, |&(_, number)| Value::One(Member::Number(number))))
    }

    fn constant(&mut self, name: &Name, is_local: bool, value: Value) -> Elaborated<Thing> {
        let constant: ConstantId = match self.scope.namesake(name, is_local) {
            Some(Thing::Constant(known)) if self.scope.symbols[known].value == value => known,
            _ => {
                let constants = &mut self.scope.symbols.constants;
                constants.push(Constant { name: name.text.clone(), value, is_in_use: false });
                ConstantId(constants.len() - 1)
            }
        };
        self.scope.declare(name, is_local, Thing::Constant(constant))
    }

    /// The members of a new group. Those that `{ann, bob}` and `c[1..n]` name are declared too.
    fn new_group(&mut self, members: ExprId, is_local: bool) -> Elaborated<Value> {
        let tree = self.scope.tree;
        let mut pending: Vec<ExprId> = vec![members];
        while let Some(id) = pending.pop() {
            match *tree.expr(id) {
                Expr::Numbered(ref stem, index) => self.numbered_agents(stem, index, is_local)?,
                Expr::Set(ref parts) => {
                    for &part in parts {
                        match tree.expr(part) {
                            Expr::Name(name, _)
                                if self.scope.meaning(name.span.file, &name.text).thing.is_none() =>
                            {
                                self.scope.declare_agent(name, is_local)?;
                            }
                            _ => pending.push(part),
                        }
                    }
                }
                Expr::Binary(_, left, right) => pending.extend([right, left]),
                _ => {}
            }
        }
        Ok(Value::Set(self.evaluate(members, |checker, members| checker.agents(members))?.members()))
    }

    fn numbered_agents(&mut self, stem: &Name, index: ExprId, is_local: bool) -> Elaborated<()> {
        let span: Span = stem.span.to(self.scope.tree.span(index));
        for &number in self.evaluate(index, |checker, index| checker.index(index))?.members().iter() {
            self.output.meter.spend(1, span)?;
            let text = format!("{}{}", stem.text, self.scope.symbols.spell(number));
            self.scope.declare_agent(&Name { text: text.into(), span }, is_local)?;
        }
        Ok(())
    }

    fn family(&mut self, written: &tree::Family, is_local: bool, is_state: bool) -> Elaborated<Thing> {
        let domains = written
            .domains
            .iter()
            .map(|&domain| self.evaluate(domain, |checker, domain| checker.set(domain)));
        let domains: Vec<Value> = domains.collect::<Elaborated<_>>()?;
        let family = Family {
            name: written.name.text.clone(),
            is_state,
            is_single: domains.iter().all(|domain| matches!(domain, Value::One(_))),
            domains: domains.iter().map(Value::members).collect(),
            is_in_use: false,
        };
        self.scope.declare_family(&written.name, is_local, family).map(Thing::Family)
    }
}
