//! New symbols that stand for the parameters of a claim.
//!
//! A claim with parameters must hold also at names that only an importer declares. So it is judged at
//! *strangers*: agents, acts and formulas of which the theory says nothing, beyond what its schemas say of all.

use rustc_hash::{FxHashMap, FxHashSet};

use super::declarations::{Act, Parameter, Stranger, TypedTheory};
use super::symbols::{ActId, Action, ActionId, Agent, Signature, Sort, Symbols};
use super::value::AgentId;

/// Makes the strangers of one theory. Parameters of one name and sort share theirs.
pub(crate) struct Strangers {
    /// The names that the theory uses, and those that strangers have been given.
    declared: FxHashSet<Box<str>>,
    taken: FxHashSet<Box<str>>,
    made: FxHashMap<Parameter, Stranger>,
}

/// The names that the theory has a use for.
pub(crate) fn names_in_use(symbols: &Symbols) -> impl Iterator<Item = Box<str>> {
    let agents = symbols.agents.iter().filter(|agent| agent.is_in_use).map(|agent| &agent.name);
    let families = symbols.families.iter().filter(|family| family.is_in_use).map(|family| &family.name);
    let actions = symbols.actions.iter().filter(|action| action.is_in_use).map(|action| &action.name);
    agents.chain(families).chain(actions).cloned()
}

/// Gives every claim its strangers, also one that is not selected, so that `--only` changes no name.
pub(crate) fn with_strangers(mut theory: TypedTheory) -> TypedTheory {
    let mut strangers = Strangers::avoiding(names_in_use(&theory.symbols));
    for at in 0..theory.claims.len() {
        let parameters: Vec<Parameter> = theory.claims[at].parameters.clone();
        theory.claims[at].strangers = strangers.of(&mut theory, &parameters);
    }
    if theory.symbols.agents_in_use().nth(1).is_none() && theory.symbols.acts_in_use().next().is_some() {
        let pair = ["(sender)", "(receiver)"].map(|name| Parameter { name: name.into(), sort: Sort::Agent });
        theory.bystanders = strangers.of(&mut theory, &pair);
    }
    theory
}

impl Strangers {
    pub(crate) fn avoiding(names: impl Iterator<Item = Box<str>>) -> Self {
        let declared: FxHashSet<Box<str>> = names.collect();
        Self { taken: declared.clone(), declared, made: FxHashMap::default() }
    }

    pub(crate) fn of(&mut self, theory: &mut TypedTheory, parameters: &[Parameter]) -> Vec<Stranger> {
        let mut stranger = |parameter: &Parameter| {
            if !self.made.contains_key(parameter) {
                let new: Stranger = self.make(theory, parameter);
                self.made.insert(parameter.clone(), new);
            }
            self.made[parameter].clone()
        };
        parameters.iter().map(&mut stranger).collect()
    }

    fn make(&mut self, theory: &mut TypedTheory, Parameter { name, sort }: &Parameter) -> Stranger {
        let symbols: &mut Symbols = &mut theory.symbols;
        match sort {
            Sort::Agent => Stranger::Agent(self.agent(symbols, name)),
            Sort::Group => {
                Stranger::Group([1, 2].map(|number| self.agent(symbols, &format!("{name}{number}"))))
            }
            // The kernel tells an opaque formula from all else by its kind.
            Sort::Formula => Stranger::Formula(free_name(name, &self.declared)),
            Sort::Fact => Stranger::Fact(self.claim_name(symbols, name)),
            Sort::Program => Stranger::Program(self.claim_name(symbols, name)),
            Sort::Action => Stranger::Action(self.act(theory, name, false)),
            Sort::Message => {
                let [senders, receivers] = [["sender", "co-sender"], ["receiver", "co-receiver"]]
                    .map(|pair| pair.map(|role| self.agent(symbols, role)));
                Stranger::Message { act: self.act(theory, name, true), senders, receivers }
            }
        }
    }

    /// The kernel knows a symbol by its name, so one that is not in use must give way.
    fn claim_name(&mut self, symbols: &mut Symbols, wanted: &str) -> Box<str> {
        let name: Box<str> = free_name(wanted, &self.taken);
        self.taken.insert(name.clone());
        let agents = symbols.agents.iter_mut().map(|agent| &mut agent.name);
        let families = symbols.families.iter_mut().map(|family| &mut family.name);
        let actions = symbols.actions.iter_mut().map(|action| &mut action.name);
        for unused in agents.chain(families).chain(actions).filter(|other| **other == name) {
            *unused = format!("({name})").into();
        }
        name
    }

    fn agent(&mut self, symbols: &mut Symbols, name: &str) -> AgentId {
        let (name, rank) = (self.claim_name(symbols, name), symbols.agents.len());
        symbols.agents.push(Agent { name, is_inferred: false, is_in_use: false, rank });
        AgentId(rank)
    }

    fn act(&mut self, theory: &mut TypedTheory, name: &str, is_message: bool) -> ActId {
        let symbols: &mut Symbols = &mut theory.symbols;
        let name: Box<str> = self.claim_name(symbols, name);
        let (act, action) = (ActId(symbols.signatures.len()), ActionId(symbols.actions.len()));
        let sorts: Vec<Sort> = is_message.then_some(Sort::Agent).into_iter().collect();
        symbols.signatures.push(Signature { action, is_message, has_performer: is_message, sorts });
        symbols.actions.push(Action {
            name,
            is_plain: false,
            is_not_understood: false,
            act: Some(act),
            is_in_use: false,
        });
        theory.acts.push(Some(Act { is_stranger: true, ..Act::default() }));
        act
    }
}

fn free_name(wanted: &str, taken: &FxHashSet<Box<str>>) -> Box<str> {
    let mut name: Box<str> = wanted.into();
    while taken.contains(&name) {
        name = format!("{name}'").into();
    }
    name
}
