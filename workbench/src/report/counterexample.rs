//! Runs and countermodels as text.

use anml_prover::{Counterexample, Countermodel, Line, Run, RunStep};

use super::columns::aligned;
use crate::phrases::listed;

/// Past these sizes a table is cut short; JSON has the whole.
const MAX_WORLDS: u32 = 30;
const MAX_STATES: usize = 12;
const MAX_MOVES: usize = 40;

pub fn lines(counterexample: &Counterexample) -> Vec<String> {
    let mut lines: Vec<String> = match &counterexample.account {
        Some(account) => account_lines(&account.lines),
        None => counterexample.run.iter().flat_map(run_lines).collect(),
    };
    lines.extend(counterexample.remark.clone());
    if let Some(model) = &counterexample.model {
        let instance = counterexample.instance.as_ref().map(|instance| format!("Its instance `{instance}`"));
        lines.push(format!("{} fails in world 0 of this model:", instance.as_deref().unwrap_or("It")));
        lines.extend(model_table(model));
    }
    lines.extend_from_slice(&counterexample.notes);
    lines
}

/// The states that a move enters and leaves.
pub fn changes(step: &RunStep) -> String {
    let changes =
        [("enters", &step.entered), ("leaves", &step.left)].into_iter().filter(|change| !change.1.is_empty());
    let changes = changes.map(|(verb, states)| format!("{verb} {}", listed(states)));
    Vec::from_iter(changes.chain(step.notes.iter().cloned())).join("; ")
}

pub fn account_lines(lines: &[Line]) -> Vec<String> {
    let told = |alike: &[Line]| match &alike[0] {
        Line::Sentence(sentence) => vec![abridged(sentence)],
        Line::Step(..) => {
            let steps = alike
                .iter()
                .filter_map(|line| if let Line::Step(at, step) = line { Some((*at, step)) } else { None });
            without_middle(step_lines(steps))
        }
    };
    lines
        .chunk_by(|one, next| matches!((one, next), (Line::Step(..), Line::Step(..))))
        .flat_map(told)
        .collect()
}

fn step_lines<'a>(steps: impl Iterator<Item = (usize, &'a RunStep)>) -> Vec<String> {
    aligned(&Vec::from_iter(
        steps.map(|(at, step)| vec![format!("  {at}. {}", abridged(&step.action)), changes(step)]),
    ))
}

/// The run of a counterexample to the claim that some state is never reached.
pub fn run_to_target(Counterexample { run, account, .. }: &Counterexample) -> Vec<String> {
    let Some(run) = run else { return Vec::new() };
    let atoms = account.iter().filter(|account| !account.atoms.is_empty());
    let mut lines: Vec<String> =
        atoms.map(|account| format!("True throughout: {}", listed(&account.atoms))).collect();
    let start = account.iter().map(|account| (0, &account.start)).filter(|start| !start.1.notes.is_empty());
    lines.extend(step_lines(start.chain((1..).zip(&run.steps))));
    lines.extend(run.steps.is_empty().then(|| "It holds at the start.".to_owned()));
    let in_flight: Vec<String> =
        run.last_in_flight.iter().map(|message| format!("in-flight({message})")).collect();
    let last: Vec<String> = [&run.last_states[..], &run.last_values, &in_flight].concat();
    let end: &[String] = account.as_ref().map_or(&last, |account| &account.end);
    let is_there = account.is_some() || run.then.len() + run.repeats.len() == 0;
    lines.extend((is_there && !end.is_empty()).then(|| format!("At the end: {}", listed(end))));
    lines
}

fn run_lines(run: &Run) -> Vec<String> {
    let row = |(at, step): (usize, &RunStep)| {
        vec![format!("  {}. {}", at + 1, abridged(&step.action)), step.source.clone(), changes(step)]
    };
    let rows: Vec<Vec<String>> =
        run.steps.iter().chain(&run.then).chain(&run.repeats).enumerate().map(row).collect();
    let mut moves = aligned(&rows).into_iter();
    let opening: &str =
        if run.steps.is_empty() { "It fails at the start." } else { "It fails after this run:" };
    let mut lines: Vec<String> = vec![opening.to_owned()];
    lines.extend(without_middle(moves.by_ref().take(run.steps.len()).collect()));
    let looping: &str = if run.then.is_empty() {
        "From there, this loop can repeat for ever:"
    } else {
        "and then this loop, for ever:"
    };
    for (heading, steps) in [("From there, these moves can follow:", &run.then), (looping, &run.repeats)] {
        lines.extend((!steps.is_empty()).then(|| heading.to_owned()));
        lines.extend(without_middle(moves.by_ref().take(steps.len()).collect()));
    }
    if !rows.is_empty() && run.repeats.is_empty() {
        lines.push(format!(
            "States at the end: {}",
            if run.last_states.is_empty() { "none".to_owned() } else { listed(&run.last_states) }
        ));
    }
    if !run.last_values.is_empty() && run.repeats.is_empty() {
        lines.push(format!(
            "Values {}: {}",
            if rows.is_empty() { "there" } else { "at the end" },
            listed(&run.last_values)
        ));
    }
    if !run.last_in_flight.is_empty() && run.repeats.is_empty() {
        lines.push(abridged(&format!("In flight at the end: {}", listed(&run.last_in_flight))));
    }
    lines.extend(run.is_stuck.then(|| "No move is possible there.".to_owned()));
    lines.extend(run.diagnosis.iter().map(|line| abridged(line)));
    lines
}

fn without_middle(mut moves: Vec<String>) -> Vec<String> {
    if moves.len() > MAX_MOVES {
        let middle: std::ops::Range<usize> = MAX_MOVES / 2..moves.len() - MAX_MOVES / 2 + 1;
        moves.splice(middle.clone(), [format!("  … {} more moves, which --format json lists", middle.len())]);
    }
    moves
}

/// With each long group as its first two members and its last.
fn abridged(text: &str) -> String {
    let shorten = |piece: &str| match piece.split_once('}') {
        Some((group, rest)) => match group.split(", ").collect::<Vec<&str>>()[..] {
            [first, second, ref middle @ .., last] if middle.len() + 3 > MAX_STATES / 2 => {
                format!("{first}, {second}, …, {last}}}{rest}")
            }
            _ => piece.to_owned(),
        },
        None => piece.to_owned(),
    };
    text.split('{').map(shorten).collect::<Vec<String>>().join("{")
}

fn cell(items: impl Iterator<Item = String>) -> String {
    let items: Vec<String> = items.collect();
    if items.is_empty() { "-".to_owned() } else { items.join(", ") }
}

fn set(worlds: &[u32]) -> String {
    format!("{{{}}}", Vec::from_iter(worlds.iter().map(u32::to_string)).join(", "))
}

/// Says which of the worlds in the table an agent cannot tell from others.
fn knowledge_line(agent: &str, classes: &[Vec<u32>]) -> String {
    let shown = |class: &Vec<u32>| match class.split_at(class.partition_point(|&world| world < MAX_WORLDS)) {
        ([], _) => None,
        (all, []) => Some(set(all)),
        (first, _) => Some(set(first).replace('}', ", …}")),
    };
    let mut sets: Vec<String> = classes.iter().filter_map(shown).collect();
    sets.extend((sets.len() < classes.len()).then(|| "some that are not shown".to_owned()));
    match sets[..] {
        [] => format!("  {agent} tells all worlds apart"),
        _ => format!("  {agent} cannot tell apart {}", sets.join(", nor ")),
    }
}

/// Lists what a model has for one world, each thing with what it is.
fn world_cells(model: &Countermodel, world: u32) -> Vec<(String, String)> {
    let atoms =
        model.atoms.iter().filter(|atom| atom.1.binary_search(&world).is_ok()).map(|atom| atom.0.clone());
    let successors = |pairs: &[(u32, u32)]| {
        cell(pairs.iter().filter(|pair| pair.0 == world).map(|pair| pair.1.to_string()))
    };
    let sets = |lists: &[(u32, Vec<u32>)]| {
        cell(lists.iter().filter(|entry| entry.0 == world).map(|entry| set(&entry.1)))
    };
    let mut cells: Vec<(String, String)> = vec![("true there".to_owned(), cell(atoms))];
    cells.extend(
        model.actions.iter().map(|(action, pairs)| (format!("{action} leads to"), successors(pairs))),
    );
    cells.extend(
        model.beliefs.iter().map(|(agent, pairs)| (format!("{agent} thinks possible"), successors(pairs))),
    );
    cells.extend(model.intentions.iter().map(|(agent, lists)| (format!("{agent} intends"), sets(lists))));
    for (attitude, all) in &model.attitudes {
        cells.extend(all.iter().map(|(agent, lists)| (format!("{attitude}({agent}, _)"), sets(lists))));
    }
    cells
}

/// Tells of one world what the table of a model has in its row, and which worlds look the same from it.
pub fn world_lines(model: &Countermodel, world: u32) -> Vec<String> {
    let line = |(heading, text): (String, String)| {
        format!("{heading}: {}", if text == "-" { "none" } else { &text })
    };
    let alike = model.classes().filter_map(|(agent, classes)| {
        Some(format!(
            "{agent} cannot tell apart {}",
            set(classes.iter().find(|class| class.contains(&world))?)
        ))
    });
    world_cells(model, world).into_iter().map(line).chain(alike).collect()
}

pub(super) fn model_table(model: &Countermodel) -> Vec<String> {
    let headings = world_cells(model, 0).into_iter().map(|cell| cell.0);
    let mut rows: Vec<Vec<String>> = vec![["  world".to_owned()].into_iter().chain(headings).collect()];
    for world in 0..MAX_WORLDS.min(model.worlds as u32) {
        rows.push(
            [format!("  {world}")]
                .into_iter()
                .chain(world_cells(model, world).into_iter().map(|cell| cell.1))
                .collect(),
        );
    }
    let mut lines: Vec<String> = aligned(&rows);
    if model.worlds > MAX_WORLDS as usize {
        lines.push(format!(
            "  … and {} more worlds, which --format json lists",
            model.worlds - MAX_WORLDS as usize
        ));
    }
    lines.extend(model.classes().map(|(agent, classes)| knowledge_line(agent, &classes)));
    lines
}
