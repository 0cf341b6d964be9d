//! Checks the sorts in an `agent` block.

use anml_syntax::tree::{self, DeclarationKind, ExprId};

use crate::fault::{Elaborated, Errors, fail};
use crate::names::scope::Scope;
use crate::sorts::EventPlace;
use crate::sorts::checker::{BoundSort, Checker, Closure, Env, Output};
use crate::typed::declarations::{Block, Command, DeclaredVariable, KnownAtoms, Setting};
use crate::typed::expressions::{DataId, DataSort, Formula, FormulaId};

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
    let variables = block.variables.iter().map(|variable| checker.declared_variable(variable, env));
    let variables: Vec<DeclaredVariable> = variables.collect::<Elaborated<_>>()?;
    let mut commands: Vec<Command> = Vec::new();
    for written in &block.commands {
        let mut checker = Checker::new(scope, output);
        let env: Env = bind_agent(&mut checker, block);
        commands.extend(errors.keep(command(scope, &mut checker, written, env)));
    }
    let mut settings: Vec<Setting> = Vec::new();
    for (written, _) in &block.settings {
        let mut checker = Checker::new(scope, output);
        let env: Env = bind_agent(&mut checker, block);
        settings.extend(errors.keep(check_setting(&mut checker, written, env)));
    }
    Ok(Block {
        agents,
        is_for_each: block.member.is_some(),
        is_enforced: block.is_enforced,
        skip: scope.skip_of(block),
        knows,
        variables,
        commands,
        settings,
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

/// Checks an `initially` or a `sees`.
pub(super) fn check_setting(
    checker: &mut Checker<'_, '_>,
    written: &DeclarationKind,
    mut env: Env,
) -> Elaborated<Setting> {
    match written {
        &DeclarationKind::Initially(id) => checker.formula(Closure { id, env }).map(Setting::Initially),
        DeclarationKind::Sees(tree::Sees { member, agents, seen }) => {
            let agents: DataId = checker.agents(Closure { id: *agents, env })?;
            if member.is_some() {
                env = checker.bind(BoundSort::Data(DataSort::AGENT), env);
            }
            let seen =
                seen.iter().map(|&id| checker.formula(Closure { id, env })).collect::<Elaborated<_>>()?;
            Ok(Setting::Sees { agents, binds: member.is_some(), seen })
        }
        _ => unreachable!("only these are settings"),
    }
}

fn command(
    scope: &Scope<'_>,
    checker: &mut Checker<'_, '_>,
    written: &tree::Command,
    mut env: Env,
) -> Elaborated<Command> {
    let binders = checker.binders(&written.binders, &mut env)?;
    let received: Vec<usize> =
        written.trigger.and_then(|trigger| scope.received.get(&trigger)).cloned().unwrap_or_default();
    received.iter().for_each(|_| env = checker.bind(BoundSort::Data(DataSort::UNKNOWN), env));
    let at = |id: ExprId| Closure { id, env };
    Ok(Command {
        span: written.span,
        binders,
        received,
        trigger: written.trigger.map(|id| checker.event(at(id), EventPlace::Trigger)).transpose()?,
        guard: written.guard.map(|id| checker.formula(at(id))).transpose()?,
        action: written.action.map(|id| checker.program(at(id))).transpose()?,
        assignments: (written.assignments.iter())
            .map(|&[target, value]| checker.assignment(at(target), at(value)))
            .collect::<Elaborated<_>>()?,
    })
}
