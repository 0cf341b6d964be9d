//! Lays out a graph with frames, from the inside out.
//!
//! Each frame is laid out in rows, and is then one large node of the frame around it. An edge that
//! crosses its border does so at a port in its first or last row. Every label, and every edge that
//! passes a row, is an item of that row, and edges bend only between rows; so nothing overlaps.

use std::collections::BTreeMap;

use super::canvas::{Area, Point, measure};
use super::layers::{End, Item, Layers, ranks, spread};
use super::{ancestry, children};
use crate::diagram::{Edge, Graph, Shape};

const PADDING: f64 = 14.0;
/// The distance between two edges where they meet a node.
const PITCH: f64 = 13.0;
/// How far an edge from a node to itself stands out.
pub const LOOP_WIDTH: f64 = 22.0;
/// The distance between an edge and its label.
const LABEL_GAP: f64 = 5.0;

#[derive(Clone, Debug, Default)]
pub struct Route {
    /// The points, from the top down. Two that are not above each other are joined by a curve.
    pub points: Vec<Point>,
    pub leads_up: bool,
    /// The top left corner of its label.
    pub label: Point,
}

#[derive(Debug)]
pub struct Layout {
    pub size: Point,
    pub nodes: Vec<Area>,
    pub routes: Vec<Route>,
}

/// A node with all that is in it, measured from its own top left corner.
#[derive(Default)]
struct Block {
    size: Point,
    nodes: Vec<(usize, Area)>,
    points: Vec<(usize, Point)>,
    labels: Vec<(usize, Point)>,
    /// Where each edge crosses the border.
    ports: BTreeMap<usize, f64>,
}

impl Block {
    fn include(&mut self, inner: Block, (x, y): Point) {
        let moved = |(edge, point): (usize, Point)| (edge, (point.0 + x, point.1 + y));
        self.points.extend(inner.points.into_iter().map(moved));
        self.labels.extend(inner.labels.into_iter().map(moved));
        let shifted =
            |(node, area): (usize, Area)| (node, Area { left: area.left + x, top: area.top + y, ..area });
        self.nodes.extend(inner.nodes.into_iter().map(shifted));
    }
}

/// The part of an edge that is in one frame, between children or else the frame's border.
struct Span {
    edge: usize,
    upper: Option<usize>,
    lower: Option<usize>,
    /// No frame around this one has a part of the edge.
    is_outermost: bool,
}

struct Arranger<'a> {
    graph: &'a Graph,
    children: Vec<Vec<usize>>,
    leads_up: Vec<bool>,
}

pub fn lay_out(graph: &Graph) -> Layout {
    let mut arranger =
        Arranger { graph, children: children(graph), leads_up: vec![false; graph.edges.len()] };
    let whole: Block = arranger.frame(None);
    let mut routes: Vec<Route> =
        arranger.leads_up.iter().map(|&leads_up| Route { leads_up, ..Route::default() }).collect();
    whole.points.into_iter().for_each(|(edge, point)| routes[edge].points.push(point));
    whole.labels.into_iter().for_each(|(edge, point)| routes[edge].label = point);
    routes.iter_mut().for_each(|route| route.points.sort_by(|one, other| one.1.total_cmp(&other.1)));
    let mut nodes: Vec<Area> = vec![Area::default(); graph.nodes.len()];
    whole.nodes.into_iter().for_each(|(node, area)| nodes[node] = area);
    Layout { size: whole.size, nodes, routes }
}

impl Arranger<'_> {
    /// Returns the position in `frame` of the child that is `node`, or holds it.
    fn child_towards(&self, frame: Option<usize>, node: usize) -> Option<usize> {
        let child: usize =
            ancestry(self.graph, node).find(|&above| self.graph.nodes[above].parent == frame)?;
        self.members(frame).binary_search(&child).ok()
    }

    fn members(&self, frame: Option<usize>) -> &[usize] {
        &self.children[frame.unwrap_or(self.graph.nodes.len())]
    }

    /// Returns the rank of each child, and the parts of edges here, whose directions this settles.
    fn spans(&mut self, frame: Option<usize>) -> (Vec<usize>, Vec<Span>) {
        let ends = |edge: &Edge| (self.child_towards(frame, edge.from), self.child_towards(frame, edge.to));
        let ends: Vec<(Option<usize>, Option<usize>)> = self.graph.edges.iter().map(ends).collect();
        let inner: Vec<(usize, usize)> =
            ends.iter().filter_map(|&(from, to)| from.zip(to)).filter(|(from, to)| from != to).collect();
        let ranks: Vec<usize> = ranks(self.members(frame).len(), &inner);
        let mut spans: Vec<Span> = Vec::new();
        for (edge, (from, to)) in ends.into_iter().enumerate().filter(|(_, ends)| ends.0 != ends.1) {
            if let Some((from, to)) = from.zip(to) {
                self.leads_up[edge] = ranks[from] > ranks[to];
            }
            let (upper, lower) = if self.leads_up[edge] { (to, from) } else { (from, to) };
            let touches_frame =
                [self.graph.edges[edge].from, self.graph.edges[edge].to].map(Some).contains(&frame);
            spans.push(Span { edge, upper, lower, is_outermost: from.and(to).is_some() || touches_frame });
        }
        (ranks, spans)
    }

    fn leaf(&self, node: usize, spans: &[Span], position: usize) -> Block {
        let (width, height): Point = measure(&self.graph.nodes[node].lines);
        let above = spans.iter().filter(|span| span.lower == Some(position)).count();
        let below = spans.iter().filter(|span| span.upper == Some(position)).count();
        let least = PITCH * (above.max(below) + 1) as f64;
        let size: Point = match self.graph.nodes[node].shape {
            Shape::Initial | Shape::Junction => (12.0, 12.0),
            Shape::Fork => (least.max(48.0), 6.0),
            Shape::Place => ((width * 1.2 + 16.0).max(1.3 * least).max(38.0), 38.0),
            Shape::Transition => ((width + 14.0).max(least), height + 10.0),
            _ => ((width + 22.0).max(least), height + 14.0),
        };
        Block { size, ..Block::default() }
    }

    /// Adds the edges from a node to itself, which stand to its right, one below the other.
    fn add_loops(&self, node: usize, block: &mut Block) -> Point {
        let loops =
            self.graph.edges.iter().enumerate().filter(|(_, edge)| edge.from == node && edge.to == node);
        let sizes: Vec<(usize, Point)> = loops.map(|(index, edge)| (index, measure(&edge.lines))).collect();
        let needed: f64 = sizes.iter().map(|size| size.1.1.max(18.0) + 6.0).sum();
        if self.children[node].is_empty() {
            block.size.1 = block.size.1.max(needed.min(30.0 * sizes.len() as f64));
        }
        let mut top: f64 =
            if self.children[node].is_empty() { (block.size.1 - needed).max(0.0) / 2.0 } else { 8.0 };
        let mut extent: Point = (0.0, block.size.1);
        for (index, &(edge, (width, height))) in sizes.iter().enumerate() {
            let room: f64 = height.max(18.0) + 6.0;
            let middle: f64 =
                (top + room / 2.0).min(block.size.1 - 14.0 - 24.0 * (sizes.len() - 1 - index) as f64);
            block.points.extend([-6.0, 6.0].map(|side| (edge, (block.size.0, middle + side))));
            block.labels.push((edge, (block.size.0 + LOOP_WIDTH + LABEL_GAP, top + (room - height) / 2.0)));
            top += room;
            extent = (extent.0.max(LOOP_WIDTH + LABEL_GAP + width), extent.1.max(top));
        }
        extent
    }

    fn frame(&mut self, frame: Option<usize>) -> Block {
        let (ranks, spans): (Vec<usize>, Vec<Span>) = self.spans(frame);
        let members: Vec<usize> = self.members(frame).to_vec();
        // Row 0 has the title and the upper ports. Then labels and nodes take turns.
        let last_row: usize = 2 * ranks.iter().max().map_or(0, |most| most + 2);
        let mut layers = Layers::default();
        let mut blocks: Vec<Block> = Vec::new();
        for (position, &node) in members.iter().enumerate() {
            let mut block: Block = if self.children[node].is_empty() {
                self.leaf(node, &spans, position)
            } else {
                self.frame(Some(node))
            };
            let (beside, height): Point = self.add_loops(node, &mut block);
            let half: f64 = block.size.0 / 2.0;
            block.nodes.push((node, Area { width: block.size.0, height: block.size.1, ..Area::default() }));
            layers.add(Item {
                row: 2 * ranks[position] + 2,
                left: half,
                right: half + beside,
                height,
                x: 0.0,
            });
            blocks.push(block);
        }
        let title: Point = frame.map_or((0.0, 0.0), |frame| measure(&self.graph.nodes[frame].lines));
        let mut chains: Vec<Chain> =
            spans.iter().map(|span| self.chain(span, &mut layers, &blocks, last_row)).collect();
        layers.rows.resize(last_row + 1, Vec::new());
        layers.arrange();

        for (position, &node) in members.iter().enumerate() {
            self.attach(node, position, &blocks[position], &layers, &mut chains);
        }
        assemble(frame.map(|_| title), &layers, blocks, &chains)
    }

    /// Gives a span an item in each row that it passes.
    fn chain(&self, span: &Span, layers: &mut Layers, blocks: &[Block], last_row: usize) -> Chain {
        let first: usize = span.upper.map_or(0, |child| layers.items[child].row);
        let last: usize = span.lower.map_or(last_row, |child| layers.items[child].row);
        let (width, height): Point = measure(&self.graph.edges[span.edge].lines);
        // A label is next to the state that its move leaves, unless that is the frame.
        let is_low = span.upper.is_none() || self.leads_up[span.edge] && span.lower.is_some();
        let label_row: Option<usize> =
            (span.is_outermost && height > 0.0).then_some(if is_low { last - 1 } else { first + 1 });
        let mut chain = Chain { edge: span.edge, ends: Vec::new(), label: None };
        for row in first..=last {
            let child: Option<usize> =
                span.upper.filter(|_| row == first).or(span.lower.filter(|_| row == last));
            chain.ends.push(match child {
                Some(child) => {
                    (child, blocks[child].ports.get(&span.edge).map_or(0.0, |x| x - layers.items[child].left))
                }
                None if label_row == Some(row) => {
                    chain.label =
                        Some(layers.add(Item { row, right: LABEL_GAP + width, height, ..Item::default() }));
                    (layers.items.len() - 1, 0.0)
                }
                None => (layers.add(Item { row, ..Item::default() }), 0.0),
            });
        }
        chain.ends.windows(2).for_each(|pair| layers.link(pair[0], pair[1]));
        chain
    }

    /// Spreads the edges that end at a child along its top and its bottom, clear of its ports.
    fn attach(&self, node: usize, child: usize, block: &Block, layers: &Layers, chains: &mut [Chain]) {
        let reach: f64 = match self.graph.nodes[node].shape {
            Shape::Initial | Shape::Junction => return,
            Shape::Place => block.size.0 * 0.3,
            _ => block.size.0 / 2.0 - PITCH,
        };
        for is_top in [true, false] {
            let mut taken: Vec<f64> = Vec::new();
            let mut free: Vec<(f64, &mut End)> = Vec::new();
            for chain in chains.iter_mut() {
                let (end, next): (usize, usize) =
                    if is_top { (chain.ends.len() - 1, chain.ends.len() - 2) } else { (0, 1) };
                if chain.ends[end].0 == child && block.ports.contains_key(&chain.edge) {
                    taken.push(chain.ends[end].1);
                } else if chain.ends[end].0 == child {
                    free.push((layers.at(chain.ends[next]) - layers.items[child].x, &mut chain.ends[end]));
                }
            }
            free.sort_by(|one, other| one.0.total_cmp(&other.0));
            let pitch: f64 = PITCH.min(2.0 * reach / free.len().max(1) as f64).max(0.0);
            let wishes: Vec<(f64, f64)> =
                free.iter().map(|(x, ..)| (x.min(reach).max(-reach), 1.0)).collect();
            let count = free.len();
            for (at, (x, (_, end))) in spread(&wishes, &vec![pitch; count]).into_iter().zip(free).enumerate()
            {
                let x: f64 = x.min(reach - pitch * (count - 1 - at) as f64).max(-reach + pitch * at as f64);
                let nearby =
                    (0..40).map(|step| x + f64::from(step / 2) * if step % 2 == 0 { 4.0 } else { -4.0 });
                let mut clear = nearby
                    .filter(|x| x.abs() <= reach && taken.iter().all(|port| (port - x).abs() > pitch - 1.0));
                end.1 = clear.next().unwrap_or(x);
                taken.extend((!block.ports.is_empty()).then_some(end.1));
            }
        }
    }
}

/// The items that a span runs through, from the top down.
struct Chain {
    edge: usize,
    ends: Vec<End>,
    label: Option<usize>,
}

/// Gives the rows their heights. The first items are the `blocks`. A frame has a `title`.
fn assemble(title: Option<Point>, layers: &Layers, blocks: Vec<Block>, chains: &[Chain]) -> Block {
    let padding: f64 = title.map_or(0.0, |_| PADDING);
    let (title_width, title_height): Point = title.unwrap_or_default();
    // The title is in the top left corner, which the upper ports must leave free.
    let ports =
        layers.rows.first().into_iter().flatten().map(|&port| layers.items[port].x - title_width - 8.0);
    let left: f64 =
        layers.items.iter().map(|item| item.x - item.left).chain(ports).fold(f64::MAX, f64::min) - padding;
    let right: f64 = layers.items.iter().map(|item| item.x + item.right).fold(left, f64::max) + padding;
    let mut slants: Vec<Option<f64>> = vec![None; layers.rows.len()];
    for pair in chains.iter().flat_map(|chain| chain.ends.windows(2)) {
        let slant: &mut Option<f64> = &mut slants[layers.items[pair[0].0].row];
        *slant = Some(slant.unwrap_or(0.0).max((layers.at(pair[0]) - layers.at(pair[1])).abs()));
    }
    let mut bands: Vec<(f64, f64)> = Vec::new();
    let mut top: f64 = 0.0;
    for (row, items) in layers.rows.iter().enumerate() {
        let least: f64 = if row == 0 && title.is_some() { title_height + 12.0 } else { 0.0 };
        let height: f64 = items.iter().map(|&item| layers.items[item].height).fold(least, f64::max);
        bands.push((top, top + height));
        top += height
            + slants[row]
                .map_or(if height > 0.0 { 8.0 } else { 0.0 }, |slant| 10.0 + (2.2 * slant.sqrt()).min(70.0));
    }
    let mut whole = Block {
        size: ((right - left).max(title_width + 2.0 * padding), top + padding / 2.0),
        ..Block::default()
    };
    let x = |end: End| layers.at(end) - left;
    // A small node stands in the middle of its row, unless the row has a frame.
    let top_of = |item: usize| {
        let (top, bottom): (f64, f64) = bands[layers.items[item].row];
        top + ((bottom - top - layers.items[item].height) / 2.0).min(12.0)
    };
    for chain in chains {
        let last = chain.ends.len() - 1;
        for (at, &end) in chain.ends.iter().enumerate() {
            let (mut top, mut bottom): (f64, f64) = bands[layers.items[end.0].row];
            match blocks.get(end.0) {
                Some(block) if at == 0 => top = top_of(end.0) + block.size.1,
                Some(_) => bottom = top_of(end.0),
                None if at == last => bottom = whole.size.1,
                None => {}
            }
            whole.points.extend([top, bottom].map(|y| (chain.edge, (x(end), y))));
            whole
                .ports
                .extend((end.0 >= blocks.len() && (at == 0 || at == last)).then(|| (chain.edge, x(end))));
        }
        whole.labels.extend(chain.label.map(|item| (chain.edge, (x((item, LABEL_GAP)), top_of(item)))));
    }
    for (item, block) in blocks.into_iter().enumerate() {
        whole.include(block, (x((item, -layers.items[item].left)), top_of(item)));
    }
    whole
}
