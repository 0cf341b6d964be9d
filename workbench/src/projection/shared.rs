//! A role of a protocol that has one shared state. Its states are its views, of which those that behave alike are one.

use anml_elaborate::Theory;
use anml_elaborate::roles::{Role, Roles, View};
use anml_prover::Narrator;
use rustc_hash::FxHashSet;

use super::machine::{Event, EventKind, RoleMachine, RoleState, RoleTransition};
use crate::parties::Parties;

/// A description names no more of the states in a view.
const MAX_STATES: usize = 4;

pub fn shared_roles<'a>(theory: &'a Theory, roles: &Roles) -> Vec<&'a str> {
    roles.all.iter().map(|role| theory.kernel.terms().name(role.agent)).collect()
}

/// `position` is that of the role among [`shared_roles`].
pub fn shared_machine(theory: &Theory, roles: &Roles, position: usize) -> RoleMachine {
    let Role { agent, views, names } = &roles.all[position];
    let parties =
        Parties::new(theory, theory.statechart.as_ref().expect("roles are of a protocol"), usize::MAX);
    let mut describer = Describer::new(theory, roles);
    let state = |(view, name): (&View, &String)| RoleState {
        name: name.clone(),
        meanings: [describer.describe(view)].into(),
        may_stop: view.states.iter().any(|&state| roles.is_closed[state as usize]),
        transitions: (view.moves.iter())
            .map(|&(action, to)| RoleTransition {
                event: Event::new(theory, &parties, *agent, action, EventKind::Receive),
                to,
            })
            .collect(),
    };
    let role: String = theory.kernel.terms().name(*agent).to_owned();
    RoleMachine { role, states: views.iter().zip(names).map(state).collect() }.minimised()
}

/// Says which states of the protocol a view has.
pub(super) struct Describer<'a> {
    roles: &'a Roles,
    narrator: Narrator<'a>,
    basic: FxHashSet<&'a String>,
}

impl<'a> Describer<'a> {
    pub(super) fn new(theory: &'a Theory, roles: &'a Roles) -> Self {
        let basic =
            theory.statechart.iter().flat_map(|chart| &chart.states).filter(|it| it.atom == it.formula);
        let narrator = Narrator::new(theory).expect("roles are of a protocol");
        Self { roles, narrator, basic: basic.map(|state| &state.name).collect() }
    }

    pub(super) fn describe(&mut self, view: &View) -> String {
        let describe = |&state: &u32| {
            self.narrator.enter(&self.roles.states[state as usize]);
            let states = self.narrator.states().into_iter().filter(|name| self.basic.contains(name));
            let holding: Vec<String> = states.chain(self.narrator.values()).collect();
            if holding.is_empty() { "start".to_owned() } else { holding.join(" & ") }
        };
        let mut each: Vec<String> = view.states.iter().take(MAX_STATES).map(describe).collect();
        each.extend(
            (view.states.len() > MAX_STATES)
                .then(|| format!("one of {} more", view.states.len() - MAX_STATES)),
        );
        each.join(", or ")
    }
}
