//! Writes the roles of a protocol that has one shared state as a theory with a network.

use anml_elaborate::Theory;
use anml_elaborate::network::Link;
use anml_elaborate::print::print_argument;
use anml_elaborate::roles::{Namer, Role, Roles, as_name};
use anml_kernel::{Action, Argument, Program, Symbol, Terms};
use indexmap::{IndexMap, IndexSet};

use super::shared::Describer;
use crate::report::printable::printable;
use crate::wrapping::list;

/// The text uses these as built-in names, so nothing of its own may have one.
const RESERVED: [&str; 6] = ["closed", "receive", "deadlock-free", "all-received", "can-close", "network"];

struct Projector<'a> {
    theory: &'a Theory,
    terms: &'a Terms,
    describer: Describer<'a>,
    things: Namer,
    action_names: Namer,
    /// What each agent and each action is called here, by its own name.
    agents: IndexMap<&'a str, String>,
    actions: IndexMap<String, String>,
}

/// `theory` has the protocol alone, and is called `name`.
pub(super) fn project(theory: &Theory, roles: &Roles, link: Link, name: &str) -> String {
    let (things, action_names, agents, actions) = Default::default();
    let mut projector = Projector {
        theory,
        terms: theory.kernel.terms(),
        describer: Describer::new(theory, roles),
        things,
        action_names,
        agents,
        actions,
    };
    for reserved in RESERVED {
        projector.things.fresh(reserved);
        projector.action_names.fresh(reserved);
    }
    for role in &roles.all {
        projector.agent(projector.terms.name(role.agent));
    }
    let mut fresh = |name: &str| projector.things.fresh(name);
    let views: Vec<Vec<String>> =
        roles.all.iter().map(|role| role.names.iter().map(|it| fresh(it)).collect()).collect();
    let sections: Vec<String> =
        roles.all.iter().zip(&views).map(|(role, views)| projector.role(role, views)).collect();
    let mut head: Vec<String> = vec![
        format!("# The roles of {}, each with states of its own.", printable(name)),
        "# The comment on a state says which states of that protocol it stands for.".to_owned(),
    ];
    head.extend((!projector.agents.is_empty()).then(|| list("agents ", projector.agents.values(), ",", "")));
    head.extend(
        (!projector.actions.is_empty()).then(|| list("actions ", projector.actions.values(), ",", "")),
    );
    head.push(format!("network {}", link.words()));
    let mut claims: Vec<&str> = vec!["theorem deadlock-free", "theorem all-received"];
    claims.extend(roles.can_always_close().then_some("theorem can-close"));
    let closed: String =
        format!("states closed\n{}", list("rule closed <-> ", closings(roles, &views), " |", ""));
    [vec![head.join("\n")], sections, vec![closed, claims.join("\n")]].concat().join("\n\n") + "\n"
}

/// Lists the ways in which some one closed state is in every view.
fn closings(roles: &Roles, names: &[Vec<String>]) -> IndexSet<String> {
    let views: Vec<Vec<Vec<usize>>> = roles.all.iter().map(|role| roles.views_by_state(role)).collect();
    let closing = |state: usize| {
        let has_it = |(views, names): (&Vec<Vec<usize>>, &Vec<String>)| {
            let each: Vec<&str> = views[state].iter().map(|&view| &*names[view]).collect();
            (each.len() < names.len())
                .then(|| if each.len() == 1 { each.concat() } else { format!("({})", each.join(" | ")) })
        };
        let each: Vec<String> = views.iter().zip(names).filter_map(has_it).collect();
        if each.is_empty() { "true".to_owned() } else { each.join(" & ") }
    };
    let mut each: IndexSet<String> =
        (0..roles.states.len()).filter(|&state| roles.is_closed[state]).map(closing).collect();
    each.extend(each.is_empty().then(|| "false".to_owned()));
    each
}

impl<'a> Projector<'a> {
    fn agent(&mut self, name: &'a str) -> String {
        self.agents.entry(name).or_insert_with(|| self.things.fresh(&plain(name))).clone()
    }

    fn role(&mut self, role: &Role, names: &[String]) -> String {
        let agent: String = self.agent(self.terms.name(role.agent));
        let whole: String = self.things.fresh(&as_name(&format!("{agent} role")));
        let mut lines: Vec<String> = vec![
            list("states ", [&whole].into_iter().chain(names), ",", ""),
            list(&format!("rule {whole} <-> one-of("), names, ",", ")"),
            format!("initially {}", names[0]),
        ];
        for (view, name) in role.views.iter().zip(names) {
            lines.push(format!("# {name}: {}", self.describer.describe(view)));
            let step = |&(action, next): &(Program, usize)| {
                let (text, is_own): (String, bool) =
                    (self.action(action), self.performer(action) == role.agent);
                let effect: &str = if names[next] == *name { "true" } else { &names[next] };
                if is_own {
                    format!("[{text}] {effect}")
                } else {
                    format!("[{agent}.receive({text})] {effect}")
                }
            };
            let steps: Vec<String> = view.moves.iter().map(step).collect();
            lines.extend((!steps.is_empty()).then(|| list(&format!("rule {name} <-> "), &steps, " |", "")));
        }
        lines.join("\n")
    }

    fn performer(&self, action: Program) -> Symbol {
        self.theory.cast.actions[&action].performer.expect("nobody sees a move with no performer")
    }

    /// Agents and numbers stay arguments. Anything else would need declarations, and becomes a part of the name.
    fn action(&mut self, program: Program) -> String {
        let Action { name, arguments, .. } = self.terms.as_action(program).expect("a move has an action");
        let (mut kept, mut label): (Vec<String>, String) = (Vec::new(), self.terms.name(*name).to_owned());
        for (at, &argument) in arguments.iter().enumerate() {
            // No later argument may take the place of the receivers.
            match self.data(argument).filter(|_| at == 0 || !kept.is_empty()) {
                Some(text) => kept.push(text),
                None => label += &format!(" {}{}", ".".repeat(at), print_argument(self.terms, argument)),
            }
        }
        let performer: String = self.agent(self.terms.name(self.performer(program)));
        let name: &String =
            self.actions.entry(label).or_insert_with_key(|label| self.action_names.fresh(&plain(label)));
        if kept.is_empty() {
            format!("{performer}.{name}")
        } else {
            format!("{performer}.{name}({})", kept.join(", "))
        }
    }

    fn data(&mut self, argument: Argument) -> Option<String> {
        let Argument::Name(name) = argument else { return None };
        let (theory, text): (&'a Theory, &str) = (self.theory, self.terms.name(name));
        let members = theory.members.get(&name).into_iter().flatten();
        let agents: Vec<String> = members.map(|&agent| self.agent(&theory.agents[agent])).collect();
        match agents.len() {
            0 => text.bytes().all(|it| it.is_ascii_digit()).then(|| text.to_owned()),
            1 => Some(agents.concat()),
            _ => Some(format!("{{{}}}", agents.join(", "))),
        }
    }
}

/// Keeps a name that a user can write, and makes one of any other text.
fn plain(text: &str) -> String {
    if text.contains([' ', '/', '\'']) { as_name(text) } else { text.to_owned() }
}
