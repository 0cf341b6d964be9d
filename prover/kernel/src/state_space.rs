//! The reachable states of a protocol, and walks through them.
//!
//! A protocol has no axioms. Its worlds are sets of basic states, numbered as they are first met,
//! and world 0 is the empty set.

use std::borrow::Cow;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::answers::Answers;
use crate::evaluate::{Evaluator, Frame, World};
use crate::protocol::{NOT_A_STATE, Protocol};
use crate::rejection::{Evaluated, Interrupt, Question, Rejection};
use crate::terms::{Formula, Node, Program, ProgramNode, Symbol, Terms};

/// A transition is a move, by its position in the protocol, and the world that it leads to.
type Transition = (u32, World);

/// This is the part of the state graph that has been asked for. Every world in it is reachable.
struct Graph<'a> {
    protocol: &'a Protocol,
    step: Program,
    worlds: IndexSet<Box<[u64]>, FxBuildHasher>,
    transitions: Vec<Option<Box<[Transition]>>>,
    answers: Cow<'a, Answers>,
}

impl Graph<'_> {
    fn meanings_in_force(&self, world: World) -> Vec<usize> {
        self.protocol.meanings_in_force(&self.worlds[world as usize])
    }

    fn transitions(&mut self, world: World) -> &[Transition] {
        self.transitions.resize(self.worlds.len(), None);
        self.transitions[world as usize].get_or_insert_with(|| {
            let state = self.worlds[world as usize].clone();
            let take = |move_id: usize| {
                let next = self.protocol.after(&state, &self.protocol.moves()[move_id]);
                (move_id as u32, self.worlds.insert_full(next).0 as World)
            };
            self.protocol.possible_moves(&state).into_iter().map(take).collect()
        })
    }
}

impl Frame for Graph<'_> {
    fn atom(&self, atom: Formula, world: World) -> Evaluated<bool> {
        self.protocol.holds(atom, &self.worlds[world as usize])
    }

    fn push_successors(&mut self, primitive: Program, world: World, into: &mut Vec<World>) {
        let (moves, any) = (self.protocol.moves(), primitive == self.step);
        let labelled = |&&(move_id, _): &&Transition| any || moves[move_id as usize].action == primitive;
        into.extend(self.transitions(world).iter().filter(labelled).map(|transition| transition.1));
    }

    fn believed_worlds(&self, _: Symbol, _: World) -> Evaluated<Vec<World>> {
        Err(NOT_A_STATE)
    }

    fn intends(&self, _: Symbol, _: World, _: &[World]) -> bool {
        false
    }

    fn follows(&mut self, conclusion: Formula, from_meanings: bool, world: World) -> Evaluated<bool> {
        let meanings = if from_meanings { self.meanings_in_force(world) } else { Vec::new() };
        self.answers.answer(Question { meanings, conclusion })
    }

    fn size(&self) -> Evaluated<World> {
        Err(NOT_A_STATE)
    }
}

/// A state space builds the reachable states of a protocol as far as questions about them need. Its
/// answers are no verdicts.
pub struct StateSpace<'a>(Evaluator<'a, Graph<'a>>);

impl<'a> StateSpace<'a> {
    pub fn new(
        terms: &'a mut Terms,
        protocol: &'a Protocol,
        answers: Cow<'a, Answers>,
        interrupt: &'a dyn Interrupt,
    ) -> Self {
        let step = terms.program(ProgramNode::Step);
        let graph = Graph {
            protocol,
            step,
            worlds: IndexSet::from_iter([protocol.start()]),
            transitions: Vec::new(),
            answers,
        };
        Self(Evaluator::new(terms, graph, interrupt))
    }

    pub fn terms(&mut self) -> &mut Terms {
        self.0.terms
    }

    /// Returns the possible moves, each with the world that it leads to.
    pub fn transitions(&mut self, world: World) -> Result<&[(u32, World)], Rejection> {
        self.0.tick()?;
        Ok(self.0.frame.transitions(world))
    }

    pub fn holds(&mut self, formula: Formula, world: World) -> Result<bool, Rejection> {
        self.0.holds(formula, world)
    }

    pub fn meanings_in_force(&self, world: World) -> Vec<usize> {
        self.0.frame.meanings_in_force(world)
    }

    /// The caller records here the questions that evaluation leaves [`Rejection::Unanswered`].
    pub fn answers(&mut self) -> &mut Answers {
        self.0.frame.answers.to_mut()
    }

    /// Returns the world that one move leads to. It builds none of the others.
    pub fn after(&mut self, world: World, move_id: u32) -> Result<World, Rejection> {
        let protocol = self.0.frame.protocol;
        match protocol.moves().get(move_id as usize) {
            Some(taken) if self.holds(taken.guard, world)? => {
                let next = protocol.after(&self.0.frame.worlds[world as usize], taken);
                Ok(self.0.frame.worlds.insert_full(next).0 as World)
            }
            _ => Err(Rejection::Malformed("the run has a move that is not possible")),
        }
    }

    /// Checks that `formula` fails at the start. Each turn of `path` names a smaller reason: a
    /// move for a box, a conjunct, or the one disjunct that is not to be evaluated. The last reason
    /// is evaluated, unless it is a `halts` that the walk has met in that world before.
    pub(crate) fn walk(&mut self, mut formula: Formula, path: &[u32]) -> Result<(), Rejection> {
        const LOST: Rejection = Rejection::Malformed("the walk takes a turn that its formula does not have");
        let mut world: World = 0;
        let mut unhalted: FxHashSet<(Formula, World)> = FxHashSet::default();
        for &turn in path {
            self.0.tick()?;
            let terms = &mut *self.0.terms;
            if matches!(terms.node(formula), Node::Halts(_)) && !formula.is_negated() {
                unhalted.insert((formula, world));
            }
            if let Some(conjuncts) = terms.conjuncts(formula) {
                formula = *conjuncts.get(turn as usize).ok_or(LOST)?;
            } else if let Node::Box(action, body) = *terms.node(formula)
                && !formula.is_negated()
                && terms.is_primitive(action)
            {
                self.0.frame.protocol.labelled(action).binary_search(&turn).map_err(|_| LOST)?;
                (formula, world) = (body, self.after(world, turn)?);
            } else {
                let denied = terms
                    .conjuncts(!formula)
                    .filter(|_| !matches!(terms.node(formula), Node::Halts(_)))
                    .ok_or(LOST)?;
                formula = !*denied.get(turn as usize).ok_or(LOST)?;
                for other in denied.into_iter().filter(|&other| other != !formula) {
                    if !self.holds(other, world)? {
                        return Err(Rejection::ClaimHolds);
                    }
                }
            }
        }
        if unhalted.contains(&(formula, world)) || !self.holds(formula, world)? {
            Ok(())
        } else {
            Err(Rejection::ClaimHolds)
        }
    }
}
