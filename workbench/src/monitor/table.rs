//! A protocol's moves at one size of its groups, as messages to look up.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use anml_elaborate::Theory;
use anml_elaborate::hazard::{Hazard, Moment};
use anml_elaborate::print::print_program;
use anml_kernel::{Formula, Program, Stepper, System};
use anml_prover::{MetHazard, Narrator, met_hazards};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::parties::{Envelope, Parties};

/// A position among the theory's agents.
pub(super) type Agent = u32;
/// A performative, by its position in the monitor's vocabulary.
pub(super) type Performative = u32;
pub(super) type Vocabulary = IndexSet<String, FxBuildHasher>;

/// The bits of a state. Each message copies one for every reading, so most are kept off the heap.
pub(super) type State = SmallVec<[u64; 6]>;

pub(super) struct Action {
    program: Program,
    pub(super) name: String,
    pub(super) word: Performative,
    pub(super) sender: Option<Agent>,
    pub(super) receivers: Vec<Agent>,
    pub(super) is_silent: bool,
}

/// A group whose members the rules treat alike, or an agent that is in none.
#[derive(PartialEq, Eq, Hash)]
enum Player {
    Group(usize),
    Single(Agent),
}

/// The first error that a run has met, at any size.
pub(super) type FirstError = Rc<OnceCell<MetHazard>>;

pub(super) struct Table {
    theory: Theory,
    stepper: RefCell<Stepper>,
    /// By the action whose step they are met in, if they are.
    hazards: FxHashMap<Option<Program>, Vec<Hazard>>,
    error: FirstError,
    pub(super) actions: Vec<Action>,
    /// The actions for each performative, sender and receiver. `None` stands for an action that names
    /// no such agent.
    index: FxHashMap<(Performative, Option<Agent>, Option<Agent>), Vec<usize>>,
    /// The positions of the silent actions.
    pub(super) silent: Vec<usize>,
    /// The agents that take part. Those that the rules treat alike are listed together.
    pub(super) roles: Vec<Vec<Agent>>,
    pub(super) has_group: bool,
}

/// Returns the form in which performatives are compared.
pub(super) fn plain(performative: &str) -> String {
    performative.to_lowercase().replace('_', "-")
}

impl Table {
    /// Returns `None` if the theory has no protocol.
    pub(super) fn new(theory: Theory, vocabulary: &mut Vocabulary, error: &FirstError) -> Option<Self> {
        let (system, chart) = theory.kernel.system().zip(theory.statechart.as_ref())?;
        let parties = Parties::new(&theory, chart, 1);
        let number: FxHashMap<&str, Agent> = theory.agents.iter().map(String::as_str).zip(0..).collect();
        let programs: IndexSet<Program> = system.moves().iter().map(|rule_move| rule_move.action).collect();
        let silent: IndexSet<Program> = chart.silent.iter().copied().collect();
        let mut actions: Vec<Action> = Vec::new();
        let mut index: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        let mut roles: IndexMap<Player, IndexSet<Agent>> = IndexMap::new();
        for program in programs {
            let Envelope { sender, name, receivers, .. } = parties.envelope(program);
            for &agent in sender.iter().chain(&receivers) {
                let player = parties.role_of(agent).map_or(Player::Single(number[agent]), Player::Group);
                roles.entry(player).or_default().insert(number[agent]);
            }
            let word = vocabulary.insert_full(plain(name)).0 as Performative;
            let sender: Option<Agent> = sender.map(|agent| number[agent]);
            let receivers: Vec<Agent> = receivers.into_iter().map(|agent| number[agent]).collect();
            for receiver in receivers.iter().copied().map(Some).chain(receivers.is_empty().then_some(None)) {
                index.entry((word, sender, receiver)).or_default().push(actions.len());
            }
            actions.push(Action {
                program,
                name: name.to_owned(),
                word,
                sender,
                receivers,
                is_silent: silent.contains(&program),
            });
        }
        let mut hazards: FxHashMap<Option<Program>, Vec<Hazard>> = FxHashMap::default();
        for hazard in &theory.hazards {
            let action: Option<Program> =
                if let Moment::Step(action) = hazard.moment { Some(action) } else { None };
            hazards.entry(action).or_default().push(hazard.clone());
        }
        Some(Self {
            stepper: RefCell::new(Stepper::new(system)),
            hazards,
            error: Rc::clone(error),
            silent: (0..actions.len()).filter(|&position| actions[position].is_silent).collect(),
            has_group: roles.keys().any(|player| matches!(player, Player::Group(_))),
            roles: roles.into_values().map(Vec::from_iter).collect(),
            theory,
            actions,
            index,
        })
    }

    fn system(&self) -> &System {
        self.theory.kernel.system().expect("a table is of a protocol")
    }

    pub(super) fn agent_name(&self, agent: Agent) -> &str {
        &self.theory.agents[agent as usize]
    }

    pub(super) fn spell(&self, action: &Action) -> String {
        print_program(self.theory.kernel.terms(), action.program)
    }

    pub(super) fn look_up(
        &self,
        word: Performative,
        sender: Option<Agent>,
        receiver: Option<Agent>,
    ) -> &[usize] {
        self.index.get(&(word, sender, receiver)).map_or(&[], Vec::as_slice)
    }

    pub(super) fn start(&self) -> State {
        State::from_slice(&self.system().start(|_| false))
    }

    fn holds_any(&self, state: &[u64], mut formulas: impl Iterator<Item = Formula>) -> bool {
        let mut stepper = self.stepper.borrow_mut();
        stepper.enter(state);
        formulas.any(|formula| stepper.is_true(self.theory.kernel.terms(), formula))
    }

    pub(super) fn is_closed(&self, state: &[u64]) -> bool {
        self.holds_any(state, self.theory.statechart.iter().filter_map(|chart| chart.closed))
    }

    pub(super) fn is_possible(&self, state: &[u64], action: &Action) -> bool {
        let system: &System = self.system();
        self.holds_any(
            state,
            system.labelled(action.program).iter().map(|&at| system.moves()[at as usize].guard),
        )
    }

    /// Visits the states that an action can lead to. If it would err, that is the theory's fault and not the log's.
    pub(super) fn after(&self, state: &[u64], action: &Action, mut visit: impl FnMut(State)) {
        for hazards in [None, Some(action.program)].iter().filter_map(|moment| self.hazards.get(moment)) {
            if self.holds_any(state, hazards.iter().map(|hazard| hazard.condition)) {
                self.error.get_or_init(|| {
                    let mut narrator = Narrator::new(&self.theory).expect("a table is of a protocol");
                    narrator.enter(state);
                    met_hazards(&mut narrator, hazards).swap_remove(0)
                });
            }
        }
        let mut stepper = self.stepper.borrow_mut();
        stepper.enter(state);
        let moves = self.system().labelled(action.program).iter().copied();
        let Ok(()) =
            stepper.successors::<std::convert::Infallible>(self.theory.kernel.terms(), moves, |_, next| {
                visit(State::from_slice(next));
                Ok(())
            });
    }
}
