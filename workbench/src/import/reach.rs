//! What can be reached in a graph whose nodes are positions.

use indexmap::IndexSet;

/// Lists the `first` nodes and all that they lead to, breadth first.
pub(super) fn reachable(
    first: impl IntoIterator<Item = usize>,
    successors: impl Fn(usize) -> Vec<usize>,
) -> IndexSet<usize> {
    let (mut found, mut next): (IndexSet<usize>, usize) = (first.into_iter().collect(), 0);
    while let Some(&node) = found.get_index(next) {
        found.extend(successors(node));
        next += 1;
    }
    found
}
