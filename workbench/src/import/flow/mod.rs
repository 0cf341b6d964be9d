//! Messages in the order in which a global protocol has them. Scribble and sequence diagrams both come to this.

mod statechart;

use anml_syntax::Span;
use rustc_hash::FxHashSet;

pub(super) use statechart::write;

pub(super) type NodeId = usize;

/// A flow is built from its end, so a step has a lower id than those that the source has before it.
#[derive(Default)]
pub(super) struct Flow {
    pub(super) nodes: Vec<Node>,
    pub(super) start: NodeId,
}

pub(super) enum Node {
    /// Of the protocol, or of one branch of a [`Node::Parallel`].
    End,
    Step {
        step: Step,
        next: NodeId,
    },
    /// The flow goes on at any of the options. A `label` is the source's name for this place.
    Branch {
        options: Vec<NodeId>,
        label: Option<String>,
    },
    /// Each of two or more branches has nodes of its own. When all may end, the flow may go on.
    Parallel {
        branches: Vec<NodeId>,
        next: NodeId,
        span: Span,
    },
}

/// A message, in the source's names. With no receivers it is something that the sender does alone.
#[derive(Clone)]
pub(super) struct Step {
    pub(super) sender: String,
    pub(super) receivers: Vec<String>,
    pub(super) label: String,
    pub(super) span: Span,
}

/// What can come first from some node on.
#[derive(Default)]
pub(super) struct Outlook {
    pub(super) openings: Vec<Opening>,
    pub(super) may_end: bool,
}

pub(super) struct Opening {
    pub(super) step: NodeId,
    /// The branches that the step opens, innermost first.
    pub(super) opened: Vec<BranchId>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct BranchId {
    pub(super) parallel: NodeId,
    pub(super) position: usize,
}

impl Flow {
    pub(super) fn add(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    pub(super) fn add_branch(&mut self, options: Vec<NodeId>) -> NodeId {
        self.add(Node::Branch { options, label: None })
    }

    /// Lists the nodes that directly follow one.
    pub(super) fn successors(&self, node: NodeId) -> Vec<NodeId> {
        match &self.nodes[node] {
            Node::End => Vec::new(),
            Node::Step { next, .. } => vec![*next],
            Node::Branch { options, .. } => options.clone(),
            Node::Parallel { branches, next, .. } => [&branches[..], &[*next]].concat(),
        }
    }

    pub(super) fn step(&self, node: NodeId) -> Option<&Step> {
        if let Node::Step { step, .. } = &self.nodes[node] { Some(step) } else { None }
    }

    pub(super) fn outlook(&self, from: NodeId) -> Outlook {
        let (mut outlook, mut seen): (Outlook, FxHashSet<NodeId>) = Default::default();
        let mut pending: Vec<NodeId> = vec![from];
        while let Some(node) = pending.pop() {
            match &self.nodes[node] {
                _ if !seen.insert(node) => {}
                Node::End => outlook.may_end = true,
                Node::Step { .. } => outlook.openings.push(Opening { step: node, opened: Vec::new() }),
                Node::Branch { options, .. } => pending.extend(options.iter().rev()),
                Node::Parallel { branches, next, .. } => {
                    let mut all_may_end: bool = true;
                    for (position, &branch) in branches.iter().enumerate() {
                        let Outlook { mut openings, may_end } = self.outlook(branch);
                        openings
                            .iter_mut()
                            .for_each(|it| it.opened.push(BranchId { parallel: node, position }));
                        outlook.openings.extend(openings);
                        all_may_end &= may_end;
                    }
                    pending.extend(all_may_end.then_some(next));
                }
            }
        }
        outlook
    }
}
