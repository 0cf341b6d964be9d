//! Binds each use of a name to its meaning, once, where it is written.
//!
//! So a definition captures nothing, and a typo is found even under an empty quantifier.

use anml_kernel::deep;
use anml_syntax::tree::{Expr, ExprId, Name, Operator, Quantifier};
use anml_syntax::{Diagnostic, nearest, swallowed_keyword};
use rustc_hash::FxHashMap;

use super::Elaborator;
use super::names::{Builtin, Meaning, Position, Thing};

/// A suggestion compares a name with every other, so only the first few errors get one.
const MAX_SUGGESTIONS: usize = 50;

#[derive(Clone, Debug)]
pub(super) enum Reference {
    /// A bound variable, by how many others are bound inside it.
    Local(usize),
    Global(Meaning),
}

#[derive(Default)]
struct Locals<'t> {
    /// Each with where it is first used, innermost last.
    bound: Vec<(&'t str, Position)>,
    positions: FxHashMap<&'t str, Vec<usize>>,
}

impl<'t> Locals<'t> {
    fn bind(&mut self, name: &'t Name) {
        self.positions.entry(&name.text).or_default().push(self.bound.len());
        self.bound.push((&name.text, Position::Unknown));
    }

    fn truncate(&mut self, count: usize) {
        for (name, _) in self.bound.drain(count..) {
            self.positions.get_mut(name).and_then(Vec::pop);
        }
    }

    fn refer(&mut self, name: &str, position: Position) -> Option<Reference> {
        let at: usize = *self.positions.get(name)?.last()?;
        if self.bound[at].1 == Position::Unknown {
            self.bound[at].1 = position;
        }
        Some(Reference::Local(self.bound.len() - 1 - at))
    }
}

impl<'t> Elaborator<'t> {
    /// Binds the names in `id`, and reports those that have no meaning. If all is well, returns
    /// where each of `parameters` is first used.
    pub(super) fn bind_names(
        &mut self,
        id: ExprId,
        position: Position,
        parameters: impl IntoIterator<Item = &'t Name>,
    ) -> super::Elaborated<Vec<Position>> {
        let errors: usize = self.errors.len();
        let mut locals: Locals<'t> = Locals::default();
        for parameter in parameters {
            if locals.positions.contains_key(&*parameter.text) {
                self.errors.push(Diagnostic::new(
                    parameter.span,
                    format!("two parameters are named `{}`", parameter.text),
                    "rename one",
                ));
            }
            locals.bind(parameter);
        }
        self.bind_within(id, position, &mut locals);
        if self.errors.len() > errors {
            Err(super::Fault::Reported)
        } else {
            Ok(locals.bound.into_iter().map(|local| local.1).collect())
        }
    }

    fn bind_within(&mut self, id: ExprId, position: Position, locals: &mut Locals<'t>) {
        let expr: &'t Expr = self.tree.expr(id);
        let outer: usize = locals.bound.len();
        let positions: Vec<Position> = match expr {
            Expr::Name(name, arguments) => {
                let is_local: bool = locals.positions.get(&*name.text).is_some_and(|bound| !bound.is_empty());
                if is_local
                    || !self.system.own_variables.contains(&*name.text)
                    || !self.bind_variable(id, name, position)
                {
                    self.bind_name(id, name, position, arguments.len(), locals);
                }
                match self.argument_positions(id, name, position, arguments.len()) {
                    Some(positions) => positions,
                    None => return,
                }
            }
            Expr::Performed { action, arguments, .. } => {
                let is_local: bool =
                    locals.positions.get(&*action.text).is_some_and(|bound| !bound.is_empty());
                if is_local
                    || !self.system.variable_names.contains(&*action.text)
                    || !self.bind_variable(id, action, position)
                {
                    self.bind_name(id, action, Position::Program, arguments.len(), locals);
                }
                [Position::Data]
                    .into_iter()
                    .chain(
                        self.argument_positions(id, action, Position::Program, arguments.len())
                            .unwrap_or_default(),
                    )
                    .collect()
            }
            Expr::Quantified(quantifier, binders, body) => {
                for binder in binders {
                    deep(|| self.bind_within(binder.domain, Position::Data, locals));
                    binder.names.iter().for_each(|name| locals.bind(name));
                }
                let inner: Position =
                    if *quantifier == Quantifier::Any { Position::Program } else { Position::Formula };
                deep(|| self.bind_within(*body, inner, locals));
                return locals.truncate(outer);
            }
            other => operand_positions(other, position),
        };
        for (at, child) in expr.children().enumerate() {
            deep(|| self.bind_within(child, positions[at.min(positions.len() - 1)], locals));
        }
        if self.infers_names {
            self.infer_numbered(id);
        }
    }

    /// A variable hides any other thing of its name, but no action. `false` where only an action can stand.
    fn bind_variable(&mut self, id: ExprId, name: &Name, position: Position) -> bool {
        let is_action: bool =
            self.names.meaning(name.span.file, &name.text).is_some_and(|meaning| meaning.is_action);
        self.references.insert(
            id,
            Reference::Global(Meaning { thing: Some(Thing::Variable), is_action, builtin: None }),
        );
        position != Position::Program || is_action || !self.infers_names
    }

    /// The last one stands for all that follow. `None` if the argument is the label of a rule.
    fn argument_positions(
        &self,
        id: ExprId,
        name: &Name,
        position: Position,
        arity: usize,
    ) -> Option<Vec<Position>> {
        Some(match (self.references.get(&id), self.signature(&name.text, arity)) {
            (Some(Reference::Global(Meaning { thing: Some(Thing::Define(define)), .. })), _) => {
                define.parameters.iter().copied().chain([Position::Unknown]).collect()
            }
            (Some(Reference::Global(Meaning { is_action: true, .. })), Some(signature))
                if position != Position::Formula =>
            {
                signature.sorts.iter().map(|sort| sort.position()).collect()
            }
            (Some(&Reference::Global(Meaning { thing: None, is_action, builtin: Some(builtin) })), _)
                if !is_action || position != Position::Program =>
            {
                match builtin {
                    Builtin::Feasible | Builtin::Justified if is_action && position == Position::Unknown => {
                        vec![Position::Data]
                    }
                    Builtin::Feasible | Builtin::Justified => return None,
                    Builtin::Agent(word) => word.argument_positions(),
                    Builtin::NoneOf | Builtin::Reachable | Builtin::Always | Builtin::Eventually => {
                        vec![Position::Formula]
                    }
                    _ => vec![Position::Program],
                }
            }
            (Some(_), _) => vec![Position::Data],
            (None, _) => vec![Position::Unknown],
        })
    }

    fn bind_name(
        &mut self,
        id: ExprId,
        name: &Name,
        position: Position,
        arity: usize,
        locals: &mut Locals<'t>,
    ) {
        let local: Option<Reference> = locals.refer(&name.text, position);
        if local.is_none() && self.infers_names {
            self.infer(name, position, arity);
        }
        let mut files = [name.span.file].into_iter().chain(self.citable.citer);
        match local
            .or_else(|| files.find_map(|file| self.names.meaning(file, &name.text)).map(Reference::Global))
        {
            Some(reference) => drop(self.references.insert(id, reference)),
            None => {
                let undeclared = || {
                    Diagnostic::new(
                        name.span,
                        format!("`{}` is not declared", name.text),
                        self.help_for_undeclared(name, position, locals),
                    )
                };
                let swallowed: Option<Diagnostic> = (self.errors.len() < MAX_SUGGESTIONS)
                    .then(|| swallowed_keyword(self.sources, name))
                    .flatten();
                self.errors.push(swallowed.unwrap_or_else(undeclared));
            }
        }
    }

    fn help_for_undeclared(&self, name: &Name, position: Position, locals: &Locals<'t>) -> String {
        let text: &str = &name.text;
        let is_known = |part: &str| {
            part.parse::<i64>().is_ok()
                || locals.positions.get(part).is_some_and(|bound| !bound.is_empty())
                || matches!(self.names.thing(part), Some((Thing::Data(_), _)))
        };
        let mut differences = text.match_indices('-').take(16).map(|(at, _)| (&text[..at], &text[at + 1..]));
        if let Some((left, right)) = differences.find(|&(left, right)| is_known(left) && is_known(right)) {
            return format!("a hyphen is part of a name; for a difference, write `{left} - {right}`");
        }
        if let Some(at) =
            ["B_", "I_", "E_"].iter().filter_map(|operator| text.find(operator)).min().filter(|&at| at > 0)
        {
            return format!("put a space before `{}`", &text[at..]);
        }
        match self.declared_at.get(text) {
            Some(&place) if place.file != name.span.file => {
                return format!(
                    "it is declared at {}, which this file does not import before here",
                    self.sources.place(place)
                );
            }
            Some(&place) if place > name.span => {
                return format!(
                    "it is declared on line {}; move that above this use",
                    self.sources.line(place)
                );
            }
            Some(_) => return "a declaration cannot use its own name".to_owned(),
            None => {}
        }
        let candidates = self.names.visible(name.span.file).chain(locals.bound.iter().map(|local| local.0));
        match (self.errors.len() < MAX_SUGGESTIONS).then(|| nearest(text, candidates)).flatten() {
            Some(other) => format!("did you mean `{other}`?"),
            None => match position {
                Position::Program => format!("declare it first: `actions {text}`"),
                Position::Data => {
                    format!("declare it first, with `agents` or `param`, or bind it: `forall {text} in …`")
                }
                _ if self.protocol_place.is_some() => format!("declare it first: `states {text}`"),
                _ => format!("declare it first: `atoms {text}`"),
            },
        }
    }
}

/// The last one stands for all that follow.
fn operand_positions(expr: &Expr, outer: Position) -> Vec<Position> {
    match expr {
        Expr::And(_) | Expr::Binary(Operator::Plus, ..) => vec![outer],
        Expr::Binary(Operator::Sequence | Operator::Included, ..) | Expr::Star(_) | Expr::AtLeastOnce(_) => {
            vec![Position::Program]
        }
        Expr::Not(_)
        | Expr::Or(_)
        | Expr::OneOf(_)
        | Expr::Test(_)
        | Expr::Binary(Operator::Iff | Operator::Implies, ..) => vec![Position::Formula],
        Expr::Box(..) | Expr::Diamond(..) => vec![Position::Program, Position::Formula],
        Expr::Attitude(..) => vec![Position::Data, Position::Formula],
        _ => vec![Position::Data],
    }
}
