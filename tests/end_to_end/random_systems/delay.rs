//! `survives-delay` by its definition, on random protocols with one shared state.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use indexmap::IndexSet;

use super::channels::Channels;
use super::interpreter::Graph;
use super::phrases::pick;
use super::system::{Expr, Link, System};

const MAX_STATES: usize = 3000;
const ROLES: [&str; 3] = ["A", "B", "C"];

type View = BTreeSet<usize>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct World {
    views: [View; 3],
    /// The states that the moves so far may have led to.
    order: View,
    channels: Channels,
}

pub struct Verdicts {
    pub roles_agree: bool,
    pub keeps_order: bool,
    /// Wherever no step is possible, the roles are settled in a closed state.
    pub end_well: bool,
}

pub fn protocol(seed: u64) -> String {
    let random = &mut Rng::with_seed(seed);
    let mut text = "agents A, B, C
actions m0, m1, m2, m3, tick
states talk, s0, s1, s2, s3, closed, won, lost
var flag
rule talk <-> one-of(s0, s1, s2, s3, closed)
rule closed <-> one-of(won, lost)
initially s0\n"
        .to_owned();
    for from in 0..4 {
        let chooser = random.usize(..3);
        for _ in 0..pick(random, &[1, 1, 2]) {
            let at = if random.u32(..6) == 0 { random.usize(..3) } else { chooser };
            let others = Vec::from_iter(ROLES.into_iter().filter(|&role| role != ROLES[at]));
            let all = format!("({{{}}})", others.join(", "));
            let receivers = pick(
                random,
                &[&*all, &all, &all, &format!("({})", others[0]), &format!("({})", others[1]), ""],
            )
            .to_owned();
            let action = if random.u32(..12) == 0 {
                "tick".to_owned()
            } else {
                format!("{}.m{}{receivers}", ROLES[at], random.u32(..4))
            };
            let next = if from == 3 { "won".to_owned() } else { format!("s{}", from + 1) };
            let to = pick(random, &[&*next, &next, &next, &next, "won", "lost", "s1"]).to_owned();
            let (guard, effect) =
                pick(random, &[("", ""), ("", ""), ("", ""), (" & !flag", " & flag := true")]);
            text += &format!("rule s{from}{guard} <-> [{action}] ({to}{effect})\n");
        }
    }
    text
}

fn closure(graph: &Graph, mut view: View, is_seen: &dyn Fn(&Expr) -> bool) -> View {
    loop {
        let unseen = view.iter().flat_map(|&at| &graph.steps[at]).filter(|step| !is_seen(&step.action));
        let larger = View::from_iter(unseen.map(|step| step.target).chain(view.iter().copied()));
        if larger == std::mem::replace(&mut view, larger.clone()) {
            return view;
        }
    }
}

fn after(graph: &Graph, view: &View, action: &Expr, is_seen: &dyn Fn(&Expr) -> bool) -> View {
    let steps = view.iter().flat_map(|&at| &graph.steps[at]).filter(|step| step.action == *action);
    closure(graph, steps.map(|step| step.target).collect(), is_seen)
}

/// Returns nothing if the roles have too many states.
pub fn judge(system: &System, graph: &Graph, link: Link) -> Option<Verdicts> {
    let wired = System { links: BTreeMap::from([(None, link)]), ..System::default() };
    let sees = |role: &str, action: &Expr| {
        action.owner().is_some_and(|it| it == role || action.receivers().contains(&role))
    };
    let is_performed = |action: &Expr| action.owner().is_some();
    let first = |is_seen: &dyn Fn(&Expr) -> bool| closure(graph, View::from([0]), is_seen);
    let start = World {
        views: ROLES.map(|role| first(&|it| sees(role, it))),
        order: first(&is_performed),
        channels: Channels::default(),
    };
    let actions = BTreeSet::from_iter(graph.steps.iter().flatten().map(|step| &step.action));
    let (mut worlds, mut numbers) = (vec![start.clone()], BTreeMap::from([(start, 0)]));
    let mut successors: Vec<Vec<usize>> = Vec::new();
    while let Some(world) = worlds.get(successors.len()).cloned() {
        let mut found = Vec::new();
        for (at, role) in ROLES.into_iter().enumerate() {
            for &action in actions.iter().filter(|action| sees(role, action)) {
                let mut next = world.clone();
                next.views[at] = after(graph, &world.views[at], action, &|it| sees(role, it));
                let mut step = Expr::apply(&format!("{role}.receive"), [action.clone()]);
                if action.owner() == Some(role) {
                    (step, next.order) = (action.clone(), after(graph, &world.order, action, &is_performed));
                }
                for channels in
                    world.channels.after(&wired, &step).into_iter().filter(|_| !next.views[at].is_empty())
                {
                    let number = |new: &World| (worlds.len(), worlds.push(new.clone())).0;
                    found.push(*numbers.entry(World { channels, ..next.clone() }).or_insert_with_key(number));
                }
            }
        }
        successors.push(found);
        if worlds.len() > MAX_STATES || world.channels.queues.values().any(|queue| queue.len() > 8) {
            return None;
        }
    }
    let shared = |at: usize| {
        let World { views, channels, .. } = &worlds[at];
        views[0]
            .iter()
            .copied()
            .filter(|state| channels.queues.is_empty() && views.iter().all(|it| it.contains(state)))
    };
    let is_closed = |state: usize| graph.states[state].truth(system, &Expr::name("closed")).unwrap();
    let can_settle = |at: usize| {
        let (mut ahead, mut next) = (IndexSet::from([at]), 0);
        while let Some(&world) = ahead.get_index(next).filter(|&&world| shared(world).next().is_none()) {
            ahead.extend(&successors[world]);
            next += 1;
        }
        next < ahead.len()
    };
    let end_well = (0..worlds.len()).all(|at| !successors[at].is_empty() || shared(at).any(is_closed));
    Some(Verdicts {
        roles_agree: end_well && (0..worlds.len()).all(can_settle),
        keeps_order: worlds.iter().all(|world| !world.order.is_empty()),
        end_well,
    })
}
