//! Evaluates a claim in every reachable state of a system.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::agents::DefinedAtom;
use super::conformance::{Fault, PropertyChecker};
use super::field::Field;
use super::graph::{Graph, SystemError};
use super::steps::{Scenario, Stepper};
use super::{MALFORMED, TransitionSystem};
use crate::answers::Answers;
use crate::evaluate::{Evaluator, Frame, World};
use crate::rejection::{Evaluated, Interrupt, Question, Rejection};
use crate::structure::Term;
use crate::terms::{Formula, Node, Program, ProgramNode, Symbol, Terms};
use crate::verdict::{Law, Proved, Refuted};

enum Relation {
    /// Each action has a flag that says whether its steps count.
    Steps(Box<[bool]>),
    /// Each world leads to the next one that looks the same.
    Ring(Vec<World>),
}

struct SystemFrame<'a> {
    system: &'a TransitionSystem,
    graph: Arc<Graph>,
    /// `step`, the views, and choices of nothing but actions have relations of their own.
    relations: FxHashMap<Program, Relation>,
    faults: FxHashMap<Formula, Option<Fault>>,
    /// These bits record what has happened.
    history: Vec<Field>,
    answers: Answers,
}

impl Frame for SystemFrame<'_> {
    fn atom(&self, atom: Formula, world: World) -> Evaluated<bool> {
        let state = self.graph.state(world);
        match self.system.leaves.get(&atom) {
            Some(leaf) => Ok(self.system.holds(leaf, state)),
            None if self.system.agents.defined_atoms.get(&atom) == Some(&DefinedAtom::Initial) => {
                let mut present = state.to_vec();
                self.history.iter().for_each(|record| record.set(&mut present, 0));
                Ok(self.graph.states.find(&present).is_some_and(|found| found < self.graph.starts))
            }
            None => self.faults.get(&atom).map(Option::is_none).ok_or(MALFORMED),
        }
    }

    fn follows_directly(&self, choice: Program) -> bool {
        self.relations.contains_key(&choice)
    }

    fn push_successors(&mut self, primitive: Program, world: World, into: &mut Vec<World>) {
        let edges = self.graph.edges(world).iter();
        match self.relations.get(&primitive) {
            Some(Relation::Steps(counts)) => {
                into.extend(edges.filter(|edge| counts[edge.action()]).map(|edge| edge.to))
            }
            Some(Relation::Ring(next)) => into.push(next[world as usize]),
            None => {
                let action = self.system.action_positions.get(&primitive).copied();
                into.extend(edges.filter(|edge| Some(edge.action()) == action).map(|edge| edge.to));
            }
        }
    }

    fn believed_worlds(&self, _: Symbol, _: World) -> Evaluated<Vec<World>> {
        Err(MALFORMED)
    }

    fn intends(&self, _: Symbol, _: World, _: &[World]) -> bool {
        false
    }

    fn follows(&mut self, conclusion: Formula, from_meanings: bool, world: World) -> Evaluated<bool> {
        let in_force = || self.system.protocol.meanings_in_force(self.graph.state(world));
        self.answers
            .answer(Question { meanings: from_meanings.then(in_force).unwrap_or_default(), conclusion })
    }

    fn size(&self) -> Evaluated<World> {
        Err(MALFORMED)
    }
}

/// A model checker evaluates one claim about a system, and remembers where its parts hold.
pub struct ModelChecker<'a> {
    evaluator: Evaluator<'a, SystemFrame<'a>>,
    goal: Formula,
    /// The goal holds in every world before this one.
    checked: World,
    laws: BTreeSet<Law>,
    /// The theory is identified by the table of its own terms.
    theory: u64,
}

impl TransitionSystem {
    /// Returns whether judging `goal` builds the states of the whole system. A claim that only joins
    /// properties of the whole theory needs them only to see that the variables keep their ranges.
    pub fn needs_states(&self, terms: &Terms, goal: Formula) -> bool {
        self.may_leave_range || !self.joins_properties(terms, goal)
    }

    /// Returns whether judging `goal` needs to know which values the atoms take.
    pub fn needs_valuations(&self, terms: &Terms, goal: Formula) -> bool {
        let reads_atoms = |atom: &Formula| matches!(self.agents.defined_atoms.get(atom), Some(DefinedAtom::Property(property)) if property.reads_atoms());
        self.needs_states(terms, goal) || terms.atoms([goal]).iter().any(reads_atoms)
    }

    fn joins_properties(&self, terms: &Terms, goal: Formula) -> bool {
        let is_constant = |part: Formula| {
            matches!(self.agents.defined_atoms.get(&part), Some(DefinedAtom::Property(_)))
                || matches!(terms.node(part), Node::And(_))
        };
        terms.operands([goal]).into_iter().all(|part| part.formula().is_some_and(is_constant))
    }

    fn relation(&self, terms: &Terms, graph: &Graph, program: Program) -> Option<Relation> {
        let is_action =
            |option: &Program| terms.as_action(*option).is_some() && !self.agents.views.contains_key(option);
        match terms.program_node(program) {
            ProgramNode::Step => Some(Relation::Steps(vec![true; self.labels.len()].into())),
            ProgramNode::Choice(options) if options.iter().all(is_action) => {
                let mut counts: Box<[bool]> = vec![false; self.labels.len()].into();
                options
                    .iter()
                    .filter_map(|option| self.action_positions.get(option))
                    .for_each(|&action| counts[action] = true);
                Some(Relation::Steps(counts))
            }
            _ => {
                let agent = *self.agents.views.get(&program)?;
                Some(Relation::Ring(graph.seen_through(&self.view(Some(agent))).1))
            }
        }
    }
}

impl<'a> ModelChecker<'a> {
    /// `terms` must extend `theory_terms`, in which the system was built.
    pub(crate) fn new(
        system: &'a TransitionSystem,
        theory_terms: &Terms,
        terms: &'a mut Terms,
        goal: Formula,
        interrupt: &'a dyn Interrupt,
    ) -> Result<Self, SystemError> {
        let whole = || Stepper::new(system, theory_terms, Scenario::Whole).graph(interrupt);
        if system.may_leave_range {
            whole()?;
        }
        let properties = PropertyChecker { system, terms: theory_terms, interrupt };
        let mut faults = FxHashMap::default();
        for atom in terms.atoms([goal]) {
            match system.agents.defined_atoms.get(&atom) {
                Some(&DefinedAtom::Property(property)) => {
                    faults.insert(atom, properties.fault(property)?);
                }
                // An atom that only laws read does not take all its values.
                _ if system.bits.contains_key(&atom) && system.read.binary_search(&atom).is_err() => {
                    return Err(MALFORMED.into());
                }
                _ => {}
            }
        }
        let graph = match system.joins_properties(terms, goal) {
            true => Arc::new(Graph::point(system.words)),
            false => whole()?,
        };
        let laws =
            if system.needs_valuations(terms, goal) { system.valuations.laws()? } else { BTreeSet::new() };
        let step = terms.program(ProgramNode::Step);
        let programs = terms.operands([goal]).into_iter().filter_map(Term::program).chain([step]);
        let relations = programs
            .filter_map(|program| Some((program, system.relation(terms, &graph, program)?)))
            .collect();
        let records = system.bits.iter().filter(|(atom, _)| matches!(terms.node(**atom), Node::Done(_)));
        let history = records.map(|(_, &field)| field).collect();
        let theory = theory_terms.table();
        let frame = SystemFrame { system, graph, relations, faults, history, answers: Answers::new(theory) };
        Ok(Self { evaluator: Evaluator::new(terms, frame, interrupt), goal, checked: 0, laws, theory })
    }

    /// A refutation comes with a nearest world in which the goal fails. After
    /// [`Rejection::Unanswered`], it goes on from where it was.
    pub fn judge(&mut self) -> Result<Result<Proved, (Refuted, World)>, Rejection> {
        let goal = self.goal;
        if self.evaluator.frame.answers.theory != self.theory {
            return Err(Rejection::Malformed("the answers belong to another theory"));
        }
        while self.checked < self.graph().size() {
            if !self.evaluator.holds(goal, self.checked)? {
                return Ok(Err((Refuted { goal, origin: None }, self.checked)));
            }
            self.checked += 1;
        }
        let laws = &self.laws | &self.evaluator.frame.answers.laws;
        Ok(Ok(Proved { goal, origin: None, laws }))
    }

    /// `formula` must be made of the goal's parts. The answer is no verdict.
    pub fn holds(&mut self, formula: Formula, world: World) -> Result<bool, Rejection> {
        self.evaluator.holds(formula, world)
    }

    /// Returns the worlds that a program leads to, in order.
    pub fn successors(&mut self, program: Program, world: World) -> Result<Vec<World>, Rejection> {
        self.evaluator.successors(program, world)
    }

    pub fn graph(&self) -> &Arc<Graph> {
        &self.evaluator.frame.graph
    }

    pub fn terms_ref(&self) -> &Terms {
        self.evaluator.terms
    }

    pub fn terms(&mut self) -> &mut Terms {
        self.evaluator.terms
    }

    /// Says why an atom that stands for a property is false, if it is.
    pub fn fault(&self, atom: Formula) -> Option<&Fault> {
        self.evaluator.frame.faults.get(&atom)?.as_ref()
    }

    /// The caller records here what the theory says that meanings imply.
    pub fn answers(&mut self) -> &mut Answers {
        &mut self.evaluator.frame.answers
    }
}
