//! The strongly connected components of a graph, within which its loops lie.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

/// Returns the number of each node's component.
pub(crate) fn components(graph: &DiGraph<(), ()>) -> Vec<usize> {
    let mut component_of: Vec<usize> = vec![0; graph.node_count()];
    for (component, nodes) in kosaraju_scc(graph).into_iter().enumerate() {
        nodes.into_iter().for_each(|node| component_of[node.index()] = component);
    }
    component_of
}
