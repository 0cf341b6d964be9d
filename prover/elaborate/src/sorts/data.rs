//! Checks agents, groups and numbers, and the comparisons between them.

use anml_syntax::tree::{Comparison, Expr, ExprId, Name, Operator, Quantifier};

use super::checker::{BoundSort, Call, Callee, Checker, Closure, Head, StemKey};
use super::mismatch::Wanted;
use crate::fault::{Elaborated, fail};
use crate::names::builtin::Builtin;
use crate::names::scope::Meaning;
use crate::names::table::Thing;
use crate::notation::Row;
use crate::typed::expressions::{
    Arithmetic, Captions, Data, DataForm, DataId, DataSort, Element, Formula, FormulaId, Junction, Shape,
    Stem, StemId,
};
use crate::typed::value::Value;

impl<'t> Checker<'_, 't> {
    pub(crate) fn data(&mut self, closure: Closure) -> Elaborated<DataId> {
        self.with_head(closure, |this, head| {
            let data: Data = this.data_at(head)?;
            // Runs and goals name what varies, whether or not the rest is kept as it was written.
            let is_named: bool = matches!(data.form, DataForm::Count(_) | DataForm::Variable(_));
            let name = is_named.then(|| this.kept_caption(closure, "", Row::Postfix)).flatten();
            Ok(this.store(data, closure, &head, Captions { name, form: None }))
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
            sort @ DataSort { element: Element::Number | Element::Word, .. } => fail(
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
            sort @ DataSort { element: Element::Agent | Element::Word, .. } => fail(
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
        let varies = operands.iter().any(|&operand| self.expressions()[operand].node.varies);
        Data { form, sort, is_constant, varies }
    }

    fn arithmetic(&mut self, operator: Arithmetic, [left, right]: [Closure; 2]) -> Elaborated<Data> {
        let sides: [DataId; 2] = [self.number(left)?, self.number(right)?];
        Ok(self.compound(DataForm::Arithmetic(operator, sides[0], sides[1]), DataSort::NUMBER, &sides))
    }

    fn builtin_data(&mut self, builtin: Builtin, call: &Call<'t>) -> Elaborated<Data> {
        self.require_arity(call, if builtin == Builtin::Times { 2 } else { 1 })?;
        match builtin {
            Builtin::Party(role) => {
                let form = DataForm::Party(role, self.program(call.argument(0))?);
                Ok(Data { form, sort: DataSort::PARTY, is_constant: false, varies: false })
            }
            Builtin::Count => {
                Ok(Data::varying(DataForm::Count(self.counted_family(call.argument(0))?), DataSort::NUMBER))
            }
            Builtin::Size => {
                let set: DataId = self.set(call.argument(0))?;
                Ok(self.compound(DataForm::Size(set), DataSort::NUMBER, &[set]))
            }
            _ => self.arithmetic(Arithmetic::Product, [call.argument(0), call.argument(1)]),
        }
    }

    fn data_at(&mut self, head: Head<'t>) -> Elaborated<Data> {
        if let Some(variable) = self.variable(&head)? {
            return Ok(Data::varying(DataForm::Variable(variable), DataSort::UNKNOWN));
        }
        let (expr, site) = match head {
            Head::Form(expr, site) => (expr, site),
            Head::Call(call) => {
                let is_word = call.arguments.is_empty() && call.meaning().thing.is_some();
                if let Some(builtin) = call.builtin().filter(|builtin| builtin.is_data() && !is_word) {
                    return self.builtin_data(builtin, &call);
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
                        "this mixes agents, numbers or words",
                        "a set holds one kind; a name that is not declared counts as a word",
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
            Expr::Binary(Operator::Times, left, right) => {
                self.arithmetic(Arithmetic::Product, [site.at(left), site.at(right)])
            }
            Expr::Binary(Operator::Quotient, left, right) => {
                self.arithmetic(Arithmetic::Quotient, [site.at(left), site.at(right)])
            }
            Expr::Binary(Operator::Remainder, left, right) => {
                self.arithmetic(Arithmetic::Remainder, [site.at(left), site.at(right)])
            }
            Expr::Quantified(Quantifier::Count, ref binders, id) => {
                let mut env = site.env;
                let binders = self.binders(binders, &mut env)?;
                let counted = Formula::Quantified(Junction::Any, binders, self.formula(Closure { id, env })?);
                let counted: FormulaId = self.store(counted, site, &head, Captions::default());
                Ok(Data::varying(DataForm::Count(counted), DataSort::NUMBER))
            }
            _ => self.wrong_sort(&head, Wanted::Data),
        }
    }

    pub(super) fn named_data(&self, callee: Callee) -> Option<Data> {
        let (form, sort): (DataForm, DataSort) = match callee {
            Callee::Variable(level, BoundSort::Data(sort)) => {
                return Some(Data { form: DataForm::Bound(level), sort, is_constant: false, varies: false });
            }
            Callee::Global(Meaning { thing: Some(Thing::Word(word)), .. }) => {
                (DataForm::Word(word), DataSort { element: Element::Word, shape: Shape::One })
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
        Some(Data { form, sort, is_constant: true, varies: false })
    }

    /// Whether an expression with this head can only be data.
    pub(super) fn is_data(&self, head: &Head<'t>) -> bool {
        match head {
            Head::Call(call) => {
                let is_applied = !call.arguments.is_empty() && call.builtin().is_some();
                self.named_data(call.callee).is_some() && !is_applied
                    || call.builtin().is_some_and(Builtin::is_data)
            }
            Head::Form(expr, _) => matches!(
                expr,
                Expr::Number(_)
                    | Expr::Numbered(..)
                    | Expr::Set(_)
                    | Expr::Quantified(Quantifier::Count, ..)
                    | Expr::Binary(
                        Operator::Range
                            | Operator::Minus
                            | Operator::Intersection
                            | Operator::Times
                            | Operator::Quotient
                            | Operator::Remainder,
                        ..
                    )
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
        let (message, help) = match parts.iter().any(|&part| self.sort_of(part).element == Element::Word) {
            true => ("this mixes words with agents or numbers", "a word stands only for itself"),
            false => ("this mixes agents and numbers", "the agent with the number `k` is written `c[k]`"),
        };
        self.common_element(parts).map_or_else(|| fail(self.span(site), message, help), Ok)
    }

    fn sum_or_difference(&self, is_sum: bool, sides: [DataId; 2], site: Closure) -> Elaborated<Data> {
        let element: Element = self.require_alike(&sides, site)?;
        let is_arithmetic = matches!(element, Element::Number | Element::Any)
            && sides.iter().all(|&side| self.sort_of(side).shape == Shape::One);
        let [left, right] = sides;
        let form: DataForm = match (is_arithmetic, is_sum) {
            (true, true) => DataForm::Arithmetic(Arithmetic::Sum, left, right),
            (true, false) => DataForm::Arithmetic(Arithmetic::Difference, left, right),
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
