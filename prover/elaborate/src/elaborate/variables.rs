//! The variables of agents: their declarations, and the comparisons and assignments that use them.

use std::rc::Rc;

use anml_kernel::{DefinedAtom, Formula, Sum, Summand, Symbol, Value, Variable};
use anml_syntax::tree::{self, Comparison, Expr, ExprId, Operator};
use anml_syntax::{Span, nearest};

use super::data::{Data, Member};
use super::expand::{Call, Callee, Closure, Env, Head};
use super::names::{Family, Meaning, Thing};
use super::{Elaborated, Elaborator, fail};
use crate::cast::{Kind, NamedVariable};
use crate::print::print_formula;

const POSITIVE: [bool; 3] = [false, false, true];

/// A sum as it was written. A lone agent, or a variable over agents, is one too.
#[derive(Default)]
struct Quantity {
    sum: Sum,
    text: String,
    /// Of its terms.
    kinds: Vec<Kind>,
}

/// A use of a variable: its family, what it holds, and its arguments.
type Use<'t> = (usize, Kind, Call<'t>);

fn value_of(member: Member) -> (i64, Kind) {
    match member {
        Member::Agent(agent) => (agent as i64, Kind::Agent),
        Member::Number(number) => (number, Kind::Number),
    }
}

impl<'t> Elaborator<'t> {
    /// Each instance is named by an atom, which for a switch also says that it is on.
    pub(super) fn declare_variable(
        &mut self,
        block: usize,
        written: &'t tree::Variable,
        env: Env,
    ) -> Elaborated<()> {
        let tree::Family { name, domains } = &written.family;
        let domains: Vec<Rc<[Member]>> =
            domains.iter().map(|&id| self.members(Closure { id, env })).collect::<Elaborated<_>>()?;
        let range: Option<Rc<[Member]>> =
            written.range.map(|id| self.members(Closure { id, env })).transpose()?;
        let (values, kind): (Vec<i64>, Kind) = match range.as_deref() {
            None => (vec![0, 1], Kind::Switch),
            Some(members @ [first, ..]) => {
                (members.iter().map(|&member| value_of(member).0).collect(), value_of(*first).1)
            }
            Some([]) => {
                return fail(
                    name.span,
                    format!("`{}` has an empty range", name.text),
                    "give it a value to start with",
                );
            }
        };
        if self.system.families.insert((block, &name.text), (self.families.len(), kind)).is_some() {
            return fail(
                name.span,
                format!("this agent has two variables named `{}`", name.text),
                "rename one",
            );
        }
        let full: String =
            format!("{}.{}", self.terms.name(self.system.society.blocks[block].agent), name.text);
        self.families.push(Family { name: full.into(), is_state: false, domains, is_single: false });
        for atom in self.all_instances(self.families.len() - 1, name.span)? {
            self.spend(values.len() / 8, name.span)?;
            let variable: usize = self.system.society.variables.len();
            self.system.society.variables.push(Variable { block, values: values.clone() });
            self.system.cast.variables.push(NamedVariable { name: print_formula(&self.terms, atom), kind });
            self.system.variables.insert(atom, variable);
            self.system.society.defined_atoms.insert(
                atom,
                DefinedAtom::Sign(
                    Sum { constant: 0, summands: vec![Summand { variable, factor: 1 }] },
                    POSITIVE,
                ),
            );
        }
        Ok(())
    }

    /// The variable that `x`, inside a block, or `i.x` is.
    fn variable(&mut self, head: &Head<'t>) -> Elaborated<Option<Use<'t>>> {
        let (owner, call): (Option<ExprId>, Call<'t>) = match *head {
            Head::Call(ref call) => (None, call.clone()),
            Head::Form(Expr::Performed { performer, action, arguments }, site) => {
                (Some(*performer), self.call(action, arguments, site)?)
            }
            Head::Form(..) => return Ok(None),
        };
        let Callee::Global(Meaning { thing: Some(Thing::Variable), .. }) = call.callee else {
            return Ok(None);
        };
        let agent: Option<Symbol> = owner.map(|owner| self.agent(call.site.at(owner))).transpose()?;
        let block: Option<usize> =
            agent.map_or(self.system.reader, |agent| Some(self.system.blocks.get(&agent)?.0));
        let span: Span = self.span(call.site);
        self.mention_system(span);
        if let Some(&(family, kind)) =
            block.and_then(|block| self.system.families.get(&(block, &*call.name.text)))
        {
            return Ok(Some((family, kind, call)));
        }
        if !self.errors.is_empty() {
            return Err(super::Fault::Reported);
        }
        let own = self.system.families.keys().filter(|key| Some(key.0) == block).map(|key| key.1);
        let help: String = nearest(&call.name.text, own)
            .map_or(format!("declare it in that agent's block: `var {}`", call.name.text), |other| {
                format!("did you mean `{other}`?")
            });
        fail(
            span,
            format!(
                "`{}` has no variable `{}`",
                agent.map_or("this agent", |agent| self.terms.name(agent)),
                call.name.text
            ),
            help,
        )
    }

    /// A variable where a formula stands.
    pub(super) fn switch(&mut self, head: &Head<'t>) -> Elaborated<Formula> {
        match self.variable(head)? {
            Some((family, Kind::Switch, call)) => self.atom(family, &call),
            Some((_, _, call)) => {
                let text: String = self.sources.one_line(self.span(call.site));
                fail(
                    self.span(call.site),
                    format!("expected a formula, but `{text}` has a range"),
                    format!("compare it, as in `{text} = …`"),
                )
            }
            None => self.wrong_sort(head, "a formula"),
        }
    }

    /// The kind of the first variable in a sum, if it has one.
    fn varies(&mut self, closure: Closure) -> Elaborated<Option<Kind>> {
        self.with_head(closure, |this, head| match head {
            Head::Form(&Expr::Binary(Operator::Plus | Operator::Minus, left, right), site) => {
                Ok(this.varies(site.at(left))?.or(this.varies(site.at(right))?))
            }
            other => Ok(this.variable(&other)?.map(|variable| variable.1)),
        })
    }

    fn add_terms(&mut self, closure: Closure, factor: i8, into: &mut Quantity) -> Elaborated<()> {
        self.with_head(closure, |this, head| {
            if let Head::Form(
                &Expr::Binary(operator @ (Operator::Plus | Operator::Minus), left, right),
                site,
            ) = head
            {
                this.add_terms(site.at(left), factor, into)?;
                return this.add_terms(
                    site.at(right),
                    if operator == Operator::Plus { factor } else { -factor },
                    into,
                );
            }
            let (text, kind): (String, Kind) = match this.variable(&head)? {
                Some((family, kind, call)) => {
                    let [atom] = this.named_instances(family, &call)?[..] else {
                        return fail(
                            this.span(closure),
                            "this names several variables",
                            "give it one agent or number for each argument",
                        );
                    };
                    into.sum.summands.push(Summand { variable: this.system.variables[&atom], factor });
                    (print_formula(&this.terms, atom), kind)
                }
                None => {
                    let Data::One(member) = this.data(closure)? else {
                        return fail(
                            this.span(closure),
                            "a variable holds one value, and this is a set",
                            "to ask whether it is a member, write `in`",
                        );
                    };
                    into.sum.constant += i128::from(value_of(member).0) * i128::from(factor);
                    (this.spell(member), value_of(member).1)
                }
            };
            into.text += match (into.kinds.is_empty(), factor) {
                (true, _) => "",
                (false, 1) => " + ",
                (false, _) => " - ",
            };
            into.text += &text;
            into.kinds.push(kind);
            Ok(())
        })
    }

    fn quantity(&mut self, closure: Closure, wanted: Kind) -> Elaborated<Quantity> {
        let mut quantity: Quantity = Quantity::default();
        self.add_terms(closure, 1, &mut quantity)?;
        match quantity.kinds.iter().find(|&&kind| kind != wanted) {
            None if wanted == Kind::Number || quantity.kinds.len() == 1 => Ok(quantity),
            other => fail(
                self.span(closure),
                format!(
                    "expected {}, but this has {}",
                    wanted.describe(),
                    other.map_or("a sum", |kind| kind.describe())
                ),
                "only numbers add up, and a variable holds only what its range does",
            ),
        }
    }

    /// `None` unless a side has a variable.
    pub(super) fn comparison_of_variables(
        &mut self,
        comparison: Comparison,
        [left, right]: [Closure; 2],
    ) -> Elaborated<Option<Formula>> {
        if !self.has_blocks() {
            return Ok(None);
        }
        let Some(kind) = self.varies(left)?.or(self.varies(right)?) else { return Ok(None) };
        Ok(Some(match (comparison, kind) {
            (Comparison::Equal | Comparison::Unequal, Kind::Switch) => {
                let [left, right]: [Formula; 2] = [self.formula(left)?, self.formula(right)?];
                let differences: [Formula; 2] =
                    [self.terms.all([left, !right]), self.terms.all([!left, right])];
                self.terms.any(differences).negated_if(comparison == Comparison::Equal)
            }
            (Comparison::In | Comparison::NotIn, Kind::Number | Kind::Agent) => {
                let (quantity, members): (Quantity, Rc<[Member]>) =
                    (self.quantity(left, kind)?, self.members(right)?);
                if members.iter().any(|&member| value_of(member).1 != kind) {
                    return fail(
                        self.span(right),
                        "this mixes agents and numbers",
                        "a variable holds one or the other",
                    );
                }
                let within: Formula = self.membership(&quantity, &members);
                within.negated_if(comparison == Comparison::NotIn)
            }
            (Comparison::Equal | Comparison::Unequal, _)
            | (
                Comparison::Less | Comparison::AtMost | Comparison::Greater | Comparison::AtLeast,
                Kind::Number,
            ) => {
                let sides: [Quantity; 2] = [self.quantity(left, kind)?, self.quantity(right, kind)?];
                self.compared(&sides[0], comparison, &sides[1])
            }
            _ => {
                let message: String = format!("{} cannot be compared in this way", kind.describe());
                return fail(self.span(left).to(self.span(right)), message, "use `=` or `!=`");
            }
        }))
    }

    fn membership(&mut self, quantity: &Quantity, members: &[Member]) -> Formula {
        let follows = |&one: &Member, &other: &Member| matches!(one, Member::Number(number) if other == Member::Number(number + 1));
        let mut runs: Vec<Formula> = Vec::new();
        for run in members.chunk_by(follows) {
            let bounds: &[(Comparison, Member)] = match *run {
                [first, .., last] => &[(Comparison::AtLeast, first), (Comparison::AtMost, last)],
                _ => &[(Comparison::Equal, run[0])],
            };
            let mut within: Vec<Formula> = Vec::new();
            for &(comparison, member) in bounds {
                let sum: Sum = Sum { constant: value_of(member).0.into(), summands: Vec::new() };
                within.push(self.compared(
                    quantity,
                    comparison,
                    &Quantity { sum, text: self.spell(member), kinds: Vec::new() },
                ));
            }
            runs.push(self.terms.all(within));
        }
        self.terms.any(runs)
    }

    /// An atom that is named by the text of the comparison.
    fn compared(&mut self, left: &Quantity, comparison: Comparison, right: &Quantity) -> Formula {
        let (operator, signs): (&str, [bool; 3]) = match comparison {
            Comparison::Less => ("<", [true, false, false]),
            Comparison::AtMost => ("<=", [true, true, false]),
            Comparison::Greater => (">", POSITIVE),
            Comparison::AtLeast => (">=", [false, true, true]),
            Comparison::Unequal => ("!=", [true, false, true]),
            _ => ("=", [false, true, false]),
        };
        let subtracted = right
            .sum
            .summands
            .iter()
            .map(|&Summand { variable, factor }| Summand { variable, factor: -factor });
        let summands: Vec<Summand> = left.sum.summands.iter().copied().chain(subtracted).collect();
        let atom: Formula = self.terms.atom(&format!("{} {operator} {}", left.text, right.text));
        self.system.society.defined_atoms.insert(
            atom,
            DefinedAtom::Sign(Sum { constant: left.sum.constant - right.sum.constant, summands }, signs),
        );
        atom
    }

    pub(super) fn is_own_sum(&self, block: usize, sum: &Sum) -> bool {
        sum.summands.iter().all(|term| self.system.society.variables[term.variable].block == block)
    }

    /// `target = value` in a command of `block`, for each variable that the target names.
    pub(super) fn assignment(
        &mut self,
        block: usize,
        target: Closure,
        value: Closure,
    ) -> Elaborated<Vec<(usize, Value)>> {
        let (atoms, kind): (Vec<Formula>, Kind) =
            self.with_head(target, |this, head| match this.variable(&head)? {
                Some((family, kind, call)) => Ok((this.named_instances(family, &call)?, kind)),
                None => fail(
                    this.span(target),
                    "only a variable can be set",
                    "declare one in this block with `var`; atoms are fixed, and moves change states",
                ),
            })?;
        let variables: Vec<usize> = atoms.iter().map(|atom| self.system.variables[atom]).collect();
        let agent: Symbol = self.system.society.blocks[block].agent;
        let foreign = |this: &Self, closure: Closure, verb: &str| {
            fail(
                this.span(closure),
                format!("`{}` cannot {verb} another agent's variable", this.terms.name(agent)),
                "let a message pass between them",
            )
        };
        if variables.iter().any(|&variable| self.system.society.variables[variable].block != block) {
            return foreign(self, target, "set");
        }
        let assigned: Value = match kind {
            Kind::Switch => Value::Truth(self.formula(value)?),
            _ => Value::Number(self.quantity(value, kind)?.sum),
        };
        match &assigned {
            Value::Number(sum) if !self.is_own_sum(block, sum) => foreign(self, value, "see"),
            _ => Ok(variables.into_iter().map(|variable| (variable, assigned.clone())).collect()),
        }
    }
}
