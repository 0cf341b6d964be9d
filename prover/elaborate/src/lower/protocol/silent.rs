//! Finds the moves that `silent` names.

use anml_kernel::{Action, Program, ProgramNode, Terms};
use anml_syntax::Span;
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use crate::fault::{Elaborated, fail};
use crate::ground::grounder::Grounder;
use crate::print::print_program;
use crate::typed::declarations::TypedTheory;
use crate::typed::expressions::Program as Typed;
use crate::typed::parts::Part;

/// An action that leaves out its performer or its last arguments stands for every move that adds them.
pub(super) fn silent_moves(
    grounder: &Grounder<'_>,
    written: &[(Span, Program)],
    moves: &FxHashSet<Program>,
) -> Elaborated<Vec<Program>> {
    let terms: &Terms = &grounder.vocabulary.terms;
    let mut silent: IndexSet<Program> = IndexSet::new();
    let mut moves: Vec<(Program, &Action)> =
        moves.iter().filter_map(|&whole| Some((whole, terms.as_action(whole)?))).collect();
    moves.sort_unstable_by_key(|&(whole, action)| (action.name, action.performer, whole));
    for &(span, program) in written {
        let mut pending: Vec<Program> = vec![program];
        while let Some(part) = pending.pop() {
            let Some(pattern) = terms.as_action(part) else {
                match *terms.program_node(part) {
                    ProgramNode::Choice(ref options) => pending.extend(options),
                    ProgramNode::Sequence(first, second) => pending.extend([first, second]),
                    ProgramNode::Star(body) => pending.push(body),
                    _ => {}
                }
                continue;
            };
            let namesakes = &moves[moves.partition_point(|it| it.1.name < pattern.name)..];
            let namesakes = &namesakes[..namesakes.partition_point(|it| it.1.name == pattern.name)];
            let first: usize = namesakes.partition_point(|it| it.1.performer < pattern.performer);
            let mut matching = namesakes[first..]
                .iter()
                .take_while(|it| pattern.performer.is_none() || it.1.performer == pattern.performer)
                .filter(|it| it.1.arguments.starts_with(&pattern.arguments))
                .peekable();
            if matching.peek().is_none()
                && !may_match_elsewhere(grounder.theory, terms.name(pattern.name), namesakes.is_empty())
            {
                let help: String = namesakes.first().map_or(
                    "add a rule with that move, or drop the name".to_owned(),
                    |other| {
                        format!(
                            "did you mean `{}`? The bare name stands for all such moves",
                            print_program(terms, other.0)
                        )
                    },
                );
                return fail(
                    span,
                    format!("`{}` is silent, but matches no move", print_program(terms, part)),
                    help,
                );
            }
            silent.extend(matching.map(|it| it.0));
        }
    }
    Ok(silent.into_iter().collect())
}

/// Tells whether the move may be a block's, or still to be typed, or be in a rule that has no instance at this size.
fn may_match_elsewhere(theory: &TypedTheory, name: &str, has_no_namesake: bool) -> bool {
    let commands = theory.blocks.iter().flat_map(|block| &block.commands);
    let mut roots: Vec<Part> = commands.filter_map(|command| command.action.map(Part::Program)).collect();
    roots.extend(theory.rule_parts().into_iter().filter(|_| has_no_namesake));
    let is_named = |part: Part| match part {
        Part::Program(id) => {
            matches!(theory.expressions[id].node, Typed::Action { action, .. } if *theory.symbols[action].name == *name)
        }
        _ => false,
    };
    theory.is_unfinished || theory.expressions.all_parts(roots, |_| true).into_iter().any(is_named)
}
