//! A graph in Graphviz's DOT.

use super::canvas::{BLUE, FAULT, GREEN, Paint};
use super::{LABEL_COLUMNS, NOTE_COLUMNS, ancestry, children, wrapped};
use crate::diagram::{Edge, Graph, Node, Shape};

fn quoted(lines: &[String], columns: usize) -> String {
    let escape = |line: &String| {
        line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace(char::is_control, " ")
    };
    format!("\"{}\"", wrapped(lines, columns).iter().map(escape).collect::<Vec<String>>().join("\\n"))
}

pub fn write(title: &str, graph: &Graph) -> String {
    let children: Vec<Vec<usize>> = children(graph);
    let mut lines: Vec<String> = vec![
        format!("digraph {} {{", quoted(&[title.to_owned()], usize::MAX)),
        format!("  graph [compound=true, fontname=Helvetica, label={}]", quoted(&graph.notes, NOTE_COLUMNS)),
        "  node [fontname=Helvetica, shape=box]".to_owned(),
        "  edge [fontname=Helvetica, fontsize=11]".to_owned(),
    ];
    members(graph, &children, graph.nodes.len(), "  ", &mut lines);
    for &Edge { from, to, lines: ref label, is_dashed, is_mutual } in &graph.edges {
        let mut attributes: Vec<String> = vec![format!("label={}", quoted(label, LABEL_COLUMNS))];
        attributes.extend(is_dashed.then(|| "style=dashed".to_owned()));
        attributes.extend(is_mutual.then(|| "dir=none".to_owned()));
        // Graphviz can stop an edge at a cluster's border only if its other end is outside.
        for (name, end, other) in [("ltail", from, to), ("lhead", to, from)] {
            let is_outside = !children[end].is_empty() && ancestry(graph, other).all(|frame| frame != end);
            attributes.extend(is_outside.then(|| format!("{name}=cluster_{end}")));
        }
        lines.push(format!("  n{from} -> n{to} [{}]", attributes.join(", ")));
    }
    lines.join("\n") + "\n}\n"
}

fn members(graph: &Graph, children: &[Vec<usize>], frame: usize, indent: &str, lines: &mut Vec<String>) {
    for &index in &children[frame] {
        let node: &Node = &graph.nodes[index];
        let label: String = quoted(&node.lines, LABEL_COLUMNS);
        if children[index].is_empty() {
            lines.push(format!("{indent}n{index} [label={label}, {}]", look(node.shape)));
            continue;
        }
        lines.push(format!("{indent}subgraph cluster_{index} {{"));
        lines.push(format!("{indent}  graph [label={label}, labeljust=l, labelloc=t, style=rounded]"));
        let is_an_end = graph.edges.iter().any(|edge| edge.from == index || edge.to == index);
        lines.extend(is_an_end.then(|| format!("{indent}  n{index} [shape=point, width=0.02]")));
        members(graph, children, index, &format!("{indent}  "), lines);
        lines.push(format!("{indent}}}"));
    }
}

fn look(shape: Shape) -> String {
    let painted =
        |(fill, line): Paint| format!("style=\"rounded,filled\", fillcolor=\"{fill}\", color=\"{line}\"");
    match shape {
        Shape::State => painted(BLUE),
        Shape::Closed => painted(GREEN) + ", peripheries=2",
        Shape::Fault => painted(FAULT),
        Shape::Place => painted(BLUE) + ", shape=ellipse",
        Shape::Initial => "shape=point, width=0.15".to_owned(),
        Shape::Junction => "shape=circle, width=0.15".to_owned(),
        Shape::Fork => "shape=box, style=filled, fillcolor=black, height=0.06, width=0.6".to_owned(),
        Shape::Anywhere => "shape=plaintext".to_owned(),
        Shape::Transition => "shape=box".to_owned(),
    }
}
