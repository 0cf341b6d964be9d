//! A sequence diagram as a flow. Its messages come in the order of the picture, and its conditions are free choices.

use anml_syntax::{Diagnostic, Sources};
use indexmap::{IndexMap, IndexSet};

use super::declarations;
use super::diagram::Diagram;
use super::sequence_parser::{Block, BlockKind, Item, Sequence, parse};
use crate::import::draft::Draft;
use crate::import::flow::{self, Flow, Node, NodeId};
use crate::import::names::{Names, is_name};

/// What the blocks around an item say.
#[derive(Clone, Copy)]
struct Surroundings {
    /// Where a `break` leads: out of the innermost `loop`, or else to the end. It cannot lead out of a `par`.
    exit: Option<NodeId>,
    is_in_par: bool,
}

pub(super) fn translate<'a>(sources: &'a Sources, diagram: &Diagram<'_>) -> Result<Draft<'a>, Diagnostic> {
    let Sequence { participants, items, remarks } = parse(&diagram.lines)?;
    if !has_message(&items) {
        return Err(diagram.heading.error("this diagram has no message", "write one as `A->>B: text`"));
    }
    let mut flow = Flow::default();
    let end: NodeId = flow.add(Node::End);
    flow.start = add_items(&mut flow, &items, end, Surroundings { exit: Some(end), is_in_par: false })?;
    shorten_calls(&mut flow);
    let mut names = Names::new();
    declarations::declared_names(&diagram.declarations)?.iter().for_each(|name| names.reserve(name));
    participants.iter().for_each(|(id, shown)| _ = names.agent_shown_as(id, shown));
    let subject: String = diagram.title.as_ref().map_or(String::new(), |title| format!(" \"{title}\""));
    let mut draft = Draft::new(sources, diagram.heading.span(), &format!("The sequence diagram{subject}"));
    if flow.nodes.iter().any(|node| matches!(node, Node::Branch { .. })) {
        draft.comment(
            "Conditions are not evaluated: any branch may be taken, and a loop may run any number of times.",
        );
    }
    flow::write(&flow, "interaction", &remarks, &mut names, &mut draft)?;
    declarations::copy(&diagram.declarations, &mut draft);
    Ok(draft)
}

fn has_message(items: &[Item]) -> bool {
    items.iter().any(|item| match item {
        Item::Message(_) => true,
        Item::Block(block) => block.sections.iter().any(|section| has_message(section)),
    })
}

fn add_items(
    flow: &mut Flow,
    items: &[Item],
    next: NodeId,
    around: Surroundings,
) -> Result<NodeId, Diagnostic> {
    items.iter().try_rfold(next, |next, item| match item {
        Item::Message(step) => Ok(flow.add(Node::Step { step: step.clone(), next })),
        Item::Block(block) => add_block(flow, block, next, around),
    })
}

fn add_block(
    flow: &mut Flow,
    block: &Block,
    next: NodeId,
    around: Surroundings,
) -> Result<NodeId, Diagnostic> {
    let body: &[Item] = &block.sections[0];
    let refuse = |message: &str, help: &str| Diagnostic::new(block.opening, message, help);
    match block.kind {
        BlockKind::Critical if around.is_in_par => Err(refuse(
            "a `critical` inside `par` cannot be translated",
            "move it out of the `par`, or leave the frame out",
        )),
        BlockKind::Shade | BlockKind::Critical => add_items(flow, body, next, around),
        BlockKind::Alt | BlockKind::Opt => {
            // With one condition and no `else`, that condition may be false.
            let mut options: Vec<NodeId> = Vec::from_iter((block.sections.len() == 1).then_some(next));
            for section in block.sections.iter().rev() {
                options.insert(0, add_items(flow, section, next, around)?);
            }
            Ok(flow.add_branch(options))
        }
        BlockKind::Break => {
            let help: &str = "say with `alt` what this branch does instead";
            let exit =
                around.exit.ok_or_else(|| refuse("a `break` out of a `par` cannot be translated", help))?;
            let first: NodeId = add_items(flow, body, exit, around)?;
            Ok(flow.add_branch(vec![first, next]))
        }
        BlockKind::Loop => {
            let head: NodeId = flow.add_branch(Vec::new());
            let first: NodeId = add_items(flow, body, head, Surroundings { exit: Some(next), ..around })?;
            flow.nodes[head] = Node::Branch { options: vec![first, next], label: Some("in-loop".to_owned()) };
            Ok(head)
        }
        BlockKind::Par => add_par(flow, block, next, around),
    }
}

fn add_par(flow: &mut Flow, block: &Block, next: NodeId, around: Surroundings) -> Result<NodeId, Diagnostic> {
    if let [only] = &block.sections[..] {
        return add_items(flow, only, next, around);
    }
    let mut branches: Vec<NodeId> = Vec::new();
    for section in block.sections.iter().rev() {
        let end: NodeId = flow.add(Node::End);
        let first: NodeId = add_items(flow, section, end, Surroundings { exit: None, is_in_par: true })?;
        branches.extend(has_message(section).then_some(first));
    }
    branches.reverse();
    Ok(if branches.is_empty() { next } else { flow.add(Node::Parallel { branches, next, span: block.span }) })
}

/// A message `login(user, password)` is called `login`, unless another one would be too.
fn shorten_calls(flow: &mut Flow) {
    let callee = |label: &str| {
        let name: Option<&str> =
            label.strip_suffix(')').and_then(|call| Some(call.split_once('(')?.0.trim_end()));
        name.filter(|name| is_name(name)).unwrap_or(label).to_owned()
    };
    let mut labels: IndexMap<String, IndexSet<String>> = IndexMap::new();
    for step in (0..flow.nodes.len()).filter_map(|node| flow.step(node)) {
        labels.entry(callee(&step.label)).or_default().insert(step.label.clone());
    }
    for node in &mut flow.nodes {
        if let Node::Step { step, .. } = node
            && labels[&callee(&step.label)].len() == 1
        {
            step.label = callee(&step.label);
        }
    }
}
