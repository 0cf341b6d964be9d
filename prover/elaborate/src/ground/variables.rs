//! Grounds the uses of agents' variables: as formulas, in comparisons and in assignments.

use anml_kernel::{DefinedAtom, Formula, Sum, Summand, Symbol, Value as Assigned};
use anml_syntax::tree::Comparison;
use anml_syntax::{Span, nearest};

use super::agents::VariableFamily;
use super::grounder::Grounder;
use super::vocabulary::Generated;
use crate::cast::Kind;
use crate::fault::{Elaborated, Fault, fail};
use crate::print::print_formula;
use crate::typed::declarations::Assignment;
use crate::typed::expressions::{self as typed, AboutVariables, Amount, DataId, Operand, Variable};
use crate::typed::value::{Member, Members, Value};

/// A sum, with its canonical text.
#[derive(Default)]
struct Quantity {
    sum: Sum,
    text: String,
}

impl Grounder<'_> {
    /// The number that the kernel keeps for a member, and the kind of variable that can hold it.
    pub(crate) fn code_of(&self, member: Member) -> (i64, Kind) {
        match member {
            Member::Agent(agent) => (self.theory.symbols[agent].rank as i64, Kind::Agent),
            Member::Number(number) => (number, Kind::Number),
        }
    }

    pub(super) fn about_variables(&mut self, about: &AboutVariables) -> Elaborated<Formula> {
        match about {
            AboutVariables::Switch(variable) => self.switch(variable),
            AboutVariables::Compare(comparison, left, right) => self.comparison(*comparison, left, right),
            AboutVariables::Member { operand, set, is_negated } => {
                self.membership(operand, *set).map(|within| within.negated_if(*is_negated))
            }
        }
    }

    fn family_of(&mut self, variable: &Variable) -> Elaborated<VariableFamily> {
        self.mentions.add_system(variable.span);
        let owner: Symbol = self.name(variable.owner)?;
        let block: Option<usize> = self.agents.blocks.get(&owner).copied();
        if let Some(family) = block.and_then(|block| self.agents.families.get(&(block, variable.name))) {
            return Ok(family.clone());
        }
        if self.has_errors {
            return Err(Fault::Reported);
        }
        let names = &self.theory.symbols.variable_names;
        let name: &str = &names[variable.name.0];
        let own = self.agents.families.keys().filter(|&&(other, _)| Some(other) == block);
        let help: String = match nearest(name, own.map(|(_, name)| &*names[name.0])) {
            Some(other) => format!("did you mean `{other}`?"),
            None => format!("declare it in that agent's block: `var {name}`"),
        };
        fail(variable.span, format!("`{}` has no variable `{name}`", self.terms().name(owner)), help)
    }

    /// A variable where a formula stands.
    fn switch(&mut self, variable: &Variable) -> Elaborated<Formula> {
        let family: VariableFamily = self.family_of(variable)?;
        if family.kind != Kind::Switch {
            let text: String = self.sources.one_line(variable.span);
            let message = format!("expected a formula, but `{text}` has a range");
            return fail(variable.span, message, format!("compare it, as in `{text} = …`"));
        }
        self.atom(&family.atoms, &variable.arguments, variable.span)
    }

    /// What the first variable in `operands` holds.
    fn kind_of(&mut self, operands: &[&Operand]) -> Elaborated<Option<Kind>> {
        for operand in operands {
            let Operand::Sum { summands, .. } = operand else { continue };
            for summand in summands {
                if let Amount::Variable(variable) = &summand.amount {
                    return self.family_of(variable).map(|family| Some(family.kind));
                }
            }
        }
        Ok(None)
    }

    fn truth(&mut self, operand: &Operand) -> Elaborated<Formula> {
        match operand {
            Operand::Formula { formula, .. } => self.two_sided(*formula),
            Operand::Sum { summands, span } => match &**summands {
                [typed::Summand { amount: Amount::Variable(variable), .. }] => self.switch(variable),
                _ => fail(
                    *span,
                    "expected a formula, since the variable beside this is true or false",
                    "write `true` or `false`, or give the variable a range: `var x in 0..3`",
                ),
            },
        }
    }

    fn quantity(&mut self, operand: &Operand, wanted: Kind) -> Elaborated<Quantity> {
        let span: Span = operand.span();
        let mismatch = |found: &str| {
            let help = "only numbers add up, and a variable holds only what its range does";
            fail(span, format!("expected {}, but this has {found}", wanted.describe()), help)
        };
        let Operand::Sum { summands, .. } = operand else { return mismatch(Kind::Switch.describe()) };
        self.meter.spend(summands.len(), span)?;
        let mut quantity = Quantity::default();
        for (at, summand) in summands.iter().enumerate() {
            if at > 0 {
                quantity.text += if summand.is_subtracted { " - " } else { " + " };
            }
            let kind: Kind = self.add_summand(summand, &mut quantity)?;
            if kind != wanted {
                return mismatch(kind.describe());
            }
        }
        if wanted != Kind::Number && summands.len() > 1 { mismatch("a sum") } else { Ok(quantity) }
    }

    fn add_summand(&mut self, summand: &typed::Summand, into: &mut Quantity) -> Elaborated<Kind> {
        let factor: i8 = if summand.is_subtracted { -1 } else { 1 };
        match summand.amount {
            Amount::Variable(ref variable) => {
                let family: VariableFamily = self.family_of(variable)?;
                let [atom] = self.named_instances(&family.atoms, &variable.arguments, variable.span)?[..]
                else {
                    let help = "give it one agent or number for each argument";
                    return fail(variable.span, "this names several variables", help);
                };
                into.sum.summands.push(Summand { variable: self.agents.variables[&atom], factor });
                into.text += &print_formula(self.terms(), atom);
                Ok(family.kind)
            }
            Amount::Data(data) => {
                let Value::One(member) = self.value(data)? else {
                    let (span, help) =
                        (self.theory.expressions[data].span, "to ask whether it is a member, write `in`");
                    return fail(span, "a variable holds one value, and this is a set", help);
                };
                let (code, kind) = self.code_of(member);
                into.sum.constant += i128::from(code) * i128::from(factor);
                into.text += &self.theory.symbols.spell(member);
                Ok(kind)
            }
        }
    }

    fn comparison(&mut self, comparison: Comparison, left: &Operand, right: &Operand) -> Elaborated<Formula> {
        let kind: Kind = self.kind_of(&[left, right])?.expect("one side has a variable");
        let is_equation = matches!(comparison, Comparison::Equal | Comparison::Unequal);
        match kind {
            Kind::Switch if is_equation => {
                let (left, right) = (self.truth(left)?, self.truth(right)?);
                let terms = self.terms();
                let differences = [terms.all([left, !right]), terms.all([!left, right])];
                Ok(terms.any(differences).negated_if(comparison == Comparison::Equal))
            }
            _ if is_equation || kind == Kind::Number && comparison != Comparison::Subset => {
                let (left, right) = (self.quantity(left, kind)?, self.quantity(right, kind)?);
                Ok(self.compared(&left, comparison, &right))
            }
            _ => incomparable(kind, left.span()),
        }
    }

    fn membership(&mut self, operand: &Operand, set: DataId) -> Elaborated<Formula> {
        let kind: Kind = self.kind_of(&[operand])?.unwrap_or(Kind::Switch);
        if kind == Kind::Switch {
            return incomparable(kind, operand.span());
        }
        let (quantity, members): (Quantity, Members) =
            (self.quantity(operand, kind)?, self.value(set)?.members());
        if members.iter().any(|&member| self.code_of(member).1 != kind) {
            let span: Span = self.theory.expressions[set].span;
            return fail(span, "this mixes agents and numbers", "a variable holds one or the other");
        }
        let is_next = |one: &Member, other: &Member| matches!((one, other), (Member::Number(one), Member::Number(other)) if *one == other - 1);
        let mut runs: Vec<Formula> = Vec::new();
        for run in members.chunk_by(is_next) {
            let bounds: &[(Comparison, Member)] = match *run {
                [first, .., last] => &[(Comparison::AtLeast, first), (Comparison::AtMost, last)],
                _ => &[(Comparison::Equal, run[0])],
            };
            let mut within: Vec<Formula> = Vec::new();
            for &(comparison, member) in bounds {
                let sum = Sum { constant: self.code_of(member).0.into(), summands: Vec::new() };
                let bound = Quantity { sum, text: self.theory.symbols.spell(member) };
                within.push(self.compared(&quantity, comparison, &bound));
            }
            runs.push(self.terms().all(within));
        }
        Ok(self.terms().any(runs))
    }

    fn compared(&mut self, left: &Quantity, comparison: Comparison, right: &Quantity) -> Formula {
        // The comparison holds if the difference is negative, if it is zero, and if it is positive.
        let (operator, signs): (&str, [bool; 3]) = match comparison {
            Comparison::Less => ("<", [true, false, false]),
            Comparison::AtMost => ("<=", [true, true, false]),
            Comparison::Greater => (">", [false, false, true]),
            Comparison::AtLeast => (">=", [false, true, true]),
            Comparison::Unequal => ("!=", [true, false, true]),
            Comparison::Equal => ("=", [false, true, false]),
            Comparison::In | Comparison::NotIn | Comparison::Subset => unreachable!("these compare sets"),
        };
        let subtracted =
            right.sum.summands.iter().map(|&summand| Summand { factor: -summand.factor, ..summand });
        let difference = Sum {
            constant: left.sum.constant - right.sum.constant,
            summands: left.sum.summands.iter().copied().chain(subtracted).collect(),
        };
        let text = format!("{} {operator} {}", left.text, right.text);
        let atom: Formula = self.vocabulary.generated(Generated::Comparison(text.clone()), |_| text);
        self.agents.system.defined_atoms.insert(atom, DefinedAtom::Sign(difference, signs));
        atom
    }

    /// The variables that an assignment in `block` sets, and their new value.
    pub(crate) fn assignment(
        &mut self,
        block: usize,
        assignment: &Assignment,
    ) -> Elaborated<(Vec<usize>, Assigned)> {
        let Assignment { target, value } = assignment;
        let family: VariableFamily = self.family_of(target)?;
        let atoms: Vec<Formula> = self.named_instances(&family.atoms, &target.arguments, target.span)?;
        let variables: Vec<usize> = atoms.iter().map(|atom| self.agents.variables[atom]).collect();
        if variables.iter().any(|&variable| self.agents.system.variables[variable].block != block) {
            return self.foreign_variable(block, "set", target.span);
        }
        if family.kind == Kind::Switch {
            return Ok((variables, Assigned::Truth(self.truth(value)?)));
        }
        let sum: Sum = self.quantity(value, family.kind)?.sum;
        if !self.agents.is_own_sum(block, &sum) {
            return self.foreign_variable(block, "see", value.span());
        }
        Ok((variables, Assigned::Number(sum)))
    }

    fn foreign_variable<T>(&self, block: usize, verb: &str, span: Span) -> Elaborated<T> {
        let agent: &str = self.vocabulary.terms.name(self.agents.system.blocks[block].agent);
        fail(
            span,
            format!("`{agent}` cannot {verb} another agent's variable"),
            "let a message pass between them",
        )
    }
}

fn incomparable<T>(kind: Kind, span: Span) -> Elaborated<T> {
    fail(span, format!("{} cannot be compared in this way", kind.describe()), "use `=` or `!=`")
}
