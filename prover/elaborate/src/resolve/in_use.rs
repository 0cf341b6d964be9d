//! Which symbols are a part of the theory, and how each is spelt.
//!
//! A symbol that is `local` to an import counts only if something that applies mentions it. So the
//! agents that a standard theory declares for its own claims are not among its importer's.

use anml_syntax::tree::Expr;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::names::bind::Mentioned;
use crate::names::builtin::Builtin;
use crate::names::scope::Scope;
use crate::names::table::Thing;
use crate::typed::symbols::{ActionId, Agent, AttitudeId, FamilyId};
use crate::typed::value::AgentId;

#[derive(Default)]
pub(super) struct Uses {
    roots: Vec<Mentioned>,
    /// The symbols that the declaration of each symbol mentions.
    mentions: FxHashMap<Mentioned, Vec<Mentioned>>,
}

impl Uses {
    pub(super) fn add_roots(&mut self, roots: impl IntoIterator<Item = Mentioned>) {
        self.roots.extend(roots);
    }

    pub(super) fn add(&mut self, symbol: Mentioned, mentioned: impl IntoIterator<Item = Mentioned>) {
        self.mentions.entry(symbol).or_default().extend(mentioned);
    }

    /// Marks the symbols that are in use.
    pub(super) fn mark(mut self, scope: &mut Scope<'_>) {
        let mut pending: Vec<Mentioned> = self.roots;
        pending.extend(seen_by_main(scope));
        let mut reached: FxHashSet<Mentioned> = FxHashSet::default();
        let mut stems = FxHashSet::default();
        while let Some(symbol) = pending.pop() {
            if !reached.insert(symbol) {
                continue;
            }
            pending.extend(self.mentions.remove(&symbol).into_iter().flatten());
            let symbols = &mut scope.symbols;
            match symbol {
                Mentioned::Thing(Thing::Agent(agent)) => symbols.agents[agent.0].is_in_use = true,
                Mentioned::Thing(Thing::Constant(constant)) => symbols.constants[constant.0].is_in_use = true,
                Mentioned::Thing(Thing::Family(family)) => symbols.families[family.0].is_in_use = true,
                Mentioned::Thing(_) => {}
                Mentioned::Action(action) => symbols.actions[action.0].is_in_use = true,
                Mentioned::Numbered(id) => {
                    if let Expr::Numbered(stem, _) = scope.tree.expr(id)
                        && stems.insert((&stem.text, stem.span.file))
                    {
                        let agents = scope.numbered_agents(stem).into_values();
                        pending.extend(agents.map(|agent| Mentioned::Thing(Thing::Agent(agent))));
                    }
                }
            }
        }
        let mut agents: Vec<&mut Agent> = scope.symbols.agents.iter_mut().collect();
        agents.sort_by_key(|agent| !agent.is_in_use);
        for (rank, agent) in agents.into_iter().enumerate() {
            agent.rank = rank;
        }
    }
}

fn seen_by_main(scope: &Scope<'_>) -> impl Iterator<Item = Mentioned> {
    let things = scope.things.all_entries().filter(|entry| entry.applies(&scope.visibility));
    let actions = scope.actions.all_entries().filter(|entry| entry.applies(&scope.visibility));
    things
        .map(|entry| Mentioned::Thing(entry.symbol))
        .chain(actions.map(|entry| Mentioned::Action(entry.symbol)))
}

/// Gives primes to the `local` symbols that share a name with another, since the kernel knows a
/// symbol by its name. No written name has a prime.
pub(super) fn spell_apart(scope: &mut Scope<'_>) {
    let seen: FxHashSet<Mentioned> = seen_by_main(scope).collect();
    let is_seen = |thing: Thing| seen.contains(&Mentioned::Thing(thing));
    let symbols = &mut scope.symbols;
    let agents = symbols.agents.iter_mut().enumerate();
    add_primes(
        &[],
        agents.map(|(at, agent)| {
            Spelling::of(&mut agent.name, is_seen(Thing::Agent(AgentId(at))), agent.is_in_use)
        }),
    );
    let families = symbols.families.iter_mut().enumerate();
    add_primes(
        &[],
        families.map(|(at, family)| {
            Spelling::of(&mut family.name, is_seen(Thing::Family(FamilyId(at))), family.is_in_use)
        }),
    );
    let attitudes = symbols.attitudes.iter_mut().enumerate();
    add_primes(
        &[],
        attitudes.map(|(at, name)| Spelling::of(name, is_seen(Thing::Attitude(AttitudeId(at))), true)),
    );
    let actions = symbols.actions.iter_mut().enumerate();
    add_primes(
        &[Builtin::Skip.name()],
        actions.map(|(at, action)| {
            Spelling::of(&mut action.name, seen.contains(&Mentioned::Action(ActionId(at))), action.is_in_use)
        }),
    );
}

/// The name of a symbol, with its right to keep that name.
struct Spelling<'a> {
    name: &'a mut Box<str>,
    right: Right,
}

/// The best right comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Right {
    SeenByMain,
    InUse,
    Unused,
}

impl<'a> Spelling<'a> {
    fn of(name: &'a mut Box<str>, is_seen_by_main: bool, is_in_use: bool) -> Self {
        let right: Right = match (is_seen_by_main, is_in_use) {
            (true, _) => Right::SeenByMain,
            (false, true) => Right::InUse,
            (false, false) => Right::Unused,
        };
        Self { name, right }
    }
}

/// Only a symbol that the main file sees may have one of the `reserved` names.
fn add_primes<'a>(reserved: &[&str], spellings: impl Iterator<Item = Spelling<'a>>) {
    let mut spellings: Vec<Spelling<'a>> = spellings.collect();
    spellings.sort_by_key(|spelling| spelling.right);
    let mut taken: FxHashSet<Box<str>> = reserved.iter().map(|&name| name.into()).collect();
    for Spelling { name, right } in spellings {
        while !taken.insert(name.clone()) && right != Right::SeenByMain {
            *name = format!("{name}'").into();
        }
    }
}
