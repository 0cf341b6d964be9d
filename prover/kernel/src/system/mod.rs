//! Systems of agents: the model that their blocks and the protocol make, and claims in it.
//!
//! In a state, the protocol's basic states come first; then the atoms, the variables, the due replies
//! and the actions that have happened. This file lays them out, and says who hears what. `valuations`
//! says where a run can start, and `steps` says what can happen.

mod agents;
mod checker;
mod circuit;
mod conformance;
mod field;
mod graph;
mod ranges;
mod steps;
mod valuations;

use std::collections::BTreeSet;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::protocol::Protocol;
use crate::rejection::{Evaluated, Rejection};
use crate::schema::Schema;
use crate::terms::{Action, Argument, Formula, Program, ProgramNode, Symbol, Terms};
use crate::verdict::Law;
pub use agents::*;
pub use checker::ModelChecker;
use circuit::{Circuit, TRUE, Truth, Wire};
pub use conformance::Fault;
use field::Field;
use graph::GraphCache;
pub use graph::{Graph, SystemError, Transition};
pub use steps::{Event, Legality, Overflow, Scenario, Stepper};
pub use valuations::AllowedValuation;
use valuations::{Laws, Valuations};

const MALFORMED: Rejection = Rejection::Malformed("a system refers to something that it does not have");

/// A leaf says what an atom reads in a state.
#[derive(Clone, Debug)]
enum Leaf {
    Any(Vec<Field>),
    Sign(Sum, [bool; 3]),
}

/// A slot is the bit that says whether a reply is due.
#[derive(Clone, Copy, Debug)]
struct Slot {
    action: usize,
    /// A `not-understood` from `on illegal` is exempt from the protocol.
    is_exempt: bool,
    field: Field,
}

/// A label says who performs an action, who hears it, and whether the protocol governs it.
#[derive(Clone, Debug)]
struct Label {
    performer: Option<Symbol>,
    /// A governed action is illegal unless it is offered.
    is_governed: bool,
    listeners: Vec<Listener>,
}

/// A listener is a block that receives an action, with the commands that the action triggers.
#[derive(Clone, Debug)]
struct Listener {
    block: usize,
    on_illegal: Vec<usize>,
    on_message: Vec<usize>,
}

/// This is a move of the protocol, as masks over the words of a state.
#[derive(Debug)]
struct PackedMove {
    action: usize,
    kept: Box<[u64]>,
    set: Box<[u64]>,
}

#[derive(Clone, Copy, Debug)]
struct PackedCommand {
    guard: Wire,
    reply: Option<Slot>,
}

/// The commands are listed by their block and their trigger.
type Triggered = FxHashMap<(usize, Trigger), Vec<usize>>;

/// This is an [`AgentSystem`] and its protocol, laid out over packed states.
#[derive(Debug)]
pub struct TransitionSystem {
    agents: AgentSystem,
    /// A system without a protocol has one with no states, which governs nothing.
    protocol: Protocol,
    has_protocol: bool,
    words: usize,
    /// The free atoms and the `done`s have a bit each.
    bits: IndexMap<Formula, Field>,
    /// Something other than a law reads these bits. They are in order.
    read: Vec<Formula>,
    variables: Vec<Field>,
    slots_by_block: Vec<Vec<Slot>>,
    leaves: FxHashMap<Formula, Leaf>,
    action_positions: FxHashMap<Program, usize>,
    labels: Vec<Label>,
    moves: Vec<PackedMove>,
    triggered: Triggered,
    circuit: Circuit<Leaf>,
    commands: Vec<PackedCommand>,
    valuations: Valuations,
    may_leave_range: bool,
    graphs: GraphCache,
}

impl TransitionSystem {
    pub(crate) fn new(
        terms: &mut Terms,
        mut agents: AgentSystem,
        protocol: Option<&Protocol>,
        axioms: &[Formula],
        schemas: &[Schema],
    ) -> Evaluated<Self> {
        if !agents.is_well_formed(terms) {
            return Err(MALFORMED);
        }
        let has_protocol = protocol.is_some();
        if !has_protocol {
            add_inputs_for_bare_names(terms, &mut agents);
        }
        let action_positions: FxHashMap<Program, usize> =
            agents.actions.iter().map(|action| action.program).zip(0..).collect();
        if action_positions.len() < agents.actions.len() {
            return Err(MALFORMED);
        }
        let mut triggered = Triggered::default();
        for (at, command) in agents.commands.iter().enumerate() {
            triggered.entry((command.block, command.trigger)).or_default().push(at);
        }
        let labels = labels(terms, &agents, protocol, &triggered)?;
        let protocol =
            protocol.cloned().map_or_else(|| Protocol::new(terms, Vec::new(), Vec::new(), Vec::new()), Ok)?;

        let mut used = 0;
        let mut leaves: FxHashMap<Formula, Leaf> =
            protocol.states().map(|state| (state, Leaf::Any(vec![Field::take(&mut used, 2)]))).collect();
        let conditions = agents.conditions();
        let known = agents.blocks.iter().flat_map(|block| &block.knows);
        let mut read = terms.atoms(conditions.iter().chain(known).chain(&agents.claims).copied());
        read.retain(|atom| !leaves.contains_key(atom) && !agents.defined_atoms.contains_key(atom));
        // A protocol has no axioms, so without blocks the laws matter only for the atoms that are read.
        let laws = match agents.blocks.is_empty() && !read.iter().any(|&atom| terms.is_atom(atom)) {
            true => Laws::new(terms, &[], &[]),
            false => Laws::new(terms, axioms, schemas),
        };
        let mut bits: IndexMap<Formula, Field> = IndexMap::new();
        for atom in read.iter().copied().chain(laws.evaluated_atoms(terms)) {
            let field = *bits.entry(atom).or_insert_with(|| Field::take(&mut used, 2));
            leaves.insert(atom, Leaf::Any(vec![field]));
        }
        let variables: Vec<Field> =
            agents.variables.iter().map(|variable| Field::take(&mut used, variable.values.len())).collect();

        let mut slots: FxHashMap<(usize, bool), Slot> = FxHashMap::default();
        let mut slots_by_block = vec![Vec::new(); agents.blocks.len()];
        let mut reply_slot = |command: &Command| {
            let action = command.action.filter(|_| command.trigger != Trigger::When)?;
            let is_exempt =
                agents.actions[action].is_not_understood && matches!(command.trigger, Trigger::Illegal(_));
            Some(*slots.entry((action, is_exempt)).or_insert_with(|| {
                let slot = Slot { action, is_exempt, field: Field::take(&mut used, 2) };
                slots_by_block[command.block].push(slot);
                slot
            }))
        };
        let replies: Vec<Option<Slot>> = agents.commands.iter().map(&mut reply_slot).collect();
        for (&atom, definition) in &agents.defined_atoms {
            let leaf = match definition {
                DefinedAtom::Sign(sum, signs) => Leaf::Sign(sum.clone(), *signs),
                DefinedAtom::Due(program) => {
                    let slots_of =
                        |&action: &usize| [false, true].map(|is_exempt| slots.get(&(action, is_exempt)));
                    let own = action_positions.get(program).into_iter().flat_map(slots_of).flatten();
                    Leaf::Any(own.map(|slot| slot.field).collect())
                }
                DefinedAtom::Initial | DefinedAtom::Property(_) => continue,
            };
            leaves.insert(atom, leaf);
        }

        let words = used.div_ceil(64).max(1);
        let mut moves = Vec::new();
        for unpacked in protocol.moves() {
            let [kept, set] = [u64::MAX, 0].map(|word| protocol.after(&vec![word; words], unpacked));
            moves.push(PackedMove {
                action: *action_positions.get(&unpacked.action).ok_or(MALFORMED)?,
                kept,
                set,
            });
        }
        let circuit = Circuit::new(terms, &conditions, |atom| leaves.get(&atom).cloned())?;
        let pack =
            |(command, reply): (&Command, _)| PackedCommand { guard: circuit.wire(command.guard), reply };
        Ok(Self {
            commands: agents.commands.iter().zip(replies).map(pack).collect(),
            valuations: Valuations::new(terms, &laws, &bits, words)?,
            may_leave_range: ranges::may_leave_range(terms, &agents),
            graphs: GraphCache::default(),
            agents,
            protocol,
            has_protocol,
            words,
            bits,
            read,
            variables,
            slots_by_block,
            leaves,
            action_positions,
            labels,
            moves,
            triggered,
            circuit,
        })
    }

    pub fn agents(&self) -> &AgentSystem {
        &self.agents
    }

    /// Returns the atoms whose values the theory's verdicts must settle before a run can start. Even an
    /// empty list needs the verdict that the theory has a model; `None` needs no verdict.
    pub fn constrained_atoms(&self) -> Option<Vec<Formula>> {
        self.valuations.needs_verdicts.then(|| self.valuations.constrained_atoms())
    }

    pub(crate) fn allow<'a>(
        &self,
        valuations: impl Iterator<Item = &'a [Formula]>,
        laws: &BTreeSet<Law>,
    ) -> Evaluated<()> {
        self.valuations.allow(valuations, laws)
    }

    /// Returns whether only the states of the whole system can show that every variable keeps its range.
    pub fn may_leave_range(&self) -> bool {
        self.may_leave_range
    }

    /// Lists the free atoms and the `done`s that hold.
    pub fn true_atoms(&self, state: &[u64]) -> impl Iterator<Item = Formula> {
        self.bits.iter().filter(|(_, field)| field.get(state) == 1).map(|(&atom, _)| atom)
    }

    pub fn has_atoms(&self, terms: &Terms) -> bool {
        self.bits.keys().any(|&atom| terms.is_atom(atom))
    }

    pub fn value(&self, variable: usize, state: &[u64]) -> i64 {
        self.agents.variables[variable].values[self.variables[variable].get(state)]
    }

    /// Lists the actions that are due from a block.
    pub fn due(&self, block: usize, state: &[u64]) -> impl Iterator<Item = usize> {
        self.slots_by_block[block].iter().filter(|slot| slot.field.get(state) == 1).map(|slot| slot.action)
    }

    /// Returns the actions that the protocol offers, in order.
    pub fn offered(&self, state: &[u64]) -> Vec<usize> {
        let mut actions: Vec<usize> = self
            .protocol
            .possible_moves(state)
            .into_iter()
            .map(|move_id| self.moves[move_id].action)
            .collect();
        actions.sort_unstable();
        actions.dedup();
        actions
    }

    /// Returns whether the agent of a block is the performer of an action.
    pub fn performs(&self, block: usize, action: usize) -> bool {
        self.labels[action].performer == Some(self.agents.blocks[block].agent)
    }

    /// Returns a function that says which of the `formulas` hold in a state. They may have no modal operator.
    pub fn reader(
        &self,
        terms: &Terms,
        formulas: &[Formula],
    ) -> Result<impl Fn(&[u64]) -> Vec<bool> + use<'_>, Rejection> {
        let circuit = Circuit::new(terms, formulas, |atom| self.leaves.get(&atom).cloned())?;
        let wires: Vec<Wire> = formulas.iter().map(|&formula| circuit.wire(formula)).collect();
        Ok(move |state: &[u64]| {
            let mut values = Vec::new();
            self.evaluate(&circuit, state, &mut values);
            wires.iter().map(|wire| wire.holds(&values)).collect()
        })
    }

    fn evaluate(&self, circuit: &Circuit<Leaf>, state: &[u64], values: &mut Vec<Truth>) {
        circuit.evaluate(values, |leaf| u8::from(self.holds(leaf, state)) * TRUE);
    }

    fn holds(&self, leaf: &Leaf, state: &[u64]) -> bool {
        match leaf {
            Leaf::Any(fields) => fields.iter().any(|field| field.get(state) == 1),
            Leaf::Sign(sum, signs) => sum.has_sign(*signs, |variable| self.value(variable, state)),
        }
    }

    fn triggered(&self, block: usize, trigger: Trigger) -> &[usize] {
        self.triggered.get(&(block, trigger)).map_or(&[], Vec::as_slice)
    }

    /// Returns the mask of the bits that an agent sees. With no agent, those are the protocol's.
    fn view(&self, agent: Option<Symbol>) -> Vec<u64> {
        let mut used = 0;
        let mut fields: Vec<Field> = self.protocol.states().map(|_| Field::take(&mut used, 2)).collect();
        if let Some(block) = self.agents.blocks.iter().position(|block| Some(block.agent) == agent) {
            let variables = self.agents.variables.iter().zip(&self.variables);
            fields.extend(self.agents.blocks[block].knows.iter().filter_map(|atom| self.bits.get(atom)));
            fields.extend(variables.filter(|(variable, _)| variable.block == block).map(|(_, field)| field));
            fields.extend(self.slots_by_block[block].iter().map(|slot| slot.field));
        }
        let mut mask = vec![0; self.words];
        fields.into_iter().for_each(|field| field.fill(&mut mask));
        mask
    }
}

/// A bare name stands for any message of that name, also one that no block sends. Without a protocol such
/// a message is a legal input, so `deterministic` gets one action to stand for them all.
fn add_inputs_for_bare_names(terms: &mut Terms, agents: &mut AgentSystem) {
    let mut listed: FxHashSet<Program> = agents.actions.iter().map(|action| action.program).collect();
    let asked: FxHashSet<Property> = agents
        .defined_atoms
        .values()
        .filter_map(|atom| if let DefinedAtom::Property(property) = atom { Some(*property) } else { None })
        .collect();
    for command in
        agents.commands.iter().filter(|command| asked.contains(&Property::Deterministic(command.block)))
    {
        let Trigger::Name(name) = command.trigger else { continue };
        let receiver = agents.blocks[command.block].agent;
        let action = Action { performer: None, name, arguments: [Argument::Name(receiver)].into() };
        let program = terms.program(ProgramNode::Action(action));
        if listed.insert(program) {
            agents.actions.push(AgentAction {
                program,
                receivers: vec![receiver],
                precondition: Formula::TRUE,
                is_not_understood: false,
            });
        }
    }
}

fn labels(
    terms: &Terms,
    agents: &AgentSystem,
    protocol: Option<&Protocol>,
    triggered: &Triggered,
) -> Evaluated<Vec<Label>> {
    let blocks: FxHashMap<Symbol, usize> = agents.blocks.iter().map(|block| block.agent).zip(0..).collect();
    let label = |action: &AgentAction| {
        let &Action { performer, name, .. } = terms.as_action(action.program).ok_or(MALFORMED)?;
        let listener = |&block: &usize| {
            let commands = |triggers: [Trigger; 2]| {
                triggers
                    .iter()
                    .filter_map(|&trigger| triggered.get(&(block, trigger)))
                    .flatten()
                    .copied()
                    .collect()
            };
            Listener {
                block,
                on_illegal: commands([Trigger::Illegal(performer), Trigger::Illegal(None)]),
                on_message: commands([Trigger::Message(action.program), Trigger::Name(name)]),
            }
        };
        Ok(Label {
            performer,
            is_governed: protocol.is_some_and(|protocol| {
                !action.receivers.is_empty() || !protocol.labelled(action.program).is_empty()
            }),
            listeners: action
                .receivers
                .iter()
                .filter_map(|receiver| blocks.get(receiver))
                .map(listener)
                .collect(),
        })
    };
    agents.actions.iter().map(label).collect()
}
