//! Evaluates a claim in every reachable state of a system.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::conformance::{Examiner, Fault};
use super::graph::{Graph, Unjudged};
use super::society::{Fact, Property};
use super::steps::{Scene, Stage};
use super::{MALFORMED, System};
use crate::evaluate::{Evaluated, Evaluator, Frame, World};
use crate::meaning::{Answers, Question};
use crate::structure::Term;
use crate::terms::{Formula, Node, Program, ProgramNode, Symbol, Terms};
use crate::theory::{Interrupt, Law, Proved, Refuted, Rejection, Theory};

enum Relation {
    /// By deed: whether its steps count.
    Steps(Box<[bool]>),
    /// By world: the next one that looks the same.
    Ring(Vec<World>),
}

struct Model<'a> {
    system: &'a System,
    graph: Arc<Graph>,
    /// For `step`, the views, and choices of nothing but actions.
    relations: FxHashMap<Program, Relation>,
    faults: FxHashMap<Formula, Option<Fault>>,
    /// The bits that record what has happened.
    history: Vec<super::Field>,
    answers: Answers,
}

impl Frame for Model<'_> {
    fn atom(&self, atom: Formula, world: World) -> Evaluated<bool> {
        let state: &[u64] = self.graph.state(world);
        match self.system.leaves.get(&atom) {
            Some(leaf) => Ok(self.system.holds(leaf, state)),
            None if self.system.society.facts.get(&atom) == Some(&Fact::Initial) => {
                let mut present: Vec<u64> = state.to_vec();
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
                into.extend(edges.filter(|edge| counts[edge.deed()]).map(|edge| edge.to))
            }
            Some(Relation::Ring(next)) => into.push(next[world as usize]),
            None => {
                let deed: Option<usize> = self.system.deeds.get(&primitive).copied();
                into.extend(edges.filter(|edge| Some(edge.deed()) == deed).map(|edge| edge.to));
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

/// One claim about a system, with what is known so far of where its parts hold.
pub struct Inquiry<'a> {
    evaluator: Evaluator<'a, Model<'a>>,
    goal: Formula,
    /// The goal holds in every world before this one.
    checked: World,
    laws: BTreeSet<Law>,
    /// Of the theory's own terms.
    table: u64,
}

impl Theory {
    pub fn stage(&self, scene: Scene) -> Option<Stage<'_>> {
        self.system().map(|system| Stage::new(system, self.terms(), scene))
    }

    /// Builds what `goal` needs of the system, unless another claim has.
    pub fn inquire<'a>(
        &'a self,
        terms: &'a mut Terms,
        goal: Formula,
        interrupt: &'a dyn Interrupt,
    ) -> Result<Inquiry<'a>, Unjudged> {
        self.require_own(terms)?;
        let system: &System = self.system().ok_or(MALFORMED)?;
        let examiner: Examiner<'_> = Examiner { system, terms: self.terms(), interrupt };
        let mut faults: FxHashMap<Formula, Option<Fault>> = FxHashMap::default();
        let mut reads_atoms: bool = false;
        for atom in terms.atoms([goal]) {
            match system.society.facts.get(&atom) {
                Some(&Fact::Whole(property)) => {
                    reads_atoms |= property.reads_atoms();
                    faults.insert(atom, examiner.fault(property)?);
                }
                // An atom that only axioms read does not take all its values.
                _ if system.bits.contains_key(&atom) && system.read.binary_search(&atom).is_err() => {
                    return Err(MALFORMED.into());
                }
                _ => {}
            }
        }
        let parts: Vec<Term> = terms.operands([goal]);
        let needs_states: bool = system.needs_states(terms, goal);
        let graph: Arc<Graph> = match needs_states {
            true => Stage::new(system, self.terms(), Scene::Whole).graph(interrupt)?,
            false => Arc::new(Graph::point(system.words)),
        };
        let step: Program = terms.program(ProgramNode::Step);
        let programs = parts.into_iter().filter_map(Term::program).chain([step]);
        let relations: FxHashMap<Program, Relation> = programs
            .filter_map(|program| Some((program, system.relation(terms, &graph, program)?)))
            .collect();
        let records = system.bits.iter().filter(|bit| matches!(terms.node(*bit.0), Node::Done(_)));
        let history: Vec<super::Field> = records.map(|bit| *bit.1).collect();
        let model: Model<'a> =
            Model { system, graph, relations, faults, history, answers: Answers::new(self) };
        let axioms = system.axioms.iter().filter(|_| needs_states || reads_atoms);
        let laws: BTreeSet<Law> = axioms.map(|axiom| Law::Axiom(axiom.0)).collect();
        Ok(Inquiry {
            evaluator: Evaluator::new(terms, model, interrupt),
            goal,
            checked: 0,
            laws,
            table: self.terms().table(),
        })
    }
}

impl Property {
    fn reads_atoms(self) -> bool {
        use Property::{Competent, Conforms, Covers, Deterministic, Exhaustive, Robust};
        matches!(self, Covers(_) | Conforms(_) | Exhaustive(_) | Robust(_) | Deterministic(_) | Competent(_))
    }
}

impl System {
    /// A claim that only joins properties of the whole theory does not.
    pub fn needs_states(&self, terms: &Terms, goal: Formula) -> bool {
        let is_constant = |part: Formula| {
            matches!(self.society.facts.get(&part), Some(Fact::Whole(_)))
                || matches!(terms.node(part), Node::And(_))
        };
        !terms.operands([goal]).into_iter().all(|part| part.formula().is_some_and(is_constant))
    }

    fn relation(&self, terms: &Terms, graph: &Graph, program: Program) -> Option<Relation> {
        let is_deed =
            |option: &Program| terms.as_action(*option).is_some() && !self.society.views.contains_key(option);
        match terms.program_node(program) {
            ProgramNode::Step => Some(Relation::Steps(vec![true; self.labels.len()].into())),
            ProgramNode::Choice(options) if options.iter().all(is_deed) => {
                let mut counts: Box<[bool]> = vec![false; self.labels.len()].into();
                options
                    .iter()
                    .filter_map(|option| self.deeds.get(option))
                    .for_each(|&deed| counts[deed] = true);
                Some(Relation::Steps(counts))
            }
            _ => {
                let agent: Symbol = *self.society.views.get(&program)?;
                Some(Relation::Ring(graph.seen_through(&self.view(Some(agent))).1))
            }
        }
    }
}

impl Inquiry<'_> {
    /// A refutation comes with a nearest world in which the goal fails. After
    /// [`Rejection::Unanswered`], it goes on from where it was.
    pub fn judge(&mut self) -> Result<Result<Proved, (Refuted, World)>, Rejection> {
        let goal: Formula = self.goal;
        if self.evaluator.frame.answers.table != self.table {
            return Err(Rejection::Malformed("the answers belong to another theory"));
        }
        while self.checked < self.graph().size() {
            if !self.evaluator.holds(goal, self.checked)? {
                return Ok(Err((Refuted { goal, table: 0 }, self.checked)));
            }
            self.checked += 1;
        }
        let laws: BTreeSet<Law> = &self.laws | &self.evaluator.frame.answers.laws;
        Ok(Ok(Proved { goal, table: 0, laws }))
    }

    /// For a formula that is made of the goal's parts. It is no verdict.
    pub fn holds(&mut self, formula: Formula, world: World) -> Result<bool, Rejection> {
        self.evaluator.holds(formula, world)
    }

    /// The worlds that a program leads to, in order.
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

    /// Why an atom that stands for a property is false, if it is.
    pub fn fault(&self, atom: Formula) -> Option<&Fault> {
        self.evaluator.frame.faults.get(&atom)?.as_ref()
    }

    /// What the theory has said that meanings imply.
    pub fn answers(&mut self) -> &mut Answers {
        &mut self.evaluator.frame.answers
    }
}
