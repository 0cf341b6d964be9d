//! Agents, groups and numbers, which are all settled when a file is read.

use std::rc::Rc;

use anml_kernel::Symbol;
use anml_syntax::tree::{Comparison, Expr, ExprId, Name, Operator};
use anml_syntax::{Diagnostic, Span};

use super::expand::{Binding, Call, Callee, Closure, Head};
use super::names::{Builtin, Meaning, Thing};
use super::{Elaborated, Elaborator, Fault, fail};

const MAX_RANGE: i64 = 1_000_000;

/// How many members of a set count as one node of expansion.
const MEMBERS_PER_NODE: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Member {
    /// By order of declaration.
    Agent(usize),
    Number(i64),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Data {
    One(Member),
    /// In order.
    Set(Rc<[Member]>),
}

impl Data {
    pub(super) fn set(mut members: Vec<Member>) -> Self {
        members.sort();
        members.dedup();
        Self::Set(members.into())
    }

    /// A member counts as the set of just itself.
    pub(super) fn members(&self) -> Rc<[Member]> {
        match self {
            Self::One(member) => Rc::new([*member]),
            Self::Set(members) => Rc::clone(members),
        }
    }

    pub(super) fn describe(&self) -> &'static str {
        match self {
            Self::One(Member::Agent(_)) => "an agent",
            Self::One(Member::Number(_)) => "a number",
            Self::Set(members) if matches!(members.first(), Some(Member::Number(_))) => "a set of numbers",
            Self::Set(_) => "a group",
        }
    }
}

pub(super) fn contains(set: &[Member], member: &Member) -> bool {
    set.binary_search(member).is_ok()
}

impl<'t> Elaborator<'t> {
    pub(super) fn data(&mut self, closure: Closure) -> Elaborated<Data> {
        self.with_head(closure, |this, head| match head {
            Head::Call(
                ref call @ Call {
                    callee:
                        Callee::Bound(Binding::Data(ref data))
                        | Callee::Global(Meaning { thing: Some(Thing::Data(ref data)), .. }),
                    ..
                },
            ) => this.require_arity(call, 0).map(|()| data.clone()),
            Head::Call(ref call) if call.builtin() == Some(Builtin::Sender) => this.party(call, true),
            Head::Call(ref call) if call.builtin() == Some(Builtin::Receiver) => this.party(call, false),
            Head::Form(&Expr::Number(number), _) => Ok(Data::One(Member::Number(number))),
            Head::Form(Expr::Numbered(stem, index), site) => {
                this.numbered(stem, site.at(*index), Self::declared_agent)
            }
            Head::Form(Expr::Set(parts), site) => {
                let mut members: Vec<Member> = Vec::new();
                for &part in parts {
                    members.extend(this.members(site.at(part))?.iter());
                }
                this.checked_set(members, site)
            }
            Head::Form(Expr::And(parts), site) => this.intersection(parts, site),
            Head::Form(&Expr::Binary(Operator::Intersection, left, right), site) => {
                this.intersection(&[left, right], site)
            }
            Head::Form(&Expr::Binary(Operator::Range, first, last), site) => this.range(first, last, site),
            Head::Form(&Expr::Binary(operator @ (Operator::Plus | Operator::Minus), left, right), site) => {
                let (left, right): (Data, Data) = (this.data(site.at(left))?, this.data(site.at(right))?);
                this.sum_or_difference(operator == Operator::Plus, &left, &right, site)
            }
            other => this.wrong_sort(&other, "an agent, a group or a number"),
        })
    }

    pub(super) fn members(&mut self, closure: Closure) -> Elaborated<Rc<[Member]>> {
        Ok(self.data(closure)?.members())
    }

    pub(super) fn number(&mut self, closure: Closure) -> Elaborated<i64> {
        match self.data(closure)? {
            Data::One(Member::Number(number)) => Ok(number),
            other => fail(
                self.span(closure),
                format!("expected a number, but this is {}", other.describe()),
                "use a literal, a `param` or a bound number",
            ),
        }
    }

    pub(super) fn group(&mut self, closure: Closure) -> Elaborated<Rc<[Member]>> {
        let data: Data = self.data(closure)?;
        match data.members() {
            members if matches!(members.last(), Some(Member::Number(_))) => fail(
                self.span(closure),
                format!("expected an agent or a group, but this is {}", data.describe()),
                "a numbered agent is written `c[k]`",
            ),
            members => Ok(members),
        }
    }

    /// The name of an agent, or of a group that acts as one more.
    pub(super) fn agent(&mut self, closure: Closure) -> Elaborated<Symbol> {
        let members: Rc<[Member]> = self.group(closure)?;
        self.symbol_of(&members, self.span(closure))
    }

    /// A group of one is its member.
    pub(super) fn symbol_of(&mut self, members: &[Member], span: Span) -> Elaborated<Symbol> {
        self.spend(members.len(), span)?;
        let spelling: String = match members {
            [only] => self.spell(*only),
            _ => format!("{{{}}}", self.spell_all(members)),
        };
        let symbol: Symbol = self.terms.symbol(&spelling);
        self.named_data.entry(symbol).or_insert_with(|| {
            if let [only] = members { Data::One(*only) } else { Data::Set(members.into()) }
        });
        Ok(symbol)
    }

    pub(super) fn spell(&self, member: Member) -> String {
        match member {
            Member::Agent(agent) => self.agents[agent].to_string(),
            Member::Number(number) => number.to_string(),
        }
    }

    pub(super) fn spell_all(&self, members: &[Member]) -> String {
        members.iter().map(|&member| self.spell(member)).collect::<Vec<String>>().join(", ")
    }

    /// `c[k]` or `c[1..n]`, with `agent` to find or declare each of them.
    pub(super) fn numbered(
        &mut self,
        stem: &Name,
        index: Closure,
        agent: fn(&mut Self, &Name) -> Elaborated<Member>,
    ) -> Elaborated<Data> {
        let numbers: Data = self.data(index)?;
        let span: Span = self.span(index);
        let mut agents: Vec<Member> = Vec::new();
        self.spend(numbers.members().len(), span)?;
        for &member in numbers.members().iter() {
            let Member::Number(number) = member else {
                return fail(
                    span,
                    format!("expected a number, but this is {}", numbers.describe()),
                    "write `c[2]` or `c[1..n]`",
                );
            };
            agents.push(agent(
                self,
                &Name { text: format!("{}{number}", stem.text).into(), span: stem.span.to(span) },
            )?);
        }
        Ok(if matches!(numbers, Data::One(_)) { Data::One(agents[0]) } else { Data::set(agents) })
    }

    fn declared_agent(&mut self, name: &Name) -> Elaborated<Member> {
        match self.names.meaning(name.span.file, &name.text) {
            Some(Meaning { thing: Some(Thing::Data(Data::One(agent @ Member::Agent(_)))), .. }) => Ok(agent),
            _ => Err(Fault::OutOfRange(Diagnostic::new(
                name.span,
                format!("there is no agent `{}`", name.text),
                "declare it with `agents`, or guard this with a comparison, as in `k < n`",
            ))),
        }
    }

    fn checked_set(&mut self, members: Vec<Member>, site: Closure) -> Elaborated<Data> {
        self.spend(members.len() / MEMBERS_PER_NODE, self.span(site))?;
        let set: Data = Data::set(members);
        if let [Member::Agent(_), .., Member::Number(_)] = *set.members() {
            return fail(self.span(site), "this mixes agents and numbers", "a set holds one or the other");
        }
        Ok(set)
    }

    fn intersection(&mut self, parts: &[ExprId], site: Closure) -> Elaborated<Data> {
        let mut common: Vec<Member> = self.members(site.at(parts[0]))?.to_vec();
        self.spend(common.len() / MEMBERS_PER_NODE, self.span(site))?;
        for &part in &parts[1..] {
            let other: Rc<[Member]> = self.members(site.at(part))?;
            common.retain(|member| contains(&other, member));
        }
        Ok(Data::Set(common.into()))
    }

    fn range(&mut self, first: ExprId, last: ExprId, site: Closure) -> Elaborated<Data> {
        let (first, last): (i64, i64) = (self.number(site.at(first))?, self.number(site.at(last))?);
        if last.saturating_sub(first) >= MAX_RANGE {
            return fail(
                self.span(site),
                format!("`{first}..{last}` passes the limit of {MAX_RANGE} numbers in a range"),
                "use a smaller range",
            );
        }
        self.checked_set((first..=last).map(Member::Number).collect(), site)
    }

    fn sum_or_difference(
        &mut self,
        is_sum: bool,
        left: &Data,
        right: &Data,
        site: Closure,
    ) -> Elaborated<Data> {
        if let (&Data::One(Member::Number(left)), &Data::One(Member::Number(right))) = (left, right) {
            return match if is_sum { left.checked_add(right) } else { left.checked_sub(right) } {
                Some(number) => Ok(Data::One(Member::Number(number))),
                None => {
                    fail(self.span(site), "this number is too large", format!("the largest is {}", i64::MAX))
                }
            };
        }
        let (left, right): (Rc<[Member]>, Rc<[Member]>) = (left.members(), right.members());
        self.require_alike(&left, &right, site)?;
        let members: Vec<Member> = match is_sum {
            true => [&*left, &*right].concat(),
            false => left.iter().copied().filter(|member| !contains(&right, member)).collect(),
        };
        // What a difference takes away was work too.
        self.spend(left.len().saturating_sub(members.len()) / MEMBERS_PER_NODE, self.span(site))?;
        self.checked_set(members, site)
    }

    fn require_alike(&self, left: &[Member], right: &[Member], site: Closure) -> Elaborated<()> {
        match (left.first(), right.first()) {
            (Some(left), Some(right)) if std::mem::discriminant(left) != std::mem::discriminant(right) => {
                fail(
                    self.span(site),
                    "this mixes agents and numbers",
                    "the agent with the number `k` is written `c[k]`",
                )
            }
            _ => Ok(()),
        }
    }

    pub(super) fn compare(
        &mut self,
        comparison: Comparison,
        left: ExprId,
        right: ExprId,
        site: Closure,
    ) -> Elaborated<bool> {
        let accepts: fn(std::cmp::Ordering) -> bool = match comparison {
            Comparison::Less => std::cmp::Ordering::is_lt,
            Comparison::AtMost => std::cmp::Ordering::is_le,
            Comparison::Greater => std::cmp::Ordering::is_gt,
            Comparison::AtLeast => std::cmp::Ordering::is_ge,
            _ => return self.compare_sets(comparison, left, right, site),
        };
        Ok(accepts(self.number(site.at(left))?.cmp(&self.number(site.at(right))?)))
    }

    fn compare_sets(
        &mut self,
        comparison: Comparison,
        left: ExprId,
        right: ExprId,
        site: Closure,
    ) -> Elaborated<bool> {
        let (left, right): (Rc<[Member]>, Rc<[Member]>) =
            (self.members(site.at(left))?, self.members(site.at(right))?);
        self.require_alike(&left, &right, site)?;
        self.spend(left.len() / MEMBERS_PER_NODE, self.span(site))?;
        match comparison {
            Comparison::Equal => Ok(left == right),
            Comparison::Unequal => Ok(left != right),
            Comparison::Subset => Ok(left.iter().all(|member| contains(&right, member))),
            _ if left.len() == 1 => Ok(contains(&right, &left[0]) == (comparison == Comparison::In)),
            _ => fail(
                self.span(site),
                "only one agent or number can be `in` a set",
                "for a group, write `subset`",
            ),
        }
    }
}
