//! Checks an outline at one size, state by state.
//!
//! No predicate tells one member from another, so renumbering the members of a state changes nothing that matters.
//! They are sorted, which leaves about one state for each way to count them.

use indexmap::IndexSet;
use petgraph::algo::toposort;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Reversed};
use rustc_hash::FxBuildHasher;

use super::evaluate::{Instance, State, Valuation};
use super::outline::{Edge, Ending, Outline};
use super::predicates::{Member, Predicate, Predicates};
use super::template::Template;
use crate::rejection::{Evaluated, Interrupt, Rejection};

#[derive(Clone, PartialEq, Eq, Hash)]
struct Node {
    location: usize,
    /// The values of the members that the location names.
    named: Box<[u32]>,
    state: State,
}

/// A condition, with the members that it or what follows it needs, and that its location does not name.
struct Test {
    condition: Predicate,
    open: Vec<Member>,
}

struct Explorer<'a> {
    predicates: &'a Predicates,
    instance: &'a Instance,
    outline: &'a Outline,
    valuation: Valuation,
}

pub(super) fn holds_in_orbits(
    predicates: &Predicates,
    instance: &Instance,
    template: &Template,
    outline: &Outline,
    interrupt: &dyn Interrupt,
) -> Evaluated<bool> {
    let mut explorer = Explorer { predicates, instance, outline, valuation: Valuation::default() };
    let failures = outline.locations.iter().enumerate();
    let failures: Vec<Vec<Test>> = failures
        .map(|(at, it)| it.failures.iter().map(|&failure| explorer.test(at, failure, Vec::new())).collect())
        .collect();
    let edges: Vec<Test> = outline.edges.iter().map(|edge| explorer.test_of_edge(template, edge)).collect();
    let mut nodes: IndexSet<Node, FxBuildHasher> =
        IndexSet::from_iter([explorer.sorted(0, &instance.first(template))]);
    // Between the nodes of the cycles that must end, and of those that must lead to a target.
    let (mut ending, mut leading): (DiGraph<(), ()>, DiGraph<(), ()>) = Default::default();
    let (mut entries, mut targets): (Vec<NodeIndex>, Vec<NodeIndex>) = Default::default();
    let mut next: usize = 0;
    while let Some(node) = nodes.get_index(next).cloned() {
        let (location, from) = (&outline.locations[node.location], NodeIndex::new(next));
        location
            .named
            .iter()
            .zip(&node.named)
            .for_each(|(&member, &value)| explorer.valuation.set(member, value));
        let twins: Vec<bool> = explorer.twins(&node);
        for failure in &failures[node.location] {
            if !explorer.choices(&node, &twins, failure, interrupt)?.is_empty() {
                return Ok(false);
            }
        }
        let is_target =
            |target: &Predicate| instance.holds(predicates, &node.state, &mut explorer.valuation, *target);
        targets.extend(location.target.filter(is_target).map(|_| from));
        for (edge, test) in outline.edges.iter().zip(&edges).filter(|it| it.0.from == node.location) {
            for choice in explorer.choices(&node, &twins, test, interrupt)? {
                test.open
                    .iter()
                    .zip(choice)
                    .for_each(|(&member, value)| explorer.valuation.set(member, value));
                let command = edge.command.map(|at| &template.commands[at]);
                let state =
                    command.map(|it| instance.after(predicates, &node.state, &mut explorer.valuation, it));
                let to = NodeIndex::new(
                    nodes.insert_full(explorer.sorted(edge.to, state.as_ref().unwrap_or(&node.state))).0,
                );
                match (edge.from == edge.to, &outline.locations[edge.to]) {
                    (false, arrival) => entries.extend(arrival.target.map(|_| to)),
                    (true, _) if location.target.is_some() => leading.extend_with_edges([(from, to)]),
                    (true, _) if location.cycle.as_ref().is_some_and(|it| it.ending != Ending::Unasked) => {
                        ending.extend_with_edges([(from, to)]);
                    }
                    (true, _) => {}
                }
            }
        }
        next += 1;
    }
    // A loop among sorted states is one among the states themselves, if it is taken often enough.
    let goal = NodeIndex::new(nodes.len());
    leading.extend_with_edges(targets.into_iter().chain([goal]).map(|target| (target, goal)));
    let mut search = Dfs::new(Reversed(&leading), goal);
    while search.next(Reversed(&leading)).is_some() {}
    Ok(toposort(&ending, None).is_ok() && entries.iter().all(|entry| search.discovered[entry.index()]))
}

impl Explorer<'_> {
    fn test(&self, location: usize, condition: Predicate, mut open: Vec<Member>) -> Test {
        open.extend(self.predicates.members(condition));
        open.sort_unstable();
        open.dedup();
        open.retain(|member| !self.outline.locations[location].named.contains(member));
        Test { condition, open }
    }

    fn test_of_edge(&self, template: &Template, edge: &Edge) -> Test {
        let parameters =
            (0..edge.command.map_or(0, |at| template.commands[at].parameters)).map(Member::Parameter);
        self.test(
            edge.from,
            edge.condition,
            parameters.chain(self.outline.locations[edge.to].named.clone()).collect(),
        )
    }

    /// Lists the values of the open members that pass a test. Of twins that are not chosen yet, it tries the first.
    fn choices(
        &mut self,
        node: &Node,
        twins: &[bool],
        test: &Test,
        interrupt: &dyn Interrupt,
    ) -> Evaluated<Vec<Vec<u32>>> {
        let (mut pending, mut passing): (Vec<Vec<u32>>, Vec<Vec<u32>>) = (vec![Vec::new()], Vec::new());
        while let Some(chosen) = pending.pop() {
            if chosen.len() < test.open.len() {
                let is_taken = |member: u32| chosen.contains(&member) || node.named.contains(&member);
                let is_new = |&it: &u32| !twins[it as usize] || is_taken(it) || is_taken(it - 1);
                pending
                    .extend((0..self.instance.size()).filter(is_new).map(|it| [&chosen[..], &[it]].concat()));
                continue;
            }
            if interrupt.is_due() {
                return Err(Rejection::Interrupted);
            }
            test.open.iter().zip(&chosen).for_each(|(&member, &value)| self.valuation.set(member, value));
            if self.instance.holds(self.predicates, &node.state, &mut self.valuation, test.condition) {
                passing.push(chosen);
            }
        }
        Ok(passing)
    }

    /// Tells for each member whether a swap with the one before it leaves the state as it is.
    fn twins(&self, node: &Node) -> Vec<bool> {
        let is_twin = |member: u32| {
            let swapped = |it: u32| {
                if it == member {
                    member - 1
                } else if it == member - 1 {
                    member
                } else {
                    it
                }
            };
            self.predicates.arities().iter().enumerate().all(|(bit, arity)| match arity {
                0 => true,
                1 => {
                    node.state[self.instance.position(bit, [member])]
                        == node.state[self.instance.position(bit, [member - 1])]
                }
                _ => self.instance.positions(bit).all(|at| {
                    node.state[at]
                        == node.state[self.instance.position(bit, self.instance.tuple(bit, at).map(swapped))]
                }),
            })
        };
        (0..self.instance.size()).map(|member| member > 0 && is_twin(member)).collect()
    }

    /// Renumbers the members. Any order is sound, and this one gives most states that are alike the same node.
    fn sorted(&self, location: usize, state: &[bool]) -> Node {
        let instance: &Instance = self.instance;
        let named: Vec<u32> =
            self.outline.locations[location].named.iter().map(|&it| self.valuation.get(it)).collect();
        let set = || {
            let bits = 0..self.predicates.arities().len();
            bits.flat_map(|bit| instance.positions(bit).filter(|&at| state[at]).map(move |at| (bit, at)))
        };
        let mut keys: Vec<u64> = vec![0; instance.size() as usize];
        for (bit, at) in set() {
            for (place, member) in instance.tuple(bit, at).enumerate() {
                let mark: u64 = std::hash::BuildHasher::hash_one(&FxBuildHasher, (place, bit));
                keys[member as usize] = keys[member as usize].wrapping_add(mark.wrapping_mul(mark >> 32 | 1));
            }
        }
        let mut order: Vec<u32> = (0..instance.size()).collect();
        order.sort_by_key(|member| (named.iter().position(|it| it == member), keys[*member as usize]));
        let mut numbers: Vec<u32> = vec![0; order.len()];
        (0..).zip(order).for_each(|(number, member)| numbers[member as usize] = number);
        let mut sorted: State = vec![false; state.len()].into();
        for (bit, at) in set() {
            sorted[instance.position(bit, instance.tuple(bit, at).map(|member| numbers[member as usize]))] =
                true;
        }
        Node {
            location,
            named: named.iter().map(|&member| numbers[member as usize]).collect(),
            state: sorted,
        }
    }
}
