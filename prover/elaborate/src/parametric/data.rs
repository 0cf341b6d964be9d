//! Lifts data: constants, groups and bound variables.

use anml_kernel::deep;
use anml_kernel::parametric::{Predicate, Threshold};
use anml_syntax::Span;

use super::lifter::{Group, Lifter, Lifting, obstacle};
use super::values::{Case, Datum, Fixed, Scalar, Scope, Set};
use crate::typed::declarations::Definition;
use crate::typed::expressions::{Binder, DataForm, DataId, Stem};
use crate::typed::symbols::ConstantId;
use crate::typed::value::AgentId;

const MAX_SUBSET_MEMBERS: usize = 8;

impl Lifter<'_> {
    /// Finds the group whose size follows the parameter.
    pub(super) fn find_group(&mut self) -> Lifting<()> {
        let theory = self.theory;
        for definition in &theory.definitions {
            if let Definition::Group { constant, members } = *definition
                && theory.symbols[constant].is_in_use
                && self.group.is_none()
            {
                self.group = self
                    .growing_part(members)
                    .map(|group| Group { name: theory.symbols[constant].name.to_string(), ..group });
            }
        }
        // Until now the parameter was taken for the size, and no agent for a member.
        self.constants.clear();
        match self.group {
            Some(_) => Ok(()),
            None => obstacle(format!("it has no group of the form `c[1..{}]`", self.parameter)),
        }
    }

    /// Returns the group that `members` is, if it is of the form `c[1..n]`. It is asked with a surplus of 0.
    fn growing_part(&mut self, members: DataId) -> Option<Group> {
        let expressions = &self.theory.expressions;
        let DataForm::Numbered(stem, numbers) = expressions[members].node.form else { return None };
        let (first, last): (i64, i64) = self.growing_range(numbers).ok()??;
        let Stem { name, agents } = &expressions.stems[stem.0];
        let agents: Vec<AgentId> = (first..).map_while(|number| agents.get(&number).copied()).collect();
        let surplus: i64 = last.checked_sub(first)?.checked_add(1)?;
        (!agents.is_empty()).then(|| Group {
            name: String::new(),
            stem: name.clone(),
            first,
            surplus,
            agents,
        })
    }

    /// For a range that grows with the group, returns its first number, and its last less the size of the group.
    fn growing_range(&mut self, numbers: DataId) -> Lifting<Option<(i64, i64)>> {
        let DataForm::Range(first, last) = self.theory.expressions[numbers].node.form else {
            return Ok(None);
        };
        Ok(match (self.datum(first)?.as_scalar(), self.datum(last)?.as_scalar()) {
            (Some(&Scalar::Fixed(Fixed::Number(first))), Some(Scalar::Size(last)))
                if let [1, last, 1] = last.parts() =>
            {
                Some((first, last))
            }
            _ => None,
        })
    }

    pub(super) fn datum(&mut self, id: DataId) -> Lifting<Datum> {
        let located = &self.theory.expressions[id];
        let span: Span = located.span;
        self.spend(1, span)?;
        deep(|| match located.node.form {
            DataForm::Agent(agent) => self.agent(agent, span).map(|agent| Datum::of(Scalar::Fixed(agent))),
            DataForm::Number(number) => Ok(Datum::of(Scalar::number(number))),
            DataForm::Word(word) => Ok(Datum::of(Scalar::Fixed(Fixed::Word(word)))),
            DataForm::Constant(constant) => self.constant(constant, span),
            DataForm::Bound(level) => Ok(self.bindings[level.0].clone()),
            DataForm::Numbered(stem, numbers) => {
                self.numbered(&self.theory.expressions.stems[stem.0], numbers, span)
            }
            DataForm::Range(first, last) => {
                let (first, last): (i64, i64) = (self.fixed_number(first)?, self.fixed_number(last)?);
                self.spend(usize::try_from(last.saturating_sub(first)).unwrap_or(0), span)?;
                let fixed = (first..=last).map(|number| (Fixed::Number(number), Predicate::TRUE)).collect();
                Ok(Datum::Set(Set { fixed, ..Set::EMPTY }))
            }
            DataForm::Union(ref parts) => self.folded(parts, |this, both| this.predicates.any(both)),
            DataForm::Intersection(ref parts) => self.folded(parts, |this, both| this.predicates.all(both)),
            DataForm::Difference(left, right) => {
                self.folded(&[left, right], |this, [kept, taken]| this.predicates.all([kept, !taken]))
            }
            DataForm::Arithmetic(operator, left, right) => self.arithmetic(operator, [left, right], span),
            DataForm::Size(set) => {
                let set: Set = self.set(set)?;
                let elements = self
                    .elements(&set)
                    .into_iter()
                    .map(|it| Case { scope: it.scope, value: Predicate::TRUE });
                self.count(elements.collect(), span)
            }
            DataForm::Count(counted) => self.counted(counted).and_then(|counted| self.count(counted, span)),
            DataForm::Variable(ref variable) => self.variable_value(variable),
            DataForm::Party(..) => self.refuse(span, "asks about a message"),
        })
    }

    /// Refuses an agent who is a member of the group at some size.
    pub(super) fn agent(&self, agent: AgentId, span: Span) -> Lifting<Fixed> {
        let name: &str = &self.theory.symbols[agent].name;
        let is_member = |group: &Group| {
            let number: Option<i64> =
                name.trim_end_matches('\'').strip_prefix(&*group.stem).and_then(|it| it.parse().ok());
            group.agents.contains(&agent) || number.is_some_and(|number| number >= group.first)
        };
        match self.group.as_ref().filter(|group| is_member(group)) {
            Some(group) => obstacle(format!(
                "it names `{name}` at {}, and so is not alike for all members of `{}`",
                self.sources.place(span),
                group.name
            )),
            None => Ok(Fixed::Agent(agent)),
        }
    }

    fn constant(&mut self, wanted: ConstantId, span: Span) -> Lifting<Datum> {
        if let Some(known) = self.constants.get(&wanted) {
            return Ok(known.clone());
        }
        let (theory, mut values): (_, Vec<Datum>) = (self.theory, Vec::new());
        for definition in &theory.definitions {
            values.push(match *definition {
                Definition::Param { constant, ref name, default } if constant == wanted => match default {
                    _ if **name == *self.parameter => {
                        let surplus: i64 = self.group.as_ref().map_or(0, |group| group.surplus);
                        Datum::of(self.size(1, surplus.saturating_neg(), 1, span)?)
                    }
                    Some(default) => self.datum(default)?,
                    None => Datum::of(Scalar::Fixed(theory.symbols[constant].value.members()[0])),
                },
                Definition::Group { constant, members } if constant == wanted => {
                    Datum::Set(self.set(members)?)
                }
                _ => continue,
            });
        }
        let value: Datum = self.agreed(values, span)?;
        self.constants.insert(wanted, value.clone());
        Ok(value)
    }

    /// Returns what all the declarations of a name give it.
    pub(super) fn agreed<T: PartialEq>(&self, mut values: Vec<T>, span: Span) -> Lifting<T> {
        values.dedup();
        match values.pop() {
            Some(value) if values.is_empty() => Ok(value),
            _ => self.refuse(span, "needs a name that is not declared alike at every size"),
        }
    }

    fn numbered(&mut self, stem: &Stem, numbers: DataId, span: Span) -> Lifting<Datum> {
        if let Some((first, last)) = self.growing_range(numbers)? {
            let is_whole = |group: &Group| {
                (first, last) == (group.first, group.first - 1)
                    && stem.agents.get(&first) == group.agents.first()
            };
            return match self.group.as_ref().is_some_and(is_whole) {
                true => Ok(Datum::Set(Set { growing: Predicate::TRUE, ..Set::EMPTY })),
                false => self.refuse(span, "is a second group that grows"),
            };
        }
        let agent = |this: &Self, number: &Scalar| match number {
            Scalar::Fixed(Fixed::Number(number)) if let Some(&agent) = stem.agents.get(number) => {
                this.agent(agent, span)
            }
            Scalar::Fixed(_) => this.out_of_range(span),
            _ => this.refuse(span, "picks a member by its number"),
        };
        Ok(match self.datum(numbers)? {
            Datum::One(cases) => {
                let cases: Vec<Case<Scalar>> = self.split(cases);
                let each = cases
                    .into_iter()
                    .map(|it| Ok(Case { value: Scalar::Fixed(agent(self, &it.value)?), ..it }));
                Datum::One(each.collect::<Lifting<_>>()?)
            }
            Datum::Set(set) => {
                let each = set
                    .fixed
                    .into_iter()
                    .map(|(number, has)| Ok((agent(self, &Scalar::Fixed(number))?, has)));
                Datum::Set(Set { fixed: each.collect::<Lifting<_>>()?, ..Set::EMPTY })
            }
        })
    }

    pub(super) fn fixed_number(&mut self, id: DataId) -> Lifting<i64> {
        match self.datum(id)?.as_scalar() {
            Some(&Scalar::Fixed(Fixed::Number(number))) => Ok(number),
            _ => self.refuse(self.theory.expressions[id].span, "stands where only a fixed number can"),
        }
    }

    pub(super) fn size(&self, slope: i64, offset: i64, divisor: i64, span: Span) -> Lifting<Scalar> {
        match Threshold::new(slope, offset, divisor).map(Threshold::parts) {
            Some([0, number, _]) => Ok(Scalar::number(number)),
            _ => Threshold::new(slope, offset, divisor)
                .map(Scalar::Size)
                .map_or_else(|| self.refuse(span, "is too large"), Ok),
        }
    }

    fn folded(
        &mut self,
        parts: &[DataId],
        rule: fn(&mut Self, [Predicate; 2]) -> Predicate,
    ) -> Lifting<Datum> {
        let sets: Vec<Set> = parts.iter().map(|&part| self.set(part)).collect::<Lifting<_>>()?;
        let whole = sets.into_iter().reduce(|left, right| left.combined(&right, |both| rule(self, both)));
        Ok(Datum::Set(whole.unwrap_or(Set::EMPTY)))
    }

    /// A single value counts as the set of just itself.
    pub(super) fn set(&mut self, id: DataId) -> Lifting<Set> {
        let mut whole: Set = Set::EMPTY;
        for Case { scope, value } in self.sets(id)? {
            let part: Set = value.map(|has| scope.some(&mut self.predicates, has));
            whole = whole.combined(&part, |both| self.predicates.any(both));
        }
        Ok(whole)
    }

    /// Likewise, but with a case for each value of a variable.
    pub(super) fn sets(&mut self, id: DataId) -> Lifting<Vec<Case<Set>>> {
        match self.datum(id)? {
            Datum::Set(set) => Ok(Case::sole(set)),
            Datum::One(cases) => (self.split(cases).into_iter())
                .map(|Case { scope, value }| match Set::of(&mut self.predicates, &value) {
                    Some(value) => Ok(Case { scope, value }),
                    None => self
                        .refuse(self.theory.expressions[id].span, "has ever more values as the group grows"),
                })
                .collect(),
        }
    }

    /// Gives each value of a ladder a case of its own.
    pub(super) fn split(&mut self, cases: Vec<Case<Scalar>>) -> Vec<Case<Scalar>> {
        let mut split: Vec<Case<Scalar>> = Vec::new();
        for case in cases {
            let Scalar::Ladder(rungs) = &case.value else {
                split.push(case);
                continue;
            };
            for (at, rung) in rungs.iter().enumerate() {
                let is_higher: Predicate = rungs.get(at + 1).map_or(Predicate::FALSE, |next| next.is_reached);
                let exactly = Scope::of(self.predicates.all([rung.is_reached, !is_higher]));
                split.push(Case {
                    scope: case.scope.and(&mut self.predicates, &exactly),
                    value: Scalar::number(rung.value),
                });
            }
        }
        split
    }

    /// Returns what `lift` makes of each instance of `binders`. The members of the group are one instance.
    pub(super) fn instances<T>(
        &mut self,
        binders: &[Binder],
        lift: &mut dyn FnMut(&mut Self) -> Lifting<T>,
    ) -> Lifting<Vec<Case<T>>> {
        let Some((binder, inner)) = binders.split_first() else { return lift(self).map(Case::sole) };
        let (domain, span): (Set, Span) =
            (self.set(binder.domain)?, self.theory.expressions[binder.domain].span);
        let values = binder.names.iter().map(|_| self.values_of(binder, &domain, span));
        let values: Vec<Vec<Case<Datum>>> = values.collect::<Lifting<_>>()?;
        let mut all: Vec<Case<T>> = Vec::new();
        for Case { scope, value } in self.product(values, span)? {
            let cases: Vec<Case<T>> = self.binding(value, |this| this.instances(inner, lift))?;
            all.extend(self.within(&scope, cases));
        }
        Ok(all)
    }

    /// Likewise, where each instance has cases of its own.
    pub(super) fn cases_of_instances<T>(
        &mut self,
        binders: &[Binder],
        lift: &mut dyn FnMut(&mut Self) -> Lifting<Vec<Case<T>>>,
    ) -> Lifting<Vec<Case<T>>> {
        let instances: Vec<Case<Vec<Case<T>>>> = self.instances(binders, lift)?;
        Ok(instances.into_iter().flat_map(|instance| self.within(&instance.scope, instance.value)).collect())
    }

    fn values_of(&mut self, binder: &Binder, domain: &Set, span: Span) -> Lifting<Vec<Case<Datum>>> {
        if !binder.over_subsets {
            return Ok(self
                .elements(domain)
                .into_iter()
                .map(|it| Case { scope: it.scope, value: Datum::of(it.value) })
                .collect());
        }
        if domain.growing != Predicate::FALSE || !domain.is_plain() || domain.fixed.len() > MAX_SUBSET_MEMBERS
        {
            return self.refuse(span, "has too many subsets");
        }
        let subset = |chosen: usize| {
            let kept = domain.fixed.clone().into_iter().enumerate().filter(|(at, _)| chosen >> at & 1 == 1);
            Case {
                scope: Scope::WHOLE,
                value: Datum::Set(Set { fixed: kept.map(|it| it.1).collect(), ..Set::EMPTY }),
            }
        };
        Ok((0..1 << domain.fixed.len()).map(subset).collect())
    }
}
