//! Environments, and the expansion of definitions and quantifiers.

use std::rc::Rc;
use std::sync::atomic::Ordering;

use anml_kernel::{Formula, Program, deep};
use anml_syntax::tree::{Binder, Expr, ExprId, Name};
use anml_syntax::{MAX_NESTING, Span};

use super::data::{Data, Member};
use super::names::{Builtin, Meaning, Thing};
use super::scope::Reference;
use super::{Elaborated, Elaborator, Fault, fail};

const MAX_SUBSET_MEMBERS: usize = 20;

/// A level of the text may be entered twice, so this refuses nothing that the parser has let through.
const MAX_DEPTH: u32 = 2 * MAX_NESTING;

/// The innermost binding, as a position in the elaborator's stack of them.
pub(super) type Env = Option<usize>;

/// An expression with the bindings of its variables.
#[derive(Clone, Copy, Debug)]
pub(super) struct Closure {
    pub(super) id: ExprId,
    pub(super) env: Env,
}

impl Closure {
    pub(super) fn closed(id: ExprId) -> Self {
        Self { id, env: None }
    }

    /// Another expression in the same scope.
    pub(super) fn at(self, id: ExprId) -> Self {
        Self { id, env: self.env }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Binding {
    Data(Data),
    /// A definition's argument. Its sort depends on where it lands, so it is read there.
    Argument(Closure),
    /// In its verbatim form.
    Formula(Formula),
    /// An action that may still be given a performer.
    Action(Program),
    Program(Program),
}

pub(super) struct Frame {
    binding: Binding,
    outer: Env,
}

#[derive(Clone, Debug)]
pub(super) enum Callee {
    Global(Meaning),
    Bound(Binding),
}

/// A name with its arguments, which belong to the scope of `site`.
#[derive(Clone, Debug)]
pub(super) struct Call<'t> {
    pub(super) name: &'t Name,
    pub(super) callee: Callee,
    pub(super) arguments: &'t [ExprId],
    pub(super) site: Closure,
}

impl Call<'_> {
    /// The built-in name that this is where a formula or an agent could stand.
    pub(super) fn builtin(&self) -> Option<Builtin> {
        match self.callee {
            Callee::Global(Meaning { thing: None, builtin, .. }) => builtin,
            _ => None,
        }
    }
}

/// The top of an expression, once definitions are expanded there.
pub(super) enum Head<'t> {
    Call(Call<'t>),
    Form(&'t Expr, Closure),
}

impl<'t> Elaborator<'t> {
    pub(super) fn span(&self, closure: Closure) -> Span {
        self.tree.span(closure.id)
    }

    /// Counts `nodes` against the limit on expansion.
    pub(super) fn spend(&mut self, nodes: usize, span: Span) -> Elaborated<()> {
        if self.options.stop.is_some_and(|stop| stop.load(Ordering::Relaxed)) {
            self.spent = u64::MAX;
            return fail(
                span,
                "the reading was stopped here",
                "nothing is lost; smaller groups and ranges read faster",
            );
        }
        self.spent = self.spent.saturating_add(nodes as u64);
        if self.spent <= self.options.max_expansion {
            return Ok(());
        }
        let message: String =
            format!("this passes the expansion limit of {} nodes", self.options.max_expansion);
        fail(span, message, "use smaller groups and ranges, or raise the limit with --max-expansion")
    }

    pub(super) fn bind(&mut self, binding: Binding, outer: Env) -> Env {
        self.frames.push(Frame { binding, outer });
        Some(self.frames.len() - 1)
    }

    /// The binding that has `depth` others inside it.
    pub(super) fn binding_at(&self, env: Env, depth: usize) -> Option<&Binding> {
        let frame: usize = std::iter::successors(env, |&frame| self.frames[frame].outer).nth(depth)?;
        Some(&self.frames[frame].binding)
    }

    /// Runs `work` on the head of an expression, with room on the stack, and then drops the
    /// bindings that it made.
    pub(super) fn with_head<T>(
        &mut self,
        closure: Closure,
        work: impl FnOnce(&mut Self, Head<'t>) -> Elaborated<T>,
    ) -> Elaborated<T> {
        let (height, depth): (usize, u32) = (self.frames.len(), self.depth);
        if depth > MAX_DEPTH {
            return fail(
                self.span(closure),
                format!("with definitions expanded, this passes the nesting limit of {MAX_NESTING}"),
                "apply fewer definitions one inside another",
            );
        }
        self.depth += u32::from(!self.tree.expr(closure.id).is_chain());
        let result: Elaborated<T> = deep(|| self.head(closure).and_then(|head| work(self, head)));
        self.frames.truncate(height);
        self.depth = depth;
        result
    }

    fn head(&mut self, mut closure: Closure) -> Elaborated<Head<'t>> {
        loop {
            self.spend(1, self.span(closure))?;
            let call: Call<'t> = match self.tree.expr(closure.id) {
                Expr::Name(name, arguments) => self.call(name, arguments, closure)?,
                other => return Ok(Head::Form(other, closure)),
            };
            closure = match &call.callee {
                Callee::Bound(Binding::Argument(argument)) => *argument,
                Callee::Global(Meaning { thing: Some(Thing::Define(define)), .. }) => {
                    self.require_arity(&call, define.parameters.len())?;
                    let bind = |env: Env, &argument: &ExprId| {
                        self.bind(Binding::Argument(closure.at(argument)), env)
                    };
                    Closure { id: define.body, env: call.arguments.iter().fold(None, bind) }
                }
                Callee::Global(Meaning { thing: Some(Thing::Broken), .. }) => return Err(Fault::Reported),
                _ => return Ok(Head::Call(call)),
            };
        }
    }

    /// What the name at `site` refers to. A parameter that was given a bare name stands for it.
    pub(super) fn call(
        &mut self,
        name: &'t Name,
        arguments: &'t [ExprId],
        site: Closure,
    ) -> Elaborated<Call<'t>> {
        let callee: Callee = match self.references.get(&site.id) {
            None => {
                return fail(
                    name.span,
                    format!("`{}` stands as the label of a rule, and also as an argument", name.text),
                    "give the action another name than `feasible` or `justified`",
                );
            }
            Some(Reference::Global(meaning)) => Callee::Global(meaning.clone()),
            Some(&Reference::Local(depth)) => {
                self.spend(depth / 16, name.span)?;
                Callee::Bound(
                    self.binding_at(site.env, depth)
                        .expect("the scopes mirror those of `bind_names`")
                        .clone(),
                )
            }
        };
        match callee {
            Callee::Bound(Binding::Argument(argument)) if !arguments.is_empty() => {
                match self.tree.expr(argument.id) {
                    Expr::Name(inner, none) if none.is_empty() => {
                        self.spend(1, name.span)?;
                        Ok(Call { site, ..deep(|| self.call(inner, arguments, argument))? })
                    }
                    _ => fail(
                        self.span(argument),
                        format!("this is given arguments, as `{}`, but it is not a name", name.text),
                        "pass the name of an atom or an action",
                    ),
                }
            }
            _ => Ok(Call { name, callee, arguments, site }),
        }
    }

    pub(super) fn require_arity(&self, call: &Call<'_>, count: usize) -> Elaborated<()> {
        let name: &str = &call.name.text;
        let (takes, help): (String, String) = match count {
            _ if call.arguments.len() == count => return Ok(()),
            0 => ("no arguments".to_owned(), format!("write just `{name}`")),
            1 => ("1 argument".to_owned(), format!("write `{name}(…)`")),
            _ => (format!("{count} arguments"), format!("write `{name}({})`", vec!["…"; count].join(", "))),
        };
        fail(self.span(call.site), format!("`{name}` takes {takes}, but has {}", call.arguments.len()), help)
    }

    /// Calls `visit` with the environment of each instance of `binders`.
    pub(super) fn for_instances(
        &mut self,
        binders: &[Binder],
        env: Env,
        visit: &mut dyn FnMut(&mut Self, Env) -> Elaborated<()>,
    ) -> Elaborated<()> {
        let Some((binder, inner)) = binders.split_first() else { return visit(self, env) };
        let span: Span = self.tree.span(binder.domain);
        let members: Rc<[Member]> = self.members(Closure { id: binder.domain, env })?;
        let values: usize = if binder.over_subsets { count_subsets(&members, span)? } else { members.len() };
        let value = |index: usize| {
            if binder.over_subsets { subset(&members, index) } else { Data::One(members[index]) }
        };
        let instances: usize = values.saturating_pow(binder.names.len() as u32);
        self.spend(instances, span)?;
        let height: usize = self.frames.len();
        for instance in 0..instances {
            let places = (0..binder.names.len() as u32).rev();
            let env: Env = places.fold(env, |env, place| {
                self.bind(Binding::Data(value(instance / values.pow(place) % values)), env)
            });
            deep(|| self.for_instances(inner, env, visit))?;
            self.frames.truncate(height);
        }
        Ok(())
    }

    /// What `read` makes of each instance of `body`.
    pub(super) fn instances<T>(
        &mut self,
        binders: &[Binder],
        body: Closure,
        read: fn(&mut Self, Closure) -> Elaborated<T>,
    ) -> Elaborated<Vec<T>> {
        let mut all: Vec<T> = Vec::new();
        self.for_instances(binders, body.env, &mut |this, env| {
            all.push(read(this, Closure { id: body.id, env })?);
            Ok(())
        })?;
        Ok(all)
    }
}

pub(super) fn count_subsets(members: &[Member], span: Span) -> Elaborated<usize> {
    if members.len() > MAX_SUBSET_MEMBERS {
        let message: String = format!(
            "this has {} members, which passes the limit of {MAX_SUBSET_MEMBERS} under `subset`",
            members.len()
        );
        return fail(span, message, "bind one member at a time");
    }
    Ok(1 << members.len())
}

/// The members whose bits are set in `index`.
pub(super) fn subset(members: &[Member], index: usize) -> Data {
    Data::Set(
        members
            .iter()
            .enumerate()
            .filter(|member| index >> member.0 & 1 == 1)
            .map(|member| *member.1)
            .collect(),
    )
}
