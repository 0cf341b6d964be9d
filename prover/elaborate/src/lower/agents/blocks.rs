//! Gives each agent its block and its variables, before anything that may mention them is read.

use std::rc::Rc;

use anml_kernel::{DefinedAtom, Formula, Sum, Summand, Symbol, Variable};
use anml_syntax::Span;
use rustc_hash::FxHashMap;

use crate::cast::{Kind, NamedVariable};
use crate::fault::{Elaborated, Errors, fail};
use crate::ground::agents::VariableFamily;
use crate::ground::grounder::{Binding, Grounder};
use crate::print::print_formula;
use crate::typed::declarations::{Block, DeclaredVariable};
use crate::typed::evaluate::MEMBERS_PER_NODE;
use crate::typed::expressions::DataId;
use crate::typed::symbols::Family;
use crate::typed::value::{Members, Value};

pub(crate) fn declare_blocks(grounder: &mut Grounder<'_>, errors: &mut Errors) {
    if grounder.theory.has_blocks {
        grounder.start_with_agents();
    }
    let mut places: FxHashMap<Symbol, Span> = FxHashMap::default();
    for block in &grounder.theory.blocks {
        errors.keep(for_agents(grounder, block, |grounder, agent| {
            declare_block(grounder, block, agent, &mut places)
        }));
    }
    grounder.has_errors |= !errors.is_empty();
}

/// Calls `visit` for each agent of a block, with the first level bound to that agent.
pub(super) fn for_agents<'a>(
    grounder: &mut Grounder<'a>,
    block: &Block,
    mut visit: impl FnMut(&mut Grounder<'a>, Symbol) -> Elaborated<()>,
) -> Elaborated<()> {
    let members: Members = grounder.value(block.agents)?.members();
    if !block.is_for_each && members.len() != 1 {
        let span: Span = grounder.theory.expressions[block.agents].span;
        let help = format!("for each member, write `agent i in {}`", grounder.sources.one_line(span));
        return fail(span, "expected one agent, but this is a group", help);
    }
    members.iter().try_for_each(|&member| {
        let agent: Symbol = grounder.vocabulary.name_of_one(member);
        grounder.with_bindings([Binding::Data(Value::One(member))], |grounder| visit(grounder, agent))
    })
}

fn declare_block(
    grounder: &mut Grounder<'_>,
    block: &Block,
    agent: Symbol,
    places: &mut FxHashMap<Symbol, Span>,
) -> Elaborated<()> {
    let span: Span = grounder.theory.expressions[block.agents].span;
    if let Some(rival) = places.insert(agent, span) {
        let rival: String = grounder.sources.place(rival);
        let message = format!("`{}` already has a block, at {rival}", grounder.terms().name(agent));
        return fail(span, message, "put its commands in one block");
    }
    let mut knows: Vec<Formula> = Vec::new();
    for known in &block.knows {
        knows.extend(grounder.named_instances(
            &grounder.theory.symbols[known.family],
            &known.arguments,
            known.span,
        )?);
    }
    let position: usize = grounder.agents.system.blocks.len();
    grounder.agents.system.blocks.push(anml_kernel::Block { agent, is_enforced: block.is_enforced, knows });
    grounder.agents.blocks.insert(agent, position);
    grounder.vocabulary.skips.extend(block.skip.map(|skip| (agent, skip)));
    block.variables.iter().try_for_each(|variable| declare_variable(grounder, position, variable))
}

/// Each instance is named by an atom, which for a switch also says that it is on.
fn declare_variable(grounder: &mut Grounder<'_>, block: usize, written: &DeclaredVariable) -> Elaborated<()> {
    let (name, span): (&str, Span) = (&grounder.theory.symbols.variable_names[written.name.0], written.span);
    let mut members = |&set: &DataId| grounder.value(set).map(|set| set.members());
    let domains: Vec<Members> = written.domains.iter().map(&mut members).collect::<Elaborated<_>>()?;
    let (values, kind): (Vec<i64>, Kind) = match written.range.as_ref().map(members).transpose()?.as_deref() {
        None => (vec![0, 1], Kind::Switch),
        Some([]) => {
            return fail(span, format!("`{name}` has an empty range"), "give it a value to start with");
        }
        Some(range) => {
            (range.iter().map(|&member| grounder.code_of(member).0).collect(), grounder.code_of(range[0]).1)
        }
    };
    let agent: &str = grounder.vocabulary.terms.name(grounder.agents.system.blocks[block].agent);
    let atoms = Rc::new(Family {
        name: format!("{agent}.{name}").into(),
        is_state: false,
        domains,
        is_single: false,
        is_in_use: true,
    });
    if grounder
        .agents
        .families
        .insert((block, written.name), VariableFamily { atoms: Rc::clone(&atoms), kind })
        .is_some()
    {
        return fail(span, format!("this agent has two variables named `{name}`"), "rename one");
    }
    for atom in grounder.all_instances(&atoms, span)? {
        grounder.meter.spend(values.len() / MEMBERS_PER_NODE, span)?;
        let name: String = print_formula(grounder.terms(), atom);
        let agents = &mut grounder.agents;
        let variable: usize = agents.system.variables.len();
        agents.system.variables.push(Variable { block, values: values.clone() });
        agents.cast.variables.push(NamedVariable { name, kind });
        agents.variables.insert(atom, variable);
        let value = Sum { constant: 0, summands: vec![Summand { variable, factor: 1 }] };
        let only_if_positive = [false, false, true];
        agents.system.defined_atoms.insert(atom, DefinedAtom::Sign(value, only_if_positive));
    }
    Ok(())
}
