//! Lifts effects, and works out what they write.

use std::collections::BTreeMap;

use anml_kernel::deep;
use anml_kernel::parametric::{Member, Predicate};
use anml_syntax::Span;

use super::hierarchy::States;
use super::lifter::{Lifter, Lifting, Link, Store};
use super::stores::Picked;
use super::values::{Case, Cell, Fixed, Rung, Scalar, Scope, reaches};
use crate::typed::declarations::Setting;
use crate::typed::expressions::{Assignment, DataId, Formula, FormulaId, Junction, Operand};
use crate::typed::symbols::FamilyId;

/// One conjunct of an effect.
#[derive(Clone)]
pub(super) enum Change {
    /// A state is entered or negated.
    State(Cell, bool),
    Variable(Cell, Scalar),
}

pub(super) struct Update {
    pub(super) writes: BTreeMap<usize, Predicate>,
    pub(super) errs: Predicate,
}

/// Where the assignments of an effect set one bit, and where they write it at all. Both are about its places.
#[derive(Default)]
struct Writing {
    sets: Vec<Predicate>,
    clears: Vec<Predicate>,
    writes: Vec<Predicate>,
}

impl Lifter<'_> {
    /// Lifts an effect, or if it is not `positive` its negation.
    pub(super) fn effect(&mut self, id: FormulaId, positive: bool) -> Lifting<Vec<Case<Change>>> {
        let (expressions, span) = (&self.theory.expressions, self.theory.expressions[id].span);
        let each = |this: &mut Self, operands: &[FormulaId], positive: bool| {
            Ok(operands.iter().map(|&it| this.effect(it, positive)).collect::<Lifting<Vec<_>>>()?.concat())
        };
        deep(|| match (&expressions[id].node, positive) {
            (&Formula::Not(operand), _) => self.effect(operand, !positive),
            (Formula::Junction(Junction::All, operands), true)
            | (Formula::Junction(Junction::Any, operands), false) => each(self, operands, positive),
            (Formula::NoneOf(operands), true) => each(self, operands, false),
            (&Formula::Quantified(Junction::All, ref binders, body), true)
            | (&Formula::Quantified(Junction::Any, ref binders, body), false) => {
                self.cases_of_instances(binders, &mut |this| this.effect(body, positive))
            }
            (&Formula::Implies(premise, conclusion), true)
                if matches!(expressions[premise].node, Formula::Compare(..)) =>
            {
                match self.formula(premise)? {
                    Predicate::FALSE => Ok(Vec::new()),
                    premise => {
                        self.effect(conclusion, true).map(|changes| self.within(&Scope::of(premise), changes))
                    }
                }
            }
            (&Formula::Atom(family, ref arguments), _) => self.literals(family, arguments, positive, span),
            (Formula::Variable(it), _) => self.literals(self.family_of(it)?, &it.arguments, positive, span),
            (Formula::Assignment(assignment), true) => self.assignment(assignment, span),
            (&Formula::Truth(value), _) if value == positive => Ok(Vec::new()),
            _ => self.refuse(span, "is no plain effect"),
        })
    }

    fn literals(
        &mut self,
        family: FamilyId,
        arguments: &[DataId],
        positive: bool,
        span: Span,
    ) -> Lifting<Vec<Case<Change>>> {
        let is_state: bool = self.theory.symbols[family].is_state;
        let made = |cells: Vec<Case<Cell>>, value: bool| {
            cells.into_iter().map(move |Case { scope, value: cell }| Case {
                scope,
                value: if is_state {
                    Change::State(cell, value)
                } else {
                    Change::Variable(cell, Scalar::number(value.into()))
                },
            })
        };
        if arguments.is_empty() && !positive {
            return Ok(made(self.cells(family, span)?, false).collect());
        }
        match self.picked_or_sole(family, arguments, span)? {
            Picked::Instance(cells) => Ok(made(cells, positive).collect()),
            Picked::Group { inside, outside } if positive => {
                Ok(made(inside, true).chain(made(outside, false)).collect())
            }
            Picked::Group { .. } => self.refuse(span, "is no plain effect"),
        }
    }

    fn assignment(
        &mut self,
        Assignment { target, value }: &Assignment,
        span: Span,
    ) -> Lifting<Vec<Case<Change>>> {
        let values: Vec<Case<Scalar>> = match *value {
            Operand::Data(data) => self.scalars(data)?,
            Operand::Formula(formula) => Case::sole(Scalar::boolean(self.formula(formula)?)),
        };
        let mut changes: Vec<Case<Change>> = Vec::new();
        for Case { scope, value: cell } in
            self.named_cells(self.family_of(target)?, &target.arguments, span)?
        {
            let each = values
                .iter()
                .cloned()
                .map(|it| Case { scope: it.scope, value: Change::Variable(cell.clone(), it.value) });
            changes.extend(self.within(&scope, each.collect()));
        }
        Ok(changes)
    }

    pub(super) fn update(&mut self, changes: &[Case<Change>], span: Span) -> Lifting<Update> {
        let (mut named, mut negated): (States, States) = Default::default();
        let (mut writings, mut errors): (BTreeMap<usize, Writing>, Vec<Predicate>) = Default::default();
        for Case { scope, value: change } in changes {
            match change {
                Change::State(cell, true) => self.include(&mut named, scope, cell),
                Change::State(cell, false) => self.include(&mut negated, scope, cell),
                Change::Variable(cell, value) => {
                    errors.push(self.assign(scope, cell, value, &mut writings, span)?)
                }
            }
        }
        let (parents, rivals): (Vec<Link>, Vec<Link>) = (self.parents.clone(), self.rivals.clone());
        let children: Vec<Link> =
            parents.iter().cloned().map(|it| Link { from: it.to, to: it.from, ..it }).collect();
        self.spend((parents.len() + rivals.len()) / 16, span)?;
        let entered: States = self.closure(named, &parents)?;
        let excluded: States = self.image(&entered, &rivals);
        let left: States = self.united(excluded, &negated);
        let left: States = self.closure(left, &children)?;
        for slot in entered.keys().chain(left.keys()) {
            if let Some(&Store::Bit(bit)) = self.stores.get(slot) {
                let [enters, negates, leaves] =
                    [&entered, &negated, &left].map(|it| it.get(slot).copied().unwrap_or(Predicate::FALSE));
                writings
                    .insert(bit, Writing { sets: vec![enters], clears: vec![negates], writes: vec![leaves] });
            }
        }
        let mut writes: BTreeMap<usize, Predicate> = BTreeMap::new();
        for (bit, Writing { sets, clears, writes: hits }) in writings {
            let [is_set, is_cleared, is_written] = [sets, clears, hits].map(|each| self.predicates.any(each));
            let (old, clash): (Predicate, Predicate) =
                (self.predicates.bit_at_places(bit), self.predicates.all([is_set, is_cleared]));
            errors
                .push(self.predicates.exists((0..self.predicates.arities()[bit]).map(Member::Place), clash));
            let is_kept: Predicate = self.predicates.all([old, !is_written]);
            writes.extend(Some((bit, self.predicates.any([is_set, is_kept]))).filter(|write| write.1 != old));
        }
        Ok(Update { writes, errs: self.predicates.any(errors) })
    }

    /// Adds the writes of one assignment. Returns where its value is out of range.
    fn assign(
        &mut self,
        scope: &Scope,
        cell: &Cell,
        value: &Scalar,
        writings: &mut BTreeMap<usize, Writing>,
        span: Span,
    ) -> Lifting<Predicate> {
        let mut bits: Vec<(usize, Predicate)> = Vec::new();
        let is_in_range: Predicate =
            match (self.stores.get(&cell.slot).cloned(), value.as_ladder()) {
                (Some(Store::Bit(bit)), Some(rungs)) => {
                    bits.push((bit, reaches(&rungs, 1)));
                    self.is_among_numbers(&rungs, &[0, 1])
                }
                (Some(Store::Ladder { least, bits: higher }), Some(rungs)) => {
                    self.spend(higher.len() / 4, span)?;
                    bits.extend(higher.iter().map(|&(value, bit)| (bit, reaches(&rungs, value))));
                    self.is_among_numbers(
                        &rungs,
                        &Vec::from_iter([least].into_iter().chain(higher.iter().map(|it| it.0))),
                    )
                }
                (Some(Store::OneHot { bits: fixed, growing }), None) => {
                    let is = |it: Fixed| Predicate::FALSE.negated_if(*value == Scalar::Fixed(it));
                    let member: Option<Member> =
                        if let Scalar::Member(member) = *value { Some(member) } else { None };
                    let last = Member::Place(cell.slot.arity());
                    bits.extend(fixed.iter().map(|&(it, bit)| (bit, is(it))));
                    bits.extend(growing.map(|bit| {
                        (bit, member.map_or(Predicate::FALSE, |it| self.predicates.same(last, it)))
                    }));
                    Predicate::FALSE.negated_if(
                        member.and(growing).is_some() || fixed.iter().any(|it| is(it.0) == Predicate::TRUE),
                    )
                }
                _ => return self.refuse(span, "keeps a number that grows with the group"),
            };
        let is_here: Predicate = cell.is_at_places(&mut self.predicates);
        for (bit, value) in bits {
            let [sets, clears, writes] = [value, !value, Predicate::TRUE].map(|it| {
                let both: Predicate = self.predicates.all([is_here, it]);
                scope.some(&mut self.predicates, both)
            });
            let writing: &mut Writing = writings.entry(bit).or_default();
            writing.sets.push(sets);
            writing.clears.push(clears);
            writing.writes.push(writes);
        }
        Ok(scope.some(&mut self.predicates, !is_in_range))
    }

    /// The `values` are sorted.
    fn is_among_numbers(&mut self, rungs: &[Rung], values: &[i64]) -> Predicate {
        let runs = values.chunk_by(|one, next| one + 1 == *next);
        let each = runs.map(|run| {
            self.predicates
                .all([reaches(rungs, run[0]), !reaches(rungs, run[run.len() - 1].saturating_add(1))])
        });
        let each: Vec<Predicate> = each.collect();
        self.predicates.any(each)
    }

    pub(super) fn read_initially(&mut self) -> Lifting<()> {
        let (theory, mut changes): (_, Vec<Case<Change>>) = (self.theory, Vec::new());
        let mut last: Option<Span> = None;
        for setting in &theory.settings {
            if let Setting::Initially(effect) = *setting {
                changes.extend(self.effect(effect, true)?);
                last = Some(theory.expressions[effect].span);
            }
        }
        let Some(span) = last else { return Ok(()) };
        let Update { writes, errs } = self.update(&changes, span)?;
        let values: Vec<(usize, Predicate)> = writes
            .into_iter()
            .map(|(bit, it)| (bit, self.template.at_first(&mut self.predicates, it)))
            .collect();
        if errs != Predicate::FALSE || values.iter().any(|it| it.1.unsigned() != Predicate::TRUE) {
            return self.refuse(span, "does not start all members alike at every size");
        }
        values.into_iter().for_each(|(bit, value)| self.template.first[bit] = value == Predicate::TRUE);
        Ok(())
    }
}
