//! Diagrams as SVG, DOT, Mermaid and PNML.

mod canvas;
pub mod dot;
pub mod graph_svg;
mod layers;
mod layout;
pub mod mermaid;
pub mod pnml;
pub mod sequence_svg;

use unicode_width::UnicodeWidthStr;

use crate::diagram::Graph;

/// Labels are broken at spaces to keep within this many columns, and notes within more.
const LABEL_COLUMNS: usize = 32;
const NOTE_COLUMNS: usize = 80;

fn wrapped(lines: &[String], columns: usize) -> Vec<String> {
    let mut broken: Vec<String> = Vec::new();
    for line in lines {
        let first = broken.len();
        for word in line.split_whitespace() {
            match broken[first..].last_mut() {
                Some(last) if last.width() + word.width() < columns => *last += &format!(" {word}"),
                _ => broken.push(word.to_owned()),
            }
        }
    }
    broken
}

/// Returns the nodes in each frame, and last those in none.
fn children(graph: &Graph) -> Vec<Vec<usize>> {
    let mut children: Vec<Vec<usize>> = vec![Vec::new(); graph.nodes.len() + 1];
    for (index, node) in graph.nodes.iter().enumerate() {
        children[node.parent.unwrap_or(graph.nodes.len())].push(index);
    }
    children
}

/// Lists a node, and then the frames around it.
fn ancestry(graph: &Graph, node: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(node), |&inner| graph.nodes[inner].parent)
}
