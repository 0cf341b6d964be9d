//! The search for a path on which a starred box fails.
//!
//! A node asks for a world with some assumptions in which a formula fails. It conjectures that
//! there is none, because of a cube of its assumptions, and every question that includes this cube
//! is answered by the conjecture. Cubes start empty and only grow. Either some node finds a world,
//! or the conjectures come to support each other and induction proves them all.

use std::collections::VecDeque;

use anml_kernel::{Formula, Lemma, Program};
use rustc_hash::FxHashMap;

use super::context::{Context, Role};
use super::definitions::{as_true_box, edges};
use super::ids::{ContextId, WorldId};
use super::induct::{Conjecture, Justification, induct};
use super::world::{DemandId, Witness};
use super::{Clash, Tableau};
use crate::budget::SearchResult;
use crate::sat::Lit;

struct Node {
    context: ContextId,
    /// These are sorted.
    assumptions: Vec<Formula>,
    creator: Option<usize>,
    /// If the creator is a box over an action, the literals of the world that led from it to here.
    remembered: Vec<Lit>,
    users: Vec<usize>,
    is_queued: bool,
}

/// The state of one search for a path. Node `k` has conjecture `k`.
#[derive(Default)]
struct Search {
    nodes: Vec<Node>,
    conjectures: Vec<Conjecture>,
    by_formula: FxHashMap<Formula, Vec<usize>>,
    queue: VecDeque<usize>,
}

impl Search {
    fn visit(
        &mut self,
        user: Option<usize>,
        context: ContextId,
        mut assumptions: Vec<Formula>,
        formula: Formula,
        world: &[Lit],
    ) -> usize {
        assumptions.sort_unstable();
        assumptions.dedup();
        let known: &mut Vec<usize> = self.by_formula.entry(formula).or_default();
        let covers = |&&node: &&usize| {
            self.conjectures[node].cube.iter().all(|literal| assumptions.binary_search(literal).is_ok())
        };
        let node: usize = known.iter().find(covers).copied().unwrap_or(self.nodes.len());
        if node == self.nodes.len() {
            known.push(node);
            self.queue.push_back(node);
            self.nodes.push(Node {
                context,
                assumptions,
                creator: user,
                remembered: world.to_vec(),
                users: Vec::new(),
                is_queued: true,
            });
            self.conjectures.push(Conjecture {
                formula,
                cube: Vec::new(),
                justification: Justification::Edges(Vec::new()),
            });
        }
        self.nodes[node].users.extend(user);
        node
    }

    /// Records the outcome of a check that found no world.
    fn conclude(&mut self, node: usize, core: Vec<Formula>, justification: Justification) {
        let conjecture: &mut Conjecture = &mut self.conjectures[node];
        let size = conjecture.cube.len();
        conjecture.justification = justification;
        conjecture.cube.extend(core);
        conjecture.cube.sort_unstable();
        conjecture.cube.dedup();
        if conjecture.cube.len() > size {
            for user in std::mem::take(&mut self.nodes[node].users) {
                if !std::mem::replace(&mut self.nodes[user].is_queued, true) {
                    self.queue.push_back(user);
                }
            }
        }
    }

    /// Returns the node's assumptions, followed by the negation of its formula.
    fn question(&self, node: usize, context: &mut Context) -> Vec<Lit> {
        let denial = !self.conjectures[node].formula;
        self.nodes[node]
            .assumptions
            .iter()
            .chain([&denial])
            .map(|&formula| context.cached_literal(formula))
            .collect()
    }
}

impl Tableau<'_> {
    /// Finds the first world of a path from `assumptions` on which `formula` fails.
    pub(super) fn fulfil(
        &mut self,
        context: ContextId,
        assumptions: Vec<Formula>,
        formula: Formula,
    ) -> SearchResult<Result<Witness, Clash>> {
        let mut search = Search::default();
        search.visit(None, context, assumptions, formula, &[]);
        while let Some(node) = search.queue.pop_front() {
            self.budget.check()?;
            self.pause_if_due()?;
            search.nodes[node].is_queued = false;
            if let Some(end) = self.check(&mut search, node)? {
                return Ok(Ok(self.build_path(&search, node, end)));
            }
        }
        let lemmas: Vec<Lemma> = induct(self.derivation, &search.conjectures);
        for ((node, conjecture), &lemma) in search.nodes.iter().zip(&search.conjectures).zip(&lemmas) {
            if !matches!(conjecture.justification, Justification::Lemma(_)) {
                self.contexts[node.context as usize].learn(self.derivation, &conjecture.clause(), lemma);
            }
        }
        let formulas: Vec<Formula> =
            search.conjectures[0].clause().into_iter().map(|literal| !literal).collect();
        Ok(Err(Clash { formulas, lemma: lemmas[0] }))
    }

    fn check(&mut self, search: &mut Search, node: usize) -> SearchResult<Option<Witness>> {
        let formula = search.conjectures[node].formula;
        if !self.definitions.is_starred(&self.derivation.terms, formula) {
            return self.check_end(search, node);
        }
        match as_true_box(&mut self.derivation.terms, formula) {
            Some((action, body)) if self.derivation.terms.is_relation(action) => {
                self.check_action(search, node, action, body)
            }
            _ => {
                self.check_edges(search, node);
                Ok(None)
            }
        }
    }

    fn check_end(&mut self, search: &mut Search, node: usize) -> SearchResult<Option<Witness>> {
        let context: ContextId = search.nodes[node].context;
        let asked: Vec<Lit> = search.question(node, &mut self.contexts[context as usize]);
        match self.find_world(context, &asked, None)? {
            Ok(world) => Ok(Some(Witness { world, through: None })),
            Err(Clash { mut formulas, lemma }) => {
                formulas.retain(|&formula| formula != !search.conjectures[node].formula);
                search.conclude(node, formulas, Justification::Lemma(lemma));
                Ok(None)
            }
        }
    }

    fn check_edges(&mut self, search: &mut Search, node: usize) {
        let mut core: Vec<Formula> = Vec::new();
        let mut covers: Vec<Option<usize>> = Vec::new();
        for edge in edges(&mut self.derivation.terms, search.conjectures[node].formula) {
            let assumptions: Vec<Formula> =
                search.nodes[node].assumptions.iter().copied().chain(edge.guard).collect();
            let cover: usize =
                search.visit(Some(node), search.nodes[node].context, assumptions, edge.target, &[]);
            core.extend(
                search.conjectures[cover].cube.iter().filter(|&&literal| Some(literal) != edge.guard),
            );
            covers.push(Some(cover));
        }
        search.conclude(node, core, Justification::Edges(covers));
    }

    fn check_action(
        &mut self,
        search: &mut Search,
        node: usize,
        action: Program,
        body: Formula,
    ) -> SearchResult<Option<Witness>> {
        let id: ContextId = search.nodes[node].context;
        let context: &mut Context = &mut self.contexts[id as usize];
        let mut asked: Vec<Lit> = search.question(node, context);
        let denial: Lit = asked[asked.len() - 1];
        let met = |world: WorldId| {
            self.worlds[world]
                .demand_of(denial)
                .filter(|&index| self.worlds.witness(DemandId { world, position: index }).is_some())
        };
        if let Some(world) = context.cache.find(&asked, |world| met(world).is_some()) {
            return Ok(Some(Witness { world, through: met(world) }));
        }
        let link: u32 = context.link(denial);
        let child: ContextId = self.child(id, link)?;
        let context: &mut Context = &mut self.contexts[id as usize];
        // What is forbidden below holds only under the selector, and so only for this check.
        let selector: Formula = self.derivation.placeholder();
        let selected: Lit = context.literal(selector);
        asked.push(selected);
        let mut promises: Vec<(usize, Lemma)> = Vec::new();
        loop {
            self.budget.check()?;
            if let Some(mut core) = context.solve(self.derivation, &asked, self.budget)? {
                context.retire(selected);
                core.assumptions.retain(|&literal| literal != denial && literal != selected);
                search.conclude(
                    node,
                    context.formulas(&core.assumptions),
                    Justification::Successors { selector, lemma: core.lemma, promises },
                );
                return Ok(None);
            }
            let boxes =
                context.needed().iter().filter(|&&literal| context.role(literal) == Role::Modal(link));
            let bodies: Vec<Formula> = boxes
                .filter_map(|&literal| {
                    Some(as_true_box(&mut self.derivation.terms, context.formula(literal))?.1)
                })
                .filter(|&other| other != !body)
                .collect();
            let cover: usize = search.visit(Some(node), child, bodies, body, context.needed());
            let boxed = search.conjectures[cover]
                .cube
                .iter()
                .map(|&literal| !self.derivation.terms.boxed(action, literal));
            let forbidden: Vec<Formula> = boxed.chain([!selector]).collect();
            let promise: Lemma = self.derivation.promise();
            promises.push((cover, promise));
            context.learn(self.derivation, &forbidden, promise);
        }
    }

    /// Brings to life the worlds that led from the first node to `found`, each met by the next.
    fn build_path(&mut self, search: &Search, found: usize, end: Witness) -> Witness {
        let mut node: usize = found;
        let mut next: Witness = end;
        while let Some(creator) = search.nodes[node].creator {
            let remembered: &[Lit] = &search.nodes[node].remembered;
            if !remembered.is_empty() {
                let context: ContextId = search.nodes[creator].context;
                let asked: Vec<Lit> = search.question(creator, &mut self.contexts[context as usize]);
                let world: WorldId = self.add_world(context, &asked, remembered);
                let demand: u32 = self.worlds[world]
                    .demand_of(asked[asked.len() - 1])
                    .expect("the world was asked to deny the box");
                self.worlds.meet(DemandId { world, position: demand }, next);
                next = Witness { world, through: Some(demand) };
            }
            node = creator;
        }
        next
    }
}
