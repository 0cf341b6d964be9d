//! The graph of the reachable states, as one member of each role sees it.

use anml_elaborate::statechart::{State, StateArgument};
use anml_kernel::Formula;
use indexmap::IndexMap;

use super::explore::Successor;
use super::{Graph, Shape, Subject, TooLarge};
use crate::parties::Envelope;
use crate::truth::holds;

impl Subject<'_> {
    /// Tells whether the picture shows an agent. It shows all but the second and later members of a
    /// role.
    fn is_followed(&self, agent: &str) -> bool {
        self.parties.role_of(agent).is_none_or(|role| self.parties.roles[role].members[0] == agent)
    }

    pub fn states(&self) -> Result<Graph, TooLarge> {
        let explored = self.explore()?;
        let is_hidden = |argument: &StateArgument| matches!(argument, StateArgument::Agent(agent) if !self.is_followed(agent));
        let is_shown = |state: &&State| state.formula == state.atom && !state.arguments.iter().any(is_hidden);
        let midway_states: Vec<Formula> = self.statechart.midway_states(self.protocol);
        let shown: Vec<&State> = self.statechart.states.iter().filter(is_shown).collect();
        let closed: Formula = self.statechart.closed.unwrap_or(Formula::FALSE);
        let mut graph = Graph::default();
        graph.add(Vec::new(), Shape::Initial, None);
        let mut views: IndexMap<(Vec<&str>, Option<usize>), usize> = IndexMap::new();
        let mut nodes: Vec<usize> = Vec::new();
        for (state, moves) in explored.states.iter().zip(&explored.moves) {
            let is_held = |declared: &&&State| self.protocol.holds(declared.atom, state) == Ok(true);
            let held: Vec<&State> = shown.iter().filter(is_held).copied().collect();
            // At most one of the states that mark a place in a sequence holds.
            let midway: Option<usize> =
                midway_states.iter().position(|&atom| self.protocol.holds(atom, state) == Ok(true));
            let key = (held.iter().map(|declared| &*declared.name).collect(), midway);
            let node: usize = *views.entry(key).or_insert_with(|| {
                let mut lines: Vec<String> = held.iter().map(|declared| declared.name.clone()).collect();
                lines.extend(midway.map(|_| "(midway)".to_owned()));
                lines.extend(lines.is_empty().then(|| "start".to_owned()));
                graph.add(lines, Shape::Closed, None)
            });
            let shape: &mut Shape = &mut graph.nodes[node].shape;
            if !holds(self.terms, self.protocol, closed, state) && *shape != Shape::Fault {
                *shape = if moves.is_empty() { Shape::Fault } else { Shape::State };
            }
            nodes.push(node);
        }
        graph.link(0, nodes[0], Vec::new(), false);
        let mut drawn: rustc_hash::FxHashSet<(usize, usize, usize)> = rustc_hash::FxHashSet::default();
        for (&from, moves) in nodes.iter().zip(&explored.moves) {
            for &Successor { move_id, to } in moves {
                if !drawn.insert((from, nodes[to], move_id)) {
                    continue;
                }
                let action = self.protocol.moves()[move_id].action;
                let Envelope { sender, receivers, .. } = self.parties.envelope(action);
                let is_seen = sender.is_none_or(|sender| self.is_followed(sender))
                    && (receivers.is_empty() || receivers.iter().any(|receiver| self.is_followed(receiver)));
                let label: String = match is_seen {
                    true => self.spell(action),
                    false if from == nodes[to] => continue,
                    false => format!(
                        "{} (another)",
                        self.statechart.forms[self.statechart.instance_of(move_id as u32).form].program
                    ),
                };
                graph.link(from, nodes[to], vec![label], self.statechart.silent.contains(&action));
            }
        }
        graph.notes.push(format!("{} reachable states", explored.states.len()));
        for role in &self.parties.roles {
            let count = role.members.len();
            let first: &str = role.members[0];
            graph.notes.push(format!("{} has {count} members, of which only {first} is shown.", role.name));
        }
        graph.finished()
    }
}
