//! A graph as SVG.

use super::canvas::{Area, BLUE, Canvas, FAULT, GREEN, GREY, INK, PLAIN, Point};
use super::layout::{LOOP_WIDTH, Route, lay_out};
use super::{LABEL_COLUMNS, ancestry, children, wrapped};
use crate::diagram::{Edge, Graph, Node, Shape};

pub fn write(title: &str, graph: &Graph) -> String {
    let mut graph = graph.clone();
    let labels = graph
        .nodes
        .iter_mut()
        .map(|node| &mut node.lines)
        .chain(graph.edges.iter_mut().map(|edge| &mut edge.lines));
    labels.for_each(|lines| *lines = wrapped(lines, LABEL_COLUMNS));
    let layout = lay_out(&graph);
    let children: Vec<Vec<usize>> = children(&graph);
    let mut canvas = Canvas::default();
    let mut outermost_first: Vec<(usize, usize)> =
        (0..graph.nodes.len()).map(|node| (ancestry(&graph, node).count(), node)).collect();
    outermost_first.sort_unstable();
    for (depth, index) in outermost_first {
        let node: &Node = &graph.nodes[index];
        let area = layout.nodes[index];
        canvas.begin_group("node", index);
        if children[index].is_empty() {
            shape(&mut canvas, node, area);
        } else {
            canvas.rectangle(area, 12.0, (["#ffffff", "#f6f8fa"][depth % 2], "#8c959f"));
            canvas.text(&node.lines, (area.left + 12.0, area.top + 7.0), INK);
        }
        canvas.end_group();
    }
    for (edge, mut route) in graph.edges.iter().zip(layout.routes) {
        let (upper, lower): (usize, usize) =
            if route.leads_up { (edge.to, edge.from) } else { (edge.from, edge.to) };
        // The outline of a place curves away from its box.
        for (node, point, inwards) in [(upper, 0, -1.0), (lower, route.points.len() - 1, 1.0)] {
            let area = layout.nodes[node];
            let aside: f64 = (2.0 * (route.points[point].0 - area.centre().0) / area.width).clamp(-1.0, 1.0);
            if graph.nodes[node].shape == Shape::Place {
                route.points[point].1 += inwards * area.height / 2.0 * (1.0 - (1.0 - aside * aside).sqrt());
            }
        }
        canvas.begin_group("from", edge.from);
        arrow(&mut canvas, edge, route, !edge.is_mutual && graph.nodes[edge.to].shape != Shape::Junction);
        canvas.end_group();
    }
    canvas.finish(title, layout.size, &graph.notes)
}

fn shape(canvas: &mut Canvas, node: &Node, area: Area) {
    match node.shape {
        Shape::State => canvas.rectangle(area, 9.0, BLUE),
        Shape::Closed => {
            canvas.rectangle(area, 9.0, GREEN);
            canvas.rectangle(area.inset(3.0), 6.0, GREEN);
        }
        Shape::Fault => canvas.rectangle(area, 9.0, FAULT),
        Shape::Initial => canvas.ellipse(area, (INK, INK)),
        Shape::Junction => canvas.ellipse(area, PLAIN),
        Shape::Fork => canvas.rectangle(area, 1.0, (INK, INK)),
        Shape::Anywhere => canvas.rectangle(area, area.height / 2.0, (PLAIN.0, GREY)),
        Shape::Place => canvas.ellipse(area, BLUE),
        Shape::Transition => canvas.rectangle(area, 0.0, PLAIN),
    }
    canvas.centred(&node.lines, area);
}

fn arrow(canvas: &mut Canvas, edge: &Edge, route: Route, has_head: bool) {
    let Route { mut points, leads_up, label } = route;
    if leads_up {
        points.reverse();
    }
    let start: Point = points[0];
    let tip: Point = points[points.len() - 1];
    let mut path = format!("M{:.1} {:.1}", start.0, start.1);
    let direction: Point =
        if edge.from == edge.to { (-1.0, 0.0) } else { (0.0, if leads_up { -1.0 } else { 1.0 }) };
    if edge.from == edge.to {
        let turn: f64 = start.0 + LOOP_WIDTH + 4.0;
        let out: f64 = start.0 + 8.0;
        path += &format!("H{out:.1}C{turn:.1} {0:.1} {turn:.1} {1:.1} {out:.1} {1:.1}", start.1, tip.1);
    } else {
        // The line ends upright, at the base of the head.
        let base: f64 = tip.1 - direction.1 * if has_head { 8.0 } else { 0.0 };
        for point in points.iter_mut().filter(|point| (point.1 - base) * direction.1 > 0.0) {
            point.1 = base;
        }
        let is_upright = |one: Point, other: Point| (one.0 - other.0).abs() < 0.05;
        for (index, pair) in points.windows(2).enumerate() {
            let from: Point = pair[0];
            let to: Point = pair[1];
            let middle: f64 = (pair[0].1 + pair[1].1) / 2.0;
            if !is_upright(from, to) {
                path += &format!("C{:.1} {middle:.1} {1:.1} {middle:.1} {1:.1} {2:.1}", from.0, to.0, to.1);
            } else if points.get(index + 2).is_none_or(|&next| !is_upright(to, next)) {
                path += &format!("V{:.1}", to.1);
            }
        }
    }
    canvas.line(&path, GREY, edge.is_dashed);
    if has_head {
        canvas.head(tip, direction, GREY);
    }
    canvas.text(&edge.lines, label, INK);
}
