//! Keeps what `choice at A` says: that A decides, and that the others know only what they are sent.
//!
//! Where each option opens with a message of its own from A, that message is the decision. Anywhere else A gets a
//! silent move for it. Without one, the others could decide in A's place.

use rustc_hash::FxHashSet;

use super::unfold::Choice;
use crate::import::flow::{Flow, Node, NodeId, Step};

pub(super) fn add_decisions(flow: &mut Flow, choices: &[Choice]) {
    let hidden: Vec<&Choice> = choices.iter().filter(|choice| !is_told_by_messages(flow, choice)).collect();
    for Choice { node, chooser, span } in hidden {
        for (position, option) in flow.successors(*node).into_iter().enumerate() {
            let label: String = format!("choose-{}", position + 1);
            let step = Step { sender: chooser.clone(), receivers: Vec::new(), label, span: *span };
            let next: NodeId = flow.successors(option)[0];
            flow.nodes[option] = Node::Step { step, next };
        }
    }
}

fn is_told_by_messages(flow: &Flow, choice: &Choice) -> bool {
    let mut messages: FxHashSet<(&str, &[String])> = FxHashSet::default();
    flow.outlook(choice.node).openings.iter().all(|opening| {
        flow.step(opening.step).is_some_and(|Step { sender, receivers, label, .. }| {
            *sender == choice.chooser && messages.insert((label, receivers))
        })
    })
}
