//! Checks that a command reads only what its agent sees, and sets only what is its to set.

use anml_kernel::{Formula, Symbol};
use anml_syntax::Span;

use super::super::network::sight::{self, Access};
use super::commands::WrittenCommand;
use crate::cast::Trigger;
use crate::fault::{Elaborated, fail};
use crate::fold::Values;
use crate::ground::grounder::Grounder;
use crate::ground::quantity::WrittenAssignment;
use crate::ground::vocabulary::Generated;
use crate::print::print_formula;
use crate::variables::Variable;

pub(super) fn require_visible(
    grounder: &mut Grounder<'_>,
    block: usize,
    formula: Formula,
    span: Span,
) -> Elaborated<()> {
    if grounder.theory.has_network {
        let lowered: Formula = grounder.spell_out(formula);
        if grounder.terms().is_fact(lowered) {
            sight::check(
                grounder,
                grounder.agents.cast.blocks[block].agent,
                vec![lowered],
                Access::Read,
                span,
            )?;
        }
    }
    // With a protocol, everybody sees `start`.
    let start: Option<Formula> = grounder.protocol.is_some().then(|| grounder.vocabulary.start());
    let formula: Formula =
        grounder.terms().substitute(formula, &mut Values::from_iter(start.map(|it| (it, Formula::TRUE))));
    let written: Vec<Formula> = grounder.terms().atoms([formula]);
    let mut lowered: Formula = grounder.spell_out(formula);
    // That holds too where `legal` reads it.
    if let Some(start) =
        grounder.protocol.as_ref().and_then(|it| it.statechart.start).filter(|_| grounder.theory.has_network)
    {
        lowered =
            grounder.terms().substitute(lowered, &mut Values::from_iter([(start.unsigned(), Formula::TRUE)]));
    }
    let (terms, agents) = (&grounder.vocabulary.terms, &grounder.agents);
    if !terms.is_fact(lowered) {
        let message =
            "a command reads only the present: no box, attitude or temporal operator can stand here";
        return fail(span, message, "keep what matters in a variable, or ask `legal(a)`");
    }
    let (sight, own) = (&agents.cast.sight, &agents.cast.blocks[block]);
    let agent: &str = terms.name(own.agent);
    let is_given = |atom: &Formula| sight.given.get(&own.agent).is_some_and(|given| given.contains(atom));
    let is_due = |atom: &Formula| matches!(grounder.vocabulary.origin(*atom), Some(Generated::Due(_)));
    for atom in terms.atoms([lowered]).into_iter().chain(written.into_iter().filter(is_due)) {
        let variable = agents.variables.holding(atom).map(|at| &agents.variables.all[at]);
        let is_of_protocol = variable.is_some_and(|variable| variable.block.is_none())
            || grounder.protocol.as_ref().is_some_and(|protocol| protocol.kernel.has_bit(atom));
        let mut text: String =
            variable.map_or_else(|| print_formula(terms, atom), |variable| variable.name.clone());
        let performer = |action| terms.as_action(action).and_then(|it| it.performer);
        let help: String = match grounder.vocabulary.origin(atom) {
            _ if own.knows.contains(&atom)
                || is_given(&atom)
                || is_of_protocol && !sight.private.contains(&atom) =>
            {
                continue;
            }
            _ if variable.is_some_and(|variable| variable.block == Some(block)) => continue,
            _ if variable.is_some() || is_of_protocol => {
                format!("let a message tell it, or add `sees {agent}: {text}`")
            }
            Some(Generated::Undefined(_)) => continue,
            Some(&(Generated::Due(action) | Generated::DueAs(action, _)))
                if performer(action) == Some(own.agent) =>
            {
                continue;
            }
            Some(Generated::First) => {
                text = "start".to_owned();
                "to act before the first step, write `on start`".to_owned()
            }
            None if terms.is_atom(atom) => format!("add `knows {text}` to its block"),
            _ => "an agent sees the atoms that it `knows`, its own variables and replies, and the protocol"
                .to_owned(),
        };
        return fail(span, format!("`{agent}` cannot see `{text}`"), help);
    }
    Ok(())
}

pub(super) fn require_writable(
    grounder: &mut Grounder<'_>,
    command: &WrittenCommand,
    written: &WrittenAssignment,
) -> Elaborated<()> {
    for &read in written.assignment.value.bits.iter().chain([&written.undefined]) {
        require_visible(grounder, command.block, read, written.span)?;
    }
    let (agents, position) = (&grounder.agents, written.assignment.variable);
    let (variable, owner): (_, Symbol) =
        (&agents.variables.all[position], agents.cast.blocks[command.block].agent);
    let (name, agent): (&str, &str) = (&variable.name, grounder.vocabulary.terms.name(owner));
    let is_at_start: bool = command.response.triggers.iter().any(|&(trigger, _)| trigger == Trigger::Start);
    let (message, help): (String, &str) = match variable.block {
        Some(block) if block == command.block => return Ok(()),
        Some(_) => {
            (format!("`{agent}` cannot set another agent's variable"), "let a message pass between them")
        }
        None if agents.ruled.contains(&position) => (
            format!("`{agent}` cannot set `{name}`, which the protocol's rules use"),
            "set it in the effect of a move, with `:=`",
        ),
        None if is_at_start => {
            (format!("`on start` cannot set `{name}`, which is shared"), "write `initially`")
        }
        // An enforced agent's replies lapse only with a move of the protocol.
        None if agents.cast.blocks.iter().any(|block| block.is_enforced)
            && is_read_by_a_guard(grounder, variable) =>
        {
            (
                format!(
                    "`{agent}` cannot set `{name}` beside an enforced agent, since the rules read it through `start`"
                ),
                "set it in the effect of a move, or make it a variable of the block",
            )
        }
        None => {
            return sight::check(grounder, owner, variable.number.bits.clone(), Access::Write, command.span);
        }
    };
    fail(command.span, message, help)
}

fn is_read_by_a_guard(grounder: &Grounder<'_>, variable: &Variable) -> bool {
    let guards =
        grounder.protocol.iter().flat_map(|protocol| protocol.kernel.moves()).map(|offer| offer.guard);
    grounder.vocabulary.terms.atoms(guards).iter().any(|bit| variable.number.bits.contains(bit))
}
