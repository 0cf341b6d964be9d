//! The values of typed data, and the truth of comparisons between them.

use anml_kernel::deep;
use anml_syntax::Span;
use anml_syntax::tree::Comparison;

use super::expressions::{Arithmetic, DataForm, DataId, Expressions, Level, ProgramId, Role, Stem};
use super::symbols::Symbols;
use super::value::{Member, Members, Value, contains};
use crate::fault::{Elaborated, Excuse, fail, out_of_range};
use crate::meter::Meter;

const MAX_RANGE: i64 = 1_000_000;
const MAX_SUBSET_MEMBERS: usize = 20;

/// So many members of a set count as one node of expansion.
pub(crate) const MEMBERS_PER_NODE: usize = 8;

pub(crate) const DIVISION_BY_ZERO: &str = "it divides by zero";

/// What data is evaluated in.
pub(crate) trait Environment<'a> {
    fn symbols(&self) -> &'a Symbols;
    fn expressions(&self) -> &'a Expressions;
    fn meter(&mut self) -> &mut Meter;
    fn bound(&self, level: Level) -> Value;
    /// The sender or the receiver of a message.
    fn party(&mut self, role: Role, message: ProgramId) -> Elaborated<Value>;
    /// The value of a variable or a count.
    fn varying(&mut self, data: DataId) -> Elaborated<Value>;
}

/// The environment of data that stands under no binder.
pub(crate) struct NothingBound<'a> {
    pub(crate) symbols: &'a Symbols,
    pub(crate) expressions: &'a Expressions,
    pub(crate) meter: &'a mut Meter,
}

impl<'a> Environment<'a> for NothingBound<'a> {
    fn symbols(&self) -> &'a Symbols {
        self.symbols
    }

    fn expressions(&self) -> &'a Expressions {
        self.expressions
    }

    fn meter(&mut self) -> &mut Meter {
        self.meter
    }

    fn bound(&self, _: Level) -> Value {
        unreachable!("data binds no variables")
    }

    fn party(&mut self, _: Role, message: ProgramId) -> Elaborated<Value> {
        let span = self.expressions[message].span;
        fail(span, "a declaration of names cannot ask who sends or receives a message", "name the agents")
    }

    fn varying(&mut self, data: DataId) -> Elaborated<Value> {
        fail(
            self.expressions[data].span,
            "a declaration cannot depend on a variable or a count",
            "use a `param`",
        )
    }
}

pub(crate) fn value<'a>(environment: &mut impl Environment<'a>, id: DataId) -> Elaborated<Value> {
    let data = &environment.expressions()[id];
    let site: Span = data.site;
    environment.meter().spend(1, site)?;
    let members: Vec<Member> = match data.node.form {
        DataForm::Agent(agent) => return Ok(Value::One(Member::Agent(agent))),
        DataForm::Number(number) => return Ok(Value::One(Member::Number(number))),
        DataForm::Constant(constant) => return Ok(environment.symbols()[constant].value.clone()),
        DataForm::Bound(level) => return Ok(environment.bound(level)),
        DataForm::Party(role, message) => return environment.party(role, message),
        DataForm::Numbered(stem, index) => {
            let numbers: Value = operand(environment, index)?;
            environment.meter().spend(numbers.members().len(), site)?;
            return numbered(&environment.expressions().stems[stem.0], &numbers, site);
        }
        DataForm::Word(word) => return Ok(Value::One(Member::Word(word))),
        DataForm::Variable(_) | DataForm::Count(_) => return environment.varying(id),
        DataForm::Size(set) => {
            return Ok(Value::One(Member::Number(operand(environment, set)?.members().len() as i64)));
        }
        DataForm::Arithmetic(operator, left, right) => {
            return arithmetic(operator, number(environment, left)?, number(environment, right)?, site);
        }
        DataForm::Range(first, last) => range(number(environment, first)?, number(environment, last)?, site)?,
        DataForm::Union(ref parts) => {
            let mut members: Vec<Member> = Vec::new();
            for &part in parts {
                members.extend(operand(environment, part)?.members().iter());
            }
            if members.iter().any(|member| member.kind() != members[0].kind()) {
                return fail(site, "this mixes agents, numbers or words", "a set holds one kind");
            }
            members
        }
        DataForm::Intersection(ref parts) => return filtered(environment, parts[0], &parts[1..], true, site),
        DataForm::Difference(left, right) => return filtered(environment, left, &[right], false, site),
    };
    environment.meter().spend(members.len() / MEMBERS_PER_NODE, site)?;
    Ok(Value::set(members))
}

fn operand<'a>(environment: &mut impl Environment<'a>, id: DataId) -> Elaborated<Value> {
    deep(|| value(environment, id))
}

pub(crate) fn number<'a>(environment: &mut impl Environment<'a>, id: DataId) -> Elaborated<i64> {
    match operand(environment, id)? {
        Value::One(Member::Number(number)) => Ok(number),
        _ => no_number(environment.expressions()[id].span),
    }
}

/// The members of `first` that are in each of `others`, or else in none of them.
fn filtered<'a>(
    environment: &mut impl Environment<'a>,
    first: DataId,
    others: &[DataId],
    keeps_common: bool,
    site: Span,
) -> Elaborated<Value> {
    let mut kept: Vec<Member> = operand(environment, first)?.members().to_vec();
    environment.meter().spend(kept.len() / MEMBERS_PER_NODE, site)?;
    for &other in others {
        let other: Members = operand(environment, other)?.members();
        kept.retain(|member| contains(&other, member) == keeps_common);
    }
    Ok(Value::Set(kept.into()))
}

/// Only a variable, or a name that a trigger binds, can turn out to be of the wrong sort.
fn no_number<T>(span: Span) -> Elaborated<T> {
    fail(span, "expected a number, but this is an agent or a word", "only numbers add up, and have an order")
}

pub(crate) fn too_large<T>(span: Span) -> Elaborated<T> {
    fail(span, "this number is too large", format!("the largest is {}", i64::MAX))
}

pub(crate) fn arithmetic(operator: Arithmetic, left: i64, right: i64, site: Span) -> Elaborated<Value> {
    let (left, right) = (i128::from(left), i128::from(right));
    let quotient = || (left * right.signum()).div_euclid(right.abs());
    let result: i128 = match operator {
        Arithmetic::Sum => left + right,
        Arithmetic::Difference => left - right,
        Arithmetic::Product => left * right,
        _ if right == 0 => {
            return out_of_range(Excuse::Guard, site, DIVISION_BY_ZERO, "guard it with a comparison");
        }
        Arithmetic::Quotient => quotient(),
        Arithmetic::Remainder => left - quotient() * right,
    };
    i64::try_from(result).map(|number| Value::One(Member::Number(number))).or_else(|_| too_large(site))
}

fn range(first: i64, last: i64, site: Span) -> Elaborated<Vec<Member>> {
    if last.saturating_sub(first) >= MAX_RANGE {
        let message = format!("`{first}..{last}` passes the limit of {MAX_RANGE} numbers in a range");
        return fail(site, message, "use a smaller range");
    }
    Ok((first..=last).map(Member::Number).collect())
}

fn numbered(stem: &Stem, numbers: &Value, site: Span) -> Elaborated<Value> {
    let agent = |member: &Member| {
        let Member::Number(number) = member else { return no_number(site) };
        match stem.agents.get(number) {
            Some(&agent) => Ok(Member::Agent(agent)),
            None => out_of_range(
                Excuse::Guard,
                site,
                format!("there is no agent `{}{number}`", stem.name),
                "declare it with `agents`, or guard this with a comparison, as in `k < n`",
            ),
        }
    };
    match numbers {
        Value::One(number) => agent(number).map(Value::One),
        Value::Set(numbers) => numbers.iter().map(agent).collect::<Elaborated<_>>().map(Value::set),
    }
}

pub(crate) fn compare(comparison: Comparison, left: &Value, right: &Value, site: Span) -> Elaborated<bool> {
    let (left, right) = (left.members(), right.members());
    let is_order = matches!(
        comparison,
        Comparison::Less | Comparison::AtMost | Comparison::Greater | Comparison::AtLeast
    );
    Ok(match comparison {
        _ if is_order && !matches!((&*left, &*right), ([Member::Number(_)], [Member::Number(_)])) => {
            return no_number(site);
        }
        Comparison::Less => left < right,
        Comparison::AtMost => left <= right,
        Comparison::Greater => left > right,
        Comparison::AtLeast => left >= right,
        Comparison::Equal => left == right,
        Comparison::Unequal => left != right,
        Comparison::Subset => left.iter().all(|member| contains(&right, member)),
        Comparison::In | Comparison::NotIn => match *left {
            [member] => contains(&right, &member) == (comparison == Comparison::In),
            _ => {
                let message = "only one agent or number can be `in` a set";
                return fail(site, message, "for a group, write `subset`");
            }
        },
    })
}

pub(crate) fn count_subsets(members: &[Member], span: Span) -> Elaborated<usize> {
    if members.len() > MAX_SUBSET_MEMBERS {
        let message = format!(
            "this has {} members, which passes the limit of {MAX_SUBSET_MEMBERS} under `subset`",
            members.len()
        );
        return fail(span, message, "bind one member at a time");
    }
    Ok(1 << members.len())
}
