//! A role's state machine as a table, a graph and JSON.

use serde_json::{Value, json};

use super::machine::{Event, EventKind, RoleMachine, RoleState, RoleTransition};
use crate::diagram::{Graph, Shape, TooLarge};
use crate::report::grid::{Cell, Column, Markup, grid};

const COLUMNS: [Column; 3] = [
    Column { heading: "State", share: 30 },
    Column { heading: "Event", share: 39 },
    Column { heading: "Next state", share: 30 },
];

/// The role starts in the state of the first row.
pub fn machine_table(RoleMachine { states, .. }: &RoleMachine, markup: Markup) -> Vec<String> {
    let blank = || Cell::Words(String::new());
    let mut rows: Vec<Vec<Cell>> = Vec::new();
    for RoleState { name, may_stop, transitions, .. } in states {
        let step = |it: &RoleTransition| [Cell::Words(it.event.phrase()), Cell::name(&states[it.to].name)];
        let mut events: Vec<[Cell; 2]> = transitions.iter().map(step).collect();
        let ending: &str = if *may_stop { "may stop" } else { "is stuck" };
        events.extend((*may_stop || events.is_empty()).then(|| [Cell::Words(ending.to_owned()), blank()]));
        let heads = [Cell::name(name)].into_iter().chain(std::iter::repeat_with(blank));
        rows.extend(heads.zip(events).map(|(head, [event, next])| vec![head, event, next]));
    }
    grid(markup, &COLUMNS, &rows)
}

pub fn machine_graph(RoleMachine { states, .. }: &RoleMachine) -> Result<Graph, TooLarge> {
    let mut graph = Graph::default();
    for RoleState { name, may_stop, transitions, .. } in states {
        let shape: Shape = match (may_stop, transitions.is_empty()) {
            (true, _) => Shape::Closed,
            (false, true) => Shape::Fault,
            (false, false) => Shape::State,
        };
        graph.add(vec![name.clone()], shape, None);
    }
    let initial: usize = graph.add(Vec::new(), Shape::Initial, None);
    graph.link(initial, 0, Vec::new(), false);
    for (from, state) in states.iter().enumerate() {
        for RoleTransition { event, to } in &state.transitions {
            let is_awaited: bool = matches!(event.kind, EventKind::Receive | EventKind::Observe);
            graph.link(from, *to, vec![event.phrase()], is_awaited);
        }
    }
    graph.finished()
}

pub fn machine_json(RoleMachine { role, states }: &RoleMachine) -> Value {
    let transition = |from: &RoleState, RoleTransition { event, to }: &RoleTransition| {
        let Event { kind, name, peers, arguments, action } = event;
        json!({"from": from.name, "kind": kind.word(), "name": name, "peers": peers, "arguments": arguments,
               "action": action, "to": states[*to].name})
    };
    let transitions =
        states.iter().flat_map(|from| from.transitions.iter().map(move |it| transition(from, it)));
    let state = |it: &RoleState| json!({"name": it.name, "may-stop": it.may_stop, "stands-for": it.meanings});
    json!({
        "role": role,
        "start": states[0].name,
        "states": states.iter().map(state).collect::<Vec<Value>>(),
        "transitions": transitions.collect::<Vec<Value>>(),
    })
}
