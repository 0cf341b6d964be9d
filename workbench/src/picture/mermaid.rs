//! Graphs and sequences in Mermaid, which many Markdown viewers draw.

use super::canvas::{FAULT, GREEN};
use super::sequence_svg::keyword;
use super::{LABEL_COLUMNS, NOTE_COLUMNS, children, wrapped};
use crate::diagram::{Arrival, Edge, Event, Graph, Node, Sequence, Shape};

/// The class of the states where a run may stop, and the id of the box with the notes.
pub(crate) const CLOSED_CLASS: &str = "closed";
pub(crate) const NOTES_ID: &str = "notes";

fn class_definition(name: &str, (fill, line): (&str, &str)) -> String {
    format!("classDef {name} fill:{fill},stroke:{line},color:#000")
}

pub(crate) fn closed_class_definition() -> String {
    class_definition(CLOSED_CLASS, GREEN)
}

/// Whatever might be Mermaid's syntax, HTML or Markdown becomes a character's number.
fn escaped(lines: &[String], columns: usize) -> String {
    let escape = |line: &String| {
        let is_plain = |c: char| c.is_alphanumeric() || " .,()-!/@".contains(c);
        let text: String = line
            .chars()
            .map(|c| if is_plain(c) { c.to_string() } else { format!("#{};", c as u32) })
            .collect();
        // A state diagram takes `direction LR` for a command wherever it stands.
        text.replace("direction ", "direction#32;")
    };
    wrapped(lines, columns).iter().map(escape).collect::<Vec<String>>().join("<br/>")
}

fn label(lines: &[String]) -> String {
    escaped(lines, LABEL_COLUMNS)
}

pub fn graph(graph: &Graph) -> String {
    let is_net = graph.nodes.iter().any(|node| matches!(node.shape, Shape::Place | Shape::Transition));
    let mut lines: Vec<String> = if is_net { flowchart(graph) } else { state_diagram(graph) };
    for (shape, name, colours) in [(Shape::Closed, CLOSED_CLASS, GREEN), (Shape::Fault, "fault", FAULT)] {
        let nodes = graph.nodes.iter().enumerate().filter(|node| node.1.shape == shape);
        let nodes: Vec<String> = nodes.map(|node| format!("n{}", node.0)).collect();
        if !nodes.is_empty() {
            lines.push(format!("  {}", class_definition(name, colours)));
            lines.push(format!("  class {} {name}", nodes.join(",")));
        }
    }
    lines.join("\n") + "\n"
}

fn flowchart(graph: &Graph) -> Vec<String> {
    let mut lines: Vec<String> = vec!["flowchart TB".to_owned()];
    for (index, node) in graph.nodes.iter().enumerate() {
        let (open, close): (&str, &str) = if node.shape == Shape::Place { ("([", "])") } else { ("[", "]") };
        lines.push(format!("  n{index}{open}\"{}\"{close}", label(&node.lines)));
    }
    lines.extend(graph.edges.iter().map(|edge| format!("  n{} --> n{}", edge.from, edge.to)));
    lines.extend(
        (!graph.notes.is_empty()).then(|| format!("  notes>\"{}\"]", escaped(&graph.notes, NOTE_COLUMNS))),
    );
    lines
}

fn state_diagram(graph: &Graph) -> Vec<String> {
    let mut lines: Vec<String> = vec!["stateDiagram-v2".to_owned()];
    states(graph, &children(graph), graph.nodes.len(), "  ", &mut lines);
    let edges = graph.edges.iter().filter(|edge| graph.nodes[edge.from].shape != Shape::Initial);
    for edge in edges {
        lines.push(transition(&format!("  n{}", edge.from), edge));
        // A state diagram has no line without a head.
        if edge.is_mutual {
            lines.push(transition(&format!("  n{}", edge.to), &Edge { to: edge.from, ..edge.clone() }));
        }
    }
    lines.extend(
        (!graph.notes.is_empty())
            .then(|| format!("  state \"{}\" as {NOTES_ID}", escaped(&graph.notes, NOTE_COLUMNS))),
    );
    lines
}

fn transition(from: &str, edge: &Edge) -> String {
    let colon: &str = if edge.lines.is_empty() { "" } else { ": " };
    format!("{from} --> n{}{colon}{}", edge.to, label(&edge.lines))
}

/// `[*]` is the initial state of the frame that it stands in. A state belongs to the last frame
/// that names it, so the frames inside come after.
fn states(graph: &Graph, children: &[Vec<usize>], frame: usize, indent: &str, lines: &mut Vec<String>) {
    let (initial, others): (Vec<usize>, Vec<usize>) =
        children[frame].iter().partition(|&&index| graph.nodes[index].shape == Shape::Initial);
    let openings = graph.edges.iter().filter(|edge| initial.contains(&edge.from));
    lines.extend(openings.map(|edge| transition(&format!("{indent}[*]"), edge)));
    for index in others {
        let Node { lines: text, shape, .. } = &graph.nodes[index];
        if *shape == Shape::Junction {
            lines.push(format!("{indent}state n{index} <<choice>>"));
        } else if *shape == Shape::Fork {
            lines.push(format!("{indent}state n{index} <<fork>>"));
        } else if children[index].is_empty() {
            lines.push(format!("{indent}state \"{}\" as n{index}", label(text)));
        } else {
            lines
                .push(format!("{indent}state \"{}\" as n{index} {{", escaped(&[text.join(" ")], usize::MAX)));
            states(graph, children, index, &format!("{indent}  "), lines);
            lines.push(format!("{indent}}}"));
        }
    }
}

pub fn sequence(sequence: &Sequence) -> String {
    let mut lines: Vec<String> = vec!["sequenceDiagram".to_owned()];
    for (index, name) in sequence.lanes.iter().enumerate() {
        lines.push(format!("  participant a{index} as {}", label(std::slice::from_ref(name))));
    }
    // Mermaid has no slanted arrows, so one stands where its message ends, and a note where that left earlier.
    let mut sent: Vec<(usize, &[String], bool)> = Vec::new();
    let closing = sequence.notes.iter().map(|note| Event::Note {
        lane: None,
        lines: vec![note.clone()],
        is_fault: false,
    });
    let events: Vec<Event> = sequence
        .events
        .iter()
        .filter(|event| !matches!(event, Event::Step(_)))
        .cloned()
        .chain(closing)
        .collect();
    let mut depth: usize = 0;
    for (at, event) in events.iter().enumerate() {
        let first_line: usize = lines.len();
        depth -= usize::from(matches!(event, Event::Or | Event::End));
        match *event {
            Event::Sent { first, from, ref to, lines: ref text, is_duplicate, .. } => {
                sent.extend(to.iter().map(|_| (from, &text[..], is_duplicate)));
                let ends_at_once =
                    matches!(events.get(at + 1), Some(&Event::Ended { letter, .. }) if letter == first);
                lines.extend(
                    (!ends_at_once || to.len() > 1)
                        .then(|| format!("  Note over a{from}: {} (sent)", label(&text[..1]))),
                );
            }
            Event::Ended { letter, lane, arrival, lines: ref text, .. } => {
                let (from, caption, is_duplicate) = sent[letter];
                let line: &str = if is_duplicate || arrival == Arrival::InFlight { "--" } else { "-" };
                let head: &str = if arrival == Arrival::Lost { "x" } else { ")" };
                lines.push(format!("  a{from}{line}{head}a{lane}: {}", label(caption)));
                lines.push(format!("  Note over a{lane}: {}", label(text)));
            }
            Event::Message { from, ref to, lines: ref text, is_fault } => {
                let arrow: &str = if is_fault { "-x" } else { "->>" };
                lines.extend(to.iter().map(|to| format!("  a{from}{arrow}a{to}: {}", label(text))));
            }
            Event::Note { lane, lines: ref text, .. } => {
                let over: String =
                    lane.map_or(format!("a0,a{}", sequence.lanes.len() - 1), |lane| format!("a{lane}"));
                lines.push(format!(
                    "  Note over {over}: {}",
                    escaped(text, lane.map_or(NOTE_COLUMNS * 3 / 4, |_| LABEL_COLUMNS))
                ));
            }
            Event::Begin(frame, ref condition) => lines.push(
                format!("  {} {}", keyword(frame), label(std::slice::from_ref(condition)))
                    .trim_end()
                    .to_owned(),
            ),
            Event::Or => lines.push("  else".to_owned()),
            Event::End => lines.push("  end".to_owned()),
            Event::Step(_) => {}
        }
        lines[first_line..].iter_mut().for_each(|line| line.insert_str(0, &"  ".repeat(depth)));
        depth += usize::from(matches!(event, Event::Or | Event::Begin(..)));
    }
    lines.join("\n") + "\n"
}
