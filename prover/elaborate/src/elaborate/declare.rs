//! Declarations of names.

use anml_syntax::Span;
use anml_syntax::tree::{self, DeclarationKind, Expr, ExprId, Name};

use super::data::{Data, Member};
use super::expand::Closure;
use super::names::{Define, Family, Position, Thing};
use super::{Elaborated, Elaborator, fail};

impl<'t> Elaborator<'t> {
    pub(super) fn declare(&mut self, kind: &'t DeclarationKind) {
        match kind {
            DeclarationKind::Param(name, value) => self.introduce(name, |this| this.param(name, *value)),
            DeclarationKind::Agents(agents) => {
                for (name, members) in agents {
                    self.introduce(name, |this| match members {
                        None => this.declare_agent(name).map(|agent| Thing::Data(Data::One(agent))),
                        Some(members) => this.new_group(*members).map(Thing::Data),
                    });
                }
            }
            DeclarationKind::Atoms(families) | DeclarationKind::States(families) => {
                for family in families {
                    self.introduce(&family.name, |this| {
                        this.family(family, matches!(kind, DeclarationKind::States(_)))
                    });
                }
            }
            DeclarationKind::Actions(names) => {
                for name in names {
                    self.plain_actions.insert(name.text.clone());
                    self.attempt(|this| {
                        this.names.declare_action(name).or_else(|rival| this.already_declared(name, rival))
                    });
                }
            }
            DeclarationKind::Define { name, parameters, body } => self.introduce(name, |this| {
                let parameters: Vec<Position> = this.bind_names(*body, Position::Unknown, parameters)?;
                Ok(Thing::Define(Define { parameters, body: *body }.into()))
            }),
            _ => {}
        }
    }

    /// Declares `name` even if `make` fails, so that its uses raise no further errors.
    fn introduce(&mut self, name: &Name, make: impl FnOnce(&mut Self) -> Elaborated<Thing>) {
        match self.attempt(make) {
            Some(thing) => drop(self.attempt(|this| {
                this.names.declare(name, thing).or_else(|rival| this.already_declared(name, rival))
            })),
            None => drop(self.names.declare(name, Thing::Broken)),
        }
    }

    pub(super) fn already_declared<T>(&self, name: &Name, rival: Span) -> Elaborated<T> {
        let message: String = format!(
            "`{}` is already declared as something else, at {}",
            name.text,
            self.sources.place(rival)
        );
        fail(name.span, message, "rename one of them; a `param` is changed with --set")
    }

    fn closed_data(&mut self, id: ExprId) -> Elaborated<Data> {
        self.bind_names(id, Position::Data, [])?;
        self.data(Closure::closed(id))
    }

    fn param(&mut self, name: &Name, value: ExprId) -> Elaborated<Thing> {
        self.parameters.push(name.text.to_string());
        self.bind_names(value, Position::Data, [])?;
        let default: i64 = self.number(Closure::closed(value))?;
        let setting: Option<&(String, i64)> =
            self.options.settings.iter().rfind(|setting| *setting.0 == *name.text);
        Ok(Thing::Data(Data::One(Member::Number(setting.map_or(default, |setting| setting.1)))))
    }

    pub(super) fn declare_agent(&mut self, name: &Name) -> Elaborated<Member> {
        let new: Member = Member::Agent(self.agents.len());
        let agent: Member = match self.names.thing(&name.text) {
            Some((&Thing::Data(Data::One(known @ Member::Agent(at))), _)) if self.agents[at] == name.text => {
                known
            }
            _ => new,
        };
        self.names
            .declare(name, Thing::Data(Data::One(agent)))
            .or_else(|rival| self.already_declared(name, rival))?;
        if agent == new {
            self.agents.push(name.text.clone());
        }
        Ok(agent)
    }

    /// The members of a new group. Those that `{ann, bob}` and `c[1..n]` name are declared too.
    fn new_group(&mut self, members: ExprId) -> Elaborated<Data> {
        let mut pending: Vec<ExprId> = vec![members];
        while let Some(id) = pending.pop() {
            match self.tree.expr(id) {
                Expr::Numbered(stem, index) => {
                    self.bind_names(*index, Position::Data, [])?;
                    self.numbered(stem, Closure::closed(*index), Self::declare_agent)?;
                }
                Expr::Set(parts) => {
                    for &part in parts {
                        match self.tree.expr(part) {
                            Expr::Name(name, _)
                                if self
                                    .names
                                    .meaning(name.span.file, &name.text)
                                    .is_none_or(|known| known.thing.is_none()) =>
                            {
                                self.declare_agent(name)?;
                            }
                            _ => pending.push(part),
                        }
                    }
                }
                &Expr::Binary(_, left, right) => pending.extend([right, left]),
                _ => {}
            }
        }
        self.bind_names(members, Position::Data, [])?;
        self.group(Closure::closed(members)).map(Data::Set)
    }

    fn family(&mut self, written: &tree::Family, is_state: bool) -> Elaborated<Thing> {
        let domains: Vec<Data> =
            written.domains.iter().map(|&domain| self.closed_data(domain)).collect::<Elaborated<_>>()?;
        let family: Family = Family {
            name: written.name.text.clone(),
            is_state,
            is_single: domains.iter().all(|domain| matches!(domain, Data::One(_))),
            domains: domains.iter().map(Data::members).collect(),
        };
        if let Some((&Thing::Family(known), _)) = self.names.thing(&family.name)
            && self.families[known] == family
        {
            return Ok(Thing::Family(known));
        }
        self.families.push(family);
        Ok(Thing::Family(self.families.len() - 1))
    }
}
