//! The search for a succinct model, whose places keep the atoms that they do not set.
//!
//! It goes depth first, with the tableau's solvers and lemmas. Before it makes a place, it asks the kernel's evaluator
//! whether a finished one will do under the atoms that now hold. Two branches that differ in an atom which the worlds
//! below merely carry along then share those worlds.

use anml_kernel::{Formula, Place, Program, Rejection, SuccinctModel, Truths, deep};
use rustc_hash::FxHashSet;

use super::context::{Context, Modality, Role};
use super::ids::ContextId;
use super::{Clash, Tableau};
use crate::budget::SearchResult;
use crate::sat::Lit;
use crate::verdict::Unknown;

/// Only so many places of a depth are tried, the last to have served first.
const CANDIDATES: usize = 64;

const NOT_SUCCINCT: Unknown = Unknown::Incomplete("the formula has no succinct model without a loop");

/// What the search keeps from one turn to the next.
#[derive(Default)]
pub(crate) struct SuccinctSearch {
    model: SuccinctModel,
    by_depth: Vec<Vec<u32>>,
    /// The atoms that hold at the end of the present path.
    holding: FxHashSet<Formula>,
    truths: Truths,
    /// What each world of the present path was asked for.
    path: FxHashSet<(ContextId, Vec<Lit>)>,
}

impl SuccinctSearch {
    fn flip(&mut self, literals: &[Formula]) {
        for atom in literals.iter().map(|literal| literal.unsigned()) {
            if !self.holding.remove(&atom) {
                self.holding.insert(atom);
            }
        }
        self.truths.forget();
    }

    /// Returns the places that `root` leads to, with that last.
    fn reached_from(&self, root: u32) -> Vec<Place> {
        let all: &[Place] = &self.model.places()[..=root as usize];
        let mut is_reached: Vec<bool> = vec![false; all.len()];
        is_reached[root as usize] = true;
        for (at, place) in all.iter().enumerate().rev() {
            if is_reached[at] {
                place.edges.iter().for_each(|edge| is_reached[edge.1 as usize] = true);
            }
        }
        let mut positions: Vec<u32> = Vec::new();
        let mut places: Vec<Place> = Vec::new();
        for (place, is_reached) in all.iter().zip(is_reached) {
            positions.push(places.len() as u32);
            let edges = place.edges.iter().map(|&(action, to)| (action, positions[to as usize]));
            places.extend(
                is_reached.then(|| Place { literals: place.literals.clone(), edges: edges.collect() }),
            );
        }
        places
    }
}

impl Tableau<'_> {
    /// Returns the places of a model of `formulas`, or some of them that clash. There must be no facts and no frames.
    pub(crate) fn satisfy_succinctly(
        &mut self,
        search: &mut SuccinctSearch,
        formulas: &[Formula],
    ) -> SearchResult<Result<Vec<Place>, Clash>> {
        let (context, asked): (ContextId, Vec<Lit>) = self.question(formulas)?;
        search.path.clear();
        search.holding.clear();
        search.truths.forget();
        Ok(self.find_place(search, context, asked)?.map(|root| search.reached_from(root)))
    }

    fn find_place(
        &mut self,
        search: &mut SuccinctSearch,
        id: ContextId,
        asked: Vec<Lit>,
    ) -> SearchResult<Result<u32, Clash>> {
        let depth: usize = search.path.len();
        search.by_depth.resize(search.by_depth.len().max(depth + 1), Vec::new());
        let formulas: Vec<Formula> = self.contexts[id as usize].formulas(&asked);
        for at in 0..search.by_depth[depth].len() {
            let place: u32 = search.by_depth[depth][at];
            if self.serves(search, place, &formulas)? {
                search.by_depth[depth][..=at].rotate_right(1);
                return Ok(Ok(place));
            }
        }
        let question: (ContextId, Vec<Lit>) = (id, asked);
        if !search.path.insert(question.clone()) {
            return Err(NOT_SUCCINCT);
        }
        let made: Result<Place, Clash> = deep(|| self.make_place(search, id, &question.1))?;
        search.path.remove(&question);
        let place: u32 = match made {
            Ok(place) => self.budget.explained(search.model.add(place))?,
            Err(clash) => return Ok(Err(clash)),
        };
        search.by_depth[depth].insert(0, place);
        search.by_depth[depth].truncate(CANDIDATES);
        Ok(Ok(place))
    }

    fn serves(
        &mut self,
        search: &mut SuccinctSearch,
        place: u32,
        formulas: &[Formula],
    ) -> SearchResult<bool> {
        self.budget.spend(formulas.len() as u64 / 16)?;
        let terms = &mut self.derivation.terms;
        for &formula in formulas.iter().rev() {
            let condition: Formula = match search.model.condition(terms, formula, place, self.budget) {
                Err(Rejection::Malformed(_)) => return Err(NOT_SUCCINCT),
                other => self.budget.explained(other)?,
            };
            let value = |part: Formula| terms.is_atom(part).then(|| search.holding.contains(&part));
            if search.truths.of(terms, condition, &value) != Some(true) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn make_place(
        &mut self,
        search: &mut SuccinctSearch,
        id: ContextId,
        asked: &[Lit],
    ) -> SearchResult<Result<Place, Clash>> {
        loop {
            self.budget.check()?;
            let context: &mut Context = &mut self.contexts[id as usize];
            if let Some(core) = context.solve(self.derivation, asked, self.budget)? {
                return Ok(Err(Clash::of_core(&core, context)));
            }
            let (mut literals, mut modal): (Vec<Formula>, Vec<Lit>) = (Vec::new(), Vec::new());
            for &literal in context.needed() {
                let formula: Formula = context.formula(literal);
                match context.role(literal) {
                    Role::Atomic if !self.derivation.terms.is_atom(formula) => return Err(NOT_SUCCINCT),
                    Role::Atomic if search.holding.contains(&formula.unsigned()) == formula.is_negated() => {
                        literals.push(formula)
                    }
                    Role::Modal(_) => modal.push(literal),
                    _ => {}
                }
            }
            literals.sort_unstable();
            modal.sort_unstable();
            search.flip(&literals);
            let edges: Result<Vec<(Program, u32)>, Clash> = self.find_edges(search, id, &modal)?;
            search.flip(&literals);
            match edges {
                Ok(edges) => return Ok(Ok(Place { literals, edges })),
                Err(clash) => self.contexts[id as usize].learn(self.derivation, &clash.clause(), clash.lemma),
            }
        }
    }

    /// Returns an edge for each diamond among the `modal` literals of a world, or those of them that clash.
    fn find_edges(
        &mut self,
        search: &mut SuccinctSearch,
        parent: ContextId,
        modal: &[Lit],
    ) -> SearchResult<Result<Vec<(Program, u32)>, Clash>> {
        let mut edges: Vec<(Program, u32)> = Vec::new();
        for &literal in modal {
            let link: u32 = self.contexts[parent as usize].link(literal);
            let Modality::Relation(action) = self.contexts[parent as usize].links[link as usize].modality
            else {
                return Err(NOT_SUCCINCT);
            };
            if !literal.is_negated() {
                continue;
            }
            let child: ContextId = self.child(parent, link)?;
            let context: &Context = &self.contexts[parent as usize];
            let boxes = modal.iter().filter(|&&other| !other.is_negated() && context.link(other) == link);
            let mut asked: Vec<Lit> =
                boxes.chain([&literal]).map(|it| context.images[it.index()].body).collect();
            // Its choice comes first, or the others might put it off.
            asked.rotate_right(usize::from(context.images[literal.index()].is_eventuality));
            match self.find_place(search, child, asked)? {
                Ok(place) => edges.push((action, place)),
                Err(clash) => return Ok(Err(self.lifted(parent, literal, action, child, clash))),
            }
        }
        edges.sort_unstable();
        edges.dedup();
        Ok(Ok(edges))
    }
}
