//! Makes the symbols that each kind of declaration brings in.

use anml_syntax::tree::{self, DeclarationKind, Expr, ExprId, Name};
use anml_syntax::{Span, nearest};

use super::constants;
use super::declare::Declarer;
use crate::fault::{Elaborated, Fault, fail};
use crate::load::refuse_separator;
use crate::names::bind::Mentioned;
use crate::names::scope::{Macro, Position};
use crate::names::table::Thing;
use crate::names::visibility::Place;
use crate::sorts::checker::{Checker, Closure};
use crate::typed::declarations::{DeclaredVariable, Definition};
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

struct Evaluated {
    data: DataId,
    value: Value,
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

impl<'t> Declarer<'_, 't> {
    /// `stop` says where a protocol of `reply` rules is closed, so the rules declare that state.
    pub(super) fn closed_by_replies(&mut self, span: Span, is_local: bool, applies: bool) -> Elaborated<()> {
        let name = self.scope.implied_name("closed", span);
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
            range: None,
        };
        let closed: FamilyId = self.scope.declare_family(&name, is_local, family)?;
        if applies {
            self.declared.closed_by_replies = Some(closed);
        }
        Ok(())
    }

    pub(super) fn act(&mut self, act: &'t tree::Act, is_local: bool) -> Elaborated<()> {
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

    pub(super) fn names(&mut self, kind: &'t DeclarationKind, is_local: bool) {
        match kind {
            DeclarationKind::Param(name, value) => {
                self.introduce(name, is_local, |this| this.param(name, *value, is_local).map(Thing::Constant))
            }
            DeclarationKind::Agents(agents) => {
                for (name, members) in agents {
                    self.introduce(name, is_local, |this| match *members {
                        None => this.scope.declare_agent(name, is_local).map(Thing::Agent),
                        Some(members) => this.group(name, members, is_local).map(Thing::Constant),
                    });
                }
            }
            DeclarationKind::Atoms(families) | DeclarationKind::States(families) => {
                let is_state = matches!(kind, DeclarationKind::States(_));
                for family in families {
                    self.introduce(&family.name, is_local, |this| this.family(family, is_local, is_state));
                }
            }
            DeclarationKind::Variables(variables) => {
                for variable in variables {
                    self.introduce(&variable.family.name, is_local, |this| this.variable(variable, is_local));
                }
            }
            DeclarationKind::Actions(names) => {
                for name in names {
                    if let Some(action) = self.errors.keep(self.scope.declare_action(name, is_local)) {
                        self.scope.symbols.actions[action.0].is_plain = true;
                    }
                }
            }
            DeclarationKind::Attitudes(names) => {
                for name in names {
                    self.introduce(name, is_local, |this| this.scope.declare_attitude(name, is_local));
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
    ) -> Elaborated<Evaluated> {
        self.bind([], &[(id, Position::Data)])?;
        let data: DataId = check(&mut Checker::new(self.scope, self.output), Closure::closed(id))?;
        Ok(Evaluated { data, value: constants::value(&self.scope.symbols, self.output, data)? })
    }

    fn param(&mut self, name: &Name, default: ExprId, is_local: bool) -> Elaborated<ConstantId> {
        let Evaluated { data, value } = self.evaluate(default, |checker, default| checker.number(default))?;
        let setting = self.options.settings.iter().rfind(|(set, _)| **set == *name.text).map(|it| it.1);
        let sizes = self.options.sizes.as_ref().filter(|sizes| *sizes.parameter == *name.text);
        let in_range: Option<i64> = sizes.map(|sizes| match sizes.most {
            // Each block brings a default claim, and none of those may be missed.
            Some(most) if self.scope.outline.has_blocks => most,
            most => value.members()[0].code().min(most.unwrap_or(i64::MAX)).max(sizes.least),
        });
        let value: Value = in_range.or(setting).map_or(value, |number| Value::One(Member::Number(number)));
        let constant: ConstantId = self.constant(name, is_local, value)?;
        let default: Option<DataId> = in_range.or(setting).is_none().then_some(data);
        self.declared.definitions.push(Definition::Param { constant, name: name.text.clone(), default });
        Ok(constant)
    }

    fn constant(&mut self, name: &Name, is_local: bool, value: Value) -> Elaborated<ConstantId> {
        let constant: ConstantId = match self.scope.namesake(name, is_local) {
            Some(Thing::Constant(known)) if self.scope.symbols[known].value == value => known,
            _ => {
                let constants = &mut self.scope.symbols.constants;
                constants.push(Constant { name: name.text.clone(), value, is_in_use: false });
                ConstantId(constants.len() - 1)
            }
        };
        self.scope.declare(name, is_local, Thing::Constant(constant)).map(|_| constant)
    }

    /// Declares a group, and the members that `{ann, bob}` and `c[1..n]` name.
    fn group(&mut self, name: &Name, members: ExprId, is_local: bool) -> Elaborated<ConstantId> {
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
                                self.new_member(name, is_local)?;
                            }
                            _ => pending.push(part),
                        }
                    }
                }
                Expr::Binary(_, left, right) => pending.extend([right, left]),
                _ => {}
            }
        }
        let Evaluated { data, value } = self.evaluate(members, |checker, members| checker.agents(members))?;
        let constant: ConstantId = self.constant(name, is_local, Value::Set(value.members()))?;
        self.declared.definitions.push(Definition::Group { constant, members: data });
        Ok(constant)
    }

    fn new_member(&mut self, written: &Name, is_local: bool) -> Elaborated<()> {
        let name: Name = self.scope.implied_name(&written.text, written.span);
        match refuse_separator(written) {
            Some(_) if matches!(self.scope.namesake(&name, is_local), Some(Thing::Agent(_))) => Ok(()),
            Some(error) => Err(Fault::Errors(vec![error])),
            None => self.scope.declare_agent(&name, is_local).map(drop),
        }
    }

    fn numbered_agents(&mut self, stem: &Name, index: ExprId, is_local: bool) -> Elaborated<()> {
        let span: Span = stem.span.to(self.scope.tree.span(index));
        for &number in self.evaluate(index, |checker, index| checker.index(index))?.value.members().iter() {
            self.output.meter.spend(1, span)?;
            let text = format!("{}{}", stem.text, self.scope.symbols.spell(number));
            self.new_member(&Name { text: text.into(), span }, is_local)?;
        }
        Ok(())
    }

    /// Declares the new names in a range such as `{idle, busy}`. The name of a block's `member` is none of them.
    pub(super) fn words(
        &mut self,
        variable: &tree::Variable,
        member: Option<&Name>,
        is_local: bool,
    ) -> Elaborated<()> {
        let tree = self.scope.tree;
        let mut pending: Vec<ExprId> = variable.range.into_iter().collect();
        while let Some(id) = pending.pop() {
            match tree.expr(id) {
                Expr::Binary(_, left, right) => pending.extend([right, left]),
                Expr::Set(parts) => {
                    for &part in parts {
                        if let Expr::Name(name, arguments) = tree.expr(part)
                            && arguments.is_empty()
                            && member.is_none_or(|member| member.text != name.text)
                            && matches!(
                                self.scope.meaning(name.span.file, &name.text).thing,
                                None | Some(Thing::Word(_))
                            )
                            && refuse_separator(name).is_none()
                        {
                            self.scope
                                .declare_word(&self.scope.implied_name(&name.text, name.span), is_local)?;
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn variable(&mut self, written: &tree::Variable, is_local: bool) -> Elaborated<Thing> {
        self.words(written, None, is_local)?;
        self.bind([], &Vec::from_iter(written.parts().map(|part| (part, Position::Data))))?;
        let declared = Checker::new(self.scope, self.output).declared_variable(written, None)?;
        let family: Family = constants::variable(&self.scope.symbols, self.output, &declared)?;
        let family: FamilyId = self.scope.declare_family(&written.family.name, is_local, family)?;
        self.declared.variables.entry(family).or_insert(declared.span);
        let DeclaredVariable { domains, range, start, .. } = declared;
        self.declared.definitions.push(Definition::Family { family, domains, range, start });
        Ok(Thing::Family(family))
    }

    fn family(&mut self, written: &tree::Family, is_local: bool, is_state: bool) -> Elaborated<Thing> {
        let domains = written
            .domains
            .iter()
            .map(|&domain| self.evaluate(domain, |checker, domain| checker.set(domain)));
        let domains: Vec<Evaluated> = domains.collect::<Elaborated<_>>()?;
        let family = Family {
            name: written.name.text.clone(),
            is_state,
            is_single: domains.iter().all(|domain| matches!(domain.value, Value::One(_))),
            domains: domains.iter().map(|domain| domain.value.members()).collect(),
            is_in_use: false,
            range: None,
        };
        let family: FamilyId = self.scope.declare_family(&written.name, is_local, family)?;
        let domains: Vec<DataId> = domains.iter().map(|domain| domain.data).collect();
        self.declared.definitions.push(Definition::Family { family, domains, range: None, start: None });
        Ok(Thing::Family(family))
    }
}
