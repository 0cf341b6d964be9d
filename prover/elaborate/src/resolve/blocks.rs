//! Checks the sorts in an `agent` block.

use anml_syntax::tree::{self, ExprId};

use crate::fault::{Elaborated, Errors, fail};
use crate::names::scope::Scope;
use crate::sorts::EventPlace;
use crate::sorts::checker::{BoundSort, Checker, Closure, Env, Output};
use crate::typed::declarations::{Block, Command, DeclaredVariable, KnownAtoms};
use crate::typed::expressions::{DataId, DataSort, Formula, FormulaId};
use crate::typed::symbols::VariableName;

/// A command with an error is reported and left out, so that the others are still checked.
pub(super) fn check_block(
    scope: &Scope<'_>,
    output: &mut Output,
    errors: &mut Errors,
    block: &tree::Block,
) -> Elaborated<Block> {
    let mut checker = Checker::new(scope, output);
    let agents: DataId = checker.agents(Closure::closed(block.agents))?;
    if block.member.is_some() {
        checker.refuse_guessed_group(agents)?;
    }
    let env: Env = bind_agent(&mut checker, block);
    let knows = block.knows.iter().map(|&id| known_atoms(&mut checker, Closure { id, env }));
    let knows: Vec<KnownAtoms> = knows.collect::<Elaborated<_>>()?;
    let variables =
        block.variables.iter().map(|variable| declared_variable(scope, &mut checker, variable, env));
    let variables: Vec<DeclaredVariable> = variables.collect::<Elaborated<_>>()?;
    let mut commands: Vec<Command> = Vec::new();
    for written in &block.commands {
        let mut checker = Checker::new(scope, output);
        let env: Env = bind_agent(&mut checker, block);
        commands.extend(errors.keep(command(&mut checker, written, env)));
    }
    Ok(Block {
        agents,
        is_for_each: block.member.is_some(),
        is_enforced: block.is_enforced,
        skip: scope.skip_of(block),
        knows,
        variables,
        commands,
    })
}

/// The agent takes the first level, whether or not the block gives it a name.
fn bind_agent(checker: &mut Checker<'_, '_>, block: &tree::Block) -> Env {
    checker.bind(BoundSort::Data(DataSort::AGENT), None).filter(|_| block.member.is_some())
}

fn known_atoms(checker: &mut Checker<'_, '_>, closure: Closure) -> Elaborated<KnownAtoms> {
    let known: FormulaId = checker.formula(closure)?;
    let known = &checker.expressions()[known];
    match known.node {
        Formula::Atom(family, ref arguments) => {
            Ok(KnownAtoms { family, arguments: arguments.clone(), span: known.site })
        }
        _ => fail(
            known.span,
            "`knows` lists atoms",
            "declare one with `atoms`, and tie it to others with an `axiom`",
        ),
    }
}

fn declared_variable(
    scope: &Scope<'_>,
    checker: &mut Checker<'_, '_>,
    written: &tree::Variable,
    env: Env,
) -> Elaborated<DeclaredVariable> {
    let tree::Family { name, domains } = &written.family;
    let position = scope.symbols.variable_names.get_index_of(&name.text);
    let mut set = |&id: &ExprId| checker.set(Closure { id, env });
    Ok(DeclaredVariable {
        name: VariableName(position.expect("the outline has the variables of all blocks")),
        span: name.span,
        domains: domains.iter().map(&mut set).collect::<Elaborated<_>>()?,
        range: written.range.as_ref().map(set).transpose()?,
    })
}

fn command(checker: &mut Checker<'_, '_>, written: &tree::Command, mut env: Env) -> Elaborated<Command> {
    let binders = checker.binders(&written.binders, &mut env)?;
    let at = |id: ExprId| Closure { id, env };
    Ok(Command {
        span: written.span,
        binders,
        trigger: written.trigger.map(|id| checker.event(at(id), EventPlace::Trigger)).transpose()?,
        guard: written.guard.map(|id| checker.formula(at(id))).transpose()?,
        action: written.action.map(|id| checker.program(at(id))).transpose()?,
        assignments: (written.assignments.iter())
            .map(|&[target, value]| checker.assignment(at(target), at(value)))
            .collect::<Elaborated<_>>()?,
    })
}
