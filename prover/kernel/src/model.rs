//! Finite models, as evidence against a claim.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use crate::evaluate::{Evaluator, Frame};
use crate::graph::World;
use crate::rejection::{Evaluated, Interrupt, Rejection};
use crate::structure::Term;
use crate::terms::{Formula, Program, Symbol, Terms};
use crate::unlisted::Unlisted;

/// The first world is the root.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Model {
    pub worlds: Vec<ModelWorld>,
    /// Each set of worlds is in order. Beliefs and intentions refer to them by position.
    pub sets: Vec<Vec<World>>,
    /// If it has this, only these actions and `done`s are as its worlds say; see [`Unlisted`].
    pub listed: Option<Vec<Term>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ModelWorld {
    /// These are the atoms, `done`s, set variables and opaque formulas that hold, in order.
    pub atoms: Vec<Formula>,
    /// An edge is an action and a world that it leads to.
    pub edges: Vec<(Program, World)>,
    /// Each agent has the set that it takes to be possible. An agent that is not listed sees this world.
    pub beliefs: Vec<(Symbol, usize)>,
    /// An intention is an agent and a set that it intends.
    pub intentions: Vec<(Symbol, usize)>,
}

impl ModelWorld {
    fn believed_set(&self, agent: Symbol) -> Option<usize> {
        self.beliefs.iter().find(|belief| belief.0 == agent).map(|belief| belief.1)
    }
}

impl Model {
    /// Returns the worlds that `agent` takes to be possible in `world`.
    pub fn believed(&self, agent: Symbol, world: World) -> Vec<World> {
        self.worlds[world as usize]
            .believed_set(agent)
            .map_or_else(|| vec![world], |set| self.sets[set].clone())
    }

    /// Returns what the worlds must make true for `formula` to hold.
    fn reading_of(&self, terms: &mut Terms, formula: Formula) -> Result<Formula, Rejection> {
        self.listed.as_ref().map_or(Ok(formula), |listed| Unlisted::new(terms, listed, &[]).rewrite(formula))
    }

    pub(crate) fn validate(&self) -> Result<(), &'static str> {
        let exists = |world: &World| (*world as usize) < self.worlds.len();
        let well_formed = |world: &ModelWorld| {
            world.atoms.is_sorted()
                && world.edges.iter().all(|edge| exists(&edge.1))
                && world.beliefs.iter().chain(&world.intentions).all(|entry| entry.1 < self.sets.len())
        };
        if self.worlds.is_empty()
            || !self.worlds.iter().all(well_formed)
            || !self.sets.iter().all(|set| set.is_sorted_by(|a, b| a < b) && set.iter().all(exists))
        {
            return Err("the model is not well formed");
        }
        // A relation is serial, transitive and Euclidean just when each world sees a set that is
        // not empty and whose members all see that same set.
        let views: FxHashSet<(Symbol, usize)> =
            self.worlds.iter().flat_map(|world| world.beliefs.iter().copied()).collect();
        for (agent, set) in views {
            let agrees = |&member: &World| self.worlds[member as usize].believed_set(agent) == Some(set);
            if self.sets[set].is_empty() || !self.sets[set].iter().all(agrees) {
                return Err("a belief relation is not serial, transitive and Euclidean");
            }
        }
        Ok(())
    }
}

impl Frame for &Model {
    fn atom(&mut self, _: &Terms, atom: Formula, world: World) -> Evaluated<bool> {
        Ok(self.worlds[world as usize].atoms.binary_search(&atom).is_ok())
    }

    fn push_successors(
        &mut self,
        _: &Terms,
        primitive: Program,
        world: World,
        into: &mut Vec<World>,
    ) -> Evaluated<()> {
        into.extend(
            self.worlds[world as usize].edges.iter().filter(|edge| edge.0 == primitive).map(|edge| edge.1),
        );
        Ok(())
    }

    fn believed_worlds(&self, agent: Symbol, world: World) -> Evaluated<Vec<World>> {
        Ok(self.believed(agent, world))
    }

    fn intends(&self, agent: Symbol, world: World, set: &[World]) -> bool {
        self.worlds[world as usize]
            .intentions
            .iter()
            .any(|&(owner, listed)| owner == agent && self.sets[listed] == set)
    }

    fn follows(&mut self, _: &Terms, _: Formula, _: bool, _: World) -> Evaluated<bool> {
        Err(Rejection::Malformed("only a protocol's states have meanings"))
    }

    fn size(&self) -> Evaluated<World> {
        Ok(self.worlds.len() as World)
    }
}

/// Evaluates formulas in a well-formed model. Its answers are no verdicts.
pub struct ModelEvaluator<'a>(Evaluator<'a, &'a Model>);

impl<'a> ModelEvaluator<'a> {
    pub fn new(
        terms: &'a mut Terms,
        model: &'a Model,
        interrupt: &'a dyn Interrupt,
    ) -> Result<Self, Rejection> {
        model.validate().map_err(Rejection::Malformed)?;
        Ok(Self(Evaluator::new(terms, model, interrupt)))
    }

    pub fn holds(&mut self, formula: Formula, world: World) -> Result<bool, Rejection> {
        let formula = self.0.frame.reading_of(self.0.terms, formula)?;
        self.0.holds(formula, world)
    }

    /// Returns the worlds in which `formula` holds, in order.
    pub fn extension(&mut self, formula: Formula) -> Result<Rc<[World]>, Rejection> {
        let formula = self.0.frame.reading_of(self.0.terms, formula)?;
        self.0.extension(formula)
    }

    /// Returns the worlds that `program` leads to, in order.
    pub fn successors(&mut self, program: Program, world: World) -> Result<Vec<World>, Rejection> {
        self.0.successors(program, world)
    }
}
