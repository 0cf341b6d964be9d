//! Adds formulas to a typed theory.

use anml_kernel::deep;
use anml_syntax::Span;
use anml_syntax::tree::Comparison;

use crate::typed::expressions::{
    Binder, Captions, Data, DataForm, DataId, DataSort, Expressions, Formula, FormulaId, Junction, Level,
    Located, Shape, Stored,
};

pub(super) struct Writer<'a> {
    pub(super) expressions: &'a mut Expressions,
    /// All that it writes has this place.
    pub(super) span: Span,
}

impl Writer<'_> {
    fn located<T>(&self, node: T) -> Located<T> {
        Located { node, span: self.span, site: self.span, captions: Captions::default() }
    }

    pub(super) fn formula(&mut self, node: Formula) -> FormulaId {
        self.located(node).store(self.expressions)
    }

    pub(super) fn data(&mut self, form: DataForm, sort: DataSort) -> DataId {
        self.located(Data { form, sort, is_constant: false, varies: false }).store(self.expressions)
    }

    pub(super) fn variable(&mut self, level: usize) -> DataId {
        self.data(DataForm::Bound(Level(level)), DataSort::UNKNOWN)
    }

    fn join(&mut self, junction: Junction, operands: impl IntoIterator<Item = FormulaId>) -> FormulaId {
        let operands: Box<[FormulaId]> = operands.into_iter().collect();
        match *operands {
            [] => self.formula(Formula::Truth(junction == Junction::All)),
            [only] => only,
            _ => self.formula(Formula::Junction(junction, operands)),
        }
    }

    pub(super) fn all(&mut self, operands: impl IntoIterator<Item = FormulaId>) -> FormulaId {
        self.join(Junction::All, operands)
    }

    pub(super) fn any(&mut self, operands: impl IntoIterator<Item = FormulaId>) -> FormulaId {
        self.join(Junction::Any, operands)
    }

    pub(super) fn not(&mut self, operand: FormulaId) -> FormulaId {
        self.formula(Formula::Not(operand))
    }

    /// Unlike `->`, it is never suspected of being vacuous.
    pub(super) fn given(&mut self, premise: FormulaId, conclusion: FormulaId) -> FormulaId {
        let denied: FormulaId = self.not(premise);
        self.any([denied, conclusion])
    }

    pub(super) fn quantified(
        &mut self,
        junction: Junction,
        binders: &[Binder],
        body: FormulaId,
    ) -> FormulaId {
        if binders.is_empty() {
            body
        } else {
            self.formula(Formula::Quantified(junction, binders.into(), body))
        }
    }

    /// `data` may be a set or one value.
    pub(super) fn set_of(&mut self, data: DataId) -> DataId {
        match self.expressions[data].node.sort {
            DataSort { shape: Shape::Set, .. } => data,
            sort => self.data(DataForm::Union([data].into()), DataSort { shape: Shape::Set, ..sort }),
        }
    }

    pub(super) fn is_among(&mut self, value: DataId, whole: DataId) -> FormulaId {
        let whole: DataId = self.set_of(whole);
        self.formula(Formula::Compare(Comparison::In, value, whole))
    }

    /// Puts `values` for the first variables in data that is the same in every state.
    pub(super) fn with_values(&mut self, id: DataId, values: &[DataId]) -> DataId {
        let Data { form, sort, is_constant, .. } = self.expressions[id].node.clone();
        let mut part = |part: DataId| deep(|| self.with_values(part, values));
        let form: DataForm = match form {
            _ if is_constant => return id,
            DataForm::Bound(Level(level)) => return values[level],
            DataForm::Union(parts) => DataForm::Union(parts.iter().map(|&it| part(it)).collect()),
            DataForm::Intersection(parts) => {
                DataForm::Intersection(parts.iter().map(|&it| part(it)).collect())
            }
            DataForm::Difference(left, right) => DataForm::Difference(part(left), part(right)),
            DataForm::Range(first, last) => DataForm::Range(part(first), part(last)),
            DataForm::Arithmetic(operator, left, right) => {
                DataForm::Arithmetic(operator, part(left), part(right))
            }
            DataForm::Size(set) => DataForm::Size(part(set)),
            _ => unreachable!("no other data passes as alike for all members"),
        };
        self.data(form, sort)
    }
}
