//! Lifts the rules that are moves to commands.

use anml_kernel::deep;
use anml_kernel::parametric::{Command, Member, Predicate};

use super::effects::Update;
use super::lifter::{Lifter, Lifting, Move};
use super::values::{Case, Label, Scope, renamed};
use crate::typed::declarations::{ProtocolPart, Rule, RuleKind};
use crate::typed::expressions::{Expressions, Formula, FormulaId, Junction, ProgramId};

/// Tells whether a rule has a box under nothing but connectives and quantifiers. If it has been read, those are moves.
pub(super) fn has_moves(expressions: &Expressions, rule: FormulaId) -> bool {
    match expressions[rule].node {
        Formula::Box(..) => true,
        Formula::Quantified(_, _, part) | Formula::Implies(_, part) | Formula::Iff(_, part) => {
            deep(|| has_moves(expressions, part))
        }
        Formula::Junction(_, ref parts) => {
            parts.first().is_some_and(|&first| deep(|| has_moves(expressions, first)))
        }
        _ => false,
    }
}

type BoxReader<'r, 'a, T> = &'r dyn Fn(&mut Lifter<'a>, ProgramId, FormulaId) -> Lifting<Vec<Case<T>>>;

/// What is to be made of each box, and of each guard. A box under a false guard is left out.
pub(super) struct Reader<'r, 'a, T> {
    pub(super) guard: &'r dyn Fn(&mut Lifter<'a>, FormulaId) -> Lifting<Predicate>,
    pub(super) of_box: BoxReader<'r, 'a, T>,
}

impl<'a> Lifter<'a> {
    /// Lists the rules that have moves, or else those that have none.
    pub(super) fn rule_bodies(&self, with_moves: bool) -> Vec<FormulaId> {
        let theory = self.theory;
        let body = |part: &ProtocolPart| match *part {
            ProtocolPart::Rule(Rule { kind: RuleKind::Rule(body), .. }) => Some(body),
            _ => None,
        };
        let bodies = theory.protocol.iter().flat_map(|protocol| &protocol.parts).filter_map(body);
        bodies.filter(|&body| has_moves(&theory.expressions, body) == with_moves).collect()
    }

    /// Reads each box of each rule, within its binders and its guard.
    pub(super) fn boxes<T>(&mut self, reader: &Reader<'_, 'a, T>) -> Lifting<Vec<Case<T>>> {
        let mut all: Vec<Case<T>> = Vec::new();
        for body in self.rule_bodies(true) {
            all.extend(self.boxes_of(body, reader)?);
        }
        Ok(all)
    }

    fn boxes_of<T>(&mut self, id: FormulaId, reader: &Reader<'_, 'a, T>) -> Lifting<Vec<Case<T>>> {
        let located = &self.theory.expressions[id];
        deep(|| match located.node {
            Formula::Quantified(_, ref binders, body) => {
                self.cases_of_instances(binders, &mut |this| this.boxes_of(body, reader))
            }
            Formula::Iff(guard, boxes) | Formula::Implies(guard, boxes) => match (reader.guard)(self, guard)?
            {
                Predicate::FALSE => Ok(Vec::new()),
                guard => self.boxes_of(boxes, reader).map(|cases| self.within(&Scope::of(guard), cases)),
            },
            Formula::Junction(Junction::All | Junction::Any | Junction::One, ref parts) => {
                let each: Vec<Vec<Case<T>>> =
                    parts.iter().map(|&part| self.boxes_of(part, reader)).collect::<Lifting<_>>()?;
                Ok(each.into_iter().flatten().collect())
            }
            Formula::Box(program, effect) => (reader.of_box)(self, program, effect),
            _ => self.refuse(located.span, "is no move"),
        })
    }

    pub(super) fn read_moves(&mut self) -> Lifting<()> {
        let of_box = |this: &mut Self, program: ProgramId, effect: FormulaId| {
            let labels: Vec<Case<Label>> = this.labels_of(program)?;
            let changes = this.effect(effect, true)?;
            let Update { writes, errs } = this.update(&changes, this.theory.expressions[effect].span)?;
            let each = labels.into_iter().map(|Case { scope, value: label }| Case {
                scope,
                value: Move {
                    scope: Scope::WHOLE,
                    label,
                    writes: writes.clone(),
                    errs,
                    overflows: Predicate::FALSE,
                },
            });
            Ok(each.collect())
        };
        let moves: Vec<Case<Move>> = self.boxes(&Reader { guard: &Self::formula, of_box: &of_box })?;
        let moves: Vec<Move> =
            moves.into_iter().map(|Case { scope, value }| Move { scope, ..value }).collect();
        for wired in self.with_channels(moves)? {
            self.add_command(wired);
        }
        Ok(())
    }

    fn add_command(&mut self, Move { scope, label, writes, errs, overflows }: Move) {
        if scope.condition == Predicate::FALSE {
            return;
        }
        self.errors.push(scope.some(&mut self.predicates, errs));
        self.overflows.push(scope.some(&mut self.predicates, overflows));
        let mut with_parameters =
            |it: Predicate| renamed(&mut self.predicates, it, &scope.variables, Member::Parameter);
        self.labels.push(label.map(&mut with_parameters));
        self.template.commands.push(Command {
            parameters: scope.variables.len() as u32,
            guard: with_parameters(scope.condition),
            writes: writes.into_iter().map(|(bit, value)| (bit, with_parameters(value))).collect(),
        });
    }
}
