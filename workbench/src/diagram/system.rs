//! A system's states as a graph, and a counterexample's run as a sequence diagram.

use std::sync::Arc;

use anml_elaborate::Theory;
use anml_kernel::{AgentAction, Legality, Scenario, Symbol};
use anml_prover::agent::{Narrator, explain_system_error, settle_atoms};
use anml_prover::{Account, Budget, Limits, Line, Run, RunStep, SearchCache, Unknown};
use indexmap::IndexSet;

use super::{Event, Frame, Graph, MAX_NODES, Sequence, Shape, TooLarge};

pub fn system_graph(theory: &Theory, limits: Limits) -> Result<Result<Graph, TooLarge>, Unknown> {
    let budget = Budget::start(limits);
    settle_atoms(theory, &budget, &SearchCache::default())?;
    let narrator = budget.explained(Narrator::new(theory, &budget))?;
    let mut stepper = budget.explained(narrator.stepper(Scenario::Whole))?;
    let states: Arc<anml_kernel::Graph> =
        stepper.graph(&budget).map_err(|error| explain_system_error(theory, error, &budget))?;
    if states.size() as usize > MAX_NODES {
        return Ok(Err(TooLarge::States(MAX_NODES)));
    }
    let mut graph = Graph::default();
    let mut nodes: IndexSet<&[u64]> = IndexSet::new();
    for state in (0..states.size()).map(|world| states.state(world)) {
        let shape: Shape = if narrator.is_closed(state) { Shape::Closed } else { Shape::State };
        let mut lines: Vec<String> =
            [narrator.atoms(state), narrator.holdings(Scenario::Whole, state)].concat();
        lines.extend(lines.is_empty().then(|| "nothing holds".to_owned()));
        graph.add(lines, shape, None);
        nodes.insert(state);
    }
    let initial: usize = graph.add(Vec::new(), Shape::Initial, None);
    for from in 0..=initial {
        budget.explained(stepper.events(nodes.get_index(from).copied(), &budget, &mut |event, next| {
            let mut lines: Vec<String> =
                event.action.map(|action| narrator.action(action)).into_iter().collect();
            lines.extend((event.legality == Legality::Illegal).then(|| "(illegal)".to_owned()));
            nodes.get_index_of(next).into_iter().for_each(|to| graph.link(from, to, lines.clone(), false));
            Ok(false)
        }))?;
    }
    Ok(graph.finished())
}

/// Draws a counterexample, to which both `run` and `account` must belong.
pub fn system_run(theory: &Theory, run: &Run, account: &Account) -> Sequence {
    let terms = theory.kernel.terms();
    let all: &[AgentAction] = theory.kernel.system().map_or(&[], |system| &system.agents().actions);
    let mut lanes: IndexSet<Symbol> = IndexSet::new();
    let note = |line: String, is_fault: bool| Event::Note { lane: None, lines: vec![line], is_fault };
    let mut events: Vec<Event> = Vec::new();
    events.extend(
        (!account.atoms.is_empty())
            .then(|| note(format!("True throughout: {}", account.atoms.join(", ")), false)),
    );
    let steps = run.steps.iter().chain(&run.then).chain(&run.repeats);
    for (at, (RunStep { action, notes, is_illegal, .. }, &position)) in
        steps.zip(&account.actions).enumerate()
    {
        events.extend(
            (at == run.steps.len() + run.then.len())
                .then(|| Event::Begin(Frame::Loop, "for ever".to_owned())),
        );
        let performer: Option<Symbol> =
            terms.as_action(all[position].program).and_then(|action| action.performer);
        let lane: Option<usize> = performer.map(|performer| lanes.insert_full(performer).0);
        let to: Vec<usize> =
            all[position].receivers.iter().map(|&receiver| lanes.insert_full(receiver).0).collect();
        let lines: Vec<String> = [action].into_iter().chain(notes).cloned().collect();
        let is_fault = *is_illegal;
        events.push(match lane.filter(|_| !to.is_empty()) {
            Some(from) => Event::Message { from, to, lines, is_fault },
            None => Event::Note { lane, lines, is_fault },
        });
    }
    events.extend((!run.repeats.is_empty()).then_some(Event::End));
    events.extend(account.lines.last().and_then(|last| match last {
        Line::Sentence(sentence) => Some(note(sentence.clone(), true)),
        Line::Step(..) => None,
    }));
    let mut lanes: Vec<String> = lanes.into_iter().map(|agent| terms.name(agent).to_owned()).collect();
    lanes.extend(lanes.is_empty().then(|| "steps".to_owned()));
    Sequence { lanes, events }
}
