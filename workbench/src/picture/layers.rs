//! Sugiyama's method, for the things in one frame: ranks, an order in each row that makes few
//! crossings, and positions that keep the links short.

use layout::adt::dag::{DAG, NodeHandle};
use layout::topo::optimizer::RankOptimizer;

const SWEEPS: usize = 12;
const RELAXATIONS: usize = 60;

/// Returns a rank for each of `count` nodes, such that the two ends of a link differ in rank. Most
/// links lead down, and first of all those that a walk from the first link meets.
pub fn ranks(count: usize, links: &[(usize, usize)]) -> Vec<usize> {
    if count == 0 {
        return Vec::new();
    }
    let mut successors: Vec<Vec<usize>> = vec![Vec::new(); count];
    links.iter().rev().for_each(|&(from, to)| successors[from].push(to));
    let is_source = |node: &usize| links.iter().all(|(_, to)| to != node);
    let mut finished_at: Vec<Option<usize>> = vec![None; count];
    let mut is_seen: Vec<bool> = vec![false; count];
    let mut clock: usize = 0;
    for root in (0..count).filter(is_source).chain(0..count) {
        if is_seen[root] {
            continue;
        }
        is_seen[root] = true;
        let mut path: Vec<usize> = vec![root];
        while let Some(&node) = path.last() {
            match successors[node].pop() {
                Some(next) if is_seen[next] => {}
                Some(next) => {
                    is_seen[next] = true;
                    path.push(next);
                }
                None => {
                    finished_at[node] = Some(clock);
                    clock += 1;
                    path.pop();
                }
            }
        }
    }
    let mut dag = DAG::new();
    // The library's own checks take exponential time.
    dag.set_validate(false);
    dag.new_nodes(count);
    for &(from, to) in links {
        let (upper, lower): (usize, usize) =
            if finished_at[from] > finished_at[to] { (from, to) } else { (to, from) };
        dag.add_edge(NodeHandle::new(upper), NodeHandle::new(lower));
    }
    dag.recompute_node_ranks();
    RankOptimizer::new(&mut dag).optimize();
    dag.iter().map(|node| dag.level(node)).collect()
}

/// Something that takes room in a row, on either side of its `x`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Item {
    pub row: usize,
    pub left: f64,
    pub right: f64,
    pub height: f64,
    pub x: f64,
}

/// An item, and how far to the right of its `x` a link meets it.
pub type End = (usize, f64);

#[derive(Default)]
pub struct Layers {
    pub items: Vec<Item>,
    /// For each item, the links to the row above and to the row below. Each has its own offset and the
    /// other end.
    links: Vec<[Vec<(f64, End)>; 2]>,
    pub rows: Vec<Vec<usize>>,
}

impl Layers {
    pub fn add(&mut self, item: Item) -> usize {
        self.rows.resize(self.rows.len().max(item.row + 1), Vec::new());
        self.rows[item.row].push(self.items.len());
        self.items.push(item);
        self.links.push(Default::default());
        self.items.len() - 1
    }

    /// Links two ends, which must be in neighbouring rows.
    pub fn link(&mut self, upper: End, lower: End) {
        self.links[upper.0][1].push((upper.1, lower));
        self.links[lower.0][0].push((lower.1, upper));
    }

    pub fn at(&self, (item, offset): End) -> f64 {
        self.items[item].x + offset
    }

    /// Gives every item its `x`.
    pub fn arrange(&mut self) {
        self.order();
        for round in 0..RELAXATIONS {
            for step in 0..self.rows.len() {
                self.relax(if round % 2 == 0 { step } else { self.rows.len() - 1 - step }, round >= 8);
            }
        }
    }

    /// Returns the least distance between the `x`s of neighbours.
    fn distance(&self, first: usize, second: usize) -> f64 {
        let first: Item = self.items[first];
        let second: Item = self.items[second];
        first.right + second.left + if first.left > 0.0 && second.left > 0.0 { 22.0 } else { 14.0 }
    }

    /// Puts a row's items side by side around 0.
    fn pack(&mut self, row: usize) {
        self.place(row, vec![(0.0, 1.0); self.rows[row].len()]);
    }

    fn place(&mut self, row: usize, wishes: Vec<(f64, f64)>) {
        let distances: Vec<f64> =
            self.rows[row].windows(2).map(|pair| self.distance(pair[0], pair[1])).collect();
        for (&item, x) in self.rows[row].iter().zip(spread(&wishes, &distances)) {
            self.items[item].x = x;
        }
    }

    /// Moves a row's items towards what they are linked to. If `straightens`, a link that is
    /// nearly upright pulls hardest, which makes it quite so.
    fn relax(&mut self, row: usize, straightens: bool) {
        let wish = |&item: &usize| {
            let mut sum: f64 = self.items[item].x * 1e-3;
            let mut weight: f64 = 1e-3;
            for &(offset, other) in self.links[item].iter().flatten() {
                let thin = [item, other.0].iter().filter(|&&end| self.items[end].left == 0.0).count();
                let wanted: f64 = self.at(other) - offset;
                let slant: f64 =
                    if straightens { (wanted - self.items[item].x).abs().max(2.0) / 20.0 } else { 1.0 };
                let pull: f64 = [1.0, 1.0, 3.0][thin] / slant;
                sum += pull * wanted;
                weight += pull;
            }
            (sum / weight, weight)
        };
        let wishes: Vec<(f64, f64)> = self.rows[row].iter().map(wish).collect();
        self.place(row, wishes);
    }

    /// Returns how many links of `first` cross those of `second`, if it stands to the left of it.
    fn crossings_between(&self, first: usize, second: usize) -> usize {
        let on = |side: usize| {
            let crossed = |ours: &(f64, End)| {
                self.links[second][side].iter().filter(|theirs| self.at(theirs.1) < self.at(ours.1)).count()
            };
            self.links[first][side].iter().map(crossed).sum::<usize>()
        };
        on(0) + on(1)
    }

    fn crossings(&self) -> usize {
        let below = |row: &Vec<usize>| {
            let links = row.iter().flat_map(|&item| self.links[item][1].iter().map(move |link| (item, link)));
            let mut links: Vec<(f64, f64)> =
                links.map(|(item, link)| (self.at((item, link.0)), self.at(link.1))).collect();
            links.sort_by(|one, other| one.0.total_cmp(&other.0).then(one.1.total_cmp(&other.1)));
            let mut ends: Vec<f64> = Vec::new();
            let mut count: usize = 0;
            for (_, end) in links {
                let at: usize = ends.partition_point(|&other| other <= end);
                count += ends.len() - at;
                ends.insert(at, end);
            }
            count
        };
        self.rows.iter().map(below).sum()
    }

    fn order(&mut self) {
        let count = self.rows.len();
        (0..count).for_each(|row| self.pack(row));
        let mut fewest_crossings = self.crossings();
        let mut best_rows = self.rows.clone();
        for sweep in 0..2 * SWEEPS {
            let side: usize = sweep % 2;
            for row in (0..count).map(|step| if side == 0 { step } else { count - 1 - step }) {
                self.sort(row, side, sweep >= SWEEPS && sweep % 4 < 2);
                self.pack(row);
            }
            for row in 0..count {
                self.transpose(row);
            }
            let crossings: usize = self.crossings();
            if crossings < fewest_crossings {
                fewest_crossings = crossings;
                best_rows.clone_from(&self.rows);
            }
        }
        self.rows = best_rows;
        (0..count).for_each(|row| self.pack(row));
    }

    /// Sorts a row by the mean position of each item's neighbours on one side.
    fn sort(&mut self, row: usize, side: usize, swaps_ties: bool) {
        let mut items: Vec<usize> = std::mem::take(&mut self.rows[row]);
        let mean = |&item: &usize| match &self.links[item][side][..] {
            [] => self.items[item].x,
            links => links.iter().map(|link| self.at(link.1)).sum::<f64>() / links.len() as f64,
        };
        if swaps_ties {
            items.reverse();
        }
        items.sort_by(|one, other| mean(one).total_cmp(&mean(other)));
        self.rows[row] = items;
    }

    fn transpose(&mut self, row: usize) {
        for index in (1..self.rows[row].len()).chain((1..self.rows[row].len()).rev()) {
            let first: usize = self.rows[row][index - 1];
            let second: usize = self.rows[row][index];
            if self.crossings_between(second, first) < self.crossings_between(first, second) {
                self.rows[row].swap(index - 1, index);
            }
        }
        self.pack(row);
    }
}

/// Neighbours that move together.
struct Pool {
    position: f64,
    weight: f64,
    size: usize,
}

/// Returns the positions nearest to `wishes`, each with a weight, that keep their order and
/// `distances`. This is isotonic regression, by pooling adjacent violators.
pub fn spread(wishes: &[(f64, f64)], distances: &[f64]) -> Vec<f64> {
    let mut shifts: Vec<f64> = vec![0.0];
    distances.iter().for_each(|distance| shifts.push(shifts[shifts.len() - 1] + distance));

    let mut pools: Vec<Pool> = Vec::new();
    for (&(wish, weight), shift) in wishes.iter().zip(&shifts) {
        let mut pool = Pool { position: wish - shift, weight, size: 1 };
        while let Some(last) = pools.pop_if(|last| last.position > pool.position) {
            let weight = last.weight + pool.weight;
            let position = (last.position * last.weight + pool.position * pool.weight) / weight;
            pool = Pool { position, weight, size: last.size + pool.size };
        }
        pools.push(pool);
    }
    let pooled = pools.iter().flat_map(|pool| std::iter::repeat_n(pool.position, pool.size));
    pooled.zip(&shifts).map(|(position, shift)| position + shift).collect()
}
