//! Checks that formulas are *local*: they name no member of the group but through their free variables, and do not
//! depend on its size. An instance at some members is then a renaming of the instance at any others.

use anml_kernel::deep;
use anml_syntax::Span;
use anml_syntax::tree::{Attitude, Comparison};
use rustc_hash::FxHashSet;

use crate::parametric::{Census, Obstacle};
use crate::typed::declarations::{Definition, TypedTheory};
use crate::typed::expressions::{
    Argument, Binder, Clause, Data, DataForm, DataId, Element, Formula, FormulaId, Level, Program, ProgramId,
    Role, Shape,
};
use crate::typed::symbols::{ActId, Family, FamilyId};

pub(crate) type Checked<T = ()> = Result<T, Obstacle>;

const WHOLE_GROUP: &str = "speaks of the whole group at once";

/// What surrounds the formula at hand.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Context {
    /// The parameter of the schema that is a message.
    message: Option<Level>,
    /// It is asked only once that message is sent.
    is_sent: bool,
    /// It is a part of an action or a `done`, where the order of operands counts.
    is_name: bool,
}

pub(crate) struct Locality<'a> {
    pub(crate) theory: &'a TypedTheory,
    pub(crate) census: Census<'a>,
    context: Context,
    seen: FxHashSet<(FormulaId, Context)>,
    acts: FxHashSet<ActId>,
}

impl<'a> Locality<'a> {
    pub(crate) fn new(theory: &'a TypedTheory, census: Census<'a>) -> Self {
        let (context, seen, acts) = Default::default();
        Self { theory, census, context, seen, acts }
    }

    pub(crate) fn refuse<T>(&self, span: Span, fault: &str) -> Checked<T> {
        Err(self.census.blame(span, fault))
    }

    /// Runs `work` on a schema whose parameter at this level is a message.
    ///
    /// That may be one to a group, which in a crowd is never sent. So its receivers may matter only once it is sent, and
    /// its sender only as one who believes or intends. Then one message of which nothing is known stands for all such.
    pub(crate) fn with_message<T>(&mut self, message: Option<Level>, work: impl FnOnce(&mut Self) -> T) -> T {
        self.within(Context { message, ..Context::default() }, work)
    }

    fn within<T>(&mut self, context: Context, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer: Context = std::mem::replace(&mut self.context, context);
        let result: T = work(self);
        self.context = outer;
        result
    }

    /// A name that has the schema's message in it is listed in no crowd.
    fn name(&mut self, work: impl FnOnce(&mut Self) -> Checked) -> Checked {
        self.within(Context { is_name: true, ..Context::default() }, work)
    }

    fn is_message(&self, program: ProgramId) -> bool {
        matches!(self.theory.expressions[program].node, Program::Bound { level, .. } if Some(level) == self.context.message)
    }

    /// As a believer, `{x}` is `x`.
    fn form(&self, data: DataId) -> &'a DataForm {
        match &self.theory.expressions[data].node.form {
            DataForm::Union(parts) if let [only] = **parts => deep(|| self.form(only)),
            form => form,
        }
    }

    /// Tells whether `data` may have any number of members. It must treat alike all that no variable names.
    pub(crate) fn grows(&mut self, id: DataId) -> Checked<bool> {
        let located = &self.theory.expressions[id];
        deep(|| match located.node.form {
            _ if located.node.varies => self.refuse(located.span, "depends on the state"),
            DataForm::Bound(_) => Ok(false),
            DataForm::Party(_, message) if self.context.is_sent && self.is_message(message) => Ok(false),
            DataForm::Union(ref parts) | DataForm::Intersection(ref parts) => {
                parts.iter().try_fold(false, |grows, &part| Ok(self.grows(part)? || grows))
            }
            DataForm::Difference(left, right) => Ok(self.grows(left)? | self.grows(right)?),
            _ if located.node.is_constant => self.census.grows(id),
            DataForm::Range(left, right) | DataForm::Arithmetic(_, left, right) => {
                self.data(left).and(self.data(right)).map(|()| false)
            }
            DataForm::Size(set) => self.data(set).map(|()| false),
            _ => self.refuse(located.span, "may not be alike for all members"),
        })
    }

    pub(crate) fn data(&mut self, id: DataId) -> Checked {
        if self.grows(id)? { self.refuse(self.theory.expressions[id].span, WHOLE_GROUP) } else { Ok(()) }
    }

    /// Counts the variables that may be further members.
    pub(crate) fn count_members(&mut self, binders: &[Binder]) -> Checked<usize> {
        binders.iter().try_fold(0, |count, binder| match (self.grows(binder.domain)?, binder.over_subsets) {
            (true, true) => self.refuse(self.theory.expressions[binder.domain].span, WHOLE_GROUP),
            (grows, _) => Ok(count + binder.names.len() * usize::from(grows)),
        })
    }

    fn binders(&mut self, binders: &[Binder]) -> Checked {
        binders.iter().try_for_each(|binder| self.listed(binder.domain))
    }

    /// Something is said of each in a set, in the order of their declarations. No renaming keeps that order for two members.
    fn listed(&mut self, set: DataId) -> Checked {
        if self.context.is_name && self.count_variables(set) > 1 {
            return self.refuse(self.theory.expressions[set].span, "puts members in order inside a name");
        }
        self.data(set)
    }

    /// One that is a set counts as several.
    fn count_variables(&self, id: DataId) -> usize {
        let data: &Data = &self.theory.expressions[id].node;
        deep(|| match data.form {
            _ if data.is_constant => 0,
            DataForm::Bound(_) if data.sort.shape == Shape::One => 1,
            DataForm::Union(ref parts) => parts.iter().map(|&part| self.count_variables(part)).sum(),
            _ => 2,
        })
    }

    /// Returns the domains of a family, and whether any of them grows.
    pub(crate) fn domains(&mut self, wanted: FamilyId) -> Checked<(&'a [DataId], bool)> {
        let (mut found, mut grows): (&[DataId], bool) = (&[], false);
        for definition in &self.theory.definitions {
            if let Definition::Family { family, domains, .. } = definition
                && *family == wanted
            {
                found = domains;
                grows = domains.iter().try_fold(grows, |grows, &it| Checked::Ok(self.grows(it)? || grows))?;
            }
        }
        let family: &Family = &self.theory.symbols[wanted];
        if found.len() != family.domains.len() {
            return Err(Obstacle(format!("`{}` is not declared", family.name)));
        }
        Ok((found, grows))
    }

    pub(crate) fn formula(&mut self, id: FormulaId) -> Checked {
        if !self.seen.contains(&(id, self.context)) {
            deep(|| self.formula_at(id))?;
            self.seen.insert((id, self.context));
        }
        Ok(())
    }

    fn formula_at(&mut self, id: FormulaId) -> Checked {
        let expressions = &self.theory.expressions;
        let located = &expressions[id];
        match located.node {
            Formula::Truth(_) | Formula::Bound(_) => Ok(()),
            Formula::Atom(family, ref arguments) if !self.theory.symbols[family].is_state => {
                let is_one = |&data: &DataId| expressions[data].node.sort.shape == Shape::One;
                if self.domains(family)?.1 && (arguments.is_empty() || !arguments.iter().all(is_one)) {
                    return self.refuse(located.span, WHOLE_GROUP);
                }
                arguments.iter().try_for_each(|&data| self.data(data))
            }
            Formula::Not(operand) => self.formula(operand),
            Formula::Junction(_, ref operands) | Formula::NoneOf(ref operands) => {
                operands.iter().try_for_each(|&operand| self.formula(operand))
            }
            Formula::Implies(left, right) | Formula::Iff(left, right) => {
                self.formula(left).and(self.formula(right))
            }
            Formula::Quantified(_, ref binders, body) => self.binders(binders).and(self.formula(body)),
            Formula::Compare(Comparison::In | Comparison::NotIn | Comparison::Subset, part, whole) => {
                self.data(part).and(self.grows(whole).map(drop))
            }
            Formula::Compare(comparison, left, right)
                if matches!(comparison, Comparison::Equal | Comparison::Unequal)
                    || expressions[left].node.sort.element == Element::Number =>
            {
                self.data(left).and(self.data(right))
            }
            Formula::Box(program, body) | Formula::Diamond(program, body) if self.is_message(program) => {
                self.within(Context { is_sent: true, ..self.context }, |this| this.formula(body))
            }
            Formula::Box(program, body) | Formula::Diamond(program, body) => {
                self.program(program).and(self.formula(body))
            }
            Formula::Attitude(Attitude::EveryoneBelieves, agents, body) => {
                self.listed(agents).and(self.formula(body))
            }
            Formula::Attitude(Attitude::Believes | Attitude::Intends, agent, body)
            | Formula::Declared(_, agent, body) => match *self.form(agent) {
                DataForm::Party(Role::Sender, message) if self.is_message(message) => self.formula(body),
                _ => self.data(agent).and(self.formula(body)),
            },
            Formula::Done(program) if self.is_message(program) => Ok(()),
            Formula::Done(program) => self.name(|this| this.program(program)),
            Formula::Halts(program) => self.program(program),
            Formula::Included(part, whole) => self.program(part).and(self.program(whole)),
            Formula::Clause(_, message) if self.is_message(message) => {
                let symbols = &self.theory.symbols;
                symbols.acts_in_use().filter(|&act| symbols[act].is_message).try_for_each(|act| self.act(act))
            }
            Formula::Clause(_, action) if !self.context.is_name => {
                self.program(action).and(self.clauses_of(action))
            }
            _ => self.refuse(located.span, "may not be alike for all members"),
        }
    }

    pub(crate) fn clauses_of(&mut self, id: ProgramId) -> Checked {
        let located = &self.theory.expressions[id];
        match located.node {
            Program::Action { action, ref arguments, .. } => {
                self.theory.symbols.act(action, arguments.len()).map_or(Ok(()), |act| self.act(act))
            }
            _ => self.refuse(located.span, "has an FP and an RE that may be those of any act"),
        }
    }

    fn act(&mut self, act: ActId) -> Checked {
        let Some(written) = self.theory.acts[act.0].as_ref().filter(|_| self.acts.insert(act)) else {
            return Ok(());
        };
        let mut bodies = Clause::BOTH.into_iter().filter_map(|clause| written.clause(clause));
        let checked: Checked = self.with_message(None, |this| bodies.try_for_each(|body| this.formula(body)));
        // A caller may go on after an obstacle.
        checked.inspect_err(|_| {
            self.acts.clear();
            self.seen.clear();
        })
    }

    pub(crate) fn argument(&mut self, argument: Argument) -> Checked {
        match argument {
            Argument::Data(data) => self.data(data),
            Argument::Formula(formula) => self.name(|this| this.formula(formula)),
            Argument::Program(program) => self.name(|this| this.program(program)),
        }
    }

    pub(crate) fn program(&mut self, id: ProgramId) -> Checked {
        let located = &self.theory.expressions[id];
        deep(|| match located.node {
            Program::Action { performer, ref arguments, .. } => {
                let mut parts = performer.map(Argument::Data).into_iter().chain(arguments.iter().copied());
                parts.try_for_each(|part| self.argument(part))
            }
            Program::Bound { performer, .. } if self.context.is_sent || !self.is_message(id) => {
                performer.map_or(Ok(()), |performer| self.data(performer))
            }
            Program::Null | Program::Abort => Ok(()),
            Program::Test(test) => self.formula(test),
            Program::Sequence(first, second) | Program::Choice(first, second) => {
                self.program(first).and(self.program(second))
            }
            Program::Any(ref binders, body) => self.binders(binders).and(self.program(body)),
            Program::Star(body) | Program::AtLeastOnce(body) => self.program(body),
            _ => self.refuse(located.span, "may not be alike for all members"),
        })
    }
}
