//! Gives each agent its block and its variables, before anything that may mention them is read.

use std::rc::Rc;

use anml_kernel::{Formula, Symbol};
use anml_syntax::Span;
use rustc_hash::FxHashMap;

use crate::cast;
use crate::fault::{Elaborated, Errors, fail};
use crate::ground::grounder::{Binding, Grounder};
use crate::typed::declarations::{Block, DeclaredVariable};
use crate::typed::ranges;
use crate::typed::symbols::{Family, VariableName};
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
pub(crate) fn for_agents<'a>(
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
    let blocks: &mut Vec<cast::Block> = &mut grounder.agents.cast.blocks;
    let position: usize = blocks.len();
    let (replies, triggered) = Default::default();
    blocks.push(cast::Block { agent, is_enforced: block.is_enforced, knows, replies, triggered });
    grounder.agents.blocks.insert(agent, position);
    grounder.vocabulary.skips.extend(block.skip.map(|skip| (agent, skip)));
    block.variables.iter().try_for_each(|variable| declare_variable(grounder, position, variable))
}

fn declare_variable(grounder: &mut Grounder<'_>, block: usize, written: &DeclaredVariable) -> Elaborated<()> {
    let agent: &str = grounder.vocabulary.terms.name(grounder.agents.cast.blocks[block].agent);
    let spelling: Box<str> = format!("{agent}.{}", written.name).into();
    let family: Rc<Family> = Rc::new(ranges::family(grounder, written, spelling)?);
    let name = grounder.theory.symbols.variable_names.get_index_of(&written.name);
    let name = VariableName(name.expect("the outline has the variables of all blocks"));
    if grounder.agents.families.insert((block, name), Rc::clone(&family)).is_some() {
        return fail(
            written.span,
            format!("this agent has two variables named `{}`", written.name),
            "rename one",
        );
    }
    grounder.add_variables(&family, Some(block), written.span)
}
