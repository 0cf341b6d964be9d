//! Who takes part in a system, and what the protocol offers them.

use anml_kernel::{Formula, Node, Program, Symbol, System, Terms, Write};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::scenario::Company;
use crate::cast::{Cast, Checked};
use crate::fold::{Values, settle, values_after};
use crate::hazard::{Hazard, Moment};
use crate::network::{Delivered, Delivery};
use crate::roles::{Roles, TooLarge};
use crate::statechart::Statechart;
use crate::variables::Variables;

/// The parts of a theory that its systems are made from.
#[derive(Clone, Copy)]
pub(crate) struct Parts<'a> {
    pub(crate) cast: &'a Cast,
    pub(crate) variables: &'a Variables,
    /// The protocol alone.
    pub(crate) protocol: Option<&'a System>,
    pub(crate) chart: Option<&'a Statechart>,
    pub(crate) hazards: &'a [Hazard],
    /// Only a scenario of delay has these.
    pub(crate) roles: Option<Result<&'a Roles, TooLarge>>,
}

pub(super) struct Stage<'a> {
    pub(super) parts: Parts<'a>,
    pub(super) company: Company,
    /// Those that take part, in order.
    pub(super) blocks: Vec<usize>,
    by_agent: FxHashMap<Symbol, usize>,
    /// The block that each bit of a variable or a reply belongs to.
    owners: FxHashMap<Formula, usize>,
    /// For each action of the protocol, where it is offered.
    offers: FxHashMap<Program, Formula>,
    /// The protocol's hazards, by the action that meets them.
    pub(super) hazards: FxHashMap<Program, Vec<Hazard>>,
    /// For each bit, those actions of the blocks whose being offered depends on it.
    readers: FxHashMap<Formula, Vec<Program>>,
}

impl<'a> Stage<'a> {
    pub(super) fn new(terms: &mut Terms, parts: Parts<'a>, company: Company, blocks: Vec<usize>) -> Self {
        let Parts { cast, variables, protocol, .. } = parts;
        let by_agent = blocks.iter().map(|&block| (cast.blocks[block].agent, block)).collect();
        let of_variables =
            variables.of_bit.iter().filter_map(|(&bit, &at)| Some((bit, variables.all[at].block?)));
        let of_replies = (0..cast.blocks.len())
            .flat_map(|block| cast.blocks[block].replies.iter().map(move |reply| (reply.is_due, block)));
        let (offers, hazards, readers) = Default::default();
        let owners = of_variables.chain(of_replies).collect();
        let mut stage = Self { parts, company, blocks, by_agent, owners, offers, hazards, readers };
        for hazard in parts.hazards {
            if let Moment::Step(action) = hazard.moment {
                stage.hazards.entry(action).or_default().push(hazard.clone());
            }
        }
        for (&action, protocol) in cast.actions.keys().filter_map(|action| Some((action, protocol?))) {
            let guards = protocol.labelled(action).iter().map(|&at| protocol.moves()[at as usize].guard);
            // A move that would err is offered all the same. It is an error only if it is tried.
            let erring = stage.hazards.get(&action).into_iter().flatten().map(|hazard| hazard.condition);
            let offer: Formula = terms.any(guards.chain(erring));
            stage.offers.insert(action, offer);
            if stage.owner(action).is_some() {
                terms
                    .atoms([offer])
                    .into_iter()
                    .for_each(|bit| stage.readers.entry(bit).or_default().push(action));
            }
        }
        stage
    }

    /// The block of an agent, if it takes part.
    pub(super) fn block_of(&self, agent: Symbol) -> Option<usize> {
        self.by_agent.get(&agent).copied()
    }

    /// The block that performs an action, if it takes part.
    pub(super) fn owner(&self, action: Program) -> Option<usize> {
        self.block_of(self.parts.cast.actions.get(&action)?.performer?)
    }

    pub(super) fn takes_part(&self, block: usize) -> bool {
        self.blocks.binary_search(&block).is_ok()
    }

    /// The blocks that take part and receive an action.
    pub(super) fn listeners(&self, action: Program) -> impl Iterator<Item = usize> {
        self.parts.cast.actions[&action].receivers.iter().filter_map(|&receiver| self.block_of(receiver))
    }

    /// The blocks that react within the step of an action, each with the message. Beside a network, that is at a receipt.
    pub(super) fn reacting(&self, action: Program) -> Vec<(usize, Program)> {
        match self.parts.cast.network.as_ref().map(|network| network.delivered(action)) {
            None => self.listeners(action).map(|block| (block, action)).collect(),
            Some(Some(Delivered { delivery: Delivery::Receive, receiver, message })) => {
                Vec::from_iter(self.block_of(receiver).map(|block| (block, message)))
            }
            Some(_) => Vec::new(),
        }
    }

    pub(super) fn moves_of(&self, action: Program) -> &'a [u32] {
        self.parts.protocol.map_or(&[], |protocol| protocol.labelled(action))
    }

    pub(super) fn offered(&self, action: Program) -> Formula {
        self.offers.get(&action).copied().unwrap_or(Formula::FALSE)
    }

    /// Returns those actions of the blocks whose being offered some writes may change, each with where it is
    /// offered after them.
    pub(super) fn offers_after(&self, terms: &mut Terms, writes: &[Write]) -> Vec<(Program, Formula)> {
        let touched = writes.iter().filter_map(|write| self.readers.get(&write.bit)).flatten();
        let touched: IndexSet<Program> = touched.copied().collect();
        let mut values: Values = values_after(writes.iter().copied().filter(|_| !touched.is_empty()));
        touched.into_iter().map(|action| (action, settle(terms, self.offered(action), &mut values))).collect()
    }

    pub(super) fn reads_guards(&self) -> bool {
        self.company != Company::Unguarded && (self.company == Company::Together || !self.blocks.is_empty())
    }

    pub(super) fn is_enforced(&self, block: usize) -> bool {
        self.reads_guards() && self.parts.cast.blocks[block].is_enforced
    }

    /// Tells whether the other agents may send an action although the protocol does not offer it.
    pub(super) fn is_unsolicited(&self, action: Program) -> bool {
        let is_input = || self.owner(action).is_none() && self.listeners(action).next().is_some();
        match self.company {
            Company::Hostile => {
                is_input()
                    && !self.moves_of(action).is_empty()
                    && self.parts.cast.actions[&action].performer.is_some()
            }
            Company::Alone => self.parts.protocol.is_none() && is_input(),
            Company::Together | Company::Unguarded => false,
        }
    }

    /// What an action needs. One that only an absent block could settle does not hold the action back.
    pub(super) fn precondition(&self, terms: &Terms, action: Program) -> &'a Checked {
        const NOTHING: &Checked = &Checked::TRUE;
        let actions = &self.parts.cast.actions;
        let can_happen = |action: Program| {
            self.owner(action).is_some() || !self.moves_of(action).is_empty() || self.is_unsolicited(action)
        };
        let is_settled = |atom: Formula| match (self.owners.get(&atom), terms.node(atom)) {
            (Some(&block), _) => self.takes_part(block),
            (_, &Node::Done(earlier)) => !actions.contains_key(&earlier) || can_happen(earlier),
            _ => !self.is_written_by_an_absent_block(atom),
        };
        let needs: &Checked = &actions[&action].precondition;
        let read = needs.hazards.iter().map(|hazard| hazard.condition).chain([needs.formula]);
        let applies = self.company == Company::Together
            || self.reads_guards() && terms.atoms(read).into_iter().all(is_settled);
        if applies { needs } else { NOTHING }
    }

    fn is_written_by_an_absent_block(&self, bit: Formula) -> bool {
        let absent = self.parts.cast.commands.iter().filter(|command| !self.takes_part(command.block));
        self.parts.variables.holding(bit).is_some()
            && absent.flat_map(|command| &command.update.writes).any(|write| write.bit == bit)
    }
}
