//! The graph of the reachable states, as one member of each role sees it.

use anml_elaborate::statechart::{State, StateArgument};
use anml_elaborate::variables::Variable;
use anml_kernel::{Formula, Stepper, Transition};
use indexmap::IndexMap;

use super::{Graph, Shape, Subject, TooLarge};
use crate::parties::Envelope;

impl Subject<'_> {
    pub fn states(&self) -> Result<Graph, TooLarge> {
        let explored = self.explore()?;
        let is_hidden = |argument: &StateArgument| matches!(argument, StateArgument::Agent(agent) if !self.is_followed(agent));
        let is_shown = |state: &&State| state.formula == state.atom && !state.arguments.iter().any(is_hidden);
        let mut stepper = Stepper::new(self.theory.kernel.system().expect("a subject has a protocol"));
        let is_of_hidden_member = |variable: &Variable| {
            variable.name.split(['(', ',', ')']).skip(1).any(|argument| !self.is_followed(argument.trim()))
        };
        let variables =
            self.theory.variables.all.iter().filter(|it| it.block.is_none() && !is_of_hidden_member(it));
        let variables: Vec<&Variable> = variables.collect();
        let shown: Vec<&State> = self.statechart.states.iter().filter(is_shown).collect();
        let closed: Formula = self.statechart.closed.unwrap_or(Formula::FALSE);
        let mut graph = Graph::default();
        graph.add(Vec::new(), Shape::Initial, None);
        let mut views: IndexMap<(Vec<String>, Option<usize>), usize> = IndexMap::new();
        let mut nodes: Vec<usize> = Vec::new();
        for (state, moves) in explored.states.iter().zip(&explored.transitions) {
            let holds = |bit: Formula| self.system.get(state, bit) == Some(true);
            let mut held: Vec<String> =
                shown.iter().filter(|it| holds(it.atom)).map(|it| it.name.clone()).collect();
            held.extend(variables.iter().filter_map(|it| self.theory.variables.listed_setting(it, holds)));
            // At most one of the states that mark a place in a sequence holds.
            let midway: Option<usize> = self.statechart.midway.iter().position(|&atom| holds(atom));
            let node: usize = *views.entry((held, midway)).or_insert_with_key(|(held, _)| {
                let mut lines: Vec<String> = held.clone();
                lines.extend(midway.map(|_| "(midway)".to_owned()));
                lines.extend(lines.is_empty().then(|| "start".to_owned()));
                graph.add(lines, Shape::Closed, None)
            });
            let shape: &mut Shape = &mut graph.nodes[node].shape;
            stepper.enter(state);
            if !stepper.is_true(self.terms, closed) && *shape != Shape::Fault {
                *shape = if moves.is_empty() { Shape::Fault } else { Shape::State };
            }
            nodes.push(node);
        }
        graph.link(0, nodes[0], Vec::new(), false);
        let mut drawn: rustc_hash::FxHashSet<(usize, usize, usize)> = rustc_hash::FxHashSet::default();
        for (&from, moves) in nodes.iter().zip(&explored.transitions) {
            for &Transition { move_id, to } in moves {
                let (move_id, to) = (move_id as usize, to as usize);
                if !drawn.insert((from, nodes[to], move_id)) {
                    continue;
                }
                let action = self.system.moves()[move_id].action;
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
