//! Gives each variable its bits, and finds the variables that a use of a name stands for.

use std::rc::Rc;
use std::sync::Arc;

use anml_kernel::{Formula, Symbol};
use anml_syntax::{Span, nearest};

use super::grounder::Grounder;
use super::quantity::Quantity;
use super::vocabulary::Generated;
use crate::fault::{Elaborated, Excuse, Fault, fail, out_of_range};
use crate::number::{Number, width};
use crate::print::print_formula;
use crate::typed::evaluate::MEMBERS_PER_NODE;
use crate::typed::expressions::{DataId, Owner, Shape, Variable};
use crate::typed::symbols::{Family, Range, VariableName};
use crate::variables::{self, Kind};

impl Grounder<'_> {
    /// Adds each instance of a family of variables. The atom that names one is also the bit of a Boolean.
    pub(crate) fn add_variables(
        &mut self,
        family: &Family,
        block: Option<usize>,
        span: Span,
    ) -> Elaborated<()> {
        let Some(Range { members, start, is_start_given }) = &family.range else { return Ok(()) };
        let kind: Kind = family.kind().unwrap_or(Kind::Boolean);
        let values: Arc<[i64]> =
            members.as_ref().map_or([0, 1].into(), |all| all.iter().map(|it| it.code()).collect());
        let (least, most) = (i128::from(values[0]), i128::from(values[values.len() - 1]));
        self.meter.spend(values.len() / MEMBERS_PER_NODE, span)?;
        for atom in self.all_instances(family, span)? {
            let (name, position) = (print_formula(self.terms(), atom), self.agents.variables.all.len());
            let bit = |at: usize| {
                self.vocabulary.generated(Generated::Bit(position, at), |_| format!("(bit {at} of {name})"))
            };
            let bits: Vec<Formula> =
                if kind == Kind::Boolean { vec![atom] } else { (0..width(most - least)).map(bit).collect() };
            self.meter.spend(bits.len(), span)?;
            self.agents.named.insert(atom, position);
            let (all, values) = (&mut self.agents.variables, Arc::clone(&values));
            all.of_bit.extend(bits.iter().map(|&bit| (bit, position)));
            let number = Number::new(least, most, bits);
            all.all.push(variables::Variable {
                name,
                kind,
                number,
                values,
                start: start.code(),
                is_start_given: *is_start_given,
                block,
            });
        }
        Ok(())
    }

    pub(crate) fn family_of(&mut self, variable: &Variable) -> Elaborated<Rc<Family>> {
        match variable.owner {
            Owner::Block(owner, name) => self.family_in_block(owner, name, variable.span),
            Owner::Protocol(family) if self.theory.has_runs() => {
                self.mentions.add_protocol(variable.span);
                Ok(Rc::new(self.theory.symbols[family].clone()))
            }
            Owner::Protocol(family) => {
                let message = format!(
                    "`{}` is a variable, and nothing runs in this theory",
                    self.theory.symbols[family].name
                );
                fail(variable.span, message, "declare `states` and `rule`s, or `agent` blocks")
            }
        }
    }

    fn family_in_block(&mut self, owner: DataId, name: VariableName, span: Span) -> Elaborated<Rc<Family>> {
        self.mentions.add_system(span);
        let owner: Symbol = self.name(owner)?;
        let block: Option<usize> = self.agents.blocks.get(&owner).copied();
        if let Some(family) = block.and_then(|block| self.agents.families.get(&(block, name))) {
            return Ok(Rc::clone(family));
        }
        if self.has_errors {
            return Err(Fault::Reported);
        }
        let names = &self.theory.symbols.variable_names;
        let name: &str = &names[name.0];
        let own = self.agents.families.keys().filter(|&&(other, _)| Some(other) == block);
        let help: String = match nearest(name, own.map(|(_, name)| &*names[name.0])) {
            Some(other) => format!("did you mean `{other}`?"),
            None => format!("declare it in that agent's block: `var {name}`"),
        };
        let message = format!("`{}` has no variable `{name}`", self.terms().name(owner));
        // Where the owner is a variable, a guard may rule this value of it out.
        if self.assumptions.is_empty() {
            fail(span, message, help)
        } else {
            out_of_range(Excuse::Guard, span, message, help)
        }
    }

    /// The positions of the variables that `x`, `x(i)` or `x(G)` names.
    pub(crate) fn variables_named(&mut self, variable: &Variable) -> Elaborated<Vec<usize>> {
        let family: Rc<Family> = self.family_of(variable)?;
        let atoms: Vec<Formula> = self.named_instances(&family, &variable.arguments, variable.span)?;
        let positions = atoms.iter().map(|atom| self.agents.named.get(atom).copied().ok_or(Fault::Reported));
        let positions: Vec<usize> = positions.collect::<Elaborated<_>>()?;
        self.agents.ruled.extend(positions.iter().filter(|_| self.context.is_in_rule));
        Ok(positions)
    }

    /// The bits of the Booleans that are named.
    pub(super) fn booleans(&mut self, variable: &Variable) -> Elaborated<Vec<Formula>> {
        if self.family_of(variable)?.kind().is_some() {
            let text: String = self.sources.one_line(variable.span);
            let message = format!("expected a formula, but `{text}` has a range");
            return fail(variable.span, message, format!("compare it, as in `{text} = …`"));
        }
        let positions: Vec<usize> = self.variables_named(variable)?;
        Ok(positions.into_iter().map(|at| self.agents.variables.all[at].number.bits[0]).collect())
    }

    /// A variable where a formula stands. A family of them reads as a family of atoms does.
    pub(super) fn boolean(&mut self, variable: &Variable) -> Elaborated<Formula> {
        self.booleans(variable)?;
        let family: Rc<Family> = self.family_of(variable)?;
        if self.context.is_in_rule
            && variable.arguments.iter().any(|&it| self.theory.expressions[it].node.sort.shape != Shape::One)
        {
            self.booleans(&Variable { arguments: [].into(), ..variable.clone() })?;
        }
        self.instances_as_formula(&family, &variable.arguments, variable.span)
    }

    pub(super) fn variable_quantity(&mut self, variable: &Variable) -> Elaborated<Quantity> {
        let is_one = |&argument: &DataId| self.theory.expressions[argument].node.sort.shape != Shape::Set;
        let is_single: bool = variable.arguments.iter().all(is_one);
        let is_whole: bool = !variable.arguments.is_empty() || self.family_of(variable)?.is_single;
        let ([position], true) = (&self.variables_named(variable)?[..], is_single && is_whole) else {
            return fail(
                variable.span,
                "this names several variables",
                "give it one agent or number for each argument",
            );
        };
        let variables::Variable { name, kind, number, values, .. } =
            self.agents.variables.all[*position].clone();
        Ok(Quantity { kind, number, codes: Some(values), undefined: Formula::FALSE, text: name })
    }
}
