//! The protocol's variables, and the `initially` and `sees` lines.

use anml_kernel::{Formula, Symbol};
use anml_syntax::Span;
use rustc_hash::FxHashMap;

use super::agents::for_agents;
use crate::fault::{Elaborated, Errors, Fault, fail};
use crate::ground::effects::Effect;
use crate::ground::grounder::{Binding, Grounder};
use crate::ground::quantity::WrittenAssignment;
use crate::print::print_formula;
use crate::typed::declarations::Setting;
use crate::typed::expressions::{self as typed, DataId, FormulaId};
use crate::typed::value::Value;

/// The states that one `initially` enters or negates.
pub(super) struct FirstStates {
    pub(super) literals: Vec<Formula>,
    pub(super) span: Span,
}

pub(super) fn declare_variables(grounder: &mut Grounder<'_>, errors: &mut Errors) {
    let (theory, variables) = (grounder.theory, &mut grounder.agents.variables);
    variables.agents = theory.symbols.agents.iter().map(|agent| agent.name.to_string()).collect();
    variables.words = theory.symbols.words.iter().map(|word| word.to_string()).collect();
    for &(family, span) in theory.variables.iter().filter(|(family, _)| theory.symbols[*family].is_in_use) {
        errors.keep(grounder.add_variables(&theory.symbols[family], None, span));
    }
}

/// Calls `visit` on each setting, and on one in a block for each of its agents.
fn for_settings<'a>(
    grounder: &mut Grounder<'a>,
    errors: &mut Errors,
    mut visit: impl FnMut(&mut Grounder<'a>, &'a Setting) -> Elaborated<()>,
) {
    let theory = grounder.theory;
    for setting in &theory.settings {
        errors.keep(grounder.with_mentions(|grounder| visit(grounder, setting)));
    }
    for (block, setting) in
        theory.blocks.iter().flat_map(|block| block.settings.iter().map(move |it| (block, it)))
    {
        errors.keep(
            grounder.with_mentions(|grounder| {
                for_agents(grounder, block, |grounder, _| visit(grounder, setting))
            }),
        );
    }
}

/// Gives the variables their first values, and returns what is said of the first states.
pub(super) fn read_initially(grounder: &mut Grounder<'_>, errors: &mut Errors) -> Vec<FirstStates> {
    let mut states: Vec<FirstStates> = Vec::new();
    let mut given: FxHashMap<usize, i64> = FxHashMap::default();
    for_settings(grounder, errors, |grounder, setting| {
        let Setting::Initially(id) = *setting else { return Ok(()) };
        let Effect { literals, assignments } = grounder.effect(id)?;
        states.push(FirstStates { literals, span: grounder.theory.expressions[id].span });
        assignments.iter().try_for_each(|assignment| set_first_value(grounder, assignment, &mut given))
    });
    states
}

fn set_first_value(
    grounder: &mut Grounder<'_>,
    written: &WrittenAssignment,
    given: &mut FxHashMap<usize, i64>,
) -> Elaborated<()> {
    let (position, span) = (written.assignment.variable, written.span);
    let variable = &mut grounder.agents.variables.all[position];
    let name: &str = &variable.name;
    let Some(value) = written.assignment.value.as_constant().filter(|_| written.undefined == Formula::FALSE)
    else {
        return fail(
            span,
            "no state comes before the first, so this cannot read one",
            "give it a fixed value",
        );
    };
    let Some(&code) = variable.values.iter().find(|&&code| i128::from(code) == value) else {
        return fail(
            span,
            format!("`{name}` starts with a value that is not in its range"),
            "widen the range",
        );
    };
    let earlier: Option<i64> =
        given.insert(position, code).or(variable.is_start_given.then_some(variable.start));
    if earlier.is_some_and(|earlier| earlier != code) {
        return fail(span, format!("`{name}` is given two different first values"), "keep one");
    }
    variable.start = code;
    Ok(())
}

pub(super) fn read_sees(grounder: &mut Grounder<'_>, errors: &mut Errors) {
    for_settings(grounder, errors, |grounder, setting| match *setting {
        Setting::Sees { agents, binds: false, ref seen } => {
            let agents: Vec<Symbol> = grounder.names(agents)?;
            show(grounder, &agents, seen)
        }
        Setting::Sees { agents, binds: true, ref seen } => show_each(grounder, agents, seen),
        Setting::Initially(_) => Ok(()),
    });
}

fn show_each(grounder: &mut Grounder<'_>, agents: DataId, seen: &[FormulaId]) -> Elaborated<()> {
    grounder.value(agents)?.members().iter().try_for_each(|&member| {
        let agent: Symbol = grounder.vocabulary.name_of_one(member);
        let bindings: Vec<Binding> = [grounder.bindings(), &[Binding::Data(Value::One(member))]].concat();
        grounder.with_bindings(bindings, |grounder| show(grounder, &[agent], seen))
    })
}

fn show(grounder: &mut Grounder<'_>, agents: &[Symbol], seen: &[FormulaId]) -> Elaborated<()> {
    for &id in seen {
        let bits: Vec<Formula> = bits_of(grounder, id)?;
        grounder
            .meter
            .spend(bits.len().saturating_mul(agents.len()), grounder.theory.expressions[id].span)?;
        let sight = &mut grounder.agents.cast.sight;
        agents.iter().for_each(|&agent| sight.given.entry(agent).or_default().extend(&bits));
        sight.private.extend(bits);
    }
    Ok(())
}

/// The bits of the basic states or the variables that are named.
fn bits_of(grounder: &mut Grounder<'_>, id: FormulaId) -> Elaborated<Vec<Formula>> {
    let (theory, span) = (grounder.theory, grounder.theory.expressions[id].span);
    match &theory.expressions[id].node {
        typed::Formula::Variable(variable) => {
            let positions: Vec<usize> = grounder.variables_named(variable)?;
            Ok(positions
                .into_iter()
                .flat_map(|at| grounder.agents.variables.all[at].number.bits.clone())
                .collect())
        }
        typed::Formula::Atom(family, arguments)
            if theory.symbols[*family].is_state && theory.protocol.is_some() =>
        {
            let states: Vec<Formula> = grounder.named_instances(&theory.symbols[*family], arguments, span)?;
            let protocol = &grounder.protocol.as_ref().ok_or(Fault::Reported)?.kernel;
            let Some(&derived) = states.iter().find(|&&state| !protocol.has_bit(state)) else {
                return Ok(states);
            };
            let message =
                format!("`{}` is derived from other states", print_formula(grounder.terms(), derived));
            fail(span, message, "name those: an agent sees whatever follows from them")
        }
        _ => fail(
            span,
            "`sees` lists states and variables",
            "an agent's block lists the atoms that it `knows`",
        ),
    }
}
