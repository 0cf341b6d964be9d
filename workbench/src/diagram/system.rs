//! A system's states as a graph, and a counterexample's run as a sequence diagram.

use anml_elaborate::Theory;
use anml_kernel::{Symbol, Transition};
use anml_prover::{
    Account, Budget, Explored, Limits, Line, Narrator, Run, RunStep, Unknown, explore, letters,
};
use indexmap::IndexSet;

use super::traffic::traffic_run;
use super::{Event, Frame, Graph, MAX_NODES, Sequence, Shape, Subject, TooLarge};

/// `theory` must have a system.
pub fn system_graph(theory: &Theory, limits: Limits) -> Result<Result<Graph, TooLarge>, Unknown> {
    let (Some(explored), Some(mut narrator)) =
        (explore(theory, MAX_NODES, &Budget::start(limits))?, Narrator::new(theory))
    else {
        return Ok(Err(TooLarge::States(MAX_NODES)));
    };
    let Explored { starts, states, transitions } = explored;
    let mut graph = Graph::default();
    for state in &states {
        narrator.enter(state);
        let mut lines: Vec<String> = [narrator.atoms(), narrator.holdings()].concat();
        lines.extend(lines.is_empty().then(|| "nothing holds".to_owned()));
        graph.add(lines, if narrator.is_closed() { Shape::Closed } else { Shape::State }, None);
    }
    let initial: usize = graph.add(Vec::new(), Shape::Initial, None);
    for (from, transitions) in transitions.iter().enumerate() {
        for &Transition { move_id, to } in transitions {
            let mut lines: Vec<String> = vec![narrator.spell(narrator.action_of(move_id))];
            lines.extend(narrator.is_illegal(move_id).then(|| "(illegal)".to_owned()));
            graph.link(from, to as usize, lines, false);
        }
    }
    starts.into_iter().for_each(|start| graph.link(initial, start as usize, Vec::new(), false));
    Ok(graph.finished())
}

/// Draws a counterexample, to which both `run` and `account` must belong.
pub fn system_run(theory: &Theory, run: &Run, account: &Account) -> Sequence {
    let terms = theory.kernel.terms();

    let mut lanes: IndexSet<Symbol> = IndexSet::new();
    let note = |line: String, is_fault: bool| Event::Note { lane: None, lines: vec![line], is_fault };
    let mut events: Vec<Event> = Vec::new();
    events.extend(
        (!account.atoms.is_empty())
            .then(|| note(format!("True throughout: {}", account.atoms.join(", ")), false)),
    );
    let steps = run.steps.iter().chain(&run.then).chain(&run.repeats);
    for (at, RunStep { program, action, notes, is_illegal, .. }) in steps.enumerate() {
        events.extend(
            (at == run.steps.len() + run.then.len())
                .then(|| Event::Begin(Frame::Loop, "for ever".to_owned())),
        );
        events.push(Event::Step(at + 1));
        let parties = program.and_then(|program| theory.cast.actions.get(&program));
        let performer: Option<Symbol> = parties.and_then(|parties| parties.performer);
        let lane: Option<usize> = performer.map(|performer| lanes.insert_full(performer).0);
        let to: Vec<usize> = parties
            .iter()
            .flat_map(|parties| &parties.receivers)
            .map(|&receiver| lanes.insert_full(receiver).0)
            .collect();
        let lines: Vec<String> = [action].into_iter().chain(notes).cloned().collect();
        let is_fault = *is_illegal;
        events.push(match lane.filter(|_| !to.is_empty()) {
            Some(from) => Event::Message { from, to, lines, is_fault },
            None => Event::Note { lane, lines, is_fault },
        });
    }
    events.extend((!run.repeats.is_empty()).then_some(Event::End));
    events.push(Event::Step(run.steps.len() + run.then.len() + run.repeats.len() + 1));
    events.extend(account.lines.last().and_then(|last| match last {
        Line::Sentence(sentence) => Some(note(sentence.clone(), true)),
        Line::Step(..) => None,
    }));
    let mut lanes: Vec<String> = lanes.into_iter().map(|agent| terms.name(agent).to_owned()).collect();
    lanes.extend(lanes.is_empty().then(|| "steps".to_owned()));
    Sequence { lanes, events, notes: Vec::new() }
}

/// Draws the steps that a simulation of `theory` has taken.
pub fn walked_run(theory: &Theory, steps: &[RunStep]) -> Sequence {
    let whole: &Theory = theory.whole();
    let steps: Vec<RunStep> = steps.iter().filter(|step| step.program.is_some()).cloned().collect();
    let letters = whole.wiring.as_ref().map(|wiring| letters(wiring.network(), &steps)).unwrap_or_default();
    let run = Run { steps, letters, ..Run::default() };
    match Subject::new(theory, false) {
        _ if !run.letters.is_empty() => traffic_run(whole, &run, None),
        Some(subject) if !theory.is_staged() => subject.steps(&run.steps),
        _ => system_run(whole, &run, &Account::default()),
    }
}
