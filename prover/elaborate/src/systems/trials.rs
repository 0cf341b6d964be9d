//! Each property of conformance, as a system of its own with a goal for its reachable states.

use anml_kernel::{Formula, Node, Program, ProgramNode, Terms, Write};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::draft::Draft;
use super::reactions::{Reaction, reactions};
use super::scenario::{Company, Trial};
use super::stage::{Parts, Stage};
use super::start::{Start, of_protocol};
use super::steps::{Step, Steps};
use crate::cast::Trigger;
use crate::fold::{Values, settle, values_after};
use crate::number::{at_least_of, constant_bits, width};

pub(super) fn trial(terms: &mut Terms, parts: Parts<'_>, trial: Trial, block: usize) -> Draft {
    let company: Company = match trial {
        Trial::Legal(company) | Trial::Answers(company) => company,
        Trial::Protests => Company::Hostile,
        Trial::Deterministic | Trial::Covers | Trial::Competent => Company::Alone,
    };
    let stage = Stage::new(terms, parts, company, vec![block]);
    if trial == Trial::Covers {
        return covers(terms, &stage, block);
    }
    let start = Start::of(terms, &stage);
    let mut draft = Draft::new(terms, &stage, &start);
    let is_own = |step: &Step| stage.owner(step.event.action).is_some();
    draft.goal = match trial {
        Trial::Legal(_) => !draft.add_flag(terms, Formula::FALSE, |_, step| {
            Formula::FALSE.negated_if(step.event.is_illegal && is_own(step))
        }),
        Trial::Protests => {
            let replies = parts.cast.blocks[block].replies.iter();
            let protests = replies.filter(|reply| parts.cast.actions[&reply.action].is_not_understood);
            let has_protest: Formula = terms.any(protests.map(|reply| reply.is_due));
            let is_offended: Formula = draft.add_flag(terms, Formula::FALSE, |_, step| {
                Formula::FALSE.negated_if(step.event.is_illegal && !is_own(step))
            });
            terms.any([!is_offended, has_protest])
        }
        Trial::Deterministic => {
            let first: Formula = has_rivals(terms, parts, &start.choices);
            !draft.add_flag(terms, first, |terms, step| has_rivals(terms, parts, &step.choices))
        }
        Trial::Answers(_) => answers(terms, &stage, &mut draft),
        Trial::Competent => competent(terms, parts, &mut draft),
        Trial::Covers => unreachable!("this has a system of another kind"),
    };
    draft
}

/// Says that two commands with different replies are enabled.
fn has_rivals(terms: &mut Terms, parts: Parts<'_>, choices: &[Vec<Reaction>]) -> Formula {
    let mut ways: IndexMap<Program, Vec<Formula>> = IndexMap::new();
    for reaction in choices.iter().flatten() {
        let reply: Option<Program> = reaction.command.and_then(|command| parts.cast.commands[command].action);
        reply.into_iter().for_each(|reply| ways.entry(reply).or_default().push(reaction.guard));
    }
    let enabled: Vec<Formula> = ways.into_values().map(|guards| terms.any(guards)).collect();
    at_least_of(terms, &enabled, 2)
}

/// Says that the protocol offers the block some move.
fn may_move(terms: &mut Terms, stage: &Stage<'_>) -> Formula {
    let own = stage.parts.cast.actions.keys().filter(|&&action| stage.owner(action).is_some());
    terms.any(own.map(|&action| stage.offered(action)))
}

/// Says that a step is another's, and offers the block a move that it did not have.
fn opens(terms: &mut Terms, stage: &Stage<'_>, step: &Step) -> Formula {
    if stage.owner(step.event.action).is_some() {
        return Formula::FALSE;
    }
    let offers = stage.offers_after(terms, &step.writes).into_iter();
    let new: Vec<Formula> =
        offers.map(|(action, after)| terms.all([!stage.offered(action), after])).collect();
    terms.any(new)
}

/// Once a move is opened to the block, its steps that are no moves can neither go on for ever nor get stuck.
fn answers(terms: &mut Terms, stage: &Stage<'_>, draft: &mut Draft) -> Formula {
    let first: Formula = may_move(terms, stage);
    let first: Formula =
        settle(terms, first, &mut values_after(of_protocol(stage.parts).into_iter().map(Write::of)));
    let is_opened: Formula = draft.add_flag(terms, first, |terms, step| opens(terms, stage, step));
    let aside: Program = terms.action("(aside)");
    let mut guards: Vec<Formula> = Vec::new();
    for step in draft.steps.iter_mut().filter(|step| stage.owner(step.event.action).is_some()) {
        guards.push(step.guard);
        // An illegal step has failed the trial before this one.
        if step.move_id.is_none() && !step.event.is_illegal {
            step.label = aside;
        }
    }
    let mut moves_surely: Formula = terms.any(guards);
    if draft.steps.iter().any(|step| step.label == aside) {
        let asides: Program = terms.program(ProgramNode::Star(aside));
        let both: [Formula; 2] = [terms.boxed(asides, moves_surely), terms.formula(Node::Halts(aside))];
        moves_surely = terms.all(both);
    }
    terms.any([!is_opened, moves_surely])
}

/// The protocol alone, with no block.
fn protocol_alone(terms: &mut Terms, parts: Parts<'_>) -> Draft {
    let stage = Stage::new(terms, parts, Company::Alone, Vec::new());
    let start = Start::of(terms, &stage);
    Draft::new(terms, &stage, &start)
}

fn closed(parts: Parts<'_>) -> Formula {
    parts.chart.and_then(|chart| chart.closed).unwrap_or(Formula::FALSE)
}

/// Adds a view of some bits, and returns the program that leads to every state that agrees on them.
fn alike(terms: &mut Terms, draft: &mut Draft, bits: Vec<Formula>) -> Program {
    let view: Program = terms.action("(alike)");
    draft.views.insert(view, bits);
    terms.program(ProgramNode::Star(view))
}

/// A run is one of the protocol alone, or else one with the block. Each closed state of the first kind must look
/// like one of the second.
fn competent(terms: &mut Terms, parts: Parts<'_>, draft: &mut Draft) -> Formula {
    let has_block: Formula = terms.atom("(with the block)");
    draft.bits.insert(has_block);
    let stage = Stage::new(terms, parts, Company::Alone, Vec::new());
    let mut without: Vec<Step> = Steps::of(terms, &stage).all;
    without.iter_mut().for_each(|step| step.guard = terms.all([!has_block, step.guard]));
    draft.steps.iter_mut().for_each(|step| step.guard = terms.all([has_block, step.guard]));
    draft.steps.extend(without);
    for hazard in &mut draft.hazards {
        hazard.condition = terms.all([has_block, hazard.condition]);
    }
    draft.hazards.extend(parts.hazards.iter().cloned());
    let alike: Program = alike(terms, draft, of_protocol(parts).into_iter().map(Formula::unsigned).collect());
    let is_reached: Formula = terms.diamond(alike, has_block);
    terms.any([has_block, !closed(parts), is_reached])
}

/// The states that follow one action agree on what is offered, and on being closed.
pub(super) fn shallow(terms: &mut Terms, parts: Parts<'_>) -> Draft {
    let mut draft: Draft = protocol_alone(terms, parts);
    let stage = Stage::new(terms, parts, Company::Alone, Vec::new());
    let actions = &parts.cast.actions;
    let last: Vec<Formula> = (0..width(actions.len() as i128))
        .map(|at| draft.add_bit(terms, &format!("bit {at} of the last action"), Formula::FALSE))
        .collect();
    for step in &mut draft.steps {
        let code: usize = actions.get_index_of(&step.event.action).map_or(0, |position| position + 1);
        let values: Vec<Formula> = constant_bits(code as i128, last.len());
        step.writes.extend(last.iter().zip(values).map(|(&bit, value)| Write { bit, value }));
    }
    let alike: Program = alike(terms, &mut draft, last);
    let outlook = actions.keys().map(|&action| stage.offered(action)).chain([closed(parts)]);
    let each: Vec<Formula> = outlook
        .map(|here| {
            let everywhere: Formula = terms.boxed(alike, here);
            terms.any([!here, everywhere])
        })
        .collect();
    Draft { goal: terms.all(each), ..draft }
}

/// The protocol runs alone, beside any values of what the block reads, which never change.
fn covers(terms: &mut Terms, stage: &Stage<'_>, block: usize) -> Draft {
    let Parts { cast, variables, .. } = stage.parts;
    let mut draft: Draft = protocol_alone(terms, stage.parts);
    let may_move: Formula = may_move(terms, stage);
    let commands: [Vec<usize>; 2] = [Vec::new(), cast.blocks[block].triggered(Trigger::Start).to_vec()];
    let unanswered: Formula = has_no_reply(terms, stage, commands, &[]);
    let first: Formula = terms.all([may_move, unanswered]);
    let nothing_due = cast.blocks[block].replies.iter().map(|reply| !reply.is_due);
    let at_first = of_protocol(stage.parts).into_iter().chain(nothing_due).map(Write::of);
    let first: Formula = settle(terms, first, &mut values_after(at_first));
    let mut read: Vec<Formula> = vec![first];
    draft.goal = !draft.add_flag(terms, first, |terms, step| {
        let action: Program = step.event.action;
        let is_heard: bool = stage.owner(action).is_none() && stage.listeners(action).next().is_some();
        let is_input: Formula = if is_heard { Formula::TRUE } else { opens(terms, stage, step) };
        if is_input == Formula::FALSE {
            return is_input;
        }
        let done = Write::of(terms.formula(Node::Done(action)));
        let writes: Vec<Write> = [&step.writes[..], &[done]].concat();
        let may_move: Formula = settle(terms, may_move, &mut values_after(writes.iter().copied()));
        let unanswered: Formula =
            has_no_reply(terms, stage, cast.triggered_by(block, action, false), &writes);
        *read.push_mut(terms.all([is_input, may_move, unanswered]))
    });
    let replies = &cast.blocks[block].replies;
    let set: FxHashSet<usize> =
        cast.commands.iter().flat_map(|it| &it.update.assignments).map(|it| it.variable).collect();
    let mut in_range: Vec<Formula> = Vec::new();
    for atom in terms.atoms(read) {
        let variable =
            variables.holding(atom).filter(|at| variables.all[*at].block.is_some() || set.contains(at));
        if let Some(variable) = variable.map(|at| &variables.all[at]) {
            draft.initial.retain(|literal| !variable.number.bits.contains(&literal.unsigned()));
            draft.bits.extend(&variable.number.bits);
            in_range.push(variable.is_in_range(terms));
        } else if matches!(terms.node(atom), Node::Done(_))
            || replies.iter().any(|reply| reply.is_due == atom)
        {
            draft.bits.insert(atom);
        }
    }
    draft.initial.extend(in_range);
    draft.observed.extend(&cast.blocks[block].knows);
    draft
}

/// Says that after some writes the block may run none of these commands, or one whose reply cannot then be sent.
fn has_no_reply(
    terms: &mut Terms,
    stage: &Stage<'_>,
    commands: [Vec<usize>; 2],
    writes: &[Write],
) -> Formula {
    let cast = stage.parts.cast;
    let offers = stage.offers_after(terms, writes);
    let choice: Vec<Reaction> = reactions(terms, stage, commands, &offers, &mut Vec::new());
    let mut ways: Vec<Formula> = vec![terms.all(choice.iter().map(|reaction| !reaction.guard))];
    for reaction in &choice {
        let command = &cast.commands[reaction.command.expect("a block that reads its guards runs a command")];
        let reply: Option<Program> = command.action.filter(|reply| cast.actions[reply].is_governed);
        let needs: Formula = reply.map_or(Formula::FALSE, |reply| stage.precondition(terms, reply).formula);
        let mut values: Values = values_after(writes.iter().chain(&reaction.writes).copied());
        let can_be_sent: Formula = settle(terms, needs, &mut values);
        ways.push(terms.all([reaction.guard, !can_be_sent]));
    }
    terms.any(ways)
}
