//! Finds the sites of `feasible` and `justified` in the rules. This follows `ground/meanings.rs`.

use anml_kernel::deep;
use anml_syntax::Span;
use rustc_hash::FxHashSet;

use super::locality::Checked;
use super::pieces::{PieceOfMeaning, count_variables};
use super::sites::{Ask, Deed, Finder, Outline};
use crate::typed::declarations::{ProtocolPart, Rule, RuleKind};
use crate::typed::expressions::{
    Argument, DataId, Formula, FormulaId, Junction, LabelId, Program, ProgramId, Shape,
};
use crate::typed::symbols::FamilyId;

/// Reads the guard and the boxes of a rule.
type Moves<F> = fn(&mut F, FormulaId, FormulaId) -> Checked<Outline>;

impl Finder<'_, '_> {
    pub(super) fn rules(&mut self, label: LabelId, of_moves: Moves<Self>) -> Checked<Outline> {
        let theory = self.locality.theory;
        let rules =
            theory.protocol.iter().flat_map(|protocol| &protocol.parts).filter_map(|part| match part {
                ProtocolPart::Rule(rule) if rule.label == Some(label) => Some(rule),
                _ => None,
            });
        self.each(rules, |this, rule| match rule.kind {
            RuleKind::Rule(body) => this.rule(body, of_moves),
            _ => this.locality.refuse(rule.span, "is no rule with moves"),
        })
    }

    fn rule(&mut self, id: FormulaId, of_moves: Moves<Self>) -> Checked<Outline> {
        match *self.node(id) {
            Formula::Quantified(Junction::All, ref binders, body) => {
                self.for_all(binders, |this| this.rule(body, of_moves))
            }
            Formula::Iff(guard, boxes) | Formula::Implies(guard, boxes) => of_moves(self, guard, boxes),
            _ => self.locality.refuse(self.span(id), "is no rule with moves"),
        }
    }

    fn deed(&mut self, action: ProgramId) -> Checked<Deed> {
        let theory = self.locality.theory;
        let located = &theory.expressions[action];
        let Program::Action { performer, action: name, ref arguments } = located.node else {
            return self.locality.refuse(located.span, "is no single action");
        };
        let is_message: bool =
            theory.symbols.act(name, arguments.len()).is_some_and(|act| theory.symbols[act].is_message);
        let receivers: Option<DataId> = match arguments.first() {
            Some(&Argument::Data(first)) if is_message && self.locality.grows(first)? => Some(first),
            _ => None,
        };
        let others = arguments.iter().skip(receivers.iter().count()).copied();
        performer
            .map(Argument::Data)
            .into_iter()
            .chain(others)
            .try_for_each(|it| self.locality.argument(it))?;
        self.locality.clauses_of(action)?;
        Ok(Deed { action, depth: count_variables(&self.scope), receivers })
    }

    pub(super) fn feasible(&mut self, guard: FormulaId, boxes: FormulaId) -> Checked<Outline> {
        Ok(Outline::If(guard, self.requirement(boxes)?.into()))
    }

    fn requirement(&mut self, boxes: FormulaId) -> Checked<Outline> {
        let options: Vec<FormulaId> = match *self.node(boxes) {
            Formula::Junction(Junction::All, ref parts) => {
                return self.each(parts.iter().copied(), Self::requirement);
            }
            Formula::Quantified(Junction::All, ref binders, body) => {
                return self.for_all(binders, |this| this.requirement(body));
            }
            Formula::Junction(Junction::Any, ref options) => options.to_vec(),
            _ => vec![boxes],
        };
        let mut deeds: Vec<Deed> = Vec::new();
        for &option in &options {
            match *self.node(option) {
                Formula::Box(action, _) => deeds.push(self.deed(action)?),
                _ => return self.locality.refuse(self.span(option), "is no single move"),
            }
        }
        if deeds.len() > 1 && deeds.iter().any(|deed| deed.receivers.is_some()) {
            return self
                .locality
                .refuse(self.span(boxes), "offers a choice with a message to the whole group");
        }
        Ok(self.site(Ask::Feasible(deeds), self.span(boxes)))
    }

    /// What a deed alone implies is asked whatever the guard is, and so says more than `justified`.
    pub(super) fn justified(&mut self, _guard: FormulaId, boxes: FormulaId) -> Checked<Outline> {
        let theory = self.locality.theory;
        let mut meant: FxHashSet<FamilyId> = FxHashSet::default();
        for &PieceOfMeaning { state, .. } in self.meanings {
            // A state such as `asked({})` is entered where others are left.
            match *self.node(state) {
                Formula::Atom(family, ref it) if self.is_whole(family, it) && self.are_single(it) => {
                    meant.insert(family)
                }
                _ => return self.locality.refuse(self.span(state), "has a meaning, and is no single state"),
            };
        }
        for part in theory.protocol.iter().flat_map(|protocol| &protocol.parts) {
            if let ProtocolPart::Rule(Rule { kind: RuleKind::Rule(body), span, .. }) = *part
                && self.above_others(body).iter().any(|family| meant.contains(family))
            {
                return self.locality.refuse(span, "puts a state that has a meaning above others");
            }
        }
        self.justification(boxes)
    }

    /// Tells whether a state has all its arguments, and they are the same in every state.
    fn is_whole(&self, family: FamilyId, arguments: &[DataId]) -> bool {
        let theory = self.locality.theory;
        arguments.len() == theory.symbols[family].domains.len()
            && arguments.iter().all(|&it| !theory.expressions[it].node.varies)
    }

    fn are_single(&self, arguments: &[DataId]) -> bool {
        arguments.iter().all(|&it| self.locality.theory.expressions[it].node.sort.shape == Shape::One)
    }

    pub(super) fn families(&self, id: FormulaId) -> Vec<FamilyId> {
        match *self.node(id) {
            Formula::Atom(family, _) => vec![family],
            _ => self.operands(id).into_iter().flat_map(|operand| deep(|| self.families(operand))).collect(),
        }
    }

    /// Returns the state that a rule may derive, or have entered along with others.
    fn above_others(&self, rule: FormulaId) -> Vec<FamilyId> {
        match *self.node(rule) {
            Formula::Quantified(_, _, body) => deep(|| self.above_others(body)),
            Formula::Iff(_, right) | Formula::Implies(_, right) if self.has_box(right) => Vec::new(),
            Formula::Iff(state, _) | Formula::Implies(_, state)
                if matches!(self.node(state), Formula::Atom(..)) =>
            {
                self.families(state)
            }
            _ => Vec::new(),
        }
    }

    fn has_box(&self, id: FormulaId) -> bool {
        matches!(self.node(id), Formula::Box(..))
            || self.operands(id).into_iter().any(|it| deep(|| self.has_box(it)))
    }

    fn justification(&mut self, boxes: FormulaId) -> Checked<Outline> {
        match *self.node(boxes) {
            Formula::Junction(_, ref parts) => self.each(parts.iter().copied(), Self::justification),
            Formula::Quantified(_, ref binders, body) => {
                self.for_all(binders, |this| this.justification(body))
            }
            Formula::Box(action, effect) => {
                let depth: usize = count_variables(&self.scope);
                self.entered(effect, &|this| Ok(Deed { depth, ..this.deed(action)? }))
            }
            _ => self.locality.refuse(self.span(boxes), "is no move"),
        }
    }

    fn entered(&mut self, effect: FormulaId, deed: &dyn Fn(&mut Self) -> Checked<Deed>) -> Checked<Outline> {
        let span: Span = self.span(effect);
        let meanings: &[PieceOfMeaning] = self.meanings;
        let named: Vec<FamilyId> = self.families(effect);
        let is_named = |at: &usize| self.families(meanings[*at].state).iter().any(|it| named.contains(it));
        let meant: Vec<usize> = (0..meanings.len()).filter(is_named).collect();
        match *self.node(effect) {
            _ if meant.is_empty() => Ok(Outline::All(Vec::new())),
            Formula::Junction(Junction::All, ref parts) => {
                self.each(parts.iter().copied(), |this, part| this.entered(part, deed))
            }
            Formula::Quantified(Junction::All, ref binders, body) => {
                self.for_all(binders, |this| this.entered(body, deed))
            }
            Formula::Not(left) if matches!(self.node(left), Formula::Atom(_, it) if self.are_single(it)) => {
                Ok(Outline::All(Vec::new()))
            }
            Formula::Atom(family, ref entered) if self.is_whole(family, entered) => {
                self.each(meant, |this, meaning| {
                    let ask = Ask::Justified { deed: deed(this)?, meaning, entered: entered.to_vec() };
                    Ok(this.site(ask, span))
                })
            }
            _ => self.locality.refuse(span, "is no plain effect"),
        }
    }
}
