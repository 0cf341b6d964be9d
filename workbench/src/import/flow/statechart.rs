//! Writes a flow as a statechart, with a state for each place between messages and a rule for each message.
//!
//! A `par` is one state, with a region for each of its branches. A region is empty until its first message.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anml_syntax::{Diagnostic, Span};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::{BranchId, Flow, Node, NodeId, Opening, Outlook, Step};
use crate::import::draft::{Draft, either, move_rule};
use crate::import::limits::require_mentions;
use crate::import::names::{Names, addressed};
use crate::import::reach::reachable;
use crate::wrapping::list;

/// The conditions under which a step may come, by the regions that it must empty.
type Guards = IndexMap<Vec<String>, Vec<String>>;

struct Writer<'a> {
    flow: &'a Flow,
    names: &'a mut Names,
    /// The state of each place.
    states: FxHashMap<NodeId, String>,
    regions: FxHashMap<BranchId, String>,
    declared: Vec<String>,
    /// The rules that nest the states, and the definitions of when a `par` has finished.
    structure: Vec<String>,
    guards: BTreeMap<Reverse<NodeId>, Guards>,
    mentions: usize,
}

/// The places of one region, and the `par`s in it, each in the order of the source.
#[derive(Default)]
struct Members {
    /// With the steps that lead there.
    places: IndexMap<NodeId, Vec<NodeId>>,
    parallels: Vec<NodeId>,
}

/// `title` names the whole. The `remarks` are quoted among the rules, which must then be in the order of the text.
pub(in crate::import) fn write(
    flow: &Flow,
    title: &str,
    remarks: &[Span],
    names: &mut Names,
    draft: &mut Draft<'_>,
) -> Result<(), Diagnostic> {
    let programs: FxHashMap<NodeId, String> = (0..flow.nodes.len())
        .rev()
        .filter_map(|node| Some((node, program(flow.step(node)?, names))))
        .collect();
    let whole: String = names.state(title);
    let (states, regions, declared, structure, guards) = Default::default();
    let mut writer = Writer { flow, names, states, regions, declared, structure, guards, mentions: 0 };
    let closings: Vec<String> = writer.region(&whole, flow.start, true)?;
    draft.declare_cast(writer.names);
    draft.declare("states", &writer.declared);
    draft.part();
    writer.structure.iter().for_each(|line| draft.add(line));
    draft.add(&format!("initially {}", writer.state(flow.start)));
    if closings != ["closed"] {
        draft.define_closed(&closings);
    }
    let is_silent = |node: &&Reverse<NodeId>| flow.step(node.0).is_some_and(|step| step.receivers.is_empty());
    let silent: IndexSet<&String> =
        writer.guards.keys().filter(is_silent).map(|it| &programs[&it.0]).collect();
    draft.declare("silent", silent);
    draft.part();
    let mut remarks = remarks.iter().copied().peekable();
    for (&Reverse(node), guards) in &writer.guards {
        let Node::Step { step, next } = &flow.nodes[node] else { unreachable!("only steps have guards") };
        std::iter::from_fn(|| remarks.next_if(|&it| it < step.span))
            .chain([step.span])
            .for_each(|it| draft.cite(it));
        for (emptied, conditions) in guards {
            let entered = [writer.state(*next).to_owned()].into_iter();
            let effect: Vec<String> =
                entered.chain(emptied.iter().map(|region| format!("!{region}"))).collect();
            draft.add_from(step.span, &move_rule(conditions, " |", &programs[&node], &effect));
        }
    }
    remarks.for_each(|remark| draft.cite(remark));
    Ok(())
}

fn action(step: &Step, names: &mut Names) -> String {
    if step.receivers.is_empty() { names.silent_action(&step.label) } else { names.action(&step.label) }
}

fn program(step: &Step, names: &mut Names) -> String {
    let receivers: Vec<String> = step.receivers.iter().map(|receiver| names.agent(receiver)).collect();
    addressed(&names.agent(&step.sender), &action(step, names), &receivers)
}

impl Writer<'_> {
    /// Lists the nodes from one on that leave no choice, and so are one place. The last stands for them all.
    fn chain(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let only = |&node: &NodeId| match &self.flow.nodes[node] {
            Node::Branch { options, .. } if options.len() == 1 => Some(options[0]),
            _ => None,
        };
        std::iter::successors(Some(node), only)
    }

    fn place(&self, node: NodeId) -> NodeId {
        self.chain(node).last().unwrap_or(node)
    }

    fn state(&self, node: NodeId) -> &str {
        &self.states[&self.place(node)]
    }

    fn members(&self, start: NodeId, is_outermost: bool) -> Members {
        let mut found: IndexSet<NodeId> = reachable([start], |node| match self.flow.nodes[node] {
            Node::Parallel { next, .. } => vec![next],
            _ => self.flow.successors(node),
        });
        found.sort_by_key(|&node| Reverse(node));
        let mut members = Members::default();
        members.places.extend(is_outermost.then(|| (self.place(start), Vec::new())));
        for node in found {
            match self.flow.nodes[node] {
                Node::Step { next, .. } => members.places.entry(self.place(next)).or_default().push(node),
                Node::Parallel { .. } => members.parallels.push(node),
                _ => {}
            }
        }
        members
    }

    /// The source's own name for a place is best, and then the message before or after it.
    fn name_place(&mut self, place: NodeId, entries: &[NodeId], steps: &[NodeId], region: &str) -> String {
        let flow: &Flow = self.flow;
        let label = |node: NodeId| match &flow.nodes[node] {
            Node::Branch { label, .. } => label.as_ref(),
            _ => None,
        };
        let own: Option<&String> = entries.iter().flat_map(|&entry| self.chain(entry)).find_map(label);
        let mut actions = |steps: &mut dyn Iterator<Item = NodeId>| -> IndexSet<String> {
            steps.filter_map(|step| flow.step(step)).map(|step| action(step, self.names)).collect()
        };
        let before: IndexSet<String> = actions(&mut steps.iter().copied());
        let wanted: String = match (own, before.first()) {
            (Some(own), _) => own.clone(),
            (None, None) => "ready".to_owned(),
            (None, Some(only)) if before.len() == 1 => format!("after-{only}"),
            _ => match actions(&mut flow.outlook(place).openings.iter().map(|it| it.step)).first() {
                Some(after) => format!("before-{after}"),
                None => format!("{region}-finished"),
            },
        };
        self.names.state(&wanted)
    }

    /// Declares a region with all that is in it, and returns the conditions under which it may end.
    fn region(&mut self, name: &str, start: NodeId, is_outermost: bool) -> Result<Vec<String>, Diagnostic> {
        let flow: &Flow = self.flow;
        let Members { places, parallels } = self.members(start, is_outermost);
        let after = |&parallel: &NodeId| flow.successors(parallel).pop();
        let ends = places.keys().copied().chain(parallels.iter().filter_map(after));
        let has_one_end: bool = is_outermost && ends.filter(|&node| flow.outlook(node).may_end).count() == 1;
        let (mut members, mut endings): (Vec<String>, Vec<String>) = Default::default();
        self.declared.push(name.to_owned());
        for (&place, steps) in &places {
            let is_first: bool = is_outermost && members.is_empty();
            let entries =
                steps.iter().flat_map(|&step| flow.successors(step)).chain(is_first.then_some(start));
            let state: String = match flow.nodes[place] {
                Node::End if has_one_end => "closed".to_owned(),
                _ => self.name_place(
                    place,
                    &entries.collect::<Vec<NodeId>>(),
                    if is_first { &[] } else { steps },
                    name,
                ),
            };
            endings.extend(self.offer(&state, place, None)?.then(|| state.clone()));
            members.push(state.clone());
            self.declared.push(state.clone());
            self.states.insert(place, state);
        }
        let pars: Vec<String> = parallels.iter().map(|_| self.names.state("par")).collect();
        self.structure.push(list(&format!("rule {name} <-> one-of("), members.iter().chain(&pars), ",", ")"));
        for (par, &node) in pars.iter().zip(&parallels) {
            endings.extend(self.parallel(par, node)?);
        }
        Ok(endings)
    }

    /// Returns the condition that the `par` has finished, if its region may end there.
    fn parallel(&mut self, name: &str, parallel: NodeId) -> Result<Option<String>, Diagnostic> {
        let Node::Parallel { branches, next, span } = &self.flow.nodes[parallel] else { return Ok(None) };
        let regions: Vec<String> =
            (1..=branches.len()).map(|number| self.names.state(&format!("{name}-branch-{number}"))).collect();
        self.declared.push(name.to_owned());
        self.structure.push(list(&format!("rule {name} <-> "), &regions, " |", ""));
        let mut finished: Vec<String> = vec![name.to_owned()];
        for (position, (region, &start)) in regions.iter().zip(branches).enumerate() {
            self.regions.insert(BranchId { parallel, position }, region.clone());
            let mut endings: Vec<String> = self.region(region, start, false)?;
            endings.extend(
                self.offer(&format!("{name} & !{region}"), start, None)?.then(|| format!("!{region}")),
            );
            finished.push(either(&endings));
        }
        let condition: String = self.names.state(&format!("{name}-finished"));
        self.structure.push(list(&format!("define {condition} = "), &finished, " &", ""));
        Ok(self.offer(&condition, *next, Some(*span))?.then_some(condition))
    }

    /// Lets the steps that may come first from a node on be made where `condition` holds, and returns whether the
    /// region may end there. A step that starts the `finished` par again must empty its other branches.
    fn offer(&mut self, condition: &str, from: NodeId, finished: Option<Span>) -> Result<bool, Diagnostic> {
        let Outlook { openings, may_end } = self.flow.outlook(from);
        for Opening { step, opened } in openings {
            let mut emptied: Vec<String> = Vec::new();
            for BranchId { parallel, position: own } in opened {
                if let Node::Parallel { branches, span, .. } = &self.flow.nodes[parallel]
                    && finished.is_some_and(|outer| outer.range().contains(&span.range().start))
                {
                    let others = (0..branches.len()).filter(|&position| position != own);
                    emptied.extend(
                        others.map(|position| self.regions[&BranchId { parallel, position }].clone()),
                    );
                }
            }
            self.mentions += 1 + emptied.len();
            self.flow.step(step).map_or(Ok(()), |step| require_mentions(self.mentions, step.span))?;
            self.guards
                .entry(Reverse(step))
                .or_default()
                .entry(emptied)
                .or_default()
                .push(condition.to_owned());
        }
        Ok(may_end)
    }
}
