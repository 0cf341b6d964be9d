//! Checks agents, groups and numbers, and the comparisons between them.

use anml_syntax::tree::{Comparison, Expr, ExprId, Name, Operator};

use super::checker::{BoundSort, Callee, Checker, Closure, Head, StemKey};
use super::mismatch::Wanted;
use crate::fault::{Elaborated, fail};
use crate::names::builtin::Builtin;
use crate::names::scope::Meaning;
use crate::names::table::Thing;
use crate::typed::expressions::{
    Captions, Data, DataForm, DataId, DataSort, Element, Formula, Shape, Stem, StemId,
};
use crate::typed::value::Value;

impl<'t> Checker<'_, 't> {
    pub(crate) fn data(&mut self, closure: Closure) -> Elaborated<DataId> {
        self.with_head(closure, |this, head| {
            let data: Data = this.data_at(head)?;
            Ok(this.store(data, closure, &head, Captions::default()))
        })
    }

    pub(crate) fn sort_of(&self, data: DataId) -> DataSort {
        self.expressions()[data].node.sort
    }

    /// Checks data that stands where a set is meant. One member counts as the set of just itself.
    pub(crate) fn set(&mut self, closure: Closure) -> Elaborated<DataId> {
        let data: DataId = self.data(closure)?;
        self.refuse_guessed_group(data).map(|()| data)
    }

    /// An undeclared name is taken for one agent, which is wrong if a group was meant.
    pub(crate) fn refuse_guessed_group(&self, data: DataId) -> Elaborated<()> {
        self.refuse_guess(data, |name| format!("{{{name}}}"))
    }

    /// `E_{G}` is no better than `E_G`, since a braced list is a union and one agent has `B_`.
    pub(super) fn refuse_guessed_believers(&self, mut data: DataId) -> Elaborated<()> {
        while let DataForm::Union(parts) = &self.expressions()[data].node.form
            && let [only] = **parts
        {
            data = only;
        }
        self.refuse_guess(data, |name| format!("B_{name}"))
    }

    fn refuse_guess(&self, data: DataId, for_one_agent: impl Fn(&str) -> String) -> Elaborated<()> {
        let data = &self.expressions()[data];
        match data.node.form {
            DataForm::Agent(agent) if self.scope.symbols[agent].is_inferred => {
                let name: &str = &self.scope.symbols[agent].name;
                let help = format!(
                    "list its members, as in `{{ann, bob}}`, or declare it with `agents`; for one agent, write `{}`",
                    for_one_agent(name)
                );
                fail(
                    data.site,
                    format!("`{name}` stands where a group does, and nothing says who is in it"),
                    help,
                )
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn number(&mut self, closure: Closure) -> Elaborated<DataId> {
        let data: DataId = self.data(closure)?;
        match self.sort_of(data) {
            DataSort { element: Element::Number | Element::Any, shape: Shape::One } => Ok(data),
            other => fail(
                self.span(closure),
                format!("expected a number, but this is {}", other.describe()),
                "use a literal, a `param` or a bound number",
            ),
        }
    }

    /// Checks an agent or a group.
    pub(crate) fn agents(&mut self, closure: Closure) -> Elaborated<DataId> {
        let data: DataId = self.data(closure)?;
        match self.sort_of(data) {
            sort @ DataSort { element: Element::Number, .. } => fail(
                self.span(closure),
                format!("expected an agent or a group, but this is {}", sort.describe()),
                "a numbered agent is written `c[k]`",
            ),
            _ => Ok(data),
        }
    }

    /// Checks the `k` or the `1..n` of `c[…]`.
    pub(crate) fn index(&mut self, closure: Closure) -> Elaborated<DataId> {
        let index: DataId = self.data(closure)?;
        match self.sort_of(index) {
            sort @ DataSort { element: Element::Agent, .. } => fail(
                self.span(closure),
                format!("expected a number, but this is {}", sort.describe()),
                "write `c[2]` or `c[1..n]`",
            ),
            _ => Ok(index),
        }
    }

    pub(super) fn each_data(&mut self, ids: &[ExprId], site: Closure) -> Elaborated<Box<[DataId]>> {
        ids.iter().map(|&id| self.data(site.at(id))).collect()
    }

    fn compound(&self, form: DataForm, sort: DataSort, operands: &[DataId]) -> Data {
        let is_constant = operands.iter().all(|&operand| self.expressions()[operand].node.is_constant);
        Data { form, sort, is_constant }
    }

    fn data_at(&mut self, head: Head<'t>) -> Elaborated<Data> {
        let (expr, site) = match head {
            Head::Form(expr, site) => (expr, site),
            Head::Call(call) => {
                if let Some(Builtin::Party(role)) = call.builtin() {
                    let form = DataForm::Party(role, self.program(self.only_argument(&call)?)?);
                    return Ok(Data { form, sort: DataSort::PARTY, is_constant: false });
                }
                let Some(data) = self.named_data(call.callee) else {
                    return self.wrong_sort(&head, Wanted::Data);
                };
                return self.require_arity(&call, 0).map(|()| data);
            }
        };
        match *expr {
            Expr::Number(number) => Ok(self.compound(DataForm::Number(number), DataSort::NUMBER, &[])),
            Expr::Numbered(ref stem, index) => {
                let index: DataId = self.index(site.at(index))?;
                let sort = DataSort { element: Element::Agent, ..self.sort_of(index) };
                let form = DataForm::Numbered(self.stem(stem), index);
                Ok(self.compound(form, sort, &[index]))
            }
            Expr::Set(ref parts) => {
                let parts: Box<[DataId]> = self.each_data(parts, site)?;
                let Some(element) = self.common_element(&parts) else {
                    return fail(
                        self.span(site),
                        "this mixes agents and numbers",
                        "a set holds one or the other",
                    );
                };
                Ok(self.compound(
                    DataForm::Union(parts.clone()),
                    DataSort { element, shape: Shape::Set },
                    &parts,
                ))
            }
            Expr::And(_) | Expr::Binary(Operator::Intersection, ..) => {
                let parts: Box<[DataId]> =
                    expr.children().map(|part| self.set(site.at(part))).collect::<Elaborated<_>>()?;
                let sort = DataSort { element: self.require_alike(&parts, site)?, shape: Shape::Set };
                Ok(self.compound(DataForm::Intersection(parts.clone()), sort, &parts))
            }
            Expr::Binary(Operator::Range, first, last) => {
                let [first, last] = [self.number(site.at(first))?, self.number(site.at(last))?];
                let sort = DataSort { element: Element::Number, shape: Shape::Set };
                Ok(self.compound(DataForm::Range(first, last), sort, &[first, last]))
            }
            Expr::Binary(operator @ (Operator::Plus | Operator::Minus), left, right) => {
                let sides = [self.set(site.at(left))?, self.set(site.at(right))?];
                self.sum_or_difference(operator == Operator::Plus, sides, site)
            }
            _ => self.wrong_sort(&head, Wanted::Data),
        }
    }

    pub(super) fn named_data(&self, callee: Callee) -> Option<Data> {
        let (form, sort): (DataForm, DataSort) = match callee {
            Callee::Variable(level, BoundSort::Data(sort)) => {
                return Some(Data { form: DataForm::Bound(level), sort, is_constant: false });
            }
            Callee::Global(Meaning { thing: Some(Thing::Agent(agent)), .. }) => {
                (DataForm::Agent(agent), DataSort::AGENT)
            }
            Callee::Global(Meaning { thing: Some(Thing::Constant(constant)), .. }) => {
                let is_group = matches!(self.scope.symbols[constant].value, Value::Set(_));
                (DataForm::Constant(constant), if is_group { DataSort::GROUP } else { DataSort::NUMBER })
            }
            _ => return None,
        };
        Some(Data { form, sort, is_constant: true })
    }

    /// Whether an expression with this head can only be data.
    pub(super) fn is_data(&self, head: &Head<'t>) -> bool {
        match head {
            Head::Call(call) => {
                self.named_data(call.callee).is_some() || matches!(call.builtin(), Some(Builtin::Party(_)))
            }
            Head::Form(expr, _) => matches!(
                expr,
                Expr::Number(_)
                    | Expr::Numbered(..)
                    | Expr::Set(_)
                    | Expr::Binary(Operator::Range | Operator::Minus | Operator::Intersection, ..)
            ),
        }
    }

    fn stem(&mut self, stem: &Name) -> StemId {
        let agent_count = self.scope.symbols.agents.len();
        let key = StemKey { name: stem.text.clone(), file: stem.span.file, agent_count };
        let stems: &mut Vec<Stem> = &mut self.output.expressions.stems;
        *self.output.stems.entry(key).or_insert_with(|| {
            stems.push(Stem { name: stem.text.clone(), agents: self.scope.numbered_agents(stem) });
            StemId(stems.len() - 1)
        })
    }

    fn common_element(&self, parts: &[DataId]) -> Option<Element> {
        parts.iter().try_fold(Element::Any, |common, &part| match (common, self.sort_of(part).element) {
            (Element::Any, element) | (element, Element::Any) => Some(element),
            (one, other) => (one == other).then_some(one),
        })
    }

    fn require_alike(&self, parts: &[DataId], site: Closure) -> Elaborated<Element> {
        let help = "the agent with the number `k` is written `c[k]`";
        self.common_element(parts)
            .map_or_else(|| fail(self.span(site), "this mixes agents and numbers", help), Ok)
    }

    fn sum_or_difference(&self, is_sum: bool, sides: [DataId; 2], site: Closure) -> Elaborated<Data> {
        let element: Element = self.require_alike(&sides, site)?;
        let is_arithmetic =
            element != Element::Agent && sides.iter().all(|&side| self.sort_of(side).shape == Shape::One);
        let [left, right] = sides;
        let form: DataForm = match (is_arithmetic, is_sum) {
            (true, true) => DataForm::Add(left, right),
            (true, false) => DataForm::Subtract(left, right),
            (false, true) => DataForm::Union(sides.into()),
            (false, false) => DataForm::Difference(left, right),
        };
        let shape = if is_arithmetic { Shape::One } else { Shape::Set };
        Ok(self.compound(form, DataSort { element, shape }, &sides))
    }

    pub(super) fn comparison_of_data(
        &mut self,
        comparison: Comparison,
        [left, right]: [Closure; 2],
        site: Closure,
    ) -> Elaborated<Formula> {
        let sides: [DataId; 2] = match comparison {
            Comparison::Less | Comparison::AtMost | Comparison::Greater | Comparison::AtLeast => {
                [self.number(left)?, self.number(right)?]
            }
            Comparison::In | Comparison::NotIn => [self.data(left)?, self.set(right)?],
            Comparison::Subset => [self.set(left)?, self.set(right)?],
            Comparison::Equal | Comparison::Unequal => {
                let sides = [self.data(left)?, self.data(right)?];
                if sides.iter().any(|&side| self.sort_of(side).shape == Shape::Set) {
                    sides.iter().try_for_each(|&side| self.refuse_guessed_group(side))?;
                }
                sides
            }
        };
        self.require_alike(&sides, site)?;
        Ok(Formula::Compare(comparison, sides[0], sides[1]))
    }
}
