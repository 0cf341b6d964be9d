//! A protocol at one size, run with the kernel's own stepper.

use std::cell::{Cell, OnceCell, RefCell};
use std::convert::Infallible;
use std::rc::Rc;

use anml_elaborate::Theory;
use anml_elaborate::hazard::{Hazard, Moment};
use anml_elaborate::statechart::{Condition, Statechart};
use anml_kernel::{Formula, Node, Program, ProgramNode, Stepper, System, Term, Terms, deep};
use anml_prover::{MetHazard, Narrator, met_hazards};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::findings::Halt;

/// A box in `closed` or in an invariant may look at so many states.
const MAX_STATES_AHEAD: usize = 100_000;

/// A state. Each message copies one for every reading, so most are kept off the heap.
pub(super) type Bits = SmallVec<[u64; 4]>;

/// What becomes of the errors and the overflows that a move meets. One that is only looked at has none.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Errors {
    Noted,
    Ignored,
}

/// What the machines of one monitor have met since it last looked.
pub(super) struct Troubles {
    /// The first error of the theory's own.
    error: OnceCell<MetHazard>,
    /// A move was left out, since a channel had too few slots.
    pub(super) is_cramped: Cell<bool>,
    /// Something else was left out, at a limit.
    pub(super) is_inexact: Cell<bool>,
    memory_used: fn() -> usize,
    memory_mb: usize,
    pub(super) is_out_of_memory: Cell<bool>,
}

impl Troubles {
    pub(super) fn new(memory_used: fn() -> usize, memory_mb: usize) -> Self {
        let (error, is_cramped, is_inexact, is_out_of_memory) = Default::default();
        Self { error, is_cramped, is_inexact, memory_used, memory_mb, is_out_of_memory }
    }

    /// Reads the gauge, which takes some microseconds.
    pub(super) fn has_memory(&self) -> bool {
        self.is_out_of_memory.update(|was| was || (self.memory_used)() >> 20 >= self.memory_mb);
        !self.is_out_of_memory.get()
    }

    /// Nothing that follows an error of the theory's can be judged.
    pub(super) fn require_no_error(&self, line: usize) -> Result<(), Halt> {
        self.error.get().map_or(Ok(()), |MetHazard { message, help, .. }| {
            Err(Halt::Refused { line: Some(line), message: message.clone(), help: (*help).to_owned() })
        })
    }
}

pub(super) struct Machine {
    read: Rc<Theory>,
    /// In each channel, if there is a network.
    slots: usize,
    stepper: RefCell<Stepper>,
    /// By the action whose step they are met in, if they are.
    hazards: FxHashMap<Option<Program>, Vec<Hazard>>,
    overflows: FxHashMap<Program, Vec<Formula>>,
    pub(super) invariants: Vec<Condition>,
    troubles: Rc<Troubles>,
}

/// Agent blocks play no part: a log shows what the real agents did.
fn running(read: &Theory, slots: usize) -> &Theory {
    if read.has_network() { read.whole().with_slots(slots) } else { read }
}

impl Machine {
    /// Returns `None` if the theory has no protocol.
    pub(super) fn new(read: Rc<Theory>, slots: usize, troubles: &Rc<Troubles>) -> Option<Self> {
        read.statechart.as_ref()?;
        let theory: &Theory = running(&read, slots);
        let (system, chart) = theory.kernel.system().zip(theory.statechart.as_ref())?;
        let mut hazards: FxHashMap<Option<Program>, Vec<Hazard>> = FxHashMap::default();
        for hazard in &theory.hazards {
            let action: Option<Program> =
                if let Moment::Step(action) = hazard.moment { Some(action) } else { None };
            hazards.entry(action).or_default().push(hazard.clone());
        }
        let mut overflows: FxHashMap<Program, Vec<Formula>> = FxHashMap::default();
        for overflow in theory.wiring.iter().flat_map(|wiring| &wiring.overflows) {
            let action: Program = system.moves()[overflow.move_id as usize].action;
            overflows.entry(action).or_default().push(overflow.condition);
        }
        // A rule that says what a state is asks nothing of a run.
        let structural: FxHashSet<usize> = chart.nestings.iter().map(|nesting| nesting.rule).collect();
        let is_invariant =
            |it: &&Condition| !structural.contains(&it.rule) && !chart.definitions.contains(&it.rule);
        Some(Self {
            invariants: chart.conditions.iter().filter(is_invariant).cloned().collect(),
            stepper: RefCell::new(Stepper::new(system)),
            slots: theory.slots(),
            hazards,
            overflows,
            troubles: Rc::clone(troubles),
            read,
        })
    }

    /// The same with twice the slots, unless that is too large.
    pub(super) fn wider(&self) -> Option<Self> {
        Self::new(Rc::clone(&self.read), 2 * self.slots, &self.troubles).filter(|it| it.slots > self.slots)
    }

    /// Spells a state of a narrower machine with its own bits.
    pub(super) fn widen(&self, narrower: &Self, state: &[u64]) -> Bits {
        let (mut wide, system): (Bits, &System) = (self.start(), self.system());
        for &bit in narrower.system().bits() {
            system.set(&mut wide, bit, narrower.system().get(state, bit) == Some(true));
        }
        wide
    }

    pub(super) fn theory(&self) -> &Theory {
        running(&self.read, self.slots)
    }

    pub(super) fn terms(&self) -> &Terms {
        self.theory().kernel.terms()
    }

    pub(super) fn system(&self) -> &System {
        self.theory().kernel.system().expect("a machine has a protocol")
    }

    pub(super) fn chart(&self) -> &Statechart {
        self.theory().statechart.as_ref().expect("a machine has a protocol")
    }

    pub(super) fn start(&self) -> Bits {
        Bits::from_slice(&self.system().start(|_| false))
    }

    /// Lists `closed` and the invariants.
    pub(super) fn conditions(&self) -> impl Iterator<Item = Formula> {
        self.chart().closed.into_iter().chain(self.invariants.iter().map(|it| it.formula))
    }

    /// Refuses a condition about whole runs, which no one state settles.
    pub(super) fn require_evaluable(&self) -> Result<(), Halt> {
        let terms: &Terms = self.terms();
        let mut parts = terms.subterms(self.conditions()).into_iter().filter_map(Term::formula);
        if parts.any(|part| matches!(terms.node(part), Node::Temporal(_) | Node::Halts(_))) {
            let message: &str =
                "`closed` or an invariant speaks of endless runs, which a monitor cannot judge";
            return Err(Halt::refused(message, "write it with states, variables, boxes and diamonds"));
        }
        Ok(())
    }

    pub(super) fn holds(&self, state: &[u64], formula: Formula) -> bool {
        let terms: &Terms = self.terms();
        let value: bool = match *terms.node(formula) {
            _ if !terms.is_modal(formula) => {
                let mut stepper = self.stepper.borrow_mut();
                stepper.enter(state);
                return stepper.is_true(terms, formula);
            }
            Node::And(ref operands) => operands.iter().all(|&operand| deep(|| self.holds(state, operand))),
            Node::Box(program, body) => {
                self.ends(state, program).iter().all(|end| deep(|| self.holds(end, body)))
            }
            Node::Included(part, whole) => self.ends(state, part).is_subset(&self.ends(state, whole)),
            _ => unreachable!("a protocol has no other conditions that are evaluable"),
        };
        value != formula.is_negated()
    }

    /// Returns the states that a program can lead to.
    fn ends(&self, state: &[u64], program: Program) -> IndexSet<Bits, FxBuildHasher> {
        let mut ends: IndexSet<Bits, FxBuildHasher> = IndexSet::default();
        let after = |state: &[u64], part: Program| deep(|| self.ends(state, part));
        match *self.terms().program_node(program) {
            ProgramNode::Action(_) | ProgramNode::Step => {
                self.after(state, program, Errors::Ignored, |end| _ = ends.insert(end))
            }
            ProgramNode::Test(test) => ends.extend(self.holds(state, test).then(|| state.into())),
            ProgramNode::Sequence(first, second) => {
                ends.extend(after(state, first).iter().flat_map(|middle| after(middle, second)));
            }
            ProgramNode::Choice(ref options) => ends.extend(options.iter().flat_map(|&it| after(state, it))),
            ProgramNode::Belief(_) | ProgramNode::Knowledge(_) | ProgramNode::Converse(_) => {
                self.troubles.is_inexact.set(true)
            }
            ProgramNode::Star(body) => {
                ends.insert(state.into());
                for next in 0..MAX_STATES_AHEAD {
                    let Some(from) = ends.get_index(next) else { return ends };
                    ends.extend(after(from, body));
                }
                self.troubles.is_inexact.set(true);
            }
        }
        ends
    }

    /// No run may stop inside a sequence.
    pub(super) fn is_closed(&self, state: &[u64]) -> bool {
        let chart: &Statechart = self.chart();
        chart.midway.iter().all(|&midway| self.system().get(state, midway) != Some(true))
            && chart.closed.is_some_and(|closed| self.holds(state, closed))
    }

    pub(super) fn broken_invariant(&self, state: &[u64]) -> Option<&Condition> {
        self.invariants.iter().find(|invariant| !self.holds(state, invariant.formula))
    }

    /// Visits the states that an action can lead to.
    pub(super) fn after(&self, state: &[u64], action: Program, errors: Errors, mut visit: impl FnMut(Bits)) {
        if errors == Errors::Noted {
            self.note_errors(state, action);
        }
        let mut stepper = self.stepper.borrow_mut();
        stepper.enter(state);
        let moves = self.system().labelled(action).iter().copied();
        let Ok(()) = stepper.successors::<Infallible>(self.terms(), moves, |_, next| {
            visit(Bits::from_slice(next));
            Ok(())
        });
    }

    /// Lists each possible move with a state that it leads to.
    pub(super) fn successors(&self, state: &[u64]) -> Vec<(u32, Bits)> {
        let (mut stepper, mut found) = (self.stepper.borrow_mut(), Vec::new());
        stepper.enter(state);
        let moves = 0..self.system().moves().len() as u32;
        let Ok(()) = stepper.successors::<Infallible>(self.terms(), moves, |taken, next| {
            found.push((taken.move_id, Bits::from_slice(next)));
            Ok(())
        });
        found
    }

    /// If the action would err, that is the theory's fault and not the log's.
    fn note_errors(&self, state: &[u64], action: Program) {
        for hazards in [None, Some(action)].iter().filter_map(|moment| self.hazards.get(moment)) {
            if hazards.iter().any(|hazard| self.holds(state, hazard.condition)) {
                self.troubles.error.get_or_init(|| {
                    let mut narrator = Narrator::new(self.theory()).expect("a machine has a protocol");
                    narrator.enter(state);
                    met_hazards(&mut narrator, hazards).swap_remove(0)
                });
            }
        }
        if self.overflows.get(&action).is_some_and(|all| all.iter().any(|&it| self.holds(state, it))) {
            self.troubles.is_cramped.set(true);
        }
    }
}
