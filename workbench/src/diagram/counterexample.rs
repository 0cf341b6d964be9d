//! Why a claim fails: a run as a sequence diagram, or a model as a graph.

use anml_prover::{Countermodel, Run, RunStep};
use rustc_hash::FxHashSet;

use super::lanes::Lanes;
use super::{Event, Frame, Graph, MAX_NODES, Sequence, Shape, Subject, TooLarge};

/// This many members of a role get lanes of their own, and the others share one.
const MAX_MEMBERS: usize = 4;

pub fn model_graph(model: &Countermodel) -> Result<Graph, TooLarge> {
    if model.worlds > MAX_NODES {
        return Err(TooLarge::Graph);
    }
    let mut graph = Graph::default();
    for world in 0..model.worlds {
        graph.add(vec![format!("world {world}")], if world == 0 { Shape::Fault } else { Shape::State }, None);
    }
    for (atom, worlds) in &model.atoms {
        worlds.iter().for_each(|&world| graph.nodes[world as usize].lines.push(atom.clone()));
    }
    let attitudes = model.attitudes.iter().map(|(name, lists)| (Some(name), lists));
    for (attitude, lists) in [(None, &model.intentions)].into_iter().chain(attitudes) {
        for (agent, (world, set)) in
            lists.iter().flat_map(|(agent, all)| all.iter().map(move |entry| (agent, entry)))
        {
            let set: String = Vec::from_iter(set.iter().map(u32::to_string)).join(", ");
            graph.nodes[*world as usize].lines.push(match attitude {
                Some(name) => format!("{name}({agent}, {{{set}}})"),
                None => format!("I_{agent} {{{set}}}"),
            });
        }
    }
    let actions = model.actions.iter().map(|(action, pairs)| (action.clone(), pairs, false));
    let beliefs = model.beliefs.iter().map(|(agent, pairs)| (format!("B_{agent}"), pairs, true));
    for (label, pairs, is_dashed) in actions.chain(beliefs) {
        pairs
            .iter()
            .for_each(|&(from, to)| graph.link(from as usize, to as usize, vec![label.clone()], is_dashed));
    }
    graph
        .notes
        .push("The claim fails in world 0. An atom that a world does not list is false there.".to_owned());
    // An equivalence is all told by a chain through each of its classes.
    for (agent, classes) in model.classes() {
        for pair in classes.iter().flat_map(|class| class.windows(2)) {
            graph.link_both_ways(pair[0] as usize, pair[1] as usize, vec![format!("K_{agent}")]);
        }
    }
    graph.notes.extend(model.knowledge.keys().next().map(|agent| {
        format!("An agent cannot tell two worlds apart just if a path of its lines, such as K_{agent}, joins them.")
    }));
    graph.finished()
}

impl Subject<'_> {
    /// Draws a run. `remark` says what is wrong at its end.
    pub fn run(&self, run: &Run, remark: Option<&str>) -> Sequence {
        let steps = run.steps.iter().chain(&run.then).chain(&run.repeats);
        let actions = steps.filter_map(|step| step.program);
        let lanes = Lanes::new(self, actions, MAX_MEMBERS);
        let fault = |lines: Vec<String>| Event::Note { lane: None, lines, is_fault: true };
        let mut events: Vec<Event> = self.events(&lanes, &run.steps, 0);
        if !run.steps.is_empty() && run.then.len() + run.repeats.len() > 0 {
            events.push(fault(vec!["The claim fails here, since this can follow:".to_owned()]));
        }
        events.extend(self.events(&lanes, &run.then, run.steps.len()));
        if run.repeats.is_empty() {
            let basic = self.statechart.states.iter().filter(|state| state.formula == state.atom);
            let basic: FxHashSet<&String> = basic.map(|state| &state.name).collect();
            let states: Vec<&String> =
                run.last_states.iter().filter(|name| basic.contains(name)).chain(&run.last_values).collect();
            let states: String = if states.is_empty() { "start".to_owned() } else { abridged(&states) };
            let verb: &str = if run.then.is_empty() { "The claim fails in" } else { "It ends in" };
            let mut lines: Vec<String> = vec![format!("{verb}: {states}")];
            lines.extend(run.is_stuck.then(|| "No move is possible.".to_owned()));
            lines.extend(remark.map(str::to_owned));
            events.extend([Event::Step(run.steps.len() + run.then.len() + 1), fault(lines)]);
        } else {
            events.push(Event::Begin(Frame::Loop, "for ever".to_owned()));
            events.extend(self.events(&lanes, &run.repeats, run.steps.len() + run.then.len()));
            events.push(Event::End);
        }
        Sequence { lanes: lanes.names, events, notes: Vec::new() }
    }

    /// Draws steps that show no fault.
    pub(super) fn steps(&self, steps: &[RunStep]) -> Sequence {
        let lanes = Lanes::new(self, steps.iter().filter_map(|step| step.program), MAX_MEMBERS);
        Sequence { events: self.events(&lanes, steps, 0), lanes: lanes.names, notes: Vec::new() }
    }

    /// Turns steps into events, after so many `earlier` ones. Moves in a row that look alike, by members who share a
    /// lane, are one event.
    fn events(&self, lanes: &Lanes<'_>, steps: &[RunStep], mut earlier: usize) -> Vec<Event> {
        let action = |step: &RunStep| step.program.expect("a move has an action");
        let look = |step: &RunStep| {
            let envelope = self.parties.envelope(action(step));
            lanes.hides_parties(&envelope).then(|| lanes.event(&envelope, vec![self.caption(action(step))]))
        };
        let event = |alike: &[RunStep]| {
            let first = action(&alike[0]);
            let envelope = self.parties.envelope(action(&alike[0]));
            let text: String = match alike.len() {
                1 if lanes.hides_parties(&envelope) => self.spell(first),
                1 => self.caption(first),
                count => format!("{} × {count}", self.caption(first)),
            };
            let notes = alike[0].notes.iter().filter(|_| alike.len() == 1).cloned();
            earlier += alike.len();
            [
                Event::Step(earlier + 1 - alike.len()),
                lanes.event(&envelope, [text].into_iter().chain(notes).collect()),
            ]
        };
        steps.chunk_by(|one, next| look(one).is_some() && look(one) == look(next)).flat_map(event).collect()
    }
}

/// Returns the first few of `names`, and how many more there are.
fn abridged(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 6;
    let shown: usize = if names.len() > SHOWN + 1 { SHOWN } else { names.len() };
    let first = names[..shown].iter().map(AsRef::as_ref).collect::<Vec<&str>>().join(", ");
    if shown < names.len() { format!("{first} and {} more", names.len() - shown) } else { first }
}
